/* The part of backend.h by which memory is shared with the host, another device or another process. */
#include "fixture.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIDE = 16, CELLS = SIDE * SIDE * SIDE, CUBE_BYTES = CELLS * sizeof(long) };

static ferry_program *program;

static void add_on_cpu(const void *data, int gang)
{
    (void)gang;
    const struct arguments *arguments = data;
    *(long *)arguments->data += arguments->value;
}

static void enqueue_add(long *cell, long value)
{
    if (!program && !backend->runs_cpu_code)
        program = compile("KERNEL(add) { *(GLOBAL long *)a.data += a.value; }\n", 0);
    struct arguments arguments = {.data = cell, .value = value};
    ferry_dispatch dispatch = dispatch_of(program, "add", &arguments, 1, 1);
    dispatch.cpu = add_on_cpu;
    assert_ok(backend->launch(queue, &dispatch));
}

static void skip_because(const char *reason)
{
    print_message("skipped: %s\n", reason);
    skip();
}

/* ---- With the host ---- */

static void hand_over(void *allocation, ferry_direction direction)
{
    if (backend->hand_over)
        assert_ok(backend->hand_over(queue, allocation, direction));
}

static void shares_an_address_with_the_host(void **state)
{
    (void)state;
    long *shared = NULL;
    long *kept = NULL; /* stays with the host */
    assert_ok(backend->allocate(driver, FERRY_MEMORY_SHARED, CUBE_BYTES, (void **)&shared));
    assert_ok(backend->allocate(driver, FERRY_MEMORY_SHARED, sizeof *kept, (void **)&kept));
    *kept = shared[CELLS - 1] = 1;
    for (int round = 0; round < 3; round++) {
        shared[CELLS - 1] *= 2;
        hand_over(shared, FERRY_TO_DEVICE);
        hand_over(shared, FERRY_TO_DEVICE);
        enqueue_add(&shared[CELLS - 1], 1);
        hand_over(shared, FERRY_FROM_DEVICE);
        hand_over(shared, FERRY_FROM_DEVICE);
        assert_ok(backend->wait(queue));
    }
    assert_int_equal(shared[CELLS - 1], 15);
    assert_int_equal(*kept, 1);

    long *cell = device_memory(sizeof *cell);
    long copied = 0;
    upload(cell, &shared[CELLS - 1], sizeof *cell);
    download(&copied, cell, sizeof copied);
    assert_int_equal(copied, 15);
    backend->release(driver, FERRY_MEMORY_DEVICE, cell);
    backend->release(driver, FERRY_MEMORY_SHARED, kept);
    backend->release(driver, FERRY_MEMORY_SHARED, shared);
}

/* ---- With another device or process ---- */

static long *numbered_cube(void)
{
    static long cells[CELLS];
    for (int i = 0; i < CELLS; i++)
        cells[i] = i;
    long *cube = device_memory(sizeof cells);
    upload(cube, cells, sizeof cells);
    return cube;
}

/* Copies the inside of a face across the fastest axis, from the side at 1 to the side at 0. */
static void enqueue_face(ferry_queue *on, long *to, const long *from)
{
    enum { CORNER = SIDE * SIDE + SIDE, ROW = SIDE * sizeof(long), PLANE = SIDE * ROW };
    ferry_transfer face = {.direction = FERRY_WITHIN_DEVICE,
                           .to = to + CORNER,
                           .from = from + CORNER + 1,
                           .bytes = sizeof(long),
                           .rows = SIDE - 2,
                           .to_pitch = ROW,
                           .from_pitch = ROW,
                           .planes = SIDE - 2,
                           .to_plane_pitch = PLANE,
                           .from_plane_pitch = PLANE};
    assert_ok(backend->copy(on, &face));
}

static bool is_inside(int index)
{
    return index > 0 && index < SIDE - 1;
}

static void assert_face_arrived(long *cube, long first_cell)
{
    static long cells[CELLS];
    download(cells, cube, sizeof cells);
    assert_int_equal(cells[0], first_cell);
    for (int i = 1; i < CELLS; i++)
        assert_int_equal(cells[i], i + (i % SIDE == 0 && is_inside(i / SIDE % SIDE) && is_inside(i / SIDE / SIDE)));
    backend->release(driver, FERRY_MEMORY_DEVICE, cube);
}

static void copies_between_devices(void **state)
{
    (void)state;
    int count = 0;
    assert_ok(backend->count(&count));
    ferry_driver *peer = NULL;
    if (!backend->connect)
        skip_because("the back end has no direct path between devices");
    assert_ok(backend->open(count - 1, "", &peer));
    for (int i = 0; i < 2; i++) {
        if (backend->connect(peer, driver) == FERRY_UNAVAILABLE)
            skip_because(ferry_failure());
    }
    ferry_queue *theirs = NULL;
    long *relay = NULL;
    assert_ok(backend->queue_create(peer, true, &theirs));
    assert_ok(backend->allocate(peer, FERRY_MEMORY_DEVICE, CUBE_BYTES, (void **)&relay));
    long *cube = numbered_cube();
    enqueue_copy(theirs, FERRY_WITHIN_DEVICE, relay, cube, CUBE_BYTES);
    enqueue_face(theirs, cube, relay);
    assert_ok(backend->wait(theirs));
    assert_face_arrived(cube, 0);
    backend->release(peer, FERRY_MEMORY_DEVICE, relay);
    backend->queue_destroy(theirs);
    backend->close(peer);
}

/* The other process. It reads two exports of one cube: of its last cell, and of its start. */
static int act_as_importer(void)
{
    ferry_export exported[2];
    long *last = NULL;
    long *theirs = NULL;
    assert_int_equal(fread(exported, sizeof exported, 1, stdin), 1);
    open_device(NULL);
    assert_ok(backend->import_memory(driver, &exported[0], (void **)&last));
    assert_ok(backend->import_memory(driver, &exported[1], (void **)&theirs));
    long value = 0;
    download(&value, last, sizeof value);
    assert_int_equal(value, CELLS - 1);
    backend->forget_import(driver, &exported[0], last);

    long *relay = device_memory(CUBE_BYTES);
    enqueue_copy(queue, FERRY_WITHIN_DEVICE, relay, theirs, CUBE_BYTES);
    enqueue_face(queue, theirs, relay);
    enqueue_add(theirs, 77);
    assert_ok(backend->wait(queue));
    backend->forget_import(driver, &exported[1], theirs);
    return EXIT_SUCCESS;
}

static int run_importer(const ferry_export *exported, size_t bytes)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], exported, bytes), bytes);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    char *const command[] = {"importer", (char *)backend->name, NULL};
    pid_t importer = 0;
    assert_int_equal(posix_spawn(&importer, "/proc/self/exe", &actions, NULL, command, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    close(ends[1]);
    int status = -1;
    waitpid(importer, &status, 0);
    return status;
}

static void exports_to_another_process(void **state)
{
    (void)state;
    if (!backend->export_memory)
        skip_because("the back end exports no memory");
    long *cube = numbered_cube();
    ferry_export exported[2];
    assert_ok(backend->export_memory(driver, cube + CELLS - 1, &exported[0]));
    assert_ok(backend->export_memory(driver, cube, &exported[1]));
    assert_int_equal(run_importer(exported, sizeof exported), 0);
    assert_face_arrived(cube, 77);

    void *address = NULL;
    assert_int_equal(backend->import_memory(driver, &exported[0], &address), FERRY_UNAVAILABLE);
    assert_int_equal(backend->export_memory(driver, &address, &exported[0]), FERRY_UNAVAILABLE);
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
    if (strcmp(argv[0], "importer") == 0)
        return act_as_importer();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_an_address_with_the_host),
        cmocka_unit_test(copies_between_devices),
        cmocka_unit_test(exports_to_another_process),
    };
    return cmocka_run_group_tests(tests, open_device, tear_down);
}
