/* schedule.c: a gang runs a range of blocks, one after another.
 *
 *     shared variables, and arrays with an element for each thread;
 *     for (block = first; block < end; block++) { loops over its threads; the next block's indices }
 *
 * A later pass hands the loops over x to the vectoriser. */
#include "c/diagnostic.h"
#include "check/check.h"
#include "cpu/block/block.h"
#include "ir/loop.h"
#include "normalise/body.h"
#include "normalise/normalise.h"
#include "schedule/form.h"
#include "vectorise/vectorise.h"

void hoist_grid_entries(struct module *module)
{
    LIST_EACH(grid, module->grids) {
        hoist_to_entry(module->options, *grid, &(*grid)->codes[GRID_ON_CPU]);
        if (!(*grid)->usual.body)
            continue;
        hoist_to_entry(module->options, *grid, &(*grid)->usual);
        assume_sums_apart(*grid, &(*grid)->usual);
    }
}

/* One CPU thread has the block's memory to itself, and barriers already keep a warp's volatile accesses in order. */
static bool drop_volatile(struct expr *expr, void *context)
{
    (void)context;
    if (is_memory_place(expr) && (expr->type->qualifiers & QUALIFIER_VOLATILE) && is_block_memory(expr))
        expr->type = type_unqualified(expr->type);
    return true;
}

static void simplify_thread_code(const struct options *options, struct thread_code *code)
{
    split_thread_index(code);
    substitute_forward(&(struct body){.tree = code->body, .options = options});
    name_uniform_parts(options, code);
    if (options->optimization >= 2)
        unroll_trees(options, code);
}

void simplify_block_indices(struct module *module)
{
    LIST_EACH(grid, module->grids) {
        struct thread_code *code = &(*grid)->usual;
        if (!code->body || (*grid)->nest)
            continue;
        if (!code->waits)
            visit_stmt(code->body, &(struct visitor){.expr = drop_volatile});
        assume_usual_operands(*grid, code);
        assume_signed_indices(*grid, code);
        simplify_thread_code(module->options, code);
        if (code->has_whole_warps)
            settle_shuffles(code);
    }
}

void share_grid_strides(struct module *module)
{
    LIST_EACH(grid, module->grids) {
        share_strides(&(*grid)->codes[GRID_ON_CPU]);
        if ((*grid)->usual.body && !(*grid)->nest)
            share_strides(&(*grid)->usual);
    }
}

/* A thread that has returned does not count at a barrier, but one that merely passes it by does. So only the returns
 * after the last barrier become branches. */
static void remove_last_returns(struct stmt *block)
{
    int first = block->children.count;
    while (first > 0 && !holds_barrier(block->children.items[first - 1]))
        first--;
    struct stmt *last = block_from(block, first);
    if (!last->children.count && first && block->children.items[first - 1]->kind == STMT_BLOCK)
        remove_last_returns(block->children.items[first - 1]);
    remove_returns(last, NULL);
    block->children.count = first;
    LIST_EACH(stmt, last->children)
        append(block, *stmt);
}

static struct expr *share_of_blocks(const struct grid *grid, int gangs_later)
{
    const struct token *at = grid->function->token;
    struct expr *gang = fold(OP_ADD, build_intrinsic(INTRINSIC_GANG, at), build_long(gangs_later, at));
    expr_list arguments = EXPRS(grid_argument(grid, FERRY_BLOCKS), gang, build_intrinsic(INTRINSIC_GANGS, at));
    return fold(OP_ADD, grid_argument(grid, FERRY_FIRST_BLOCK),
                build_intrinsic_call(INTRINSIC_SHARE, LONG_TYPE, arguments));
}

/* Counting with carries spares each block its divisions. */
static struct stmt *step_to_next_block(const struct grid *grid, struct symbol *const indices[AXES], int axis)
{
    const struct token *at = grid->function->token;
    struct expr *step = build_update(OP_ADD, use(indices[axis]), build_integer(1, type_basic(TYPE_UINT), at));
    if (axis + 1 == AXES)
        return new_expression(step);
    struct stmt *carry = new_stmt(STMT_BLOCK, at);
    append(carry, new_expression(build_assign(use(indices[axis]), build_integer(0, INT_TYPE, at))));
    append(carry, step_to_next_block(grid, indices, axis + 1));
    return new_if(build_binary(OP_EQUAL, step, grid_argument(grid, FERRY_GRID_EXTENTS + axis)), carry, NULL);
}

static struct stmt *loop_over_blocks(struct module *module, struct grid *grid, struct thread_code *code)
{
    const struct token *at = grid->function->token;
    struct stmt *gang = new_stmt(STMT_BLOCK, at), *each = new_stmt(STMT_BLOCK, at);
    struct symbol *number = new_variable("block", LONG_TYPE, at);
    if (!holds_statement(code->body, STMT_LABEL))
        remove_last_returns(code->body);
    straighten_subscripts(code);
    append(each, loops_over_threads(module->options, code, gang));
    append(each, step_to_next_block(grid, code->block, 0));
    struct expr *first = append_value(gang, "first", share_of_blocks(grid, 0));
    declare_indices(grid, gang, clone_expr(first), FERRY_GRID_EXTENTS, code->block);
    struct expr *end = append_value(gang, "end", share_of_blocks(grid, 1));
    struct stmt *blocks = new_counted_loop(number, first, end, NULL, each);
    if (module->options->checks_mappings)
        mark_plain_loop(blocks);
    append(gang, blocks);
    return gang;
}

void schedule_blocks(struct module *module)
{
    LIST_EACH(entry, module->grids) {
        struct grid *grid = *entry;
        struct thread_code *usual = &grid->usual, *general = &grid->codes[GRID_ON_CPU];
        usual->is_vectorised = usual->body && !grid->nest;
        general->is_vectorised = !usual->body && !module->options->checks_mappings;
        struct stmt *form = new_stmt(STMT_BLOCK, grid->function->token), *blocks = block_from(general->entry, 0);
        append(blocks, loop_over_blocks(module, grid, general));
        LIST_EACH(shared, general->shared)
            append(form, new_declaration(*shared, NULL));
        append(form, blocks);
        grid->kernel.cpu = (struct kernel_form){.body = form, .flags = FERRY_KERNEL_LOOP | FERRY_KERNEL_UNEVEN};
        grid->kernel.cpu.flags |= general->waits ? FERRY_KERNEL_WAITS : 0;
        grid->kernel.widest_cpu = module->options->optimization < 2 ? FERRY_CPU_BASELINE : FERRY_CPU_AVX2;
        if (!usual->is_vectorised)
            continue;
        struct stmt *place = new_stmt(STMT_BLOCK, form->first);
        struct stmt *gang = with_private_sums(module->options, grid, usual, place);
        append(place, loop_over_blocks(module, grid, usual));
        add_usual_form(module->options, grid, usual->form = gang);
    }
}

void join_grid_nests(struct module *module)
{
    LIST_EACH(entry, module->grids) {
        struct grid *grid = *entry;
        const struct kernel *nest = grid->nest;
        if (!nest)
            continue;
        struct stmt *form = new_stmt(STMT_BLOCK, nest->token);
        LIST_EACH(parameter, nest->parameters)
            append(form, *parameter);
        append(form, nest->cpu.body);
        grid->kernel.cpu.flags = FERRY_KERNEL_LOOP | (nest->cpu.flags & FERRY_KERNEL_UNEVEN);
        grid->kernel.widest_cpu = nest->widest_cpu;
        add_usual_form(module->options, grid, form);
        grid->nest = NULL;
    }
}

/* A loop over a whole group counts from 0, so that its length shows. */
static void count_from_zero(struct stmt *loop)
{
    const struct token *at = loop->first;
    const struct stmt *start = loop->children.items[0];
    struct dimension row = {start->symbol, start->initializer->value, loop->expr->operands.items[1], build_long(1, at),
                            OP_LESS};
    struct stmt *body = loop->body;
    long count = 0;
    no_wrap_list assumed = {0};
    if (!constant_integer(row.first, &count) &&
        poly_gap(affine_form(NULL, row.bound, &assumed), affine_form(NULL, row.first, &assumed), &count)) {
        struct symbol *place = new_variable(row.index->name, INT_TYPE, at);
        replace_in_stmt(body, use(row.index), build_binary(OP_ADD, row.first, use(place)));
        row = (struct dimension){place, build_integer(0, INT_TYPE, at), build_integer(count, INT_TYPE, at), row.step,
                                 OP_LESS};
    }
    *loop = *dimension_as_loop(&row, body);
    loop->first = at;
}

/* All that a loop over threads does not declare is the block's memory, but for the gang's own sums. */
static void mark_thread_loop(const struct thread_code *code, struct stmt *loop)
{
    count_from_zero(loop);
    *loop = *mark_vector_loop(moved(loop), (private_list){0}, NULL);
    loop->construct->shares_all = true;
    LIST_EACH(tally, code->tallies)
        loop->construct->shares_all &= !stmt_mentions(loop, *tally);
}

static void vectorise_block(const struct options *options, struct grid *grid, struct thread_code *code)
{
    LIST_EACH(loop, code->warp_loops) {
        count_from_zero(*loop);
        bool is_vectorised = vectorise_warp(options, &grid->kernel, *loop);
        if (options->info)
            note_at((*loop)->first, is_vectorised
                                        ? "on a CPU, it runs a warp at a time, in vectors"
                                        : "on a CPU, the kernel is not vectorised: this cannot run in a warp's lanes");
        if (!is_vectorised) {
            *code->form = *new_stmt(STMT_EMPTY, code->form->first);
            *code->assumed = *build_integer(0, INT_TYPE, code->form->first);
            return;
        }
    }
    LIST_EACH(loop, code->thread_loops) {
        mark_thread_loop(code, *loop);
        vectorise_loops(options, &grid->kernel, *loop);
    }
}

void vectorise_blocks(struct module *module)
{
    LIST_EACH(grid, module->grids) {
        struct thread_code *code = (*grid)->usual.body ? &(*grid)->usual : &(*grid)->codes[GRID_ON_CPU];
        if (code->is_vectorised)
            vectorise_block(module->options, *grid, code);
    }
}

struct stmt *schedule_block(const struct options *options, struct thread_code *code, struct stmt *gang)
{
    LIST_EACH(used, usage_of(code->body))
        if (!used->is_declared && (used->is_written || used->escapes)) {
            used->symbol->spaces |= FOR_BLOCK;
            LIST_PUSH(code->shared, used->symbol);
        }
    code->is_vectorised = true;
    simplify_thread_code(options, code);
    share_strides(code);
    straighten_subscripts(code);
    struct stmt *loops = loops_over_threads(options, code, gang);
    LIST_EACH(loop, code->is_vectorised ? code->thread_loops : (stmt_list){0})
        mark_thread_loop(code, *loop);
    return loops;
}
