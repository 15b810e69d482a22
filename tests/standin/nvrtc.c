/* The stand-in for NVRTC has the real one compile each text, and gives its PTX also in place of a cubin. Warnings are
 * errors if STANDIN_STRICT is set. STANDIN_KEEP may name a folder that gets each text and its PTX, as 1.cu,
 * 1.ptx and so on. */
#include "backends/cuda/functions.h"
#include "protocol.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DECLARE(result, symbol, ...) __attribute__((visibility("default"))) result symbol(__VA_ARGS__);
FERRY_NVRTC_FUNCTIONS(DECLARE)

enum { MAX_OPTIONS = 32, MARK_BYTES = sizeof STANDIN_CUBIN_MARK - 1 };

struct ferry_nvrtc_program {
    char *text, *log;
    char *cubin; /* STANDIN_CUBIN_MARK, and then the PTX */
    bool is_virtual;
};

static const int architectures[] = {70, 75, 80, 86, 90};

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
    free((*program)->cubin);
    free(*program);
    *program = NULL;
    return NVRTC_SUCCESS;
}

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

static void keep(nvrtcProgram program)
{
    static atomic_int kept;
    const char *folder = getenv("STANDIN_KEEP");
    if (folder) {
        int number = ++kept;
        keep_file(folder, number, "cu", program->text);
        keep_file(folder, number, "ptx", program->cubin + MARK_BYTES);
    }
}

static bool line_has(const char *line, const char *words)
{
    return memmem(line, strcspn(line, "\n"), words, strlen(words));
}

/* Two warnings are no fault of the text. ptxas cannot know the depth of recursion. And NVRTC warns of an atomic on
 * local memory even behind a test of __isLocal; one that is reached traps. */
static bool has_warning(nvrtcProgram program)
{
    for (const char *at = program->log; (at = strstr(at, "warning")); at++) {
        bool is_guarded = line_has(at, "Cannot do atomic on local memory") && strstr(program->text, "__isLocal");
        if (!is_guarded && !line_has(at, "cannot be statically determined"))
            return true;
    }
    return false;
}

static nvrtcResult compile(void *library, nvrtcProgram real, nvrtcProgram program, int count,
                           const char *const *options)
{
    nvrtcResult result = REAL(nvrtcCompileProgram)(real, count, options);
    size_t log_bytes = 0, ptx_bytes = 0;
    REAL(nvrtcGetProgramLogSize)(real, &log_bytes);
    REAL(nvrtcGetPTXSize)(real, &ptx_bytes);
    program->log = calloc(log_bytes + 1, 1);
    program->cubin = calloc(MARK_BYTES + ptx_bytes + 1, 1);
    if (!program->log || !program->cubin)
        return NVRTC_ERROR_OUT_OF_MEMORY;
    REAL(nvrtcGetProgramLog)(real, program->log);
    REAL(nvrtcGetPTX)(real, stpcpy(program->cubin, STANDIN_CUBIN_MARK));
    keep(program);
    bool is_refused = result == NVRTC_SUCCESS && has_warning(program) && getenv("STANDIN_STRICT");
    return is_refused ? NVRTC_ERROR_COMPILATION : result;
}

static bool is_known_architecture(const char *option, const char *prefix)
{
    for (size_t i = 0; i < sizeof architectures / sizeof *architectures; i++) {
        char known[64];
        snprintf(known, sizeof known, "--gpu-architecture=%s_%d", prefix, architectures[i]);
        if (strcmp(option, known) == 0)
            return true;
    }
    return false;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char *const *options)
{
    const char *passed[MAX_OPTIONS];
    int passed_count = 0;
    bool is_real = false;
    for (int i = 0; i < count && i < MAX_OPTIONS; i++) {
        is_real |= is_known_architecture(options[i], "sm");
        program->is_virtual |= is_known_architecture(options[i], "compute");
        if (strcmp(options[i], "--disable-warnings") != 0)
            passed[passed_count++] = options[i];
    }
    if (count > MAX_OPTIONS || is_real == program->is_virtual)
        return NVRTC_ERROR_INVALID_OPTION;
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
    result = compile(library, real, program, passed_count, passed);
    REAL(nvrtcDestroyProgram)(&real);
    return result;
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
    *out = strlen(program->cubin + MARK_BYTES) + 1;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetPTX(nvrtcProgram program, char *out)
{
    stpcpy(out, program->cubin + MARK_BYTES);
    return NVRTC_SUCCESS;
}

/* A virtual architecture has no cubin. */
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t *out)
{
    *out = program->is_virtual ? 0 : strlen(program->cubin) + 1;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char *out)
{
    if (!program->is_virtual)
        stpcpy(out, program->cubin);
    return NVRTC_SUCCESS;
}
