/* gpu_leeway.h: what the runtime may assume in a variant of a GPU kernel, where a launch bears it out. */
#ifndef FERRY_GPU_LEEWAY_H
#define FERRY_GPU_LEEWAY_H

#include "schedule/form.h"

/* See ferry_leeway in abi.h. */
struct leeway {
    symbol_list parted; /* captures whose pointers become restricted */
    symbol_list read_only;
    symbol_list aligned; /* those that a wider turn needs to be multiples of 16 */
    symbol_list fixable; /* integers that bound loops or arrays, and constant tables */
    bool is_counted;
    int width;
};

/* `body` has its levels, and `form` its iterations. Some loads in `body` are marked as read-only. */
struct leeway *find_leeway(const struct scheduler *scheduler, struct stmt *body, const struct kernel_form *form);

#endif
