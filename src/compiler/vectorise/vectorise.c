/* vectorise.c: chooses the axis. In each nest, from the inside out, a loop either stays a loop around the best forms of
 * its inner loops, or has its own iterations in the lanes, whichever the cost model finds faster. */
#include "vectorise/vectorise.h"

#include "c/diagnostic.h"
#include "ir/loop.h"
#include "ir/tree.h"
#include "normalise/normalise.h"
#include "transform/transform.h"
#include "vectorise/cycles.h"
#include "vectorise/plan.h"

#include <math.h>

/* Iterations that the model expects of a kernel's row. */
enum { USUAL_ROW = 400 };
enum { DEEP_NEST = 3, TURNS_IN_DEEP_NEST = 8, TURNS_BY_DATA = 20 };
/* Planning takes time that grows faster than the depth. */
enum { DEEPEST_LOOPS = 12, DEEPEST_STATEMENTS = 100 };
/* The model knows nothing of caches. Vector code must promise this share of the time, or less, if it works lane by lane
 * in places, or replaces an inner loop's vectors. */
static const double gain_in_doubt = 0.85;

struct remark {
    const struct token *at;
    const char *text;
};
typedef LIST(struct remark) remark_list;

struct planning {
    struct planner *p;
    remark_list remarks;
    unsigned flags;
    bool has_vectors;
};

struct stmt *mark_vector_loop(struct stmt *loop, private_list reductions, struct expr *nest_iterations)
{
    struct stmt *mark = new_hint(NULL, loop, loop->first);
    mark->construct->levels = LEVEL_VECTOR;
    mark->construct->privates = clone_privates(reductions);
    mark->construct->value = nest_iterations;
    return mark;
}

/* Loops are known by their indices, so each gets one of its own. */
static bool take_mark(struct stmt *stmt, void *context)
{
    struct planner *p = context;
    struct construct *mark =
        is_construct(stmt, CONSTRUCT_HINT) && stmt->construct->levels == LEVEL_VECTOR ? stmt->construct : NULL;
    struct dimension range;
    if (mark) {
        *stmt = *stmt->body;
        stmt->frequency = mark->value ? USUAL_ROW : 0;
    }
    if (p->kernel && is_counted_loop(stmt, &range)) {
        struct symbol *own = twin_of(range.index);
        rename_variable(stmt, range.index, own);
        symbol_map_set(&p->marks, own, mark);
    }
    return true;
}

static const char *name_of_axis(struct stmt *loop)
{
    const struct symbol *index = loop->children.items[0]->symbol;
    const struct stmt *first =
        loop->body->kind == STMT_BLOCK && loop->body->children.count ? loop->body->children.items[0] : loop;
    bool is_position = first->kind == STMT_DECLARATION && facts_of(first->symbol)->never_wraps;
    return is_position ? first->symbol->name : index->name;
}

static const char *describe_obstacle(struct obstacle obstacle)
{
    return arena_format("%s (line %d)", obstacle.what, obstacle.at->line);
}

static bool plan_loop(struct stmt *loop, void *context)
{
    struct planning *outer = context;
    struct planner *p = outer->p;
    if (!is_plain_loop(loop))
        return true;
    const struct construct *mark = mark_of(p, loop);
    struct independence independence = independence_of(p, loop);
    struct planning inner = {p, .flags = 0};
    struct stmt *original = clone_stmt(loop);
    visit_stmt(loop->body, &(struct visitor){.stmt = plan_loop, .context = &inner});
    struct form kept = {loop, .cycles = estimate_cycles(loop, p->target)};
    bool is_forced = p->options->forces_vectors && (mark || !inner.remarks.count);
    struct form vector = independence.obstacle.what
                             ? (struct form){.obstacle = independence.obstacle}
                             : vector_form(p, clone_stmt(original), independence, is_forced ? INFINITY : kept.cycles);
    if (vector.code && (is_forced || burden(&vector) < (vector.takes_turns || inner.has_vectors ? gain_in_doubt : 1) *
                                                           burden(&kept))) {
        const char *text = arena_format("it is vectorised along '%s', %d iterations at a time%s%s",
                                        name_of_axis(original), vector.width, vector.details,
                                        vector.takes_turns ? ", with some operations one lane at a time" : "");
        LIST_PUSH(outer->remarks, (struct remark){loop->first, text});
        outer->flags |= mark && mark->value && vector.cycles < kept.cycles / 2 ? FERRY_KERNEL_VECTORS : 0;
        outer->has_vectors = true;
        put_tests_before(p, loop, vector.code);
        return false;
    }
    if (mark && !inner.remarks.count)
        LIST_PUSH(outer->remarks,
                  (struct remark){loop->first, arena_format("it is not vectorised: %s",
                                                            vector.code ? "scalar code is expected to be faster"
                                                                        : describe_obstacle(vector.obstacle))});
    LIST_EACH(remark, inner.remarks)
        LIST_PUSH(outer->remarks, *remark);
    outer->flags |= inner.flags;
    outer->has_vectors |= inner.has_vectors;
    struct expr *are_short = NULL;
    struct stmt *short_rows = inner.has_vectors ? short_row_version(p, original, &are_short) : NULL;
    if (short_rows) {
        struct stmt *versions = new_if(are_short, short_rows, moved(loop));
        versions->frequency = 0.01F;
        put_tests_before(p, original, versions);
        *loop = *original;
        return false;
    }
    put_tests_before(p, loop, loop);
    return false;
}

struct expectation {
    struct planner *p;
    bool is_in_iteration, is_deep;
    symbol_list *loaded; /* the variables of an iteration that start with data */
};

/* How deep loops nest, and how deep all statements do. */
struct depth {
    int loops, statements;
};

static void find_depth(struct stmt *stmt, void *context)
{
    struct depth inside = {0}, *deepest = context;
    each_substatement(stmt, find_depth, &inside);
    inside.loops += is_plain_loop(stmt);
    deepest->loops = inside.loops > deepest->loops ? inside.loops : deepest->loops;
    deepest->statements = inside.statements >= deepest->statements ? inside.statements + 1 : deepest->statements;
}

struct data_search {
    const symbol_list *loaded;
    bool found;
};

static bool find_data(struct expr *expr, void *context)
{
    struct data_search *search = context;
    search->found |= expr->kind == EXPR_INDEX || expr->kind == EXPR_DEREFERENCE ||
                     (expr->kind == EXPR_NAME && symbols_include(*search->loaded, expr->symbol));
    return true;
}

static bool comes_from_data(const struct expectation *at, struct expr *value)
{
    struct data_search search = {at->loaded, false};
    visit_expr(value, &(struct visitor){.expr = find_data, .context = &search});
    return search.found;
}

/* The loops of a deep nest inside an iteration are short: they run over a stencil, an element or a filter. */
static void expect_turns(struct stmt *stmt, void *context)
{
    struct expectation at = *(struct expectation *)context;
    struct dimension range;
    if (is_plain_loop(stmt) && !stmt->frequency) {
        struct depth depth = {0};
        find_depth(stmt, &depth);
        bool is_constant = is_counted_loop(stmt, &range) && dimension_count(&range)->kind == EXPR_INTEGER;
        at.is_deep |= at.is_in_iteration && depth.loops >= DEEP_NEST && !mark_of(at.p, stmt);
        bool is_by_data = stmt->kind == STMT_FOR && at.is_in_iteration && comes_from_data(&at, stmt->expr);
        stmt->frequency = at.is_deep && !is_constant
                              ? TURNS_IN_DEEP_NEST
                              : fminf((float)expected_turns(stmt), is_by_data ? TURNS_BY_DATA : INFINITY);
    }
    if (at.is_in_iteration && stmt->kind == STMT_DECLARATION && stmt->initializer &&
        type_is_integer(stmt->symbol->type) && comes_from_data(&at, stmt->initializer->value))
        LIST_PUSH(*at.loaded, stmt->symbol);
    at.is_in_iteration |= mark_of(at.p, stmt) != NULL;
    each_substatement(stmt, expect_turns, &at);
}

static void unroll_in_iterations(struct stmt *stmt, void *p)
{
    enum { TOO_FEW_FOR_LANES = 3 };
    if (mark_of(p, stmt))
        unroll_short_loops(stmt->body, TOO_FEW_FOR_LANES);
    else
        each_substatement(stmt, unroll_in_iterations, p);
}

/* `around` is how often the launch runs `stmt`, or null if that is not known, or if it does more than run one loop. */
static void count_iterations(struct planner *p, struct stmt *stmt, struct expr *around)
{
    struct dimension range;
    if (is_counted_loop(stmt, &range)) {
        const struct construct *mark = mark_of(p, stmt);
        struct expr *count = dimension_count(&range);
        around = mark                               ? mark->value
                 : around && is_safe_to_test(count) ? fold(OP_MULTIPLY, clone_expr(around), clone_expr(count))
                                                    : NULL;
        symbol_map_set(&p->iterations, range.index, around);
    }
    int loops = 0;
    LIST_EACH(child, stmt->kind == STMT_BLOCK ? stmt->children : (stmt_list){0})
        loops += holds_loop(*child);
    LIST_EACH(child, stmt->kind == STMT_BLOCK ? stmt->children : (stmt_list){0})
        count_iterations(p, *child, loops == 1 ? around : NULL);
    if (stmt->body)
        count_iterations(p, stmt->body, around);
}

static struct stmt *in_version(int level, struct stmt *code)
{
    struct stmt *hint = new_hint(NULL, code, code->first);
    hint->construct->cpu_versions = 1U << level;
    return hint;
}

struct nests {
    struct planner *p;
    unsigned flags;
};

static bool plan_nest(struct stmt *loop, void *context)
{
    struct nests *nests = context;
    struct planner *p = nests->p;
    if (is_construct(loop, CONSTRUCT_WORKSHARE)) {
        visit_stmt(loop->body->body, &(struct visitor){.stmt = plan_nest, .context = nests});
        return false;
    }
    if (!is_plain_loop(loop) || holds_statement(loop, STMT_LABEL) || holds_construct(loop, 1U << CONSTRUCT_WORKSHARE))
        return true;
    struct depth depth = {0};
    find_depth(loop, &depth);
    if (depth.loops > DEEPEST_LOOPS || depth.statements > DEEPEST_STATEMENTS) {
        if (p->options->info)
            note_at(loop->first, "on a CPU, it is not vectorised: its statements nest too deep");
        return false;
    }
    unroll_in_iterations(loop, p);
    expect_turns(loop, &(struct expectation){.p = p, .loaded = &(symbol_list){0}});
    count_iterations(p, loop, NULL);
    analyse_nest(p, loop);
    struct stmt *versions = new_stmt(STMT_BLOCK, loop->first);
    bool has_remarked = false;
    for (int level = 0; level < cpu_version_count(p->options, p->kernel->widest_cpu); level++) {
        struct stmt *code = clone_stmt(loop);
        struct planning planning = {p, .flags = 0};
        p->target = cpu_target(p->options, level, p->kernel->widest_cpu);
        if (p->target.vector_bytes)
            visit_stmt(code, &(struct visitor){.stmt = plan_loop, .context = &planning});
        append(versions, in_version(level, code));
        nests->flags |= planning.flags;
        LIST_EACH(remark, planning.remarks)
            if (p->options->info && !has_remarked)
                note_at(remark->at, "on a CPU, %s", remark->text);
        has_remarked |= p->target.vector_bytes > 0;
    }
    *loop = *versions;
    return false;
}

unsigned vectorise_loops(const struct options *options, const struct kernel *kernel, struct stmt *body)
{
    const struct token *at = body->first;
    bool is_wanted = options->optimization >= 2 && !options->checks_mappings;
    struct planner p = {options, is_wanted ? kernel : NULL, body,
                        .has_streamed = new_variable("has_streamed", INT_TYPE, at)};
    struct nests nests = {&p, 0};
    visit_stmt(body, &(struct visitor){.stmt = take_mark, .context = &p});
    if (p.kernel)
        visit_stmt(body, &(struct visitor){.stmt = plan_nest, .context = &nests});
    if (stmt_mentions(body, p.has_streamed)) {
        struct stmt *block = new_stmt(STMT_BLOCK, at);
        append(block, new_declaration(p.has_streamed, build_long(0, at)));
        append(block, moved(body));
        append(block, new_if(use(p.has_streamed), new_expression(build_intrinsic(INTRINSIC_STREAM_FENCE, at)), NULL));
        *body = *block;
    }
    return nests.flags;
}
