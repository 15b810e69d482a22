/* reach.h: the code that kernels call, directly or not, in any module. The caller holds ferry_modules_lock. */
#ifndef FERRY_REACH_H
#define FERRY_REACH_H

#include "code/module.h"
#include "device/device.h"

typedef struct ferry_reach {
    const ferry_backend *backend; /* the device's */
    bool lacks_doubles;
    ferry_symbol **symbols; /* each once, callees before callers */
    size_t count;
    unsigned flags; /* of all that code together */
    bool recurses;
    ferry_size arena_bytes;
    char obstacle[256]; /* the first reason why a GPU cannot run it, or "" */
} ferry_reach;

/* The caller frees `symbols`. */
ferry_reach ferry_reach_from(ferry_symbol *const *roots, size_t root_count, const ferry_device *device);
/* Any thread. What the user calls the function whose code has this name. */
const char *ferry_users_name(const char *name);

#endif
