/* lexer.c: preprocessed text to tokens. Nothing is an error here: a stray byte is a punctuator that no rule takes. */
#include "c/lexer.h"

#include "support/arena.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct lexer {
    LIST(struct token) tokens;
    LIST(struct source_file *) files; /* by the id of the quoted name */
    const struct source_file *file;
    int line;
};

static const char *const long_punctuators[] = {
    "...", "<<=", ">>=", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||",
    "*=",  "/=",  "%=",  "+=", "-=", "&=", "^=", "|=", "##", "<:", ":>", "<%", "%>"};
static const char *const digraphs[][2] = {{"<:", "["}, {":>", "]"}, {"<%", "{"}, {"%>", "}"}};

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || (unsigned char)byte >= 0x80;
}

static bool is_universal_name(const char *at)
{
    return at[0] == '\\' && (at[1] == 'u' || at[1] == 'U');
}

const char *skip_blanks(const char *at)
{
    for (;;) {
        if (*at != '\n' && isspace((unsigned char)*at)) {
            at++;
        } else if (at[0] == '\\' && (at[1] == '\n' || (at[1] == '\r' && at[2] == '\n'))) {
            at = strchr(at, '\n') + 1;
        } else if (at[0] == '/' && at[1] == '*') {
            const char *close = strstr(at + 2, "*/");
            at = close ? close + 2 : at + strlen(at);
        } else {
            return at[0] == '/' && at[1] == '/' ? strchrnul(at, '\n') : at;
        }
    }
}

static const char *scan_quoted(const char *at, enum token_kind *kind)
{
    char quote = *at++;
    while (*at && *at != quote && *at != '\n')
        at += at[0] == '\\' && at[1] ? 2 : 1;
    if (*at != quote) {
        *kind = TOKEN_PUNCTUATOR;
        return at;
    }
    *kind = quote == '"' ? TOKEN_STRING : TOKEN_CHARACTER;
    return at + 1;
}

/* C11 6.4.8, with C23's digit separators. */
static const char *scan_number(const char *at)
{
    for (at++;; at++) {
        bool is_sign = (*at == '+' || *at == '-') && strchr("eEpP", at[-1]);
        bool is_separator = *at == '\'' && isxdigit((unsigned char)at[1]);
        if (!is_word_byte(*at) && *at != '.' && !is_sign && !is_separator)
            return at;
    }
}

/* R"DELIMITER(...)DELIMITER", of C++ and GNU C; or null. */
static const char *scan_raw_string(const char *start, const char *quote)
{
    size_t prefix = strspn(start, "LuU8"), length = strcspn(quote + 1, "( \n");
    if (start + prefix + 1 != quote || start[prefix] != 'R' || quote[1 + length] != '(')
        return NULL;
    const char *close = arena_format(")%.*s\"", (int)length, quote + 1), *end = strstr(quote, close);
    return end ? end + strlen(close) : NULL;
}

static const char *scan_word(const char *start, enum token_kind *kind)
{
    const char *at = start;
    while (is_word_byte(*at) || is_universal_name(at))
        at++;
    if (*at == '"' && scan_raw_string(start, at)) {
        *kind = TOKEN_STRING;
        return scan_raw_string(start, at);
    }
    if (*at == '"' || *at == '\'') {
        bool is_prefix = at - start == 1 ? strchr("LuU", *start) != NULL : at - start == 2 && !strncmp(start, "u8", 2);
        if (is_prefix)
            return scan_quoted(at, kind);
    }
    *kind = TOKEN_WORD;
    return at;
}

const char *scan_token(const char *at, enum token_kind *kind)
{
    if (isdigit((unsigned char)at[0]) || (at[0] == '.' && isdigit((unsigned char)at[1]))) {
        *kind = TOKEN_NUMBER;
        return scan_number(at);
    }
    if (is_word_byte(*at) || is_universal_name(at))
        return scan_word(at, kind);
    if (*at == '"' || *at == '\'')
        return scan_quoted(at, kind);
    *kind = TOKEN_PUNCTUATOR;
    if (ispunct((unsigned char)at[1]))
        for (int i = 0; i < COUNT_OF(long_punctuators); i++) {
            const char *spelling = long_punctuators[i];
            if (at[0] == spelling[0] && at[1] == spelling[1] && (!spelling[2] || at[2] == spelling[2]))
                return at + strlen(spelling);
        }
    return at + 1;
}

static unsigned long scan_digits(const char **at, unsigned base, int most)
{
    unsigned long value = 0;
    for (; most != 0 && isxdigit((unsigned char)**at); most--, ++*at) {
        unsigned digit = (unsigned)(isdigit((unsigned char)**at) ? **at - '0' : tolower(**at) - 'a' + 10);
        if (digit >= base)
            break;
        value = value * base + digit;
    }
    return value;
}

unsigned long scan_escape(const char **at)
{
    static const char letters[] = "abefnrtvE", values[] = "\a\b\033\f\n\r\t\v\033";
    char letter = *++*at;
    if (letter >= '0' && letter <= '7')
        return scan_digits(at, 8, 3);
    ++*at;
    if (letter == 'x')
        return scan_digits(at, 16, -1);
    if (letter == 'u' || letter == 'U')
        return scan_digits(at, 16, letter == 'u' ? 4 : 8);
    const char *known = strchr(letters, letter);
    return (unsigned char)(known ? values[known - letters] : letter);
}

bool scan_line_marker(const char *at, struct line_marker *out)
{
    at = skip_blanks(at);
    if (strncmp(at, "line ", 5) == 0)
        at = skip_blanks(at + 5);
    if (!isdigit((unsigned char)*at))
        return false;
    *out = (struct line_marker){.line = (int)scan_digits(&at, 10, -1)};
    const char *name = skip_blanks(at);
    enum token_kind kind = TOKEN_END;
    if (*name == '"')
        at = scan_quoted(name, &kind);
    if (kind != TOKEN_STRING)
        return true;
    out->quoted_name = name;
    out->quoted_length = (size_t)(at - name);
    for (; *at && *at != '\n'; at++) {
        out->enters |= *at == '1';
        out->returns |= *at == '2';
        out->is_system |= *at == '3';
    }
    return true;
}

const char *line_marker_name(const struct line_marker *marker)
{
    char *name = arena_allocate(marker->quoted_length), *out = name;
    for (const char *at = marker->quoted_name + 1; at < marker->quoted_name + marker->quoted_length - 1;)
        *out++ = (char)(*at == '\\' ? scan_escape(&at) : (unsigned char)*at++);
    return name;
}

/* A file's first marker says whether it is a system header: gcc also flags the user's lines that expand its macros. */
static const struct source_file *marked_file(struct lexer *lexer, const struct line_marker *marker)
{
    int id = name_intern_bytes(marker->quoted_name, marker->quoted_length)->id;
    while (lexer->files.count <= id)
        LIST_PUSH(lexer->files, NULL);
    if (!lexer->files.items[id])
        lexer->files.items[id] = NEW(struct source_file, line_marker_name(marker), marker->is_system);
    return lexer->files.items[id];
}

static struct name *punctuator_name(const char *text, size_t length)
{
    if (length == 2)
        for (int i = 0; i < COUNT_OF(digraphs); i++)
            if (memcmp(text, digraphs[i][0], 2) == 0)
                return name_intern(digraphs[i][1]);
    return name_intern_bytes(text, length);
}

static void add_token(struct lexer *lexer, enum token_kind kind, const char *start, const char *end)
{
    struct token token = {kind, lexer->line, lexer->file, start, (int)(end - start), NULL};
    if (kind == TOKEN_WORD)
        token.name = name_intern_bytes(start, (size_t)token.length);
    else if (kind == TOKEN_PUNCTUATOR)
        token.name = punctuator_name(start, (size_t)token.length);
    LIST_PUSH(lexer->tokens, token);
}

static const char *skip_counting_lines(struct lexer *lexer, const char *at)
{
    for (const char *end = skip_blanks(at); at < end; at++)
        lexer->line += *at == '\n';
    return at;
}

static const char *lex_rest_of_line(struct lexer *lexer, const char *at)
{
    for (at = skip_counting_lines(lexer, at); *at && *at != '\n'; at = skip_counting_lines(lexer, at)) {
        enum token_kind kind;
        const char *start = at;
        at = scan_token(start, &kind);
        add_token(lexer, kind, start, at);
        for (; kind == TOKEN_STRING && start < at; start++)
            lexer->line += *start == '\n';
    }
    return at;
}

static const char *lex_directive(struct lexer *lexer, const char *hash)
{
    const char *word = skip_blanks(hash + 1);
    if (strncmp(word, "pragma", 6) == 0 && !is_word_byte(word[6])) {
        add_token(lexer, TOKEN_PRAGMA, hash, word + 6);
        const char *end = lex_rest_of_line(lexer, word + 6);
        add_token(lexer, TOKEN_PRAGMA_END, end, end);
        return end;
    }
    struct line_marker marker;
    if (scan_line_marker(word, &marker)) {
        lexer->line = marker.line - 1;
        if (marker.quoted_name)
            lexer->file = marked_file(lexer, &marker);
    }
    return strchrnul(word, '\n');
}

static const char *skip_byte_order_mark(const char *text)
{
    return strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? text + 3 : text;
}

struct source *lex(const char *path, const char *text, size_t length)
{
    struct lexer lexer = {.file = NEW(struct source_file, .name = path)};
    /* Room for typical text, which saves copying the array as it grows. Untouched pages cost nothing. */
    lexer.tokens.capacity = (int)(length / 3 + 2);
    lexer.tokens.items = arena_allocate((size_t)lexer.tokens.capacity * sizeof(struct token));
    add_token(&lexer, TOKEN_END, text, text); /* so that every token has one before it */
    for (const char *at = skip_byte_order_mark(text); at < text + length; at++) {
        lexer.line++;
        at = skip_counting_lines(&lexer, at);
        at = *at == '#' ? lex_directive(&lexer, at) : lex_rest_of_line(&lexer, at);
    }
    const struct token *last = &lexer.tokens.items[lexer.tokens.count - 1];
    lexer.file = last->file;
    lexer.line = last->line;
    add_token(&lexer, TOKEN_END, text + length, text + length);
    return NEW(struct source, path, text, length, lexer.tokens.items + 1);
}

const char *read_source_file(const char *path)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
    if (!file)
        return NULL;
    char *text = arena_allocate((size_t)status.st_size + 1);
    text[fread(text, 1, (size_t)status.st_size, file)] = '\0';
    fclose(file);
    return skip_byte_order_mark(text);
}
