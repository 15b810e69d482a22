/* repeats.h: recognises a launch that the checker has seen before. Any thread may call.
 * A launch is known by its arguments and by the states of all the memory that they lead to. If one changed no state,
 * another that is known by the same would only find the same, provided that its addresses do not depend on its data. */
#ifndef FERRY_CHECK_REPEATS_H
#define FERRY_CHECK_REPEATS_H

#include "check/state.h"

#include <stdatomic.h>

typedef struct ferry_repeat {
    struct ferry_kernel_history *history;
    const ferry_dispatch *dispatch;
    uint64_t signature; /* 0 if it was not worth taking */
    uint64_t started_at;
    bool is_known;
    atomic_bool was_asked;       /* the kernel has called ferry_checker_repeats */
    atomic_bool is_inconclusive; /* a launch with the same signature might find more */
} ferry_repeat;

/* The calling thread's next launch has these arguments. */
void ferry_repeats_expect(const ferry_call *call);
ferry_repeat ferry_repeat_begin(const ferry_dispatch *dispatch);
/* Once the gangs are done. Later calls do nothing. */
void ferry_repeat_end(ferry_repeat *repeat);

#endif
