/* select.h: the two standards' ways to number devices, and each thread's choice of device and default queue.
 * An OpenACC type is an acc_device_t. It stands for a list of devices, and numbers count within that list. */
#ifndef FERRY_SELECT_H
#define FERRY_SELECT_H

#include "device/device.h"

enum { FERRY_ACC_LAST_USED = -1 }; /* as a number: the one that this thread used last, else the default */

ferry_status ferry_acc_type_named(const char *name, int *out);
int ferry_acc_count(int type);
/* Where there is no accelerator at all, every type gives the host. */
ferry_status ferry_acc_device(int type, int number, ferry_device **out);
/* -1 if the device is not of that type. */
int ferry_acc_number(int type, const ferry_device *device);

/* What the settings ask for. */
ferry_device *ferry_acc_default_device(void);
/* A thread that has not chosen follows the choice of the program's first thread. */
ferry_device *ferry_acc_current(void);
void ferry_acc_choose(ferry_device *device);
/* A device of the current type, or the current one for FERRY_DEVICE_ACC. A wrong number stops the program. */
ferry_device *ferry_acc_numbered(const ferry_site *site, int number);

int ferry_acc_default_queue(void);
/* Turns `noval` and `default` into numbers; FERRY_QUEUE_SYNC stays. */
ferry_status ferry_acc_queue(int queue, int *out);
/* As ferry_stream_follow, for a queue as the user names it, or FERRY_QUEUE_ALL. */
ferry_status ferry_acc_follow(ferry_stream *stream, ferry_device *owner, int queue);

/* `number` may be FERRY_DEVICE_OMP or omp_initial_device. */
ferry_status ferry_omp_device(int number, ferry_device **out);

#endif
