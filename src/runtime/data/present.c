#include "data/present.h"

#include "base/entry.h"
#include "check/checker.h"
#include "data/replicas.h"

#include <stdlib.h>

static bool has_outside_base(const ferry_mapping *mapping)
{
    return mapping->base.begin < mapping->host.begin || mapping->base.begin >= mapping->host.end;
}

ferry_mapping *ferry_present_add(ferry_present *table, uintptr_t base, uintptr_t begin, uintptr_t end, uintptr_t bias,
                                 ferry_block *block)
{
    ferry_mapping *mapping = ferry_new(sizeof *mapping);
    *mapping = (ferry_mapping){.host = {.begin = begin, .end = end},
                               .device = {.begin = begin + bias, .end = end + bias},
                               .base = {.begin = base ? base : begin},
                               .bias = bias,
                               .block = block};
    ferry_range_map_insert(&table->by_host, &mapping->host);
    ferry_range_map_insert(&table->by_device, &mapping->device);
    if (has_outside_base(mapping))
        ferry_range_map_insert(&table->by_base, &mapping->base);
    if (ferry_checking)
        ferry_checker_mapped(mapping);
    return mapping;
}

static void release_memory(ferry_present *table, ferry_mapping *mapping)
{
    if (ferry_checking)
        ferry_checker_unmapped(mapping);
    ferry_range_map_remove(&table->by_device, &mapping->device);
    if (ferry_mapping_replicas(mapping) && mapping->block->holders == 1)
        ferry_replicas_destroy(mapping->block->replicas);
    ferry_block_release(mapping->block);
}

void ferry_present_rebase(ferry_present *table, ferry_mapping *mapping, uintptr_t bias, ferry_block *block)
{
    release_memory(table, mapping);
    mapping->bias = bias;
    mapping->block = block;
    mapping->device = (ferry_range){.begin = mapping->host.begin + bias, .end = mapping->host.end + bias};
    ferry_range_map_insert(&table->by_device, &mapping->device);
    if (ferry_checking)
        ferry_checker_mapped(mapping);
}

void ferry_present_remove(ferry_present *table, ferry_mapping *mapping)
{
    release_memory(table, mapping);
    ferry_attachment *attachment = NULL;
    while ((attachment = ferry_present_find_attachment(table, mapping->host.begin, mapping->host.end)))
        ferry_present_remove_attachment(table, attachment);
    ferry_range_map_remove(&table->by_host, &mapping->host);
    if (has_outside_base(mapping))
        ferry_range_map_remove(&table->by_base, &mapping->base);
    free(mapping);
}

ferry_mapping *ferry_present_find(const ferry_present *table, uintptr_t begin, uintptr_t end)
{
    return FERRY_OWNER(ferry_range_map_overlap(&table->by_host, begin, end), ferry_mapping, host);
}

ferry_mapping *ferry_present_find_on_device(const ferry_present *table, uintptr_t begin, uintptr_t end)
{
    return FERRY_OWNER(ferry_range_map_overlap(&table->by_device, begin, end), ferry_mapping, device);
}

ferry_mapping *ferry_present_next_section(const ferry_present *table, uintptr_t base, const ferry_mapping *previous)
{
    ferry_range *next = previous ? ferry_range_map_next(&table->by_base, &previous->base)
                                 : ferry_range_map_at_or_after(&table->by_base, base);
    return next && next->begin == base ? FERRY_OWNER(next, ferry_mapping, base) : NULL;
}

ferry_mapping *ferry_present_find_pointee(const ferry_present *table, uintptr_t pointer)
{
    ferry_mapping *holder = ferry_present_find(table, pointer, pointer + 1);
    ferry_mapping *section =
        holder && holder->base.begin == pointer ? NULL : ferry_present_next_section(table, pointer, NULL);
    return section ? section : holder;
}

ferry_mapping *ferry_present_find_pointer(const ferry_present *table, uintptr_t pointer)
{
    ferry_mapping *pointee = ferry_present_find_pointee(table, pointer);
    return pointee ? pointee : ferry_present_find(table, pointer - 1, pointer);
}

ferry_mapping *ferry_present_find_whole(const ferry_present *table, uintptr_t begin, uintptr_t end)
{
    ferry_mapping *first = ferry_present_find(table, begin, end);
    const ferry_mapping *part = first;
    while (part && part->host.begin <= begin && part->bias == first->bias) {
        begin = part->host.end;
        if (begin >= end)
            return first;
        part = ferry_present_find(table, begin, end);
    }
    return NULL;
}

ferry_attachment *ferry_present_find_attachment(const ferry_present *table, uintptr_t begin, uintptr_t end)
{
    return FERRY_OWNER(ferry_range_map_overlap(&table->attachments, begin, end), ferry_attachment, place);
}

ferry_attachment *ferry_present_add_attachment(ferry_present *table, uintptr_t place)
{
    ferry_attachment *attachment = ferry_new(sizeof *attachment);
    attachment->place = (ferry_range){.begin = place, .end = place + sizeof(void *)};
    ferry_range_map_insert(&table->attachments, &attachment->place);
    return attachment;
}

void ferry_present_remove_attachment(ferry_present *table, ferry_attachment *attachment)
{
    ferry_range_map_remove(&table->attachments, &attachment->place);
    free(attachment);
}
