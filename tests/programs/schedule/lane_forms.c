// The forms that vector code takes for histories, short rows, narrow loads under a mask, and atomic sums.
// devices: host sim
// flags: -O2 --force-vectors
#include "../support/check.h"

#include <string.h>
#include <sys/mman.h>

enum { N = 1003, ROWS = 9, PITCH = 40, PAGE = 4096 };

static int history(unsigned seed, int limit)
{
    int steps = 0;
    for (int place = 0; steps < limit; steps++) {
        seed = seed * 1664525u + 1013904223u;
        place += seed >> 31 ? 1 : -1;
        if (place > 2 || place < -3)
            break;
    }
    return steps;
}

static void histories(int n, int limit)
{
    static int lives[N + 1];
    long total = 0, expected = 0;
    memset(lives, -1, sizeof lives);
#pragma acc parallel loop reduction(+ : total)
    for (int i = 0; i < n; i++) {
        const int steps = history(i * 2654435761u, limit);
        lives[i] = steps + i;
        total += steps;
    }
    for (int i = 0; i < n; i++)
        expected += history(i * 2654435761u, limit);
    CHECK_EACH(i, n, lives[i] == history(i * 2654435761u, limit) + i);
    CHECK(total == expected && lives[n] == -1);
}

/* If `from` is `to`, a strip that overlaps the one before would add twice. */
static void add_rows(int length, const float *from, float *to)
{
#pragma acc parallel loop collapse(2) copyin(from[:ROWS * PITCH]) copy(to[:ROWS * PITCH])
    for (int row = 0; row < ROWS; row++)
        for (int i = 1; i <= length; i++)
            to[row * PITCH + i] = from[row * PITCH + i] + (float)(row + i);
}

static void short_rows(int length)
{
    float ones[ROWS * PITCH], sums[ROWS * PITCH] = {0};
    for (int i = 0; i < ROWS * PITCH; i++)
        ones[i] = 1;
    add_rows(length, ones, sums);
    add_rows(length, sums, sums);
    CHECK_EACH(i, ROWS * PITCH, sums[i] == (i % PITCH && i % PITCH <= length ? 1 + 2 * (i / PITCH + i % PITCH) : 0));
}

/* The lanes that would read before or after the page are idle. */
static void narrow_loads(int shift)
{
    unsigned char *pages = mmap(NULL, 3 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *bytes = pages + PAGE;
    static short copies[PAGE + 64];
    CHECK(mprotect(bytes, PAGE, PROT_READ | PROT_WRITE) == 0);
    for (int i = 0; i < PAGE; i++)
        bytes[i] = (unsigned char)(i * 7);
    memset(copies, 0, sizeof copies);
#pragma acc parallel loop copyin(bytes[:PAGE])
    for (int i = 0; i < PAGE + 64; i++)
        if ((unsigned)(i - shift) * 3 / 3 < PAGE && i % 5)
            copies[i] = bytes[i - shift];
    CHECK_EACH(i, PAGE + 64, copies[i] == (i >= shift && i - shift < PAGE && i % 5 ? bytes[i - shift] : 0));
    munmap(pages, 3 * PAGE);
}

/* With a large step, the additions outrun the window of private sums. */
static void atomic_sums(int cells, int step)
{
    enum { ADDITIONS = 30000 };
    double *sums = zeroed(cells, sizeof *sums), *expected = zeroed(cells, sizeof *expected);
    struct {
        float mass;
        long count;
    } *pairs = zeroed(7, sizeof *pairs);
#pragma acc parallel loop copy(sums[:cells], pairs[:7])
    for (int i = 0; i < ADDITIONS; i++) {
#pragma acc atomic
        sums[(long)i * step % cells] += i % 9;
#pragma acc atomic
        pairs[i % 7].mass -= 0.5f;
#pragma acc atomic
        pairs[i % 7].count++;
    }
    for (int i = 0; i < ADDITIONS; i++)
        expected[(long)i * step % cells] += i % 9;
    CHECK_EACH(i, cells, sums[i] == expected[i]);
    CHECK_EACH(i, 7, pairs[i].count == (ADDITIONS + 6 - i) / 7 && pairs[i].mass == -0.5f * (float)pairs[i].count);
    free(sums), free(expected), free(pairs);
}

/* A value that is the same in all lanes, in a loop that has a form with streamed stores. */
static void fill(int n, double *cells, double whole, int parts)
{
#pragma acc parallel loop copyout(cells [0:n])
    for (int i = 0; i < n; i++)
        cells[i] = whole / parts;
}

int main(void)
{
    static double cells[N];
    void (*volatile filler)(int, double *, double, int) = fill;
    filler(N, cells, 6, 4);
    CHECK_EACH(i, N, cells[i] == 1.5);
    for (int n = 1; n <= N; n = 3 * n + 1)
        histories(n, n % 2 ? 40 : 3);
    histories(N, 0);
    for (int length = 0; length < PITCH; length++)
        short_rows(length);
    for (int shift = 0; shift < 40; shift += 13)
        narrow_loads(shift);
    atomic_sums(100, 1);
    atomic_sums(300000, 299999);
    atomic_sums(300000, 4099);
}
