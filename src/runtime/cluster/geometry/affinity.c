#include "cluster/geometry/affinity.h"

#include "cluster/contract.h"

static cpu_set_t piece_of(const cpu_set_t *mask, const int *order, int place, int pieces)
{
    cpu_set_t piece;
    CPU_ZERO(&piece);
    int count = CPU_COUNT(mask);
    for (int i = 0, seen = 0; i < CPU_SETSIZE; i++)
        if (CPU_ISSET(order[i], mask) && seen++ * pieces / count == place)
            CPU_SET(order[i], &piece);
    return piece;
}

static int count_equal(const cpu_set_t *masks, int count, const cpu_set_t *mask)
{
    int equal = 0;
    for (int i = 0; i < count; i++)
        equal += CPU_EQUAL(&masks[i], mask);
    return equal;
}

bool ferry_share_cpus(cpu_set_t *masks, int ranks, const int *order)
{
    cpu_set_t all;
    CPU_ZERO(&all);
    bool is_crowded = false;
    for (int i = 0; i < ranks; i++) {
        CPU_OR(&all, &all, &masks[i]);
        is_crowded |= count_equal(masks, ranks, &masks[i]) > CPU_COUNT(&masks[i]);
    }
    if (is_crowded || ranks > CPU_COUNT(&all))
        return true;
    cpu_set_t *given = ferry_duplicate(masks, (size_t)ranks * sizeof *masks);
    for (int i = 0; i < ranks; i++)
        masks[i] = piece_of(&given[i], order, count_equal(given, i, &given[i]), count_equal(given, ranks, &given[i]));
    free(given);
    return false;
}

static bool overlap(const cpu_set_t *a, const cpu_set_t *b)
{
    cpu_set_t both;
    CPU_AND(&both, a, b);
    return CPU_COUNT(&both) > 0;
}

int ferry_share_devices(const cpu_set_t *masks, int rank, const cpu_set_t *near, int devices)
{
    int *users = ferry_new((size_t)devices * sizeof *users);
    int best = 0;
    for (int taker = 0; taker <= rank; taker++) {
        int least_cost = 2 * (rank + 1);
        for (int device = 0; device < devices; device++) {
            int cost = 2 * users[device] + !overlap(&masks[taker], &near[device]);
            if (cost < least_cost) {
                least_cost = cost;
                best = device;
            }
        }
        users[best]++;
    }
    free(users);
    return best;
}
