/* entry.h: what the library's entry points need: to be exported, to warn, and to stop the program. */
#ifndef FERRY_ENTRY_H
#define FERRY_ENTRY_H

#include "base/status.h"
#include "ferry/abi.h"

#include <stddef.h>

#define FERRY_API __attribute__((visibility("default")))

/* The site of a standard routine, which knows no line. */
#define FERRY_ROUTINE_SITE(name) (&(const ferry_site){.function = (name)})

/* These print ferry_failure(). `site`, and `subject`, such as a device's label, may be null. */
void ferry_print_warning(const ferry_site *site, const char *subject);
_Noreturn void ferry_exit_with_error(const ferry_site *site, const char *subject);

/* Host memory for the runtime's own records, freed with free(). Running out of it stops the program. */
void *ferry_new(size_t bytes) __attribute__((returns_nonnull)); /* zeroed */
void *ferry_duplicate(const void *data, size_t bytes) __attribute__((returns_nonnull));
/* Makes room for one more in an array of `count` elements that only this function has allocated. */
void *ferry_grow(void *array, size_t count, size_t element_bytes) __attribute__((returns_nonnull));

#endif
