/* elementary.c: each function reduces its argument to a small range, and evaluates a Chebyshev fit there. Every step is
 * made in all registers before the next, so that their chains of latencies overlap.
 *
 *     e^x = 2^n * (1 + r + r^2 * Q(r))           where x = n * ln 2 + r, and |r| <= ln 2 / 2
 *     ln x = n * ln 2 + 2 s + s^3 * P(s^2)       where x = 2^n * m, 1/2 < m^2 <= 2, and s = (m - 1) / (m + 1)
 */
#include "vectorise/elementary.h"

#include <float.h>
#include <math.h>

struct fit {
    int count;
    double terms[11]; /* the constant first */
};

/* Q and P: for floats; for powf, which computes in doubles; for doubles; and for pow. */
enum precision { FOR_FLOAT, FOR_FLOAT_POWER, FOR_DOUBLE, FOR_DOUBLE_POWER };
static const struct fit exp_fits[] = {
    {5, {0.5, 0x1.5554dcf88fd17p-3, 0x1.5555192d5f5dep-5, 0x1.120b6e42d2112p-7, 0x1.6d11093a17fd8p-10}},
    {7,
     {0.5, 0x1.55555567532adp-3, 0x1.5555555c87148p-5, 0x1.1110c632a3088p-7, 0x1.6c16858b7acb9p-10,
      0x1.a15179d80ae96p-13, 0x1.a1132015ba37ep-16}},
    {10,
     {0x1.0000000000001p-1, 0x1.5555555555556p-3, 0x1.5555555553d63p-5, 0x1.11111111109b3p-7, 0x1.6c16c1788bd90p-10,
      0x1.a01a01a7c41d5p-13, 0x1.a019b90d2ae7ap-16, 0x1.71de0dae63bb3p-19, 0x1.289185613a3d6p-22,
      0x1.af38a9b0ec855p-26}},
    {11,
     {0.5, 0x1.5555555555557p-3, 0x1.5555555555556p-5, 0x1.11111111100dcp-7, 0x1.6c16c16c162d4p-10,
      0x1.a01a01abe7fe1p-13, 0x1.a01a01a6d889cp-16, 0x1.71de0231960ebp-19, 0x1.27e4db646b17ep-22, 0x1.af4de97ca4194p-26,
      0x1.1f730349868cep-29}}};
static const struct fit log_fits[] = {
    {3, {0x1.55555b800896ap-1, 0x1.997c2ed527c68p-2, 0x1.2ee6559160a97p-2}},
    {5, {0x1.5555555564eb7p-1, 0x1.999998cae671fp-2, 0x1.249323f5fe0a4p-2, 0x1.c67ad18010d25p-3, 0x1.8c8cb725e2db5p-3}},
    {7,
     {0x1.5555555555558p-1, 0x1.99999999952d7p-2, 0x1.2492492df281ap-2, 0x1.c71c62e3f11e6p-3, 0x1.7462b51cb66b1p-3,
      0x1.39fe51a7c18f9p-3, 0x1.2b5900de53b32p-3}},
    {8,
     {0x1.5555555555555p-1, 0x1.9999999999a38p-2, 0x1.2492492476c87p-2, 0x1.c71c720160b47p-3, 0x1.745cf901605f7p-3,
      0x1.3b1c360763b8ap-3, 0x1.0fbe83c2cbcf3p-3, 0x1.0c04595972ab8p-3}}};

/* The IEEE format of the registers at hand. */
struct format {
    struct builder *b;
    expr_list model;
    enum precision precision;
    int fraction_bits;
    long bias, root_of_half; /* the second as its bits */
    double least_normal, ln2_high, ln2_low;
};

static struct format format_of(struct builder *b, expr_list x)
{
    if (first_of(x)->type->base->kind == TYPE_FLOAT)
        return (struct format){b, x, FOR_FLOAT, 23, 127, 0x3f3504f3, FLT_MIN, 0x1.62e43p-1, -0x1.05c61p-29};
    return (struct format){
        b, x, FOR_DOUBLE, 52, 1023, 0x3fe6a09e667f3bcd, DBL_MIN, 0x1.62e42fefa38p-1, 0x1.ef35793c7673p-45};
}

/* ---- Steps in all registers ---- */

static expr_list real(const struct format *f, double value)
{
    expr_list all = {0};
    LIST_EACH(part, f->model)
        LIST_PUSH(all, register_splat(f->b, (*part)->type, build_real(value, type_basic(TYPE_DOUBLE), f->b->at)));
    return all;
}

static expr_list as_lanes(const struct format *f, const struct type *lane, expr_list x)
{
    expr_list all = {0};
    LIST_EACH(part, x)
        LIST_PUSH(all, register_as(f->b, register_like(*part, lane), *part));
    return all;
}

static expr_list bits_of(const struct format *f, expr_list x)
{
    return as_lanes(f, integer_type(type_size(first_of(x)->type->base), false), x);
}

static expr_list real_of(const struct format *f, expr_list bits)
{
    return as_lanes(f, first_of(f->model)->type->base, bits);
}

static expr_list apply(const struct format *f, expr_list x, enum operator op, expr_list y)
{
    expr_list all = {0};
    for (int i = 0; i < x.count; i++)
        LIST_PUSH(all, register_binary(f->b, op, x.items[i], y.items[i]));
    return all;
}

static expr_list apply_to_bits(const struct format *f, expr_list bits, enum operator op, long constant)
{
    expr_list all = {0};
    LIST_EACH(part, bits)
        LIST_PUSH(all, register_binary(f->b, op, *part, word(f->b, constant)));
    return all;
}

/* x * y + z, rounded once. */
static expr_list fused(const struct format *f, expr_list x, expr_list y, expr_list z)
{
    expr_list all = {0};
    for (int i = 0; i < x.count && i < y.count && i < z.count; i++)
        LIST_PUSH(all, register_fma(f->b, x.items[i], y.items[i], z.items[i]));
    return all;
}

static expr_list each(const struct format *f, struct expr *function(struct builder *b, struct expr *x), expr_list x)
{
    expr_list all = {0};
    LIST_EACH(part, x)
        LIST_PUSH(all, function(f->b, *part));
    return all;
}

static struct expr *negative(struct builder *b, struct expr *x)
{
    return register_unary(b, OP_NEGATE, x);
}

static struct expr *nearest_whole(struct builder *b, struct expr *x)
{
    return register_round(b, x, ROUND_NEAREST);
}

static expr_list choose(const struct format *f, expr_list masks, expr_list then, expr_list otherwise)
{
    return registers_selected(f->b, masks, then, otherwise);
}

/* NaN stays. */
static expr_list clamped(const struct format *f, expr_list x, double lowest, double highest)
{
    return apply(f, real(f, highest), OP_MIN, apply(f, real(f, lowest), OP_MAX, x));
}

/* Horner's rule in x^2, over pairs of terms, which halves the chain. */
static expr_list polynomial(const struct format *f, const struct fit *fit, expr_list x, expr_list square)
{
    expr_list sum = fit->count % 2 ? real(f, fit->terms[fit->count - 1]) : (expr_list){0};
    for (int i = fit->count / 2 * 2 - 2; i >= 0; i -= 2) {
        expr_list pair = fused(f, x, real(f, fit->terms[i + 1]), real(f, fit->terms[i]));
        sum = sum.count ? fused(f, sum, square, pair) : pair;
    }
    return sum;
}

/* ---- Exponentials ---- */

/* e^x = 2^n * (1 + rest). */
struct exponential {
    expr_list n, rest;
};

/* `x_low` may be empty, or holds further digits of x. */
static struct exponential reduce_exponential(const struct format *f, expr_list x, expr_list x_low)
{
    expr_list n = each(f, nearest_whole, apply(f, x, OP_MULTIPLY, real(f, M_LOG2E)));
    expr_list r = fused(f, n, real(f, x_low.count || f->precision == FOR_FLOAT_POWER ? -M_LN2 : -f->ln2_high), x);
    if (!x_low.count && f->precision != FOR_FLOAT_POWER)
        r = fused(f, n, real(f, -f->ln2_low), r);
    expr_list square = apply(f, r, OP_MULTIPLY, r), q = polynomial(f, &exp_fits[f->precision], r, square);
    expr_list rest = fused(f, square, q, r);
    if (x_low.count) {
        expr_list r_low = fused(f, n, real(f, -0x1.abc9e3b39803fp-56 /* ln 2 - M_LN2 */), x_low);
        rest = apply(f, r, OP_ADD, fused(f, square, q, fused(f, r_low, rest, r_low)));
    }
    return (struct exponential){n, rest};
}

/* The sum of a small whole number and a large power of two has the former in its low bits. */
static expr_list in_low_bits(const struct format *f, expr_list whole, long addend)
{
    return bits_of(f, apply(f, whole, OP_ADD, real(f, ldexp(1, f->fraction_bits) + (double)addend)));
}

static expr_list with_exponent_field(const struct format *f, expr_list bits)
{
    return real_of(f, apply_to_bits(f, bits, OP_SHIFT_LEFT, f->fraction_bits));
}

/* `x` is clamped to where the result is 0 or infinite. 2^n comes in two factors, of which neither overflows. */
static expr_list exponential(const struct format *f, expr_list x, expr_list x_low)
{
    double lowest = -M_LN2 * (double)(f->bias + f->fraction_bits + 2), highest = M_LN2 * (double)(f->bias + 2);
    struct exponential parts = reduce_exponential(f, clamped(f, x, lowest, highest), x_low);
    expr_list both = in_low_bits(f, parts.n, 2 * f->bias), half = apply_to_bits(f, both, OP_SHIFT_RIGHT, 1);
    expr_list first = with_exponent_field(f, half), second = with_exponent_field(f, apply(f, both, OP_SUBTRACT, half));
    return apply(f, fused(f, parts.rest, first, first), OP_MULTIPLY, second);
}

expr_list vector_exp(struct builder *b, expr_list x)
{
    struct format f = format_of(b, x);
    return exponential(&f, x, (expr_list){0});
}

/* t / (t + 2), where t = e^(2 |x|) - 1. */
expr_list vector_tanh(struct builder *b, expr_list x)
{
    enum { ROUNDS_TO_ONE = 20 };
    struct format f = format_of(b, x);
    expr_list size = apply(&f, real(&f, ROUNDS_TO_ONE), OP_MIN, each(&f, register_magnitude, x));
    struct exponential parts = reduce_exponential(&f, apply(&f, size, OP_ADD, size), (expr_list){0});
    expr_list scale = with_exponent_field(&f, in_low_bits(&f, parts.n, f.bias));
    expr_list t = fused(&f, parts.rest, scale, apply(&f, scale, OP_SUBTRACT, real(&f, 1)));
    expr_list result = apply(&f, t, OP_DIVIDE, apply(&f, t, OP_ADD, real(&f, 2)));
    for (int i = 0; i < x.count; i++)
        result.items[i] = register_with_sign_of(b, result.items[i], x.items[i]);
    return result;
}

/* ---- Logarithms ---- */

/* x = 2^n * m. */
struct logarithm {
    expr_list n, m;
};

static expr_list exponent_origin(const struct format *f, long scaled_by)
{
    return real(f, ldexp(1, f->fraction_bits) + (double)(f->bias + scaled_by));
}

/* `x` is a positive normal number. For any other, `m` is still in its range. */
static struct logarithm reduce_logarithm(const struct format *f, expr_list x, expr_list origin)
{
    expr_list moved = apply_to_bits(f, bits_of(f, x), OP_ADD, (f->bias << f->fraction_bits) - f->root_of_half);
    expr_list field = apply_to_bits(f, moved, OP_SHIFT_RIGHT, f->fraction_bits);
    field = apply_to_bits(f, field, OP_BIT_OR, (f->bias + f->fraction_bits) << f->fraction_bits);
    expr_list fraction = apply_to_bits(f, moved, OP_BIT_AND, (1L << f->fraction_bits) - 1);
    return (struct logarithm){apply(f, real_of(f, field), OP_SUBTRACT, origin),
                              real_of(f, apply_to_bits(f, fraction, OP_ADD, f->root_of_half))};
}

/* Since 2 s = (m - 1) - s (m - 1), the rounding of s matters little. */
static expr_list logarithm(const struct format *f, expr_list x, expr_list origin)
{
    struct logarithm parts = reduce_logarithm(f, x, origin);
    expr_list less = apply(f, parts.m, OP_SUBTRACT, real(f, 1));
    expr_list s = apply(f, less, OP_DIVIDE, apply(f, parts.m, OP_ADD, real(f, 1))), z = apply(f, s, OP_MULTIPLY, s);
    expr_list p = polynomial(f, &log_fits[f->precision], z, apply(f, z, OP_MULTIPLY, z));
    return fused(f, parts.n, real(f, M_LN2), fused(f, s, fused(f, z, p, each(f, negative, less)), less));
}

static expr_list lies_within(const struct format *f, expr_list x, double lowest)
{
    return apply(f, apply(f, x, OP_GREATER_EQUAL, real(f, lowest)), OP_BIT_AND,
                 apply(f, x, OP_LESS, real(f, INFINITY)));
}

/* A subnormal number is scaled up first. For 0, infinity and what has no logarithm, `n` becomes the result; a mask is
 * a NaN. */
expr_list vector_log(struct builder *b, expr_list x)
{
    struct format f = format_of(b, x);
    expr_list is_usual = lies_within(&f, x, f.least_normal);
    expr_list number = registers_declared(b, "number", x),
              origin = registers_declared(b, "origin", exponent_origin(&f, 0));
    open_scope(b);
    expr_list special = real_of(&f, apply(&f, apply(&f, x, OP_NOT_EQUAL, real(&f, 0)), OP_BIT_OR, real(&f, INFINITY)));
    special = choose(&f, apply(&f, x, OP_EQUAL, real(&f, INFINITY)), real(&f, -INFINITY), special);
    expr_list is_small =
        apply(&f, apply(&f, x, OP_GREATER, real(&f, 0)), OP_BIT_AND, apply(&f, x, OP_LESS, real(&f, 1)));
    special = choose(&f, is_small, exponent_origin(&f, f.fraction_bits), special);
    registers_assigned(b, origin, choose(&f, is_usual, exponent_origin(&f, 0), special));
    registers_assigned(b, number,
                       choose(&f, is_usual, x, apply(&f, x, OP_MULTIPLY, real(&f, ldexp(1, f.fraction_bits)))));
    emit_unless_all(b, is_usual, close_scope(b));
    return logarithm(&f, registers_read(b, number), registers_read(b, origin));
}

/* ---- Powers ---- */

static expr_list power_of_floats(struct builder *b, expr_list x, expr_list y)
{
    expr_list wide[2] = {{0}}, results = {0};
    long lanes = first_of(x)->type->length, half = type_size(first_of(x)->type) > 16 ? lanes / 2 : lanes;
    for (int i = 0; i < 2; i++)
        LIST_EACH(part, registers_regrouped(b, i ? y : x, half))
            LIST_PUSH(wide[i], register_convert(b, *part, type_basic(TYPE_DOUBLE)));
    struct format f = format_of(b, wide[0]);
    f.precision = FOR_FLOAT_POWER;
    expr_list exponent = apply(&f, wide[1], OP_MULTIPLY, logarithm(&f, wide[0], exponent_origin(&f, 0)));
    struct exponential parts = reduce_exponential(&f, clamped(&f, exponent, -FLT_MAX_EXP, FLT_MAX_EXP), (expr_list){0});
    expr_list scale = with_exponent_field(&f, in_low_bits(&f, parts.n, f.bias));
    LIST_EACH(part, fused(&f, parts.rest, scale, scale))
        LIST_PUSH(results, register_convert(b, *part, type_basic(TYPE_FLOAT)));
    return registers_regrouped(b, results, lanes);
}

/* `high + low`, of which the first is the greater, becomes its rounded value and the error of that. */
static void normalise_sum(const struct format *f, expr_list *high, expr_list *low)
{
    expr_list sum = apply(f, *high, OP_ADD, *low);
    *low = apply(f, apply(f, *high, OP_SUBTRACT, sum), OP_ADD, *low);
    *high = sum;
}

/* The logarithm is a sum of two doubles, with 59 bits, so that a result that a double can hold comes out exactly. */
static expr_list power_of_doubles(struct builder *b, expr_list x, expr_list y)
{
    struct format f = format_of(b, x);
    f.precision = FOR_DOUBLE_POWER;
    struct logarithm parts = reduce_logarithm(&f, x, exponent_origin(&f, 0));
    expr_list less = apply(&f, parts.m, OP_SUBTRACT, real(&f, 1)), more = real(&f, 2), more_low = less;
    normalise_sum(&f, &more, &more_low);
    expr_list inverse = apply(&f, real(&f, 2), OP_DIVIDE, more), twice = apply(&f, less, OP_MULTIPLY, inverse);
    expr_list minus_s = apply(&f, twice, OP_MULTIPLY, real(&f, -0.5)), z = apply(&f, minus_s, OP_MULTIPLY, minus_s);
    expr_list twice_low = apply(&f, fused(&f, minus_s, more_low, fused(&f, minus_s, more, less)), OP_MULTIPLY, inverse);
    expr_list p = polynomial(&f, &log_fits[f.precision], z, apply(&f, z, OP_MULTIPLY, z));
    expr_list small = fused(&f, parts.n, real(&f, f.ln2_low), fused(&f, twice_low, z, twice_low));
    expr_list high = fused(&f, parts.n, real(&f, f.ln2_high), twice);
    expr_list error = apply(&f, fused(&f, parts.n, real(&f, f.ln2_high), each(&f, negative, high)), OP_ADD, twice);
    expr_list low =
        fused(&f, apply(&f, each(&f, negative, minus_s), OP_MULTIPLY, z), p, apply(&f, small, OP_ADD, error));
    normalise_sum(&f, &high, &low);
    expr_list product = apply(&f, y, OP_MULTIPLY, high);
    return exponential(&f, product, fused(&f, y, low, fused(&f, y, high, each(&f, negative, product))));
}

expr_list vector_pow(struct builder *b, expr_list x, expr_list y, expr_list *is_right)
{
    enum { LARGEST_EXPONENT = 64 }; /* which multiplies the logarithm's error */
    struct format f = format_of(b, x);
    expr_list is_zero =
        apply(&f, apply_to_bits(&f, bits_of(&f, x), OP_EQUAL, 0), OP_BIT_AND, apply(&f, y, OP_GREATER, real(&f, 0)));
    expr_list is_small = apply(&f, each(&f, register_magnitude, y), OP_LESS, real(&f, LARGEST_EXPONENT));
    *is_right = apply(&f, apply(&f, lies_within(&f, x, f.least_normal), OP_BIT_AND, is_small), OP_BIT_OR, is_zero);
    expr_list result = f.precision == FOR_FLOAT ? power_of_floats(b, x, y) : power_of_doubles(b, x, y);
    return choose(&f, is_zero, real(&f, 0), result);
}

expr_list vector_small_power(struct builder *b, expr_list x, long double exponent)
{
    struct format f = format_of(b, x);
    bool is_whole = exponent == floorl(exponent);
    if (2 * exponent != floorl(2 * exponent) || !exponent || exponent < (is_whole ? -2 : -0.5) ||
        exponent > (is_whole ? 5 : 3.5))
        return (expr_list){0};
    expr_list base = is_whole ? x : choose(&f, apply(&f, x, OP_EQUAL, real(&f, -INFINITY)), real(&f, INFINITY), x);
    expr_list result = is_whole ? x : each(&f, register_magnitude, each(&f, register_root, base));
    if (exponent < 0)
        base = result = apply(&f, real(&f, 1), OP_DIVIDE, result);
    for (int factors = (int)ceill(fabsl(exponent)); factors > 1; factors--)
        result = apply(&f, result, OP_MULTIPLY, is_whole ? base : each(&f, register_magnitude, base));
    return result;
}

/* ---- Sines ---- */

/* With x = n * pi / 2 + r, the result is the sine or the cosine of r, with a sign. So the sine and the cosine of one
 * argument share nearly all their work. */
expr_list vector_sine(struct builder *b, expr_list x, int quarter_turns, expr_list *is_right)
{
    static const struct fit sines[] = {{3, {-0x1.5555527a9cd76p-3, 0x1.110bf61b4ab5ap-7, -0x1.9aaea824295bdp-13}},
                                       {6,
                                        {-0x1.5555555555555p-3, 0x1.1111111110b23p-7, -0x1.a01a019e623afp-13,
                                         0x1.71de376b9c575p-19, -0x1.ae5fdeb852566p-26, 0x1.5dfb4dfaf15abp-33}}};
    static const struct fit cosines[] = {
        {4, {-0.5, 0x1.55554c34e960fp-5, -0x1.6c0daead89c89p-10, 0x1.9a5258035de09p-16}},
        {7,
         {-0.5, 0x1.555555555555p-5, -0x1.6c16c16c15bf4p-10, 0x1.a01a019db263bp-16, -0x1.27e4f8bc651ffp-22,
          0x1.1eea5f926963cp-29, -0x1.8fe76689838dep-37}}};
    static const double half_pi[][3] = {{0x1.921fb6p0, -0x1.777a5cp-25, -0x1.ee59dap-50},
                                        {0x1.921fb54442d18p0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110}};
    struct format f = format_of(b, x);
    bool is_double = f.precision == FOR_DOUBLE;
    long last_bit = is_double ? 63 : 31;
    expr_list r = each(&f, register_magnitude, x);
    *is_right = apply(&f, r, OP_LESS, real(&f, is_double ? 0x1p26 : 0x1p16));
    expr_list n = each(&f, nearest_whole, apply(&f, r, OP_MULTIPLY, real(&f, M_2_PI)));
    for (int part = 0; part < 3; part++)
        r = fused(&f, n, real(&f, -half_pi[is_double][part]), r);
    expr_list z = apply(&f, r, OP_MULTIPLY, r), square = apply(&f, z, OP_MULTIPLY, z);
    expr_list sine = fused(&f, apply(&f, r, OP_MULTIPLY, z), polynomial(&f, &sines[is_double], z, square), r);
    expr_list cosine = fused(&f, z, polynomial(&f, &cosines[is_double], z, square), real(&f, 1));
    expr_list quadrant = in_low_bits(&f, n, 0),
              is_even = apply_to_bits(&f, apply_to_bits(&f, quadrant, OP_BIT_AND, 1), OP_EQUAL, 0);
    expr_list sign = apply_to_bits(&f, apply_to_bits(&f, quadrant, OP_ADD, quarter_turns), OP_SHIFT_LEFT, last_bit - 1);
    sign = quarter_turns ? sign : apply(&f, sign, OP_BIT_XOR, bits_of(&f, x));
    sign = apply_to_bits(&f, sign, OP_BIT_AND, (long)(1UL << last_bit));
    expr_list size = quarter_turns ? choose(&f, is_even, cosine, sine) : choose(&f, is_even, sine, cosine);
    return real_of(&f, apply(&f, sign, OP_BIT_XOR, size));
}
