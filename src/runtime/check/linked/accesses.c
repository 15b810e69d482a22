/* accesses.c: what gcc and clang call, under -fsanitize=thread, before each load and store. */
#include "check/linked/linked.h"

static const uint8_t *states;

ENTRY(void, __tsan_init, (void))
{
    states = ferry_checker_start();
}

/* The compiler calls it from a constructor, but some of Ferry's run earlier than that. */
__attribute__((used, section(".init_array.00000"))) static void (*const start_first)(void) = __tsan_init;

/* For aligned accesses. Any number of copies may share a value that is only read. */
#define ACCESS(name, bytes, states_type, how, ignored)                                                     \
    __attribute__((aligned(64))) ENTRY(void, name, (const void *address))                                  \
    {                                                                                                      \
        states_type found;                                                                                 \
        __builtin_memcpy(&found, &states[(uintptr_t)address / FERRY_GRANULE], sizeof found);               \
        if (__builtin_expect((states_type)((found & ~FERRY_STATES(ignored)) ^ ferry_checker_expected), 0)) \
            CHECK(address, bytes, how);                                                                    \
    }

#define READ_OF(bytes) (FERRY_ACCESS_READ | ((bytes) > 8 ? FERRY_ACCESS_STRUCT : 0))

#define ACCESSES(bytes, states_type)                                                    \
    ACCESS(__tsan_read##bytes, bytes, states_type, READ_OF(bytes), FERRY_STATE_TWINNED) \
    ACCESS(__tsan_write##bytes, bytes, states_type, FERRY_ACCESS_WRITE, 0)              \
    ENTRY(void, __tsan_unaligned_read##bytes, (const void *address))                    \
    {                                                                                   \
        CHECK(address, bytes, READ_OF(bytes));                                          \
    }                                                                                   \
    ENTRY(void, __tsan_unaligned_write##bytes, (const void *address))                   \
    {                                                                                   \
        CHECK(address, bytes, FERRY_ACCESS_WRITE);                                      \
    }

ACCESSES(1, uint8_t)
ACCESSES(2, uint8_t)
ACCESSES(4, uint8_t)
ACCESSES(8, uint16_t)
ACCESSES(16, uint32_t)

ENTRY(void, __tsan_read_range, (const void *address, size_t bytes))
{
    CHECK(address, bytes, FERRY_ACCESS_READ | FERRY_ACCESS_STRUCT);
}

ENTRY(void, __tsan_write_range, (const void *address, size_t bytes))
{
    CHECK(address, bytes, FERRY_ACCESS_WRITE);
}

/* As a function starts or ends, nothing lives below its frame pointer, which this function has saved. */
ENTRY(void, __tsan_func_exit, (void))
{
    uintptr_t frame = *(const uintptr_t *)__builtin_frame_address(0);
    if (__builtin_expect(frame > ferry_checker_lowest_local, 0))
        ferry_checker_forget_locals(frame);
}

void __tsan_func_entry(void) __attribute__((alias("__tsan_func_exit")));

void ferry_checker_step(long step)
{
    if (ferry_checker_expected == FERRY_EXPECT_NOTHING)
        ferry_checker_take_step(step);
}
