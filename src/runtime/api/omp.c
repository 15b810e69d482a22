/* omp.c: the device routines of OpenMP 5.2. Those that can report a failure by their result do so. */
#include "api/routines.h"
#include "backends/cpu/cpu.h"
#include "data/data.h"
#include "device/segments.h"
#include "services/lifecycle.h"
#include "services/memory.h"
#include "services/select.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

/* What omp_set_num_threads sets in a CPU's device code. Only generated code uses it. */
FERRY_API _Thread_local int ferry_default_team_size;

int ferry_omp_get_num_devices(void)
{
    return ferry_machine_get()->host->omp_number;
}

int ferry_omp_get_initial_device(void)
{
    return ferry_omp_get_num_devices();
}

int ferry_omp_get_device_num(void)
{
    const ferry_frame *frame = ferry_cpu_device_frame();
    return frame ? frame->device : ferry_omp_get_initial_device();
}

int ferry_omp_is_initial_device(void)
{
    return !ferry_cpu_device_frame();
}

/* The host's OpenMP runtime keeps the value, so that tasks inherit it, but may turn a negative one into 0. */
void ferry_omp_set_default_device(int number)
{
    if (number == omp_initial_device)
        number = ferry_omp_get_initial_device();
    omp_set_default_device(number < 0 ? INT_MAX : number);
}

/* Null if there is no such device. OpenMP 5.2, 1.3, makes that fatal for omp_invalid_device or mandatory offload. */
static ferry_device *find_device(const char *routine, int number)
{
    ferry_device *device = NULL;
    ferry_status status = ferry_omp_device(number < omp_initial_device ? omp_invalid_device : number, &device);
    if (number == omp_invalid_device || ferry_machine_get()->offload == FERRY_OFFLOAD_MANDATORY)
        ferry_check(FERRY_ROUTINE_SITE(routine), NULL, status);
    return status == FERRY_OK ? device : NULL;
}

static int place_of(const ferry_device *device)
{
    const char *kind = device->backend->name;
    return device->is_host           ? FERRY_PLACE_HOST
           : !strcmp(kind, "cuda")   ? FERRY_PLACE_CUDA
           : !strcmp(kind, "opencl") ? FERRY_PLACE_OPENCL
                                     : FERRY_PLACE_SIM;
}

FERRY_API int ferry_construct_place(const ferry_construct *construct)
{
    return place_of(construct->device);
}

FERRY_API int ferry_device_place(int number)
{
    ferry_device *device = NULL;
    return ferry_omp_device(number, &device) == FERRY_OK ? place_of(device) : 0;
}

void *ferry_omp_target_alloc(size_t bytes, int number)
{
    ferry_events_at(FERRY_ROUTINE_SITE("omp_target_alloc"));
    ferry_device *device = find_device("omp_target_alloc", number);
    return device ? ferry_memory_allocate(FERRY_ROUTINE_SITE("omp_target_alloc"), device, bytes) : NULL;
}

void ferry_omp_target_free(void *address, int number)
{
    ferry_device *device = find_device("omp_target_free", number);
    if (device)
        ferry_memory_free(FERRY_ROUTINE_SITE("omp_target_free"), device, address);
}

int ferry_omp_target_is_present(const void *data, int number)
{
    ferry_device *device = find_device("omp_target_is_present", number);
    return device &&
           (device->is_host || ferry_memory_is_present(FERRY_ROUTINE_SITE("omp_target_is_present"), device, data, 0));
}

int ferry_omp_target_is_accessible(const void *data, size_t bytes, int number)
{
    const ferry_device *device = find_device("omp_target_is_accessible", number);
    const ferry_segment *segment = ferry_segment_of(data);
    bool is_shared = segment && bytes <= segment->begin + segment->bytes - (uintptr_t)data;
    return device && (device->is_host || is_shared || ferry_uses_host_memory(device));
}

void *ferry_omp_get_mapped_ptr(const void *data, int number)
{
    ferry_device *device = find_device("omp_get_mapped_ptr", number);
    return device ? ferry_memory_lend(FERRY_ROUTINE_SITE("omp_get_mapped_ptr"), device, data) : NULL;
}

int ferry_omp_target_associate_ptr(const void *data, const void *address, size_t bytes, size_t offset, int number)
{
    ferry_events_at(FERRY_ROUTINE_SITE("omp_target_associate_ptr"));
    ferry_device *device = find_device("omp_target_associate_ptr", number);
    if (!device || device->is_host || !address)
        return EINVAL;
    ferry_check(FERRY_ROUTINE_SITE("omp_target_associate_ptr"), device, ferry_device_prepare(device));
    return ferry_data_associate(device, (uintptr_t)data, (uintptr_t)address + offset, bytes) == FERRY_OK ? 0 : EINVAL;
}

int ferry_omp_target_disassociate_ptr(const void *data, int number)
{
    ferry_device *device = find_device("omp_target_disassociate_ptr", number);
    return device && ferry_data_disassociate(device, (uintptr_t)data) == FERRY_OK ? 0 : EINVAL;
}

/* One end of a rectangular copy, from some dimension inwards. */
typedef struct box {
    ferry_device *device;
    uintptr_t address;
    const size_t *offsets, *extents;
} box;

static size_t pitch_of(const box *end, int dimensions, size_t element_bytes)
{
    for (int i = 1; i < dimensions; i++)
        element_bytes *= end->extents[i];
    return element_bytes;
}

static box slice_of(const box *end, size_t index, size_t pitch)
{
    return (box){end->device, end->address + (end->offsets[0] + index) * pitch, end->offsets + 1, end->extents + 1};
}

static ferry_status copy_box(const box *to, const box *from, const size_t *volume, int dimensions, size_t element_bytes)
{
    size_t to_pitch = pitch_of(to, dimensions, element_bytes);
    size_t from_pitch = pitch_of(from, dimensions, element_bytes);
    if (dimensions > 2) {
        for (size_t i = 0; i < volume[0]; i++) {
            box to_slice = slice_of(to, i, to_pitch);
            box from_slice = slice_of(from, i, from_pitch);
            FERRY_TRY(copy_box(&to_slice, &from_slice, volume + 1, dimensions - 1, element_bytes));
        }
        return FERRY_OK;
    }
    bool has_rows = dimensions == 2;
    ferry_transfer transfer = {
        .to = (char *)slice_of(to, 0, to_pitch).address + (has_rows ? to->offsets[1] * element_bytes : 0),
        .from = (char *)slice_of(from, 0, from_pitch).address + (has_rows ? from->offsets[1] * element_bytes : 0),
        .bytes = volume[dimensions - 1] * element_bytes,
        .rows = has_rows ? volume[0] : 1,
        .to_pitch = to_pitch,
        .from_pitch = from_pitch};
    return ferry_memory_copy(to->device, from->device, transfer, FERRY_QUEUE_SYNC);
}

/* Programs seldom look at the result, so a device that fails stops them. */
static int copy(const char *routine, box to, box from, const size_t *volume, int dimensions, size_t element_bytes)
{
    if (!to.device || !from.device || !to.address || !from.address || dimensions < 1)
        return EINVAL;
    ferry_check(FERRY_ROUTINE_SITE(routine), to.device->is_host ? from.device : to.device,
                copy_box(&to, &from, volume, dimensions, element_bytes));
    return 0;
}

int ferry_omp_target_memcpy(void *to, const void *from, size_t bytes, size_t to_offset, size_t from_offset,
                            int to_device, int from_device)
{
    static const char routine[] = "omp_target_memcpy";
    box target = {find_device(routine, to_device), (uintptr_t)to, &to_offset, &bytes};
    box source = {find_device(routine, from_device), (uintptr_t)from, &from_offset, &bytes};
    return bytes ? copy(routine, target, source, &bytes, 1, 1) : 0;
}

int ferry_omp_target_memcpy_rect(void *to, const void *from, size_t element_bytes, int dimensions, const size_t *volume,
                                 const size_t *to_offsets, const size_t *from_offsets, const size_t *to_extents,
                                 const size_t *from_extents, int to_device, int from_device)
{
    static const char routine[] = "omp_target_memcpy_rect";
    if (!to && !from)
        return INT_MAX; /* how many dimensions are supported */
    box target = {find_device(routine, to_device), (uintptr_t)to, to_offsets, to_extents};
    box source = {find_device(routine, from_device), (uintptr_t)from, from_offsets, from_extents};
    return copy(routine, target, source, volume, dimensions, element_bytes);
}

/* The copy runs as an undeferred task. Host runtimes differ in what a depend object holds, so it waits for every
 * earlier sibling task, which includes all that it can depend on. */
static void await_dependences(int count)
{
    if (count > 0) {
#pragma omp taskwait
    }
}

int ferry_omp_target_memcpy_async(void *to, const void *from, size_t bytes, size_t to_offset, size_t from_offset,
                                  int to_device, int from_device, int dependence_count, omp_depend_t *dependences)
{
    (void)dependences;
    await_dependences(dependence_count);
    return ferry_omp_target_memcpy(to, from, bytes, to_offset, from_offset, to_device, from_device);
}

int ferry_omp_target_memcpy_rect_async(void *to, const void *from, size_t element_bytes, int dimensions,
                                       const size_t *volume, const size_t *to_offsets, const size_t *from_offsets,
                                       const size_t *to_extents, const size_t *from_extents, int to_device,
                                       int from_device, int dependence_count, omp_depend_t *dependences)
{
    (void)dependences;
    await_dependences(dependence_count);
    return ferry_omp_target_memcpy_rect(to, from, element_bytes, dimensions, volume, to_offsets, from_offsets,
                                        to_extents, from_extents, to_device, from_device);
}
