/* replay.c: runs the fuzz target on files that once crashed it. */
#include "driver/process.h"
#include "target.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        struct text input = {0};
        fprintf(stderr, "%s\n", argv[i]);
        if (!read_file(argv[i], &input))
            return 1;
        LLVMFuzzerTestOneInput((const uint8_t *)text_string(&input), input.length);
    }
    return argc < 2;
}
