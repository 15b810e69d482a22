/* histograms.c: privatised histograms. Each block counts in shared memory, where atomics are cheap and contend only
 * within the block, and then adds its bins to the array.
 *
 *     loop gang thread reduce +(bins[0:256]) (i) { bins[key[i]]++; }       or the same with an atomic
 * becomes
 *     loop thread (b) { counts[b] = 0; }
 *     loop gang thread (i) { atomic counts[key[i]]++; }
 *     loop thread (b) { if (counts[b]) atomic bins[b] += counts[b]; }
 *
 * Only sums of integers are taken, whose result does not depend on the order. */
#include "analysis/effects.h"
#include "c/diagnostic.h"
#include "gpu/gpu.h"
#include "ir/private.h"
#include "ir/symbol_map.h"
#include "ir/tree.h"
#include "transform/transform.h"

enum {
    FITS_REGISTERS = 16, /* elements, of which each thread may keep a copy */
    MOST_BYTES = 16 << 10,
    BINS_IF_UNKNOWN = 1024
};

struct histogram {
    struct symbol *array;
    const struct type *type;
    stmt_list additions;  /* statements, or atomics, that add to an element */
    symbol_map addresses; /* the values of the variables that atomics name */
    int atomics;
};

static struct stmt *new_addition(struct expr *address, struct expr *amount)
{
    const struct token *at = address->first;
    struct stmt *atomic = new_construct(CONSTRUCT_ATOMIC, new_stmt(STMT_EMPTY, at), at);
    atomic->construct->symbol = new_variable("value", address->type->base, at);
    atomic->construct->value = address;
    atomic->construct->operands = EXPRS(build_conversion(amount, atomic->construct->symbol->type));
    return atomic;
}

static bool is_element(const struct histogram *h, struct expr *place)
{
    if (place->kind != EXPR_INDEX || place->type->kind != h->type->kind)
        return false;
    while (place->kind == EXPR_INDEX && is_decay(place->operands.items[0]) && !named_variable(place->operands.items[0]))
        place = place->operands.items[0]->operands.items[0];
    return place->kind == EXPR_INDEX && named_variable(place->operands.items[0]) == h->array;
}

static struct histogram histogram_in(struct symbol *array)
{
    const struct type *type = innermost_element(array->type->kind == TYPE_POINTER ? array->type->base : array->type);
    bool is_counter = type_is_integer(type) && (type_size(type) == 4 || type_size(type) == 8);
    return (struct histogram){.array = is_counter && !type_is_arithmetic(array->type) ? array : NULL,
                              .type = type_unqualified(type)};
}

/* How many numbers a section or an array has; 0 if that is not constant. */
static long length_of(const struct histogram *h, struct expr *item)
{
    const struct expr *length = item->kind == EXPR_SECTION ? section_length(item) : NULL;
    if (item->kind == EXPR_SECTION)
        return length && length->kind == EXPR_INTEGER && named_variable(section_base(item))
                   ? length->integer * type_size(item->type) / type_size(h->type)
                   : 0;
    return item->type->kind == TYPE_POINTER ? 0 : type_size(item->type) / type_size(h->type);
}

/* ---- Array reductions become atomics ---- */

static bool find_update(struct stmt *stmt, void *context)
{
    struct histogram *h = context;
    struct expr *update = stmt->kind == STMT_EXPRESSION ? stmt->expr : NULL;
    if (update && (update->kind == EXPR_UPDATE || update->kind == EXPR_STEP) && update->op <= OP_SUBTRACT &&
        is_element(h, update->operands.items[0]) &&
        (update->kind == EXPR_STEP || type_is_integer(update->operands.items[1]->type)))
        LIST_PUSH(h->additions, stmt);
    return true;
}

static bool reduce_by_atomics(const struct kernel *kernel, struct stmt *loop, const struct private_item *item)
{
    struct histogram h = histogram_in(root_variable(item->item));
    if (!h.array || !(item->flags & PRIVATE_REDUCTION) || item->op != REDUCE_SUM ||
        !find_capture(kernel->captures, h.array) || find_private(kernel->privates, h.array) ||
        (length_of(&h, item->item) && length_of(&h, item->item) <= FITS_REGISTERS))
        return false;
    visit_stmt(loop->body, &(struct visitor){.stmt = find_update, .context = &h});
    if (h.additions.count != count_mentions(loop->body, h.array))
        return false;
    LIST_EACH(entry, h.additions) {
        struct expr *update = (*entry)->expr;
        struct stmt *block = new_stmt(STMT_BLOCK, update->first);
        struct expr *address = append_value(block, "location", build_address(update->operands.items[0]));
        struct expr *amount = update->kind == EXPR_STEP ? build_long(1, update->first)
                                                        : append_value(block, "amount", update->operands.items[1]);
        amount = build_conversion(amount, h.type);
        append(block, new_addition(address, update->op == OP_ADD ? amount : build_unary(OP_NEGATE, amount)));
        **entry = *block;
    }
    return true;
}

/* ---- Atomics go to a block's own bins ---- */

static bool find_atomic(struct stmt *stmt, void *context)
{
    struct histogram *h = context;
    if (stmt->kind == STMT_DECLARATION && stmt->initializer && facts_of(stmt->symbol)->is_generated)
        symbol_map_set(&h->addresses, stmt->symbol, stmt->initializer->value);
    if (!is_construct(stmt, CONSTRUCT_ATOMIC))
        return true;
    bool captures = false;
    LIST_EACH(used, usage_of(stmt->body))
        captures |= used->is_written && used->symbol != stmt->construct->symbol;
    const struct expr *update = stmt->body->kind == STMT_EXPRESSION ? stmt->body->expr : NULL;
    captures |= stmt->body->kind != STMT_EMPTY && (!update || update->kind == EXPR_ASSIGN);
    struct expr *address = stmt->construct->value;
    if (named_variable(address) && symbol_map_find(&h->addresses, named_variable(address)))
        address = symbol_map_find(&h->addresses, named_variable(address));
    address = without_conversions(address);
    if (captures || !stmt->construct->operands.count)
        h->atomics++;
    else if (address->kind == EXPR_ADDRESS && is_element(h, address->operands.items[0]))
        LIST_PUSH(h->additions, stmt);
    return false;
}

static struct stmt *for_each_bin(struct symbol *bin, long bins, struct stmt *body)
{
    const struct token *at = bin->token;
    struct dimension all = {bin, build_long(0, at), build_long(bins, at), build_long(1, at), OP_LESS};
    return new_parallel_loop(all, LEVEL_THREAD, (private_list){0}, body);
}

static struct expr *first_bin(const struct histogram *h)
{
    return build_conversion(build_decay(use(h->array)), type_pointer(h->type));
}

/* Elements past the block's own bins still go to the array. */
static void count_in_block(struct scheduler *scheduler, const struct histogram *h, long bins)
{
    const struct token *at = scheduler->body->first;
    struct stmt *before = new_stmt(STMT_BLOCK, at), *after = new_stmt(STMT_BLOCK, at);
    struct symbol *counts = new_variable("counts", type_array(h->type, bins), at),
                  *bin = new_variable("bin", LONG_TYPE, at);
    append(before, new_declaration(counts, NULL));
    append(before, for_each_bin(bin, bins,
                                new_expression(build_assign(build_index(use(counts), use(bin)), build_long(0, at)))));
    LIST_EACH(entry, h->additions) {
        const struct construct *atomic = (*entry)->construct;
        struct stmt *block = new_stmt(STMT_BLOCK, (*entry)->first);
        struct expr *offset =
            build_binary(OP_SUBTRACT, build_conversion(clone_expr(atomic->value), type_pointer(h->type)), first_bin(h));
        struct symbol *position = append_variable(block, "bin", build_conversion(offset, type_basic(TYPE_ULONG)));
        struct stmt *own =
            new_addition(build_address(build_index(use(counts), use(position))), clone_expr(atomic->operands.items[0]));
        append(block, new_if(build_binary(OP_LESS, use(position), build_long(bins, at)), own, moved(*entry)));
        **entry = *block;
    }
    bin = new_variable("bin", LONG_TYPE, at);
    struct expr *count = build_index(use(counts), use(bin));
    append(after,
           for_each_bin(
               bin, bins,
               new_if(count, new_addition(build_binary(OP_ADD, first_bin(h), use(bin)), clone_expr(count)), NULL)));
    surround_body(scheduler, before, after);
    scheduler->flags |= FERRY_KERNEL_COSTLY_GANGS;
    if (scheduler->options->info)
        note_at(h->additions.items[0]->first, "on a GPU, each block counts into its own copy of '%s'", h->array->name);
}

/* Returns the bytes of shared memory that it takes. */
static long privatise(struct scheduler *scheduler, const struct capture *capture, private_list reductions, long room)
{
    struct stmt *loop = scheduler->body;
    struct histogram h = histogram_in(capture->symbol);
    if (!h.array || usage_find(usage_of(loop), h.array).is_written)
        return 0;
    visit_stmt(loop->body, &(struct visitor){.stmt = find_atomic, .context = &h});
    const struct private_item *reduction = find_private(reductions, h.array);
    struct expr *section = reduction ? reduction->item : capture->anchor;
    long bins = length_of(&h, section && h.array->type->kind == TYPE_POINTER ? section : use(h.array));
    long bytes = (bins ? bins : BINS_IF_UNKNOWN) * type_size(h.type);
    /* Any other kind of atomic might be how one iteration learns of another's addition. */
    if (!h.additions.count || h.atomics || h.additions.count != count_mentions(loop, h.array) || bytes > room)
        return 0;
    count_in_block(scheduler, &h, bytes / type_size(h.type));
    return bytes;
}

void privatise_histograms(struct scheduler *scheduler)
{
    struct stmt *loop = scheduler->body;
    if (!scheduler->whole || !scheduler->whole->forks)
        return;
    private_list all = loop->construct->privates, kept = {0};
    LIST_EACH(item, all)
        if (!reduce_by_atomics(scheduler->kernel, loop, item))
            LIST_PUSH(kept, *item);
    loop->construct->privates = kept;
    if (!holds_construct(loop, 1U << CONSTRUCT_ATOMIC) || holds_construct(loop, 1U << CONSTRUCT_CRITICAL) ||
        (effects_of_calls(loop).kinds & ~EFFECT_OTHER))
        return;
    long room = MOST_BYTES;
    LIST_EACH(capture, scheduler->kernel->captures)
        room -= privatise(scheduler, capture, all, room);
}
