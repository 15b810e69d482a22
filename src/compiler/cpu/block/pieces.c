/* pieces.c: a piece of code with no barrier becomes a loop over the runs of active threads, around one over x.
 *
 *     if (x < gap) s[x] += s[x + gap];
 * becomes
 *     for (each run) for (x = first; x < min(end, gap); x++) s[x] += s[x + gap];
 */
#include "cpu/block/cutter.h"
#include "ferry/active_set.h"
#include "normalise/normalise.h"
#include "normalise/simplify.h"

enum { SHORT_ROW = 32 };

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
static struct stmt *plain_loop_over_x(struct cutter *c, struct expr *first, struct expr *end, struct stmt *code,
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
    LIST_PUSH(c->loops, loop);
    return loop;
}

/* The same, for the vectoriser. */
static struct stmt *loop_over_x(struct cutter *c, struct expr *first, struct expr *end, struct stmt *code,
                                bool *is_left)
{
    struct stmt *loop = plain_loop_over_x(c, first, end, code, is_left);
    if (needs_warp(loop)) {
        LIST_PUSH(c->code->warp_loops, loop);
        return loop;
    }
    if (c->code->is_vectorised)
        keep_own_elements(&c->facts, c->uses, loop);
    struct stmt *wrapping = clone_stmt(loop);
    struct expr *is_straight = c->code->is_vectorised ? assume_no_wrap_in_run(&c->facts, loop->body) : NULL;
    LIST_PUSH(c->code->thread_loops, loop);
    if (!is_straight)
        return loop;
    rename_apart(wrapping->body);
    LIST_PUSH(c->loops, wrapping);
    return new_if(is_straight, loop, wrapping);
}

struct expr *edge_of_group(const struct cutter *c, bool is_end)
{
    const struct token *at = c->code->group->token;
    struct expr *start = build_binary(OP_MULTIPLY, use(c->code->group), number(c->code->group_size, at));
    return is_end ? build_binary(OP_ADD, start, number(c->code->group_size, at)) : start;
}

struct expr *edge_within_run(const struct cutter *c, bool is_end)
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

struct trim whole_run(const struct token *at)
{
    return (struct trim){build_long(0, at), build_long(MOST_BLOCK_THREADS, at),
                         .start = use(new_variable("start", INT_TYPE, at))};
}

/* The threads of `run` that the trim leaves. `run` becomes the part of it that is meant. */
static struct run open_trim(struct run *run, struct trim trim)
{
    if (trim.wrap)
        *run = open_parts(*run, trim.start->symbol, trim.wrap);
    LIST_EACH(bound, EXPRS(trim.first, trim.end))
        replace_in_expr(*bound, trim.start, run->first);
    struct expr *first =
        append_value(run->body, "from", clamped(trim.first, clone_expr(run->first), clone_expr(run->end)));
    return (struct run){run->body, first,
                        append_value(run->body, "to", clamped(trim.end, clone_expr(first), clone_expr(run->end)))};
}

struct run open_runs(struct cutter *c, struct stmt *piece)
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

/* A warp may be in several runs, so this takes whole rows, and the threads that do not take part become idle lanes. */
static struct run open_warps(struct cutter *c)
{
    const struct token *at = c->pending->first;
    struct expr *const *extents = c->code->extents;
    struct symbol *row = new_variable("row", INT_TYPE, at), *warp = new_variable("warp", INT_TYPE, at);
    struct stmt *each_row = new_stmt(STMT_BLOCK, at), *each_warp = new_stmt(STMT_BLOCK, at);
    append(each_row, new_declaration(c->code->thread[1], build_binary(OP_REMAINDER, use(row), clone_expr(extents[1]))));
    append(each_row, new_declaration(c->code->thread[2], build_binary(OP_DIVIDE, use(row), clone_expr(extents[1]))));
    append(each_row, new_declaration(c->rank, build_binary(OP_MULTIPLY, use(row), clone_expr(extents[0]))));
    append(each_row,
           new_counted_loop(warp, number(0, at),
                            build_binary(OP_DIVIDE, clone_expr(extents[0]), number(WARP_LANES, at)), NULL, each_warp));
    append(c->out,
           new_counted_loop(row, number(0, at),
                            build_binary(OP_MULTIPLY, clone_expr(extents[1]), clone_expr(extents[2])), NULL, each_row));
    c->pieces++;
    struct expr *first = build_binary(OP_MULTIPLY, use(warp), number(WARP_LANES, at));
    struct stmt *piece = new_if(build_both(takes_part(c), clone_expr(c->filter)), c->pending, NULL);
    if (c->code->group) {
        long size = c->code->group_size;
        struct expr *thread = size % WARP_LANES ? use(c->code->thread[0]) : clone_expr(first);
        replace_in_stmt(piece, use(c->code->group),
                        size == WARP_LANES ? use(warp) : build_binary(OP_DIVIDE, thread, number(size, at)));
    }
    c->pending = piece;
    return (struct run){each_warp, first, build_binary(OP_ADD, clone_expr(first), number(WARP_LANES, at))};
}

static void close_runs(struct cutter *c, bool is_left)
{
    c->threads_part |= is_left;
    append(c->out, is_left ? call_runtime(c, "ferry_active_update", (expr_list){0}) : NULL);
}

void flush_leaving(struct cutter *c, bool is_left)
{
    if (!c->pending)
        return;
    struct run run = needs_warp(c->pending) ? open_warps(c) : open_runs(c, c->pending);
    append(run.body, loop_over_x(c, run.first, run.end, c->pending, &is_left));
    close_runs(c, is_left);
    c->pending = NULL;
}

void flush(struct cutter *c)
{
    flush_leaving(c, false);
}

void add_pending(struct cutter *c, struct stmt *stmt)
{
    if (c->pending && c->code->has_whole_warps && (needs_warp(c->pending) || needs_warp(stmt)) &&
        weight_in_warp(c->pending) + weight_in_warp(stmt) > LARGEST_WARP_PIECE)
        flush(c);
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

/* Only every so-manyth thread passes the test, so a scalar loop leaps from one to the next. */
static bool cut_leaping(struct cutter *c, struct stmt *stmt)
{
    const struct token *at = stmt->first;
    bool has_more = stmt->expr->kind == EXPR_BINARY && stmt->expr->op == OP_AND, is_left = false;
    struct expr *test = has_more ? stmt->expr->operands.items[0] : stmt->expr;
    struct multiples multiples = multiples_in(&c->facts, test);
    if (!multiples.period || stmt->otherwise || !c->code->is_vectorised)
        return false;
    flush(c);
    struct run run = open_runs(c, stmt);
    simplify(multiples.period, NULL);
    struct expr *period = append_value(run.body, "period", multiples.period);
    *test = *build_binary(OP_OR, build_binary(OP_GREATER, clone_expr(period), number(1, at)), clone_expr(test));
    struct expr *last_before = build_binary(OP_ADD, clone_expr(run.first), number(multiples.offset - 1, at));
    struct expr *passed =
        build_binary(OP_REMAINDER, build_binary(OP_ADD, last_before, clone_expr(period)), clone_expr(period));
    struct expr *gap = build_binary(OP_SUBTRACT, build_binary(OP_SUBTRACT, clone_expr(period), number(1, at)), passed);
    struct stmt *loop = plain_loop_over_x(c, build_binary(OP_ADD, run.first, gap), run.end, stmt, &is_left);
    loop->step = build_update(OP_ADD, use(c->code->thread[0]), period);
    append(run.body, loop);
    close_runs(c, is_left);
    return true;
}

bool cut_trimmed(struct cutter *c, struct stmt *stmt)
{
    const struct token *at = stmt->first;
    struct stmt *then = stmt->body, *otherwise = stmt->otherwise;
    bool is_left = false;
    struct trim trim = whole_run(at);
    if (c->cuts_only_at_barriers || needs_warp(stmt))
        return false;
    if (cut_leaping(c, stmt))
        return true;
    if (!trim_by(&c->facts, stmt->expr, false, &trim) || (otherwise && trim.rest))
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
