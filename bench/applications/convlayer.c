// A convolution layer (NCHW, float) with run-time kernel size, stride and padding, then a ReLU.
#include "timing.h"

typedef struct {
    int cin, cout, h, w, ksize, stride, pad;
} Layer;

static void conv(Layer l, const float *in, const float *weights, const float *bias, float *out)
{
    int oh = (l.h + 2 * l.pad - l.ksize) / l.stride + 1, ow = (l.w + 2 * l.pad - l.ksize) / l.stride + 1;
#pragma omp target teams distribute parallel for collapse(3)
    for (int oc = 0; oc < l.cout; oc++)
        for (int y = 0; y < oh; y++)
            for (int x = 0; x < ow; x++) {
                float sum = bias[oc];
                for (int ic = 0; ic < l.cin; ic++)
                    for (int ky = 0; ky < l.ksize; ky++)
                        for (int kx = 0; kx < l.ksize; kx++) {
                            int iy = y * l.stride + ky - l.pad, ix = x * l.stride + kx - l.pad;
                            if (iy >= 0 && iy < l.h && ix >= 0 && ix < l.w)
                                sum += in[(ic * l.h + iy) * l.w + ix] *
                                       weights[((oc * l.cin + ic) * l.ksize + ky) * l.ksize + kx];
                        }
                out[(oc * oh + y) * ow + x] = sum > 0 ? sum : 0;
            }
}

int main(void)
{
    Layer l = {opaque(32), opaque(64), opaque(56), opaque(56), opaque(3), opaque(1), opaque(1)};
    int ni = l.cin * l.h * l.w, no = l.cout * l.h * l.w, nw = l.cout * l.cin * l.ksize * l.ksize;
    float *in = allocate(ni, sizeof *in), *w = allocate(nw, sizeof *w), *b = allocate(l.cout, sizeof *b),
          *out = allocate(no, sizeof *out);
    for (int i = 0; i < ni; i++)
        in[i] = noise(i);
    for (int i = 0; i < nw; i++)
        w[i] = noise(3 * i) - 0.48;
    for (int i = 0; i < l.cout; i++)
        b[i] = noise(i + 1);
    double best = 0;
#pragma omp target data map(to : in[:ni], w[:nw], b[:l.cout]) map(from : out[:no])
    BEST_OF(5, best, conv(l, in, w, b, out));
    RESULT(best, out, no);
    free(in), free(w), free(b), free(out);
}
