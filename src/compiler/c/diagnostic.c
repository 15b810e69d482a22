/* diagnostic.c: messages. Preprocessing keeps lines but loses columns, so a token is looked for in the user's file. */
#include "c/diagnostic.h"

#include "c/lexer.h"
#include "c/notes.h"
#include "support/arena.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

enum { MESSAGE_BYTES = 2048, SHOWN_ERRORS = 100, SHOWN_LINE_BYTES = 1000, SPELLING_BYTES = 64, ANCHOR_TOKENS = 200 };

struct printed_message {
    UT_hash_handle hh;
    char key[];
};

static struct printed_message *printed;
static int errors;
static token_list *trial_errors; /* null outside a trial */

/* 0 if the text does not start with a view. */
static size_t view_prefix_length(const char *text)
{
    size_t length = strlen(VIEW_PREFIX);
    if (strncmp(text, VIEW_PREFIX, length) != 0)
        return 0;
    length += strspn(text + length, "0123456789");
    return text[length] == '_' ? length + 1 : 0;
}

bool is_view_name(const char *name)
{
    return view_prefix_length(name) > 0;
}

static size_t hidden_suffix_length(const char *text)
{
    size_t length = strlen(HIDDEN_SUFFIX);
    return strncmp(text, HIDDEN_SUFFIX, length) ? 0 : length + strspn(text + length, "0123456789abcdef");
}

const char *with_users_names(const char *text)
{
    char *result = arena_allocate(strlen(text) + 1);
    static const char origin[] = " - " ORIGIN_PREFIX;
    for (char *out = result; *(text += view_prefix_length(text) + hidden_suffix_length(text));) {
        if (strncmp(text, origin, strlen(origin)) == 0)
            text += strlen(origin) + strspn(text + strlen(origin), "0123456789_");
        else
            *out++ = *text++;
    }
    return result;
}

static bool is_repeat(const struct token *token, const char *message)
{
    const char *key = arena_format("%p %s:%d %s", (const void *)token, token->file->name, token->line, message);
    size_t length = strlen(key);
    struct printed_message *entry;
    HASH_FIND(hh, printed, key, length, entry);
    if (entry)
        return true;
    entry = calloc(1, sizeof *entry + length + 1);
    if (!entry)
        abort();
    memcpy(entry->key, key, length + 1);
    HASH_ADD_KEYPTR(hh, printed, entry->key, length, entry);
    return false;
}

static const char *user_line(const struct token *token)
{
    const char *at = read_source_file(token->file->name);
    for (int line = 1; at && line < token->line; line++) {
        at = strchr(at, '\n');
        at = at ? at + 1 : NULL;
    }
    return at;
}

static bool follows_on_line(const struct token *token)
{
    return token[-1].kind != TOKEN_END && token[-1].file == token->file && token[-1].line == token->line;
}

static bool is_spelled(const struct token *token, const char *text, long length)
{
    long skipped = (long)view_prefix_length(token->text), other = (long)view_prefix_length(text);
    return token->length - skipped == length - other &&
           memcmp(token->text + skipped, text + other, (size_t)(length - other)) == 0;
}

/* If `token` is the n-th of its spelling on the preprocessed line, the n-th on the user's; null if there is none. */
static const char *find_on_line(const struct token *token, const char *line)
{
    int earlier = 0;
    for (const struct token *other = token; follows_on_line(other); other--)
        earlier += is_spelled(other - 1, token->text, token->length);
    for (const char *at = skip_blanks(line); *at && *at != '\n';) {
        enum token_kind kind;
        const char *end = scan_token(at, &kind);
        if (is_spelled(token, at, end - at) && earlier-- == 0)
            return at;
        at = skip_blanks(end);
    }
    return NULL;
}

/* A token that a macro made is shown at what follows the last one that the user wrote, which is usually the macro. */
static const char *locate(const struct token *token, const char *line)
{
    const char *place = find_on_line(token, line);
    if (place)
        return place;
    for (const struct token *anchor = token; follows_on_line(anchor) && token - anchor < ANCHOR_TOKENS;) {
        place = find_on_line(--anchor, line);
        if (place) {
            const char *next = skip_blanks(place + anchor->length);
            return *next && *next != '\n' ? next : place + anchor->length;
        }
    }
    return line + strspn(line, " \t");
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

static void show_line(int number, const char *line, const char *place)
{
    size_t length = strcspn(line, "\r\n");
    if (length > SHOWN_LINE_BYTES)
        return;
    fprintf(stderr, "%5d | %.*s\n      | ", number, (int)length, line);
    for (; line < place; line++)
        if (!continues_character(*line))
            fputc(*line == '\t' ? '\t' : ' ', stderr);
    fputs("^\n", stderr);
}

static void print_at(const struct token *token, const char *severity, const char *message)
{
    const char *line = user_line(token), *place = token->text;
    if (line) {
        place = locate(token, line);
    } else {
        const struct token *first = token;
        while (follows_on_line(first))
            first--;
        line = first->text;
    }
    int number = token->line, column = 1;
    for (const char *at = line; at < place; at++) {
        column += !continues_character(*at);
        if (*at == '\n') {
            number++;
            column = 1;
            line = at + 1;
        }
    }
    fprintf(stderr, "%s:%d:%d: %s: %s\n", token->file->name, number, column, severity, message);
    show_line(number, line, place);
}

/* False if the message was printed before, or is not to be. */
static bool format_message(char message[MESSAGE_BYTES], const struct token *token, const char *format,
                           va_list arguments)
{
    vsnprintf(message, MESSAGE_BYTES, format, arguments);
    snprintf(message, MESSAGE_BYTES, "%s", with_users_names(message));
    return !trial_errors && !is_repeat(token, message);
}

void error_at(const struct token *token, const char *format, ...)
{
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    if (format_message(message, token, format, arguments) && errors <= SHOWN_ERRORS)
        print_at(token, "error", errors < SHOWN_ERRORS ? message : "too many errors; the rest are not shown");
    va_end(arguments);
    errors++;
    if (trial_errors)
        LIST_PUSH(*trial_errors, token);
}

void warning_at(const struct token *token, const char *format, ...)
{
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    if (format_message(message, token, format, arguments))
        print_at(token, "warning", message);
    va_end(arguments);
}

void note_at(const struct token *token, const char *format, ...)
{
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    if (format_message(message, token, format, arguments))
        keep_note(token, message);
    va_end(arguments);
}

int error_count(void)
{
    return errors;
}

token_list errors_of_trial(void (*trial)(void *context), void *context)
{
    token_list found = {0};
    int errors_before = errors;
    trial_errors = &found;
    trial(context);
    trial_errors = NULL;
    errors = errors_before;
    return found;
}

static int smaller(int a, int b)
{
    return a < b ? a : b;
}

/* The fewest insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`, ignoring case. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length)
{
    int cost[SPELLING_BYTES + 1][SPELLING_BYTES + 1] = {0};
    for (int i = 0; i <= a_length; i++)
        for (int j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            bool differs = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            cost[i][j] = smaller(cost[i - 1][j - 1] + differs, smaller(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost[a_length][b_length];
}

void spelling_offer(struct spelling *spelling, const char *candidate)
{
    int wrong_length = (int)strlen(spelling->wrong), length = (int)strlen(candidate);
    int longer = wrong_length > length ? wrong_length : length;
    int tolerated = longer == 1 ? 0 : (longer + 2) / 3;
    if (longer > SPELLING_BYTES || abs(wrong_length - length) > tolerated || !strcmp(spelling->wrong, candidate))
        return;
    int distance = edit_distance(spelling->wrong, wrong_length, candidate, length);
    if (distance <= tolerated && (!spelling->best || distance < spelling->distance)) {
        spelling->best = candidate;
        spelling->distance = distance;
    }
}

const char *spelling_hint(const struct spelling *spelling)
{
    return spelling->best ? arena_format("; did you mean '%s'?", spelling->best) : "";
}
