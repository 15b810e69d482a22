// On two ranks, one sends the host's stale copy, and the other forgets to pass on what it received.
#include <mpi.h>

enum { N = 16 };
static double a[N], b[N];

int main(int argc, char **argv)
{
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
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
