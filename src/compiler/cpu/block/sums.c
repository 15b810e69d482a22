/* sums.c: lets schedule/tallies.c keep a kernel's atomic additions private until its gang ends. No later access may
 * see them, and CUDA's pointers may all alias. So the usual version asks the runtime whether they are in different
 * allocations.
 *
 *     for (i...) atomic counts[in[i]] += 1;
 * becomes
 *     on entry { restrict sums = counts; }    for (i...) atomic sums[in[i]] += 1;    assuming apart(counts, in)
 */
#include "analysis/access.h"
#include "analysis/analysis.h"
#include "cpu/block/block.h"
#include "schedule/schedule.h"

struct survey {
    bool is_in_loop, is_for_one_thread;
    bool repeats, is_frequent;
};

static bool find_equality(struct expr *expr, void *found)
{
    *(bool *)found |= (expr->kind == EXPR_BINARY && expr->op == OP_EQUAL) ||
                      (expr->kind == EXPR_UNARY && expr->op == OP_NOT && expr->operands.items[0]->kind != EXPR_BINARY);
    return true;
}

static void survey_atomics(struct stmt *stmt, void *context)
{
    struct survey *outer = context, at = *outer;
    at.is_in_loop |= is_plain_loop(stmt);
    if (stmt->kind == STMT_IF && !stmt->otherwise && !at.is_in_loop)
        visit_expr(stmt->expr, &(struct visitor){.expr = find_equality, .context = &at.is_for_one_thread});
    each_substatement(stmt, survey_atomics, &at);
    bool is_atomic = is_construct(stmt, CONSTRUCT_ATOMIC);
    outer->repeats |= at.repeats || (is_atomic && at.is_in_loop);
    outer->is_frequent |= at.is_frequent || (is_atomic && (at.is_in_loop || !at.is_for_one_thread));
}

static struct survey survey_of(const struct thread_code *code)
{
    struct survey survey = {.repeats = false};
    if (has_only_pure_calls(code->body))
        survey_atomics(code->body, &survey);
    return survey;
}

static struct symbol *argument_under(const struct grid *grid, const struct thread_code *code,
                                     const struct access *access)
{
    struct symbol *pointer = access->base && !access->is_of_variable ? named_variable(access->base) : NULL;
    return pointer && is_known_on_entry(grid, code, use(pointer)) ? pointer : NULL;
}

static void assume_apart(struct thread_code *code, struct symbol *sums, struct symbol *other)
{
    const struct type *pointer = type_pointer(type_basic(TYPE_VOID));
    struct expr *second = other ? use(other) : build_long(0, sums->token);
    expr_list arguments = EXPRS(build_conversion(use(sums), pointer), build_conversion(second, pointer));
    code->assumed = build_both(code->assumed, build_external_call("ferry_grid_are_apart", INT_TYPE, arguments));
}

void assume_sums_apart(const struct grid *grid, struct thread_code *code)
{
    struct survey survey = survey_of(code);
    access_list accesses = survey.is_frequent ? accesses_of(code->body) : (access_list){0};
    symbol_list sums = {0}, others = {0};
    bool may_be_seen = false;
    LIST_EACH(access, accesses) {
        struct symbol *pointer = argument_under(grid, code, access);
        if (!pointer && (access->is_atomic || !access->is_of_variable))
            return;
        if (pointer)
            symbols_add(access->is_atomic ? &sums : &others, pointer);
        may_be_seen |= !access->is_atomic && (sums.count || survey.repeats);
    }
    LIST_EACH(pointer, sums)
        may_be_seen &= !symbols_include(others, *pointer);
    if (!may_be_seen)
        return;
    LIST_EACH(other, others)
        facts_of(*other)->keeps_argument = true;
    LIST_EACH(pointer, sums) {
        for (struct symbol **earlier = sums.items; earlier < pointer; earlier++)
            assume_apart(code, *pointer, *earlier);
        LIST_EACH(other, others)
            assume_apart(code, *pointer, *other);
        if (!others.count)
            assume_apart(code, *pointer, NULL);
        struct symbol *own = twin_of(*pointer);
        own->type = type_qualified(own->type, QUALIFIER_RESTRICT);
        rename_variable(code->body, *pointer, own);
        append(code->entry, new_declaration(own, use(*pointer)));
    }
}

/* The tallies see the kernel as one loop over all threads. */
struct stmt *with_private_sums(const struct options *options, const struct grid *grid, struct thread_code *code,
                               struct stmt *blocks)
{
    const struct token *at = blocks->first;
    if (!survey_of(code).is_frequent)
        return blocks;
    struct expr *threads = grid_argument(grid, FERRY_BLOCKS);
    struct stmt *each = new_stmt(STMT_BLOCK, at);
    for (int axis = 0; axis < AXES; axis++) {
        threads = fold(OP_MULTIPLY, threads, clone_expr(code->extents[axis]));
        append(each, new_declaration(code->thread[axis], NULL));
        append(each, new_declaration(code->block[axis], NULL));
    }
    append(each, code->group ? new_declaration(code->group, NULL) : NULL);
    append(each, code->body);
    struct stmt *loop = new_construct(CONSTRUCT_LOOP, each, at), *place = new_stmt(STMT_BLOCK, at);
    LIST_PUSH(loop->construct->nest, (struct dimension){new_variable("thread", LONG_TYPE, at), build_long(0, at),
                                                        threads, build_long(1, at), OP_LESS});
    struct scheduler scheduler = {options, .kernel = kernel_around(grid, code, loop), .body = loop,
                                  .root = new_stmt(STMT_BLOCK, at), .whole = loop->construct};
    append(place, loop);
    append(scheduler.root, place);
    privatise_tallies(&scheduler);
    place->children.items[0] = blocks;
    LIST_EACH(used, usage_of(scheduler.root))
        if (used->is_declared)
            LIST_PUSH(code->tallies, used->symbol);
    return scheduler.root;
}
