// Aligned pointers with run-time sizes: swapped, copied, kept in a struct, and outliving their function.
// ranks: 1 6 4
// devices: host sim
// flags: -Werror=incompatible-pointer-types
#include "support/language.h"

#include <openacc.h>

#pragma xmp nodes p[*][*]
#pragma xmp template t[ : ][ : ]
#pragma xmp distribute t[block][block] onto p

struct grid {
    int n, m;
    int (*now)[], (*next)[];
};
#pragma xmp align grid.now[i][j] with t[i][j]
#pragma xmp align grid.next[i][j] with t[i][j]
#pragma xmp shadow grid.now[1][1]
#pragma xmp shadow grid.next[1][1]

static int (*global)[], (*other)[];
#pragma xmp align[i][j] with t[i][j] ::global, other
#pragma xmp shadow[1][1] ::global, other

// How many elements are not those of a fresh array that was shifted so often along both axes.
static int wrong(int n, int m, int a[n][m], int shifts)
{
#pragma xmp align a[i][j] with t[i][j]
#pragma xmp shadow a[1][1]
    int count = 0;
#pragma xmp loop on t[i][j] reduction(+ : count)
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            count += a[i][j] != (i + shifts) % n * 100 + (j + shifts) % m;
    return count;
}

static void *fresh(int n, int m)
{
    int(*a)[m];
#pragma xmp align a[i][j] with t[i][j]
#pragma xmp shadow a[1][1]
    a = xmp_malloc(xmp_desc_of(a), n, m);
#pragma xmp loop on t[i][j]
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            a[i][j] = i * 100 + j;
    return a;
}

static void step(struct grid *g)
{
#pragma xmp reflect(g->now) width(/ periodic / 1, / periodic / 1) acc
#pragma xmp loop on t[i][j]
#pragma acc parallel loop collapse(2) present(g->now, g->next)
    for (int i = 0; i < g->n; i++)
        for (int j = 0; j < g->m; j++)
            g->next[i][j] = g->now[i + 1][j + 1];
    void *spare = g->now;
    g->now = g->next;
    g->next = spare;
}

static void in_a_struct(int n, int m)
{
    struct grid g = {n, m, fresh(n, m), NULL}, *absent = NULL;
    g.next = xmp_malloc(xmp_desc_of(g.next), n, m);
#pragma acc data copy(g.now, g.next)
    for (int i = 0; i < 3; i++)
        step(&g);
    EXPECT(!wrong(n, m, g.now, 3) && !wrong(n, m, g.next, 2));

    struct grid copy = g;
    int(*local)[m] = copy.next;
#pragma xmp align local[i][j] with t[i][j]
#pragma xmp shadow local[1][1]
#pragma xmp loop on t[i][j]
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            local[i][j] = absent ? absent->now[i][j] : copy.now[i][j];
    EXPECT(!wrong(n, m, g.next, 3));
    free(g.now);
    xmp_free(xmp_desc_of(g.next));
}

static void swap(int (**a)[], int (**b)[])
{
    int(*spare)[] = *a;
    *a = *b;
    *b = spare;
}

static void swap_globals(void)
{
    swap(&global, &other);
}

static void at_file_scope(int n, int m)
{
    global = fresh(n, m);
    other = fresh(n, m);
#pragma acc data copy(global, other)
    for (int pass = 0; pass < 3; pass++) {
#pragma xmp reflect(global) width(/ periodic / 1, / periodic / 1) acc
#pragma xmp loop on t[i][j]
#pragma acc parallel loop collapse(2) default(present)
        for (int i = 0; i < n; i++)
            for (int j = 0; j < m; j++)
                other[i][j] = global[i + 1][j + 1];
        swap_globals();
    }
    EXPECT(!wrong(n, m, global, 3) && !wrong(n, m, other, 2));
    free(global);
    free(other);
}

static void as_parameters(int n, int m, int from[n][m], int to[n][m])
{
#pragma xmp align[i][j] with t[i][j] ::from, to
#pragma xmp shadow[1][1] ::from, to
    for (int pass = 0; pass < 3; pass++) {
#pragma xmp reflect(from) width(/ periodic / 1, / periodic / 1)
#pragma xmp loop on t[i][j]
        for (int i = 0; i < n; i++)
            for (int j = 0; j < m; j++)
                to[i][j] = from[i + 1][j + 1];
        int(*spare)[m] = from;
        from = to;
        to = spare;
    }
    EXPECT(!wrong(n, m, from, 3));
}

// Two pointers to one array: each element is its left neighbour's new value plus one.
static void aliased(int n, int m)
{
    int(*a)[m] = fresh(n, m), (*b)[m] = a, first, last, count = 0;
#pragma xmp align[i][j] with t[i][j] ::a, b
#pragma xmp shadow[1][1] ::a, b
    xmp_array_lbound_global(xmp_desc_of(a), 2, &first);
    xmp_array_ubound_global(xmp_desc_of(a), 2, &last);
#pragma xmp loop on t[i][j]
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            a[i][j] = b[i][j - 1] + 1;
#pragma xmp loop on t[i][j] reduction(+ : count)
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            count += a[i][j] != j - first + 1;
    EXPECT(count == 0);
    free(a);
}

// Constant extents give the storage another shape than the declared one, but not another type.
static int last_of(int a[4][6])
{
    return a != NULL;
}

static void same_type(void)
{
#pragma xmp template s[4][6]
#pragma xmp nodes q[*][1]
#pragma xmp distribute s[block][block] onto q
    int a[4][6];
#pragma xmp align a[i][j] with s[i][j]
#pragma xmp shadow a[1][1]
    EXPECT(last_of(a));
}

// A file from one mapping is read into another: cyclic chunks into replicas with a full shadow, and back.
static void through_a_file(void)
{
    enum { ROWS = 5, COLUMNS = 3 };
#pragma xmp template dealt[ROWS][COLUMNS]
#pragma xmp distribute dealt[cyclic(2)][cyclic] onto p
#pragma xmp template cut[ROWS][COLUMNS]
#pragma xmp distribute cut[block][block] onto p
    short a[ROWS][COLUMNS], b[ROWS][COLUMNS];
#pragma xmp align a[i][j] with dealt[i][j]
#pragma xmp align b[*][j] with cut[*][j]
#pragma xmp shadow b[1][*]
    char path[4096];
    snprintf(path, sizeof path, "%s.array", getenv("FERRY_REPORT"));
#pragma xmp loop on dealt[i][j]
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            a[i][j] = (short)(10 * i + j);
    ferry_write_array(xmp_desc_of(a), path);
    ferry_read_array(xmp_desc_of(b), path);
#pragma xmp loop(j) on cut[*][j]
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            b[i][j] += 100;
    ferry_write_array(xmp_desc_of(b), path);
    ferry_read_array(xmp_desc_of(a), path);
#pragma xmp loop on dealt[i][j]
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            EXPECT(a[i][j] == 100 + 10 * i + j);
}

int main(int argc, char **argv)
{
    (void)argv;
    int n = 11 + argc, m = 40 + argc, rows = 0, columns = 0;
#pragma xmp template_fix t[n][m]
    xmp_nodes_size(xmp_desc_of(p), 2, &rows);
    xmp_nodes_size(xmp_desc_of(p), 1, &columns);
    EXPECT(columns == (xmp_num_nodes() > 1 ? 2 : 1) && rows * columns == xmp_num_nodes());

    acc_set_device_num(acc_get_num_devices(acc_device_not_host), acc_device_not_host); // as if they counted from 1
    in_a_struct(n, m);
    at_file_scope(n, m);
    as_parameters(n, m, fresh(n, m), fresh(n, m));
    aliased(n, m);
    same_type();
    through_a_file();
}
