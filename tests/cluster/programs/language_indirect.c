// Subscripts that lack the loop's index are global. Both versions of such a loop, checked and not, must agree.
// ranks: 3
// devices: host sim opencl cuda
#include "support/language.h"

enum { N = 12 };

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp template s[N]
#pragma xmp distribute t[block] onto p
#pragma xmp distribute s[cyclic(2)] onto p
static int a[N], b[N], next[N], dealt[N];
#pragma xmp align[i] with t[i] ::a, b, next
#pragma xmp align dealt[i] with s[i]
#pragma xmp shadow a[0 : 1]

static int rows[N][2];
static struct {
    int parts[2];
} records[N];
#pragma xmp align rows[i][*] with t[i]
#pragma xmp align records[i] with t[i]

static void addresses_past_the_end(void)
{
#pragma xmp loop on t[i]
    for (int i = 0; i < N; i++) {
        const int after = i + 1;
        EXPECT(rows[after] - rows[i] == 2 && &(rows[after][0]) == rows[after]);
        EXPECT(records[after].parts == &(records[after]).parts[0]);
    }
}

static void offset_changes_later(int offset)
{
    int shifted[N - 2], sum = 0;
#pragma xmp align shifted[i] with t[i + offset]
    offset = 0;
    shifted[:] = 1;
#pragma xmp loop on t[i + 2] reduction(+ : sum)
    for (int i = 0; i < N - 2; i++) {
        const int same = i + offset;
        sum += shifted[same];
    }
    EXPECT(sum == N - 2);
}

static void pass(int seed)
{
    long sum = 0;
#pragma xmp loop on t[i]
    for (int i = 0; i < N; i++) {
        const size_t same = (size_t)i;
        a[same] = seed + i;
        next[same] = i + 1 < N ? i + 1 : i;
        EXPECT(&b[same + 1] - &b[same] == 1);
    }
#pragma xmp reflect(a)
#pragma xmp loop on t[i] reduction(+ : sum)
#pragma acc parallel loop reduction(+ : sum)
    for (int i = 0; i < N; i++) {
        const int same = i;
        sum += b[i] = a[next[same]];
    }
    EXPECT(sum == N * seed + N * (N + 1) / 2 - 1);
#pragma xmp loop on s[i] reduction(+ : sum)
    for (int i = 0; i < N; i++) {
        const int partner = i ^ 1;
        sum += ++dealt[partner];
    }
    EXPECT(sum == N * seed + N * (N + 1) / 2 - 1 + N * (seed + 1));
}

int main(void)
{
    for (int seed = 0; seed < 3; seed++)
        pass(seed);
    addresses_past_the_end();
    offset_changes_later(2);
}
