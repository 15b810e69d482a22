/* reflect.c: the directives that exchange shadows, and their overlap with the loop that follows. */
#include "cluster/exchange.h"
#include "cluster/storage.h"

static bool share_memory(const ferry_array *a, const ferry_array *b)
{
    if (!a->storage || !b->storage)
        return false;
    uintptr_t first = (uintptr_t)a->layout.storage, second = (uintptr_t)b->layout.storage;
    return first == second || (first < second + b->storage->bytes && second < first + a->storage->bytes);
}

/* How many from the start can travel together. A second exchange of an array sends what the first has brought. */
static int count_distinct(const ferry_shadows *list, int count)
{
    for (int next = 1; next < count; next++)
        for (int earlier = 0; earlier < next; earlier++)
            if (list[next].array->layout.storage == list[earlier].array->layout.storage)
                return next;
    return count;
}

void ferry_reflect(const ferry_shadows *list, int count, const int *async)
{
    for (int done = 0, next = 0; done < count; done += next) {
        next = count_distinct(list + done, count - done);
        ferry_exchange_run(ferry_exchange_find(list + done, next), list + done, async);
    }
}

void ferry_reflect_init(const ferry_shadows *shadows)
{
    ferry_exchange *exchange = ferry_exchange_find(shadows, 1);
    shadows->array->storage->prepared[exchange->parts.items->data.on_device] = exchange;
}

void ferry_reflect_do(const ferry_shadows *shadows, const int *async)
{
    bool on_device = shadows->flags & FERRY_REFLECT_DEVICE;
    ferry_exchange *exchange = ferry_storage_of(shadows->site, shadows->array)->prepared[on_device];
    if (!exchange)
        ferry_job_fail(shadows->site, "'%s' has had no reflect_init%s", shadows->array->is.name,
                       on_device ? " with acc" : " without acc");
    ferry_exchange_run(exchange, shadows, async);
}

/* ---- Overlap ---- */

/* Within a node, the faces arrive sooner than a loop could be cut up. */
static bool sends_messages(const ferry_exchange *exchange)
{
    FERRY_EACH(link, exchange->links)
        if (link->path->sends_messages)
            return true;
    return false;
}

/* False if there are no such iterations, or if two of the arrays are one. */
static bool find_inner(const ferry_stencil *stencil, ferry_extent *inner)
{
    for (ferry_array *const *array = stencil->arrays; *array; array++)
        for (ferry_array *const *other = array + 1; *other; other++)
            if (share_memory(*array, *other))
                return false;
    for (const ferry_reach *reach = stencil->reaches; reach->array >= 0; reach++) {
        const ferry_array *array = stencil->arrays[reach->array];
        const ferry_axis *axis = &array->axes[reach->axis];
        ferry_extent owned = ferry_axis_owned(axis, ferry_axis_part(axis, &array->with->nodes->me));
        ferry_extent *range = &inner[reach->loop];
        range->lower = ferry_most(range->lower, owned.lower - reach->least);
        range->upper = ferry_least(range->upper, owned.upper - reach->most);
        if (range->upper < range->lower)
            return false;
    }
    return true;
}

void *ferry_reflect_start(const ferry_shadows *list, int count, const ferry_stencil *stencil, int rank,
                          const ferry_extent *own, ferry_extent *inner)
{
    ferry_exchange *exchange = count_distinct(list, count) == count ? ferry_exchange_find(list, count) : NULL;
    memcpy(inner, own, (size_t)rank * sizeof *own);
    if (exchange && sends_messages(exchange) && find_inner(stencil, inner)) {
        ferry_exchange_run(exchange, list, &(const int){0}); /* no wait_async can come before the finish */
        return exchange;
    }
    memcpy(inner, own, (size_t)rank * sizeof *own);
    if (exchange)
        ferry_exchange_run(exchange, list, NULL);
    else
        ferry_reflect(list, count, NULL);
    return NULL;
}

void ferry_reflect_finish(void *started)
{
    ferry_exchange *exchange = started;
    ferry_span span = ferry_span_start(NULL);
    ferry_operation_finish(&exchange->operation);
    FERRY_FINISH(&span, .kind = FERRY_EVENT_COLLECTIVE, .site = exchange->site, .detail = "end of reflect");
}
