/* environment.c: with the prefix P, device 2 takes X from the first of P_2_X, P_2_ENV, P_X and P_ENV that has it.
 * P_VAR is another name for P_ENV, and both hold settings such as "A=1|B=2". */
#include "offload/environment.h"

#include "base/settings.h"
#include "device/visible.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 512, LONGEST_VALUE = 4096 };

bool ferry_environment_has_prefix(void)
{
    return ferry_setting_value(FERRY_SETTING_MIC_ENV_PREFIX) != NULL;
}

static char *prefixed(const char *prefix, const char *name)
{
    char whole[LONGEST_NAME];
    return snprintf(whole, sizeof whole, "%s_%s", prefix, name) < LONGEST_NAME ? getenv(whole) : NULL;
}

static char *listed(const char *list, const char *name)
{
    static _Thread_local char value[LONGEST_VALUE];
    size_t length = strlen(name);
    for (const char *at = list; at; at = strchr(at, '|')) {
        at += strspn(at, "| ");
        if (strncmp(at, name, length) == 0 && at[length] == '=') {
            at += length + 1;
            snprintf(value, sizeof value, "%.*s", (int)strcspn(at, "|"), at);
            return value;
        }
    }
    return NULL;
}

static char *value_under(const char *prefix, const char *name)
{
    char *value = prefixed(prefix, name);
    value = value ? value : listed(prefixed(prefix, "ENV"), name);
    return value ? value : listed(prefixed(prefix, "VAR"), name);
}

char *ferry_environment_value(int device, const char *name)
{
    const char *prefix = ferry_setting_value(FERRY_SETTING_MIC_ENV_PREFIX);
    if (!prefix || !strcmp(name, "MIC_LD_LIBRARY_PATH"))
        return getenv(name);
    char own[LONGEST_NAME];
    snprintf(own, sizeof own, "%s_%d", prefix, ferry_physical_number(device));
    char *value = value_under(own, name);
    return value ? value : value_under(prefix, name);
}
