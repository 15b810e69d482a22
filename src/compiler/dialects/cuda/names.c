/* names.c: the variables that mean something special in a kernel. Off CUDA, the indices become variables, and the
 * extents arguments. Each kernel gets its own instance of the shared variables, which leave its code.
 *
 *     __shared__ int s[64]; s[threadIdx.x] = blockDim.x * WIDTH;
 * becomes, with `const int WIDTH = 4`,
 *     s[(unsigned)x] = extent * 4;
 */
#include "c/diagnostic.h"
#include "dialects/cuda/kernel.h"

#include <string.h>

enum { NAME_THREAD, NAME_BLOCK, NAME_BLOCK_SIZE, NAME_GRID_SIZE, BUILT_IN_NAMES };
enum { MOST_STATIC_SHARED_BYTES = 48 << 10 };

static const char *const names[BUILT_IN_NAMES] = {"threadIdx", "blockIdx", "blockDim", "gridDim"};
static const char *const axis_names[AXES] = {"x", "y", "z"};

struct resolver {
    struct thread_code *code;
    struct expr *values[BUILT_IN_NAMES][AXES];
    symbol_list originals; /* of code->shared */
};

static int built_in_name(const struct expr *expr)
{
    for (int i = 0; expr->kind == EXPR_NAME && i < BUILT_IN_NAMES; i++)
        if (!strcmp(expr->symbol->name, names[i]) && is_library_symbol(expr->symbol))
            return i;
    return -1;
}

bool is_thread_index(const struct expr *expr)
{
    return built_in_name(expr) == NAME_THREAD;
}

static bool is_shared(const struct expr *expr)
{
    return expr->kind == EXPR_NAME && (expr->symbol->spaces & FOR_BLOCK);
}

static void refuse_size(const struct symbol *shared)
{
    error_at(shared->token, "the size of '%s' must be a constant; or declare it 'extern', with no size", shared->name);
}

static struct symbol *instance_of(struct resolver *r, struct symbol *shared)
{
    for (int i = 0; i < r->originals.count; i++)
        if (r->originals.items[i] == shared)
            return r->code->shared.items[i];
    if (!type_is_complete(shared->type))
        refuse_size(shared);
    struct symbol *instance = new_variable(shared->name, shared->type, shared->token);
    instance->type = shared->type;
    instance->spaces = FOR_BLOCK;
    instance->alignment = shared->alignment;
    LIST_PUSH(r->originals, shared);
    LIST_PUSH(r->code->shared, instance);
    return instance;
}

static struct expr *whole_built_in(const struct resolver *r, const struct expr *name)
{
    struct initializer *value = NEW(struct initializer, .value = NULL);
    for (int axis = 0; axis < AXES; axis++)
        LIST_PUSH(value->parts, NEW(struct initializer, .value = clone_expr(r->values[built_in_name(name)][axis]),
                                    .member = &name->type->record->members.items[axis]));
    return NEW(struct expr, .kind = EXPR_COMPOUND, .type = type_unqualified(name->type), .first = name->first,
               .last = name->last, .initializer = value);
}

/* The launch's shared bytes follow all else that the block has. */
static struct expr *dynamic_shared(const struct resolver *r, const struct type *pointer, const struct token *at)
{
    enum intrinsic start = r->code->target == GRID_ON_CUDA ? INTRINSIC_DYNAMIC_SHARED : INTRINSIC_GANG_SCRATCH;
    return build_conversion(build_intrinsic(start, at), pointer);
}

static bool is_known_constant(const struct expr *expr)
{
    const struct symbol *variable = expr->kind == EXPR_NAME ? expr->symbol : NULL;
    return variable && variable->type->qualifiers == QUALIFIER_CONST && type_is_arithmetic(variable->type) &&
           variable->initializer && variable->initializer->value && !variable->spaces &&
           !expr_mentions(variable->initializer->value, variable);
}

static bool resolve_expr(struct expr *expr, void *context)
{
    struct resolver *r = context;
    const struct expr *operand = expr->operands.count ? expr->operands.items[0] : NULL;
    if (operand && expr->kind == EXPR_MEMBER && built_in_name(operand) >= 0) {
        *expr = *clone_expr(r->values[built_in_name(operand)][expr->member->name[0] - 'x']);
    } else if (built_in_name(expr) >= 0) {
        *expr = *whole_built_in(r, expr);
    } else if (operand && is_decay(expr) && is_shared(operand) && !operand->symbol->is_defined) {
        *expr = *dynamic_shared(r, expr->type, expr->first);
    } else if (is_shared(expr)) {
        *expr = expr->symbol->is_defined ? *build_name(instance_of(r, expr->symbol), expr->first)
                                         : *build_dereference(dynamic_shared(r, type_pointer(expr->type), expr->first));
    } else if (is_known_constant(expr)) {
        *expr = *clone_expr(expr->symbol->initializer->value);
        return resolve_expr(expr, r);
    }
    return !(operand && expr->kind == EXPR_ADDRESS && is_known_constant(operand));
}

static bool resolve_stmt(struct stmt *stmt, void *context)
{
    (void)context;
    if (stmt->kind != STMT_DECLARATION || !(stmt->symbol->spaces & FOR_BLOCK))
        return true;
    if (stmt->initializer || stmt->symbol->initializer)
        error_at(stmt->symbol->token, "a __shared__ variable cannot have an initializer");
    if (type_is_variably_modified(stmt->symbol->type))
        refuse_size(stmt->symbol);
    *stmt = *new_stmt(STMT_EMPTY, stmt->first);
    return false;
}

static void choose_values(struct resolver *r, const struct grid *grid, int axis)
{
    const struct token *at = grid->function->token;
    const struct type *type = type_basic(TYPE_UINT);
    struct thread_code *code = r->code;
    if (code->target == GRID_ON_CUDA) {
        for (int name = 0; name < BUILT_IN_NAMES; name++)
            r->values[name][axis] = build_external(arena_format("%s.%s", names[name], axis_names[axis]), type, at);
        return;
    }
    code->thread[axis] = new_variable(axis_names[axis], INT_TYPE, at);
    code->block[axis] = new_variable(arena_format("block_%s", axis_names[axis]), type, at);
    code->extents[axis] = build_conversion(grid_argument(grid, FERRY_BLOCK_EXTENTS + axis), INT_TYPE);
    r->values[NAME_THREAD][axis] = build_conversion(use(code->thread[axis]), type);
    r->values[NAME_BLOCK][axis] = use(code->block[axis]);
    r->values[NAME_BLOCK_SIZE][axis] = grid_argument(grid, FERRY_BLOCK_EXTENTS + axis);
    r->values[NAME_GRID_SIZE][axis] = grid_argument(grid, FERRY_GRID_EXTENTS + axis);
}

static void count_shared_bytes(struct grid *grid)
{
    LIST_EACH(shared, grid->codes[GRID_ON_CUDA].shared)
        grid->shared_bytes += type_size((*shared)->type);
    if (grid->shared_bytes > MOST_STATIC_SHARED_BYTES)
        error_at(grid->function->token, "'%s' declares %ld bytes of shared memory, and a block has %d",
                 grid->function->name, grid->shared_bytes, MOST_STATIC_SHARED_BYTES);
}

void resolve_built_ins(struct module *module)
{
    LIST_EACH(grid, module->grids) {
        for (int target = 0; target < GRID_TARGETS; target++) {
            struct resolver r = {.code = &(*grid)->codes[target]};
            for (int axis = 0; axis < AXES; axis++)
                choose_values(&r, *grid, axis);
            visit_stmt(r.code->body, &(struct visitor){resolve_stmt, resolve_expr, &r});
        }
        count_shared_bytes(*grid);
    }
}

struct search {
    struct module *module;
    symbol_list seen;
    bool found;
};

static void search_function(struct search *search, struct symbol *function);

static bool find_block_use(struct expr *expr, void *context)
{
    struct search *search = context;
    search->found |= built_in_name(expr) >= 0 || is_shared(expr);
    if (expr->kind == EXPR_NAME && expr->symbol->kind == SYMBOL_FUNCTION)
        search_function(search, expr->symbol);
    return !search->found;
}

static void search_function(struct search *search, struct symbol *function)
{
    search->found |= !strcmp(function->name, "__syncthreads") || !strcmp(function->name, "__syncwarp");
    if (!function->function || is_library_symbol(function) || symbols_include(search->seen, function))
        return;
    LIST_PUSH(search->seen, function);
    visit_stmt(search->module->lower_function(search->module, function->function),
               &(struct visitor){.expr = find_block_use, .context = search});
}

bool needs_block(struct module *module, struct symbol *function)
{
    struct search search = {.module = module};
    search_function(&search, function);
    return search.found;
}
