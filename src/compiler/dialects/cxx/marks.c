/* marks.c: replaces each of Ferry's directives by a mark, which holds its operands and governs its statement. One that
 * the host acts on goes into a lambda, whose closure then has the address of each variable that it needs. ferry/cxx.h
 * has the C++ that this uses.
 *
 *     #pragma acc parallel loop copy(s)
 *     for (...) ...
 * becomes
 *     ferry_region([&] { if (ferry_mark(0, ((void)(s), 0))) {} else for (...) ... });
 *
 * The statement of a data construct stays outside the lambda, in the scope of an object that ends the construct. */
#include "dialects/cxx/marks.h"

#include "c/diagnostic.h"
#include "c/edits.h"
#include "c/parser.h"
#include "dialects/statements.h"
#include "directives/directives.h"

#include <string.h>

#define COMPUTE (ACC_COMPUTE | OMP_TARGET | OFFLOAD_RUN)
#define SCOPED (ACC_DATA | ACC_HOST_DATA | OMP_DATA | ACC_DECLARE)
#define FOR_DEVICE_CODE (ACC_LOOP | ACC_ATOMIC | ACC_CACHE)
#define FERRY_SPREAD LEAF(63)

static const struct clause_spec spread_clauses[] = {{.name = "chunk", .args = ARGS_EXPRESSION, .on = FERRY_SPREAD},
                                                    {0}};
static const struct directive_spec spread_directives[] = {{.name = "spread", .leaves = FERRY_SPREAD}, {0}};
static const struct dialect spread_dialect = {"ferry", "Ferry", spread_directives, spread_clauses};

struct pragma {
    const struct token *first, *clauses, *last;
    const struct dialect *dialect;
    const struct directive_spec *spec; /* null if the dialect has none of this name */
    leaf_set leaves;
};

struct data_scope {
    struct pragma pragma;
    const struct token *end;
};

struct range {
    const struct token *first, *end; /* `end` is null while it is open */
    const char *name;                /* of a function, in place of the tokens */
    const char *before, *after;
};

struct marker {
    struct marked_unit *unit;
    const struct options *options;
    struct editor *editor;
    const struct token *region_end; /* of the last compute region */
    LIST(struct data_scope) scopes;
    LIST(struct range) ranges;
    LIST(const struct token *) braces; /* that are open */
    int function_depth;                /* how many of them were open outside the present function, or -1 */
};

/* Steps over the name of one leaf. */
static const struct directive_spec *accept_leaf(struct pragma *pragma, leaf_set allowed)
{
    for (const struct directive_spec *spec = pragma->dialect->directives; spec->name; spec++) {
        const struct token *last = pragma->clauses;
        for (const char *at = spec->name; *at && last < pragma->last; at++)
            last += *at == ' ';
        if ((spec->leaves & allowed) && last < pragma->last &&
            !strcmp(tokens_string(pragma->clauses, last), spec->name)) {
            pragma->clauses = last + 1;
            pragma->leaves |= spec->leaves;
            return spec;
        }
    }
    return NULL;
}

static struct pragma read_pragma(const struct token *first)
{
    struct pragma pragma = {.first = first, .last = pragma_end(first)};
    pragma.dialect = token_is(first + 1, "acc")     ? &openacc_dialect
                     : token_is(first + 1, "omp")   ? &openmp_dialect
                     : token_is(first + 1, "ferry") ? &spread_dialect
                                                    : &offload_dialect;
    pragma.clauses = first + (pragma.dialect->prefix ? 2 : 1);
    pragma.spec = accept_leaf(&pragma, ~(leaf_set)0);
    for (const struct directive_spec *leaf = pragma.spec; leaf;)
        leaf = accept_leaf(&pragma, leaf->then);
    return pragma;
}

static bool governs(const struct pragma *pragma)
{
    const struct token *before = pragma->first - 1;
    bool is_prefix =
        (pragma->leaves & (ACC_CACHE | OMP_NO_EFFECT)) && (token_is(before, ")") || token_is(before, "else"));
    bool is_doacross = (pragma->leaves & OMP_ORDERED) && token_is(pragma->clauses + 1, "(");
    return pragma->spec && (is_prefix || (!pragma->spec->stands_alone && !is_doacross));
}

static const char *words_of(const struct token *first, const struct token *end)
{
    return first < end ? tokens_string(first, end - 1) : "";
}

static struct mark *new_mark(struct marker *m, const struct pragma *pragma, const char *name)
{
    struct mark *mark = NEW(struct mark, .pragma = pragma->first, .leaves = pragma->leaves);
    /* In a function, it is a data construct to the end of the block. */
    text_add(&mark->text, m->function_depth >= 0 && !strcmp(name, "acc declare") ? "acc data" : name);
    LIST_PUSH(m->unit->marks, mark);
    return mark;
}

static const char *call_of_last_mark(const struct marker *m)
{
    int number = m->unit->marks.count - 1;
    struct text call = {0};
    LIST_EACH(operand, m->unit->marks.items[number]->operands)
        text_format(&call, ", ((void)(%s), 0)", operand->text);
    return arena_format("ferry_mark(%d%s)", number, text_string(&call));
}

static const char *marked(struct marker *m, const struct pragma *pragma, struct text *captures, struct text *task)
{
    struct clause_reading reading = {.dialect = pragma->dialect,
                                     .mark = new_mark(m, pragma, words_of(pragma->first + 1, pragma->clauses)),
                                     .captures = captures,
                                     .task = task};
    reading.mark->stands_alone = !governs(pragma);
    read_clauses_as_cxx(&reading, pragma->clauses, pragma->spec ? pragma->spec->argument : NULL);
    return call_of_last_mark(m);
}

static void replace(struct marker *m, const struct pragma *pragma, const char *text)
{
    edit_replace(m->editor, pragma->first, pragma->last, text);
}

/* ---- Statements ---- */

/* Null after an error. */
static const struct token *end_of_construct(const struct pragma *pragma)
{
    const struct token *next = pragma->last + 1;
    if (!governs(pragma))
        return next;
    if (!token_closes(next) && next->kind != TOKEN_END)
        return after_statement(next);
    error_at(pragma->first + 1, "'%s' must be followed by a statement", pragma->spec->name);
    return NULL;
}

static void mark_in_device_code(struct marker *m, const struct pragma *pragma)
{
    if (end_of_construct(pragma))
        replace(m, pragma, arena_format(governs(pragma) ? "if (%s) {} else" : "%s;", marked(m, pragma, NULL, NULL)));
}

/* The clauses of the data constructs around an OpenACC region decide how it sees their variables. */
static const char *shown_clauses(struct marker *m, const struct token *first, const struct token *end)
{
    struct text shown = {0};
    LIST_EACH(scope, m->scopes) {
        if (scope->end <= first || !(scope->pragma.leaves & (ACC_DATA | ACC_DECLARE)))
            continue;
        struct mark *mark = new_mark(m, &scope->pragma, "acc data if(0)");
        size_t bare = mark->text.length;
        mark->only_shows_clauses = true;
        read_clauses_as_cxx(&(struct clause_reading){&openacc_dialect, mark, .user = first, .user_end = end},
                            scope->pragma.clauses, NULL);
        if (mark->text.length > bare)
            text_format(&shown, "if (%s) {} else ", call_of_last_mark(m));
    }
    return text_string(&shown);
}

static void mark_action(struct marker *m, const struct pragma *pragma)
{
    const struct token *end = end_of_construct(pragma);
    struct text captures = {0}, task = {0}, text = {0};
    if (!end)
        return;
    const char *shown = pragma->leaves & (COMPUTE | FERRY_SPREAD) ? shown_clauses(m, pragma->first, end) : "";
    const char *mark = marked(m, pragma, &captures, pragma->leaves & OMP_DEVICE ? &task : NULL);
    if (task.length) {
        text_format(&text, "#pragma omp task if(0) default(shared)%s\n", text_string(&task));
        put_marker(&text, pragma->first, false);
        m->unit->has_host_openmp = true;
    }
    text_format(&text, "ferry_region([&%s] { %sif (%s) {} else", text_string(&captures), shown, mark);
    replace(m, pragma, arena_format(governs(pragma) ? "%s" : "%s {} });", text_string(&text)));
    if (governs(pragma))
        edit_after(m->editor, end - 1, " });");
    m->region_end = end;
}

/* Inside the construct, a variable of the same name stands for each item of `use_device` and its kin. */
static const char *aliases(const struct mark *mark, const char *scope, int *count)
{
    struct text text = {0};
    LIST_EACH(item, mark->operands) {
        enum clause_id id = item->clause ? item->clause->id : CLAUSE_HINT;
        if (id != CLAUSE_USE_DEVICE && id != CLAUSE_USE_DEVICE_ADDRESS)
            continue;
        const char *name = arena_string(item->text, strcspn(item->text, "["));
        if (name[strcspn(name, ".-:(*")])
            error_at(mark->pragma + 1, "in C++, '%s' takes only plain names; give '%s' one", item->clause->name, name);
        text_format(&text, " if (auto &&%s_%d = %s; false) {} else", scope, *count, name);
        text_format(&text, " if (auto &&%s = %s.%s(%s_%d, %d); false) {} else", name, scope,
                    item->is_section || id == CLAUSE_USE_DEVICE ? "pointer" : "object", scope, *count, *count);
        ++*count;
    }
    return text_string(&text);
}

static void mark_data_scope(struct marker *m, const struct pragma *pragma)
{
    struct text captures = {0};
    const struct token *end =
        pragma->leaves & ACC_DECLARE ? after_brackets(m->braces.items[m->braces.count - 1]) : end_of_construct(pragma);
    if (!end)
        return;
    const char *scope = arena_format("ferry_scope%d", m->unit->marks.count), *mark = marked(m, pragma, &captures, NULL);
    int count = 0;
    const char *inner = aliases(m->unit->marks.items[m->unit->marks.count - 1], scope, &count);
    const char *declaration =
        arena_format("ferry_scope<%d> %s{[&%s] { if (%s) {} else {} }};", count, scope, text_string(&captures), mark);
    replace(m, pragma, governs(pragma) ? arena_format("if (%s false) {} else%s", declaration, inner) : declaration);
    LIST_PUSH(m->scopes, (struct data_scope){*pragma, end});
}

/* ---- Declarations ---- */

static bool ends_declaration(const struct token *token)
{
    return token_is(token, ";") || token_is(token, "{") || token_is(token, "}");
}

static const struct token *after_declaration(const struct token *token)
{
    while (token->kind == TOKEN_PRAGMA)
        token = pragma_end(token) + 1;
    while (token->kind != TOKEN_END && !token_closes(token) && !token_is(token, ";") && !token_is(token, "{"))
        token = after_brackets(token);
    return token;
}

static void close_range(struct marker *m, const struct pragma *pragma)
{
    for (int i = m->ranges.count - 1; i >= 0; i--)
        if (!m->ranges.items[i].end) {
            m->ranges.items[i].end = pragma->first;
            return;
        }
    error_at(pragma->first + 1, "this ends a range of declarations, but none is open");
}

static bool holds_word(const struct token *token, const struct token *end, const char *words)
{
    for (; token < end; token++)
        if (token->kind == TOKEN_WORD && word_listed(words, token->name->text))
            return true;
    return false;
}

static void mark_routine(struct marker *m, const struct pragma *pragma)
{
    const struct token *clauses = pragma->clauses;
    struct range range = {.first = pragma->last + 1, .end = after_declaration(pragma->last + 1), .after = ""};
    if (token_is(clauses, "(")) {
        clauses = skip_group(clauses);
        range.name = token_string(clauses - 2);
    }
    range.before = arena_format("#pragma acc routine %s\n", words_of(clauses, pragma->last));
    LIST_PUSH(m->ranges, range);
}

static void mark_offload_range(struct marker *m, const struct pragma *pragma)
{
    bool is_open = m->ranges.count && !m->ranges.items[m->ranges.count - 1].end;
    if (holds_word(pragma->clauses, pragma->last, "_Cilk_shared"))
        error_at(pragma->first + 1, "'_Cilk_shared' is not supported in C++");
    if (holds_word(pragma->clauses, pragma->last, "pop") ||
        (is_open && !holds_word(pragma->clauses, pragma->last, "push")))
        close_range(m, pragma);
    if (holds_word(pragma->clauses, pragma->last, "pop"))
        return;
    const char *target = holds_word(pragma->clauses, pragma->last, "none") ? "none" : "mic";
    LIST_PUSH(m->ranges, (struct range){.first = pragma->last + 1,
                                        .before = arena_format("#pragma offload_attribute(push, target(%s))\n", target),
                                        .after = "#pragma offload_attribute(pop)\n"});
}

static bool is_offload_target(const struct token *word)
{
    return token_is(word, "target") && token_is(word - 1, "(") && holds_word(word + 2, word + 3, "mic MIC");
}

/* __attribute__((target(mic))) or __declspec(target(mic)), before or after the name that it marks */
static void mark_offloaded(struct marker *m, const struct token *word)
{
    const struct token *keyword = word - (token_is(word - 2, "(") ? 3 : 2), *first = keyword;
    while (first[-1].kind != TOKEN_END && first[-1].kind != TOKEN_PRAGMA_END && !ends_declaration(first - 1))
        first--;
    edit_replace(m->editor, keyword, after_brackets(keyword + 1) - 1, "");
    m->unit->has_directives = true;
    LIST_PUSH(m->ranges, (struct range){.first = first,
                                        .end = after_declaration(first),
                                        .before = "#pragma offload_attribute(push, target(mic))\n",
                                        .after = "#pragma offload_attribute(pop)\n"});
}

/* Device code gets a `declare reduction` as it is written, if that is also C. */
static void share_reduction(struct marker *m, const struct pragma *pragma)
{
    for (const struct token *token = pragma->clauses + 2; token < pragma->last; token++)
        if (token->kind == TOKEN_WORD && !token->name->keyword &&
            !holds_word(token, token + 1, "omp_in omp_out omp_priv omp_orig initializer"))
            return;
    if (m->function_depth < 0)
        text_format(&m->unit->requirements, "#pragma %s\n", words_of(pragma->first + 1, pragma->last));
}

static void mark_declarative(struct marker *m, const struct pragma *pragma)
{
    const char *line = arena_format("#pragma %s\n", words_of(pragma->first + 1, pragma->last));
    bool is_range = (pragma->leaves & OMP_DECLARE_TARGET) && !token_is(pragma->clauses, "(") &&
                    !holds_word(pragma->clauses, pragma->last, "to enter link");
    replace(m, pragma, "");
    m->unit->is_managed |= holds_word(pragma->clauses, pragma->last, "unified_shared_memory");
    if (pragma->leaves & ACC_ROUTINE)
        mark_routine(m, pragma);
    else if (pragma->leaves & OFFLOAD_ATTRIBUTE)
        mark_offload_range(m, pragma);
    else if (pragma->leaves & OMP_END_DECLARE_TARGET)
        close_range(m, pragma);
    else if (pragma->leaves & OMP_REQUIRES)
        text_add(&m->unit->requirements, line);
    else if (is_range)
        LIST_PUSH(
            m->ranges,
            (struct range){.first = pragma->last + 1, .before = line, .after = "#pragma omp end declare target\n"});
    else if (m->function_depth >= 0)
        error_at(pragma->first + 1, "in C++, '%s' with a list must stand outside functions", pragma->spec->name);
    else
        replace(m, pragma, arena_format("static_assert(sizeof(%s), \"ferry_mark\");", marked(m, pragma, NULL, NULL)));
}

/* ---- The unit ---- */

static bool is_before_directive(const struct marker *m, const struct pragma *pragma, leaf_set leaves)
{
    const struct token *next = pragma->last + 1;
    return next->kind == TOKEN_PRAGMA && is_ferry_directive(next, m->options) && (read_pragma(next).leaves & leaves);
}

/* clang wants a loop straight after a hint. Where both standards mark one statement, OpenACC wins. */
static bool is_dropped(const struct marker *m, const struct pragma *pragma)
{
    if (holds_word(pragma->first + 1, pragma->first + 2, "unroll nounroll") && m->options->cuda)
        return true;
    if (pragma->dialect == &openmp_dialect)
        return (pragma->leaves & OMP_LOOPS) && is_before_directive(m, pragma, ACC_COMPUTE | ACC_LOOP);
    return !pragma->spec && !is_ferry_directive(pragma->first, m->options) &&
           holds_word(pragma->first + 1, pragma->first + 3, "unroll nounroll loop ivdep") &&
           is_before_directive(m, pragma, ~(leaf_set)0);
}

static void mark_pragma(struct marker *m, const struct token *first)
{
    const leaf_set declarative =
        ACC_ROUTINE | OMP_DECLARE_TARGET | OMP_END_DECLARE_TARGET | OMP_REQUIRES | OFFLOAD_ATTRIBUTE;
    struct pragma pragma = read_pragma(first);
    bool is_openmp = pragma.dialect == &openmp_dialect, in_region = first < m->region_end;
    if (is_dropped(m, &pragma)) {
        replace(m, &pragma, "");
        return;
    }
    if (token_is(first + 1, "xmp"))
        error_at(first + 1, "XcalableMP is an extension of C; move this code to a C file");
    if (!is_ferry_directive(first, m->options) && !(is_openmp && in_region)) {
        m->unit->has_host_openmp |= is_openmp;
        if (pragma.leaves & OMP_DECLARE_REDUCTION)
            share_reduction(m, &pragma);
        return;
    }
    m->unit->has_directives = true;
    if (pragma.leaves & (OMP_METADIRECTIVE | OMP_DECLARE_MAPPER))
        error_at(first + 2, "'%s' is not supported in C++", pragma.spec->name);
    else if ((pragma.leaves & declarative) || ((pragma.leaves & ACC_DECLARE) && m->function_depth < 0))
        mark_declarative(m, &pragma);
    else if (m->function_depth < 0)
        error_at(first + 1, "'%s' must be inside a function",
                 words_of(first + 1, pragma.spec ? pragma.clauses : pragma.last));
    else if (in_region || (pragma.leaves && !(pragma.leaves & ~FOR_DEVICE_CODE)))
        mark_in_device_code(m, &pragma);
    else if (pragma.leaves & SCOPED)
        mark_data_scope(m, &pragma);
    else
        mark_action(m, &pragma);
}

/* Whether this brace opens a namespace, a class or a linkage block, where declarations follow. */
static bool opens_declarations(const struct token *brace)
{
    if (brace[-1].kind == TOKEN_STRING)
        return true;
    for (const struct token *token = brace - 1; token->kind != TOKEN_END; token--) {
        if (token_is(token, ")")) {
            for (int depth = 1; depth && token[-1].kind != TOKEN_END;
                 depth += token_is(token, ")") - token_is(token, "("))
                token--;
            if (!holds_word(token - 1, token, "__attribute__ alignas __declspec"))
                return false;
        }
        if (holds_word(token, token + 1, "namespace class struct union"))
            return true;
        if (ends_declaration(token) || token_is(token, "]"))
            return false;
    }
    return false;
}

static void follow_braces(struct marker *m, const struct token *token)
{
    if (token_is(token, "{")) {
        if (m->function_depth < 0 && !opens_declarations(token))
            m->function_depth = m->braces.count;
        LIST_PUSH(m->braces, token);
    } else if (token_is(token, "}") && m->braces.count && --m->braces.count == m->function_depth) {
        m->function_depth = -1;
    }
}

/* k << <grid, block>> > (...) */
static void join_chevrons(struct editor *editor, const struct token *open)
{
    const struct token *close = open;
    while (close->kind != TOKEN_END && !token_is(close, ";") &&
           !(token_is(close, ">>") && token_is(close + 1, ">") && token_is(close + 2, "(")))
        close = after_brackets(close);
    if (!token_is(close, ">>") || token_is(open - 1, "operator"))
        return;
    edit_replace(editor, open, open + 1, "<<<");
    edit_replace(editor, close, close + 1, ">>>");
}

/* Without __CUDA_ARCH__, device code may not be valid, and nvcc does not mind. Returns the last token that went. */
static const struct token *drop_device_body(struct editor *editor, const struct token *word)
{
    if (!token_is(word - 3, "__attribute__") || !(token_is(word, "global") || token_is(word, "device")))
        return word;
    const struct token *first = word, *brace = after_declaration(word - 3);
    while (first[-1].kind != TOKEN_END && !ends_declaration(first - 1))
        first--;
    if (!token_is(brace, "{") || !(token_is(brace - 1, ")") || token_is(brace - 1, "const")) ||
        holds_word(first, brace, "host auto constexpr"))
        return word;
    edit_replace(editor, brace, after_brackets(brace) - 1, "{ __builtin_trap(); }");
    return after_brackets(brace) - 1;
}

/* The plugin knows a range by its offsets in the text that clang reads. */
static void write_text(struct marker *m, const struct source *source, const struct token *end)
{
    struct text *text = &m->unit->text;
    size_t *offsets = arena_allocate((size_t)(end - source->tokens + 1) * sizeof *offsets);
    text_append(text, source->text, (size_t)(source->tokens->text - source->text));
    for (const struct token *token = source->tokens; token < end; token++) {
        const char *after = token->text + token->length;
        add_edited_text(m->editor, token, token, text);
        text_append(text, after, (size_t)(token[1].text - after));
        offsets[token + 1 - source->tokens] = text->length;
    }
    LIST_EACH(range, m->ranges) {
        const struct token *last = range->end ? range->end : end;
        if (!range->end && token_is(range->first - 2, "target"))
            error_at(range->first - 2, "'declare target' has no matching 'end declare target'");
        const char *selector =
            arena_format("%zu:%zu", offsets[range->first - source->tokens], offsets[last - source->tokens]);
        LIST_PUSH(m->unit->markings,
                  (struct marking){range->name ? range->name : selector, range->before, range->after});
    }
}

struct marked_unit mark_directives(const struct source *source, const struct options *options, bool drops_device_code)
{
    struct marked_unit unit = {.is_managed = options->managed, .has_directives = options->managed};
    struct marker m = {.unit = &unit,
                       .options = options,
                       .editor = editor_create(source),
                       .region_end = source->tokens,
                       .function_depth = -1};
    const struct token *token = source->tokens;
    for (; token->kind != TOKEN_END; token++) {
        if (token->kind == TOKEN_PRAGMA) {
            mark_pragma(&m, token);
            token = pragma_end(token);
        } else if (token->kind == TOKEN_PUNCTUATOR) {
            follow_braces(&m, token);
            if (options->cuda && token_is(token, "<<") && token_is(token + 1, "<"))
                join_chevrons(m.editor, token);
        } else if (token->kind == TOKEN_WORD && is_offload_target(token)) {
            mark_offloaded(&m, token);
        } else if (drops_device_code && m.function_depth < 0 && token->kind == TOKEN_WORD && !token->file->is_system) {
            token = drop_device_body(m.editor, token);
        }
    }
    write_text(&m, source, token);
    return unit;
}
