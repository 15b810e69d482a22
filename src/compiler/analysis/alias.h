/* alias.h: whether accesses through different names may reach the same memory. */
#ifndef FERRY_ALIAS_H
#define FERRY_ALIAS_H

#include "analysis/footprint.h"

/* Notes which of the function's parameters it never changes; may_alias knows less about the others. */
void note_steady_parameters(const struct function *function, usage uses);

/* False if their types, their being two variables, or `restrict` keep the accesses apart. */
bool may_alias(const struct access *a, const struct access *b, const struct options *options);
/* Whether, from one base, some subscripts differ by a constant. */
bool differ_by_constant(subscript_list a, subscript_list b);

/* The accesses that have one base, or one access whose base is unknown. */
struct array {
    struct expr *base;
    access_list accesses;
};
typedef LIST(struct array) array_list;
array_list arrays_of(access_list accesses);

struct overlap_test {
    assumption_list assumptions;
    struct expr *apart;
};
/* Makes the test that what is written in each array lies apart from what is touched in the others, over all their
 * loops. Returns null, or why there is no such test. */
const char *test_overlap(array_list arrays, const struct options *options, struct overlap_test *out);
/* Whether this is the call that such a test may hold. It depends only on its arguments. */
bool is_overlap_test(const struct expr *expr);
/* For messages. */
const char *name_of_access(const struct access *access);

#endif
