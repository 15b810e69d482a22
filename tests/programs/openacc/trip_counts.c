// Loops that wrap around, span more than 2^63 values, or are empty from the start run as often as they do in C.
#include <limits.h>
#include <stddef.h>
#include <stdio.h>

#define PRAGMA(text) _Pragma(#text)
/* The sum is of the indices' low bits, so that each value counts too. */
// NOLINTBEGIN(bugprone-macro-parentheses): a loop's header cannot stand in parentheses
#define CHECK(directive, header, index)                                               \
    do {                                                                              \
        long turns = 0, sum = 0, expected_turns = 0, expected_sum = 0;                \
        PRAGMA(directive)                                                             \
        header                                                                        \
        {                                                                             \
            turns++, sum += (long)((unsigned long)(index) % 1009);                    \
        }                                                                             \
        header                                                                        \
        {                                                                             \
            expected_turns++, expected_sum += (long)((unsigned long)(index) % 1009);  \
        }                                                                             \
        if (turns != expected_turns || sum != expected_sum) {                         \
            printf("line %d: %ld turns, not %ld\n", __LINE__, turns, expected_turns); \
            failures++;                                                               \
        }                                                                             \
    } while (0)
// NOLINTEND(bugprone-macro-parentheses)
#define PARALLEL(header) CHECK(acc parallel loop reduction(+ : turns, sum), header, i)
#define KERNELS(header) CHECK(acc kernels, header, i)

int main(int argc, char **argv)
{
    (void)argv;
    int failures = 0, few = 6 + argc, none = 1 - argc;
    size_t n = 1000, step = 1 + (size_t)argc;
    unsigned long top = 3UL << 62, half = 1UL << 63, leap = 1UL << (57 + argc);
    long far = LONG_MAX / 4 * 3;
    unsigned near_end = UINT_MAX - 1 - (unsigned)argc, quarter = (1U << 30) + 12345;

    PARALLEL(for (unsigned long i = 0; i < top; i += 1UL << 58));
    PARALLEL(for (unsigned long i = 5; i <= top; i += leap));
    PARALLEL(for (unsigned long i = top; i > leap; i -= leap));
    PARALLEL(for (unsigned long i = half - 5; i < half + 5; i++));
    PARALLEL(for (long i = -far; i < far; i += 1L << 58));
    PARALLEL(for (long i = far; i >= -far; i -= (long)leap));
    PARALLEL(for (unsigned i = 10; i > 2; i += UINT_MAX));
    PARALLEL(for (size_t i = n; i < step; i += step));
    PARALLEL(for (int i = few; i < few; i += none));
    PARALLEL(for (unsigned long i = top; i < half; i += leap));

    KERNELS(for (size_t i = n - 1; i < n; i -= step));
    KERNELS(for (size_t i = n - 1; i < n; i--));
    KERNELS(for (size_t i = n; i > 3; i -= step));
    KERNELS(for (unsigned char i = 0; i < 255; i += 7));
    KERNELS(for (unsigned char i = 3; i < 254; i += few));
    KERNELS(for (short i = 0; i < 32760; i += 10000 + few));
    KERNELS(for (unsigned i = 0; i < near_end - 100000000; i += quarter));
    KERNELS(for (unsigned i = near_end; i != 4; i++));
    KERNELS(for (unsigned long i = 0; i < top; i += leap));
    KERNELS(for (int i = few; i < none; i += few));
    return failures;
}
