// Five kernels, each in seven or eight spellings that should be analysed, scheduled and run alike.
// -DKERNELS, -DSPREAD or -DOPENMP chooses other directives than `parallel loop`. An argument gives the size; with it,
// the program only checks the results.
#include "../bench.h"

#include <stddef.h>
#include <string.h>

// clang-format off
#define PRAGMA(text) _Pragma(#text)
#define ON_DEVICE present(a[:cells], b[:cells], c[:cells])
#define ACC(text) PRAGMA(text)
#if defined OPENMP
#define ROWS PRAGMA(omp target teams distribute map(to : a[:cells], b[:cells]) map(c[:cells]))
#define COLUMNS PRAGMA(omp parallel for simd)
#define CELLS PRAGMA(omp target teams distribute parallel for simd map(to : a[:cells], b[:cells]) map(c[:cells]))
#elif defined KERNELS
#define ROWS ACC(acc kernels ON_DEVICE)
#define COLUMNS
#define CELLS ROWS
#else
#ifdef SPREAD
#define ROWS PRAGMA(ferry spread) ACC(acc parallel loop ON_DEVICE)
#else
#define ROWS ACC(acc parallel loop ON_DEVICE)
#endif
#define COLUMNS PRAGMA(acc loop)
#define CELLS ROWS
#endif

struct shape {
    int rows, columns;
};

static inline int at(int i, int j, int n) { return i * n + j; }
static inline int offset(struct shape s, int i, int j) { int start = i * s.columns; return start + j; }

/* Each kernel takes square matrices, in one of these ways. */
#define ARRAYS const float *restrict a, const float *restrict b, float *restrict c
#define SPELLING(kernel, name, size) KERNEL void kernel##_##name(size, int cells, ARRAYS)
#define MATRICES(kernel) \
    KERNEL void kernel##_matrices(int n, int cells, const float a[restrict n][n], const float b[restrict n][n], float c[restrict n][n])

// NOLINTBEGIN(misc-unused-parameters): the directives use them

// c = 2a + b

SPELLING(add, plain, int n)
{
    ROWS for (int i = 0; i < n; i++)
        COLUMNS for (int j = 0; j < n; j++)
            c[i * n + j] = 2 * a[i * n + j] + b[i * n + j];
}

SPELLING(add, function, int n)
{
    ROWS for (int i = 0; i < n; i++)
        COLUMNS for (int j = 0; j < n; j++)
            c[at(i, j, n)] = 2 * a[at(i, j, n)] + b[at(i, j, n)];
}

SPELLING(add, shape, struct shape s)
{
    ROWS for (int i = 0; i < s.rows; i++)
        COLUMNS for (int j = 0; j < s.columns; j++)
            c[offset(s, i, j)] = 2 * a[offset(s, i, j)] + b[offset(s, i, j)];
}

SPELLING(add, size_t, size_t n)
{
    ROWS for (size_t i = 0; i != n; ++i)
        COLUMNS for (size_t j = 0; j != n; ++j)
            c[i * n + j] = 2 * a[i * n + j] + b[i * n + j];
}

SPELLING(add, unsigned, unsigned n)
{
    unsigned i, j;
    ROWS for (i = 0; i < n; i = i + 1)
        COLUMNS for (j = 0; j < n; j = j + 1) {
            unsigned k = i * n + j;
            c[k] = 2 * a[k] + b[k];
        }
}

SPELLING(add, pointers, int n)
{
    ROWS for (int i = 0; i < n; i++) {
        float *row = &c[i * n];
        COLUMNS for (float *p = row; p < row + n; p++)
            *p = 2 * a[p - c] + b[p - c];
    }
}

SPELLING(add, flat, int n)
{
    CELLS for (int k = 0; k < n * n; k++) {
        int i = k / n, j = k % n;
        c[i * n + j] = 2 * a[i * n + j] + b[i * n + j];
    }
}

MATRICES(add)
{
    ROWS for (int i = 0; i < n; i++)
        COLUMNS for (int j = 0; j < n; j++)
            c[i][j] = 2 * a[i][j] + b[i][j];
}

// Inside c, the sum of the four neighbours in a

SPELLING(stencil, plain, int n)
{
    ROWS for (int i = 1; i < n - 1; i++)
        COLUMNS for (int j = 1; j < n - 1; j++)
            c[i * n + j] = a[(i - 1) * n + j] + a[(i + 1) * n + j] + a[i * n + j - 1] + a[i * n + j + 1];
}

static inline void relax(const float *a, int i, int j, int n, float *sum)
{
    *sum = a[at(i - 1, j, n)] + a[at(i + 1, j, n)];
    *sum += a[at(i, j - 1, n)];
    *sum += a[at(i, j + 1, n)];
}

SPELLING(stencil, function, int n)
{
    ROWS for (int i = 1; i < n - 1; i++)
        COLUMNS for (int j = 1; j < n - 1; j++) {
            float sum;
            relax(a, i, j, n, &sum);
            c[at(i, j, n)] = sum;
        }
}

SPELLING(stencil, shape, struct shape s)
{
    ROWS for (int i = 1; i < s.rows - 1; i++)
        COLUMNS for (int j = 1; j < s.columns - 1; j++)
            c[offset(s, i, j)] = a[offset(s, i - 1, j)] + a[offset(s, i + 1, j)] + a[offset(s, i, j - 1)] + a[offset(s, i, j + 1)];
}

SPELLING(stencil, size_t, size_t n)
{
    ROWS for (size_t i = 1; i <= n - 2; ++i)
        COLUMNS for (size_t j = 1; j <= n - 2; ++j)
            c[i * n + j] = a[(i - 1) * n + j] + a[(i + 1) * n + j] + a[i * n + j - 1] + a[i * n + j + 1];
}

SPELLING(stencil, unsigned, unsigned n)
{
    unsigned i, j;
    ROWS for (i = 1; i < n - 1; i = i + 1)
        COLUMNS for (j = 1; j < n - 1; j = j + 1) {
            unsigned k = i * n + j;
            c[k] = a[k - n] + a[k + n] + a[k - 1] + a[k + 1];
        }
}

SPELLING(stencil, pointers, int n)
{
    ROWS for (int i = 1; i < n - 1; i++) {
        const float *row = a + i * n, *above = row - n, *below = row + n;
        float *out = c + i * n;
        COLUMNS for (int j = 1; j < n - 1; j++)
            *(out + j) = above[j] + below[j] + *(row + j - 1) + *(row + j + 1);
    }
}

SPELLING(stencil, flat, int n)
{
    CELLS for (int k = 0; k < n * n; k++) {
        int i = k / n, j = k % n;
        if (i > 0 && i < n - 1 && j > 0 && j < n - 1)
            c[k] = a[(i - 1) * n + j] + a[(i + 1) * n + j] + a[k - 1] + a[k + 1];
    }
}

MATRICES(stencil)
{
    ROWS for (int i = 1; i < n - 1; i++)
        COLUMNS for (int j = 1; j < n - 1; j++)
            c[i][j] = a[i - 1][j] + a[i + 1][j] + a[i][j - 1] + a[i][j + 1];
}

// c is a transposed

SPELLING(transpose, plain, int n)
{
    ROWS for (int i = 0; i < n; i++)
        COLUMNS for (int j = 0; j < n; j++)
            c[i * n + j] = a[j * n + i];
}

SPELLING(transpose, function, int n)
{
    ROWS for (int i = 0; i < n; i++)
        COLUMNS for (int j = 0; j < n; j++)
            c[at(i, j, n)] = a[at(j, i, n)];
}

SPELLING(transpose, shape, struct shape s)
{
    ROWS for (int i = 0; i < s.rows; i++)
        COLUMNS for (int j = 0; j < s.columns; j++)
            c[offset(s, i, j)] = a[offset(s, j, i)];
}

SPELLING(transpose, size_t, size_t n)
{
    ROWS for (size_t i = 0; i != n; ++i)
        COLUMNS for (size_t j = 0; j != n; ++j)
            c[i * n + j] = a[j * n + i];
}

SPELLING(transpose, unsigned, unsigned n)
{
    unsigned i, j;
    ROWS for (i = 0; i < n; i = i + 1)
        COLUMNS for (j = 0; j < n; j = j + 1)
            c[i * n + j] = a[j * n + i];
}

SPELLING(transpose, pointers, int n)
{
    ROWS for (int i = 0; i < n; i++) {
        float *row = c + i * n;
        const float *column = a + i;
        COLUMNS for (float *p = row; p != row + n; p++)
            *p = column[(p - row) * n];
    }
}

SPELLING(transpose, flat, int n)
{
    CELLS for (int k = 0; k < n * n; k++)
        c[k] = a[k % n * n + k / n];
}

MATRICES(transpose)
{
    ROWS for (int i = 0; i < n; i++)
        COLUMNS for (int j = 0; j < n; j++)
            c[i][j] = a[j][i];
}

// The first row of c is the first row of b times a

SPELLING(vector, plain, int n)
{
    CELLS for (int j = 0; j < n; j++) {
        float sum = 0;
        for (int k = 0; k < n; k++)
            sum += b[k] * a[k * n + j];
        c[j] = sum;
    }
}

static inline float dot(const float *x, const float *y, int stride, int n)
{
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += x[k] * y[k * stride];
    return sum;
}

SPELLING(vector, function, int n)
{
    CELLS for (int j = 0; j < n; j++)
        c[j] = dot(b, &a[j], n, n);
}

SPELLING(vector, shape, struct shape s)
{
    CELLS for (int j = 0; j < s.columns; j++) {
        float sum = 0;
        for (int k = 0; k < s.rows; k++)
            sum += b[k] * a[offset(s, k, j)];
        c[j] = sum;
    }
}

SPELLING(vector, size_t, size_t n)
{
    CELLS for (size_t j = 0; j != n; ++j) {
        float sum = 0;
        size_t k = 0;
        while (k != n) {
            sum += b[k] * a[k * n + j];
            ++k;
        }
        c[j] = sum;
    }
}

SPELLING(vector, unsigned, unsigned n)
{
    CELLS for (unsigned j = 0; j < n; j = j + 1) {
        float sum = 0;
        unsigned k, where;
        for (k = 0, where = j; k < n; k = k + 1, where += n)
            sum += b[k] * a[where];
        c[j] = sum;
    }
}

SPELLING(vector, pointers, int n)
{
    CELLS for (float *p = c; p < c + n; p++) {
        const float *x = b, *y = a + (p - c);
        float sum = 0;
        for (; x < b + n; y += n)
            sum += *x++ * *y;
        *p = sum;
    }
}

MATRICES(vector)
{
    CELLS for (int j = 0; j < n; j++) {
        float sum = 0;
        for (int k = 0; k < n; k++)
            sum += b[0][k] * a[k][j];
        c[0][j] = sum;
    }
}

// c = a b

SPELLING(product, plain, int n)
{
    ROWS for (int i = 0; i < n; i++)
        COLUMNS for (int j = 0; j < n; j++) {
            float sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
}

SPELLING(product, function, int n)
{
    ROWS for (int i = 0; i < n; i++)
        COLUMNS for (int j = 0; j < n; j++)
            c[at(i, j, n)] = dot(&a[at(i, 0, n)], &b[j], n, n);
}

SPELLING(product, shape, struct shape s)
{
    ROWS for (int i = 0; i < s.rows; i++)
        COLUMNS for (int j = 0; j < s.columns; j++) {
            float sum = 0;
            for (int k = 0; k < s.columns; k++)
                sum += a[offset(s, i, k)] * b[offset(s, k, j)];
            c[offset(s, i, j)] = sum;
        }
}

SPELLING(product, size_t, size_t n)
{
    ROWS for (size_t i = 0; i != n; ++i)
        COLUMNS for (size_t j = 0; j != n; ++j) {
            float sum = 0;
            for (size_t k = 0; k != n; ++k)
                sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
}

SPELLING(product, unsigned, unsigned n)
{
    unsigned i, j;
    ROWS for (i = 0; i < n; i = i + 1)
        COLUMNS for (j = 0; j < n; j = j + 1) {
            float sum = 0;
            for (unsigned k = 0; k < n; k = k + 1)
                sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
}

SPELLING(product, pointers, int n)
{
    ROWS for (int i = 0; i < n; i++)
        COLUMNS for (int j = 0; j < n; j++) {
            const float *x = a + i * n, *y = b + j;
            float sum = 0;
            for (int k = 0; k < n; k++, y += n)
                sum += *x++ * *y;
            c[i * n + j] = sum;
        }
}

SPELLING(product, flat, int n)
{
    CELLS for (int cell = 0; cell < n * n; cell++) {
        int i = cell / n, j = cell - i * n;
        float sum = 0;
        for (int k = 0; k < n; k++)
            sum += a[i * n + k] * b[k * n + j];
        c[cell] = sum;
    }
}

MATRICES(product)
{
    ROWS for (int i = 0; i < n; i++)
        COLUMNS for (int j = 0; j < n; j++) {
            float sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[i][k] * b[k][j];
            c[i][j] = sum;
        }
}
// NOLINTEND(misc-unused-parameters)
// clang-format on

/* The inputs are small whole numbers, so that every result is exact. */
static float expected(const char *kernel, int n, const float *a, const float *b, int i, int j)
{
    float sum = 0;
    if (!strcmp(kernel, "add"))
        return 2 * a[i * n + j] + b[i * n + j];
    if (!strcmp(kernel, "transpose"))
        return a[j * n + i];
    if (!strcmp(kernel, "stencil") && i > 0 && j > 0 && i < n - 1 && j < n - 1)
        return a[(i - 1) * n + j] + a[(i + 1) * n + j] + a[i * n + j - 1] + a[i * n + j + 1];
    for (int k = 0; k < n && !strcmp(kernel, "vector") && i == 0; k++)
        sum += b[k] * a[k * n + j];
    for (int k = 0; k < n && !strcmp(kernel, "product"); k++)
        sum += a[i * n + k] * b[k * n + j];
    return sum;
}

struct problem {
    int n;
    bool is_timed;
    float *a, *b, *c;
};

static void finish(const struct problem *p, const char *kernel, const char *name, double seconds)
{
    for (int cell = 0; cell < p->n * p->n; cell += p->is_timed ? 37 : 1)
        expect(name, p->c[cell], expected(kernel, p->n, p->a, p->b, cell / p->n, cell % p->n), 0);
    if (p->is_timed)
        report(name, seconds, 0);
    memset(p->c, 0, sizeof(float) * p->n * p->n);
}

/* A section of a matrix counts rows. */
#define RUN(kernel, name, size, cells)                                     \
    do {                                                                   \
        struct timer timer = {0};                                          \
        ACC(acc data copyin(a[:n * n], b[:n * n]) copy(c[:n * n]))         \
        do                                                                 \
            kernel##_##name(size, cells, (void *)a, (void *)b, (void *)c); \
        while (problem.is_timed && timer_again(&timer));                   \
        finish(&problem, #kernel, #kernel "_" #name, timer.best);          \
    } while (0)
#define RUN_NESTED(kernel)           \
    RUN(kernel, plain, n, n *n);     \
    RUN(kernel, function, n, n *n);  \
    RUN(kernel, shape, shape, n *n); \
    RUN(kernel, size_t, n, n *n);    \
    RUN(kernel, unsigned, n, n *n);  \
    RUN(kernel, pointers, n, n *n);  \
    RUN(kernel, matrices, n, n)
#define RUN_ALL(kernel) \
    RUN_NESTED(kernel); \
    RUN(kernel, flat, n, n *n)

int main(int argc, char **argv)
{
    int n = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 400;
    struct shape shape = {n, n};
    size_t cells = (size_t)n * n;
    float *a = allocate(cells, sizeof *a), *b = allocate(cells, sizeof *b), *c = allocate(cells, sizeof *c);
    struct problem problem = {n, argc == 1, a, b, c};
    for (size_t cell = 0; cell < cells; cell++) {
        a[cell] = (float)random_below(9);
        b[cell] = (float)random_below(9);
    }
    RUN_ALL(add);
    RUN_ALL(stencil);
    RUN_ALL(transpose);
    RUN_NESTED(vector);
    RUN_ALL(product);
    free(a), free(b), free(c);
}
