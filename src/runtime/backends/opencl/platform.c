/* Loads the OpenCL ICD loader, lists its devices, and explains its errors. */
#include "backends/library.h"
#include "backends/opencl/private.h"

#include <stdio.h>
#include <string.h>

enum { MAX_PLATFORMS = 32, MAX_DEVICES = 128, TEXT_BYTES = 256, INTEL_VENDOR_ID = 0x8086 };

ferry_opencl_api ferry_opencl;
static ferry_outcome started;
static cl_device_id devices[MAX_DEVICES];
static cl_uint device_count;

#define ERROR(code, status) \
    {                       \
#code, code, status \
    }
static const struct {
    const char *name;
    cl_int code;
    ferry_status status;
} errors[] = {
    ERROR(CL_DEVICE_NOT_AVAILABLE, FERRY_UNAVAILABLE),
    ERROR(CL_COMPILER_NOT_AVAILABLE, FERRY_UNAVAILABLE),
    ERROR(CL_MEM_OBJECT_ALLOCATION_FAILURE, FERRY_NO_MEMORY),
    ERROR(CL_OUT_OF_HOST_MEMORY, FERRY_NO_MEMORY),
    ERROR(CL_INVALID_BUFFER_SIZE, FERRY_NO_MEMORY),
    ERROR(CL_MAP_FAILURE, FERRY_NO_MEMORY),
    ERROR(CL_PROFILING_INFO_NOT_AVAILABLE, FERRY_BUSY),
    ERROR(CL_BUILD_PROGRAM_FAILURE, FERRY_BUILD_FAILED),
    ERROR(CL_INVALID_BINARY, FERRY_BUILD_FAILED),
    ERROR(CL_INVALID_BUILD_OPTIONS, FERRY_BUILD_FAILED),
    ERROR(CL_INVALID_KERNEL_NAME, FERRY_ABSENT),
    ERROR(CL_INVALID_VALUE, FERRY_INVALID),
    ERROR(CL_INVALID_OPERATION, FERRY_INVALID),
    ERROR(CL_INVALID_ARG_SIZE, FERRY_INVALID),
    ERROR(CL_INVALID_ARG_VALUE, FERRY_INVALID),
    ERROR(CL_INVALID_MEM_OBJECT, FERRY_INVALID),
    ERROR(CL_INVALID_KERNEL_ARGS, FERRY_INVALID),
    ERROR(CL_INVALID_WORK_GROUP_SIZE, FERRY_INVALID),
    ERROR(CL_INVALID_WORK_ITEM_SIZE, FERRY_INVALID),
    ERROR(CL_INVALID_GLOBAL_WORK_SIZE, FERRY_INVALID),
    ERROR(CL_MEM_COPY_OVERLAP, FERRY_INVALID),
    ERROR(CL_OUT_OF_RESOURCES, FERRY_DEVICE_LOST),
    ERROR(CL_INVALID_COMMAND_QUEUE, FERRY_DEVICE_LOST),
    ERROR(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, FERRY_DEVICE_LOST),
};

ferry_status ferry_opencl_check(cl_int error, const char *action)
{
    if (error == CL_SUCCESS)
        return FERRY_OK;
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++) {
        if (errors[i].code == error)
            return ferry_fail(errors[i].status, "cannot %s: %s", action, errors[i].name);
    }
    return ferry_fail(FERRY_DEVICE_LOST, "cannot %s: OpenCL error %d", action, error);
}

static void list_devices(const cl_platform_id *platforms, cl_uint platform_count, cl_device_type type)
{
    for (cl_uint i = 0; i < platform_count && i < MAX_PLATFORMS; i++) {
        cl_uint room = MAX_DEVICES - device_count;
        cl_uint found = 0;
        if (ferry_opencl.clGetDeviceIDs(platforms[i], type, room, devices + device_count, &found) == CL_SUCCESS)
            device_count += found < room ? found : room;
    }
}

static ferry_status start(void)
{
#define SYMBOL(symbol) {#symbol, offsetof(ferry_opencl_api, symbol)},
    static const ferry_symbol symbols[] = {FERRY_OPENCL_FUNCTIONS(SYMBOL){0}};
    ferry_status status = ferry_library_bind("libOpenCL.so.1", symbols, &ferry_opencl);
    if (status != FERRY_OK)
        return ferry_fail(status, "no usable OpenCL loader: %s", ferry_failure());
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    if (ferry_opencl.clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS || platform_count == 0)
        return ferry_fail(FERRY_ABSENT, "no OpenCL driver is installed");
    list_devices(platforms, platform_count, CL_DEVICE_TYPE_GPU);
    list_devices(platforms, platform_count, CL_DEVICE_TYPE_ACCELERATOR);
    list_devices(platforms, platform_count, CL_DEVICE_TYPE_CPU);
    return device_count > 0 ? FERRY_OK : ferry_fail(FERRY_ABSENT, "the OpenCL drivers find no device");
}

static void start_once(void)
{
    ferry_outcome_keep(&started, start());
}

ferry_status ferry_opencl_count(int *out)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
    *out = (int)device_count;
    return ferry_outcome_repeat(&started);
}

/* Zero if the device does not know the property, as one from before OpenCL 2.0 does not know those of SVM. */
#define PROPERTY(id, name, type)                                             \
    ({                                                                       \
        type value_[1] = {0};                                                \
        ferry_opencl.clGetDeviceInfo(id, name, sizeof value_, value_, NULL); \
        value_[0];                                                           \
    })

static void read_text(cl_device_id id, cl_device_info name, char *out, size_t bytes)
{
    char text[4 * TEXT_BYTES] = "";
    ferry_opencl.clGetDeviceInfo(id, name, sizeof text, text, NULL);
    snprintf(out, bytes, "%.*s", (int)bytes - 1, text);
}

static ferry_device_info read_info(cl_device_id id)
{
    ferry_device_info info = {
        .is_gpu = (PROPERTY(id, CL_DEVICE_TYPE, cl_device_type) & CL_DEVICE_TYPE_GPU) != 0,
        .memory_bytes = PROPERTY(id, CL_DEVICE_GLOBAL_MEM_SIZE, cl_ulong),
        .max_block_bytes = PROPERTY(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, cl_ulong),
        .cores = (int)PROPERTY(id, CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint),
        .max_threads = (int)PROPERTY(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, size_t),
        .max_argument_bytes = PROPERTY(id, CL_DEVICE_MAX_PARAMETER_SIZE, size_t),
        .shares_concurrently = (PROPERTY(id, CL_DEVICE_SVM_CAPABILITIES, cl_device_svm_capabilities) &
                                CL_DEVICE_SVM_FINE_GRAIN_BUFFER) != 0,
        .clock_khz = 1000 * (int)PROPERTY(id, CL_DEVICE_MAX_CLOCK_FREQUENCY, cl_uint),
    };
    size_t extents[16] = {0};
    ferry_opencl.clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof extents, extents, NULL);
    if (extents[0] > 0 && extents[0] < (size_t)info.max_threads)
        info.max_threads = (int)extents[0];
    read_text(id, CL_DEVICE_NAME, info.name, sizeof info.name);
    read_text(id, CL_DEVICE_VENDOR, info.vendor, sizeof info.vendor);
    read_text(id, CL_DRIVER_VERSION, info.driver, sizeof info.driver);
    return info;
}

static bool has_extension(cl_device_id id, const char *name)
{
    size_t bytes = 0;
    ferry_opencl.clGetDeviceInfo(id, CL_DEVICE_EXTENSIONS, 0, NULL, &bytes);
    char extensions[bytes + 1];
    extensions[0] = '\0';
    ferry_opencl.clGetDeviceInfo(id, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL);
    return strstr(extensions, name) != NULL;
}

/* OpenCL C 1.2 has no fence that reaches beyond a work-group. All of 2.0 has one, in 3.0 it is optional, and NVIDIA's
 * compiler takes PTX instead. */
static const char *choose_dialect(cl_device_id id)
{
    enum { FENCE_CAPABILITIES = 0x1064, ORDER_ACQ_REL = 1 << 1, SCOPE_DEVICE = 1 << 5 }; /* of OpenCL 3.0 */
    if (has_extension(id, "cl_nv_compiler_options"))
        return "-cl-std=CL1.2 -DFERRY_DEVICE_TAKES_PTX";
    cl_bitfield fences = PROPERTY(id, FENCE_CAPABILITIES, cl_bitfield);
    if ((fences & ORDER_ACQ_REL) && (fences & SCOPE_DEVICE))
        return "-cl-std=CL3.0";
    char version[TEXT_BYTES];
    read_text(id, CL_DEVICE_OPENCL_C_VERSION, version, sizeof version);
    return strstr(version, "OpenCL C 2.") ? "-cl-std=CL2.0" : "-cl-std=CL1.2";
}

/* Null if nothing. */
static const char *what_is_lacking(cl_device_id id)
{
    if (!PROPERTY(id, CL_DEVICE_AVAILABLE, cl_bool))
        return "is not available";
    if (!PROPERTY(id, CL_DEVICE_COMPILER_AVAILABLE, cl_bool))
        return "has no compiler";
    if (PROPERTY(id, CL_DEVICE_ADDRESS_BITS, cl_uint) != 64)
        return "has no 64-bit addresses";
    if (!(PROPERTY(id, CL_DEVICE_SVM_CAPABILITIES, cl_device_svm_capabilities) & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER))
        return "has no shared virtual memory (OpenCL 2.0), which Ferry needs for device pointers";
    if (!has_extension(id, "cl_khr_int64_base_atomics"))
        return "lacks 64-bit atomics, which Ferry's kernels need";
    return NULL;
}

ferry_status ferry_opencl_examine(int ordinal, const char *options, ferry_opencl_properties *out)
{
    if (*options)
        return ferry_fail(FERRY_INVALID, "an opencl device takes no options, but was given '%s'", options);
    int count = 0;
    FERRY_TRY(ferry_opencl_count(&count));
    if (ordinal < 0 || ordinal >= count)
        return ferry_fail(FERRY_UNAVAILABLE, "there is no OpenCL device %d: the drivers find %d", ordinal, count);
    cl_device_id id = devices[ordinal];
    ferry_device_info info = read_info(id);
    info.lacks_doubles = !has_extension(id, "cl_khr_fp64");
    const char *lack = what_is_lacking(id);
    if (lack)
        return ferry_fail(FERRY_UNAVAILABLE, "%s %s", info.name, lack);

    cl_platform_id platform = PROPERTY(id, CL_DEVICE_PLATFORM, cl_platform_id);
    char version[TEXT_BYTES] = "";
    ferry_opencl.clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version, version, NULL);
    bool is_pocl = strcasestr(version, "pocl") != NULL;
    info.compiles_lazily = is_pocl;
    cl_device_fp_config floats = PROPERTY(id, CL_DEVICE_SINGLE_FP_CONFIG, cl_device_fp_config);
    *out = (ferry_opencl_properties){
        .platform = platform,
        .id = id,
        .info = info,
        .rounds_division = (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
        .is_pocl = is_pocl,
        .is_intel_gpu = info.is_gpu && PROPERTY(id, CL_DEVICE_VENDOR_ID, cl_uint) == INTEL_VENDOR_ID,
        .dialect = choose_dialect(id),
    };
    snprintf(out->toolchain, sizeof out->toolchain, "%s, %s, %s, %s", info.name, info.vendor, info.driver, version);
    return FERRY_OK;
}
