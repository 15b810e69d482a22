/* strips.c: the loop over a row's strips, with its reductions and its short last strip. */
#include "ir/private.h"
#include "vectorise/strip.h"

void refuse(struct strip *s, const struct token *at, const char *obstacle)
{
    if (!s->result->obstacle) {
        s->result->obstacle = obstacle;
        s->result->obstacle_at = at;
    }
}

struct expr *has_room(const struct row *row, int width)
{
    return build_binary(OP_GREATER_EQUAL, fold(OP_SUBTRACT, clone_expr(row->range.bound), use(row->next)),
                        build_long(width, row->at));
}

static bool weigh_lane(struct expr *expr, void *context)
{
    long *balance = context;
    bool computes = expr->kind == EXPR_BINARY || expr->kind == EXPR_UPDATE || expr->kind == EXPR_CALL;
    if (lane_type(expr->type) && expr->type->kind != TYPE_POINTER && (is_memory_place(expr) || computes))
        *balance += (type_size(expr->type) == 8 ? 1 : -1) * (type_is_floating(expr->type) ? 8L : 1);
    return !is_memory_place(expr);
}

long usual_lane_bytes(struct stmt *body)
{
    long balance = 0;
    visit_stmt(body, &(struct visitor){.expr = weigh_lane, .context = &balance});
    return balance > 0 ? 8 : 4;
}

static void start_reduction(struct strip *s, const struct private_item *item)
{
    struct symbol *symbol = named_variable(item->item);
    vary_variable(s, symbol);
    struct variable *variable = declare_variable(s, symbol);
    write_variable(s, variable,
                   evaluate(s, cast_to(symbol->type, reduction_identity(item->op, symbol->type, s->b->at))));
    variable->value = NULL;
    variable->region = NULL;
}

/* Folds the registers in pairs down to 16 bytes, and then their lanes into the variable. */
static void merge_reduction(struct strip *s, const struct private_item *item)
{
    static const enum operator folds[] = {
        [REDUCE_SUM] = OP_ADD,        [REDUCE_PRODUCT] = OP_MULTIPLY, [REDUCE_MAX] = OP_MAX,
        [REDUCE_MIN] = OP_MIN,        [REDUCE_BIT_AND] = OP_BIT_AND,  [REDUCE_BIT_OR] = OP_BIT_OR,
        [REDUCE_BIT_XOR] = OP_BIT_XOR};
    const struct type *type = item->item->type;
    expr_list registers = registers_of(s, read_variable(s, find_variable(s, named_variable(item->item))));
    while (item->op <= REDUCE_BIT_XOR && (registers.count > 1 || type_size(registers.items[0]->type) > 16)) {
        if (registers.count == 1)
            registers = registers_regrouped(s->b, registers, registers.items[0]->type->length / 2);
        expr_list folded = {0};
        for (int i = 0; i < registers.count; i += 2)
            LIST_PUSH(folded, i + 1 == registers.count
                                  ? registers.items[i]
                                  : register_binary(s->b, folds[item->op], registers.items[i], registers.items[i + 1]));
        registers = folded;
    }
    LIST_EACH(part, registers)
        for (int lane = 0; lane < (*part)->type->length; lane++)
            emit(s->b, reduction_merge(item, item->item, cast_to(type, register_lane(s->b, *part, lane))));
}

static const struct value *lanes_within_row(struct strip *s)
{
    const struct type *type = integer_type(s->mask_bytes, true);
    struct expr *left = fold(OP_SUBTRACT, s->row->range.bound, use(s->row->next));
    const struct value *count =
        uniform_value(s, cast_to(type, snapshot(s->b, fold(OP_MIN, left, word(s->b, s->width)))));
    return binary_value(s, OP_LESS, INT_TYPE,
                        linear_value(type, (struct line){word(s->b, 0), word(s->b, 1), .offset = 0}), count);
}

static struct stmt *strip_loop(struct strip *s, bool finishes)
{
    const struct row *row = s->row;
    struct stmt *loop = new_stmt(STMT_FOR, row->at);
    open_scope(s->b);
    struct line index = {as_word(s->b, snapshot(s->b, use(row->next))), word(s->b, 1), .offset = 0};
    s->region = NEW(struct region_of_lanes, finishes ? lanes_within_row(s) : NULL, false, NULL);
    bind_variable(s, row->range.index, linear_value(row->range.index->type, index));
    run_body(s, row->body);
    loop->body = close_scope(s->b);
    loop->expr = has_room(row, finishes ? 1 : s->width);
    loop->step = build_update(OP_ADD, use(row->next), build_long(s->width, row->at));
    return loop;
}

static bool find_strip_loop(struct stmt *stmt, void *found)
{
    if (stmt->kind == STMT_FOR)
        *(struct stmt **)found = stmt;
    return stmt->kind != STMT_FOR;
}

static struct strips read_row(const struct row *row, int width, bool finishes, struct findings *findings)
{
    struct strips result = {0};
    struct builder b = {.options = row->options, .target = row->target, .at = row->at};
    struct strip s = {&b,
                      row,
                      usage_of(row->body),
                      width,
                      usual_lane_bytes(row->body),
                      NEW(struct region_of_lanes, NULL),
                      .findings = findings,
                      .result = &result};
    open_scope(&b);
    s.storage = emit_placeholder(&b);
    start_memory(&s);
    LIST_EACH(item, row->reductions)
        start_reduction(&s, item);
    struct stmt *loop = strip_loop(&s, finishes);
    if (result.obstacle || findings->are_new)
        return result;
    emit(&b, loop);
    LIST_EACH(item, row->reductions)
        merge_reduction(&s, item);
    struct stmt *block = close_scope(&b);
    finish_memory(&s);
    result.code = new_if(clone_expr(loop->expr), finish_code(&b, block), NULL);
    result.code->frequency = 1;
    visit_stmt(result.code, &(struct visitor){.stmt = find_strip_loop, .context = &result.loop});
    return result;
}

struct strips run_strips(const struct row *row, int width, bool finishes)
{
    struct findings *findings = NEW(struct findings, .are_new = false);
    struct strips strips;
    do {
        findings->are_new = false;
        strips = read_row(row, width, finishes, findings);
    } while (findings->are_new && !strips.obstacle);
    return strips;
}
