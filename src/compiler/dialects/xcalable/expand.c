/* expand.c: the stage from start to end. */
#include "c/edits.h"
#include "dialects/xcalable/read.h"
#include "dialects/xcalable/spell.h"
#include "dialects/xcalable/xcalable.h"

#include <string.h>

extern const char embedded_abi_h[], embedded_cluster_h[], embedded_xcalable_inc[];

static bool is_xmp_pragma(const struct token *token)
{
    return token->kind == TOKEN_PRAGMA && token_is(token + 1, "xmp");
}

/* `]:[`, or `x:[` unless an attribute follows. An operand of `asm` may be named as in `:[x] "r"`. */
static bool is_cosubscript(const struct token *token)
{
    return token_is(token, ":") && token_is(token + 1, "[") && !token_is(token + 2, "[") &&
           (token_is(token - 1, "]") || token[-1].kind == TOKEN_WORD);
}

/* Whether the brackets that open here hold a colon that belongs to no '?'. */
static bool opens_section(const struct token *token)
{
    if (!token_is(token, "[") || token_is(token + 1, "[") || token_is(token - 1, "["))
        return false;
    int depth = 0, choices = 0;
    for (token++; token->kind != TOKEN_END && depth >= 0; token++) {
        depth += token_is(token, "[") + token_is(token, "(") - token_is(token, "]") - token_is(token, ")");
        choices += depth == 0 ? token_is(token, "?") - token_is(token, ":") : 0;
        if (choices < 0)
            return true;
    }
    return false;
}

static bool is_cluster_syntax(const struct token *token)
{
    return is_xmp_pragma(token) || is_cosubscript(token);
}

static bool is_offload_syntax(const struct token *token)
{
    return token->kind == TOKEN_PRAGMA ? token_is(token + 1, "offload") || token_is(token + 1, "offload_attribute")
                                       : token_is(token, "__ferry_device__") || token_is(token, "__ferry_shared__");
}

static bool has_token(const struct token *token, const struct token *last, bool (*matches)(const struct token *))
{
    for (; token->kind != TOKEN_END && (!last || token <= last); token++) {
        if ((token->kind == TOKEN_PRAGMA || !token->file->is_system) && matches(token))
            return true;
        if (token->kind == TOKEN_PRAGMA)
            token = pragma_end(token);
    }
    return false;
}

bool has_xcalable(const struct source *source)
{
    return has_token(source->tokens, NULL, is_cluster_syntax) || has_token(source->tokens, NULL, opens_section);
}

/* Directives between a function's parameters and its body mean the same at the start of the body. */
static const struct source *with_directives_in_bodies(const struct source *source)
{
    struct text out = {0};
    const char *copied = source->text;
    int depth = 0;
    for (const struct token *token = source->tokens; token->kind != TOKEN_END; token++) {
        const struct token *brace = token;
        while (depth == 0 && is_xmp_pragma(brace))
            brace = pragma_end(brace) + 1;
        if (brace != token && token_is(brace, "{") && token != source->tokens) {
            const char *end = token[-1].text + token[-1].length;
            text_format(&out, "%.*s{%.*s", (int)(end - copied), copied, (int)(brace->text - end), end);
            copied = brace->text + brace->length;
            token = brace;
        }
        depth += token_is(token, "{") - token_is(token, "}");
    }
    if (!out.length)
        return source;
    text_add(&out, copied);
    return lex(source->path, out.data, out.length);
}

static void read_functions(struct expander *x)
{
    LIST(struct function *) functions = {0};
    LIST_EACH(declaration, x->unit->declarations) {
        struct function *function = declaration->symbol->function;
        if (!function || function->body || function->last->file->is_system ||
            !(x->uses_cluster || has_token(function->open_brace, function->last, opens_section)))
            continue;
        parse_function_body(x->unit, function);
        LIST_PUSH(functions, function);
    }
    LIST_EACH(function, functions)
        mark_function(x, *function);
}

/* MPI runs before `main`, so the program's own calls must not start or stop it. */
static void rename_mpi_calls(struct expander *x)
{
    static const char *const names[][2] = {{"MPI_Init", "ferry_mpi_init"},
                                           {"MPI_Init_thread", "ferry_mpi_init_thread"},
                                           {"MPI_Finalize", "ferry_mpi_finalize"}};
    for (const struct token *token = x->source->tokens; token->kind != TOKEN_END; token++)
        for (int i = 0; i < COUNT_OF(names) && token->kind == TOKEN_WORD; i++)
            if (token_is(token, names[i][0]))
                replace_tokens(x, token, token, names[i][1]);
}

static bool return_zero(struct stmt *stmt, void *x)
{
    if (stmt->kind == STMT_RETURN && !stmt->expr)
        replace_tokens(x, stmt->first, stmt->first, "return 0");
    return true;
}

/* `void main` leaves any exit status, and a launcher takes all but 0 for a failure of the job. */
static void give_main_a_status(struct expander *x)
{
    const struct symbol *entry = unit_lookup(x->unit, "main");
    if (!entry || !entry->function || !entry->function->body || entry->type->base->kind != TYPE_VOID)
        return;
    LIST_EACH(declaration, x->unit->declarations)
        if (declaration->symbol == entry && token_is(declaration->name - 1, "void"))
            replace_tokens(x, declaration->name - 1, declaration->name - 1, "int");
    visit_stmt(entry->function->body, &(struct visitor){.stmt = return_zero, .context = x});
    replace_tokens(x, entry->function->last, entry->function->last, "return 0; }");
}

static void add_header(struct text *out, const char *name, const char *text)
{
    text_format(out, "\n# 1 \"<ferry/%s>\" 3\n", name);
    for (size_t length; *text; text += length + (text[length] == '\n')) {
        length = strcspn(text, "\n");
        text_format(out, "%.*s\n", *text == '#' ? 0 : (int)length, text);
    }
}

static const struct source *assemble(struct expander *x, const char *program, const char *setup)
{
    const struct source *source = x->source;
    struct text out = {0};
    text_append(&out, source->text, (size_t)(source->tokens->text - source->text));
    add_header(&out, "abi.h", embedded_abi_h);
    add_header(&out, "cluster.h", embedded_cluster_h);
    add_header(&out, "xcalable.inc", embedded_xcalable_inc);
    if (x->site_count)
        text_format(&out, "static const ferry_site ferry_xmp_sites[] " UNUSED " = {\n%s};\n", text_string(&x->sites));
    text_format(&out, "%s%s%s\n", text_string(&x->globals), program, setup);
    return lex(source->path, out.data, out.length);
}

const struct source *expand_xcalable(const struct source *source, const struct options *options)
{
    source = with_directives_in_bodies(source);
    const struct token *end = source->tokens;
    while (end->kind != TOKEN_END)
        end++;
    struct expander x = {.source = source,
                         .options = options,
                         .editor = editor_create(source),
                         .places = arena_allocate((size_t)(end - source->tokens + 1) * sizeof(struct place)),
                         .offloads = has_token(source->tokens, NULL, is_offload_syntax),
                         .uses_cluster = has_token(source->tokens, NULL, is_cluster_syntax)};
    int errors = error_count();
    struct parser_hooks hooks = xcalable_hooks(&x);
    x.unit = parse_unit(source, &hooks);
    read_functions(&x);
    if (error_count() > errors)
        return NULL;
    rewrite_declarators(&x);
    if (x.uses_cluster) {
        rename_mpi_calls(&x);
        give_main_a_status(&x);
    }
    const char *program = copy_lines(&x, source->tokens, end - 1), *setup = x.uses_cluster ? spell_setup(&x) : "";
    return error_count() > errors ? NULL : assemble(&x, program, setup);
}
