#include "data/data.h"

#include "data/allocate.h"
#include "data/attach.h"
#include "data/bare_pointers.h"
#include "data/replicas.h"
#include "data/tentative.h"
#include "data/transfer.h"
#include "device/tools.h"

#include <string.h>

/* One action on some records, under the device's lock. */
typedef struct operation {
    ferry_stream *stream;
    ferry_present *table;
    ferry_items *items;
    ferry_record *first, *stop;
    bool structured;
    uint64_t serial;
} operation;

#define EACH_RECORD(record, op) for (ferry_record * (record) = (op)->first; (record) < (op)->stop; (record)++)
#define EACH_MAPPING_OF(mapping, op, record) FERRY_EACH_MAPPING(mapping, (op)->table, (record)->begin, (record)->end)

static size_t record_count(const operation *op)
{
    return (size_t)(op->stop - op->first);
}

static ferry_status fail_absent(const operation *op, const ferry_record *record)
{
    const ferry_mapping *part = ferry_present_find(op->table, record->begin, record->end);
    size_t bytes = record->end - record->begin;
    if (!part)
        return ferry_fail(FERRY_ABSENT, "'%s' is not present (%zu bytes at %p)", record->item.name, bytes,
                          (void *)record->begin);
    return ferry_fail(FERRY_PARTIAL, "'%s' is only partly present: it is %zu bytes at %p, and a mapping has %zu at %p",
                      record->item.name, bytes, (void *)record->begin, (size_t)(part->host.end - part->host.begin),
                      (void *)part->host.begin);
}

static ferry_status check_length(const ferry_record *record)
{
    if (record->end < record->begin || record->item.bytes > PTRDIFF_MAX)
        return ferry_fail(FERRY_INVALID, "'%s' has a negative length", record->item.name);
    return FERRY_OK;
}

/* The count that the record changes in this mapping, or null if the construct has changed it already. */
static long *count_to_change(const operation *op, const ferry_record *record, ferry_mapping *mapping)
{
    if (!ferry_record_has(record, FERRY_MAP_ONE_COUNT))
        return op->structured ? &mapping->structured : &mapping->dynamic;
    if (mapping->counted_by == op->serial)
        return NULL;
    mapping->counted_by = op->serial;
    return &mapping->dynamic;
}

/* OpenMP 5.2, 5.8.3: members of a struct that one construct has mapped have one count. This is where they lie. */
static ferry_interval span_of_siblings(const ferry_record *record)
{
    uintptr_t base = (uintptr_t)record->item.base, end = base + record->item.struct_bytes;
    if (!record->item.struct_bytes || !ferry_record_has(record, FERRY_MAP_ONE_COUNT) || record->begin == record->end)
        return (ferry_interval){record->begin, record->end};
    return (ferry_interval){base, end > record->end ? end : record->end};
}

static bool is_counted_by(const operation *op, const ferry_record *record, const ferry_mapping *mapping)
{
    const ferry_mapping *own = ferry_present_find(op->table, record->begin, record->end);
    return (mapping->host.begin < record->end && record->begin < mapping->host.end) ||
           (own && own->created_by == mapping->created_by && own->block == mapping->block);
}

#define EACH_COUNTED_BY(mapping, op, record)                                                               \
    FERRY_EACH_MAPPING(mapping, (op)->table, span_of_siblings(record).begin, span_of_siblings(record).end) \
        if (is_counted_by(op, record, mapping))

/* ---- Entry ---- */

/* Narrows the record's span to the data that serves it, so that undoing it touches nothing that comes later. */
static ferry_status resolve(const operation *op, ferry_record *record)
{
    if (record->begin == record->end || ferry_present_find_whole(op->table, record->begin, record->end))
        return FERRY_OK;
    const ferry_mapping *part = ferry_present_find(op->table, record->begin, record->end);
    if (part && ferry_record_has(record, FERRY_MAP_IMPLICIT)) {
        record->begin = record->begin > part->host.begin ? record->begin : part->host.begin;
        record->end = record->end < part->host.end ? record->end : part->host.end;
        return FERRY_OK;
    }
    if (part || ferry_record_has(record, FERRY_MAP_PRESENT))
        return fail_absent(op, record);
    record->end = record->begin;
    return FERRY_OK;
}

/* The range in which a kernel reaches all that is present through the record's one address. */
static ferry_interval reached_with(const ferry_record *record)
{
    uintptr_t base = (uintptr_t)record->item.base;
    bool is_flexible_member = record->item.struct_bytes && record->end > base + record->item.struct_bytes;
    if (is_flexible_member && record->begin < record->end)
        return (ferry_interval){base, record->end};
    return (ferry_interval){record->begin, ferry_record_has(record, FERRY_MAP_IMPLICIT) ? record->end : record->begin};
}

/* Parts of one array or struct that came at different times must lie on the device as they do on the host. */
static ferry_status join_parts(const operation *op, const ferry_record *record)
{
    ferry_interval reached = reached_with(record);
    const ferry_mapping *first = NULL;
    FERRY_EACH_MAPPING(mapping, op->table, reached.begin, reached.end) {
        first = first ? first : mapping;
        FERRY_TRY(ferry_mappings_join(op->stream, first, mapping, op->items->serial, record->item.name));
    }
    const ferry_record *earlier = ferry_record_earlier_part(op->first, record);
    if (!earlier || !(op->structured || ferry_record_has(record, FERRY_MAP_TOGETHER)))
        return FERRY_OK;
    first = ferry_present_find(op->table, earlier->begin, earlier->end);
    const ferry_mapping *own = ferry_present_find(op->table, record->begin, record->end);
    return first && own ? ferry_mappings_join(op->stream, first, own, op->items->serial, record->item.name) : FERRY_OK;
}

static void raise_counts(const operation *op)
{
    for (const ferry_record *held = op->items->records; held < op->first; held++)
        EACH_COUNTED_BY(mapping, op, held)
    count_to_change(op, held, mapping);
    EACH_RECORD(record, op) {
        EACH_COUNTED_BY(mapping, op, record)
        {
            long *count = count_to_change(op, record, mapping);
            if (count)
                ++*count;
            mapping->pointer_entries += !op->structured && ferry_record_has(record, FERRY_MAP_BARE_POINTER);
            mapping->is_row_table |= ferry_record_has(record, FERRY_MAP_ROW_TABLE);
        }
    }
}

static bool is_new(const operation *op, const ferry_mapping *mapping)
{
    return mapping->created_by == op->items->serial;
}

static ferry_status clear_new(const operation *op)
{
    EACH_RECORD(record, op) {
        if (!ferry_record_has(record, FERRY_MAP_ZERO))
            continue;
        const ferry_mapping *mapping = ferry_present_find(op->table, record->begin, record->end);
        if (!mapping || !is_new(op, mapping))
            continue;
        ferry_replicas_overwrite(mapping, (ferry_interval){record->begin, record->end});
        if (ferry_mapping_is_spilled(mapping))
            memset((void *)(record->begin + mapping->bias), 0, record->end - record->begin);
        else
            FERRY_TRY(ferry_stream_clear(op->stream, record->begin + mapping->bias, record->end - record->begin));
    }
    return FERRY_OK;
}

/* Copies the records that go in `direction`, where they say `always` or the mapping `qualifies`. */
static ferry_status copy_records(const operation *op, ferry_direction direction,
                                 bool (*qualifies)(const operation *, const ferry_mapping *))
{
    ferry_copier copier = {.stream = op->stream, .direction = direction};
    EACH_RECORD(record, op) {
        if (!ferry_record_has(record, direction == FERRY_TO_DEVICE ? FERRY_MAP_TO : FERRY_MAP_FROM))
            continue;
        EACH_MAPPING_OF(mapping, op, record) {
            if (qualifies && !qualifies(op, mapping) && !ferry_record_has(record, FERRY_MAP_ALWAYS))
                continue;
            FERRY_TRY(record->first_contents ? ferry_tentative_copy_changes(op->stream, record, mapping)
                                             : ferry_copier_add(&copier, record, mapping));
        }
    }
    return ferry_copier_flush(&copier);
}

static void note_filling(const operation *op)
{
    EACH_RECORD(record, op) {
        EACH_MAPPING_OF(mapping, op, record) {
            if (is_new(op, mapping) && ferry_record_has(record, FERRY_MAP_TO | FERRY_MAP_ZERO)) {
                mapping->filler = op->stream;
                mapping->filled_at = op->stream->device->streams.clock;
            }
        }
    }
}

static ferry_status enter(const operation *op)
{
    /* Other queues may use what `enter data create` makes without waiting for this one. */
    const ferry_stream *only_user = op->structured || op->stream->synchronous ? op->stream : NULL;
    FERRY_TRY(ferry_mappings_allocate(op->stream->device, op->first, record_count(op), op->items->serial, only_user));
    EACH_RECORD(record, op) {
        FERRY_TRY(join_parts(op, record));
        FERRY_TRY(resolve(op, record));
    }
    raise_counts(op);
    FERRY_TRY(clear_new(op));
    FERRY_TRY(copy_records(op, FERRY_TO_DEVICE, is_new));
    FERRY_TRY(ferry_attach(op->stream, op->first, record_count(op), op->items->serial));
    note_filling(op);
    EACH_RECORD(record, op)
        EACH_MAPPING_OF(mapping, op, record)
            if (is_new(op, mapping))
                FERRY_TRY(ferry_tentative_watch(op->stream, record, mapping));
    return FERRY_OK;
}

/* ---- Exit and update ---- */

/* Every byte must be present, though not in one piece. */
static ferry_status require_present(const operation *op, const ferry_record *record)
{
    uintptr_t reached = record->begin;
    EACH_MAPPING_OF(mapping, op, record)
        if (mapping->host.begin <= reached)
            reached = mapping->host.end;
    return reached >= record->end ? FERRY_OK : fail_absent(op, record);
}

/* OpenMP moves whatever part is present; in OpenACC a copy of partly present data is an error. */
static ferry_status check_presence(const operation *op)
{
    EACH_RECORD(record, op) {
        bool all_or_nothing = ferry_record_has(record, FERRY_MAP_TO | FERRY_MAP_FROM) &&
                              !ferry_record_has(record, FERRY_MAP_ONE_COUNT | FERRY_MAP_IMPLICIT);
        if (ferry_record_has(record, FERRY_MAP_PRESENT) ||
            (all_or_nothing && ferry_present_find(op->table, record->begin, record->end)))
            FERRY_TRY(require_present(op, record));
    }
    return FERRY_OK;
}

static bool is_ending(const operation *op, const ferry_mapping *mapping)
{
    (void)op;
    return mapping->origin == FERRY_ORIGIN_CLAUSE && mapping->structured == 0 && mapping->dynamic == 0;
}

static ferry_status lower_count(const operation *op, const ferry_record *record, ferry_mapping *mapping)
{
    long *count = count_to_change(op, record, mapping);
    if (count && *count > 0)
        --*count;
    if (ferry_record_has(record, FERRY_MAP_DELETE))
        mapping->dynamic = 0;
    /* Data is not copied out from under a kernel that the program forgot to wait for. */
    if (is_ending(op, mapping) && mapping->last_async_user && ferry_record_has(record, FERRY_MAP_FROM))
        return ferry_stream_follow(op->stream, mapping->last_async_user);
    return FERRY_OK;
}

static void remove_ending(const operation *op, const ferry_record *record)
{
    ferry_mapping *mapping = NULL;
    ferry_interval span = span_of_siblings(record);
    for (uintptr_t at = span.begin; (mapping = ferry_present_find(op->table, at, span.end));) {
        at = mapping->host.end;
        if (!is_ending(op, mapping))
            continue;
        ferry_tools_tell_data(acc_ev_delete, op->stream->device, record->item.name, at - mapping->host.begin,
                              mapping->host.begin, mapping->device.begin);
        ferry_present_remove(op->table, mapping);
    }
}

/* Pointers are detached last: the copy must still skip them, and those in ended mappings need no write. */
static ferry_status leave(const operation *op)
{
    if (!op->structured)
        FERRY_TRY(check_presence(op));
    EACH_RECORD(record, op)
        EACH_COUNTED_BY(mapping, op, record)
    FERRY_TRY(lower_count(op, record, mapping));
    FERRY_TRY(copy_records(op, FERRY_FROM_DEVICE, is_ending));
    EACH_RECORD(record, op)
        remove_ending(op, record);
    return ferry_detach(op->stream, op->first, record_count(op));
}

static ferry_status update(const operation *op)
{
    FERRY_TRY(check_presence(op));
    FERRY_TRY(copy_records(op, FERRY_FROM_DEVICE, NULL));
    return copy_records(op, FERRY_TO_DEVICE, NULL);
}

/* ---- Operations ---- */

static ferry_status operate(ferry_stream *stream, ferry_items *items, bool structured,
                            ferry_status (*action)(const operation *))
{
    if (items->count == items->held)
        return FERRY_OK;
    ferry_device *device = stream->device;
    for (size_t i = items->held; i < items->count; i++)
        FERRY_TRY(check_length(&items->records[i]));
    acc_event_t start = action == enter   ? acc_ev_enter_data_start
                        : action == leave ? acc_ev_exit_data_start
                                          : acc_ev_update_start;
    ferry_tool_event event = {.stream = stream};
    ferry_tools_tell(start, &event);
    pthread_mutex_lock(&device->lock);
    ferry_status status = FERRY_OK;
    if (!structured && action != enter)
        status = ferry_bare_pointers_resolve(&device->present, items, action == leave);
    operation op = {.stream = stream,
                    .table = &device->present,
                    .items = items,
                    .first = ferry_items_sort(items),
                    .stop = items->records + items->count,
                    .structured = structured,
                    .serial = ++device->present.operations};
    if (!items->held)
        items->serial = op.serial;
    if (status == FERRY_OK)
        status = action(&op);
    pthread_mutex_unlock(&device->lock);
    ferry_tools_tell(start + 1, &event);
    if (structured && action == enter)
        items->held = items->count;
    ferry_items_drop_waiting(items);
    return status;
}

ferry_status ferry_data_enter(ferry_stream *stream, ferry_items *items)
{
    return operate(stream, items, false, enter);
}

ferry_status ferry_data_exit(ferry_stream *stream, ferry_items *items)
{
    return operate(stream, items, false, leave);
}

ferry_status ferry_data_update(ferry_stream *stream, ferry_items *items)
{
    return operate(stream, items, false, update);
}

ferry_status ferry_data_hold(ferry_stream *stream, ferry_items *items)
{
    return operate(stream, items, true, enter);
}

ferry_status ferry_data_release(ferry_stream *stream, ferry_items *items)
{
    ferry_items_drop_waiting(items);
    items->held = 0;
    return operate(stream, items, true, leave);
}

ferry_status ferry_data_associate(ferry_device *device, uintptr_t host, uintptr_t address, size_t bytes)
{
    if (!host || !address || !bytes || host + bytes < host)
        return ferry_fail(FERRY_INVALID, "an address is null, or the length is not positive");
    ferry_status status = FERRY_OK;
    pthread_mutex_lock(&device->lock);
    const ferry_mapping *old = ferry_present_find(&device->present, host, host + bytes);
    if (!old)
        ferry_present_add(&device->present, host, host, host + bytes, address - host, NULL)->origin =
            FERRY_ORIGIN_ASSOCIATED;
    else if (old->origin != FERRY_ORIGIN_ASSOCIATED || old->host.begin != host || old->device.begin != address)
        status = ferry_fail(FERRY_INVALID, "the data at %p is already present", (void *)host);
    pthread_mutex_unlock(&device->lock);
    return status;
}

ferry_status ferry_data_disassociate(ferry_device *device, uintptr_t host)
{
    ferry_status status = FERRY_OK;
    pthread_mutex_lock(&device->lock);
    ferry_mapping *mapping = ferry_present_find(&device->present, host, host + 1);
    if (!mapping || mapping->origin != FERRY_ORIGIN_ASSOCIATED || mapping->host.begin != host)
        status = ferry_fail(FERRY_ABSENT, "the program has not mapped the data at %p to its own memory", (void *)host);
    else if (mapping->structured > 0)
        status = ferry_fail(FERRY_BUSY, "a data region still holds the data at %p", (void *)host);
    else
        ferry_present_remove(&device->present, mapping);
    pthread_mutex_unlock(&device->lock);
    return status;
}
