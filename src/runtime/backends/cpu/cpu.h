/* cpu.h: what the host and sim back ends share: gangs on OpenMP threads, queues, and plain memory. */
#ifndef FERRY_CPU_H
#define FERRY_CPU_H

#include "backends/backend.h"

#include <stdatomic.h>
#include <stdint.h>

typedef struct ferry_cpu_options {
    int threads;
    size_t memory_bytes;
    double slowdown; /* a launch takes this many times as long */
    long fail_after; /* the device is lost at the launch after so many; negative for never */
    bool junk;       /* fresh memory does not read as zero */
} ferry_cpu_options;

struct ferry_driver {
    ferry_cpu_options options;
    atomic_size_t used_bytes;
    atomic_long launches;
};

/* Runs a dispatch of CPU code to its end, with the calling thread as one of the team. */
void ferry_cpu_run(const ferry_dispatch *dispatch);
/* The frame of the gang that this thread runs for an accelerator, or null where code runs as the host. */
const ferry_frame *ferry_cpu_device_frame(void);
/* The site of the dispatch that this thread works on, or null. A signal handler may call it. */
const ferry_site *ferry_cpu_running_site(void);
/* From now on, a crash of the calling thread names that site. */
void ferry_cpu_watch_for_crashes(void);
/* An address far from all memory. A crash near it is put down to the stored pointer `name`, which is static. */
uintptr_t ferry_cpu_trap_address(const char *name);
/* Kernels may read, though not write, all of the guard pages around later blocks, and not just the nearest. */
void ferry_cpu_allow_stray_reads(void);

ferry_status ferry_cpu_count(int *out);
void ferry_cpu_describe(const char *name, const ferry_cpu_options *options, ferry_device_info *out);
ferry_status ferry_cpu_open(const ferry_cpu_options *options, ferry_driver **out);
void ferry_cpu_close(ferry_driver *driver);
ferry_status ferry_cpu_allocate(ferry_driver *driver, ferry_memory kind, size_t bytes, void **out);
void ferry_cpu_release(ferry_driver *driver, ferry_memory kind, void *address);
ferry_status ferry_cpu_connect(ferry_driver *driver, ferry_driver *peer);
ferry_status ferry_cpu_export(ferry_driver *driver, const void *address, ferry_export *out);
ferry_status ferry_cpu_import(ferry_driver *driver, const ferry_export *exported, void **out);
void ferry_cpu_forget_import(ferry_driver *driver, const ferry_export *exported, void *address);
/* Counts `launches` more, and fails if the device is then lost. */
ferry_status ferry_cpu_check(ferry_driver *driver, long launches);

ferry_status ferry_cpu_queue_create(ferry_driver *driver, bool concurrent, ferry_queue **out);
void ferry_cpu_queue_destroy(ferry_queue *queue);
ferry_status ferry_cpu_copy(ferry_queue *queue, const ferry_transfer *transfer);
ferry_status ferry_cpu_fill(ferry_queue *queue, void *address, unsigned char value, size_t bytes);
ferry_status ferry_cpu_launch(ferry_queue *queue, const ferry_dispatch *dispatch);
ferry_status ferry_cpu_follow(ferry_queue *queue, ferry_queue *earlier);
ferry_status ferry_cpu_wait(ferry_queue *queue);
ferry_status ferry_cpu_poll(ferry_queue *queue);
ferry_status ferry_cpu_mark(ferry_queue *queue, ferry_mark **out);
ferry_status ferry_cpu_mark_follow(ferry_queue *queue, ferry_mark *mark);
ferry_status ferry_cpu_mark_wait(ferry_mark *mark, bool block);
ferry_status ferry_cpu_mark_seconds(ferry_mark *from, ferry_mark *to, double *out);
void ferry_cpu_mark_destroy(ferry_mark *mark);

/* Every entry of a back end but `name`, `describe` and `open`. */
#define FERRY_CPU_MECHANISMS                                                                                  \
    .runs_cpu_code = true, .reaches_pinned_memory = true, .count = ferry_cpu_count, .close = ferry_cpu_close, \
    .allocate = ferry_cpu_allocate, .release = ferry_cpu_release, .queue_create = ferry_cpu_queue_create,     \
    .queue_destroy = ferry_cpu_queue_destroy, .copy = ferry_cpu_copy, .launch = ferry_cpu_launch,             \
    .follow = ferry_cpu_follow, .wait = ferry_cpu_wait, .poll = ferry_cpu_poll, .fill = ferry_cpu_fill,       \
    .connect = ferry_cpu_connect, .export_memory = ferry_cpu_export, .import_memory = ferry_cpu_import,       \
    .forget_import = ferry_cpu_forget_import, .mark = ferry_cpu_mark, .mark_follow = ferry_cpu_mark_follow,   \
    .mark_wait = ferry_cpu_mark_wait, .mark_seconds = ferry_cpu_mark_seconds, .mark_destroy = ferry_cpu_mark_destroy

#endif
