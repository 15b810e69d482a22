/* A kernel that copies many short rows at once. The copy engines take them one by one, and a plane at a time. */
#include "backends/cuda/private.h"

#include <limits.h>

enum { THREADS = 256, MAX_GRID_Y = 65535, WIDEST_UNIT = 16, FEW_ROWS = 8, LONG_ROW_BYTES = 4096 };

/* A row is `units` of `unit_bytes` each. */
#define BOX                                                                   \
    struct box {                                                              \
        char *to;                                                             \
        const char *from;                                                     \
        unsigned long to_pitch, from_pitch, to_plane_pitch, from_plane_pitch; \
        unsigned long planes;                                                 \
        unsigned unit_bytes, units, rows, unused;                             \
    }
#define SPELL(...) #__VA_ARGS__
#define EXPAND_AND_SPELL(...) SPELL(__VA_ARGS__)
BOX;

static const char text[] = EXPAND_AND_SPELL(
    BOX) ";\n"
         "struct __align__(16) widest { unsigned long low, high; };\n"
         "extern \"C\" __global__ void ferry_copy_rows(struct box box) {\n"
         "    unsigned index = blockIdx.x * blockDim.x + threadIdx.x;\n"
         "    unsigned row = index / box.units, offset = index % box.units * box.unit_bytes;\n"
         "    for (unsigned long plane = blockIdx.y; row < box.rows && plane < box.planes; plane += gridDim.y) {\n"
         "        char *to = box.to + plane * box.to_plane_pitch + row * box.to_pitch + offset;\n"
         "        const char *from = box.from + plane * box.from_plane_pitch + row * box.from_pitch + offset;\n"
         "        if (box.unit_bytes == 16) *(widest *)to = *(const widest *)from;\n"
         "        else if (box.unit_bytes == 8) *(long *)to = *(const long *)from;\n"
         "        else if (box.unit_bytes == 4) *(int *)to = *(const int *)from;\n"
         "        else *to = *from;\n"
         "    }\n"
         "}\n";

static void build(ferry_cuda_device *device)
{
    if (device->builder && device->builder(&ferry_cuda_backend, (ferry_driver *)device, text, 0,
                                           &device->copier_program, &(bool){false}) == FERRY_OK)
        ferry_cuda_backend.find(device->copier_program, "ferry_copy_rows", &device->copier, &(int){0});
}

bool ferry_cuda_copier_takes(ferry_cuda_device *device, const ferry_transfer *transfer)
{
    bool is_many_pieces =
        transfer->bytes < LONG_ROW_BYTES ? transfer->rows * transfer->planes > FEW_ROWS : transfer->planes > FEW_ROWS;
    if (transfer->direction != FERRY_WITHIN_DEVICE || !is_many_pieces || transfer->bytes * transfer->rows > INT_MAX)
        return false;
    pthread_mutex_lock(&device->copier_lock);
    if (!device->copier_was_built)
        build(device);
    device->copier_was_built = true;
    pthread_mutex_unlock(&device->copier_lock);
    return device->copier != NULL;
}

static unsigned widest_aligned_unit(const ferry_transfer *transfer)
{
    size_t bits = (size_t)transfer->to | (size_t)transfer->from | transfer->bytes | transfer->to_pitch |
                  transfer->from_pitch | transfer->to_plane_pitch | transfer->from_plane_pitch;
    return bits % sizeof(int) ? 1 : 1U << __builtin_ctzl(bits | WIDEST_UNIT);
}

CUresult ferry_cuda_copier_run(const ferry_cuda_queue *queue, const ferry_transfer *transfer)
{
    unsigned unit_bytes = widest_aligned_unit(transfer);
    struct box box = {.to = transfer->to,
                      .from = transfer->from,
                      .to_pitch = transfer->to_pitch,
                      .from_pitch = transfer->from_pitch,
                      .to_plane_pitch = transfer->to_plane_pitch,
                      .from_plane_pitch = transfer->from_plane_pitch,
                      .planes = transfer->planes,
                      .unit_bytes = unit_bytes,
                      .units = (unsigned)transfer->bytes / unit_bytes,
                      .rows = (unsigned)transfer->rows};
    return ferry_cuda.cuLaunchKernel((CUfunction)queue->device->copier, (box.units * box.rows - 1) / THREADS + 1,
                                     box.planes < MAX_GRID_Y ? (unsigned)box.planes : MAX_GRID_Y, 1, THREADS, 1, 1, 0,
                                     queue->stream, (void *[]){&box}, NULL);
}
