// Himeno in MPI plus OpenACC, as the peer of examples/himeno_xacc.c: the same arguments, splits and loops.
// Faces are derived datatypes. MPI gets device pointers where it can take them; elsewhere only the faces are staged.
#include "../../examples/himeno.h"

#include <mpi.h>
#include <openacc.h>
#include <stdbool.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

enum { AXES = 3 };

// One rank's block. Local index 1 is its first own plane, and the planes at both ends are halos.
struct block {
    MPI_Comm grid;
    int stored[AXES];
    int first[AXES];            // the global index of local index 1
    int begin[AXES], end[AXES]; // the local indices of interior points
    int below[AXES], above[AXES];
    MPI_Datatype plane[AXES];
    bool takes_device_pointers;
};

static void choose_device(void)
{
    MPI_Comm node;
    int node_rank = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &node_rank);
    MPI_Comm_free(&node);
    acc_device_t type = acc_get_device_type();
    acc_set_device_num(node_rank % acc_get_num_devices(type), type);
}

static bool mpi_takes_device_pointers(void)
{
#if defined MPIX_CUDA_AWARE_SUPPORT && MPIX_CUDA_AWARE_SUPPORT
    if (acc_get_device_type() == acc_device_nvidia)
        return MPIX_Query_cuda_support();
#endif
    return acc_get_device_type() == acc_device_host;
}

static struct block decompose(const struct problem *run)
{
    struct block block = {.takes_device_pointers = mpi_takes_device_pointers()};
    int ranks = 0, rank = 0, place[AXES];
    int extents[AXES] = {run->ni, run->nj, run->nk}, parts[AXES] = {0, run->pj, run->pk};
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Dims_create(ranks, AXES, parts);
    MPI_Cart_create(MPI_COMM_WORLD, AXES, parts, (int[AXES]){0}, false, &block.grid);
    MPI_Comm_rank(block.grid, &rank);
    MPI_Cart_coords(block.grid, rank, AXES, place);
    for (int axis = 0; axis < AXES; axis++) {
        if (parts[axis] > extents[axis]) {
            fprintf(stderr, "there are more ranks than planes\n");
            MPI_Abort(MPI_COMM_WORLD, 2);
        }
        block.first[axis] = extents[axis] * place[axis] / parts[axis];
        int owned = extents[axis] * (place[axis] + 1) / parts[axis] - block.first[axis];
        block.stored[axis] = owned + 2;
        block.begin[axis] = place[axis] == 0 ? 2 : 1;
        block.end[axis] = place[axis] == parts[axis] - 1 ? owned : owned + 1;
        MPI_Cart_shift(block.grid, axis, 1, &block.below[axis], &block.above[axis]);
    }
    for (int axis = 0; axis < AXES; axis++) {
        int shape[AXES] = {block.stored[0], block.stored[1], block.stored[2]};
        shape[axis] = 1;
        MPI_Type_create_subarray(AXES, block.stored, shape, (int[AXES]){0}, MPI_ORDER_C, MPI_FLOAT, &block.plane[axis]);
        MPI_Type_commit(&block.plane[axis]);
    }
    return block;
}

static void stage_plane(const struct block *block, int axis, int index, bool to_device, float *pressure)
{
    int from[AXES] = {0}, n[AXES] = {block->stored[0], block->stored[1], block->stored[2]};
    float(*p)[n[1]][n[2]] = (void *)pressure;
    from[axis] = index;
    n[axis] = 1;
#pragma acc update device(p [from[0]:n[0]] [from[1]:n[1]] [from[2]:n[2]]) if (to_device)
#pragma acc update self(p [from[0]:n[0]] [from[1]:n[1]] [from[2]:n[2]]) if (!to_device)
}

// One axis after another, with the halos of the earlier ones, so that the edges arrive too.
static void exchange(const struct block *block, float *p)
{
    long pitches[AXES] = {(long)block->stored[1] * block->stored[2], block->stored[2], 1};
    for (int axis = 0; axis < AXES; axis++) {
        int last = block->stored[axis] - 1;
        int peers[] = {block->below[axis], block->above[axis]}, sent[] = {1, last - 1}, halo[] = {0, last};
        MPI_Request requests[4];
        for (int side = 0; side < 2; side++) {
            if (peers[side] != MPI_PROC_NULL && !block->takes_device_pointers)
                stage_plane(block, axis, sent[side], false, p);
#pragma acc host_data use_device(p) if (block->takes_device_pointers)
            {
                MPI_Irecv(p + halo[side] * pitches[axis], 1, block->plane[axis], peers[side], !side, block->grid,
                          &requests[side]);
                MPI_Isend(p + sent[side] * pitches[axis], 1, block->plane[axis], peers[side], side, block->grid,
                          &requests[2 + side]);
            }
        }
        MPI_Waitall(4, requests, (MPI_Status[4]){0});
        for (int side = 0; side < 2; side++)
            if (peers[side] != MPI_PROC_NULL && !block->takes_device_pointers)
                stage_plane(block, axis, halo[side], true, p);
    }
}

static void *allocate(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory) {
        perror("himeno");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return memory;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    choose_device();
    const struct problem run = read_problem(argc, argv);
    struct block block = decompose(&run);
    const int ni = block.stored[0], nj = block.stored[1], nk = block.stored[2];
    const int i0 = block.begin[0], j0 = block.begin[1], k0 = block.begin[2];
    const int i1 = block.end[0], j1 = block.end[1], k1 = block.end[2];
    float(*f)[ni][nj][nk] = allocate(FIELDS * sizeof *f);
    float(*p)[nj][nk] = allocate(ni * sizeof *p);
    float(*next)[nj][nk] = allocate(ni * sizeof *next);
    double residual = 0, start = 0;

    for (int i = 1; i < ni - 1; i++)
        for (int j = 1; j < nj - 1; j++)
            for (int k = 1; k < nk - 1; k++) {
                p[i][j][k] = initial_pressure(block.first[0] + i - 1, run.ni);
                for (int field = 0; field < FIELDS; field++)
                    f[field][i][j][k] = field_values[field];
            }

#pragma acc data copyin(f[:FIELDS]) copy(p[:ni]) create(next[:ni])
    for (int sweep = 0; sweep < run.sweeps; sweep++) {
        start = sweep == 1 ? MPI_Wtime() : start; // a GPU compiles its kernels in the first sweep
        residual = 0;
        exchange(&block, &p[0][0][0]);
#pragma acc parallel loop collapse(3) reduction(+ : residual)
        for (int i = i0; i < i1; i++)
            for (int j = j0; j < j1; j++)
                for (int k = k0; k < k1; k++) {
                    float correction = CORRECTION(f, p, i, j, k);
                    residual += correction * correction;
                    next[i][j][k] = p[i][j][k] + OMEGA * correction;
                }
#pragma acc parallel loop collapse(3)
        for (int i = i0; i < i1; i++)
            for (int j = j0; j < j1; j++)
                for (int k = k0; k < k1; k++)
                    p[i][j][k] = next[i][j][k];
        MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_SUM, block.grid);
    }
    int rank = 0;
    MPI_Comm_rank(block.grid, &rank);
    if (rank == 0)
        print_results(&run, MPI_Wtime() - start, residual);

    free(f);
    free(p);
    free(next);
    for (int axis = 0; axis < AXES; axis++)
        MPI_Type_free(&block.plane[axis]);
    MPI_Comm_free(&block.grid);
    MPI_Finalize();
}
