// 3-D FDTD (Yee) with a material index for each cell; the fields are members of a struct that is passed by pointer.
#include "timing.h"

typedef struct {
    int nx, ny, nz;
    double *ex, *ey, *ez, *hx, *hy, *hz;
    unsigned char *mat;
    double ca[4], cb[4], ch;
} Fields;

static void advance(Fields *f, int steps)
{
    for (int t = 0; t < steps; t++) {
#pragma omp target teams distribute parallel for collapse(3)
        for (int i = 0; i < f->nx - 1; i++)
            for (int j = 0; j < f->ny - 1; j++)
                for (int k = 0; k < f->nz - 1; k++) {
                    int sy = f->nz, sx = f->ny * f->nz, c = i * sx + j * sy + k;
                    f->hx[c] += f->ch * (f->ey[c + 1] - f->ey[c] - f->ez[c + sy] + f->ez[c]);
                    f->hy[c] += f->ch * (f->ez[c + sx] - f->ez[c] - f->ex[c + 1] + f->ex[c]);
                    f->hz[c] += f->ch * (f->ex[c + sy] - f->ex[c] - f->ey[c + sx] + f->ey[c]);
                }
#pragma omp target teams distribute parallel for collapse(3)
        for (int i = 1; i < f->nx - 1; i++)
            for (int j = 1; j < f->ny - 1; j++)
                for (int k = 1; k < f->nz - 1; k++) {
                    int sy = f->nz, sx = f->ny * f->nz, c = i * sx + j * sy + k, m = f->mat[c];
                    f->ex[c] = f->ca[m] * f->ex[c] + f->cb[m] * (f->hz[c] - f->hz[c - sy] - f->hy[c] + f->hy[c - 1]);
                    f->ey[c] = f->ca[m] * f->ey[c] + f->cb[m] * (f->hx[c] - f->hx[c - 1] - f->hz[c] + f->hz[c - sx]);
                    f->ez[c] = f->ca[m] * f->ez[c] + f->cb[m] * (f->hy[c] - f->hy[c - sx] - f->hx[c] + f->hx[c - sy]);
                }
    }
}

int main(void)
{
    Fields s = {opaque(60), opaque(60), opaque(100), .ca = {1, 0.99, 0.9, 1}, .cb = {0.5, 0.25, 0.2, 0.1}, .ch = 0.5},
           *f = &s;
    int n = f->nx * f->ny * f->nz;
    f->ex = allocate(n, sizeof *f->ex), f->ey = allocate(n, sizeof *f->ey), f->ez = allocate(n, sizeof *f->ez),
    f->hx = allocate(n, sizeof *f->hx), f->hy = allocate(n, sizeof *f->hy), f->hz = allocate(n, sizeof *f->hz);
    f->mat = allocate(n, sizeof *f->mat);
    for (int c = 0; c < n; c++)
        f->ez[c] = noise(c), f->mat[c] = c / 37 % 4;
    double best = 0;
#pragma omp target data map(to : f[:1], f->mat[:n], f->ex[:n], f->ey[:n], f->hx[:n], f->hy[:n], f->hz[:n])
#pragma omp target data map(tofrom : f->ez[:n])
    BEST_OF(10, best, advance(f, opaque(8)));
    RESULT(best, f->ez, n);
    free(f->ex), free(f->ey), free(f->ez), free(f->hx), free(f->hy), free(f->hz), free(f->mat);
}
