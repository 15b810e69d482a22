/* host_compiler.h: turns CUDA text into a shared object that the device process can load. */
#ifndef STANDIN_HOST_COMPILER_H
#define STANDIN_HOST_COMPILER_H

#include <stdbool.h>
#include <stddef.h>

/* Null-terminated beyond `bytes`; freed with free(). */
struct standin_bytes {
    char *data;
    size_t bytes;
};

/* `fuses` allows fused multiply-adds. On success `out` is the object, and on failure the compiler's messages, if there
 * are any. */
bool standin_compile(const char *text, int architecture, bool fuses, struct standin_bytes *out);

#endif
