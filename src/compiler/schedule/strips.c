/* strips.c: runs a strip of neighbouring iterations in step. Inner loops whose bounds are the same in every iteration
 * stay outside, and the straight code between them becomes loops over the lanes, which the host compiler turns into
 * vector instructions. A variable that lives from one such loop to another becomes an array. An inner loop whose
 * length depends on the data turns until every lane has left it; lanes that have keep their values.
 * Each iteration does its arithmetic in its original order. */
#include "analysis/access.h"
#include "analysis/flow.h"
#include "ir/loop.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "schedule/form.h"

/* Straight code, to be run for each lane. */
struct group {
    struct stmt *place; /* where its loop goes */
    struct stmt *code;
    struct symbol *active, *any; /* in a loop that lanes leave one by one */
};

struct stripper {
    const struct dimension *row;
    struct stmt *body;
    usage uses;
    struct symbol *next; /* the index in the first lane */
    int width;
    symbol_list uniform; /* declared in the body, yet equal in all lanes */
    LIST(struct group) groups;
    struct stmt *open; /* the code of the group that is being filled */
    const char *obstacle;
};

static bool is_uniform(const struct stripper *s, struct expr *expr)
{
    usage uses = {0};
    usage_add_expr(&uses, expr);
    LIST_EACH(used, uses) {
        bool is_own = usage_find(s->uses, used->symbol).is_declared ||
                      (type_is_scalar(used->symbol->type) && may_change(s->uses, used->symbol));
        if (used->symbol == s->row->index || used->is_written || (is_own && !symbols_include(s->uniform, used->symbol)))
            return false;
    }
    return true;
}

static void add_straight(struct stripper *s, struct stmt *block, struct stmt *stmt)
{
    if (jumps_from(stmt, STMT_BREAK) || jumps_from(stmt, STMT_CONTINUE))
        s->obstacle = "a jump leaves one of its loops";
    if (!s->open) {
        struct group group = {.place = new_stmt(STMT_EMPTY, stmt->first),
                              .code = s->open = new_stmt(STMT_BLOCK, stmt->first)};
        append(block, group.place);
        LIST_PUSH(s->groups, group);
    }
    append(s->open, stmt);
}

static void strip(struct stripper *s, struct stmt *block, struct stmt *stmt);

static struct stmt *stripped(struct stripper *s, struct stmt *stmt)
{
    if (!stmt)
        return NULL;
    struct stmt *block = new_stmt(STMT_BLOCK, stmt->first);
    s->open = NULL;
    strip(s, block, stmt);
    s->open = NULL;
    return block;
}

static bool strip_uniform_loop(struct stripper *s, struct stmt *block, struct stmt *loop)
{
    struct dimension header;
    if (loop_read_header(loop, &header) || !is_uniform(s, header.first) || !is_uniform(s, header.bound) ||
        !is_uniform(s, header.step) || may_change(usage_of(loop->body), header.index) ||
        !usage_find(s->uses, header.index).is_declared || is_read_after(s->body, loop->first, header.index))
        return false;
    struct symbol *index = new_variable(header.index->name, header.index->type, loop->first);
    struct stmt *body = clone_stmt(loop->body);
    rename_variable(body, header.index, index);
    header.index = index;
    body = stripped(s, body);
    append(block, dimension_as_loop(&header, body));
    return true;
}

static bool find_trap(struct expr *expr, void *found)
{
    bool divides =
        (expr->kind == EXPR_BINARY || expr->kind == EXPR_UPDATE) && (expr->op == OP_DIVIDE || expr->op == OP_REMAINDER);
    *(bool *)found |=
        expr->kind == EXPR_INDEX || expr->kind == EXPR_DEREFERENCE || expr->kind == EXPR_MEMBER ||
        expr->kind == EXPR_CALL ||
        (divides && type_is_integer(expr->type) && without_conversions(expr->operands.items[1])->kind != EXPR_INTEGER);
    return true;
}

static struct expr *truth(struct expr *value)
{
    return build_unary(OP_NOT, build_unary(OP_NOT, value));
}

static bool evaluate_both_sides(struct expr *expr, void *context)
{
    (void)context;
    if (expr->kind == EXPR_BINARY && (expr->op == OP_AND || expr->op == OP_OR) && !has_side_effects(expr))
        *expr = *build_binary(expr->op == OP_AND ? OP_BIT_AND : OP_BIT_OR, truth(expr->operands.items[0]),
                              truth(expr->operands.items[1]));
    return true;
}

/* One turn of the loop, which ends by saying whether another follows. `if (...) break;` guards the rest of it. */
static struct stmt *one_turn(struct stmt *loop, struct symbol *continues)
{
    struct stmt *turn = new_stmt(STMT_BLOCK, loop->first), *rest = turn, *body = loop->body;
    append(turn, new_expression(build_assign(use(continues), build_long(0, loop->first))));
    LIST_EACH(child, body->kind == STMT_BLOCK ? body->children : ((stmt_list){&body, 1, 1})) {
        struct stmt *stmt = *child;
        if (stmt->kind == STMT_IF && !stmt->otherwise && sole_statement(stmt->body)->kind == STMT_BREAK) {
            struct stmt *next = new_stmt(STMT_BLOCK, stmt->first);
            append(rest, new_if(build_unary(OP_NOT, stmt->expr), next, NULL));
            rest = next;
        } else {
            append(rest, stmt);
        }
    }
    append(rest, loop->step ? new_expression(loop->step) : NULL);
    struct expr *test = loop->expr ? truth(clone_expr(loop->expr)) : build_long(1, loop->first);
    append(rest, new_expression(build_assign(use(continues), test)));
    return turn;
}

/* Lanes that have left run the turn too, so it must be harmless. */
static void strip_varying_loop(struct stripper *s, struct stmt *block, struct stmt *loop)
{
    bool may_trap = false;
    visit_stmt(loop, &(struct visitor){.expr = find_trap, .context = &may_trap});
    if (may_trap || holds_loop(loop->body)) {
        s->obstacle = "the length of an inner loop differs between its iterations";
        return;
    }
    const struct token *at = loop->first;
    visit_stmt(loop, &(struct visitor){.expr = evaluate_both_sides});
    LIST_EACH(start, loop->children)
        add_straight(s, block, *start);
    struct symbol *active = new_variable("active", INT_TYPE, at), *any = new_variable("any", INT_TYPE, at);
    bool tests_first = loop->kind != STMT_DO && loop->expr;
    add_straight(s, block, new_declaration(active, tests_first ? truth(clone_expr(loop->expr)) : build_long(1, at)));
    struct stmt *turns = new_stmt(STMT_DO, at);
    turns->expr = use(any);
    turns->body = new_stmt(STMT_BLOCK, at);
    append(turns->body, new_expression(build_assign(use(any), build_long(0, at))));
    s->open = NULL;
    add_straight(s, turns->body, one_turn(loop, active));
    s->groups.items[s->groups.count - 1].active = active;
    s->groups.items[s->groups.count - 1].any = any;
    s->open = NULL;
    append(block, new_declaration(any, NULL));
    append(block, turns);
}

static bool is_linear(const struct stripper *s, struct expr *expr)
{
    if (!type_is_integer(expr->type) || !type_is_signed(expr->type))
        return false;
    if (is_uniform(s, expr) || named_variable(expr) == s->row->index)
        return true;
    return expr->kind == EXPR_BINARY && (expr->op == OP_ADD || expr->op == OP_SUBTRACT) &&
           is_linear(s, expr->operands.items[0]) && is_linear(s, expr->operands.items[1]);
}

/* Whether the test holds in all lanes if it holds in the first and the last, as one for an array's edges does. */
static bool is_convex(const struct stripper *s, struct expr *test)
{
    if (is_uniform(s, test))
        return true;
    if (test->kind != EXPR_BINARY)
        return false;
    struct expr *left = test->operands.items[0], *right = test->operands.items[1];
    if (test->op == OP_AND)
        return is_convex(s, left) && is_convex(s, right);
    return test->op >= OP_LESS && test->op <= OP_GREATER_EQUAL && is_linear(s, left) && is_linear(s, right);
}

static struct expr *in_lane(const struct stripper *s, const struct expr *test, int lane)
{
    struct expr *copy = clone_expr(test);
    replace_in_expr(copy, use(s->row->index),
                    build_binary(OP_ADD, use(s->next), build_integer(lane, INT_TYPE, test->first)));
    return copy;
}

/* A strip that lies wholly inside runs without the test. */
static void strip_edge_test(struct stripper *s, struct stmt *block, struct stmt *stmt)
{
    struct expr *everywhere = build_both(in_lane(s, stmt->expr, 0), in_lane(s, stmt->expr, s->width - 1));
    struct stmt *at_edge = new_stmt(STMT_BLOCK, stmt->first), *inside = stripped(s, clone_stmt(stmt->body));
    add_straight(s, at_edge, stmt);
    s->open = NULL;
    append(block, new_if(everywhere, inside, at_edge));
}

static void strip(struct stripper *s, struct stmt *block, struct stmt *stmt)
{
    bool is_fixed = stmt->kind == STMT_DECLARATION && stmt->initializer && stmt->initializer->value &&
                    type_is_integer(stmt->symbol->type) && !may_change(s->uses, stmt->symbol);
    if (is_fixed && !s->open && is_uniform(s, stmt->initializer->value)) {
        LIST_PUSH(s->uniform, stmt->symbol);
        append(block, stmt);
    } else if (stmt->kind == STMT_BLOCK) {
        LIST_EACH(child, stmt->children)
            strip(s, block, *child);
    } else if (stmt->kind == STMT_IF && is_uniform(s, stmt->expr)) {
        struct stmt *then = stripped(s, stmt->body);
        append(block, new_if(stmt->expr, then, stripped(s, stmt->otherwise)));
    } else if (stmt->kind == STMT_IF && !holds_loop(stmt) && is_convex(s, stmt->expr)) {
        strip_edge_test(s, block, stmt);
    } else if (!holds_loop(stmt)) {
        add_straight(s, block, stmt);
    } else if (stmt->kind != STMT_FOR && stmt->kind != STMT_WHILE && stmt->kind != STMT_DO) {
        s->obstacle = "only some of its iterations run an inner loop";
    } else if (!strip_uniform_loop(s, block, stmt)) {
        strip_varying_loop(s, block, stmt);
    }
}

/* Lanes should read one value, or neighbouring ones, in the inner loops. */
static bool has_vector_accesses(const struct dimension *row, struct stmt *body)
{
    LIST_EACH(access, accesses_of(dimension_as_loop(row, body))) {
        poly stride, rest;
        long bytes;
        if (access->spans && access->spans->index == row->index)
            continue;
        if (!access->base || !poly_split(access_offset(access), use(row->index), &stride, &rest))
            return false;
        bool is_near = poly_is_constant(stride, &bytes) && bytes >= 0 && bytes <= type_size(access->expr->type);
        if (!is_near && access->spans && poly_mentions(rest, access->spans->index))
            return false;
    }
    return true;
}

const char *obstacle_to_strips(const struct dimension *row, struct stmt *body)
{
    body = clone_stmt(body);
    struct stripper s = {.row = row, .body = body, .uses = usage_of(body), .next = row->index, .width = 1};
    if (!has_vector_accesses(row, body))
        return "its inner loops do not reach neighbouring elements in neighbouring iterations";
    stripped(&s, body);
    return s.obstacle;
}

struct lanes {
    struct symbol *variable, *array;
};
typedef LIST(struct lanes) lane_list;

static bool outlives_group(const struct stripper *s, const struct symbol *variable)
{
    LIST_EACH(group, s->groups) {
        struct use used = usage_find(usage_of(group->code), variable);
        if (used.symbol && !used.is_declared)
            return true;
    }
    return false;
}

struct expr *has_room(const struct dimension *row, struct symbol *next, int width)
{
    return build_binary(OP_GREATER_EQUAL, fold(OP_SUBTRACT, clone_expr(row->bound), use(next)),
                        build_long(width, next->token));
}

struct stmt *lane_loop(struct symbol *lane, int width, struct stmt *body)
{
    return new_counted_loop(lane, build_integer(0, INT_TYPE, lane->token), build_integer(width, INT_TYPE, lane->token),
                            NULL, body);
}

struct stmt *kept_scalar(struct stmt *loop)
{
    return new_hint("omp simd safelen(1) simdlen(1)", loop, loop->first);
}

static struct expr *blend(struct expr *holds, struct expr *then, struct expr *otherwise)
{
    const struct type *type = type_promoted(then->type);
    if ((!type_is_integer(type) && !type_is_floating(type)) || (type_size(type) != 4 && type_size(type) != 8))
        return build_choice(holds, then, otherwise);
    const char *function = arena_format("ferry_blend_%s%ld", type_is_floating(type) ? "real_" : "", type_size(type));
    return build_intrinsic_call(function, type, EXPRS(holds, then, otherwise));
}

/* The code works on scalars, which are loaded before it and stored after it; so its branches become selections. */
static void finish_group(const struct stripper *s, const struct group *group, lane_list arrays)
{
    int width = s->width;
    struct symbol *lane = new_variable("lane", INT_TYPE, group->code->first);
    struct stmt *body = new_stmt(STMT_BLOCK, lane->token), *stores = new_stmt(STMT_BLOCK, lane->token);
    usage uses = usage_of(group->code);
    append(body, new_declaration(s->row->index, build_binary(OP_ADD, use(s->next), use(lane))));
    struct symbol *was_active = NULL;
    LIST_EACH(each, arrays)
        if (each->variable == group->active)
            was_active = append_variable(body, "was_active", build_index(use(each->array), use(lane)));
    LIST_EACH(each, arrays) {
        struct use used = usage_find(uses, each->variable);
        struct expr *slot = build_index(use(each->array), use(lane)), *value = use(each->variable);
        if (used.symbol && !used.is_declared)
            append(body, new_declaration(each->variable, clone_expr(slot)));
        if (used.is_written || used.is_declared)
            append(stores, new_expression(build_assign(
                               slot, was_active ? blend(use(was_active), value, clone_expr(slot)) : value)));
    }
    LIST_EACH(stmt, group->code->children)
        append(body, *stmt);
    append(body, stores);
    struct stmt *hint = new_hint("omp simd", lane_loop(lane, width, body), lane->token);
    *group->place = *hint;
    if (!was_active)
        return;
    struct stmt *both = new_stmt(STMT_BLOCK, lane->token);
    append(both, hint);
    LIST_EACH(each, arrays)
        if (each->variable == group->active)
            append(both, lane_loop(lane, width,
                                   new_expression(build_update(OP_BIT_OR, use(group->any),
                                                               build_index(use(each->array), use(lane))))));
    *group->place = *both;
}

static struct symbol *declare_lanes(struct stmt *block, lane_list *arrays, struct symbol *variable, int width)
{
    struct symbol *array =
        new_variable(variable->name, type_array(type_unqualified(variable->type), width), variable->token);
    append(block, new_declaration(array, NULL));
    LIST_PUSH(*arrays, (struct lanes){variable, array});
    return array;
}

struct stmt *run_strips(const struct dimension *row, struct symbol *next, struct stmt *body, private_list reductions,
                        int width)
{
    const struct token *at = body->first;
    struct stripper s = {.row = row, .body = body, .uses = usage_of(body), .next = next, .width = width};
    struct stmt *block = new_stmt(STMT_BLOCK, at), *merges = new_stmt(STMT_BLOCK, at), *loop = new_stmt(STMT_FOR, at);
    loop->body = stripped(&s, body);
    loop->expr = has_room(row, next, width);
    loop->step = build_update(OP_ADD, use(next), build_integer(width, INT_TYPE, at));
    lane_list arrays = {0};
    struct symbol *lane = new_variable("lane", INT_TYPE, at);
    LIST_EACH(item, reductions) {
        struct expr *slot = build_index(use(declare_lanes(block, &arrays, item->item->symbol, width)), use(lane));
        append(block, lane_loop(lane, width, reduction_start(item, slot, item->item)));
        append(merges, kept_scalar(lane_loop(lane, width, reduction_merge(item, item->item, slot))));
    }
    LIST_EACH(group, s.groups)
        LIST_EACH(stmt, group->code->children)
            if ((*stmt)->kind == STMT_DECLARATION && (*stmt)->symbol->kind == SYMBOL_VARIABLE &&
                outlives_group(&s, (*stmt)->symbol))
                declare_lanes(block, &arrays, (*stmt)->symbol, width);
    LIST_EACH(group, s.groups)
        finish_group(&s, group, arrays);
    append(block, loop);
    append(block, merges);
    return new_if(clone_expr(loop->expr), block, NULL);
}
