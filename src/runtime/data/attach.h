/* attach.h: makes the device's copy of a pointer lead to the device's copy of its data, and undoes that.
 * The caller holds the device's lock. OpenACC 3.3, 2.6.8. */
#ifndef FERRY_ATTACH_H
#define FERRY_ATTACH_H

#include "data/items.h"
#include "device/device.h"

/* A record whose pointer could not be attached forgets it, so that undoing the record detaches nothing.
 * An implicit attachment is made only in a mapping that operation `serial` created. */
ferry_status ferry_attach(ferry_stream *stream, ferry_record *records, size_t count, uint64_t serial);
/* A pointer whose count reaches zero gets the host's value again. */
ferry_status ferry_detach(ferry_stream *stream, const ferry_record *records, size_t count);

#endif
