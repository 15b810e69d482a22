/* complex.c: complex lowering. Sums and products of complex numbers are computed part by part, as vectors need.
 *
 *     z = a * b + c;
 * becomes
 *     re = a.re * b.re - a.im * b.im + c.re;  im = ...;  if (re != re) { the original, for C's infinities }
 *     z.re = re;  z.im = im;
 *
 * The textbook product differs from C's (C11 G.5.1) only where both its parts are NaN, and those spread to the result.
 * Quotients and functions stay whole. A local that is then used only by parts becomes two variables. */
#include "ir/library.h"
#include "ir/tree.h"
#include "normalise/body.h"
#include "normalise/normalise.h"
#include "normalise/simplify.h"

#include <string.h>

/* `imaginary` is null for a real operand, which C does not convert. `whole` is the same value in complex arithmetic. */
struct number {
    struct expr *real, *imaginary, *whole;
};

struct lowering {
    const struct options *options;
    struct stmt *out;
    struct stmt *careful; /* declares what `whole` needs */
    bool has_product;
};

static bool is_complex(const struct type *type)
{
    return type->kind == TYPE_COMPLEX && (type->base->kind == TYPE_FLOAT || type->base->kind == TYPE_DOUBLE) &&
           !(type->qualifiers & (QUALIFIER_VOLATILE | QUALIFIER_ATOMIC));
}

static bool calls(const struct expr *expr, const char *name)
{
    struct library_function known;
    const struct symbol *callee = called_function(expr);
    size_t length = strlen(name);
    return callee && library_lookup(callee, &known) && !strncmp(known.name, name, length) &&
           (!known.name[length] || !strcmp(known.name + length, "f")) && is_complex(expr->operands.items[1]->type);
}

static struct expr *kept(struct stmt *block, struct expr *value)
{
    return use(append_variable(block, "part", value));
}

static struct expr *part_of(enum operator part, const struct expr *whole)
{
    return build_unary(part, clone_expr(whole));
}

static void append_store(struct stmt *block, const struct expr *target, struct number value)
{
    append(block, new_expression(build_assign(part_of(OP_REAL, target), clone_expr(value.real))));
    append(block, new_expression(build_assign(part_of(OP_IMAGINARY, target), clone_expr(value.imaginary))));
}

static struct expr *joined(struct stmt *block, struct number value, const struct type *type)
{
    struct symbol *whole = new_variable("whole", type, value.real->first);
    append(block, new_declaration(whole, NULL));
    append_store(block, use(whole), value);
    return use(whole);
}

static struct expr *combine(enum operator op, const struct expr *left, const struct expr *right)
{
    if (left && right)
        return build_binary(op, clone_expr(left), clone_expr(right));
    if (op == OP_MULTIPLY || !right)
        return op == OP_MULTIPLY ? NULL : clone_expr(left);
    return op == OP_ADD ? clone_expr(right) : build_unary(OP_NEGATE, clone_expr(right));
}

static void lower_inside(struct lowering *l, struct expr *expr);
static struct number lowered(struct lowering *l, struct expr *expr);

static struct number operand_of(struct lowering *l, struct expr *expr)
{
    if (expr->type->kind == TYPE_COMPLEX)
        return lowered(l, expr);
    lower_inside(l, expr);
    struct expr *real = kept(l->out, expr);
    return (struct number){.real = real, .whole = clone_expr(real)};
}

static struct number lowered_operation(struct lowering *l, struct expr *expr)
{
    struct number a = operand_of(l, expr->operands.items[0]), b = operand_of(l, expr->operands.items[1]);
    struct expr *real, *imaginary;
    if (expr->op == OP_MULTIPLY) {
        l->has_product |= a.imaginary && b.imaginary;
        real =
            combine(OP_SUBTRACT, combine(OP_MULTIPLY, a.real, b.real), combine(OP_MULTIPLY, a.imaginary, b.imaginary));
        imaginary =
            combine(OP_ADD, combine(OP_MULTIPLY, a.real, b.imaginary), combine(OP_MULTIPLY, a.imaginary, b.real));
    } else {
        real = combine(expr->op, a.real, b.real);
        imaginary = combine(expr->op, a.imaginary, expr->op == OP_DIVIDE ? b.real : b.imaginary);
    }
    struct expr *whole = NEW(struct expr, .kind = EXPR_BINARY, .op = expr->op, .type = expr->type, .first = expr->first,
                             .last = expr->last, .operands = EXPRS(a.whole, b.whole));
    return (struct number){kept(l->out, real), kept(l->out, imaginary), whole};
}

static bool is_lowered_operation(const struct expr *expr)
{
    return expr->kind == EXPR_BINARY &&
           (expr->op < OP_DIVIDE || (expr->op == OP_DIVIDE && expr->operands.items[1]->type->kind != TYPE_COMPLEX));
}

static struct number parts_of_leaf(struct lowering *l, struct expr *expr)
{
    const struct type *part = expr->type->base;
    if (expr->kind == EXPR_REAL)
        return (struct number){.real = build_real(0, part, expr->first),
                               .imaginary = build_real(expr->real, part, expr->first)};
    lower_inside(l, expr);
    if (expr->kind == EXPR_CAST && expr->operands.items[0]->type->kind != TYPE_COMPLEX)
        return (struct number){.real = kept(l->out, build_conversion(expr->operands.items[0], part)),
                               .imaginary = build_real(0, part, expr->first)};
    if ((expr->kind != EXPR_NAME && !is_memory_place(expr)) || !is_quiet(expr))
        expr = kept(l->out, expr);
    struct expr *real = kept(l->out, part_of(OP_REAL, expr));
    return (struct number){.real = real, .imaginary = kept(l->out, part_of(OP_IMAGINARY, expr))};
}

static struct number lowered(struct lowering *l, struct expr *expr)
{
    if (is_lowered_operation(expr))
        return lowered_operation(l, expr);
    bool is_negated = expr->kind == EXPR_UNARY && expr->op == OP_NEGATE;
    bool is_conjugate = (expr->kind == EXPR_UNARY && expr->op == OP_COMPLEMENT) || calls(expr, "conj");
    bool is_converted = expr->kind == EXPR_CAST && is_complex(expr->operands.items[0]->type);
    if (!is_negated && !is_conjugate && !is_converted) {
        struct number leaf = parts_of_leaf(l, expr);
        leaf.whole = joined(l->careful, leaf, expr->type);
        return leaf;
    }
    struct number a = lowered(l, expr->operands.items[expr->operands.count - 1]);
    if (is_converted)
        return (struct number){build_conversion(a.real, expr->type->base),
                               build_conversion(a.imaginary, expr->type->base), build_conversion(a.whole, expr->type)};
    return (struct number){is_negated ? build_unary(OP_NEGATE, a.real) : a.real, build_unary(OP_NEGATE, a.imaginary),
                           build_unary(is_negated ? OP_NEGATE : OP_COMPLEMENT, a.whole)};
}

/* The parts of `expr` as C defines them. */
static struct number exact_parts(const struct lowering *outer, struct expr *expr)
{
    struct lowering l = {outer->options, outer->out, new_stmt(STMT_BLOCK, expr->first), false};
    struct number value = lowered(&l, expr);
    if (!l.has_product || l.options->fast_math)
        return value;
    value.real = kept(l.out, value.real);
    value.imaginary = kept(l.out, value.imaginary);
    struct expr *whole = kept(l.careful, value.whole);
    append(l.careful, new_expression(build_assign(clone_expr(value.real), part_of(OP_REAL, whole))));
    append(l.careful, new_expression(build_assign(clone_expr(value.imaginary), part_of(OP_IMAGINARY, whole))));
    append(l.out, new_if(build_binary(OP_NOT_EQUAL, clone_expr(value.real), clone_expr(value.real)), l.careful, NULL));
    return value;
}

/* Lowers the complex operands that `expr` always evaluates. */
static void lower_inside(struct lowering *l, struct expr *expr)
{
    bool is_real = calls(expr, "creal") || (expr->kind == EXPR_UNARY && expr->op == OP_REAL);
    bool is_part = is_real || calls(expr, "cimag") || (expr->kind == EXPR_UNARY && expr->op == OP_IMAGINARY);
    if (expr->kind == EXPR_ADDRESS)
        return;
    for (int i = 0; i < (is_conditional(expr) ? 1 : expr->operands.count); i++) {
        struct expr *operand = expr->operands.items[i];
        if (is_complex(operand->type) && is_part) {
            struct number value = exact_parts(l, operand);
            overwrite(expr, is_real ? value.real : value.imaginary);
            return;
        }
        if (is_complex(operand->type))
            overwrite(operand, joined(l->out, exact_parts(l, operand), operand->type));
        else
            lower_inside(l, operand);
    }
}

struct survey {
    bool has_complex, has_effect;
};

static bool survey_expr(struct expr *expr, void *context)
{
    struct survey *survey = context;
    survey->has_complex |= is_complex(expr->type);
    survey->has_effect |=
        is_store(expr) || expr->kind == EXPR_BLOCK || expr->kind == EXPR_COMPOUND || expr_synchronises(expr);
    return true;
}

static struct survey survey_of(expr_list exprs)
{
    struct survey survey = {0};
    LIST_EACH(expr, exprs)
        visit_expr(*expr, &(struct visitor){.expr = survey_expr, .context = &survey});
    return survey;
}

static void lower_stmt(struct stmt *out, struct stmt *stmt, void *context)
{
    struct lowering l = {.options = ((struct body *)context)->options, .out = out};
    bool declares = stmt->kind == STMT_DECLARATION && stmt->initializer && stmt->initializer->value;
    struct expr *store =
        stmt->kind == STMT_EXPRESSION && is_store(stmt->expr) && stmt->expr->kind != EXPR_STEP ? stmt->expr : NULL;
    struct expr *target = store ? store->operands.items[0] : declares ? use(stmt->symbol) : NULL;
    struct expr *value = store ? store->operands.items[1] : declares ? stmt->initializer->value : NULL;
    struct survey survey = target ? survey_of(EXPRS(target, value)) : (struct survey){0};
    if (!survey.has_complex || survey.has_effect || (declares && expr_mentions(value, stmt->symbol))) {
        append(out, stmt);
    } else if (!is_complex(target->type) || !is_complex(value->type) || !is_quiet(target)) {
        lower_inside(&l, value);
        append(out, stmt);
    } else {
        if (store && store->kind == EXPR_UPDATE) {
            value = build_conversion(build_binary(store->op, clone_expr(target), value), target->type);
            simplify(value, NULL);
        }
        struct number parts = exact_parts(&l, value);
        if (declares) {
            struct symbol *variable = stmt->symbol;
            variable->type = type_unqualified(variable->type);
            append(out, new_declaration(variable, NULL));
            target = use(variable);
        }
        append_store(out, target, parts);
    }
}

/* ---- Variables ---- */

struct parts {
    struct symbol *variables[2];
    bool stays_whole;
};

static struct parts *parts_read(const symbol_map *all, struct expr *expr)
{
    bool is_part = expr->kind == EXPR_UNARY && expr->op >= OP_REAL && expr->operands.items[0]->kind == EXPR_NAME;
    return is_part ? symbol_map_find(all, expr->operands.items[0]->symbol) : NULL;
}

struct splitter {
    const struct body *body;
    symbol_map parts;
};

static bool note_use(struct expr *expr, void *context)
{
    struct splitter *s = context;
    struct parts *parts = expr->kind == EXPR_NAME ? symbol_map_find(&s->parts, expr->symbol) : NULL;
    if (parts)
        parts->stays_whole = true;
    return !parts_read(&s->parts, expr);
}

static void survey_stmt(struct stmt *out, struct stmt *stmt, void *context)
{
    struct splitter *s = context;
    if (stmt->kind == STMT_DECLARATION && !stmt->initializer && is_complex(stmt->symbol->type) &&
        roles_of(s->body, stmt->symbol) == ROLE_DECLARED)
        symbol_map_set(&s->parts, stmt->symbol, NEW(struct parts, .stays_whole = false));
    visit_head(stmt, &(struct visitor){.expr = note_use, .context = s});
    append(out, stmt);
}

static bool use_part(struct expr *expr, void *context)
{
    const struct parts *parts = parts_read(&((struct splitter *)context)->parts, expr);
    if (parts && !parts->stays_whole)
        overwrite(expr, use(parts->variables[expr->op == OP_IMAGINARY]));
    return true;
}

static void split_variable(struct stmt *out, struct stmt *stmt, void *context)
{
    struct splitter *s = context;
    struct parts *parts = stmt->kind == STMT_DECLARATION ? symbol_map_find(&s->parts, stmt->symbol) : NULL;
    visit_head(stmt, &(struct visitor){.expr = use_part, .context = s});
    if (!parts || parts->stays_whole)
        append(out, stmt);
    for (int i = 0; parts && !parts->stays_whole && i < 2; i++) {
        parts->variables[i] = new_variable(arena_format("%s_%s", stmt->symbol->name, i ? "im" : "re"),
                                           stmt->symbol->type->base, stmt->symbol->token);
        append(out, new_declaration(parts->variables[i], NULL));
    }
}

void lower_complex(struct body *body)
{
    struct survey survey = {0};
    struct splitter s = {.body = body};
    visit_stmt(body->tree, &(struct visitor){.expr = survey_expr, .context = &survey});
    if (!survey.has_complex || body->options->optimization < 2 || body->options->checks_mappings)
        return;
    rewrite_statements(body->tree, lower_stmt, body);
    find_roles(body);
    rewrite_statements(body->tree, survey_stmt, &s);
    rewrite_statements(body->tree, split_variable, &s);
}
