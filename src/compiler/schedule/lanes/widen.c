/* widen.c: straight code for one lane, rewritten for the lanes of one vector. A branch runs both sides, each under a
 * mask. What vectors cannot do is done lane by lane. */
#include "ir/library.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "schedule/lanes/lanes.h"

#include <string.h>

struct widener {
    struct stripper *s;
    struct vector_code code;
    int part;          /* which of the strip's vectors */
    struct expr *mask; /* the lanes that run this code; null for all */
    bool may_be_idle;  /* no lane of the strip may run it, so even a uniform load needs a test */
    symbol_list own;   /* declared under this mask, so their idle lanes do not matter */
};

static struct expr *widen(struct widener *w, struct expr *expr);
static void widen_stmt(struct widener *w, struct stmt *stmt);

static const struct type *bool_type(void)
{
    return type_basic(TYPE_BOOL);
}

static struct expr *refuse(struct widener *w, const struct expr *expr)
{
    w->s->traits.obstacle = arena_format("vectors cannot compute with '%s'", type_describe(expr->type));
    return vector_splat(&w->code, build_integer(0, INT_TYPE, expr->first));
}

static struct expr *widen_as(struct widener *w, struct expr *expr, const struct type *type);

static struct expr *widen_test(struct widener *w, struct expr *test)
{
    return widen_as(w, test, bool_type());
}

static struct expr *vector_for(struct widener *w, struct symbol *variable)
{
    return use(vectors_of(w->s, variable)->parts[w->part]);
}

/* A widener for code that runs only where `test`, a named mask, holds. */
static struct widener narrowed(struct widener *w, struct expr *test)
{
    struct widener inner = {w->s, w->code, w->part, clone_expr(test), true, {0}};
    if (w->mask)
        inner.mask = vector_named(&w->code, vector_binary(&w->code, OP_BIT_AND, clone_expr(w->mask), inner.mask));
    return inner;
}

/* ---- Lane by lane ---- */

struct lane_view {
    struct widener *w;
    int lane;
};

/* A subscript is computed in long where that is exact, so that the lanes' addresses differ by constants. */
static bool view_lane(struct expr *expr, void *context)
{
    const struct lane_view *view = context;
    struct stripper *s = view->w->s;
    int lane = view->w->part * s->lanes + view->lane;
    long slope;
    if (is_lane_uniform(s, expr))
        return false;
    if (is_linear(s, expr, &slope))
        *expr = *build_conversion(linear_in_lane(s, expr, lane), expr->type);
    else if (expr->kind == EXPR_NAME && lane_type(&view->w->code, expr->type))
        *expr = *vector_lane(vector_for(view->w, expr->symbol), view->lane, expr->type);
    else if (expr->kind == EXPR_NAME || is_store(expr) || expr->kind == EXPR_BLOCK)
        s->traits.obstacle = "a subscript is too intricate for vectors";
    else if (expr->kind == EXPR_INDEX && is_linear(s, expr->operands.items[1], &slope)) {
        visit_expr(expr->operands.items[0], &(struct visitor){.expr = view_lane, .context = context});
        expr->operands.items[1] = linear_in_lane(s, expr->operands.items[1], lane);
    } else
        return true;
    return false;
}

static struct expr *in_lane(struct widener *w, const struct expr *expr, int lane)
{
    struct expr *copy = clone_expr(expr);
    visit_expr(copy, &(struct visitor){.expr = view_lane, .context = &(struct lane_view){w, lane}});
    return copy;
}

/* Idle lanes do not evaluate their scalar. */
static struct expr *assembled(struct widener *w, const struct type *type, expr_list scalars)
{
    for (int lane = 0; lane < scalars.count; lane++) {
        struct expr *value = as_lane(&w->code, scalars.items[lane]);
        if (w->mask)
            value =
                build_choice(vector_lane(w->mask, lane, bool_type()), value, build_integer(0, INT_TYPE, value->first));
        scalars.items[lane] = value;
    }
    return vector_named(&w->code, vector_of(vector_type(&w->code, type), scalars));
}

/* A call or a division, whose operands from `first` on are computed in vectors. */
static struct expr *apply_by_lane(struct widener *w, const struct expr *expr, int first, expr_list vectors)
{
    expr_list scalars = {0};
    for (int lane = 0; lane < w->s->lanes; lane++) {
        struct expr *scalar = clone_expr(expr);
        for (int i = first; i < expr->operands.count; i++)
            if (vectors.items[i - first])
                scalar->operands.items[i] = vector_lane(vectors.items[i - first], lane, expr->operands.items[i]->type);
        LIST_PUSH(scalars, scalar);
    }
    w->s->traits.scalar_operations += !w->part;
    return assembled(w, expr->type, scalars);
}

/* ---- Memory ---- */

static bool find_load(struct expr *expr, void *found)
{
    *(bool *)found |=
        (is_memory_place(expr) && type_is_scalar(expr->type)) || may_trap_in_division(expr) || expr->kind == EXPR_CALL;
    return true;
}

/* Whether one instruction reaches the place in all lanes. Its address is computed even if the first lane is idle. */
static bool is_one_vector(const struct widener *w, struct expr *place)
{
    bool loads = false;
    LIST_EACH(operand, place->operands)
        visit_expr(*operand, &(struct visitor){.expr = find_load, .context = &loads});
    return is_contiguous(w->s, place) && place->type->kind != TYPE_BOOL && (!w->mask || can_mask_memory(place->type)) &&
           !(loads && w->may_be_idle);
}

static struct expr *load(struct widener *w, struct expr *place)
{
    w->s->traits.is_uneven |= !is_one_vector(w, place) || type_size(place->type) < 4;
    if (is_one_vector(w, place))
        return vector_load(&w->code, build_address(in_lane(w, place, 0)), clone_expr(w->mask));
    expr_list scalars = {0};
    for (int lane = 0; lane < w->s->lanes; lane++)
        LIST_PUSH(scalars, in_lane(w, place, lane));
    return assembled(w, place->type, scalars);
}

static void store(struct widener *w, struct expr *place, struct expr *value)
{
    w->s->traits.is_uneven |= !is_one_vector(w, place) || type_size(place->type) < 4;
    if (is_one_vector(w, place)) {
        vector_store(&w->code, build_address(in_lane(w, place, 0)), clone_expr(value), clone_expr(w->mask));
        return;
    }
    for (int lane = 0; lane < w->s->lanes; lane++) {
        struct stmt *one = new_expression(build_assign(in_lane(w, place, lane), vector_lane(value, lane, place->type)));
        append(w->code.block, w->mask ? new_if(vector_lane(w->mask, lane, bool_type()), one, NULL) : one);
    }
}

/* An idle lane of a mask is always clear. */
static void set_variable(struct widener *w, struct symbol *variable, struct expr *value)
{
    struct expr *target = vector_for(w, variable);
    if (w->mask && !symbols_include(w->own, variable))
        value = vector_select(&w->code, clone_expr(w->mask), value, clone_expr(target));
    else if (w->mask && variable->type->kind == TYPE_BOOL)
        value = vector_binary(&w->code, OP_BIT_AND, clone_expr(w->mask), value);
    append(w->code.block, new_expression(build_assign(target, value)));
}

static struct expr *widen_store(struct widener *w, struct expr *expr)
{
    struct expr *place = expr->operands.items[0], *old = NULL;
    struct expr *value = expr->kind == EXPR_STEP ? build_integer(1, INT_TYPE, expr->first) : expr->operands.items[1];
    if (expr->kind == EXPR_STEP && expr->is_postfix)
        old = vector_named(&w->code, widen(w, place));
    if (expr->kind != EXPR_ASSIGN)
        value = build_binary(expr->op, clone_expr(place), value);
    value = vector_named(&w->code, widen_as(w, value, place->type));
    if (place->kind == EXPR_NAME)
        set_variable(w, place->symbol, clone_expr(value));
    else if (is_memory_place(place) && !(place->kind == EXPR_MEMBER && place->member->is_bit_field))
        store(w, place, value);
    else
        refuse(w, expr);
    return old ? old : value;
}

/* ---- Operators ---- */

static struct expr *widen_uniform(struct widener *w, struct expr *expr)
{
    struct expr *scalar = clone_expr(expr);
    if (w->may_be_idle && !is_harmless(new_expression(expr)))
        scalar = build_conversion(
            build_choice(vector_any(&w->code, clone_expr(w->mask)), scalar, build_integer(0, INT_TYPE, expr->first)),
            expr->type);
    return vector_splat(&w->code, scalar);
}

static struct expr *widen_index(struct widener *w, const struct expr *index)
{
    expr_list offsets = {0};
    for (int lane = 0; lane < w->s->lanes; lane++)
        LIST_PUSH(offsets, build_integer(w->part * w->s->lanes + lane, INT_TYPE, index->first));
    struct expr *first = vector_splat(&w->code, build_conversion(use(w->s->next), index->type));
    return vector_binary(&w->code, OP_ADD, first, vector_of(first->type, offsets));
}

static bool is_test(const struct expr *expr)
{
    return (expr->kind == EXPR_BINARY && expr->op >= OP_LESS && expr->op <= OP_OR) ||
           (expr->kind == EXPR_UNARY && expr->op == OP_NOT);
}

/* Gives a mask. */
static struct expr *widen_logic(struct widener *w, struct expr *test)
{
    struct expr *left = test->operands.items[0];
    if (test->op == OP_NOT)
        return vector_unary(OP_COMPLEMENT, widen_test(w, left));
    if (test->op < OP_AND) {
        struct expr *first = widen(w, left);
        return vector_binary(&w->code, test->op, first, widen(w, test->operands.items[1]));
    }
    struct expr *first = vector_named(&w->code, widen_test(w, left));
    struct widener rest = narrowed(w, test->op == OP_AND ? first : vector_unary(OP_COMPLEMENT, first));
    struct expr *second = widen_test(&rest, test->operands.items[1]);
    return vector_binary(&w->code, test->op == OP_AND ? OP_BIT_AND : OP_BIT_OR, clone_expr(first), second);
}

static bool is_extreme(const struct expr *choice)
{
    struct expr *test = choice->operands.items[0];
    return test->kind == EXPR_BINARY && (test->op == OP_LESS || test->op == OP_GREATER) && !has_side_effects(test) &&
           expr_equal(test->operands.items[0], choice->operands.items[1]) &&
           expr_equal(test->operands.items[1], choice->operands.items[2]);
}

static struct expr *widen_choice(struct widener *w, struct expr *choice)
{
    struct expr *test = choice->operands.items[0], *then = choice->operands.items[1],
                *otherwise = choice->operands.items[2];
    if (!then)
        return refuse(w, choice);
    if (is_extreme(choice)) {
        struct expr *first = widen(w, then);
        return vector_extreme(&w->code, test->op, first, widen(w, otherwise));
    }
    struct expr *holds = vector_named(&w->code, widen_test(w, test));
    struct widener yes = narrowed(w, holds), no = narrowed(w, vector_unary(OP_COMPLEMENT, holds));
    struct expr *first = vector_named(&w->code, widen_as(&yes, then, choice->type));
    return vector_select(&w->code, clone_expr(holds), first, widen_as(&no, otherwise, choice->type));
}

static struct expr *widen_binary(struct widener *w, struct expr *expr)
{
    if (expr->op == OP_COMMA) {
        widen_stmt(w, new_expression(expr->operands.items[0]));
        return widen(w, expr->operands.items[1]);
    }
    struct expr *left = widen(w, expr->operands.items[0]), *right = widen(w, expr->operands.items[1]);
    if (!may_trap_in_division(expr))
        return vector_binary(&w->code, expr->op, left, right);
    return apply_by_lane(w, expr, 0, EXPRS(vector_named(&w->code, left), vector_named(&w->code, right)));
}

/* An accumulator is never NaN, so for it fmax and fmin are comparisons. */
static struct expr *accumulate(struct widener *w, const struct expr *call, const char *name, expr_list vectors)
{
    for (int side = 0; side < 2 && vectors.count == 2 && (!strncmp(name, "fmax", 4) || !strncmp(name, "fmin", 4));
         side++) {
        const struct symbol *variable = named_variable(call->operands.items[1 + side]);
        const struct private_item *item = variable ? find_private(w->s->reductions, variable) : NULL;
        if (item && item->op == (name[2] == 'a' ? REDUCE_MAX : REDUCE_MIN))
            return vector_extreme(&w->code, item->op == REDUCE_MAX ? OP_GREATER : OP_LESS, vectors.items[1 - side],
                                  vectors.items[side]);
    }
    return NULL;
}

static bool is_square(const struct expr *call, const char *name)
{
    const struct expr *power = without_conversions(call->operands.items[2]);
    return (!strcmp(name, "pow") || !strcmp(name, "powf")) &&
           ((power->kind == EXPR_INTEGER && power->integer == 2) || (power->kind == EXPR_REAL && power->real == 2));
}

static struct expr *widen_call(struct widener *w, struct expr *call)
{
    struct library_function known;
    bool is_known = called_function(call) && library_lookup(called_function(call), &known);
    if (is_known && !strcmp(known.name, "expect"))
        return widen_as(w, call->operands.items[1], call->type);
    expr_list vectors = {0}, copies = {0};
    for (int i = 1; i < call->operands.count; i++) {
        LIST_PUSH(vectors, vector_named(&w->code, widen(w, call->operands.items[i])));
        LIST_PUSH(copies, clone_expr(vectors.items[i - 1]));
    }
    if (w->s->traits.obstacle)
        return NULL;
    if (is_known && vectors.count == 2 && is_square(call, known.name))
        return vector_binary(&w->code, OP_MULTIPLY, vectors.items[0], copies.items[0]);
    struct expr *result = is_known ? accumulate(w, call, known.name, copies) : NULL;
    if (is_known && !result)
        result = vector_call(&w->code, known.name, call->type, copies);
    if (result)
        return result;
    /* The host compiler may know a better way with a constant. */
    for (int i = 1; i < call->operands.count; i++)
        if (is_lane_uniform(w->s, call->operands.items[i]))
            vectors.items[i - 1] = NULL;
    return apply_by_lane(w, call, 1, vectors);
}

static struct expr *widen_block(struct widener *w, struct expr *expr)
{
    const stmt_list children = expr->block->children;
    if (!children.count || children.items[children.count - 1]->kind != STMT_EXPRESSION)
        return refuse(w, expr);
    for (int i = 0; i < children.count - 1; i++)
        widen_stmt(w, children.items[i]);
    return widen_as(w, children.items[children.count - 1]->expr, expr->type);
}

static struct expr *widen_node(struct widener *w, struct expr *expr)
{
    if (is_store(expr))
        return widen_store(w, expr);
    if (is_memory_place(expr))
        return load(w, expr);
    switch (expr->kind) {
    case EXPR_NAME:
        return expr->symbol == w->s->row->index ? widen_index(w, expr) : vector_for(w, expr->symbol);
    case EXPR_CAST:
        return widen_as(w, expr->operands.items[0], expr->type);
    case EXPR_UNARY:
        return expr->op < OP_REAL ? vector_unary(expr->op, widen(w, expr->operands.items[0])) : refuse(w, expr);
    case EXPR_BINARY:
        return widen_binary(w, expr);
    case EXPR_CHOICE:
        return widen_choice(w, expr);
    case EXPR_CALL:
        return widen_call(w, expr);
    case EXPR_BLOCK:
        return widen_block(w, expr);
    default:
        return refuse(w, expr);
    }
}

/* Once there is an obstacle, the code is thrown away; so it only needs to be a vector of the right type. */
static struct expr *widen_as(struct widener *w, struct expr *expr, const struct type *type)
{
    if (!lane_type(&w->code, type))
        return refuse(w, expr);
    if (is_lane_uniform(w->s, expr) && type_is_scalar(expr->type))
        return widen_uniform(w, build_conversion(expr, type));
    if (!lane_type(&w->code, expr->type))
        refuse(w, expr);
    struct expr *value = w->s->traits.obstacle ? NULL : is_test(expr) ? widen_logic(w, expr) : widen_node(w, expr);
    if (w->s->traits.obstacle)
        return vector_splat(&w->code, build_conversion(build_integer(0, INT_TYPE, expr->first), type));
    w->s->traits.needs_fewer_lanes |=
        type_size(value->type) > w->s->register_bytes || type_size(vector_type(&w->code, type)) > w->s->register_bytes;
    return vector_convert(&w->code, value, is_test(expr) ? bool_type() : expr->type, type);
}

static struct expr *widen(struct widener *w, struct expr *expr)
{
    return widen_as(w, expr, expr->type);
}

static void widen_branch(struct widener *w, struct stmt *stmt)
{
    struct expr *holds = vector_named(&w->code, widen_test(w, stmt->expr));
    struct widener then = narrowed(w, holds), otherwise = narrowed(w, vector_unary(OP_COMPLEMENT, holds));
    widen_stmt(&then, stmt->body);
    if (stmt->otherwise)
        widen_stmt(&otherwise, stmt->otherwise);
}

static void widen_stmt(struct widener *w, struct stmt *stmt)
{
    struct expr *expr = stmt->expr;
    if (stmt->kind == STMT_BLOCK) {
        LIST_EACH(child, stmt->children)
            widen_stmt(w, *child);
    } else if (stmt->kind == STMT_IF) {
        widen_branch(w, stmt);
    } else if (stmt->kind == STMT_EXPRESSION) {
        expr = expr->kind == EXPR_CAST && expr->type->kind == TYPE_VOID ? expr->operands.items[0] : expr;
        if (has_side_effects(expr))
            widen(w, expr);
    } else if (stmt->kind == STMT_DECLARATION && lane_type(&w->code, stmt->symbol->type) &&
               (!stmt->initializer || stmt->initializer->value)) {
        LIST_PUSH(w->own, stmt->symbol);
        if (stmt->initializer)
            widen(w, build_assign(use(stmt->symbol), stmt->initializer->value));
    } else if (stmt->kind == STMT_DECLARATION) {
        refuse(w, use(stmt->symbol));
    } else if (stmt->kind != STMT_EMPTY) {
        w->s->traits.obstacle = "its inner loops have jumps that lanes cannot follow";
    }
}

struct stmt *widen_code(struct stripper *s, struct stmt *code, struct symbol *mask)
{
    struct stmt *block = new_stmt(STMT_BLOCK, code->first);
    for (int part = 0; part < s->width / s->lanes; part++) {
        struct widener w = {.s = s, .code = code_in(s, block), .part = part};
        if (mask)
            w.mask = vector_named(&w.code, vector_for(&w, mask));
        widen_stmt(&w, code);
    }
    return block;
}
