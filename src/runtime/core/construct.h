/* construct.h: what the runtime keeps for one execution of a directive on an accelerator. */
#ifndef FERRY_CONSTRUCT_H
#define FERRY_CONSTRUCT_H

#include "core/items.h"
#include "core/stream.h"

typedef struct ferry_construct_state {
    ferry_stream *stream;
    ferry_items items;
} ferry_construct_state;

#endif
