/* variance.h: which values differ among the instances of a body, such as its iterations, lanes or threads. */
#ifndef FERRY_VARIANCE_H
#define FERRY_VARIANCE_H

#include "ir/usage.h"

struct variance;

/* Instances that run in step, and differ in the variables `sources`. What is volatile, the result of a call that is not
 * pure, and a local whose address is taken vary too. */
struct variance *variance_of(struct stmt *body, symbol_list sources);
/* Taint analysis: only what comes from the expressions that `is_source` picks varies. */
struct variance *taint_of(struct stmt *body, bool (*is_source)(struct expr *expr, void *context), void *context);

/* Whether the instances that evaluate `expr` together may get different values. Null does not vary. */
bool varies_with(const struct variance *variance, struct expr *expr);
bool variable_varies(const struct variance *variance, const struct symbol *variable);

#endif
