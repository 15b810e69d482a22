// Loops under `kernels` whose iterations only look independent. Each must give what the same text gives sequentially.
// devices: host sim
#include "../support/check.h"

#include <stdbool.h>
#include <string.h>

enum { N = 50000, ROOM = 4 * N };
static unsigned got[ROOM], wanted[ROOM];

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define NOTHING(...)
#define RUN(name, DIRECTIVE, clauses, before, ...)                 \
    static void name(unsigned *a, unsigned *other, int n, int one) \
    {                                                              \
        (void)other, (void)one;                                    \
        before;                                                    \
        DIRECTIVE(acc kernels loop copy(a [0:ROOM]) clauses)       \
        __VA_ARGS__                                                \
    }
#define CASE(name, ...)            \
    RUN(name, PRAGMA, __VA_ARGS__) \
    RUN(name##_in_order, NOTHING, __VA_ARGS__)

// clang-format off
CASE(moving_bounds, , , for (int i = 1; i < n; i++) for (int j = i + 1; j >= i; j--) a[2 * i - j] = a[2 * i - j] * 3 + i;)
CASE(clamped_tiles, , , for (int i = 0; i < n; i++) for (int j = 2 * i; j < (2 * i + 3 < n ? 2 * i + 3 : n); j++) a[j] = a[j] * 3 + i;)
CASE(columns_too_close, , , for (int i = 0; i < n; i++) for (int j = 0; j < 2; j++) a[j * (n - one) + i] = a[j * (n - one) + i] * 3 + j;)
CASE(based_on_restrict, , unsigned *restrict p = a; other = p + 1, for (int i = 0; i < n; i++) other[i] = p[i] + 1;)
CASE(wrapping_offset, , other = a; unsigned back = -one, for (unsigned i = 1; i < (unsigned)n; i++) a[i] = other[i + back] + 1;)
CASE(narrow_subscript, , , for (int i = 0; i < n; i++) a[(unsigned char)i] = a[(unsigned char)i] * 3 + i;)
CASE(stale_local, , , for (int i = 0; i < n; i++) { int k = 0; for (int j = 0; j < 2; j++) { if (!j) k = i + j; a[2 * k - i + j] = a[2 * k - i + j] * 3 + i; } })
CASE(private_table, private(t), int t[1], for (int i = 0; i < n; i++) { t[0] = -i; a[i + t[0]] = a[i + t[0]] * 3 + i; })
CASE(scalar_by_address, , unsigned t = 0, for (int i = 0; i < n; i++) { unsigned *q = &t; *q = *q * 3 + i; a[i] = t; })
CASE(static_in_body, , , for (int i = 0; i < n; i++) { static unsigned next[1]; a[i] = next[0]++; })
CASE(bound_is_written, , a[0] = n, for (unsigned i = 0; i < a[0]; i++) { a[i] = n / 2; a[N + i]++; })
// clang-format on

typedef void loop(unsigned *a, unsigned *other, int n, int one);

static bool agree(loop *offloaded, loop *in_order)
{
    for (unsigned i = 0; i < ROOM; i++)
        got[i] = wanted[i] = i * 2654435761U >> 8;
    offloaded(got, NULL, N, 1);
    in_order(wanted, NULL, N, 1);
    return !memcmp(got, wanted, sizeof got);
}

#define AGREE(name) CHECK(agree(name, name##_in_order))

// The inner bounds mention an index that the vectoriser's own proof must not test outside its loop.
static void triangular_nest(int n)
{
    static int a[4][100];
    a[3][n - 1] = 1;
#pragma acc parallel loop
    for (int r = 0; r < 4; r++)
        for (int i = 0; i < n; i++) {
            int sum = 0;
            for (int j = i; j < n; j++)
                sum += a[r][i + j];
            a[r][i] = sum;
        }
    CHECK(a[3][0] == 1);
}

// So many pointers that their ranges are compared in a loop. Each starts `gap` after the one before.
static void many_pointers(int n, int gap)
{
    unsigned *p0 = got, *p1 = p0 + gap, *p2 = p1 + gap, *p3 = p2 + gap, *p4 = p3 + gap, *p5 = p4 + gap, *p6 = p5 + gap,
             *p7 = p6 + gap, *p8 = p7 + gap;
    for (unsigned i = 0; i < ROOM; i++)
        got[i] = wanted[i] = i;
#pragma acc kernels copy(got)
    for (int i = 0; i < n; i++)
        p8[i] = (p7[i] = (p6[i] = (p5[i] = (p4[i] = (p3[i] = (p2[i] = (p1[i] = p0[i] * 3)))))));
    for (int i = 0; i < n; i++)
        for (int k = 1; k <= 8; k++)
            wanted[i + k * gap] = wanted[i] * 3;
    CHECK(!memcmp(got, wanted, sizeof got));
}

int main(void)
{
    AGREE(moving_bounds);
    AGREE(clamped_tiles);
    AGREE(columns_too_close);
    AGREE(based_on_restrict);
    AGREE(wrapping_offset);
    AGREE(narrow_subscript);
    AGREE(stale_local);
    AGREE(private_table);
    AGREE(scalar_by_address);
    AGREE(static_in_body);
    AGREE(bound_is_written);
    triangular_nest(40);
    many_pointers(N / 4, N / 4);
    many_pointers(N, 1);
}
