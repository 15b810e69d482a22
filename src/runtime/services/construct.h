/* construct.h: what the runtime keeps for one execution of a directive on an accelerator. */
#ifndef FERRY_CONSTRUCT_H
#define FERRY_CONSTRUCT_H

#include "data/items.h"
#include "device/tools.h"

enum { FERRY_MOST_FETCHED = 16 };

/* The device's value of a scalar. */
typedef struct ferry_fetched {
    const void *variable;
    size_t bytes;
    uint64_t value;
} ferry_fetched;

typedef struct ferry_construct_state {
    ferry_stream *stream;
    ferry_items items;
    bool computes;               /* tools have been told that it started */
    ferry_tool_event compute;    /* as they were */
    ferry_status *first_failure; /* null unless failures are caught */
    /* What the host has read since the construct last launched, moved data or waited. */
    ferry_fetched fetched[FERRY_MOST_FETCHED];
    int fetched_count;
} ferry_construct_state;

/* From now on the construct stores its first failure there, instead of stopping the program, and then does no more. */
void ferry_construct_catch(ferry_construct *construct, ferry_status *first_failure);

/* Due before anything that may change the device's data. */
static inline void ferry_forget_fetched(const ferry_construct *construct)
{
    if (construct->state)
        construct->state->fetched_count = 0;
}

#endif
