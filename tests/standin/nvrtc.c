/* The stand-in for NVRTC. Where the build found the real one, that must accept each text first, and
 * STANDIN_KEEP may name a folder that gets each text and its PTX, as 1.cu, 1.ptx and so on. */
#include "backends/cuda/functions.h"
#include "host_compiler.h"
#include "protocol.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DECLARE(result, symbol, ...) __attribute__((visibility("default"))) result symbol(__VA_ARGS__);
FERRY_NVRTC_FUNCTIONS(DECLARE)

struct ferry_nvrtc_program {
    char *text, *log;
    struct standin_image image;
    struct standin_bytes object;
};

static const int architectures[] = {70, 75, 80, 86};

const char *nvrtcGetErrorString(nvrtcResult result)
{
    return result == NVRTC_ERROR_COMPILATION ? "NVRTC_ERROR_COMPILATION" : "an error in the stand-in's NVRTC";
}

nvrtcResult nvrtcVersion(int *major, int *minor)
{
    *major = 12;
    *minor = 0;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetNumSupportedArchs(int *out)
{
    *out = sizeof architectures / sizeof *architectures;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int *out)
{
    memcpy(out, architectures, sizeof architectures);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *out, const char *text, const char *name, int header_count,
                               const char *const *headers, const char *const *header_names)
{
    (void)name, (void)header_count, (void)headers, (void)header_names;
    *out = calloc(1, sizeof **out);
    if (*out)
        (*out)->text = strdup(text);
    return *out && (*out)->text ? NVRTC_SUCCESS : NVRTC_ERROR_OUT_OF_MEMORY;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *program)
{
    free((*program)->text);
    free((*program)->log);
    free((*program)->object.data);
    free(*program);
    *program = NULL;
    return NVRTC_SUCCESS;
}

#ifdef STANDIN_REAL_NVRTC
#define REAL(symbol) ((__typeof__(symbol) *)dlsym(library, #symbol))

/* The real NVRTC asks for this companion by its bare name, which need not be on the library path. */
static void load_builtins(void *library)
{
    int major = 0;
    int minor = 0;
    REAL(nvrtcVersion)(&major, &minor);
    char path[PATH_MAX];
    const char *real = STANDIN_REAL_NVRTC;
    snprintf(path, sizeof path, "%.*s/libnvrtc-builtins.so.%d.%d", (int)(strrchr(real, '/') - real), real, major,
             minor);
    dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

static void keep_file(const char *folder, int number, const char *suffix, const char *content)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%d.%s", folder, number, suffix);
    FILE *file = fopen(path, "we");
    if (file) {
        fputs(content, file);
        fclose(file);
    }
}

static void keep(void *library, nvrtcProgram real, const char *text)
{
    static atomic_int kept;
    const char *folder = getenv("STANDIN_KEEP");
    size_t bytes = 0;
    char *ptx = folder && REAL(nvrtcGetPTXSize)(real, &bytes) == NVRTC_SUCCESS ? calloc(bytes + 1, 1) : NULL;
    if (ptx && REAL(nvrtcGetPTX)(real, ptx) == NVRTC_SUCCESS) {
        int number = ++kept;
        keep_file(folder, number, "cu", text);
        keep_file(folder, number, "ptx", ptx);
    }
    free(ptx);
}

static nvrtcResult compile_with_real(nvrtcProgram program, int count, const char *const *options)
{
    void *library = dlopen(STANDIN_REAL_NVRTC, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        program->log = strdup(dlerror());
        return NVRTC_ERROR_COMPILATION;
    }
    load_builtins(library);
    nvrtcProgram real = NULL;
    nvrtcResult result = REAL(nvrtcCreateProgram)(&real, program->text, "kernels.cu", 0, NULL, NULL);
    if (result != NVRTC_SUCCESS)
        return result;
    result = REAL(nvrtcCompileProgram)(real, count, options);
    if (result == NVRTC_SUCCESS)
        keep(library, real, program->text);
    size_t bytes = 0;
    if (result != NVRTC_SUCCESS && REAL(nvrtcGetProgramLogSize)(real, &bytes) == NVRTC_SUCCESS)
        program->log = calloc(bytes + 1, 1);
    if (program->log)
        REAL(nvrtcGetProgramLog)(real, program->log);
    REAL(nvrtcDestroyProgram)(&real);
    return result;
}
#endif

static bool read_architecture(const char *option, struct standin_image *image)
{
    for (size_t i = 0; i < sizeof architectures / sizeof *architectures; i++) {
        for (int is_virtual = 0; is_virtual <= 1; is_virtual++) {
            char known[64];
            snprintf(known, sizeof known, "--gpu-architecture=%s_%d", is_virtual ? "compute" : "sm", architectures[i]);
            if (strcmp(option, known) == 0) {
                *image = (struct standin_image){STANDIN_STAMP, architectures[i], is_virtual, 0};
                return true;
            }
        }
    }
    return false;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char *const *options)
{
    bool has_architecture = false;
    bool fuses = true;
    for (int i = 0; i < count; i++) {
        has_architecture |= read_architecture(options[i], &program->image);
        fuses &= strcmp(options[i], "--fmad=false") != 0;
    }
    if (!has_architecture)
        return NVRTC_ERROR_INVALID_OPTION;
#ifdef STANDIN_REAL_NVRTC
    nvrtcResult result = compile_with_real(program, count, options);
    if (result != NVRTC_SUCCESS)
        return result;
#endif
    struct standin_bytes output;
    if (!standin_compile(program->text, program->image.architecture, fuses, &output)) {
        program->log = output.data;
        return NVRTC_ERROR_COMPILATION;
    }
    program->object = output;
    program->image.bytes = output.bytes;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t *out)
{
    *out = (program->log ? strlen(program->log) : 0) + 1;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char *out)
{
    const char *log = program->log ? program->log : "";
    memcpy(out, log, strlen(log) + 1);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t *out)
{
    *out = sizeof program->image + program->object.bytes;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetPTX(nvrtcProgram program, char *out)
{
    memcpy(mempcpy(out, &program->image, sizeof program->image), program->object.data, program->object.bytes);
    return NVRTC_SUCCESS;
}

/* A virtual architecture has no cubin. */
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t *out)
{
    *out = 0;
    return program->image.is_virtual ? NVRTC_SUCCESS : nvrtcGetPTXSize(program, out);
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char *out)
{
    return program->image.is_virtual ? NVRTC_SUCCESS : nvrtcGetPTX(program, out);
}
