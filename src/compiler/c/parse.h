/* parse.h: the parser of C11 with the GNU extensions, and what a pragma's parser needs of it.
 * File-scope declarations are parsed in full, and function bodies on need. After a syntax error the parser abandons
 * the statement or declaration, hook included, and goes on with the next. */
#ifndef FERRY_PARSE_H
#define FERRY_PARSE_H

#include "c/ast.h"

enum pragma_place { PRAGMA_AT_FILE_SCOPE, PRAGMA_IN_BLOCK, PRAGMA_AS_SUBSTATEMENT };

/* For reading the little C++ that can be rewritten as C. */
struct cplusplus_hooks {
    /* C spells these tokens as `text`. */
    void (*respell)(void *context, const struct token *first, const struct token *last, const char *text);
    /* Called after each declarator but a parameter's or a member's. May consume a constructor's arguments. */
    void (*declared)(void *context, struct parser *parser, const struct token *first, struct symbol *symbol,
                     symbol_list parameters);
    /* C has nothing like it. Does not return. */
    void (*reject)(void *context, const struct token *at, const char *what);
};

struct parser_hooks {
    /* Whether `parse` takes this TOKEN_PRAGMA. The parser obeys `pack` and steps over all others. */
    bool (*claims)(void *context, const struct token *pragma);
    /* Whether a function body that holds this claimed pragma is parsed at once. */
    bool (*needs_body)(void *context, const struct token *pragma);
    /* Called at the pragma. Consumes it through TOKEN_PRAGMA_END, and the statement that it governs. Returns the
     * statement, or null at file scope. */
    struct stmt *(*parse)(void *context, struct parser *parser, enum pragma_place place);
    void *context;

    /* Syntax that a dialect adds to C. Each may be null, and gives null where the next tokens are not its own. */
    struct expr *(*prefix)(void *context, struct parser *parser); /* in place of a unary expression */
    struct expr *(*postfix)(void *context, struct parser *parser, struct expr *operand);
    struct stmt *(*statement)(void *context, struct parser *parser);
    void (*declarator_end)(void *context, struct parser *parser, const struct token *name);
    const struct cplusplus_hooks *cplusplus;
    bool has_sections; /* any subscript may be a section */
};

struct unit *parse_unit(const struct source *source, const struct parser_hooks *hooks);
/* Parses it once, seeing the file scope as it was at the definition. Not to be called from a hook. */
struct stmt *parse_function_body(struct unit *unit, struct function *function);
/* A file-scope name, or null. */
struct symbol *unit_lookup(const struct unit *unit, const char *name);

const struct token *parser_peek(const struct parser *parser);
const struct token *parser_next(struct parser *parser);
/* Moves to any token, so that a hook may read tokens again. */
void parser_seek(struct parser *parser, const struct token *token);
bool parser_accept(struct parser *parser, const char *spelling);
const struct token *parser_expect(struct parser *parser, const char *spelling);
/* Reports a syntax error and abandons the statement. */
_Noreturn void parser_fail(struct parser *parser, const struct token *token, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The function being parsed, or null. */
struct function *parser_function(const struct parser *parser);
/* What an ordinary identifier means here, or null. */
struct symbol *parser_lookup(const struct parser *parser, const struct token *name);
void parser_open_scope(struct parser *parser);
void parser_close_scope(struct parser *parser);
struct symbol *parser_declare_variable(struct parser *parser, const char *name, const struct type *type);

/* The results are not decayed. An undeclared variable is reported, with the nearest spelling in scope. */
struct expr *parse_expression(struct parser *parser);
struct expr *parse_assignment(struct parser *parser);
struct expr *parse_cast(struct parser *parser);
/* Like parse_assignment, and subscripts may be sections. */
struct expr *parse_section(struct parser *parser);
struct initializer *parse_initializer(struct parser *parser, const struct type *type);
bool parser_at_type_name(const struct parser *parser);
const struct type *parse_type_name(struct parser *parser);
/* A type and a name, as in `struct grid g`. Declares that variable. */
struct symbol *parse_variable(struct parser *parser);
struct stmt *parse_statement(struct parser *parser);

#endif
