/* polynomial.c: multivariate polynomials with integer factors, as lists of terms. Atoms are compared as trees. A result
 * that overflows, or has too many terms, is unknown, which bounds the cost of each operation. */
#include "analysis/polynomial.h"

#include "ir/tree.h"

#include <limits.h>
#include <math.h>

enum { MOST_TERMS = 64, MOST_ATOMS = 6 };

static int occurrences(expr_list atoms, const struct expr *atom)
{
    int count = 0;
    LIST_EACH(other, atoms)
        count += expr_equal(*other, atom);
    return count;
}

static bool same_atoms(expr_list a, expr_list b)
{
    if (a.count != b.count)
        return false;
    LIST_EACH(atom, a)
        if (occurrences(a, *atom) != occurrences(b, *atom))
            return false;
    return true;
}

/* False on overflow. */
static bool add_term(struct polynomial *sum, struct term term)
{
    LIST_EACH(known, sum->terms) {
        if (!same_atoms(known->atoms, term.atoms))
            continue;
        if (__builtin_add_overflow(known->factor, term.factor, &known->factor))
            return false;
        if (!known->factor)
            *known = sum->terms.items[--sum->terms.count];
        return true;
    }
    if (term.factor)
        LIST_PUSH(sum->terms, term);
    return sum->terms.count <= MOST_TERMS && term.atoms.count <= MOST_ATOMS;
}

static poly single_term(struct term term)
{
    struct polynomial *p = arena_allocate(sizeof *p);
    add_term(p, term);
    return p;
}

poly poly_constant(long value)
{
    return single_term((struct term){.factor = value});
}

poly poly_atom(struct expr *atom)
{
    return single_term((struct term){1, EXPRS(atom)});
}

poly poly_of_value(struct expr *value)
{
    long constant;
    return constant_integer(value, &constant) ? poly_constant(constant) : poly_atom(value);
}

poly poly_add(poly a, poly b)
{
    if (!a || !b)
        return NULL;
    struct polynomial *sum = arena_allocate(sizeof *sum);
    LIST_EACH(term, a->terms)
        LIST_PUSH(sum->terms, *term);
    LIST_EACH(term, b->terms)
        if (!add_term(sum, *term))
            return NULL;
    return sum;
}

poly poly_subtract(poly a, poly b)
{
    return poly_add(a, poly_multiply(b, poly_constant(-1)));
}

poly poly_multiply(poly a, poly b)
{
    if (!a || !b)
        return NULL;
    struct polynomial *product = arena_allocate(sizeof *product);
    LIST_EACH(left, a->terms)
        LIST_EACH(right, b->terms) {
            struct term term = {0};
            LIST_EACH(atom, left->atoms)
                LIST_PUSH(term.atoms, *atom);
            LIST_EACH(atom, right->atoms)
                LIST_PUSH(term.atoms, *atom);
            if (__builtin_mul_overflow(left->factor, right->factor, &term.factor) || !add_term(product, term))
                return NULL;
        }
    return product;
}

bool poly_is_constant(poly p, long *out)
{
    if (!p || p->terms.count > 1 || (p->terms.count && p->terms.items[0].atoms.count))
        return false;
    *out = p->terms.count ? p->terms.items[0].factor : 0;
    return true;
}

bool poly_is_zero(poly p)
{
    return p && !p->terms.count;
}

static long factor_of(poly p, expr_list atoms)
{
    LIST_EACH(term, p->terms)
        if (same_atoms(term->atoms, atoms))
            return term->factor;
    return 0;
}

static bool has_terms_of(poly a, poly b)
{
    LIST_EACH(term, b->terms)
        if (term->atoms.count && factor_of(a, term->atoms) != term->factor)
            return false;
    return true;
}

bool poly_gap(poly a, poly b, long *out)
{
    return a && b && has_terms_of(a, b) && has_terms_of(b, a) &&
           !__builtin_sub_overflow(factor_of(a, (expr_list){0}), factor_of(b, (expr_list){0}), out);
}

bool poly_equal(poly a, poly b)
{
    long gap;
    return poly_gap(a, b, &gap) && !gap;
}

long type_limit(const struct type *type, int direction)
{
    if (type_size(type) >= (long)sizeof(long))
        return direction > 0 ? LONG_MAX : LONG_MIN;
    long values = type->kind == TYPE_BOOL ? 2 : 1L << CHAR_BIT * type_size(type);
    long least = type_is_signed(type) ? -values / 2 : 0;
    return direction > 0 ? least + values - 1 : least;
}

/* Interval arithmetic. A double is exact for the magnitudes that matter, those of 32-bit types. */
static double extreme_by_types(poly p, int direction)
{
    double sum = 0;
    LIST_EACH(term, p->terms) {
        double low = (double)term->factor, high = low;
        LIST_EACH(atom, term->atoms) {
            double least = (double)type_limit((*atom)->type, -1), most = (double)type_limit((*atom)->type, 1);
            double next_low = fmin(fmin(low * least, low * most), fmin(high * least, high * most));
            high = fmax(fmax(low * least, low * most), fmax(high * least, high * most));
            low = next_low;
        }
        sum += direction > 0 ? high : low;
    }
    return sum;
}

bool poly_is_never_negative(poly p)
{
    return p && extreme_by_types(p, -1) >= 0;
}

bool poly_fits(poly p, const struct type *type)
{
    return p && extreme_by_types(p, -1) >= (double)type_limit(type, -1) &&
           extreme_by_types(p, 1) <= (double)type_limit(type, 1);
}

bool poly_mentions(poly p, const struct symbol *variable)
{
    LIST_EACH(term, p->terms)
        LIST_EACH(atom, term->atoms)
            if (expr_mentions(*atom, variable))
                return true;
    return false;
}

bool poly_split(poly p, struct expr *atom, poly *coefficient, poly *rest)
{
    if (!p)
        return false;
    struct polynomial *with = arena_allocate(sizeof *with), *without = arena_allocate(sizeof *without);
    LIST_EACH(term, p->terms) {
        struct term others = {.factor = term->factor};
        LIST_EACH(other, term->atoms)
            if (!expr_equal(*other, atom))
                LIST_PUSH(others.atoms, *other);
        if (term->atoms.count - others.atoms.count > 1)
            return false;
        add_term(others.atoms.count < term->atoms.count ? with : without, others);
    }
    *coefficient = with;
    *rest = without;
    const struct symbol *variable = named_variable(atom);
    return !variable || (!poly_mentions(with, variable) && !poly_mentions(without, variable));
}

int poly_sign(poly p)
{
    int sign = 0;
    if (!p)
        return 0;
    LIST_EACH(term, p->terms) {
        if (sign == (term->factor > 0 ? -1 : 1))
            return 0;
        sign = term->factor > 0 ? 1 : -1;
    }
    return sign;
}

int poly_leading_sign(poly p)
{
    if (!p || poly_is_zero(p))
        return 0;
    const struct term *leading = p->terms.items;
    LIST_EACH(term, p->terms)
        leading = term->atoms.count > leading->atoms.count ? term : leading;
    return leading->factor > 0 ? 1 : -1;
}

struct expr *poly_expr(poly p, const struct token *at)
{
    struct expr *sum = build_long(0, at);
    LIST_EACH(term, p->terms) {
        struct expr *product = build_long(term->factor, at);
        LIST_EACH(atom, term->atoms)
            product = fold(OP_MULTIPLY, product, clone_expr(*atom));
        sum = fold(OP_ADD, sum, product);
    }
    return sum;
}
