/* lower_private.c: the clauses that give threads their own copies. */
#include "c/diagnostic.h"
#include "directives/reader.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "ir/usage.h"

#include <string.h>

static struct expr *checked_item(const struct clause *clause, struct expr *item)
{
    item = clone_expr(item);
    if (clause->spec->id == CLAUSE_REDUCTION)
        item = with_declared_extent(item);
    if (item->kind == EXPR_SECTION && !section_length(item)) {
        error_at(item->first, "'%s' needs a length, because its extent is not known here",
                 tokens_string(item->first, item->last));
        return section_base(item);
    }
    return item;
}

expr_list clause_items(const struct directive *directive, enum clause_id id)
{
    expr_list items = {0};
    LIST_EACH(clause, directive->clauses)
        if (clause->spec->id == id)
            LIST_EACH(argument, clause->arguments)
                LIST_PUSH(items, checked_item(clause, argument->expr));
    return items;
}

bool names_variable(const struct directive *directive, const struct symbol *variable)
{
    LIST_EACH(clause, directive->clauses)
        if ((clause->spec->args == ARGS_VARIABLES || clause->spec->args == ARGS_REDUCTION) &&
            clause->spec->id != CLAUSE_DEPEND)
            LIST_EACH(argument, clause->arguments)
                if (root_variable(argument->expr) == variable)
                    return true;
    return false;
}

static bool suits(enum reduction_op op, const struct type *type)
{
    type = innermost_element(type);
    if (type->kind == TYPE_RECORD) {
        LIST_EACH(member, type->record->members)
            if (!suits(op, member->type))
                return false;
        return !type->record->is_union;
    }
    if (op == REDUCE_BIT_AND || op == REDUCE_BIT_OR || op == REDUCE_BIT_XOR)
        return type_is_integer(type);
    return type_is_arithmetic(type) && (type->kind != TYPE_COMPLEX || (op != REDUCE_MAX && op != REDUCE_MIN));
}

static bool resolve_operator(const struct reader *reader, const struct clause *clause, struct private_item *item)
{
    const struct type *element = innermost_element(item->item->type);
    struct spelling spelling = {.wrong = clause->word};
    item->op = REDUCE_DECLARED;
    const struct reach *nearest = NULL;
    LIST_EACH(named, reader->reductions)
        if (!strcmp(named->reduction->name, clause->word) && type_compatible(named->reduction->type, element) &&
            is_nearer(&named->reach, nearest, clause->first)) {
            nearest = &named->reach;
            item->declared = named->reduction;
        }
    if (item->declared)
        return true;
    for (enum reduction_op op = REDUCE_SUM; op < REDUCE_DECLARED; op++) {
        if (!strcmp(reduction_spelling(op), strcmp(clause->word, "-") ? clause->word : "+"))
            item->op = op;
        spelling_offer(&spelling, reduction_spelling(op));
    }
    if (item->op != REDUCE_DECLARED && element->kind == TYPE_RECORD && !(clause->spec->on & ACC_ANY) &&
        suits(item->op, element))
        warning_at(item->item->first, "OpenMP needs a 'declare reduction' for '%s'; Ferry reduces each member",
                   type_describe(element));
    if (item->op == REDUCE_DECLARED)
        error_at(clause->first + 2, "unknown reduction operator '%s'%s", clause->word, spelling_hint(&spelling));
    else if (!suits(item->op, element))
        error_at(item->item->first, "reduction '%s' does not apply to '%s', which has type '%s'", clause->word,
                 root_variable(item->item)->name, type_describe(element));
    else
        return true;
    return false;
}

private_list lower_privates(const struct reader *reader, const struct directive *directive)
{
    static const unsigned flags_of[CLAUSE_UNSUPPORTED] = {[CLAUSE_FIRSTPRIVATE] = PRIVATE_FIRST,
                                                          [CLAUSE_LASTPRIVATE] = PRIVATE_LAST,
                                                          [CLAUSE_LINEAR] = PRIVATE_FIRST | PRIVATE_LAST,
                                                          [CLAUSE_REDUCTION] = PRIVATE_REDUCTION};
    private_list privates = {0};
    LIST_EACH(clause, directive->clauses) {
        unsigned flags = has_modifier(clause, "conditional") ? 0 : flags_of[clause->spec->id];
        for (int i = 0; flags && i < clause->arguments.count; i++) {
            struct private_item item = {.item = checked_item(clause, clause->arguments.items[i].expr), .flags = flags};
            if (clause->spec->id == CLAUSE_LINEAR)
                item.linear_step = clause->detail ? clone_expr(clause->detail) : build_long(1, clause->first);
            struct private_item *twin = find_private(privates, root_variable(item.item));
            if (twin && !expr_equal(twin->item, item.item))
                twin = NULL;
            if (twin && ((twin->flags | flags) & PRIVATE_REDUCTION))
                error_at(item.item->first, "'%s' appears in more than one data-sharing clause",
                         root_variable(item.item)->name);
            else if (twin)
                twin->flags |= flags;
            else if (flags != PRIVATE_REDUCTION || resolve_operator(reader, clause, &item))
                LIST_PUSH(privates, item);
        }
    }
    return privates;
}

struct stmt *with_locked_reductions(private_list reductions, struct stmt *body)
{
    if (!reductions.count)
        return body;
    struct stmt *block = with_reduction_copies(reductions, body),
                **merges = &block->children.items[block->children.count - 1];
    *merges = new_construct(CONSTRUCT_CRITICAL, *merges, body->first);
    (*merges)->construct->text = "ferry_reduction";
    return block;
}

struct stmt *with_task_reductions(const struct reader *reader, const struct directive *directive, struct stmt *body)
{
    private_list reductions = {0};
    LIST_EACH(clause, directive->clauses)
        for (int i = 0; clause->spec->id == CLAUSE_IN_REDUCTION && i < clause->arguments.count; i++) {
            struct private_item item = {.item = checked_item(clause, clause->arguments.items[i].expr),
                                        .flags = PRIVATE_REDUCTION};
            if (resolve_operator(reader, clause, &item))
                LIST_PUSH(reductions, item);
        }
    return with_locked_reductions(reductions, body);
}

static const struct clause_spec *spec_named(const char *name)
{
    const struct clause_spec *spec = openmp_dialect.clauses;
    while (strcmp(spec->name, name) != 0)
        spec++;
    return spec;
}

const struct directive *with_default_sharing(const struct directive *directive, struct stmt *body)
{
    const struct clause *rule = find_clause(directive, CLAUSE_DEFAULT);
    if (!rule || (directive->leaves & ACC_ANY) || !word_listed("private firstprivate", rule->word))
        return directive;
    struct clause implied = {.spec = spec_named(rule->word), .first = rule->first, .last = rule->last};
    LIST_EACH(used, usage_of(body))
        if (!used->is_declared && !facts_of(used->symbol)->is_generated && !names_variable(directive, used->symbol))
            LIST_PUSH(implied.arguments, (struct argument){.expr = build_name(used->symbol, used->token)});
    struct directive *copy = arena_copy(directive, sizeof *directive);
    copy->clauses.capacity = copy->clauses.count; /* so that the push copies the list */
    LIST_PUSH(copy->clauses, implied);
    return copy;
}

struct sharing_check {
    const struct directive *directive;
    const struct stmt *source;
    usage uses;
    symbol_list reported;
};

static bool require_clause(struct expr *expr, void *context)
{
    struct sharing_check *check = context;
    struct symbol *variable = expr->kind == EXPR_NAME && expr->symbol->kind == SYMBOL_VARIABLE ? expr->symbol : NULL;
    if (!variable || expr->first < check->source->first || expr->first > check->source->last ||
        !token_is(expr->first, variable->name) || facts_of(variable)->is_generated || variable->is_thread_local ||
        usage_find(check->uses, variable).is_declared || is_library_symbol(variable) ||
        (innermost_element(variable->type)->qualifiers & QUALIFIER_CONST) || /* shared until OpenMP 4.0 */
        names_variable(check->directive, variable) || symbols_include(check->reported, variable))
        return true;
    LIST_PUSH(check->reported, variable);
    error_at(expr->first, "'%s' needs a data-sharing clause, because of default(none)", variable->name);
    return true;
}

void check_default_none(const struct directive *directive, const struct stmt *source, struct stmt *lowered)
{
    const struct clause *rule = find_clause(directive, CLAUSE_DEFAULT);
    if (!rule || (directive->leaves & ACC_ANY) || strcmp(rule->word, "none") != 0)
        return;
    struct sharing_check check = {directive, source, .uses = usage_of(lowered)};
    visit_stmt(lowered, &(struct visitor){.expr = require_clause, .context = &check});
}
