// The Himeno benchmark: point-Jacobi sweeps over a pressure Poisson equation in general coordinates,
// a 19-point stencil in single precision. Usage: himeno [XS|S|M|L] [SWEEPS]
// Without OpenACC it is plain C, which gives the residual to compare with.
// output: residual: 5.80
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifdef _OPENACC
#include <openacc.h>
#endif

enum { FLOPS_PER_POINT = 34 };

// The arrays that a sweep only reads: the stencil's weights, the source term, and a mask that is 0 inside obstacles.
enum { A0, A1, A2, A3, B0, B1, B2, C0, C1, C2, SOURCE, MASK, FIELDS };
static const float field_values[FIELDS] = {1, 1, 1, 1.0f / 6, 0, 0, 0, 1, 1, 1, 0, 1};

static const struct size {
    const char *name;
    int ni, nj, nk;
} sizes[] = {{"XS", 33, 33, 65}, {"S", 65, 65, 129}, {"M", 129, 129, 257}, {"L", 257, 257, 513}};

// Relaxes every interior point once, and returns the sum of the squared corrections.
static double sweep(int ni, int nj, int nk, float (*f)[ni][nj][nk], float (*p)[nj][nk], float (*next)[nj][nk])
{
    const float omega = 0.8f;
    double residual = 0;

#pragma acc parallel loop collapse(3) reduction(+ : residual) present(f[:FIELDS], p[:ni], next[:ni])
    for (int i = 1; i < ni - 1; i++)
        for (int j = 1; j < nj - 1; j++)
            for (int k = 1; k < nk - 1; k++) {
                float ij = p[i + 1][j + 1][k] - p[i + 1][j - 1][k] - p[i - 1][j + 1][k] + p[i - 1][j - 1][k];
                float jk = p[i][j + 1][k + 1] - p[i][j - 1][k + 1] - p[i][j + 1][k - 1] + p[i][j - 1][k - 1];
                float ik = p[i + 1][j][k + 1] - p[i - 1][j][k + 1] - p[i + 1][j][k - 1] + p[i - 1][j][k - 1];
                float sum = f[A0][i][j][k] * p[i + 1][j][k] + f[A1][i][j][k] * p[i][j + 1][k] +
                            f[A2][i][j][k] * p[i][j][k + 1] + f[B0][i][j][k] * ij + f[B1][i][j][k] * jk +
                            f[B2][i][j][k] * ik + f[C0][i][j][k] * p[i - 1][j][k] + f[C1][i][j][k] * p[i][j - 1][k] +
                            f[C2][i][j][k] * p[i][j][k - 1] + f[SOURCE][i][j][k];
                float correction = (sum * f[A3][i][j][k] - p[i][j][k]) * f[MASK][i][j][k];
                residual += correction * correction;
                next[i][j][k] = p[i][j][k] + omega * correction;
            }

#pragma acc parallel loop collapse(3) present(p[:ni], next[:ni])
    for (int i = 1; i < ni - 1; i++)
        for (int j = 1; j < nj - 1; j++)
            for (int k = 1; k < nk - 1; k++)
                p[i][j][k] = next[i][j][k];
    return residual;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

static const char *device_name(void)
{
#ifdef _OPENACC
    acc_device_t type = acc_get_device_type();
    const char *name = acc_get_property_string(acc_get_device_num(type), type, acc_property_name);
    return name ? name : "host";
#else
    return "host, without OpenACC";
#endif
}

static void *allocate(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory) {
        perror("himeno");
        exit(1);
    }
    return memory;
}

static void solve(int ni, int nj, int nk, long sweeps)
{
    float(*f)[ni][nj][nk] = allocate(FIELDS * sizeof *f);
    float(*p)[nj][nk] = allocate(ni * sizeof *p);
    float(*next)[nj][nk] = allocate(ni * sizeof *next);
    for (int i = 0; i < ni; i++)
        for (int j = 0; j < nj; j++)
            for (int k = 0; k < nk; k++) {
                p[i][j][k] = (float)(i * i) / (float)((ni - 1) * (ni - 1));
                for (int field = 0; field < FIELDS; field++)
                    f[field][i][j][k] = field_values[field];
            }

    double residual = 0, seconds = 0;
#pragma acc data copyin(f[:FIELDS]) copy(p[:ni]) create(next[:ni])
    {
        sweep(ni, nj, nk, f, p, next); // untimed, because a GPU compiles its kernels at their first launch
        double start = now();
        for (long done = 1; done < sweeps; done++)
            residual = sweep(ni, nj, nk, f, p, next);
        seconds = (now() - start) / (sweeps - 1);
    }

    // The stencil reads the fields and p and writes next; the copy reads and writes once more.
    double points = (double)(ni - 2) * (nj - 2) * (nk - 2), bytes = points * (FIELDS + 4) * sizeof(float);
    printf("himeno: %.1f us a step, %.2f GB/s\n", 1e6 * seconds, 1e-9 * bytes / seconds);
    printf("MFLOPS: %.0f\n", 1e-6 * FLOPS_PER_POINT * points / seconds);
    printf("residual: %.6e\n", residual);
    free(f);
    free(p);
    free(next);
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "XS";
    char *rest = "";
    long sweeps = argc > 2 ? strtol(argv[2], &rest, 10) : 4;
    for (const struct size *size = sizes; size < sizes + sizeof sizes / sizeof *sizes; size++)
        if (strcmp(size->name, name) == 0 && sweeps >= 2 && !*rest && argc <= 3) {
            printf("device: %s\n", device_name());
            printf("grid: %d x %d x %d (%s), %ld sweeps\n", size->ni, size->nj, size->nk, name, sweeps);
            solve(size->ni, size->nj, size->nk, sweeps);
            return 0;
        }
    fprintf(stderr, "usage: himeno [XS|S|M|L] [SWEEPS, at least 2]\n");
    return 2;
}
