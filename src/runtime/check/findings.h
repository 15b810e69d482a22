/* findings.h: the checker's reports. Each is printed once for a line, and makes the program exit with a failure.
 * `code` is the return address of the access. Any thread may call. */
#ifndef FERRY_CHECK_FINDINGS_H
#define FERRY_CHECK_FINDINGS_H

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

typedef enum ferry_conflict {
    FERRY_BOTH_UPDATE,
    FERRY_BOTH_WRITE,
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
/* The calling thread's site. That of a routine, which has no file, gets a number below 0 for a line, by which
 * ferry_say_site finds the program's call. */
ferry_site ferry_user_site(void);
ferry_words ferry_say_site(const ferry_site *site);
/* "a[3][4]" */
ferry_words ferry_say_element(const ferry_whereabouts *where, size_t access_bytes);
/* "a[0:n]", or `by_length` as Intel's clauses have it: "a : length(100)". */
ferry_words ferry_say_section(const ferry_variable *variable, size_t access_bytes, bool by_length);

#endif
