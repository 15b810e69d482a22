/* fission.c: loop fission at barriers. The code is cut into pieces, and each becomes a loop over the threads.
 *
 *     v = in[x]; s[x] = v; barrier; out[x] = v + s[63 - x];
 * becomes
 *     for (each run) for (x) { v[rank + x] = in[x]; s[x] = v[rank + x]; }
 *     for (each run) for (x) out[x] = v[rank + x] + s[63 - x];
 *
 * A variable on which all threads agree exists once; one that only one piece uses is that loop's own; any other becomes
 * an array. Control flow that holds a barrier stays outside the loops. Where threads part ways around a barrier, each
 * keeps in ferry_active_set.skip the number of the place at which it takes part again. The runtime then lists the
 * active ones as runs of neighbours along x, so that a piece needs no mask. */
#include "c/parse.h"
#include "c/typing.h"
#include "check/check.h"
#include "cpu/block/block.h"
#include "ferry/active_set.h"
#include "ir/symbol_map.h"
#include "normalise/normalise.h"
#include "normalise/simplify.h"

#include <string.h>

enum { ARRAY_PADDING = 16 };    /* keeps the arrays' elements from sharing cache sets */
enum { VECTOR_ALIGNMENT = 16 }; /* of float4 and its kin */
enum { SHORT_ROW = 32 };

/* A variable that is declared between pieces. */
struct outer_variable {
    int depth, piece; /* how many loops with barriers hold its declaration; the latest piece that uses it */
    bool is_copied;   /* each piece works on a copy */
    bool crosses;     /* its value passes from one piece to another */
    struct symbol *array;
};

struct cutter {
    struct thread_code *code;
    struct block_facts facts;
    struct symbol *active, *run, *first, *end;
    struct symbol *rank; /* the number of a run's thread 0, to which x is added */
    struct stmt *gang, *out, *pending;
    struct expr *filter; /* of the active threads, only those for which this holds run the present pieces; or null */
    stmt_list loops, run_loops; /* of all pieces: over x, and over the runs */
    symbol_list outer;
    symbol_map variables;
    int pieces, depth;
    bool threads_part, cuts_only_at_barriers;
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
    return build_index(array, fold(OP_ADD, use(c->rank), use(c->code->thread[0])));
}

static struct stmt *set_skip(const struct cutter *c, struct expr *place)
{
    return new_expression(build_assign(own_element(c, active_member(c, "skip")), place));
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
    struct outer_variable *notes = expr->kind == EXPR_NAME ? symbol_map_find(&c->variables, expr->symbol) : NULL;
    if (notes) {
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
    struct stmt *block = new_stmt(STMT_BLOCK, stmt->first);
    append(block, set_skip(piece->cutter,
                           number(stmt->kind == STMT_GOTO ? stmt->symbol->id : FERRY_THREAD_RETURNED, stmt->first)));
    append(block, new_goto(piece->end, stmt->first));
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
    append(body, code);
    append(body, piece.is_left ? new_label(piece.end) : NULL);
    remove_forward_jumps(body);
    *is_left |= piece.is_left;
    struct stmt *loop = new_counted_loop(c->code->thread[0], first, end, NULL, body);
    loop->first = at;
    struct stmt *wrapping = clone_stmt(loop);
    struct expr *is_straight = c->code->is_vectorised ? assume_no_wrap_in_run(&c->facts, body) : NULL;
    LIST_PUSH(c->code->thread_loops, loop);
    LIST_PUSH(c->loops, loop);
    if (!is_straight)
        return loop;
    rename_apart(wrapping->body);
    LIST_PUSH(c->loops, wrapping);
    return new_if(is_straight, loop, wrapping);
}

/* Threads from `first` up to `end`, whose code goes in `body`. */
struct run {
    struct stmt *body;
    struct expr *first, *end;
};

static struct expr *run_member(const struct cutter *c, const char *name)
{
    return member_of(build_index(active_member(c, "runs"), use(c->run)), name);
}

/* Where the present group starts, or where it ends. */
static struct expr *edge_of_group(const struct cutter *c, bool is_end)
{
    const struct token *at = c->code->group->token;
    struct expr *start = build_binary(OP_MULTIPLY, use(c->code->group), number(c->code->group_size, at));
    return is_end ? build_binary(OP_ADD, start, number(c->code->group_size, at)) : start;
}

static struct expr *edge_within_run(const struct cutter *c, bool is_end)
{
    return build_binary(is_end ? OP_MIN : OP_MAX, edge_of_group(c, is_end), use(is_end ? c->end : c->first));
}

static struct run open_groups(const struct cutter *c, struct run run)
{
    const struct token *at = run.body->first;
    struct symbol *group = c->code->group;
    struct run part = {new_stmt(STMT_BLOCK, at), edge_within_run(c, false), edge_within_run(c, true)};
    struct expr *size = number(c->code->group_size, at);
    struct expr *last = build_binary(OP_ADD, clone_expr(run.end), number(c->code->group_size - 1, at));
    append(run.body, new_counted_loop(group, build_binary(OP_DIVIDE, clone_expr(run.first), clone_expr(size)),
                                      build_binary(OP_DIVIDE, last, size), NULL, part.body));
    return part;
}

/* Takes a run in parts. Each begins at `start`, and ends no later than `wrap`. */
static struct run open_parts(struct run run, struct symbol *start, struct expr *wrap)
{
    struct symbol *end = new_variable("wrap", INT_TYPE, start->token);
    struct run part = {new_stmt(STMT_BLOCK, start->token), use(start), use(end)};
    struct stmt *loop = new_counted_loop(start, run.first, clone_expr(run.end), NULL, part.body);
    loop->step = build_assign(use(start), use(end));
    append(run.body, new_declaration(end, NULL));
    append(run.body, loop);
    append(part.body, new_expression(build_assign(use(end), clamped(wrap, use(start), run.end))));
    return part;
}

static struct trim whole_run(const struct token *at)
{
    return (struct trim){build_long(0, at), build_long(MOST_BLOCK_THREADS, at),
                         .start = use(new_variable("start", INT_TYPE, at))};
}

/* The threads of `run` that the trim leaves. `run` becomes the part of it that is meant. */
static struct run open_trim(struct run *run, struct trim trim)
{
    if (trim.wrap)
        *run = open_parts(*run, trim.start->symbol, trim.wrap);
    struct expr *first =
        append_value(run->body, "from", clamped(trim.first, clone_expr(run->first), clone_expr(run->end)));
    return (struct run){run->body, first,
                        append_value(run->body, "to", clamped(trim.end, clone_expr(first), clone_expr(run->end)))};
}

/* `piece` is the code that the runs are for. */
static struct run open_runs(struct cutter *c, struct stmt *piece)
{
    const struct token *at = piece->first;
    struct run run = {new_stmt(STMT_BLOCK, at), use(c->first), use(c->end)};
    append(run.body, new_declaration(c->code->thread[1], run_member(c, "y")));
    append(run.body, new_declaration(c->code->thread[2], run_member(c, "z")));
    append(run.body, new_declaration(c->rank, run_member(c, "rank")));
    append(run.body, new_declaration(c->first, run_member(c, "first")));
    append(run.body, new_declaration(c->end, run_member(c, "end")));
    struct stmt *loop = new_counted_loop(c->run, number(0, at), active_member(c, "run_count"), NULL, run.body);
    append(c->out, loop);
    LIST_PUSH(c->run_loops, loop);
    c->pieces++;
    if (c->code->group && (stmt_mentions(piece, c->code->group) || expr_mentions(c->filter, c->code->group)))
        run = open_groups(c, run);
    struct trim trim = whole_run(at);
    return c->filter && trim_by(&c->facts, c->filter, false, &trim) ? open_trim(&run, trim) : run;
}

static void close_runs(struct cutter *c, bool is_left)
{
    c->threads_part |= is_left;
    append(c->out, is_left ? call_runtime(c, "ferry_active_update", (expr_list){0}) : NULL);
}

static void flush_leaving(struct cutter *c, bool is_left)
{
    if (!c->pending)
        return;
    struct run run = open_runs(c, c->pending);
    append(run.body, loop_over_x(c, run.first, run.end, c->pending, &is_left));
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

/* A row of a few vectors is faster whole, under a mask, than within bounds that are found at run time. */
static bool is_worth_trimming(const struct cutter *c, struct trim *trim)
{
    long width = 0;
    simplify(trim->first, NULL);
    simplify(trim->end, NULL);
    return !constant_integer(c->code->extents[0], &width) || width > SHORT_ROW ||
           (!trim->wrap && constant_integer(trim->first, &width) && constant_integer(trim->end, &width));
}

/* The threads before the range, and those after it. */
static struct stmt *loop_over_others(struct cutter *c, struct run run, struct run passing, bool has_two_sides,
                                     struct stmt *code, bool *is_left)
{
    if (!has_two_sides)
        return loop_over_x(c, clone_expr(passing.end), clone_expr(run.end), code, is_left);
    const struct token *at = code->first;
    struct symbol *side = new_variable("side", INT_TYPE, at);
    struct stmt *each = new_stmt(STMT_BLOCK, at);
    struct expr *stop =
        append_value(each, "stop", build_choice(use(side), clone_expr(run.end), clone_expr(passing.first)));
    append(each, loop_over_x(c, build_choice(use(side), clone_expr(passing.end), clone_expr(run.first)), stop, code,
                             is_left));
    return new_counted_loop(side, number(0, at), number(2, at), NULL, each);
}

/* The threads that pass the test are neighbours, so it becomes the bounds of their loop. */
static bool cut_trimmed(struct cutter *c, struct stmt *stmt)
{
    const struct token *at = stmt->first;
    struct stmt *then = stmt->body, *otherwise = stmt->otherwise;
    bool is_left = false;
    struct trim trim = whole_run(at);
    if (c->cuts_only_at_barriers || !trim_by(&c->facts, stmt->expr, false, &trim) || (otherwise && trim.rest))
        return false;
    for (struct stmt *inner; !otherwise && (inner = sole_statement(then))->kind == STMT_IF && !inner->otherwise;
         then = inner->body)
        trim_by(&c->facts, inner->expr, false, &trim);
    if (!is_worth_trimming(c, &trim))
        return false;
    long first = 0;
    bool has_two_sides = !constant_integer(trim.first, &first) || first > 0;
    flush(c);
    struct run run = open_runs(c, stmt), passing = open_trim(&run, trim);
    append(run.body,
           loop_over_x(c, passing.first, passing.end, trim.rest ? new_if(trim.rest, then, NULL) : then, &is_left));
    append(run.body, otherwise ? loop_over_others(c, run, passing, has_two_sides, otherwise, &is_left) : NULL);
    close_runs(c, is_left);
    return true;
}

/* ---- Between pieces ---- */

static void move_threads(struct cutter *c, long from, long to, const struct token *at)
{
    flush(c);
    c->threads_part = true;
    append(c->out, call_runtime(c, "ferry_active_move", EXPRS(number(from, at), number(to, at))));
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
    } else if (variable && symbol_map_find(&c->variables, variable) && !variable_varies(c->facts.in_block, variable)) {
        bool may_go_ahead = expr->kind == EXPR_ASSIGN && is_constant_in_run(&c->facts, expr->operands.items[1]);
        if (!may_go_ahead || (c->pending && stmt_mentions(c->pending, variable)))
            flush(c);
        append(c->out, new_if(active_member(c, "run_count"), new_expression(expr), NULL));
    } else {
        add_pending(c, new_expression(expr));
    }
}

static void cut_declaration(struct cutter *c, struct stmt *stmt)
{
    if (stmt->symbol->kind != SYMBOL_VARIABLE || stmt->symbol->has_static_storage)
        return;
    symbol_map_set(&c->variables, stmt->symbol, NEW(struct outer_variable, .depth = c->depth));
    LIST_PUSH(c->outer, stmt->symbol);
    if (stmt->initializer)
        cut_effect(c, build_assign(use(stmt->symbol), stmt->initializer->value));
}

static bool is_range(const struct cutter *c, struct expr *condition, bool is_negated)
{
    struct trim trim = whole_run(condition->first);
    return trim_by(&c->facts, condition, is_negated, &trim) && !trim.rest;
}

/* Whether its test picks a range of threads all through it. */
static bool has_lasting_range(const struct cutter *c, struct stmt *choice)
{
    return is_range(c, choice->expr, false) && (!choice->otherwise || is_range(c, choice->expr, true)) &&
           is_invariant(choice->expr, usage_of(choice));
}

struct parting_search {
    const struct cutter *cutter;
    bool found;
};

static bool find_parting(struct stmt *stmt, void *context)
{
    struct parting_search *search = context;
    const struct cutter *c = search->cutter;
    if (is_construct(stmt, CONSTRUCT_BARRIER))
        search->found |= stmt->construct->levels == BARRIER_BLOCK;
    else if (!holds_barrier(stmt))
        return false;
    else if (is_plain_loop(stmt))
        search->found |= !is_uniform(&c->facts, stmt->expr) || jumps_from(stmt->body, STMT_BREAK) ||
                         jumps_from(stmt->body, STMT_CONTINUE);
    else if (stmt->kind == STMT_IF)
        search->found |= !is_uniform(&c->facts, stmt->expr) && !has_lasting_range(c, stmt);
    return !search->found;
}

/* Whether the branches, as in `if (x < 32) { shuffles }`, can do without the runtime's list of active threads. */
static bool can_filter(const struct cutter *c, struct stmt *choice)
{
    struct parting_search search = {c, holds_statement(choice, STMT_RETURN) || holds_statement(choice, STMT_GOTO) ||
                                           jumps_from(choice, STMT_BREAK)};
    visit_stmt(choice, &(struct visitor){.stmt = find_parting, .context = &search});
    return !search.found;
}

/* What all threads agree on is computed between the pieces, so the branch is skipped if none of them takes it. */
static void cut_filtered(struct cutter *c, struct expr *condition, struct stmt *branch)
{
    struct expr *outer = c->filter;
    flush(c);
    c->filter = build_both(clone_expr(outer), condition);
    struct symbol *is_taken = append_variable(c->out, "is_taken", number(0, branch->first));
    struct run run = open_runs(c, new_stmt(STMT_EMPTY, branch->first));
    append(run.body, new_expression(build_update(OP_BIT_OR, use(is_taken), build_binary(OP_LESS, run.first, run.end))));
    append(c->out, new_if(use(is_taken), cut_apart(c, branch, false), NULL));
    c->filter = outer;
}

static void cut_if(struct cutter *c, struct stmt *stmt, bool is_last)
{
    const struct token *at = stmt->first;
    if (is_uniform(&c->facts, stmt->expr)) {
        flush(c);
        struct stmt *then = cut_apart(c, stmt->body, is_last);
        struct stmt *choice = new_if(stmt->expr, then, stmt->otherwise ? cut_apart(c, stmt->otherwise, is_last) : NULL);
        append(c->out, new_if(active_member(c, "run_count"), choice, NULL));
        return;
    }
    if (can_filter(c, stmt)) {
        cut_filtered(c, stmt->expr, stmt->body);
        if (stmt->otherwise)
            cut_filtered(c, build_unary(OP_NOT, stmt->expr), stmt->otherwise);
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
    if (condition && !is_uniform(&c->facts, condition))
        skip_unless(c, condition, end->id);
    else
        goes_on = build_both(goes_on, condition);
    flush(c);
    append(c->out, new_if(build_unary(OP_NOT, goes_on), new_stmt(STMT_BREAK, end->token), NULL));
}

/* Lists the `break`s of the loop around `stmt`. False unless all threads take each of them together. */
static bool find_uniform_breaks(const struct cutter *c, struct stmt *stmt, stmt_list *breaks)
{
    if (!stmt || !jumps_from(stmt, STMT_BREAK))
        return true;
    if (stmt->kind == STMT_BREAK)
        LIST_PUSH(*breaks, stmt);
    bool is_together = stmt->kind == STMT_BREAK || stmt->kind == STMT_BLOCK ||
                       (stmt->kind == STMT_IF && is_uniform(&c->facts, stmt->expr));
    LIST_EACH(child, stmt->children)
        is_together = is_together && find_uniform_breaks(c, *child, breaks);
    return is_together && find_uniform_breaks(c, stmt->body, breaks) && find_uniform_breaks(c, stmt->otherwise, breaks);
}

/* Puts a barrier before each `break`, so that it stays outside the pieces. False if threads may leave apart. */
static bool keep_breaks(const struct cutter *c, struct stmt *loop)
{
    stmt_list breaks = {0};
    if (!is_uniform(&c->facts, loop->expr) || !find_uniform_breaks(c, loop->body, &breaks) ||
        (breaks.count && jumps_from(loop->body, STMT_CONTINUE)))
        return false;
    LIST_EACH(entry, breaks) {
        struct stmt *jump = moved(*entry);
        **entry = *new_stmt(STMT_BLOCK, jump->first);
        append(*entry, new_barrier(BARRIER_WARP, jump->first));
        append(*entry, jump);
    }
    return true;
}

static void cut_loop(struct cutter *c, struct stmt *stmt)
{
    struct symbol *end = symbol_create(SYMBOL_LABEL, "end", NULL, stmt->first);
    struct stmt *outer = c->out, *loop = new_stmt(STMT_FOR, stmt->first);
    bool parts = !keep_breaks(c, stmt);
    LIST_EACH(start, stmt->children)
        cut(c, *start, false);
    flush(c);
    if (parts)
        redirect_breaks(stmt->body, end);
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
        move_threads(c, end->id, 0, stmt->first);
}

static void cut_barrier(struct cutter *c, const struct stmt *stmt)
{
    const struct token *at = stmt->first;
    flush(c);
    if (stmt->construct->levels != BARRIER_BLOCK)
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
        move_threads(c, stmt->symbol->id, 0, stmt->first);
        cut(c, stmt->body, false);
    } else if (stmt->kind == STMT_DECLARATION) {
        cut_declaration(c, stmt);
    } else if (stmt->kind == STMT_EXPRESSION) {
        cut_effect(c, stmt->expr);
    } else if (is_construct(stmt, CONSTRUCT_BARRIER)) {
        cut_barrier(c, stmt);
    } else if (stmt->kind == STMT_BREAK) {
        append(c->out, stmt);
    } else if (!holds_barrier(stmt)) {
        if (stmt->kind != STMT_EMPTY && (stmt->kind != STMT_IF || !cut_trimmed(c, stmt)))
            add_pending(c, stmt);
    } else if (stmt->kind == STMT_IF) {
        cut_if(c, stmt, is_last);
    } else {
        cut_loop(c, stmt);
    }
}

/* ---- Storage ---- */

static bool use_arrays(struct expr *expr, void *context)
{
    const struct cutter *c = context;
    const struct outer_variable *notes = expr->kind == EXPR_NAME ? symbol_map_find(&c->variables, expr->symbol) : NULL;
    if (!notes || !notes->array)
        return true;
    struct expr *element = own_element(c, use(notes->array));
    *expr = type_compatible(element->type, expr->type)
                ? *element
                : *build_dereference(build_conversion(element, type_pointer(expr->type)));
    return false;
}

/* A thread may read its own array through such a type as float4, so each one's starts where that can. A narrow
 * integer is kept as an int, which vectors load whole. */
static struct symbol *array_for_threads(const struct symbol *variable, bool is_copied)
{
    const struct type *each =
        is_copied && type_is_integer(variable->type) ? type_promoted(variable->type) : variable->type;
    long alignment = variable->alignment, size = type_size(each);
    if (each->kind == TYPE_ARRAY && size > VECTOR_ALIGNMENT && alignment < VECTOR_ALIGNMENT && size % 8 == 0)
        alignment = VECTOR_ALIGNMENT;
    if (alignment && size % alignment)
        each = type_array(type_basic(TYPE_CHAR), (size / alignment + 1) * alignment);
    struct symbol *array =
        new_variable(variable->name, type_array(each, MOST_BLOCK_THREADS + ARRAY_PADDING), variable->token);
    array->alignment = alignment > VECTOR_ALIGNMENT ? alignment : 0;
    return array;
}

static void declare_outer(struct cutter *c, struct symbol *variable, bool escapes)
{
    struct outer_variable *notes = symbol_map_find(&c->variables, variable);
    notes->is_copied = !escapes && type_is_scalar(variable->type);
    if (!variable_varies(c->facts.in_block, variable)) {
        append(c->gang, new_declaration(variable, NULL));
    } else if (notes->crosses || (escapes && c->pieces > 1)) {
        append(c->gang, new_declaration(notes->array = array_for_threads(variable, notes->is_copied), NULL));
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

/* Scalar replacement: within a piece, a thread's number stays in a variable, and not in its element of the array. */
static void work_on_copies(const struct cutter *c, struct stmt *loop)
{
    struct stmt *body = new_stmt(STMT_BLOCK, loop->first), *stores = new_stmt(STMT_BLOCK, loop->first);
    LIST_EACH(used, usage_of(loop->body)) {
        const struct outer_variable *notes = symbol_map_find(&c->variables, used->symbol);
        if (!notes || !notes->array || !notes->is_copied)
            continue;
        struct symbol *copy = twin_of(used->symbol);
        rename_variable(loop->body, used->symbol, copy);
        append(body, new_declaration(copy, own_element(c, use(notes->array))));
        append(stores,
               used->is_written ? new_expression(build_assign(own_element(c, use(notes->array)), use(copy))) : NULL);
    }
    append(body, loop->body);
    append(body, stores);
    loop->body = body;
}

/* ---- The active set ---- */

/* The vectoriser makes the best code for a loop whose bounds it can see. */
static void propagate_bounds(struct stmt *run_body)
{
    LIST_EACH(child, run_body->children) {
        struct expr *value =
            (*child)->kind == STMT_DECLARATION && (*child)->initializer ? (*child)->initializer->value : NULL;
        long bound = 0;
        if (value)
            simplify(value, NULL);
        if (value && constant_integer(value, &bound))
            replace_in_stmt(run_body, use((*child)->symbol), number(bound, value->first));
    }
}

/* Where all threads stay active, the runs are the block's whole rows. */
static void use_whole_rows(const struct cutter *c)
{
    const struct token *at = c->out->first;
    struct expr *width = c->code->extents[0], *height = c->code->extents[1];
    long columns = 0, rows = 0, layers = 0;
    if (c->code->group && constant_integer(width, &columns) && columns % c->code->group_size == 0)
        for (int is_end = 0; is_end < 2; is_end++)
            replace_in_stmt(c->out, edge_within_run(c, is_end), edge_of_group(c, is_end));
    replace_in_stmt(c->out, use(c->first), number(0, at));
    replace_in_stmt(c->out, use(c->end), width);
    LIST_EACH(loop, c->run_loops)
        propagate_bounds((*loop)->body);
    replace_in_stmt(c->out, active_member(c, "is_parted"), number(0, at));
    if (!constant_integer(height, &rows) || !constant_integer(c->code->extents[2], &layers))
        return;
    replace_in_stmt(c->out, run_member(c, "y"), build_binary(OP_REMAINDER, use(c->run), clone_expr(height)));
    replace_in_stmt(c->out, run_member(c, "z"), build_binary(OP_DIVIDE, use(c->run), height));
    replace_in_stmt(c->out, run_member(c, "rank"), build_binary(OP_MULTIPLY, use(c->run), width));
    replace_in_stmt(c->out, active_member(c, "run_count"), number(rows * layers, at));
}

static void start_active_set(const struct cutter *c, struct stmt *block)
{
    struct stmt *start =
        call_runtime(c, "ferry_active_start", EXPRS(c->code->extents[0], c->code->extents[1], c->code->extents[2]));
    append(c->gang, new_declaration(c->active, NULL));
    append(c->gang, clone_stmt(start));
    append(block, c->threads_part ? new_if(active_member(c, "is_changed"), start, NULL) : NULL);
}

/* The header's own, which only CUDA's units include. */
static const struct type *active_set_type(void)
{
    extern const char embedded_active_set_h[];
    const char *first = strstr(embedded_active_set_h, "enum {"), *end = strstr(first, "#endif");
    const struct source *source = lex("<ferry>", arena_string(first, (size_t)(end - first)), (size_t)(end - first));
    return unit_lookup(parse_unit(source, NEW(struct parser_hooks, 0)), "ferry_active_set")->type;
}

struct stmt *loops_over_threads(const struct options *options, struct thread_code *code, struct stmt *gang)
{
    const struct token *at = code->body->first;
    simplify_for_gpu(code->body); /* a variable that outlives a piece is declared apart from its value */
    usage uses = usage_of(code->body);
    struct stmt *block = new_stmt(STMT_BLOCK, at);
    struct cutter c = {.code = code,
                       .active = new_variable("active", active_set_type(), at),
                       .run = new_variable("run", INT_TYPE, at),
                       .first = new_variable("first", INT_TYPE, at),
                       .end = new_variable("end", INT_TYPE, at),
                       .rank = new_variable("rank", INT_TYPE, at),
                       .gang = gang,
                       .out = new_stmt(STMT_BLOCK, at)};
    c.cuts_only_at_barriers = may_hold_unseen_lock(code->body);
    code->is_vectorised &= !c.cuts_only_at_barriers;
    c.facts = analyse_block(code, variables_for_each_thread(code->body));
    if (holds_statement(code->body, STMT_LABEL) && !holds_barrier(code->body))
        add_pending(&c, code->body);
    else
        cut(&c, code->body, true);
    flush(&c);
    start_active_set(&c, block);
    LIST_EACH(variable, c.outer)
        declare_outer(&c, *variable, usage_find(uses, *variable).escapes);
    LIST_EACH(loop, c.loops)
        work_on_copies(&c, *loop);
    visit_stmt(c.out, &(struct visitor){.expr = use_arrays, .context = &c});
    if (!c.threads_part)
        use_whole_rows(&c);
    LIST_EACH(loop, options->checks_mappings ? code->thread_loops : (stmt_list){0})
        mark_plain_loop(*loop);
    LIST_EACH(loop, options->checks_mappings ? c.run_loops : (stmt_list){0})
        mark_block_threads(*loop, code->shared);
    append(block, c.out);
    return block;
}
