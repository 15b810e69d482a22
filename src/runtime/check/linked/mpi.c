/* mpi.c: the buffers of MPI's everyday calls. A handle is an int in MPICH and a pointer in Open MPI, and either travels
 * as a word, so this serves both with neither's header. */
#include "check/linked/linked.h"

enum { READS = FERRY_ACCESS_READ, WRITES = FERRY_ACCESS_WRITE };

int MPI_Type_size(uintptr_t type, int *bytes);
int MPI_Type_get_extent(uintptr_t type, intptr_t *lower, intptr_t *extent);
int MPI_Comm_rank(uintptr_t communicator, int *rank);
int MPI_Comm_size(uintptr_t communicator, int *size);
int MPI_Comm_test_inter(uintptr_t communicator, int *is_between_groups);

/* MPI_BOTTOM and MPI_IN_PLACE are 0, 1 or -1. */
static bool is_address(uintptr_t buffer)
{
    return buffer + 1 > 2;
}

/* Only a dense type says which bytes it covers. */
static void check_buffer(uintptr_t buffer, long first, long count, uintptr_t type, unsigned how, const void *code)
{
    int bytes = 0;
    intptr_t lower = 0;
    intptr_t extent = 0;
    if (is_address(buffer) && count > 0 && MPI_Type_size(type, &bytes) == 0 &&
        MPI_Type_get_extent(type, &lower, &extent) == 0 && extent == bytes)
        ferry_checker_access((const char *)buffer + lower + first * bytes, (size_t)(count * bytes),
                             how | FERRY_ACCESS_ANYWHERE, code);
}

typedef struct group {
    int rank, size;
} group;

/* Collectives between two groups are not followed, so theirs is empty. */
static group group_of(uintptr_t communicator)
{
    group own = {0};
    int is_between_groups = 1;
    if (MPI_Comm_test_inter(communicator, &is_between_groups) == 0 && !is_between_groups) {
        MPI_Comm_rank(communicator, &own.rank);
        MPI_Comm_size(communicator, &own.size);
    }
    return own;
}

/* A buffer with a part for each rank. `counts` is one count if `firsts` is 0, and otherwise both are arrays. */
typedef struct parts {
    uintptr_t buffer, counts, firsts, type;
} parts;

/* In place, this rank's own part is only read. */
static void check_parts(parts all, group own, unsigned how, bool is_in_place, const void *code)
{
    for (int rank = 0; rank < own.size; rank++) {
        long count = all.firsts ? ((const int *)all.counts)[rank] : (int)all.counts;
        long first = all.firsts ? ((const int *)all.firsts)[rank] : rank * count;
        check_buffer(all.buffer, first, count, all.type, is_in_place && rank == own.rank ? READS : how, code);
    }
}

#define BUFFER(buffer, count, type, how) check_buffer(buffer, 0, (int)(count), type, how, __builtin_return_address(0))
#define SENDS(...) check_parts((parts){__VA_ARGS__}, own, READS, false, __builtin_return_address(0))
#define COLLECTS(sent, ...) \
    check_parts((parts){__VA_ARGS__}, own, WRITES, !is_address(sent), __builtin_return_address(0))
#define IN_PLACE_OR(sent, received) (is_address(sent) ? (sent) : (received))

/* The linker refuses a hidden symbol that a shared library seems to use. */
#pragma GCC visibility push(default)

#define WRAP_MPI(name, ...)              \
    WRAP(name, int, WORDS)               \
    {                                    \
        __VA_ARGS__;                     \
        return __real_##name SAME_WORDS; \
    }

/* The checks may use `own`. */
#define WRAP_COLLECTIVE(name, communicator, ...) \
    WRAP(name, int, WORDS)                       \
    {                                            \
        group own = group_of(communicator);      \
        if (own.size) {                          \
            __VA_ARGS__;                         \
        }                                        \
        return __real_##name SAME_WORDS;         \
    }

WRAP_MPI(MPI_Send, BUFFER(a, b, c, READS))
WRAP_MPI(MPI_Ssend, BUFFER(a, b, c, READS))
WRAP_MPI(MPI_Isend, BUFFER(a, b, c, READS))
WRAP_MPI(MPI_Recv, BUFFER(a, b, c, WRITES))
WRAP_MPI(MPI_Irecv, BUFFER(a, b, c, WRITES))
WRAP_MPI(MPI_Sendrecv, BUFFER(a, b, c, READS), BUFFER(f, g, h, WRITES))
WRAP_MPI(MPI_Sendrecv_replace, BUFFER(a, b, c, READS | WRITES))
WRAP_COLLECTIVE(MPI_Bcast, e, BUFFER(a, b, c, own.rank == (int)d ? READS : WRITES))
WRAP_COLLECTIVE(MPI_Reduce, g, BUFFER(IN_PLACE_OR(a, b), c, d, READS), BUFFER(own.rank == (int)f ? b : 0, c, d, WRITES))
WRAP_COLLECTIVE(MPI_Allreduce, f, BUFFER(IN_PLACE_OR(a, b), c, d, READS), BUFFER(b, c, d, WRITES))
WRAP_COLLECTIVE(MPI_Gather, h, BUFFER(a, b, c, READS); if (own.rank == (int)g) COLLECTS(a, d, e, 0, f))
WRAP_COLLECTIVE(MPI_Gatherv, i, BUFFER(a, b, c, READS); if (own.rank == (int)h) COLLECTS(a, d, e, f, g))
WRAP_COLLECTIVE(MPI_Allgather, g, BUFFER(a, b, c, READS), COLLECTS(a, d, e, 0, f))
WRAP_COLLECTIVE(MPI_Allgatherv, h, BUFFER(a, b, c, READS), COLLECTS(a, d, e, f, g))
WRAP_COLLECTIVE(MPI_Scatter, h, if (own.rank == (int)g) SENDS(a, b, 0, c); BUFFER(d, e, f, WRITES))
WRAP_COLLECTIVE(MPI_Scatterv, i, if (own.rank == (int)h) SENDS(a, b, c, d); BUFFER(e, f, g, WRITES))
WRAP_COLLECTIVE(MPI_Alltoall, g, SENDS(a, b, 0, c), COLLECTS(a, d, e, 0, f))
WRAP_COLLECTIVE(MPI_Alltoallv, i, if (is_address(a)) SENDS(a, b, c, d); COLLECTS(a, e, f, g, h))

#pragma GCC visibility pop
