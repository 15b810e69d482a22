/* storage.c: the declarations of variables that have homes, and the table of globals. */
#include "emit/printer.h"
#include "ir/tree.h"

#include <string.h>

bool is_hoisted_static(const struct symbol *variable)
{
    return !variable->at_file_scope && (variable->linkage == LINKAGE_NONE || variable->facts->is_generated);
}

const char *global_name(const struct symbol *variable)
{
    return is_hoisted_static(variable) && variable->linkage == LINKAGE_NONE
               ? arena_format("ferry_static_%s_%d", variable->name, variable->id)
               : variable->name;
}

const char *spell_global(struct printer *printer, struct symbol *variable)
{
    struct module *module = printer->output->module;
    if (!facts_of(variable)->global_number) {
        symbols_add(&module->globals, variable);
        for (int i = 0; i < module->globals.count; i++)
            facts_of(module->globals.items[i])->global_number = i + 1;
    }
    symbols_add(&printer->piece->globals, variable);
    int index = facts_of(variable)->global_number - 1;
    if (is_gpu(printer))
        return arena_format("ferry.globals[FERRY_GLOBALS_%s + %d]", module->id, index);
    return arena_format("((void *const *)ferry.frame->globals)[ferry_this_module.first_global + %d]", index);
}

struct symbol *string_global(struct module *module, const struct expr *string)
{
    LIST_EACH(global, module->globals) {
        const struct expr *known = (*global)->initializer ? (*global)->initializer->value : NULL;
        if (facts_of(*global)->is_generated && known && known->string.size == string->string.size &&
            !memcmp(known->string.bytes, string->string.bytes, (size_t)known->string.size))
            return *global;
    }
    const struct type *type = type_array(type_qualified(string->type->base, QUALIFIER_CONST), string->type->length);
    struct symbol *global = symbol_create(SYMBOL_VARIABLE, "string", type, string->first);
    global->has_static_storage = global->is_defined = facts_of(global)->is_generated = facts_of(global)->is_resident =
        true;
    global->initializer = NEW(struct initializer, .value = clone_expr(string));
    return global;
}

enum memory_space space_of(const struct printer *printer, const struct symbol *variable)
{
    const struct home *home = symbol_map_find(&printer->homes, variable);
    return home ? home->space : SPACE_SCOPE;
}

bool is_indirect(const struct printer *printer, const struct symbol *variable)
{
    return space_of(printer, variable) >= SPACE_GANG_SCRATCH;
}

static void point_at(struct printer *printer, const struct symbol *variable, const char *address)
{
    const struct type *pointer = type_pointer(variable->type);
    put_line(printer, "$s = ($T)($s);", spell_declaration(printer, pointer, variable_name(printer, variable)), pointer,
             address);
}

static void print_slot(struct printer *printer, const struct home *home)
{
    struct piece *piece = printer->piece;
    const char *cursor = home->space == SPACE_GANG_SCRATCH ? "ferry_gang_scratch" : "ferry.arena";
    point_at(printer, home->variable,
             home->alignment ? arena_format("%s + (-(unsigned long)%s & %ld)", cursor, cursor, home->alignment - 1)
                             : cursor);
    put_line(printer, "$s += $E;", cursor, home->bytes);
    if (home->space == SPACE_ARENA)
        piece->arena_bytes += home->bytes->integer;
    else if (home->space == SPACE_GANG_SCRATCH)
        LIST_PUSH(piece->gang_scratch, home->bytes);
    else
        LIST_PUSH(piece->thread_scratch, home->bytes);
}

static void print_home(struct printer *printer, const struct home *home)
{
    struct symbol *variable = home->variable;
    const char *aligned = home->alignment ? arena_format(" __attribute__((aligned(%ld)))", home->alignment) : "";
    if (home->space == SPACE_PRIVATE) {
        put_line(printer, "$s$s;", spell_declaration(printer, variable->type, variable_name(printer, variable)),
                 aligned);
    } else if (home->space == SPACE_SHARED) { /* the typedef keeps the address space off what a pointer points to */
        put_line(printer, "typedef $s;",
                 spell_declaration(printer, variable->type, arena_format("ferry_type%d", variable->id)));
        put_line(printer, "FERRY_SHARED ferry_type$d $N$s;", (long)variable->id, variable, aligned);
    } else if (home->space == SPACE_GLOBAL) {
        facts_of(variable)->is_resident |= is_hoisted_static(variable);
        point_at(printer, variable, spell_global(printer, variable));
    } else {
        print_slot(printer, home);
    }
}

void print_homes(struct printer *printer, const struct device_function *function)
{
    if (function->obstacle)
        note_obstacle(printer, function->obstacle_at, function->obstacle);
    /* A finish uses the start of its kernel's scratch, and is printed before it. */
    printer->piece->gang_scratch = printer->piece->thread_scratch = (expr_list){0};
    LIST_EACH(home, function->homes) {
        symbol_map_set(&printer->homes, home->variable, home);
        if (is_gpu(printer))
            printer->at = home->variable->token;
        print_home(printer, home);
    }
}
