/* The contract of backend.h, which every back end must meet. */
#include "fixture.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 1000, GANGS = 5, THREADS = 32, MIB = 1 << 20 };

/* `advance` does not commute with itself, so its result shows the order of launches. `chase` reaches its data only
 * through a pointer that it reads from memory. */
static const char kernels[] = "KERNEL(advance) {\n"
                              "    GLOBAL long *data = (GLOBAL long *)a.data;\n"
                              "    for (long i = GANG * THREADS + THREAD; i < a.count; i += 5 * THREADS)\n"
                              "        data[i] = 2 * data[i] + a.value;\n"
                              "}\n"
                              "KERNEL(chase) { *(GLOBAL long *)*(GLOBAL unsigned long *)a.data = a.value; }\n";
static ferry_program *program;

static void advance_on_cpu(const void *data, int gang)
{
    const struct arguments *arguments = data;
    for (long i = gang; i < arguments->count; i += GANGS)
        ((long *)arguments->data)[i] = 2 * ((long *)arguments->data)[i] + arguments->value;
}

static void chase_on_cpu(const void *data, int gang)
{
    (void)gang;
    const struct arguments *arguments = data;
    **(long **)arguments->data = arguments->value;
}

static ferry_dispatch advance_dispatch(struct arguments *arguments)
{
    ferry_dispatch dispatch = dispatch_of(program, "advance", arguments, GANGS, program ? THREADS : 2);
    dispatch.cpu = advance_on_cpu;
    return dispatch;
}

/* Spoils the arguments afterwards, since `launch` must have copied them. */
static void enqueue_advance(ferry_queue *on, long *data, long value)
{
    static struct arguments arguments;
    arguments = (struct arguments){.data = data, .count = COUNT, .value = value};
    ferry_dispatch dispatch = advance_dispatch(&arguments);
    assert_ok(backend->launch(on, &dispatch));
    memset(&arguments, -1, sizeof arguments);
}

static long *zeroed_longs(void)
{
    long *data = device_memory(COUNT * sizeof *data);
    assert_ok(backend->fill(queue, data, 0, COUNT * sizeof *data));
    assert_ok(backend->wait(queue));
    return data;
}

static void assert_all_then_release(long *data, long expected)
{
    long host[COUNT];
    download(host, data, sizeof host);
    for (int i = 0; i < COUNT; i++)
        assert_int_equal(host[i], expected);
    backend->release(driver, FERRY_MEMORY_DEVICE, data);
}

static ferry_queue *new_queue(bool concurrent)
{
    ferry_queue *made = NULL;
    assert_ok(backend->queue_create(driver, concurrent, &made));
    return made;
}

/* Without a short period, so that misplaced bytes show. */
static unsigned char *pattern(size_t bytes, unsigned seed)
{
    unsigned char *data = malloc(bytes);
    for (size_t i = 0; i < bytes; i++) {
        seed = seed * 1664525 + 1013904223;
        data[i] = (unsigned char)(seed >> 24);
    }
    return data;
}

/* ---- Devices and memory ---- */

static void describes_its_device(void **state)
{
    (void)state;
    int count = 0;
    assert_ok(backend->count(&count));
    assert_true(count >= 1);
    assert_true(info.name[0] && info.memory_bytes > 0 && info.cores > 0 && info.max_threads > 0);
    assert_true(info.max_argument_bytes >= sizeof(struct arguments));
    ferry_device_info other;
    assert_int_equal(backend->describe(0, "colour=red", &other), FERRY_INVALID);
}

static void aligns_memory(void **state)
{
    (void)state;
    for (ferry_memory kind = FERRY_MEMORY_DEVICE; kind <= FERRY_MEMORY_SHARED; kind++) {
        for (size_t bytes = 1; bytes < MIB; bytes = 7 * bytes + 2) {
            void *address = NULL;
            assert_ok(backend->allocate(driver, kind, bytes, &address));
            assert_true(address && (uintptr_t)address % 64 == 0);
            backend->release(driver, kind, address);
        }
    }
}

static void survives_running_out_of_memory(void **state)
{
    (void)state;
    void *address = NULL;
    assert_int_equal(backend->allocate(driver, FERRY_MEMORY_DEVICE, (size_t)1 << 50, &address), FERRY_NO_MEMORY);
    assert_all_then_release(zeroed_longs(), 0);
}

static void fills_exactly_its_range(void **state)
{
    (void)state;
    char text[] = "abcdefghij";
    char *device = device_memory(sizeof text);
    upload(device, text, sizeof text);
    assert_ok(backend->fill(queue, device + 3, '-', 5));
    assert_ok(backend->fill(queue, device, 0, 0));
    enqueue_copy(queue, FERRY_TO_DEVICE, device, "x", 0);
    download(text, device, sizeof text);
    assert_memory_equal(text, "abc-----ij", sizeof text);
    backend->release(driver, FERRY_MEMORY_DEVICE, device);
}

/* ---- Copies ---- */

/* Compares the whole target with what memcpy gives, so that stray writes show too. */
static void check_copy(ferry_queue *on, ferry_transfer transfer, size_t margin)
{
    size_t last_plane = transfer.planes ? transfer.planes - 1 : 0;
    size_t to_bytes =
        last_plane * transfer.to_plane_pitch + (transfer.rows - 1) * transfer.to_pitch + transfer.bytes + 2 * margin;
    size_t from_bytes =
        last_plane * transfer.from_plane_pitch + (transfer.rows - 1) * transfer.from_pitch + transfer.bytes + margin;
    unsigned char *source = pattern(from_bytes, 1);
    unsigned char *target = pattern(to_bytes, 2);
    unsigned char *expected = pattern(to_bytes, 2);
    for (size_t plane = 0; plane <= last_plane; plane++) {
        for (size_t row = 0; row < transfer.rows; row++)
            memcpy(expected + margin + plane * transfer.to_plane_pitch + row * transfer.to_pitch,
                   source + margin + plane * transfer.from_plane_pitch + row * transfer.from_pitch, transfer.bytes);
    }

    unsigned char *device_source = device_memory(from_bytes);
    unsigned char *device_target = device_memory(to_bytes);
    upload(device_source, source, from_bytes);
    upload(device_target, target, to_bytes);
    transfer.from = (transfer.direction == FERRY_TO_DEVICE ? source : device_source) + margin;
    transfer.to = (transfer.direction == FERRY_FROM_DEVICE ? target : device_target) + margin;
    assert_ok(backend->copy(on, &transfer));
    assert_ok(backend->wait(on));
    if (transfer.direction != FERRY_FROM_DEVICE)
        download(target, device_target, to_bytes);
    if (memcmp(target, expected, to_bytes) != 0)
        fail_msg("%zu rows of %zu bytes went wrong in direction %d", transfer.rows, transfer.bytes, transfer.direction);

    backend->release(driver, FERRY_MEMORY_DEVICE, device_target);
    backend->release(driver, FERRY_MEMORY_DEVICE, device_source);
    free(expected);
    free(target);
    free(source);
}

static void copies_every_shape(void **state)
{
    (void)state;
    static const ferry_transfer shapes[] = {
        {.bytes = 1, .rows = 1},
        {.bytes = 100001, .rows = 1},
        {.bytes = 7 * MIB + 5, .rows = 1},
        {.bytes = 5, .rows = 3, .to_pitch = 7, .from_pitch = 11},
        {.bytes = 8, .rows = 500, .to_pitch = 256, .from_pitch = 512},
        {.bytes = 24, .rows = 20, .to_pitch = 24, .from_pitch = 0},
        {.bytes = 10007, .rows = 450, .to_pitch = 10007, .from_pitch = 10100},
        {.bytes = 16, .rows = 3, .to_pitch = MIB + 256, .from_pitch = MIB + 512},
        {.bytes = 2 * MIB + 9, .rows = 2, .to_pitch = 2 * MIB + 100, .from_pitch = 2 * MIB + 9},
        /* bytes, rows, their two pitches, planes, their two pitches */
        {FERRY_TO_DEVICE, NULL, NULL, 8, 30, 8, 272, 20, 240, 8704},
        {FERRY_TO_DEVICE, NULL, NULL, 4, 30, 136, 4, 20, 4352, 120},
        {FERRY_TO_DEVICE, NULL, NULL, 16, 9, 48, 32, 3, 440, 304},
        {FERRY_TO_DEVICE, NULL, NULL, 3, 11, 5, 7, 4, 55, 77},
        {FERRY_TO_DEVICE, NULL, NULL, 800, 1, 0, 0, 12, 1600, 808},
        {FERRY_TO_DEVICE, NULL, NULL, 800, 3, 800, 800, 12, 4000, 2400},
        {FERRY_TO_DEVICE, NULL, NULL, 20000, 40, 20000, 20008, 3, 800008, 900000},
    };
    ferry_queue *concurrent = new_queue(true);
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        for (ferry_transfer shape = shapes[i]; shape.direction <= FERRY_WITHIN_DEVICE; shape.direction++) {
            check_copy(queue, shape, 3);
            check_copy(concurrent, shape, 16);
        }
    }
    backend->queue_destroy(concurrent);
}

/* Moves data from one device block to another through `relay`. */
static void check_relay(ferry_queue *down, ferry_queue *up, unsigned char *relay, size_t bytes)
{
    unsigned char *expected = pattern(bytes, 3);
    void *first = device_memory(bytes);
    void *second = device_memory(bytes);
    upload(first, expected, bytes);
    memset(relay, 0, bytes);
    enqueue_copy(down, FERRY_FROM_DEVICE, relay, first, bytes);
    if (up != down)
        assert_ok(backend->follow(up, down));
    enqueue_copy(up, FERRY_TO_DEVICE, second, relay, bytes);
    assert_ok(backend->wait(up));
    memset(relay, 0, bytes);
    download(relay, second, bytes);
    assert_true(memcmp(relay, expected, bytes) == 0);
    backend->release(driver, FERRY_MEMORY_DEVICE, second);
    backend->release(driver, FERRY_MEMORY_DEVICE, first);
    free(expected);
}

static void uses_host_memory_in_queue_order(void **state)
{
    (void)state;
    static const size_t sizes[] = {8, 200000, 5 * MIB};
    ferry_queue *first = new_queue(true);
    ferry_queue *second = new_queue(true);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        void *relays[] = {malloc(sizes[i]), NULL};
        assert_ok(backend->allocate(driver, FERRY_MEMORY_PINNED, sizes[i], &relays[1]));
        for (int relay = 0; relay < 2; relay++) {
            check_relay(queue, queue, relays[relay], sizes[i]);
            check_relay(first, first, relays[relay], sizes[i]);
            check_relay(first, second, relays[relay], sizes[i]);
            check_relay(first, queue, relays[relay], sizes[i]);
        }
        backend->release(driver, FERRY_MEMORY_PINNED, relays[1]);
        free(relays[0]);
    }
    backend->queue_destroy(second);
    backend->queue_destroy(first);
}

/* ---- Launches ---- */

static void launches_in_order(void **state)
{
    (void)state;
    ferry_queue *concurrent = new_queue(true);
    long *data = zeroed_longs();
    for (long value = 1; value <= 3; value++)
        enqueue_advance(concurrent, data, value);
    assert_ok(backend->wait(concurrent));
    assert_all_then_release(data, (1 * 2 + 2) * 2 + 3);
    backend->queue_destroy(concurrent);
}

static void follows_another_queue(void **state)
{
    (void)state;
    ferry_queue *queues[] = {new_queue(true), new_queue(true)};
    long *data = zeroed_longs();
    long expected = 0;
    for (long turn = 0; turn < 20; turn++) {
        assert_ok(backend->follow(queues[turn % 2], queues[1 - turn % 2]));
        enqueue_advance(queues[turn % 2], data, turn);
        expected = 2 * expected + turn;
    }
    assert_ok(backend->wait(queues[1]));
    assert_all_then_release(data, expected);
    backend->queue_destroy(queues[1]);
    backend->queue_destroy(queues[0]);
}

static ferry_mark *new_mark(ferry_queue *on)
{
    ferry_mark *mark = NULL;
    assert_ok(backend->mark(on, &mark));
    return mark;
}

static void follows_marks(void **state)
{
    (void)state;
    ferry_queue *queues[] = {new_queue(true), new_queue(true)};
    long *data = zeroed_longs();
    long expected = 0;
    for (long turn = 0; turn < 20; turn++) {
        ferry_mark *mark = new_mark(queues[1 - turn % 2]);
        assert_ok(backend->mark_follow(queues[turn % 2], mark));
        backend->mark_destroy(mark);
        enqueue_advance(queues[turn % 2], data, turn);
        expected = 2 * expected + turn;
    }
    assert_ok(backend->wait(queues[1]));
    assert_all_then_release(data, expected);
    backend->queue_destroy(queues[1]);
    backend->queue_destroy(queues[0]);
}

static void check_marks(ferry_queue *on, bool block)
{
    long *data = zeroed_longs();
    long last = 0;
    ferry_mark *before = new_mark(on);
    enqueue_advance(on, data, 9);
    enqueue_copy(on, FERRY_FROM_DEVICE, &last, data + COUNT - 1, sizeof last);
    ferry_mark *after = new_mark(on);
    ferry_status status = backend->mark_wait(after, block);
    while (!block && status == FERRY_BUSY)
        status = backend->mark_wait(after, false);
    assert_ok(status);
    assert_int_equal(last, 9);
    assert_ok(backend->mark_wait(before, false));
    double seconds = 0;
    assert_ok(backend->mark_seconds(before, after, &seconds));
    assert_true(seconds > 0 && seconds < 3600);
    backend->mark_destroy(after);
    backend->mark_destroy(before);
    assert_all_then_release(data, 9);
}

static void waits_for_marks_and_times_them(void **state)
{
    (void)state;
    ferry_queue *concurrent = new_queue(true);
    check_marks(queue, true);
    check_marks(concurrent, true);
    check_marks(concurrent, false);
    backend->queue_destroy(concurrent);
}

static void finishes_under_polling(void **state)
{
    (void)state;
    ferry_queue *concurrent = new_queue(true);
    assert_ok(backend->poll(concurrent));
    long *data = zeroed_longs();
    long last = 0;
    enqueue_advance(concurrent, data, 9);
    enqueue_copy(concurrent, FERRY_FROM_DEVICE, &last, data + COUNT - 1, sizeof last);
    ferry_status status = FERRY_BUSY;
    while (status == FERRY_BUSY)
        status = backend->poll(concurrent);
    assert_ok(status);
    assert_int_equal(last, 9);
    assert_all_then_release(data, 9);
    backend->queue_destroy(concurrent);
}

/* The same entry runs as blocks come and go. */
static void follows_pointers_in_memory(void **state)
{
    (void)state;
    struct arguments arguments = {.data = device_memory(sizeof(long *))};
    ferry_dispatch dispatch = dispatch_of(program, "chase", &arguments, 1, 1);
    dispatch.cpu = chase_on_cpu;
    long *previous = device_memory(sizeof *previous);
    for (arguments.value = 1; arguments.value <= 3; arguments.value++) {
        long *target = device_memory(sizeof *target); /* before the release, so that its address differs */
        backend->release(driver, FERRY_MEMORY_DEVICE, previous);
        long found = 0;
        upload(arguments.data, &target, sizeof target);
        assert_ok(backend->launch(queue, &dispatch));
        download(&found, target, sizeof found);
        assert_int_equal(found, arguments.value);
        previous = target;
    }
    backend->release(driver, FERRY_MEMORY_DEVICE, previous);
    backend->release(driver, FERRY_MEMORY_DEVICE, arguments.data);
}

enum { CALLERS = 4, ROUNDS = 25 };

struct caller {
    pthread_t thread;
    ferry_queue *queue;
    ferry_dispatch dispatch;
    struct arguments arguments;
    long host[COUNT];
    ferry_status status;
};

static ferry_status make_rounds(struct caller *caller)
{
    ferry_transfer transfer = {.direction = FERRY_FROM_DEVICE,
                               .to = caller->host,
                               .from = caller->arguments.data,
                               .bytes = sizeof caller->host,
                               .rows = 1};
    for (int round = 0; round < ROUNDS; round++) {
        FERRY_TRY(backend->launch(caller->queue, &caller->dispatch));
        FERRY_TRY(backend->copy(caller->queue, &transfer));
    }
    return backend->wait(caller->queue);
}

static void *run_caller(void *data)
{
    struct caller *caller = data;
    caller->status = make_rounds(caller);
    return NULL;
}

/* All threads launch one entry, and pairs of them share a queue. */
static void serves_threads_at_once(void **state)
{
    (void)state;
    static struct caller callers[CALLERS];
    ferry_queue *queues[] = {new_queue(true), new_queue(true)};
    ferry_dispatch dispatch = advance_dispatch(&callers[0].arguments);
    for (int i = 0; i < CALLERS; i++) {
        callers[i].queue = queues[i % 2];
        callers[i].arguments = (struct arguments){
            .frame = callers[0].arguments.frame, .data = zeroed_longs(), .count = COUNT, .value = i + 1};
        callers[i].dispatch = dispatch;
        callers[i].dispatch.arguments = &callers[i].arguments;
    }
    for (int i = 0; i < CALLERS; i++)
        assert_int_equal(pthread_create(&callers[i].thread, NULL, run_caller, &callers[i]), 0);
    for (int i = 0; i < CALLERS; i++) {
        pthread_join(callers[i].thread, NULL);
        long expected = ((1L << ROUNDS) - 1) * (i + 1);
        assert_int_equal(callers[i].status, FERRY_OK);
        assert_int_equal(callers[i].host[COUNT - 1], expected);
        assert_all_then_release(callers[i].arguments.data, expected);
    }
    backend->queue_destroy(queues[1]);
    backend->queue_destroy(queues[0]);
}

static int set_up(void **state)
{
    open_device(state);
    if (!backend->runs_cpu_code)
        program = compile(kernels, 0);
    return 0;
}

static int tear_down(void **state)
{
    if (program)
        backend->unload(program);
    return close_device(state);
}

int main(int argc, char **argv)
{
    require_device(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(describes_its_device),
        cmocka_unit_test(aligns_memory),
        cmocka_unit_test(survives_running_out_of_memory),
        cmocka_unit_test(fills_exactly_its_range),
        cmocka_unit_test(copies_every_shape),
        cmocka_unit_test(uses_host_memory_in_queue_order),
        cmocka_unit_test(launches_in_order),
        cmocka_unit_test(follows_another_queue),
        cmocka_unit_test(follows_marks),
        cmocka_unit_test(waits_for_marks_and_times_them),
        cmocka_unit_test(finishes_under_polling),
        cmocka_unit_test(follows_pointers_in_memory),
        cmocka_unit_test(serves_threads_at_once),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
