/* On the CUDA stand-in, whose streams run only as far as a wait needs: the host's and the device's halves of a copy of
 * pageable memory do not wait for each other piece by piece. */
#include "backends/cuda/private.h"
#include "fixture.h"

#include <stdlib.h>
#include <string.h>

enum { BYTES = FERRY_CUDA_STAGES * FERRY_CUDA_STAGE_BYTES };

static bool is_all(const char *bytes, char value)
{
    return bytes[0] == value && memcmp(bytes, bytes + 1, BYTES - 1) == 0;
}

static void fills_every_stage_before_the_device_empties_one(void **state)
{
    (void)state;
    ferry_queue *handle = NULL;
    char *device = device_memory(BYTES), *host = calloc(BYTES, 1);
    assert_ok(backend->queue_create(driver, true, &handle));
    const ferry_cuda_queue *concurrent = (ferry_cuda_queue *)handle;
    upload(device, host, BYTES);
    memset(host, 1, BYTES);
    enqueue_copy(handle, FERRY_TO_DEVICE, device, host, BYTES);
    assert_int_equal(FERRY_IN_CONTEXT(concurrent->device, ferry_cuda.cuStreamSynchronize(concurrent->host_stream)), 0);

    download(host, device, BYTES);
    assert_true(is_all(host, 0));
    assert_ok(backend->wait(handle));
    download(host, device, BYTES);
    assert_true(is_all(host, 1));
    backend->queue_destroy(handle);
    backend->release(driver, FERRY_MEMORY_DEVICE, device);
    free(host);
}

/* The stages are used again and again, in both directions, and the second copy reads what the first has yet to write.
 */
static void keeps_order_over_many_pieces(void **state)
{
    (void)state;
    enum { WORDS = 3 * BYTES / sizeof(int) + 5, ALL = WORDS * sizeof(int) };
    ferry_queue *concurrent = NULL;
    int *device = device_memory(2 * (size_t)ALL), *host = calloc(3, ALL), *between = host + WORDS,
        *last = between + WORDS;
    for (int i = 0; i < WORDS; i++)
        host[i] = i;
    assert_ok(backend->queue_create(driver, true, &concurrent));
    enqueue_copy(concurrent, FERRY_TO_DEVICE, device, host, ALL);
    enqueue_copy(concurrent, FERRY_FROM_DEVICE, between, device, ALL);
    enqueue_copy(concurrent, FERRY_TO_DEVICE, device + WORDS, between, ALL);
    enqueue_copy(concurrent, FERRY_FROM_DEVICE, last, device + WORDS, ALL);
    assert_ok(backend->wait(concurrent));
    assert_int_equal(memcmp(last, host, ALL), 0);
    backend->queue_destroy(concurrent);
    backend->release(driver, FERRY_MEMORY_DEVICE, device);
    free(host);
}

int main(int argc, char **argv)
{
    require_device(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fills_every_stage_before_the_device_empties_one),
        cmocka_unit_test(keeps_order_over_many_pieces),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
