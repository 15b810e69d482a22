/* kernels.c: makes a grid of each __global__ function, with a form for each kind of device. */
#include "c/diagnostic.h"
#include "c/parse.h"
#include "check/check.h"
#include "cpu/block/block.h"
#include "dialects/cuda/cuda.h"
#include "dialects/cuda/inline.h"
#include "ir/tree.h"
#include "ir/usage.h"
#include "normalise/normalise.h"

#include <string.h>

enum { MOST_STATIC_SHARED_BYTES = 48 << 10 };

static const char *const axis_names[AXES] = {"x", "y", "z"};

static struct expr *captured(const struct grid *grid, int number)
{
    return use(grid->kernel.captures.items[number].symbol);
}

static void capture(struct grid *grid, struct symbol *variable)
{
    LIST_PUSH(grid->kernel.captures, (struct capture){.symbol = variable, .kind = CAPTURE_VALUE});
}

static void capture_arguments(struct grid *grid)
{
    const struct token *at = grid->function->token;
    for (int i = 0; i < FERRY_GRID_PARAMETERS; i++)
        capture(grid, new_variable(i < FERRY_FIRST_BLOCK ? "extent" : "blocks",
                                   type_basic(i < FERRY_FIRST_BLOCK ? TYPE_UINT : TYPE_LONG), at));
    LIST_EACH(parameter, grid->function->function->parameters)
        capture(grid, *parameter);
}

/* Declares the three indices that `number` stands for, within the extents that start at this capture. */
static void split_number(const struct grid *grid, struct stmt *block, struct expr *number, int extents,
                         struct expr *indices[AXES])
{
    for (int axis = 0; axis < AXES; axis++) {
        struct expr *extent = captured(grid, extents + axis);
        struct expr *index = axis + 1 < AXES ? build_binary(OP_REMAINDER, clone_expr(number), extent) : number;
        indices[axis] = use(append_variable(block, axis_names[axis], build_conversion(index, type_basic(TYPE_UINT))));
        number = build_binary(OP_DIVIDE, clone_expr(number), clone_expr(extent));
    }
}

static struct target target_for(const struct grid *grid, int kind)
{
    struct target target = {.kind = kind};
    for (int axis = 0; axis < AXES; axis++) {
        target.names[NAME_BLOCK_SIZE][axis] = captured(grid, FERRY_BLOCK_EXTENTS + axis);
        target.names[NAME_GRID_SIZE][axis] = captured(grid, FERRY_GRID_EXTENTS + axis);
    }
    return target;
}

/* Each thread changes a copy of its own. */
static struct thread_code thread_code_for(struct module *module, const struct grid *grid, const struct target *target)
{
    struct function *function = grid->function->function;
    struct thread_code code = inline_kernel(module, function, target);
    struct stmt *block = new_stmt(STMT_BLOCK, code.body->first);
    usage uses = usage_of(code.body);
    LIST_EACH(parameter, function->parameters)
        if (may_change(uses, *parameter))
            rename_variable(code.body, *parameter, append_variable(block, (*parameter)->name, use(*parameter)));
    append(block, code.body);
    code.body = block;
    simplify_for_gpu(code.body);
    return code;
}

static struct stmt *forked(const struct thread_code *code, struct stmt *body)
{
    struct stmt *form = new_stmt(STMT_BLOCK, body->first), *fork = new_construct(CONSTRUCT_FORK, body, body->first);
    fork->construct->forks = true;
    LIST_EACH(shared, code->shared)
        append(form, new_declaration(*shared, NULL));
    append(form, fork);
    return form;
}

static void lower_for_cuda(struct module *module, struct grid *grid)
{
    static const char *const names[BUILT_IN_NAMES] = {"threadIdx", "blockIdx", "blockDim", "gridDim"};
    struct target target = {.kind = TARGET_CUDA};
    for (int name = 0; name < BUILT_IN_NAMES; name++)
        for (int axis = 0; axis < AXES; axis++)
            target.names[name][axis] = build_external(arena_format("%s.%s", names[name], axis_names[axis]),
                                                      type_basic(TYPE_UINT), grid->function->token);
    struct thread_code code = thread_code_for(module, grid, &target);
    LIST_EACH(shared, code.shared)
        grid->shared_bytes += type_size((*shared)->type);
    if (grid->shared_bytes > MOST_STATIC_SHARED_BYTES)
        error_at(grid->function->token, "'%s' declares %ld bytes of shared memory, and a block has %d",
                 grid->function->name, grid->shared_bytes, MOST_STATIC_SHARED_BYTES);
    grid->gpu[FERRY_CUDA] = forked(&code, code.body);
}

/* The launch has one dimension, so that it can be cut into batches of blocks, and those into slices of threads. */
static void lower_for_opencl(struct module *module, struct grid *grid)
{
    const struct token *at = grid->function->token;
    struct target target = target_for(grid, TARGET_OPENCL);
    struct stmt *body = new_stmt(STMT_BLOCK, at);
    struct expr *in_slice = build_conversion(build_intrinsic(INTRINSIC_GPU_THREAD, at), type_basic(TYPE_UINT));
    split_number(grid, body, fold(OP_ADD, captured(grid, FERRY_FIRST_THREAD), in_slice), FERRY_BLOCK_EXTENTS,
                 target.names[NAME_THREAD]);
    split_number(grid, body, fold(OP_ADD, captured(grid, FERRY_FIRST_BLOCK), build_intrinsic(INTRINSIC_GPU_BLOCK, at)),
                 FERRY_GRID_EXTENTS, target.names[NAME_BLOCK]);
    struct thread_code code = thread_code_for(module, grid, &target);
    append(body, code.body);
    remove_returns(body, NULL);
    grid->gpu[FERRY_OPENCL] = forked(&code, body);
}

static struct expr *share_of_blocks(const struct grid *grid, int gangs_later)
{
    const struct token *at = grid->function->token;
    expr_list arguments = EXPRS(captured(grid, FERRY_BLOCKS),
                                fold(OP_ADD, build_intrinsic(INTRINSIC_GANG, at), build_long(gangs_later, at)),
                                build_intrinsic(INTRINSIC_GANGS, at));
    return fold(OP_ADD, captured(grid, FERRY_FIRST_BLOCK), build_intrinsic_call(INTRINSIC_SHARE, LONG_TYPE, arguments));
}

/* A thread that has returned does not count at a barrier, but one that merely passes it by does. So only the returns
 * after the last barrier go. */
static void remove_last_returns(struct stmt *block)
{
    int first = block->children.count;
    while (first > 0 && !holds_construct(block->children.items[first - 1], 1U << CONSTRUCT_BARRIER))
        first--;
    struct stmt *last = block_from(block, first);
    if (!last->children.count && first && block->children.items[first - 1]->kind == STMT_BLOCK)
        remove_last_returns(block->children.items[first - 1]);
    remove_returns(last, NULL);
    block->children.count = first;
    LIST_EACH(stmt, last->children)
        append(block, *stmt);
}

/* A gang runs a range of blocks, one after another. */
static void lower_for_cpu(struct module *module, struct grid *grid)
{
    const struct token *at = grid->function->token;
    struct target target = target_for(grid, TARGET_CPU);
    struct stmt *form = new_stmt(STMT_BLOCK, at), *each = new_stmt(STMT_BLOCK, at);
    struct symbol *number = new_variable("block", LONG_TYPE, at);
    struct block_schedule block = {.options = module->options, .gang = form};
    split_number(grid, each, use(number), FERRY_GRID_EXTENTS, target.names[NAME_BLOCK]);
    for (int axis = 0; axis < AXES; axis++) {
        block.thread[axis] = new_variable(axis_names[axis], INT_TYPE, at);
        block.extents[axis] = target.names[NAME_BLOCK_SIZE][axis];
        target.names[NAME_THREAD][axis] = build_conversion(use(block.thread[axis]), type_basic(TYPE_UINT));
    }
    block.code = thread_code_for(module, grid, &target);
    if (!block.code.has_labels)
        remove_last_returns(block.code.body);
    append(each, schedule_block(&block));
    grid->wrapping_element_bytes = block.wrapping_element_bytes;
    struct expr *end = append_value(form, "end", share_of_blocks(grid, 1));
    struct stmt *blocks = new_counted_loop(number, share_of_blocks(grid, 0), end, NULL, each);
    if (module->options->checks_mappings)
        mark_plain_loop(blocks);
    append(form, blocks);
    grid->kernel.cpu = (struct kernel_form){.body = form, .flags = FERRY_KERNEL_LOOP | FERRY_KERNEL_UNEVEN};
    grid->kernel.widest_cpu = module->options->optimization < 2 ? FERRY_CPU_BASELINE : FERRY_CPU_AVX2;
}

static void lower_kernel(struct module *module, struct symbol *function)
{
    struct grid *grid = NEW(struct grid, .function = function);
    grid->kernel.name = arena_format("%s_%d_%s", function->name, function->function->open_brace->line, module->id);
    grid->kernel.token = function->function->open_brace;
    capture_arguments(grid);
    int errors = error_count();
    lower_for_cuda(module, grid);
    if (error_count() > errors)
        return;
    lower_for_opencl(module, grid);
    lower_for_cpu(module, grid);
    LIST_PUSH(module->grids, grid);
    LIST_PUSH(module->grid_bodies, grid->gpu[FERRY_CUDA]);
    LIST_PUSH(module->grid_bodies, grid->gpu[FERRY_OPENCL]);
    LIST_PUSH(module->grid_bodies, grid->kernel.cpu.body);
}

/* Device code is what the host keeps in an `if` that never holds. */
static void unwrap_body(struct module *module, struct function *function)
{
    const struct stmt *body = parse_function_body(module->unit, function);
    struct stmt *first = body->children.count ? body->children.items[0] : NULL;
    if (first && first->kind == STMT_IF && token_is(first->expr->first, DEVICE_CODE_MARK))
        function->body = first->body;
}

static void mark_symbol(struct module *module, struct symbol *symbol)
{
    bool is_users = !symbol->token->file->is_system;
    if (symbol->spaces & IS_PRIMITIVE) {
        facts_of(symbol)->spelling = symbol->name;
    } else if (is_users && symbol->function && (symbol->spaces & (IS_KERNEL | FOR_DEVICE))) {
        unwrap_body(module, symbol->function);
    } else if (is_users && symbol->kind == SYMBOL_VARIABLE && !(symbol->spaces & (FOR_BLOCK | IS_MANAGED))) {
        facts_of(symbol)->is_resident = true;
        symbols_add(&module->globals, symbol);
    }
}

void lower_grids(struct module *module)
{
    if (!module->options->cuda)
        return;
    symbol_list marked = {0};
    LIST_EACH(declaration, module->unit->declarations)
        if (declaration->symbol->spaces)
            symbols_add(&marked, declaration->symbol);
    LIST_EACH(symbol, marked)
        mark_symbol(module, *symbol);
    LIST_EACH(entry, marked) {
        struct symbol *symbol = *entry;
        if (symbol->function && (symbol->spaces & IS_KERNEL))
            lower_kernel(module, symbol);
        else if (symbol->function && symbol->linkage == LINKAGE_EXTERNAL && (symbol->spaces & FOR_DEVICE) &&
                 !needs_block(module, symbol))
            LIST_PUSH(module->exports, symbol);
    }
}
