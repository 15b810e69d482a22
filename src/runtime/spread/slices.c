/* slices.c: the bytes that a chunk touches, and whether chunks keep out of each other's way. */
#include "base/entry.h"
#include "spread/operands.h"

#include <stdlib.h>

enum { KEPT_PARTS = 8 }; /* streamed data is kept if one iteration reads such a part of all that the loop does */

#define EACH_TOUCH(touch, operands, operand)                                                      \
    for (const ferry_touch *(touch) = (operands)->touches + (operands)->all[operand].first_touch, \
                           *touch##_end = (touch) + (operands)->all[operand].touch_count;         \
         (touch) < touch##_end; (touch)++)

static ferry_interval slice_of(const ferry_operands *operands, const ferry_touch *touch, ferry_chunk chunk)
{
    long first = chunk.begin > touch->iterations.begin ? chunk.begin : touch->iterations.begin;
    long last = (chunk.end < touch->iterations.end ? chunk.end : touch->iterations.end) - 1;
    if (first > last)
        return (ferry_interval){0};
    intptr_t low = touch->low + touch->low_step * (touch->low_step < 0 ? last : first);
    intptr_t high = touch->high + touch->high_step * (touch->high_step < 0 ? first : last);
    ferry_interval slice = {low < 0 ? 0 : (uintptr_t)low, high < 0 ? 0 : (uintptr_t)high};
    return ferry_interval_common(slice, operands->all[touch->operand].extent);
}

void ferry_operand_slices(const ferry_operands *operands, size_t operand, ferry_chunk chunk, bool only_written,
                          ferry_intervals *out)
{
    EACH_TOUCH(touch, operands, operand)
    if (touch->writes || !only_written)
        ferry_intervals_add(out, slice_of(operands, touch, chunk));
}

ferry_interval ferry_operand_hull(const ferry_operands *operands, size_t operand, ferry_chunk chunk, bool only_written)
{
    ferry_interval hull = {0};
    EACH_TOUCH(touch, operands, operand)
    if (touch->writes || !only_written)
        hull = ferry_interval_hull(hull, slice_of(operands, touch, chunk));
    return hull;
}

double ferry_operands_resident_bytes(const ferry_operands *operands)
{
    double bytes = 0;
    for (size_t i = 0; i < operands->count; i++) {
        ferry_intervals moving = {0};
        EACH_TOUCH(touch, operands, i)
        if (operands->all[i].mapping &&
            (touch->low_step || touch->high_step || ferry_chunk_size(touch->iterations) < operands->iterations))
            ferry_intervals_add(&moving, slice_of(operands, touch, touch->iterations));
        FERRY_EACH_INTERVAL(run, &moving)
            bytes += (double)ferry_interval_bytes(*run);
        ferry_intervals_clear(&moving);
    }
    return bytes / (double)operands->iterations;
}

/* ---- Safety ---- */

/* Whether `a` in each iteration ends before `b` in any later one begins. Both are lines, so their ends decide. */
static bool stays_below(const ferry_touch *a, const ferry_touch *b, ferry_chunk iterations)
{
    long first = iterations.begin, last = iterations.end - 2;
    return b->low_step >= 0 && a->high + a->high_step * first <= b->low + b->low_step * (first + 1) &&
           a->high + a->high_step * last <= b->low + b->low_step * (last + 1);
}

static ferry_touch mirrored(const ferry_touch *touch)
{
    return (ferry_touch){
        .low = -touch->high, .low_step = -touch->high_step, .high = -touch->low, .high_step = -touch->low_step};
}

/* Whether what any chunk touches through `a` is apart from what a later one touches through `b`. */
static bool is_apart(const ferry_touch *a, const ferry_touch *b)
{
    ferry_chunk both = {a->iterations.begin, b->iterations.end};
    ferry_touch a_mirrored = mirrored(a);
    ferry_touch b_mirrored = mirrored(b);
    return ferry_chunk_size(both) < 2 || stays_below(a, b, both) || stays_below(&a_mirrored, &b_mirrored, both);
}

typedef struct reach {
    ferry_interval bytes;
    const ferry_touch *touch;
} reach;

static int by_start(const void *left, const void *right)
{
    const reach *a = left, *b = right;
    return (a->bytes.begin > b->bytes.begin) - (a->bytes.begin < b->bytes.begin);
}

static ferry_status compare(ferry_operands *operands, const ferry_touch *a, const ferry_touch *b)
{
    if ((!a->writes && !b->writes) || (is_apart(a, b) && is_apart(b, a)))
        return FERRY_OK;
    ferry_operand *operand = &operands->all[a->operand];
    if (a->writes && b->writes)
        return ferry_fail(FERRY_INVALID, "the parts of '%s' that its iterations write may overlap", operand->name);
    operand->is_contested |= a->operand == b->operand && (operand->mapping || (operand->flags & FERRY_MAP_TO));
    return FERRY_OK;
}

/* A sweep over the addresses, which compares only the touches that meet. */
static ferry_status compare_all(ferry_operands *operands)
{
    reach *reaches = ferry_new(operands->touch_count * sizeof *reaches);
    size_t count = 0;
    for (const ferry_touch *touch = operands->touches; touch < operands->touches + operands->touch_count; touch++) {
        reaches[count] = (reach){slice_of(operands, touch, touch->iterations), touch};
        count += operands->all[touch->operand].is_written && ferry_interval_bytes(reaches[count].bytes);
    }
    qsort(reaches, count, sizeof *reaches, by_start);
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < count; i++)
        for (size_t j = i; j < count && reaches[j].bytes.begin < reaches[i].bytes.end && status == FERRY_OK; j++)
            status = compare(operands, reaches[i].touch, reaches[j].touch);
    free(reaches);
    return status;
}

/* A slice that changed hands would take one device's address to another. */
static ferry_status check_links(const ferry_operands *operands)
{
    for (size_t i = 0; i < operands->link_count; i++) {
        size_t holder = operands->links[i].holder;
        if (!operands->all[holder].is_written)
            continue;
        EACH_TOUCH(touch, operands, holder)
        {
            ferry_interval slice = slice_of(operands, touch, touch->iterations);
            if (touch->writes && slice.begin <= operands->links[i].place && operands->links[i].place < slice.end)
                return ferry_fail(FERRY_INVALID, "it writes '%s' around a pointer that it follows",
                                  operands->all[holder].name);
        }
    }
    return FERRY_OK;
}

static bool is_worth_keeping(const ferry_operands *operands, size_t operand)
{
    ferry_chunk whole = {0, operands->iterations};
    ferry_chunk middle = {whole.end / 2, whole.end / 2 + 1};
    size_t all_bytes = ferry_interval_bytes(ferry_operand_hull(operands, operand, whole, false));
    EACH_TOUCH(touch, operands, operand)
    {
        size_t bytes = ferry_interval_bytes(slice_of(operands, touch, middle));
        bool is_reread = bytes > (size_t)labs(touch->low_step) * 2;
        if (is_reread && bytes >= all_bytes / KEPT_PARTS)
            return true;
    }
    return false;
}

static int by_operand(const void *left, const void *right)
{
    const ferry_touch *a = left, *b = right;
    return (a->operand > b->operand) - (a->operand < b->operand);
}

ferry_status ferry_operands_judge(ferry_operands *operands)
{
    operands->users = ferry_new(operands->count * sizeof *operands->users);
    if (!operands->touch_count)
        return FERRY_OK;
    qsort(operands->touches, operands->touch_count, sizeof *operands->touches, by_operand);
    for (size_t i = operands->touch_count; i-- > 0;) {
        const ferry_touch *touch = &operands->touches[i];
        ferry_chunk *users = &operands->users[touch->operand];
        operands->all[touch->operand].first_touch = i;
        if (!operands->all[touch->operand].touch_count++ || touch->iterations.begin < users->begin)
            users->begin = touch->iterations.begin;
        if (touch->iterations.end > users->end)
            users->end = touch->iterations.end;
    }
    for (size_t i = 0; i < operands->count; i++)
        if (!operands->all[i].is_kept && !operands->all[i].reduction)
            operands->all[i].is_kept = is_worth_keeping(operands, i);
    FERRY_TRY(check_links(operands));
    return compare_all(operands);
}
