/* problem.h: the sizes and the checks that the CUDA and the OpenCL program share. */
#include "../bench.h"

#define TILE 16
#define THREADS 256

/* A GPU needs far more work than a CPU, so the program's argument multiplies the sizes. */
struct problem {
    int order, count, blocks;
    size_t matrix_bytes;
    float *a, *b, *c, *terms, *sums;
};

static inline struct problem make_problem(int argc, char **argv)
{
    struct problem p;
    int scale = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
    p.order = 512 * scale;
    p.count = (4 << 20) * scale * scale;
    p.blocks = p.count / THREADS;
    size_t cells = (size_t)p.order * p.order;
    p.matrix_bytes = cells * sizeof(float);
    p.a = random_floats(cells, -1, 1);
    p.b = random_floats(cells, -1, 1);
    p.c = random_floats(cells, 0, 0);
    p.terms = random_floats(p.count, 0, 1);
    p.sums = random_floats(p.blocks, 0, 0);
    return p;
}

static inline void check_problem(const struct problem *p)
{
    for (int row = 0; row < p->order; row++) {
        int column = (int)random_below(p->order);
        double product = 0;
        for (int k = 0; k < p->order; k++)
            product += (double)p->a[row * p->order + k] * p->b[k * p->order + column];
        expect("an element of the product", p->c[row * p->order + column], product, 1e-3);
    }
    for (int block = 0; block < p->blocks; block++) {
        double sum = 0;
        for (int i = 0; i < THREADS; i++)
            sum += p->terms[block * THREADS + i];
        expect("a block's sum", p->sums[block], sum, 1e-5);
    }
}
