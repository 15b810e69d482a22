/* variants.h: what the runtime may assume in a variant of a GPU kernel, where a launch bears it out. */
#ifndef FERRY_GPU_VARIANTS_H
#define FERRY_GPU_VARIANTS_H

#include "ir/ir.h"

/* See ferry_variant_options in abi.h. */
struct variant_options {
    symbol_list parted; /* captures whose pointers become restricted */
    symbol_list read_only;
    symbol_list aligned; /* those that a wider turn needs to be multiples of 16 */
    symbol_list fixable; /* integers that bound loops or arrays, and constant tables */
    bool is_counted;
    int width;
};

#endif
