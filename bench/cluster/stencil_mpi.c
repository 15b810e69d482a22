/* The peer of stencil_xmp.c: persistent requests on a vector type, and extents that the compiler knows. */
#include "stencil.h"

#include <mpi.h>

enum { RANKS = 2, OWNED = N / RANKS, STORED = OWNED + 2 };

static double u[N][N][STORED], v[N][N][STORED];

static void prepare(double (*a)[N][STORED], int rank, MPI_Datatype face, MPI_Request requests[2])
{
    MPI_Recv_init(&a[0][0][rank ? 0 : OWNED + 1], 1, face, !rank, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Send_init(&a[0][0][rank ? 1 : OWNED], 1, face, !rank, 0, MPI_COMM_WORLD, &requests[1]);
}

static void step(double (*restrict to)[N][STORED], double (*from)[N][STORED], int first, MPI_Request requests[2])
{
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, (MPI_Status[2]){0});
    for (int i = 1; i < N - 1; i++)
        for (int j = 1; j < N - 1; j++)
#pragma GCC unroll 1 /* or a short row is not vectorised */
            for (int k = first; k < first + OWNED - 1; k++)
                to[i][j][k] = AVERAGE(from, i, j, k);
}

int main(int argc, char **argv)
{
    int rank = 0, ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    expect("the count of ranks", ranks, RANKS, 0);
    MPI_Datatype face;
    MPI_Type_vector(N * N, 1, STORED, MPI_DOUBLE, &face);
    MPI_Type_commit(&face);
    MPI_Request of_u[2], of_v[2];
    prepare(u, rank, face, of_u);
    prepare(v, rank, face, of_v);
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            for (int k = 0; k < OWNED; k++)
                u[i][j][k + 1] = v[i][j][k + 1] = initial_value(i, j, rank * OWNED + k);

    double best = INFINITY;
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = now();
        for (int done = 0; done < BATCH; done += 2) {
            step(v, u, rank ? 1 : 2, of_u);
            step(u, v, rank ? 1 : 2, of_v);
        }
        best = fmin(best, now() - start);
    }

    compute_reference();
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            for (int k = 0; k < OWNED; k++)
                expect("a point", u[i][j][k + 1], reference[0][i][j][rank * OWNED + k], 1e-12);
    if (rank == 0)
        report("stencil", best / BATCH, 0);
    MPI_Finalize();
}
