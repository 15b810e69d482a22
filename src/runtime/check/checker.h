/* checker.h: what the core tells the data-mapping checker. Any thread may call. */
#ifndef FERRY_CHECKER_H
#define FERRY_CHECKER_H

#include "backends/backend.h"
#include "base/entry.h"

#include <stdint.h>

struct ferry_block;
struct ferry_mapping;

/* Set before main in a program built with -fsanitize=offload. Call the rest only if it is. */
FERRY_API extern bool ferry_checking;

/* A back end that behaves as `backend` does, and shows the checker its copies, launches and waits. */
const ferry_backend *ferry_checker_watch(const ferry_backend *backend);

/* A pool has handed out a block, of which `bytes` were asked for, or its last holder has let go. */
void ferry_checker_allocated(const struct ferry_block *block, size_t bytes);
void ferry_checker_released(const struct ferry_block *block);
/* It is one that the program must free. */
void ferry_checker_users_block(const struct ferry_block *block);
/* The shared heap has handed out a block. */
void ferry_checker_shared_block(const void *block, size_t bytes);
/* A mapping has entered a present table, or is about to leave it. */
void ferry_checker_mapped(const struct ferry_mapping *mapping);
void ferry_checker_unmapped(const struct ferry_mapping *mapping);
/* A global that is always present has come with its module, or has been given its first value on a device. */
void ferry_checker_declared(const ferry_global *global);
void ferry_checker_loaded(const struct ferry_mapping *mapping);
/* Its device copy is now in another block. That is no write, and the checker forgets which side was stale. */
void ferry_checker_moved(const struct ferry_mapping *mapping);
/* The host has been given all that a device changed in this range, without a copy of the whole. */
void ferry_checker_merged(uintptr_t host, uintptr_t device, size_t bytes);
/* The calling thread is about to launch, and has translated the call's addresses. */
void ferry_checker_launching(const ferry_call *call);
/* Nothing has waited for this copy, although its queue is the synchronous one. */
void ferry_checker_left_running(const ferry_queue *queue, const ferry_transfer *transfer);
/* A call has failed, and the program has not looked. That is an error, unless the calling thread then asks for it. */
void ferry_checker_refused(const char *call, const char *error);
void ferry_checker_asked_for_error(void);

/* ---- Distributed arrays ---- */

/* Names the local part of one, until it is forgotten. Along axis i, its indices start at firsts[i]. */
FERRY_API void ferry_checker_name_array(const char *name, const void *storage, size_t bytes, int rank,
                                        const size_t *steps, const long *firsts);
FERRY_API void ferry_checker_forget_array(const void *storage, size_t bytes);
/* Copies one element from whichever side holds its current value. */
FERRY_API void ferry_checker_current_value(const void *host, void *out, size_t bytes);
/* The copies of one shadow element that differ from its owner's value become stale, unless `changed_at` is null. */
FERRY_API void ferry_checker_compare_shadow(const void *host, const void *owners, size_t bytes,
                                            const ferry_site *changed_at);

#endif
