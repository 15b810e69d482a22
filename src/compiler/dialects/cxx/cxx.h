/* cxx.h: C++. clang compiles the host's code, and its plugin writes out the device's, which is lowered to C here.
 *
 *     preprocessed C++ → mark_directives → clang → LLVM's text → bind_host_code → object
 *                                            ↓
 *                                           tree → lower_cxx → C with directives, or CUDA C → translate → object */
#ifndef FERRY_CXX_H
#define FERRY_CXX_H

#include "dialects/cxx/marks.h"
#include "dialects/cxx/tree.h"
#include "ir/ir.h"

/* How a symbol of the host's code meets the lowered C. */
struct host_binding {
    enum {
        BIND_ALIAS,  /* the host's definition, if it has one, also gets the name `label` */
        BIND_REPLACE /* the host's definition goes, and its uses refer to `label` */
    } kind;
    const char *symbol, *label;
};
typedef LIST(struct host_binding) host_binding_list;

/* A line that cannot be lowered, and the chain of calls that led there. */
struct obstacle {
    const char *file;
    int line, function_line;
    const char *function; /* its symbol, or null */
    struct obstacle *call;
};

struct cxx_part {
    const struct text *tree;
    bool is_kernels; /* CUDA's kernels and device variables; otherwise the directives */
    const struct marked_unit *marked;
    const char *prefix;            /* of this unit's symbols */
    const struct source *prelude;  /* CUDA's header, preprocessed as C; or null */
    const char *host_code;         /* LLVM's text */
    LIST(const char *) unexported; /* symbols of device functions that are lowered only if they are called */

    /* Results. */
    LIST(struct obstacle) obstacles;
    host_binding_list bindings;
    bool puns_types;
};

/* Preprocessed C; or null if the part is empty, or after errors. */
const char *lower_cxx(struct cxx_part *part);

/* binding.c */
bool host_defines(const char *host_code, const char *symbol);
struct text bind_host_code(const char *host_code, host_binding_list bindings);
/* Makes malloc, new and their kin take shared memory. delete then knows it, and so does free: see managed.inc. */
void share_heap(struct text *host_code);

/* A pass: a variable with the attribute `ferry_at(ADDRESS)` lives there, in the C++ function that holds the region. */
void locate_variables(struct module *module);

#endif
