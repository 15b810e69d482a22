/* spread.h: loops that are shared among devices: `#pragma ferry spread`, and XcalableACC's several-devices directives.
 */
#ifndef FERRY_DIRECTIVES_SPREAD_H
#define FERRY_DIRECTIVES_SPREAD_H

#include "c/parse.h"
#include "ferry/spread.h"
#include "ir/ir.h"

/* A set's own name, or an array that is laid out over it. */
struct named_devices {
    const struct name *name;
    struct device_set devices;
};

struct spread_reader {
    LIST(struct spread_request) requests;
    LIST(struct named_devices) sets, arrays;
};

/* Whether read_spread_directive takes this TOKEN_PRAGMA. The host compiler must not see such a line. */
bool is_spread_directive(const struct token *pragma, const struct options *options);
/* A parser hook. Returns the statement that follows the directive, as if the directive were not there. */
struct stmt *read_spread_directive(struct module *module, struct parser *parser, enum pragma_place place);
/* Reads `on_device`, `layout` and `shadow` in the OpenACC directive that starts at `pragma` and has just been parsed.
 */
void read_device_clauses(struct module *module, struct parser *parser, const struct token *pragma);
/* Gives each region the requests that were read for it. */
void attach_spread_requests(struct module *module);

/* For read_spread_directive: parses what follows `#pragma acc`. */
void read_devices_directive(struct module *module, struct parser *parser);

#endif
