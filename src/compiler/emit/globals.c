/* globals.c: the module's table of globals, and the host's definitions of those that device code declares. */
#include "c/diagnostic.h"
#include "emit/host.h"
#include "ir/static_data.h"
#include "ir/tree.h"

#include <string.h>

typedef LIST(const char *) row_list;

static struct symbol *literal_global(struct module *module, struct expr *literal)
{
    if (literal->kind == EXPR_STRING)
        return string_global(module, literal);
    struct symbol *global = symbol_create(SYMBOL_VARIABLE, "literal", literal->type, literal->first);
    global->has_static_storage = global->is_defined = true;
    global->initializer = literal->initializer;
    return global;
}

/* Adds what the global's initialiser points to to the module's globals. Returns the rows of its relocations. */
static row_list relocate(struct printer *printer, struct symbol *global)
{
    struct module *module = printer->output->module;
    row_list rows = {0};
    LIST_EACH(address, facts_of(global)->is_resident ? initial_addresses(global) : (initial_address_list){0}) {
        struct symbol *target = addressed_variable(address);
        target = target ? target : literal_global(module, address->target);
        if (!can_be_resident(target) && is_hoisted_static(global))
            error_at(address->target->first,
                     "'%s' lives on the device and starts as the address of '%s', which does not; name '%s' in "
                     "'declare target' or 'declare copyin'",
                     global->name, target->name, target->name);
        if (!can_be_resident(target))
            continue;
        facts_of(target)->is_resident = true;
        symbols_add(&module->globals, target);
        if (is_hoisted_static(target) && target->linkage == LINKAGE_NONE)
            put(printer, "static $s;\n", spell_declaration(printer, target->type, global_name(target)));
        LIST_PUSH(rows,
                  arena_format("{%ld, (const void *)&%s, %ld}", address->offset, global_name(target), address->addend));
    }
    return rows;
}

static void define_global(struct printer *printer, struct symbol *global)
{
    const char *declaration = spell_declaration(printer, global->type, global_name(global));
    if (!is_hoisted_static(global)) {
        put(printer, global->at_file_scope ? "" : "extern $s;\n", declaration);
        return;
    }
    put(printer, global->linkage == LINKAGE_NONE ? "static $s" : "__attribute__((weak)) $s", declaration);
    if (global->initializer) {
        put(printer, " = ");
        print_initializer(printer, global->initializer, global->type);
    }
    put(printer, ";\n");
}

static void print_entry(struct printer *printer, struct symbol *global, row_list relocations)
{
    bool is_constant = innermost_element(global->type)->qualifiers & QUALIFIER_CONST;
    long flags =
        (facts_of(global)->is_resident ? FERRY_GLOBAL_RESIDENT : 0) | (global->is_defined ? FERRY_GLOBAL_DEFINED : 0) |
        (global->is_defined && !global->initializer ? FERRY_GLOBAL_ZEROED : 0) |
        (is_constant ? FERRY_GLOBAL_CONSTANT : 0) | (global->type->kind == TYPE_POINTER ? FERRY_GLOBAL_POINTER : 0);
    flags |= strcmp(global->name, HEAP_GLOBAL) ? 0 : FERRY_GLOBAL_HEAP;
    put(printer, "    {$s, (const void *)&$s, $d, $d", text_quoted(global->name), global_name(global),
        variable_size(global), flags);
    put(printer, relocations.count ? ", $d, (const ferry_relocation[]){" : "", (long)relocations.count);
    LIST_EACH(row, relocations)
        put(printer, "$s, ", *row);
    put(printer, relocations.count ? "}},\n" : "},\n");
}

void print_globals(struct printer *printer)
{
    struct module *module = printer->output->module;
    LIST(row_list) relocations = {0};
    for (int i = 0; i < module->globals.count; i++)
        LIST_PUSH(relocations, relocate(printer, module->globals.items[i]));
    LIST_EACH(global, module->globals)
        define_global(printer, *global);
    put(printer, "static const ferry_global ferry_globals[] = {\n");
    for (int i = 0; i < module->globals.count; i++)
        print_entry(printer, module->globals.items[i], relocations.items[i]);
    put(printer, "    {0}};\n");
}
