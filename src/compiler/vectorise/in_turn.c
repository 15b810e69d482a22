/* in_turn.c: scalarisation. Registers go to arrays, a loop runs scalar code in each lane that is active, and what it
 * leaves in arrays comes back. */
#include "vectorise/strip.h"

struct turns begin_turns(struct strip *s)
{
    return (struct turns){new_variable("lane", INT_TYPE, s->b->at), new_stmt(STMT_BLOCK, s->b->at)};
}

static struct expr *lane_array(struct strip *s, const struct type *type)
{
    struct symbol *array = new_variable("lanes", type_array(lane_type(type), s->width), s->b->at);
    emit(s->b, new_declaration(array, NULL));
    return use(array);
}

static struct expr *part_of(const struct strip *s, struct expr *array, int part)
{
    return build_address(build_index(array, word(s->b, part * lanes_in(s, type_size(array->type->base)))));
}

struct expr *spilled(struct strip *s, const struct value *value)
{
    struct expr *array = lane_array(s, value->type);
    expr_list registers = registers_of(s, value);
    for (int i = 0; i < registers.count; i++)
        register_store(s->b, array->type->base, part_of(s, array, i), registers.items[i], NULL);
    return array;
}

const struct value *reloaded(struct strip *s, struct expr *array, const struct type *type)
{
    long lanes = lanes_in(s, type_size(type));
    expr_list registers = {0};
    for (int i = 0; i * lanes < s->width; i++)
        LIST_PUSH(registers, register_load(s->b, array->type->base, lanes, part_of(s, array, i), NULL));
    return varying_value(s, type, registers);
}

struct expr *value_in_turn(struct strip *s, const struct turns *turns, const struct value *value)
{
    if (value->shape == UNIFORM)
        return scalar_of(s, value);
    struct expr *lane = use(turns->lane);
    if (value->type->kind != TYPE_POINTER && value->shape == LINEAR)
        return cast_to(value->type, build_binary(OP_ADD, line_at(s, value->line, 0),
                                                 build_binary(OP_MULTIPLY, lane, value->line.stride)));
    if (value->type->kind != TYPE_POINTER)
        return cast_to(value->type, build_index(spilled(s, value), lane));
    const struct lane_address *address = &value->address;
    struct expr *bytes = build_binary(OP_MULTIPLY, lane, address->stride);
    if (address->index)
        bytes = build_binary(
            OP_ADD, bytes,
            build_binary(OP_MULTIPLY, value_in_turn(s, turns, address->index), word(s->b, address->scale)));
    return cast_to(value->type, build_binary(OP_ADD, address_start(s, *address, 0), cast_to(LONG_TYPE, bytes)));
}

static void keep_in_turn(const struct turns *turns, struct expr *array, struct expr *scalar)
{
    append(turns->body,
           new_expression(build_assign(build_index(array, use(turns->lane)), cast_to(array->type->base, scalar))));
}

const struct value *end_turns(struct strip *s, const struct turns *turns, struct expr *result)
{
    struct expr *array = result ? spilled(s, uniform_value(s, cast_to(lane_type(result->type), word(s->b, 0)))) : NULL;
    if (result)
        keep_in_turn(turns, array, result);
    struct stmt *body = turns->body;
    if (s->region->mask) {
        struct expr *bits = build_binary(OP_SHIFT_RIGHT, mask_bits(s, s->region->mask), use(turns->lane));
        body = new_if(build_binary(OP_BIT_AND, bits, word(s->b, 1)), body, NULL);
        body->frequency = 0.8F;
    }
    struct stmt *loop =
        new_counted_loop(turns->lane, word(s->b, 0), build_integer(s->width, INT_TYPE, s->b->at), NULL, body);
    loop->frequency = (float)s->width;
    emit(s->b, s->is_rare ? new_hint("GCC unroll 1", loop, s->b->at) : loop);
    s->result->takes_turns |= !s->is_rare;
    return result ? reloaded(s, array, result->type) : NULL;
}

static bool find_literal(struct expr *expr, void *found)
{
    *(bool *)found |= expr->kind == EXPR_COMPOUND;
    return true;
}

const struct value *run_in_turn(struct strip *s, struct stmt *stmt, struct expr *result)
{
    struct stmt *code = new_stmt(STMT_BLOCK, s->b->at), *last = result ? new_expression(clone_expr(result)) : NULL;
    append(code, stmt ? clone_stmt(stmt) : NULL);
    append(code, last);
    bool has_literal = false, is_uniform = result && !has_side_effects(result);
    visit_stmt(code, &(struct visitor){.expr = find_literal, .context = &has_literal});
    if (has_literal || jumps_from(code, STMT_BREAK) || jumps_from(code, STMT_CONTINUE))
        refuse(s, s->b->at, "a compound literal or a jump is in code that vectors cannot run");
    struct turns turns = begin_turns(s);
    LIST(struct variable *) written = {0};
    expr_list arrays = {0};
    LIST_EACH(used, usage_of(code)) {
        struct variable *variable = used->is_declared ? NULL : find_variable(s, used->symbol);
        is_uniform &= !variable;
        if (variable && variable->storage.base) {
            const struct type *type = used->symbol->type;
            struct expr *own = value_in_turn(s, &turns, pointer_value(type_pointer(type), variable->storage));
            replace_in_stmt(code, use(used->symbol), build_dereference(own));
        } else if (variable) {
            const struct value *value = read_variable(s, variable);
            append(turns.body, new_declaration(used->symbol, value_in_turn(s, &turns, value)));
            if (used->is_written) {
                LIST_PUSH(written, variable);
                LIST_PUSH(arrays, spilled(s, value));
            }
        }
    }
    forget_memory(s);
    if (is_uniform)
        return uniform_value(s, snapshot(s->b, unless_idle(s, result, word(s->b, 0))));
    append(turns.body, stmt ? code->children.items[0] : NULL);
    struct symbol *value = result ? append_variable(turns.body, "value", last->expr) : NULL;
    for (int i = 0; i < written.count; i++)
        keep_in_turn(&turns, arrays.items[i], use(written.items[i]->symbol));
    const struct value *values = end_turns(s, &turns, value ? use(value) : NULL);
    for (int i = 0; i < written.count; i++)
        write_variable(s, written.items[i], reloaded(s, arrays.items[i], written.items[i]->symbol->type));
    return values;
}
