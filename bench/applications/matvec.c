// The feed-forward blocks of llama2.c for one token: row-major matrices times a vector, 113 MB of float weights.
#include "timing.h"

typedef struct {
    int dim, hidden, layers;
} Config;

static void matmul(float *xout, const float *x, const float *w, int n, int d)
{
#pragma omp target teams distribute parallel for
    for (int i = 0; i < d; i++) {
        float val = 0.0f;
        for (int j = 0; j < n; j++)
            val += w[i * n + j] * x[j];
        xout[i] = val;
    }
}

static void forward(const Config *p, const float *w, const float *x, float *h1, float *h2, float *y)
{
    int dim = p->dim, hidden = p->hidden;
    for (size_t l = 0; l < p->layers; l++) {
        const float *w1 = w + 3 * l * dim * hidden, *w3 = w1 + dim * hidden, *w2 = w3 + dim * hidden;
        matmul(h1, x, w1, dim, hidden);
        matmul(h2, x, w3, dim, hidden);
#pragma omp target teams distribute parallel for
        for (int i = 0; i < hidden; i++)
            h1[i] = h1[i] / (1.0f + expf(-h1[i])) * h2[i];
        matmul(y + l * dim, h1, w2, hidden, dim);
    }
}

int main(void)
{
    Config c = {opaque(768), opaque(2048), opaque(6)};
    int n = 3 * c.layers * c.dim * c.hidden;
    float *w = allocate(n, sizeof *w), *x = allocate(c.dim, sizeof *x), *h1 = allocate(c.hidden, sizeof *h1),
          *h2 = allocate(c.hidden, sizeof *h2), *y = allocate(c.layers * c.dim, sizeof *y);
    for (int i = 0; i < n; i++)
        w[i] = 0.02 * (noise(i) - 0.3);
    for (int i = 0; i < c.dim; i++)
        x[i] = noise(3 * i);
    double best = 0;
#pragma omp target data map(to : w[:n], x[:c.dim])
#pragma omp target data map(alloc : h1[:c.hidden], h2[:c.hidden]) map(from : y[:c.layers * c.dim])
    BEST_OF(10, best, forward(&c, w, x, h1, h2, y));
    RESULT(best, y, c.layers * c.dim);
    free(w), free(x), free(h1), free(h2), free(y);
}
