/* loops.c: loop canonicalisation. However a counted loop is spelled, it becomes the loop node of ir/loop.h: a `for`
 * that declares an integer index, compares it with the bound, and adds the step.
 *
 *     while (p != end) { *p = 0; p++; }
 * becomes
 *     for (long k = 0; k < end - p; k += 1) { T *q = p + k;  *q = 0; q++; }  p = p + max(end - p, 0);
 *
 * Forward substitution then removes what is not needed. */
#include "ir/loop.h"
#include "ir/tree.h"
#include "normalise/body.h"
#include "normalise/normalise.h"
#include "normalise/simplify.h"

/* ---- Counters whose last value nothing reads ---- */

struct reach {
    int depth;               /* how many loops enclose its declaration */
    int resets;              /* how many of the loops around this place start by assigning it */
    bool is_used_elsewhere;  /* than in such loops */
    const struct stmt *home; /* the body of the loop at its own depth that mentions it */
    bool has_several_homes;
};

struct canoniser {
    struct body *body;
    symbol_map reaches;
    stmt_list loops;                  /* around this place */
    int constructs;                   /* likewise */
    symbol_map is_outside_constructs; /* the counters of loops that none encloses */
    bool has_labels;
};

static struct reach *reach_of(struct canoniser *c, const struct symbol *variable)
{
    if (!symbol_map_find(&c->reaches, variable))
        symbol_map_set(&c->reaches, variable, NEW(struct reach, .depth = 0));
    return symbol_map_find(&c->reaches, variable);
}

static bool note_mention(struct expr *expr, void *context)
{
    struct canoniser *c = context;
    if (expr->kind != EXPR_NAME)
        return true;
    struct reach *reach = reach_of(c, expr->symbol);
    const struct stmt *home = reach->depth < c->loops.count ? c->loops.items[reach->depth]->body : NULL;
    reach->is_used_elsewhere |= !reach->resets;
    reach->has_several_homes |= !home || (reach->home && reach->home != home);
    reach->home = home;
    return true;
}

static void list_commas(expr_list *parts, struct expr *expr)
{
    if (expr && expr->kind == EXPR_BINARY && expr->op == OP_COMMA)
        LIST_EACH(operand, expr->operands)
            list_commas(parts, *operand);
    else if (expr)
        LIST_PUSH(*parts, expr);
}

static stmt_list starts_of(const struct stmt *loop)
{
    if (loop->children.count != 1 || loop->children.items[0]->kind != STMT_EXPRESSION)
        return loop->children;
    expr_list parts = {0};
    stmt_list starts = {0};
    list_commas(&parts, loop->children.items[0]->expr);
    LIST_EACH(part, parts)
        LIST_PUSH(starts, new_expression(*part));
    return starts;
}

static struct symbol *assigned_by(const struct stmt *start)
{
    bool assigns = start->kind == STMT_EXPRESSION && start->expr->kind == EXPR_ASSIGN;
    return assigns ? named_variable(start->expr->operands.items[0]) : NULL;
}

static bool note_stmt(struct stmt *stmt, void *context)
{
    struct canoniser *c = context;
    const struct visitor visitor = {note_stmt, note_mention, c};
    c->has_labels |= stmt->kind == STMT_LABEL;
    if (stmt->kind == STMT_DECLARATION)
        reach_of(c, stmt->symbol)->depth = c->loops.count;
    if (!is_plain_loop(stmt) && stmt->kind != STMT_CONSTRUCT)
        return true;
    stmt_list starts = starts_of(stmt);
    LIST_EACH(start, starts) {
        struct reach *reach = assigned_by(*start) ? reach_of(c, assigned_by(*start)) : NULL;
        if (!reach) {
            visit_stmt(*start, &visitor);
            continue;
        }
        visit_expr((*start)->expr->operands.items[1], &visitor);
        reach->is_used_elsewhere |= reach->resets++ > 0;
        if (!c->constructs)
            symbol_map_set(&c->is_outside_constructs, assigned_by(*start), reach);
    }
    struct stmt turns = *stmt;
    turns.children = (stmt_list){0};
    LIST_PUSH(c->loops, stmt);
    c->constructs += stmt->kind == STMT_CONSTRUCT;
    visit_parts(&turns, &visitor);
    c->constructs -= stmt->kind == STMT_CONSTRUCT;
    c->loops.count--;
    LIST_EACH(start, starts)
        if (assigned_by(*start))
            reach_of(c, assigned_by(*start))->resets--;
    return false;
}

static bool is_dead_after(struct canoniser *c, const struct stmt *loop, const struct symbol *counter)
{
    const struct reach *reach = reach_of(c, counter);
    unsigned roles = roles_of(c->body, counter);
    LIST_EACH(start, starts_of(loop))
        if ((*start)->symbol == counter ||
            (assigned_by(*start) == counter && !reach->is_used_elsewhere && !(roles & ROLE_OUTLIVES)))
            return true;
    return (roles & ROLE_DECLARED) && !c->has_labels && !reach->has_several_homes && reach->home == loop->body;
}

/* ---- Reading a loop ---- */

struct counter {
    struct symbol *variable;
    struct expr *increment; /* the one store that advances it */
    enum { IN_STEP, IN_BODY, IN_TEST } place;
    enum operator test;
    struct expr *bound;
};

static struct symbol *tested_variable(struct expr *side)
{
    side = without_conversions(side);
    return named_variable(side->kind == EXPR_STEP ? side->operands.items[0] : side);
}

static bool read_comparison(struct expr *test, usage uses, struct counter *out)
{
    if (tested_variable(test) && type_is_integer(test->type))
        test = build_binary(OP_NOT_EQUAL, test, build_integer(0, INT_TYPE, test->first));
    if (test->kind != EXPR_BINARY || test->op < OP_LESS || test->op > OP_NOT_EQUAL)
        return false;
    int side = !usage_find(uses, tested_variable(test->operands.items[0])).is_written;
    struct expr *tested = without_conversions(test->operands.items[side]);
    *out = (struct counter){.variable = tested_variable(tested),
                            .increment = tested->kind == EXPR_STEP ? tested : NULL,
                            .place = IN_TEST,
                            .test = side ? mirrored_comparison(test->op) : test->op,
                            .bound = test->operands.items[!side]};
    return out->variable;
}

static bool advances(struct expr *expr, const struct symbol *variable)
{
    enum operator op;
    return increment_of(expr, variable, &op);
}

static bool find_increment(struct stmt *loop, struct counter *counter)
{
    expr_list steps = {0};
    list_commas(&steps, loop->step);
    LIST_EACH(step, steps)
        if (advances(*step, counter->variable)) {
            counter->increment = *step;
            counter->place = steps.count == 1 ? IN_STEP : IN_BODY;
        }
    LIST_EACH(stmt, counter->increment ? (stmt_list){0} : certain_statements(loop->body))
        if ((*stmt)->kind == STMT_EXPRESSION && advances((*stmt)->expr, counter->variable)) {
            counter->increment = (*stmt)->expr;
            counter->place = IN_BODY;
        }
    struct stmt turns = *loop;
    turns.children = (stmt_list){0};
    return counter->increment && count_stores(&turns, counter->variable, false) == 1;
}

/* `for (;;) { if (c) break; ... }` tests !c. */
static struct stmt *with_exit_as_test(struct stmt *loop)
{
    bool is_endless = !loop->expr || (loop->expr->kind == EXPR_INTEGER && loop->expr->integer);
    struct stmt *exit =
        loop->body->kind == STMT_BLOCK && loop->body->children.count ? loop->body->children.items[0] : NULL;
    if (is_endless && exit && exit->kind == STMT_IF && !exit->otherwise &&
        sole_statement(exit->body)->kind == STMT_BREAK) {
        struct expr *test = exit->expr;
        loop->expr =
            test->kind == EXPR_UNARY && test->op == OP_NOT ? test->operands.items[0] : build_unary(OP_NOT, test);
        simplify(loop->expr, NULL);
        *exit = *new_stmt(STMT_EMPTY, exit->first);
    }
    return loop;
}

/* ---- Writing it ---- */

/* for (T index = first; index test bound; index += amount) over the loop's own body. */
static struct stmt *header_for(const struct stmt *loop, const struct counter *counter, struct symbol *index,
                               struct expr *first)
{
    enum operator op;
    struct expr *amount = clone_expr(increment_of(counter->increment, counter->variable, &op));
    struct stmt *header = new_stmt(STMT_FOR, loop->first);
    header->last = loop->last;
    header->is_sequential = loop->is_sequential;
    append(header, new_declaration(index, first));
    header->expr = build_binary(counter->test, build_name(index, loop->expr->first), clone_expr(counter->bound));
    header->step = build_update(op, build_name(index, counter->increment->first), amount);
    header->body = loop->body;
    return header;
}

static struct expr *advanced(const struct counter *counter, struct expr *value)
{
    enum operator op;
    struct expr *amount = clone_expr(increment_of(counter->increment, counter->variable, &op));
    return as_operand(build_binary(op, value, amount), counter->variable->type);
}

/* A body that starts by giving `variable` this value, under a new name. */
static struct stmt *with_variable(struct stmt *body, struct symbol *variable, struct expr *value)
{
    struct stmt *block = new_stmt(STMT_BLOCK, body->first);
    struct symbol *own = new_variable(variable->name, variable->type, variable->token);
    rename_variable(body, variable, own);
    append(block, new_declaration(own, value));
    append(block, body);
    return block;
}

static bool counts_elements(const struct dimension *dimension)
{
    const struct type *type = dimension->index->type;
    return type->kind == TYPE_POINTER && type_size(type->base) && type->base->kind != TYPE_VOID &&
           type_compatible(type_unqualified(type->base), type_unqualified(dimension->bound->type->base));
}

/* Makes a pointer's dimension count from 0, and returns the pointer's value in terms of the new index. */
static struct expr *count_from_zero(struct dimension *dimension)
{
    struct expr *base = dimension->first;
    dimension->index = new_variable("offset", LONG_TYPE, base->first);
    dimension->first = build_long(0, base->first);
    dimension->bound = build_binary(OP_SUBTRACT, dimension->bound, clone_expr(base));
    return build_binary(OP_ADD, base, use(dimension->index));
}

static struct expr *value_after(const struct dimension *dimension)
{
    struct expr *end = end_of_range(dimension);
    return end ? as_operand(end, dimension->index->type) : dimension_value(dimension, dimension_count(dimension));
}

static void move_steps_into_body(struct stmt *loop)
{
    expr_list steps = {0};
    list_commas(&steps, loop->step);
    if (!steps.count)
        return;
    struct stmt *body = new_stmt(STMT_BLOCK, loop->body->first);
    append(body, absorb_continues(loop->body));
    remove_forward_jumps(body);
    LIST_EACH(step, steps)
        append(body, new_expression(*step));
    loop->body = body;
}

/* Gives `header` the loop's body, in which the counter starts each turn with this value. */
static void fill_body(struct stmt *header, struct stmt *loop, const struct counter *counter, struct expr *value)
{
    if (counter->place != IN_STEP)
        move_steps_into_body(loop);
    if (counter->place == IN_TEST && counter->increment->is_postfix)
        value = advanced(counter, value);
    if (counter->place == IN_STEP && value->kind == EXPR_NAME) {
        rename_variable(loop->body, counter->variable, value->symbol);
        header->body = loop->body;
    } else {
        header->body = with_variable(loop->body, counter->variable, value);
    }
}

/* The value that the last of the starts gives the counter, or null. */
static struct expr *own_start(stmt_list starts, const struct symbol *counter)
{
    const struct stmt *last = starts.count ? starts.items[starts.count - 1] : NULL;
    if (last && last->symbol == counter && last->initializer)
        return last->initializer->value;
    return last && assigned_by(last) == counter ? last->expr->operands.items[1] : NULL;
}

static bool rewrite_loop(struct canoniser *c, struct stmt *out, struct stmt *loop, const struct loop_changes *changes)
{
    struct counter counter;
    if (!loop->expr || !read_comparison(loop->expr, changes->uses, &counter) ||
        !is_plain_scalar(c->body, counter.variable) || type_is_variably_modified(counter.variable->type) ||
        !find_increment(loop, &counter) || has_entries(loop->body))
        return false;
    struct symbol *variable = counter.variable;
    bool is_dead = is_dead_after(c, loop, variable);
    stmt_list starts = starts_of(loop);
    struct expr *first = is_dead ? own_start(starts, variable) : NULL;
    if (first && variable->type->kind == TYPE_POINTER && !keeps_value(changes, first))
        first = NULL;
    starts.count -= first != NULL;
    bool keeps_symbol = first && loop->children.items[0]->kind == STMT_DECLARATION && counter.place == IN_STEP;
    first = first ? first : use(variable);
    if (counter.place == IN_TEST && !counter.increment->is_postfix)
        first = advanced(&counter, first);
    struct stmt *header = header_for(loop, &counter, keeps_symbol ? variable : twin_of(variable), first);
    struct dimension dimension;
    bool may_wrap = loop_read_header(header, &dimension) != NULL;
    if (loop_read_marked_header(header, &dimension) || !keeps_value(changes, dimension.bound) ||
        !keeps_value(changes, dimension.step))
        return false;
    /* For the last value of an outer variable, the host would launch a kernel more. */
    bool costs_launch = may_be_split(c->body) && starts.count && symbol_map_find(&c->is_outside_constructs, variable);
    bool is_watched = (roles_of(c->body, variable) & ROLE_SHARED) && changes->synchronises;
    if (!is_dead && (may_wrap || costs_launch || is_watched || holds_statement(loop->body, STMT_GOTO)))
        return false;

    if (!may_wrap)
        header->expr->op = dimension.test;
    struct expr *value = use(dimension.index), *last = is_dead ? NULL : value_after(&dimension);
    if (counts_elements(&dimension)) {
        value = count_from_zero(&dimension);
        last = last ? build_binary(OP_ADD, clone_expr(value->operands.items[0]), value_after(&dimension)) : NULL;
        struct stmt *offsets = dimension_as_loop(&dimension, NULL);
        header->children = offsets->children;
        header->expr = offsets->expr;
        header->step = offsets->step;
    }
    fill_body(header, loop, &counter, value);
    struct stmt *block = new_stmt(STMT_BLOCK, loop->first);
    LIST_EACH(start, starts)
        append(block, *start);
    append(block, header);
    if (last && counter.place == IN_TEST && counter.increment->is_postfix)
        last = advanced(&counter, last);
    append(block, last ? new_expression(build_assign(use(variable), last)) : NULL);
    append(out, block->children.count == 1 ? header : block);
    return true;
}

static void rewrite_nest(const struct canoniser *c, struct stmt *loop)
{
    struct construct *construct = loop->construct;
    LIST_EACH(dimension, construct->nest) {
        struct symbol *pointer = dimension->index;
        if (!counts_elements(dimension) || construct->operands.count || type_is_variably_modified(pointer->type))
            continue;
        struct loop_changes changes = changes_in(c->body, loop);
        if (keeps_value(&changes, dimension->first) && !may_change(changes.uses, pointer))
            loop->body = with_variable(loop->body, pointer, count_from_zero(dimension));
    }
}

static void canonise(struct stmt *out, struct stmt *stmt, void *context)
{
    struct canoniser *c = context;
    if (is_construct(stmt, CONSTRUCT_LOOP))
        rewrite_nest(c, stmt);
    if (stmt->kind == STMT_FOR || stmt->kind == STMT_WHILE) {
        struct stmt turns = *with_exit_as_test(stmt);
        turns.children = (stmt_list){0};
        struct loop_changes changes = changes_in(c->body, &turns);
        if (rewrite_loop(c, out, stmt, &changes))
            return;
        stmt->is_uncounted = true;
    }
    append(out, stmt);
}

void canonise_loops(struct body *body)
{
    if (!holds_loop(body->tree) || holds_construct(body->tree, 1U << CONSTRUCT_TASK))
        return;
    struct canoniser c = {.body = body};
    find_roles(body);
    visit_stmt(body->tree, &(struct visitor){note_stmt, note_mention, &c});
    rewrite_statements(body->tree, canonise, &c);
    propagate_values(body);
}
