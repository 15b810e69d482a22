/* Launch shapes, scratch, snapshots, globals and modules. */
#include "launch/shape.h"
#include "support.h"

#include <stdlib.h>

static long counter = 100;
static long loose = 5;

static const ferry_global globals[] = {
    {"counter", &counter, sizeof counter, FERRY_GLOBAL_RESIDENT | FERRY_GLOBAL_DEFINED, 0, NULL},
    {"loose", &loose, sizeof loose, FERRY_GLOBAL_DEFINED, 0, NULL},
};
static const ferry_code callee = {.name = "ferry_fn_bump", .globals = (const int[]){0, 1, -1}};
static ferry_module library = {
    .id = "library", .code = &callee, .code_count = 1, .globals = globals, .global_count = 2};

static const ferry_code caller = {
    .name = "caller", .flags = FERRY_CODE_KERNEL, .calls = (const char *const[]){"ferry_fn_bump", NULL}};
static ferry_module program = {.id = "program", .code = &caller, .code_count = 1};

static void bump(const void *arguments, int gang)
{
    const test_arguments *given = arguments;
    long **table = (long **)given->frame.globals + library.first_global;
    *table[0] += ++*table[1];
    ((long *)given->data)[gang] = *table[0];
}

static long run_kernel(ferry_kernel *kernel, long value, ferry_call call)
{
    long result = 0;
    ferry_construct construct = REGION(WHOLE(result, FROM));
    launch_call(&construct, kernel, &result, value, call);
    ferry_end(&construct);
    return result;
}

static void each_device_has_its_own_globals(void)
{
    static ferry_kernel kernel = {.module = &program, .cpu = {bump}};
    ferry_register(&program);
    ferry_acc_init(acc_device_default);
    ferry_register(&library);
    counter = -1;
    CHECK(run_kernel(&kernel, 0, (ferry_call){0}) == 106 && loose == 6 && !ferry_acc_is_present(&loose, 1));
    CHECK(run_kernel(&kernel, 0, (ferry_call){0}) == 113 && counter == -1);
    ferry_acc_set_device_num(1, acc_device_nvidia);
    CHECK(run_kernel(&kernel, 0, (ferry_call){0}) == 108);
    EXIT(WHOLE(counter, FROM | FERRY_MAP_DELETE));
    CHECK(counter == -1 && ferry_acc_is_present(&counter, 1));
    ferry_acc_set_device_type(acc_device_host);
    CHECK(run_kernel(&kernel, 0, (ferry_call){0}) == 8 && counter == 8);
    ferry_unregister(&library);
    CHECK(!ferry_omp_target_is_present(&counter, 1));
    CHECK(total(0, FERRY_EVENT_LAUNCH) == 2 && total(1, FERRY_EVENT_LAUNCH) == 1 && total(2, FERRY_EVENT_LAUNCH) == 1);
}

static long *cursor;

static void store_through_global(const void *arguments, int gang)
{
    const test_arguments *given = arguments;
    long **device_cursor = ((long ***)given->frame.globals)[given->value];
    (*device_cursor)[1 + gang] = 9;
}

static void an_unmapped_pointer_global_leads_to_mapped_data(void)
{
    static const ferry_global global = {"cursor", &cursor, sizeof cursor, FERRY_GLOBAL_DEFINED | FERRY_GLOBAL_POINTER,
                                        0,        NULL};
    static const int uses[] = {0, -1};
    static const ferry_code code = {.name = "store", .flags = FERRY_CODE_KERNEL, .globals = uses};
    static ferry_module module = {.id = "m", .code = &code, .code_count = 1, .globals = &global, .global_count = 1};
    static ferry_kernel kernel = {.module = &module, .cpu = {store_through_global}};
    static long values[2];
    ferry_register(&module);
    cursor = values;
    ferry_construct construct = REGION(attached(SECTION(cursor, 1, 1, FROM), &cursor));
    launch_call(&construct, &kernel, NULL, module.first_global, (ferry_call){0});
    CHECK(values[1] == 0);
    ferry_end(&construct);
    CHECK(values[1] == 9 && cursor == values);
}

static long *partial(const ferry_frame *frame, int gang)
{
    return (long *)(frame->scratch + (ferry_size)gang * frame->gang_stride);
}

static void sum_share(const void *arguments, int gang)
{
    const test_arguments *given = arguments;
    CHECK(given->frame.scratch % 64 == 0 && ferry_acc_on_device(acc_device_host) == !given->frame.device_type);
    *partial(arguments, gang) = 0;
    for (long i = gang; i < given->value; i += given->frame.gangs)
        *partial(arguments, gang) += i;
}

static void sum_finish(const void *arguments, int gang)
{
    const test_arguments *given = arguments;
    long *result = given->data;
    *result = 0;
    for (gang = 0; gang < given->frame.gangs; gang++)
        *result += *partial(arguments, gang);
}

static void reductions_run_from_several_threads(void)
{
    static ferry_kernel kernel = {.module = &program,
                                  .cpu_flags = FERRY_KERNEL_LOOP | FERRY_KERNEL_UNEVEN,
                                  .cpu = {sum_share},
                                  .cpu_finish = sum_finish};
    ferry_register(&program);
    CHECK(run_kernel(&kernel, 1000, (ferry_call){.cpu_iterations = 1000, .cpu_gang_bytes = 20000}) == 499500);
#pragma omp parallel for num_threads(3)
    for (long n = 1; n < 200; n++)
        CHECK(run_kernel(&kernel, n, (ferry_call){.cpu_iterations = (ferry_size)n, .cpu_gang_bytes = 8}) ==
              n * (n - 1) / 2);
    CHECK(total(0, FERRY_EVENT_LAUNCH) == 200);
}

static atomic_long seen;

static void read_element(const void *arguments, int gang)
{
    const test_arguments *given = arguments;
    seen = ((long *)given->data)[given->value + gang];
}

static void a_snapshot_is_taken_at_the_launch(void)
{
    static ferry_kernel kernel = {.module = &program, .cpu = {read_element}};
    ferry_register(&program);
    long values[] = {1, 2, 3, 4};
    ferry_address address = {"values", FERRY_ADDRESS_SNAPSHOT, DATA_SLOT, &values[2], 2 * sizeof *values};
    ferry_construct construct = region(1, NULL, 0);
    launch_call(&construct, &kernel, values, 3, (ferry_call){.addresses = &address});
    values[3] = 0;
    ferry_end(&construct);
    ferry_acc_wait(1);
    CHECK(seen == 4 && total(0, FERRY_EVENT_BYTES_TO) == 2 * sizeof *values);
}

static ferry_frame frame;

static ferry_dispatch on_cpu(unsigned flags, ferry_call call)
{
    call.arguments = &frame;
    return ferry_shape_cpu(&(ferry_kernel){.cpu_flags = flags}, &call, 8, (size_t)1 << 32);
}

static void cpu_shapes(void)
{
    CHECK(on_cpu(FERRY_KERNEL_LOOP, (ferry_call){.cpu_iterations = 1000}).gangs == 8);
    CHECK(on_cpu(FERRY_KERNEL_LOOP, (ferry_call){.cpu_iterations = 3}).threads == 3);
    CHECK(on_cpu(FERRY_KERNEL_LOOP, (ferry_call){.cpu_iterations = 1000, .work = 2000}).gangs == 1);
    CHECK(on_cpu(FERRY_KERNEL_LOOP | FERRY_KERNEL_UNEVEN, (ferry_call){0}).deal_gangs && frame.gangs == 128);
    CHECK(on_cpu(FERRY_KERNEL_LOOP, (ferry_call){.cpu_gang_bytes = 1 << 29}).gangs == 2);
    CHECK(on_cpu(0, (ferry_call){.cpu_iterations = 1000}).gangs == 1);
    CHECK(on_cpu(FERRY_KERNEL_FORKS, (ferry_call){.gangs = 5, .threads = 4}).threads == 1);
    CHECK(frame.gangs == 5 && frame.threads == 4);
}

static void middling_launches_follow_the_data(void)
{
    const unsigned flags = FERRY_KERNEL_LOOP | FERRY_KERNEL_VECTORS;
    const ferry_call middling = {.arguments = &frame, .work = 50000};
    CHECK(on_cpu(flags, (ferry_call){.work = 1 << 20}).threads == 8 && on_cpu(flags, middling).threads == 8);
    for (int launch = 0; launch < 20; launch++)
        on_cpu(flags, middling);
    CHECK(on_cpu(flags, middling).gangs == 1);
    ferry_kernel reduction = {.cpu_flags = flags, .cpu_finish = (ferry_cpu_code *)abort};
    CHECK(ferry_shape_cpu(&reduction, &middling, 8, 1 << 20).threads == 1 && frame.gangs == 8);
}

static ferry_dispatch on_gpu(unsigned flags, bool is_gpu, ferry_call call)
{
    call.arguments = &frame;
    ferry_gpu_needs needs = {.kernel_flags = flags, .language = FERRY_CUDA, .has_warps = true, .max_threads = 1024};
    needs.arena_bytes = call.gpu[FERRY_CUDA].thread_bytes ? 20 : 0;
    return ferry_shape_gpu(&needs, &call, &(ferry_device_info){.is_gpu = is_gpu, .cores = 10, .memory_bytes = 1 << 30});
}

static void gpu_shapes(void)
{
    CHECK(on_gpu(FERRY_KERNEL_LOOP, true, (ferry_call){.gpu_iterations = 257}).gangs == 5 && frame.threads == 64);
    CHECK(on_gpu(FERRY_KERNEL_LOOP, true, (ferry_call){.gpu_iterations = 2561}).gangs == 11 && frame.threads == 256);
    CHECK(on_gpu(FERRY_KERNEL_LOOP, true, (ferry_call){.gpu_iterations = 1UL << 40}).gangs == 640);
    CHECK(on_gpu(FERRY_KERNEL_LOOP | FERRY_KERNEL_FINISH, true, (ferry_call){0}).gangs == 80);
    CHECK(on_gpu(FERRY_KERNEL_LOOP, false, (ferry_call){.gpu_iterations = 1 << 20}).gangs == 80 && frame.threads == 32);
    CHECK(on_gpu(FERRY_KERNEL_MANY_THREADS, true, (ferry_call){.threads = 100}).threads == 96 && frame.gangs == 1);
    CHECK(on_gpu(0, true, (ferry_call){.gangs = 5000}).gangs == 5000 && frame.threads == 1);
    on_gpu(FERRY_KERNEL_LOOP, true, (ferry_call){.gpu = {{.gang_bytes = 8, .thread_bytes = 1 << 22}}});
    CHECK(frame.thread_stride == (1 << 22) + 32 && frame.gang_bytes == 16 && ferry_scratch_bytes(&frame) <= 1 << 28);
}

int main(void)
{
    static const test_case cases[] = {
        CASE(each_device_has_its_own_globals, .devices = "sim,sim"),
        CASE(reductions_run_from_several_threads),
        CASE(reductions_run_from_several_threads, .devices = "host"),
        CASE(a_snapshot_is_taken_at_the_launch),
        CASE(an_unmapped_pointer_global_leads_to_mapped_data),
        CASE(cpu_shapes),
        CASE(middling_launches_follow_the_data),
        CASE(gpu_shapes),
    };
    return RUN_CASES(cases);
}
