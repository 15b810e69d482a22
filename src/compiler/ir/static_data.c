#include "ir/static_data.h"

#include "ir/tree.h"

static bool evaluate_pointer(struct expr *value, struct initial_address *out);

static bool add_elements(const struct expr *pointer, const struct expr *count, long sign, struct initial_address *out)
{
    long elements = 0, size = 1;
    if (pointer->type->kind == TYPE_POINTER && pointer->type->base->kind != TYPE_VOID)
        size = type_size(pointer->type->base);
    if (!constant_integer(count, &elements))
        return false;
    out->addend += sign * elements * size;
    return true;
}

static bool evaluate_place(struct expr *place, struct initial_address *out)
{
    struct expr **operands = place->operands.items;
    switch (place->kind) {
    case EXPR_MEMBER:
        out->addend += place->member->offset;
        return evaluate_place(operands[0], out);
    case EXPR_INDEX:
        return add_elements(operands[0], operands[1], 1, out) && evaluate_pointer(operands[0], out);
    case EXPR_DEREFERENCE:
        return evaluate_pointer(operands[0], out);
    default:
        out->target = place;
        return place->kind == EXPR_STRING || place->kind == EXPR_COMPOUND ||
               (place->kind == EXPR_NAME && place->symbol->kind == SYMBOL_VARIABLE);
    }
}

/* An address constant of C11, 6.6, perhaps cast to an integer. False for a null pointer and for a function. */
static bool evaluate_pointer(struct expr *value, struct initial_address *out)
{
    struct expr **operands = value->operands.items;
    long condition = 0;
    if (value->kind == EXPR_ADDRESS || is_decay(value))
        return evaluate_place(operands[0], out);
    if (value->kind == EXPR_CAST)
        return evaluate_pointer(operands[0], out);
    if (value->kind == EXPR_CHOICE && operands[1] && constant_integer(operands[0], &condition))
        return evaluate_pointer(operands[condition ? 1 : 2], out);
    return value->kind == EXPR_BINARY && (value->op == OP_ADD || value->op == OP_SUBTRACT) &&
           add_elements(operands[0], operands[1], value->op == OP_ADD ? 1 : -1, out) &&
           evaluate_pointer(operands[0], out);
}

static void collect(const struct initializer *initializer, const struct type *type, long offset,
                    initial_address_list *out)
{
    struct expr *value = initializer->value;
    struct initial_address address = {.offset = offset};
    if (value && value->kind == EXPR_COMPOUND && !type_is_scalar(type))
        collect(value->initializer, type, offset, out);
    else if (value && type_is_scalar(type) && type_size(type) == sizeof(void *) && evaluate_pointer(value, &address))
        LIST_PUSH(*out, address);
    LIST_EACH(entry, initializer->parts) {
        const struct initializer *part = *entry;
        if (part->member)
            collect(part, part->member->type, offset + part->member->offset, out);
        else if (type->base)
            collect(part, type->base, offset + part->index * type_size(type->base), out);
    }
}

initial_address_list initial_addresses(const struct symbol *variable)
{
    initial_address_list addresses = {0};
    if (variable->initializer)
        collect(variable->initializer, variable->type, 0, &addresses);
    return addresses;
}

struct symbol *addressed_variable(const struct initial_address *address)
{
    return address->target->kind == EXPR_NAME ? address->target->symbol : NULL;
}

bool can_be_resident(struct symbol *variable)
{
    return facts_of(variable)->is_resident || !variable->at_file_scope ||
           (innermost_element(variable->type)->qualifiers & QUALIFIER_CONST);
}

bool keeps_host_addresses(struct symbol *variable)
{
    if (!variable->at_file_scope && facts_of(variable)->is_resident)
        return false;
    LIST_EACH(address, initial_addresses(variable)) {
        struct symbol *target = addressed_variable(address);
        if (!facts_of(variable)->is_resident || (target && !can_be_resident(target)))
            return true;
    }
    return false;
}

long variable_size(const struct symbol *variable)
{
    long size = type_size(variable->type);
    if (!variable->initializer)
        return size;
    LIST_EACH(entry, variable->initializer->parts) {
        const struct initializer *part = *entry;
        if (!part->member || type_is_complete(part->member->type))
            continue;
        long length = part->value ? part->value->type->length : 0;
        LIST_EACH(element, part->parts)
            length = (*element)->index >= length ? (*element)->index + 1 : length;
        long end = part->member->offset + length * type_size(part->member->type->base);
        size = end > size ? end : size;
    }
    return size;
}
