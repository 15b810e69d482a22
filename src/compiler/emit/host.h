/* host.h: what the files that print the host's code share. */
#ifndef FERRY_EMIT_HOST_H
#define FERRY_EMIT_HOST_H

#include "emit/printer.h"

/* host.c: a header of include/ferry, without its preprocessor lines. */
void print_interface(struct printer *printer, const char *header);

/* host_data.c: the item as a pointer to a ferry_item. */
void print_item(struct printer *printer, const struct data_item *item);

/* host_data.c: declares the variables in which a region's inferred items leave their pointers' anchors. */
void declare_anchors(struct printer *printer, const struct action *action);
/* The `anchor` and `bytes` of a capture's ferry_address. */
const char *spell_anchor(struct printer *printer, const struct region *region, const struct capture *capture);

/* globals.c: after all device code is printed. */
void print_globals(struct printer *printer);

/* host_description.c: a call to the checker, and a comma after it. */
void print_item_description(struct printer *printer, const struct data_item *item);

/* host_time_loop.c: after the call is described. It ends with an `if`, for the ordinary launch. */
void print_postponement(struct printer *printer, const struct kernel *kernel, const int *slots);

/* host_loops.c: ends with an `else`, for the nest's own text. */
void print_host_loop_call(struct printer *printer, const struct region *region);

/* host_request.c. What is printed between the two runs only if the action's body is to. */
void open_request(struct printer *printer, const struct action *action);
void close_request(struct printer *printer);

/* host_shared.c: before and after the user's text. */
void print_sharing_start(struct printer *printer);
void print_sharing_end(struct printer *printer);

#endif
