/* dump.c: the IR as text, for --emit=ir and --dump-after. */
#include "emit/emit.h"
#include "emit/printer.h"
#include "ir/grid.h"
#include "ir/private.h"

void dump_construct(struct printer *printer, struct stmt *stmt)
{
    static const char *const names[] = {[CONSTRUCT_LOOP] = "loop",
                                        [CONSTRUCT_FORK] = "fork",
                                        [CONSTRUCT_SINGLE] = "single",
                                        [CONSTRUCT_SCOPE] = "scope",
                                        [CONSTRUCT_TASK] = "task",
                                        [CONSTRUCT_TASK_WAIT] = "task wait",
                                        [CONSTRUCT_TASK_GROUP] = "task group",
                                        [CONSTRUCT_BARRIER] = "barrier",
                                        [CONSTRUCT_CRITICAL] = "critical",
                                        [CONSTRUCT_ORDERED] = "ordered",
                                        [CONSTRUCT_ATOMIC] = "atomic",
                                        [CONSTRUCT_HINT] = "hint",
                                        [CONSTRUCT_WORKSHARE] = "workshare",
                                        [CONSTRUCT_COMBINE] = "combine",
                                        [CONSTRUCT_REDUCE] = "reduce",
                                        [CONSTRUCT_BROADCAST] = "broadcast",
                                        [CONSTRUCT_LAUNCH] = "launch"};
    const struct construct *construct = stmt->construct;
    static const char *const instructions[] = {
        [ATOMIC_BY_SWAPPING] = "", [ATOMIC_ADD] = " add", [ATOMIC_AND] = " and", [ATOMIC_OR] = " or",
        [ATOMIC_XOR] = " xor",     [ATOMIC_MIN] = " min", [ATOMIC_MAX] = " max", [ATOMIC_EXCHANGE] = " exchange"};
    put_indent(printer);
    put(printer, "$s$s$s$s$s", names[construct->kind], construct->levels & LEVEL_GANG ? " gang" : "",
        construct->levels & LEVEL_THREAD ? " thread" : "", construct->levels & LEVEL_VECTOR ? " vector" : "",
        construct->is_free ? " free" : "");
    put(printer, "$s$s", instructions[construct->instruction], construct->has_lane_groups ? " in groups" : "");
    put(printer, construct->kernel ? " $s" : "", construct->kernel ? construct->kernel->name : NULL);
    put(printer, construct->text ? " \"$s\"" : "", construct->text);
    LIST_EACH(loop, construct->nest)
        put(printer, " ($N = $E; $s $E; += $E)", loop->index, loop->first, operator_spelling(loop->test), loop->bound,
            loop->step);
    LIST_EACH(item, construct->privates)
        put(printer, " $s$s$s($E)", item->flags & PRIVATE_FIRST ? "first" : "",
            item->flags & PRIVATE_LAST ? "last" : "",
            item->flags & PRIVATE_REDUCTION ? arena_format("reduce %s", reduction_spelling(item->op)) : "", item->item);
    put(printer, construct->value ? " value($E)" : "", construct->value);
    put(printer, construct->guard ? " guard($E)" : "", construct->guard);
    put(printer, stmt->body ? " {\n" : ";\n");
    if (stmt->body) {
        printer->depth++;
        print_contents(printer, stmt->body);
        put_close(printer);
    }
}

static void dump_tree(struct printer *printer, const char *title, struct stmt *tree)
{
    if (!tree)
        return;
    put_open(printer, "$s", title);
    print_contents(printer, tree);
    put_close(printer);
}

static void dump_function(struct printer *printer, const char *title, const struct device_function *function)
{
    static const char *const spaces[] = {[SPACE_PRIVATE] = "private",
                                         [SPACE_SHARED] = "shared",
                                         [SPACE_GANG_SCRATCH] = "gang scratch",
                                         [SPACE_THREAD_SCRATCH] = "thread scratch",
                                         [SPACE_ARENA] = "arena",
                                         [SPACE_GLOBAL] = "global"};
    put_open(printer, "$s", title);
    LIST_EACH(home, function->homes)
        put_line(printer, home->bytes ? "home $s $N, $E bytes" : "home $s $N", spaces[home->space], home->variable,
                 home->bytes);
    if (function->obstacle)
        put_line(printer, "obstacle: $s", function->obstacle);
    print_contents(printer, function->body);
    put_close(printer);
}

/* Once there are functions, they stand for the forms. */
static void dump_forms(struct printer *printer, const char *what, struct stmt *cpu, struct stmt *gpu,
                       const struct device_function *functions)
{
    static const char *const places[] = {
        [FERRY_CUDA] = "in CUDA", [FERRY_OPENCL] = "in OpenCL", [CPU_LANGUAGE] = "on a CPU"};
    if (!functions) {
        dump_tree(printer, arena_format("%son a CPU", what), cpu);
        dump_tree(printer, arena_format("%son a GPU", what), gpu);
        return;
    }
    for (int i = 0; i < DEVICE_LANGUAGES; i++) {
        int language = (CPU_LANGUAGE + i) % DEVICE_LANGUAGES;
        if (functions[language].body)
            dump_function(printer, arena_format("%s%s", what, places[language]), &functions[language]);
    }
}

static void dump_grid(struct printer *printer, struct grid *grid)
{
    static const char *const targets[] = {
        [GRID_ON_CUDA] = "CUDA", [GRID_ON_OPENCL] = "OpenCL", [GRID_ON_CPU] = "a CPU"};
    const struct kernel *kernel = &grid->kernel;
    put_line(printer, "grid $s", kernel->name);
    dump_tree(printer, "each thread", kernel->body);
    LIST_EACH(code, unscheduled_codes(grid))
        dump_tree(printer,
                  arena_format("each thread on %s%s", targets[(*code)->target],
                               *code == &grid->usual ? ", in its usual launches" : ""),
                  (*code)->body);
    if (grid->nest)
        dump_tree(printer, "as a loop on a CPU", grid->nest->cpu.body ? grid->nest->cpu.body : grid->nest->body);
    dump_forms(printer, "", kernel->cpu.body, grid->gpu[FERRY_OPENCL], kernel->entries);
}

static void dump_item(struct printer *printer, const struct data_item *item)
{
    static const char *const flags[] = {"to",     "from",     "always",    "present",      "no_create", "zero",
                                        "delete", "implicit", "one_count", "pointer_only", "read_only"};
    put_indent(printer);
    put(printer, "item $E", item->expr);
    for (int bit = 0; bit < COUNT_OF(flags); bit++)
        put(printer, item->flags >> bit & 1 ? " $s" : "", flags[bit]);
    put(printer, "\n");
}

static void dump_actions(struct printer *printer, action_list actions)
{
    static const char *const kinds[] = {"replace", "compute", "data", "declare", "enter",
                                        "exit",    "update",  "wait", "control", "branch"};
    static const char *const captures[] = {"value", "pointer", "reference"};
    LIST_EACH(entry, actions) {
        const struct action *action = *entry;
        if (action->kind == ACTION_REPLACE && !action->children.count)
            continue;
        put_open(printer, "$s at line $d", kinds[action->kind], (long)action->first->line);
        LIST_EACH(item, action->data)
            dump_item(printer, item);
        if (action->region) {
            LIST_EACH(capture, action->region->captures)
                put_line(printer, "$s $N", captures[capture->kind], capture->symbol);
            dump_tree(printer, action->region->plan ? "plan" : "body",
                      action->region->plan ? action->region->plan : action->region->body);
        }
        dump_actions(printer, action->children);
        put_close(printer);
    }
}

void emit_ir(struct module *module, struct text *out)
{
    struct output output = {.module = module, .language = LANGUAGE_IR};
    struct printer printer = {.output = &output, .language = LANGUAGE_IR, .text = out};
    dump_actions(&printer, module->actions);
    LIST_EACH(entry, module->routines) {
        const struct routine *routine = *entry;
        dump_tree(&printer, arena_format("routine %s", routine->symbol->name), routine->body);
        dump_forms(&printer, "", routine->cpu_body, routine->gpu_body, routine->functions);
    }
    LIST_EACH(entry, module->kernels) {
        const struct kernel *kernel = *entry;
        if (kernel->parameters.count)
            dump_tree(&printer, "parameters", &(struct stmt){.kind = STMT_BLOCK, .children = kernel->parameters});
        dump_tree(&printer, arena_format("kernel %s", kernel->name), kernel->body);
        dump_forms(&printer, "", kernel->cpu.body, kernel->gpu.body, kernel->entries);
        dump_forms(&printer, "finish ", kernel->cpu.finish, kernel->gpu.finish, kernel->finishes);
    }
    LIST_EACH(grid, module->grids)
        dump_grid(&printer, *grid);
}
