// ferry_shared_malloc from several threads, and its memory in OpenACC and OpenMP regions, with and without clauses.
#include "../support/check.h"

#include <ferry.h>
#include <openacc.h>
#include <string.h>

enum { LISTS = 8, LENGTH = 2000, BLOCKS = 400 };

typedef struct node {
    struct node *next;
    long value;
} node;

static void lists(void)
{
    node **heads = ferry_shared_malloc(LISTS * sizeof *heads);
#pragma omp parallel for num_threads(4)
    for (int list = 0; list < LISTS; list++) {
        heads[list] = NULL;
        for (int i = 0; i < LENGTH; i++) {
            node *first = ferry_shared_malloc(sizeof *first);
            *first = (node){heads[list], list};
            heads[list] = first;
        }
    }
#pragma acc parallel loop
    for (int list = 0; list < LISTS; list++)
        for (node *each = heads[list]; each; each = each->next)
            each->value++;
    heads[0]->value += 5;
    long sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) map(to : heads[:LISTS])
    for (int list = 0; list < LISTS; list++)
        for (node *each = heads[list]; each; each = each->next)
            sum += each->value;
    CHECK(sum == 5 + LENGTH * LISTS * (LISTS + 1) / 2 && acc_is_present(heads, sizeof *heads));
    for (int list = 0; list < LISTS; list++)
        for (node *each = heads[list], *next; each; each = next) {
            next = each->next;
            ferry_shared_free(each);
        }
}

static size_t size_at(int index, int round)
{
    return (size_t)(index * 7919 + round * 104729) % ((size_t)2 << index % 18);
}

/* Each block is freed by another thread than took it, and none may overlap another. */
static void blocks_of_all_sizes(void)
{
    static unsigned char *blocks[BLOCKS];
    for (int round = 0; round < 4; round++) {
#pragma omp parallel for num_threads(3) schedule(static, 1 + round)
        for (int i = 0; i < BLOCKS; i++) {
            ferry_shared_free(blocks[i]);
            blocks[i] = memset(ferry_shared_malloc(size_at(i, round)), i, size_at(i, round));
        }
        for (int i = 0; i < BLOCKS; i++) {
            CHECK((size_t)blocks[i] % 16 == 0);
            CHECK_EACH(at, (int)size_at(i, round), blocks[i][at] == (unsigned char)i);
        }
    }
    CHECK(!ferry_shared_malloc((size_t)-1));
}

int main(void)
{
    lists();
    blocks_of_all_sizes();
    return 0;
}
