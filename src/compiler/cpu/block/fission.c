/* fission.c: cuts a block's code into pieces. Where threads part ways around a barrier, each keeps in
 * ferry_active_set.skip the number of the place at which it takes part again, and the runs are made anew. */
#include "c/diagnostic.h"
#include "c/parse.h"
#include "c/typing.h"
#include "check/check.h"
#include "cpu/block/block.h"
#include "ferry/active_set.h"
#include "ir/tree.h"
#include "normalise/normalise.h"
#include "schedule/form.h"
#include "support/text.h"

#include <string.h>

enum { ARRAY_PADDING = 16 }; /* keeps the arrays' elements from sharing cache sets */

struct cutter {
    struct block_schedule *block;
    struct symbol *active, *rank; /* rank is the number of a run's thread 0, to which x is added */
    struct stmt *out, *pending;
    stmt_list loops, run_loops; /* of all pieces: over x, and over the runs */
    symbol_list outer, places;
    int pieces, depth;
};

static void cut(struct cutter *c, struct stmt *stmt, bool is_last);

static struct expr *member_of(struct expr *record, const char *name)
{
    return build_member(record, record_find(record->type->record, name_intern(name)->text));
}

static struct expr *active_member(const struct cutter *c, const char *name)
{
    return member_of(use(c->active), name);
}

static struct expr *number(long value, const struct token *at)
{
    return build_integer(value, INT_TYPE, at);
}

static struct stmt *call_runtime(const struct cutter *c, const char *function, expr_list others)
{
    expr_list arguments = EXPRS(build_address(use(c->active)));
    LIST_EACH(other, others)
        LIST_PUSH(arguments, clone_expr(*other));
    return new_expression(build_external_call(function, type_basic(TYPE_VOID), arguments));
}

static struct expr *own_element(const struct cutter *c, struct expr *array)
{
    return build_index(array, fold(OP_ADD, use(c->rank), use(c->block->thread[0])));
}

static struct stmt *set_skip(const struct cutter *c, struct expr *place)
{
    return new_expression(build_assign(own_element(c, active_member(c, "skip")), place));
}

static struct stmt *new_label(struct symbol *label)
{
    struct stmt *stmt = new_stmt(STMT_LABEL, label->token);
    stmt->symbol = label;
    stmt->body = new_stmt(STMT_EMPTY, label->token);
    return stmt;
}

/* ---- One piece ---- */

struct piece_body {
    struct cutter *cutter;
    symbol_list labels;
    struct symbol *end;
    bool is_left;
};

static bool note_label(struct stmt *stmt, void *context)
{
    struct piece_body *piece = context;
    if (stmt->kind == STMT_LABEL)
        LIST_PUSH(piece->labels, stmt->symbol);
    return true;
}

static bool note_use(struct expr *expr, void *context)
{
    struct piece_body *piece = context;
    const struct cutter *c = piece->cutter;
    if (expr->kind == EXPR_NAME) {
        struct variable_notes *notes = notes_of(c->block, expr->symbol);
        notes->crosses |= (notes->piece && notes->piece != c->pieces) || notes->depth != c->depth;
        notes->piece = c->pieces;
    }
    return true;
}

static bool redirect_jump(struct stmt *stmt, void *context)
{
    struct piece_body *piece = context;
    if (stmt->kind != STMT_RETURN && (stmt->kind != STMT_GOTO || symbols_include(piece->labels, stmt->symbol)))
        return true;
    struct stmt *block = new_stmt(STMT_BLOCK, stmt->first), *jump = new_stmt(STMT_GOTO, stmt->first);
    append(block, set_skip(piece->cutter,
                           number(stmt->kind == STMT_GOTO ? stmt->symbol->id : FERRY_THREAD_RETURNED, stmt->first)));
    if (stmt->kind == STMT_GOTO)
        LIST_PUSH(piece->cutter->places, stmt->symbol);
    jump->symbol = piece->end;
    append(block, jump);
    *stmt = *block;
    piece->is_left = true;
    return false;
}

/* Sets `is_left` if some threads may jump out of the piece. */
static struct stmt *loop_over_x(struct cutter *c, struct expr *first, struct expr *end, struct stmt *code,
                                bool *is_left)
{
    const struct token *at = code->first;
    struct piece_body piece = {.cutter = c, .end = symbol_create(SYMBOL_LABEL, "left", NULL, at)};
    struct stmt *body = new_stmt(STMT_BLOCK, at);
    visit_stmt(code, &(struct visitor){.stmt = note_label, .context = &piece});
    visit_stmt(code, &(struct visitor){redirect_jump, note_use, &piece});
    straighten_subscripts(c->block, code);
    append(body, code);
    append(body, piece.is_left ? new_label(piece.end) : NULL);
    *is_left |= piece.is_left;
    struct stmt *loop = new_counted_loop(c->block->thread[0], first, end, NULL, body);
    LIST_PUSH(c->loops, loop);
    return loop;
}

struct run {
    struct stmt *body;
    struct symbol *first, *end;
};

static struct run open_runs(struct cutter *c, const struct token *at)
{
    struct symbol *index = new_variable("run", INT_TYPE, at);
    struct expr *each = build_index(active_member(c, "runs"), use(index));
    struct run run = {.body = new_stmt(STMT_BLOCK, at)};
    append(run.body, new_declaration(c->block->thread[1], member_of(clone_expr(each), "y")));
    append(run.body, new_declaration(c->block->thread[2], member_of(clone_expr(each), "z")));
    append(run.body, new_declaration(c->rank, member_of(clone_expr(each), "rank")));
    run.first = append_variable(run.body, "first", member_of(clone_expr(each), "first"));
    run.end = append_variable(run.body, "end", member_of(each, "end"));
    struct stmt *loop = new_counted_loop(index, number(0, at), active_member(c, "run_count"), NULL, run.body);
    append(c->out, loop);
    LIST_PUSH(c->run_loops, loop);
    c->pieces++;
    return run;
}

/* Takes a run in parts. Each begins at `start`, and ends no later than `wrap`. */
static struct run open_parts(struct run run, struct symbol *start, struct expr *wrap)
{
    struct run part = {new_stmt(STMT_BLOCK, start->token), start, new_variable("wrap", INT_TYPE, start->token)};
    struct stmt *loop = new_counted_loop(start, use(run.first), use(run.end), NULL, part.body);
    loop->step = build_assign(use(start), use(part.end));
    append(run.body, new_declaration(part.end, NULL));
    append(run.body, loop);
    append(part.body, new_expression(build_assign(use(part.end), clamped(wrap, use(start), use(run.end)))));
    return part;
}

static void close_runs(struct cutter *c, bool is_left)
{
    append(c->out, is_left ? call_runtime(c, "ferry_active_update", (expr_list){0}) : NULL);
}

static void flush_leaving(struct cutter *c, bool is_left)
{
    if (!c->pending)
        return;
    struct run run = open_runs(c, c->pending->first);
    append(run.body, loop_over_x(c, use(run.first), use(run.end), c->pending, &is_left));
    close_runs(c, is_left);
    c->pending = NULL;
}

static void flush(struct cutter *c)
{
    flush_leaving(c, false);
}

static void add_pending(struct cutter *c, struct stmt *stmt)
{
    if (!c->pending)
        c->pending = new_stmt(STMT_BLOCK, stmt->first);
    append(c->pending, stmt);
}

/* The threads that pass the test are neighbours, so it becomes the bounds of their loop. */
static bool cut_trimmed(struct cutter *c, struct stmt *stmt)
{
    const struct token *at = stmt->first;
    struct stmt *then = stmt->body, *otherwise = stmt->otherwise;
    bool is_left = false;
    struct symbol *start = new_variable("start", INT_TYPE, at);
    struct trim trim = {build_long(0, at), build_long(MOST_BLOCK_THREADS, at), .start = use(start)};
    if (c->block->code.has_labels || !trim_by(c->block, stmt->expr, false, &trim) || (otherwise && trim.rest))
        return false;
    for (struct stmt *inner; !otherwise && (inner = sole_statement(then))->kind == STMT_IF && !inner->otherwise;
         then = inner->body)
        trim_by(c->block, inner->expr, false, &trim);
    flush(c);
    struct run run = open_runs(c, at);
    if (trim.wrap)
        run = open_parts(run, start, trim.wrap);
    struct expr *first = append_value(run.body, "from", clamped(trim.first, use(run.first), use(run.end)));
    struct expr *end = append_value(run.body, "to", clamped(trim.end, clone_expr(first), use(run.end)));
    append(run.body, loop_over_x(c, first, end, trim.rest ? new_if(trim.rest, then, NULL) : then, &is_left));
    if (otherwise) {
        struct symbol *side = new_variable("side", INT_TYPE, at);
        struct stmt *rest = new_stmt(STMT_BLOCK, at);
        struct expr *stop = append_value(rest, "stop", build_choice(use(side), use(run.end), clone_expr(first)));
        append(rest,
               loop_over_x(c, build_choice(use(side), clone_expr(end), use(run.first)), stop, otherwise, &is_left));
        append(run.body, new_counted_loop(side, number(0, at), number(2, at), NULL, rest));
    }
    close_runs(c, is_left);
    return true;
}

/* ---- Between pieces ---- */

static void move_threads(struct cutter *c, long from, long to, const struct token *at)
{
    flush(c);
    append(c->out, call_runtime(c, "ferry_active_move", EXPRS(number(from, at), number(to, at))));
}

/* A jump that is met later goes backward, and stays among the `places`. */
static void resume_at(struct cutter *c, const struct symbol *label)
{
    move_threads(c, label->id, 0, label->token);
    LIST_EACH(place, c->places)
        if (*place == label)
            *place = NULL;
}

static void skip_unless(struct cutter *c, struct expr *condition, long place)
{
    const struct token *at = condition->first;
    if (c->pending && (holds_statement(c->pending, STMT_GOTO) || holds_statement(c->pending, STMT_RETURN)))
        flush(c);
    add_pending(c, set_skip(c, build_choice(condition, number(0, at), number(place, at))));
    flush_leaving(c, true);
}

static struct stmt *cut_apart(struct cutter *c, struct stmt *stmt, bool is_last)
{
    struct stmt *outer = c->out, *inner = c->out = new_stmt(STMT_BLOCK, stmt->first);
    cut(c, stmt, is_last);
    flush(c);
    c->out = outer;
    return inner;
}

static void cut_effect(struct cutter *c, struct expr *expr)
{
    const struct symbol *variable = assigned_variable(expr);
    if (expr->kind == EXPR_BINARY && expr->op == OP_COMMA) {
        cut_effect(c, expr->operands.items[0]);
        cut_effect(c, expr->operands.items[1]);
    } else if (variable && notes_of(c->block, variable)->is_threads && !notes_of(c->block, variable)->varies) {
        flush(c);
        append(c->out, new_if(active_member(c, "run_count"), new_expression(expr), NULL));
    } else {
        add_pending(c, new_expression(expr));
    }
}

static void cut_declaration(struct cutter *c, struct stmt *stmt)
{
    struct variable_notes *notes = notes_of(c->block, stmt->symbol);
    if (!notes->is_threads)
        return;
    notes->depth = c->depth;
    LIST_PUSH(c->outer, stmt->symbol);
    if (stmt->initializer)
        cut_effect(c, build_assign(use(stmt->symbol), stmt->initializer->value));
}

static void cut_if(struct cutter *c, struct stmt *stmt, bool is_last)
{
    const struct token *at = stmt->first;
    if (is_uniform(c->block, stmt->expr)) {
        flush(c);
        struct stmt *then = cut_apart(c, stmt->body, is_last);
        struct stmt *choice = new_if(stmt->expr, then, stmt->otherwise ? cut_apart(c, stmt->otherwise, is_last) : NULL);
        append(c->out, new_if(active_member(c, "run_count"), choice, NULL));
        return;
    }
    long otherwise = symbol_create(SYMBOL_LABEL, "otherwise", NULL, at)->id;
    long end = is_last ? FERRY_THREAD_LEAVING : symbol_create(SYMBOL_LABEL, "end", NULL, at)->id;
    skip_unless(c, stmt->expr, stmt->otherwise ? otherwise : end);
    cut(c, stmt->body, is_last && !stmt->otherwise);
    if (stmt->otherwise) {
        move_threads(c, 0, end, at);
        move_threads(c, otherwise, 0, at);
        cut(c, stmt->otherwise, false);
    }
    if (!is_last)
        move_threads(c, end, 0, at);
}

static void leave_loop_unless(struct cutter *c, struct expr *condition, const struct symbol *end)
{
    struct expr *goes_on = active_member(c, "run_count");
    if (condition && !is_uniform(c->block, condition))
        skip_unless(c, condition, end->id);
    else
        goes_on = build_both(goes_on, condition);
    flush(c);
    append(c->out, new_if(build_unary(OP_NOT, goes_on), new_stmt(STMT_BREAK, end->token), NULL));
}

static bool redirect_break(struct stmt *stmt, void *label)
{
    if (stmt->kind == STMT_BREAK) {
        stmt->kind = STMT_GOTO;
        stmt->symbol = label;
    }
    return jumps_from(stmt, STMT_BREAK);
}

static void cut_loop(struct cutter *c, struct stmt *stmt)
{
    struct symbol *end = symbol_create(SYMBOL_LABEL, "end", NULL, stmt->first);
    struct stmt *outer = c->out, *loop = new_stmt(STMT_FOR, stmt->first);
    bool parts = jumps_from(stmt->body, STMT_BREAK) || !is_uniform(c->block, stmt->expr);
    LIST_EACH(start, stmt->children)
        cut(c, *start, false);
    flush(c);
    visit_stmt(stmt->body, &(struct visitor){.stmt = redirect_break, .context = end});
    c->out = loop->body = new_stmt(STMT_BLOCK, stmt->first);
    c->depth++;
    leave_loop_unless(c, stmt->kind == STMT_DO ? NULL : stmt->expr, end);
    cut(c, absorb_continues(stmt->body), false);
    if (stmt->step)
        cut_effect(c, stmt->step);
    if (stmt->kind == STMT_DO)
        leave_loop_unless(c, stmt->expr, end);
    flush(c);
    c->depth--;
    append(c->out = outer, loop);
    if (parts)
        resume_at(c, end);
}

static void cut_barrier(struct cutter *c, const struct stmt *stmt)
{
    const struct token *at = stmt->first;
    flush(c);
    if (stmt->construct->levels != LEVEL_THREAD)
        return;
    expr_list where =
        EXPRS(build_intrinsic(INTRINSIC_DEVICE, at), build_text(at->file->name, at), number(at->line, at));
    append(c->out, new_if(active_member(c, "is_parted"), call_runtime(c, "ferry_active_report", where), NULL));
}

static void cut(struct cutter *c, struct stmt *stmt, bool is_last)
{
    if (is_opened_block(stmt)) {
        for (int i = 0; i < stmt->children.count; i++)
            cut(c, stmt->children.items[i], is_last && i + 1 == stmt->children.count);
    } else if (stmt->kind == STMT_LABEL) {
        resume_at(c, stmt->symbol);
        cut(c, stmt->body, false);
    } else if (stmt->kind == STMT_DECLARATION) {
        cut_declaration(c, stmt);
    } else if (stmt->kind == STMT_EXPRESSION) {
        cut_effect(c, stmt->expr);
    } else if (is_construct(stmt, CONSTRUCT_BARRIER)) {
        cut_barrier(c, stmt);
    } else if (!is_wide(stmt)) {
        if (stmt->kind != STMT_EMPTY && (stmt->kind != STMT_IF || !cut_trimmed(c, stmt)))
            add_pending(c, stmt);
    } else if (stmt->kind == STMT_IF) {
        cut_if(c, stmt, is_last);
    } else if (stmt->kind == STMT_SWITCH) {
        error_at(stmt->first, "a barrier or a warp's operation cannot stand in a switch; use 'if'");
    } else {
        cut_loop(c, stmt);
    }
}

/* ---- Storage ---- */

static bool use_arrays(struct expr *expr, void *context)
{
    const struct cutter *c = context;
    struct symbol *array = expr->kind == EXPR_NAME ? notes_of(c->block, expr->symbol)->array : NULL;
    if (array)
        *expr = *own_element(c, use(array));
    return !array;
}

static void declare_outer(struct cutter *c, struct symbol *variable)
{
    struct variable_notes *notes = notes_of(c->block, variable);
    if (!notes->varies) {
        append(c->block->gang, new_declaration(variable, NULL));
    } else if (notes->crosses || (notes->escapes && c->pieces > 1)) {
        notes->array = new_variable(variable->name, type_array(variable->type, MOST_BLOCK_THREADS + ARRAY_PADDING),
                                    variable->token);
        append(c->block->gang, new_declaration(notes->array, NULL));
    } else {
        LIST_EACH(loop, c->loops) {
            if (!stmt_mentions((*loop)->body, variable))
                continue;
            struct stmt *body = new_stmt(STMT_BLOCK, (*loop)->first);
            append(body, new_declaration(variable, NULL));
            append(body, (*loop)->body);
            (*loop)->body = body;
        }
    }
}

/* To the vectoriser, what the gang declares is memory that a kernel has captured. */
static void vectorise_pieces(const struct cutter *c)
{
    struct kernel memory = {0};
    LIST_EACH(used, usage_of(c->block->gang))
        LIST_PUSH(memory.captures, (struct capture){.symbol = used->symbol});
    struct options options = *c->block->options;
    options.info = false;
    LIST_EACH(entry, c->loops) {
        struct stmt *loop = *entry;
        struct dimension row = {c->block->thread[0], loop->children.items[0]->initializer->value,
                                loop->expr->operands.items[1], build_long(1, loop->first), OP_LESS};
        *loop = *vectorise(&(struct scheduler){.options = &options, .kernel = &memory}, loop->first, &row, loop->body,
                           (private_list){0});
    }
}

/* Puts the values of indices where they are used, so that subscripts and tests show their form. */
static void tidy(struct block_schedule *block)
{
    enum { MOST_NODES = 8000 }; /* this takes quadratic time */
    struct stmt *body = block->code.body = flattened(block->code.body);
    if (holds_statement(body, STMT_LABEL) || holds_statement(body, STMT_SWITCH) || tree_size(body) > MOST_NODES)
        return;
    LIST_EACH(used, usage_of(body))
        if (used->is_declared && (used->symbol->type->qualifiers & QUALIFIER_VOLATILE))
            return;
    simplify_values(body, block->thread[0]);
    share_strides(block);
}

static void mark_pieces(const struct cutter *c)
{
    LIST_EACH(loop, c->loops)
        mark_plain_loop(*loop);
    LIST_EACH(loop, c->run_loops)
        mark_block_threads(*loop, c->block->code.shared);
}

/* The header's own, which only CUDA's units include. */
static const struct type *active_set_type(void)
{
    extern const char embedded_active_set_h[];
    const char *first = strstr(embedded_active_set_h, "enum {"), *end = strstr(first, "#endif");
    const struct source *source = lex("<ferry>", arena_string(first, (size_t)(end - first)), (size_t)(end - first));
    return unit_lookup(parse_unit(source, NEW(struct parser_hooks, 0)), "ferry_active_set")->type;
}

struct stmt *schedule_block(struct block_schedule *block)
{
    const struct token *at = block->code.body->first;
    struct cutter c = {.block = block,
                       .active = new_variable("active", active_set_type(), at),
                       .rank = new_variable("rank", INT_TYPE, at),
                       .out = new_stmt(STMT_BLOCK, at)};
    tidy(block);
    find_uniform_variables(block, true);
    struct stmt *start =
        call_runtime(&c, "ferry_active_start", EXPRS(block->extents[0], block->extents[1], block->extents[2]));
    append(block->gang, new_declaration(c.active, NULL));
    append(block->gang, clone_stmt(start));
    append(c.out, new_if(active_member(&c, "is_changed"), start, NULL));
    cut(&c, block->code.body, true);
    flush(&c);
    LIST_EACH(place, c.places)
        if (*place)
            error_at((*place)->token, "a goto may pass a barrier only forward, and not into a statement");
    LIST_EACH(shared, block->code.shared)
        append(block->gang, new_declaration(*shared, NULL));
    LIST_EACH(variable, c.outer)
        declare_outer(&c, *variable);
    visit_stmt(c.out, &(struct visitor){.expr = use_arrays, .context = &c});
    if (block->options->checks_mappings)
        mark_pieces(&c);
    else
        vectorise_pieces(&c);
    return c.out;
}
