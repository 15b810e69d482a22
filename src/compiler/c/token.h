/* token.h: the tokens of preprocessed C. They lie in one array, so `token + 1` is the next, and they point into the
 * text, so the bytes between two tokens, line markers included, can be copied as they are. */
#ifndef FERRY_TOKEN_H
#define FERRY_TOKEN_H

#include <stdbool.h>
#include <stddef.h>

enum token_kind {
    TOKEN_END,
    TOKEN_WORD, /* an identifier or a keyword */
    TOKEN_NUMBER,
    TOKEN_CHARACTER,
    TOKEN_STRING,
    TOKEN_PUNCTUATOR,
    TOKEN_PRAGMA,    /* "#pragma"; the rest of the line follows as ordinary tokens */
    TOKEN_PRAGMA_END /* empty, just before that line's newline */
};

struct source_file {
    const char *name; /* escapes decoded */
    bool is_system;
};

/* One per distinct spelling of a word or punctuator; digraphs share their plain form's. */
struct name {
    const char *text;
    int id;               /* names are numbered from 0 */
    int keyword;          /* an `enum keyword` */
    bool is_soft_keyword; /* reserved only in some dialects of C, so a program may declare it */
};

struct token {
    enum token_kind kind;
    int line;
    const struct source_file *file;
    const char *text;
    int length;
    struct name *name; /* words and punctuators */
};

struct source {
    const char *path;
    const char *text;
    size_t length;
    const struct token *tokens; /* ends with TOKEN_END */
};

/* `text` is null-terminated and outlives the result. Directive lines other than #pragma yield no token. */
struct source *lex(const char *path, const char *text, size_t length);
struct name *name_intern(const char *text);
bool token_is(const struct token *token, const char *spelling);
/* A bracket of any kind. */
bool token_opens(const struct token *token);
bool token_closes(const struct token *token);
/* The token after the brackets that open at `token`; if none do, the next token. It stops at TOKEN_END. */
const struct token *after_brackets(const struct token *token);

#endif
