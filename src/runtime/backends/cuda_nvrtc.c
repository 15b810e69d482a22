/* Finds NVRTC, and compiles CUDA text with it. */
#include "backends/cuda_private.h"
#include "backends/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { OLDEST_MAJOR = 11 };

static struct nvrtc_api {
    FERRY_NVRTC_FUNCTIONS(FERRY_FUNCTION_POINTER)
    int major, minor;
} nvrtc;
static ferry_outcome found;

/* `folder` ends in a slash, or is empty for the loader's own search. */
static bool bind_in(const char *folder, int major)
{
#define SYMBOL(result, symbol, ...) {#symbol, offsetof(struct nvrtc_api, symbol)},
    static const ferry_symbol symbols[] = {FERRY_NVRTC_FUNCTIONS(SYMBOL){0}};
    char file[PATH_MAX + 64];
    snprintf(file, sizeof file, "%slibnvrtc.so.%d%s", folder, major, major == OLDEST_MAJOR ? ".2" : "");
    if (ferry_library_bind(file, symbols, &nvrtc) != FERRY_OK)
        return false;
    nvrtc.nvrtcVersion(&nvrtc.major, &nvrtc.minor);
    if (*folder) {
        /* NVRTC asks for this companion by its bare name, which the loader resolves only if it is loaded already. */
        snprintf(file, sizeof file, "%slibnvrtc-builtins.so.%d.%d", folder, nvrtc.major, nvrtc.minor);
        dlopen(file, RTLD_NOW | RTLD_LOCAL);
    }
    return true;
}

static bool bind_in_toolkit(const char *root, int major)
{
    static const char *const library_folders[] = {"lib64", "lib"};
    for (size_t i = 0; root && *root && i < sizeof library_folders / sizeof *library_folders; i++) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s/%s/", root, library_folders[i]);
        if (bind_in(folder, major))
            return true;
    }
    return false;
}

/* A driver runs the cubins of its own major version of CUDA and of older ones, so a newer NVRTC is of no use. */
static ferry_status find(void)
{
    int newest = ferry_cuda.version / 1000;
    for (int major = newest; major >= OLDEST_MAJOR; major--) {
        if (bind_in("", major) || bind_in_toolkit(secure_getenv("CUDA_HOME"), major) ||
            bind_in_toolkit(secure_getenv("CUDA_PATH"), major) || bind_in_toolkit("/usr/local/cuda", major))
            return FERRY_OK;
    }
    return ferry_fail(FERRY_UNAVAILABLE,
                      "NVRTC is missing: the driver needs the libnvrtc of CUDA %d or older, and there is none on the "
                      "library path or under CUDA_HOME, CUDA_PATH or /usr/local/cuda; install the CUDA toolkit",
                      newest);
}

static void find_once(void)
{
    ferry_outcome_keep(&found, find());
}

static ferry_status check(nvrtcResult result)
{
    if (result == NVRTC_SUCCESS)
        return FERRY_OK;
    return ferry_fail(result == NVRTC_ERROR_OUT_OF_MEMORY ? FERRY_NO_MEMORY : FERRY_BUILD_FAILED, "NVRTC failed: %s",
                      nvrtc.nvrtcGetErrorString(result));
}

ferry_status ferry_nvrtc_choose_target(int device_architecture, ferry_cuda_target *out)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_once);
    FERRY_TRY(ferry_outcome_repeat(&found));

    int count = 0;
    FERRY_TRY(check(nvrtc.nvrtcGetNumSupportedArchs(&count)));
    int ascending[count + 1];
    FERRY_TRY(check(nvrtc.nvrtcGetSupportedArchs(ascending)));
    while (count > 0 && ascending[count - 1] > device_architecture)
        count--;
    if (count == 0)
        return ferry_fail(FERRY_UNAVAILABLE, "NVRTC %d.%d no longer compiles for compute capability %d.%d", nvrtc.major,
                          nvrtc.minor, device_architecture / 10, device_architecture % 10);
    int nearest = ascending[count - 1];
    *out = (ferry_cuda_target){.architecture = nearest,
                               .is_virtual = nearest != device_architecture,
                               .nvrtc_major = nvrtc.major,
                               .nvrtc_minor = nvrtc.minor};
    return FERRY_OK;
}

static ferry_status explain_rejection(nvrtcProgram program, nvrtcResult result)
{
    ferry_status status = check(result);
    size_t bytes = 0;
    char *log = nvrtc.nvrtcGetProgramLogSize(program, &bytes) == NVRTC_SUCCESS ? calloc(bytes + 1, 1) : NULL;
    if (log && nvrtc.nvrtcGetProgramLog(program, log) == NVRTC_SUCCESS)
        ferry_fail(status, "%s\n%s", ferry_failure(), log);
    free(log);
    return status;
}

/* The size of PTX includes its terminating null, which the driver needs. */
static ferry_status take_binary(nvrtcProgram program, bool is_ptx, ferry_binary *out)
{
    size_t bytes = 0;
    FERRY_TRY(check(is_ptx ? nvrtc.nvrtcGetPTXSize(program, &bytes) : nvrtc.nvrtcGetCUBINSize(program, &bytes)));
    char *data = calloc(bytes + 1, 1);
    if (!data)
        return ferry_fail(FERRY_NO_MEMORY, "out of host memory");
    ferry_status status = check(is_ptx ? nvrtc.nvrtcGetPTX(program, data) : nvrtc.nvrtcGetCUBIN(program, data));
    if (status == FERRY_OK)
        *out = (ferry_binary){.data = data, .bytes = bytes};
    else
        free(data);
    return status;
}

ferry_status ferry_nvrtc_compile(const ferry_cuda_target *target, const char *text, unsigned flags, ferry_binary *out)
{
    if (!target->nvrtc_major) /* this tells why */
        return ferry_nvrtc_choose_target(target->architecture, &(ferry_cuda_target){0});
    char architecture[64];
    snprintf(architecture, sizeof architecture, "--gpu-architecture=%s_%d", target->is_virtual ? "compute" : "sm",
             target->architecture);
    const char *options[5] = {architecture, "--disable-warnings", "--generate-line-info"};
    int count = 3;
    if (flags & FERRY_MODULE_FAST_MATH)
        options[count++] = "--use_fast_math";
    if (flags & FERRY_MODULE_NO_CONTRACT)
        options[count++] = "--fmad=false";

    nvrtcProgram program = NULL;
    FERRY_TRY(check(nvrtc.nvrtcCreateProgram(&program, text, "kernels.cu", 0, NULL, NULL)));
    nvrtcResult result = nvrtc.nvrtcCompileProgram(program, count, options);
    ferry_status status =
        result == NVRTC_SUCCESS ? take_binary(program, target->is_virtual, out) : explain_rejection(program, result);
    nvrtc.nvrtcDestroyProgram(&program);
    return status;
}
