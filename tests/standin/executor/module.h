/* module.h: a text of PTX, with its variables in memory. Functions are decoded when a kernel is asked for. */
#ifndef EXECUTOR_MODULE_H
#define EXECUTOR_MODULE_H

#include "syntax.h"

#include <uthash.h>

struct symbol {
    struct declaration declaration; /* a function's has only the name */
    uint64_t address;               /* none for a shared variable */
    bool is_function, is_kernel, is_defined;
    struct reader definition; /* behind .func or .entry */
    UT_hash_handle hh;
};

enum { MAX_SOURCE_FILES = 64 };

struct module {
    struct symbol *symbols;
    size_t function_count;
    const char *source_files[MAX_SOURCE_FILES]; /* by the numbers of .file, with their quotes */
};

/* Keeps a copy of the text. */
struct module *load_module(const char *text);
struct symbol *find_symbol(const struct module *module, const char *name);
/* Null if the module has no such kernel. */
struct kernel *decode_kernel(struct module *module, const char *name);

#endif
