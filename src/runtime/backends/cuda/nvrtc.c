/* Finds NVRTC, and compiles CUDA text with it. */
#include "backends/cuda/private.h"
#include "backends/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { OLDEST_MAJOR = 11, MAJORS = 32 };

typedef struct nvrtc_api {
    FERRY_NVRTC_FUNCTIONS(FERRY_FUNCTION_POINTER)
    int major, minor; /* 0 unless it was found */
    bool was_sought;
} nvrtc_api;

static nvrtc_api versions[MAJORS]; /* by major version; each stays as it is once it was sought */

/* `folder` ends in a slash, or is empty for the loader's own search. */
static bool bind_in(const char *folder, int major)
{
#define SYMBOL(result, symbol, ...) {#symbol, offsetof(nvrtc_api, symbol)},
    static const ferry_symbol symbols[] = {FERRY_NVRTC_FUNCTIONS(SYMBOL){0}};
    nvrtc_api *nvrtc = &versions[major];
    char file[PATH_MAX + 64];
    snprintf(file, sizeof file, "%slibnvrtc.so.%d%s", folder, major, major == OLDEST_MAJOR ? ".2" : "");
    if (ferry_library_bind(file, symbols, nvrtc) != FERRY_OK)
        return false;
    nvrtc->nvrtcVersion(&nvrtc->major, &nvrtc->minor);
    if (*folder) {
        /* NVRTC asks for this companion by its bare name, which the loader resolves only if it is loaded already. */
        snprintf(file, sizeof file, "%slibnvrtc-builtins.so.%d.%d", folder, nvrtc->major, nvrtc->minor);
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

static bool bind_anywhere(int major)
{
    return bind_in("", major) || bind_in_toolkit(secure_getenv("CUDA_HOME"), major) ||
           bind_in_toolkit(secure_getenv("CUDA_PATH"), major) || bind_in_toolkit("/usr/local/cuda", major);
}

static bool is_installed(int major)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!versions[major].was_sought) {
        bind_anywhere(major);
        versions[major].was_sought = true;
    }
    pthread_mutex_unlock(&lock);
    return versions[major].major != 0;
}

/* The newest that it knows and the device runs, or 0. */
static int nearest_architecture(const nvrtc_api *nvrtc, int device_architecture)
{
    int count = 0;
    nvrtc->nvrtcGetNumSupportedArchs(&count);
    int ascending[count + 1];
    if (nvrtc->nvrtcGetSupportedArchs(ascending) != NVRTC_SUCCESS)
        return 0;
    while (count > 0 && ascending[count - 1] > device_architecture)
        count--;
    return count > 0 ? ascending[count - 1] : 0;
}

/* A driver runs the cubins of its own major version of CUDA and of older ones, so a newer NVRTC is of no use. It also
 * serves GPUs that the NVRTC of its own version has dropped. */
ferry_status ferry_nvrtc_choose_target(int device_architecture, ferry_cuda_target *out)
{
    int newest = ferry_cuda.version / 1000 < MAJORS ? ferry_cuda.version / 1000 : MAJORS - 1;
    const nvrtc_api *too_new = NULL;
    for (int major = newest; major >= OLDEST_MAJOR; major--) {
        if (!is_installed(major))
            continue;
        const nvrtc_api *nvrtc = &versions[major];
        int nearest = nearest_architecture(nvrtc, device_architecture);
        if (nearest) {
            *out = (ferry_cuda_target){
                .architecture = nearest, .is_virtual = nearest != device_architecture, .nvrtc = nvrtc};
            snprintf(out->compiler, sizeof out->compiler, "NVRTC %d.%d", nvrtc->major, nvrtc->minor);
            return FERRY_OK;
        }
        too_new = nvrtc;
    }
    if (too_new)
        return ferry_fail(FERRY_UNAVAILABLE,
                          "NVRTC %d.%d no longer compiles for compute capability %d.%d; set CUDA_HOME to an older "
                          "CUDA toolkit",
                          too_new->major, too_new->minor, device_architecture / 10, device_architecture % 10);
    return ferry_fail(FERRY_UNAVAILABLE,
                      "NVRTC is missing: the driver needs the libnvrtc of CUDA %d or older, and there is none on the "
                      "library path or under CUDA_HOME, CUDA_PATH or /usr/local/cuda; install the CUDA toolkit",
                      newest);
}

static ferry_status check(const nvrtc_api *nvrtc, nvrtcResult result)
{
    if (result == NVRTC_SUCCESS)
        return FERRY_OK;
    return ferry_fail(result == NVRTC_ERROR_OUT_OF_MEMORY ? FERRY_NO_MEMORY : FERRY_BUILD_FAILED, "NVRTC failed: %s",
                      nvrtc->nvrtcGetErrorString(result));
}

static ferry_status explain_rejection(const nvrtc_api *nvrtc, nvrtcProgram program, nvrtcResult result)
{
    ferry_status status = check(nvrtc, result);
    size_t bytes = 0;
    char *log = nvrtc->nvrtcGetProgramLogSize(program, &bytes) == NVRTC_SUCCESS ? calloc(bytes + 1, 1) : NULL;
    if (log && nvrtc->nvrtcGetProgramLog(program, log) == NVRTC_SUCCESS)
        ferry_fail(status, "%s\n%s", ferry_failure(), log);
    free(log);
    return status;
}

/* The size of PTX includes its terminating null, which the driver needs. */
static ferry_status take_binary(const nvrtc_api *nvrtc, nvrtcProgram program, bool is_ptx, ferry_binary *out)
{
    size_t bytes = 0;
    FERRY_TRY(
        check(nvrtc, is_ptx ? nvrtc->nvrtcGetPTXSize(program, &bytes) : nvrtc->nvrtcGetCUBINSize(program, &bytes)));
    char *data = calloc(bytes + 1, 1);
    if (!data)
        return ferry_fail(FERRY_NO_MEMORY, "out of host memory");
    ferry_status status =
        check(nvrtc, is_ptx ? nvrtc->nvrtcGetPTX(program, data) : nvrtc->nvrtcGetCUBIN(program, data));
    if (status == FERRY_OK)
        *out = (ferry_binary){.data = data, .bytes = bytes};
    else
        free(data);
    return status;
}

ferry_status ferry_nvrtc_compile(const ferry_cuda_target *target, const char *text, unsigned flags, ferry_binary *out)
{
    const nvrtc_api *nvrtc = target->nvrtc;
    if (!nvrtc) /* this tells why */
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
    FERRY_TRY(check(nvrtc, nvrtc->nvrtcCreateProgram(&program, text, "kernels.cu", 0, NULL, NULL)));
    nvrtcResult result = nvrtc->nvrtcCompileProgram(program, count, options);
    ferry_status status = result == NVRTC_SUCCESS ? take_binary(nvrtc, program, target->is_virtual, out)
                                                  : explain_rejection(nvrtc, program, result);
    nvrtc->nvrtcDestroyProgram(&program);
    return status;
}
