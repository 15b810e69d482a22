/* setp.RELATION.OP? p|q, a, b, c?      set.RELATION.OP? result, a, b, c?      testp.CLASS p, a */
#include "machine.h"
#include "numbers.h"

#include <math.h>

/* A relation is the set of outcomes for which it holds. */
enum outcome { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };

static uint64_t outcome_of_reals(double a, double b)
{
    return a < b ? LESS : a == b ? EQUAL : a > b ? GREATER : UNORDERED;
}

static uint64_t outcome_of_integers(uint64_t a, uint64_t b, struct type type)
{
    return is_less(a, b, type) ? LESS : a == b ? EQUAL : GREATER;
}

/* `shift` picks one of a pair. */
static void compare(const struct warp *warp, const struct instruction *in, int shift, lane_mask lanes, row holds)
{
    const struct type type = in->source_type;
    const uint64_t *a = operand_row(warp, in, 1), *b = operand_row(warp, in, 2), relation = in->form->detail;
    if (type.kind & INTEGERS) {
        ACROSS(lanes,
               holds[lane] = !!(relation & outcome_of_integers(extend(a[lane], type), extend(b[lane], type), type)));
    } else if (type.bits == 64) {
        ACROSS(lanes, holds[lane] = !!(relation & outcome_of_reals(as_double(a[lane]), as_double(b[lane]))));
    } else {
        EACH_LANE(lane, lanes)
        {
            uint64_t x = a[lane] >> shift, y = b[lane] >> shift;
            if (in->flags & FLUSHES)
                x = flush(x, type), y = flush(y, type);
            holds[lane] = !!(relation & outcome_of_reals(decode_real(x, type), decode_real(y, type)));
        }
    }
}

static bool combined(const struct warp *warp, const struct instruction *in, int lane, bool holds)
{
    return in->operation
               ? combine(in->operation, (struct type){UNSIGNED, 1, false}, holds, operand_row(warp, in, 3)[lane])
               : holds;
}

/* q gets the opposite, or the result for the upper halves of pairs. */
static void run_set_predicate(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    if (!in->operation && in->second_result == SINK) {
        compare(warp, in, 0, lanes, operand_row(warp, in, 0));
        return;
    }
    row low, high;
    compare(warp, in, 0, lanes, low);
    if (in->type.is_pair)
        compare(warp, in, 16, lanes, high);
    EACH_LANE(lane, lanes)
    {
        bool first = combined(warp, in, lane, low[lane]);
        warp->running.frame[in->second_result][lane] =
            combined(warp, in, lane, in->type.is_pair ? high[lane] : !low[lane]);
        operand_row(warp, in, 0)[lane] = first;
    }
}

/* True is 1.0, or an integer of all ones. */
static void run_set(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    uint64_t truth = in->type.kind & REALS ? encode_real(1, in->type) : UINT64_MAX;
    row low, high;
    compare(warp, in, 0, lanes, low);
    if (in->source_type.is_pair)
        compare(warp, in, 16, lanes, high);
    EACH_LANE(lane, lanes)
    {
        uint64_t result = truth * combined(warp, in, lane, low[lane]);
        if (in->source_type.is_pair)
            result = (uint16_t)result | truth * combined(warp, in, lane, high[lane]) << 16;
        operand_row(warp, in, 0)[lane] = result;
    }
}

/* The detail is a set of the classes of <math.h>. */
static void run_test(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    EACH_LANE(lane, lanes)
    {
        uint64_t bits = operand_row(warp, in, 1)[lane];
        int class = in->type.bits == 32 ? fpclassify(as_float(bits)) : fpclassify(as_double(bits));
        operand_row(warp, in, 0)[lane] = in->form->detail >> class;
    }
}

#define RELATION(name, kinds, outcomes)                                                      \
    {"setp." name, run_set_predicate, kinds, 4, ROUNDING | OPERATION, .detail = (outcomes)}, \
    {                                                                                        \
        "set." name, run_set, kinds, 4, ROUNDING | OPERATION, .detail = (outcomes)           \
    }
#define TEST(name, classes)                                    \
    {                                                          \
        "testp." name, run_test, FLOAT, 2, .detail = (classes) \
    }

const struct form comparison_forms[] = {
    RELATION("eq", ANY_TYPE, EQUAL),
    RELATION("ne", ANY_TYPE, LESS | GREATER),
    RELATION("lt", ANY_TYPE, LESS),
    RELATION("le", ANY_TYPE, LESS | EQUAL),
    RELATION("gt", ANY_TYPE, GREATER),
    RELATION("ge", ANY_TYPE, GREATER | EQUAL),
    RELATION("lo", UNSIGNED, LESS),
    RELATION("ls", UNSIGNED, LESS | EQUAL),
    RELATION("hi", UNSIGNED, GREATER),
    RELATION("hs", UNSIGNED, GREATER | EQUAL),
    RELATION("equ", REALS, UNORDERED | EQUAL),
    RELATION("neu", REALS, UNORDERED | LESS | GREATER),
    RELATION("ltu", REALS, UNORDERED | LESS),
    RELATION("leu", REALS, UNORDERED | LESS | EQUAL),
    RELATION("gtu", REALS, UNORDERED | GREATER),
    RELATION("geu", REALS, UNORDERED | GREATER | EQUAL),
    RELATION("num", REALS, LESS | EQUAL | GREATER),
    RELATION("nan", REALS, UNORDERED),
    TEST("finite", 1 << FP_ZERO | 1 << FP_SUBNORMAL | 1 << FP_NORMAL),
    TEST("infinite", 1 << FP_INFINITE),
    TEST("number", ~(1 << FP_NAN)),
    TEST("notanumber", 1 << FP_NAN),
    TEST("normal", 1 << FP_ZERO | 1 << FP_NORMAL), /* PTX counts zero as normal */
    TEST("subnormal", 1 << FP_SUBNORMAL),
    {0},
};
