// The edit distance of each pair of short reads of uneven length, with one private row of the table.
#include "timing.h"

#define MAXLEN 128
#define MIN(a, b) ((a) < (b) ? (a) : (b))

#pragma omp declare target
static int levenshtein(const char *a, int la, const char *b, int lb)
{
    int row[MAXLEN + 1];
    for (int j = 0; j <= lb; j++)
        row[j] = j;
    for (int i = 1; i <= la; i++) {
        int diag = row[0]; // NOLINT(clang-analyzer-core.uninitialized.Assign): no length is negative
        row[0] = i;
        for (int j = 1; j <= lb; j++) {
            int best = MIN(MIN(row[j] + 1, row[j - 1] + 1), diag + (a[i - 1] != b[j - 1]));
            diag = row[j];
            row[j] = best;
        }
    }
    return row[lb];
}
#pragma omp end declare target

static void align(int n, const char *reads, const int *rlen, const char *refs, const int *flen, int *dist)
{
#pragma omp target teams distribute parallel for
    for (int p = 0; p < n; p++)
        dist[p] = levenshtein(reads + p * MAXLEN, rlen[p], refs + p * MAXLEN, flen[p]);
}

int main(void)
{
    int n = opaque(2048), *rlen = allocate(n, sizeof *rlen), *flen = allocate(n, sizeof *flen),
        *dist = allocate(n, sizeof *dist);
    char *reads = allocate(n * MAXLEN, sizeof *reads), *refs = allocate(n * MAXLEN, sizeof *refs);
    for (int i = 0; i < n * MAXLEN; i++)
        reads[i] = "ACGT"[random_below(4)], refs[i] = random_below(8) ? reads[i] : 'A';
    for (int p = 0; p < n; p++)
        rlen[p] = 90 + random_below(20), flen[p] = 90 + random_below(20);
    double best = 0;
#pragma omp target data map(to : reads[:n * MAXLEN], refs[:n * MAXLEN], rlen[:n], flen[:n]) map(from : dist[:n])
    BEST_OF(8, best, align(n, reads, rlen, refs, flen, dist));
    RESULT(best, dist, n);
    free(rlen), free(flen), free(dist), free(reads), free(refs);
}
