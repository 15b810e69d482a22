/* scope.c: what names mean (C11 6.2.1 and 6.2.3). Each name has a stack of bindings, so a lookup takes one step. */
#include "c/parser.h"

struct meaning *scope_meaning(struct parser *parser, const struct name *name)
{
    while (parser->meanings.count <= name->id)
        LIST_PUSH(parser->meanings, NULL);
    if (!parser->meanings.items[name->id])
        parser->meanings.items[name->id] = arena_allocate(sizeof(struct meaning));
    return parser->meanings.items[name->id];
}

static bool is_visible(const struct parser *parser, const struct binding *binding)
{
    return binding->depth > 0 || !parser->context.horizon || binding->since <= parser->context.horizon;
}

struct binding *scope_find(const struct parser *parser, const struct name *name, enum name_space space)
{
    const struct meaning *meaning = name->id < parser->meanings.count ? parser->meanings.items[name->id] : NULL;
    struct binding *binding = meaning ? meaning->innermost[space] : NULL;
    while (binding && !is_visible(parser, binding))
        binding = binding->shadowed;
    return binding;
}

void scope_bind(struct parser *parser, enum name_space space, struct symbol *symbol)
{
    const struct name *name = name_intern(symbol->name);
    struct binding **innermost = &scope_meaning(parser, name)->innermost[space];
    if (*innermost && (*innermost)->symbol == symbol && (*innermost)->depth == parser->depth)
        return;
    *innermost = NEW(struct binding, name, space, symbol, parser->depth, parser->previous, *innermost);
    LIST_PUSH(parser->bindings, *innermost);
}

void parser_open_scope(struct parser *parser)
{
    parser->depth++;
}

void parser_close_scope(struct parser *parser)
{
    while (parser->bindings.items[parser->bindings.count - 1]->depth == parser->depth) {
        const struct binding *binding = parser->bindings.items[--parser->bindings.count];
        scope_meaning(parser, binding->name)->innermost[binding->space] = binding->shadowed;
    }
    parser->depth--;
}

struct symbol *parser_lookup(const struct parser *parser, const struct token *name)
{
    const struct binding *binding = name->kind == TOKEN_WORD ? scope_find(parser, name->name, SPACE_ORDINARY) : NULL;
    return binding ? binding->symbol : NULL;
}

struct symbol *unit_lookup(const struct unit *unit, const char *name)
{
    const struct binding *binding = scope_find(unit->parser, name_intern(name), SPACE_ORDINARY);
    while (binding && binding->depth > 0)
        binding = binding->shadowed;
    return binding ? binding->symbol : NULL;
}

struct symbol *parser_declare_variable(struct parser *parser, const char *name, const struct type *type)
{
    struct symbol *symbol = symbol_create(SYMBOL_VARIABLE, name_intern(name)->text, type, parser->token);
    symbol->is_defined = true;
    scope_bind(parser, SPACE_ORDINARY, symbol);
    return symbol;
}

struct symbol *scope_label(struct parser *parser, const struct token *name)
{
    const struct binding *local = scope_find(parser, name->name, SPACE_LABEL);
    if (local)
        return local->symbol;
    struct meaning *meaning = scope_meaning(parser, name->name);
    if (!meaning->label || meaning->label_owner != parser->context.function) {
        meaning->label = symbol_create(SYMBOL_LABEL, name->name->text, type_basic(TYPE_VOID), name);
        meaning->label_owner = parser->context.function;
    }
    return meaning->label;
}

/* These are keywords to some compilers and typedefs in glibc's headers for the others. A typedef serves both. */
void scope_declare_builtin_types(struct parser *parser)
{
    static const struct {
        const char *name;
        enum type_kind kind;
    } types[] = {{"__builtin_va_list", TYPE_VA_LIST},
                 {"__builtin_sysv_va_list", TYPE_VA_LIST},
                 {"__builtin_ms_va_list", TYPE_UNKNOWN},
                 {"__int128_t", TYPE_INT128},
                 {"__uint128_t", TYPE_UINT128},
                 {"__bf16", TYPE_BFLOAT16},
                 {"__fp16", TYPE_FLOAT16},
                 {"_Float16", TYPE_FLOAT16},
                 {"_Float32", TYPE_FLOAT},
                 {"_Float32x", TYPE_DOUBLE},
                 {"_Float64", TYPE_DOUBLE},
                 {"_Float64x", TYPE_LDOUBLE},
                 {"__float80", TYPE_LDOUBLE},
                 {"_Float128", TYPE_FLOAT128},
                 {"__float128", TYPE_FLOAT128},
                 {"_Decimal32", TYPE_UNKNOWN},
                 {"_Decimal64", TYPE_UNKNOWN},
                 {"_Decimal128", TYPE_UNKNOWN},
                 {"bool", TYPE_BOOL}};
    for (int i = 0; i < COUNT_OF(types); i++)
        scope_bind(parser, SPACE_ORDINARY,
                   symbol_create(SYMBOL_TYPEDEF, types[i].name, type_basic(types[i].kind), parser->token));
}

const char *scope_hint(const struct parser *parser, const struct token *wrong, bool wants_type)
{
    struct spelling spelling = {.wrong = wrong->name->text};
    for (int i = parser->bindings.count - 1; i >= 0; i--) {
        const struct binding *binding = parser->bindings.items[i];
        const struct symbol *symbol = binding->symbol;
        if (binding->space == SPACE_ORDINARY && is_visible(parser, binding) &&
            (symbol->kind == SYMBOL_TYPEDEF) == wants_type &&
            (wants_type || parser->hooks.cplusplus || !symbol->token->file->is_system))
            spelling_offer(&spelling, symbol->name);
    }
    return spelling_hint(&spelling);
}
