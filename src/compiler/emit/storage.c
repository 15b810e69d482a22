/* storage.c: where variables live.
 * On a GPU, what a gang declares and its threads use goes to shared memory. OpenCL 1.2 has no generic pointers, so
 * there whatever has its address taken lives in global memory: the gang's scratch, or the thread's arena. CUDA
 * does the same if the address may reach another thread, for which it would name that thread's own memory.
 * Arrays that
 * are large or of variable size go to scratch everywhere, if the host can compute their size before the launch. */
#include "c/diagnostic.h"
#include "emit/printer.h"
#include "gpu/escape.h"
#include "ir/tree.h"

#include <string.h>

enum {
    LARGEST_SHARED = 16 << 10,
    ALL_SHARED = 20 << 10,
    LARGEST_PRIVATE = 2 << 10,
    LARGEST_ON_STACK = 256 << 10,
    SLOT_ALIGNMENT = 16
};

struct local {
    struct stmt *declaration;
    struct symbol *variable;
    bool in_fork;
};

struct placer {
    struct printer *printer;
    const struct kernel *kernel;
    usage uses, used_in_forks;
    LIST(struct local) locals;
    bool in_fork;
    bool has_tasks;           /* a task copies a variable by its name, which must not be a pointer to it */
    bool pointers_are_global; /* a variable whose address is taken must then be in global memory */
    long shared_bytes;
};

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

static void add_local(struct placer *p, struct stmt *declaration, struct symbol *variable)
{
    LIST_EACH(known, p->locals)
        if (known->variable == variable) { /* inlined twice */
            known->declaration = NULL;
            return;
        }
    LIST_PUSH(p->locals, (struct local){.declaration = declaration, .variable = variable, .in_fork = p->in_fork});
}

static bool find_locals(struct stmt *stmt, void *context)
{
    struct placer *p = context;
    if (stmt->kind == STMT_DECLARATION && stmt->symbol->kind == SYMBOL_VARIABLE && !stmt->symbol->has_static_storage)
        add_local(p, stmt, stmt->symbol);
    if (is_construct(stmt, CONSTRUCT_ATOMIC))
        add_local(p, stmt, stmt->construct->symbol);
    if (!is_construct(stmt, CONSTRUCT_FORK) || p->in_fork)
        return true;
    p->in_fork = true;
    usage_add_stmt(&p->used_in_forks, stmt->body);
    visit_parts(stmt, &(struct visitor){.stmt = find_locals, .context = p});
    p->in_fork = false;
    return false;
}

static bool substitute_definition(struct expr *expr, void *context)
{
    const struct placer *p = context;
    LIST_EACH(local, p->locals) {
        const struct stmt *declaration = local->declaration;
        if (expr->kind == EXPR_NAME && local->variable == expr->symbol && declaration &&
            declaration->kind == STMT_DECLARATION && declaration->initializer && declaration->initializer->value &&
            !may_change(p->uses, local->variable)) {
            *expr = *clone_expr(declaration->initializer->value);
            return substitute_definition(expr, context);
        }
    }
    return true;
}

/* The variable's size in terms of the kernel's arguments, or null. */
static struct expr *launch_size(const struct placer *p, const struct symbol *variable)
{
    struct expr *length = flat_length(variable->type, variable->token);
    visit_expr(length, &(struct visitor){.expr = substitute_definition, .context = (void *)p});
    if (!p->kernel || !is_invariant(length, p->uses))
        return NULL;
    struct expr *bytes =
        fold(OP_MULTIPLY, length, build_long(type_size(fixed_element(variable->type)), variable->token));
    bytes = fold(OP_ADD, bytes, build_long(SLOT_ALIGNMENT - 1, variable->token));
    return fold(OP_BIT_AND, bytes, build_long(-SLOT_ALIGNMENT, variable->token));
}

static void point_at(struct printer *printer, struct symbol *variable, const char *address)
{
    const struct type *pointer = type_pointer(variable->type);
    facts_of(variable)->placement = PLACE_INDIRECT;
    put_line(printer, "$s = ($T)($s);", spell_declaration(printer, pointer, variable_name(printer, variable)), pointer,
             address);
}

static bool place_in_scratch(struct placer *p, struct symbol *variable, bool is_gangs)
{
    struct printer *printer = p->printer;
    struct expr *bytes = launch_size(p, variable);
    if (!bytes)
        return false;
    expr_list *slots = is_gangs ? &printer->piece->gang_scratch : &printer->piece->thread_scratch;
    const char *cursor = is_gangs ? "ferry_gang_scratch" : "ferry.arena";
    LIST_PUSH(*slots, bytes);
    point_at(printer, variable, cursor);
    put_line(printer, "$s += $E;", cursor, bytes);
    return true;
}

static void place_in_arena(struct printer *printer, struct symbol *variable)
{
    long bytes = (type_size(variable->type) + SLOT_ALIGNMENT - 1) & -SLOT_ALIGNMENT;
    point_at(printer, variable, "ferry.arena");
    put_line(printer, "ferry.arena += $d;", bytes);
    printer->piece->arena_bytes += bytes;
}

static void place_on_gpu(struct placer *p, const struct local *local)
{
    struct printer *printer = p->printer;
    struct symbol *variable = local->variable;
    long size = type_size(variable->type);
    bool escapes = usage_find(p->uses, variable).escapes, needs_global = escapes && p->pointers_are_global;
    bool is_gangs = p->kernel && !local->in_fork &&
                    (usage_find(p->used_in_forks, variable).symbol || (escapes && p->used_in_forks.count));
    printer->at = variable->token;
    bool is_native = printer->has_native_memory, is_large = size > LARGEST_PRIVATE && !is_native;
    if (variable->alignment > SLOT_ALIGNMENT && (needs_global || is_gangs) && !is_native)
        note_obstacle(printer, variable->token, "a variable with this alignment");
    if (is_gangs && is_native) {
        facts_of(variable)->placement = PLACE_SHARED;
        put_line(printer, "FERRY_SHARED $s __attribute__((aligned($d)));",
                 spell_declaration(printer, variable->type, variable_name(printer, variable)),
                 variable->alignment > SLOT_ALIGNMENT ? variable->alignment : SLOT_ALIGNMENT);
    } else if (is_gangs && !needs_global && size && size <= LARGEST_SHARED && p->shared_bytes + size <= ALL_SHARED) {
        p->shared_bytes += size + SLOT_ALIGNMENT;
        facts_of(variable)->placement = PLACE_SHARED;
        put_line(printer, "typedef $s;",
                 spell_declaration(printer, variable->type, arena_format("ferry_type%d", variable->id)));
        put_line(printer, "FERRY_SHARED ferry_type$d $N;", (long)variable->id, variable);
    } else if (is_gangs || type_has_variable_size(variable->type) || (p->kernel && is_large)) {
        if (!place_in_scratch(p, variable, p->kernel && !local->in_fork))
            note_obstacle(printer, variable->token, "an array whose size is not known at the launch");
    } else if (needs_global || is_large) {
        place_in_arena(printer, variable);
    } else {
        facts_of(variable)->placement = PLACE_HOISTED;
        put_line(printer, variable->alignment ? "$s __attribute__((aligned($d)));" : "$s;",
                 spell_declaration(printer, variable->type, variable_name(printer, variable)), variable->alignment);
    }
}

static void place_on_cpu(struct placer *p, const struct local *local)
{
    struct symbol *variable = local->variable;
    bool is_large = type_has_variable_size(variable->type) || type_size(variable->type) > LARGEST_ON_STACK;
    bool has_initializer =
        !local->declaration || local->declaration->kind != STMT_DECLARATION || local->declaration->initializer;
    facts_of(variable)->placement = PLACE_PLAIN;
    if (is_large && !local->in_fork && !has_initializer && !variable->alignment && !p->has_tasks)
        place_in_scratch(p, variable, true);
}

static void place_globals(struct placer *p)
{
    LIST_EACH(used, p->uses) {
        struct symbol *variable = used->symbol;
        if (!variable->has_static_storage || is_library_symbol(variable) ||
            (p->kernel && find_capture(p->kernel->captures, variable)))
            continue;
        if (variable->is_thread_local)
            error_at(used->token, "'%s' is thread-local, so device code cannot use it", variable->name);
        facts_of(variable)->is_resident |= is_hoisted_static(variable);
        point_at(p->printer, variable, spell_global(p->printer, variable));
    }
}

void place_variables(struct printer *printer, struct stmt *body, const struct kernel *kernel)
{
    struct placer p = {.printer = printer,
                       .kernel = kernel,
                       .uses = usage_of(body),
                       .has_tasks = holds_construct(body, 1U << CONSTRUCT_TASK)};
    visit_stmt(body, &(struct visitor){.stmt = find_locals, .context = &p});
    p.pointers_are_global =
        printer->language == LANGUAGE_OPENCL ||
        (printer->language == LANGUAGE_CUDA && !printer->has_native_memory && may_publish_addresses(body));
    place_globals(&p);
    /* Partial results come first, so that the finish finds them at the same offsets. */
    LIST_EACH(local, p.locals)
        if (facts_of(local->variable)->is_partial && !place_in_scratch(&p, local->variable, true))
            error_at(local->variable->token, "the length of this reduction must be known when the region starts");
    LIST_EACH(local, p.locals)
        if (!facts_of(local->variable)->is_partial)
            (is_gpu(printer) ? place_on_gpu : place_on_cpu)(&p, local);
}
