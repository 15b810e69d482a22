/* support.h: runs each case in a process of its own, and abbreviates what generated code does. */
#ifndef FERRY_TEST_SUPPORT_H
#define FERRY_TEST_SUPPORT_H

#include "api/routines.h"
#include "device/device.h"

typedef struct test_case {
    const char *name;
    void (*run)(void);
    const char *devices; /* FERRY_DEVICES; null for one sim */
    const char *setting; /* "NAME=value", or null */
    const char *prints;  /* text that must appear exactly once in its output, or null */
    int status;          /* of its exit */
} test_case;

#define CASE(function, ...)                             \
    {                                                   \
        .name = #function, .run = function, __VA_ARGS__ \
    }
#define FAILING(function, message, ...) CASE(function, .status = 1, .prints = (message), __VA_ARGS__)
#define RUN_CASES(cases) run_cases(cases, sizeof(cases) / sizeof *(cases))
int run_cases(const test_case *cases, size_t count);

_Noreturn void fail_check(const char *file, int line, const char *condition);
#define CHECK(condition) ((condition) ? (void)0 : fail_check(__FILE__, __LINE__, #condition))

extern const ferry_site test_site; /* user.c:42 */

/* The section a[first:count]. */
#define SECTION(a, first, count, how) \
    ((ferry_item){.name = #a, .flags = (how), .base = (a), .begin = &(a)[first], .bytes = (count) * sizeof *(a)})
#define WHOLE(x, how) ((ferry_item){.name = #x, .flags = (how), .base = &(x), .begin = &(x), .bytes = sizeof(x)})
#define MEMBER(s, m, how)               \
    ((ferry_item){.name = #s "." #m,    \
                  .flags = (how),       \
                  .base = &(s),         \
                  .begin = &(s).m,      \
                  .bytes = sizeof(s).m, \
                  .struct_bytes = sizeof(s)})
ferry_item attached(ferry_item item, const void *pointer);

#define ITEMS(...) (ferry_item[]){__VA_ARGS__}, sizeof((ferry_item[]){__VA_ARGS__}) / sizeof(ferry_item)
/* A whole directive, or the start of a data region, on the current OpenACC device. */
void directive(void (*action)(ferry_construct *), int queue, const ferry_item *items, size_t count);
ferry_construct region(int queue, const ferry_item *items, size_t count);
#define ENTER(...) directive(ferry_enter, FERRY_QUEUE_SYNC, ITEMS(__VA_ARGS__))
#define EXIT(...) directive(ferry_exit, FERRY_QUEUE_SYNC, ITEMS(__VA_ARGS__))
#define UPDATE(...) directive(ferry_update, FERRY_QUEUE_SYNC, ITEMS(__VA_ARGS__))
#define REGION(...) region(FERRY_QUEUE_SYNC, ITEMS(__VA_ARGS__))

enum { TO = FERRY_MAP_TO, FROM = FERRY_MAP_FROM, OMP = FERRY_MAP_ONE_COUNT };

/* The arguments of every test kernel. */
typedef struct test_arguments {
    ferry_frame frame;
    void *data;
    long value;
} test_arguments;
enum { DATA_SLOT = offsetof(test_arguments, data) / 8 };

/* Launches with `data` translated by FERRY_ADDRESS_POINTER, unless `call` has addresses. */
void launch_call(ferry_construct *construct, ferry_kernel *kernel, void *data, long value, ferry_call call);
/* Runs `code` as one gang of a kernel that calls nothing. */
void launch(ferry_construct *construct, ferry_cpu_code *code, void *data, long value);

size_t total(int device, ferry_event event);

#endif
