/* grid_stride.c: the grid-stride loop, in which a GPU thread or gang runs its iterations of a nest.
 *
 *     loop gang thread (i = 0; < n) body
 * becomes
 *     for (i = @gang * @threads + @thread; i < n; i += @gangs * @threads) body
 *
 * Neighbours take neighbouring numbers and stride by their count, so their accesses coalesce. The start and the stride
 * are split into positions once; each turn then adds them with carries, in 32 bits where the indices have no more.
 *
 * One text serves three uses, through the constants in prelude/variant.inc. A turn runs one iteration; or a few
 * adjacent ones, in a variant with 16-byte accesses; or, under a driver for CPUs, a row of the thread's own block. */
#include "gpu/gpu.h"
#include "gpu/tiles.h"
#include "ir/loop.h"
#include "ir/tree.h"
#include "schedule/walk.h"

struct stride {
    const struct walk *walk;
    bool may_run_rows; /* nothing can tell which thread runs an iteration */
    bool is_whole;
    int last; /* the innermost dimension */
    struct symbol *number, *run;
    struct expr *end, *distance;
    symbol_list positions, steps; /* empty for one dimension, whose position is the number */
};

/* `in_blocks` under a driver for CPUs, else `strided`. */
static struct expr *either(const struct stride *s, struct expr *in_blocks, struct expr *strided)
{
    if (!s->may_run_rows)
        return strided;
    return build_choice(build_intrinsic(INTRINSIC_IN_BLOCKS, s->walk->at), in_blocks, strided);
}

static struct expr *width(const struct stride *s)
{
    return s->is_whole ? build_intrinsic(INTRINSIC_WIDTH, s->walk->at) : build_long(1, s->walk->at);
}

/* A number that a variant may keep in 32 bits. */
static struct expr *narrowed(const struct stride *s, struct expr *number)
{
    return s->is_whole ? build_intrinsic_call(INTRINSIC_NARROWED, LONG_TYPE, EXPRS(as_long(number))) : number;
}

static const struct type *position_type(const struct dimension *dimension)
{
    return type_basic(type_size(dimension->index->type) <= 4 ? TYPE_UINT : TYPE_ULONG);
}

static symbol_list split(const struct stride *s, struct stmt *block, struct expr *number)
{
    /* An empty nest runs nothing, and must not divide by zero. */
    struct walk safe = *s->walk;
    safe.counts = arena_allocate(sizeof(struct expr *) * (size_t)(s->last + 1));
    for (int i = 1; i <= s->last; i++) {
        struct expr *count = build_extreme(OP_GREATER, clone_expr(s->walk->counts[i]), build_long(1, safe.at));
        safe.counts[i] = append_value(block, "divisor", narrowed(s, count));
    }
    symbol_list positions = decode_number(&safe, block, number);
    for (int i = 0; i <= s->last; i++) {
        const struct type *type = position_type(&safe.loop->nest.items[i]);
        positions.items[i] = append_variable(block, "position", build_conversion(use(positions.items[i]), type));
    }
    return positions;
}

static struct expr *position_in(const struct stride *s, int dimension)
{
    return s->last ? as_long(use(s->positions.items[dimension])) : use(s->number);
}

/* In a[i + 1], adds in 64 bits. A GPU's compiler then sees that neighbours' addresses differ by constants. */
static bool widen_subscript(struct expr *expr, void *context)
{
    (void)context;
    if (expr->kind != EXPR_INDEX || expr->operands.items[0]->type->kind != TYPE_POINTER)
        return true;
    struct expr *sum = expr->operands.items[1];
    long shift;
    if (sum->kind == EXPR_BINARY && (sum->op == OP_ADD || sum->op == OP_SUBTRACT) && sum->type->kind == TYPE_INT &&
        constant_integer(sum->operands.items[1], &shift))
        expr->operands.items[1] = fold(sum->op, as_long(sum->operands.items[0]), build_long(shift, sum->first));
    return true;
}

/* Adds the steps to the positions. No sum exceeds its dimension's count, so none overflows. */
static struct expr *advance(const struct stride *s, struct stmt *block)
{
    const struct token *at = s->walk->at;
    struct expr *moved = either(s, as_long(use(s->run)), clone_expr(s->distance));
    struct expr *all = build_assign(use(s->number), narrowed(s, fold(OP_ADD, use(s->number), moved)));
    struct expr *carry = NULL;
    for (int i = s->positions.count - 1; i >= 0; i--) {
        struct symbol *position = s->positions.items[i];
        struct expr *step = carry ? build_binary(OP_ADD, use(s->steps.items[i]), carry)
                                  : either(s, build_conversion(use(s->run), position->type), use(s->steps.items[i]));
        if (i > 0) {
            struct expr *count = build_conversion(clone_expr(s->walk->counts[i]), position->type);
            struct expr *room = build_binary(OP_SUBTRACT, clone_expr(count), use(position));
            struct symbol *wraps = append_variable(block, "wraps", build_integer(0, INT_TYPE, at));
            all = build_binary(OP_COMMA, all,
                               build_assign(use(wraps), build_binary(OP_GREATER_EQUAL, clone_expr(step), room)));
            step =
                build_binary(OP_SUBTRACT, step, build_choice(use(wraps), count, build_integer(0, position->type, at)));
            carry = use(wraps);
        }
        all = build_binary(OP_COMMA, all, build_update(OP_ADD, use(position), step));
    }
    return all;
}

static void pack_loads(const struct walk *w, struct stmt *turn, struct expr *start, struct symbol *offset)
{
    const struct type *word = type_basic(TYPE_ULONG);
    LIST_EACH(load, w->scheduler->form->variants->packed) {
        struct expr *first = build_address(clone_expr(*load));
        replace_in_expr(first, use(w->loop->nest.items[0].index), start);
        struct symbol *low = append_variable(turn, "low", build_integer(0, word, w->at));
        struct symbol *high = append_variable(turn, "high", build_integer(0, word, w->at));
        append(turn, new_expression(build_external_call("FERRY_LOAD_PACKED", type_basic(TYPE_VOID),
                                                        EXPRS(clone_expr(first), use(low), use(high)))));
        overwrite(*load, build_external_call("FERRY_PACKED", type_unqualified((*load)->type),
                                             EXPRS(first, use(offset), use(low), use(high))));
    }
}

/* The `run` iterations of the innermost dimension from the current one on. */
static struct stmt *run_adjacent(const struct stride *s, struct stmt *turn)
{
    const struct walk *w = s->walk;
    const struct dimension *inner = &w->loop->nest.items[s->last];
    struct expr *left = fold(OP_SUBTRACT, clone_expr(s->end), use(s->number));
    if (s->last)
        left = build_extreme(OP_LESS, left, fold(OP_SUBTRACT, clone_expr(w->counts[s->last]), position_in(s, s->last)));
    struct expr *run = either(s, build_intrinsic_call(INTRINSIC_ROW_LENGTH, LONG_TYPE, EXPRS(left)), width(s));
    append(turn, new_expression(build_assign(use(s->run), run)));

    struct symbol *offset = new_variable("offset", INT_TYPE, w->at);
    struct expr *start =
        counts_up_plainly(inner) ? append_value(turn, "start", dimension_value(inner, position_in(s, s->last))) : NULL;
    struct expr *index = start ? build_binary(OP_ADD, start, use(offset))
                               : dimension_value(inner, fold(OP_ADD, position_in(s, s->last), use(offset)));
    if (w->loop == w->scheduler->whole)
        pack_loads(w, turn, start ? start : dimension_value(inner, position_in(s, s->last)), offset);
    struct stmt *body = new_stmt(STMT_BLOCK, w->at);
    append(body, new_declaration(inner->index, index));
    append(body, with_bookkeeping(w, fold(OP_ADD, use(s->number), use(offset))));
    return new_counted_loop(offset, build_integer(0, INT_TYPE, w->at), use(s->run), NULL, body);
}

static struct stmt *one_turn(const struct stride *s)
{
    const struct walk *w = s->walk;
    struct stmt *turn = new_stmt(STMT_BLOCK, w->at);
    for (int i = 0; i < s->last + !s->may_run_rows; i++) {
        const struct dimension *dimension = &w->loop->nest.items[i];
        append(turn, new_declaration(dimension->index, dimension_value(dimension, position_in(s, i))));
    }
    append(turn, s->may_run_rows ? run_adjacent(s, turn) : with_bookkeeping(w, use(s->number)));
    return turn;
}

/* Runs the part of a range that falls to `member`, of `members` gangs or threads. */
static struct stmt *run_strided(const struct walk *w, struct expr *first, struct expr *end, struct expr *member,
                                struct expr *members)
{
    struct stmt *block = new_stmt(STMT_BLOCK, w->at);
    struct stride s = {.walk = w,
                       .may_run_rows = (w->loop->levels & LEVEL_THREAD) && !w->scheduler->shows_threads,
                       .last = w->loop->nest.count - 1,
                       .number = new_variable("number", LONG_TYPE, w->at),
                       .run = new_variable("run", INT_TYPE, w->at)};
    s.is_whole = s.may_run_rows && w->scheduler->whole && (w->loop->levels & LEVEL_GANG);
    if (s.is_whole)
        first = build_intrinsic_call(INTRINSIC_RANGE_START, LONG_TYPE, EXPRS(first));
    struct expr *span = build_long(1, w->at);
    if (s.may_run_rows) {
        expr_list operands = EXPRS(fold(OP_SUBTRACT, clone_expr(end), clone_expr(first)), as_long(clone_expr(members)));
        span = append_value(block, "span",
                            either(&s, build_intrinsic_call(INTRINSIC_BLOCK_LENGTH, LONG_TYPE, operands), width(&s)));
        append(block, new_declaration(s.run, NULL));
    }
    struct expr *start =
        append_value(block, "start", narrowed(&s, fold(OP_ADD, first, fold(OP_MULTIPLY, member, clone_expr(span)))));
    struct expr *block_end = build_extreme(OP_LESS, fold(OP_ADD, clone_expr(start), span), clone_expr(end));
    s.end = append_value(block, "end", narrowed(&s, either(&s, block_end, end)));
    s.distance = append_value(block, "distance",
                              narrowed(&s, either(&s, build_long(0, w->at), fold(OP_MULTIPLY, members, width(&s)))));
    if (s.last) {
        visit_stmt(w->body, &(struct visitor){.expr = widen_subscript});
        s.positions = split(&s, block, clone_expr(start));
        s.steps = split(&s, block, clone_expr(s.distance));
    }
    struct stmt *loop = new_counted_loop(s.number, start, clone_expr(s.end), NULL, one_turn(&s));
    loop->step = advance(&s, block);
    /* Unrolling would cost each thread a division, and most take one turn. */
    append(block, s.is_whole ? new_hint("unroll 1", loop, w->at) : loop);
    return block;
}

static struct stmt *run_alone(const struct walk *w, struct expr *first, struct expr *end)
{
    return run_strided(w, first, end, build_long(0, w->at), build_long(1, w->at));
}

/* A thread's number or count, as that of the members that share the loop. */
static struct expr *in_members(const struct walk *w, enum intrinsic which)
{
    struct expr *threads = build_intrinsic(which, w->at);
    if (!w->loop->has_lane_groups)
        return threads;
    struct expr *lanes = build_intrinsic_call(INTRINSIC_LANES, INT_TYPE, EXPRS(use(w->scheduler->form->lanes)));
    return build_binary(OP_DIVIDE, build_conversion(threads, type_basic(TYPE_UINT)), lanes);
}

static struct stmt *run_in_gang(const struct walk *w, struct expr *first, struct expr *end)
{
    if (!(w->loop->levels & LEVEL_THREAD))
        return run_alone(w, first, end);
    struct expr *thread = in_members(w, INTRINSIC_THREAD), *threads = in_members(w, INTRINSIC_THREADS);
    return w->loop->chunk || w->loop->is_static ? share_range(w, first, end, thread, threads, w->loop->chunk, run_alone)
                                                : run_strided(w, first, end, thread, threads);
}

static struct stmt *run_in_grid(const struct walk *w, struct expr *first, struct expr *end)
{
    const struct construct *loop = w->loop;
    if (!(loop->levels & LEVEL_GANG))
        return run_in_gang(w, first, end);
    struct expr *number, *count;
    gang_share(w, &number, &count);
    if (loop->gang_chunk || loop->chunk || loop->is_static || loop->is_gang_static)
        return share_range(w, first, end, number, count, loop->gang_chunk, run_in_gang);
    if (loop->levels & LEVEL_THREAD) {
        number =
            fold(OP_ADD, fold(OP_MULTIPLY, number, in_members(w, INTRINSIC_THREADS)), in_members(w, INTRINSIC_THREAD));
        count = fold(OP_MULTIPLY, count, in_members(w, INTRINSIC_THREADS));
    }
    return run_strided(w, first, end, number, count);
}

static struct stmt *run_on_gpu(const struct walk *w, struct expr *first, struct expr *end)
{
    const struct scheduler *scheduler = w->scheduler;
    if (w->loop != scheduler->whole)
        return run_in_grid(w, first, end);
    const struct variant_options *options = scheduler->form->variants;
    struct expr *guard = scheduler->absorption_guard;
    struct stmt *tiled = tiled_version(w, run_in_grid), *in_order = NULL;
    if (guard) {
        struct walk outer = with_absorbed_loops(w);
        in_order = run_in_grid(&outer, build_long(0, w->at), clone_expr(outer.total));
    }
    struct stmt *code = run_in_grid(w, first, end);
    code = guard ? new_if(clone_expr(guard), code, in_order) : code;
    if (tiled) {
        tiled->expr = build_both(tiled->expr, clone_expr(guard));
        tiled->otherwise = code;
        code = tiled;
    }
    if (options->panels || (scheduler->flags & (FERRY_KERNEL_FINISH | FERRY_KERNEL_COSTLY_GANGS)))
        mark_read_only_loads(options, code);
    return code;
}

void expand_for_gpu(struct scheduler *scheduler)
{
    expand_constructs(scheduler, run_on_gpu);
    if (scheduler->kernel && scheduler->form->variants->panels)
        surround_body(scheduler, scheduler->form->variants->panels, NULL);
}
