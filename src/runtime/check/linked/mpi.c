/* mpi.c: the buffers of MPI's everyday calls. A handle is an int in MPICH and a pointer in Open MPI, and either travels
 * as a word, so this serves both with neither's header. */
#include "check/linked/linked.h"

enum { READS = FERRY_ACCESS_READ, WRITES = FERRY_ACCESS_WRITE };

int MPI_Type_size(uintptr_t type, int *bytes);
int MPI_Type_get_extent(uintptr_t type, intptr_t *lower, intptr_t *extent);
int MPI_Comm_rank(uintptr_t communicator, int *rank);

/* Only a dense type says which bytes it covers. MPI_BOTTOM and MPI_IN_PLACE are 0, 1 or -1. */
static void check_buffer(uintptr_t buffer, uintptr_t count, uintptr_t type, unsigned how, const void *code)
{
    int bytes = 0;
    intptr_t lower = 0;
    intptr_t extent = 0;
    if (buffer + 1 > 2 && (int)count > 0 && MPI_Type_size(type, &bytes) == 0 &&
        MPI_Type_get_extent(type, &lower, &extent) == 0 && extent == bytes)
        ferry_checker_access((const char *)buffer + lower, (size_t)(int)count * (size_t)bytes,
                             how | FERRY_ACCESS_ANYWHERE, code);
}

static bool is_root(uintptr_t root, uintptr_t communicator)
{
    int rank = -1;
    return MPI_Comm_rank(communicator, &rank) == 0 && rank == (int)root;
}

#define BUFFER(buffer, count, type, how) check_buffer(buffer, count, type, how, __builtin_return_address(0))
#define IN_PLACE_OR(sent, received) ((sent) + 1 > 2 ? (sent) : (received))

/* The linker refuses a hidden symbol that a shared library seems to use. */
#pragma GCC visibility push(default)

#define WRAP_MPI(name, ...)              \
    WRAP(name, int, WORDS)               \
    {                                    \
        __VA_ARGS__;                     \
        return __real_##name SAME_WORDS; \
    }

WRAP_MPI(MPI_Send, BUFFER(a, b, c, READS))
WRAP_MPI(MPI_Ssend, BUFFER(a, b, c, READS))
WRAP_MPI(MPI_Isend, BUFFER(a, b, c, READS))
WRAP_MPI(MPI_Recv, BUFFER(a, b, c, WRITES))
WRAP_MPI(MPI_Irecv, BUFFER(a, b, c, WRITES))
WRAP_MPI(MPI_Sendrecv, BUFFER(a, b, c, READS), BUFFER(f, g, h, WRITES))
WRAP_MPI(MPI_Bcast, BUFFER(a, b, c, is_root(d, e) ? READS : WRITES))
WRAP_MPI(MPI_Reduce, BUFFER(IN_PLACE_OR(a, b), c, d, READS), BUFFER(is_root(f, g) ? b : 0, c, d, WRITES))
WRAP_MPI(MPI_Allreduce, BUFFER(IN_PLACE_OR(a, b), c, d, READS), BUFFER(b, c, d, WRITES))
WRAP_MPI(MPI_Gather, BUFFER(a, b, c, READS))
WRAP_MPI(MPI_Gatherv, BUFFER(a, b, c, READS))
WRAP_MPI(MPI_Allgather, BUFFER(a, b, c, READS))
WRAP_MPI(MPI_Allgatherv, BUFFER(a, b, c, READS))
WRAP_MPI(MPI_Scatter, BUFFER(d, e, f, WRITES))
WRAP_MPI(MPI_Alltoall, BUFFER(a, b, c, READS))

#pragma GCC visibility pop
