/* lower_data.c: from data clauses to data items. */
#include "c/diagnostic.h"
#include "directives/reader.h"
#include "ir/private.h"
#include "ir/tree.h"

#include <string.h>

enum { TRANSFER = FERRY_MAP_TO | FERRY_MAP_FROM };

static const struct {
    const char *word;
    unsigned flags;
    bool is_type;
} modifier_flags[] = {
    {"to", FERRY_MAP_TO, true},
    {"from", FERRY_MAP_FROM, true},
    {"tofrom", TRANSFER, true},
    {"alloc", 0, true},
    {"release", 0, true},
    {"delete", FERRY_MAP_DELETE, true},
    {"always", FERRY_MAP_ALWAYS, false},
    {"zero", FERRY_MAP_ZERO, false},
    {"present", FERRY_MAP_PRESENT, false},
};

/* OpenMP 5.2, 13.6 to 13.8: which map types each directive takes. */
static const char *allowed_map_types(leaf_set leaves)
{
    return leaves & OMP_ENTER  ? "to tofrom alloc"
           : leaves & OMP_EXIT ? "from tofrom release delete"
                               : "to from tofrom alloc";
}

static unsigned clause_flags(const struct directive *directive, const struct clause *clause)
{
    unsigned flags = clause->spec->map;
    bool has_type = strcmp(clause->spec->name, "map") != 0;
    for (int i = 0; i < COUNT_OF(modifier_flags); i++) {
        if (!has_modifier(clause, modifier_flags[i].word))
            continue;
        if (modifier_flags[i].is_type && !word_listed(allowed_map_types(directive->leaves), modifier_flags[i].word))
            error_at(clause->first, "map type '%s' is not allowed on '%s'", modifier_flags[i].word, directive->name);
        flags |= modifier_flags[i].flags;
        has_type |= modifier_flags[i].is_type;
    }
    if (!has_type)
        flags |= TRANSFER;
    if (!(directive->leaves & ACC_ANY))
        flags |= FERRY_MAP_ONE_COUNT;
    if (find_clause(directive, CLAUSE_FINALIZE))
        flags |= FERRY_MAP_DELETE;
    if ((directive->leaves & ACC_UPDATE) && !find_clause(directive, CLAUSE_IF_PRESENT))
        flags |= FERRY_MAP_PRESENT;
    return flags;
}

struct expr *with_declared_extent(struct expr *item)
{
    if (item->kind != EXPR_NAME || !item->symbol->declared_type || item->symbol->declared_type->kind != TYPE_ARRAY)
        return item;
    struct expr *whole = build_section(item, NULL, NULL);
    return section_length(whole) ? whole : item;
}

static bool is_path(const struct expr *expr)
{
    return expr->kind == EXPR_SECTION || expr->kind == EXPR_INDEX || expr->kind == EXPR_MEMBER ||
           expr->kind == EXPR_DEREFERENCE || is_decay(expr);
}

/* The section nearest the variable whose elements are not simply subscripted further, as in a[0:n][0:m] on pointers or
 * a[0:n].x. */
static struct expr *section_to_unroll(struct expr *expr)
{
    struct expr *found = NULL;
    for (bool is_flat = true; is_path(expr); expr = expr->operands.items[0]) {
        if (expr->kind == EXPR_SECTION && !is_flat)
            found = expr;
        is_flat &= is_decay(expr) || (expr->kind != EXPR_MEMBER && section_base(expr)->type->kind == TYPE_ARRAY);
    }
    return found;
}

/* Returns an item in which `section` is one element, chosen by a new iterator. */
static struct data_item unrolled(struct data_item item, struct expr *section)
{
    struct expr *stride = section->operands.items[3];
    struct iterator each = {new_variable("each", LONG_TYPE, section->first), section_lower(section), NULL,
                            stride ? as_long(clone_expr(stride)) : build_long(1, section->first)};
    each.bound =
        fold(OP_ADD, section_lower(section), fold(OP_MULTIPLY, section_length(section), clone_expr(each.step)));
    iterator_list iterators = {0};
    LIST_EACH(outer, item.iterators)
        LIST_PUSH(iterators, *outer);
    LIST_PUSH(iterators, each);
    item.iterators = iterators;
    item.expr = clone_expr(item.expr);
    replace_in_expr(item.expr, section, build_index(clone_expr(section_base(section)), use(each.symbol)));
    return item;
}

static const struct mapper *find_mapper(const struct reader *reader, const char *name, const struct expr *item)
{
    const struct mapper *nearest = NULL;
    LIST_EACH(mapper, reader->mappers)
        if (!strcmp(mapper->name, name) && mapper->variable->type->record == innermost_element(item->type)->record &&
            is_nearer(&mapper->reach, nearest ? &nearest->reach : NULL, item->first))
            nearest = mapper;
    return nearest;
}

static bool holds_mapped_type(const struct reader *reader, const struct type *type, const struct token *at)
{
    type = innermost_element(type);
    if (type->kind != TYPE_RECORD)
        return false;
    if (find_mapper(reader, "default", &(struct expr){.type = type, .first = at}))
        return true;
    LIST_EACH(member, type->record->members)
        if (holds_mapped_type(reader, member->type, at))
            return true;
    return false;
}

static void add_item(const struct reader *reader, struct data_item item, const char *mapper_name, data_list *out);

static struct expr *for_item(const struct expr *in_mapper, const struct mapper *mapper, const struct expr *item)
{
    struct expr *copy = clone_expr(in_mapper);
    replace_in_expr(copy, use(mapper->variable), item);
    return copy;
}

static void apply_mapper(const struct reader *reader, struct data_item item, const struct mapper *mapper,
                         data_list *out)
{
    LIST_EACH(clause, mapper->directive->clauses)
        LIST_EACH(argument, clause->arguments) {
            unsigned flags = clause_flags(mapper->directive, clause);
            struct data_item part = item;
            /* OpenMP 5.2, table 5.3: a transfer happens only if both map types ask for it. */
            part.flags =
                (item.flags & ~TRANSFER & ~FERRY_MAP_IMPLICIT) | (flags & ~TRANSFER) | (item.flags & flags & TRANSFER);
            part.expr = for_item(argument->expr, mapper, item.expr);
            part.iterators = (iterator_list){0};
            LIST_EACH(outer, item.iterators)
                LIST_PUSH(part.iterators, *outer);
            LIST_EACH(each, clause->iterators)
                LIST_PUSH(part.iterators, (struct iterator){each->symbol, for_item(each->first, mapper, item.expr),
                                                            for_item(each->bound, mapper, item.expr),
                                                            for_item(each->step, mapper, item.expr)});
            if (named_variable(argument->expr) == mapper->variable)
                LIST_PUSH(*out, part);
            else
                add_item(reader, part, clause->word, out);
        }
}

static void add_mapped(const struct reader *reader, struct data_item item, const struct mapper *mapper, data_list *out)
{
    if (item.expr->kind != EXPR_SECTION && item.expr->type->kind == TYPE_ARRAY)
        item.expr = build_section(item.expr, NULL, NULL);
    if (item.expr->kind == EXPR_SECTION) {
        struct data_item whole = item;
        whole.flags &= ~(unsigned)TRANSFER;
        LIST_PUSH(*out, whole);
        struct expr *outermost = item.expr;
        while (section_base(outermost)->kind == EXPR_SECTION)
            outermost = section_base(outermost);
        add_mapped(reader, unrolled(item, outermost), mapper, out);
    } else if (mapper) {
        apply_mapper(reader, item, mapper, out);
    } else {
        LIST_EACH(member, item.expr->type->record->members) {
            struct data_item part = item;
            part.expr = build_member(clone_expr(item.expr), member);
            add_item(reader, part, NULL, out);
        }
    }
}

static void add_item(const struct reader *reader, struct data_item item, const char *mapper_name, data_list *out)
{
    struct expr *outer = section_to_unroll(item.expr);
    if (outer) {
        /* The table of pointers gets device addresses by attachment, so it is never copied. */
        struct data_item table = item;
        table.expr = clone_expr(outer);
        table.flags &= ~(unsigned)(TRANSFER | FERRY_MAP_POINTER_ONLY);
        table.flags = (table.flags & ~(unsigned)FERRY_MAP_BARE_POINTER) | FERRY_MAP_ROW_TABLE;
        if (!(item.flags & FERRY_MAP_POINTER_ONLY))
            LIST_PUSH(*out, table);
        add_item(reader, unrolled(item, outer), mapper_name, out);
        return;
    }
    if (!(item.flags & FERRY_MAP_ONE_COUNT)) {
        LIST_PUSH(*out, item);
        return;
    }
    const struct mapper *mapper = find_mapper(reader, mapper_name ? mapper_name : "default", item.expr);
    if (mapper_name && !mapper && strcmp(mapper_name, "default") != 0)
        error_at(item.expr->first, "there is no mapper '%s' for '%s'", mapper_name, type_describe(item.expr->type));
    if (mapper || holds_mapped_type(reader, item.expr->type, item.expr->first))
        add_mapped(reader, item, mapper, out);
    else
        LIST_PUSH(*out, item);
}

static bool has_known_size(struct expr *expr, const char *name)
{
    for (struct expr *part = expr; is_path(part); part = part->operands.items[0])
        if (part->kind == EXPR_SECTION && !section_length(part)) {
            error_at(expr->first, "'%s' needs a length, because its extent is not known here", name);
            return false;
        }
    if (expr->kind == EXPR_MEMBER && expr->member->is_bit_field)
        error_at(expr->first, "'%s' is a bit-field, which cannot be mapped", name);
    else if (!type_is_complete(expr->type) && expr->type->kind != TYPE_VOID)
        error_at(expr->first, "'%s' has the incomplete type '%s'; give a section", name, type_describe(expr->type));
    else
        return true;
    return false;
}

/* For messages: the user's name of an array, if `text` is an operand that stands for one; else `text`. */
static const char *users_name(const char *text)
{
    return is_view_name(text) ? with_users_names(arena_string(text, strcspn(text, "[ "))) : text;
}

void lower_data_item(const struct reader *reader, struct expr *expr, unsigned flags, const struct clause *clause,
                     data_list *out)
{
    struct data_item item = {
        .name = users_name(clause ? tokens_string(expr->first, expr->last) : root_variable(expr)->name),
        .flags = flags};
    item.expr = clone_expr(expr);
    if (flags & FERRY_MAP_POINTER_ONLY) {
        if (expr->type->kind != TYPE_POINTER)
            error_at(expr->first, "'%s' is not a pointer", item.name);
        else
            item.expr = build_section(item.expr, NULL, build_long(0, expr->first));
    } else if (clause) {
        item.expr = with_declared_extent(item.expr);
        item.iterators = clause->iterators;
    }
    if (!has_known_size(item.expr, item.name))
        return;
    struct symbol *variable = root_variable(expr);
    if (variable->type->kind != TYPE_POINTER && (innermost_element(variable->type)->qualifiers & QUALIFIER_CONST) &&
        innermost_element(variable->type)->record == NULL && innermost_element(variable->type)->kind != TYPE_POINTER)
        item.flags |= FERRY_MAP_READ_ONLY;
    add_item(reader, item, clause ? clause->word : NULL, out);
}

/* The array or pointer that an item's subscripts start from. */
static struct expr *subscripted(struct expr *item)
{
    struct expr *base = item;
    while ((base->kind == EXPR_SECTION || base->kind == EXPR_INDEX) && (base == item || base->type->kind == TYPE_ARRAY))
        base = section_base(base);
    return base == item ? NULL : base;
}

static bool repeats_along(const struct data_item *item, struct expr *array)
{
    LIST_EACH(each, item->iterators)
        if (expr_mentions(item->expr, each->symbol) && !expr_mentions(array, each->symbol))
            return true;
    return false;
}

void group_sections(data_list *data)
{
    LIST_EACH(item, *data) {
        struct expr *array = item->flags & FERRY_MAP_POINTER_ONLY ? NULL : subscripted(item->expr);
        bool has_others = array && repeats_along(item, array);
        LIST_EACH(other, *data)
            has_others |=
                array && other != item && subscripted(other->expr) && expr_equal(subscripted(other->expr), array);
        item->flags |= has_others ? FERRY_MAP_TOGETHER : 0;
    }
}

static void lower_argument(const struct reader *reader, const struct directive *directive, const struct clause *clause,
                           struct expr *expr, unsigned flags, data_list *out)
{
    /* OpenMP 6.0, 5.2.5: p[:] is of assumed size, and stands for whatever is mapped there. */
    if ((directive->leaves & OMP_DEVICE & ~OMP_UPDATE) && expr->kind == EXPR_SECTION && !expr->operands.items[1] &&
        !section_length(expr) && section_base(expr)->kind != EXPR_SECTION)
        expr = build_section(section_base(expr), NULL, build_long(0, expr->first));
    bool is_bare_pointer = expr->type->kind == TYPE_POINTER && expr->kind != EXPR_SECTION &&
                           with_declared_extent(expr) == expr && !(flags & FERRY_MAP_POINTER_ONLY);
    if (is_bare_pointer && (directive->leaves & (ACC_ENTER | ACC_EXIT | ACC_UPDATE)))
        flags |= FERRY_MAP_BARE_POINTER;
    /* OpenACC 3.3, 2.7.7: copyin(s.p) also attaches, if the data is present. */
    if (is_bare_pointer && (directive->leaves & ACC_ANY) && !(directive->leaves & (ACC_EXIT | ACC_UPDATE)) &&
        expr->kind != EXPR_NAME && clause->spec->map == FERRY_MAP_TO && type_is_complete(expr->type->base))
        lower_data_item(reader, expr, FERRY_MAP_POINTER_ONLY | FERRY_MAP_IMPLICIT | FERRY_MAP_PRESENT, clause, out);
    /* By custom, present(p) speaks of what p points to. So present(s.p) attaches, as present(s.p[0:n]) would. */
    if (clause->spec->map == FERRY_MAP_PRESENT && expr->type->kind == TYPE_POINTER && expr->kind != EXPR_SECTION) {
        if (expr->kind == EXPR_NAME || !type_is_complete(expr->type->base))
            return;
        flags |= FERRY_MAP_POINTER_ONLY | FERRY_MAP_IMPLICIT;
    }
    lower_data_item(reader, expr, flags, clause, out);
}

void lower_data_clauses(const struct reader *reader, const struct directive *directive, data_list *out)
{
    LIST_EACH(clause, directive->clauses) {
        if (clause->spec->id != CLAUSE_DATA)
            continue;
        unsigned flags = clause_flags(directive, clause);
        if (has_modifier(clause, "self") && !reader->module->is_managed)
            error_at(clause->first, "'self' needs 'requires unified_shared_memory' or 'requires self_maps'");
        LIST_EACH(argument, clause->arguments)
            lower_argument(reader, directive, clause, argument->expr, flags, out);
    }
    if (directive->leaves & (ACC_UPDATE | OMP_UPDATE)) {
        data_list all = *out;
        *out = (data_list){0};
        LIST_EACH(item, all)
            if (item->flags & TRANSFER)
                LIST_PUSH(*out, *item);
    }
}
