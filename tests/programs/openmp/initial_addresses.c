// An address in the initialiser of a variable that lives on the device leads to the device's copy.
// devices: host sim,sim opencl cuda
// fallback: opencl cuda
#include "../support/check.h"

static int implied[2] = {5, 6};
#pragma omp declare target
int table[4] = {1, 2, 3, 4}, after[4];
int *cursor = &table[2], *end = table + 4, *other = implied;
struct node {
    char tag;
    struct node *next;
    const char *name;
    int *values[2];
} ring[2] = {{'a', &ring[1], "first", {0, (int[]){7, 8}}}, {'b', ring, &"second" [3], { [1] = after + 3 - 1 }}};

static int next_of_cycle(void)
{
    static int cycle[2] = {10, 20};
    static int *at = cycle + 1;
    return (*at)++;
}
#pragma omp end declare target

int main(void)
{
    int seen[6] = {0};
#pragma omp target map(from : seen)
    {
        static int local[2] = {1, 2};
        static int *const pointers[] = {local + 1, table};
        local[1] = 9;
        *cursor = 30;
        end[-1] = 40;
        other[1] = 60;
        *ring[0].next->values[1] = 70;
        seen[0] = *pointers[0] + pointers[1][2];
        seen[1] = (unsigned char)ring[1].next->name[1];
        seen[2] = (unsigned char)ring[1].name[0];
        seen[3] = ring[0].values[1][1];
        seen[4] = next_of_cycle() + (int)(end - cursor);
        seen[5] = next_of_cycle();
    }
    CHECK(seen[0] == 39 && seen[1] == 'i' && seen[2] == 'o' && seen[3] == 8 && seen[4] == 22 && seen[5] == 21);
#pragma omp target map(from : seen)
    {
        long double wide = *cursor--; /* so that a GPU falls back */
        seen[0] = (int)wide;
    }
#pragma omp target
    *cursor = 20;
#pragma omp target update from(table, implied, after)
    CHECK(seen[0] == 30 && table[1] == 20 && table[2] == 30 && table[3] == 40 && implied[1] == 60 && after[2] == 70);
    cursor = NULL;
#pragma omp target update to(cursor)
#pragma omp target map(from : seen)
    seen[0] = cursor == NULL;
    CHECK(seen[0]);
}
