/* split.h: the pass that lets the loops of an offloaded region fill the device. */
#ifndef FERRY_SPLIT_H
#define FERRY_SPLIT_H

#include "ir/ir.h"

/* It needs settled loops, and runs just before the regions are planned. */
void split_requests(struct module *module);

#endif
