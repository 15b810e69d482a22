/* device.h: apart from the rest, because ferrycc gives a file that uses OpenACC its own copy of abi.h. */
#ifndef DEVICE_H
#define DEVICE_H

#include <stdbool.h>

bool on_device(void);
/* Around an operation: the data moves to the device, and the host's is spoilt until it comes back. */
void hand_to_device(void *data, long elements);
void take_from_device(void *data, long elements);

#endif
