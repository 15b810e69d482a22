// A reflect overlaps the loop after it only where that changes nothing, and neighbouring reflects travel together.
// ranks: 1 4
// devices: host sim
// settings: FERRY_HALO=persistent
#include "support/language.h"

enum { N = 14, M = 12 };

#pragma xmp nodes p[*][*]
#pragma xmp template t[N][M]
#pragma xmp distribute t[block][block] onto p
static int u[N][M], v[N][M];
static char c[N][M];
#pragma xmp align[i][j] with t[i][j] ::u, v, c
#pragma xmp shadow u[2][1]
#pragma xmp shadow c[1][1]

#define EACH                    \
    for (int i = 0; i < N; i++) \
        for (int j = 0; j < M; j++)

// Counts the messages that this rank starts, and notes how much of the loop has run when it first asks for one.
static int starts, marks_when_asked;

static int marks(void)
{
    int count = 0;
    for (const int *at = (int *)v; at < (int *)v + sizeof v / sizeof(int); at++)
        count += *at != 0;
    return count;
}

int MPI_Start(MPI_Request *request)
{
    starts++;
    marks_when_asked = -1;
    return PMPI_Start(request);
}

int MPI_Test(MPI_Request *request, int *is_done, MPI_Status *status)
{
    marks_when_asked = marks_when_asked < 0 ? marks() : marks_when_asked;
    return PMPI_Test(request, is_done, status);
}

static int value(int round, int i, int j)
{
    return 1000 * round + (i + N) % N * M + (j + M) % M;
}

static void fill(int round)
{
#pragma xmp loop on t[i][j]
    EACH u[i][j] = value(round, i, j), c[i][j] = (char)(value(round, i, j) % 100), v[i][j] = 0;
    starts = 0;
}

static void check(int round)
{
#pragma xmp loop on t[i][j]
    EACH EXPECT(v[i][j] == value(round, i - 2, j + 1) + value(round, i + 1, j) + value(round, i, j - 1) % 100);
}

static void on_the_host(void)
{
    int count = 0, i, j;
    fill(1);
#pragma xmp reflect(c) width(/ periodic / 1, / periodic / 1)
#pragma xmp reflect(u) width(/ periodic / 2, / periodic / 1)
#pragma xmp loop on t[i][j] reduction(+ : count)
    for (i = 0; i < N; i++)
        for (j = 0; j < M; j++) {
            v[i][j] += u[i - 2][j + 1] + u[i + 1][j] + c[i][j - 1];
            count++;
        }
#pragma xmp loop on t[i][j]
    for (i = 0; i < N; i++)
        for (j = 0; j < M; j++)
            u[i][j] = 0;
    check(1);
    EXPECT(count == N * M);
    if (xmp_num_nodes() == 4)
        EXPECT(starts == 2 * 3 && marks_when_asked == (N / 2 - 3) * (M / 2 - 2));
}

static void on_a_device(void)
{
    double count = 0;
    fill(2);
#pragma acc data copyin(u, c) copy(v)
    {
#pragma xmp reflect(u) width(/ periodic / 2, / periodic / 1) acc
#pragma xmp reflect(c) width(/ periodic / 1, / periodic / 1) acc
#pragma acc parallel loop collapse(2) reduction(+ : count)
#pragma xmp loop on t[i][j] reduction(+ : count)
        for (int i = N - 1; i >= 0; i--)
            for (int j = 0; j < M; j++)
                v[i][j] += u[i - 2][j + 1] + u[i + 1][j] + c[i][j - 1], count++;
    }
    check(2);
    EXPECT(count == N * M);
}

// In each of these, the order of the iterations shows.
static void in_order(void)
{
    int serial = 0, last = 0, first = xmp_array_gcllbound(xmp_desc_of(v), 2);
    fill(3);
#pragma xmp reflect(u)
#pragma xmp loop on t[i][j]
    EACH v[i][j] = ++serial + 0 * u[i][j - 1];
    EXPECT(marks_when_asked <= 0 && serial == marks());
    fill(4);
#pragma xmp reflect(u)
#pragma xmp loop on t[i][j]
    EACH v[i][j] = 1 + (j > first ? v[i][j - 1] : 0 * u[i][j - 1]);
    EXPECT(marks_when_asked <= 0);
    fill(5);
#pragma xmp reflect(u)
#pragma xmp loop on t[i][j]
    EACH v[i][j] = last = 1 + u[i][j - 1];
    EXPECT(marks_when_asked <= 0 && last > 0);
}

static void in_place(int from[N][M], int to[N][M])
{
#pragma xmp align[i][j] with t[i][j] ::from, to
#pragma xmp shadow[2][1] ::from, to
    int first = xmp_array_gcllbound(xmp_desc_of(to), 2);
    fill(6);
#pragma xmp reflect(from, to) width(/ periodic / 0, / periodic / 1)
#pragma xmp reflect(from) width(/ periodic / 0, / periodic / 1)
#pragma xmp loop on t[i][j]
    EACH v[i][j] = from[i][j - 1] + to[i][j + 1];
#pragma xmp reflect(from) width(/ periodic / 0, / periodic / 1)
#pragma xmp loop on t[i][j]
    EACH to[i][j] = from[i][j - 1];
#pragma xmp loop on t[i][j]
    EACH EXPECT(u[i][j] == value(6, i, first - 1) && v[i][j] == value(6, i, j - 1) + value(6, i, j + 1));
}

int main(void)
{
    on_the_host();
    on_a_device();
    in_order();
    in_place(u, u);
}
