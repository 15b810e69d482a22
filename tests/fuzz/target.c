/* target.c: gives the translator arbitrary text as a preprocessed source. It may report errors, but not crash. */
#include "target.h"

#include "support/arena.h"
#include "translate.h"

#include <string.h>

/* As much of the header that the driver includes in CUDA C as the translator relies on. */
static const char cuda_header[] =
    "# 1 \"header.h\" 3\n"
    "typedef struct dim3 { unsigned x, y, z; } dim3;\n"
    "typedef struct ferry_run { int y, z, rank, first, end; } ferry_run;\n"
    "typedef struct ferry_active_set { int skip[1024], width, height, depth, is_changed, is_parted, run_count;"
    " ferry_run runs[1024]; } ferry_active_set;\n"
    "enum { ferry_in_device_code };\n"
    "extern const dim3 threadIdx, blockIdx, blockDim, gridDim;\n"
    "__attribute__((ferry_space(2))) void __syncthreads(void), __syncwarp(void);\n"
    "# 1 \"input.c\"\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena_block *mark = arena_mark();
    const char *text = arena_string((const char *)data, size);
    struct options options = {.openacc = true, .openmp = true, .optimization = 2, .info = true, .verifies_ir = true};
    options.cuda = strstr(text, "ferry_space") || strstr(text, "__global__");
    if (options.cuda)
        text = arena_format("%s%s", cuda_header, text);
    options.managed = strstr(text, "managed") != NULL;
    options.checks_mappings = strstr(text, "checked") != NULL;
    options.parse_all = strstr(text, "#pragma") == NULL;
    translate(lex("input.c", text, strlen(text)), &options, &(struct text){0});
    arena_release(mark);
    return 0;
}
