/* propagate.c: forward substitution. Indices, pointers and copies are written out where they are read, and simplified
 * there; then dead_stores.c removes the variables that nothing reads any more.
 *
 *     row = a + i * n;  up = i - 1;  if (up < 0) up = 0;  *row++ = b[up];  *row++ = 0;
 * becomes
 *     a[i * n] = b[max(i - 1, 0)];  a[i * n + 1] = 0;
 *
 * Loads and divisions stay in their variables. The pass is one walk: a value records the versions of the variables that
 * it reads, and is void once one of them has changed. */
#include "ir/loop.h"
#include "ir/tree.h"
#include "normalise/body.h"
#include "normalise/normalise.h"
#include "normalise/simplify.h"

enum { MOST_COPIED_NODES = 48 };

/* Counts changes. Besides each variable, these have one: memory, what other threads write, and each branch. */
struct clock {
    int time;
};

struct reading {
    const struct clock *clock;
    int time;
};

struct value {
    struct expr *expr;
    LIST(struct reading) readings;
};

struct variable {
    struct clock stores, life;
    struct value value;
};

/* Inside a loop that runs, `extreme` is `limit`. */
struct fact {
    struct value extreme;
    const struct expr *limit;
    const struct fact *outer;
};

struct propagator {
    struct body *body;
    symbol_map variables;
    struct clock memory, threads, labels, *branch;
    const struct fact *facts;
    struct knowledge knowledge;
    const usage *around_loops; /* of a request's region, while outside its constructs; else null */
};

static struct variable *state_of(struct propagator *p, const struct symbol *symbol)
{
    struct variable *variable = symbol_map_find(&p->variables, symbol);
    if (!variable)
        symbol_map_set(&p->variables, symbol, variable = NEW(struct variable, .stores = {0}));
    return variable;
}

/* ---- Values ---- */

static void depend(struct value *value, const struct clock *clock)
{
    LIST_PUSH(value->readings, (struct reading){clock, clock->time});
}

static bool holds(const struct value *value)
{
    LIST_EACH(reading, value->readings)
        if (reading->clock->time != reading->time)
            return false;
    return value->expr;
}

static bool is_index_type(const struct type *type)
{
    return (type_is_integer(type) || type->kind == TYPE_POINTER) && !type_is_variably_modified(type);
}

static bool is_division(const struct expr *expr)
{
    return expr->kind == EXPR_BINARY && (expr->op == OP_DIVIDE || expr->op == OP_REMAINDER) &&
           type_is_integer(expr->type);
}

struct reader {
    struct propagator *p;
    struct value value;
    int nodes;
    bool allows_loads;
};

static bool read_value(struct reader *r, struct expr *expr);

static bool read_variable(struct reader *r, const struct symbol *symbol, bool reads_contents)
{
    unsigned roles = roles_of(r->p->body, symbol);
    struct variable *variable = state_of(r->p, symbol);
    depend(&r->value, &variable->life);
    if (reads_contents)
        depend(&r->value, &variable->stores);
    if (reads_contents && (roles & (ROLE_EXPOSED | ROLE_SHARED)))
        depend(&r->value, roles & ROLE_EXPOSED ? &r->p->memory : &r->p->threads);
    return symbol->kind == SYMBOL_VARIABLE && !(roles & (ROLE_ORDERED | ROLE_PRIVATE)) &&
           !(reads_contents && (roles & ROLE_EXPOSED) && !is_index_type(symbol->type));
}

static bool read_address(struct reader *r, struct expr *place)
{
    if (place->kind == EXPR_NAME)
        return read_variable(r, place->symbol, false);
    if (place->kind == EXPR_MEMBER)
        return read_address(r, place->operands.items[0]);
    return is_memory_place(place) && place->operands.items[0]->type->kind == TYPE_POINTER &&
           read_value(r, place->operands.items[0]) &&
           (place->operands.count < 2 || read_value(r, place->operands.items[1]));
}

/* A pointer to the first row of an array is often meant to run through all of them, which a subscript may not. */
static bool is_first_row(const struct expr *place)
{
    return place->kind == EXPR_INDEX && place->operands.items[1]->kind == EXPR_INTEGER;
}

/* Whether `expr` is cheap arithmetic on indices and addresses. */
static bool read_value(struct reader *r, struct expr *expr)
{
    if (++r->nodes > MOST_COPIED_NODES || (expr->type->qualifiers & (QUALIFIER_VOLATILE | QUALIFIER_ATOMIC)))
        return false;
    if (expr->kind == EXPR_NAME)
        return type_is_scalar(expr->type) && read_variable(r, expr->symbol, true);
    if (expr->kind == EXPR_INTEGER || (expr->kind == EXPR_REAL && expr->type->kind != TYPE_COMPLEX))
        return true;
    if (!type_is_integer(expr->type) && expr->type->kind != TYPE_POINTER)
        return false;
    if (expr->kind == EXPR_ADDRESS || is_decay(expr))
        return !(is_decay(expr) && is_first_row(expr->operands.items[0])) && read_address(r, expr->operands.items[0]);
    if (is_memory_place(expr) && r->allows_loads) {
        depend(&r->value, &r->p->memory);
        if (root_variable(expr))
            depend(&r->value, &state_of(r->p, root_variable(expr))->stores);
        return read_address(r, expr);
    }
    bool is_cheap = expr->kind == EXPR_CAST || expr->kind == EXPR_CHOICE ||
                    (expr->kind == EXPR_UNARY && (expr->op == OP_NEGATE || expr->op == OP_NOT)) ||
                    (expr->kind == EXPR_BINARY &&
                     (expr->op <= OP_MULTIPLY || expr->op == OP_SHIFT_LEFT ||
                      (expr->op >= OP_MIN && expr->op <= OP_OR) || (r->nodes == 1 && is_division(expr))));
    LIST_EACH(operand, expr->operands)
        is_cheap = is_cheap && *operand && !type_is_floating((*operand)->type) &&
                   (*operand)->type->kind != TYPE_COMPLEX && read_value(r, *operand);
    return is_cheap;
}

/* Around the loops of a request, a real variable would cost a launch to set. So arithmetic on the region's arguments is
 * written out there too. */
static bool is_real_of_arguments(const struct propagator *p, struct expr *expr)
{
    if (!p->around_loops || !type_is_floating(expr->type) || !is_invariant(expr, *p->around_loops) ||
        tree_size(new_expression(expr)) > MOST_COPIED_NODES)
        return false;
    usage needed = {0};
    usage_add_expr(&needed, expr);
    LIST_EACH(used, needed)
        if (roles_of(p->body, used->symbol))
            return false;
    return true;
}

/* Void unless it may be written out later. */
static struct value value_of_expr(struct propagator *p, struct expr *expr, bool allows_loads)
{
    struct reader r = {.p = p, .allows_loads = allows_loads};
    if (!read_value(&r, expr) && !is_real_of_arguments(p, expr))
        return (struct value){0};
    r.value.expr = clone_expr(expr);
    depend(&r.value, &p->labels);
    depend(&r.value, p->branch);
    return r.value;
}

static const struct expr *held_by(struct propagator *p, const struct expr *name)
{
    const struct variable *variable = symbol_map_find(&p->variables, name->symbol);
    return variable && holds(&variable->value) ? variable->value.expr : NULL;
}

static const struct expr *known_value(const struct expr *expr, void *context)
{
    struct propagator *p = context;
    if (expr->kind == EXPR_NAME) {
        const struct expr *value = held_by(p, expr);
        return value && !is_division(value) ? value : NULL;
    }
    for (const struct fact *fact = p->facts; fact; fact = fact->outer)
        if (expr_equal(fact->extreme.expr, expr) && expr->type->kind == fact->limit->type->kind &&
            holds(&fact->extreme))
            return fact->limit;
    return NULL;
}

static const struct expr *known_division(const struct expr *name, void *context)
{
    const struct expr *value = held_by(context, name);
    return value && is_division(value) ? value : NULL;
}

/* A `restrict` pointer makes a promise, which its value does not. */
static bool is_tracked(const struct propagator *p, const struct symbol *variable)
{
    return variable && is_plain_scalar(p->body, variable) && !(variable->type->qualifiers & QUALIFIER_RESTRICT) &&
           !type_is_variably_modified(variable->type);
}

static void assign(struct propagator *p, const struct symbol *symbol, struct expr *expr)
{
    struct variable *variable = state_of(p, symbol);
    variable->value = expr && is_tracked(p, symbol) ? value_of_expr(p, expr, false) : (struct value){0};
    variable->stores.time++;
    depend(&variable->value, &variable->stores);
    if (roles_of(p->body, symbol) & ROLE_SHARED)
        depend(&variable->value, &p->threads);
}

/* ---- What code may change ---- */

static void forget_others_stores(struct propagator *p)
{
    p->memory.time++;
    p->threads.time++;
}

/* For this node alone. */
static bool forget_in_expr(struct expr *expr, void *context)
{
    struct propagator *p = context;
    if (expr_synchronises(expr))
        forget_others_stores(p);
    p->memory.time += may_store_index(p->body, expr);
    for (int i = 0; i < (expr->kind == EXPR_VERBATIM ? expr->operands.count : is_store(expr)); i++)
        if (holder_of(expr->operands.items[i]))
            state_of(p, holder_of(expr->operands.items[i]))->stores.time++;
    return true;
}

static bool forget_in_stmt(struct stmt *stmt, void *context)
{
    struct propagator *p = context;
    if (stmt_synchronises(stmt))
        forget_others_stores(p);
    p->labels.time += stmt->kind == STMT_LABEL;
    return true;
}

static void forget_effects(struct propagator *p, struct stmt *stmt)
{
    visit_stmt(stmt, &(struct visitor){forget_in_stmt, forget_in_expr, p});
}

/* C leaves the order within an expression open, so nothing that it changes is written out in it. */
static void follow_expr(struct propagator *p, struct expr *expr)
{
    visit_expr(expr, &(struct visitor){forget_in_stmt, forget_in_expr, p});
    simplify(expr, &p->knowledge);
}

/* ---- Statements ---- */

static void follow(struct propagator *p, struct stmt *stmt);

static struct expr *updated_value(struct symbol *variable, const struct expr *store)
{
    struct expr *amount =
        store->kind == EXPR_STEP ? build_integer(1, INT_TYPE, store->first) : clone_expr(store->operands.items[1]);
    if (store->kind == EXPR_ASSIGN)
        return amount;
    return as_operand(build_binary(store->op, build_name(variable, store->first), amount), variable->type);
}

/* Whether the value stays cheap once its variables are written out. */
static bool simplifies_to_value(struct propagator *p, struct expr *expr)
{
    if (has_side_effects(expr))
        return false;
    simplify(expr, &p->knowledge);
    return value_of_expr(p, expr, false).expr && !is_division(expr);
}

static void follow_store(struct propagator *p, struct expr *store)
{
    struct expr *target = store->operands.items[0];
    LIST_EACH(operand, store->operands)
        visit_expr(*operand, &(struct visitor){forget_in_stmt, forget_in_expr, p});
    simplify(store, &p->knowledge);
    struct symbol *variable = target->kind == EXPR_NAME ? target->symbol : NULL;
    if (variable && store->kind != EXPR_ASSIGN && is_index_type(variable->type) && known_value(target, p)) {
        struct expr *value = updated_value(variable, store);
        if (simplifies_to_value(p, value))
            overwrite(store, build_assign(target, value));
    }
    if (is_tracked(p, variable) && store->kind == EXPR_ASSIGN)
        assign(p, variable, store->operands.items[1]);
    else
        forget_in_expr(store, p);
}

static void follow_declaration(struct propagator *p, struct stmt *stmt)
{
    visit_initializer(stmt->initializer, &(struct visitor){forget_in_stmt, forget_in_expr, p});
    simplify_initializer(stmt->initializer, &p->knowledge);
    assign(p, stmt->symbol, stmt->initializer ? stmt->initializer->value : NULL);
}

static void end_lives(struct propagator *p, stmt_list declarations)
{
    LIST_EACH(stmt, declarations)
        if ((*stmt)->kind == STMT_DECLARATION)
            state_of(p, (*stmt)->symbol)->life.time++;
}

/* What is learnt in code that may not run is forgotten after it. */
static void follow_branch(struct propagator *p, struct stmt *stmt)
{
    struct clock *outer = p->branch, *own = p->branch = NEW(struct clock, 0);
    if (stmt)
        follow(p, stmt);
    own->time++;
    p->branch = outer;
}

/* The value of the one integer that `stmt` stores, if that is all that it does; else null. */
static struct expr *value_after(struct stmt *stmt, struct symbol *variable, int depth)
{
    if (!stmt)
        return use(variable);
    stmt = sole_statement(stmt);
    if (stmt->kind == STMT_IF && depth < MOST_COPIED_NODES) {
        struct expr *then = value_after(stmt->body, variable, depth + 1);
        struct expr *otherwise = then ? value_after(stmt->otherwise, variable, depth + 1) : NULL;
        return otherwise ? as_operand(build_choice(clone_expr(stmt->expr), then, otherwise), variable->type) : NULL;
    }
    const struct expr *store = stmt->kind == STMT_EXPRESSION && is_store(stmt->expr) ? stmt->expr : NULL;
    return store && named_variable(store->operands.items[0]) == variable ? updated_value(variable, store) : NULL;
}

/* If-conversion, for an index that is clamped or wrapped. A store that might not have happened is made only to a
 * variable whose value is known, and so is this thread's own. */
static bool convert_to_choice(struct propagator *p, struct stmt *stmt)
{
    struct stmt *first = stmt;
    for (int depth = 0; first->kind == STMT_IF && depth < MOST_COPIED_NODES; depth++)
        first = sole_statement(first->body);
    bool stores = first->kind == STMT_EXPRESSION && is_store(first->expr);
    struct symbol *variable = stores ? named_variable(first->expr->operands.items[0]) : NULL;
    struct expr *value =
        variable && is_tracked(p, variable) && type_is_integer(variable->type) ? value_after(stmt, variable, 0) : NULL;
    if (!value || !simplifies_to_value(p, value) || expr_mentions(value, variable))
        return false;
    const struct token *at = stmt->first;
    *stmt = *new_expression(build_assign(build_name(variable, at), value));
    stmt->first = stmt->last = at;
    assign(p, variable, value);
    return true;
}

static void follow_if(struct propagator *p, struct stmt *stmt)
{
    follow_expr(p, stmt->expr);
    bool is_decided = stmt->expr->kind == EXPR_INTEGER;
    if (is_decided && !has_entries(stmt->expr->integer ? stmt->otherwise : stmt->body)) {
        struct stmt *taken = stmt->expr->integer ? stmt->body : stmt->otherwise;
        *stmt = *(taken ? taken : new_stmt(STMT_EMPTY, stmt->first));
        follow(p, stmt);
    } else if (!convert_to_choice(p, stmt)) {
        follow_branch(p, stmt->body);
        follow_branch(p, stmt->otherwise);
    }
}

/* Must precede forgetting what the loop changes, which then voids the fact. */
static void learn_that_it_runs(struct propagator *p, const struct dimension *dimension)
{
    struct expr *extreme = end_of_range(dimension);
    if (!extreme)
        return;
    simplify(extreme, &p->knowledge);
    if (extreme->kind == EXPR_BINARY && (extreme->op == OP_MIN || extreme->op == OP_MAX)) {
        struct value value = value_of_expr(p, extreme, true);
        p->facts = NEW(struct fact, value, extreme->operands.items[0], p->facts);
    }
}

static void follow_loop(struct propagator *p, struct stmt *loop)
{
    const struct fact *outer = p->facts;
    struct dimension header;
    LIST_EACH(start, loop->children)
        follow(p, *start);
    struct stmt turns = *loop;
    turns.children = (stmt_list){0};
    bool is_countable = !loop_read_header(loop, &header) && loop->children.items[0]->kind == STMT_DECLARATION &&
                        !may_change(usage_of(loop->body), header.index);
    if (is_countable)
        learn_that_it_runs(p, &header);
    const struct fact *inner = p->facts;
    p->facts = outer;
    forget_effects(p, &turns);
    simplify(loop->expr, &p->knowledge);
    simplify(loop->step, &p->knowledge);
    p->facts = inner;
    follow_branch(p, loop->body);
    p->facts = outer;
    end_lives(p, loop->children);
}

static void follow_construct(struct propagator *p, struct stmt *stmt)
{
    const struct fact *outer = p->facts;
    struct construct *construct = stmt->construct;
    struct stmt header = *stmt;
    header.body = NULL;
    forget_effects(p, &header);
    LIST_EACH(dimension, construct->nest)
        learn_that_it_runs(p, dimension);
    const struct fact *inner = p->facts;
    p->facts = outer;
    forget_effects(p, stmt);
    LIST_EACH(dimension, construct->nest) {
        simplify(dimension->first, &p->knowledge);
        simplify(dimension->bound, &p->knowledge);
        simplify(dimension->step, &p->knowledge);
    }
    p->facts = inner;
    const usage *around_loops = p->around_loops;
    p->around_loops = NULL;
    if (construct->kind != CONSTRUCT_ATOMIC)
        follow_branch(p, stmt->body);
    p->around_loops = around_loops;
    p->facts = outer;
    forget_in_stmt(stmt, p);
}

static void follow(struct propagator *p, struct stmt *stmt)
{
    if (stmt->kind == STMT_EXPRESSION && is_store(stmt->expr)) {
        follow_store(p, stmt->expr);
    } else if (stmt->kind == STMT_DECLARATION) {
        follow_declaration(p, stmt);
    } else if (stmt->kind == STMT_BLOCK) {
        LIST_EACH(child, stmt->children)
            follow(p, *child);
        end_lives(p, stmt->children);
    } else if (stmt->kind == STMT_IF) {
        follow_if(p, stmt);
    } else if (is_plain_loop(stmt)) {
        follow_loop(p, stmt);
    } else if (stmt->kind == STMT_CONSTRUCT) {
        follow_construct(p, stmt);
    } else if (stmt->kind == STMT_SWITCH) {
        follow_expr(p, stmt->expr);
        forget_effects(p, stmt->body);
        follow_branch(p, stmt->body);
    } else {
        /* Nothing is known at a label. At a case, neither is what the switch has learnt, however deep the case lies. */
        p->labels.time += stmt->body != NULL;
        follow_expr(p, stmt->expr);
        if (stmt->body)
            follow(p, stmt->body);
    }
}

/* ---- One store to a statement ---- */

/* A step of a counter that is made whenever `expr` is evaluated, and is the only mention of it in `whole`. */
static struct expr *find_step(const struct body *body, struct expr *expr, struct stmt *whole)
{
    if (!expr || is_conditional(expr) || expr->kind == EXPR_VERBATIM ||
        (expr->kind == EXPR_BINARY && expr->op == OP_COMMA))
        return NULL;
    struct symbol *counter = expr->kind == EXPR_STEP ? named_variable(expr->operands.items[0]) : NULL;
    if (counter && is_plain_scalar(body, counter) && is_index_type(counter->type) && expr != whole->expr &&
        count_mentions(whole, counter) == 1)
        return expr;
    struct expr *step = NULL;
    for (int i = 0; i < expr->operands.count && !step; i++)
        step = find_step(body, expr->operands.items[i], whole);
    return step;
}

static bool is_trivial_loop(struct stmt *stmt)
{
    return stmt->kind == STMT_DO && stmt->expr->kind == EXPR_INTEGER && !stmt->expr->integer &&
           !jumps_from(stmt->body, STMT_BREAK) && !jumps_from(stmt->body, STMT_CONTINUE);
}

static void separate_stores(struct stmt *out, struct stmt *stmt, void *body)
{
    struct expr *head = stmt->kind == STMT_EXPRESSION                         ? stmt->expr
                        : stmt->kind == STMT_DECLARATION && stmt->initializer ? stmt->initializer->value
                                                                              : NULL;
    if (stmt->kind == STMT_EXPRESSION && head->kind == EXPR_BINARY && head->op == OP_COMMA) {
        LIST_EACH(operand, head->operands)
            separate_stores(out, new_expression(*operand), body);
        return;
    }
    while (stmt->kind == STMT_DECLARATION && head && head->kind == EXPR_BINARY && head->op == OP_COMMA &&
           !stmt->symbol->has_static_storage && !expr_mentions(head, stmt->symbol)) {
        separate_stores(out, new_expression(head->operands.items[0]), body);
        head = stmt->initializer->value = head->operands.items[1];
    }
    stmt_list after = {0};
    for (struct expr *step; (step = find_step(body, head, stmt)); overwrite(step, step->operands.items[0])) {
        if (step->is_postfix)
            LIST_PUSH(after, new_expression(clone_expr(step)));
        else
            append(out, new_expression(clone_expr(step)));
    }
    append(out, is_trivial_loop(stmt) ? stmt->body : stmt);
    LIST_EACH(step, after)
        append(out, *step);
}

void propagate_values(struct body *body)
{
    /* A task reads its variables later than the text suggests. */
    if (holds_construct(body->tree, 1U << CONSTRUCT_TASK))
        return;
    find_roles(body);
    rewrite_statements(body->tree, separate_stores, body);
    struct propagator p = {.body = body, .branch = NEW(struct clock, 0)};
    p.knowledge = (struct knowledge){known_value, known_division, &p};
    usage uses;
    if (body->action && body->action->request) {
        uses = usage_of(body->tree);
        p.around_loops = &uses;
    }
    follow(&p, body->tree);
    remove_dead_stores(body);
}

static bool has_exposed_local(struct stmt *tree)
{
    LIST_EACH(used, usage_of(tree))
        if (used->is_declared && used->escapes && used->symbol->type->kind != TYPE_ARRAY)
            return true;
    return false;
}

/* Once `*p` has become `x`, and `p = &x` is gone, x can be followed too. */
void substitute_forward(struct body *body)
{
    if (has_exposed_local(body->tree))
        propagate_values(body);
    propagate_values(body);
}
