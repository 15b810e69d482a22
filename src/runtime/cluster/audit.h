/* audit.h: under the checker, finds the shadows that their owners have changed since they were reflected. */
#ifndef FERRY_AUDIT_H
#define FERRY_AUDIT_H

#include "check/checker.h"
#include "cluster/storage.h"

/* An array has been given storage of its own, or that is about to be freed. Call them only if ferry_checking. */
void ferry_audit_add(const ferry_site *site, const ferry_array *array);
void ferry_audit_remove(const ferry_storage *storage);

#endif
