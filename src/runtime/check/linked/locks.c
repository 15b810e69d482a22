/* locks.c: what a kernel does while it holds one of OpenMP's locks conflicts with nothing. */
#include "check/linked/linked.h"

#define WRAP_LOCKING(name, step)       \
    WRAP(name, void, (void *lock))     \
    {                                  \
        __real_##name(lock);           \
        ferry_checker_take_step(step); \
    }

#define WRAP_ATTEMPT(name)                                 \
    WRAP(name, int, (void *lock))                          \
    {                                                      \
        int is_held = __real_##name(lock);                 \
        if (is_held)                                       \
            ferry_checker_take_step(FERRY_STEP_EXCLUSIVE); \
        return is_held;                                    \
    }

WRAP_LOCKING(omp_set_lock, FERRY_STEP_EXCLUSIVE)
WRAP_LOCKING(omp_set_nest_lock, FERRY_STEP_EXCLUSIVE)
WRAP_LOCKING(omp_unset_lock, FERRY_STEP_EXCLUSIVE_END)
WRAP_LOCKING(omp_unset_nest_lock, FERRY_STEP_EXCLUSIVE_END)
WRAP_ATTEMPT(omp_test_lock)
WRAP_ATTEMPT(omp_test_nest_lock)
