#include "backends/units.h"

#include <stdlib.h>
#include <string.h>

double ferry_read_size(const char *text, char **rest)
{
    static const char units[] = "KkMmGgTt";
    double value = strtod(text, rest);
    const char *unit = *rest != text && **rest ? strchr(units, **rest) : NULL;
    if (!unit)
        return value;
    ++*rest;
    return value * (double)(1UL << 10 * ((unit - units) / 2 + 1));
}
