/* syntax.h: the tokens, literals and declarations of PTX. Text that cannot be read is a fault. */
#ifndef EXECUTOR_SYNTAX_H
#define EXECUTOR_SYNTAX_H

#include "code.h"

/* A place in a text, which a copy can return to. A token is a word, a directive, a string or one sign, and is empty
 * at the end. */
struct reader {
    const char *start, *end; /* of the current token */
};

struct reader start_reading(const char *text);
void advance(struct reader *reader);
bool is_at(const struct reader *reader, const char *token);
/* Skips the token if it is there. */
bool accept_token(struct reader *reader, const char *token);
void expect(struct reader *reader, const char *token);
void skip_line(struct reader *reader);
/* Skips up to and including `token`, where that is not within braces. */
void skip_past(struct reader *reader, const char *token);
/* A lasting copy of the token, which is skipped. */
char *take_word(struct reader *reader);
__attribute__((noreturn)) void refuse(const struct reader *reader, const char *problem);

bool is_at_number(const struct reader *reader);
/* An integer, or the bits of a floating-point number. Decimal fractions take `type`. */
uint64_t take_number(struct reader *reader, struct type type);
uint64_t take_integer(struct reader *reader);

/* `name` has no dot. */
bool find_type(const char *name, struct type *out);

struct declaration {
    const char *name;
    enum space space; /* GENERIC for a register */
    struct type type;
    size_t bytes, alignment; /* no bytes for name[] */
    size_t registers;        /* the n of name<n> */
};

bool is_at_declaration(const struct reader *reader);
/* declaration: space attribute* type declarator */
struct declaration take_declaration(struct reader *reader);
/* declarator: name ('<' n '>' | ('[' n? ']')*) */
void take_declarator(struct reader *reader, struct declaration *declaration);

/* Places a variable behind the `*used` bytes before it, and returns its offset. */
unsigned place(unsigned *used, const struct declaration *declaration);

#endif
