/* aggregates.c: small local arrays and structs become plain variables, so that each lane can have its own. */
#include "ir/loop.h"
#include "ir/tree.h"
#include "normalise/normalise.h"

enum { MOST_NUMBERS = 16, MOST_UNROLLED_NODES = 3000 };

/* How many numbers an object of this type consists of; more than the limit if it is not that simple. */
static long count_numbers(const struct type *type)
{
    long count = 0;
    if (type->kind == TYPE_ARRAY && type->length > 0 && type->length <= MOST_NUMBERS)
        return type->length * count_numbers(type->base);
    if (!type->record || type->record->is_union)
        return type_is_scalar(type) ? 1 : MOST_NUMBERS + 1;
    LIST_EACH(member, type->record->members)
        count += member->is_bit_field ? MOST_NUMBERS + 1 : count_numbers(member->type);
    return count;
}

static bool is_small_aggregate(const struct type *type)
{
    return !type_is_scalar(type) && count_numbers(type) <= MOST_NUMBERS;
}

static long part_count(const struct type *type)
{
    return type->record ? type->record->members.count : type->length;
}

static struct expr *part_of(const struct expr *whole, long number)
{
    struct record *record = whole->type->record;
    return record ? build_member(clone_expr(whole), &record->members.items[number])
                  : build_index(clone_expr(whole), build_long(number, whole->first));
}

static void list_numbers(expr_list *out, struct expr *place)
{
    if (type_is_scalar(place->type))
        LIST_PUSH(*out, place);
    else
        for (long i = 0; i < part_count(place->type); i++)
            list_numbers(out, part_of(place, i));
}

/* Lists the value of each number. False if a part's value is not a plain place. */
static bool list_values(expr_list *out, const struct type *type, const struct initializer *given,
                        const struct token *at)
{
    struct expr *value = given ? given->value : NULL;
    if (type_is_scalar(type)) {
        LIST_PUSH(*out, build_conversion(value ? value : build_integer(0, INT_TYPE, at), type));
        return !given || value;
    }
    if (value && value->kind == EXPR_COMPOUND)
        return list_values(out, type, value->initializer, at);
    if (value) {
        list_numbers(out, value);
        return (value->kind == EXPR_NAME || is_memory_place(value)) && !has_side_effects(value);
    }
    for (long i = 0; i < part_count(type); i++) {
        const struct member *member = type->record ? &type->record->members.items[i] : NULL;
        const struct initializer *part = NULL;
        for (int j = 0; given && j < given->parts.count; j++)
            if (member ? given->parts.items[j]->member == member : given->parts.items[j]->index == i)
                part = given->parts.items[j];
        if (!list_values(out, member ? member->type : type->base, part, at))
            return false;
    }
    return true;
}

/* All values are read before the first is stored, because they may depend on the target. */
static void split_copy(struct stmt *stmt)
{
    bool declares = stmt->kind == STMT_DECLARATION && stmt->initializer;
    if (!declares && (stmt->kind != STMT_EXPRESSION || stmt->expr->kind != EXPR_ASSIGN))
        return;
    struct expr *target = declares ? use(stmt->symbol) : stmt->expr->operands.items[0];
    const struct initializer *given =
        declares ? stmt->initializer : NEW(struct initializer, .value = stmt->expr->operands.items[1]);
    expr_list numbers = {0}, values = {0};
    if (!is_small_aggregate(target->type) || !has_steady_address(target, (usage){0}) ||
        !list_values(&values, target->type, given, stmt->first))
        return;
    list_numbers(&numbers, target);
    struct stmt *block = new_stmt(STMT_BLOCK, stmt->first);
    append(block, declares ? new_declaration(stmt->symbol, NULL) : NULL);
    LIST_EACH(value, values)
        *value = use(append_variable(block, "part", *value));
    for (int i = 0; i < numbers.count && i < values.count; i++)
        append(block, new_expression(build_assign(numbers.items[i], values.items[i])));
    *stmt = *block;
}

struct subscript_search {
    usage own;
    const struct symbol *index;
    bool found;
};

static bool find_own_subscript(struct expr *expr, void *context)
{
    struct subscript_search *search = context;
    const struct symbol *array = expr->kind == EXPR_INDEX ? root_variable(expr) : NULL;
    search->found |= array && usage_find(search->own, array).is_declared && is_small_aggregate(array->type) &&
                     expr_mentions(expr->operands.items[1], search->index);
    return true;
}

/* Unrolls, innermost first, the short loops whose index picks an element of a small local array. */
static void unroll(struct stmt *stmt, void *own)
{
    each_substatement(stmt, unroll, own);
    struct dimension header;
    if (loop_read_header(stmt, &header) || stmt->children.items[0]->kind != STMT_DECLARATION)
        return;
    struct subscript_search search = {*(usage *)own, header.index, false};
    visit_stmt(stmt->body, &(struct visitor){.expr = find_own_subscript, .context = &search});
    struct stmt *turns = search.found ? unrolled(&header, stmt->body, MOST_NUMBERS, MOST_UNROLLED_NODES) : NULL;
    if (turns)
        *stmt = *turns;
}

/* Spells an element as part_of does. The copy of a const array is not const. */
static bool fold_subscript(struct expr *expr, void *own)
{
    long number;
    if (is_decay(expr) && root_variable(expr) && usage_find(*(usage *)own, root_variable(expr)).is_declared)
        expr->type = type_pointer(type_unqualified(expr->type->base));
    if (expr->kind == EXPR_INDEX && constant_integer(expr->operands.items[1], &number))
        expr->operands.items[1] = build_long(number, expr->first);
    return true;
}

/* Changes nothing if some use of the variable remains. */
static void split_variable(struct stmt *block, int position)
{
    struct stmt *declaration = block->children.items[position], *parts = new_stmt(STMT_BLOCK, declaration->first);
    struct symbol *whole = declaration->symbol;
    struct stmt *rest = clone_stmt(block_from(block, position + 1));
    expr_list numbers = {0};
    list_numbers(&numbers, use(whole));
    LIST_EACH(number, numbers) {
        struct symbol *part = new_variable(whole->name, (*number)->type, whole->token);
        append(parts, new_declaration(part, NULL));
        replace_in_stmt(rest, *number, use(part));
        if (usage_find(usage_of(rest), part).escapes) /* a pointer to it may move on to its neighbours */
            return;
    }
    if (stmt_mentions(rest, whole))
        return;
    block->children.count = position;
    append(block, parts);
    LIST_EACH(stmt, rest->children)
        append(block, *stmt);
}

static bool split_variables(struct stmt *stmt, void *context)
{
    (void)context;
    for (int i = 0; stmt->kind == STMT_BLOCK && i < stmt->children.count; i++) {
        const struct stmt *child = stmt->children.items[i];
        if (child->kind == STMT_DECLARATION && child->symbol->kind == SYMBOL_VARIABLE && !child->initializer &&
            is_small_aggregate(child->symbol->type))
            split_variable(stmt, i);
    }
    return true;
}

static bool split_copies(struct stmt *stmt, void *context)
{
    (void)context;
    if (stmt->kind == STMT_BLOCK)
        LIST_EACH(child, stmt->children)
            split_copy(*child);
    return stmt->kind != STMT_EXPRESSION && stmt->kind != STMT_DECLARATION;
}

void split_aggregates(struct stmt *block)
{
    usage own = usage_of(block);
    unroll(block, &own);
    visit_stmt(block, &(struct visitor){.stmt = split_copies});
    *block = *flattened(block);
    own = usage_of(block);
    visit_stmt(block, &(struct visitor){.expr = fold_subscript, .context = &own});
    visit_stmt(block, &(struct visitor){.stmt = split_variables});
    *block = *flattened(block);
}
