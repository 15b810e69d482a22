/* construct.h: what the runtime keeps for one execution of a directive on an accelerator. */
#ifndef FERRY_CONSTRUCT_H
#define FERRY_CONSTRUCT_H

#include "data/items.h"
#include "device/tools.h"

typedef struct ferry_construct_state {
    ferry_stream *stream;
    ferry_items items;
    bool computes;               /* tools have been told that it started */
    ferry_tool_event compute;    /* as they were */
    ferry_status *first_failure; /* null unless failures are caught */
} ferry_construct_state;

/* From now on the construct stores its first failure there, instead of stopping the program, and then does no more. */
void ferry_construct_catch(ferry_construct *construct, ferry_status *first_failure);

#endif
