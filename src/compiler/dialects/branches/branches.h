/* branches.h: device code sees __CUDA_ARCH__ or __MIC__, and host code does not. A unit that tests one of them is
 * preprocessed a second time, with the macro, and the two results are merged into one source. */
#ifndef FERRY_BRANCHES_H
#define FERRY_BRANCHES_H

#include "c/token.h"
#include "support/arena.h"

struct device_macros {
    const char *const *definitions; /* NAME=VALUE, up to a null */
    const struct token *first_test; /* the first line of the user's that names one */
};

/* `first_test` is null if the unit's device code cannot differ from what the host sees. */
struct device_macros find_device_macros(const struct source *host, bool is_cuda);

/* Where the device's branch cannot be built, device code keeps the host's, with a warning at the line. */
const struct source *merge_device_branches(const struct source *host, const struct source *device, bool is_cuda);

/* For clang, which reads the device's side apart. Makes the innermost conditional around `line` that tests
 * __CUDA_ARCH__ take the host's branch, and returns its first line. Returns 0 if it starts before `after_line`, and -1
 * if there is none. */
int hide_cuda_arch(char *text, int line, int after_line);

#endif
