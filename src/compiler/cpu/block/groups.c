/* groups.c: index splitting. A kernel may take a flat thread index apart, as into a row and a column. Within a group of
 * neighbouring threads the quotient is constant and the remainder rises by one, so their accesses are dense.
 *
 *     tile[x / 16][x % 16] = 0;
 * becomes
 *     tile[group][x - 16 * group] = 0;
 *
 * Fission then puts a loop over the groups around each loop over x that mentions `group`. */
#include "cpu/block/block.h"

enum { SMALLEST_GROUP = 8 }; /* a vector */

struct splitter {
    struct thread_code *code;
    struct definitions *definitions;
    expr_list splits;
};

static bool is_x(const struct splitter *s, struct expr *value)
{
    no_wrap_list assumed = {0};
    bool is_equal = poly_equal(affine_form(s->definitions, value, &assumed), poly_atom(use(s->code->thread[0])));
    LIST_EACH(assumption, assumed)
        is_equal &=
            type_size(assumption->type) > 1 && poly_equal(assumption->value, poly_atom(use(s->code->thread[0])));
    return is_equal;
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
    if (divisor < SMALLEST_GROUP || !is_x(s, expr->operands.items[0]))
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
    if (expr->op == OP_REMAINDER || expr->op == OP_BIT_AND)
        value = build_binary(OP_SUBTRACT, use(s->code->thread[0]),
                             build_binary(OP_MULTIPLY, build_integer(divisor, INT_TYPE, at), value));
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
