/* The CUDA stand-in catches the mistakes that it is there to catch, and the back end reports them. */
#include "backends/cuda/private.h"
#include "fixture.h"

#include <stdlib.h>

static const char kernels[] =
    "#define DATA ((long *)a.data)\n"
    "KERNEL(store) { *DATA = a.value; }\n"
    "KERNEL(traps) { __trap(); }\n"
    "KERNEL(leaves_early) { if (THREAD > 0) *DATA = __syncthreads_count(1); }\n"
    "KERNEL(overruns) { extern __shared__ long none[]; none[0] = 1; }\n"
    "KERNEL(splits) { if (THREAD & 1) { *DATA = 1; BARRIER; } else { BARRIER; *DATA = 2; } }\n"
    "KERNEL(shuffles_alone) { if (THREAD == 0) *DATA = __shfl_down_sync(~0u, 1L, 1); BARRIER; }\n"
    "KERNEL(trusts_shared) { SHARED volatile long kept; if (GANG == 0) kept = 7; else *DATA = kept; }\n"
    "extern \"C\" __global__ void __launch_bounds__(2 * 32) bounded(struct arguments a) { *DATA = 1; }\n"
    "KERNEL(reduces) {\n"
    "    double sum = sqrt((double)(THREAD * THREAD));\n"
    "    for (int distance = 16; distance > 0; distance /= 2)\n"
    "        sum += __shfl_down_sync(~0u, sum, distance);\n"
    "    if (__syncthreads_or(THREAD == 70) && !__syncthreads_or(0) && THREAD % 32 == 0)\n"
    "        atomicAdd((unsigned long long *)DATA, (unsigned long long)sum);\n"
    "}\n";
static ferry_binary binary;
static ferry_program *program;
static long *cell;

/* A fault ends a context, so each test has its own. */
static int set_up(void **state)
{
    open_device(state);
    if (binary.data)
        assert_ok(backend->load(driver, &binary, 0, &program));
    else
        assert_ok(backend->compile(driver, with_prelude(kernels), 0, &program, &binary));
    cell = device_memory(sizeof *cell);
    upload(cell, &(long){0}, sizeof *cell);
    return 0;
}

static int tear_down(void **state)
{
    backend->unload(program);
    return close_device(state);
}

static ferry_status run(const char *name, void *data, int gangs, int threads)
{
    struct arguments arguments = {.data = data, .value = 5};
    ferry_dispatch dispatch = dispatch_of(program, name, &arguments, gangs, threads);
    FERRY_TRY(backend->launch(queue, &dispatch));
    return backend->wait(queue);
}

static void assert_faults(void **state, const char *name, void *data, int threads, const char *error)
{
    assert_int_equal(run(name, data, 1, threads), FERRY_DEVICE_LOST);
    assert_failure_mentions(error);
    assert_int_equal(backend->fill(queue, cell, 0, 1), FERRY_DEVICE_LOST);
    tear_down(state);
    set_up(state);
}

static long cell_value(void)
{
    long value = 0;
    download(&value, cell, sizeof value);
    return value;
}

static void runs_shuffles_votes_and_atomics(void **state)
{
    (void)state;
    assert_ok(run("reduces", cell, 3, 1024));
    assert_int_equal(cell_value(), 3 * (1023 * 1024 / 2));
}

static void keeps_memory_apart(void **state)
{
    long on_host = 0;
    assert_false(host_can_read(cell));
    assert_faults(state, "store", &on_host, 1, "CUDA_ERROR_ILLEGAL_ADDRESS");
    assert_faults(state, "store", cell + 32, 1, "CUDA_ERROR_ILLEGAL_ADDRESS");
    assert_faults(state, "store", (char *)cell + 4, 1, "CUDA_ERROR_MISALIGNED_ADDRESS");
    void *stale = device_memory(1);
    backend->release(driver, FERRY_MEMORY_DEVICE, stale);
    assert_faults(state, "store", stale, 1, "CUDA_ERROR_ILLEGAL_ADDRESS");
}

static void keeps_devices_apart(void **state)
{
    ferry_driver *second = NULL;
    void *foreign = NULL;
    assert_ok(backend->open(1, "", &second));
    assert_ok(backend->allocate(second, FERRY_MEMORY_DEVICE, sizeof(long), &foreign));
    assert_faults(state, "store", foreign, 1, "CUDA_ERROR_ILLEGAL_ADDRESS");
    backend->close(second);
}

static void catches_traps_and_divergence(void **state)
{
    static const char *const names[] = {"traps", "splits", "shuffles_alone"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        assert_faults(state, names[i], cell, 64, "CUDA_ERROR_LAUNCH_FAILED");
}

static void counts_only_live_threads_at_a_barrier(void **state)
{
    (void)state;
    assert_ok(run("leaves_early", cell, 1, 64));
    assert_int_equal(cell_value(), 63);
}

static void bounds_dynamic_shared_memory(void **state)
{
    assert_faults(state, "overruns", cell, 1, "CUDA_ERROR_ILLEGAL_ADDRESS");
}

static void spoils_shared_memory_between_blocks(void **state)
{
    (void)state;
    assert_ok(run("trusts_shared", cell, 2, 1));
    assert_int_not_equal(cell_value(), 7);
    assert_int_not_equal(cell_value(), 0);
}

static void enforces_launch_limits(void **state)
{
    (void)state;
    assert_int_equal(run("store", cell, 0, 1), FERRY_INVALID);
    assert_int_equal(run("store", cell, 1, 1025), FERRY_INVALID);
    assert_int_equal(run("bounded", cell, 1, 65), FERRY_INVALID);
    assert_ok(run("bounded", cell, 1, 64));
    struct arguments arguments = {.data = cell};
    ferry_dispatch dispatch = dispatch_of(program, "store", &arguments, 1, 1);
    dispatch.argument_bytes -= sizeof(long);
    assert_int_equal(backend->launch(queue, &dispatch), FERRY_INVALID);
}

static void defers_work_until_a_wait(void **state)
{
    (void)state;
    ferry_queue *concurrent = NULL;
    long value = -1;
    assert_ok(backend->queue_create(driver, true, &concurrent));
    enqueue_copy(concurrent, FERRY_FROM_DEVICE, &value, cell, sizeof value);
    assert_ok(backend->wait(queue));
    assert_int_equal(value, -1);
    assert_ok(backend->wait(concurrent));
    assert_int_equal(value, 0);
    backend->queue_destroy(concurrent);
}

static void leaves_the_callers_context_alone(void **state)
{
    (void)state;
    CUdeviceptr address = 0;
    assert_int_equal(ferry_cuda.cuMemAlloc_v2(&address, 1), CUDA_ERROR_INVALID_CONTEXT);
    CUcontext own = NULL;
    CUcontext current = NULL;
    assert_int_equal(ferry_cuda.cuDevicePrimaryCtxRetain(&own, 1), CUDA_SUCCESS);
    assert_int_equal(ferry_cuda.cuCtxPushCurrent_v2(own), CUDA_SUCCESS);
    assert_ok(run("store", cell, 1, 1));
    assert_int_equal(cell_value(), 5);
    assert_int_equal(ferry_cuda.cuStreamQuery(backend->native_queue(queue)), CUDA_ERROR_INVALID_HANDLE);
    assert_int_equal(ferry_cuda.cuCtxPopCurrent_v2(&current), CUDA_SUCCESS);
    assert_ptr_equal(current, own);
    ferry_cuda.cuDevicePrimaryCtxRelease_v2(1);
}

static void takes_warnings_as_errors(void **state)
{
    (void)state;
    ferry_program *refused = NULL;
    ferry_binary none = {0};
    const char *text = with_prelude("KERNEL(reads) { long unset; *(long *)a.data = unset; }\n");
    assert_int_equal(backend->compile(driver, text, 0, &refused, &none), FERRY_BUILD_FAILED);
    assert_failure_mentions("unset");
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(int argc, char **argv)
{
    require_device(argc, argv);
    const struct CMUnitTest tests[] = {
        TEST(runs_shuffles_votes_and_atomics),
        TEST(keeps_memory_apart),
        TEST(keeps_devices_apart),
        TEST(catches_traps_and_divergence),
        TEST(counts_only_live_threads_at_a_barrier),
        TEST(bounds_dynamic_shared_memory),
        TEST(spoils_shared_memory_between_blocks),
        TEST(enforces_launch_limits),
        TEST(defers_work_until_a_wait),
        TEST(leaves_the_callers_context_alone),
        TEST(takes_warnings_as_errors),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    free(binary.data);
    return failures;
}
