/* shadow.h: changes to the states, and why each invalid byte is so. Any thread may call.
 * Code that is not instrumented, such as libc's, writes unseen. So an invalid byte's value is kept, and the byte counts
 * as invalid only while it still has that value. */
#ifndef FERRY_CHECK_SHADOW_H
#define FERRY_CHECK_SHADOW_H

#include "check/state.h"

typedef enum ferry_cause_kind {
    FERRY_NEVER_WRITTEN,
    FERRY_HOST_WROTE,       /* at `code` */
    FERRY_DEVICE_WROTE,     /* at `code`, or else by a copy at `site` */
    FERRY_COPIED_UNWRITTEN, /* at `site` */
    FERRY_COPIED_STALE,     /* at `site`, over what `code` had written */
    FERRY_NOT_REFLECTED     /* the owner changed it in the loop at `site` */
} ferry_cause_kind;

typedef struct ferry_cause {
    ferry_cause_kind kind;
    const void *code;
    ferry_site site;
} ferry_cause;

typedef uint16_t ferry_cause_id; /* 0 is FERRY_NEVER_WRITTEN */

extern uint8_t *ferry_states;

static inline uint8_t *ferry_state_of(uintptr_t address)
{
    return &ferry_states[address / FERRY_GRANULE];
}

/* Zeroed memory that costs nothing until it is touched. Stops the program if there is no room for it. */
void *ferry_shadow_reserve(size_t bytes);
void ferry_shadow_start(void);

ferry_cause_id ferry_cause_intern(const ferry_cause *cause);
const ferry_cause *ferry_cause_at(uintptr_t address);

/* These act on every granule that [begin, end) touches. */
void ferry_shadow_reset(uintptr_t begin, uintptr_t end);
void ferry_shadow_set(uintptr_t begin, uintptr_t end, unsigned flags);
void ferry_shadow_clear(uintptr_t begin, uintptr_t end, unsigned flags);
/* Keeps the cause of a write to valid bytes that have no other copy yet. */
void ferry_shadow_note(uintptr_t begin, uintptr_t end, ferry_cause_id cause);

/* These act on exactly those bytes. The first fills them with junk, and opens them to kernels. */
void ferry_shadow_open(uintptr_t begin, uintptr_t end);
void ferry_shadow_validate(uintptr_t begin, uintptr_t end);
void ferry_shadow_invalidate(uintptr_t begin, uintptr_t end, ferry_cause_id cause);

/* The first address in [begin, end) whose granule has one of the flags, or `end`. */
uintptr_t ferry_shadow_find(uintptr_t begin, uintptr_t end, unsigned flags);
/* The first run of invalid bytes with one cause in [*begin, end). Returns its end, which is *begin if there is none. */
uintptr_t ferry_shadow_invalid_run(uintptr_t *begin, uintptr_t end);

#endif
