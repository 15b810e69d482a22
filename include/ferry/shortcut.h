/* shortcut.h: what lets generated code run a small region on the host with no call of the runtime. It follows abi.h,
 * and its rules. */
#ifndef FERRY_SHORTCUT_H
#define FERRY_SHORTCUT_H

#include "abi.h"

/* The host, once a construct has found that every choice of a default device leads there; until then null. */
extern struct ferry_device *ferry_sole_device;

enum { FERRY_SHORTCUT_SCRATCH = 256 };

/* How the host runs one kernel as a single gang on the calling thread. It starts as zeros, and is set once. */
typedef struct ferry_shortcut {
    ferry_size most_work; /* of a launch that may take it; stored last */
    ferry_cpu_code *code;
    int device; /* see ferry_frame */
} ferry_shortcut;

/* Fills in the shortcut, if the construct is on the host and the kernel can have one. */
void ferry_find_shortcut(const ferry_construct *construct, const ferry_kernel *kernel, ferry_shortcut *shortcut);

/* Runs a kernel that stands for a loop of host code, on this thread. Returns 0 if the loop's own text must run. */
int ferry_run_host_loop(const ferry_kernel *kernel, ferry_frame *frame, ferry_size scratch_bytes);

#endif
