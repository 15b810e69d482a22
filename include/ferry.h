/* ferry.h: what Ferry offers beside the standards. Any thread may call any function. */
#ifndef FERRY_H
#define FERRY_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Shared memory ---- */

/* Memory with one address on the host and the devices, which regions use with no data clause. Null if exhausted. */
void *ferry_shared_malloc(size_t bytes);
void ferry_shared_free(void *pointer);

/* ---- Batches ---- */

/* Calls `work` for each of `count` batches, on a thread for each device and on host workers. Regions inside `work` go
 * to the calling thread's device. `merge` gets each result, one at a time and in batch order. Returns 0 on success. */
int ferry_farm(size_t count, void *(*work)(size_t batch, void *context),
               void (*merge)(size_t batch, void *result, void *context), void *context);

#ifdef __cplusplus
}
#endif

#endif
