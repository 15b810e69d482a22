/* vector.c: the iterations of a row are independent, so neighbours can run in the lanes of a vector. The host compiler
 * does that for a straight body. It does not for one with loops inside or with arithmetic on the index that vectors
 * lack, nor does it give a reduction enough accumulators to hide the latency of its operation; those run in strips. */
#include "analysis/analysis.h"
#include "analysis/dependence.h"
#include "c/diagnostic.h"
#include "ir/library.h"
#include "ir/loop.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "normalise/normalise.h"
#include "schedule/form.h"
#include "schedule/lanes/lines.h"

#include <string.h>

enum { LATENCY_BOUND_OPERATIONS = 24, NODES_TO_OUTWEIGH_CALL = 32, SHORT_BODY_NODES = 24 };
static const struct strip_size one_vector = {.vectors = 1}, most_vectors = {.vectors = MOST_VECTORS},
                               gathered = {.width = 8};

/* A loop that rises by one. */
struct row {
    struct scheduler *scheduler;
    const struct token *at;
    struct dimension range;
    struct stmt *body, *tidy_body;
    private_list reductions;
    struct expr *guard; /* the tidy body is right only if this holds */
};

static void note(const struct row *row, const char *what, struct strip_traits traits)
{
    if (row->scheduler->options->info)
        note_at(row->at, "on a CPU, %s%s", what,
                traits.scalar_operations ? "; it calls or divides one lane at a time" : "");
}

static bool is_shared_memory(const struct scheduler *scheduler, const struct symbol *variable)
{
    const struct capture *capture = scheduler->kernel ? find_capture(scheduler->kernel->captures, variable) : NULL;
    return !type_is_scalar(variable->type) && (capture || variable->has_static_storage);
}

/* Null, or what keeps neighbouring iterations from running side by side. */
static const char *obstacle_to_lanes(const struct row *row)
{
    if (!has_only_pure_calls(row->tidy_body))
        return "it calls a function that may touch memory";
    LIST_EACH(item, row->reductions)
        if (!is_plain_reduction(item) || item->item->type->kind == TYPE_BOOL)
            return "it reduces something other than a number";
    LIST_EACH(used, usage_of(row->tidy_body)) {
        const struct symbol *variable = used->symbol;
        bool is_reused =
            used->is_written || used->escapes || (used->is_followed && facts_of(used->symbol)->is_generated);
        if (used->is_declared
                ? !type_is_scalar(variable->type) || used->escapes
                : is_reused && !find_private(row->reductions, variable) && !is_shared_memory(row->scheduler, variable))
            return arena_format("the lanes would share '%s'", variable->name);
    }
    return NULL;
}

/* The host compiler vectorises no other call, not even of fmax. */
static bool find_call(struct expr *expr, void *found)
{
    struct library_function known;
    const struct symbol *callee = called_function(expr);
    *(bool *)found |=
        callee && !(library_lookup(callee, &known) &&
                    (known.kind == LIBRARY_QUERY || strstr(known.name, "abs") || !strncmp(known.name, "sqrt", 4)));
    return true;
}

static struct stmt *in_versions(unsigned versions, struct stmt *code)
{
    struct stmt *hint = new_hint(NULL, code, code->first);
    hint->construct->cpu_versions = versions;
    return hint;
}

/* Vector code is for the versions of a kernel whose CPUs have such vectors. The others run the loop that follows it. */
static struct stmt *in_vector_versions(struct stmt *code)
{
    return in_versions(VECTOR_VERSIONS, code);
}

static bool is_latency_bound(const struct row *row)
{
    const struct expr *work = estimate_work(row->tidy_body, usage_of(row->tidy_body));
    LIST_EACH(item, row->reductions)
        if (type_is_floating(item->item->type))
            return work && work->kind == EXPR_INTEGER &&
                   work->integer <= (long)LATENCY_BOUND_OPERATIONS * row->reductions.count;
    return false;
}

/* The start of the code for a row: `next` is its first iteration that has not run, and `rest` goes on from there. */
struct row_code {
    struct stmt *block;
    struct symbol *next;
    struct dimension rest;
};

static struct row_code start_row(const struct row *row)
{
    struct row_code code = {.block = new_stmt(STMT_BLOCK, row->at), .rest = row->range};
    code.next = append_variable(code.block, "next", clone_expr(row->range.first));
    code.rest.first = use(code.next);
    return code;
}

static struct strips strips_of(const struct row *row, const struct row_code *code, struct strip_size size)
{
    struct strips strips =
        run_strips(row->scheduler->options, &row->range, code->next, row->tidy_body, row->reductions, size);
    if (!strips.traits.obstacle &&
        (long)strips.traits.scalar_operations * NODES_TO_OUTWEIGH_CALL > tree_size(row->tidy_body))
        strips.traits.obstacle = "it mostly divides integers, or calls functions that have no exact vector form";
    return strips;
}

static bool is_kernels_row(const struct row *row)
{
    return row->range.index == row->scheduler->row_index;
}

/* Such a kernel needs more work before threads pay. */
static void note_if_all_vectors(const struct row *row, struct strip_traits traits)
{
    if (is_kernels_row(row) && !traits.obstacle && !traits.gathers && !traits.is_uneven && !traits.scalar_operations)
        row->scheduler->flags |= FERRY_KERNEL_VECTORS;
}

/* Adds a form for data that does not fit the caches, and returns what it does. Each form costs compile time, so a row
 * gets at most one. A line is too short for several accumulators. */
static const char *append_long_form(const struct row *row, const struct row_code *code, bool needs_strips)
{
    if (!is_kernels_row(row))
        return "";
    struct long_row long_row = {row->scheduler->options,
                                &row->range,
                                code->next,
                                row->tidy_body,
                                row->reductions,
                                nest_count(row->scheduler->whole->nest),
                                needs_strips};
    struct stmt *streaming = is_latency_bound(row) ? NULL : run_streaming(&long_row);
    struct stmt *prefetching = streaming ? NULL : run_prefetching(&long_row);
    row->scheduler->may_stream = streaming ? outgrows_caches(&long_row, LINE_BYTES) : NULL;
    append(code->block, streaming ? in_vector_versions(streaming) : NULL);
    append(code->block, prefetching ? in_vector_versions(prefetching) : NULL);
    return streaming     ? ", and stores past the caches if it is long"
           : prefetching ? ", and prefetches its arrays if it is long"
                         : "";
}

static struct stmt *vectorise_straight(const struct row *row, const char **obstacle)
{
    struct row_code code = start_row(row);
    bool calls = false, waits = is_latency_bound(row);
    visit_stmt(row->tidy_body, &(struct visitor){.expr = find_call, .context = &calls});
    struct strips strips = strips_of(row, &code, waits ? most_vectors : one_vector);
    if (calls && strips.traits.obstacle) {
        *obstacle = strips.traits.obstacle;
        return NULL;
    }
    note_if_all_vectors(row, strips.traits);
    bool needs_strips = !strips.traits.obstacle && (strips.traits.has_interior || waits || calls);
    const char *long_form = append_long_form(row, &code, needs_strips);
    note(row,
         arena_format("it is vectorised%s%s", needs_strips && waits ? " with several accumulators" : "", long_form),
         needs_strips ? strips.traits : (struct strip_traits){0});
    if (needs_strips) {
        append(code.block, in_vector_versions(strips.code));
        append(code.block, kept_scalar(dimension_as_loop(&code.rest, row->tidy_body)));
        return code.block;
    }
    /* With so little in it, one vector a turn would wait for the loop's own instructions. */
    if (!strips.traits.obstacle && !strips.traits.is_uneven && tree_size(row->tidy_body) <= SHORT_BODY_NODES)
        append(code.block, in_vector_versions(strips_of(row, &code, most_vectors).code));
    append(code.block, as_simd(dimension_as_loop(&code.rest, row->tidy_body), row->reductions));
    return code.block;
}

/* With AVX-512, `full` gives way to strips of twice its width, and of the same width in half as many vectors. */
static struct stmt *widest_strips(const struct row *row, const struct row_code *code, struct strips full)
{
    const struct kernel *kernel = row->scheduler->kernel;
    if (!HAS_AVX2 || !kernel || kernel->widest_cpu < FERRY_CPU_AVX512 || row->scheduler->options->host_is_clang ||
        full.traits.has_edges)
        return full.code;
    struct stmt *block = new_stmt(STMT_BLOCK, row->at);
    for (int vectors = MOST_VECTORS; vectors >= MOST_VECTORS / 2; vectors /= 2) {
        struct strips wide = strips_of(row, code, (struct strip_size){.vectors = vectors, .is_wide = true});
        if (wide.traits.obstacle || wide.traits.scalar_operations)
            return full.code;
        append(block, in_versions(1 << FERRY_CPU_AVX512, wide.code));
    }
    append(block, in_versions(1 << FERRY_CPU_AVX2, full.code));
    return block;
}

/* Lanes that load one by one pay only where they overlap chains of operations that must keep their order. Returns
 * null, and why, if strips would not pay. */
static struct stmt *vectorise_across_loops(struct row row, bool may_gather, const char **obstacle)
{
    const struct options *options = row.scheduler->options;
    row.tidy_body = clone_stmt(row.tidy_body);
    row.guard = build_both(row.guard, promote_elements(&row.range, row.tidy_body, options));
    if ((*obstacle = obstacle_to_lanes(&row)))
        return NULL;
    struct row_code code = start_row(&row);
    struct strips full = strips_of(&row, &code, most_vectors);
    if (!full.traits.obstacle && full.traits.gathers &&
        (!may_gather || !full.traits.carries_reals || options->fast_math))
        full.traits.obstacle = "its inner loops do not reach neighbouring elements in neighbouring iterations";
    if ((*obstacle = full.traits.obstacle))
        return NULL;
    note(&row,
         row.guard ? "it is vectorised across its inner loops, if a test finds that its arrays do not overlap"
                   : "it is vectorised across its inner loops",
         full.traits);
    note_if_all_vectors(&row, full.traits);
    row.scheduler->has_edges |= full.traits.has_edges;
    struct stmt *strips = new_stmt(STMT_BLOCK, row.at);
    bool is_narrow = full.traits.gathers || full.traits.scalar_operations;
    append(strips, is_narrow ? NULL : widest_strips(&row, &code, full));
    append(strips, strips_of(&row, &code, full.traits.gathers ? gathered : one_vector).code);
    append(code.block, in_vector_versions(row.guard ? new_if(row.guard, strips, NULL) : strips));
    append(code.block, dimension_as_loop(&code.rest, row.body));
    return code.block;
}

struct inner_search {
    const struct row *outer;
    bool found;
};

/* No directive marks this loop, but if its iterations prove independent, they may suit the lanes better. */
static bool vectorise_inner_loop(struct stmt *loop, void *context)
{
    struct inner_search *search = context;
    struct row row = {.scheduler = search->outer->scheduler, .at = loop->first};
    struct dimension *range = &row.range;
    if (loop_read_header(loop, range) || loop->children.items[0]->kind != STMT_DECLARATION || !holds_loop(loop->body) ||
        loop->is_sequential || range->step->kind != EXPR_INTEGER || range->step->integer != 1 ||
        range->index->type->kind != range->bound->type->kind ||
        (range->index->type->kind != TYPE_INT && range->index->type->kind != TYPE_LONG) ||
        !is_invariant(dimension_count(range), usage_of(loop)) || may_change(usage_of(loop->body), range->index))
        return true;
    range->bound = fold(OP_ADD, range->bound, build_long(range->test == OP_LESS_EQUAL, loop->first));
    range->test = OP_LESS;
    row.body = row.tidy_body = loop->body;
    struct stmt *trial = new_construct(CONSTRUCT_LOOP, loop->body, loop->first);
    LIST_PUSH(trial->construct->nest, *range);
    if (obstacle_to_lanes(&row) || prove_independent(trial, trial, row.scheduler->options))
        return true;
    row.guard = trial->construct->guard;
    const char *obstacle;
    struct stmt *code =
        !row.guard || is_harmless(new_expression(row.guard)) ? vectorise_across_loops(row, false, &obstacle) : NULL;
    if (code)
        *loop = *code;
    search->found |= code != NULL;
    return !code;
}

static struct stmt *vectorise_nest(const struct row *row, const char **obstacle)
{
    struct stmt *code = vectorise_across_loops(*row, false, obstacle);
    if (code)
        return code;
    struct inner_search search = {row, false};
    struct stmt *body = clone_stmt(row->tidy_body);
    visit_stmt(body, &(struct visitor){.stmt = vectorise_inner_loop, .context = &search});
    return search.found ? dimension_as_loop(&row->range, body) : vectorise_across_loops(*row, true, obstacle);
}

struct stmt *vectorise(struct scheduler *scheduler, const struct token *at, const struct dimension *range,
                       struct stmt *body, private_list reductions)
{
    struct row row = {scheduler, at, *range, body, .reductions = reductions};
    const char *obstacle = scheduler->options->optimization < 2 ? "that needs -O2" : obstacle_to_tidying(body);
    struct stmt *code = NULL;
    if (!obstacle) {
        row.tidy_body = tidied(body, range->index);
        if (holds_loop(row.tidy_body))
            code = vectorise_nest(&row, &obstacle);
        else if (!(obstacle = obstacle_to_lanes(&row)))
            code = vectorise_straight(&row, &obstacle);
    }
    if (!code) {
        /* An inner parallel loop has a note of its own. */
        if (!holds_construct(body, 1U << CONSTRUCT_LOOP | 1U << CONSTRUCT_HINT))
            note(&row, arena_format("it is not vectorised: %s", obstacle), (struct strip_traits){0});
        struct stmt *loop = dimension_as_loop(range, body);
        bool is_short =
            scheduler->options->optimization >= 2 && !holds_loop(body) && tree_size(body) <= 2L * SHORT_BODY_NODES;
        return is_short ? new_hint("GCC unroll 4", loop, at) : loop;
    }
    return code;
}
