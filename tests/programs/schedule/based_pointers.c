// A pointer that is based on a restricted one may reach the same memory, so a recurrence through both keeps its order.
#include "../support/check.h"

enum { N = 200 };

static double data[N + 1];

static void check_and_clear(void)
{
    CHECK_EACH(i, N + 1, data[i] == i);
    for (int i = 0; i <= N; i++)
        data[i] = 0;
}

static void in_kernels(double *restrict from)
{
    double *to = from + 1;
#pragma acc kernels copy(from[:N + 1])
    for (int i = 0; i < N; i++)
        to[i] = from[i] + 1;
}

static void inside_a_parallel_loop(double *restrict from, int rows)
{
    double *to = from + 1;
#pragma acc parallel loop copy(from[:N + 1])
    for (int row = 0; row < rows; row++) {
#pragma acc loop seq
        for (int i = 0; i < N; i++)
            to[i] = from[i] + 1;
    }
}

static void through_a_member(double *restrict from, int rows)
{
#pragma omp target data map(from[:N + 1])
    {
        struct {
            double *to;
        } view;
#pragma omp target data use_device_ptr(from)
        view.to = from + 1;
#pragma omp target teams distribute parallel for map(to : view)
        for (int row = 0; row < rows; row++)
            for (int i = 0; i < N; i++)
                view.to[i] = from[i] + 1;
    }
}

static void written_through_the_restricted_one(double *restrict all)
{
    const double *from = all;
#pragma omp target map(all[:N + 1])
    for (int i = 0; i < N; i++)
        all[i + 1] = from[i] + 1;
}

int main(void)
{
    in_kernels(data);
    check_and_clear();
    inside_a_parallel_loop(data, 1);
    check_and_clear();
    through_a_member(data, 1);
    check_and_clear();
    written_through_the_restricted_one(data);
    check_and_clear();
}
