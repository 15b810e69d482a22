/* kernels.c: makes a grid of each __global__ function, and tells the module what else devices have. */
#include "c/parse.h"
#include "dialects/cuda/kernel.h"

thread_code_list emulated_codes(const struct module *module)
{
    thread_code_list codes = {0};
    LIST_EACH(grid, module->grids) {
        LIST_PUSH(codes, &(*grid)->codes[GRID_ON_OPENCL]);
        LIST_PUSH(codes, &(*grid)->codes[GRID_ON_CPU]);
    }
    return codes;
}

static void capture(struct grid *grid, struct symbol *variable)
{
    LIST_PUSH(grid->kernel.captures, (struct capture){.symbol = variable, .kind = CAPTURE_VALUE});
}

static void lower_kernel(struct module *module, struct symbol *function)
{
    struct grid *grid = NEW(struct grid, .function = function);
    grid->kernel.name = arena_format("%s_%d_%s", function->name, function->function->open_brace->line, module->id);
    grid->kernel.token = function->function->open_brace;
    grid->kernel.body = module->lower_function(module, function->function);
    for (int i = 0; i < FERRY_GRID_PARAMETERS; i++)
        capture(grid, new_variable(i < FERRY_FIRST_BLOCK ? "extent" : "blocks",
                                   type_basic(i < FERRY_FIRST_BLOCK ? TYPE_UINT : TYPE_LONG), function->token));
    LIST_EACH(parameter, function->function->parameters)
        capture(grid, *parameter);
    find_usual_block(module, grid);
    LIST_PUSH(module->grids, grid);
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
