/* tallies.c: on a CPU an atomic addition costs tens of plain ones. Where a kernel does nothing else with an array of
 * integers, each gang counts into its own copy of the array's first elements, and adds that to the array at its end. */
#include "analysis/analysis.h"
#include "c/diagnostic.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "schedule/schedule.h"

enum { MOST_BINS = 2048 };

struct tally {
    struct stmt *block; /* the location's declaration first, the atomic last */
    struct symbol *array;
};

struct finder {
    LIST(struct tally) tallies;
    int atomics;
};

static bool find_tally(struct stmt *stmt, void *context)
{
    struct finder *finder = context;
    finder->atomics += is_construct(stmt, CONSTRUCT_ATOMIC);
    struct stmt *atomic =
        stmt->kind == STMT_BLOCK && stmt->children.count > 1 ? stmt->children.items[stmt->children.count - 1] : NULL;
    if (!atomic || !is_construct(atomic, CONSTRUCT_ATOMIC) || !atomic->construct->operands.count ||
        !type_is_integer(atomic->construct->symbol->type))
        return true;
    const struct stmt *update = atomic->body, *location = stmt->children.items[0];
    struct expr *address = without_conversions(location->initializer->value), *place = address->operands.items[0];
    if (update->kind == STMT_EXPRESSION && update->expr->kind != EXPR_ASSIGN && place->kind == EXPR_INDEX &&
        named_variable(place->operands.items[0]))
        LIST_PUSH(finder->tallies, (struct tally){stmt, named_variable(place->operands.items[0])});
    return true;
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
    const struct token *at = tally->block->first;
    struct symbol *bin = new_variable("bin", LONG_TYPE, at);
    struct stmt *atomic = clone_stmt(tally->block->children.items[tally->block->children.count - 1]);
    struct expr *count = build_index(use(own), use(bin));
    atomic->construct->value = build_address(build_index(use(tally->array), use(bin)));
    atomic->construct->operands = EXPRS(clone_expr(count));
    atomic->body = new_stmt(STMT_EMPTY, at);
    return new_counted_loop(bin, build_long(0, at), build_long(own->type->length, at), NULL,
                            new_if(count, atomic, NULL));
}

static void count_privately(const struct tally *tally, long bins, struct stmt *starts, struct stmt *ends)
{
    const struct token *at = tally->block->first;
    struct stmt *atomic = tally->block->children.items[tally->block->children.count - 1];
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

void privatise_tallies(struct scheduler *scheduler)
{
    struct stmt *body = scheduler->body;
    struct finder finder = {.atomics = 0};
    if (!scheduler->whole || scheduler->options->optimization < 2)
        return;
    visit_stmt(body, &(struct visitor){.stmt = find_tally, .context = &finder});
    /* Any other atomic, lock or call might be how one iteration learns of another's addition. */
    if (finder.atomics != finder.tallies.count || holds_construct(body, 1U << CONSTRUCT_CRITICAL) ||
        !has_only_pure_calls(body))
        return;
    usage uses = usage_of(body);
    LIST_EACH(tally, finder.tallies) {
        const struct capture *capture = find_capture(scheduler->kernel->captures, tally->array);
        if (!capture || count_mentions(body, tally->array) != 1 || usage_find(uses, tally->array).is_written ||
            find_private(scheduler->kernel->privates, tally->array))
            continue;
        struct stmt *starts = new_stmt(STMT_BLOCK, body->first), *ends = new_stmt(STMT_BLOCK, body->first);
        count_privately(tally, bins_of(capture), starts, ends);
        surround_body(scheduler, starts, ends);
        if (scheduler->options->info)
            note_at(tally->block->first, "on a CPU, each thread counts into its own copy of '%s'", tally->array->name);
    }
}
