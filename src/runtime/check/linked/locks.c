/* locks.c: accesses under one of OpenMP's locks do not conflict with each other. */
#include "check/linked/linked.h"

#define NAMING(step, lock) ((step) + (long)((uintptr_t)(lock) / sizeof(int)) * FERRY_STEPS)

#define WRAP_LOCKING(name, step)                     \
    WRAP(name, void, (void *lock))                   \
    {                                                \
        __real_##name(lock);                         \
        ferry_checker_take_step(NAMING(step, lock)); \
    }

#define WRAP_ATTEMPT(name)                                          \
    WRAP(name, int, (void *lock))                                   \
    {                                                               \
        int is_held = __real_##name(lock);                          \
        if (is_held)                                                \
            ferry_checker_take_step(NAMING(FERRY_STEP_LOCK, lock)); \
        return is_held;                                             \
    }

WRAP_LOCKING(omp_set_lock, FERRY_STEP_LOCK)
WRAP_LOCKING(omp_set_nest_lock, FERRY_STEP_LOCK)
WRAP_LOCKING(omp_unset_lock, FERRY_STEP_UNLOCK)
WRAP_LOCKING(omp_unset_nest_lock, FERRY_STEP_UNLOCK)
WRAP_ATTEMPT(omp_test_lock)
WRAP_ATTEMPT(omp_test_nest_lock)
