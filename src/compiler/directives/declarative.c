/* declarative.c: directives that say something about a variable, a function or a type. */
#include "c/diagnostic.h"
#include "directives/reader.h"
#include "ir/static_data.h"
#include "ir/tree.h"

#include <string.h>

static struct reach reach_from(const struct parser *parser)
{
    if (!parser_function(parser))
        return (struct reach){0};
    struct reach reach = {parser_peek(parser), parser_peek(parser)};
    while (reach.last->kind != TOKEN_END && !token_closes(reach.last))
        reach.last = after_brackets(reach.last);
    return reach;
}

bool is_nearer(const struct reach *reach, const struct reach *other, const struct token *at)
{
    if (!reach->first)
        return !other || !other->first;
    return reach->first < at && at < reach->last && (!other || !other->first || other->first < reach->first);
}

/* initializer: 'omp_priv' '=' initializer | expression. Without one, the copy starts as a static variable would. */
static struct stmt *read_reduction_initializer(struct parser *parser, const struct declared_reduction *reduction)
{
    const struct token *at = parser_peek(parser);
    bool is_given = parser_accept(parser, "initializer");
    if (is_given)
        parser_expect(parser, "(");
    struct stmt *block = new_stmt(STMT_BLOCK, at);
    if (is_given && !parser_accept(parser, "omp_priv")) {
        append(block, new_expression(parse_expression(parser)));
    } else {
        struct stmt *start = new_declaration(new_variable("start", reduction->type, at), NULL);
        if (is_given) {
            parser_expect(parser, "=");
            start->initializer = parse_initializer(parser, reduction->type);
        } else {
            struct expr *zero =
                type_is_scalar(reduction->type) ? build_conversion(build_long(0, at), reduction->type) : NULL;
            start->initializer = NEW(struct initializer, .value = zero);
        }
        append(block, start);
        append(block, new_expression(build_assign(use(reduction->copy), use(start->symbol))));
    }
    if (is_given)
        parser_expect(parser, ")");
    return block;
}

/* '(' name ':' type {',' type} ':' combiner ')' [initializer] */
void read_declare_reduction(struct reader *reader, struct parser *parser)
{
    struct reach reach = reach_from(parser);
    parser_expect(parser, "(");
    const char *name = token_string(parser_next(parser));
    parser_expect(parser, ":");
    LIST(const struct type *) types = {0};
    do
        LIST_PUSH(types, parse_type_name(parser));
    while (parser_accept(parser, ","));
    const struct token *combiner = parser_expect(parser, ":") + 1;
    LIST_EACH(type, types) {
        parser_seek(parser, combiner);
        parser_open_scope(parser);
        struct declared_reduction *reduction = NEW(struct declared_reduction, .name = name, .type = *type);
        reduction->in = parser_declare_variable(parser, "omp_in", *type);
        reduction->out = parser_declare_variable(parser, "omp_out", *type);
        reduction->copy = parser_declare_variable(parser, "omp_priv", *type);
        reduction->original = parser_declare_variable(parser, "omp_orig", *type);
        reduction->combiner = parse_expression(parser);
        parser_expect(parser, ")");
        reduction->initializer = read_reduction_initializer(parser, reduction);
        parser_close_scope(parser);
        LIST_PUSH(reader->reductions, (struct named_reduction){reach, reduction});
    }
}

/* '(' [name ':'] type variable ')' clauses */
void read_declare_mapper(struct reader *reader, struct parser *parser, const struct directive_spec *spec,
                         struct directive *directive)
{
    struct mapper mapper = {.reach = reach_from(parser), .name = "default", .directive = directive};
    if (token_is(parser_expect(parser, "(") + 2, ":")) {
        mapper.name = token_string(parser_next(parser));
        parser_next(parser);
    }
    const struct token *at = parser_peek(parser);
    parser_open_scope(parser);
    mapper.variable = parse_variable(parser);
    if (mapper.variable->type->kind != TYPE_RECORD)
        parser_fail(parser, at, "a mapper needs a struct or union type");
    parser_expect(parser, ")");
    parse_clauses(parser, &openmp_dialect, spec, directive);
    parser_close_scope(parser);
    LIST_PUSH(reader->mappers, mapper);
}

static void mark_routine(struct reader *reader, struct symbol *function, const struct directive *directive)
{
    struct symbol_facts *facts = facts_of(function);
    facts->routine = find_clause(directive, CLAUSE_GANG) ? ROUTINE_GANGS
                     : find_clause(directive, CLAUSE_WORKER) || find_clause(directive, CLAUSE_VECTOR)
                         ? ROUTINE_THREADS
                         : ROUTINE_SEQUENTIAL;
    const struct clause *type = find_clause(directive, CLAUSE_DEVICE_TYPE);
    if (!type || strcmp(type->word, "host") != 0)
        LIST_PUSH(reader->module->exports, function);
    if (find_clause(directive, CLAUSE_INDIRECT))
        LIST_PUSH(reader->indirect_functions, function);
}

static void mark_variable(struct reader *reader, struct symbol *variable, bool is_linked, const struct token *at)
{
    if (!variable->has_static_storage) {
        error_at(at, "'%s' does not have static storage, so it cannot live on the device", variable->name);
        return;
    }
    *(is_linked ? &facts_of(variable)->is_linked : &facts_of(variable)->is_resident) = true;
    mark_addressed_functions(NULL, variable->initializer);
    if (!is_linked && variable->at_file_scope)
        symbols_add(&reader->module->globals, variable);
}

/* OpenMP 5.2, 7.8: a variable that the initialiser of a `declare target` variable names is `declare target` too. */
static void mark_addressed_variables(struct reader *reader, const struct symbol *variable)
{
    LIST_EACH(address, initial_addresses(variable)) {
        struct symbol *target = addressed_variable(address);
        if (!target || facts_of(target)->is_resident || facts_of(target)->is_linked)
            continue;
        mark_variable(reader, target, false, address->target->first);
        mark_addressed_variables(reader, target);
    }
}

static void mark_symbol(struct reader *reader, struct symbol *symbol, const struct directive *directive, bool is_linked,
                        const struct token *at)
{
    const struct clause *type = find_clause(directive, CLAUSE_DEVICE_TYPE);
    if (symbol->kind == SYMBOL_FUNCTION)
        mark_routine(reader, symbol, directive);
    if (symbol->kind != SYMBOL_VARIABLE || (type && !strcmp(type->word, "host")))
        return;
    mark_variable(reader, symbol, is_linked, at);
    if (!is_linked)
        mark_addressed_variables(reader, symbol);
}

static void close_range(struct reader *reader, const struct directive *end)
{
    for (int i = reader->markings.count - 1; i >= 0; i--) {
        struct marking *marking = &reader->markings.items[i];
        if ((marking->directive->leaves & OMP_DECLARE_TARGET) && marking->end && marking->end->kind == TOKEN_PRAGMA) {
            marking->end = end->last;
            return;
        }
    }
    error_at(end->words, "'end declare target' has no matching 'declare target'");
}

static void note_acc_declare(struct reader *reader, const struct directive *directive)
{
    LIST_EACH(clause, directive->clauses)
        LIST_EACH(argument, clause->arguments) {
            struct symbol *variable = root_variable(argument->expr);
            if (clause->spec->id == CLAUSE_DEVICE_POINTER)
                facts_of(variable)->is_device_pointer = true;
            else if (clause->spec->map & (FERRY_MAP_FROM | FERRY_MAP_PRESENT))
                error_at(clause->first, "'%s' is not allowed on 'declare' at file scope", clause->spec->name);
            else
                mark_variable(reader, variable, clause->spec->id == CLAUSE_LINK, argument->token);
        }
}

/* Returns whether the directive names anything. */
static bool mark_named(struct reader *reader, struct parser *parser, const struct directive *directive)
{
    bool names_any = false;
    LIST_EACH(clause, directive->clauses) {
        enum clause_id id = clause->spec->id;
        if (id != CLAUSE_RESIDENT && id != CLAUSE_LINK && id != CLAUSE_NAME)
            continue;
        names_any = true;
        LIST_EACH(name, clause->arguments) {
            struct symbol *symbol = name->token->kind == TOKEN_WORD ? parser_lookup(parser, name->token) : NULL;
            if (!symbol)
                error_at(name->token, "'%s' is not declared", name->key);
            else if ((directive->leaves & ACC_ROUTINE) && symbol->kind != SYMBOL_FUNCTION)
                error_at(name->token, "'%s' is not a function", name->key);
            else
                mark_symbol(reader, symbol, directive, id == CLAUSE_LINK, name->token);
        }
    }
    return names_any;
}

void note_declarative(struct reader *reader, struct parser *parser, struct directive *directive)
{
    if (directive->leaves & (ACC_ROUTINE | OMP_DECLARE_TARGET)) {
        bool names_any = mark_named(reader, parser, directive);
        /* A range is open while its end is its own pragma. */
        const struct token *end = directive->leaves & OMP_DECLARE_TARGET ? directive->first : NULL;
        if (!names_any || find_clause(directive, CLAUSE_BIND))
            LIST_PUSH(reader->markings, (struct marking){.directive = directive, .end = end});
    } else if (directive->leaves & OMP_END_DECLARE_TARGET) {
        close_range(reader, directive);
    } else if ((directive->leaves & ACC_DECLARE) && !parser_function(parser)) {
        note_acc_declare(reader, directive);
    } else if (directive->leaves & OMP_REQUIRES) {
        reader->orders_atomics |= find_clause(directive, CLAUSE_ORDERING) != NULL;
        reader->module->is_managed |= find_clause(directive, CLAUSE_UNIFIED_MEMORY) != NULL;
    } else if ((directive->leaves & OMP_GROUP_PRIVATE) && !reader->reads_device_function) {
        LIST_EACH(item, clause_items(directive, CLAUSE_NAME))
            LIST_PUSH(reader->group_privates, *item);
    }
}

static int first_declaration_after(const struct unit *unit, const struct token *token)
{
    int low = 0, high = unit->declarations.count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (unit->declarations.items[middle].name < token)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void bind_routine(const struct unit *unit, struct symbol *function, const struct clause *bind)
{
    const struct argument *name = &bind->arguments.items[0];
    struct symbol *target = unit_lookup(unit, name->key);
    if (target && target->kind == SYMBOL_FUNCTION)
        facts_of(function)->bound_to = target == function ? NULL : target;
    else
        error_at(name->token, "'%s' is not a function that this file declares", name->key);
}

static void mark_next_function(struct reader *reader, struct marking *marking)
{
    const struct unit *unit = reader->module->unit;
    const struct directive *directive = marking->directive;
    const struct clause *named = find_clause(directive, CLAUSE_NAME), *bind = find_clause(directive, CLAUSE_BIND);
    int next = first_declaration_after(unit, directive->first);
    struct symbol *function = named                             ? unit_lookup(unit, named->arguments.items[0].key)
                              : next < unit->declarations.count ? unit->declarations.items[next].symbol
                                                                : NULL;
    if (!function || function->kind != SYMBOL_FUNCTION) {
        error_at(directive->words, "'%s' must be followed by a function", directive->name);
    } else if (directive->leaves & OMP_DECLARE_VARIANT) {
        marking->variant.base = function;
        read_adjustments(&marking->variant, unit->declarations.items[next].name);
        LIST_PUSH(reader->variants, marking->variant);
    } else {
        mark_routine(reader, function, directive);
        if (bind)
            bind_routine(unit, function, bind);
    }
}

void apply_markings(struct reader *reader)
{
    const struct unit *unit = reader->module->unit;
    LIST_EACH(marking, reader->markings) {
        if (!marking->end) {
            mark_next_function(reader, marking);
            continue;
        }
        if (marking->end->kind == TOKEN_PRAGMA)
            error_at(marking->directive->words, "'%s' has no matching 'end declare target'", marking->directive->name);
        int end = first_declaration_after(unit, marking->end);
        for (int i = first_declaration_after(unit, marking->directive->first); i < end; i++) {
            const struct declaration *declaration = &unit->declarations.items[i];
            if (!declaration->name->file->is_system)
                mark_symbol(reader, declaration->symbol, marking->directive, false, declaration->name);
        }
    }
}
