/* findings.h: the checker's reports. Each is printed once for a line, and makes the program exit with a failure.
 * `code` is the return address of the access. Any thread may call. */
#ifndef FERRY_CHECK_FINDINGS_H
#define FERRY_CHECK_FINDINGS_H

#include "base/intervals.h"
#include "check/places.h"

/* A variable of a gang that the threads of a loop share. */
typedef struct ferry_local {
    const char *name;
    uintptr_t address;
    size_t bytes;
    int depth;      /* of that loop */
    uint64_t since; /* its start, on the search's clock */
} ferry_local;

enum { FERRY_SCALAR_BYTES = 8 }; /* a larger access is of an aggregate */

typedef struct ferry_access {
    uintptr_t address;
    size_t bytes;
    bool is_write, is_on_device, is_of_structs;
    const void *code;
    const ferry_local *local; /* or null */
} ferry_access;

/* Whether this thread has lately seen a finding at that place. It spares the search for another. */
bool ferry_is_reported(const void *code);

/* `invalid` is the first byte of the access that is so. */
void ferry_report_invalid(const ferry_access *access, uintptr_t invalid);
/* To prepare a launch, the host reads a scalar before it asks whether the device has a newer value. So that report
 * waits for what follows, and is withdrawn if the runtime then fetches the value of `address`. */
void ferry_findings_withdraw(uintptr_t address);
/* Prints a report that still waits, and notes the launch's dialect for data that no directive mapped. */
void ferry_findings_launching(void);

void ferry_report_outside(const ferry_access *access);
/* `allocator` is the code that allocated it, or null. */
void ferry_report_host_memory(const ferry_access *access, const void *allocator);
void ferry_report_device_memory(const ferry_access *access);
void ferry_report_freed(const ferry_access *access);
void ferry_report_owned(const ferry_access *access, const ferry_site *owner, bool is_kernel);
/* These two are about a clause of the calling thread's directive, and end the program. `allocator` may be null. */
_Noreturn void ferry_report_too_long(const ferry_variable *section, ferry_interval allocation, const void *allocator);
_Noreturn void ferry_report_maps_freed(const ferry_variable *section, const void *freer);

typedef enum ferry_conflict {
    FERRY_BOTH_UPDATE,
    FERRY_BOTH_WRITE,
    FERRY_BOTH_SCRATCH, /* each writes it first, and reads it afterwards */
    FERRY_HALF_ATOMIC,
    FERRY_LOCKED_APART,
    FERRY_WRITTEN_BEFORE,
    FERRY_READ_BEFORE
} ferry_conflict;
void ferry_report_conflict(const ferry_access *access, ferry_conflict conflict, const void *other);

/* ---- wording.c ---- */

typedef struct ferry_words {
    char text[512];
} ferry_words;

ferry_words ferry_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* "a.c:12", from the debug information. */
ferry_words ferry_say_code(const void *code);
/* The text of that line, or "". */
ferry_words ferry_say_source(const void *code);
/* The calling thread's site. That of a routine, which has no file, gets a number below 0 for a line, by which
 * ferry_say_site finds the program's call. */
ferry_site ferry_user_site(void);
ferry_words ferry_say_site(const ferry_site *site);
typedef struct ferry_member_layout {
    ferry_words name;
    size_t offset, bytes, step; /* `step` is 0 unless it is an array */
    bool is_pointer, is_of_one_struct;
} ferry_member_layout;

size_t ferry_element_bytes(const ferry_variable *variable);
/* Reads on in a variable's `members`. */
bool ferry_next_member(const char **members, ferry_member_layout *out);
/* The member that holds the address, whose `offset` then counts from the member's start. */
bool ferry_member_at(const ferry_whereabouts *where, ferry_member_layout *out);
/* "s->window" */
ferry_words ferry_say_member(const ferry_whereabouts *where, const ferry_member_layout *member);
/* "a[3][4]" or "cells[2].next" */
ferry_words ferry_say_element(const ferry_whereabouts *where, size_t access_bytes);
/* "a[0:n]", or `by_length` as Intel's clauses have it: "a : length(100)". */
ferry_words ferry_say_section(const ferry_variable *variable, size_t access_bytes, bool by_length);

/* ---- fixes.c: each gives "" unless it is certain of its fix ---- */

/* The data of a finding. */
typedef struct ferry_subject {
    ferry_whereabouts where;
    const struct ferry_dialect *dialect;
    ferry_words act, section, mapped_at;
} ferry_subject;

/* `writer` is the region that wrote the newer value, or null if the host did. */
ferry_words ferry_fix_stale(const ferry_subject *s, const ferry_site *writer);
ferry_words ferry_fix_unwritten(const ferry_subject *s);
/* The name of a pointer in mapped data that still holds its host value on the device, and leads to this address. */
ferry_words ferry_say_host_pointer(const ferry_subject *s);
ferry_words ferry_fix_attachment(const ferry_subject *s, ferry_words pointer);
ferry_words ferry_fix_freed(const ferry_subject *s);
ferry_words ferry_fix_unfinished(const ferry_site *owner);
ferry_words ferry_fix_conflict(const ferry_subject *s, const ferry_access *access, ferry_conflict conflict,
                               const void *other);

#endif
