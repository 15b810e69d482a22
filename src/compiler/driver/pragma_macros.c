#include "driver/pragma_macros.h"

#include "c/lexer.h"

#include <stdlib.h>
#include <string.h>

#define BODY_BEGIN "__ferry_pragma_begin"
#define BODY_END "__ferry_pragma_end"

/* The first word of each dialect's pragmas. OpenMP's are expanded by the host's preprocessor. */
static const char *const dialects[] = {
    "acc", "ferry", "xmp", "offload", "offload_attribute", "offload_transfer", "offload_wait"};
/* gcc expands only the OpenMP directives that it knows. */
static const struct {
    const char *word;
    int known_since;
} late_openmp[] = {{"assume", 13},   {"assumes", 13}, {"begin", 13}, {"metadirective", 15},
                   {"dispatch", 15}, {"interop", 15}, {"tile", 15},  {"unroll", 15}};

/* A file that the listing is inside of. */
struct open_file {
    struct line_marker marker; /* `line` is the current one */
    /* No listing shows push_macro and pop_macro. For a file that has them, they are replayed from its text, together
     * with the conditionals around them. This is how far that has come. */
    const char *unreplayed;
    int unreplayed_line;
};

struct side_file {
    struct text text;
    LIST(struct open_file) files;
};

/* What follows `word`, if that is the next token; else null. */
static const char *after_word(const char *at, const char *word)
{
    enum token_kind kind;
    size_t length = strlen(word);
    at = at ? skip_blanks(at) : NULL;
    return at && strncmp(at, word, length) == 0 && scan_token(at, &kind) == at + length ? at + length : NULL;
}

static const char *after_directive(const char *line, const char *name)
{
    return after_word(after_word(line, "#"), name);
}

static const char *next_line(const char *line)
{
    line = strchrnul(line, '\n');
    return *line ? line + 1 : line;
}

static bool is_definition(const char *line)
{
    return strncmp(line, "#define ", 8) == 0 || strncmp(line, "#undef ", 7) == 0;
}

struct scan {
    const struct options *options;
    int gcc_version; /* 0 for clang */
};

/* The part of this line that needs expanding, or null. */
static const char *unexpanded_body(const struct scan *scan, const char *line)
{
    const char *pragma = is_definition(line) ? NULL : after_directive(line, "pragma");
    if (!pragma || (after_word(pragma, "acc") && !scan->options->openacc))
        return NULL;
    for (int i = 0; i < COUNT_OF(dialects); i++)
        if (after_word(pragma, dialects[i]))
            return after_word(pragma, dialects[i]);
    const char *openmp = scan->options->openmp && scan->gcc_version ? after_word(pragma, "omp") : NULL;
    for (int i = 0; i < COUNT_OF(late_openmp); i++)
        if (scan->gcc_version < late_openmp[i].known_since && after_word(openmp, late_openmp[i].word))
            return openmp;
    return NULL;
}

static bool is_replayed(const char *line)
{
    static const char *const conditionals[] = {"if", "ifdef", "ifndef", "elif", "elifdef", "elifndef", "else", "endif"};
    for (int i = 0; i < COUNT_OF(conditionals); i++)
        if (after_directive(line, conditionals[i]))
            return true;
    const char *pragma = after_directive(line, "pragma");
    pragma = pragma ? pragma : after_word(after_word(line, "_Pragma"), "(");
    pragma = pragma ? skip_blanks(pragma) + (*skip_blanks(pragma) == '"') : NULL;
    return after_word(pragma, "push_macro") || after_word(pragma, "pop_macro");
}

/* Replays the innermost file up to its current line, or to its end. */
static void replay(struct side_file *side, bool to_end)
{
    struct open_file *file = &side->files.items[side->files.count - 1];
    while (file->unreplayed && *file->unreplayed && (to_end || file->unreplayed_line < file->marker.line)) {
        const char *line = file->unreplayed, *end = skip_blanks(line);
        enum token_kind kind;
        while (*end && *end != '\n')
            end = skip_blanks(scan_token(end, &kind));
        if (is_replayed(line))
            text_format(&side->text, "%.*s\n", (int)(end - line), line);
        for (file->unreplayed = next_line(end); line < file->unreplayed; line++)
            file->unreplayed_line += *line == '\n';
    }
}

static void open_file(struct side_file *side, const struct line_marker *marker)
{
    const char *text = marker->is_system ? NULL : read_source_file(line_marker_name(marker));
    LIST_PUSH(side->files, (struct open_file){*marker, text && strstr(text, "pop_macro") ? text : NULL, 1});
}

static void follow_marker(struct side_file *side, const struct line_marker *marker)
{
    if (side->files.count && (marker->enters || marker->returns))
        replay(side, marker->returns);
    if (marker->returns && side->files.count > 1)
        side->files.count--;
    if (marker->enters || !side->files.count)
        open_file(side, marker);
    side->files.items[side->files.count - 1].marker = *marker;
}

static struct text write_side_file(const struct scan *scan, const char *listing)
{
    struct side_file side = {0};
    for (const char *line = listing; *line; line = next_line(line)) {
        struct line_marker marker;
        if (*line == '#' && scan_line_marker(line + 1, &marker) && marker.quoted_name) {
            follow_marker(&side, &marker);
            continue;
        }
        if (!side.files.count)
            open_file(&side, &(struct line_marker){.line = 1, .quoted_name = "\"\"", .quoted_length = 2});
        struct line_marker *place = &side.files.items[side.files.count - 1].marker;
        const char *body = unexpanded_body(scan, line);
        if (body || is_definition(line))
            replay(&side, false);
        if (body)
            text_format(&side.text, "#line %d %.*s\n" BODY_BEGIN " %.*s " BODY_END "\n", place->line,
                        (int)place->quoted_length, place->quoted_name, (int)strcspn(body, "\n"), body);
        else if (is_definition(line))
            text_append(&side.text, line, (size_t)(next_line(line) - line));
        place->line++;
    }
    replay(&side, true);
    return side.text;
}

/* Returns null after the preprocessor has reported an error. */
static const char *expand_bodies(const struct scan *scan, const char *listing)
{
    const char *path = temporary_path("pragmas.c");
    struct text side = write_side_file(scan, listing), expanded = {0};
    write_file(path, &side);
    string_list arguments = {0};
    strings_add(&arguments, "-E", "-P", "-undef", "-nostdinc", "-w", path, NULL);
    return run_host_compiler(arguments, &expanded, NULL) ? text_string(&expanded) : NULL;
}

/* Appends the next expanded body as one line. */
static bool splice_body(const char **expanded, struct text *out)
{
    const char *begin = strstr(*expanded, BODY_BEGIN), *end = begin ? strstr(begin, BODY_END) : NULL;
    if (!end)
        return false;
    for (const char *at = begin + strlen(BODY_BEGIN); at < end - 1; at++)
        text_append(out, *at == '\n' ? " " : at, 1);
    *expanded = end;
    return true;
}

bool expand_pragma_macros(const char *listing, const struct options *options, struct text *out)
{
    static const char version_line[] = "\n#define __GNUC__ ";
    const char *version = options->host_is_clang ? NULL : strstr(listing, version_line), *expanded = NULL;
    struct scan scan = {options, version ? (int)strtol(version + strlen(version_line), NULL, 10) : 0};
    for (const char *line = listing; *line; line = next_line(line)) {
        const char *body = unexpanded_body(&scan, line);
        if (body) {
            expanded = expanded ? expanded : expand_bodies(&scan, listing);
            if (!expanded)
                return false;
            text_append(out, line, (size_t)(body - line));
            if (!splice_body(&expanded, out))
                fatal("cannot expand the macros in '%.*s'", (int)strcspn(line, "\n"), line);
        } else if (!is_definition(line) && (options->openmp || !after_word(after_directive(line, "pragma"), "omp"))) {
            text_append(out, line, strcspn(line, "\n"));
        }
        text_add(out, "\n");
    }
    return true;
}
