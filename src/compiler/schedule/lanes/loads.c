/* loads.c: how a group reaches memory, and what else decides whether it runs well in lanes. */
#include "analysis/analysis.h"
#include "ir/tree.h"
#include "schedule/form.h"
#include "schedule/lanes/lanes.h"

enum { NEAR_BYTES = 32, PANEL_ROWS = 128 };

/* Calls `take` on the parts of `expr` that are evaluated whenever it is, outermost first, until it returns true. */
static void each_certain(struct expr *expr, bool (*take)(struct expr *expr, void *context), void *context)
{
    if (!expr || expr->kind == EXPR_ADDRESS || (type_is_scalar(expr->type) && take(expr, context)))
        return;
    for (int i = 0; i < (is_conditional(expr) ? 1 : expr->operands.count); i++)
        each_certain(expr->operands.items[i], take, context);
}

/* Likewise in flat code, for the values that are read before it first stores to memory. A loop's test is not early. */
static void each_early_read(struct stmt *code, bool (*take)(struct expr *expr, void *context), void *context)
{
    LIST_EACH(child, code->children) {
        struct stmt *stmt = *child;
        struct expr *head = stmt->kind != STMT_DECLARATION ? stmt->expr
                            : stmt->initializer            ? stmt->initializer->value
                                                           : NULL;
        head = is_plain_loop(stmt) ? NULL : head;
        expr_list reads = head ? EXPRS(head) : (expr_list){0};
        if (head && is_store(head)) {
            reads = (expr_list){0};
            LIST_EACH(operand, head->operands)
                if (operand != head->operands.items)
                    LIST_PUSH(reads, *operand);
                else if ((*operand)->kind == EXPR_INDEX)
                    LIST_PUSH(reads, (*operand)->operands.items[1]);
        }
        LIST_EACH(read, reads)
            if (stores_to_memory(new_expression(*read)))
                return;
        LIST_EACH(read, reads)
            each_certain(*read, take, context);
        if (stores_to_memory(stmt))
            return;
    }
}

static bool gather_read(struct expr *expr, void *reads)
{
    if (is_memory_place(expr) && type_is_arithmetic(expr->type))
        LIST_PUSH(*(expr_list *)reads, expr);
    return false;
}

bool needs_variable_of(struct expr *place, usage declaring)
{
    usage needed = {0};
    usage_add_expr(&needed, place);
    LIST_EACH(used, needed)
        if (usage_find(declaring, used->symbol).is_declared)
            return true;
    return false;
}

access_list dense_early_reads(struct stmt *nest, struct stmt *body, struct symbol *index)
{
    expr_list early = {0};
    if (has_only_pure_calls(body) && !jumps_from(body, STMT_CONTINUE))
        each_early_read(body, gather_read, &early);
    access_list reads = {0};
    usage own = usage_of(body);
    LIST_EACH(access, accesses_of(nest))
        LIST_EACH(read, early)
            if (*read == access->expr && access->base && access_is_dense(access, index) && !has_side_effects(*read) &&
                !needs_variable_of(*read, own))
                LIST_PUSH(reads, *access);
    return reads;
}

struct mover {
    struct stripper *s;
    const struct group *group;
    struct stmt *setup;
    usage hoisted;
};

static bool hoist(struct expr *expr, void *context)
{
    const struct mover *m = context;
    if (!is_lane_uniform(m->s, expr))
        return false;
    if (!is_harmless(new_expression(expr)) && !type_is_variably_modified(expr->type))
        *expr = *use(append_variable(m->setup, "uniform", clone_expr(expr)));
    return true;
}

void hoist_uniform_loads(struct stripper *s, struct stmt *code, struct stmt *setup)
{
    each_early_read(code, hoist, &(struct mover){.s = s, .setup = setup});
}

/* Whether the place moves by `bytes` from each lane to the next. */
static bool find_stride(const struct stripper *s, struct expr *expr, long *bytes)
{
    *bytes = 0;
    if (is_lane_uniform(s, expr))
        return true;
    if (!expr->operands.count)
        return false;
    struct expr *inner = expr->operands.items[0];
    bool moves_pointer = expr->kind == EXPR_BINARY && expr->op == OP_ADD && expr->type->kind == TYPE_POINTER;
    if (expr->kind != EXPR_INDEX && !moves_pointer) {
        bool keeps_address = expr->kind == EXPR_CAST && (is_decay(expr) || inner->type->kind == TYPE_POINTER);
        bool is_pointer_load = expr->type->kind == TYPE_POINTER && is_memory_place(expr);
        return !is_pointer_load && (is_memory_place(expr) || expr->kind == EXPR_ADDRESS || keeps_address) &&
               find_stride(s, inner, bytes);
    }
    long slope = 0, size = type_size(moves_pointer ? expr->type->base : expr->type);
    struct expr *offset = expr->operands.items[1];
    /* An address wraps around as a long does. */
    bool (*is_even)(const struct stripper *, struct expr *, long *) =
        type_size(offset->type) == 8 ? is_linear_in_type : is_linear;
    if ((inner->type->kind == TYPE_POINTER && is_memory_place(inner) && !is_lane_uniform(s, inner)) ||
        !find_stride(s, inner, bytes) || !(is_lane_uniform(s, offset) || (size && is_even(s, offset, &slope))))
        return false;
    *bytes += slope * size;
    return true;
}

bool is_contiguous(const struct stripper *s, struct expr *place)
{
    long bytes;
    return find_stride(s, place, &bytes) && bytes == type_size(place->type) &&
           !(place->kind == EXPR_MEMBER && place->member->is_bit_field);
}

/* Whether `expr` has the same value whenever the loop computes it, given the lane and `index`. */
static bool repeats_in(const struct mover *m, const struct inner_loop *loop, struct expr *expr,
                       const struct symbol *index)
{
    usage needed = {0};
    usage_add_expr(&needed, expr);
    LIST_EACH(used, needed)
        if (used->symbol != index && used->symbol != m->s->row->index &&
            (!is_lane_uniform(m->s, use(used->symbol)) || usage_find(m->hoisted, used->symbol).is_declared ||
             usage_find(loop->uses, used->symbol).is_declared))
            return false;
    return !loop->stores && !has_side_effects(expr);
}

/* A load that an enclosing loop repeats is made once, into a panel that has the lanes side by side. If it varies with
 * the innermost index, the panel has a row for each of the first values, and one for all others. */
static bool reuse(struct expr *load, void *context)
{
    const struct mover *m = context;
    const struct inner_loop *innermost = m->group->loop, *repeating = NULL;
    if (!is_memory_place(load) || !type_is_arithmetic(load->type) || load->type->kind == TYPE_BOOL ||
        is_contiguous(m->s, load) || is_lane_uniform(m->s, load))
        return false;
    const struct dimension *range = &innermost->range;
    struct symbol *index = range->index && expr_mentions(load, range->index) ? range->index : NULL;
    for (const struct inner_loop *loop = index ? innermost->outer : innermost;
         loop && repeats_in(m, loop, load, index) && (!index || repeats_in(m, loop, range->first, NULL));
         loop = loop->outer)
        repeating = loop;
    if (!repeating)
        return false;

    const struct token *at = load->first;
    struct expr *spare = build_long(index ? PANEL_ROWS : 1, at), *row = build_long(0, at);
    const struct type *lanes = type_array(type_unqualified(load->type), m->s->width);
    struct symbol *panel = new_variable("panel", type_array(lanes, index ? PANEL_ROWS + 1 : 1), at);
    struct symbol *filled = new_variable("filled", LONG_TYPE, at);
    insert_before_last(repeating->block, new_declaration(panel, NULL));
    insert_before_last(repeating->block, new_declaration(filled, build_long(0, at)));
    if (index)
        row = append_value(
            m->setup, "row",
            build_extreme(OP_LESS, fold(OP_SUBTRACT, use(index), clone_expr(range->first)), clone_expr(spare)));
    struct expr *kept = build_index(build_index(use(panel), clone_expr(row)),
                                    build_binary(OP_SUBTRACT, use(m->s->row->index), use(m->s->next)));
    struct stmt *fill = widen_code(m->s, new_expression(build_assign(clone_expr(kept), clone_expr(load))), NULL);
    struct expr *is_kept =
        build_both(build_binary(OP_EQUAL, clone_expr(row), use(filled)), build_binary(OP_LESS, clone_expr(row), spare));
    append(fill, new_expression(build_update(OP_ADD, use(filled), is_kept)));
    append(m->setup, new_if(build_binary(OP_GREATER_EQUAL, row, use(filled)), fill, NULL));
    *load = *kept;
    return true;
}

void reuse_scattered_loads(struct stripper *s, const struct group *group, struct stmt *code, struct stmt *setup,
                           usage hoisted)
{
    if (group->loop && !group->mask)
        each_early_read(code, reuse, &(struct mover){s, group, setup, hoisted});
}

struct judge {
    struct stripper *s;
    const struct group *group;
};

static bool is_near(const struct stripper *s, struct expr *place)
{
    long bytes;
    return find_stride(s, place, &bytes) && bytes >= -NEAR_BYTES && bytes <= NEAR_BYTES;
}

static bool judge_expr(struct expr *expr, void *context)
{
    const struct judge *j = context;
    struct strip_traits *traits = &j->s->traits;
    if (is_lane_uniform(j->s, expr))
        return false;
    struct expr *place = is_store(expr) ? expr->operands.items[0] : expr;
    if (is_memory_place(place) && type_is_scalar(place->type) && !is_contiguous(j->s, place)) {
        traits->gathers = true;
        if (j->group->mask || (place != expr && !is_near(j->s, place)))
            traits->obstacle = "its inner loops do not reach neighbouring elements in neighbouring iterations";
    }
    return true;
}

void judge_group(struct stripper *s, const struct group *group, struct stmt *code)
{
    if (!group->loop)
        return;
    visit_stmt(code, &(struct visitor){.expr = judge_expr, .context = &(struct judge){s, group}});
    LIST_EACH(used, usage_of(code))
        s->traits.carries_reals |= used->is_written && type_is_floating(used->symbol->type) &&
                                   !usage_find(group->loop->uses, used->symbol).is_declared;
}
