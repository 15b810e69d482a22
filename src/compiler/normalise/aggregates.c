/* aggregates.c: scalar replacement of aggregates. A small local array or struct becomes a variable for each of its
 * numbers, so that they live in registers and each lane has its own. Short loops over such an array are unrolled first.
 *
 *     vec d = sub[i];  double f[2];  for (k = 0; k < 2; k++) f[k] = d.x * w[k];
 * becomes
 *     double d_x = sub[i].x;  double f_0 = d_x * w[0], f_1 = d_x * w[1];
 *
 * A variable stays whole if its address is taken, a subscript of it varies, or it is passed on whole. */
#include "ir/loop.h"
#include "ir/tree.h"
#include "normalise/body.h"
#include "normalise/normalise.h"

enum { MOST_ELEMENTS = 16, MOST_NUMBERS = 32, MOST_UNROLLED_NODES = 3000 };

/* How many numbers an object of this type consists of; more than the limit if it is not that simple. A GPU loads an
 * aligned struct, such as a float4, at once. */
static long count_numbers(const struct type *type)
{
    long count = 0;
    if (type->qualifiers & (QUALIFIER_VOLATILE | QUALIFIER_ATOMIC))
        return MOST_NUMBERS + 1;
    if (type->kind == TYPE_ARRAY && type->length > 0 && type->length <= MOST_ELEMENTS &&
        type_size(type) <= 16L * MOST_NUMBERS)
        return type->length * count_numbers(type->base);
    if (!type->record || type->record->is_union || type->record->has_custom_layout || !type->record->members.count)
        return type_is_scalar(type) && !type_is_variably_modified(type) ? 1 : MOST_NUMBERS + 1;
    for (int i = 0; i < type->record->members.count && count <= MOST_NUMBERS; i++) {
        const struct member *member = &type->record->members.items[i];
        count += member->is_bit_field || !member->name ? MOST_NUMBERS + 1 : count_numbers(member->type);
    }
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
                  : build_index(clone_expr(whole), build_integer(number, INT_TYPE, whole->first));
}

static void list_numbers(expr_list *out, struct expr *place)
{
    if (type_is_scalar(place->type))
        LIST_PUSH(*out, place);
    else
        for (long i = 0; i < part_count(place->type); i++)
            list_numbers(out, part_of(place, i));
}

/* ---- Parts of variables ---- */

struct aggregate {
    symbol_list parts; /* in the order of list_numbers */
    bool stays_whole;
};

struct splitter {
    struct body *body;
    symbol_map aggregates;
    bool has_changed;
};

/* The local aggregate of which `place` is a part at a constant position, or null. Adds the numbers before that part. */
static struct aggregate *locate(const struct splitter *s, const struct expr *place, long *position)
{
    if (place->kind == EXPR_NAME)
        return symbol_map_find(&s->aggregates, place->symbol);
    if (!is_memory_place(place))
        return NULL;
    const struct expr *whole = place->operands.items[0];
    if (place->kind == EXPR_MEMBER) {
        struct aggregate *aggregate = locate(s, whole, position);
        for (const struct member *member = whole->type->record->members.items; aggregate && member != place->member;
             member++)
            *position += count_numbers(member->type);
        return aggregate;
    }
    if (place->kind != EXPR_INDEX || !is_decay(whole) || place->operands.items[1]->kind != EXPR_INTEGER)
        return NULL;
    const struct type *array = whole->operands.items[0]->type;
    long index = place->operands.items[1]->integer;
    if (index < 0 || index >= array->length ||
        !type_compatible(type_unqualified(array->base), type_unqualified(place->type)))
        return NULL;
    struct aggregate *aggregate = locate(s, whole->operands.items[0], position);
    *position += aggregate ? index * count_numbers(place->type) : 0;
    return aggregate;
}

static bool is_split(const struct splitter *s, const struct expr *place)
{
    const struct aggregate *aggregate = locate(s, place, &(long){0});
    return aggregate && !aggregate->stays_whole;
}

static bool keep_whole(struct expr *expr, void *context)
{
    struct aggregate *aggregate = locate(context, expr, &(long){0});
    if (aggregate)
        aggregate->stays_whole = true;
    return true;
}

static bool check_use(struct expr *expr, void *context)
{
    if (expr->kind == EXPR_VERBATIM || expr->kind == EXPR_SECTION) {
        visit_expr(expr, &(struct visitor){.expr = keep_whole, .context = context});
        return false;
    }
    if (type_is_scalar(expr->type) && locate(context, expr, &(long){0}))
        return false;
    return keep_whole(expr, context);
}

static bool use_part(struct expr *expr, void *context)
{
    long position = 0;
    const struct aggregate *aggregate = type_is_scalar(expr->type) ? locate(context, expr, &position) : NULL;
    if (aggregate && !aggregate->stays_whole)
        overwrite(expr, use(aggregate->parts.items[position]));
    return true;
}

/* ---- Copies ---- */

static bool is_place(const struct expr *expr)
{
    return expr->kind == EXPR_MEMBER ? is_place(expr->operands.items[0])
                                     : expr->kind == EXPR_NAME || is_memory_place(expr);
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
    if (value && (!is_place(value) || !is_quiet(value)))
        return false;
    if (value)
        list_numbers(out, value);
    for (long i = 0; !value && i < part_count(type); i++) {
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

/* A statement that gives a small aggregate a value, number by number. */
struct copy {
    struct expr *target;
    expr_list values;
};

static bool read_copy(struct stmt *stmt, struct copy *out)
{
    bool declares = stmt->kind == STMT_DECLARATION && stmt->initializer;
    if (!declares && (stmt->kind != STMT_EXPRESSION || stmt->expr->kind != EXPR_ASSIGN))
        return false;
    *out = (struct copy){.target = declares ? use(stmt->symbol) : stmt->expr->operands.items[0]};
    if (!is_small_aggregate(out->target->type) || !is_place(out->target) || !is_quiet(out->target))
        return false;
    const struct initializer *given =
        declares ? stmt->initializer : NEW(struct initializer, .value = stmt->expr->operands.items[1]);
    return list_values(&out->values, out->target->type, given, stmt->first);
}

/* Without optimisation, the user's own variables stay for the debugger. Threads that share an array would each get
 * their own copy of a scalar. */
static bool may_split(const struct splitter *s, struct symbol *variable)
{
    return variable->kind == SYMBOL_VARIABLE && is_small_aggregate(variable->type) &&
           roles_of(s->body, variable) == ROLE_DECLARED &&
           (s->body->options->optimization >= 2 || facts_of(variable)->is_generated);
}

static void survey(struct stmt *out, struct stmt *stmt, void *context)
{
    struct splitter *s = context;
    const struct visitor checker = {.expr = check_use, .context = s};
    struct copy copy;
    append(out, stmt);
    if (stmt->kind == STMT_DECLARATION && may_split(s, stmt->symbol)) {
        bool stays_whole = stmt->initializer && (!read_copy(stmt, &copy) || stmt_mentions(stmt, stmt->symbol));
        symbol_map_set(&s->aggregates, stmt->symbol, NEW(struct aggregate, .stays_whole = stays_whole));
    }
    if (!read_copy(stmt, &copy)) {
        visit_head(stmt, &checker);
        return;
    }
    if (!locate(s, copy.target, &(long){0}))
        visit_expr(copy.target, &checker);
    LIST_EACH(value, copy.values)
        visit_expr(*value, &checker);
}

static const char *name_of_part(const struct expr *part)
{
    if (part->kind == EXPR_NAME)
        return part->symbol->name;
    const struct expr *whole = part->operands.items[0];
    return part->kind == EXPR_MEMBER
               ? arena_format("%s_%s", name_of_part(whole), part->member->name)
               : arena_format("%s_%ld", name_of_part(whole->operands.items[0]), part->operands.items[1]->integer);
}

static void declare_parts(struct splitter *s, struct stmt *out, struct stmt *declaration, expr_list values)
{
    struct aggregate *aggregate = symbol_map_find(&s->aggregates, declaration->symbol);
    expr_list numbers = {0};
    list_numbers(&numbers, use(declaration->symbol));
    for (int i = 0; i < numbers.count; i++) {
        struct symbol *part =
            new_variable(name_of_part(numbers.items[i]), numbers.items[i]->type, declaration->symbol->token);
        LIST_PUSH(aggregate->parts, part);
        append(out, new_declaration(part, i < values.count ? values.items[i] : NULL));
    }
}

static struct initializer *initializer_of(const struct type *type, expr_list values, int *next)
{
    struct initializer *initializer =
        NEW(struct initializer, .value = type_is_scalar(type) && *next < values.count ? values.items[(*next)++] : NULL);
    for (long i = 0; !initializer->value && i < part_count(type); i++) {
        const struct member *member = type->record ? &type->record->members.items[i] : NULL;
        struct initializer *part = initializer_of(member ? member->type : type->base, values, next);
        part->member = member;
        part->index = i;
        LIST_PUSH(initializer->parts, part);
    }
    return initializer;
}

static bool address_has_load(struct expr *place)
{
    if (place->kind == EXPR_MEMBER || is_decay(place))
        return address_has_load(place->operands.items[0]);
    LIST_EACH(operand, place->operands)
        if (is_decay(*operand) ? address_has_load(*operand) : !is_invariant(*operand, (usage){0}))
            return true;
    return false;
}

/* The address and all values are found before the first store, which may change them. */
static struct stmt *assigning_parts(struct copy copy, const struct token *at)
{
    struct stmt *block = new_stmt(STMT_BLOCK, at);
    if (address_has_load(copy.target))
        copy.target = build_dereference(use(append_variable(block, "target", build_address(copy.target))));
    expr_list numbers = {0};
    list_numbers(&numbers, copy.target);
    LIST_EACH(value, copy.values)
        *value = use(append_variable(block, "part", *value));
    for (int i = 0; i < numbers.count && i < copy.values.count; i++)
        append(block, new_expression(build_assign(numbers.items[i], copy.values.items[i])));
    return block;
}

static bool find_split(struct expr *expr, void *context)
{
    struct splitter *s = context;
    s->has_changed |= is_split(s, expr) || expr->kind == EXPR_COMPOUND;
    return true;
}

static void split(struct stmt *out, struct stmt *stmt, void *context)
{
    struct splitter *s = context, probe = {.aggregates = s->aggregates};
    const struct visitor user = {.expr = use_part, .context = s};
    struct copy copy = {0};
    if (read_copy(stmt, &copy))
        visit_parts(stmt, &(struct visitor){.expr = find_split, .context = &probe});
    int first = out->children.count;
    if (stmt->kind == STMT_DECLARATION && is_split(s, use(stmt->symbol))) {
        declare_parts(s, out, stmt, copy.values);
        probe.has_changed = true;
    } else if (probe.has_changed && stmt->kind == STMT_DECLARATION) {
        stmt->initializer = initializer_of(stmt->symbol->type, copy.values, &(int){0});
        append(out, stmt);
    } else if (probe.has_changed) {
        struct stmt *block = assigning_parts(copy, stmt->first);
        visit_stmt(block, &user);
        append(out, block);
    } else {
        append(out, stmt);
    }
    for (int i = first; i < out->children.count; i++)
        visit_head(out->children.items[i], &user);
    s->has_changed |= probe.has_changed;
}

/* ---- Unrolling ---- */

struct subscript_search {
    const struct splitter *s;
    const struct symbol *index;
    bool found;
};

static bool find_own_subscript(struct expr *expr, void *context)
{
    struct subscript_search *search = context;
    struct symbol *array = expr->kind == EXPR_INDEX && is_decay(expr->operands.items[0]) ? root_variable(expr) : NULL;
    search->found |= array && expr_mentions(expr->operands.items[1], search->index) && may_split(search->s, array);
    return true;
}

struct stmt *unrolled(const struct dimension *header, struct stmt *body, long most_turns, long most_nodes)
{
    long count;
    if (!constant_integer(dimension_count(header), &count) || count > most_turns ||
        count * tree_size(body) > most_nodes || may_change(usage_of(body), header->index) ||
        jumps_from(body, STMT_CONTINUE))
        return NULL;
    struct stmt *block = new_stmt(STMT_BLOCK, body->first);
    for (long i = 0; i < count; i++) {
        struct stmt *turn = clone_apart(body);
        replace_in_stmt(turn, use(header->index), dimension_value(header, build_long(i, body->first)));
        append(block, turn);
    }
    return block;
}

static void unroll(struct stmt *out, struct stmt *stmt, void *context)
{
    struct splitter *s = context;
    struct dimension header;
    struct stmt *turns = NULL;
    long count;
    if (is_counted_loop(stmt, &header) && constant_integer(dimension_count(&header), &count) &&
        count <= MOST_ELEMENTS && !holds_construct(stmt->body, ~(1U << CONSTRUCT_ATOMIC))) {
        struct subscript_search search = {s, header.index, false};
        visit_stmt(stmt->body, &(struct visitor){.expr = find_own_subscript, .context = &search});
        turns = search.found ? unrolled(&header, stmt->body, MOST_ELEMENTS, MOST_UNROLLED_NODES) : NULL;
    }
    append(out, turns ? turns : stmt);
    s->has_changed |= turns != NULL;
}

static bool find_aggregate(struct expr *expr, void *found)
{
    *(bool *)found |= !type_is_scalar(expr->type) && (expr->kind == EXPR_NAME || expr->kind == EXPR_COMPOUND) &&
                      is_small_aggregate(expr->type);
    return true;
}

void replace_aggregates(struct body *body)
{
    struct splitter s = {.body = body};
    bool has_aggregate = false;
    visit_stmt(body->tree, &(struct visitor){.expr = find_aggregate, .context = &has_aggregate});
    if (!has_aggregate || holds_construct(body->tree, 1U << CONSTRUCT_TASK))
        return;
    find_roles(body);
    if (body->options->optimization >= 2)
        rewrite_statements(body->tree, unroll, &s);
    if (s.has_changed) {
        propagate_values(body);
        find_roles(body);
    }
    s.has_changed = false;
    rewrite_statements(body->tree, survey, &s);
    rewrite_statements(body->tree, split, &s);
    if (s.has_changed)
        propagate_values(body);
}
