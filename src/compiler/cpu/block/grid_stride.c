/* grid_stride.c: loop interchange for grid-stride loops. One thread alone would leap through memory, so all take each
 * turn together.
 *
 *     for (i = origin + x; i < n; i += stride) body;
 * becomes, with origin + x + passed for i,
 *     for (passed = 0; origin + passed < n; passed += stride) { barrier; if (i < n) body; }
 */
#include "cpu/block/block.h"
#include "ir/loop.h"
#include "normalise/normalise.h"

struct sharer {
    struct block_facts facts;
    struct expr *last_x;
};

/* Whether the row's least counter is still within the bound. If an unsigned row wraps, that one started at 0. */
static struct expr *row_goes_on(const struct dimension *loop, struct expr *origin, struct symbol *passed)
{
    const struct token *at = origin->first;
    const struct type *type = loop->bound->type;
    if (type_is_signed(type) || type_size(type) < (long)sizeof(long))
        return build_binary(loop->test, fold(OP_ADD, origin, use(passed)), as_long(clone_expr(loop->bound)));
    struct expr *least = build_conversion(origin, type);
    struct expr *wraps = build_binary(OP_GREATER, clone_expr(least), build_long(-MOST_BLOCK_THREADS, at));
    least = build_choice(wraps, build_integer(0, type, at), least);
    return build_binary(loop->test, build_binary(OP_ADD, least, use(passed)), clone_expr(loop->bound));
}

/* A thread whose unsigned counter starts below 0 never enters the loop. Null for an int, which cannot. */
static struct expr *thread_enters(const struct dimension *loop)
{
    const struct type *type = loop->index->type;
    if (type_size(type) == sizeof(int) && type_is_signed(type) && type_is_signed(loop->bound->type))
        return NULL;
    return build_binary(loop->test, build_conversion(clone_expr(loop->first), type), clone_expr(loop->bound));
}

/* The loop declares its counter, and its body leaves that alone and runs to its end. */
static bool is_plain_rising_loop(struct stmt *stmt, struct dimension *loop)
{
    return stmt->kind == STMT_FOR && !loop_read_marked_header(stmt, loop) &&
           stmt->children.items[0]->kind == STMT_DECLARATION && type_is_integer(loop->index->type) &&
           (loop->test == OP_LESS || loop->test == OP_LESS_EQUAL) && !may_change(usage_of(stmt->body), loop->index) &&
           !jumps_from(stmt->body, STMT_BREAK) && !holds_barrier(stmt);
}

/* With a short step, as when a warp walks a row, vectors of neighbouring threads go through memory in order. */
static bool leaps(struct expr *step)
{
    long value = 0;
    return !constant_integer(step, &value) || value > WARP_LANES;
}

/* `j += warp.size()` adds in unsigned, which hides that the lanes' counters stay neighbours. */
static void step_in_own_type(struct stmt *stmt, const struct dimension *loop)
{
    if (loop->index->type->kind == TYPE_INT && loop->bound->type->kind == TYPE_INT)
        stmt->step = build_update(OP_ADD, use(loop->index), build_conversion(loop->step, INT_TYPE));
}

static bool is_fixed(const struct sharer *s, struct expr *expr, usage uses)
{
    return is_uniform(&s->facts, expr) && is_invariant(expr, uses);
}

static struct stmt *without_continues(struct stmt *body)
{
    struct stmt *block = new_stmt(STMT_BLOCK, body->first);
    append(block, absorb_continues(body));
    remove_forward_jumps(block);
    return block;
}

static bool share_stride(struct stmt *stmt, void *context)
{
    struct sharer *s = context;
    struct dimension loop;
    if (!is_plain_rising_loop(stmt, &loop) || !rises_with_x(&s->facts, loop.first, &(no_wrap_list){0}))
        return true;
    if (!leaps(loop.step)) {
        step_in_own_type(stmt, &loop);
        return true;
    }
    /* The last thread's start is right even where the first ones' lie below 0. */
    struct expr *origin = fold(OP_SUBTRACT, value_in_thread(&s->facts, loop.first, s->last_x), clone_expr(s->last_x));
    usage uses = usage_of(stmt);
    if (!is_fixed(s, origin, uses) || !is_fixed(s, loop.bound, uses) || !is_fixed(s, loop.step, uses))
        return true;
    const struct token *at = stmt->first;
    const struct type *type = loop.index->type;
    struct symbol *passed = new_variable("passed", LONG_TYPE, at);
    struct stmt *turn = new_stmt(STMT_BLOCK, at);
    struct expr *test = row_goes_on(&loop, origin, passed);
    append(turn, new_barrier(BARRIER_WARP, at));
    append(turn, new_if(build_both(thread_enters(&loop), stmt->expr), without_continues(stmt->body), NULL));
    replace_in_stmt(turn, use(loop.index), build_binary(OP_ADD, loop.first, build_conversion(use(passed), type)));
    *stmt = *new_counted_loop(passed, build_long(0, at), test, as_long(build_conversion(loop.step, type)), turn);
    stmt->expr = test;
    return false;
}

void share_strides(struct thread_code *code)
{
    struct stmt *body = code->body;
    if (holds_statement(body, STMT_LABEL) || holds_statement(body, STMT_SWITCH) || !holds_loop(body) ||
        may_hold_unseen_lock(body))
        return;
    struct sharer s = {analyse_block(code, (symbol_list){0}), build_binary(OP_SUBTRACT, clone_expr(code->extents[0]),
                                                                           build_integer(1, INT_TYPE, body->first))};
    visit_stmt(body, &(struct visitor){.stmt = share_stride, .context = &s});
}

bool has_grid_stride(const struct thread_code *code)
{
    struct thread_code trial = *code;
    trial.body = clone_stmt(code->body);
    share_strides(&trial);
    return holds_barrier(trial.body);
}
