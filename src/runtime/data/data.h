/* data.h: the data actions of OpenACC 3.3 (2.7.2) and OpenMP 5.2 (5.8.3), on the waiting records of a list.
 * Each is atomic with respect to other threads, and only enqueues its copies. */
#ifndef FERRY_DATA_H
#define FERRY_DATA_H

#include "data/items.h"
#include "data/present.h"

typedef ferry_status ferry_data_action(ferry_stream *stream, ferry_items *items);

ferry_data_action ferry_data_enter, ferry_data_exit, ferry_data_update;
ferry_data_action ferry_data_hold;    /* the records stay in the list, as held */
ferry_data_action ferry_data_release; /* acts on the held records */

/* Makes the program's own device memory the copy of a host range, until it is disassociated. */
ferry_status ferry_data_associate(ferry_device *device, uintptr_t host, uintptr_t address, size_t bytes);
ferry_status ferry_data_disassociate(ferry_device *device, uintptr_t host);

#endif
