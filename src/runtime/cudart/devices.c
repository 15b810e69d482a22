/* devices.c: counting, describing and choosing devices. The choice is also OpenACC's. */
#include "cudart/private.h"
#include "data/transfer.h"
#include "ferry/grid.h"
#include "services/lifecycle.h"
#include "services/select.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { NANOSECONDS_PER_MILLISECOND = 1000000 };

ferry_device *ferry_cudart_device(int number)
{
    const ferry_machine *machine = ferry_machine_get();
    return number == 0 || (number > 0 && number < machine->accelerators) ? machine->devices[number] : NULL;
}

ferry_device *ferry_cudart_current(void)
{
    ferry_device *device = ferry_acc_current();
    return device->is_host ? ferry_cudart_device(0) : device;
}

static int or_else(int known, int otherwise)
{
    return known ? known : otherwise;
}

/* Where Ferry runs blocks itself, the limits are those of a recent CUDA GPU. */
static void describe_limits(const ferry_device *device, cudaDeviceProp *out)
{
    enum {
        SHARED_BYTES = 48 << 10,
        MOST_SHARED_BYTES = 227 << 10,
        CONSTANT_BYTES = 64 << 10,
        REGISTERS = 64 << 10,
        CUDA_CORE_BLOCKS = 16, /* every GPU holds so many */
        DEPTH = 64,
        GRID_HEIGHT = 65535
    };
    const ferry_device_info *info = &device->info;
    bool is_cuda = device->backend->is_nvidia;
    bool is_narrow = !device->backend->runs_cpu_code && info->max_threads < FERRY_MOST_BLOCK_THREADS;
    out->warpSize = 32;
    out->maxThreadsPerBlock = is_narrow ? info->max_threads : FERRY_MOST_BLOCK_THREADS;
    out->maxThreadsPerMultiProcessor = or_else(info->core_threads, out->maxThreadsPerBlock);
    out->maxBlocksPerMultiProcessor = is_cuda ? CUDA_CORE_BLOCKS : 1;
    for (int axis = 0; axis < 3; axis++) {
        out->maxThreadsDim[axis] = is_cuda ? info->max_block[axis] : axis < 2 ? out->maxThreadsPerBlock : DEPTH;
        out->maxGridSize[axis] = is_cuda ? info->max_grid[axis] : axis ? GRID_HEIGHT : INT_MAX;
    }
    out->sharedMemPerBlock = is_cuda ? info->block_shared_bytes : SHARED_BYTES;
    out->sharedMemPerBlockOptin = is_cuda ? info->most_block_shared_bytes : MOST_SHARED_BYTES;
    out->sharedMemPerMultiprocessor = is_cuda ? info->core_shared_bytes : MOST_SHARED_BYTES;
    out->totalConstMem = CONSTANT_BYTES;
    out->regsPerBlock = out->regsPerMultiprocessor = or_else(info->block_registers, REGISTERS);
    out->major = or_else(info->capability_major, 7);
    out->minor = info->capability_minor;
}

cudaDeviceProp ferry_cudart_properties(const ferry_device *device)
{
    enum { TEXELS = 1 << 16 }; /* along an axis: a float coordinate then has the 8 bits that filtering needs */
    const ferry_device_info *info = &device->info;
    cudaDeviceProp out = {.totalGlobalMem = info->memory_bytes,
                          .memPitch = INT_MAX,
                          .textureAlignment = 64,
                          .texturePitchAlignment = 32,
                          .surfaceAlignment = 64,
                          .maxTexture1D = TEXELS,
                          .maxTexture1DLinear = INT_MAX,
                          .maxTexture2D = {TEXELS, TEXELS},
                          .maxTexture3D = {TEXELS, TEXELS, TEXELS},
                          .maxTexture1DLayered = {TEXELS, TEXELS},
                          .maxTexture2DLayered = {TEXELS, TEXELS, TEXELS},
                          .multiProcessorCount = info->cores,
                          .clockRate = or_else(info->clock_khz, NANOSECONDS_PER_MILLISECOND),
                          .memoryClockRate = info->memory_clock_khz,
                          .memoryBusWidth = info->memory_bus_bits,
                          .l2CacheSize = info->cache_bytes,
                          .asyncEngineCount = or_else(info->copy_engines, 1),
                          .deviceOverlap = 1,
                          .concurrentKernels = !device->is_host,
                          .integrated = device->is_host,
                          .canMapHostMemory = 1,
                          .hostRegisterSupported = 1,
                          .canUseHostPointerForRegisteredMem = ferry_cudart_reaches_registered(device),
                          .memoryPoolsSupported = 1,
                          .cooperativeLaunch = !device->backend->emulates_grids,
                          .unifiedAddressing = 1,
                          .managedMemory = 1,
                          .concurrentManagedAccess = device->is_host || info->shares_concurrently,
                          .pageableMemoryAccess = device->is_host || info->addresses_host,
                          .pciDomainID = info->pci_domain,
                          .pciBusID = info->pci_bus,
                          .pciDeviceID = info->pci_device};
    memcpy(out.name, info->name, sizeof info->name);
    describe_limits(device, &out);
    return out;
}

FERRY_API cudaError_t cudaGetDeviceCount(int *count)
{
    CUDA_REQUIRE(count, cudaErrorInvalidValue);
    *count = or_else(ferry_machine_get()->accelerators, 1);
    return cudaSuccess;
}

FERRY_API cudaError_t cudaGetDevice(int *device)
{
    CUDA_REQUIRE(device, cudaErrorInvalidValue);
    *device = ferry_cudart_current()->omp_number;
    return cudaSuccess;
}

FERRY_API cudaError_t cudaSetDevice(int device)
{
    ferry_device *chosen = ferry_cudart_device(device);
    CUDA_REQUIRE(chosen, cudaErrorInvalidDevice);
    ferry_acc_choose(chosen);
    ferry_status status = ferry_device_make_current(chosen);
    return status == FERRY_OK ? cudaSuccess : ferry_cudart_outcome(chosen, status);
}

/* The first with the capability and the memory that are wanted; failing that, the first. */
FERRY_API cudaError_t cudaChooseDevice(int *device, const cudaDeviceProp *wanted)
{
    CUDA_REQUIRE(device && wanted, cudaErrorInvalidValue);
    for (*device = 0; ferry_cudart_device(*device); ++*device) {
        cudaDeviceProp own = ferry_cudart_properties(ferry_cudart_device(*device));
        bool is_capable = own.major > wanted->major || (own.major == wanted->major && own.minor >= wanted->minor);
        if (is_capable && own.totalGlobalMem >= wanted->totalGlobalMem)
            return cudaSuccess;
    }
    *device = 0;
    return cudaSuccess;
}

FERRY_API cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device)
{
    CUDA_REQUIRE(properties, cudaErrorInvalidValue);
    CUDA_REQUIRE(ferry_cudart_device(device), cudaErrorInvalidDevice);
    *properties = ferry_cudart_properties(ferry_cudart_device(device));
    return cudaSuccess;
}

FERRY_API cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device)
{
    cudaDeviceProp properties;
    CUDA_REQUIRE(value, cudaErrorInvalidValue);
    CUDA_TRY(cudaGetDeviceProperties(&properties, device));
    switch (attribute) {
#define ATTRIBUTE(name, number, member)  \
    case cudaDevAttr##name:              \
        *value = (int)properties.member; \
        return cudaSuccess;
        FERRY_CUDA_ATTRIBUTES(ATTRIBUTE)
#undef ATTRIBUTE
    }
    return ferry_cudart_note(cudaErrorInvalidValue);
}

static bool connect(ferry_device *device, ferry_device *peer)
{
    return device != peer && ferry_device_prepare(device) == FERRY_OK && ferry_device_prepare(peer) == FERRY_OK &&
           ferry_devices_connect(device, peer);
}

FERRY_API cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer)
{
    CUDA_REQUIRE(can, cudaErrorInvalidValue);
    CUDA_REQUIRE(ferry_cudart_device(device) && ferry_cudart_device(peer), cudaErrorInvalidDevice);
    *can = connect(ferry_cudart_device(device), ferry_cudart_device(peer));
    return cudaSuccess;
}

FERRY_API cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags)
{
    CUDA_REQUIRE(!flags, cudaErrorInvalidValue);
    CUDA_REQUIRE(ferry_cudart_device(peer), cudaErrorInvalidDevice);
    CUDA_REQUIRE(connect(ferry_cudart_current(), ferry_cudart_device(peer)), cudaErrorPeerAccessUnsupported);
    return cudaSuccess;
}

/* Devices that are connected stay so. */
FERRY_API cudaError_t cudaDeviceDisablePeerAccess(int peer)
{
    CUDA_REQUIRE(ferry_cudart_device(peer), cudaErrorInvalidDevice);
    return cudaSuccess;
}

FERRY_API cudaError_t cudaDeviceGetPCIBusId(char *text, int room, int device)
{
    cudaDeviceProp known;
    CUDA_REQUIRE(text && room > 0, cudaErrorInvalidValue);
    CUDA_TRY(cudaGetDeviceProperties(&known, device));
    snprintf(text, (size_t)room, "%04x:%02x:%02x.0", known.pciDomainID, known.pciBusID, known.pciDeviceID);
    return cudaSuccess;
}

FERRY_API long ferry_grid_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 * NANOSECONDS_PER_MILLISECOND + now.tv_nsec;
}

FERRY_API cudaError_t cudaDeviceSynchronize(void)
{
    return ferry_cudart_finish(ferry_cudart_current());
}

FERRY_API cudaError_t cudaDeviceReset(void)
{
    ferry_device *device = ferry_cudart_current();
    ferry_cudart_finish(device);
    for (ferry_cudart_object memory; (memory = ferry_cudart_forget_memory_of(device)).kind;)
        ferry_block_release(memory.data);
    ferry_cudart_forget_fault(device);
    cudaGetLastError();
    return ferry_cudart_outcome(device, ferry_device_reset(device));
}

FERRY_API cudaError_t cudaRuntimeGetVersion(int *version)
{
    CUDA_REQUIRE(version, cudaErrorInvalidValue);
    *version = CUDART_VERSION;
    return cudaSuccess;
}
