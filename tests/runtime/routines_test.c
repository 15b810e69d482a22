/* The standard routines, the settings and the report. */
#include "support.h"

static void devices_are_numbered(void)
{
    CHECK(ferry_acc_get_device_type() == acc_device_not_host);
    CHECK(ferry_acc_get_num_devices(acc_device_nvidia) == 2 && ferry_acc_get_num_devices(acc_device_radeon) == 0);
    CHECK(ferry_acc_get_device_type() == acc_device_nvidia && ferry_acc_get_device_num(acc_device_not_host) == 1);
    ferry_acc_set_device_num(0, acc_device_nvidia);
    ferry_control(&test_site, FERRY_CONTROL_SET, "multicore", 1, 5);
    CHECK(ferry_acc_get_device_type() == acc_device_host);
    ferry_acc_set_device_type(acc_device_nvidia);
    CHECK(ferry_acc_get_device_num(acc_device_nvidia) == 0);
    ferry_acc_set_device_num(-1, acc_device_nvidia);
#pragma omp parallel num_threads(2)
    CHECK(ferry_acc_get_device_num(acc_device_nvidia) == 1);
    ferry_acc_set_device_num(2, acc_device_nvidia);
}

static int device_of_construct(int number)
{
    ferry_construct construct;
    ferry_begin(&construct, &test_site, number, FERRY_QUEUE_SYNC);
    int found = construct.device->omp_number;
    ferry_end(&construct);
    return found;
}

static void openmp_numbers_the_host_last(void)
{
    CHECK(ferry_omp_get_num_devices() == 2 && ferry_omp_get_device_num() == 2 && ferry_omp_is_initial_device());
    ferry_omp_set_default_device(1);
#pragma omp parallel num_threads(2)
    CHECK(device_of_construct(FERRY_DEVICE_OMP) == 1);
    ferry_omp_set_default_device(omp_initial_device);
    CHECK(device_of_construct(FERRY_DEVICE_OMP) == 2 && !ferry_omp_target_alloc(8, 3));
    ferry_omp_set_default_device(7);
    CHECK(device_of_construct(FERRY_DEVICE_OMP) == 2);
    device_of_construct(3);
}

static void openmp_runs_on_the_host(void)
{
    CHECK(ferry_omp_get_num_devices() == 0);
    ferry_construct construct;
    CHECK(!ferry_begin(&construct, &test_site, FERRY_DEVICE_OMP, FERRY_QUEUE_SYNC));
}

static void without_accelerators_all_is_the_host(void)
{
    int x = 0;
    ferry_acc_init(acc_device_nvidia);
    CHECK(ferry_acc_get_device_type() == acc_device_host && ferry_acc_copyin(&x, sizeof x) == &x);
}

static size_t free_memory(void)
{
    return ferry_acc_get_property(0, acc_device_nvidia, acc_property_free_memory);
}

static void the_programs_own_memory(void)
{
    CHECK(free_memory() == 16 << 20 && !ferry_acc_malloc(17 << 20));
    int *memory = ferry_acc_malloc(4096);
    CHECK(free_memory() == (16 << 20) - 4096);
    int values[4] = {1, 2, 3, 4};
    ferry_acc_map_data(values, memory + 4, sizeof values);
    ferry_acc_update_device(values, sizeof values);
    ferry_acc_delete_finalize(values, sizeof values);
    CHECK(memory[7] == 4 && ferry_acc_hostptr(memory + 5) == &values[1]);
    ferry_acc_unmap_data(values);
    CHECK(!ferry_acc_is_present(values, 1));
    ferry_acc_free(memory);
    CHECK(free_memory() == 16 << 20);
    ferry_acc_free(memory);
}

static void rectangles_move_between_devices(void)
{
    int from[3][4][5];
    int to[2][2][3] = {0};
    for (int i = 0; i < 60; i++)
        from[i / 20][i / 5 % 4][i % 5] = i;
    void *first = ferry_omp_target_alloc(sizeof from, 0);
    void *second = ferry_omp_target_alloc(sizeof to, 1);
    CHECK(ferry_omp_target_memcpy(first, from, sizeof from, 0, 0, 0, omp_initial_device) == 0);
    CHECK(ferry_omp_target_memcpy_rect(second, first, sizeof(int), 3, (size_t[]){2, 2, 2}, (size_t[]){0, 0, 1},
                                       (size_t[]){1, 2, 3}, (size_t[]){2, 2, 3}, (size_t[]){3, 4, 5}, 1, 0) == 0);
    CHECK(ferry_omp_target_memcpy_async(to, second, sizeof to, 0, 0, 2, 1, 0, NULL) == 0);
    CHECK(to[0][0][1] == 33 && to[1][1][2] == 59);
    CHECK(ferry_omp_target_associate_ptr(to, second, sizeof to, 0, 1) == 0 &&
          ferry_omp_get_mapped_ptr(to, 1) == second);
    CHECK(ferry_omp_target_disassociate_ptr(to, 0) != 0 && ferry_omp_target_disassociate_ptr(to, 1) == 0);
}

static void shutdown_ends_mappings(void)
{
    int x = 3;
    ferry_acc_copyin(&x, sizeof x);
    ferry_acc_shutdown(acc_device_nvidia);
    CHECK(!ferry_acc_is_present(&x, 1) && *(int *)ferry_acc_copyin(&x, sizeof x) == 3);
}

static void moves_800_bytes(void)
{
    double data[100] = {0};
    ferry_acc_copyin(data, sizeof data);
}

int main(void)
{
    static const test_case cases[] = {
        FAILING(devices_are_numbered, "acc_set_device_num: error: there is no OpenACC device 2", .devices = "sim,sim",
                .setting = "ACC_DEVICE_NUM=1"),
        FAILING(openmp_numbers_the_host_last, "user.c:42: error: there is no OpenMP device 3", .devices = "sim,sim"),
        CASE(openmp_runs_on_the_host, .setting = "OMP_TARGET_OFFLOAD=DISABLED"),
        FAILING(openmp_runs_on_the_host, "mandatory, but there is no accelerator", .devices = "host",
                .setting = "OMP_TARGET_OFFLOAD=mandatory"),
        CASE(without_accelerators_all_is_the_host, .devices = "host"),
        FAILING(the_programs_own_memory, "is not memory that the program allocated", .devices = "sim:memory=16M"),
        CASE(rectangles_move_between_devices, .devices = "sim,sim:0:slowdown=2"),
        CASE(shutdown_ends_mappings),
        CASE(moves_800_bytes, .setting = "FERRY_REPORT=/dev/stdout",
             .prints = "{\"kind\": \"sim\", \"name\": \"simulated coprocessor\", \"launches\": 0, \"bytes_to\": 800,"),
        CASE(moves_800_bytes, .setting = "FERRY_REPORT=1", .prints = "  800  "),
        CASE(moves_800_bytes, .setting = "FERRY_REPORT=/dev/null/%r", .prints = "warning: cannot write the report"),
        FAILING(moves_800_bytes, "FERRY_DEVICES: 'simm': unknown device", .devices = "simm"),
        FAILING(moves_800_bytes, "'lots' is not a valid value for memory", .devices = "sim:memory=lots"),
        FAILING(moves_800_bytes, "unknown option 'speed=2'", .devices = "sim:speed=2"),
        FAILING(moves_800_bytes, "FERRY_DEVICES: 'cuda:99'", .devices = "cuda:99"),
        FAILING(moves_800_bytes, "ACC_DEVICE_TYPE: unknown device type 'tpu'", .setting = "ACC_DEVICE_TYPE=tpu"),
    };
    return RUN_CASES(cases);
}
