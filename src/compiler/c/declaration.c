/* declaration.c: declarations, function definitions and the translation unit (C11 6.7 and 6.9). */
#include "c/parser.h"

static struct symbol *declare_typedef(struct parser *parser, const struct declarator *declarator)
{
    const struct type *type = declarator->type;
    const char *name = declarator->name->name->text;
    checked_depth(parser, type);
    if (declarator->attributes.layout.alignment) {
        struct type *aligned = arena_copy(type, sizeof *type);
        aligned->alignment = declarator->attributes.layout.alignment;
        type = aligned;
    }
    if (parser->depth == 0 && type->record && !type->qualifiers && !type->record->typedef_name)
        type->record->typedef_name = name;
    return symbol_create(SYMBOL_TYPEDEF, name, type, declarator->name);
}

/* Of two declarations' types, the one that says more (C11 6.2.7). */
static const struct type *composite_type(const struct type *earlier, const struct type *later)
{
    if (earlier->kind != later->kind)
        return later;
    bool says_less = later->kind == TYPE_ARRAY ? later->length < 0 : earlier->has_prototype && !later->has_prototype;
    return says_less ? earlier : later;
}

/* The symbol that all declarations of this entity share (C11 6.2.2). */
static struct symbol *declare_linked(struct parser *parser, const struct declarator *declarator, bool is_static)
{
    enum symbol_kind kind = declarator->type->kind == TYPE_FUNCTION ? SYMBOL_FUNCTION : SYMBOL_VARIABLE;
    bool is_overloadable = kind == SYMBOL_FUNCTION && declarator->attributes.is_overloadable;
    struct symbol **place = &scope_meaning(parser, declarator->name->name)->linked;
    while (is_overloadable && *place && !type_compatible((*place)->type, declarator->type))
        place = &(*place)->next_overload;
    if (!*place || (*place)->kind != kind) {
        *place = symbol_create(kind, declarator->name->name->text, declarator->type, declarator->name);
        (*place)->linkage = LINKAGE_EXTERNAL;
    }
    struct symbol *symbol = *place;
    if (kind == SYMBOL_FUNCTION && !symbol->is_implicit && !symbol->token->file->is_system &&
        !type_compatible(symbol->type, declarator->type))
        cplusplus_reject(parser, declarator->name, "an overloaded function");
    if (parser->depth == 0 || !symbol->at_file_scope)
        symbol->type = symbol->is_implicit ? declarator->type : composite_type(symbol->type, declarator->type);
    if (is_static)
        symbol->linkage = LINKAGE_INTERNAL;
    symbol->is_implicit = false;
    symbol->is_overloadable = is_overloadable;
    symbol->has_static_storage = kind == SYMBOL_VARIABLE;
    return symbol;
}

static struct symbol *declare(struct parser *parser, const struct specifiers *specifiers,
                              const struct declarator *declarator, bool is_nested_function)
{
    enum keyword storage = specifiers->storage;
    bool is_function = declarator->type->kind == TYPE_FUNCTION;
    struct symbol *symbol;
    if (storage == KEYWORD_TYPEDEF) {
        symbol = declare_typedef(parser, declarator);
    } else if (parser->depth == 0 || storage == KEYWORD_EXTERN || (is_function && !is_nested_function)) {
        symbol = declare_linked(parser, declarator, storage == KEYWORD_STATIC);
        const struct binding *outer = scope_find(parser, declarator->name->name, SPACE_ORDINARY);
        if (outer && outer->symbol != symbol && !is_function)
            LIST_PUSH(symbol->unhidings, declarator->name);
    } else {
        symbol = symbol_create(is_function ? SYMBOL_FUNCTION : SYMBOL_VARIABLE, declarator->name->name->text,
                               declarator->type, declarator->name);
        symbol->has_static_storage = storage == KEYWORD_STATIC;
    }
    symbol->at_file_scope |= parser->depth == 0;
    symbol->is_defined |= symbol->kind == SYMBOL_VARIABLE && storage != KEYWORD_EXTERN;
    symbol->is_register |= storage == KEYWORD_REGISTER;
    symbol->is_thread_local |= specifiers->is_thread_local;
    symbol->is_inline |= specifiers->is_inline;
    symbol->has_cleanup |= declarator->attributes.has_cleanup;
    if (declarator->attributes.layout.alignment > symbol->alignment)
        symbol->alignment = declarator->attributes.layout.alignment;
    symbol->title = declarator->attributes.title ? declarator->attributes.title : symbol->title;
    symbol->spaces |= declarator->attributes.spaces;
    for (int i = 0; i < COUNT_OF(symbol->launch_bounds) && declarator->attributes.launch_bounds[i]; i++)
        symbol->launch_bounds[i] = declarator->attributes.launch_bounds[i];
    scope_bind(parser, SPACE_ORDINARY, symbol);
    if (parser->depth == 0)
        LIST_PUSH(parser->unit->declarations, (struct declaration){symbol, declarator->name});
    if (parser->hooks.cplusplus)
        parser->hooks.cplusplus->declared(parser->hooks.context, parser, specifiers->first, symbol,
                                          declarator->parameters);
    return symbol;
}

static void open_parameter_scope(struct parser *parser, symbol_list parameters)
{
    parser_open_scope(parser);
    LIST_EACH(parameter, parameters)
        scope_bind(parser, SPACE_ORDINARY, *parameter);
}

/* The declarations between the parenthesis and the body of a definition without a prototype. */
static void parse_parameter_declarations(struct parser *parser, symbol_list parameters)
{
    open_parameter_scope(parser, parameters);
    while (parser_at_declaration(parser)) {
        struct specifiers specifiers = parse_specifiers(parser);
        do {
            struct declarator declarator = parse_declarator(parser, &specifiers);
            struct symbol *parameter = declarator.name ? parser_lookup(parser, declarator.name) : NULL;
            if (!parameter || !parameter->is_parameter)
                parser_fail(parser, parser->previous, "this declares none of the function's parameters");
            set_parameter_type(parameter, &declarator);
        } while (parser_accept(parser, ","));
        parser_expect(parser, ";");
    }
    parser_close_scope(parser);
}

/* Steps over a function's body. Returns the first pragma in it that a hook needs parsed, or null. */
static const struct token *skim_body(struct parser *parser)
{
    const struct token *open = parser_expect(parser, "{"), *token = open, *needed = NULL;
    for (int depth = 1; depth > 0;) {
        token++;
        if (token->kind == TOKEN_END) {
            parser_seek(parser, token);
            parser_fail(parser, open, "this '{' is never closed");
        }
        if (token->kind == TOKEN_PRAGMA) {
            if (!needed && parser_claims(parser, token) && parser->hooks.needs_body(parser->hooks.context, token))
                needed = token;
            token = pragma_end(token);
        }
        depth += token_is(token, "{") - token_is(token, "}");
    }
    parser_seek(parser, token + 1);
    return needed;
}

static void parse_body_block(struct parser *parser, stmt_list *out)
{
    LIST_PUSH(*out, parse_block(parser));
}

struct stmt *parse_function_body(struct unit *unit, struct function *function)
{
    if (function->body)
        return function->body;
    struct parser *parser = unit->parser;
    const struct parser_context context = parser->context;
    const struct token *token = parser->token, *previous = parser->previous;
    parser->context.function = function;
    parser->context.horizon = function->open_brace;
    parser_seek(parser, function->open_brace);
    open_parameter_scope(parser, function->parameters);
    stmt_list body = {0};
    parser_attempt(parser, parse_body_block, &body);
    parser_close_scope(parser);
    function->body = body.count ? body.items[0] : stmt_create(parser, STMT_BLOCK, function->open_brace);
    parser->context = context;
    parser->token = token;
    parser->previous = previous;
    return function->body;
}

/* GNU's nested function is the host compiler's affair. Its body is kept so that passes see the variables it uses. */
static struct stmt *nested_function(struct parser *parser, struct function *function)
{
    struct expr *body = expr_create(EXPR_BLOCK, type_basic(TYPE_VOID), function->open_brace);
    body->block = parse_function_body(parser->unit, function);
    body->last = function->last;
    struct stmt *stmt = stmt_create(parser, STMT_VERBATIM, function->first);
    stmt->expr = expr_create(EXPR_VERBATIM, body->type, function->first);
    expr_add_operand(stmt->expr, body);
    return stmt;
}

static void parse_function_definition(struct parser *parser, const struct specifiers *specifiers,
                                      const struct declarator *declarator, const struct token *first, stmt_list *out)
{
    struct symbol *symbol = declare(parser, specifiers, declarator, out != NULL);
    parse_parameter_declarations(parser, declarator->parameters);
    struct function *function = NEW(struct function, .symbol = symbol, .parameters = declarator->parameters,
                                    .first = first, .open_brace = parser->token);
    const struct token *needed = skim_body(parser);
    function->last = parser->previous;
    if (out && needed) {
        error_at(needed, "a directive in a nested function is not supported");
    } else if (out) {
        LIST_PUSH(*out, nested_function(parser, function));
    } else {
        symbol->function = function;
        symbol->is_defined = true;
        if (needed)
            parse_function_body(parser->unit, function);
    }
}

/* init-declarator: declarator [= initializer] */
static struct stmt *parse_init_declarator(struct parser *parser, const struct specifiers *specifiers,
                                          struct declarator *declarator)
{
    struct initializer *initializer = NULL;
    if (specifiers->is_inferred) {
        parser_expect(parser, "=");
        initializer = NEW(struct initializer, .value = build_decay(parse_assignment(parser)));
        declarator->type = type_qualified(type_unqualified(initializer->value->type), specifiers->type->qualifiers);
    }
    struct symbol *symbol = declare(parser, specifiers, declarator, specifiers->storage == KEYWORD_AUTO);
    if (parser_accept(parser, "=")) {
        initializer = parse_initializer(parser, symbol->type);
        symbol->type = initialized_type(symbol->type, initializer);
        symbol->is_defined = true;
    }
    if (initializer && symbol->has_static_storage)
        symbol->initializer = initializer;
    cplusplus_note_constant(parser, symbol, initializer);
    if (symbol->has_static_storage)
        initializer = NULL;
    bool has_effect =
        symbol->kind == SYMBOL_VARIABLE || (symbol->kind == SYMBOL_TYPEDEF && type_is_variably_modified(symbol->type));
    return has_effect ? NEW(struct stmt, .kind = STMT_DECLARATION, .symbol = symbol, .initializer = initializer) : NULL;
}

bool skip_static_assert(struct parser *parser)
{
    while (parser_accept_keyword(parser, KEYWORD_EXTENSION))
        continue;
    if (!parser_accept_keyword(parser, KEYWORD_STATIC_ASSERT))
        return false;
    cplusplus_read_assertion(parser);
    parser_skip_brackets(parser);
    return true;
}

static bool at_function_body(const struct parser *parser, const struct declarator *declarator)
{
    if (declarator->type->kind != TYPE_FUNCTION)
        return false;
    return parser_at(parser, "{") ||
           (!declarator->type->has_prototype && declarator->parameters.count && parser_at_declaration(parser));
}

/* declaration: specifiers [init-declarator, ...] ; | specifiers declarator body | _Static_assert ( ... ) ; */
void parse_declaration(struct parser *parser, stmt_list *out)
{
    const struct token *first = parser->token;
    stmt_list declared = {0};
    if (!skip_static_assert(parser)) {
        struct specifiers specifiers = parse_specifiers(parser);
        for (bool has_more = !parser_at(parser, ";"); has_more; has_more = parser_accept(parser, ",")) {
            struct declarator declarator = parse_declarator(parser, &specifiers);
            if (!declarator.name)
                parser_fail_expecting(parser, parser->token == first ? "a declaration" : "a name");
            if (at_function_body(parser, &declarator)) {
                parse_function_definition(parser, &specifiers, &declarator, first, out);
                return;
            }
            struct stmt *stmt = parse_init_declarator(parser, &specifiers, &declarator);
            if (stmt)
                LIST_PUSH(declared, stmt);
        }
    }
    const struct token *last = parser_expect(parser, ";");
    if (!out)
        return;
    if (!declared.count)
        LIST_PUSH(*out, stmt_create(parser, STMT_EMPTY, first));
    LIST_EACH(stmt, declared) {
        (*stmt)->first = first;
        (*stmt)->last = last;
        LIST_PUSH(*out, *stmt);
    }
}

static void parse_external_declaration(struct parser *parser, stmt_list *out)
{
    if (parser->token->kind == TOKEN_PRAGMA)
        parser->hooks.parse(parser->hooks.context, parser, PRAGMA_AT_FILE_SCOPE);
    else if (parser_accept_keyword(parser, KEYWORD_ASM))
        parser_skip_brackets(parser);
    else if (!cplusplus_skip_linkage(parser))
        parse_declaration(parser, out);
}

struct unit *parse_unit(const struct source *source, const struct parser_hooks *hooks)
{
    struct parser *parser = NEW(struct parser, .unit = NEW(struct unit, .source = source));
    parser->unit->parser = parser;
    if (hooks)
        parser->hooks = *hooks;
    collect_packings(parser);
    parser_seek(parser, source->tokens);
    scope_declare_builtin_types(parser);
    while (parser->token->kind != TOKEN_END)
        parser_attempt(parser, parse_external_declaration, NULL);
    return parser->unit;
}
