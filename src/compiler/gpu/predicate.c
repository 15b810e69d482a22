/* predicate.c: predication (if-conversion) of the control flow around barriers, and the barriers of forks.
 * Every thread of the block passes through all of a kernel, so every barrier is reached by all, and none stands in a
 * branch, which PoCL cannot compile. What a thread really executes is decided by its @skip: zero while it takes part,
 * else the number of the place where it will take part again. Outside a fork only thread 0 takes part.
 *
 *     fork { if (c) { f(); barrier; g(); } }
 * becomes, within the fork,
 *     if (!@skip && !c) @skip = 2;
 *     if (!@skip) f();
 *     barrier;
 *     if (!@skip) g();
 *     if (@skip == 2) @skip = 0;
 *
 * Code without barriers stays as it is, in guarded pieces; a jump out of a piece sets @skip. A loop turns as long as
 * any thread is still in it. Needs: the variables have their homes, so that no declaration has a scope. */
#include "analysis/waits.h"
#include "gpu/gpu.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "schedule/homes.h"

enum { IDLE = -1 };

struct label_facts {
    int jumps, jumps_in_piece;
    const struct stmt *piece; /* that holds it, if one does */
    bool is_passed;
};

struct predicator {
    struct device_function *function;
    int language;
    struct stmt *out;
    struct stmt *piece; /* statements that wait for their guard */
    struct symbol *piece_end;
    symbol_map labels;
    struct symbol *team_size; /* in shared memory */
    long places;              /* numbers handed out; those of labels are negative */
    long break_to, continue_to;
    bool in_fork;
    bool may_skip;      /* thread 0 may have a nonzero @skip */
    bool needs_barrier; /* something has run since the last one */
    bool all_take_part; /* no thread has a nonzero @skip, so a piece needs no guard */
};

static struct expr *number(long value, const struct token *at)
{
    return build_integer(value, INT_TYPE, at);
}

static struct expr *takes_part(const struct token *at)
{
    return build_unary(OP_NOT, build_intrinsic(INTRINSIC_SKIP, at));
}

static struct stmt *set(enum intrinsic which, struct expr *value)
{
    return new_expression(build_assign(build_intrinsic(which, value->first), value));
}

static struct stmt *skip_to(long place, const struct token *at)
{
    return set(INTRINSIC_SKIP, number(place, at));
}

static struct symbol *add_variable(struct predicator *p, const char *name, const struct type *type,
                                   enum memory_space space)
{
    struct symbol *variable = new_variable(name, type, p->out->first);
    LIST_PUSH(p->function->homes, (struct home){variable, .space = space});
    append(p->out, new_declaration(variable, NULL));
    return variable;
}

/* ---- Pieces ---- */

static long place_of(const struct symbol *label)
{
    return -2L - label->id;
}

static struct label_facts *label_facts(struct predicator *p, const struct symbol *label)
{
    if (!symbol_map_find(&p->labels, label))
        symbol_map_set(&p->labels, label, NEW(struct label_facts, 0));
    return symbol_map_find(&p->labels, label);
}

static bool count_jump(struct stmt *stmt, void *context)
{
    if (stmt->kind == STMT_GOTO)
        label_facts(context, stmt->symbol)->jumps++;
    return true;
}

static bool claim_label(struct stmt *stmt, void *context)
{
    struct predicator *p = context;
    if (stmt->kind == STMT_LABEL)
        label_facts(p, stmt->symbol)->piece = p->piece;
    return true;
}

static bool pass_label(struct stmt *stmt, void *context)
{
    struct predicator *p = context;
    struct label_facts *label = stmt->kind == STMT_LABEL ? label_facts(p, stmt->symbol) : NULL;
    if (label && label->jumps > label->jumps_in_piece)
        set_obstacle(p->function, stmt->first, "a jump into a block, past a parallel construct,");
    if (label)
        label->is_passed = true;
    return true;
}

static void leave_piece(struct predicator *p, struct stmt *jump, long place)
{
    const struct token *at = jump->first;
    if (!p->piece_end)
        p->piece_end = symbol_create(SYMBOL_LABEL, "ferry_piece", NULL, at);
    struct stmt *out = new_stmt(STMT_GOTO, at);
    out->symbol = p->piece_end;
    *jump = *new_stmt(STMT_BLOCK, at);
    append(jump, skip_to(place, at));
    append(jump, out);
    p->may_skip = true;
    p->all_take_part = false;
}

struct jump_scope {
    struct predicator *predicator;
    bool catches_break, catches_continue;
};

static void redirect_jumps(struct stmt *stmt, void *context)
{
    struct jump_scope scope = *(struct jump_scope *)context;
    struct predicator *p = scope.predicator;
    struct label_facts *label = stmt->kind == STMT_GOTO ? label_facts(p, stmt->symbol) : NULL;
    if (label && label->piece == p->piece) {
        label->jumps_in_piece++;
    } else if (label) {
        if (label->is_passed)
            set_obstacle(p->function, stmt->first, "a jump back over a parallel construct");
        leave_piece(p, stmt, place_of(stmt->symbol));
    } else if (stmt->kind == STMT_BREAK && !scope.catches_break) {
        leave_piece(p, stmt, p->break_to);
    } else if (stmt->kind == STMT_CONTINUE && !scope.catches_continue) {
        leave_piece(p, stmt, p->continue_to);
    } else {
        scope.catches_continue |= is_plain_loop(stmt);
        scope.catches_break |= is_plain_loop(stmt) || stmt->kind == STMT_SWITCH;
        each_substatement(stmt, redirect_jumps, &scope);
    }
}

static void flush(struct predicator *p)
{
    struct stmt *piece = p->piece;
    if (!piece)
        return;
    bool is_guarded = !p->all_take_part;
    visit_stmt(piece, &(struct visitor){.stmt = claim_label, .context = p});
    redirect_jumps(piece, &(struct jump_scope){.predicator = p});
    visit_stmt(piece, &(struct visitor){.stmt = pass_label, .context = p});
    if (p->piece_end) {
        struct stmt *end = new_stmt(STMT_LABEL, piece->first);
        end->symbol = p->piece_end;
        end->body = new_stmt(STMT_EMPTY, piece->first);
        append(piece, end);
    }
    append(p->out, is_guarded ? new_if(takes_part(piece->first), piece, NULL) : piece);
    p->piece = NULL;
    p->piece_end = NULL;
    p->needs_barrier = true;
}

/* Appends a statement that every thread runs, whether or not it takes part. */
static void for_all(struct predicator *p, struct stmt *stmt)
{
    flush(p);
    append(p->out, stmt);
}

/* ---- Between pieces ---- */

static void resume_at(struct predicator *p, long place, const struct token *at)
{
    for_all(p, new_if(build_binary(OP_EQUAL, build_intrinsic(INTRINSIC_SKIP, at), number(place, at)), skip_to(0, at),
                      NULL));
}

static void skip_unless(struct predicator *p, struct expr *condition, long place)
{
    flush(p);
    if (condition)
        for_all(p, new_if(build_both(takes_part(condition->first), build_unary(OP_NOT, condition)),
                          skip_to(place, condition->first), NULL));
    p->may_skip = p->needs_barrier = true;
    p->all_take_part = false;
}

static void barrier(struct predicator *p, const struct token *at)
{
    for_all(p, new_construct(CONSTRUCT_BARRIER, NULL, at));
    p->needs_barrier = false;
}

static void barrier_if_needed(struct predicator *p, const struct token *at)
{
    flush(p);
    if (p->needs_barrier)
        barrier(p, at);
}

static bool is_tiled_version(const struct stmt *branch)
{
    struct expr *test = branch->expr;
    while (test->kind == EXPR_BINARY && test->op == OP_AND)
        test = test->operands.items[0];
    return intrinsic_of(test) == INTRINSIC_IN_TILES;
}

static bool find_block_wide(struct stmt *stmt, void *found)
{
    if (stmt->kind == STMT_IF && is_tiled_version(stmt))
        return false;
    bool is_fork = is_construct(stmt, CONSTRUCT_FORK);
    *(bool *)found |= (is_fork && stmt->construct->forks) || is_construct(stmt, CONSTRUCT_BARRIER) ||
                      is_construct(stmt, CONSTRUCT_COMBINE);
    return !is_fork && !*(bool *)found;
}

static bool is_block_wide(struct stmt *stmt)
{
    bool found = false;
    visit_stmt(stmt, &(struct visitor){.stmt = find_block_wide, .context = &found});
    return found;
}

static void predicate(struct predicator *p, struct stmt *stmt);

static void predicate_if(struct predicator *p, struct stmt *stmt)
{
    const struct token *at = stmt->first;
    long otherwise = ++p->places, end = ++p->places;
    skip_unless(p, stmt->expr, otherwise);
    predicate(p, stmt->body);
    if (stmt->otherwise)
        for_all(p, new_if(takes_part(at), skip_to(end, at), NULL));
    resume_at(p, otherwise, at);
    if (stmt->otherwise) {
        predicate(p, stmt->otherwise);
        resume_at(p, end, at);
    }
}

static void predicate_loop(struct predicator *p, struct stmt *stmt)
{
    const struct token *at = stmt->first;
    long outer_break = p->break_to, outer_continue = p->continue_to;
    LIST_EACH(start, stmt->children)
        predicate(p, *start);
    /* Without this, PoCL's compiler recurses without end on one such loop inside another. */
    if (p->language == FERRY_OPENCL && outer_break)
        barrier(p, at);
    struct stmt *outer = p->out, *loop = new_stmt(STMT_FOR, at);
    for_all(p, loop);
    p->out = loop->body = new_stmt(STMT_BLOCK, at);
    p->break_to = ++p->places;
    p->continue_to = ++p->places;
    skip_unless(p, stmt->kind == STMT_DO ? NULL : stmt->expr, p->break_to);
    struct expr *any = build_intrinsic_call(INTRINSIC_ANY_THREAD, INT_TYPE, EXPRS(takes_part(at)));
    for_all(p, new_if(build_unary(OP_NOT, any), new_stmt(STMT_BREAK, at), NULL));
    p->may_skip = p->needs_barrier = false;
    predicate(p, stmt->body);
    resume_at(p, p->continue_to, at);
    if (stmt->step)
        predicate(p, new_expression(stmt->step));
    skip_unless(p, stmt->kind == STMT_DO ? stmt->expr : NULL, p->break_to);
    p->out = outer;
    resume_at(p, p->break_to, at);
    p->break_to = outer_break;
    p->continue_to = outer_continue;
}

/* Only thread 0 knows whether the fork happens, and how many threads it asks for. */
static void broadcast_team_size(struct predicator *p, struct expr *request, const struct token *at)
{
    if (!p->team_size)
        p->team_size = add_variable(p, "team_size", INT_TYPE, SPACE_SHARED);
    struct expr *size = build_intrinsic_call(INTRINSIC_TEAM_SIZE, INT_TYPE, EXPRS(request ? request : number(0, at)));
    struct expr *store = build_assign(use(p->team_size), build_choice(takes_part(at), size, number(0, at)));
    for_all(p, new_if(build_unary(OP_NOT, build_intrinsic(INTRINSIC_GPU_THREAD, at)), new_expression(store), NULL));
    barrier(p, at);
    for_all(p, set(INTRINSIC_THREADS, use(p->team_size)));
    barrier(p, at);
}

static void start_threads(struct predicator *p, struct expr *request, const struct token *at)
{
    if (request || p->may_skip) {
        broadcast_team_size(p, request, at);
    } else {
        barrier_if_needed(p, at);
        for_all(p, set(INTRINSIC_THREADS, build_intrinsic(INTRINSIC_GPU_THREADS, at)));
    }
    for_all(p, set(INTRINSIC_THREAD, build_intrinsic(INTRINSIC_GPU_THREAD, at)));
    for_all(p, set(INTRINSIC_FORK_DEPTH, number(1, at)));
    struct expr *is_member =
        build_binary(OP_LESS, build_intrinsic(INTRINSIC_THREAD, at), build_intrinsic(INTRINSIC_THREADS, at));
    for_all(p, set(INTRINSIC_SKIP, build_choice(is_member, number(0, at), number(IDLE, at))));
}

static void predicate_fork(struct predicator *p, struct stmt *stmt)
{
    const struct token *at = stmt->first;
    flush(p);
    bool may_skip = p->may_skip;
    struct symbol *outer = add_variable(p, "outer_skip", INT_TYPE, SPACE_PRIVATE);
    for_all(p, new_expression(build_assign(use(outer), build_intrinsic(INTRINSIC_SKIP, at))));
    start_threads(p, stmt->construct->value, at);
    p->in_fork = true;
    p->all_take_part = !may_skip && !stmt->construct->value;
    predicate(p, stmt->body);
    for_all(p, set(INTRINSIC_THREAD, number(0, at)));
    for_all(p, set(INTRINSIC_THREADS, number(1, at)));
    for_all(p, set(INTRINSIC_FORK_DEPTH, number(0, at)));
    for_all(p, set(INTRINSIC_SKIP, use(outer)));
    p->in_fork = p->all_take_part = false;
    p->may_skip = may_skip;
    barrier(p, at);
}

static void combine_in_turns(struct predicator *p, struct stmt *merge)
{
    const struct token *at = merge->first;
    struct symbol *turn = add_variable(p, "turn", INT_TYPE, SPACE_PRIVATE);
    struct expr *is_own = build_binary(OP_EQUAL, build_intrinsic(INTRINSIC_THREAD, at), use(turn));
    struct stmt *body = new_stmt(STMT_BLOCK, at);
    append(body, new_if(build_both(takes_part(at), is_own), merge, NULL));
    append(body, new_construct(CONSTRUCT_BARRIER, NULL, at));
    for_all(p, new_counted_loop(turn, number(0, at), build_intrinsic(INTRINSIC_GPU_THREADS, at), NULL, body));
}

static void combine_by_tree(struct predicator *p, struct stmt *stmt)
{
    const struct token *at = stmt->first;
    const struct construct *combine = stmt->construct;
    struct expr *own = combine->operands.items[1];
    struct symbol *total = add_variable(p, "total", type_promoted(own->type), SPACE_PRIVATE);
    flush(p);
    struct expr *share = clone_expr(own);
    if (!p->all_take_part)
        share = build_choice(takes_part(at), share, reduction_identity(combine->op, own->type, at));
    for_all(p, new_expression(build_assign(use(total), share)));
    struct stmt *tree = new_construct(CONSTRUCT_REDUCE, NULL, at);
    tree->construct->op = combine->op;
    tree->construct->value = use(total);
    tree->construct->levels = LEVEL_THREAD;
    for_all(p, tree);
    replace_in_stmt(stmt->body, own, build_conversion(use(total), own->type));
    struct expr *is_first = build_unary(OP_NOT, build_intrinsic(INTRINSIC_THREAD, at));
    for_all(p, new_if(build_both(takes_part(at), is_first), stmt->body, NULL));
    p->needs_barrier = true;
}

static void predicate_construct(struct predicator *p, struct stmt *stmt)
{
    const struct construct *construct = stmt->construct;
    if (construct->gpu_obstacle)
        set_obstacle(p->function, stmt->first, construct->gpu_obstacle);
    if (construct->kind == CONSTRUCT_FORK)
        predicate_fork(p, stmt);
    else if (construct->kind == CONSTRUCT_BARRIER)
        barrier(p, stmt->first);
    else if (construct->kind == CONSTRUCT_COMBINE && construct->operands.count)
        combine_by_tree(p, stmt);
    else if (construct->kind == CONSTRUCT_COMBINE)
        combine_in_turns(p, stmt->body);
    else if (construct->kind == CONSTRUCT_CRITICAL || (construct->kind == CONSTRUCT_SINGLE && p->in_fork))
        set_obstacle(p->function, stmt->first, "a parallel construct inside 'critical' or 'single'");
    else
        predicate(p, stmt->body);
}

static void add_to_piece(struct predicator *p, struct stmt *stmt)
{
    if (stmt->kind == STMT_EMPTY || (stmt->kind == STMT_DECLARATION && !stmt->initializer)) {
        append(p->out, stmt);
        return;
    }
    if (!p->piece)
        p->piece = new_stmt(STMT_BLOCK, stmt->first);
    append(p->piece, stmt);
}

static void predicate(struct predicator *p, struct stmt *stmt)
{
    if (stmt->kind == STMT_BLOCK) {
        LIST_EACH(child, stmt->children)
            predicate(p, *child);
    } else if (stmt->kind == STMT_LABEL) {
        resume_at(p, place_of(stmt->symbol), stmt->first);
        label_facts(p, stmt->symbol)->is_passed = true;
        predicate(p, stmt->body);
    } else if (!is_block_wide(stmt)) {
        add_to_piece(p, stmt);
    } else if (stmt->kind == STMT_IF) {
        predicate_if(p, stmt);
    } else if (is_plain_loop(stmt)) {
        predicate_loop(p, stmt);
    } else if (stmt->kind == STMT_CONSTRUCT) {
        predicate_construct(p, stmt);
    } else {
        set_obstacle(p->function, stmt->first, "a parallel construct inside a switch or an expression");
    }
}

/* ---- Barriers that order nothing ---- */

struct privacy {
    const struct device_function *function;
    usage uses;
    bool is_private;
};

/* A gang's partial result is written by its first thread alone. */
static bool check_expr(struct expr *expr, void *context)
{
    struct privacy *privacy = context;
    if (expr->kind != EXPR_NAME || expr->symbol->kind != SYMBOL_VARIABLE || facts_of(expr->symbol)->spelling)
        return true;
    bool is_private = facts_of(expr->symbol)->is_partial;
    LIST_EACH(home, privacy->function->homes)
        is_private |= home->variable == expr->symbol && home->space == SPACE_PRIVATE;
    privacy->is_private &= is_private && type_is_scalar(expr->type) && !usage_find(privacy->uses, expr->symbol).escapes;
    return true;
}

static bool is_private_work(const struct privacy *known, struct stmt *stmt)
{
    struct privacy privacy = *known;
    visit_stmt(stmt, &(struct visitor){.expr = check_expr, .context = &privacy});
    return privacy.is_private && is_harmless(stmt) && !holds_construct(stmt, ~0U) && !holds_loop(stmt);
}

/* A barrier is idle if only private work precedes it, or follows it. */
static void remove_idle_barriers(const struct device_function *function)
{
    stmt_list all = function->body->children;
    const struct privacy known = {function, usage_of(function->body), true};
    for (int backwards = 0; backwards < 2; backwards++)
        for (int i = 0; i < all.count; i++) {
            struct stmt *stmt = all.items[backwards ? all.count - 1 - i : i];
            if (is_construct(stmt, CONSTRUCT_BARRIER))
                *stmt = *new_stmt(STMT_EMPTY, stmt->first);
            else if (!is_private_work(&known, stmt))
                break;
        }
}

/* Only some threads may call a routine, or run a fork within a fork. */
static bool refuse_barrier(struct stmt *stmt, void *function)
{
    if (is_construct(stmt, CONSTRUCT_BARRIER) || is_construct(stmt, CONSTRUCT_COMBINE))
        set_obstacle(function, stmt->first, "a barrier in a function that could not be inlined");
    return true;
}

static void predicate_function(struct device_function *function, const struct kernel *kernel, int language)
{
    struct stmt *body = function->body;
    const struct token *at = body->first;
    if (!kernel) {
        visit_stmt(body, &(struct visitor){.stmt = refuse_barrier, .context = function});
    } else if (is_native_kernel(kernel, language)) {
        struct stmt *fork = body->children.items[body->children.count - 1];
        *fork = *fork->body;
    } else {
        /* OpenCL does not promise that the other threads go on meanwhile. */
        const struct token *wait =
            language == FERRY_OPENCL && kernel->follows_source ? find_busy_wait(kernel->body) : NULL;
        if (wait)
            set_obstacle(function, wait, "a loop in which one thread may wait for another");
        struct predicator p = {.function = function, .language = language};
        function->body = p.out = new_stmt(STMT_BLOCK, at);
        visit_stmt(body, &(struct visitor){.stmt = count_jump, .context = &p});
        struct expr *thread = build_intrinsic(INTRINSIC_GPU_THREAD, at);
        append(p.out, set(INTRINSIC_SKIP, build_choice(thread, number(IDLE, at), number(0, at))));
        predicate(&p, body);
        flush(&p);
        remove_idle_barriers(function);
    }
}

void predicate_barriers(struct module *module)
{
    for (int language = 0; language < FERRY_GPU_LANGUAGES; language++)
        each_function(module, language, predicate_function);
}
