/* The peer of slab_xacc.c: persistent requests on a vector type. */
#include "slab.h"

#include <mpi.h>

enum { REQUESTS = 4 };

struct buffer {
    void *data;
    MPI_Request requests[REQUESTS];
};

static void step(int ni, int nj, int stored, float (*restrict to)[nj][stored], float (*from)[nj][stored], int first,
                 int end)
{
    for (int i = 1; i < ni - 1; i++)
        for (int j = 1; j < nj - 1; j++)
            for (int k = first; k < end; k++)
                to[i][j][k] = AVERAGE(from, i, j, k);
}

int main(int argc, char **argv)
{
    int rank = 0, ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int ni = SIZE(1, 48), nj = SIZE(2, 48), nk = SIZE(3, 32);
    const int origin = rank * nk / ranks, owned = (rank + 1) * nk / ranks - origin, stored = owned + 2;
    const int below = rank ? rank - 1 : MPI_PROC_NULL, above = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
    MPI_Datatype face;
    MPI_Type_vector(ni * nj, 1, stored, MPI_FLOAT, &face);
    MPI_Type_commit(&face);
    struct buffer buffers[2];
    for (struct buffer *buffer = buffers; buffer < buffers + 2; buffer++) {
        float(*a)[nj][stored] = buffer->data = allocate(ni, sizeof *a);
        MPI_Recv_init(&a[0][0][0], 1, face, below, 0, MPI_COMM_WORLD, &buffer->requests[0]);
        MPI_Recv_init(&a[0][0][owned + 1], 1, face, above, 0, MPI_COMM_WORLD, &buffer->requests[1]);
        MPI_Send_init(&a[0][0][1], 1, face, below, 0, MPI_COMM_WORLD, &buffer->requests[2]);
        MPI_Send_init(&a[0][0][owned], 1, face, above, 0, MPI_COMM_WORLD, &buffer->requests[3]);
        for (int i = 0; i < ni; i++)
            for (int j = 0; j < nj; j++)
                for (int k = 0; k < owned; k++)
                    a[i][j][k + 1] = initial_value(i, j, origin + k);
    }

    double best = INFINITY;
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = now();
        for (int done = 0; done < BATCH; done++) {
            struct buffer *from = &buffers[done % 2], *to = &buffers[!(done % 2)];
            MPI_Startall(REQUESTS, from->requests);
            MPI_Waitall(REQUESTS, from->requests, (MPI_Status[REQUESTS]){0});
            step(ni, nj, stored, to->data, from->data, rank ? 1 : 2, rank + 1 < ranks ? owned + 1 : owned);
        }
        best = fmin(best, now() - start);
    }

    float(*reference)[nj][nk] = sequential_result(ni, nj, nk), (*u)[nj][stored] = buffers[0].data;
    for (int i = 0; i < ni; i++)
        for (int j = 0; j < nj; j++)
            for (int k = 0; k < owned; k++)
                expect("a point", u[i][j][k + 1], reference[i][j][origin + k], 1e-4);
    if (rank == 0)
        report("slab", best / BATCH, 0);
    free(reference);
    MPI_Finalize();
}
