/* access.h: what a thread is doing, which decides how its loads and stores are judged. */
#ifndef FERRY_CHECK_ACCESS_H
#define FERRY_CHECK_ACCESS_H

#include "check/state.h"

/* Runs a dispatch of CPU code through `launch`, as a device's. */
ferry_status ferry_access_launch(ferry_status (*launch)(ferry_queue *, const ferry_dispatch *), ferry_queue *queue,
                                 const ferry_dispatch *dispatch);

#endif
