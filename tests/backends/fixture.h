/* fixture.h: an open device for the back ends' tests. The helpers fail the running test if a call does. */
#ifndef FIXTURE_H
#define FIXTURE_H

#include "backends/backend.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

enum { SKIPPED = 77 };

extern const ferry_backend *backend;
extern ferry_device_info info;
extern ferry_driver *driver;
extern ferry_queue *queue; /* not concurrent */

/* Sets `backend` from the command line, or exits as skipped if the build lacks it. */
void name_backend(int argc, char **argv);
/* Also sets `info`, or exits as skipped if there is no usable device. */
void require_device(int argc, char **argv);
/* A set-up and a tear-down for cmocka. */
int open_device(void **state);
int close_device(void **state);

#define assert_ok(call)                      \
    do {                                     \
        if ((call) != FERRY_OK)              \
            fail_msg("%s", ferry_failure()); \
    } while (0)
void assert_failure_mentions(const char *text);

void *device_memory(size_t bytes);
void enqueue_copy(ferry_queue *on, ferry_direction direction, void *to, const void *from, size_t bytes);
/* These two wait. */
void upload(void *to, const void *from, size_t bytes);
void download(void *to, const void *from, size_t bytes);

/* Whether reading `address` would be allowed. */
bool host_can_read(const void *address);

/* What every test kernel takes. */
struct arguments {
    ferry_frame frame;
    void *data;
    long count, value;
};

/* Puts `text` behind the declaration of `struct arguments` and of these, for the back end's language:
 * KERNEL(name) with the parameter `a`, GLOBAL, SHARED, BARRIER, GANG, THREAD and THREADS. Valid until the next call. */
const char *with_prelude(const char *text);
ferry_program *compile(const char *text, unsigned flags);
/* `arguments` must outlive the result. */
ferry_dispatch dispatch_of(ferry_program *program, const char *name, struct arguments *arguments, int gangs,
                           int threads);

#endif
