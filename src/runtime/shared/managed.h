/* managed.h: the C library's allocation functions, on the shared heap. Under -fmanaged a program calls these instead.
 * Those that take a block also take one that the C library allocated. */
#ifndef FERRY_MANAGED_H
#define FERRY_MANAGED_H

#include "base/entry.h"

FERRY_API void ferry_managed_start(void);
FERRY_API int ferry_managed_owns(const void *block);

FERRY_API void *ferry_managed_malloc(size_t bytes);
FERRY_API void *ferry_managed_calloc(size_t count, size_t bytes);
FERRY_API void *ferry_managed_realloc(void *block, size_t bytes);
FERRY_API void *ferry_managed_reallocarray(void *block, size_t count, size_t bytes);
FERRY_API void *ferry_managed_aligned_alloc(size_t alignment, size_t bytes);
FERRY_API void *ferry_managed_memalign(size_t alignment, size_t bytes);
FERRY_API void *ferry_managed_valloc(size_t bytes);
FERRY_API int ferry_managed_posix_memalign(void **out, size_t alignment, size_t bytes);
FERRY_API char *ferry_managed_strdup(const char *text);
FERRY_API char *ferry_managed_strndup(const char *text, size_t most);
FERRY_API size_t ferry_managed_malloc_usable_size(void *block);
FERRY_API void ferry_managed_free(void *block);

#endif
