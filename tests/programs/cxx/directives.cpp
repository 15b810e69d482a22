// Directives in templates, methods and lambdas, with references, `this` and members in their clauses.
// with: routines.cpp
#include "../support/check.h"
#include "support/routines.h"

#include <algorithm>
#include <omp.h>
#include <openacc.h>
#include <stdexcept>
#include <vector>

enum { N = 100 };

static bool has_own_memory()
{
    return acc_get_device_type() != acc_device_host;
}

template <class T> class Field
{
    int n;
    T *data;

  public:
    explicit Field(int size)
        : n(size), data(new T[size]()){
#pragma acc enter data copyin(this [0:1])
#pragma acc enter data copyin(data [0:n])
                   } Field(const Field &) = delete;
    ~Field()
    {
#pragma acc exit data delete (data [0:n])
#pragma acc exit data delete (this)
        delete[] data;
    }
#pragma acc routine seq
    T &operator[](int i) const
    {
        return data[i];
    }
    void add(const Field &other, T more)
    {
#pragma acc parallel loop present(this, other)
        for (int i = 0; i < n; i++)
            (*this)[i] += other[i] + more * i;
    }
    T total() const
    {
        T sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
        for (int i = 0; i < n; i++)
            sum += data[i];
        return sum;
    }
};

template <class T> static void check_class()
{
    Field<T> a(N), b(N);
    a.add(b, 2);
    b.add(a, 1);
    CHECK(b.total() == 3 * N * (N - 1) / 2 && b[1] == (has_own_memory() ? 0 : 3));
}

template <class Body> static void for_each(int n, Body body)
{
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++)
        body(i);
}

static void check_lambdas()
{
    std::vector<int> values(N);
    int *v = values.data(), step = 2, last = 0;
#pragma omp target data map(values.data()[0:values.size()])
    {
        for_each(N, [=](int i) { v[i] = step * i; });
        auto more = [step](int i) { return step + i; };
        for_each(N, [&](int i) {
            v[i] += more(1);
            if (i == N - 1)
                last = v[i];
        });
        CHECK(!has_own_memory() || v[1] == 0);
    }
    CHECK(v[1] == 5 && last == 2 * N + 1);
    [&](auto factor) {
#pragma acc parallel loop copy(v [0:N])
        for (int i = 0; i < std::min<int>(N, step * 5); i++)
            v[i] *= factor;
    }(3);
    CHECK(v[9] == 63 && v[10] == 23);
}

/* A scalar in an outer clause has one copy on the device, at its own address. */
static void count_into(long &count, int rows, int columns)
{
    int grid[rows][columns], marks[4] = {1, 2, 3, 4};
#pragma acc data copy(count) create(grid [0:rows] [0:columns])
    {
#pragma acc parallel loop collapse(2)
        for (int i = 0; i < rows; i++)
            for (int j = 0; j < columns; j++)
                grid[i][j] = i + j;
#pragma acc serial
        count += grid[rows - 1][columns - 1];
#pragma acc parallel loop present(count)
        for (int mark : marks) {
#pragma acc atomic
            count += std::max(mark, 2);
        }
        CHECK(!has_own_memory() || count == 1);
    }
}

static int declared(int *values)
{
#pragma acc declare copy(values [0:N])
    int *on_device = nullptr;
#pragma acc host_data use_device(values)
    on_device = values;
    CHECK(on_device == acc_deviceptr(values));
#pragma acc serial deviceptr(on_device)
    on_device[3] = 8;
    return acc_is_present(values, sizeof *values);
}

static void check_scopes()
{
    long count = 1;
    count_into(count, 3, 5);
    CHECK(count == 1 + 6 + 11);
    int sum = 0, last = 0;
#pragma acc kernels
    for (int i = 0; i < N; i++) {
        last = 2 * i;
        sum += last;
    }
    CHECK(sum == N * (N - 1) && last == 2 * N - 2);
    static int values[N];
    CHECK(declared(values) && values[3] == 8);
    try {
#pragma acc data copy(values)
        {
#pragma acc serial
            values[4] = 9;
            throw std::runtime_error("leaves the construct");
        }
    } catch (const std::runtime_error &) {
        CHECK(values[4] == 9 && (!has_own_memory() || !acc_is_present(values, sizeof values)));
    }
}

namespace settings
{
static int base = 3;
#pragma acc declare copyin(base)
} // namespace settings

__attribute__((target(mic))) static int ones = 1;
#pragma omp declare reduction(plus:int : omp_out += omp_in) initializer(omp_priv = 0)

static void check_other_dialects()
{
    int values[N], sum = 0, *p = values;
    settings::base = 4;
#pragma acc update device(settings::base)
#pragma ferry spread chunk(N / 4)
#pragma acc parallel loop copyout(p [0:N])
    for (int i = 0; i < N; i++)
        p[i] = 5 * i + settings::base;
#pragma offload target(mic) in(p : length(N))inout(sum)
#pragma omp parallel for reduction(plus : sum)
    for (int i = 0; i < N; i++)
        sum += maths::scaled(p[i]) / 5 * ones;
    CHECK(sum == 5 * N * (N - 1) / 2 + 4 * N);
#pragma omp parallel num_threads(2)
#pragma omp single
    {
        CHECK(omp_get_num_threads() == 2);
#pragma omp task depend(out : sum) shared(sum)
        sum = 1;
#pragma omp target nowait depend(inout : sum) map(sum)
        sum += maths::scaled(2.0);
    }
    CHECK(sum == 2);
}

int main()
{
    check_class<int>();
    check_class<double>();
    check_lambdas();
    check_scopes();
    check_other_dialects();
}
