/* groups.c: index splitting. A kernel may take a flat thread index apart, as into a row and a column. Within a group of
 * neighbouring threads the quotient is constant and the remainder rises by one, so their accesses are dense.
 *
 *     tile[x / 16][x % 16] = 0;
 * becomes
 *     tile[group][x - 16 * group] = 0;
 *
 * Fission then puts a loop over the groups around each loop over x that mentions `group`. */
#include "cpu/block/block.h"
#include "normalise/simplify.h"

enum { SMALLEST_GROUP = 8 }; /* a vector */

struct splitter {
    struct thread_code *code;
    struct definitions *definitions;
    expr_list splits;
};

/* Whether it is an extent of the block, or an index other than x. None is negative. */
static bool is_count(const struct thread_code *code, struct expr *atom)
{
    const struct symbol *variable = atom->kind == EXPR_NAME ? atom->symbol : NULL;
    for (int axis = 0; variable && axis < AXES; axis++)
        if (variable == code->block[axis] || (axis && variable == code->thread[axis]) ||
            variable == named_variable(code->extents[axis]))
            return true;
    return false;
}

static bool is_whole_groups(const struct thread_code *code, const struct term *term, long divisor)
{
    bool has_whole_warps = false;
    LIST_EACH(atom, term->atoms) {
        if (!is_count(code, *atom))
            return false;
        has_whole_warps |= code->has_whole_warps && (*atom)->symbol == named_variable(code->extents[0]);
    }
    return term->factor > 0 && divisor > 0 &&
           (term->factor % divisor == 0 || (has_whole_warps && WARP_LANES % divisor == 0));
}

/* What the dividend adds to x, if that is a number of whole groups; else null. Low bits survive wrapping around. */
static poly start_of(const struct splitter *s, struct expr *expr, long divisor)
{
    no_wrap_list assumed = {0};
    poly x = poly_atom(use(s->code->thread[0]));
    poly start = poly_subtract(affine_form(s->definitions, expr->operands.items[0], &assumed), x);
    bool may_wrap = expr->type->kind == TYPE_UINT && !(divisor & (divisor - 1));
    LIST_EACH(assumption, assumed) {
        const struct term *only = assumption->value->terms.count == 1 ? assumption->value->terms.items : NULL;
        bool is_index = only && only->factor == 1 && only->atoms.count == 1;
        if (type_size(assumption->type) < (poly_equal(assumption->value, x) ? 2 : 4) || !(is_index || may_wrap))
            return NULL;
    }
    for (int i = 0; start && i < start->terms.count; i++)
        if (!is_whole_groups(s->code, &start->terms.items[i], divisor))
            return NULL;
    return start;
}

/* The constant by which `expr` divides, for a quotient or a remainder; else 0. */
static long divisor_of(const struct splitter *s, struct expr *expr)
{
    long right = 0;
    if (expr->kind != EXPR_BINARY || !type_is_integer(expr->type) ||
        (expr->op != OP_DIVIDE && expr->op != OP_REMAINDER && expr->op != OP_SHIFT_RIGHT && expr->op != OP_BIT_AND) ||
        !poly_is_constant(affine_form(s->definitions, expr->operands.items[1], &(no_wrap_list){0}), &right) ||
        right < 0 || right >= MOST_BLOCK_THREADS)
        return 0;
    if (expr->op == OP_SHIFT_RIGHT)
        return right < 10 ? 1L << right : 0;
    return expr->op != OP_BIT_AND ? right : (right & (right + 1)) ? 0 : right + 1;
}

static bool find_split(struct expr *expr, void *context)
{
    struct splitter *s = context;
    long divisor = divisor_of(s, expr);
    if (divisor < SMALLEST_GROUP || !start_of(s, expr, divisor))
        return true;
    LIST_PUSH(s->splits, expr);
    if (!s->code->group_size || divisor < s->code->group_size)
        s->code->group_size = divisor;
    return false;
}

static void split(const struct splitter *s, struct expr *expr)
{
    const struct token *at = expr->first;
    long divisor = divisor_of(s, expr), groups = divisor / s->code->group_size;
    if (divisor % s->code->group_size)
        return;
    struct expr *value = use(s->code->group);
    if (groups > 1)
        value = build_binary(OP_DIVIDE, value, build_integer(groups, INT_TYPE, at));
    poly start = start_of(s, expr, divisor);
    struct expr *first = build_binary(OP_MULTIPLY, build_integer(divisor, INT_TYPE, at), value);
    if (expr->op == OP_REMAINDER || expr->op == OP_BIT_AND)
        value = build_binary(OP_SUBTRACT, use(s->code->thread[0]), first);
    else if (!poly_is_zero(start))
        value = build_binary(expr->op, build_binary(OP_ADD, sum_of(start, type_unqualified(expr->type), at), first),
                             expr->operands.items[1]);
    overwrite(expr, as_operand(value, expr->type));
}

void split_thread_index(struct thread_code *code)
{
    struct stmt *with_x = new_stmt(STMT_BLOCK, code->body->first);
    append(with_x, new_declaration(code->thread[0], NULL));
    append(with_x, code->body);
    struct splitter s = {.code = code, .definitions = definitions_of(with_x)};
    visit_stmt(code->body, &(struct visitor){.expr = find_split, .context = &s});
    if (s.splits.count)
        code->group = new_variable("group", INT_TYPE, code->body->first);
    LIST_EACH(expr, s.splits)
        split(&s, *expr);
}
