/* reader.c: the parser's pragma hooks, which turn directives into STMT_DIRECTIVE nodes. */
#include "directives/reader.h"

#include "c/diagnostic.h"
#include "c/edits.h"
#include "directives/directives.h"
#include "directives/spread.h"
#include "ir/extents.h"
#include "ir/tree.h"

#include <stdlib.h>

#define FILE_SCOPE_LEAVES                                                                                     \
    (ACC_DECLARE | ACC_ROUTINE | OMP_DECLARE_TARGET | OMP_END_DECLARE_TARGET | OMP_DECLARE_REDUCTION |        \
     OMP_DECLARE_MAPPER | OMP_DECLARE_VARIANT | OMP_REQUIRES | OMP_HOST_ONLY | OMP_ALLOCATE | OMP_NO_EFFECT | \
     OMP_ERROR | OMP_GROUP_PRIVATE | OFFLOAD_ATTRIBUTE)
#define ALWAYS_READ                                                                                                   \
    (ACC_ANY | OFFLOAD_ANY | OMP_DEVICE | OMP_DECLARE_TARGET | OMP_END_DECLARE_TARGET | OMP_REQUIRES | OMP_DISPATCH | \
     OMP_INTEROP | OMP_GROUP_PRIVATE)

static const struct dialect *dialect_of(const struct token *pragma, const struct options *options)
{
    if (options->openacc && token_is(pragma + 1, openacc_dialect.prefix))
        return &openacc_dialect;
    if (is_offload_pragma(pragma))
        return &offload_dialect;
    return options->openmp && token_is(pragma + 1, openmp_dialect.prefix) ? &openmp_dialect : NULL;
}

/* Host code's directives that gcc 12 would ignore or refuse. */
static bool is_unknown_to_host(const struct token *name)
{
    for (const struct token *token = after_words(name, "declare variant"); token && token->kind != TOKEN_PRAGMA_END;
         token++)
        if (token_is(token, "dispatch"))
            return true;
    return after_words(name, "begin declare variant") || after_words(name, "end declare variant") ||
           (name->kind == TOKEN_WORD &&
            word_listed("dispatch interop groupprivate taskgraph reverse interchange", name->name->text));
}

bool is_ferry_directive(const struct token *pragma, const struct options *options)
{
    const struct dialect *dialect = dialect_of(pragma, options);
    if (dialect != &openmp_dialect)
        return dialect || is_spread_directive(pragma, options);
    const struct token *name = pragma + 2;
    if (is_unknown_to_host(name))
        return !pragma->file->is_system;
    if (token_is(name, "declare") || token_is(name, "begin") || token_is(name, "end"))
        name += token_is(name + 1, "declare") ? 2 : 1;
    if (name->kind != TOKEN_WORD)
        return false;
    if (word_listed("target mapper metadirective requires", name->name->text))
        return true;
    /* The host compiler ignores a directive that it does not know. */
    for (const struct directive_spec *spec = dialect->directives; spec->name; spec++)
        if (word_listed(spec->name, name->name->text))
            return false;
    return !pragma->file->is_system;
}

static bool claims(void *context, const struct token *pragma)
{
    const struct options *options = ((struct reader *)context)->module->options;
    return dialect_of(pragma, options) || is_spread_directive(pragma, options);
}

static bool needs_body(void *context, const struct token *pragma)
{
    return is_ferry_directive(pragma, ((struct reader *)context)->module->options);
}

static struct directive *directive_of(struct stmt *stmt)
{
    return stmt->kind == STMT_DIRECTIVE ? stmt->directive : NULL;
}

/* Where both standards mark one loop, OpenACC wins. */
static void settle_dialects(struct directive *outer, struct directive *inner)
{
    if (inner && (inner->leaves & (ACC_COMPUTE | ACC_LOOP)) && (outer->leaves & (OMP_LOOPS | OMP_TARGET)))
        outer->is_dropped = true;
    if (inner && (inner->leaves & ACC_ATOMIC) && (outer->leaves & OMP_ATOMIC))
        outer->is_dropped = true;
    if (inner && (inner->leaves & OMP_DATA) && (outer->leaves & ACC_DATA))
        inner->is_dropped = true;
    if (inner && (inner->leaves & ACC_DATA) && (outer->leaves & OMP_DATA))
        outer->is_dropped = true;
}

struct stmt *read_governed(struct reader *reader, struct parser *parser, struct directive *directive)
{
    const struct token *next = parser_peek(parser);
    if (token_is(next, "}") || next->kind == TOKEN_END || parser_at_type_name(parser))
        parser_fail(parser, directive->words, "'%s' must be followed by a statement", directive->name);
    leaf_set enclosing = reader->enclosing;
    reader->enclosing |= directive->leaves;
    struct stmt *body = parse_statement(parser);
    reader->enclosing = enclosing;
    settle_dialects(directive, directive_of(body));
    return body;
}

static void skip_line(struct parser *parser)
{
    while (parser_peek(parser)->kind != TOKEN_PRAGMA_END)
        parser_next(parser);
}

static void read_rest(struct reader *reader, struct parser *parser, const struct dialect *dialect,
                      const struct directive_spec *spec, struct directive *directive)
{
    bool in_device_code = reader->reads_device_function || (reader->enclosing & (OMP_TARGET | OFFLOAD_RUN));
    bool is_overridden = dialect == &openmp_dialect && (reader->enclosing & ACC_COMPUTE);
    if (directive->leaves & OMP_DECLARE_REDUCTION) {
        read_declare_reduction(reader, parser);
    } else if (directive->leaves & OMP_DECLARE_MAPPER) {
        read_declare_mapper(reader, parser, spec, directive);
    } else if (directive->leaves & OMP_DECLARE_VARIANT) {
        read_declare_variant(reader, parser, directive);
    } else if (after_words(directive->words, "begin declare variant") && !directive->first->file->is_system) {
        read_variant_range(parser);
    } else if (is_overridden || (directive->leaves & OMP_HOST_ONLY) ||
               !(in_device_code || (directive->leaves & ALWAYS_READ))) {
        directive->is_unread = true;
        directive->is_dropped = is_overridden;
        skip_line(parser);
    } else {
        parse_clauses(parser, dialect, spec, directive);
    }
    if (parser_peek(parser)->kind != TOKEN_PRAGMA_END)
        parser_fail(parser, parser_peek(parser), "unexpected '%s'", token_string(parser_peek(parser)));
    directive->last = parser_next(parser);
}

static void note_function(struct reader *reader, struct function *function)
{
    int count = reader->functions.count;
    if (!reader->reads_device_function && (!count || reader->functions.items[count - 1] != function))
        LIST_PUSH(reader->functions, function);
}

static struct stmt *parse_directive(void *context, struct parser *parser, enum pragma_place place)
{
    struct reader *reader = context;
    if (is_spread_directive(parser_peek(parser), reader->module->options))
        return read_spread_directive(reader->module, parser, place);
    struct directive *directive = NEW(struct directive, .first = parser_next(parser));
    const struct dialect *dialect = dialect_of(directive->first, reader->module->options);
    if (dialect->prefix)
        parser_next(parser);
    const struct directive_spec *spec = parse_directive_name(parser, dialect, directive);
    if (!spec)
        reject_directive_name(parser, dialect);
    if (place == PRAGMA_AT_FILE_SCOPE) {
        reader->enclosing = 0;
        reader->open_choices = 0;
        if (directive->leaves & ~FILE_SCOPE_LEAVES)
            parser_fail(parser, directive->words, "'%s' must be inside a function", directive->name);
    } else {
        note_function(reader, parser_function(parser));
    }
    if (directive->leaves & OMP_METADIRECTIVE)
        return read_metadirective(reader, parser, directive);

    read_rest(reader, parser, dialect, spec, directive);
    if (dialect == &openacc_dialect)
        read_device_clauses(reader->module, parser, directive->first);
    note_declarative(reader, parser, directive);
    if (place == PRAGMA_AT_FILE_SCOPE) {
        if (is_ferry_directive(directive->first, reader->module->options))
            LIST_PUSH(reader->module->actions, NEW(struct action, .kind = ACTION_REPLACE, .first = directive->first,
                                                   .last = directive->last, .text = ""));
        return NULL;
    }
    struct stmt *stmt = NEW(struct stmt, .kind = STMT_DIRECTIVE, .first = directive->first, .directive = directive);
    bool is_doacross = (directive->leaves & OMP_ORDERED) && token_is(directive->words + 2, "(");
    bool is_prefix = directive->leaves & (ACC_CACHE | OMP_SECTION | OMP_NO_EFFECT);
    if ((!spec->stands_alone && !is_doacross) || (is_prefix && place == PRAGMA_AS_SUBSTATEMENT))
        stmt->body = read_governed(reader, parser, directive);
    else if (place == PRAGMA_AS_SUBSTATEMENT && !directive->is_unread && token_is(directive->first - 1, ")"))
        error_at(directive->words, "'%s' cannot be the body of a statement; put braces around it", directive->name);
    stmt->last = parser_peek(parser) - 1;
    return stmt;
}

static struct stmt *lower_function(struct module *module, struct function *function)
{
    struct reader *reader = module->reader;
    reader->reads_device_function = true;
    reader->enclosing = 0;
    reader->open_choices = 0;
    struct stmt *body = name_function_extents(function, clone_stmt(parse_function_body(module->unit, function)));
    reader->reads_device_function = false;
    LIST_EACH(item, reader->group_privates)
        if (stmt_mentions(body, root_variable(*item)) && !usage_find(usage_of(body), root_variable(*item)).is_declared)
            error_at(function->symbol->token,
                     "a device function that uses the groupprivate variable '%s' is not implemented",
                     root_variable(*item)->name);
    mark_addressed_functions(body, NULL);
    lower_device_code((struct device_scope){.reader = reader}, body);
    return body;
}

static int by_position(const void *left, const void *right)
{
    const struct action *a = *(struct action *const *)left, *b = *(struct action *const *)right;
    return (a->first > b->first) - (a->first < b->first);
}

struct module *read_module(const struct source *source, const struct options *options)
{
    struct module *module = NEW(struct module, .options = options, .is_managed = options->managed,
                                .lower_function = lower_function, .editor = editor_create(source));
    struct reader *reader = module->reader = NEW(struct reader, .module = module);
    int errors = error_count();
    module->unit = parse_unit(source, NEW(struct parser_hooks, .claims = claims, .needs_body = needs_body,
                                          .parse = parse_directive, .context = reader));
    apply_markings(reader);
    apply_marks(reader);
    if (error_count() > errors)
        return module;
    LIST_EACH(function, reader->functions)
        lower_host_function(reader, *function);
    if (error_count() == errors)
        attach_spread_requests(module);
    if (module->actions.count)
        qsort(module->actions.items, (size_t)module->actions.count, sizeof(struct action *), by_position);
    return module;
}
