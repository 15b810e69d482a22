/* A crash on a simulated device names its region, and still ends the process by its signal. */
#include "fixture.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void writes_through_its_data(const void *arguments, int gang)
{
    *(volatile int *)((const struct arguments *)arguments)->data = gang;
}

static void recurses_for_ever(const void *arguments, int gang)
{
    static ferry_cpu_code *volatile again = recurses_for_ever;
    volatile char room[4096];
    room[0] = 1;
    again(arguments, gang + room[0]);
    room[0] = 2;
}

static void does_nothing(const void *arguments, int gang)
{
    (void)arguments, (void)gang;
}

/* If `code` does not crash, the host does afterwards. */
static void launch_and_crash(ferry_cpu_code *code, bool concurrent)
{
    static const ferry_site site = {.file = "solver.c", .line = 42};
    struct arguments arguments = {.frame.device_type = 1, .data = &((char *)NULL)[64]};
    ferry_dispatch dispatch = dispatch_of(NULL, NULL, &arguments, 2, 2);
    dispatch.cpu = code;
    dispatch.site = &site;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(SIGSEGV, SIG_DFL); /* cmocka has a handler */
    backend->queue_create(driver, concurrent, &queue);
    backend->launch(queue, &dispatch);
    backend->wait(queue);
    raise(SIGSEGV);
    _exit(0);
}

/* What the process printed. Valid until the next call. */
static const char *crash(ferry_cpu_code *code, bool concurrent)
{
    static char text[1024];
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDERR_FILENO);
        launch_and_crash(code, concurrent);
    }
    close(ends[1]);
    int status = 0;
    waitpid(child, &status, 0);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
    memset(text, 0, sizeof text);
    assert_true(read(ends[0], text, sizeof text - 1) >= 0);
    close(ends[0]);
    return text;
}

static void names_the_region_once(void **state)
{
    (void)state;
    for (int concurrent = 0; concurrent <= 1; concurrent++)
        assert_string_equal(crash(writes_through_its_data, concurrent),
                            "ferry: solver.c:42: error: the region crashed on the sim device: invalid memory access at "
                            "address 0x40\n");
}

static void survives_an_overflowing_stack(void **state)
{
    (void)state;
    assert_non_null(strstr(crash(recurses_for_ever, true), "solver.c:42"));
}

static void does_not_blame_a_region_that_has_ended(void **state)
{
    (void)state;
    assert_string_equal(crash(does_nothing, false), "");
}

int main(int argc, char **argv)
{
    require_device(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_the_region_once),
        cmocka_unit_test(survives_an_overflowing_stack),
        cmocka_unit_test(does_not_blame_a_region_that_has_ended),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
