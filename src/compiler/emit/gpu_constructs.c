/* gpu_constructs.c: constructs as one GPU thread runs them. */
#include "emit/printer.h"
#include "ir/private.h"
#include "ir/tree.h"

#include <string.h>

static struct symbol *lock_named(struct module *module, const char *name, const struct token *at)
{
    name = arena_format("ferry_lock_%s", name);
    LIST_EACH(global, module->globals)
        if (!strcmp((*global)->name, name))
            return *global;
    struct symbol *lock = new_variable(name, type_basic(TYPE_UINT), at);
    lock->has_static_storage = lock->is_defined = facts_of(lock)->is_resident = true;
    lock->linkage = LINKAGE_EXTERNAL;
    return lock;
}

/* The lock is released in the turn of the loop that took it, so threads in lockstep cannot starve its holder. */
static void open_lock(struct printer *printer, const char *name, const struct token *at)
{
    put_open(printer, "for (int ferry_done = 0; !ferry_done;)");
    put_line(printer, "FERRY_GLOBAL unsigned *ferry_lock = (FERRY_GLOBAL unsigned *)$s;",
             spell_global(printer, lock_named(printer->output->module, name, at)));
    put_open(printer, "if (ferry_swap_4(ferry_lock, 0, 1) == 0)");
    put_line(printer, "ferry_fence();");
}

static void close_lock(struct printer *printer)
{
    put_line(printer, "ferry_fence();");
    put_line(printer, "ferry_done = ferry_swap_4(ferry_lock, 1, 0);");
    put_close(printer);
    put_close(printer);
}

static void print_atomic(struct printer *printer, struct stmt *stmt)
{
    const struct construct *atomic = stmt->construct;
    struct expr *value = use(atomic->symbol);
    const struct type *type = value->type, *bits = unsigned_of_size(type);
    if (type_size(type) > (long)sizeof(long)) {
        open_lock(printer, "wide_atomic", stmt->first);
        put_line(printer, "$E = *$E;", value, atomic->value);
        print_stmt(printer, stmt->body);
        put_line(printer, "*$E = $E;", atomic->value, value);
        close_lock(printer);
    } else if (atomic->operands.count) {
        const struct type *added = type_is_floating(type) ? type : bits;
        put_line(printer, "$E = ferry_add_$s$d(($T)$E, $E);", value, type_is_floating(type) ? "real_" : "",
                 type_size(type), type_pointer(added), atomic->value, atomic->operands.items[0]);
        print_stmt(printer, stmt->body);
    } else {
        put_open(printer, "");
        put_line(printer, "union { $s; $T bits; } ferry_new;", spell_declaration(printer, type, "value"), bits);
        put_line(printer, "$T ferry_old, ferry_seen = *($T)$E;", bits,
                 type_pointer(type_qualified(bits, QUALIFIER_VOLATILE)), atomic->value);
        put_open(printer, "do");
        put_line(printer, "ferry_new.bits = ferry_old = ferry_seen;");
        put_line(printer, "$E = ferry_new.value;", value);
        print_stmt(printer, stmt->body);
        put_line(printer, "ferry_new.value = $E;", value);
        if (!atomic->only_reads)
            put_line(printer, "ferry_seen = ferry_swap_$d(($T)$E, ferry_old, ferry_new.bits);", type_size(type),
                     type_pointer(bits), atomic->value);
        put_close(printer);
        put_line(printer, "while (ferry_seen != ferry_old);");
        put_close(printer);
    }
}

static void print_reduce(struct printer *printer, const struct stmt *stmt)
{
    const struct expr *value = stmt->construct->value;
    struct expr *left = build_external("ferry_left", value->type, stmt->first),
                *right = build_external("ferry_right", value->type, stmt->first);
    put_open(printer, "");
    put_line(printer, "$T ferry_left = $E, ferry_right;", value->type, value);
    put_line(printer, "FERRY_REDUCE($T, $E);", value->type, reduction_apply(stmt->construct->op, left, right));
    put_line(printer, "$E = ferry_left;", value);
    put_close(printer);
}

static void print_lone_fork(struct printer *printer, struct stmt *stmt)
{
    put_open(printer, "");
    put_line(printer, "ferry_context ferry_outside = ferry;");
    put_line(printer, "ferry.thread = 0, ferry.threads = 1, ferry.level++;");
    print_stmt(printer, stmt->body);
    put_line(printer, "ferry = ferry_outside;");
    put_close(printer);
}

void print_gpu_construct(struct printer *printer, struct stmt *stmt)
{
    const struct construct *construct = stmt->construct;
    switch (construct->kind) {
    case CONSTRUCT_FORK:
        print_lone_fork(printer, stmt);
        break;
    case CONSTRUCT_BARRIER:
        put_line(printer, "ferry_barrier();");
        break;
    case CONSTRUCT_REDUCE:
        print_reduce(printer, stmt);
        break;
    case CONSTRUCT_SINGLE:
        put_open(printer, "if (ferry.thread == $E)", construct->value ? construct->value : build_long(0, stmt->first));
        print_stmt(printer, stmt->body);
        put_close(printer);
        break;
    case CONSTRUCT_ATOMIC:
        print_atomic(printer, stmt);
        break;
    case CONSTRUCT_CRITICAL:
        open_lock(printer, construct->text, stmt->first);
        print_stmt(printer, stmt->body);
        close_lock(printer);
        break;
    default: /* a task runs at once */
        if (stmt->body)
            print_stmt(printer, stmt->body);
    }
}
