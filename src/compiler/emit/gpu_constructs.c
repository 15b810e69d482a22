/* gpu_constructs.c: constructs as one GPU thread runs them. */
#include "emit/printer.h"
#include "ir/private.h"
#include "ir/tree.h"

#include <string.h>

static void open_lock(struct printer *printer, const char *name, const struct token *at)
{
    put_open(printer, "");
    put_line(printer, "FERRY_GLOBAL unsigned *ferry_lock = (FERRY_GLOBAL unsigned *)$s;",
             spell_global(printer, program_global(printer->output->module, arena_format("ferry_lock_%s", name),
                                                  type_basic(TYPE_UINT), at)));
    put_open(printer, "FERRY_BEGIN_CRITICAL(ferry_lock)");
}

static void close_lock(struct printer *printer)
{
    put_close(printer);
    put_line(printer, "FERRY_END_CRITICAL(ferry_lock);");
    put_close(printer);
}

/* An instruction other than an addition, applied to the bits in ferry_new. */
static void print_instruction(struct printer *printer, const struct construct *atomic)
{
    static const char *const names[] = {[ATOMIC_AND] = "and", [ATOMIC_OR] = "or",   [ATOMIC_XOR] = "xor",
                                        [ATOMIC_MIN] = "min", [ATOMIC_MAX] = "max", [ATOMIC_EXCHANGE] = "xchg"};
    const struct type *type = atomic->symbol->type;
    bool is_cuda = printer->language == LANGUAGE_CUDA, is_long = type_size(type) == sizeof(long);
    bool is_signed = (atomic->instruction == ATOMIC_MIN || atomic->instruction == ATOMIC_MAX) && type_is_signed(type);
    const char *operand = arena_format("%s%s", is_signed ? "" : "unsigned ",
                                       !is_long  ? "int"
                                       : is_cuda ? "long long"
                                                 : "long");
    put_line(printer, "ferry_new.value = $E;", atomic->operands.items[0]);
    put_line(printer, "ferry_new.bits = $s_$s((FERRY_GLOBAL $s *)$E, ($s)ferry_new.bits);",
             is_cuda   ? "ferry_atomic"
             : is_long ? "atom"
                       : "atomic",
             names[atomic->instruction], operand, atomic->value, operand);
    put_line(printer, "$E = ferry_new.value;", use(atomic->symbol));
}

/* A compare-and-swap loop. If nothing changes, the load has been the whole operation. */
static void print_swaps(struct printer *printer, struct stmt *stmt)
{
    const struct construct *atomic = stmt->construct;
    struct expr *value = use(atomic->symbol);
    const struct type *bits = unsigned_of_size(value->type);
    put_line(printer, "$T ferry_old, ferry_seen = *($T)$E;", bits,
             type_pointer(type_qualified(bits, QUALIFIER_VOLATILE)), atomic->value);
    put_open(printer, "do");
    put_line(printer, "ferry_new.bits = ferry_old = ferry_seen;");
    put_line(printer, "$E = ferry_new.value;", value);
    print_stmt(printer, stmt->body);
    put_line(printer, "ferry_new.value = $E;", value);
    if (!atomic->only_reads)
        put_line(printer,
                 "if (ferry_new.bits != ferry_old) ferry_seen = ferry_swap_$d(($T)$E, ferry_old, ferry_new.bits);",
                 type_size(bits), type_pointer(bits), atomic->value);
    put_close(printer);
    put_line(printer, "while (ferry_seen != ferry_old);");
}

static void print_atomic(struct printer *printer, struct stmt *stmt)
{
    const struct construct *atomic = stmt->construct;
    struct expr *value = use(atomic->symbol);
    const struct type *type = value->type, *bits = unsigned_of_size(type);
    /* In OpenCL, the other instructions on 64 bits are an extension. */
    bool has_instruction =
        atomic->instruction && (printer->language == LANGUAGE_CUDA || type_size(type) == sizeof(int) ||
                                atomic->instruction == ATOMIC_EXCHANGE);
    if (type_size(type) > (long)sizeof(long)) {
        open_lock(printer, "wide_atomic", stmt->first);
        put_line(printer, "$E = *$E;", value, atomic->value);
        print_stmt(printer, stmt->body);
        put_line(printer, "*$E = $E;", atomic->value, value);
        close_lock(printer);
    } else if (atomic->instruction == ATOMIC_ADD) {
        const struct type *added = type_is_floating(type) ? type : bits;
        put_line(printer, "$E = ferry_add_$s$d(($T)$E, $E);", value, type_is_floating(type) ? "real_" : "",
                 type_size(type), type_pointer(added), atomic->value, atomic->operands.items[0]);
        print_stmt(printer, stmt->body);
    } else {
        put_open(printer, "");
        put_line(printer, "union { $s; $T bits; } ferry_new;", spell_declaration(printer, type, "value"), bits);
        if (has_instruction) {
            print_instruction(printer, atomic);
            print_stmt(printer, stmt->body);
        } else {
            print_swaps(printer, stmt);
        }
        put_close(printer);
    }
}

/* A reduction or a broadcast. The prelude's macros work on ferry_left and ferry_right. */
static void print_exchange(struct printer *printer, const struct stmt *stmt)
{
    const struct construct *construct = stmt->construct;
    const struct expr *value = construct->value;
    const struct type *type = value->type->kind == TYPE_POINTER ? type_basic(TYPE_ULONG) : type_promoted(value->type);
    put_open(printer, "");
    put_line(printer, "$T ferry_left = ($T)$E, ferry_right;", type, type, value);
    if (construct->kind == CONSTRUCT_BROADCAST) {
        put_line(printer, "FERRY_BROADCAST_LANES($E, $T);", construct->operands.items[0], type);
    } else {
        struct expr *combined = reduction_apply(construct->op, build_external("ferry_left", type, stmt->first),
                                                build_external("ferry_right", type, stmt->first));
        if (construct->levels == LEVEL_VECTOR)
            put_line(printer, "FERRY_REDUCE_LANES($E, $T, $E);", construct->operands.items[0], type, combined);
        else
            put_line(printer, "FERRY_REDUCE($T, $E);", type, combined);
    }
    put_line(printer, "$E;",
             build_assign(clone_expr(value),
                          build_conversion(build_external("ferry_left", type, stmt->first), value->type)));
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
    case CONSTRUCT_BROADCAST:
        print_exchange(printer, stmt);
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
    case CONSTRUCT_HINT:
        if (construct->text) /* a macro of the prelude, or else a pragma */
            put_line(printer, strncmp(construct->text, "FERRY_", 6) ? "#pragma $s" : "$s", construct->text);
        print_stmt(printer, stmt->body);
        break;
    default: /* a task runs at once */
        if (stmt->body)
            print_stmt(printer, stmt->body);
    }
}
