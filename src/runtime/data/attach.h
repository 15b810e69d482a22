/* attach.h: makes the device's copy of a pointer lead to the device's copy of its data, and undoes that.
 * The caller holds the device's lock. OpenACC 3.3, 2.6.8. */
#ifndef FERRY_ATTACH_H
#define FERRY_ATTACH_H

#include "data/items.h"
#include "data/present.h"

/* A record whose pointer could not be attached forgets it, so that undoing the record detaches nothing.
 * Operation `serial` made the construct's own mappings. On `sim`, a FERRY_MAP_FOLLOWED pointer that still leads to the
 * host is attached to a trap. */
ferry_status ferry_attach(ferry_stream *stream, ferry_record *records, size_t count, uint64_t serial);
/* A pointer whose count reaches zero gets the host's value again. */
ferry_status ferry_detach(ferry_stream *stream, const ferry_record *records, size_t count);
/* Relocates a resident global's pointer, whose initialiser is the host address `value`, to `target`. */
ferry_status ferry_attach_initial(ferry_stream *stream, uintptr_t place, const ferry_mapping *target, uintptr_t value);
/* The contents of `block` have moved by `distance`; the pointers that are attached to them follow. */
ferry_status ferry_attachments_shift(ferry_stream *stream, const ferry_block *block, uintptr_t distance);

#endif
