/* variables.c: the variables of which each lane has its own. In straight code a variable is just its latest value.
 * Across branches and turns it needs a home: a scalar while all its values lie on lines of one stride, and otherwise
 * registers. Both homes are written, and the one that is never read is dropped. */
#include "vectorise/strip.h"

enum { MOST_STORAGE_BYTES = 1 << 20, MOST_ALIGNED_BYTES = 64 << 10, MOST_COPIED_NUMBERS = 32 };

static unsigned *findings_of(const struct strip *s, const struct symbol *symbol)
{
    unsigned *found = symbol_map_find(&s->findings->of_variables, symbol);
    if (!found)
        symbol_map_set(&s->findings->of_variables, symbol, found = NEW(unsigned, 0));
    return found;
}

void note_escape(struct strip *s, const struct variable *variable)
{
    *findings_of(s, variable->symbol) |= FOUND_ESCAPING;
    s->findings->are_new = true;
}

struct variable *find_variable(const struct strip *s, const struct symbol *symbol)
{
    return symbol_map_find(&s->variables, symbol);
}

static struct variable *add_variable(struct strip *s, struct symbol *symbol)
{
    struct variable *variable = NEW(struct variable, symbol, s->region, s->b->scope, .loop_depth = s->loop_depth);
    symbol_map_set(&s->variables, symbol, variable);
    return variable;
}

void bind_variable(struct strip *s, struct symbol *symbol, const struct value *value)
{
    struct variable *variable = add_variable(s, symbol);
    variable->value = value;
    variable->known_in = s->b->scope;
}

struct expr *size_of(struct strip *s, const struct type *type)
{
    if (!type_has_variable_size(type))
        return word(s->b, type_size(type));
    const struct value *length = type->kind == TYPE_ARRAY ? evaluate(s, build_length(type, s->b->at)) : NULL;
    if (length && length->shape == UNIFORM)
        return word_binary(s->b, OP_MULTIPLY, as_word(s->b, length->scalar), size_of(s, type->base));
    refuse(s, s->b->at, "an array's length differs among the iterations");
    return word(s->b, 1);
}

/* ---- In memory ---- */

/* How many numbers it holds; -1 if some byte may be read as more than one type. */
static long count_numbers(const struct type *type)
{
    if (type->kind == TYPE_ARRAY || type->kind == TYPE_COMPLEX) {
        long each = count_numbers(type->base);
        return each < 0 || type->length < 0 ? -1 : each * (type->kind == TYPE_ARRAY ? type->length : 2);
    }
    if (type->kind != TYPE_RECORD)
        return lane_type(type) ? 1 : -1;
    long count = 0;
    LIST_EACH(member, type->record->members) {
        long each = type->record->is_union || member->is_bit_field ? -1 : count_numbers(member->type);
        if (each < 0)
            return -1;
        count += each;
    }
    return count;
}

bool can_copy(const struct type *type)
{
    return count_numbers(type) >= 0 && count_numbers(type) <= MOST_COPIED_NUMBERS;
}

struct number {
    long offset;
    const struct type *type;
    const struct value *value;
};
typedef LIST(struct number) number_list;

static void list_numbers(const struct type *type, long offset, number_list *numbers)
{
    if (type->kind == TYPE_RECORD)
        LIST_EACH(member, type->record->members)
            list_numbers(member->type, offset + member->offset, numbers);
    else if (type->kind == TYPE_ARRAY || type->kind == TYPE_COMPLEX)
        for (long at = 0; at < type_size(type); at += type_size(type->base))
            list_numbers(type->base, offset + at, numbers);
    else
        LIST_PUSH(*numbers, (struct number){offset, type, NULL});
}

void copy_aggregate(struct strip *s, struct lane_address to, struct lane_address from, const struct type *type)
{
    number_list numbers = {0};
    list_numbers(type, 0, &numbers);
    LIST_EACH(number, numbers)
        number->value = load_value(s, address_offset(s, from, number->offset), number->type);
    LIST_EACH(number, numbers)
        store_value(s, address_offset(s, to, number->offset), number->value);
}

static void give_storage(struct strip *s, struct variable *variable)
{
    const struct symbol *symbol = variable->symbol;
    long bytes = type_size(symbol->type) * s->width;
    if (!bytes || symbol->alignment > type_alignment(symbol->type))
        refuse(s, symbol->token, arena_format("'%s' has a variable size or an alignment of its own", symbol->name));
    if ((s->storage_bytes += bytes) > MOST_STORAGE_BYTES)
        refuse(s, symbol->token, arena_format("a copy of '%s' for each lane would not fit the stack", symbol->name));
    struct symbol *storage = new_variable(symbol->name, type_array(symbol->type, s->width), symbol->token);
    storage->alignment = bytes <= MOST_ALIGNED_BYTES ? CACHE_LINE_BYTES : 0;
    append(s->storage, new_declaration(storage, NULL));
    variable->storage = address_of_scalar(s, build_address(use(storage)));
    if (count_numbers(symbol->type) < 0 || (*findings_of(s, symbol) & FOUND_ESCAPING))
        variable->storage.stride = word(s->b, type_size(symbol->type));
    else
        variable->storage.interleaved = variable;
}

struct variable *declare_variable(struct strip *s, struct symbol *symbol)
{
    struct variable *variable = add_variable(s, symbol);
    if (!lane_type(symbol->type) || usage_find(s->uses, symbol).escapes) {
        give_storage(s, variable);
        return variable;
    }
    bool is_real = type_is_floating(symbol->type);
    variable->first = declare(s->b, symbol->name, is_real ? symbol->type : type_basic(TYPE_ULONG));
    emit_assignment(s->b, variable->first, word(s->b, 0));
    variable->registers = declare_registers(s, symbol->name, symbol->type);
    return variable;
}

struct variable *declare_literal(struct strip *s, const struct expr *literal)
{
    struct symbol *symbol = NULL;
    LIST_EACH(known, s->findings->literals)
        symbol = (*known)->token == literal->first && type_compatible((*known)->type, literal->type) ? *known : symbol;
    if (!symbol)
        LIST_PUSH(s->findings->literals, symbol = new_variable("literal", literal->type, literal->first));
    struct variable *variable = add_variable(s, symbol);
    give_storage(s, variable);
    return variable;
}

static void initialise_part(struct strip *s, struct expr *place, const struct initializer *initializer)
{
    if (initializer->value && place->type->kind == TYPE_ARRAY)
        refuse(s, initializer->value->first, "it initialises an array from a string");
    else if (initializer->value)
        evaluate_for_effect(s, new_node(EXPR_ASSIGN, OP_ADD, place->type, EXPRS(place, initializer->value)));
    else if (!initializer->parts.count && lane_type(place->type))
        evaluate_for_effect(
            s, new_node(EXPR_ASSIGN, OP_ADD, place->type, EXPRS(place, cast_to(place->type, word(s->b, 0)))));
    LIST_EACH(part, initializer->parts)
        initialise_part(s,
                        (*part)->member ? build_member(place, (*part)->member)
                                        : build_index(place, build_long((*part)->index, place->first)),
                        *part);
}

void initialise(struct strip *s, struct variable *variable, const struct initializer *initializer)
{
    if (variable->storage.base && !initializer->value) {
        expr_list arguments =
            EXPRS(variable->storage.base, word(s->b, 0), word(s->b, type_size(variable->symbol->type) * s->width));
        emit(s->b, new_expression(build_external_call("__builtin_memset", type_basic(TYPE_VOID), arguments)));
        forget_memory(s);
    }
    initialise_part(s, use(variable->symbol), initializer);
}

/* ---- In homes ---- */

const struct value *read_variable(struct strip *s, struct variable *variable)
{
    const struct type *type = variable->symbol->type;
    if (variable->storage.base)
        return load_value(s, variable->storage, type);
    if (variable->value && variable->known_in->is_open)
        return variable->value;
    variable->known_in = s->b->scope;
    if (*findings_of(s, variable->symbol) & FOUND_VARYING)
        return variable->value = varying_value(s, type, registers_read(s->b, variable->registers));
    variable->was_read_as_scalar = true;
    variable->stride = variable->stride ? variable->stride : word(s->b, 0);
    struct expr *first = snapshot(s->b, variable->first);
    if (type->kind == TYPE_POINTER) {
        struct lane_address address = address_of_scalar(s, first);
        address.stride = variable->stride;
        return variable->value = pointer_value(type, address);
    }
    struct line line = {first, variable->stride, .wraps = type->kind == TYPE_UINT};
    if (!is_word(line.stride, 0))
        return variable->value = linear_value(type, line);
    struct value *value = arena_copy(uniform_value(s, cast_to(type, first)), sizeof *value);
    value->line = type_is_integer(type) && type_size(type) >= 4 && !line.wraps ? line : value->line;
    return variable->value = value;
}

/* The value as a scalar home keeps it; its `first` is null if none can. */
static struct line as_home(struct strip *s, const struct value *value)
{
    const struct type *type = value->type;
    if (value->shape == VARYING || value->address.interleaved || (value->line.wraps && type->kind != TYPE_UINT))
        return (struct line){0};
    if (type->kind == TYPE_POINTER)
        return (struct line){address_start(s, value->address, 0), value->address.stride, .offset = 0};
    if (type_is_floating(type))
        return (struct line){value->scalar, word(s->b, 0), .offset = 0};
    struct line line = line_of(s, value);
    return (struct line){value->shape == LINEAR ? line_at(s, line, 0) : value->scalar, line.stride, .offset = 0};
}

void write_variable(struct strip *s, struct variable *variable, const struct value *value)
{
    if (variable->storage.base) {
        store_value(s, variable->storage, value);
        return;
    }
    if (s->region->mask && variable->region != s->region)
        value = select_value(s, s->region->mask, value, read_variable(s, variable));
    struct line line = as_home(s, value);
    /* A stride that is not a constant must be in scope for as long as the variable. */
    if (line.first && !variable->stride && (line.stride->kind == EXPR_INTEGER || variable->declared_in == s->b->scope))
        variable->stride = line.stride;
    if (line.first && expr_equal(variable->stride, line.stride)) {
        emit_assignment(s->b, variable->first, line.first);
    } else if (!(*findings_of(s, variable->symbol) & FOUND_VARYING)) {
        *findings_of(s, variable->symbol) |= FOUND_VARYING;
        s->findings->are_new |= variable->was_read_as_scalar;
    }
    assign_registers(s, variable->registers, value);
    variable->value = value;
    variable->known_in = s->b->scope;
}

void vary_variable(struct strip *s, const struct symbol *symbol)
{
    *findings_of(s, symbol) |= FOUND_VARYING;
}
