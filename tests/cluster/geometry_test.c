/* Plans for one rank of a large job, and sharing out a node, all without MPI. Times are printed, and not judged. */
#include "cluster/geometry/affinity.h"
#include "cluster/geometry/halo.h"
#include "cluster/geometry/route.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <time.h>

#include <cmocka.h>

void ferry_job_fail(const ferry_site *site, const char *format, ...)
{
    (void)site;
    fail_msg("%s", format);
    abort();
}

static ferry_array *create_array(int rank, const long *node_extents, long extent, const ferry_format *formats,
                                 long shadow)
{
    ferry_extent extents[FERRY_MAX_AXES];
    ferry_alignment axes[FERRY_MAX_AXES];
    int node_rank = 0;
    for (int i = 0; i < rank; i++) {
        extents[i] = (ferry_extent){0, extent - 1};
        axes[i] = (ferry_alignment){extent, i, 0, shadow, shadow};
        node_rank += formats[i].kind != FERRY_FORMAT_WHOLE;
    }
    ferry_nodes *nodes = ferry_nodes_create(NULL, "p", node_rank, node_extents, FERRY_NODES_ENTIRE, NULL);
    ferry_template *template = ferry_template_create(NULL, "t", rank, extents);
    ferry_template_distribute(NULL, template, formats, nodes);
    ferry_array *array = ferry_array_create(NULL, "a", template, rank, axes, sizeof(double), FERRY_TYPE_DOUBLE);
    ferry_array_lay_out(NULL, array, 0, NULL);
    ferry_descriptor_release(&nodes);
    ferry_descriptor_release(&template);
    return array;
}

static void print_time(const char *what, clock_t start)
{
    print_message("%s, %d ranks: %.0f us\n", what, ferry_job_size, 1e6 * (double)(clock() - start) / CLOCKS_PER_SEC);
}

static const ferry_format whole = {.kind = FERRY_FORMAT_WHOLE}, block = {.kind = FERRY_FORMAT_BLOCK},
                          cyclic = {.kind = FERRY_FORMAT_CYCLIC};

static void a_halo_plan_has_only_neighbours(void **state)
{
    (void)state;
    for (ferry_job_size = 1000; ferry_job_size <= 100000; ferry_job_size *= 10) {
        ferry_job_rank = ferry_job_size - 1;
        clock_t start = clock();
        const long grid[] = {FERRY_EXTENT_FREE, 10, 10};
        ferry_array *array = create_array(3, grid, 4000, (ferry_format[]){block, block, block}, 1);
        ferry_halo halo = ferry_halo_plan(array, (ferry_width[]){{1, 1, true}, {1, 1, true}, {1, 1, true}}, 0);
        print_time("periodic 3-D halo", start);

        assert_int_equal(halo.count, 26);
        long bytes = 0;
        FERRY_EACH(neighbour, halo) {
            assert_int_equal(neighbour->in.boxes.count, 1);
            assert_int_equal(neighbour->in.bytes, neighbour->out.bytes);
            bytes += neighbour->in.bytes;
        }
        long planes = 4000 / (ferry_job_size / 100);
        assert_int_equal(bytes, sizeof(double) * ((planes + 2) * 402 * 402 - planes * 400 * 400));
        ferry_halo_destroy(&halo);
        ferry_descriptor_release(&array);
    }
}

/* Each direction of the copy must move `elements` in `legs` messages of one box each. */
static void check_gmove(const char *what, ferry_array *to, ferry_array *from, int legs, long elements)
{
    clock_t start = clock();
    ferry_section sections[] = {{.array = to, .rank = to->is.rank}, {.array = from, .rank = from->is.rank}};
    ferry_selection sides[FERRY_SIDES];
    ferry_selections_resolve(NULL, &sections[FERRY_TO], &sections[FERRY_FROM], sides);
    ferry_route routes[FERRY_SIDES];
    for (int own = 0; own < FERRY_SIDES; own++)
        routes[own] = ferry_route_plan(NULL, sides, sizeof(double), own, ferry_executing());
    print_time(what, start);

    for (int own = 0; own < FERRY_SIDES; own++) {
        assert_int_equal(routes[own].legs.count, legs);
        FERRY_EACH(leg, routes[own].legs) {
            ferry_box box;
            ferry_leg_walk walk = ferry_leg_start(&routes[own], leg);
            assert_true(ferry_leg_next(&walk, &box));
            assert_int_equal(ferry_box_bytes(&box), sizeof(double) * elements / legs);
            assert_false(ferry_leg_next(&walk, &box));
        }
        ferry_route_destroy(&routes[own]);
    }
    ferry_descriptor_release(&to);
    ferry_descriptor_release(&from);
}

static void a_gmove_plan_grows_with_its_partners(void **state)
{
    (void)state;
    const long line[] = {FERRY_EXTENT_FREE};
    for (ferry_job_size = 1000; ferry_job_size <= 100000; ferry_job_size *= 10) {
        ferry_job_rank = ferry_job_size / 3;
        long extent = 2L * ferry_job_size;
        check_gmove("rows to columns", create_array(2, line, extent, (ferry_format[]){whole, block}, 0),
                    create_array(2, line, extent, (ferry_format[]){block, whole}, 0), ferry_job_size, 2 * extent);
        check_gmove("block to cyclic", create_array(1, line, 50 * extent, &cyclic, 0),
                    create_array(1, line, 50 * extent, &block, 0), 100, 100);
    }
}

static void a_cyclic_gmove_is_one_box_for_each_partner(void **state)
{
    (void)state;
    ferry_job_size = 4;
    ferry_job_rank = 1;
    const long line[] = {FERRY_EXTENT_FREE};
    check_gmove("long block to cyclic", create_array(1, line, 400000, &cyclic, 0),
                create_array(1, line, 400000, &block, 0), 4, 100000);
}

static cpu_set_t cpus(unsigned bits)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    for (int cpu = 0; bits >> cpu; cpu++)
        if (bits >> cpu & 1)
            CPU_SET(cpu, &set);
    return set;
}

static void check_cpus(int ranks, const unsigned *given, const unsigned *expected, bool is_crowded)
{
    /* CPUs n and n + 4 are the threads of one core. */
    int order[CPU_SETSIZE];
    for (int i = 0; i < CPU_SETSIZE; i++)
        order[i] = i < 8 ? i / 2 + i % 2 * 4 : i;
    cpu_set_t masks[4];
    for (int i = 0; i < ranks; i++)
        masks[i] = cpus(given[i]);
    assert_int_equal(ferry_share_cpus(masks, ranks, order), is_crowded);
    for (int i = 0; i < ranks; i++) {
        cpu_set_t wanted = cpus(expected[i]);
        assert_true(CPU_EQUAL(&masks[i], &wanted));
    }
}

static void ranks_share_the_cpus_that_they_were_given(void **state)
{
    (void)state;
    check_cpus(2, (unsigned[]){0xff, 0xff}, (unsigned[]){0x33, 0xcc}, false);
    check_cpus(4, (unsigned[]){0x33, 0xcc, 0x33, 0xcc}, (unsigned[]){0x11, 0x44, 0x22, 0x88}, false);
    check_cpus(2, (unsigned[]){0x01, 0x0e}, (unsigned[]){0x01, 0x0e}, false);
    check_cpus(3, (unsigned[]){0x03, 0x03, 0x03}, (unsigned[]){0x03, 0x03, 0x03}, true);
}

static void ranks_take_near_devices_evenly(void **state)
{
    (void)state;
    const cpu_set_t masks[] = {cpus(0x01), cpus(0x02), cpus(0x04), cpus(0x10), cpus(0x20)};
    const cpu_set_t near[] = {cpus(0xf0), cpus(0xf0), cpus(0x0f), cpus(0x0f)};
    const cpu_set_t unknown[] = {cpus(0), cpus(0)};
    for (int rank = 0; rank < 5; rank++) {
        assert_int_equal(ferry_share_devices(masks, rank, near, 4), ((int[]){2, 3, 0, 1, 0})[rank]);
        assert_int_equal(ferry_share_devices(masks, rank, unknown, 2), rank % 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_halo_plan_has_only_neighbours),
        cmocka_unit_test(a_gmove_plan_grows_with_its_partners),
        cmocka_unit_test(a_cyclic_gmove_is_one_box_for_each_partner),
        cmocka_unit_test(ranks_share_the_cpus_that_they_were_given),
        cmocka_unit_test(ranks_take_near_devices_evenly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
