/* environment.h: the environment that offloaded code sees, as MIC_ENV_PREFIX shapes it. Any thread may call. */
#ifndef FERRY_ENVIRONMENT_H
#define FERRY_ENVIRONMENT_H

#include <stdbool.h>

bool ferry_environment_has_prefix(void);
/* As getenv, on the accelerator of that number. The result lasts until the calling thread's next call. */
char *ferry_environment_value(int device, const char *name);

#endif
