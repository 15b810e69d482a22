/* Gathering GPU programs, finish kernels, output and fallback, on an OpenCL device. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static long factor = 3;
static const ferry_global factor_global = {
    "factor", &factor, sizeof factor, FERRY_GLOBAL_RESIDENT | FERRY_GLOBAL_DEFINED, 0, NULL};
static const ferry_code scale_code = {
    .name = "ferry_fn_scale",
    .text = {[FERRY_OPENCL] = "long ferry_fn_scale(ulong globals, long x) {"
                              "return x * *(global long *)((global ulong *)globals)[FERRY_GLOBALS_library]; }"},
    .globals = (const int[]){0, -1}};
static ferry_module library = {
    .id = "library", .code = &scale_code, .code_count = 1, .globals = &factor_global, .global_count = 1};

enum { SUM, PRINT, ASSEMBLY, MISSING, CODE_COUNT };
static const char *const calls_scale[] = {"ferry_fn_scale", NULL};
static ferry_code program_code[CODE_COUNT] = {
    [SUM] = {.name = "sum",
             .flags = FERRY_CODE_KERNEL,
             .calls = calls_scale,
             .text = {[FERRY_OPENCL] = "global long *part(arguments a, int gang) { return (global long *)(a.scratch + "
                                       "gang * a.gang_stride); }"
                                       "kernel void sum(arguments a) { int g = get_group_id(0); *part(a, g) = "
                                       "ferry_fn_scale(a.globals, g); }"
                                       "kernel void sum_finish(arguments a) { for (int g = 0; g < a.gangs; g++) "
                                       "*(global long *)a.data += *part(a, g); }"}},
    [PRINT] = {.name = "print",
               .flags = FERRY_CODE_KERNEL | FERRY_CODE_PRINTS,
               .text = {[FERRY_OPENCL] =
                            "kernel void print(arguments a) { global uint *used = (global uint *)a.output;"
                            "global ulong *w = (global ulong *)a.output + 2 + *used; *used += 5;"
                            "w[0] = 5 << 8 | a.value; w[1] = 1; w[2] = '<' | '%' << 8 | 'd' << 16 | '>' << 24;"
                            "w[3] = 0; w[4] = a.gangs; }"}},
    [ASSEMBLY] = {.name = "assembly",
                  .flags = FERRY_CODE_KERNEL | FERRY_CODE_LOADS_POINTERS,
                  .calls = calls_scale,
                  .obstacle = {[FERRY_OPENCL] = "inline assembly at user.c:44"}},
    [MISSING] = {.name = "missing",
                 .flags = FERRY_CODE_KERNEL,
                 .calls = (const char *const[]){"ferry_fn_rand", NULL},
                 .text = {[FERRY_OPENCL] = "this would not compile"}},
};
static ferry_module program = {
    .id = "program",
    .prelude = {[FERRY_OPENCL] =
                    "typedef struct { ulong begin, end, globals, output, scratch, gang_stride, gang_bytes,"
                    "thread_stride, ticket; int gangs, threads, device, type; ulong data; long value; } arguments;"},
    .code = program_code,
    .code_count = CODE_COUNT};

static void load_modules(void)
{
    ferry_register(&program);
    ferry_register(&library);
    factor = 0;
}

static void kernels_call_into_other_modules(void)
{
    static ferry_kernel kernel = {.module = &program, .code = SUM, .gpu_flags = FERRY_KERNEL_FINISH};
    load_modules();
    long sum = 1;
    ferry_construct construct = REGION(WHOLE(sum, TO | FROM));
    ferry_call call = {.gangs = 5, .gpu = {[FERRY_OPENCL] = {.gang_bytes = sizeof sum}}};
    launch_call(&construct, &kernel, &sum, 0, call);
    static ferry_module unrelated = {.id = "unrelated"};
    ferry_register(&unrelated);
    launch_call(&construct, &kernel, &sum, 0, call);
    ferry_end(&construct);
    CHECK(sum == 61 && total(0, FERRY_EVENT_LAUNCH) == 2);
    CHECK(total(0, FERRY_EVENT_COMPILE) + total(0, FERRY_EVENT_CACHE_HIT) == 1);
}

static void print_on(int queue, long kind)
{
    static ferry_kernel kernel = {.module = &program, .code = PRINT};
    ferry_construct construct = region(queue, NULL, 0);
    launch_call(&construct, &kernel, NULL, kind, (ferry_call){0});
    ferry_end(&construct);
}

static void output_appears_at_the_wait(void)
{
    load_modules();
    print_on(1, FERRY_OUTPUT_STDOUT);
    print_on(1, FERRY_OUTPUT_STDOUT);
    printf("before ");
    ferry_acc_wait(1);
    printf(" between ");
    print_on(1, FERRY_OUTPUT_STDOUT);
}

static void a_kernel_aborts(void)
{
    load_modules();
    print_on(FERRY_QUEUE_SYNC, FERRY_OUTPUT_ABORT);
}

typedef struct vector {
    long *p;
    long *spare;
} vector;

static void scale_element(const void *arguments, int gang)
{
    const test_arguments *given = arguments;
    vector *v = given->data;
    v->p[2 + gang] *= *((long **)given->frame.globals)[library.first_global];
    if (given->value)
        v->spare = v->p + 2;
}

static void run_with_assembly(long stores_pointer)
{
    static ferry_kernel kernel = {.module = &program, .code = ASSEMBLY, .cpu = {scale_element}};
    long values[] = {0, 0, 7, 0};
    vector v = {.p = values};
    ferry_construct construct = REGION(WHOLE(v, TO | FROM), attached(SECTION(v.p, 2, 2, TO | FROM), &v.p));
    values[2] = -1;
    launch_call(&construct, &kernel, &v, stores_pointer, (ferry_call){0});
    launch_call(&construct, &kernel, &v, stores_pointer, (ferry_call){0});
    CHECK(values[2] == -1);
    ferry_end(&construct);
    CHECK(values[2] == 63 && v.p == values);
}

static void fallback_works_on_the_devices_data(void)
{
    load_modules();
    run_with_assembly(0);
    CHECK(total(0, FERRY_EVENT_FALLBACK) == 2 && total(0, FERRY_EVENT_LAUNCH) == 0 &&
          total(1, FERRY_EVENT_LAUNCH) == 2);
}

static void fallback_that_stores_a_pointer(void)
{
    load_modules();
    run_with_assembly(1);
}

static void fallback_after_an_address_escaped(void)
{
    load_modules();
    ferry_acc_malloc(8);
    run_with_assembly(0);
}

static void do_nothing(const void *arguments, int gang)
{
    (void)arguments;
    (void)gang;
}

static void a_callee_without_code(void)
{
    static ferry_kernel kernel = {.module = &program, .code = MISSING, .cpu = {do_nothing}};
    load_modules();
    ferry_construct construct = region(FERRY_QUEUE_SYNC, NULL, 0);
    launch_call(&construct, &kernel, NULL, 0, (ferry_call){0});
    ferry_end(&construct);
}

static void text_that_does_not_compile(void)
{
    program.declarations[FERRY_OPENCL] = "#error the log is shown";
    load_modules();
    print_on(FERRY_QUEUE_SYNC, FERRY_OUTPUT_STDOUT);
}

static void a_rejected_kernel_spares_the_others(void)
{
    program_code[MISSING].calls = NULL;
    load_modules();
    print_on(FERRY_QUEUE_SYNC, FERRY_OUTPUT_STDOUT);
}

/* A child asks, because a driver does not survive fork. */
static bool has_opencl(void)
{
    pid_t child = fork();
    if (child == 0) {
        setenv("FERRY_DEVICES", "opencl:0", 1);
        _exit(ferry_machine_get()->accelerators != 1);
    }
    int status = 1;
    return waitpid(child, &status, 0) == child && status == 0;
}

int main(void)
{
    if (!has_opencl()) {
        puts("skipped: there is no usable OpenCL device");
        return 77;
    }
    test_case cases[] = {
        CASE(kernels_call_into_other_modules),
        CASE(output_appears_at_the_wait, .prints = "before <1><1> between <1>"),
        FAILING(a_kernel_aborts, "<1>ferry: user.c:42: error: device 0 (opencl): a kernel aborted"),
        CASE(fallback_works_on_the_devices_data,
             .prints = "user.c:42: warning: device 0 (opencl): the region falls back to the host: inline assembly"),
        FAILING(fallback_works_on_the_devices_data, "OMP_TARGET_OFFLOAD is mandatory",
                .setting = "OMP_TARGET_OFFLOAD=mandatory"),
        FAILING(fallback_that_stores_a_pointer, "it stores a pointer"),
        FAILING(fallback_after_an_address_escaped, "the data that it reaches is unknown"),
        CASE(a_callee_without_code, .prints = "a call to 'rand', which has no device code"),
        CASE(a_rejected_kernel_spares_the_others, .prints = "<1>"),
        FAILING(text_that_does_not_compile, "the log is shown"),
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        cases[i].devices = "opencl:0";
    return RUN_CASES(cases);
}
