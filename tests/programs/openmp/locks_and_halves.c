// CUDA has OpenMP's locks and _Float16, which OpenCL C lacks.
// devices: host sim cuda
#include "../support/check.h"

#include <omp.h>

enum { N = 70 };

static void locks(void)
{
    int plain = 0, nested = 0;
#pragma omp target map(plain, nested)
    {
        omp_lock_t lock;
        omp_nest_lock_t nestable;
        omp_init_lock(&lock);
        omp_init_nest_lock(&nestable);
#pragma omp parallel for num_threads(40)
        for (int i = 0; i < N; i++) {
            omp_set_lock(&lock);
            plain++;
            omp_unset_lock(&lock);
            omp_set_nest_lock(&nestable);
            int depth = omp_test_nest_lock(&nestable);
            omp_unset_nest_lock(&nestable);
            nested += depth;
            omp_unset_nest_lock(&nestable);
        }
        omp_destroy_lock(&lock);
        omp_destroy_nest_lock(&nestable);
    }
    CHECK(plain == N && nested == 2 * N);
}

static void halves(void)
{
#ifdef __FLT16_MAX__
    struct {
        _Float16 x, y;
    } points[N];
    _Float16 scale = 0.5F, sum = 0, most = 0, count = 0;
    for (int i = 0; i < N; i++)
        points[i].x = (_Float16)(i % 8);
#pragma omp target teams distribute parallel for reduction(+ : sum) reduction(max : most) map(count)
    for (int i = 0; i < N; i++) {
        _Float16 y = i % 2 ? -points[i].x * scale : (_Float16)2049.0;
        y += 0.25;
        points[i].y = y;
        sum += points[i].x++;
        most = y > most ? y : most;
        if (y) {
#pragma omp atomic
            count += 1;
        }
    }
    CHECK_EACH(i, N, points[i].x == i % 8 + 1 && points[i].y == (i % 2 ? 0.25 - i % 8 / 2.0 : 2048));
    CHECK(sum == 239 && most == 2048 && count == N);
#endif
}

int main(void)
{
    locks();
    halves();
}
