/* indices.c: a grid's indices. In a loop nest, where a thread's and a block's index only ever appear in
 * their usual sum, that sum is one index (loop coalescing). Sums of indices are unsigned, and may wrap around; they
 * become signed ones, which the analyses can follow, where a test on entry shows that none does.
 *
 *     a[(int)(block_x * extent + (unsigned)x + 1U)]
 * becomes
 *     a[x + 1],    for x < blocks * extent,    assuming blocks * extent + 1 <= INT_MAX
 */
#include "cpu/block/block.h"
#include "normalise/simplify.h"

#include <limits.h>
#include <stdlib.h>

enum { LARGEST_FACTOR = 1 << 16 }; /* a sum with a larger one is a hash, and is meant to wrap */

struct coalescer {
    struct symbol *block, *thread, *index;
    poly extent;
};

/* Whether the form of a value of this type is right without regard to the assumption. */
static bool is_granted(const struct coalescer *c, struct no_wrap assumption, const struct type *type)
{
    poly block = poly_atom(use(c->block)), thread = poly_atom(use(c->thread));
    poly start = poly_multiply(block, c->extent);
    return type_size(assumption.type) >= type_size(type) ||
           (type_size(assumption.type) == sizeof(int) &&
            (poly_equal(assumption.value, thread) || poly_equal(assumption.value, block) ||
             poly_equal(assumption.value, c->extent) || poly_equal(assumption.value, start)));
}

/* Whether no part of the sum can overflow unless the whole does. */
static bool is_short_sum(poly p)
{
    LIST_EACH(term, p->terms)
        if (term->atoms.count > 1 || (term->atoms.count && term->factor != 1))
            return false;
    return p->terms.count <= 2;
}

static bool coalesce(struct expr *expr, void *context)
{
    const struct coalescer *c = context;
    if (!type_is_integer(expr->type) || type_size(expr->type) < (long)sizeof(int) ||
        type_size(expr->type) > (long)sizeof(long) || expr->kind != EXPR_BINARY || expr->op > OP_SUBTRACT)
        return true;
    LIST_EACH(operand, expr->operands)
        visit_expr(*operand, &(struct visitor){.expr = coalesce, .context = context});
    no_wrap_list assumed = {0};
    poly form = expr_mentions(expr, c->block) ? affine_form(NULL, expr, &assumed) : NULL, of_thread, of_block, rest;
    LIST_EACH(assumption, assumed)
        form = is_granted(c, *assumption, expr->type) ? form : NULL;
    if (!poly_split(form, use(c->thread), &of_thread, &rest) || !poly_split(rest, use(c->block), &of_block, &rest) ||
        poly_is_zero(of_thread) || !poly_equal(of_block, poly_multiply(of_thread, c->extent)))
        return false;
    form = poly_add(poly_multiply(of_thread, poly_atom(use(c->index))), rest);
    bool stays_signed = type_is_signed(expr->type) && is_short_sum(form) && (!assumed.count || poly_is_zero(rest));
    const struct type *type = stays_signed                           ? type_unqualified(expr->type)
                              : type_size(expr->type) == sizeof(int) ? type_basic(TYPE_UINT)
                                                                     : type_basic(TYPE_ULONG);
    overwrite(expr, as_operand(sum_of(form, type, expr->first), expr->type));
    return false;
}

static void add_dimension(struct thread_code *code, dimension_list *nest, struct symbol *index, struct expr *count)
{
    const struct token *at = index->token;
    assume_on_entry(code, build_binary(OP_LESS, clone_expr(count), build_long(MOST_INDICES, at)));
    LIST_PUSH(*nest, (struct dimension){index, build_integer(0, INT_TYPE, at), count, build_long(1, at), OP_LESS});
}

static void add_used_dimension(struct thread_code *code, dimension_list *nest, struct symbol *index, struct expr *count)
{
    if (stmt_mentions(code->body, index))
        add_dimension(code, nest, index, count);
    else
        assume_on_entry(code, build_binary(OP_EQUAL, count, build_long(1, index->token)));
}

static void make_block_index_signed(struct thread_code *code, int axis)
{
    struct symbol *block = code->block[axis];
    code->block[axis] = new_variable(block->name, INT_TYPE, block->token);
    replace_in_stmt(code->body, use(block), build_conversion(use(code->block[axis]), block->type));
}

static void add_axis(const struct grid *grid, struct thread_code *code, dimension_list *nest, int axis)
{
    struct symbol *block = code->block[axis], *thread = code->thread[axis];
    struct coalescer c = {block, thread, twin_of(thread), affine_form(NULL, code->extents[axis], &(no_wrap_list){0})};
    struct expr *blocks = as_long(grid_argument(grid, FERRY_GRID_EXTENTS + axis));
    struct stmt *trial = clone_stmt(code->body);
    visit_stmt(trial, &(struct visitor){.expr = coalesce, .context = &c});
    if (!stmt_mentions(trial, block) && !stmt_mentions(trial, thread)) {
        *code->body = *trial;
        add_used_dimension(code, nest, c.index, fold(OP_MULTIPLY, blocks, clone_expr(code->extents[axis])));
        return;
    }
    make_block_index_signed(code, axis);
    add_used_dimension(code, nest, code->block[axis], blocks);
    add_used_dimension(code, nest, thread, as_long(clone_expr(code->extents[axis])));
}

/* ---- Signed sums ---- */

struct straightener {
    const struct grid *grid;
    struct thread_code *code;
    dimension_list nest;
};

static const struct dimension *dimension_named(dimension_list nest, const struct expr *name)
{
    LIST_EACH(dimension, nest)
        if (name->kind == EXPR_NAME && name->symbol == dimension->index)
            return dimension;
    return NULL;
}

static struct expr *as_double(struct expr *value)
{
    return build_conversion(value, type_basic(TYPE_DOUBLE));
}

/* A bound on the size of the sum and of all its parts, with each atom as an int. Null unless it walks along an index.
 */
static struct expr *magnitude_of(const struct straightener *s, poly sum, const struct token *at)
{
    struct expr *magnitude = NULL;
    bool walks = false;
    LIST_EACH(term, sum->terms) {
        if (term->factor < -LARGEST_FACTOR || term->factor > (term->atoms.count ? LARGEST_FACTOR : MOST_INDICES / 2))
            return NULL;
        struct expr *product = as_double(build_long(labs(term->factor), at));
        LIST_EACH(atom, term->atoms) {
            const struct dimension *dimension = dimension_named(s->nest, *atom);
            if (!dimension && !(is_known_on_entry(s->grid, s->code, *atom) && is_harmless(new_expression(*atom))))
                return NULL;
            struct expr *value = as_long(build_conversion(clone_expr(*atom), INT_TYPE));
            struct expr *size =
                fold(OP_MAX, fold(OP_MAX, value, build_unary(OP_NEGATE, clone_expr(value))), build_long(1, at));
            product = build_binary(OP_MULTIPLY, product, as_double(dimension ? clone_expr(dimension->bound) : size));
            walks |= dimension && term->atoms.count == 1 && labs(term->factor) <= MOST_BLOCK_THREADS;
        }
        magnitude = magnitude ? build_binary(OP_ADD, magnitude, product) : product;
    }
    return walks ? magnitude : NULL;
}

/* Appends to `tests` what shows that no term is negative. An int that is merely added may well be. */
static bool is_never_negative(const struct straightener *s, poly sum, expr_list *tests)
{
    LIST_EACH(term, sum->terms) {
        if (term->factor < 0)
            return false;
        LIST_EACH(atom, term->atoms) {
            if (dimension_named(s->nest, *atom))
                continue;
            if (term->atoms.count == 1 && type_is_signed((*atom)->type))
                return false;
            LIST_PUSH(*tests, build_binary(OP_GREATER_EQUAL, build_conversion(clone_expr(*atom), INT_TYPE),
                                           build_integer(0, INT_TYPE, (*atom)->first)));
        }
    }
    return true;
}

/* The sum of indices that an int or an unsigned has the value of, as an int below INT_MAX; or null. */
static struct expr *as_signed_sum(const struct straightener *s, struct expr *value)
{
    no_wrap_list assumed = {0};
    expr_list tests = {0};
    poly sum =
        value->type->kind == TYPE_INT || value->type->kind == TYPE_UINT ? affine_form(NULL, value, &assumed) : NULL;
    LIST_EACH(assumption, assumed)
        sum = type_size(assumption->type) >= (long)sizeof(int) ? sum : NULL;
    struct expr *magnitude = sum ? magnitude_of(s, sum, value->first) : NULL;
    if (!magnitude || (value->type->kind == TYPE_UINT && !is_never_negative(s, sum, &tests)))
        return NULL;
    LIST_PUSH(tests, build_binary(OP_LESS, magnitude, as_double(build_long(INT_MAX, value->first))));
    LIST_EACH(test, tests)
        assume_on_entry(s->code, *test);
    return sum_of(sum, INT_TYPE, value->first);
}

static void straighten_comparison(const struct straightener *s, struct expr *test)
{
    struct expr **sides = test->operands.items, *sums[] = {as_signed_sum(s, sides[0]), as_signed_sum(s, sides[1])};
    for (int i = 0; i < 2 && (sums[0] || sums[1]); i++) {
        struct expr *most = build_integer(INT_MAX, sides[i]->type, test->first);
        sides[i] = sums[i] ? sums[i] : as_operand(build_binary(OP_MIN, sides[i], most), INT_TYPE);
        simplify(sides[i], NULL);
    }
}

static bool straighten(struct expr *expr, void *context)
{
    const struct straightener *s = context;
    struct expr **operands = expr->operands.items, *sum = NULL;
    if (expr->kind == EXPR_CAST && type_is_integer(operands[0]->type) && type_is_arithmetic(expr->type)) {
        struct expr *inner = operands[0]->kind == EXPR_CAST ? operands[0]->operands.items[0] : operands[0];
        if (type_size(operands[0]->type) >= (long)sizeof(int) && dimension_named(s->nest, inner))
            sum = inner;
        else if (expr->type->kind == TYPE_INT)
            sum = as_signed_sum(s, expr);
        if (sum)
            overwrite(expr, as_operand(sum, expr->type));
    } else if (expr->kind == EXPR_INDEX && operands[1]->type->kind == TYPE_UINT) {
        struct expr *subscript = as_signed_sum(s, operands[1]);
        operands[1] = subscript ? subscript : operands[1];
    } else if (expr->kind == EXPR_BINARY && expr->op >= OP_LESS && expr->op <= OP_NOT_EQUAL &&
               operands[0]->type->kind == TYPE_UINT) {
        straighten_comparison(s, expr);
    }
    return !sum;
}

dimension_list indices_of_grid(const struct grid *grid, struct thread_code *code)
{
    struct straightener s = {.grid = grid, .code = code};
    for (int axis = AXES - 1; axis >= 0; axis--)
        add_axis(grid, code, &s.nest, axis);
    visit_stmt(code->body, &(struct visitor){.expr = straighten, .context = &s});
    return s.nest;
}

void assume_signed_indices(const struct grid *grid, struct thread_code *code)
{
    struct straightener s = {.grid = grid, .code = code};
    for (int axis = 0; axis < AXES; axis++) {
        make_block_index_signed(code, axis);
        if (code->extents[axis]->kind != EXPR_INTEGER) {
            struct expr *argument = grid_argument(grid, FERRY_BLOCK_EXTENTS + axis);
            struct symbol *extent = append_variable(code->entry, "extent", code->extents[axis]);
            replace_in_stmt(code->body, argument, build_conversion(use(extent), argument->type));
            code->extents[axis] = use(extent);
            add_dimension(code, &s.nest, extent, as_long(use(extent)));
        }
        add_dimension(code, &s.nest, code->block[axis], as_long(grid_argument(grid, FERRY_GRID_EXTENTS + axis)));
        add_dimension(code, &s.nest, code->thread[axis], as_long(clone_expr(code->extents[axis])));
    }
    if (code->group)
        add_dimension(code, &s.nest, code->group, as_long(clone_expr(code->extents[0])));
    visit_stmt(code->body, &(struct visitor){.expr = straighten, .context = &s});
}
