/* Mapping, counting, copying and attaching. A sim device's addresses can be read directly. */
#include "support.h"

static int a[64];

static int *on_device(const void *host)
{
    return ferry_acc_deviceptr((void *)host);
}

static void copies_only_at_first_entry_and_last_exit(void)
{
    a[1] = 5;
    ENTER(SECTION(a, 0, 64, TO));
    a[1] = 6;
    ferry_construct data = REGION(SECTION(a, 0, 8, TO | FROM));
    CHECK(on_device(a)[1] == 5);
    EXIT(SECTION(a, 0, 64, FROM | FERRY_MAP_DELETE));
    CHECK(a[1] == 6 && on_device(a));
    ferry_end(&data);
    CHECK(a[1] == 5 && !on_device(a));
    CHECK(total(0, FERRY_EVENT_BYTES_TO) == sizeof a && total(0, FERRY_EVENT_BYTES_FROM) == 8 * sizeof *a);
}

static void overlapping_items_share_a_mapping(void)
{
    a[0] = 1;
    ferry_construct data = REGION(SECTION(a, 4, 8, FROM), SECTION(a, 0, 6, TO));
    CHECK(on_device(a)[0] == 1 && on_device(&a[11]) == on_device(a) + 11);
    on_device(a)[0] = on_device(a)[11] = 9;
    ferry_end(&data);
    CHECK(a[0] == 1 && a[11] == 9 && !on_device(a));
}

static void openmp_counts_a_mapping_once_per_construct(void)
{
    ferry_construct data = REGION(SECTION(a, 0, 8, OMP | TO), SECTION(a, 0, 8, OMP | FROM));
    ferry_add(&data, &SECTION(a, 2, 2, OMP | TO));
    ferry_hold(&data);
    EXIT(SECTION(a, 0, 8, OMP));
    CHECK(!on_device(a));
    ferry_end(&data);
    CHECK(total(0, FERRY_EVENT_BYTES_FROM) == 0);
}

static void modifiers_apply(void)
{
    ENTER(SECTION(a, 0, 8, FERRY_MAP_ZERO));
    CHECK(on_device(a)[7] == 0);
    a[7] = 3;
    ferry_construct data = REGION(SECTION(a, 0, 8, TO | FERRY_MAP_ALWAYS), SECTION(a, 20, 4, FERRY_MAP_NO_CREATE));
    CHECK(on_device(a)[7] == 3 && !on_device(&a[20]));
    ENTER(SECTION(a, 20, 4, 0));
    ferry_end(&data);
    CHECK(on_device(&a[20]));
    on_device(a)[7] = 4;
    EXIT(SECTION(a, 0, 8, FROM | FERRY_MAP_READ_ONLY));
    CHECK(a[7] == 3 && !on_device(a));
}

static void an_implicit_item_takes_the_present_part(void)
{
    ENTER(SECTION(a, 8, 8, TO));
    ferry_construct data = REGION(WHOLE(a, TO | FROM | FERRY_MAP_IMPLICIT));
    CHECK(!on_device(a));
    ferry_end(&data);
    CHECK(on_device(&a[8]) && total(0, FERRY_EVENT_BYTES_FROM) == 0);
}

static void zero_length_items_create_nothing(void)
{
    ENTER(SECTION(a, 0, 0, TO | FERRY_MAP_PRESENT), SECTION(a, 0, 0, OMP | TO));
    CHECK(!on_device(a));
    ENTER(SECTION(a, 0, 8, OMP));
    EXIT(SECTION(a, 0, 0, OMP | FERRY_MAP_DELETE));
    CHECK(!on_device(a));
}

static void members_share_a_block_when_entered_apart(void)
{
    struct {
        int left[100], gap[100], right[100];
    } s = {.right = {7}};
    ENTER(MEMBER(s, right, TO));
    ENTER(MEMBER(s, left, TO));
    CHECK(on_device(s.right) == on_device(s.left) + 200 && !on_device(s.gap));
    EXIT(MEMBER(s, left, 0));
    CHECK(*on_device(s.right) == 7 && !on_device(s.left));
    EXIT(MEMBER(s, right, 0));
    CHECK(ferry_machine_get()->devices[0]->memory.held_bytes == 0);
}

static void members_in_different_blocks(void)
{
    struct {
        int left, gap, right;
    } s = {1, 2, 3}, t = {0};
    ENTER(WHOLE(s.left, TO));
    ENTER(WHOLE(s.right, TO));
    ENTER(WHOLE(t.left, 0));
    ENTER(WHOLE(t.right, 0));
    REGION(MEMBER(s, left, 0), MEMBER(s, right, 0));
    const int *left = ferry_acc_deviceptr(&s.left);
    CHECK(ferry_acc_deviceptr(&s.right) == left + 2 && left[0] == 1 && left[2] == 3);
    CHECK(ferry_acc_deviceptr(&t.left));
    REGION(MEMBER(t, left, 0), MEMBER(t, right, 0));
}

static void copies_leave_attached_pointers_alone(void)
{
    struct vector {
        long size;
        int *p;
        long tag;
    } v = {1, a, 2};
    ENTER(attached(SECTION(v.p, 4, 8, TO), &v.p), WHOLE(v, TO));
    struct vector *copy = ferry_acc_deviceptr(&v);
    CHECK(copy->p + 4 == on_device(&a[4]));
    v.tag = 3;
    UPDATE(WHOLE(v, TO));
    CHECK(copy->p + 4 == on_device(&a[4]) && copy->tag == 3);
    copy->size = 9;
    UPDATE(WHOLE(v, FROM));
    CHECK(v.p == a && v.size == 9);

    ferry_acc_attach((void **)&v.p);
    ferry_acc_detach((void **)&v.p);
    CHECK(copy->p != a);
    EXIT(attached(SECTION(v.p, 4, 8, 0), &v.p));
    CHECK(copy->p == a);
}

static void adjacent_rows_take_one_copy(void)
{
    int *rows[8];
    ferry_item items[9] = {WHOLE(rows, TO)};
    for (int i = 0; i < 8; i++) {
        rows[i] = &a[8 * i];
        items[8 - i] = attached(SECTION(rows[i], 0, 8, TO), &rows[i]);
    }
    directive(ferry_enter, FERRY_QUEUE_SYNC, items, 9);
    int **copy = ferry_acc_deviceptr(rows);
    CHECK(copy[0] == on_device(a) && copy[7] == copy[0] + 56 && ferry_acc_is_present(a, sizeof a));
    CHECK(ferry_machine_get()->devices[0]->streams.clock == 3); /* the pointers, the rows, the attachments */
}

static void strided_updates_move_only_their_elements(void)
{
    ENTER(WHOLE(a, 0));
    for (int i = 0; i < 64; i++)
        on_device(a)[i] = 1;
    ferry_item item = SECTION(a, 1, 1, FROM);
    item.rank = 2;
    item.strides = (ferry_stride[]){{2, 32 * sizeof *a}, {4, 3 * sizeof *a}};
    UPDATE(item);
    for (int i = 0; i < 64; i++)
        CHECK(a[i] == (i % 32 % 3 == 1 && i % 32 < 13));
}

static void a_biased_pointer_finds_its_section(void)
{
    ENTER(SECTION(a, 0, 4, 0));
    int *shifted = a + 2;
    ferry_construct data = REGION(SECTION(shifted, 30, 4, 0));
    ferry_address rule = {.name = "p", .rule = FERRY_ADDRESS_REQUIRED};
    CHECK((int *)ferry_device_address(&data, shifted, &rule) + 30 == on_device(&a[32]));
    CHECK(ferry_device_address(&data, a + 4, &rule) == on_device(a) + 4);
    CHECK(ferry_knows_pointer(&data, on_device(a)) && !ferry_knows_pointer(&data, a + 50));
    ferry_device_address(&data, a + 50, &rule);
}

static int height_of(const ferry_range *tree)
{
    int left = tree->left ? height_of(tree->left) : 0;
    int right = tree->right ? height_of(tree->right) : 0;
    return 1 + (left > right ? left : right);
}

/* A look-up walks down a tree at most twice. A random tree of this size is about 40 high, and 85 is 5 log2 n. */
static void a_look_up_among_many_mappings_is_logarithmic(void)
{
    enum { COUNT = 100000, STEP = 7919, MOST_HEIGHT = 85 };
    static long cells[2 * COUNT];
    for (long i = 0; i < COUNT; i++) {
        cells[2 * i] = i;
        ferry_acc_copyin(&cells[2 * i], sizeof *cells);
    }
    const ferry_device *device = ferry_machine_get()->devices[0];
    CHECK(height_of(device->present.by_host.root) <= MOST_HEIGHT);
    CHECK(height_of(device->present.by_device.root) <= MOST_HEIGHT);
    CHECK(height_of(device->memory.held.root) <= MOST_HEIGHT);
    for (long n = 0; n < COUNT; n++) {
        long i = n * STEP % COUNT;
        CHECK(*(long *)on_device(&cells[2 * i]) == i && !on_device(&cells[2 * i + 1]));
        ferry_acc_delete(&cells[2 * i], sizeof *cells);
    }
    CHECK(!device->present.by_host.root && height_of(device->memory.idle_by_size.root) <= MOST_HEIGHT);
}

static void idle_memory_is_given_back(void)
{
    static char big[1 << 20];
    ENTER(SECTION(big, 0, 200000, 0));
    EXIT(SECTION(big, 0, 200000, 0));
    ENTER(SECTION(big, 0, 1000000, 0));
    CHECK(on_device(big));
    static char more[1 << 19];
    ENTER(WHOLE(more, 0));
}

static void a_construct_fetches_a_value_once(void)
{
    int value = 0;
    a[1] = 5;
    ferry_construct data = REGION(SECTION(a, 0, 8, TO));
    for (int i = 0; i < 3; i++) {
        value = 0;
        ferry_read_if_present(&data, &a[1], &value, sizeof value);
    }
    CHECK(value == 5 && total(0, FERRY_EVENT_BYTES_FROM) == sizeof value);
    a[1] = 6;
    ferry_add(&data, &SECTION(a, 0, 8, TO | FERRY_MAP_ALWAYS));
    ferry_hold(&data);
    ferry_read_if_present(&data, &a[1], &value, sizeof value);
    CHECK(value == 6);
    CHECK(ferry_has_host_copy(&data, a) && !ferry_has_host_copy(&data, on_device(a)));
    ferry_end(&data);
}

static void absent(void)
{
    REGION(WHOLE(a, FERRY_MAP_PRESENT));
}

static void partly_present(void)
{
    ENTER(SECTION(a, 0, 8, 0));
    REGION(SECTION(a, 4, 8, TO));
}

static void negative_length(void)
{
    ENTER(SECTION(a, 0, (size_t)-2, TO));
}

int main(void)
{
    static const test_case cases[] = {
        CASE(copies_only_at_first_entry_and_last_exit),
        CASE(overlapping_items_share_a_mapping),
        CASE(openmp_counts_a_mapping_once_per_construct),
        CASE(modifiers_apply),
        CASE(an_implicit_item_takes_the_present_part),
        CASE(zero_length_items_create_nothing),
        CASE(members_share_a_block_when_entered_apart),
        CASE(copies_leave_attached_pointers_alone),
        CASE(a_construct_fetches_a_value_once),
        CASE(adjacent_rows_take_one_copy),
        CASE(strided_updates_move_only_their_elements),
        CASE(a_look_up_among_many_mappings_is_logarithmic),
        FAILING(a_biased_pointer_finds_its_section, "'p' is not present"),
        FAILING(members_in_different_blocks, "'t.right' needs parts of one array or struct that were mapped apart"),
        FAILING(idle_memory_is_given_back, "cannot map 'more': out of device memory", .devices = "sim:memory=1M"),
        FAILING(absent, "user.c:42: error: device 0 (sim): 'a' is not present"),
        FAILING(partly_present, "'a' is only partly present"),
        FAILING(negative_length, "'a' has a negative length"),
    };
    return RUN_CASES(cases);
}
