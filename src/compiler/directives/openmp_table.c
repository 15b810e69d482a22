/* openmp_table.c: the device directives of OpenMP 5.2 and some of 6.0, and those that may stand inside a target region.
 */
#include "directives/directive.h"

#define PRIVATISING                                                                                            \
    (OMP_TARGET | OMP_TEAMS | OMP_DISTRIBUTE | OMP_PARALLEL | OMP_FOR | OMP_SECTIONS | OMP_SINGLE | OMP_TASK | \
     OMP_TASKLOOP | OMP_SCOPE)
#define SHARING (OMP_TEAMS | OMP_PARALLEL | OMP_TASK | OMP_TASKLOOP)
#define TASKING (OMP_TASK | OMP_TASKLOOP)
#define DEFERRABLE (OMP_TARGET | OMP_ENTER | OMP_EXIT | OMP_UPDATE)
#define FOREIGN (OMP_DISPATCH | OMP_INTEROP)
#define ORDERING(spelling)                                                      \
    {                                                                           \
        .name = (spelling), .id = CLAUSE_ORDERING, .on = OMP_ATOMIC | OMP_FLUSH \
    }
#define PROMISE(spelling, places)                                                                    \
    {                                                                                                \
        .name = (spelling), .id = CLAUSE_HINT, .args = ARGS_UNREAD, .on = (places), .optional = true \
    }

// clang-format off
static const struct clause_spec clauses[] = {
    {.name = "map", .id = CLAUSE_DATA, .args = ARGS_VARIABLES, .on = (OMP_DEVICE & ~OMP_UPDATE) | OMP_DECLARE_MAPPER,
     .modifiers = "to from tofrom alloc release delete always close present mapper iterator self"},
    {.name = "to", .id = CLAUSE_DATA, .args = ARGS_VARIABLES, .on = OMP_UPDATE, .map = FERRY_MAP_TO, .modifiers = "present mapper iterator"},
    {.name = "from", .id = CLAUSE_DATA, .args = ARGS_VARIABLES, .on = OMP_UPDATE, .map = FERRY_MAP_FROM, .modifiers = "present mapper iterator"},
    {.name = "to", .id = CLAUSE_RESIDENT, .args = ARGS_NAMES, .on = OMP_DECLARE_TARGET},
    {.name = "enter", .id = CLAUSE_RESIDENT, .args = ARGS_NAMES, .on = OMP_DECLARE_TARGET},
    {.name = "local", .id = CLAUSE_RESIDENT, .args = ARGS_NAMES, .on = OMP_DECLARE_TARGET},
    {.name = "link", .id = CLAUSE_LINK, .args = ARGS_NAMES, .on = OMP_DECLARE_TARGET},
    {.name = "device_type", .id = CLAUSE_DEVICE_TYPE, .args = ARGS_WORD, .on = OMP_DECLARE_TARGET | OMP_GROUP_PRIVATE, .words = "host nohost any", .once = true},
    {.name = "is_device_ptr", .id = CLAUSE_DEVICE_POINTER, .args = ARGS_VARIABLES, .on = OMP_TARGET | OMP_DISPATCH},
    {.name = "has_device_addr", .id = CLAUSE_DEVICE_ADDRESS, .args = ARGS_VARIABLES, .on = OMP_TARGET},
    {.name = "use_device_ptr", .id = CLAUSE_USE_DEVICE, .args = ARGS_VARIABLES, .on = OMP_DATA},
    {.name = "use_device_addr", .id = CLAUSE_USE_DEVICE_ADDRESS, .args = ARGS_VARIABLES, .on = OMP_DATA},
    {.name = "private", .id = CLAUSE_PRIVATE, .args = ARGS_VARIABLES, .on = PRIVATISING | OMP_SIMD | OMP_LOOP},
    {.name = "firstprivate", .id = CLAUSE_FIRSTPRIVATE, .args = ARGS_VARIABLES, .on = PRIVATISING},
    {.name = "lastprivate", .id = CLAUSE_LASTPRIVATE, .args = ARGS_VARIABLES, .on = OMP_LOOPS | OMP_SECTIONS, .modifiers = "conditional"},
    {.name = "linear", .id = CLAUSE_LINEAR, .args = ARGS_VARIABLES, .on = OMP_FOR | OMP_SIMD},
    {.name = "shared", .id = CLAUSE_SHARED, .args = ARGS_VARIABLES, .on = SHARING | OMP_TARGET},
    {.name = "copyprivate", .id = CLAUSE_COPYPRIVATE, .args = ARGS_VARIABLES, .on = OMP_SINGLE},
    {.name = "reduction", .id = CLAUSE_REDUCTION, .args = ARGS_REDUCTION, .modifiers = "default task inscan",
     .on = OMP_TEAMS | OMP_PARALLEL | OMP_FOR | OMP_SIMD | OMP_LOOP | OMP_SECTIONS | OMP_TASKLOOP | OMP_SCOPE},
    {.name = "task_reduction", .id = CLAUSE_IN_REDUCTION, .args = ARGS_REDUCTION, .on = OMP_TASKGROUP},
    {.name = "in_reduction", .id = CLAUSE_IN_REDUCTION, .args = ARGS_REDUCTION, .on = OMP_TARGET | TASKING},
    {.name = "default", .id = CLAUSE_DEFAULT, .args = ARGS_WORD, .on = SHARING, .words = "shared none private firstprivate", .once = true},
    {.name = "defaultmap", .id = CLAUSE_DEFAULTMAP, .args = ARGS_WORD, .on = OMP_TARGET,
     .words = "alloc to from tofrom firstprivate none default present scalar aggregate pointer all"},
    {.name = "if", .id = CLAUSE_IF, .args = ARGS_EXPRESSION, .on = OMP_DEVICE | OMP_TEAMS | OMP_PARALLEL | OMP_SIMD | TASKING,
     .modifiers = "target data enter exit update teams parallel simd task taskloop"},
    {.name = "device", .id = CLAUSE_DEVICE, .args = ARGS_EXPRESSION, .on = OMP_DEVICE | FOREIGN, .modifiers = "device_num ancestor", .once = true},
    {.name = "nowait", .id = CLAUSE_NOWAIT, .args = ARGS_EXPRESSION, .on = DEFERRABLE | FOREIGN, .optional = true},
    {.name = "nowait", .id = CLAUSE_NOWAIT, .on = OMP_FOR | OMP_SECTIONS | OMP_SINGLE | OMP_SCOPE | OMP_TASKWAIT},
    {.name = "depend", .id = CLAUSE_DEPEND, .args = ARGS_VARIABLES, .on = OMP_DEVICE | FOREIGN | OMP_TASK | OMP_TASKWAIT,
     .modifiers = "in out inout mutexinoutset inoutset depobj iterator"},
    {.name = "num_teams", .id = CLAUSE_GANG_COUNT, .args = ARGS_EXPRESSION, .on = OMP_TEAMS, .once = true},
    {.name = "thread_limit", .id = CLAUSE_THREAD_LIMIT, .args = ARGS_EXPRESSION, .on = OMP_TARGET | OMP_TEAMS, .once = true},
    {.name = "num_threads", .id = CLAUSE_THREAD_COUNT, .args = ARGS_EXPRESSION, .on = OMP_PARALLEL, .once = true},
    {.name = "collapse", .id = CLAUSE_COLLAPSE, .args = ARGS_CONSTANT, .on = OMP_LOOPS, .once = true},
    {.name = "schedule", .id = CLAUSE_SCHEDULE, .args = ARGS_WORD, .on = OMP_FOR, .modifiers = "monotonic nonmonotonic simd",
     .words = "static dynamic guided auto runtime", .once = true},
    {.name = "dist_schedule", .id = CLAUSE_GANG_SCHEDULE, .args = ARGS_WORD, .on = OMP_DISTRIBUTE, .words = "static", .once = true},
    {.name = "ordered", .id = CLAUSE_ORDERED, .on = OMP_FOR},
    {.name = "safelen", .id = CLAUSE_SAFELEN, .args = ARGS_CONSTANT, .on = OMP_SIMD, .once = true},
    {.name = "bind", .id = CLAUSE_BIND, .args = ARGS_WORD, .on = OMP_LOOP, .words = "teams parallel thread", .once = true},
    {.name = "filter", .id = CLAUSE_FILTER, .args = ARGS_EXPRESSION, .on = OMP_MASKED, .once = true},
    {.name = "final", .id = CLAUSE_FINAL, .args = ARGS_EXPRESSION, .on = TASKING, .once = true},
    {.name = "read", .id = CLAUSE_READ, .on = OMP_ATOMIC},
    {.name = "write", .id = CLAUSE_WRITE, .on = OMP_ATOMIC},
    {.name = "update", .id = CLAUSE_HINT, .on = OMP_ATOMIC},
    {.name = "capture", .id = CLAUSE_CAPTURE, .on = OMP_ATOMIC},
    {.name = "compare", .id = CLAUSE_COMPARE, .on = OMP_ATOMIC},
    ORDERING("seq_cst"), ORDERING("acq_rel"), ORDERING("release"), ORDERING("acquire"),
    {.name = "allocate", .id = CLAUSE_ALLOCATE, .args = ARGS_UNREAD, .on = PRIVATISING | OMP_TASKGROUP},
    {.name = "uses_allocators", .id = CLAUSE_ALLOCATORS, .args = ARGS_UNREAD, .on = OMP_TARGET},
    {.name = "align", .id = CLAUSE_ALIGN, .args = ARGS_CONSTANT, .on = OMP_ALLOCATE, .once = true},
    PROMISE("allocator", OMP_ALLOCATE), PROMISE("relaxed", OMP_ATOMIC), PROMISE("weak", OMP_ATOMIC), PROMISE("fail", OMP_ATOMIC),
    PROMISE("hint", OMP_ATOMIC | OMP_CRITICAL), PROMISE("proc_bind", OMP_PARALLEL),
    PROMISE("order", OMP_LOOPS), PROMISE("simdlen", OMP_SIMD), PROMISE("aligned", OMP_SIMD), PROMISE("nontemporal", OMP_SIMD),
    PROMISE("untied", TASKING), PROMISE("mergeable", TASKING), PROMISE("priority", TASKING), PROMISE("affinity", OMP_TASK),
    PROMISE("grainsize", OMP_TASKLOOP), PROMISE("num_tasks", OMP_TASKLOOP), PROMISE("nogroup", OMP_TASKLOOP),
    PROMISE("threads", OMP_ORDERED), PROMISE("simd", OMP_ORDERED),
    {.name = "indirect", .id = CLAUSE_INDIRECT, .args = ARGS_UNREAD, .on = OMP_DECLARE_TARGET, .optional = true},
    PROMISE("sizes", OMP_TRANSFORM), PROMISE("full", OMP_TRANSFORM), PROMISE("partial", OMP_TRANSFORM),
    PROMISE("holds", OMP_NO_EFFECT), PROMISE("absent", OMP_NO_EFFECT), PROMISE("contains", OMP_NO_EFFECT),
    PROMISE("no_openmp", OMP_NO_EFFECT), PROMISE("no_openmp_routines", OMP_NO_EFFECT), PROMISE("no_parallelism", OMP_NO_EFFECT),
    PROMISE("unified_address", OMP_REQUIRES), PROMISE("dynamic_allocators", OMP_REQUIRES),
    {.name = "atomic_default_mem_order", .id = CLAUSE_ORDERING, .args = ARGS_UNREAD, .on = OMP_REQUIRES},
    {.name = "unified_shared_memory", .id = CLAUSE_UNIFIED_MEMORY, .on = OMP_REQUIRES},
    {.name = "reverse_offload", .id = CLAUSE_UNSUPPORTED, .on = OMP_REQUIRES},
    {.name = "self_maps", .id = CLAUSE_UNIFIED_MEMORY, .on = OMP_REQUIRES},
    {.name = "detach", .id = CLAUSE_DETACH, .args = ARGS_VARIABLES, .on = OMP_TASK, .once = true},
    {.name = "nogroup", .id = CLAUSE_NO_GROUP, .on = OMP_DATA},
    {.name = "inclusive", .id = CLAUSE_HINT, .args = ARGS_VARIABLES, .on = OMP_SCAN},
    {.name = "exclusive", .id = CLAUSE_EXCLUSIVE, .args = ARGS_VARIABLES, .on = OMP_SCAN},
    {.name = "induction", .id = CLAUSE_INDUCTION, .args = ARGS_REDUCTION, .on = OMP_LOOPS & ~OMP_LOOP},
    {.name = "permutation", .id = CLAUSE_PERMUTATION, .args = ARGS_EXPRESSIONS, .on = OMP_INTERCHANGE, .once = true},
    {.name = "at", .id = CLAUSE_AT, .args = ARGS_WORD, .on = OMP_ERROR, .words = "compilation execution", .once = true},
    {.name = "severity", .id = CLAUSE_SEVERITY, .args = ARGS_WORD, .on = OMP_ERROR, .words = "fatal warning", .once = true},
    {.name = "message", .id = CLAUSE_MESSAGE, .args = ARGS_EXPRESSION, .on = OMP_ERROR, .once = true},
    {.name = "novariants", .id = CLAUSE_NO_VARIANTS, .args = ARGS_EXPRESSION, .on = OMP_DISPATCH, .once = true},
    {.name = "nocontext", .id = CLAUSE_NO_CONTEXT, .args = ARGS_EXPRESSION, .on = OMP_DISPATCH, .once = true},
    {.name = "init", .id = CLAUSE_INTEROP, .args = ARGS_VARIABLES, .on = OMP_INTEROP, .modifiers = "target targetsync prefer_type"},
    {.name = "use", .id = CLAUSE_INTEROP, .args = ARGS_VARIABLES, .on = OMP_INTEROP},
    {.name = "destroy", .id = CLAUSE_INTEROP, .args = ARGS_VARIABLES, .on = OMP_INTEROP},
    PROMISE("safesync", OMP_PARALLEL),
    {.name = "copyin", .id = CLAUSE_UNSUPPORTED, .on = OMP_PARALLEL},
    {0},
};

static const struct clause_spec named = {.name = "name", .id = CLAUSE_NAME, .args = ARGS_NAMES, .optional = true};
static const struct clause_spec resident = {.name = "enter", .id = CLAUSE_RESIDENT, .args = ARGS_NAMES, .optional = true};
static const struct clause_spec listed = {.name = "list", .id = CLAUSE_NAME, .args = ARGS_VARIABLES, .optional = true};

#define WORKSHARING (OMP_FOR | OMP_LOOP | OMP_SECTIONS | OMP_MASKED)
#define HOST_ONLY(spelling, alone) {.name = (spelling), .leaves = OMP_HOST_ONLY, .stands_alone = (alone)}

/* A name stands before those that are its prefixes. */
static const struct directive_spec directives[] = {
    {.name = "target data", .leaves = OMP_DATA},
    {.name = "target enter data", .leaves = OMP_ENTER, .stands_alone = true},
    {.name = "target exit data", .leaves = OMP_EXIT, .stands_alone = true},
    {.name = "target update", .leaves = OMP_UPDATE, .stands_alone = true},
    {.name = "target", .leaves = OMP_TARGET, .then = OMP_TEAMS | OMP_PARALLEL | OMP_SIMD | OMP_LOOP},
    {.name = "teams", .leaves = OMP_TEAMS, .then = OMP_DISTRIBUTE | OMP_LOOP},
    {.name = "distribute", .leaves = OMP_DISTRIBUTE, .then = OMP_PARALLEL | OMP_SIMD},
    {.name = "parallel", .leaves = OMP_PARALLEL, .then = WORKSHARING},
    {.name = "for", .leaves = OMP_FOR, .then = OMP_SIMD},
    {.name = "simd", .leaves = OMP_SIMD},
    {.name = "loop", .leaves = OMP_LOOP},
    {.name = "sections", .leaves = OMP_SECTIONS},
    {.name = "section", .leaves = OMP_SECTION, .stands_alone = true},
    {.name = "single", .leaves = OMP_SINGLE},
    {.name = "master", .leaves = OMP_MASKED, .then = OMP_TASKLOOP},
    {.name = "masked", .leaves = OMP_MASKED, .then = OMP_TASKLOOP},
    {.name = "critical", .leaves = OMP_CRITICAL, .argument = &named},
    {.name = "barrier", .leaves = OMP_BARRIER, .stands_alone = true},
    {.name = "atomic", .leaves = OMP_ATOMIC},
    {.name = "task", .leaves = OMP_TASK},
    {.name = "taskloop", .leaves = OMP_TASKLOOP, .then = OMP_SIMD},
    {.name = "taskgroup", .leaves = OMP_TASKGROUP},
    {.name = "taskwait", .leaves = OMP_TASKWAIT, .stands_alone = true},
    {.name = "taskyield", .leaves = OMP_NO_EFFECT, .stands_alone = true},
    {.name = "flush", .leaves = OMP_FLUSH, .stands_alone = true, .argument = &listed},
    {.name = "ordered", .leaves = OMP_ORDERED},
    {.name = "scope", .leaves = OMP_SCOPE},
    {.name = "nothing", .leaves = OMP_NO_EFFECT, .stands_alone = true},
    {.name = "assume", .leaves = OMP_NO_EFFECT},
    {.name = "tile", .leaves = OMP_TRANSFORM},
    {.name = "unroll", .leaves = OMP_TRANSFORM},
    {.name = "reverse", .leaves = OMP_REVERSE},
    {.name = "interchange", .leaves = OMP_INTERCHANGE},
    {.name = "scan", .leaves = OMP_SCAN, .stands_alone = true},
    {.name = "error", .leaves = OMP_ERROR, .stands_alone = true},
    {.name = "dispatch", .leaves = OMP_DISPATCH},
    {.name = "interop", .leaves = OMP_INTEROP, .stands_alone = true},
    {.name = "taskgraph", .leaves = OMP_TASKGROUP},
    {.name = "groupprivate", .leaves = OMP_GROUP_PRIVATE, .stands_alone = true, .argument = &listed},
    {.name = "allocate", .leaves = OMP_ALLOCATE, .stands_alone = true, .argument = &listed},
    {.name = "declare target", .leaves = OMP_DECLARE_TARGET, .stands_alone = true, .argument = &resident},
    {.name = "begin declare target", .leaves = OMP_DECLARE_TARGET, .stands_alone = true},
    {.name = "end declare target", .leaves = OMP_END_DECLARE_TARGET, .stands_alone = true},
    {.name = "declare reduction", .leaves = OMP_DECLARE_REDUCTION, .stands_alone = true},
    {.name = "declare mapper", .leaves = OMP_DECLARE_MAPPER, .stands_alone = true},
    {.name = "declare variant", .leaves = OMP_DECLARE_VARIANT, .stands_alone = true},
    {.name = "requires", .leaves = OMP_REQUIRES, .stands_alone = true},
    {.name = "metadirective", .leaves = OMP_METADIRECTIVE},
    {.name = "begin metadirective", .leaves = OMP_METADIRECTIVE},
    {.name = "end metadirective", .leaves = OMP_METADIRECTIVE, .stands_alone = true},
    HOST_ONLY("declare simd", true), HOST_ONLY("threadprivate", true), HOST_ONLY("cancel", true),
    HOST_ONLY("cancellation point", true), HOST_ONLY("depobj", true),
    HOST_ONLY("assumes", true), HOST_ONLY("begin assumes", true), HOST_ONLY("end assumes", true),
    HOST_ONLY("begin declare variant", true), HOST_ONLY("end declare variant", true),
    {0},
};
// clang-format on

const struct dialect openmp_dialect = {"omp", "OpenMP", directives, clauses};
