/* host_spread.h: what the launch of a spread loop adds to an ordinary one. */
#ifndef FERRY_HOST_SPREAD_H
#define FERRY_HOST_SPREAD_H

#include "emit/printer.h"

/* Before the arguments: makes the range of iterations the whole loop. */
void print_spread_range(struct printer *printer, const struct spread *spread);
/* In place of ferry_launch. `slots` has each capture's. */
void print_spread_launch(struct printer *printer, const struct kernel *kernel, const int *slots);

#endif
