/* farm.h: what the runtime may ask about ferry_farm. */
#ifndef FERRY_FARM_H
#define FERRY_FARM_H

#include <stdbool.h>

/* Whether the calling thread takes batches, and so keeps to its own device. */
bool ferry_farm_is_working(void);

#endif
