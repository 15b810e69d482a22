// One kernel for each schedule whose effect schedules.py counts.
#include <omp.h>
#include <stdlib.h>

enum { ROWS = 64, COLUMNS = 256, N = ROWS * COLUMNS, BINS = 32, SIDE = 128 };

static float in[N], out[N];
static int keys[N], bins[BINS];

static void rows(int columns)
{
#pragma acc parallel loop gang worker
    for (int row = 0; row < ROWS; row++) {
        float sum = 0;
#pragma acc loop vector reduction(+ : sum)
        for (int k = 0; k < columns; k++)
            sum += in[row * columns + k];
        out[row] = sum;
    }
}

static void cached(void)
{
#pragma acc parallel loop
    for (int i = 2; i < N - 2; i++) {
#pragma acc cache(in [i - 2:5])
        out[i] = in[i - 2] + in[i - 1] + in[i] + in[i + 1] + in[i + 2];
    }
}

static void histogram(void)
{
#pragma acc parallel loop reduction(+ : bins)
    for (int i = 0; i < N; i++)
        bins[keys[i]]++;
}

static void flags(void)
{
#pragma acc parallel loop
    for (int i = 0; i < N; i++) {
#pragma acc atomic
        bins[0] ^= i;
    }
}

static void critical(void)
{
#pragma omp target teams distribute parallel for
    for (int i = 0; i < COLUMNS; i++) {
#pragma omp critical
        bins[1]++;
    }
}

static void product(int n, float a[n][n], float b[n][n], float c[n][n])
{
#pragma acc parallel loop copyin(a[:n], b[:n]) copyout(c[:n])
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            c[i][j] = 0;
            for (int k = 0; k < n; k++)
                c[i][j] += a[i][k] * b[j][k];
        }
}

static void all_pairs(int n)
{
#pragma acc parallel loop
    for (int i = 0; i < n; i++) {
        float sum = 0;
        for (int j = 0; j < n; j++)
            if (j != i)
                sum += in[i] * in[j];
        out[i] = sum;
    }
}

static void transposition(int n, const float *from, float *to)
{
#pragma omp target teams distribute parallel for collapse(2) is_device_ptr(from, to)
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            to[j * n + i] = from[i * n + j];
}

struct grid {
    int n;
    float *old, *next;
};

static void stencil(struct grid *g)
{
#pragma acc parallel loop collapse(2) copy(g[:1], g->old[:N], g->next[:N])
    for (int i = 1; i < g->n - 1; i++)
        for (int j = 0; j < g->n; j++)
            g->next[i * g->n + j] = g->old[(i - 1) * g->n + j] + g->old[i * g->n + j] + g->old[(i + 1) * g->n + j];
}

static void unmarked_rows(int columns)
{
#pragma acc parallel loop
    for (int row = 0; row < ROWS; row++) {
        float sum = 0;
        for (int k = 0; k < columns; k++)
            sum += in[row * columns + k];
        out[row] = sum;
    }
}

static void rows_read_twice(int columns)
{
#pragma acc parallel loop gang
    for (int row = 0; row < ROWS; row++) {
        float sum = 1;
#pragma acc loop vector reduction(+ : sum)
        for (int k = 0; k < columns; k++)
            sum += in[row * columns + k];
#pragma acc loop vector
        for (int k = 0; k < columns; k++)
            out[row * columns + k] = in[row * columns + k] / sum;
    }
}

static int private_arrays(int length)
{
    int sum = 0, spare[1], *section = spare;
#pragma acc parallel loop private(section[:length]) reduction(+ : sum)
    for (int i = 0; i < COLUMNS; i++) {
        int table[2][length];
#pragma acc loop seq
        for (int k = 0; k < length; k++)
            table[1][k] = section[k] = i + k;
#pragma acc loop seq
        for (int k = 0; k < length; k++)
            sum += table[1][k] - section[length - 1 - k] + 1;
    }
    return sum;
}

static int product_behind_struct(struct grid *g)
{
    for (int i = 0; i < N; i++)
        g->old[i] = 1;
#pragma acc enter data copyin(g[:1], g->old[:N]) create(g->next[:N])
#pragma acc parallel loop collapse(2) present(g)
    for (int i = 0; i < g->n; i++)
        for (int j = 0; j < g->n; j++) {
            float sum = 0;
            for (int k = 0; k < g->n; k++)
                sum += g->old[i * g->n + k] * g->old[k * g->n + j];
            g->next[i * g->n + j] = sum;
        }
#pragma acc update self(g->next[:N])
    int right = 0;
    for (int i = 0; i < N; i++)
        right += g->next[i] == SIDE;
    return right;
}

struct cell {
    float x, y;
};

static void complete(struct cell *cell)
{
    cell->y = 2 * cell->x;
}

static int scratch_struct(void)
{
    struct cell cell;
#pragma acc parallel loop
    for (int i = 0; i < N; i++) {
        cell.x = (float)i;
        complete(&cell);
        out[i] = cell.x + cell.y;
    }
    int right = 0;
    for (int i = 0; i < N; i++)
        right += out[i] == (float)(3 * i);
    return cell.y == 2 * (N - 1) ? right : 0;
}

int main(void)
{
    for (int i = 0; i < N; i++)
        keys[i] = i % BINS;
    rows(COLUMNS);
    cached();
    histogram();
    flags();
    critical();
    static float matrices[3][SIDE][SIDE];
    product(SIDE, matrices[0], matrices[1], matrices[2]);
    all_pairs(4 * COLUMNS);
    transposition(SIDE, omp_target_alloc(sizeof in, 0), omp_target_alloc(sizeof out, 0));
    stencil(&(struct grid){SIDE, calloc(N, sizeof(float)), calloc(N, sizeof(float))});
    unmarked_rows(COLUMNS);
    rows_read_twice(COLUMNS);
    int right = product_behind_struct(&(struct grid){SIDE, calloc(N, sizeof(float)), calloc(N, sizeof(float))});
    right += scratch_struct();
    return private_arrays(ROWS) != N || bins[1] != N / BINS + COLUMNS || right != 2 * N;
}
