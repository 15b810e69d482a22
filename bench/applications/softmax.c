// Layer normalisation and then softmax over the rows of a float matrix, as llm.c writes them.
#include "timing.h"

static void layernorm(float *out, const float *inp, const float *weight, const float *bias, int rows, int C)
{
#pragma omp target teams distribute parallel for
    for (int t = 0; t < rows; t++) {
        const float *x = inp + t * C;
        float m = 0.0f;
        for (int i = 0; i < C; i++)
            m += x[i];
        m = m / C;
        float v = 0.0f;
        for (int i = 0; i < C; i++) {
            float shift = x[i] - m;
            v += shift * shift;
        }
        float s = 1.0f / sqrtf(v / C + 1e-5f);
        float *o = out + t * C;
        for (int i = 0; i < C; i++)
            o[i] = s * (x[i] - m) * weight[i] + bias[i];
    }
}

static void softmax(float *probs, const float *logits, int rows, int V)
{
#pragma omp target teams distribute parallel for
    for (int t = 0; t < rows; t++) {
        const float *x = logits + t * V;
        float *p = probs + t * V;
        float maxval = -10000.0f;
        for (int i = 0; i < V; i++)
            if (x[i] > maxval)
                maxval = x[i];
        float sum = 0.0f;
        for (int i = 0; i < V; i++) {
            p[i] = expf(x[i] - maxval);
            sum += p[i];
        }
        for (int i = 0; i < V; i++)
            p[i] /= sum;
    }
}

int main(void)
{
    int rows = opaque(1024), C = opaque(768), n = rows * C;
    float *x = allocate(n, sizeof *x), *y = allocate(n, sizeof *y), *p = allocate(n, sizeof *p),
          *w = allocate(C, sizeof *w), *b = allocate(C, sizeof *b);
    for (int i = 0; i < n; i++)
        x[i] = 4 * noise(i);
    for (int i = 0; i < C; i++)
        w[i] = 1 + noise(3 * i), b[i] = noise(5 * i);
    double best = 0;
#pragma omp target data map(to : x[:n], w[:C], b[:C]) map(alloc : y[:n]) map(from : p[:n])
    BEST_OF(20, best, (layernorm(y, x, w, b, rows, C), softmax(p, y, rows, C)));
    RESULT(best, p, n);
    free(x), free(y), free(p), free(w), free(b);
}
