// Aligned arrays in OpenACC and OpenMP. With 4 ranks, the last owns no row.
// ranks: 4
// devices: host sim opencl cuda
#include "support/language.h"

enum { N = 9, M = 10 };

#pragma xmp nodes p[*]
#pragma xmp template, distribute[block] onto p ::t[N]
#pragma xmp template, distribute[cyclic(2)] onto p ::chunked[N]
#pragma xmp template, distribute[*][cyclic] onto p ::columns[N][M]

static int a[N][M], b[N][M], c[N][M], d[N][M], kept[N], shared : [*];
#pragma xmp align[i][*] with t[i] ::a, b
#pragma xmp align c[i][*] with chunked[i]
#pragma xmp align d[i][j] with columns[i][j]
#pragma xmp align kept[i] with t[i]
#pragma xmp shadow a[1][0]
#pragma acc declare create(kept, shared)

#define EXPECT_ALL(template, condition) \
    XMP(loop on template)               \
    for (int i = 0; i < N; i++)         \
        for (int j = 0; j < M; j++)     \
    EXPECT(condition)

#pragma acc routine seq
static int above(int i, int j)
{
    return a[i - 1][j];
}

static void double_rows(int rows[N][M])
{
#pragma xmp align rows[i][*] with t[i]
#pragma acc parallel loop collapse(2) present(rows) async
#pragma xmp loop on t[i]
    for (int i = 0; i < N; i++)
        for (int j = 0; j < M; j++)
            rows[i][j] *= 2;
#pragma acc wait
}

static void check_openacc(void)
{
    int sum = 5;
#pragma acc data copyout(b [0:N] [0:M]) create(a, c) copy(sum)
    {
#pragma acc parallel default(none) present(kept)
        {
#pragma xmp loop on t[i]
#pragma acc loop
            for (int i = 0; i < N; i++) {
                kept[i] = i;
                for (int j = 0; j < M; j++)
                    a[i][j] = 10 * i + j;
            }
        }
#pragma xmp reflect(a) width(/ periodic / 1, 0) acc
#pragma xmp loop on t[i]
#pragma acc kernels
        for (int i = 0; i < N; i++)
            for (int j = 0; j < M; j++)
                b[i][j] = a[i + 1][j];
#pragma xmp loop on t[i]
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            b[i][0] = above(i, 0) + kept[i] - i;
        double_rows(b);
#pragma xmp gmove acc
        c[:][:] = a[:][:];
#pragma xmp loop on chunked[i] reduction(+ : sum) acc
#pragma acc parallel loop collapse(2) reduction(+ : sum)
        for (int i = 1; i < N; i++)
            for (int j = 0; j < M; j++)
                sum += c[i][j];
#pragma acc update self(c [2:5] [3:2])
    }
    EXPECT(sum == 5 + 4005 - 45);
    EXPECT_ALL(chunked[i], i < 2 || i > 6 || j < 3 || j > 4 || c[i][j] == 10 * i + j);
    EXPECT_ALL(t[i], b[i][j] == 2 * (j ? 10 * ((i + 1) % N) + j : 10 * ((i + N - 1) % N)));
}

static void check_openmp(void)
{
    int count = 0;
#pragma xmp array on columns[ : ][ : ]
    d[:][:] = 0;
#pragma xmp loop on columns[i][j]
#pragma omp target teams distribute parallel for collapse(2)
    for (int i = 0; i < N; i++)
        for (int j = M - 1; j >= 0; j--)
            d[i][j] = i - j;
#pragma omp parallel for default(none) reduction(+ : count) shared(d)
#pragma xmp loop on columns[i][j] reduction(+ : count)
    for (int i = 0; i < N; i++)
        for (int j = 0; j <= i; j++)
            count += d[i][j] == i - j;
    EXPECT(count == 45);
}

static void check_coarray(int me, int images)
{
    int fetched = -1;
#pragma acc serial
    shared = me + 1;
    xmp_sync_all(NULL);
#pragma acc host_data use_device(shared)
    fetched = shared : [(me + 1) % images];
    xmp_sync_all(NULL);
    EXPECT(fetched == (me + 1) % images + 1);
}

int main(void)
{
    check_openacc();
    check_openmp();
    check_coarray(xmpc_this_image(), xmp_num_images());
    return 0;
}
