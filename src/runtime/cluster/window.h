/* window.h: memory that other ranks read and write without this one's asking.
 * Host memory is reached through MPI's one-sided calls. Its copy on a device can be reached only by the owner, who
 * serves such requests whenever it waits in the library. */
#ifndef FERRY_WINDOW_H
#define FERRY_WINDOW_H

#include "cluster/job.h"
#include "cluster/location.h"

typedef struct ferry_window ferry_window;

/* Both are collective over the group. `destroy` takes null. */
ferry_window *ferry_window_create(ferry_group *group, void *base, size_t bytes);
void ferry_window_destroy(ferry_window *window);
void ferry_windows_destroy_all(void);
/* Collective. Some of the group may create one later. This counts only for the whole job, so that all ranks agree. */
void ferry_windows_expect(const ferry_group *group);
bool ferry_windows_are_expected(void);

/* Another rank's part of a window. */
typedef struct ferry_remote {
    const char *name;
    ferry_window *window;
    int rank;
    bool on_device;
} ferry_remote;

/* The remote side's offsets count from its base. Both are complete on return. */
void ferry_window_put(const ferry_site *site, ferry_remote to, ferry_data from, const ferry_box *box);
void ferry_window_get(const ferry_site *site, ferry_data to, ferry_remote from, const ferry_box *box);
/* Atomically replaces an int if it is `expected`, and returns what it was. */
int ferry_window_swap(const ferry_site *site, ferry_remote place, long offset, int expected, int value);
/* Atomically reads an int, and replaces it unless `value` is null. */
int ferry_window_fetch(const ferry_site *site, ferry_remote place, long offset, const int *value);

/* Orders this rank's own loads and stores against the accesses of others. */
void ferry_windows_sync(void);
/* Collective. What a member did to any window before it, all see after it. */
void ferry_windows_barrier(ferry_group *group);
/* It also lets MPI make progress. */
void ferry_serve_requests(void);

#endif
