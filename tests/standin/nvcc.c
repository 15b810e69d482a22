/* The stand-in for `nvcc --fatbin ... -o OUTPUT SOURCE`. It makes an image for the first architecture named. */
#include "backends/cuda/functions.h"
#include "backends/cuda/types.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DECLARE(result, symbol, ...) result symbol(__VA_ARGS__);
FERRY_NVRTC_FUNCTIONS(DECLARE)

static int fail(const char *reason)
{
    fprintf(stderr, "nvcc stand-in: %s\n", reason);
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    static const char prefix[] = "--generate-code=arch=";
    static char output[16 << 20];
    char architecture[64] = "";
    for (int i = argc - 1; i > 0; i--) {
        const char *name = argv[i] + strlen(prefix);
        if (strncmp(argv[i], prefix, strlen(prefix)) == 0)
            snprintf(architecture, sizeof architecture, "--gpu-architecture=%.*s", (int)strcspn(name, ","), name);
    }
    char *text = NULL;
    if (argc < 4 || !freopen(argv[argc - 1], "r", stdin) || getdelim(&text, &(size_t){0}, '\0', stdin) < 0)
        return fail("cannot read the source");
    nvrtcProgram program = NULL;
    size_t bytes = 0;
    nvrtcCreateProgram(&program, text, "kernels.cu", 0, NULL, NULL);
    free(text);
    if (nvrtcCompileProgram(program, 1, (const char *[]){architecture}) != NVRTC_SUCCESS) {
        nvrtcGetProgramLog(program, output);
        return fail(*output ? output : "unknown architecture");
    }
    if (nvrtcGetPTXSize(program, &bytes) != NVRTC_SUCCESS || bytes > sizeof output)
        return fail("the image is too large");
    nvrtcGetPTX(program, output);
    nvrtcDestroyProgram(&program);
    if (!freopen(argv[argc - 2], "w", stdout) || fwrite(output, 1, bytes, stdout) != bytes)
        return fail("cannot write the image");
    return EXIT_SUCCESS;
}
