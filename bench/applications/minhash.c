// Integer work from genomics: MinHash signatures by a 32-bit mixer, then the number of similar sets over all pairs.
#include "timing.h"
#include <stdint.h>

#pragma omp declare target
static uint32_t murmur(uint32_t key, uint32_t seed)
{
    uint32_t k = key * 0xcc9e2d51u;
    k = ((k << 15) | (k >> 17)) * 0x1b873593u;
    uint32_t h = seed ^ k;
    h = ((h << 13) | (h >> 19)) * 5 + 0xe6546b64u;
    h ^= h >> 16;
    h *= 0x85ebca6bu;
    h ^= h >> 13;
    h *= 0xc2b2ae35u;
    return h ^ (h >> 16);
}
#pragma omp end declare target

static void compare(int nsets, int len, int nhash, const uint32_t *items, uint32_t *sig, int *similar)
{
#pragma omp target teams distribute parallel for collapse(2)
    for (int s = 0; s < nsets; s++)
        for (int h = 0; h < nhash; h++) {
            uint32_t least = UINT32_MAX;
            for (int k = 0; k < len; k++) {
                uint32_t v = murmur(items[s * len + k], h);
                if (v < least)
                    least = v;
            }
            sig[s * nhash + h] = least;
        }
#pragma omp target teams distribute parallel for
    for (int a = 0; a < nsets; a++) {
        int count = 0;
        for (int b = 0; b < nsets; b++) {
            if (a == b)
                continue;
            int same = 0;
            for (int h = 0; h < nhash; h++)
                same += sig[a * nhash + h] == sig[b * nhash + h];
            if (same * 10 > nhash)
                count++;
        }
        similar[a] = count;
    }
}

int main(void)
{
    int nsets = opaque(1000), len = opaque(150), nhash = opaque(100), *similar = allocate(nsets, sizeof *similar);
    uint32_t *items = allocate(nsets * len, sizeof *items), *sig = allocate(nsets * nhash, sizeof *sig);
    for (int i = 0; i < nsets * len; i++)
        items[i] = random_below(900);
    double best = 0;
#pragma omp target data map(to : items[:nsets * len]) map(alloc : sig[:nsets * nhash]) map(from : similar[:nsets])
    BEST_OF(10, best, compare(nsets, len, nhash, items, sig, similar));
    RESULT(best, similar, nsets);
    free(similar), free(items), free(sig);
}
