#include "spread/operands.h"

#include "base/entry.h"
#include "data/address.h"
#include "data/data.h"
#include "data/transfer.h"
#include "launch/globals.h"

#include <limits.h>
#include <stdlib.h>

enum { KEPT_PARTS = 8 }; /* streamed data is kept if one iteration reads such a part of all that the loop does */

/* ---- Items ---- */

static bool is_dense(const ferry_record *record)
{
    size_t bytes = record->item.bytes;
    for (int i = 0; i < record->item.rank; i++)
        bytes *= record->item.strides[i].count;
    return record->begin < record->end && bytes == record->end - record->begin;
}

static bool is_plain_copy(const ferry_present *table, const ferry_record *record)
{
    return is_dense(record) && record->item.bytes <= PTRDIFF_MAX && !record->item.struct_bytes &&
           !ferry_record_has(record, FERRY_MAP_PRESENT | FERRY_MAP_NO_CREATE | FERRY_MAP_ZERO | FERRY_MAP_TENTATIVE) &&
           !ferry_present_find(table, record->begin, record->end);
}

/* Items that would share a mapping, or a pointer, can be streamed only if they are the same bytes. */
static bool can_stream(const ferry_present *table, const ferry_items *items, const ferry_record *record)
{
    for (const ferry_record *other = items->records; other < items->records + items->count; other++) {
        bool meets = other->begin < other->end && ((other->begin < record->end && record->begin < other->end) ||
                                                   other->item.base == record->item.base);
        if (meets && (other->begin != record->begin || other->end != record->end || !is_plain_copy(table, other)))
            return false;
    }
    return record->begin < record->end;
}

ferry_status ferry_operands_hold(ferry_operands *operands, ferry_stream *stream, ferry_items *items)
{
    ferry_items others = {0};
    pthread_mutex_lock(&stream->device->lock);
    for (const ferry_record *record = items->records; record < items->records + items->count; record++)
        ferry_items_add(can_stream(&stream->device->present, items, record) ? &operands->streamed : &others,
                        &record->item);
    pthread_mutex_unlock(&stream->device->lock);
    ferry_items_destroy(items);
    *items = others;
    return ferry_data_hold(stream, items);
}

/* ---- Operands ---- */

static size_t add_operand(ferry_operands *operands, ferry_operand operand)
{
    for (size_t i = 0; i < operands->count && !operand.reduction; i++) {
        const ferry_operand *known = &operands->all[i];
        if (!known->reduction && known->extent.begin == operand.extent.begin &&
            known->extent.end == operand.extent.end && known->flags == operand.flags &&
            !known->mapping == !operand.mapping)
            return i;
    }
    operands->all = ferry_grow(operands->all, operands->count, sizeof operand);
    operands->all[operands->count] = operand;
    return operands->count++;
}

/* Where some data is, before it is known how the loop uses it. */
typedef struct place {
    ferry_operand operand;
    ferry_interval object; /* the part of it that one pointer reaches */
} place;

static bool find_streamed(const ferry_items *items, uintptr_t address, bool is_base, place *out)
{
    *out = (place){0};
    for (const ferry_record *record = items->records; record < items->records + items->count; record++) {
        if (is_base ? (uintptr_t)record->item.base != address : address < record->begin || address >= record->end)
            continue;
        out->object = out->operand.extent = (ferry_interval){record->begin, record->end};
        out->operand.flags |= record->item.flags & (FERRY_MAP_TO | FERRY_MAP_FROM);
        if (ferry_record_has(record, FERRY_MAP_READ_ONLY))
            out->operand.flags &= ~(unsigned)FERRY_MAP_FROM;
    }
    return out->object.end != 0;
}

static place host_place(const void *begin, size_t bytes)
{
    ferry_interval extent = {(uintptr_t)begin, (uintptr_t)begin + bytes};
    return (place){.operand = {.extent = extent, .flags = FERRY_MAP_TO}, .object = extent};
}

static ferry_status resident_place(ferry_mapping *mapping, const char *name, place *out)
{
    if (!mapping)
        return ferry_fail(FERRY_ABSENT, "no data clause gives the extent of '%s'", name);
    if (!mapping->block)
        return ferry_fail(FERRY_INVALID, "'%s' lies in %s", name,
                          mapping->origin == FERRY_ORIGIN_SHARED ? "shared memory"
                                                                 : "device memory that the program supplied");
    *out = (place){.operand = {.extent = {mapping->block->host_begin, mapping->block->host_end},
                               .mapping = mapping,
                               .is_kept = true},
                   .object = {mapping->host.begin, mapping->host.end}};
    return FERRY_OK;
}

static ferry_status find_place(const ferry_operands *operands, ferry_device *home, const ferry_address *address,
                               uintptr_t value, place *out)
{
    if (address->rule == FERRY_ADDRESS_SNAPSHOT) {
        *out = host_place(address->anchor, address->bytes);
        return FERRY_OK;
    }
    bool is_anchored = address->rule == FERRY_ADDRESS_MAPPED;
    uintptr_t anchor = is_anchored || address->anchor ? (uintptr_t)address->anchor : value;
    bool goes_by_value = !is_anchored && anchor == value;
    if (goes_by_value && find_streamed(&operands->streamed, value, true, out))
        return FERRY_OK;
    uintptr_t translated = value;
    ferry_mapping *mapping = NULL;
    ferry_address_translate(home, address, &translated, &mapping);
    if ((!mapping || (goes_by_value && mapping->base.begin != value)) &&
        find_streamed(&operands->streamed, anchor, false, out))
        return FERRY_OK;
    FERRY_TRY(resident_place(mapping, address->name, out));
    /* The same address reaches the array's other sections, and a struct's flexible member. */
    FERRY_EACH_MAPPING(part, &home->present, out->operand.extent.begin, out->operand.extent.end)
        if (mapping && part->block == mapping->block && part->base.begin == mapping->base.begin)
            out->object = ferry_interval_hull(out->object, (ferry_interval){part->host.begin, part->host.end});
    if (is_anchored)
        out->object = ferry_interval_hull(
            out->object, (ferry_interval){(uintptr_t)address->anchor, (uintptr_t)address->anchor + address->bytes});
    return FERRY_OK;
}

static void add_touch(ferry_operands *operands, ferry_touch touch)
{
    operands->touches = ferry_grow(operands->touches, operands->touch_count, sizeof touch);
    operands->touches[operands->touch_count++] = touch;
}

static void read_all(ferry_operands *operands, size_t operand, ferry_interval object)
{
    add_touch(operands, (ferry_touch){.operand = operand, .low = (intptr_t)object.begin, .high = (intptr_t)object.end});
}

static void add_binding(ferry_operands *operands, ferry_binding binding)
{
    for (size_t i = 0; i < operands->binding_count; i++)
        if (operands->bindings[i].slot == binding.slot && operands->bindings[i].is_global == binding.is_global)
            return;
    operands->bindings = ferry_grow(operands->bindings, operands->binding_count, sizeof binding);
    operands->bindings[operands->binding_count++] = binding;
}

static ferry_touch touch_at(uintptr_t value, const ferry_footprint *footprint)
{
    return (ferry_touch){.writes = footprint->use == FERRY_USE_WRITE,
                         .low = (intptr_t)value + footprint->low,
                         .low_step = footprint->low_step,
                         .high = (intptr_t)value + footprint->high,
                         .high_step = footprint->high_step};
}

/* Bounds are computed in long. If they lie this far from the data, a subscript has wrapped in a narrower type. */
static bool is_astray(const ferry_touch *touch, ferry_interval data, long iterations)
{
    double last = (double)(iterations - 1);
    double lowest = (double)touch->low + (touch->low_step < 0 ? (double)touch->low_step * last : 0);
    double highest = (double)touch->high + (touch->high_step > 0 ? (double)touch->high_step * last : 0);
    return lowest < (double)data.begin - INT_MAX || highest > (double)data.end + INT_MAX;
}

/* Returns the operand. */
static size_t add_use(ferry_operands *operands, const place *found, uintptr_t value, const ferry_footprint *footprint)
{
    ferry_touch touch = touch_at(value, footprint);
    if (footprint->use == FERRY_USE_READ_ANY || is_astray(&touch, found->object, operands->iterations))
        touch = (ferry_touch){
            .writes = touch.writes, .low = (intptr_t)found->object.begin, .high = (intptr_t)found->object.end};
    touch.operand = add_operand(operands, found->operand);
    operands->all[touch.operand].is_written |= touch.writes;
    add_touch(operands, touch);
    return touch.operand;
}

static ferry_status check_unchanged(ferry_device *home, const ferry_operand *holder, uintptr_t at, uintptr_t attached)
{
    uintptr_t now = attached;
    if (!holder->mapping)
        return FERRY_OK;
    FERRY_TRY(ferry_replicas_gather(holder->mapping, (ferry_interval){at, at + sizeof now}));
    FERRY_TRY(ferry_copy_between(NULL, (uintptr_t)&now, home, at + holder->mapping->bias, sizeof now, holder->name));
    return now == attached ? FERRY_OK
                           : ferry_fail(FERRY_INVALID, "a pointer in '%s' has changed on the device", holder->name);
}

/* The attachment tells where the device's pointer leads, whatever the host's now holds. */
static ferry_status add_link(ferry_operands *operands, ferry_device *home, const place *holder,
                             const ferry_footprint *footprint)
{
    uintptr_t at = (uintptr_t)footprint->stored;
    const char *name = holder->operand.name;
    const ferry_attachment *attachment = ferry_present_find_attachment(&home->present, at, at + 1);
    if (!attachment || at < holder->operand.extent.begin || at >= holder->operand.extent.end)
        return ferry_fail(FERRY_ABSENT, "a pointer in '%s' is not attached", name);
    FERRY_TRY(check_unchanged(home, &holder->operand, at, attachment->value));
    if (!attachment->value)
        return FERRY_OK;
    ferry_mapping *mapping = ferry_present_find_on_device(&home->present, attachment->target, attachment->target + 1);
    if (!mapping)
        return ferry_fail(FERRY_ABSENT, "a pointer in '%s' leads to data that is no longer present", name);
    place target = {0};
    FERRY_TRY(resident_place(mapping, name, &target));
    target.operand.name = name;
    ferry_stored_pointer link = {
        .holder = add_operand(operands, holder->operand), .place = at, .value = attachment->value - mapping->bias};
    link.target = add_use(operands, &target, link.value, footprint);
    read_all(operands, link.holder, (ferry_interval){at, at + sizeof(void *)});
    for (size_t i = 0; i < operands->link_count; i++)
        if (operands->links[i].place == at)
            return FERRY_OK;
    operands->links = ferry_grow(operands->links, operands->link_count, sizeof link);
    operands->links[operands->link_count++] = link;
    return FERRY_OK;
}

static ferry_status narrow_to_reduction(ferry_operand *operand, uintptr_t value, const ferry_footprint *footprint)
{
    ferry_interval item = {value + (uintptr_t)footprint->low, value + (uintptr_t)footprint->high};
    if (ferry_interval_bytes(ferry_interval_common(item, operand->extent)) != ferry_interval_bytes(item))
        return ferry_fail(FERRY_PARTIAL, "only part of '%s' is mapped", operand->name);
    operand->extent = item;
    operand->reduction = footprint;
    operand->is_kept = false;
    return FERRY_OK;
}

static ferry_status add_footprint(ferry_operands *operands, ferry_device *home, const ferry_call *call,
                                  const ferry_footprint *footprint)
{
    const ferry_address *address = &call->addresses[footprint->address];
    uintptr_t value = ferry_call_word(call, address);
    if (!value || (address->rule == FERRY_ADDRESS_MAPPED && !address->bytes))
        return FERRY_OK;
    if (footprint->use == FERRY_USE_WRITE_ANY)
        return ferry_fail(FERRY_INVALID, "a size in a subscript of '%s' is negative", address->name);
    place found = {0};
    FERRY_TRY(find_place(operands, home, address, value, &found));
    found.operand.name = address->name;
    if (footprint->stored)
        return add_link(operands, home, &found, footprint);
    if (footprint->use == FERRY_USE_REDUCE)
        FERRY_TRY(narrow_to_reduction(&found.operand, value, footprint));
    size_t operand = add_use(operands, &found, value, footprint);
    add_binding(operands, (ferry_binding){.operand = operand, .slot = (size_t)address->slot, .value = value});
    return FERRY_OK;
}

/* The compiler has made sure that the functions which the loop calls only read them. */
static ferry_status add_global(ferry_operands *operands, const ferry_device *home, const ferry_used_global *used)
{
    const ferry_global *global = &used->global;
    ferry_mapping *mapping = ferry_globals_find(home, global);
    place found = {0};
    if (mapping || !global->bytes)
        FERRY_TRY(resident_place(mapping, global->name, &found));
    else if (!find_streamed(&operands->streamed, (uintptr_t)global->address, true, &found))
        found = host_place(global->address, global->bytes);
    found.operand.name = global->name;
    size_t operand = add_operand(operands, found.operand);
    read_all(operands, operand, found.object);
    add_binding(operands, (ferry_binding){operand, used->slot, (uintptr_t)global->address, true});
    return FERRY_OK;
}

/* ---- Slices ---- */

static ferry_interval slice_of(const ferry_operands *operands, const ferry_touch *touch, ferry_chunk chunk)
{
    intptr_t low = touch->low + touch->low_step * (touch->low_step < 0 ? chunk.end - 1 : chunk.begin);
    intptr_t high = touch->high + touch->high_step * (touch->high_step < 0 ? chunk.begin : chunk.end - 1);
    ferry_interval slice = {low < 0 ? 0 : (uintptr_t)low, high < 0 ? 0 : (uintptr_t)high};
    return ferry_interval_common(slice, operands->all[touch->operand].extent);
}

#define EACH_TOUCH(touch, operands)                                                                                 \
    for (const ferry_touch *(touch) = (operands)->touches; (touch) < (operands)->touches + (operands)->touch_count; \
         (touch)++)

void ferry_operand_slices(const ferry_operands *operands, size_t operand, ferry_chunk chunk, bool only_written,
                          ferry_intervals *out)
{
    EACH_TOUCH(touch, operands)
    if (touch->operand == operand && (touch->writes || !only_written))
        ferry_intervals_add(out, slice_of(operands, touch, chunk));
}

ferry_interval ferry_operand_hull(const ferry_operands *operands, size_t operand, ferry_chunk chunk, bool only_written)
{
    ferry_interval hull = {0};
    EACH_TOUCH(touch, operands)
    if (touch->operand == operand && (touch->writes || !only_written))
        hull = ferry_interval_hull(hull, slice_of(operands, touch, chunk));
    return hull;
}

double ferry_operands_resident_bytes(const ferry_operands *operands)
{
    double bytes = 0;
    for (size_t i = 0; i < operands->count; i++) {
        ferry_intervals moving = {0};
        EACH_TOUCH(touch, operands)
        if (touch->operand == i && operands->all[i].mapping && (touch->low_step || touch->high_step))
            ferry_intervals_add(&moving, slice_of(operands, touch, (ferry_chunk){0, operands->iterations}));
        FERRY_EACH_INTERVAL(run, &moving)
            bytes += (double)ferry_interval_bytes(*run);
        ferry_intervals_clear(&moving);
    }
    return bytes / (double)operands->iterations;
}

/* ---- Safety ---- */

/* Whether `a` in each iteration ends before `b` in any later one begins. Both are lines, so their ends decide. */
static bool stays_below(const ferry_touch *a, const ferry_touch *b, long iterations)
{
    long last = iterations - 2;
    return b->low_step >= 0 && a->high <= b->low + b->low_step &&
           a->high + a->high_step * last <= b->low + b->low_step * (last + 1);
}

static ferry_touch mirrored(const ferry_touch *touch)
{
    return (ferry_touch){
        .low = -touch->high, .low_step = -touch->high_step, .high = -touch->low, .high_step = -touch->low_step};
}

/* Whether what one chunk writes through `a` is apart from what any later one writes through `b`. */
static bool is_apart(const ferry_operands *operands, const ferry_touch *a, const ferry_touch *b)
{
    ferry_chunk whole = {0, operands->iterations};
    ferry_touch a_mirrored = mirrored(a);
    ferry_touch b_mirrored = mirrored(b);
    return operands->iterations < 2 ||
           !ferry_interval_bytes(ferry_interval_common(slice_of(operands, a, whole), slice_of(operands, b, whole))) ||
           stays_below(a, b, operands->iterations) || stays_below(&a_mirrored, &b_mirrored, operands->iterations);
}

static ferry_status check_writes(const ferry_operands *operands)
{
    EACH_TOUCH(a, operands)
    EACH_TOUCH(b, operands)
    if (a->writes && b->writes && !is_apart(operands, a, b))
        return ferry_fail(FERRY_INVALID, "the parts of '%s' that its iterations write may overlap",
                          operands->all[a->operand].name);
    return FERRY_OK;
}

/* A slice that changed hands would take one device's address to another. */
static ferry_status check_links(const ferry_operands *operands)
{
    EACH_TOUCH(touch, operands)
    {
        ferry_interval slice = slice_of(operands, touch, (ferry_chunk){0, operands->iterations});
        for (size_t i = 0; i < operands->link_count && touch->writes; i++)
            if (slice.begin <= operands->links[i].place && operands->links[i].place < slice.end)
                return ferry_fail(FERRY_INVALID, "it writes '%s' around a pointer that it follows",
                                  operands->all[touch->operand].name);
    }
    return FERRY_OK;
}

static void choose_kept(ferry_operands *operands)
{
    ferry_chunk whole = {0, operands->iterations};
    ferry_chunk middle = {whole.end / 2, whole.end / 2 + 1};
    EACH_TOUCH(touch, operands)
    {
        ferry_operand *operand = &operands->all[touch->operand];
        size_t all_bytes = ferry_interval_bytes(ferry_operand_hull(operands, touch->operand, whole, false));
        size_t bytes = ferry_interval_bytes(slice_of(operands, touch, middle));
        bool is_reread = bytes > (size_t)labs(touch->low_step) * 2;
        operand->is_kept |= !operand->reduction && is_reread && bytes >= all_bytes / KEPT_PARTS;
    }
}

static ferry_status add_all(ferry_operands *operands, ferry_device *home, const ferry_plan *plan,
                            const ferry_call *call, const ferry_spread *spread)
{
    for (int i = 0; i < spread->footprint_count; i++)
        FERRY_TRY(add_footprint(operands, home, call, &spread->footprints[i]));
    for (size_t i = 0; i < plan->global_count; i++)
        FERRY_TRY(add_global(operands, home, &plan->globals[i]));
    return FERRY_OK;
}

ferry_status ferry_operands_find(ferry_operands *operands, ferry_device *home, const ferry_plan *plan,
                                 const ferry_call *call, const ferry_spread *spread)
{
    operands->iterations = spread->count;
    if (plan->code_flags & FERRY_CODE_LOADS_POINTERS)
        FERRY_TRY(ferry_streams_wait(home)); /* a queued kernel may change them */
    pthread_mutex_lock(&home->lock);
    ferry_status status = add_all(operands, home, plan, call, spread);
    pthread_mutex_unlock(&home->lock);
    FERRY_TRY(status);
    choose_kept(operands);
    FERRY_TRY(check_links(operands));
    return check_writes(operands);
}

void ferry_operands_destroy(ferry_operands *operands)
{
    ferry_items_destroy(&operands->streamed);
    free(operands->all);
    free(operands->touches);
    free(operands->bindings);
    free(operands->links);
}
