// A declared reduction, a mapper and the length in a typedef mean what they meant where they were declared.
// devices: sim
#include "../support/check.h"

#include <ferry.h>

struct pair {
    int kept, sent;
};

static int sum(void)
{
    int result = 0;
#pragma omp declare reduction(join:int : omp_out += omp_in)
#pragma omp target parallel for reduction(join : result) num_threads(2)
    for (int i = 1; i <= 5; i++)
        result += i;
    return result;
}

static int product(void)
{
    int result = 1;
#pragma omp declare reduction(join:int : omp_out *= omp_in) initializer(omp_priv = 1)
#pragma omp target parallel for reduction(join : result) num_threads(2)
    for (int i = 1; i <= 5; i++)
        result *= i;
    return result;
}

static void mappers(void)
{
    struct pair pair = {0, 0};
    {
#pragma omp declare mapper(struct pair p) map(to : p.kept) map(p.sent)
#pragma omp target map(pair)
        pair.kept = pair.sent = 1;
        ferry_accept_stale(&pair.kept, sizeof pair.kept);
        CHECK(pair.kept == 0 && pair.sent == 1);
    }
#pragma omp target map(pair)
    pair.kept = pair.sent = 2;
    CHECK(pair.kept == 2 && pair.sent == 2);
}

static void typedefs(int length)
{
    typedef int row[length];
    int cells[16] = {0};
    length = 1;
#pragma omp target map(cells)
    {
        row own;
        cells[0] = sizeof own / sizeof own[0];
    }
#pragma omp target map(cells)
    ((row *)cells)[1][0] = sizeof(row) / sizeof(int);
    CHECK(cells[0] == 8 && cells[8] == 8);
}

int main(void)
{
    CHECK(sum() == 15 && product() == 120);
    mappers();
    typedefs(8);
}
