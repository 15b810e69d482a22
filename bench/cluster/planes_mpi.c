/* The peer of planes_xacc.c, which overlaps by hand. ferrycc builds it, so both have the same kernel. */
#include "slab.h"

#include <mpi.h>

enum { REQUESTS = 4 };

struct buffer {
    void *data;
    MPI_Request requests[REQUESTS];
};

static void update(int nj, int nk, float (*to)[nj][nk], float (*from)[nj][nk], int first, int end)
{
#pragma acc parallel loop collapse(3) deviceptr(to, from)
    for (int i = first; i < end; i++)
        for (int j = 1; j < nj - 1; j++)
            for (int k = 1; k < nk - 1; k++)
                to[i][j][k] = AVERAGE(from, i, j, k);
}

int main(int argc, char **argv)
{
    int rank = 0, ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int ni = SIZE(1, 48), nj = SIZE(2, 48), nk = SIZE(3, 32);
    const int origin = rank * ni / ranks, owned = (rank + 1) * ni / ranks - origin;
    const int below = rank ? rank - 1 : MPI_PROC_NULL, above = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
    struct buffer buffers[2];
    for (struct buffer *buffer = buffers; buffer < buffers + 2; buffer++) {
        float(*a)[nj][nk] = buffer->data = allocate(owned + 2, sizeof *a);
        MPI_Recv_init(a[0], nj * nk, MPI_FLOAT, below, 0, MPI_COMM_WORLD, &buffer->requests[0]);
        MPI_Recv_init(a[owned + 1], nj * nk, MPI_FLOAT, above, 0, MPI_COMM_WORLD, &buffer->requests[1]);
        MPI_Send_init(a[1], nj * nk, MPI_FLOAT, below, 0, MPI_COMM_WORLD, &buffer->requests[2]);
        MPI_Send_init(a[owned], nj * nk, MPI_FLOAT, above, 0, MPI_COMM_WORLD, &buffer->requests[3]);
        for (int i = 0; i < owned; i++)
            for (int j = 0; j < nj; j++)
                for (int k = 0; k < nk; k++)
                    a[i + 1][j][k] = initial_value(origin + i, j, k);
    }

    double best = INFINITY;
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = now();
        for (int done = 0; done < BATCH; done++) {
            struct buffer *from = &buffers[done % 2], *to = &buffers[!(done % 2)];
            MPI_Startall(REQUESTS, from->requests);
            update(nj, nk, to->data, from->data, 2, owned);
            MPI_Waitall(REQUESTS, from->requests, (MPI_Status[REQUESTS]){0});
            if (below != MPI_PROC_NULL)
                update(nj, nk, to->data, from->data, 1, 2);
            if (above != MPI_PROC_NULL)
                update(nj, nk, to->data, from->data, owned, owned + 1);
        }
        best = fmin(best, now() - start);
    }

    float(*reference)[nj][nk] = sequential_result(ni, nj, nk), (*u)[nj][nk] = buffers[0].data;
    for (int i = 0; i < owned; i++)
        for (int j = 0; j < nj; j++)
            for (int k = 0; k < nk; k++)
                expect("a point", u[i + 1][j][k], reference[origin + i][j][k], 1e-4);
    if (rank == 0)
        report("planes", best / BATCH, 0);
    free(reference);
    MPI_Finalize();
}
