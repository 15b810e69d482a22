#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHECK_FAILED = 3, SECONDS_ALLOWED = 100 };

const ferry_site test_site = {.file = "user.c", .function = "main", .line = 42};

static const ferry_code plain_code = {.name = "plain", .flags = FERRY_CODE_KERNEL};
static ferry_module plain_module = {.id = "plain", .code = &plain_code, .code_count = 1};

void fail_check(const char *file, int line, const char *condition)
{
    fflush(stdout);
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    _exit(CHECK_FAILED);
}

static _Noreturn void run_in_child(const test_case *test, int output)
{
    static const char *const inherited[] = {"ACC_DEVICE_TYPE", "ACC_DEVICE_NUM", "OMP_TARGET_OFFLOAD",
                                            "OMP_DEFAULT_DEVICE", "FERRY_REPORT"};
    for (size_t i = 0; i < sizeof inherited / sizeof *inherited; i++)
        unsetenv(inherited[i]);
    setenv("FERRY_DEVICES", test->devices ? test->devices : "sim:threads=3", 1);
    if (test->setting)
        putenv((char *)test->setting);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    alarm(SECONDS_ALLOWED);
    ferry_events_wanted = true;
    ferry_register(&plain_module);
    test->run();
    exit(0);
}

static bool passes(const test_case *test)
{
    FILE *log = tmpfile();
    CHECK(log);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0)
        run_in_child(test, fileno(log));
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child);
    char output[8192] = "";
    CHECK(pread(fileno(log), output, sizeof output - 1, 0) >= 0);
    fclose(log);

    const char *found = test->prints ? strstr(output, test->prints) : NULL;
    bool printed = test->prints ? found && !strstr(found + 1, test->prints) : !strstr(output, "ferry:");
    bool passed = WIFEXITED(status) && WEXITSTATUS(status) == test->status && printed;
    printf("%s %s\n", passed ? "ok  " : "FAIL", test->name);
    if (!passed)
        printf("wait status %#x; wanted exit %d and \"%s\"; got:\n%s", (unsigned)status, test->status,
               test->prints ? test->prints : "", output);
    return passed;
}

int run_cases(const test_case *cases, size_t count)
{
    int failures = 0;
    for (size_t i = 0; i < count; i++)
        failures += !passes(&cases[i]);
    return failures != 0;
}

ferry_item attached(ferry_item item, const void *pointer)
{
    item.pointer = pointer;
    return item;
}

static ferry_construct begin_with(int queue, const ferry_item *items, size_t count)
{
    ferry_construct construct;
    ferry_begin(&construct, &test_site, FERRY_DEVICE_ACC, queue);
    for (size_t i = 0; i < count; i++)
        ferry_add(&construct, &items[i]);
    return construct;
}

void directive(void (*action)(ferry_construct *), int queue, const ferry_item *items, size_t count)
{
    ferry_construct construct = begin_with(queue, items, count);
    action(&construct);
    ferry_end(&construct);
}

ferry_construct region(int queue, const ferry_item *items, size_t count)
{
    ferry_construct construct = begin_with(queue, items, count);
    ferry_hold(&construct);
    return construct;
}

void launch_call(ferry_construct *construct, ferry_kernel *kernel, void *data, long value, ferry_call call)
{
    static const ferry_address by_pointer = {.name = "data", .rule = FERRY_ADDRESS_POINTER, .slot = DATA_SLOT};
    test_arguments arguments = {.data = data, .value = value};
    call.arguments = &arguments;
    call.argument_bytes = sizeof arguments;
    call.addresses = call.addresses ? call.addresses : &by_pointer;
    call.address_count = 1;
    ferry_launch(construct, kernel, &call);
}

void launch(ferry_construct *construct, ferry_cpu_code *code, void *data, long value)
{
    static _Thread_local ferry_kernel kernel = {.module = &plain_module};
    kernel.cpu[FERRY_CPU_BASELINE] = code;
    launch_call(construct, &kernel, data, value, (ferry_call){0});
}

size_t total(int device, ferry_event event)
{
    return ferry_machine_get()->devices[device]->totals[event];
}
