/* The part of backend.h that only back ends with GPU text have. */
#include "fixture.h"

#ifdef FERRY_HAVE_OPENCL
#include "backends/opencl/private.h"
#endif

#include <stdlib.h>
#include <string.h>

static const char store_text[] = "KERNEL(store) { *(GLOBAL long *)a.data = a.value; }\n";

/* Runs a kernel on a device copy of `data`, then unloads the program. */
static void run_once(ferry_program *program, const char *name, int gangs, int threads, void *data, size_t bytes)
{
    struct arguments arguments = {.data = device_memory(bytes), .value = 42};
    ferry_dispatch dispatch = dispatch_of(program, name, &arguments, gangs, threads);
    upload(arguments.data, data, bytes);
    assert_ok(backend->launch(queue, &dispatch));
    download(data, arguments.data, bytes);
    backend->release(driver, FERRY_MEMORY_DEVICE, arguments.data);
    backend->unload(program);
}

static void explains_bad_text(void **state)
{
    (void)state;
    ferry_program *program = NULL;
    ferry_binary binary = {0};
    const char *text = with_prelude("KERNEL(broken) { a.value = never_declared; }\n");
    assert_int_equal(backend->compile(driver, text, 0, &program, &binary), FERRY_BUILD_FAILED);
    assert_failure_mentions("never_declared");
    assert_null(binary.data);
}

static void refuses_bad_requests(void **state)
{
    (void)state;
    ferry_device_info other;
    assert_int_equal(backend->describe(1000, "", &other), FERRY_UNAVAILABLE);
    assert_failure_mentions("device 1000");

    ferry_program *program = compile(store_text, 0);
    ferry_entry *entry = NULL;
    int max_threads = 0;
    assert_int_equal(backend->find(program, "elsewhere", &entry, &max_threads), FERRY_ABSENT);
    assert_failure_mentions("elsewhere");

    struct arguments arguments = {0};
    ferry_dispatch dispatch = dispatch_of(program, "store", &arguments, 1, 2 * info.max_threads);
    assert_int_equal(backend->launch(queue, &dispatch), FERRY_INVALID);
    backend->unload(program);
}

static void loads_its_binary_after_reopening(void **state)
{
#ifdef FERRY_HAVE_OPENCL
    if (backend == &ferry_opencl_backend) /* so that PoCL takes the path of the other drivers */
        ((ferry_opencl_device *)driver)->properties.is_pocl = false;
#endif
    ferry_program *program = NULL;
    ferry_binary binary = {0};
    const char *toolchain = NULL;
    assert_ok(backend->toolchain(driver, &toolchain));
    assert_non_null(strstr(toolchain, info.name));
    assert_ok(backend->compile(driver, with_prelude(store_text), 0, &program, &binary));
    backend->unload(program);
    assert_non_null(binary.data);
    close_device(state);
    open_device(state);
    assert_ok(backend->load(driver, &binary, 0, &program));
    free(binary.data);
    long stored = 0;
    run_once(program, "store", 1, 1, &stored, sizeof stored);
    assert_int_equal(stored, 42);
}

static void refuses_a_foreign_binary(void **state)
{
    (void)state;
    char junk[256] = "this is not a program";
    ferry_program *program = NULL;
    assert_int_not_equal(backend->load(driver, &(ferry_binary){junk, sizeof junk}, 0, &program), FERRY_OK);
}

static void shares_memory_within_a_gang(void **state)
{
    (void)state;
    enum { GANGS = 3, THREADS = 64 };
    static const char text[] = "KERNEL(mirror) {\n"
                               "    SHARED long tile[64];\n"
                               "    GLOBAL long *data = (GLOBAL long *)a.data + GANG * THREADS;\n"
                               "    tile[THREAD] = data[THREAD];\n"
                               "    BARRIER;\n"
                               "    data[THREAD] = tile[THREADS - 1 - THREAD];\n"
                               "}\n";
    long data[GANGS * THREADS];
    for (int i = 0; i < GANGS * THREADS; i++)
        data[i] = i;
    run_once(compile(text, FERRY_MODULE_FAST_MATH), "mirror", GANGS, THREADS, data, sizeof data);
    for (int i = 0; i < GANGS * THREADS; i++)
        assert_int_equal(data[i], i / THREADS * THREADS + THREADS - 1 - i % THREADS);
}

/* Each thread writes its own number in the grid to the place of its block's opposite thread. */
static void launches_a_grid_with_dynamic_shared_memory(void **state)
{
    (void)state;
    if (backend->language != FERRY_CUDA) {
        print_message("only CUDA takes such launches\n");
        skip();
    }
    static const char text[] = "KERNEL(mirror) {\n"
                               "    extern __shared__ long tile[];\n"
                               "    long thread = (threadIdx.z * 3 + threadIdx.y) * 4 + threadIdx.x;\n"
                               "    long block = (blockIdx.z * 2 + blockIdx.y) * 5 + blockIdx.x;\n"
                               "    tile[thread] = 24 * block + thread;\n"
                               "    BARRIER;\n"
                               "    ((long *)a.data)[24 * block + thread] = tile[23 - thread];\n"
                               "}\n";
    enum { THREADS = 4 * 3 * 2, BLOCKS = 5 * 2 * 3 };
    long data[BLOCKS * THREADS];
    ferry_program *program = compile(text, 0);
    struct arguments arguments = {.data = device_memory(sizeof data)};
    ferry_dispatch dispatch = dispatch_of(program, "mirror", &arguments, 0, 0);
    memcpy(dispatch.grid, (unsigned[]){5, 2, 3}, sizeof dispatch.grid);
    memcpy(dispatch.block, (unsigned[]){4, 3, 2}, sizeof dispatch.block);
    dispatch.shared_bytes = THREADS * sizeof(long);
    assert_ok(backend->launch(queue, &dispatch));
    download(data, arguments.data, sizeof data);
    for (int i = 0; i < BLOCKS * THREADS; i++)
        assert_int_equal(data[i], i / THREADS * THREADS + THREADS - 1 - i % THREADS);

    assert_true(info.max_block[2] >= 2 && info.max_grid[2] >= 3);
    dispatch.shared_bytes = info.most_block_shared_bytes;
    assert_ok(backend->launch(queue, &dispatch));
    assert_ok(backend->wait(queue));
    const size_t too_much[] = {info.most_block_shared_bytes + 1, ((size_t)1 << 32) + 256};
    for (int i = 0; i < 2; i++) {
        dispatch.shared_bytes = too_much[i];
        assert_int_equal(backend->launch(queue, &dispatch), FERRY_INVALID);
    }
    backend->release(driver, FERRY_MEMORY_DEVICE, arguments.data);
    backend->unload(program);
}

/* The product is 1 + 2^-12 + 2^-26, whose last term only a fused multiply-add keeps. */
static void keeps_multiplies_and_adds_apart(void **state)
{
    (void)state;
    static const char text[] =
        "KERNEL(residue) { GLOBAL float *x = (GLOBAL float *)a.data; x[0] = x[0] * x[1] - x[2]; }\n";
    float x[] = {1 + 0x1p-13F, 1 + 0x1p-13F, 1 + 0x1p-12F};
    run_once(compile(text, FERRY_MODULE_NO_CONTRACT), "residue", 1, 1, x, sizeof x);
    assert_true(x[0] == 0);
}

int main(int argc, char **argv)
{
    require_device(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(explains_bad_text),
        cmocka_unit_test(refuses_bad_requests),
        cmocka_unit_test(loads_its_binary_after_reopening),
        cmocka_unit_test(refuses_a_foreign_binary),
        cmocka_unit_test(shares_memory_within_a_gang),
        cmocka_unit_test(launches_a_grid_with_dynamic_shared_memory),
        cmocka_unit_test(keeps_multiplies_and_adds_apart),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
