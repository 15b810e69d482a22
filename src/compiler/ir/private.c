#include "ir/private.h"

#include "c/diagnostic.h"
#include "ir/tree.h"
#include "ir/usage.h"

#include <math.h>

struct expr *section_base(const struct expr *section)
{
    struct expr *base = section->operands.items[0];
    return is_decay(base) ? base->operands.items[0] : base;
}

struct expr *section_lower(const struct expr *section)
{
    const struct expr *lower = section->operands.items[1];
    return lower ? as_long(clone_expr(lower)) : build_long(0, section->first);
}

struct expr *first_element(struct expr *item)
{
    if (item->kind == EXPR_SECTION)
        return build_index(first_element(section_base(item)), section_lower(item));
    struct expr *copy = clone_expr(item);
    if (item->kind == EXPR_INDEX || item->kind == EXPR_MEMBER || is_decay(item))
        copy->operands.items[0] = first_element(item->operands.items[0]);
    return copy;
}

struct expr *section_length(const struct expr *section)
{
    if (section->kind == EXPR_INDEX)
        return build_long(1, section->first);
    if (section->operands.items[2])
        return as_long(clone_expr(section->operands.items[2]));
    struct expr *base = section_base(section);
    const struct type *array =
        base->kind == EXPR_NAME && base->symbol->declared_type ? base->symbol->declared_type : base->type;
    if (array->kind != TYPE_ARRAY || (array->length < 0 && !array->variable_length))
        return NULL;
    struct expr *rest = fold(OP_SUBTRACT, build_length(array, section->first), section_lower(section));
    const struct expr *stride = section->operands.items[3];
    if (!stride)
        return rest;
    rest = fold(OP_SUBTRACT, fold(OP_ADD, rest, clone_expr(stride)), build_long(1, section->first));
    return fold(OP_DIVIDE, rest, clone_expr(stride));
}

struct expr *build_section(struct expr *base, struct expr *lower, struct expr *length)
{
    struct expr *section = NEW(struct expr, .kind = EXPR_SECTION, .type = base->type->base, .first = base->first,
                               .last = base->last, .operands = EXPRS(build_decay(base)));
    LIST_PUSH(section->operands, lower);
    LIST_PUSH(section->operands, length);
    LIST_PUSH(section->operands, NULL);
    return section;
}

static const struct type *without_const(const struct type *type)
{
    if (type->kind != TYPE_ARRAY)
        return type_unqualified(type);
    struct type *array = arena_copy(type, sizeof *type);
    array->base = without_const(type->base);
    return array;
}

static const struct type *array_of(const struct type *element, struct expr *length, struct stmt *prologue)
{
    if (length->kind == EXPR_INTEGER && length->integer > 0)
        return type_array(element, length->integer);
    struct symbol *extent = append_variable(prologue, "length", length);
    facts_of(extent)->is_extent = true;
    return NEW(struct type, .kind = TYPE_ARRAY, .base = element, .length = -1, .variable_length = use(extent));
}

static struct expr *viewed_as(struct expr *pointer, const struct type *type)
{
    return build_dereference(build_conversion(pointer, type_pointer(type)));
}

/* Inner sections of a multi-dimensional one must be whole, so the outermost says it all. */
static struct private_copy copy_section(struct expr *section, struct stmt *prologue, struct stmt *body)
{
    struct expr *base = section_base(section), *lower = append_value(prologue, "lower", section_lower(section));
    const char *name = root_variable(section)->name;
    const struct type *part = array_of(without_const(section->type), section_length(section), prologue);
    struct symbol *storage = new_variable(name, part, section->first);
    append(prologue, new_declaration(storage, NULL));
    struct expr *original = viewed_as(build_binary(OP_ADD, clone_expr(base), clone_expr(lower)), part);

    struct expr *start = build_decay(use(storage));
    if (lower->kind != EXPR_INTEGER || lower->integer != 0) {
        start = use(append_variable(prologue, name, build_binary(OP_SUBTRACT, start, lower)));
        facts_of(start->symbol)->is_private_copy = true;
    }
    if (base->type->kind != TYPE_ARRAY)
        start = build_conversion(start, base->type);
    else if (type_size(base->type) && type_size(base->type) == type_size(part))
        start = use(storage);
    else
        start = viewed_as(start, base->type);
    replace_in_stmt(body, base, start);
    return (struct private_copy){original, use(storage), storage};
}

struct element_copy {
    const struct expr *base, *subscript;
    struct symbol *storage; /* null while only looking */
    bool has_other_uses;
};

static bool is_one_element(const struct expr *item)
{
    const struct expr *length = item->kind == EXPR_SECTION || item->kind == EXPR_INDEX ? section_length(item) : NULL;
    return length && length->kind == EXPR_INTEGER && length->integer == 1 && type_is_scalar(item->type) &&
           section_base(item)->kind != EXPR_SECTION;
}

static bool redirect_element(struct expr *expr, void *context)
{
    struct element_copy *copy = context;
    copy->has_other_uses |= expr_equal(expr, copy->base);
    if ((expr->kind != EXPR_INDEX && !is_one_element(expr)) || !expr_equal(section_base(expr), copy->base))
        return true;
    visit_expr(expr->operands.items[1], &(struct visitor){.expr = redirect_element, .context = copy});
    struct expr *subscript = section_lower(expr);
    bool is_it = expr_equal(subscript, copy->subscript);
    bool may_be_it = !is_it && (subscript->kind != EXPR_INTEGER || copy->subscript->kind != EXPR_INTEGER);
    copy->has_other_uses |= may_be_it && (expr->kind != EXPR_INDEX || has_side_effects(subscript));
    if (is_it && copy->storage)
        *expr = *use(copy->storage);
    else if (may_be_it && copy->storage)
        *expr = *build_dereference(build_choice(build_binary(OP_EQUAL, subscript, clone_expr(copy->subscript)),
                                                build_address(use(copy->storage)), build_address(clone_expr(expr))));
    return false;
}

/* Whether the item is one element, and the body reaches its array only by subscripts. */
static bool stands_alone(const struct expr *item, struct stmt *body)
{
    if (!is_one_element(item))
        return false;
    struct element_copy search = {.base = section_base(item), .subscript = section_lower(item)};
    visit_stmt(body, &(struct visitor){.expr = redirect_element, .context = &search});
    return !search.has_other_uses && is_invariant(section_lower(item), usage_of(body));
}

static struct private_copy copy_element(struct expr *item, struct stmt *prologue, struct stmt *body)
{
    struct element_copy copy = {section_base(item), section_lower(item),
                                new_variable(root_variable(item)->name, item->type, item->first), false};
    append(prologue, new_declaration(copy.storage, NULL));
    struct expr *original = build_index(clone_expr(copy.base), clone_expr(copy.subscript));
    visit_stmt(body, &(struct visitor){.expr = redirect_element, .context = &copy});
    return (struct private_copy){original, use(copy.storage), copy.storage};
}

void check_private_parts(private_list privates, struct stmt *body)
{
    LIST_EACH(item, privates)
        for (const struct private_item *other = privates.items; other < item; other++) {
            struct expr *a = item->item, *b = other->item;
            if ((a->kind == EXPR_SECTION || a->kind == EXPR_INDEX) &&
                (b->kind == EXPR_SECTION || b->kind == EXPR_INDEX) && expr_equal(section_base(a), section_base(b)) &&
                !expr_equal(a, b) && !(stands_alone(a, body) && stands_alone(b, body)))
                error_at(a->first,
                         "private copies of two parts of '%s' are not implemented; name one section that holds both",
                         root_variable(a)->name);
        }
}

struct private_copy private_create(struct expr *item, struct stmt *prologue, struct stmt *body)
{
    if (stands_alone(item, body))
        return copy_element(item, prologue, body);
    if (item->kind == EXPR_SECTION || item->kind == EXPR_INDEX) {
        for (struct expr *outer = section_base(item); outer->kind == EXPR_SECTION; outer = section_base(item)) {
            if (outer->type->kind != TYPE_ARRAY)
                error_at(item->first, "a private copy of a section through pointers to pointers is not implemented");
            item = outer;
        }
        return copy_section(item, prologue, body);
    }
    struct symbol *storage = new_variable(root_variable(item)->name, without_const(item->type), item->first);
    storage->alignment = root_variable(item)->alignment;
    append(prologue, new_declaration(storage, NULL));
    struct expr *original = clone_expr(item);
    replace_in_stmt(body, original, use(storage));
    return (struct private_copy){original, use(storage), storage};
}

struct stmt *with_private_copies(expr_list items, struct stmt *body)
{
    struct stmt *block = new_stmt(STMT_BLOCK, body->first);
    LIST_EACH(item, items)
        if (stmt_mentions(body, root_variable(*item)))
            private_create(*item, block, body);
    if (!block->children.count)
        return body;
    append(block, body);
    return block;
}

struct stmt *with_reduction_copies(private_list reductions, struct stmt *body)
{
    if (!reductions.count)
        return body;
    struct stmt *block = new_stmt(STMT_BLOCK, body->first), *merges = new_stmt(STMT_BLOCK, body->first);
    LIST_EACH(item, reductions) {
        struct private_copy copy = private_create(clone_expr(item->item), block, body);
        append(block, reduction_start(item, copy.copy, copy.original));
        append(merges, reduction_merge(item, copy.original, copy.copy));
    }
    append(block, body);
    append(block, merges);
    return block;
}

typedef struct stmt *pair_builder(const struct private_item *item, struct expr *first, struct expr *second);

/* Applies `build` to each pair of elements, and of members where a built-in operator meets a struct. */
static struct stmt *each_pair(const struct private_item *item, struct expr *first, struct expr *second,
                              pair_builder *build)
{
    const struct type *type = first->type;
    first = clone_expr(first);
    second = clone_expr(second);
    if (type->kind == TYPE_ARRAY) {
        struct symbol *index = new_variable("element", LONG_TYPE, first->first);
        struct stmt *body = each_pair(item, build_index(first, use(index)), build_index(second, use(index)), build);
        return new_counted_loop(index, build_long(0, first->first), build_length(type, first->first), NULL, body);
    }
    if (type->kind != TYPE_RECORD || item->flags == PRIVATE_FIRST || item->declared)
        return build(item, first, second);
    struct stmt *block = new_stmt(STMT_BLOCK, first->first);
    LIST_EACH(member, type->record->members)
        append(block, each_pair(item, build_member(first, member), build_member(second, member), build));
    return block;
}

static struct stmt *assign_pair(const struct private_item *item, struct expr *to, struct expr *from)
{
    (void)item;
    return new_expression(build_assign(to, from));
}

struct stmt *copy_statement(struct expr *to, struct expr *from)
{
    return each_pair(&(struct private_item){.flags = PRIVATE_FIRST}, to, from, assign_pair);
}

static struct expr *extreme_value(bool is_largest, const struct type *type, const struct token *at)
{
    if (type_is_floating(type))
        return build_real(is_largest ? INFINITY : -INFINITY, type, at);
    if (!type_is_signed(type))
        return build_conversion(build_long(is_largest ? -1 : 0, at), type);
    long largest = (long)(~0UL >> (65 - 8 * (type_size(type) < 8 ? type_size(type) : 8)));
    return build_integer(is_largest ? largest : -largest - 1, type, at);
}

struct expr *reduction_identity(enum reduction_op op, const struct type *type, const struct token *at)
{
    type = type_unqualified(type);
    if (op == REDUCE_MAX || op == REDUCE_MIN)
        return extreme_value(op == REDUCE_MIN, type, at);
    if (op == REDUCE_SUM && type_is_floating(type))
        return build_real(-0.0, type, at); /* adding 0.0 would turn -0.0 into 0.0 */
    long value = op == REDUCE_BIT_AND ? -1 : op == REDUCE_PRODUCT || op == REDUCE_AND;
    return build_conversion(build_integer(value, INT_TYPE, at), type);
}

static struct stmt *start_pair(const struct private_item *item, struct expr *copy, struct expr *original)
{
    const struct declared_reduction *declared = item->declared;
    if (!declared)
        return new_expression(build_assign(copy, reduction_identity(item->op, copy->type, copy->first)));
    struct stmt *start = clone_stmt(declared->initializer);
    replace_in_stmt(start, use(declared->copy), copy);
    replace_in_stmt(start, use(declared->original), original);
    return start;
}

struct stmt *reduction_start(const struct private_item *reduction, struct expr *copy, struct expr *original)
{
    return each_pair(reduction, copy, original, start_pair);
}

static const enum operator reduction_operators[] = {
    [REDUCE_SUM] = OP_ADD,       [REDUCE_PRODUCT] = OP_MULTIPLY, [REDUCE_BIT_AND] = OP_BIT_AND,
    [REDUCE_BIT_OR] = OP_BIT_OR, [REDUCE_BIT_XOR] = OP_BIT_XOR,  [REDUCE_AND] = OP_AND,
    [REDUCE_OR] = OP_OR,
};

struct expr *reduction_apply(enum reduction_op op, struct expr *left, struct expr *right)
{
    if (op == REDUCE_MAX || op == REDUCE_MIN)
        return build_extreme(op == REDUCE_MAX ? OP_GREATER : OP_LESS, right, left);
    return build_binary(reduction_operators[op], left, right);
}

const char *reduction_spelling(enum reduction_op op)
{
    if (op == REDUCE_MAX || op == REDUCE_MIN)
        return op == REDUCE_MAX ? "max" : "min";
    return op == REDUCE_DECLARED ? "declared" : operator_spelling(reduction_operators[op]);
}

static struct stmt *merge_pair(const struct private_item *item, struct expr *into, struct expr *from)
{
    if (item->replaces_nan) {
        struct expr *is_nan = build_binary(OP_NOT_EQUAL, clone_expr(into), clone_expr(into));
        struct expr *has_value =
            build_binary(OP_NOT_EQUAL, clone_expr(from), reduction_identity(item->op, from->type, from->first));
        struct expr *merged = build_choice(build_both(is_nan, has_value), clone_expr(from),
                                           reduction_apply(item->op, clone_expr(into), from));
        return new_expression(build_assign(into, merged));
    }
    if (!item->declared)
        return new_expression(build_assign(into, reduction_apply(item->op, clone_expr(into), from)));
    struct stmt *merge = new_expression(clone_expr(item->declared->combiner));
    replace_in_stmt(merge, use(item->declared->out), into);
    replace_in_stmt(merge, use(item->declared->in), from);
    return merge;
}

struct stmt *reduction_merge(const struct private_item *reduction, struct expr *into, struct expr *from)
{
    return each_pair(reduction, into, from, merge_pair);
}

bool is_plain_reduction(const struct private_item *item)
{
    const struct type *type = item->item->type;
    return (item->flags & PRIVATE_REDUCTION) && !item->declared && item->item->kind != EXPR_SECTION &&
           item->item->kind != EXPR_INDEX && (type_is_integer(type) || type_is_floating(type));
}

struct private_item *find_private(private_list privates, const struct symbol *variable)
{
    LIST_EACH(item, privates)
        if (root_variable(item->item) == variable)
            return item;
    return NULL;
}
