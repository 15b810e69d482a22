// On two ranks, one sends the host's stale copy, and the other forgets to pass on what it received. Collectives count too.
#include <mpi.h>

enum { N = 16 };
static double a[N], b[N];

static void gather(int rank)
{
    static int all[2], seen;
    int counts[] = {1, 1}, firsts[] = {1, 0}, own = rank + 1;
#pragma acc data copyin(all) copyout(seen)
    {
        MPI_Allgather(&own, 1, MPI_INT, all, 1, MPI_INT, MPI_COMM_WORLD); // note: the host wrote it here
#pragma acc serial
        seen = all[1]; // error: the device reads all[1], which is stale
#pragma acc serial
        all[1] = 7; // note: the device wrote it here
        MPI_Scatterv(all, counts, firsts, MPI_INT, &own, 1, MPI_INT, 0, MPI_COMM_WORLD); // error: reads all[1], which is stale
    }
}

int main(int argc, char **argv)
{
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    gather(rank);
    a[0] = 5;
#pragma acc data copyin(a) copyout(b)
    if (rank == 0) {
#pragma acc serial
        a[3] = 1;                                         // note: the device wrote it here
        MPI_Send(a, N, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD); // error: the host reads a[3], which is stale
    } else {
#pragma acc serial
        a[0] = 6;
#pragma acc update self(a[0:1])
        MPI_Recv(a, N, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // note: the host wrote it here
#pragma acc serial
        b[0] = a[0]; // error: the device reads a[0], which is stale
    }
    MPI_Finalize();
}
