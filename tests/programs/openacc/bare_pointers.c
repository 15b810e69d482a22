// On `exit data` and `update`, a pointer without a section stands for its data, unless it was itself entered.
#include "../support/check.h"

#include <openacc.h>

enum { N = 40 };
typedef struct {
    int n, *v;
} bag;

static int is_mapped(void *data)
{
    return acc_get_device_type() != acc_device_host && acc_is_present(data, 1);
}

static int is_kept(void *data)
{
    return acc_is_present(data, 1);
}

static void variables(int *p)
{
#pragma acc enter data copyin(p [0:N])
#pragma acc enter data copyin(p [0:N])
#pragma acc parallel loop present(p)
    for (int i = 0; i < N; i++)
        p[i] = 2 * i;
#pragma acc update self(p)
    CHECK_EACH(i, N, p[i] == 2 * i);
    p[3] = 100;
#pragma acc update device(p)
#pragma acc exit data delete (p)
    CHECK(is_kept(p));
#pragma acc parallel loop present(p)
    for (int i = 0; i < N; i++)
        p[i]++;
#pragma acc exit data copyout(p)
    CHECK(!is_mapped(p));
    CHECK_EACH(i, N, p[i] == (i == 3 ? 101 : 2 * i + 1));
#pragma acc exit data delete (p)
#pragma acc update self(p) if_present
}

static void sections_and_neighbours(int *p)
{
    int *next = p + 10;
#pragma acc enter data create(p [2:8], p [20:5])
#pragma acc enter data create(p [2:8])
#pragma acc exit data delete (next)
    CHECK(is_kept(p + 2));
#pragma acc exit data delete (p)finalize
    CHECK(!is_mapped(p + 2) && !is_mapped(p + 20));
}

static void members(void)
{
    bag b[3] = {{N, counting(N)}, {N, counting(N)}, {0, NULL}}, *s = b;
#pragma acc enter data copyin(b)
#pragma acc enter data copyin(b [0:2].v [0:N])
#pragma acc parallel loop present(b)
    for (int i = 0; i < N; i++)
        b[0].v[i] = b[1].v[i] *= 3;
#pragma acc update self(s->v)
    CHECK_EACH(i, N, b[0].v[i] == 3 * i);
    for (int k = 0; k < 3; k++) {
#pragma acc exit data copyout(b[k].v)
        CHECK(is_kept(b));
    }
    CHECK_EACH(i, N, b[1].v[i] == 3 * i);
#pragma acc exit data delete (s)finalize
    CHECK(!is_mapped(b) && !is_mapped(b[0].v) && !is_mapped(b[1].v));
    free(b[0].v);
    free(b[1].v);
}

static void rows(void)
{
    int *table[2] = {counting(N), counting(N)}, **a = table;
#pragma acc enter data copyin(a [0:2] [0:N])
#pragma acc parallel loop present(a)
    for (int i = 0; i < N; i++)
        a[1][i] += a[0][i];
#pragma acc exit data copyout(a)
    CHECK(!is_mapped(a) && !is_mapped(a[0]) && !is_mapped(a[1]));
    CHECK_EACH(i, N, a[1][i] == 2 * i);
    free(a[0]);
    free(a[1]);
}

static void the_pointer_itself(int *p)
{
#pragma acc enter data copyin(p)
#pragma acc enter data copyin(p [0:N])
#pragma acc exit data delete (p)
    CHECK(!is_mapped(&p) && is_kept(p));
#pragma acc exit data delete (p)
    CHECK(!is_mapped(p));
}

static void members_without_their_struct(int *p)
{
    bag s = {7, p}, *q = &s;
#pragma acc enter data copyin(s.n, s.v [0:N])
#pragma acc parallel loop present(s.n, s.v)
    for (int i = 0; i < N; i++)
        s.v[i] = s.n + i;
#pragma acc parallel loop present(q->n, q->v)
    for (int i = 0; i < N; i++)
        q->v[i] += q->n;
#pragma acc exit data delete (s.n)
#pragma acc data present(s.v)
#pragma acc parallel loop
    for (int i = 0; i < N; i++)
        s.v[i]++;
#pragma acc parallel loop copyin(s.v)
    for (int i = 0; i < N; i++)
        s.v[i]++;
#pragma omp target teams distribute parallel for
    for (int i = 0; i < N; i++)
        s.v[i]++;
#pragma acc enter data copyin(s)
#pragma acc parallel loop present(s, s.v)
    for (int i = 0; i < N; i++)
        s.v[i]++;
#pragma acc exit data copyout(s.v) delete (s)
    CHECK_EACH(i, N, p[i] == 18 + i);
}

int main(void)
{
    int *p = counting(N);
    variables(p);
    sections_and_neighbours(p);
    members();
    rows();
    the_pointer_itself(p);
    members_without_their_struct(p);
    free(p);
}
