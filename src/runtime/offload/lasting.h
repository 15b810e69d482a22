/* lasting.h: device storage for local variables that keep their value from one region to the next.
 * It is in the present table only during a request, because the stack's addresses are reused. Any thread may call. */
#ifndef FERRY_LASTING_H
#define FERRY_LASTING_H

#include "device/device.h"

/* Unless the variable is present, associates it with its storage, which starts as zeros, and sets `is_lent`. The
 * caller then disassociates it. `key` tells apart the variables that have had this address. */
ferry_status ferry_lasting_lend(ferry_stream *stream, const char *key, const ferry_item *variable, bool *is_lent);

#endif
