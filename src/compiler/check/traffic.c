/* traffic.c: an access moves one element for each turn of the loops whose indices it uses. Accesses that differ only
 * by offsets to those indices, as a stencil's do, count once. */
#include "analysis/access.h"
#include "analysis/launch.h"
#include "check/check.h"
#include "ir/tree.h"
#include "ir/usage.h"

enum { MOST_ACCESSES = 256 }; /* comparing them takes quadratic time */

static bool varies(poly value, const struct span *spans)
{
    for (const struct span *span = spans; value && span; span = span->outer)
        if (poly_mentions(value, span->index))
            return true;
    return !value;
}

static bool uses_index(const struct access *access, const struct span *span)
{
    LIST_EACH(subscript, access->subscripts)
        if (!subscript->value || poly_mentions(subscript->value, span->index))
            return true;
    return false;
}

static bool is_same_stream(const struct access *a, const struct access *b)
{
    if (!a->base || !b->base || a->is_write != b->is_write || a->subscripts.count != b->subscripts.count ||
        !expr_equal(a->base, b->base))
        return false;
    for (int i = 0; i < a->subscripts.count; i++) {
        poly left = a->subscripts.items[i].value, right = b->subscripts.items[i].value;
        if (!(varies(left, a->spans) && varies(right, b->spans)) && !poly_is_zero(poly_subtract(left, right)))
            return false;
    }
    return true;
}

/* Null if the host cannot count the turns of a loop. */
static struct expr *bytes_of(const struct access *access, usage uses)
{
    const struct token *at = access->expr->first;
    struct expr *bytes = build_long(type_size(access->expr->type), at);
    for (const struct span *span = access->spans; span; span = span->outer) {
        if (!uses_index(access, span))
            continue;
        poly turns = poly_add(poly_subtract(span->high, span->low), poly_constant(1));
        struct expr *count = turns ? poly_expr(turns, at) : NULL;
        if (!count || !is_invariant(count, uses))
            return NULL;
        bytes = fold(OP_MULTIPLY, bytes, value_or_zero(count));
    }
    return bytes;
}

struct expr *estimate_traffic(struct stmt *body)
{
    access_list accesses = {0};
    LIST_EACH(access, accesses_of(body)) {
        LIST_PUSH(accesses, *access);
        access->is_write = false;
        if (access->is_read && accesses.items[accesses.count - 1].is_write && !access->is_atomic)
            LIST_PUSH(accesses, *access);
    }
    usage uses = usage_of(body);
    struct expr *total = build_long(0, body->first);
    if (accesses.count > MOST_ACCESSES)
        return NULL;
    LIST_EACH(access, accesses) {
        const struct access *earlier = accesses.items;
        while (earlier < access && !is_same_stream(earlier, access))
            earlier++;
        if (earlier < access)
            continue;
        struct expr *bytes = bytes_of(access, uses);
        if (!bytes)
            return NULL;
        total = fold(OP_ADD, total, bytes);
    }
    return total;
}
