/* state.h: what the checker knows of each byte, and the calls between libferry and the part that is linked into the
 * program. Each granule of four bytes has one byte of state, so that most accesses need one load and one comparison. */
#ifndef FERRY_CHECK_STATE_H
#define FERRY_CHECK_STATE_H

#include "check/checker.h"

#include <stdint.h>

enum { FERRY_GRANULE = 4 };

enum {
    FERRY_STATE_INVALID = 0x0f, /* a bit for each byte that does not hold the current value */
    FERRY_STATE_DEVICE = 0x10,  /* memory that kernels may use */
    FERRY_STATE_TWINNED = 0x20, /* another copy relies on this value, so a write must be seen */
    FERRY_STATE_OWNED = 0x40,   /* an asynchronous copy is still to arrive here */
    FERRY_STATE_EDGE = 0x80     /* device memory ends inside the granule */
};

/* A state in each byte of a word. */
#define FERRY_STATES(state) (0x01010101U * (state))
#define FERRY_EXPECT_NOTHING FERRY_STATES(FERRY_STATE_EDGE)

/* The states in which this thread's accesses need no closer look. */
FERRY_API extern _Thread_local uint32_t ferry_checker_expected;

/* Turns the checker on. Returns the states, which an address divided by FERRY_GRANULE indexes. */
FERRY_API uint8_t *ferry_checker_start(void);

enum {
    FERRY_ACCESS_READ = 1 << 0,
    FERRY_ACCESS_WRITE = 1 << 1,
    FERRY_ACCESS_ATOMIC = 1 << 2,
    FERRY_ACCESS_ANYWHERE = 1 << 3, /* by a library that accepts device memory too */
    FERRY_ACCESS_STRUCT = 1 << 4    /* of whole structs, which may have members that were never set */
};

/* Called before the access; `code` is the return address in the program. */
FERRY_API void ferry_checker_access(const volatile void *address, size_t bytes, unsigned how, const void *code);
FERRY_API void ferry_checker_take_step(long step);
FERRY_API void ferry_checker_fence(void);
FERRY_API void ferry_checker_obtained(const void *memory, size_t bytes, const void *code);
/* With `may_keep`, it returns true if the checker will free the memory itself, later. */
FERRY_API bool ferry_checker_freeing(const void *memory, size_t bytes, bool may_keep, const void *code);
/* The lowest address on this thread's stack that has been mapped, and the call that forgets all below `frame`. */
FERRY_API extern _Thread_local uintptr_t ferry_checker_lowest_local;
FERRY_API void ferry_checker_forget_locals(uintptr_t frame);
/* The program has reached a point at which OpenMP's `nowait` constructs may have to be complete. */
FERRY_API void ferry_checker_tasks_done(void);

#endif
