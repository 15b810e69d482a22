/* process.h: strided access to the memory of another process on this node.
 * Open MPI spends a system call on each piece of such a put or get. The kernel takes a thousand pieces in one. */
#ifndef FERRY_CLUSTER_PROCESS_H
#define FERRY_CLUSTER_PROCESS_H

#include "cluster/geometry/box.h"

#include <stdint.h>
#include <sys/types.h>

/* Plain bytes, which may be sent as they are. */
typedef struct ferry_process {
    pid_t id;
    ino_t id_space; /* containers on one node number their processes apart; 0 if unknown */
} ferry_process;

ferry_process ferry_this_process(void);
/* Copies between a dense buffer and one side of the box, which lies at `base` in that process.
 * False if the system does not allow it; the whole copy may then be done in another way. */
bool ferry_process_copy(ferry_process process, uintptr_t base, const ferry_box *box, int side, void *buffer);

#endif
