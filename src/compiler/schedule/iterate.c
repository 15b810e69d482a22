/* iterate.c: static block scheduling, which deals out the iterations of a nest by their numbers.
 *
 *     loop gang (i = 0; < n) body
 * becomes, on a CPU,
 *     for (i = @share(n, @gang, @gangs); i < @share(n, @gang + 1, @gangs); i++) body
 *
 * gpu/grid_stride.c has a GPU's loop. A CPU thread takes one block of numbers and walks it row by row, so the innermost
 * loop stays whole and no index needs a division. */
#include "ir/loop.h"
#include "ir/tree.h"
#include "schedule/schedule.h"
#include "schedule/walk.h"
#include "transform/transform.h"
#include "vectorise/vectorise.h"

/* With num_gangs(a, b, c), the first axis varies fastest. */
void gang_share(const struct walk *w, struct expr **number, struct expr **count)
{
    *number = build_intrinsic(INTRINSIC_GANG, w->at);
    *count = build_intrinsic(INTRINSIC_GANGS, w->at);
    const struct kernel *kernel = w->scheduler->kernel;
    int axis = w->loop->gang_axis ? w->loop->gang_axis - 1 : 0;
    bool has_axes = kernel && kernel->region->gangs[1] && w->loop != w->scheduler->whole;
    if (axis > 0 && (!has_axes || !kernel->region->gangs[axis])) {
        *number = build_long(0, w->at);
        *count = build_long(1, w->at);
    } else if (has_axes) {
        for (int i = 0; i < axis; i++)
            *number = fold(OP_DIVIDE, *number, clone_expr(kernel->region->gangs[i]));
        *count = clone_expr(kernel->region->gangs[axis]);
        *number = fold(OP_REMAINDER, *number, clone_expr(*count));
    }
}

struct stmt *with_bookkeeping(const struct walk *w, struct expr *number)
{
    const struct iteration *iteration = &w->iteration;
    if (!iteration->start && !iteration->last)
        return w->body;
    struct stmt *block = new_stmt(STMT_BLOCK, w->at);
    append(block, new_declaration(iteration->number, number));
    append(block, iteration->start);
    append(block, absorb_continues(w->body));
    struct expr *final = fold(OP_SUBTRACT, clone_expr(w->total), build_long(1, w->at));
    if (iteration->last)
        append(block, new_if(build_binary(OP_EQUAL, use(iteration->number), final), iteration->last, NULL));
    return block;
}

symbol_list decode_number(const struct walk *w, struct stmt *block, struct expr *number)
{
    int depth = w->loop->nest.count;
    symbol_list positions = {.items = arena_allocate(sizeof(struct symbol *) * (size_t)depth), .count = depth};
    for (int i = depth - 1; i > 0; i--) {
        struct expr *count = w->counts[i];
        struct symbol *rest = append_variable(
            block, "rest",
            build_intrinsic_call(INTRINSIC_QUOTIENT, LONG_TYPE, EXPRS(clone_expr(number), clone_expr(count))));
        positions.items[i] = append_variable(
            block, "position", fold(OP_SUBTRACT, number, fold(OP_MULTIPLY, use(rest), clone_expr(count))));
        number = use(rest);
    }
    positions.items[0] = append_variable(block, "position", number);
    return positions;
}

static void declare_indices(const struct walk *w, struct stmt *block, symbol_list positions, int depth)
{
    for (int i = 0; i < depth; i++) {
        const struct dimension *dimension = &w->loop->nest.items[i];
        append(block, new_declaration(dimension->index, dimension_value(dimension, use(positions.items[i]))));
    }
}

static struct stmt *run_numbered(const struct walk *w, struct expr *first, struct expr *end)
{
    struct symbol *number = new_variable("number", LONG_TYPE, w->at);
    struct stmt *turn = new_stmt(STMT_BLOCK, w->at);
    declare_indices(w, turn, decode_number(w, turn, use(number)), w->loop->nest.count);
    append(turn, with_bookkeeping(w, use(number)));
    return new_counted_loop(number, first, end, NULL, turn);
}

static bool keeps_books(const struct walk *w)
{
    return w->iteration.start || w->iteration.last;
}

/* A loop over positions `from` to `to` of one dimension, whose bounds go in `before`. It counts in the source's index
 * if it can, and otherwise in positions, with a declaration of that index in `body`. */
static struct dimension part_of_dimension(const struct walk *w, int which, struct expr *from, struct expr *to,
                                          struct stmt *before, struct stmt *body)
{
    const struct dimension *whole = &w->loop->nest.items[which];
    struct expr *one = build_long(1, w->at);
    if (counts_up_plainly(whole) && !keeps_books(w))
        return (struct dimension){whole->index, append_value(before, "first", dimension_value(whole, from)),
                                  append_value(before, "end", dimension_value(whole, to)), one, OP_LESS};
    struct dimension part = {new_variable("position", LONG_TYPE, w->at), from, to, one, OP_LESS};
    facts_of(whole->index)->never_wraps = true;
    append(body, new_declaration(whole->index, dimension_value(whole, use(part.index))));
    return part;
}

/* Positions `from` to `to` of the innermost dimension; `row_start` is the number of its position zero. */
static struct stmt *run_row(const struct walk *w, struct expr *from, struct expr *to, struct expr *row_start)
{
    struct stmt *block = new_stmt(STMT_BLOCK, w->at), *body = new_stmt(STMT_BLOCK, w->at);
    struct dimension row = part_of_dimension(w, w->loop->nest.count - 1, from, to, block, body);
    if (body->children.count)
        append(body, with_bookkeeping(w, fold(OP_ADD, row_start, use(row.index))));
    else
        body = w->body;
    struct stmt *loop = dimension_as_loop(&row, body);
    struct expr *nest_iterations = clone_expr(w->launched);
    bool is_vector = (w->loop->levels & LEVEL_VECTOR) && !keeps_books(w);
    loop->first = w->at;
    append(block, is_vector ? mark_vector_loop(loop, w->iteration.reductions, nest_iterations) : loop);
    return block;
}

/* Moves the position in `dimension` on by `steps`, which take it no further than its end. */
static struct stmt *carry(const struct walk *w, symbol_list positions, int dimension, struct expr *steps)
{
    struct stmt *block = new_stmt(STMT_BLOCK, w->at);
    append(block, new_expression(build_assign(use(positions.items[dimension + 1]), build_long(0, w->at))));
    struct expr *next = build_update(OP_ADD, use(positions.items[dimension]), steps);
    if (dimension == 0)
        append(block, new_expression(next));
    else
        append(block, new_if(build_binary(OP_EQUAL, next, clone_expr(w->counts[dimension])),
                             carry(w, positions, dimension - 1, build_long(1, w->at)), NULL));
    return block;
}

/* Rows of one length stand in a loop of their own, so that what depends on that length is computed once. */
static struct stmt *run_block(const struct walk *w, struct expr *first, struct expr *end)
{
    int depth = w->loop->nest.count;
    if (depth == 1)
        return run_row(w, first, end, build_long(0, w->at));
    struct stmt *block = new_stmt(STMT_BLOCK, w->at), *runs = new_stmt(STMT_WHILE, w->at);
    struct symbol *number = append_variable(block, "number", clone_expr(first));
    symbol_list positions = decode_number(w, block, use(number));
    struct symbol *from = positions.items[depth - 1], *outer = positions.items[depth - 2];
    struct expr *length = w->counts[depth - 1];
    struct stmt *run = runs->body = new_stmt(STMT_BLOCK, w->at), *row = new_stmt(STMT_BLOCK, w->at);
    runs->expr = build_binary(OP_LESS, use(number), clone_expr(end));
    struct symbol *start = append_variable(run, "start", fold(OP_SUBTRACT, use(number), use(from)));
    struct symbol *left = append_variable(run, "left", fold(OP_SUBTRACT, clone_expr(end), use(start)));
    struct symbol *to = append_variable(run, "to", fold(OP_MIN, clone_expr(length), use(left)));
    struct expr *fitting = build_intrinsic_call(INTRINSIC_QUOTIENT, LONG_TYPE, EXPRS(use(left), use(to)));
    struct expr *in_plane = fold(OP_SUBTRACT, clone_expr(w->counts[depth - 2]), use(outer));
    struct symbol *rows =
        append_variable(run, "rows", build_choice(use(from), build_long(1, w->at), fold(OP_MIN, fitting, in_plane)));
    declare_indices(w, run, positions, depth - 2);

    struct dimension across =
        part_of_dimension(w, depth - 2, use(outer), fold(OP_ADD, use(outer), use(rows)), run, row);
    struct expr *done = fold(OP_MULTIPLY, fold(OP_SUBTRACT, use(across.index), use(outer)), clone_expr(length));
    append(row, run_row(w, use(from), use(to), fold(OP_ADD, use(start), done)));
    struct stmt *loop = dimension_as_loop(&across, row);
    loop->is_sequential = true;
    append(run, loop);
    struct expr *all = fold(OP_MULTIPLY, use(rows), clone_expr(length));
    append(run, new_expression(build_assign(use(number), fold(OP_ADD, use(start), all))));
    append(run, carry(w, positions, depth - 2, use(rows)));
    append(block, runs);
    return new_if(build_binary(OP_LESS, first, end), block, NULL);
}

struct stmt *share_range(const struct walk *w, struct expr *first, struct expr *end, struct expr *number,
                         struct expr *count, struct expr *chunk, range_runner *run)
{
    struct stmt *block = new_stmt(STMT_BLOCK, w->at);
    if (!chunk) {
        struct expr *size = append_value(block, "size", fold(OP_SUBTRACT, end, clone_expr(first)));
        struct expr *bounds[2];
        for (int side = 0; side < 2; side++) {
            expr_list arguments =
                EXPRS(clone_expr(size), fold(OP_ADD, clone_expr(number), build_long(side, w->at)), clone_expr(count));
            bounds[side] = append_value(
                block, side ? "end" : "first",
                fold(OP_ADD, clone_expr(first), build_intrinsic_call(INTRINSIC_SHARE, LONG_TYPE, arguments)));
        }
        append(block, run(w, bounds[0], bounds[1]));
        return block;
    }
    chunk = append_value(block, "chunk", as_long(chunk));
    struct symbol *start = new_variable("start", LONG_TYPE, w->at);
    struct stmt *turn = new_stmt(STMT_BLOCK, w->at);
    struct expr *stop = append_value(
        turn, "stop", build_extreme(OP_LESS, fold(OP_ADD, use(start), clone_expr(chunk)), clone_expr(end)));
    append(turn, run(w, use(start), stop));
    append(block, new_counted_loop(start, fold(OP_ADD, first, fold(OP_MULTIPLY, number, clone_expr(chunk))), end,
                                   fold(OP_MULTIPLY, count, chunk), turn));
    return block;
}

/* A loop over the chunks, by number. */
static struct stmt *run_chunks(const struct walk *w, struct stmt *before, struct expr *first, struct expr *end)
{
    struct expr *chunk = append_value(before, "chunk", as_long(w->loop->chunk));
    struct symbol *number = new_variable("number", LONG_TYPE, w->at);
    struct stmt *turn = new_stmt(STMT_BLOCK, w->at);
    struct expr *start =
        append_value(turn, "start", fold(OP_ADD, clone_expr(first), fold(OP_MULTIPLY, use(number), clone_expr(chunk))));
    struct expr *stop =
        append_value(turn, "stop", fold(OP_MIN, fold(OP_ADD, clone_expr(start), clone_expr(chunk)), clone_expr(end)));
    append(turn, run_block(w, start, stop));
    struct expr *size =
        fold(OP_ADD, fold(OP_SUBTRACT, end, first), fold(OP_SUBTRACT, clone_expr(chunk), build_long(1, w->at)));
    return new_counted_loop(number, build_long(0, w->at), append_value(before, "chunks", fold(OP_DIVIDE, size, chunk)),
                            NULL, turn);
}

static struct stmt *run_in_gang(const struct walk *w, struct expr *first, struct expr *end)
{
    const struct construct *loop = w->loop;
    if (!(loop->levels & LEVEL_THREAD))
        return run_block(w, first, end);
    if (!loop->is_dynamic && !loop->is_ordered)
        return share_range(w, first, end, build_intrinsic(INTRINSIC_THREAD, w->at),
                           build_intrinsic(INTRINSIC_THREADS, w->at), loop->chunk, run_block);
    struct stmt *dealt = new_construct(CONSTRUCT_WORKSHARE, NULL, w->at);
    struct stmt *block = new_stmt(STMT_BLOCK, w->at);
    dealt->body = loop->chunk && !loop->is_ordered ? run_chunks(w, block, first, end) : run_numbered(w, first, end);
    append(block, dealt);
    dealt->construct->is_ordered = loop->is_ordered;
    return block;
}

static struct stmt *run_on_cpu(const struct walk *w, struct expr *first, struct expr *end)
{
    if (!(w->loop->levels & LEVEL_GANG))
        return run_in_gang(w, first, end);
    struct expr *number, *count;
    gang_share(w, &number, &count);
    return share_range(w, first, end, number, count, w->loop->gang_chunk, run_in_gang);
}

/* A nest that only lanes share stays a nest of loops. */
static struct stmt *run_whole_nest(const struct walk *w)
{
    struct stmt *code = w->body;
    for (int i = w->loop->nest.count - 1; i >= 0; i--) {
        code = dimension_as_loop(&w->loop->nest.items[i], code);
        code->first = w->at;
        code = mark_vector_loop(code, w->iteration.reductions, NULL);
    }
    return code;
}

void put_contiguous_last(struct stmt *stmt)
{
    dimension_list nest = stmt->construct->nest;
    int best = nest.count > 1 ? contiguous_dimension(stmt) : -1;
    if (best >= 0)
        move_innermost(nest, best);
}

struct stmt *iterate(struct scheduler *scheduler, struct stmt *loop, struct iteration iteration, range_runner *deal)
{
    struct walk w = {
        .scheduler = scheduler, .at = loop->first, .loop = loop->construct, .body = loop->body, .iteration = iteration};
    if (!scheduler->shows_threads && !iteration.start && !iteration.last && !w.loop->has_lane_groups)
        put_contiguous_last(loop);
    if (!scheduler->shows_threads) {
        w.loop->chunk = w.loop->gang_chunk = NULL;
        w.loop->is_static = w.loop->is_gang_static = false;
    }
    if (w.loop->levels == LEVEL_VECTOR && w.loop != scheduler->whole && !iteration.start && !iteration.last)
        return run_whole_nest(&w);
    struct stmt *block = new_stmt(STMT_BLOCK, w.at);
    struct expr *total = build_long(1, w.at);
    if (w.loop == scheduler->whole)
        scheduler->whole_count = clone_expr(nest_count(w.loop->nest));
    w.counts = arena_allocate(sizeof *w.counts * (size_t)w.loop->nest.count);
    LIST_EACH(dimension, w.loop->nest) {
        dimension->first = append_value(block, "first", dimension->first);
        dimension->bound = append_value(block, "bound", dimension->bound);
        dimension->step = append_value(block, "step", dimension->step);
        struct expr *count = append_value(block, "count", dimension_count(dimension));
        w.counts[dimension - w.loop->nest.items] = count;
        total = fold(OP_MULTIPLY, total, clone_expr(count));
    }
    w.total = append_value(block, "total", total);
    struct expr *first = build_long(0, w.at), *end = clone_expr(w.total);
    if (w.loop == scheduler->whole) {
        first = append_value(block, "first", as_long(build_intrinsic(INTRINSIC_RANGE_BEGIN, w.at)));
        end = append_value(block, "end",
                           as_long(build_extreme(OP_LESS, build_intrinsic(INTRINSIC_RANGE_END, w.at), end)));
        w.launched = append_value(block, "launched", fold(OP_SUBTRACT, clone_expr(end), clone_expr(first)));
    }
    append(block, deal(&w, first, end));
    return block;
}

void expand_for_cpu(struct scheduler *scheduler)
{
    expand_constructs(scheduler, run_on_cpu);
}
