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

/* `earlier` has the accumulators of the strips before, or is empty. */
static void start_reduction(struct strip *s, const struct private_item *item, expr_list earlier)
{
    struct symbol *symbol = named_variable(item->item);
    vary_variable(s, symbol);
    struct variable *variable = declare_variable(s, symbol);
    write_variable(s, variable,
                   earlier.count
                       ? varying_value(s, symbol->type, earlier)
                       : evaluate(s, cast_to(symbol->type, reduction_identity(item->op, symbol->type, s->b->at))));
    variable->value = NULL;
    variable->region = NULL;
}

/* The accumulators, combined until `lanes` are left, `each` to a register. */
static expr_list folded_reduction(struct strip *s, const struct private_item *item, long lanes, long each)
{
    static const enum operator folds[] = {
        [REDUCE_SUM] = OP_ADD,         [REDUCE_PRODUCT] = OP_MULTIPLY, [REDUCE_MAX] = OP_MAX,
        [REDUCE_MIN] = OP_MIN,         [REDUCE_BIT_AND] = OP_BIT_AND,  [REDUCE_BIT_OR] = OP_BIT_OR,
        [REDUCE_BIT_XOR] = OP_BIT_XOR, [REDUCE_AND] = OP_BIT_AND,      [REDUCE_OR] = OP_BIT_OR};
    const struct value *value = read_variable(s, find_variable(s, named_variable(item->item)));
    bool is_logical = item->op == REDUCE_AND || item->op == REDUCE_OR;
    if (is_logical)
        value = convert_value(s, convert_value(s, value, type_basic(TYPE_BOOL)), value->type);
    expr_list registers = registers_regrouped(s->b, registers_of(s, value), each);
    registers.items = arena_copy(registers.items, sizeof *registers.items * (size_t)registers.count);
    registers.capacity = registers.count;
    for (int i = (int)(lanes / each); i < registers.count; i++) {
        struct expr **into = &registers.items[i % (lanes / each)], *part = registers.items[i];
        struct expr *bits =
            is_logical ? register_as(s->b, register_like(part, integer_type(type_size(part->type->base), true)), *into)
                       : *into;
        *into = register_as(s->b, part->type, register_binary(s->b, folds[item->op], bits, part));
    }
    registers.count = (int)(lanes / each);
    return registers;
}

static void merge_reduction(struct strip *s, const struct private_item *item)
{
    long lanes = 16 / type_size(lane_type(item->item->type));
    lanes = lanes < lanes_in(s, type_size(item->item->type)) ? lanes : lanes_in(s, type_size(item->item->type));
    struct expr *last = folded_reduction(s, item, lanes, lanes).items[0];
    for (int lane = 0; lane < lanes; lane++)
        emit(s->b, reduction_merge(item, item->item, cast_to(item->item->type, register_lane(s->b, last, lane))));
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
    s->position = as_word(s->b, snapshot(s->b, use(row->next)));
    struct line index = {word(s->b, 0), word(s->b, 1), .pace = word(s->b, 1)};
    s->region = NEW(struct region_of_lanes, finishes ? lanes_within_row(s) : NULL, false, NULL);
    bind_variable(s, row->range.index, linear_value(row->range.index->type, index));
    run_body(s, row->body);
    loop->body = close_scope(s->b);
    loop->expr = has_room(row, finishes ? 1 : s->width);
    loop->step = build_update(OP_ADD, use(row->next), build_long(s->width, row->at));
    return loop;
}

static bool find_strip_loop(struct stmt *stmt, void *context)
{
    struct strips *strips = context;
    if (stmt->kind == STMT_FOR)
        *(strips->loop ? &strips->tail : &strips->loop) = stmt;
    return stmt->kind != STMT_FOR;
}

/* `earlier` is the strip before in the row, or null. */
static void add_strips(struct strip *s, struct strip *earlier, bool finishes)
{
    s->storage = emit_placeholder(s->b);
    s->region = NEW(struct region_of_lanes, NULL);
    start_memory(s);
    LIST_EACH(item, s->row->reductions)
        start_reduction(s, item,
                        earlier ? folded_reduction(earlier, item, s->width, lanes_in(s, type_size(item->item->type)))
                                : (expr_list){0});
    struct stmt *loop = strip_loop(s, finishes);
    emit(s->b, loop);
}

static struct strips read_row(const struct row *row, struct widths widths, struct findings *findings)
{
    struct strips result = {0};
    struct builder b = {.options = row->options, .target = row->target, .at = row->at};
    struct strip whole = {&b,
                          row,
                          usage_of(row->body),
                          widths.whole,
                          usual_lane_bytes(row->body),
                          .findings = findings,
                          .result = &result};
    struct strip tail = whole;
    tail.width = widths.masked;
    open_scope(&b);
    if (whole.width)
        add_strips(&whole, NULL, false);
    if (tail.width)
        add_strips(&tail, whole.width ? &whole : NULL, true);
    if (result.obstacle || findings->are_new)
        return result;
    LIST_EACH(item, row->reductions)
        merge_reduction(tail.width ? &tail : &whole, item);
    struct stmt *block = close_scope(&b);
    if (whole.width)
        finish_memory(&whole);
    if (tail.width)
        finish_memory(&tail);
    result.code = new_if(has_room(row, tail.width ? 1 : whole.width), finish_code(&b, block), NULL);
    result.code->frequency = 1;
    visit_stmt(result.code, &(struct visitor){.stmt = find_strip_loop, .context = &result});
    return result;
}

struct strips run_strips(const struct row *row, struct widths widths)
{
    struct findings *findings = NEW(struct findings, .are_new = false);
    struct strips strips;
    do {
        findings->are_new = false;
        strips = read_row(row, widths, findings);
    } while (findings->are_new && !strips.obstacle);
    return strips;
}
