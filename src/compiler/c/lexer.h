/* lexer.h: what the rest of the front end shares with the lexer. */
#ifndef FERRY_LEXER_H
#define FERRY_LEXER_H

#include "c/token.h"

/* The order matters: KEYWORD_VOID to KEYWORD_ALIGNAS may begin a type name, and those up to KEYWORD_NORETURN a
 * declaration. */
enum keyword {
    KEYWORD_NONE,
    KEYWORD_VOID,
    KEYWORD_BOOL,
    KEYWORD_CHAR,
    KEYWORD_SHORT,
    KEYWORD_INT,
    KEYWORD_LONG,
    KEYWORD_INT128,
    KEYWORD_FLOAT,
    KEYWORD_DOUBLE,
    KEYWORD_SIGNED,
    KEYWORD_UNSIGNED,
    KEYWORD_COMPLEX,
    KEYWORD_STRUCT,
    KEYWORD_UNION,
    KEYWORD_ENUM,
    KEYWORD_TYPEOF,
    KEYWORD_TYPEOF_UNQUAL,
    KEYWORD_BIT_INT,
    KEYWORD_AUTO_TYPE,
    KEYWORD_CONST,
    KEYWORD_VOLATILE,
    KEYWORD_RESTRICT,
    KEYWORD_ATOMIC,
    KEYWORD_ANNOTATION, /* a qualifier that changes neither layout nor value */
    KEYWORD_ATTRIBUTE,
    KEYWORD_ALIGNAS,
    KEYWORD_TYPEDEF,
    KEYWORD_EXTERN,
    KEYWORD_STATIC,
    KEYWORD_AUTO,
    KEYWORD_REGISTER,
    KEYWORD_THREAD_LOCAL,
    KEYWORD_CONSTEXPR,
    KEYWORD_INLINE,
    KEYWORD_NORETURN,
    KEYWORD_STATIC_ASSERT,
    KEYWORD_EXTENSION,
    KEYWORD_ASM,
    KEYWORD_LABEL,
    KEYWORD_IF,
    KEYWORD_ELSE,
    KEYWORD_WHILE,
    KEYWORD_DO,
    KEYWORD_FOR,
    KEYWORD_SWITCH,
    KEYWORD_CASE,
    KEYWORD_DEFAULT,
    KEYWORD_GOTO,
    KEYWORD_BREAK,
    KEYWORD_CONTINUE,
    KEYWORD_RETURN,
    KEYWORD_SIZEOF,
    KEYWORD_ALIGNOF,
    KEYWORD_GENERIC,
    KEYWORD_REAL,
    KEYWORD_IMAGINARY
};

struct name *name_intern_bytes(const char *text, size_t length);

/* Steps over blanks, comments and spliced newlines, but not over the newline that ends the line. */
const char *skip_blanks(const char *at);
/* The end of the token at `at`, which is neither a blank nor the end of a line. */
const char *scan_token(const char *at, enum token_kind *kind);

/* A line `# 12 "name" 1 3`, or `#line 12 "name"`. */
struct line_marker {
    int line;
    const char *quoted_name; /* null if there is none */
    size_t quoted_length;
    bool enters, returns, is_system;
};
/* `at` follows the '#'. False if the line is another directive. */
bool scan_line_marker(const char *at, struct line_marker *out);
const char *line_marker_name(const struct line_marker *marker);

/* Decodes the escape sequence after the backslash at `*at`, and steps over it. */
unsigned long scan_escape(const char **at);

/* A source file's text without its byte-order mark, in the arena; null unless it is a readable, regular file. */
const char *read_source_file(const char *path);

#endif
