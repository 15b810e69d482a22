/* dump.c: the IR as text, for --emit=ir and --dump-after. */
#include "emit/emit.h"
#include "emit/printer.h"

static void dump_tree(struct printer *printer, const char *title, struct stmt *tree)
{
    if (!tree)
        return;
    put_open(printer, "$s", title);
    print_contents(printer, tree);
    put_close(printer);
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
    LIST_EACH(routine, module->routines)
        dump_tree(&printer, arena_format("routine %s", (*routine)->symbol->name), (*routine)->body);
    LIST_EACH(entry, module->kernels) {
        const struct kernel *kernel = *entry;
        dump_tree(&printer, arena_format("kernel %s", kernel->name), kernel->body);
        dump_tree(&printer, "on a CPU", kernel->cpu.body);
        dump_tree(&printer, "then once", kernel->cpu.finish);
        dump_tree(&printer, "on a GPU", kernel->gpu.body);
        dump_tree(&printer, "then once", kernel->gpu.finish);
    }
}
