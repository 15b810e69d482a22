/* dialect.h: how advice is spelled in the dialect of the user's own directive. */
#ifndef FERRY_DIALECT_H
#define FERRY_DIALECT_H

#include <stdbool.h>

/* Each clause is followed by the items and a closing parenthesis. */
typedef struct ferry_dialect {
    const char *first_word;
    const char *data, *update, *wait, *exit;
    const char *copy_to, *copy_from, *copy_both, *create;
    const char *update_device, *update_host, *release;
    const char *attach; /* or null */
} ferry_dialect;

/* `directive` is that of a ferry_site, and may be null. OpenACC serves where the dialect is unknown. */
const ferry_dialect *ferry_dialect_of(const char *directive);
bool ferry_directive_has(const char *directive, const char *word);

#endif
