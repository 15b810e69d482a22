/* atomics.c: under -fsanitize=thread, atomic operations become calls. Each is done here with the strongest order. */
#include "check/linked/linked.h"

#define ORDER __ATOMIC_SEQ_CST
#define UPDATE (FERRY_ACCESS_READ | FERRY_ACCESS_WRITE | FERRY_ACCESS_ATOMIC)

#define MODIFY(bits, name, builtin, how)                                                                        \
    ENTRY(uint##bits##_t, __tsan_atomic##bits##_##name, (uint##bits##_t * at, uint##bits##_t value, int order)) \
    {                                                                                                           \
        (void)order;                                                                                            \
        CHECK(at, sizeof *at, how);                                                                             \
        return builtin(at, value, ORDER);                                                                       \
    }

/* The comparison does not count as a read: an atomic write of a real is a loop around it. */
#define COMPARE(bits, name)                                                                                          \
    ENTRY(int, __tsan_atomic##bits##_##name, (uint##bits##_t * at, uint##bits##_t * expected, uint##bits##_t value)) \
    {                                                                                                                \
        CHECK(at, sizeof *at, FERRY_ACCESS_WRITE | FERRY_ACCESS_ATOMIC);                                             \
        return __atomic_compare_exchange_n(at, expected, value, false, ORDER, ORDER);                                \
    }

#define ATOMICS(bits)                                                                     \
    ENTRY(uint##bits##_t, __tsan_atomic##bits##_load, (const uint##bits##_t *at))         \
    {                                                                                     \
        CHECK(at, sizeof *at, FERRY_ACCESS_READ | FERRY_ACCESS_ATOMIC);                   \
        return __atomic_load_n(at, ORDER);                                                \
    }                                                                                     \
    ENTRY(uint##bits##_t, __tsan_atomic##bits##_compare_exchange_val,                     \
          (uint##bits##_t * at, uint##bits##_t expected, uint##bits##_t value))           \
    {                                                                                     \
        CHECK(at, sizeof *at, FERRY_ACCESS_WRITE | FERRY_ACCESS_ATOMIC);                  \
        __atomic_compare_exchange_n(at, &expected, value, false, ORDER, ORDER);           \
        return expected;                                                                  \
    }                                                                                     \
    COMPARE(bits, compare_exchange_strong)                                                \
    COMPARE(bits, compare_exchange_weak)                                                  \
    MODIFY(bits, store, __atomic_exchange_n, FERRY_ACCESS_WRITE | FERRY_ACCESS_ATOMIC)    \
    MODIFY(bits, exchange, __atomic_exchange_n, FERRY_ACCESS_WRITE | FERRY_ACCESS_ATOMIC) \
    MODIFY(bits, fetch_add, __atomic_fetch_add, UPDATE)                                   \
    MODIFY(bits, fetch_sub, __atomic_fetch_sub, UPDATE)                                   \
    MODIFY(bits, fetch_and, __atomic_fetch_and, UPDATE)                                   \
    MODIFY(bits, fetch_or, __atomic_fetch_or, UPDATE)                                     \
    MODIFY(bits, fetch_xor, __atomic_fetch_xor, UPDATE)                                   \
    MODIFY(bits, fetch_nand, __atomic_fetch_nand, UPDATE)

ATOMICS(8)
ATOMICS(16)
ATOMICS(32)
ATOMICS(64)

ENTRY(void, __tsan_atomic_thread_fence, (void))
{
    ferry_checker_fence();
    __atomic_thread_fence(ORDER);
}

ENTRY(void, __tsan_atomic_signal_fence, (void))
{
    __atomic_signal_fence(ORDER);
}
