/* lower_captures.c: how a region sees each outer variable, by its clauses or by the rules for variables that no
 * clause names (OpenACC 3.3, 2.6.2; OpenMP 5.2, 5.8.1). */
#include "c/diagnostic.h"
#include "directives/reader.h"
#include "ir/private.h"
#include "ir/static_data.h"
#include "ir/tree.h"
#include "ir/usage.h"

#include <string.h>

enum { BOTH_WAYS = FERRY_MAP_TO | FERRY_MAP_FROM };

struct region_reader {
    struct reader *reader;
    const struct directive *directive;
    struct action *action;
    const struct visible_clause *visible;
    bool is_acc;
};

static struct expr *item_rooted_at(const struct clause *clause, const struct symbol *variable)
{
    LIST_EACH(argument, clause->arguments)
        if (argument->expr && clause->spec->args >= ARGS_VARIABLES && root_variable(argument->expr) == variable)
            return argument->expr;
    return NULL;
}

static struct expr *listed(const struct directive *directive, enum clause_id id, const struct symbol *variable)
{
    LIST_EACH(clause, directive->clauses)
        if (clause->spec->id == id && item_rooted_at(clause, variable))
            return item_rooted_at(clause, variable);
    return NULL;
}

/* Only OpenACC lets an enclosing clause decide for a region. A null variable matches any clause of that kind. */
static const struct clause *visible(const struct region_reader *r, enum clause_id id, const struct symbol *variable)
{
    for (const struct visible_clause *outer = r->visible; outer && r->is_acc; outer = outer->outer)
        if (outer->clause->spec->id == id && (!variable || item_rooted_at(outer->clause, variable)))
            return outer->clause;
    return NULL;
}

/* How many pointers lie between an item and its variable. */
static int indirections(struct expr *item)
{
    int count = 0;
    for (; item->operands.count; item = item->operands.items[0])
        count += item->kind != EXPR_MEMBER && item->kind != EXPR_CAST && section_base(item)->type->kind == TYPE_POINTER;
    return count;
}

static const struct data_item *mapped_item(const struct region_reader *r, const struct symbol *variable, int depth)
{
    LIST_EACH(item, r->action->data)
        if (root_variable(item->expr) == variable && indirections(item->expr) == depth &&
            !(item->flags & FERRY_MAP_POINTER_ONLY) &&
            !(item->move && (item->move->is_lasting || (item->move->flags & FERRY_MOVE_ONLY_CHECKS))))
            return item;
    return NULL;
}

static struct capture anchored(struct symbol *variable, enum capture_kind kind, const struct data_item *item)
{
    struct capture capture = {.symbol = variable, .kind = kind, .rule = FERRY_ADDRESS_POINTER};
    if (!item->iterators.count) {
        capture.rule = FERRY_ADDRESS_MAPPED;
        capture.anchor = item->expr;
    }
    return capture;
}

static struct capture implicit(const struct region_reader *r, const struct use *used, struct expr *item, unsigned flags)
{
    struct capture capture = {.symbol = used->symbol,
                              .kind = item->kind == EXPR_NAME || used->symbol->type->kind != TYPE_POINTER
                                          ? CAPTURE_REFERENCE
                                          : CAPTURE_POINTER,
                              .rule = FERRY_ADDRESS_POINTER,
                              .implicit = NEW(data_list, 0)};
    if (type_is_complete(item->type))
        lower_data_item(r->reader, item, flags | FERRY_MAP_IMPLICIT | (r->is_acc ? 0 : FERRY_MAP_ONE_COUNT), NULL,
                        capture.implicit);
    else
        capture.rule = FERRY_ADDRESS_REQUIRED;
    return capture;
}

static struct capture by_value(struct symbol *variable, struct expr *item)
{
    if (item->kind == EXPR_NAME && type_is_scalar(variable->type))
        return (struct capture){.symbol = variable, .kind = CAPTURE_VALUE};
    return (struct capture){.symbol = variable,
                            .kind = variable->type->kind == TYPE_POINTER ? CAPTURE_POINTER : CAPTURE_REFERENCE,
                            .rule = FERRY_ADDRESS_SNAPSHOT,
                            .anchor = item};
}

static struct capture unlisted_pointer(const struct region_reader *r, const struct use *used)
{
    bool is_required = r->is_acc && used->is_followed;
    const struct clause *outer = visible(r, CLAUSE_DATA, used->symbol);
    if (outer && (outer->spec->map & FERRY_MAP_NO_CREATE))
        is_required = false;
    return (struct capture){.symbol = used->symbol,
                            .kind = CAPTURE_POINTER,
                            .rule = is_required ? FERRY_ADDRESS_REQUIRED : FERRY_ADDRESS_POINTER,
                            .infers_extent = true};
}

/* The word of the `default` or `defaultmap` clause that covers this variable, or "default". */
static const char *default_rule(const struct region_reader *r, const struct symbol *variable)
{
    if (r->is_acc) {
        const struct clause *rule = find_clause(r->directive, CLAUSE_DEFAULT);
        rule = rule ? rule : visible(r, CLAUSE_DEFAULT, NULL);
        return rule && !visible(r, CLAUSE_DATA, variable) ? rule->word : "default";
    }
    const char *category = variable->type->kind == TYPE_POINTER ? "pointer"
                           : type_is_scalar(variable->type)     ? "scalar"
                                                                : "aggregate";
    LIST_EACH(clause, r->directive->clauses)
        if (clause->spec->id == CLAUSE_DEFAULTMAP &&
            (!clause->modifiers.count || has_modifier(clause, category) || has_modifier(clause, "all")))
            return clause->word;
    return "default";
}

static struct capture unlisted(const struct region_reader *r, const struct use *used)
{
    struct symbol *variable = used->symbol;
    struct expr *whole = build_name(variable, used->token);
    const char *rule = facts_of(variable)->is_generated ? "default" : default_rule(r, variable);
    if (!strcmp(rule, "none") && !names_variable(r->directive, variable))
        error_at(used->token, "'%s' needs a data clause, because of %s(none)", variable->name,
                 r->is_acc ? "default" : "defaultmap");
    if (!strcmp(rule, "firstprivate"))
        return by_value(variable, whole);
    if (!r->is_acc && word_listed("alloc to from tofrom", rule))
        return implicit(r, used, whole,
                        (word_listed("to tofrom", rule) ? FERRY_MAP_TO : 0) |
                            (word_listed("from tofrom", rule) ? FERRY_MAP_FROM : 0));
    bool must_exist = !strcmp(rule, "present");
    if (variable->type->kind == TYPE_POINTER) {
        struct capture capture = unlisted_pointer(r, used);
        capture.infers_extent = !must_exist;
        return capture;
    }
    const struct clause *outer = visible(r, CLAUSE_DATA, variable);
    if (outer && (outer->spec->map & FERRY_MAP_NO_CREATE))
        return implicit(r, used, whole, FERRY_MAP_NO_CREATE);
    if (!type_is_scalar(variable->type) || (must_exist && !r->is_acc))
        return implicit(r, used, whole, must_exist ? FERRY_MAP_PRESENT : BOTH_WAYS);

    struct capture capture = implicit(r, used, whole, BOTH_WAYS);
    if (outer || facts_of(variable)->is_linked)
        return capture;
    struct stmt *whole_region = sole_statement(r->action->region->body);
    const struct private_item *own =
        whole_region->kind == STMT_CONSTRUCT ? find_private(whole_region->construct->privates, variable) : NULL;
    if (!r->is_acc && own && (own->flags & PRIVATE_REDUCTION))
        warning_at(own->item->first,
                   "the result of this reduction is lost: since OpenMP 4.5, '%s' needs 'map' on 'target'",
                   variable->name);
    capture.kind = CAPTURE_VALUE;
    capture.shares_when_reduced = r->is_acc;
    capture.shares_when_written = r->directive->leaves & ACC_KERNELS;
    capture.prefers_device = capture.shares_when_written && !facts_of(variable)->is_generated && !variable->is_register;
    return capture;
}

/* For p->q[0:n], the device needs a copy of p->q to hold the attached address. */
static void map_pointer_members(const struct region_reader *r)
{
    data_list *data = &r->action->data;
    for (int i = 0, count = data->count; i < count; i++) {
        struct data_item holder = data->items[i];
        if ((holder.flags & FERRY_MAP_POINTER_ONLY) && (holder.flags & FERRY_MAP_IMPLICIT))
            continue;
        holder.move = NULL;
        holder.flags = FERRY_MAP_IMPLICIT | FERRY_MAP_TO | (holder.flags & FERRY_MAP_ONE_COUNT);
        for (struct expr *part = holder.expr; part->operands.count; part = part->operands.items[0]) {
            struct expr *pointer = part->operands.items[0];
            holder.expr = pointer;
            if (pointer->kind == EXPR_MEMBER && pointer->type->kind == TYPE_POINTER &&
                (indirections(pointer) > 0 || mapped_item(r, root_variable(pointer), 0)))
                LIST_PUSH(*data, holder);
        }
    }
}

static bool is_implicit_member(const struct region_reader *r, const struct expr *member)
{
    LIST_EACH(item, r->action->data)
        if ((item->flags & FERRY_MAP_IMPLICIT) && expr_equal(item->expr, member))
            return true;
    return false;
}

/* A struct that the region itself copies would hold host addresses. So the pointer members that the region uses, as in
 * s.p or q->p, are attached if their data is present. */
static bool attach_used_member(struct expr *expr, void *context)
{
    const struct region_reader *r = context;
    if (expr->kind != EXPR_MEMBER || expr->type->kind != TYPE_POINTER)
        return true;
    struct expr *holder = expr;
    while (holder->kind == EXPR_MEMBER)
        holder = holder->operands.items[0];
    struct symbol *variable = named_variable(holder->kind == EXPR_DEREFERENCE ? holder->operands.items[0] : holder);
    const struct capture *capture = variable ? find_capture(r->action->region->captures, variable) : NULL;
    if (!capture || !(capture->infers_extent || capture->implicit || is_implicit_member(r, expr)) ||
        variable->is_register || !type_is_complete(expr->type->base))
        return true;
    struct data_item item = {.expr = build_section(clone_expr(expr), NULL, build_long(0, expr->first)),
                             .name = expr->member->name,
                             .flags = FERRY_MAP_POINTER_ONLY | FERRY_MAP_IMPLICIT};
    LIST_EACH(known, r->action->data)
        if (expr_equal(known->expr, item.expr))
            return false;
    LIST_PUSH(r->action->data, item);
    return false;
}

static void map_other_members(const struct region_reader *r)
{
    data_list *data = &r->action->data;
    struct stmt *body = r->action->region->body;
    for (int i = 0, count = data->count; i < count; i++)
        if (!data->items[i].iterators.count && !(data->items[i].flags & (FERRY_MAP_POINTER_ONLY | FERRY_MAP_NO_CREATE)))
            map_siblings(data->items[i].expr, r->is_acc || r->action->request ? 0 : FERRY_MAP_ONE_COUNT, body, data);
    for (const struct visible_clause *outer = r->visible; outer && r->is_acc; outer = outer->outer) {
        if (outer->clause->spec->id != CLAUSE_DATA || (outer->clause->spec->map & FERRY_MAP_NO_CREATE))
            continue;
        LIST_EACH(argument, outer->clause->arguments)
            if (indirections(argument->expr) == (root_variable(argument->expr)->type->kind == TYPE_POINTER))
                map_siblings(argument->expr, 0, body, data);
    }
}

static struct capture in_shared_memory(struct symbol *variable)
{
    return (struct capture){.symbol = variable, .kind = CAPTURE_REFERENCE, .rule = FERRY_ADDRESS_POINTER};
}

static bool is_argument(const struct directive *directive, const struct symbol *variable)
{
    LIST_EACH(clause, directive->clauses)
        if (clause->spec->id == CLAUSE_ARGUMENT && root_variable(clause->arguments.items[1].expr) == variable)
            return true;
    return false;
}

static struct capture capture_in_request(const struct region_reader *r, const struct use *used)
{
    struct symbol *variable = used->symbol;
    if (is_argument(r->directive, variable))
        return variable->type->kind == TYPE_POINTER && variable->type->base->kind != TYPE_FUNCTION
                   ? (struct capture){.symbol = variable, .kind = CAPTURE_POINTER, .rule = FERRY_ADDRESS_POINTER}
                   : by_value(variable, use(variable));
    const struct data_item *own = mapped_item(r, variable, 0), *pointee = mapped_item(r, variable, 1);
    if (own)
        return anchored(variable, CAPTURE_REFERENCE, own);
    if (pointee && variable->type->kind == TYPE_POINTER)
        return pointee->move && pointee->move->room
                   ? anchored(variable, CAPTURE_POINTER, &(struct data_item){.expr = pointee->move->room})
                   : anchored(variable, CAPTURE_POINTER, pointee);
    return facts_of(variable)->is_shared ? in_shared_memory(variable)
                                         : offload_capture(r->reader, r->directive, r->action, used);
}

static struct capture capture_of(const struct region_reader *r, const struct use *used)
{
    const struct directive *directive = r->directive;
    struct symbol *variable = used->symbol;
    const struct symbol_facts *facts = facts_of(variable);
    bool is_pointer = variable->type->kind == TYPE_POINTER;
    struct capture as_it_is = {
        .symbol = variable, .kind = is_pointer ? CAPTURE_POINTER : CAPTURE_REFERENCE, .rule = FERRY_ADDRESS_DEVICE};
    if (listed(directive, CLAUSE_DEVICE_POINTER, variable) || listed(directive, CLAUSE_DEVICE_ADDRESS, variable))
        return as_it_is;

    const struct data_item *own = mapped_item(r, variable, 0), *pointee = mapped_item(r, variable, 1);
    if (own && (!is_pointer || !r->is_acc || used->is_written))
        return anchored(variable, CAPTURE_REFERENCE, own);
    if (is_pointer && pointee)
        return anchored(variable, CAPTURE_POINTER, pointee);
    if (visible(r, CLAUSE_DEVICE_POINTER, variable) || facts->is_device_pointer)
        return as_it_is;

    struct expr *item = listed(directive, CLAUSE_FIRSTPRIVATE, variable);
    if (item && r->is_acc && is_pointer && item->kind == EXPR_NAME)
        return unlisted_pointer(r, used);
    if (item && !listed(directive, CLAUSE_LASTPRIVATE, variable))
        return by_value(variable, item);
    if (facts->is_shared)
        return in_shared_memory(variable);
    if (facts->is_resident || (facts->is_linked && is_pointer && !r->is_acc))
        return implicit(r, used, build_name(variable, used->token), BOTH_WAYS);

    static const enum clause_id copied_back[] = {CLAUSE_REDUCTION, CLAUSE_IN_REDUCTION, CLAUSE_LASTPRIVATE,
                                                 CLAUSE_LINEAR, CLAUSE_INDUCTION};
    for (int i = 0; i < COUNT_OF(copied_back); i++)
        if ((item = listed(directive, copied_back[i], variable)))
            return implicit(r, used, with_declared_extent(item), BOTH_WAYS);
    if (is_pointer && (item = listed(directive, CLAUSE_DATA, variable))) {
        struct capture capture = unlisted_pointer(r, used);
        capture.infers_extent = own || item->kind == EXPR_MEMBER;
        return capture;
    }
    return unlisted(r, used);
}

static void check_pointer_clauses(const struct directive *directive)
{
    LIST_EACH(item, clause_items(directive, CLAUSE_DEVICE_POINTER))
        if (root_variable(*item)->type->kind != TYPE_POINTER && root_variable(*item)->type->kind != TYPE_ARRAY)
            error_at((*item)->first, "'%s' is not a pointer", root_variable(*item)->name);
}

/* A static variable of the region exists only on devices, where those of the function around it have no fixed address.
 */
static void check_initial_addresses(const struct symbol *variable, usage uses)
{
    LIST_EACH(address, initial_addresses(variable)) {
        struct symbol *target = addressed_variable(address);
        if (target && !target->at_file_scope && !usage_find(uses, target).is_declared &&
            !(innermost_element(target->type)->qualifiers & QUALIFIER_CONST))
            error_at(address->target->first, "'%s' cannot start as the address of '%s', which is outside the region",
                     variable->name, target->name);
    }
}

static void capture_variables(const struct region_reader *r, struct region *region)
{
    usage uses = usage_of(region->body);
    usage_add_privates(&uses, region->privates);
    LIST_EACH(used, uses) {
        struct symbol *variable = used->symbol;
        if (used->is_declared)
            check_initial_addresses(variable, uses);
        if (used->is_declared || is_library_symbol(variable))
            continue;
        LIST_EACH(name, variable->unhidings)
            if (*name >= region->body->first && *name <= region->body->last)
                error_at(*name, "a region cannot declare '%s' extern while another variable has that name",
                         variable->name);
        struct capture capture = r->action->request ? capture_in_request(r, used) : capture_of(r, used);
        LIST_PUSH(region->captures, capture);
        /* Each gang changes its own copy of a snapshot. */
        bool is_changed = used->is_written || used->escapes || capture.kind == CAPTURE_POINTER;
        if (capture.rule == FERRY_ADDRESS_SNAPSHOT && is_changed && !find_private(region->privates, variable))
            LIST_PUSH(region->privates,
                      (struct private_item){.item = clone_expr(capture.anchor), .flags = PRIVATE_FIRST});
    }
}

void lower_captures(struct reader *reader, const struct directive *directive, struct action *action,
                    const struct visible_clause *visible_clauses)
{
    struct region_reader r = {reader, directive, action, visible_clauses, directive->leaves & ACC_ANY};
    struct region *region = action->region;
    check_pointer_clauses(directive);
    map_pointer_members(&r);
    capture_variables(&r, region);
    map_other_members(&r);
    if (r.is_acc)
        visit_stmt(region->body, &(struct visitor){.expr = attach_used_member, .context = &r});
}
