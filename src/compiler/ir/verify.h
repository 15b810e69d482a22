/* verify.h: checks, between passes, what each pass takes for granted. */
#ifndef FERRY_VERIFY_H
#define FERRY_VERIFY_H

#include "ir/ir.h"

struct flaw {
    const char *what; /* null if there is none */
    const struct token *at;
};

/* The first flaw in any of the module's device trees. It is Ferry's mistake, never the user's. */
struct flaw verify_module(const struct module *module);
/* Likewise in one form that is still being scheduled. `kernel` is null for a routine's. */
struct flaw verify_one_form(const struct kernel *kernel, struct stmt *form);

#endif
