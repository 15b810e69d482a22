/* histogram.h: how often each value occurs in SIZE bytes, a multiple of 16. */
#include "harness.h"

enum { BINS = 256 };

static struct problem {
    int n;
    unsigned char *bytes;
    int *bins;
} posed;

static struct problem *pose(int n, int shape)
{
    require(n % 16 == 0 && !shape, "SIZE must be a multiple of 16, and there is no SHAPE");
    posed = (struct problem){n, NEW_ARRAY(unsigned char, n), NEW_ARRAY(int, BINS)};
    for (int i = 0; i < n; i++)
        posed.bytes[i] = (unsigned char)random_below(BINS);
    return &posed;
}

static double verify(const struct problem *p)
{
    int bins[BINS] = {0};
    for (int i = 0; i < p->n; i++)
        bins[p->bytes[i]]++;
    for (int bin = 0; bin < BINS; bin++)
        expect("a bin", p->bins[bin], bins[bin], 0);
    return p->n;
}
