/* placement.c: memory placement on a GPU. Each variable gets a home, and is declared at the function's top.
 *
 *     int count; fork { int own; double table[n]; ... count ... }
 * gets the homes
 *     shared count; private own; thread scratch table, n * 8 bytes
 *
 * What a gang declares and its threads use goes to shared memory. Arrays that are large or of variable size go to
 * scratch, if the host can compute their size before the launch. OpenCL 1.2 has no generic pointers, so there whatever
 * has its address taken lives in global memory: the gang's scratch, or the thread's arena. CUDA does the same if the
 * address may reach another thread, for which it would name that thread's own memory. */
#include "gpu/bit_fields.h"
#include "gpu/escape.h"
#include "gpu/gpu.h"
#include "gpu/interleave.h"
#include "ir/grid.h"
#include "schedule/homes.h"

enum { ALL_SHARED = 20 << 10, LARGEST_PRIVATE = 2 << 10 };

struct gpu_placer {
    struct placer common;
    bool pointers_are_global; /* a variable whose address is taken must then be in global memory */
    long shared_bytes;
};

static void add_home(struct placer *p, struct symbol *variable, enum memory_space space)
{
    LIST_PUSH(p->function->homes, (struct home){variable, space, .alignment = variable->alignment});
}

static bool is_shared_by_threads(const struct placer *p, const struct local *local)
{
    return p->kernel && !local->in_fork &&
           (usage_find(p->used_in_forks, local->variable).symbol ||
            (usage_find(p->uses, local->variable).escapes && p->used_in_forks.count));
}

struct tree_search {
    const struct symbol *variable;
    bool in_fork, is_seen_by_others;
};

static bool find_mention(struct expr *expr, void *context)
{
    struct tree_search *search = context;
    search->is_seen_by_others |= search->in_fork && expr->kind == EXPR_NAME && expr->symbol == search->variable;
    return true;
}

static bool skip_trees(struct stmt *stmt, void *context)
{
    struct tree_search *search = context;
    if (!is_construct(stmt, CONSTRUCT_FORK) || search->in_fork)
        return !is_construct(stmt, CONSTRUCT_COMBINE) || !stmt->construct->operands.count;
    search->in_fork = true;
    visit_parts(stmt, &(struct visitor){skip_trees, find_mention, search});
    search->in_fork = false;
    return false;
}

/* The first thread adds the result of a tree to the gang's variable, which no other thread then needs. */
static bool is_only_combined(const struct placer *p, const struct symbol *variable)
{
    struct tree_search search = {.variable = variable};
    if (!type_is_scalar(variable->type) || usage_find(p->uses, variable).escapes)
        return false;
    visit_stmt(p->function->body, &(struct visitor){skip_trees, find_mention, &search});
    return !search.is_seen_by_others;
}

static void place_in_any_scratch(struct placer *p, const struct local *local)
{
    if (!place_in_scratch(p, local->variable, local->in_fork ? SPACE_THREAD_SCRATCH : SPACE_GANG_SCRATCH))
        set_obstacle(p->function, local->variable->token, "an array whose size is not known at the launch");
}

/* In CUDA, a hand-written kernel's variables are where its author put them. */
static void place_as_written(struct placer *p, const struct local *local)
{
    struct symbol *variable = local->variable;
    long alignment = variable->alignment > SLOT_ALIGNMENT ? variable->alignment : SLOT_ALIGNMENT;
    if (is_shared_by_threads(p, local))
        LIST_PUSH(p->function->homes, (struct home){variable, SPACE_SHARED, .alignment = alignment});
    else if (type_has_variable_size(variable->type))
        place_in_any_scratch(p, local);
    else
        add_home(p, variable, SPACE_PRIVATE);
}

static void place_local(struct gpu_placer *gpu, const struct local *local)
{
    struct placer *p = &gpu->common;
    struct symbol *variable = local->variable;
    long size = type_size(variable->type);
    bool needs_global = gpu->pointers_are_global && usage_find(p->uses, variable).escapes;
    bool is_gangs = is_shared_by_threads(p, local) && !is_only_combined(p, variable), is_large = size > LARGEST_PRIVATE;
    if (is_gangs && !needs_global && size && gpu->shared_bytes + size <= ALL_SHARED) {
        gpu->shared_bytes += size + SLOT_ALIGNMENT;
        add_home(p, variable, SPACE_SHARED);
    } else if (is_gangs || type_has_variable_size(variable->type) || (p->kernel && is_large)) {
        int earlier = p->function->homes.count;
        place_in_any_scratch(p, local);
        if (local->in_fork && p->function->homes.count > earlier)
            interleave(p, &p->function->homes.items[earlier]);
    } else if (needs_global || is_large) {
        LIST_PUSH(p->function->homes, slot_for(variable, SPACE_ARENA, build_long(size, variable->token)));
    } else {
        add_home(p, variable, SPACE_PRIVATE);
    }
}

/* The registers of a thread must leave room for a team of the size that the kernel asks for. */
static int most_threads(const struct kernel *kernel)
{
    enum { ALWAYS_POSSIBLE = 256 };
    long count;
    if (!constant_integer(kernel->region->threads ? kernel->region->threads : kernel->fork_threads, &count) ||
        count <= 0 || count > MOST_BLOCK_THREADS)
        return MOST_BLOCK_THREADS;
    return count > ALWAYS_POSSIBLE ? (int)count : 0;
}

static void place(struct device_function *function, const struct kernel *kernel, int language)
{
    simplify_for_gpu(function->body);
    expand_bit_fields(function->body);
    struct gpu_placer gpu = {.common = start_placing(function, kernel)};
    if (kernel && (kernel->gpu.flags & FERRY_KERNEL_EXACT_THREADS))
        function->most_threads = most_threads(kernel);
    bool is_native = is_native_kernel(kernel, language);
    gpu.pointers_are_global = language == FERRY_OPENCL || (!is_native && may_publish_addresses(function->body));
    LIST_EACH(local, gpu.common.locals)
        if (is_native)
            place_as_written(&gpu.common, *local);
        else
            place_local(&gpu, *local);
}

void place_for_gpu(struct module *module)
{
    for (int language = 0; language < FERRY_GPU_LANGUAGES; language++)
        each_function(module, language, place);
}
