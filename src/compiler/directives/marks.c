/* marks.c: which file-scope declarations are marked for the device or as shared, by an attribute that cilk.c has left
 * or by `#pragma offload_attribute`. A mark of sharing binds as `const` does. */
#include "directives/marks.h"
#include "c/diagnostic.h"
#include "c/edits.h"
#include "c/lexer.h"
#include "directives/reader.h"
#include "ir/tree.h"

#include <string.h>

enum { MARK_DEVICE = 1, MARK_SHARED = 2 };

/* One declaration, as far as it has been read. */
struct progress {
    unsigned of_specifiers, of_object, anywhere;
    bool in_declarator;
    const struct declaration *declared;
};

struct mark_scan {
    struct reader *reader;
    const struct declaration *next, *end;
    unsigned of_range;
    LIST(unsigned) pushed;
    symbol_list shared_types;
    struct progress at;
};

static unsigned mark_of(const struct token *token)
{
    return token_is(token, DEVICE_MARK) ? MARK_DEVICE : token_is(token, SHARED_MARK) ? MARK_SHARED : 0;
}

static bool holds_word(const struct token *pragma, const char *word)
{
    for (const struct token *token = pragma; token->kind != TOKEN_PRAGMA_END; token++)
        if (token_is(token, word))
            return true;
    return false;
}

/* '(' 'pop' ')' | '(' ['push' ','] ('target' '(' ('mic' | 'none') ')' | '_Cilk_shared') ')' */
static void obey_range(struct mark_scan *scan, const struct token *pragma)
{
    if (holds_word(pragma, "pop")) {
        if (scan->pushed.count)
            scan->of_range = scan->pushed.items[--scan->pushed.count];
        else
            error_at(pragma + 1, "this 'pop' has no matching 'push'");
        return;
    }
    if (holds_word(pragma, "push"))
        LIST_PUSH(scan->pushed, scan->of_range);
    scan->of_range = holds_word(pragma, "_Cilk_shared")                       ? MARK_SHARED
                     : holds_word(pragma, "mic") || holds_word(pragma, "MIC") ? MARK_DEVICE
                                                                              : 0;
    if (!scan->of_range && !holds_word(pragma, "none"))
        error_at(pragma + 1, "'offload_attribute' takes 'target(mic)', 'target(none)', '_Cilk_shared' or 'pop'");
}

/* Steps over the tokens before `end`, for their pragmas' sake. */
static const struct token *pass_to(struct mark_scan *scan, const struct token *token, const struct token *end)
{
    for (; token < end; token++)
        if (token->kind == TOKEN_PRAGMA && token_is(token + 1, "offload_attribute"))
            obey_range(scan, token);
    return end;
}

static void share_variable(struct module *module, struct symbol *variable, const struct token *at)
{
    if (variable->is_thread_local)
        error_at(at, "'%s' is thread-local, so it cannot be shared", variable->name);
    facts_of(variable)->is_shared = true;
    facts_of(variable)->host_spelling =
        arena_format("(*(__typeof__(%s) *)ferry_shared_variable_%s)", variable->name, variable->name);
    symbols_add(&module->shared_variables, variable);
}

static void offload_function(struct module *module, struct symbol *function)
{
    facts_of(function)->is_offloaded = true;
    symbols_add(&module->exports, function);
}

static void end_declarator(struct mark_scan *scan)
{
    const struct declaration *declared = scan->at.declared;
    scan->at.declared = NULL;
    if (!declared)
        return;
    struct module *module = scan->reader->module;
    struct symbol *symbol = declared->symbol;
    unsigned of_range = declared->name->file->is_system ? 0 : scan->of_range;
    unsigned marks = scan->at.of_object | (scan->at.anywhere & MARK_DEVICE);
    marks = marks ? marks : of_range;
    if (symbol->kind == SYMBOL_TYPEDEF && (scan->at.of_object & MARK_SHARED))
        symbols_add(&scan->shared_types, symbol);
    else if (symbol->kind == SYMBOL_FUNCTION && (marks || scan->at.anywhere) && strcmp(symbol->name, "main") != 0)
        offload_function(module, symbol);
    else if (symbol->kind == SYMBOL_VARIABLE && (marks & MARK_SHARED))
        share_variable(module, symbol, declared->name);
    else if (symbol->kind == SYMBOL_VARIABLE && marks && !symbol->is_thread_local)
        keep_on_devices(module, symbol);
    if (symbol->facts && symbol->facts->is_shared && symbol->facts->is_resident)
        error_at(declared->name, "'%s' cannot be shared and also have a copy on each device", symbol->name);
}

static void add_marks(struct progress *at, unsigned marks)
{
    at->of_object |= marks;
    at->anywhere |= marks;
    at->of_specifiers |= at->in_declarator ? 0 : marks;
}

static bool names_shared_type(const struct mark_scan *scan, const struct token *token)
{
    LIST_EACH(type, scan->shared_types)
        if (token_is(token, (*type)->name))
            return true;
    return false;
}

static const struct token *scan_name(struct mark_scan *scan, const struct token *name)
{
    scan->at.declared = scan->next++;
    scan->at.in_declarator = true;
    const struct function *function = scan->at.declared->symbol->function;
    if (!function || name < function->first || name > function->open_brace)
        return name + 1;
    for (const struct token *token = name; token < function->open_brace; token++)
        add_marks(&scan->at, mark_of(token) & MARK_DEVICE);
    end_declarator(scan);
    scan->at = (struct progress){0};
    return pass_to(scan, name, function->last + 1);
}

static const struct token *scan_token_at(struct mark_scan *scan, const struct token *token)
{
    struct progress *at = &scan->at;
    int keyword = token->kind == TOKEN_WORD ? token->name->keyword : KEYWORD_NONE;
    if (scan->next < scan->end && token == scan->next->name)
        return scan_name(scan, token);
    if (keyword == KEYWORD_ATTRIBUTE) {
        const struct token *end = after_brackets(token + 1);
        for (; token < end; token++)
            add_marks(at, mark_of(token));
        return end;
    }
    if (keyword == KEYWORD_TYPEOF || keyword == KEYWORD_ALIGNAS || keyword == KEYWORD_STRUCT ||
        keyword == KEYWORD_UNION)
        return token[1].kind == TOKEN_WORD && token[1].name->keyword ? token + 1
                                                                     : pass_to(scan, token, after_brackets(token + 1));
    if (token_is(token, "{") || token_is(token, "[") || (at->declared && token_is(token, "(")))
        return pass_to(scan, token, after_brackets(token));
    if (token_is(token, "*") && !at->declared) {
        at->of_object = 0;
        at->in_declarator = true;
    } else if (token_is(token, ",") || token_is(token, ";")) {
        end_declarator(scan);
        unsigned kept = token_is(token, ",") ? at->of_specifiers : 0;
        *at = (struct progress){kept, kept, kept, token_is(token, ","), NULL};
    } else if (!at->in_declarator && names_shared_type(scan, token)) {
        add_marks(at, MARK_SHARED);
    }
    return token + 1;
}

/* The host compiler sees no mark, nor an attribute that holds nothing else. */
static bool hide_marks(struct module *module)
{
    bool has_any = false;
    for (const struct token *token = module->unit->source->tokens; token->kind != TOKEN_END; token++) {
        has_any |= mark_of(token) || (token->kind == TOKEN_PRAGMA && is_offload_pragma(token));
        if (!mark_of(token))
            continue;
        bool is_alone = token_is(token - 1, "(") && token_is(token - 2, "(") && token_is(token + 1, ")");
        for (int i = is_alone ? -3 : 0; i <= (is_alone ? 2 : 0); i++)
            edit_replace(module->editor, token + i, token + i, " ");
    }
    return has_any;
}

void apply_marks(struct reader *reader)
{
    struct module *module = reader->module;
    module->uses_requests = hide_marks(module);
    const struct unit *unit = module->unit;
    struct mark_scan scan = {.reader = reader, .next = unit->declarations.items};
    scan.end = scan.next ? scan.next + unit->declarations.count : NULL;
    const struct token *token = unit->source->tokens;
    while (module->uses_requests && token->kind != TOKEN_END) {
        while (scan.next < scan.end && scan.next->name < token)
            scan.next++;
        const struct token *end = token;
        while (token->kind == TOKEN_PRAGMA && end->kind != TOKEN_PRAGMA_END)
            end++;
        token = end > token ? pass_to(&scan, token, end + 1) : scan_token_at(&scan, token);
    }
}

void keep_on_devices(struct module *module, struct symbol *variable)
{
    facts_of(variable)->is_resident = true;
    if (variable->is_defined)
        symbols_add(&module->globals, variable);
}
