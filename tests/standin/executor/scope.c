#include "scope.h"

#include <ctype.h>
#include <stdlib.h>

struct scope *open_scope(struct scope *outer)
{
    struct scope *scope = allocate(1, sizeof *scope);
    scope->outer = outer;
    return scope;
}

struct name *define(struct scope *scope, const char *spelling, enum meaning meaning, uint64_t value)
{
    struct name *name = allocate(1, sizeof *name);
    *name = (struct name){.spelling = spelling, .meaning = meaning, .value = value};
    HASH_ADD_KEYPTR(hh, scope->names, spelling, strlen(spelling), name);
    return name;
}

static const struct name *find(const struct scope *scope, const char *spelling, size_t length)
{
    struct name *name = NULL;
    HASH_FIND(hh, scope->names, spelling, length, name);
    return name;
}

bool look_up(const struct scope *scope, const char *spelling, struct name *out)
{
    size_t length = strlen(spelling), stem = length;
    while (stem > 0 && isdigit((unsigned char)spelling[stem - 1]))
        stem--;
    size_t index = strtoul(spelling + stem, NULL, 10);
    for (; scope; scope = scope->outer) {
        const struct name *name = find(scope, spelling, length);
        if (name && !name->registers) {
            *out = *name;
            return true;
        }
        name = stem < length ? find(scope, spelling, stem) : NULL;
        if (name && index < name->registers) {
            *out = (struct name){.meaning = REGISTERS, .value = name->value + index};
            return true;
        }
    }
    return false;
}
