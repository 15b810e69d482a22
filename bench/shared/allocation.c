/* A million 32-byte nodes are allocated, linked and freed, with malloc and in the shared heap.
 * The first round takes fresh memory from the system, and the second reuses it. */
#include "../bench.h"

#include <ferry.h>

enum { NODES = 1000000 };

typedef struct node {
    struct node *next;
    long values[3];
} node;

KERNEL void time_list(const char *allocating, const char *freeing, void *(*take)(size_t), void (*give)(void *))
{
    node *head = NULL;
    double start = now();
    for (long i = 0; i < NODES; i++) {
        node *first = take(sizeof *first);
        *first = (node){head, {i}};
        head = first;
    }
    double middle = now(), sum = 0;
    for (node *next; head; head = next) {
        next = head->next;
        sum += head->values[0];
        give(head);
    }
    report(freeing, now() - middle, 0);
    report(allocating, middle - start, 0);
    expect("the sum of the nodes", sum, 0.5 * NODES * (NODES - 1), 0);
}

int main(void)
{
#ifdef SHARED
    void *(*take)(size_t) = ferry_shared_malloc;
    void (*give)(void *) = ferry_shared_free;
#else
    void *(*take)(size_t) = malloc;
    void (*give)(void *) = free;
#endif
    time_list("fresh", "freeing", take, give);
    time_list("reused", "freeing", take, give);
    return 0;
}
