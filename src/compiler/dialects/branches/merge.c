/* merge.c: puts the device's branches into the host's source. Code that both sides run gets both forms:
 *
 *     int side(void) {                      int side(void) {
 *     #ifdef __MIC__                            if (!omp_is_initial_device()) {
 *         return 2;                                 return 2;
 *     #else                      becomes        } else {
 *         return 1;                                 return 1;
 *     #endif                                    }
 *     }                                     }
 *
 * What only a device has, such as a kernel, takes the device's form. A type or a constant that differs gets a second
 * definition under another name, which device code uses. The result is parsed on trial, and merged again without the
 * branches in which errors stood. */
#include "c/diagnostic.h"
#include "c/edits.h"
#include "c/lexer.h"
#include "c/parser.h"
#include "dialects/branches/branches.h"
#include "dialects/branches/diff.h"
#include "dialects/cilk/cilk.h"
#include "dialects/cuda/cuda.h"
#include "dialects/statements.h"
#include "directives/directive.h"

#include <string.h>

struct merger {
    const struct source *host;
    bool is_cuda;
    item_list host_items, device_items;
    token_list errors; /* of all trials */

    /* Of the present attempt. */
    struct editor *editor;
    name_list renamed, dropped;
    token_list refusals; /* what kept a branch of the device's out */
};

static struct token_range body_of(const struct item *function)
{
    return (struct token_range){function->body, function->tokens.end};
}

static bool mentions_any(struct token_range range, name_list names)
{
    for (const struct token *token = range.first; token < range.end; token++)
        if (token->name && names_include(names, token->name))
            return true;
    return false;
}

/* ---- What cannot be built ---- */

static bool is_machine_specific(const struct token *token)
{
    const char *word = token->kind == TOKEN_WORD && !token->file->is_system ? token->name->text : "";
    bool is_statement = token_is(token - 1, ";") || token_is(token - 1, "{") || token_is(token - 1, "}") ||
                        token_is(token - 1, "else") || token_is(token - 1, ")");
    if (*word && token->name->keyword == KEYWORD_ASM)
        return is_statement;
    return (!strncmp(word, "_mm_", 4) && !word_listed("_mm_malloc _mm_free", word)) || !strncmp(word, "_mm512_", 7) ||
           !strncmp(word, "__m512", 6) || !strncmp(word, "__mmask", 7);
}

static bool had_error(const struct merger *m, const struct token *token)
{
    LIST_EACH(error, m->errors)
        if ((*error)->line == token->line && !strcmp((*error)->file->name, token->file->name))
            return true;
    return false;
}

static const struct token *find_obstacle(const struct merger *m, struct token_range code)
{
    for (const struct token *token = code.first; token < code.end; token++)
        if (is_machine_specific(token) || had_error(m, token) ||
            (token->name && names_include(m->dropped, token->name)))
            return token;
    return NULL;
}

/* ---- The device's text ---- */

static name_list labels_of(struct token_range code)
{
    name_list labels = {0};
    for (const struct token *token = code.first + 1; token < code.end; token++)
        if (token_is(token, ":") && token_is_identifier(token - 1) && may_start_statement(token - 1))
            LIST_PUSH(labels, token[-1].name);
    return labels;
}

static bool needs_new_name(const struct merger *m, const struct token *token, name_list labels)
{
    if (token->kind != TOKEN_WORD)
        return false;
    if (token_is(token - 1, "goto") || (token_is(token + 1, ":") && may_start_statement(token)))
        return names_include(labels, token->name);
    return names_include(m->renamed, token->name) && !token_is(token - 1, ".") && !token_is(token - 1, "->");
}

static void add_device_text(const struct merger *m, struct text *out, struct token_range code, name_list labels)
{
    for (const struct token *token = code.first; token < code.end; token++) {
        if (token == code.first || token->file != token[-1].file || token->line != token[-1].line ||
            token->kind == TOKEN_PRAGMA || token[-1].kind == TOKEN_PRAGMA_END) {
            text_add(out, "\n");
            put_marker(out, token, false);
        } else if (token[-1].text + token[-1].length < token->text) {
            text_add(out, " ");
        }
        text_format(out, "%s%.*s", needs_new_name(m, token, labels) ? "ferry_device_side_" : "", token->length,
                    token->text);
    }
}

static const char *resuming_at(struct text *text, const struct token *token)
{
    text_add(text, "\n");
    put_marker(text, token, false);
    return text->data;
}

static void add_words(name_list *words, struct token_range code)
{
    for (const struct token *token = code.first; token < code.end; token++)
        if (token_is_identifier(token))
            LIST_PUSH(*words, token->name);
}

/* A Phi's branches agree on such things as a vector's length. So if one is given up, so are those that share a name
 * with it, or with a loop's header. In CUDA, each conditional stands alone. */
static name_list words_tied_to_refusals(const struct merger *m, struct token_range host, hunk_list hunks)
{
    name_list words = {0};
    LIST_EACH(hunk, m->is_cuda ? (hunk_list){0} : hunks)
        if (find_obstacle(m, hunk->device)) {
            add_words(&words, hunk->host);
            add_words(&words, hunk->device);
        }
    for (const struct token *token = host.first; words.count && token < host.end; token++)
        if (token_is(token, "for") || token_is(token, "while"))
            add_words(&words, (struct token_range){token, after_brackets(token + 1)});
    return words;
}

/* False if device code stays as the host has it. */
static bool write_device_form(struct merger *m, struct token_range host, struct token_range device, struct text *out)
{
    if (same_tokens(host, device) && !mentions_any(device, m->renamed))
        return false;
    hunk_list hunks = diff_lines(host, device);
    name_list labels = labels_of(device), tied = words_tied_to_refusals(m, host, hunks);
    LIST_EACH(label, labels_of(host))
        LIST_PUSH(labels, *label);
    int earlier_refusals = m->refusals.count;
    LIST_EACH(hunk, hunks) {
        const struct token *obstacle = find_obstacle(m, hunk->device);
        if (obstacle && (!hunk->differs || (tied.count && mentions_any(device, m->renamed)))) {
            m->refusals.count = earlier_refusals;
            LIST_PUSH(m->refusals, obstacle);
            return false;
        }
        if (obstacle)
            LIST_PUSH(m->refusals, obstacle);
        bool is_given_up = obstacle || mentions_any(hunk->device, tied) || mentions_any(hunk->host, tied);
        add_device_text(m, out, is_given_up ? hunk->host : hunk->device, labels);
    }
    return true;
}

/* ---- Functions and regions ---- */

/* Both are statements. A region runs on the host if there is no device, so Intel's choice is made at run time. */
static bool add_device_branch(struct merger *m, struct token_range host, struct token_range device)
{
    struct text text = {0};
    text_add(&text, m->is_cuda ? "{ if (" DEVICE_CODE_MARK ") {"
                               : "{ extern int omp_is_initial_device(void); if (!omp_is_initial_device()) {");
    if (!write_device_form(m, host, device, &text))
        return false;
    text_add(&text, "} else {");
    edit_before(m->editor, host.first, resuming_at(&text, host.first));
    edit_after(m->editor, host.end - 1, "} }");
    return true;
}

static void replace_item(struct merger *m, const struct item *host, const struct item *device)
{
    struct text text = {0};
    if (write_device_form(m, host->tokens, device->tokens, &text))
        edit_replace(m->editor, host->tokens.first, host->tokens.end - 1, resuming_at(&text, host->tokens.first));
}

/* The statement that is offloaded from this token on, or the body of such a loop. Empty if there is none. */
static struct token_range offloaded_at(const struct token *token)
{
    const struct token *first = NULL;
    if (token->kind == TOKEN_PRAGMA && token_is(token + 1, "offload"))
        first = pragma_end(token) + 1;
    else if (token_is(token, "_Cilk_offload") || token_is(token, "_Cilk_offload_to"))
        first = token_is(token + 1, "(") ? after_brackets(token + 1) : token + 1;
    if (first && token->kind != TOKEN_PRAGMA)
        first = token_is(first, "_Cilk_for") ? after_brackets(first + 1) : NULL;
    return (struct token_range){first, first ? after_statement(first) : NULL};
}

/* False if the function holds none. */
static bool merge_regions(struct merger *m, struct token_range host, struct token_range device)
{
    bool has_regions = false;
    for (const struct token *token = host.first; token < host.end; token++) {
        struct token_range region = offloaded_at(token);
        if (region.first == region.end)
            continue;
        has_regions = true;
        while (device.first < device.end && device.first->line <= token->line &&
               (device.first->line < token->line || !offloaded_at(device.first).first))
            device.first++;
        if (device.first < device.end && device.first->line == token->line)
            add_device_branch(m, region, offloaded_at(device.first++));
        token = region.end - 1;
    }
    return has_regions;
}

static bool is_for_device_only(const struct item *item)
{
    return (item->spaces & (IS_KERNEL | FOR_DEVICE)) && !(item->spaces & FOR_HOST);
}

/* A macro may give a function its CUDA qualifiers only where __CUDA_ARCH__ is defined. */
static void add_missing_spaces(struct merger *m, const struct item *host, const struct item *device)
{
    const struct token *first = host->tokens.first;
    if (!(device->spaces & FOR_DEVICE) || (host->spaces & FOR_DEVICE))
        return;
    edit_before(m->editor, first[1].kind == TOKEN_STRING ? first + 2 : first,
                arena_format("__attribute__((ferry_space(%d), unused)) ", FOR_DEVICE | FOR_HOST));
}

static void merge_function(struct merger *m, const struct item *host, const struct item *device)
{
    if (is_for_device_only(host) && is_for_device_only(device)) {
        replace_item(m, host, device);
        return;
    }
    add_missing_spaces(m, host, device);
    if (host->body && (m->is_cuda ? device->spaces & FOR_DEVICE : !merge_regions(m, body_of(host), body_of(device))))
        add_device_branch(m, body_of(host), body_of(device));
}

/* ---- Declarations ---- */

/* `after` is null for the start of the unit. */
static void insert_item(struct merger *m, const struct item *device, const struct item *after)
{
    const struct token *last = after ? after->tokens.end - 1 : NULL;
    struct text text = {0};
    add_device_text(m, &text, device->tokens, (name_list){0});
    if (last)
        edit_after(m->editor, last, resuming_at(&text, last));
    else
        edit_before(m->editor, m->host->tokens, resuming_at(&text, m->host->tokens));
}

static bool is_in_intrinsics_header(const struct item *item)
{
    const struct source_file *file = item->tokens.first->file;
    return file->is_system && strstr(file->name, "intrin.h");
}

static void add_device_item(struct merger *m, const struct item *device, const struct item *after)
{
    if (is_in_intrinsics_header(device))
        return;
    if (!find_obstacle(m, device->tokens)) {
        insert_item(m, device, after);
        return;
    }
    LIST_EACH(name, device->names)
        LIST_PUSH(m->dropped, *name);
}

/* An offload copies the variables that it names, so such a one's first value on the device does not count. */
static bool is_copied_by_offloads(const struct merger *m, const struct item *variable)
{
    for (const struct token *token = variable->tokens.first; token < variable->tokens.end; token++)
        if (token_is(token, "const") || token_is(token, "typedef") || token_is(token, "enum"))
            return false;
    for (const struct token *token = m->host->tokens; !m->is_cuda && token->kind != TOKEN_END; token++)
        if (offloaded_at(token).first &&
            mentions_any((struct token_range){token, offloaded_at(token).end}, variable->names))
            return true;
    return false;
}

static void merge_declaration(struct merger *m, const struct item *host, const struct item *device)
{
    if (host->spaces && device->spaces) {
        replace_item(m, host, device);
    } else if ((!same_tokens(host->tokens, device->tokens) || mentions_any(device->tokens, m->renamed)) &&
               !is_copied_by_offloads(m, host)) {
        const struct token *obstacle = find_obstacle(m, device->tokens);
        if (obstacle) {
            LIST_PUSH(m->refusals, obstacle);
            return;
        }
        LIST_EACH(name, device->names)
            LIST_PUSH(m->renamed, *name);
        insert_item(m, device, host);
    }
}

static const struct source *merge_once(struct merger *m)
{
    m->editor = editor_create(m->host);
    m->renamed = m->dropped = (name_list){0};
    m->refusals = (token_list){0};
    const struct item *latest = NULL; /* of the twins of the device's items so far */
    LIST_EACH(device, m->device_items) {
        const struct item *host = device->twin;
        latest = host && (!latest || host > latest) ? host : latest;
        if (!host)
            add_device_item(m, device, latest);
        else if (device->tokens.first->file->is_system || device->tokens.first->kind == TOKEN_PRAGMA)
            continue;
        else if (device->function_name)
            merge_function(m, host, device);
        else
            merge_declaration(m, host, device);
    }
    return edited_source(m->editor);
}

/* ---- Trials ---- */

static void parse_as_cuda(void *source)
{
    cuda_as_c(source);
}

static void parse_as_c(void *source)
{
    static const struct parser_hooks no_hooks;
    struct unit *unit = parse_unit(rewrite_cilk_keywords(source), &no_hooks);
    LIST_EACH(declaration, unit->declarations)
        if (declaration->symbol->function && !declaration->name->file->is_system)
            parse_function_body(unit, declaration->symbol->function);
}

/* Returns whether some errors are new. */
static bool note_errors(struct merger *m, token_list errors)
{
    int known = m->errors.count;
    LIST_EACH(error, errors)
        if (!had_error(m, *error))
            LIST_PUSH(m->errors, *error);
    return m->errors.count > known;
}

const struct source *merge_device_branches(const struct source *host, const struct source *device, bool is_cuda)
{
    struct merger m = {host, is_cuda, split_into_items(host), split_into_items(device), .errors = {0}};
    pair_items(m.host_items, m.device_items);
    const struct source *merged = NULL;
    do
        merged = merge_once(&m);
    while (note_errors(&m, errors_of_trial(is_cuda ? parse_as_cuda : parse_as_c, (void *)merged)));
    LIST_EACH(refusal, m.refusals)
        warning_at(*refusal, "this cannot be built for a device, so device code takes the branch without %s",
                   is_cuda ? "__CUDA_ARCH__" : "__MIC__");
    return merged;
}
