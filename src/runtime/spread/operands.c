#include "spread/operands.h"

#include "base/entry.h"
#include "data/address.h"
#include "data/data.h"
#include "data/transfer.h"
#include "launch/globals.h"

#include <limits.h>
#include <search.h>
#include <stdlib.h>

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

typedef struct block_entry {
    const ferry_block *block;
    size_t operand;
} block_entry;

static int compare_blocks(const void *a, const void *b)
{
    uintptr_t left = (uintptr_t)((const block_entry *)a)->block, right = (uintptr_t)((const block_entry *)b)->block;
    return (left > right) - (left < right);
}

/* The operand's number, or their count if it is new. A matrix may have a resident operand for each row. */
static size_t number_of(ferry_operands *operands, const ferry_operand *operand)
{
    if (operand->mapping) {
        block_entry *entry = ferry_duplicate(&(block_entry){operand->mapping->block, operands->count}, sizeof *entry);
        const block_entry *known = *(block_entry **)tsearch(entry, &operands->by_block, compare_blocks);
        if (known != entry)
            free(entry);
        return known->operand;
    }
    for (size_t i = 0; i < operands->count; i++) {
        const ferry_operand *known = &operands->all[i];
        if (!known->reduction && !known->mapping && known->extent.begin == operand->extent.begin &&
            known->extent.end == operand->extent.end && known->flags == operand->flags)
            return i;
    }
    return operands->count;
}

static size_t add_operand(ferry_operands *operands, ferry_operand operand)
{
    size_t number = operand.reduction ? operands->count : number_of(operands, &operand);
    if (number == operands->count) {
        operands->all = ferry_grow(operands->all, operands->count, sizeof operand);
        operands->all[operands->count++] = operand;
    }
    return number;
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
    if (!mapping->block || !mapping->block->host_end)
        return ferry_fail(FERRY_INVALID, "'%s' lies in %s", name,
                          mapping->origin == FERRY_ORIGIN_SHARED ? "shared memory"
                          : mapping->block                       ? "a block that 'align' or 'targetptr' has placed"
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
    add_touch(operands, (ferry_touch){.operand = operand,
                                      .iterations = {0, operands->iterations},
                                      .low = (intptr_t)object.begin,
                                      .high = (intptr_t)object.end});
}

static void add_binding(ferry_operands *operands, ferry_binding binding)
{
    for (size_t i = 0; i < operands->binding_count; i++)
        if (operands->bindings[i].slot == binding.slot && operands->bindings[i].is_global == binding.is_global)
            return;
    operands->bindings = ferry_grow(operands->bindings, operands->binding_count, sizeof binding);
    operands->bindings[operands->binding_count++] = binding;
}

static ferry_touch touch_at(uintptr_t value, const ferry_footprint *footprint, ferry_chunk iterations)
{
    return (ferry_touch){.writes = footprint->use == FERRY_USE_WRITE,
                         .iterations = iterations,
                         .low = (intptr_t)value + footprint->low,
                         .low_step = footprint->low_step,
                         .high = (intptr_t)value + footprint->high,
                         .high_step = footprint->high_step};
}

/* Bounds are computed in long. If they lie this far from the data, a subscript has wrapped in a narrower type. */
static bool is_astray(const ferry_touch *touch, ferry_interval data)
{
    double last = (double)(touch->iterations.end - 1);
    double lowest = (double)touch->low + (touch->low_step < 0 ? (double)touch->low_step * last : 0);
    double highest = (double)touch->high + (touch->high_step > 0 ? (double)touch->high_step * last : 0);
    return lowest < (double)data.begin - INT_MAX || highest > (double)data.end + INT_MAX;
}

static ferry_touch touch_of(ferry_operands *operands, const place *found, uintptr_t value,
                            const ferry_footprint *footprint, ferry_chunk iterations)
{
    ferry_touch touch = touch_at(value, footprint, iterations);
    if (footprint->use == FERRY_USE_READ_ANY || footprint->use == FERRY_USE_REDUCE_ANY ||
        is_astray(&touch, found->object))
        touch = (ferry_touch){.writes = touch.writes,
                              .iterations = iterations,
                              .low = (intptr_t)found->object.begin,
                              .high = (intptr_t)found->object.end};
    touch.operand = add_operand(operands, found->operand);
    operands->all[touch.operand].is_written |= touch.writes;
    return touch;
}

/* ---- Stored pointers ---- */

/* Rows that follow each other evenly in one block make one line. `next` is of a single iteration. */
static bool extend(ferry_touch *line, const ferry_touch *next)
{
    long at = next->iterations.begin;
    if (line->operand != next->operand || line->writes != next->writes || line->iterations.end != at)
        return false;
    intptr_t low = next->low + next->low_step * at, high = next->high + next->high_step * at;
    intptr_t low_step = low - (line->low + line->low_step * (at - 1));
    intptr_t high_step = high - (line->high + line->high_step * (at - 1));
    bool is_near = low_step > 0 && low_step < 2 * (high - low);
    if (ferry_chunk_size(line->iterations) == 1 ? !is_near : low_step != line->low_step || high_step != line->high_step)
        return false;
    *line = (ferry_touch){
        line->operand,         line->writes, {line->iterations.begin, at + 1}, low - low_step * at, low_step,
        high - high_step * at, high_step};
    return true;
}

/* The attachment tells where the device's pointer leads, whatever the host's now holds. */
static ferry_status add_link(ferry_operands *operands, ferry_device *home, const place *holder, uintptr_t at,
                             const ferry_footprint *footprint, ferry_chunk iterations)
{
    const char *name = holder->operand.name;
    const ferry_attachment *attachment = ferry_present_find_attachment(&home->present, at, at + 1);
    if (!attachment || !holder->operand.mapping || at < holder->operand.extent.begin ||
        at >= holder->operand.extent.end)
        return ferry_fail(FERRY_ABSENT, "a pointer in '%s' is not attached", name);
    ferry_stored_pointer link = {
        .holder = add_operand(operands, holder->operand), .place = at, .attached = attachment->value};
    if (attachment->value) {
        ferry_mapping *mapping =
            ferry_present_find_on_device(&home->present, attachment->target, attachment->target + 1);
        if (!mapping)
            return ferry_fail(FERRY_ABSENT, "a pointer in '%s' leads to data that is no longer present", name);
        place target = {0};
        FERRY_TRY(resident_place(mapping, name, &target));
        target.operand.name = name;
        link.value = attachment->value - mapping->bias;
        ferry_touch touch = touch_of(operands, &target, link.value, footprint, iterations);
        link.target = touch.operand;
        if (!iterations.begin || !operands->touch_count ||
            !extend(&operands->touches[operands->touch_count - 1], &touch))
            add_touch(operands, touch);
    }
    operands->links = ferry_grow(operands->links, operands->link_count, sizeof link);
    operands->links[operands->link_count++] = link;
    return FERRY_OK;
}

/* An iteration whose row lies outside the table does not follow it. */
static ferry_status add_links(ferry_operands *operands, ferry_device *home, const place *holder,
                              const ferry_footprint *footprint)
{
    ferry_chunk all = {0, operands->iterations};
    uintptr_t at = (uintptr_t)footprint->stored;
    if (!footprint->stored_step)
        return add_link(operands, home, holder, at, footprint, all);
    if (footprint->stored_step == FERRY_ANY_ROW) {
        for (at = holder->object.begin; at < holder->object.end; at += sizeof(void *))
            FERRY_TRY(add_link(operands, home, holder, at, footprint, all));
        return FERRY_OK;
    }
    for (long i = 0; i < all.end; i++, at += (uintptr_t)footprint->stored_step)
        if (at >= holder->object.begin && at < holder->object.end)
            FERRY_TRY(add_link(operands, home, holder, at, footprint, (ferry_chunk){i, i + 1}));
    return FERRY_OK;
}

size_t ferry_links_in_run(const ferry_operands *operands, size_t first)
{
    const ferry_stored_pointer *links = operands->links;
    size_t stop = first + 1;
    while (stop < operands->link_count && links[stop].holder == links[first].holder &&
           links[stop].place == links[stop - 1].place + sizeof(void *))
        stop++;
    return stop - first;
}

ferry_interval ferry_links_place(const ferry_operands *operands, size_t first, size_t count)
{
    return (ferry_interval){operands->links[first].place, operands->links[first].place + count * sizeof(void *)};
}

static ferry_status check_unchanged(const ferry_operands *operands, ferry_device *home, size_t first, size_t count)
{
    const ferry_operand *holder = &operands->all[operands->links[first].holder];
    ferry_interval run = ferry_links_place(operands, first, count);
    FERRY_TRY(ferry_replicas_gather(holder->mapping, run));
    uintptr_t *now = ferry_new(count * sizeof *now);
    ferry_status status = ferry_copy_between(NULL, (uintptr_t)now, home, run.begin + holder->mapping->bias,
                                             count * sizeof *now, holder->name);
    for (size_t i = 0; i < count && status == FERRY_OK; i++)
        if (now[i] != operands->links[first + i].attached)
            status = ferry_fail(FERRY_INVALID, "a pointer in '%s' has changed on the device", holder->name);
    free(now);
    return status;
}

static int by_place(const void *left, const void *right)
{
    const ferry_stored_pointer *a = left, *b = right;
    return (a->place > b->place) - (a->place < b->place);
}

/* Leaves one link for each place, which every chunk reads. */
static ferry_status settle_links(ferry_operands *operands, ferry_device *home)
{
    ferry_stored_pointer *links = operands->links;
    if (!links)
        return FERRY_OK;
    qsort(links, operands->link_count, sizeof *links, by_place);
    size_t kept = 1;
    for (size_t i = 1; i < operands->link_count; i++)
        if (links[i].place != links[kept - 1].place)
            links[kept++] = links[i];
    operands->link_count = kept;
    for (size_t first = 0, count = 0; first < kept; first += count) {
        count = ferry_links_in_run(operands, first);
        FERRY_TRY(check_unchanged(operands, home, first, count));
        read_all(operands, links[first].holder, ferry_links_place(operands, first, count));
    }
    return FERRY_OK;
}

/* ---- Footprints ---- */

static ferry_status narrow_to_reduction(place *found, uintptr_t value, const ferry_footprint *footprint)
{
    ferry_operand *operand = &found->operand;
    ferry_interval item = {value + (uintptr_t)footprint->low, value + (uintptr_t)footprint->high};
    if (footprint->use == FERRY_USE_REDUCE_ANY)
        item = found->object;
    if (!ferry_interval_holds(operand->extent, item))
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
        return add_links(operands, home, &found, footprint);
    if (footprint->use == FERRY_USE_REDUCE || footprint->use == FERRY_USE_REDUCE_ANY)
        FERRY_TRY(narrow_to_reduction(&found, value, footprint));
    ferry_touch touch = touch_of(operands, &found, value, footprint, (ferry_chunk){0, operands->iterations});
    add_touch(operands, touch);
    add_binding(operands, (ferry_binding){.operand = touch.operand, .slot = (size_t)address->slot, .value = value});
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

static ferry_status add_all(ferry_operands *operands, ferry_device *home, const ferry_plan *plan,
                            const ferry_call *call, const ferry_spread *spread)
{
    for (int i = 0; i < spread->footprint_count; i++)
        FERRY_TRY(add_footprint(operands, home, call, &spread->footprints[i]));
    for (size_t i = 0; i < plan->global_count; i++)
        FERRY_TRY(add_global(operands, home, &plan->globals[i]));
    return settle_links(operands, home);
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
    return ferry_operands_judge(operands);
}

void ferry_operands_destroy(ferry_operands *operands)
{
    ferry_items_destroy(&operands->streamed);
    free(operands->all);
    free(operands->touches);
    free(operands->users);
    free(operands->bindings);
    free(operands->links);
    tdestroy(operands->by_block, free);
}
