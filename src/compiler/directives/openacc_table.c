/* openacc_table.c: the directives and clauses of OpenACC 3.3 for C. */
#include "directives/directive.h"

#define MAPPING (ACC_COMPUTE | ACC_DATA | ACC_DECLARE)
#define QUEUED (ACC_COMPUTE | ACC_DATA | ACC_ENTER | ACC_EXIT | ACC_UPDATE)
#define CONTROL (ACC_INIT | ACC_SHUTDOWN | ACC_SET)
#define DATA(spelling, places, flags, words)                                                           \
    {                                                                                                  \
        .name = (spelling), .id = CLAUSE_DATA, .args = ARGS_VARIABLES, .on = (places), .map = (flags), \
        .modifiers = (words)                                                                           \
    }
/* With the spellings of OpenACC 1.0 and 2.0. */
#define DATA_AND_OLD(spelling, ...) \
    DATA(spelling, __VA_ARGS__), DATA("p" spelling, __VA_ARGS__), DATA("present_or_" spelling, __VA_ARGS__)

// clang-format off
static const struct clause_spec clauses[] = {
    DATA_AND_OLD("copy", MAPPING, FERRY_MAP_TO | FERRY_MAP_FROM, NULL),
    DATA_AND_OLD("copyin", MAPPING | ACC_ENTER, FERRY_MAP_TO, "readonly"),
    DATA_AND_OLD("copyout", MAPPING | ACC_EXIT, FERRY_MAP_FROM, "zero"),
    DATA_AND_OLD("create", MAPPING | ACC_ENTER, 0, "zero"),
    DATA("present", MAPPING, FERRY_MAP_PRESENT, NULL),
    DATA("no_create", ACC_COMPUTE | ACC_DATA, FERRY_MAP_NO_CREATE, NULL),
    DATA("delete", ACC_EXIT, 0, NULL),
    DATA("attach", ACC_COMPUTE | ACC_DATA | ACC_ENTER, FERRY_MAP_POINTER_ONLY, NULL),
    DATA("detach", ACC_EXIT, FERRY_MAP_POINTER_ONLY, NULL),
    DATA("device_resident", ACC_DECLARE, 0, NULL),
    DATA("self", ACC_UPDATE, FERRY_MAP_FROM, NULL),
    DATA("host", ACC_UPDATE, FERRY_MAP_FROM, NULL),
    DATA("device", ACC_UPDATE, FERRY_MAP_TO, NULL),
    {.name = "deviceptr", .id = CLAUSE_DEVICE_POINTER, .args = ARGS_VARIABLES, .on = MAPPING},
    {.name = "link", .id = CLAUSE_LINK, .args = ARGS_VARIABLES, .on = ACC_DECLARE},
    {.name = "use_device", .id = CLAUSE_USE_DEVICE, .args = ARGS_VARIABLES, .on = ACC_HOST_DATA},
    {.name = "private", .id = CLAUSE_PRIVATE, .args = ARGS_VARIABLES, .on = ACC_PARALLEL | ACC_SERIAL | ACC_LOOP},
    {.name = "firstprivate", .id = CLAUSE_FIRSTPRIVATE, .args = ARGS_VARIABLES, .on = ACC_PARALLEL | ACC_SERIAL},
    {.name = "reduction", .id = CLAUSE_REDUCTION, .args = ARGS_REDUCTION, .on = ACC_PARALLEL | ACC_SERIAL | ACC_LOOP},
    {.name = "default", .id = CLAUSE_DEFAULT, .args = ARGS_WORD, .on = ACC_COMPUTE | ACC_DATA, .words = "none present", .once = true},
    {.name = "if", .id = CLAUSE_IF, .args = ARGS_EXPRESSION, .on = QUEUED | CONTROL | ACC_HOST_DATA | ACC_WAIT | ACC_ATOMIC, .once = true},
    {.name = "self", .id = CLAUSE_SELF, .args = ARGS_EXPRESSION, .on = ACC_COMPUTE, .optional = true, .once = true},
    {.name = "if_present", .id = CLAUSE_IF_PRESENT, .on = ACC_UPDATE | ACC_HOST_DATA},
    {.name = "finalize", .id = CLAUSE_FINALIZE, .on = ACC_EXIT},
    {.name = "async", .id = CLAUSE_ASYNC, .args = ARGS_EXPRESSION, .on = QUEUED | ACC_WAIT, .optional = true},
    {.name = "wait", .id = CLAUSE_WAIT, .args = ARGS_EXPRESSIONS, .on = QUEUED, .modifiers = "devnum queues", .optional = true},
    {.name = "device_type", .id = CLAUSE_DEVICE_TYPE, .args = ARGS_NAMES, .on = ACC_COMPUTE | ACC_LOOP | ACC_DATA | ACC_UPDATE | ACC_ROUTINE | CONTROL},
    {.name = "dtype", .id = CLAUSE_DEVICE_TYPE, .args = ARGS_NAMES, .on = ACC_COMPUTE | ACC_LOOP | ACC_DATA | ACC_UPDATE | ACC_ROUTINE | CONTROL},
    {.name = "device_num", .id = CLAUSE_DEVICE, .args = ARGS_EXPRESSION, .on = CONTROL, .once = true},
    {.name = "default_async", .id = CLAUSE_DEFAULT_ASYNC, .args = ARGS_EXPRESSION, .on = ACC_SET, .once = true},
    {.name = "num_gangs", .id = CLAUSE_GANG_COUNT, .args = ARGS_EXPRESSIONS, .on = ACC_PARALLEL | ACC_KERNELS},
    {.name = "num_workers", .id = CLAUSE_HINT, .args = ARGS_EXPRESSION, .on = ACC_PARALLEL | ACC_KERNELS},
    {.name = "vector_length", .id = CLAUSE_THREAD_LIMIT, .args = ARGS_EXPRESSION, .on = ACC_PARALLEL | ACC_KERNELS},
    {.name = "gang", .id = CLAUSE_GANG, .args = ARGS_EXPRESSIONS, .on = ACC_LOOP | ACC_ROUTINE, .modifiers = "num static dim", .optional = true},
    {.name = "worker", .id = CLAUSE_WORKER, .args = ARGS_EXPRESSIONS, .on = ACC_LOOP | ACC_ROUTINE, .modifiers = "num", .optional = true},
    {.name = "vector", .id = CLAUSE_VECTOR, .args = ARGS_EXPRESSIONS, .on = ACC_LOOP | ACC_ROUTINE, .modifiers = "length", .optional = true},
    {.name = "seq", .id = CLAUSE_SEQ, .on = ACC_LOOP | ACC_ROUTINE},
    {.name = "auto", .id = CLAUSE_AUTO, .on = ACC_LOOP},
    {.name = "independent", .id = CLAUSE_INDEPENDENT, .on = ACC_LOOP},
    {.name = "collapse", .id = CLAUSE_COLLAPSE, .args = ARGS_CONSTANT, .on = ACC_LOOP, .modifiers = "force"},
    {.name = "tile", .id = CLAUSE_TILE, .args = ARGS_EXPRESSIONS, .on = ACC_LOOP},
    {.name = "bind", .id = CLAUSE_BIND, .args = ARGS_NAMES, .on = ACC_ROUTINE},
    {.name = "nohost", .id = CLAUSE_HINT, .on = ACC_ROUTINE},
    /* XcalableACC's, which read_device_clauses reads */
    {.name = "on_device", .id = CLAUSE_HINT, .args = ARGS_UNREAD, .on = QUEUED | ACC_DECLARE | ACC_WAIT},
    {.name = "layout", .id = CLAUSE_HINT, .args = ARGS_UNREAD, .on = ACC_LOOP | ACC_DECLARE},
    {.name = "shadow", .id = CLAUSE_HINT, .args = ARGS_UNREAD, .on = ACC_DECLARE},
    {.name = "read", .id = CLAUSE_READ, .on = ACC_ATOMIC},
    {.name = "write", .id = CLAUSE_WRITE, .on = ACC_ATOMIC},
    {.name = "update", .id = CLAUSE_HINT, .on = ACC_ATOMIC},
    {.name = "capture", .id = CLAUSE_CAPTURE, .on = ACC_ATOMIC},
    {0},
};

static const struct clause_spec awaited = {.name = "wait", .id = CLAUSE_WAIT, .args = ARGS_EXPRESSIONS, .modifiers = "devnum queues", .optional = true};
static const struct clause_spec cached = {.name = "cache", .id = CLAUSE_NAME, .args = ARGS_VARIABLES, .modifiers = "readonly"};
static const struct clause_spec routine = {.name = "routine", .id = CLAUSE_NAME, .args = ARGS_NAMES, .optional = true};

static const struct directive_spec directives[] = {
    {.name = "parallel", .leaves = ACC_PARALLEL, .then = ACC_LOOP},
    {.name = "serial", .leaves = ACC_SERIAL, .then = ACC_LOOP},
    {.name = "kernels", .leaves = ACC_KERNELS, .then = ACC_LOOP},
    {.name = "loop", .leaves = ACC_LOOP},
    {.name = "data", .leaves = ACC_DATA},
    {.name = "host_data", .leaves = ACC_HOST_DATA},
    {.name = "atomic", .leaves = ACC_ATOMIC},
    {.name = "enter data", .leaves = ACC_ENTER, .stands_alone = true},
    {.name = "exit data", .leaves = ACC_EXIT, .stands_alone = true},
    {.name = "update", .leaves = ACC_UPDATE, .stands_alone = true},
    {.name = "wait", .leaves = ACC_WAIT, .stands_alone = true, .argument = &awaited},
    {.name = "barrier_device", .leaves = ACC_WAIT, .stands_alone = true, .argument = &awaited},
    {.name = "cache", .leaves = ACC_CACHE, .stands_alone = true, .argument = &cached},
    {.name = "declare", .leaves = ACC_DECLARE, .stands_alone = true},
    {.name = "routine", .leaves = ACC_ROUTINE, .stands_alone = true, .argument = &routine},
    {.name = "init", .leaves = ACC_INIT, .stands_alone = true},
    {.name = "shutdown", .leaves = ACC_SHUTDOWN, .stands_alone = true},
    {.name = "set", .leaves = ACC_SET, .stands_alone = true},
    {0},
};
// clang-format on

const struct dialect openacc_dialect = {"acc", "OpenACC", directives, clauses};
