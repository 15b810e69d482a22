/* present.h: which host byte ranges have a copy on one device, and which pointers in those copies are attached.
 * Ranges never overlap. The table owns its records. The caller holds the device's lock. */
#ifndef FERRY_PRESENT_H
#define FERRY_PRESENT_H

#include "device/device.h"

typedef enum ferry_origin {
    FERRY_ORIGIN_CLAUSE,     /* ends when both counts are zero */
    FERRY_ORIGIN_RESIDENT,   /* a global that is always present */
    FERRY_ORIGIN_ASSOCIATED, /* the program supplied the device memory */
    FERRY_ORIGIN_SHARED      /* a segment of shared memory, which is its own copy */
} ferry_origin;

typedef struct ferry_mapping {
    ferry_range host, device;
    ferry_range base;   /* begins where the program indexes from; in the table only if that is outside `host` */
    uintptr_t bias;     /* added to a host address, gives the device's */
    ferry_block *block; /* null if associated or shared */
    ferry_origin origin;
    long structured, dynamic;
    long pointer_entries;            /* how much of `dynamic` came from items that name a pointer in it */
    bool is_row_table;               /* see FERRY_MAP_ROW_TABLE */
    uint64_t created_by, counted_by; /* serial numbers of operations */
    ferry_stream *last_async_user;
    ferry_stream *filler; /* the queue that gives it its first contents, until those are known to be there */
    uint64_t filled_at;   /* on the device's clock */
} ferry_mapping;

typedef struct ferry_attachment {
    ferry_range place; /* of the host's pointer */
    long count;        /* only while it is above zero do copies leave the pointer alone */
    bool is_relocated; /* the value is its initialiser's, and stays when the count is zero */
    uintptr_t value;   /* of the device's pointer */
    uintptr_t target;  /* a device address in the data that it leads to, which `value` may lie outside; or 0 */
} ferry_attachment;

/* No byte of [begin, end) may be present. The mapping takes over one hold on `block`. */
ferry_mapping *ferry_present_add(ferry_present *table, uintptr_t base, uintptr_t begin, uintptr_t end, uintptr_t bias,
                                 ferry_block *block);
/* Also ends the attachments inside it. */
void ferry_present_remove(ferry_present *table, ferry_mapping *mapping);

/* Gives the mapping other device memory, and takes over one hold on `block`. */
void ferry_present_rebase(ferry_present *table, ferry_mapping *mapping, uintptr_t bias, ferry_block *block);

/* Each look-up gives null if there is nothing. The first two give the lowest mapping that overlaps. */
ferry_mapping *ferry_present_find(const ferry_present *table, uintptr_t begin, uintptr_t end);
ferry_mapping *ferry_present_find_on_device(const ferry_present *table, uintptr_t begin, uintptr_t end);
/* The mapping that is indexed from the pointer, else one that holds it. */
ferry_mapping *ferry_present_find_pointee(const ferry_present *table, uintptr_t pointer);
/* Likewise, or else one that ends at it, although that may be a neighbour's. */
ferry_mapping *ferry_present_find_pointer(const ferry_present *table, uintptr_t pointer);
/* The next mapping that is indexed from `base` without holding it. `previous` is null at first. */
ferry_mapping *ferry_present_next_section(const ferry_present *table, uintptr_t base, const ferry_mapping *previous);
/* The lowest mapping, if every byte is present and they lie on the device as they do on the host. */
ferry_mapping *ferry_present_find_whole(const ferry_present *table, uintptr_t begin, uintptr_t end);
ferry_attachment *ferry_present_find_attachment(const ferry_present *table, uintptr_t begin, uintptr_t end);

ferry_attachment *ferry_present_add_attachment(ferry_present *table, uintptr_t place);
void ferry_present_remove_attachment(ferry_present *table, ferry_attachment *attachment);

/* Visits the mappings that overlap [from, to), none of which may be removed meanwhile. */
#define FERRY_EACH_MAPPING(mapping, table, from, to)                               \
    for (ferry_mapping * (mapping) = ferry_present_find(table, from, to); mapping; \
         (mapping) = ferry_present_find(table, (mapping)->host.end, to))

#endif
