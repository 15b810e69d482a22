/* cache.h: compiled GPU programs on disk. Any thread or process may use the cache at once.
 * A cache that is unwritable, corrupt, or writable by others costs only time. */
#ifndef FERRY_CACHE_H
#define FERRY_CACHE_H

#include "backends/backend.h"

/* Loads the program from the cache, or compiles and stores it, and then keeps the cache within FERRY_CACHE_SIZE. */
ferry_builder ferry_cache_build;

/* Null if the environment names no folder. */
const char *ferry_cache_folder(void);
ferry_status ferry_cache_measure(size_t *entries, size_t *bytes);
/* Removes only the cache's own files. */
ferry_status ferry_cache_clear(void);

#endif
