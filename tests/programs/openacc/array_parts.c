// A kernel reaches all parts of an array, or of a struct with a flexible member, through one address.
// devices: host sim,sim opencl cuda
#include "../support/check.h"

enum { M = 16, ROWS = 40, LAST = (ROWS - 1) * M };
struct vector {
    int n, data[];
};

static void on_one_construct(int *u)
{
#pragma acc parallel loop copyin(u [0:M]) copyout(u [LAST:M])
    for (int j = 0; j < M; j++)
        u[LAST + j] = u[j];
#pragma omp target teams distribute parallel for map(from : u [M:M]) map(to : u [LAST:M], u [5 * M:M])
    for (int j = 0; j < M; j++)
        u[M + j] = u[LAST + j] + u[5 * M + j];
#pragma omp target map(iterator(k = 0 : 3), tofrom : u [(10 + 3 * k) * M:1])
    u[10 * M] = u[13 * M] + u[16 * M];
    CHECK_EACH(j, M, u[LAST + j] == j && u[M + j] == 5 * M + 2 * j);
    CHECK(u[10 * M] == 29 * M);
#pragma offload target(mic) in(u [0:M])out(u [LAST:M])
    for (int j = 0; j < M; j++)
        u[LAST + j] = -u[j];
    CHECK_EACH(j, M, u[LAST + j] == -j);
}

static void rows_of_a_matrix(int *u)
{
    int(*a)[M] = (int(*)[M])u;
#pragma acc data copyin(a [1:1] [0:M]) copy(a[ROWS - 1] [0:M])
#pragma acc parallel loop
    for (int j = 0; j < M; j++)
        a[ROWS - 1][j] -= a[1][j];
    CHECK_EACH(j, M, u[LAST + j] == LAST - M);
}

static void entered_apart(int *u)
{
    struct {
        int *p;
    } s = {u};
#pragma acc enter data copyin(s)
#pragma acc enter data copyin(s.p [0:M])
#pragma acc parallel loop async
    for (int j = 0; j < M; j++)
        u[j] = -j;
    for (int turn = 0; turn < 2; turn++) {
#pragma acc parallel loop present(u [0:M]) copy(u [LAST:M]) wait
        for (int j = 0; j < M; j++)
            u[LAST + j] += u[j];
    }
    CHECK_EACH(j, M, u[LAST + j] == LAST - j);
    int *more = u + LAST + M;
#pragma acc enter data copyin(more [0:M])
#pragma acc parallel loop
    for (int j = 0; j < M; j++)
        more[j] = s.p[j];
#pragma acc exit data copyout(more [0:M], s.p [0:M]) delete (s)
    CHECK_EACH(j, M, u[j] == -j && more[j] == -j);
}

static void entered_apart_with_no_clause(int *u)
{
    static int whole[ROWS * M];
#pragma acc enter data copyin(u [0:M], whole [0:M])
#pragma acc enter data copyin(u [LAST:M], whole [LAST:M])
#pragma acc parallel loop
    for (int j = 0; j < M; j++) {
        whole[LAST + j] = whole[j] + u[j];
        u[LAST + j] = u[j] + 1;
    }
#pragma acc exit data copyout(u [0:M], whole [0:M], u [LAST:M], whole [LAST:M])
    CHECK_EACH(j, M, u[LAST + j] == j + 1 && whole[LAST + j] == j);
}

static void spread_sections(int *u)
{
#pragma ferry spread nohost chunk(3)
#pragma acc parallel loop copyin(u [0:M]) copyout(u [LAST:M])
    for (int j = 0; j < M; j++)
        u[LAST + j] = u[j * 5 % M];
    CHECK_EACH(j, M, u[LAST + j] == j * 5 % M);
}

static void flexible_members(int *out)
{
    enum { N = 500 };
    struct vector *v = zeroed(1, sizeof *v + N * sizeof(int));
    v->n = N;
#pragma acc parallel loop copy(v->data [0:N])
    for (int i = 0; i < v->n; i++)
        v->data[i] = i;
#pragma omp target teams distribute parallel for map(v [0:1], v->data [0:N])
    for (int i = 0; i < v->n; i++)
        v->data[i] += i;
#pragma acc enter data copyin(v [0:1])
#pragma acc enter data copyin(v->data [0:N])
#pragma acc parallel loop present(v)
    for (int i = 0; i < v->n; i++)
        v->data[i] += i;
#pragma ferry spread nohost chunk(50)
#pragma acc parallel loop present(v) copyout(out [0:N])
    for (int i = 0; i < N; i++)
        out[i] = v->data[i * 7 % N];
    CHECK_EACH(i, N, out[i] == 3 * (i * 7 % N));
#pragma acc exit data delete (v [0:1])
#pragma acc enter data copyin(v [0:1])
#pragma ferry spread nohost chunk(50)
#pragma acc parallel loop present(v)
    for (int i = 0; i < N; i++)
        v->data[i] += v->n;
#pragma acc exit data copyout(v)
    CHECK_EACH(i, N, v->data[i] == 3 * i + N);
#pragma ferry spread nohost chunk(50)
#pragma acc parallel loop copyin(v->data [0:N]) copyout(out [0:N])
    for (int i = 0; i < N; i++)
        out[i] = v->data[(i + 100) % N] - v->n;
    CHECK_EACH(i, N, out[i] == 3 * ((i + 100) % N));
    free(v);
    static struct vector listed = {3, {[2] = 4, [40] = 5}};
#pragma acc serial
    listed.data[40] += listed.data[2];
    CHECK(listed.data[40] == 9);
}

int main(void)
{
    void (*const tests[])(int *) = {on_one_construct, rows_of_a_matrix, entered_apart, entered_apart_with_no_clause,
                                    spread_sections,  flexible_members};
    for (size_t t = 0; t < sizeof tests / sizeof *tests; t++) {
        int *u = counting((ROWS + 1) * M);
        tests[t](u);
        free(u);
    }
}
