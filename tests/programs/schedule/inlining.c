// Inlined calls do what the calls did: wherever they stand, and however their callees leave.
#include "../support/check.h"

enum { N = 203, WIDTH = 5 };

#pragma omp declare target
static int bias = 3;
static const int primes[4] = {2, 3, 5, 7};
#pragma omp end declare target

typedef struct {
    int low, high;
} pair;

static int at(int i, int j)
{
    return i * WIDTH + j;
}
static int at_corner(int i)
{
    return at(i, WIDTH - 1);
}
static char narrow(char c)
{
    return c;
}
static int bump(int *count)
{
    return ++*count;
}
static pair swapped(pair p)
{
    return (pair){p.high, p.low};
}
static int biased(int x)
{
    return x + bias + primes[x & 3];
}

static int clamp(int x, int most)
{
    if (x < 0)
        return 0;
    if (x > most)
        return most;
    return x;
}

static int find(const int *row, int wanted)
{
    for (int j = 0; j < WIDTH; j++)
        for (int k = 0; k < 3; k++) {
            if (k == 1)
                continue;
            if ((row[j] + k) % 7 == wanted)
                return 10 * j + k;
        }
    return -1;
}

static int classify(int x)
{
    static const int scores[] = {11, 22, 33};
    switch (x % 5) {
    case 0:
        return scores[x % 3];
    case 1:
        if (x > 100)
            break;
        x += 7;
        /* fall through */
    case 2:
        while (x > 3)
            if ((x /= 2) % 5 == 0)
                return x;
    }
    if (x % 2) {
        if (x % 3)
            return -x;
        x++;
    }
    return x + 1000;
}

static void split(int x, int *tens, int *ones)
{
    *tens = x / 10;
    if (!*tens)
        return;
    *ones = x % 10;
}

static int with_gotos(int x)
{
    int steps = 0;
    if (x % 4 == 0)
        goto second;
    int late = x * 2;
    steps += late;
    for (int k = 0; k < 9; k++) {
        if (k == x % 11)
            goto first;
        if (k * k == x % 13)
            goto second;
        steps++;
    }
    steps += 100;
first:
    steps += 1000;
second:
    late = 5;
    return steps + late;
}

static int with_backward_goto(int x)
{
again:
    if (x > 9) {
        x -= 7;
        goto again;
    }
    return x;
}

static int row_sum(int width, const int table[][width], int i)
{
    int sum = 0;
    for (int j = 0; j < width; j++)
        sum += table[i][j];
    return sum;
}

#define LEAVE(k)       \
    if (x % 61 == (k)) \
        return (k);    \
    x += x % 3 == 0;
#define LEAVE_9(t) \
    LEAVE(t##1) LEAVE(t##2) LEAVE(t##3) LEAVE(t##4) LEAVE(t##5) LEAVE(t##6) LEAVE(t##7) LEAVE(t##8) LEAVE(t##9)
static int many_returns(int x)
{
    LEAVE_9(1) LEAVE_9(2) LEAVE_9(3) LEAVE_9(4) LEAVE_9(5) return -x;
}

#define MIX(value) (hash = hash * 31 + (unsigned)(value))
#define BODY                                                                                      \
    {                                                                                             \
        unsigned hash = 0;                                                                        \
        int count = 0, tens, ones = -1;                                                           \
        pair p = swapped((pair){clamp(i - 20, 99), find(data + at(i, 0), 3)});                    \
        int list[] = {clamp(i, 7), data[at_corner(i)], narrow((char)i)};                          \
        MIX(p.low), MIX(p.high), MIX(list[0] + list[1] + list[2]);                                \
        MIX(i % 2 && bump(&count) ? classify(i) : i % 3 || bump(&count));                         \
        MIX(count ?: bump(&count));                                                               \
        for (int k = clamp(i, 2); bump(&count) < 9; k += clamp(count, 3)) {                       \
            if (k % 2)                                                                            \
                continue;                                                                         \
            MIX(k);                                                                               \
        }                                                                                         \
        do {                                                                                      \
            if (count % 2)                                                                        \
                continue;                                                                         \
            MIX(count);                                                                           \
        } while (bump(&count) < 14);                                                              \
        split(i, &tens, &ones);                                                                   \
        MIX(tens), MIX(ones), MIX(with_gotos(i)), MIX(with_backward_goto(i)), MIX(biased(i));     \
        MIX(row_sum(WIDTH, (const int(*)[WIDTH])data, i) - row_sum(2, (const int(*)[2])data, i)); \
        MIX(many_returns(i));                                                                     \
        MIX(__extension__({                                                                       \
            int sum = 0;                                                                          \
            for (int k = 0; k < i % 4; k++)                                                       \
                sum += classify(k + i);                                                           \
            sum;                                                                                  \
        }));                                                                                      \
        out[i] = hash;                                                                            \
    }

int main(void)
{
    static int data[N * WIDTH];
    unsigned expected[N], got[N], *out = expected;
    for (int i = 0; i < N * WIDTH; i++)
        data[i] = i * i % 29;
    for (int i = 0; i < N; i++)
        BODY;
    out = got;
#pragma omp target teams distribute parallel for map(to : data) map(from : out [0:N])
    for (int i = 0; i < N; i++)
        BODY;
    CHECK_EACH(i, N, got[i] == expected[i]);

    /* The region's own copy of a global is not the one that its callee sees. */
    int seen = 0;
#pragma omp target firstprivate(bias) map(from : seen)
    {
        bias = 100;
        seen = biased(0) + bias;
    }
    CHECK(seen == 105);
}
