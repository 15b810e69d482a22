/* The OpenCL layer catches the breaches of SVM's rules that a CPU driver lets pass. */
#include "backends/library.h"
#include "backends/opencl/private.h"
#include "fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static struct mapping_api {
    __typeof__(clEnqueueSVMMap) *map;
    __typeof__(clEnqueueSVMUnmap) *unmap;
} svm;

/* Returns only if a kernel can write to a block that the back end, and so the kernel, has not been told of. */
static void write_to_unlisted_block(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    open_device(NULL);
    cl_context context = ((ferry_opencl_device *)driver)->context;
    struct arguments arguments = {.data = ferry_opencl.clSVMAlloc(context, CL_MEM_READ_WRITE, sizeof(long), 0)};
    ferry_program *program = compile("KERNEL(store) { *(GLOBAL long *)a.data = a.value; }\n", 0);
    ferry_dispatch dispatch = dispatch_of(program, "store", &arguments, 1, 1);
    assert_ok(backend->launch(queue, &dispatch));
    assert_ok(backend->wait(queue));
}

static void lets_the_host_in_only_while_mapped(void **state)
{
    (void)state;
    static const ferry_symbol symbols[] = {{"clEnqueueSVMMap", offsetof(struct mapping_api, map)},
                                           {"clEnqueueSVMUnmap", offsetof(struct mapping_api, unmap)},
                                           {0}};
    assert_ok(ferry_library_bind("libOpenCL.so.1", symbols, &svm));
    cl_command_queue commands = ((ferry_opencl_queue *)queue)->commands;
    long *cell = device_memory(sizeof *cell);
    upload(cell, &(long){7}, sizeof *cell);
    assert_false(host_can_read(cell));
    assert_int_equal(svm.map(commands, CL_TRUE, CL_MAP_READ, cell, sizeof *cell, 0, NULL, NULL), CL_SUCCESS);
    assert_int_equal(*cell, 7);
    assert_int_equal(backend->fill(queue, cell, 0, sizeof *cell), FERRY_INVALID);
    assert_int_equal(svm.unmap(commands, cell, 0, NULL, NULL), CL_SUCCESS);
    assert_false(host_can_read(cell));
    assert_int_equal(backend->fill(queue, cell, 0, sizeof *cell + 1), FERRY_INVALID);
}

static int child_status;
static char child_errors[4096];

static void stops_a_kernel_outside_its_blocks(void **state)
{
    (void)state;
    assert_int_not_equal(child_status, 0);
    assert_non_null(strstr(child_errors, "by a kernel that was not told of it"));
}

/* This comes before any use of OpenCL, whose threads would not survive the fork. */
static void run_child(int argc, char **argv)
{
    FILE *errors = tmpfile();
    pid_t child = fork();
    if (child == 0) {
        dup2(fileno(errors), STDERR_FILENO);
        require_device(argc, argv);
        write_to_unlisted_block();
        _exit(EXIT_SUCCESS);
    }
    waitpid(child, &child_status, 0);
    rewind(errors);
    child_errors[fread(child_errors, 1, sizeof child_errors - 1, errors)] = '\0';
    fclose(errors);
}

int main(int argc, char **argv)
{
    run_child(argc, argv);
    require_device(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lets_the_host_in_only_while_mapped),
        cmocka_unit_test(stops_a_kernel_outside_its_blocks),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
