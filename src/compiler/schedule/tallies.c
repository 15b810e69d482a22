/* tallies.c: privatised atomics. On a CPU an atomic addition costs tens of plain ones. Where nothing in a kernel can
 * see the sums before it ends, each gang keeps its own, and adds them to memory at its end.
 *
 * One fixed address makes a reduction, and the first elements of an array of integers get a plain copy. Other sums
 * cover a window of memory, which the runtime moves (backends/cpu/tallies.c):
 *
 *     atomic *p += x;    becomes    if (p - low < span) *(p + shift) += x; else miss(p, x);
 */
#include "analysis/alias.h"
#include "analysis/analysis.h"
#include "c/diagnostic.h"
#include "ir/loop.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "schedule/schedule.h"

#include <limits.h>

enum { MOST_BINS = 2048, TURNS_OF_INNER_LOOP = 64 };

struct tally {
    struct stmt *atomic;
    struct expr *address;
    struct symbol *array; /* that it is an element of; or null */
};

struct finder {
    LIST(struct tally) tallies;
    int atomics;
};

static void note_tally(struct finder *finder, const struct stmt *block, struct stmt *atomic)
{
    const struct type *type = atomic->construct->symbol->type;
    if (type_size(type) > 8 || type_size(type) < 4 || !(type_is_integer(type) || type_is_floating(type)))
        return;
    LIST_EACH(location, block->children) {
        if ((*location)->kind != STMT_DECLARATION || (*location)->symbol != named_variable(atomic->construct->value))
            continue;
        struct expr *address = without_conversions((*location)->initializer->value);
        struct expr *place = address->kind == EXPR_ADDRESS ? address->operands.items[0] : NULL;
        bool is_element = place && place->kind == EXPR_INDEX;
        LIST_PUSH(finder->tallies,
                  (struct tally){atomic, address, is_element ? named_variable(place->operands.items[0]) : NULL});
    }
}

static bool find_tally(struct stmt *stmt, void *context)
{
    struct finder *finder = context;
    finder->atomics += is_construct(stmt, CONSTRUCT_ATOMIC);
    LIST_EACH(child, stmt->children)
        if (is_atomic_addition(*child))
            note_tally(finder, stmt, *child);
    return true;
}

/* Whether all iterations add to one place. */
static bool has_one_place(const struct scheduler *scheduler, const struct tally *tally)
{
    usage uses = usage_of(scheduler->root);
    struct expr *subscript = tally->array ? tally->address->operands.items[0]->operands.items[1] : NULL;
    return subscript && is_invariant(use(tally->array), uses) && is_invariant(subscript, uses) &&
           is_harmless(new_expression(subscript));
}

static void add_as_reduction(const struct scheduler *scheduler, const struct tally *tally, struct stmt *starts,
                             struct stmt *ends)
{
    struct stmt *atomic = tally->atomic;
    const struct type *type = type_unqualified(atomic->construct->symbol->type);
    struct symbol *sum = append_variable(starts, "sum", build_conversion(build_long(0, atomic->first), type));
    LIST_PUSH(scheduler->body->construct->privates,
              (struct private_item){.item = use(sum), .flags = PRIVATE_REDUCTION, .op = REDUCE_SUM});
    append(ends, new_if(use(sum), new_atomic_addition(clone_expr(tally->address), use(sum)), NULL));
    *atomic = *new_expression(build_update(OP_ADD, use(sum), atomic->construct->operands.items[0]));
}

static long bins_of(const struct capture *capture)
{
    const struct expr *length =
        capture->anchor && capture->anchor->kind == EXPR_SECTION ? section_length(capture->anchor) : NULL;
    long bins = length && length->kind == EXPR_INTEGER ? length->integer : capture->symbol->type->length;
    return bins > 0 && bins < MOST_BINS ? bins : MOST_BINS;
}

static struct stmt *add_own_counts(const struct tally *tally, struct symbol *own)
{
    const struct token *at = tally->atomic->first;
    struct symbol *bin = new_variable("bin", LONG_TYPE, at);
    struct expr *count = build_index(use(own), use(bin));
    struct stmt *atomic =
        new_atomic_addition(build_address(build_index(use(tally->array), use(bin))), clone_expr(count));
    return new_counted_loop(bin, build_long(0, at), build_long(own->type->length, at), NULL,
                            new_if(count, atomic, NULL));
}

static void count_privately(const struct tally *tally, long bins, struct stmt *starts, struct stmt *ends)
{
    const struct token *at = tally->atomic->first;
    struct stmt *atomic = tally->atomic;
    const struct construct *construct = atomic->construct;
    /* Unsigned, because the sum of the parts may fit where a part does not. */
    const struct type *count = type_basic(type_size(construct->symbol->type) == sizeof(int) ? TYPE_UINT : TYPE_ULONG);
    struct stmt *declaration = new_declaration(new_variable("counts", type_array(count, bins), at), NULL);
    declaration->initializer = NEW(struct initializer, .value = NULL);
    append(starts, declaration);
    append(ends, add_own_counts(tally, declaration->symbol));

    struct stmt *block = new_stmt(STMT_BLOCK, at);
    struct expr *offset = build_binary(OP_SUBTRACT, clone_expr(construct->value), use(tally->array));
    struct symbol *bin = append_variable(block, "bin", build_conversion(offset, type_basic(TYPE_ULONG)));
    struct expr *add =
        build_update(OP_ADD, build_index(use(declaration->symbol), use(bin)), clone_expr(construct->operands.items[0]));
    append(block, new_if(build_binary(OP_LESS, use(bin), build_long(bins, at)), new_expression(add), moved(atomic)));
    *atomic = *block;
}

/* The additions to one array share a window. */
struct window {
    const struct symbol *array;
    const struct type *type;
    struct symbol *tally;
};

static struct window open_window(const struct scheduler *scheduler, const struct type *type, long additions,
                                 struct stmt *starts, struct stmt *ends)
{
    const struct token *at = starts->first;
    const struct type *word = type_basic(TYPE_ULONG);
    struct expr *end =
        as_long(build_binary(OP_MIN, build_intrinsic(INTRINSIC_RANGE_END, at), nest_count(scheduler->whole->nest)));
    struct expr *share = fold(OP_DIVIDE, fold(OP_SUBTRACT, end, build_intrinsic(INTRINSIC_RANGE_BEGIN, at)),
                              build_intrinsic(INTRINSIC_GANGS, at));
    int kind = (type_is_floating(type) ? FERRY_TALLY_FLOAT : FERRY_TALLY_INT) + (type_size(type) == 8);
    expr_list arguments =
        EXPRS(build_long(kind, at), build_intrinsic(INTRINSIC_GANG, at), build_intrinsic(INTRINSIC_GANGS, at),
              fold(OP_MULTIPLY, fold(OP_MIN, share, build_long(INT_MAX, at)), build_long(additions, at)));
    struct window window = {
        .type = type,
        .tally =
            append_variable(starts, "tally", build_external_call("ferry_tally_begin", type_pointer(word), arguments))};
    append(ends,
           new_expression(build_external_call("ferry_tally_end", type_basic(TYPE_VOID), EXPRS(use(window.tally)))));
    return window;
}

static void add_through_window(const struct tally *tally, const struct window *window)
{
    struct stmt *atomic = tally->atomic;
    bool is_real = type_is_floating(window->type);
    const struct type *type =
        is_real ? window->type : type_basic(type_size(window->type) == 4 ? TYPE_UINT : TYPE_ULONG);
    struct stmt *block = new_stmt(STMT_BLOCK, atomic->first);
    struct symbol *amount =
        append_variable(block, "amount", build_conversion(atomic->construct->operands.items[0], type));
    const char *name = arena_format("ferry_tally_%s", is_real                ? type_basic_spelling(type->kind)
                                                      : type_size(type) == 4 ? "int"
                                                                             : "long");
    struct expr *call = build_external_call(name, type_basic(TYPE_VOID),
                                            EXPRS(use(window->tally), atomic->construct->value, use(amount)));
    facts_of(called_function(call))->only_touches_memory = true;
    append(block, new_expression(call));
    *atomic = *block;
}

static bool find_atomic_in_loop(struct stmt *stmt, void *found)
{
    *(bool *)found |=
        (is_plain_loop(stmt) || is_construct(stmt, CONSTRUCT_LOOP)) && holds_construct(stmt, 1U << CONSTRUCT_ATOMIC);
    return !*(bool *)found;
}

/* Whether the sums are in memory that outlasts the gang, and no iteration can see its own additions. One that saw
 * another's would be a race. */
static bool can_wait(const struct scheduler *scheduler, int atomics, bool repeats)
{
    usage uses = usage_of(scheduler->root);
    access_list accesses = accesses_of(scheduler->body);
    LIST_EACH(addition, accesses) {
        if (!addition->is_atomic)
            continue;
        struct symbol *root = addition->base ? root_variable(addition->base) : NULL;
        if (!root || usage_find(uses, root).is_declared || find_private(scheduler->whole->privates, root))
            return false;
        atomics--;
        LIST_EACH(other, accesses)
            if (!other->is_atomic && (other > addition || repeats) && may_alias(addition, other, scheduler->options))
                return false;
    }
    return !atomics;
}

static bool has_plain_copy(const struct scheduler *scheduler, const struct tally *tally)
{
    return tally->array && type_is_integer(tally->atomic->construct->symbol->type) &&
           find_capture(scheduler->kernel->captures, tally->array) &&
           count_mentions(scheduler->body, tally->array) == 1;
}

void privatise_tallies(struct scheduler *scheduler)
{
    struct stmt *body = scheduler->body;
    struct finder finder = {.atomics = 0};
    bool repeats = false;
    if (!scheduler->whole || scheduler->options->optimization < 2 || scheduler->options->checks_mappings)
        return;
    visit_stmt(body, &(struct visitor){.stmt = find_tally, .context = &finder});
    visit_stmt(body->body, &(struct visitor){.stmt = find_atomic_in_loop, .context = &repeats});
    /* Any other atomic, lock or call might be how one iteration learns of another's addition. */
    if (!finder.atomics || finder.atomics != finder.tallies.count || holds_construct(body, 1U << CONSTRUCT_CRITICAL) ||
        !has_only_pure_calls(body) || !can_wait(scheduler, finder.atomics, repeats))
        return;
    struct stmt *starts = new_stmt(STMT_BLOCK, body->first), *ends = new_stmt(STMT_BLOCK, body->first);
    LIST(struct window) windows = {0};
    LIST_EACH(tally, finder.tallies) {
        const struct type *type = type_unqualified(tally->atomic->construct->symbol->type);
        if (scheduler->options->info)
            note_at(tally->atomic->first, "on a CPU, each thread adds into its own copy%s",
                    tally->array ? arena_format(" of '%s'", tally->array->name) : "");
        if (has_one_place(scheduler, tally)) {
            add_as_reduction(scheduler, tally, starts, ends);
            continue;
        }
        if (has_plain_copy(scheduler, tally)) {
            count_privately(tally, bins_of(find_capture(scheduler->kernel->captures, tally->array)), starts, ends);
            continue;
        }
        struct window *window = NULL;
        LIST_EACH(known, windows)
            window = tally->array && known->array == tally->array && known->type->kind == type->kind ? known : window;
        if (!window) {
            LIST_PUSH(windows, open_window(scheduler, type, (long)finder.atomics * (repeats ? TURNS_OF_INNER_LOOP : 1),
                                           starts, ends));
            window = &windows.items[windows.count - 1];
            window->array = tally->array;
        }
        add_through_window(tally, window);
    }
    surround_body(scheduler, starts, ends);
}
