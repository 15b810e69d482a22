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
 * to the calling thread's device. `merge`, which may be null, gets each result on the caller's thread, in batch order.
 * Returns 0, or an errno value if no batch ran. */
int ferry_farm(size_t count, void *(*work)(size_t batch, void *context),
               void (*merge)(size_t batch, void *result, void *context), void *context);
/* Inside `work`: the number of the calling thread's accelerator. -1 on a host worker, and outside a farm. */
int ferry_farm_device(void);

#ifdef __cplusplus
}
#endif

#endif
