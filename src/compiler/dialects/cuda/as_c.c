/* as_c.c: rewrites CUDA C as C. The unit is parsed as C++ only to learn which tokens must change.
 * The body of a kernel or a device function stays in an `if` that never holds, so that the host compiler checks it.
 * Called on the host, a kernel then launches itself with the configuration that was given last. */
#include "c/diagnostic.h"
#include "c/lexer.h"
#include "c/parser.h"
#include "dialects/cuda/cuda.h"
#include "dialects/cuda/rewriter.h"
#include "ir/tree.h"
#include "support/text.h"

#include <string.h>

void reject_cplusplus(void *rewriter, const struct token *at, const char *what)
{
    error_at(at, "%s is C++, which needs clang; install " CLANG_PACKAGES ", and build Ferry again", what);
    longjmp(((struct rewriter *)rewriter)->rejection, 1);
}

/* ---- What single tokens show ---- */

/* In place of a header of C++ stands `#pragma ferry_cplusplus NAME`. The marker after it leads back to the user. */
static void reject_header(struct rewriter *rewriter, const struct token *pragma)
{
    struct line_marker marker = {0};
    const char *at = pragma->text;
    while ((at = strstr(at + 1, "\n#")) && !(scan_line_marker(at + 2, &marker) && marker.returns))
        continue;
    struct token *place = arena_allocate(2 * sizeof *place);
    place[1] = *pragma;
    place[1].line = marker.line - 1;
    place[1].file = NEW(struct source_file, .name = at ? line_marker_name(&marker) : pragma->file->name);
    reject_cplusplus(rewriter, &place[1], arena_format("<%.*s>", pragma[2].length - 2, pragma[2].text + 1));
}

static bool is_cplusplus_word(const struct token *token)
{
    static const char *const words[] = {"template", "typename", "class",    "namespace", "using",  "new",
                                        "delete",   "operator", "try",      "throw",     "public", "private",
                                        "virtual",  "friend",   "decltype", "this"};
    for (int i = 0; i < COUNT_OF(words); i++)
        if (token_is(token, words[i]))
            return true;
    return false;
}

static bool is_scope_operator(const struct token *token)
{
    return token->kind == TOKEN_WORD && token_is(token + 1, ":") && token_is(token + 2, ":") &&
           token[1].text + 1 == token[2].text && token[3].kind == TOKEN_WORD;
}

static const struct token *read_pragma(struct rewriter *rewriter, const struct token *pragma)
{
    const struct token *end = pragma;
    while (end->kind != TOKEN_PRAGMA_END)
        end++;
    if (token_is(pragma + 1, "ferry_cplusplus") && pragma[2].kind == TOKEN_STRING)
        reject_header(rewriter, pragma);
    if (token_is(pragma + 1, "unroll") || token_is(pragma + 1, "nounroll"))
        edit_replace(rewriter->editor, pragma, end, "");
    return end;
}

/* In C++ an empty struct has one byte, and in GNU C none. */
static void fill_empty_record(struct rewriter *rewriter, const struct token *keyword)
{
    const struct token *token = keyword + 1;
    while (token->kind == TOKEN_WORD && token->name->keyword == KEYWORD_ATTRIBUTE)
        token = after_brackets(token + 1);
    token += token_is_identifier(token);
    if (token_is(token, "{") && token_is(token + 1, "}"))
        edit_after(rewriter->editor, token, " char ferry_empty; ");
}

static void read_tokens(struct rewriter *rewriter)
{
    for (const struct token *token = rewriter->source->tokens; token->kind != TOKEN_END; token++) {
        if (!strcmp(token->file->name, LOWERED_FILE))
            return;
        if (token->kind == TOKEN_PRAGMA)
            token = read_pragma(rewriter, token);
        else if (token->file->is_system)
            continue;
        else if (is_cplusplus_word(token))
            reject_cplusplus(rewriter, token, arena_format("'%s'", token->name->text));
        else if (is_scope_operator(token))
            reject_cplusplus(rewriter, token, arena_format("'%s::%s'", token->name->text, token[3].name->text));
        else if (token_is(token, "[") && token_is(token - 1, "="))
            reject_cplusplus(rewriter, token, "a lambda");
        else if (token_is(token, "struct") || token_is(token, "union"))
            fill_empty_record(rewriter, token);
    }
}

/* ---- Declarations ---- */

static void respell(void *rewriter, const struct token *first, const struct token *last, const char *text)
{
    edit_replace(((struct rewriter *)rewriter)->editor, first, last, text);
}

void spell_construction(struct rewriter *rewriter, const struct type *type, const struct token *open,
                        const struct token *close, expr_list arguments)
{
    static const char *const rests[] = {"1, 1, 1}", ", 1, 1}", ", 1}", "}"};
    int count = arguments.count;
    if (count > (is_dim3(type) ? 3 : 1))
        reject_cplusplus(rewriter, open, "this constructor");
    bool is_empty_record = !count && type->kind == TYPE_RECORD && !is_dim3(type);
    bool copies = !is_dim3(type) || (count == 1 && is_dim3(arguments.items[0]->type));
    if (is_empty_record) {
        edit_replace(rewriter->editor, open, close, arena_format("{%s}", default_extents(type)));
        return;
    }
    edit_replace(rewriter->editor, open, open, copies ? "(" : "{");
    edit_replace(rewriter->editor, close, close, !copies ? rests[count] : count ? ")" : "0)");
}

static void rewrite_construction(struct rewriter *rewriter, struct parser *parser, const struct type *type)
{
    const struct token *open = parser_next(parser);
    const char *close = token_is(open, "(") ? ")" : "}";
    expr_list arguments = {0};
    while (!token_is(parser_peek(parser), close) && (!arguments.count || parser_accept(parser, ",")))
        LIST_PUSH(arguments, parse_assignment(parser));
    spell_construction(rewriter, type, open, parser_expect(parser, close), arguments);
}

/* name ( arguments ) | name { arguments } | name = { arguments } | name */
static void rewrite_initializer(struct rewriter *rewriter, struct parser *parser, const struct symbol *variable)
{
    const struct token *next = parser_peek(parser);
    bool has_extents = is_dim3(variable->type);
    if (has_extents && token_is(next, "=") && token_is(next + 1, "{") && !token_is(next + 2, ".")) {
        parser_next(parser);
        rewrite_construction(rewriter, parser, variable->type);
    } else if (token_is(next, "(") || (token_is(next, "{") && has_extents)) {
        rewrite_construction(rewriter, parser, variable->type);
        edit_before(rewriter->editor, next, " = ");
    } else if (token_is(next, "{")) {
        complete_extents(rewriter, variable->type, parse_initializer(parser, variable->type), next);
        edit_before(rewriter->editor, next, " = ");
    } else if (!token_is(next, "=") && variable->is_defined && !(variable->spaces & FOR_BLOCK) &&
               *default_extents(variable->type)) {
        edit_before(rewriter->editor, next, arena_format(" = {%s}", default_extents(variable->type)));
    }
}

static bool spells(const struct token *first, const struct token *end, const char *word)
{
    while (first < end && !token_is(first, word))
        first++;
    return first < end;
}

/* In C++, several units may define one inline function or one constant. */
static bool needs_static(const struct token *first, const struct symbol *symbol)
{
    bool is_constant = symbol->kind == SYMBOL_VARIABLE && symbol->is_defined &&
                       (innermost_element(symbol->type)->qualifiers & QUALIFIER_CONST);
    return (is_constant || symbol->is_inline) && symbol->linkage == LINKAGE_EXTERNAL && symbol->token >= first &&
           !spells(first, symbol->token, "=") && !spells(first, symbol->token, "extern") &&
           first[-1].kind != TOKEN_STRING;
}

/* Keywords of C++ that the parser knows, and that the host compiler may not. */
static void respell_specifiers(struct rewriter *rewriter, const struct token *first, const struct symbol *symbol)
{
    for (const struct token *token = first; token->kind == TOKEN_WORD; token++)
        if (token_is(token, "auto"))
            edit_replace(rewriter->editor, token, token, "__auto_type");
        else if (token_is(token, "constexpr"))
            edit_replace(rewriter->editor, token, token, symbol->kind == SYMBOL_FUNCTION ? "" : "const");
}

static void note_defaults(struct rewriter *rewriter, const struct symbol *function, symbol_list parameters)
{
    if (parameters.count && parameters.items[parameters.count - 1]->default_argument)
        LIST_PUSH(rewriter->defaults, (struct defaults){function, parameters});
}

static void declared(void *context, struct parser *parser, const struct token *first, struct symbol *symbol,
                     symbol_list parameters)
{
    struct rewriter *rewriter = context;
    const struct token *next = parser_peek(parser);
    note_defaults(rewriter, symbol, parameters);
    if (!rewriter->dim3 && symbol->kind == SYMBOL_TYPEDEF && symbol->type->record && !strcmp(symbol->name, "dim3")) {
        rewriter->dim3 = symbol->type;
        symbol->type->record->takes_integer = true;
    }
    if (next->file->is_system)
        return;
    if (symbol->kind == SYMBOL_FUNCTION)
        note_own_function(rewriter, parser, first, symbol);
    respell_specifiers(rewriter, first, symbol);
    if (needs_static(first, symbol)) {
        edit_before(rewriter->editor, first, "static __attribute__((unused)) ");
        symbol->linkage = LINKAGE_INTERNAL;
    }
    if (symbol->spaces & IS_MANAGED)
        edit_before(rewriter->editor, next, " __attribute__((__ferry_shared__))");
    if (symbol->kind == SYMBOL_VARIABLE && !spells(first, next, "auto"))
        rewrite_initializer(rewriter, parser, symbol);
    if (symbol->has_static_storage)
        symbols_add(&rewriter->statics, symbol);
}

/* ---- Conversions that only C++ makes ---- */

static bool is_void_pointer_pointer(const struct type *type)
{
    return type->kind == TYPE_POINTER && type->base->kind == TYPE_POINTER && type->base->base->kind == TYPE_VOID;
}

static bool spell_conversions(struct expr *expr, void *context)
{
    struct rewriter *rewriter = context;
    if (expr->kind == EXPR_COMPOUND)
        complete_extents(rewriter, expr->type, expr->initializer, expr->first);
    if (expr->kind != EXPR_CAST)
        return true;
    struct expr *value = expr->operands.items[0];
    visit_expr(value, &(struct visitor){.expr = spell_conversions, .context = rewriter});
    if (expr->is_implicit && is_dim3(expr->type) && type_is_arithmetic(value->type)) {
        edit_before(rewriter->editor, value->first, "((struct dim3){(");
        edit_after(rewriter->editor, value->last, "), 1, 1})");
    } else if (expr->is_implicit && is_void_pointer_pointer(expr->type) && value->type->kind == TYPE_POINTER &&
               value->type->base->kind == TYPE_POINTER) {
        edit_before(rewriter->editor, value->first, "(void **)(");
        edit_after(rewriter->editor, value->last, ")");
    }
    return false;
}

/* Where __auto_type would give int, and C++ something narrower, the type is written out. */
static void narrow_auto(struct rewriter *rewriter, const struct symbol *variable, const struct initializer *initializer)
{
    const struct token *word = variable->token - 1 - token_is(variable->token - 1, "const");
    if (!initializer || !initializer->value || !token_is(word, "auto"))
        return;
    enum type_kind kind = cplusplus_type(initializer->value)->kind;
    if (kind != initializer->value->type->kind)
        edit_replace(rewriter->editor, word, word, type_basic_spelling(kind));
}

static bool check_declaration(struct stmt *stmt, void *rewriter)
{
    if (stmt->kind == STMT_DECLARATION) {
        narrow_auto(rewriter, stmt->symbol, stmt->initializer);
        complete_extents(rewriter, stmt->symbol->type, stmt->initializer, stmt->symbol->token);
    }
    return true;
}

/* ---- Functions ---- */

static void make_stub(struct rewriter *rewriter, const struct function *kernel)
{
    const char *name = kernel->symbol->name;
    struct text launch = {0};
    if (kernel->symbol->type->base->kind != TYPE_VOID || kernel->symbol->type->is_variadic)
        error_at(kernel->symbol->token, "a kernel returns void, and has a fixed number of parameters");
    LIST_EACH(parameter, kernel->parameters) {
        if (!strncmp((*parameter)->name, "ferry_unnamed", strlen("ferry_unnamed")))
            edit_after(rewriter->editor, (*parameter)->token, arena_format(" %s", (*parameter)->name));
        text_format(&launch, "(void *)&%s, ", (*parameter)->name);
    }
    const struct token *first = kernel->first - (kernel->first[-1].kind == TOKEN_STRING ? 2 : 0);
    edit_before(rewriter->editor, first, arena_format("static void ferry_start_%s(void **); ", name));
    edit_after(rewriter->editor, kernel->last,
               arena_format(" ferry_start_%s((void *[]){%s0}); }", name, text_string(&launch)));
}

static void rewrite_function(struct rewriter *rewriter, struct unit *unit, struct function *function)
{
    unsigned spaces = function->symbol->spaces;
    visit_stmt(parse_function_body(unit, function), &(struct visitor){check_declaration, spell_conversions, rewriter});
    if (!(spaces & (IS_KERNEL | FOR_DEVICE)) || (spaces & FOR_HOST))
        return;
    edit_before(rewriter->editor, function->open_brace, "{ if (" DEVICE_CODE_MARK ") ");
    if (spaces & IS_KERNEL)
        make_stub(rewriter, function);
    else
        edit_after(rewriter->editor, function->last,
                   arena_format(" ferry_grid_misplaced(%s); }", text_quoted(title_of(function->symbol))));
}

/* Its name in its last declaration. */
static const struct token *definition_of(const struct unit *unit, const struct symbol *variable)
{
    const struct token *name = variable->token;
    LIST_EACH(declaration, unit->declarations)
        if (declaration->symbol == variable && !token_is(declaration->name + 1, ";"))
            name = declaration->name;
    return name;
}

static struct unit *parse_as_cuda(struct rewriter *rewriter)
{
    static const struct cplusplus_hooks cplusplus = {respell, declared, reject_cplusplus};
    return parse_unit(rewriter->source, &(struct parser_hooks){.context = rewriter,
                                                               .prefix = parse_cuda_prefix,
                                                               .postfix = parse_cuda_postfix,
                                                               .cplusplus = &cplusplus});
}

struct unit *parse_cuda_header(const struct source *source)
{
    return parse_as_cuda(NEW(struct rewriter, .source = source, .editor = editor_create(source)));
}

static void rewrite_unit(struct rewriter *rewriter)
{
    read_tokens(rewriter);
    struct unit *unit = parse_as_cuda(rewriter);
    LIST_EACH(declaration, unit->declarations) {
        struct function *function = declaration->symbol->function;
        if (function && !function->body && !function->open_brace->file->is_system)
            rewrite_function(rewriter, unit, function);
    }
    LIST_EACH(variable, rewriter->statics) {
        narrow_auto(rewriter, *variable, (*variable)->initializer);
        complete_extents(rewriter, (*variable)->type, (*variable)->initializer, definition_of(unit, *variable));
        visit_initializer((*variable)->initializer, &(struct visitor){.expr = spell_conversions, .context = rewriter});
    }
}

const struct source *cuda_as_c(const struct source *source)
{
    source = with_own_functions_renamed(source);
    struct rewriter *rewriter = NEW(struct rewriter, .source = source, .editor = editor_create(source));
    const int errors = error_count();
    if (setjmp(rewriter->rejection) == 0)
        rewrite_unit(rewriter);
    return error_count() == errors ? edited_source(rewriter->editor) : NULL;
}
