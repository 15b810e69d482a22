/* builtins.c: hints become plain C, routines get their declarations, and a reduction of sections becomes a loop:
 *
 *     __sec_reduce_add(a[0:n] * b[0:n:2])
 * becomes
 *     ({ r = 0; for (k = 0; k < n; k++) r += a[0 + k] * b[0 + k * 2]; r; })
 */
#include "dialects/cilk/builtins.h"

#include "c/diagnostic.h"
#include "c/edits.h"
#include "c/lexer.h"
#include "directives/directive.h"

#include <string.h>

#define DEFINED "static __inline__ __attribute__((unused)) "

static const struct builtin {
    const char *name;
    const char *declaration;
    const char *spelling;
    bool drops_arguments;
    const char *start, *step; /* of a reduction of `v`, at position `k`, into `r`; the result is `at` if it sets that */
} builtins[] = {
    {"__forceinline", .spelling = "__inline__ __attribute__((always_inline))"},
    {"__int64", .spelling = "long"},
    {"__assume", .spelling = "((void)0)", .drops_arguments = true},
    {"__assume_aligned", .spelling = "((void)0)", .drops_arguments = true},

    {"_Offload_number_of_devices", .declaration = "int _Offload_number_of_devices(void);"},
    {"_Offload_get_device_number", .declaration = "int _Offload_get_device_number(void);"},
    {"_Offload_get_physical_device_number", .declaration = "int _Offload_get_physical_device_number(void);"},
    {"_Offload_signaled", .declaration = "int _Offload_signaled(int, void *);"},
    {"_Offload_report", .declaration = "void _Offload_report(int);"},
    {"_Offload_shared_malloc", .declaration = "void *_Offload_shared_malloc(unsigned long);"},
    {"_Offload_shared_aligned_malloc",
     .declaration = "void *_Offload_shared_aligned_malloc(unsigned long, unsigned long);"},
    {"_Offload_shared_free", .declaration = "void _Offload_shared_free(void *);"},
    {"_Offload_shared_aligned_free", .declaration = "void _Offload_shared_aligned_free(void *);"},
    {"_mm_malloc",
     .declaration =
         "void *aligned_alloc(unsigned long, unsigned long);" DEFINED
         "void *_mm_malloc(unsigned long n, unsigned long a) { return aligned_alloc(a, (n + a - 1) / a * a); }"},
    {"_mm_free", .declaration = "void free(void *);" DEFINED "void _mm_free(void *p) { free(p); }"},
    {"kmp_set_defaults", .declaration = "void kmp_set_defaults(const char *) __asm__(\"ferry_kmp_set_defaults\");"},
    {"kmp_set_blocktime", .declaration = DEFINED "void kmp_set_blocktime(int ms) { (void)ms; }"},

    {"__sec_reduce_add", .start = "0", .step = "r += v"},
    {"__sec_reduce_mul", .start = "1", .step = "r *= v"},
    {"__sec_reduce_and", .start = "~0", .step = "r &= v"},
    {"__sec_reduce_or", .start = "0", .step = "r |= v"},
    {"__sec_reduce_xor", .start = "0", .step = "r ^= v"},
    {"__sec_reduce_max", .start = "0", .step = "if (! k || v > r) r = v"},
    {"__sec_reduce_min", .start = "0", .step = "if (! k || v < r) r = v"},
    {"__sec_reduce_max_ind", .start = "0", .step = "if (! k || v > r) r = v , at = k"},
    {"__sec_reduce_min_ind", .start = "0", .step = "if (! k || v < r) r = v , at = k"},
    {"__sec_reduce_all_zero", .start = "1", .step = "at &= v == 0"},
    {"__sec_reduce_all_nonzero", .start = "1", .step = "at &= v != 0"},
    {"__sec_reduce_any_zero", .start = "0", .step = "at |= v == 0"},
    {"__sec_reduce_any_nonzero", .start = "0", .step = "at |= v != 0"},
};

typedef const struct builtin *builtin_set[COUNT_OF(builtins)];

static int row_of(const struct token *token)
{
    for (int i = 0; token->kind == TOKEN_WORD && (*token->text == '_' || *token->text == 'k') && i < COUNT_OF(builtins);
         i++)
        if (!strcmp(token->name->text, builtins[i].name))
            return i;
    return -1;
}

/* A function that is first named outside all braces is declared there. */
static bool find_undeclared(const struct source *source, builtin_set used)
{
    bool is_seen[COUNT_OF(builtins)] = {false}, has_any = false;
    int depth = 0;
    for (const struct token *token = source->tokens; token->kind != TOKEN_END; token++) {
        depth += *token->text == '{' ? 1 : *token->text == '}' ? -1 : 0;
        int row = row_of(token);
        if (row < 0 || is_seen[row])
            continue;
        is_seen[row] = true;
        bool is_keyword = builtins[row].spelling && !builtins[row].drops_arguments;
        used[row] = (is_keyword ? !token_is(token + 1, ";") : depth > 0) ? &builtins[row] : NULL;
        has_any |= used[row] != NULL;
    }
    return has_any;
}

bool uses_intel_builtins(const struct source *source)
{
    return find_undeclared(source, (builtin_set){0});
}

/* ---- Reductions of sections ---- */

struct reduction {
    struct editor *editor;
    const char *prefix;        /* of its variables */
    LIST(const char *) counts; /* one for each rank */
};

static const struct token *next_colon(const struct token *token, const struct token *close)
{
    for (int choices = 0; token < close && (choices || !token_is(token, ":")); token = after_brackets(token))
        choices += token_is(token, "?") - token_is(token, ":");
    return token;
}

static const char *spell_or(struct editor *editor, const struct token *first, const struct token *end,
                            const char *otherwise)
{
    return first < end ? arena_format("(long)(%s)", edited_tokens(editor, first, end - 1)) : otherwise;
}

static void subscript_section(struct reduction *r, const struct token *array, const struct token *open, int rank)
{
    const struct token *close = after_brackets(open) - 1, *first = next_colon(open + 1, close);
    const struct token *second = next_colon(first + 1, close);
    const char *lower = spell_or(r->editor, open + 1, first, "0"), *whole = edited_tokens(r->editor, array, open - 1);
    if (rank == r->counts.count)
        LIST_PUSH(r->counts, spell_or(r->editor, first + 1, second,
                                      arena_format("(long)(sizeof %s / sizeof %s[0]) - %s", whole, whole, lower)));
    edit_replace(r->editor, open, close,
                 arena_format("[%s + %s%d * %s]", lower, r->prefix, rank, spell_or(r->editor, second + 1, close, "1")));
}

static void subscript_sections(struct reduction *r, const struct token *token, const struct token *end)
{
    const struct token *array = token;
    for (int rank = 0; token < end; token = after_brackets(token)) {
        const struct token *close = after_brackets(token) - 1;
        if (!token_is(token, "[") && !token_is(token, ".") && !token_is(token, "->") && !token_is(token - 1, ".") &&
            !token_is(token - 1, "->")) {
            array = token;
            rank = 0;
        }
        if (token_is(token, "[") && token > array && next_colon(token + 1, close) < close)
            subscript_section(r, array, token, rank++);
        else if (token_opens(token) && row_of(token - 1) < 0)
            subscript_sections(r, token + 1, close);
    }
}

static void rewrite_reduction(struct editor *editor, const struct builtin *builtin, const struct token *name,
                              int number)
{
    const struct token *close = after_brackets(name + 1) - 1;
    struct reduction r = {.editor = editor, .prefix = arena_format("ferry_reduced%d_", number)};
    subscript_sections(&r, name + 2, close);
    if (!r.counts.count) {
        error_at(name, "'%s' needs an array section", builtin->name);
        return;
    }
    const char *p = r.prefix, *element = edited_tokens(editor, name + 1, close);
    struct text text = {0};
    text_format(&text, "__extension__({ long %sk = 0, %sat __attribute__((unused)) = %s", p, p, builtin->start);
    for (int rank = 0; rank < r.counts.count; rank++)
        text_format(&text, ", %s%d = 0, %sn%d = %s", p, rank, p, rank, r.counts.items[rank]);
    text_format(&text, "; __typeof__(((void)0, %s)) %sv, %sr __attribute__((unused)) = %s; ", element, p, p,
                builtin->start);
    for (int rank = 0; rank < r.counts.count; rank++)
        text_format(&text, "for (%s%d = 0; %s%d < %sn%d; %s%d++) ", p, rank, p, rank, p, rank, p, rank);
    text_format(&text, "{ %sv = %s; ", p, element);
    for (const char *at = builtin->step; *at; at++) {
        bool is_name = strchr("rvka", *at) && (at == builtin->step || at[-1] == ' ');
        text_format(&text, "%s%c", is_name ? p : "", *at);
    }
    text_format(&text, "; %sk++; } %s%s; })", p, p, strstr(builtin->step, "at ") ? "at" : "r");
    edit_replace(editor, name, close, text.data);
}

const struct source *rewrite_intel_builtins(const struct source *source)
{
    builtin_set used = {0};
    if (!find_undeclared(source, used))
        return source;
    struct editor *editor = editor_create(source);
    const struct token *token = source->tokens;
    while (token->kind != TOKEN_END)
        token++;
    while (token-- > source->tokens) { /* backward, so that a reduction inside another is done first */
        const struct builtin *builtin = row_of(token) < 0 ? NULL : used[row_of(token)];
        bool is_call = builtin && token_is(token + 1, "(");
        if (builtin && builtin->spelling && (is_call || !builtin->drops_arguments))
            edit_replace(editor, token, builtin->drops_arguments ? after_brackets(token + 1) - 1 : token,
                         builtin->spelling);
        else if (is_call && builtin->step)
            rewrite_reduction(editor, builtin, token, (int)(token - source->tokens));
    }
    struct text declarations = {0};
    text_add(&declarations, "\n");
    put_marker(&declarations, source->tokens, true);
    for (int i = 0; i < COUNT_OF(builtins); i++)
        text_add(&declarations, used[i] && used[i]->declaration ? used[i]->declaration : "");
    text_add(&declarations, "\n");
    put_marker(&declarations, source->tokens, false);
    edit_before(editor, source->tokens, declarations.data);
    return edited_source(editor);
}
