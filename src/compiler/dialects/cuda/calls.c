/* calls.c: the calls that CUDA C has and C lacks. Ferry's header gives an overloaded function one version for each
 * type, named like `atomicAdd__float`. */
#include "c/diagnostic.h"
#include "c/lexer.h"
#include "c/parser.h"
#include "dialects/cuda/rewriter.h"
#include "ir/library.h"
#include "ir/tree.h"
#include "support/text.h"

#include <string.h>

static struct symbol *lookup(const struct parser *parser, const char *name)
{
    struct symbol *symbol = unit_lookup(parser->unit, name);
    return symbol && symbol->kind == SYMBOL_FUNCTION ? symbol : NULL;
}

static bool is_device_only(const struct symbol *function)
{
    return (function->spaces & (IS_KERNEL | FOR_DEVICE)) && !(function->spaces & FOR_HOST);
}

static const struct defaults *defaults_of(const struct rewriter *rewriter, const struct symbol *function)
{
    LIST_EACH(known, rewriter->defaults)
        if (known->function == function)
            return known;
    return NULL;
}

/* A default argument is written out at the call, where its names must still mean the same. */
static void check_default(struct parser *parser, const struct symbol *parameter)
{
    const char *text = parameter->default_argument;
    for (const struct token *token = lex("", text, strlen(text))->tokens; token->kind != TOKEN_END; token++) {
        const struct symbol *meant = token->kind == TOKEN_WORD ? unit_lookup(parser->unit, token->name->text) : NULL;
        if (meant && parser_lookup(parser, token) != meant)
            error_at(parser->previous, "a local '%s' hides the one in the default for '%s'; pass that argument",
                     meant->name, parameter->name);
    }
}

/* The closing parenthesis has just been consumed. */
static struct expr *complete_call(struct rewriter *rewriter, struct parser *parser, struct expr *callee,
                                  expr_list arguments)
{
    const struct symbol *function = callee->kind == EXPR_NAME ? callee->symbol : NULL;
    const struct defaults *defaults = defaults_of(rewriter, function);
    struct text added = {0};
    for (int i = arguments.count; defaults && i < defaults->parameters.count; i++) {
        const struct symbol *parameter = defaults->parameters.items[i];
        if (!parameter->default_argument)
            break;
        check_default(parser, parameter);
        text_format(&added, "%s%s", i ? ", " : "", parameter->default_argument);
        LIST_PUSH(arguments, build_unknown(parser->previous));
    }
    edit_before(rewriter->editor, parser->previous, text_string(&added));
    const struct function *caller = parser_function(parser);
    if (function && caller && !caller->symbol->spaces && is_device_only(function) && !(function->spaces & IS_KERNEL))
        error_at(callee->first, "'%s' is a __device__ function, and host code cannot call it",
                 callee->first->name->text);
    return build_call(callee, arguments);
}

/* ---- Overloads ---- */

static struct symbol *version_for(const struct parser *parser, const char *name, const struct type *type)
{
    static const char *const suffixes[TYPE_RECORD + 1] = {
        [TYPE_INT] = "int",     [TYPE_UINT] = "uint",     [TYPE_LONG] = "long",   [TYPE_ULONG] = "ulong",
        [TYPE_LLONG] = "llong", [TYPE_ULLONG] = "ullong", [TYPE_FLOAT] = "float", [TYPE_DOUBLE] = "double"};
    return suffixes[type->kind] ? lookup(parser, arena_format("%s__%s", name, suffixes[type->kind])) : NULL;
}

static bool has_versions(const struct parser *parser, const char *name)
{
    return version_for(parser, name, INT_TYPE) || version_for(parser, name, type_basic(TYPE_UINT));
}

/* What an atomic's pointer points to, what a warp exchanges, or else the arguments' common type. */
static const struct type *deciding_type(const char *name, expr_list arguments)
{
    const struct type *first = type_decayed(arguments.items[0]->type);
    const struct type *second = arguments.items[arguments.count > 1]->type;
    if (first->kind == TYPE_POINTER)
        return first->base;
    if (!type_is_arithmetic(first) || !type_is_arithmetic(second))
        return first;
    if (strstr(name, "_sync"))
        return type_promoted(second);
    return strstr(name, "shfl") ? type_promoted(first) : type_common(first, second);
}

/* The version for floats, if no argument that could be one is anything else. */
static struct symbol *float_version(const struct parser *parser, const struct symbol *function, expr_list arguments)
{
    struct symbol *narrow = lookup(parser, arena_format("%sf", function->name));
    if (!narrow || narrow->type->parameters.count != arguments.count ||
        function->type->parameters.count != arguments.count)
        return NULL;
    for (int i = 0; i < arguments.count; i++)
        if (function->type->parameters.items[i]->kind == TYPE_DOUBLE && arguments.items[i]->type->kind != TYPE_FLOAT)
            return NULL;
    return narrow;
}

static bool is_math(const struct symbol *function)
{
    return function && function->kind == SYMBOL_FUNCTION && function->token->file->is_system &&
           function->type->parameters.count && function->type->parameters.items[0]->kind == TYPE_DOUBLE;
}

/* A function that the program declares wins if its first parameter fits. */
static struct symbol *choose_version(struct parser *parser, const struct token *name, struct symbol *declared,
                                     expr_list arguments)
{
    const char *word = name->name->text;
    struct symbol *version = !arguments.count    ? NULL
                             : is_math(declared) ? float_version(parser, declared, arguments)
                                                 : version_for(parser, word, deciding_type(word, arguments));
    if (!version && !declared)
        parser_fail(parser, name, "'%s' has no version for these arguments", word);
    bool fits = version && declared && !is_math(declared) && declared->type->parameters.count &&
                type_compatible(declared->type->parameters.items[0], version->type->parameters.items[0]);
    bool differs = version && declared && declared->type->parameters.count != version->type->parameters.count;
    return !version || fits || differs ? declared : version;
}

static struct expr *parse_overloaded_call(struct rewriter *rewriter, struct parser *parser, struct symbol *declared)
{
    const struct token *name = parser_next(parser);
    expr_list arguments = parse_arguments(parser);
    struct symbol *version = choose_version(parser, name, declared, arguments);
    edit_replace(rewriter->editor, name, name, version->name);
    return complete_call(rewriter, parser, build_name(version, name), arguments);
}

/* `theirs` is the library's function of this name, or null. */
static struct expr *parse_own_function(struct rewriter *rewriter, struct parser *parser, struct symbol *own,
                                       struct symbol *theirs)
{
    const struct token *name = parser_next(parser);
    bool is_called = token_is(parser_peek(parser), "(");
    expr_list arguments = is_called ? parse_arguments(parser) : (expr_list){0};
    if (is_called && is_math(theirs))
        theirs = choose_version(parser, name, theirs, arguments);
    struct symbol *chosen = is_called && theirs && fits_better(theirs, own, arguments) ? theirs : own;
    edit_replace(rewriter->editor, name, name, chosen->name);
    return is_called ? complete_call(rewriter, parser, build_name(chosen, name), arguments) : build_name(chosen, name);
}

/* ---- Conversions ---- */

/* type ( arguments ). */
static struct expr *parse_conversion(struct rewriter *rewriter, struct parser *parser)
{
    const struct token *name = parser_peek(parser), *open = name + 1;
    const struct type *type = parse_specifiers(parser).type;
    expr_list arguments = parse_arguments(parser);
    const struct token *close = parser->previous;
    struct expr *value = expr_create(EXPR_VERBATIM, type, name);
    value->operands = arguments;
    if (arguments.count == 1 && type_is_scalar(type))
        value = build_conversion(arguments.items[0], type);
    spell_construction(rewriter, type, open, close, arguments);
    edit_before(rewriter->editor, name, "((");
    edit_after(rewriter->editor, name, ")");
    edit_after(rewriter->editor, close, ")");
    return value;
}

/* static_cast < type > ( expression ), and its kin */
static struct expr *parse_named_cast(struct rewriter *rewriter, struct parser *parser)
{
    const struct token *word = parser_next(parser);
    edit_replace(rewriter->editor, word, parser_expect(parser, "<"), "((");
    const struct type *type = parse_type_name(parser);
    const struct token *end = parser_expect(parser, ">");
    edit_replace(rewriter->editor, end, end, ")");
    parser_expect(parser, "(");
    struct expr *cast = expr_create(EXPR_CAST, type_unqualified(type), word);
    expr_add_operand(cast, build_decay(parse_expression(parser)));
    edit_after(rewriter->editor, parser_expect(parser, ")"), ")");
    return cast;
}

struct expr *parse_cuda_prefix(void *context, struct parser *parser)
{
    const struct token *first = parser_peek(parser);
    if (first->kind != TOKEN_WORD || first->file->is_system)
        return NULL;
    struct symbol *declared = parser_lookup(parser, first);
    bool is_called = token_is(first + 1, "(") && (!declared || declared->kind == SYMBOL_FUNCTION);
    struct expr *expr = NULL;
    if (token_is(first, "static_cast") || token_is(first, "reinterpret_cast") || token_is(first, "const_cast"))
        expr = parse_named_cast(context, parser);
    else if (cplusplus_is_conversion(parser, first))
        expr = parse_conversion(context, parser);
    else if ((!declared || declared->kind == SYMBOL_FUNCTION) && own_function_named(context, first))
        expr = parse_own_function(context, parser, own_function_named(context, first), declared);
    else if (is_called && (is_math(declared) || has_versions(parser, first->name->text)))
        expr = parse_overloaded_call(context, parser, declared);
    else if (is_called && !declared && token_is_identifier(first) && !is_builtin_name(first->name->text))
        error_at(first, "'%s' is not declared%s", first->name->text, scope_hint(parser, first, false));
    return expr ? parse_postfix_operators(parser, finish_expr(parser, expr, first)) : NULL;
}

/* ---- Launches ---- */

/* kernel <<< grid, block [, bytes [, stream]] >>> ( arguments ) becomes (configure(...), kernel)(arguments). */
static struct expr *parse_launch(struct rewriter *rewriter, struct parser *parser, struct expr *kernel)
{
    const struct token *open = parser_next(parser);
    parser_next(parser);
    if (kernel->kind == EXPR_NAME && kernel->symbol->kind == SYMBOL_FUNCTION && !(kernel->symbol->spaces & IS_KERNEL))
        error_at(kernel->first, "'%s' is not a __global__ function, so it cannot be launched", kernel->symbol->name);
    if (parser_function(parser) && (parser_function(parser)->symbol->spaces & (IS_KERNEL | FOR_DEVICE)))
        error_at(open, "a launch from device code is not supported; build this file with nvcc, and link its object");
    expr_list shape = {0};
    do
        LIST_PUSH(shape, parse_assignment(parser));
    while (parser_accept(parser, ","));
    if (shape.count < 2 || shape.count > 4 || !token_is(parser_peek(parser), ">>"))
        parser_fail(parser, open,
                    "a launch is written <<<grid, block, shared bytes, stream>>>; the last two may be left out");
    const struct token *close = parser_next(parser);
    const char *name = edited_tokens(rewriter->editor, kernel->first, kernel->last);
    edit_replace(rewriter->editor, kernel->first, open + 1, "(ferry_grid_configure(");
    const char *omitted = shape.count == 2 ? ", 0, 0" : shape.count == 3 ? ", 0" : "";
    edit_replace(rewriter->editor, close, parser_expect(parser, ">"), arena_format("%s), %s)", omitted, name));
    struct expr *call = complete_call(rewriter, parser, kernel, parse_arguments(parser));
    for (int i = 0; i < shape.count; i++)
        LIST_PUSH(call->operands, i < 2 ? build_conversion(shape.items[i], rewriter->dim3) : shape.items[i]);
    return call;
}

struct expr *parse_cuda_postfix(void *context, struct parser *parser, struct expr *callee)
{
    const struct token *next = parser_peek(parser);
    if (token_is(next, "<<") && token_is(next + 1, "<"))
        return parse_launch(context, parser, callee);
    if (!token_is(next, "(") || callee->kind != EXPR_NAME)
        return NULL;
    if (callee->symbol->spaces & IS_KERNEL)
        error_at(callee->first, "'%s' is a kernel, so a call of it needs <<<grid, block>>>", callee->symbol->name);
    return complete_call(context, parser, callee, parse_arguments(parser));
}
