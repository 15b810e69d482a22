/* lower_loop.c: loop directives, and `sections`, which is a loop over a switch. */
#include "analysis/analysis.h"
#include "analysis/flow.h"
#include "c/diagnostic.h"
#include "directives/reader.h"
#include "ir/loop.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "ir/usage.h"

#include <string.h>

static void choose_acc_levels(struct device_scope scope, const struct directive *directive, struct construct *loop)
{
    const struct clause *gang = find_clause(directive, CLAUSE_GANG), *sequential = find_clause(directive, CLAUSE_SEQ);
    loop->levels = (gang ? LEVEL_GANG : 0) | (find_clause(directive, CLAUSE_WORKER) ? LEVEL_THREAD : 0) |
                   (find_clause(directive, CLAUSE_VECTOR) ? LEVEL_THREAD | LEVEL_VECTOR : 0);
    if (sequential &&
        (loop->levels || find_clause(directive, CLAUSE_INDEPENDENT) || find_clause(directive, CLAUSE_AUTO)))
        error_at(sequential->first, "'seq' cannot be combined with a clause that makes the loop parallel");
    loop->is_free = !loop->levels && !sequential;
    loop->forks = loop->infers_reductions = true;
    /* As in nvc, naming a level inside `kernels` does not by itself promise independence. */
    loop->needs_proof = find_clause(directive, CLAUSE_AUTO) ||
                        ((scope.enclosing & ACC_KERNELS) && !find_clause(directive, CLAUSE_INDEPENDENT));
    for (int i = 0; gang && i < gang->arguments.count; i++) {
        const struct argument *argument = &gang->arguments.items[i];
        long axis = 0;
        if (argument->key && !strcmp(argument->key, "static") && !loop->needs_proof) {
            loop->gang_chunk = clone_expr(argument->expr);
            loop->is_gang_static = loop->has_thread_order = true;
        }
        if (!argument->key || strcmp(argument->key, "dim") != 0)
            continue;
        if (!argument->expr || !constant_integer(argument->expr, &axis) || axis < 1 || axis > 3)
            error_at(argument->token, "'dim' must be 1, 2 or 3");
        else
            loop->gang_axis = (int)axis;
    }
}

static const char *default_binding(struct device_scope scope, const struct construct *loop)
{
    bool in_loop = scope.enclosing & OMP_LOOPS;
    if (loop->forks || ((scope.enclosing & OMP_PARALLEL) && !in_loop))
        return "parallel";
    return (scope.enclosing & OMP_TEAMS) && !in_loop ? "teams" : "thread";
}

/* OpenMP 5.2, 11.7. A thread that owns all the iterations may still get help from its team's idle threads. */
static void bind_loop(struct device_scope scope, const struct directive *directive, struct construct *loop)
{
    const struct clause *bind = find_clause(directive, CLAUSE_BIND);
    const char *binding = bind ? bind->word : default_binding(scope, loop);
    if (!strcmp(binding, "parallel")) {
        loop->levels = LEVEL_THREAD | LEVEL_VECTOR;
    } else if (!strcmp(binding, "teams") && (!scope.region || (scope.enclosing & OMP_TEAMS))) {
        loop->levels = LEVEL_GANG;
        loop->is_free = loop->forks = true;
    } else if ((scope.enclosing & OMP_PARALLEL) || !scope.region) {
        loop->levels = LEVEL_VECTOR;
    } else {
        loop->forks = true;
        loop->is_free = scope.enclosing & (OMP_DISTRIBUTE | OMP_LOOP);
        loop->levels = loop->is_free ? 0 : LEVEL_THREAD | LEVEL_VECTOR;
    }
}

/* Whole iterations run in order, on the original variable, which so keeps the last value assigned. */
static void order_conditional_lastprivate(const struct directive *directive, struct construct *loop)
{
    LIST_EACH(clause, directive->clauses) {
        if (!has_modifier(clause, "conditional"))
            continue;
        if ((loop->levels & LEVEL_GANG) || find_clause(directive, CLAUSE_ORDERED))
            error_at(clause->first, "'conditional' is not implemented together with '%s'",
                     loop->levels & LEVEL_GANG ? "distribute" : "ordered");
        loop->levels &= ~(unsigned)LEVEL_VECTOR;
        loop->is_ordered = loop->levels & LEVEL_THREAD;
        loop->gpu_obstacle = loop->is_ordered ? "a conditional lastprivate" : NULL;
    }
}

static void choose_omp_levels(struct device_scope scope, const struct directive *directive, leaf_set leaves,
                              struct construct *loop)
{
    loop->forks = leaves & OMP_PARALLEL;
    loop->value = requested_threads(directive);
    loop->levels = (leaves & OMP_DISTRIBUTE ? LEVEL_GANG : 0) | (leaves & (OMP_FOR | OMP_SECTIONS) ? LEVEL_THREAD : 0);
    if ((leaves & OMP_SIMD) && !find_clause(directive, CLAUSE_SAFELEN) && !leaf_condition(directive, "simd"))
        loop->levels |= LEVEL_VECTOR;
    loop->is_lockstep = loop->levels == LEVEL_VECTOR;
    if (leaves & OMP_LOOP)
        bind_loop(scope, directive, loop);
    loop->waits = (loop->levels & LEVEL_THREAD) && !loop->forks && !find_clause(directive, CLAUSE_NOWAIT);
    const struct clause *schedule = find_clause(directive, CLAUSE_SCHEDULE);
    loop->is_dynamic = schedule && word_listed("dynamic guided", schedule->word);
    loop->is_static = schedule && !strcmp(schedule->word, "static");
    if (schedule && word_listed("static dynamic", schedule->word))
        loop->chunk = clone_expr(schedule->detail);
    schedule = find_clause(directive, CLAUSE_GANG_SCHEDULE);
    loop->gang_chunk = schedule ? clone_expr(schedule->detail) : NULL;
    loop->is_gang_static = schedule != NULL;
    loop->has_thread_order = (leaves & (OMP_DISTRIBUTE | OMP_FOR | OMP_SECTIONS)) && !(loop->levels & LEVEL_VECTOR);
    loop->is_ordered = find_clause(directive, CLAUSE_ORDERED);
    loop->gpu_obstacle = loop->is_ordered ? "an ordered loop" : NULL;
    order_conditional_lastprivate(directive, loop);
}

static long nest_depth(const struct directive *directive)
{
    long depth = 1;
    const struct clause *tile = find_clause(directive, CLAUSE_TILE);
    if (find_clause(directive, CLAUSE_COLLAPSE))
        constant_integer(clause_value(directive, CLAUSE_COLLAPSE), &depth);
    return tile && tile->arguments.count > depth ? tile->arguments.count : depth;
}

static struct stmt *first_loop_in(struct stmt *stmt)
{
    if (stmt->kind == STMT_FOR)
        return stmt;
    struct stmt *found = stmt->kind == STMT_DIRECTIVE && stmt->body ? first_loop_in(stmt->body) : NULL;
    LIST_EACH(child, stmt->children)
        if (!found && stmt->kind == STMT_BLOCK)
            found = first_loop_in(*child);
    return found;
}

/* A lastprivate index gets the value that a sequential loop leaves. */
static void keep_last_indices(struct stmt *loop, symbol_list originals)
{
    struct construct *construct = loop->construct;
    for (int i = 0; i < originals.count; i++) {
        struct private_item *item = find_private(construct->privates, originals.items[i]);
        const struct dimension *dimension = &construct->nest.items[i];
        if (!item || !(item->flags & PRIVATE_LAST))
            continue;
        *item = (struct private_item){.item = item->item, .flags = PRIVATE_LAST};
        struct stmt *body = new_stmt(STMT_BLOCK, loop->first);
        append(body, absorb_continues(loop->body));
        struct expr *next = build_binary(OP_ADD, use(dimension->index), clone_expr(dimension->step));
        append(body, new_expression(build_assign(use(originals.items[i]), next)));
        loop->body = body;
    }
}

struct jump_search {
    enum stmt_kind jump;
    const struct token *found;
};

static void search_for_jump(struct stmt *stmt, void *context)
{
    struct jump_search *search = context;
    if (!search->found && stmt->kind == search->jump)
        search->found = stmt->first;
    else if (!search->found && jumps_from(stmt, search->jump))
        each_substatement(stmt, search_for_jump, search);
}

const struct token *find_jump(struct stmt *body, enum stmt_kind jump)
{
    struct jump_search search = {jump, NULL};
    search_for_jump(body, &search);
    return search.found || !jumps_from(body, jump) ? search.found : body->first;
}

/* The step of `for (j = 5; j < 0; j--)` never runs, so it may as well lead toward the bound. */
static void turn_empty_loop_around(struct stmt *loop)
{
    struct dimension header;
    long holds = 1;
    if (!loop_read_marked_header(loop, &header) || !header.step ||
        !constant_integer(build_binary(header.test, build_conversion(clone_expr(header.first), header.index->type),
                                       clone_expr(header.bound)),
                          &holds) ||
        holds)
        return;
    bool rises = header.test == OP_LESS || header.test == OP_LESS_EQUAL;
    loop->step = build_update(rises ? OP_ADD : OP_SUBTRACT, use(header.index), build_integer(1, INT_TYPE, loop->first));
}

/* Takes the loops that form a rectangle into the nest. The rest of a `collapse` stay inside, in order, with their
 * indices added to `inner_indices`. */
static symbol_list absorb_nest(const struct directive *directive, struct stmt *loop, expr_list *inner_indices)
{
    symbol_list originals = {0};
    struct stmt *next = loop->body;
    bool is_rectangle = true;
    for (long level = 0, depth = nest_depth(directive); level < depth; level++) {
        struct stmt *inner = first_loop_in(next);
        struct dimension dimension;
        if (!inner) {
            error_at(directive->words, "'%s' needs %ld nested loops, but there %s %ld", directive->name, depth,
                     level == 1 ? "is" : "are", level);
            break;
        }
        turn_empty_loop_around(inner);
        const char *fault = loop_read_marked_header(inner, &dimension);
        if (fault) {
            const struct token *jump = find_jump(inner->body, STMT_BREAK);
            error_at(jump ? jump : inner->first, "this loop cannot be shared out, because %s", fault);
            break;
        }
        is_rectangle &= inner == sole_statement(next);
        LIST_EACH(outer, loop->construct->nest)
            is_rectangle &= !dimension_mentions(&dimension, outer->index);
        if (is_rectangle)
            LIST_PUSH(originals, loop_absorb(loop, inner));
        else if (inner->children.items[0]->kind != STMT_DECLARATION &&
                 !find_private(loop->construct->privates, dimension.index))
            LIST_PUSH(*inner_indices, use(dimension.index));
        next = inner->body;
    }
    return originals;
}

/* Whether the value that the loop leaves in a variable may be read. */
static bool is_needed_after(struct device_scope scope, const struct directive *directive, const struct stmt *loop,
                            struct symbol *variable)
{
    bool is_mapped = names_variable(directive, variable) || find_clause(directive, CLAUSE_DEFAULTMAP) ||
                     facts_of(variable)->is_resident;
    if ((directive->leaves & OMP_TARGET) && !is_mapped)
        return false;
    LIST_EACH(function, scope.reader->functions)
        if ((*function)->first <= loop->first && loop->first <= (*function)->last && (*function)->body)
            return variable->has_static_storage || usage_find(usage_of((*function)->body), variable).escapes ||
                   is_read_later_in(*function, loop->first, variable);
    return true;
}

/* The counters of `simd` and `loop` are linear or lastprivate without a clause (OpenMP 5.2, 5.1.1). */
static void add_final_counters(struct device_scope scope, const struct directive *directive, struct stmt *outermost,
                               private_list *privates)
{
    struct stmt *loop = outermost;
    for (long level = 0; (directive->leaves & (OMP_SIMD | OMP_LOOP)) && loop && level < nest_depth(directive);
         level++) {
        struct dimension header;
        if (loop_read_marked_header(loop, &header))
            return;
        bool is_named = find_private(*privates, header.index);
        LIST_EACH(item, clause_items(directive, CLAUSE_PRIVATE))
            is_named |= root_variable(*item) == header.index;
        if (loop->children.items[0]->kind != STMT_DECLARATION && !is_named &&
            is_needed_after(scope, directive, outermost, header.index))
            LIST_PUSH(*privates, (struct private_item){.item = use(header.index), .flags = PRIVATE_LAST});
        loop = first_loop_in(loop->body);
    }
}

/* The copies of a sequential loop matter only where the original must stay as it is. */
static struct stmt *sequential_loop(struct device_scope scope, const struct directive *directive, struct stmt *body)
{
    struct stmt *loop = sole_statement(body);
    expr_list copies = clause_items(directive, CLAUSE_PRIVATE);
    struct stmt *result = new_construct(CONSTRUCT_SCOPE, NULL, directive->words);
    private_list privates = lower_privates(scope.reader, directive);
    add_final_counters(scope, directive, loop, &privates);
    struct dimension dimension;
    if (!loop_read_marked_header(loop, &dimension) && loop->children.items[0]->kind != STMT_DECLARATION &&
        !find_private(privates, dimension.index))
        LIST_PUSH(copies, use(dimension.index));
    LIST_EACH(item, privates)
        if (item->flags == PRIVATE_FIRST && !(directive->leaves & ACC_COMPUTE))
            LIST_PUSH(result->construct->privates, *item);
    loop->is_sequential = true;
    lower_device_code(scope, body);
    struct stmt *trial = new_construct(CONSTRUCT_LOOP, body, body->first);
    result->body = with_private_copies(copies, with_reduction_copies(visible_reductions(trial, privates), body));
    return result->construct->privates.count ? result : result->body;
}

/* On a combined directive, `firstprivate` of the outermost leaf is the region's business. */
static private_list loop_privates(struct device_scope scope, const struct directive *directive)
{
    private_list privates = {0};
    LIST_EACH(item, lower_privates(scope.reader, directive))
        if (item->flags != PRIVATE_FIRST || !(directive->leaves & ACC_COMPUTE))
            LIST_PUSH(privates, *item);
    return privates;
}

struct stmt *without_transformations(struct stmt *stmt)
{
    stmt = sole_statement(stmt);
    if (stmt->kind != STMT_DIRECTIVE || !stmt->body ||
        !(stmt->directive->is_dropped || (stmt->directive->leaves & (OMP_TRANSFORM | OMP_REORDER))))
        return stmt;
    struct stmt *loop = without_transformations(stmt->body);
    return stmt->directive->is_dropped ? loop : reorder_loops(stmt->directive, loop);
}

static struct stmt *loop_in_order(struct device_scope scope, const struct directive *directive, leaf_set leaves,
                                  struct stmt *body)
{
    struct stmt *innermost = body;
    for (long level = 1; level < nest_depth(directive) && first_loop_in(innermost->body); level++)
        innermost = first_loop_in(innermost->body);
    split_at_scan(scope.reader, directive, innermost->body);
    struct directive *rest = arena_copy(directive, sizeof *directive);
    rest->clauses.count = rest->clauses.capacity = 0;
    rest->clauses.items = NULL;
    LIST_EACH(clause, directive->clauses)
        if (!has_modifier(clause, "inscan"))
            LIST_PUSH(rest->clauses, *clause);
    struct stmt *loop = sequential_loop(scope, rest, body);
    if ((leaves & OMP_FOR) && !(leaves & OMP_PARALLEL))
        loop = followed_by_barrier(directive, new_construct(CONSTRUCT_SINGLE, loop, directive->words));
    if (leaves & OMP_DISTRIBUTE)
        loop = new_if(build_unary(OP_NOT, build_intrinsic(INTRINSIC_GANG, directive->words)), loop, NULL);
    return loop;
}

/* The sections of the `cache` directives that stand directly in the body of a nest's innermost loop. */
static expr_list cached_sections(const struct directive *directive, struct stmt *loop)
{
    for (long level = 1; level < nest_depth(directive) && first_loop_in(loop->body); level++)
        loop = first_loop_in(loop->body);
    expr_list sections = {0};
    stmt_list parts = loop->body->kind == STMT_BLOCK ? loop->body->children : (stmt_list){&loop->body, 1, 1};
    LIST_EACH(part, parts)
        if ((*part)->kind == STMT_DIRECTIVE && ((*part)->directive->leaves & ACC_CACHE))
            LIST_EACH(clause, (*part)->directive->clauses)
                LIST_EACH(argument, clause->arguments)
                    LIST_PUSH(sections, clone_expr(argument->expr));
    return sections;
}

/* Keeps, as the loop's operands, the sections that mean something before its body starts. */
static void keep_cached_sections(struct stmt *loop, expr_list sections, symbol_list originals, expr_list copies)
{
    usage inside = usage_of(loop->body);
    LIST_EACH(section, sections) {
        for (int i = 0; i < originals.count; i++)
            replace_in_expr(*section, use(originals.items[i]), use(loop->construct->nest.items[i].index));
        bool is_known = true;
        LIST_EACH(used, inside)
            is_known &= !used->is_declared || !expr_mentions(*section, used->symbol);
        LIST_EACH(copy, copies)
            is_known &= !expr_mentions(*section, root_variable(*copy));
        if (is_known)
            LIST_PUSH(loop->construct->operands, *section);
    }
}

struct stmt *lower_loop(struct device_scope scope, const struct directive *directive, leaf_set leaves,
                        struct stmt *body)
{
    body = without_transformations(body);
    if (body->kind != STMT_FOR) {
        error_at(body->first, "'%s' must be followed by a 'for' loop", directive->name);
        return new_stmt(STMT_EMPTY, body->first);
    }
    struct stmt *stmt = new_construct(CONSTRUCT_LOOP, body, body->first);
    struct construct *loop = stmt->construct;
    if (leaves & ACC_LOOP)
        choose_acc_levels(scope, directive, loop);
    else
        choose_omp_levels(scope, directive, leaves, loop);
    scope.enclosing |= leaves;
    directive = with_default_sharing(directive, body);
    if (runs_in_order(directive))
        return loop_in_order(scope, directive, leaves, body);
    if ((loop->levels & LEVEL_GANG) && scope.is_in_vector_loop)
        warning_at(directive->words, "OpenACC allows no gang loop inside a worker or vector loop");
    scope.is_in_vector_loop |= (leaves & ACC_LOOP) && (loop->levels & LEVEL_THREAD);
    struct dimension header;
    bool may_stay_sequential = loop->needs_proof || (scope.enclosing & ACC_SERIAL);
    if ((!loop->levels && !loop->is_free) || (may_stay_sequential && loop_read_header(body, &header)))
        return sequential_loop(scope, directive, body);

    loop->privates = loop_privates(scope, directive);
    add_final_counters(scope, directive, body, &loop->privates);
    expr_list copies = clause_items(directive, CLAUSE_PRIVATE);
    expr_list cached = cached_sections(directive, body);
    lower_device_code(scope, body);
    symbol_list originals = absorb_nest(directive, stmt, &copies);
    if (!originals.count)
        return new_stmt(STMT_EMPTY, body->first);
    keep_cached_sections(stmt, cached, originals, copies);
    keep_last_indices(stmt, originals);
    stmt->body = with_private_copies(copies, stmt->body);
    if (loop->is_ordered && !find_clause(directive, CLAUSE_ORDERED))
        stmt->body = new_construct(CONSTRUCT_ORDERED, absorb_continues(stmt->body), body->first);
    return stmt;
}

struct stmt *lower_sections(struct device_scope scope, const struct directive *directive, leaf_set leaves,
                            struct stmt *body)
{
    const struct token *at = directive->words;
    if (body->kind != STMT_BLOCK) {
        error_at(body->first, "'%s' must be followed by a block", directive->name);
        return new_stmt(STMT_EMPTY, at);
    }
    struct symbol *index = new_variable("section", INT_TYPE, at);
    struct stmt *all = new_stmt(STMT_BLOCK, at), *section = NULL;
    LIST_EACH(child, body->children) {
        if (!section || ((*child)->kind == STMT_DIRECTIVE && ((*child)->directive->leaves & OMP_SECTION))) {
            section = new_stmt(STMT_BLOCK, (*child)->first);
            append(all, new_if(build_binary(OP_EQUAL, use(index), build_long(all->children.count, at)), section, NULL));
        }
        append(section, *child);
    }
    struct stmt *loop = new_counted_loop(index, build_long(0, at), build_long(all->children.count, at), NULL, all);
    return lower_loop(scope, directive, leaves, loop);
}
