/* parser.h: the parser's state, and what its files need of one another. */
#ifndef FERRY_PARSER_H
#define FERRY_PARSER_H

#include "c/diagnostic.h"
#include "c/lexer.h"
#include "c/parse.h"
#include "c/typing.h"

#include <setjmp.h>

/* How deep statements, expressions and declarators may nest. It bounds the recursion of every later pass too. */
enum { NESTING_LIMIT = 2000 };

enum name_space { SPACE_ORDINARY, SPACE_TAG, SPACE_LABEL, SPACE_COUNT };

struct binding {
    const struct name *name;
    enum name_space space;
    struct symbol *symbol; /* a tag's is a typedef of its type */
    int depth;             /* of its scope; 0 is the file */
    const struct token *since;
    struct binding *shadowed;
};

/* All that one spelling stands for. */
struct meaning {
    struct binding *innermost[SPACE_COUNT];
    struct symbol *linked; /* the entity with linkage, in scope or not */
    struct symbol *label;  /* the label of this name in `label_owner` */
    const struct function *label_owner;
};

/* From `token` on, #pragma pack limits alignment to `limit`; 0 means no limit. */
struct packing {
    const struct token *token;
    long limit;
};

/* What a failure puts back. */
struct parser_context {
    long repeats; /* how often the range designators around this place parse it, less one */
    struct function *function;
    const struct type *switch_type;
    const struct token *horizon; /* in a function body, file-scope names declared after this are not seen */
    bool allows_sections;
    int nesting;
    jmp_buf *recovery;
};

struct parser {
    struct unit *unit;
    struct parser_hooks hooks;
    const struct token *token, *previous, *failure;
    struct parser_context context;
    LIST(struct meaning *) meanings; /* by the name's id */
    LIST(struct binding *) bindings; /* those in scope, oldest first */
    int depth;
    int open_linkages; /* braces of extern "C" */
    LIST(struct packing) packings;
};

/* parser.c */
bool parser_at(const struct parser *parser, const char *spelling);
/* The token after `token`, stepping over the pragmas that no hook claims. */
const struct token *parser_after(const struct parser *parser, const struct token *token);
enum keyword parser_keyword(const struct parser *parser, const struct token *token);
bool parser_at_keyword(const struct parser *parser, enum keyword keyword);
bool parser_accept_keyword(struct parser *parser, enum keyword keyword);
bool token_is_identifier(const struct token *token);
const struct token *parser_expect_identifier(struct parser *parser);
/* How many pointers, arrays and structs deep a type is. Fails beyond the limit. */
int checked_depth(struct parser *parser, const struct type *type);
_Noreturn void parser_fail_expecting(struct parser *parser, const char *wanted);
/* Steps over the bracket here, through its partner. */
void parser_skip_brackets(struct parser *parser);
void parser_descend(struct parser *parser);
void parser_ascend(struct parser *parser);
/* Runs `parse`. If it fails, moves past the statement or declaration that it began at. */
void parser_attempt(struct parser *parser, void (*parse)(struct parser *, stmt_list *), stmt_list *out);
const struct token *pragma_end(const struct token *pragma);
bool parser_claims(const struct parser *parser, const struct token *pragma);

/* scope.c */
struct meaning *scope_meaning(struct parser *parser, const struct name *name);
struct binding *scope_find(const struct parser *parser, const struct name *name, enum name_space space);
void scope_bind(struct parser *parser, enum name_space space, struct symbol *symbol);
struct symbol *scope_label(struct parser *parser, const struct token *name);
void scope_declare_builtin_types(struct parser *parser);
/* "; did you mean ...?" among the typedef names in scope, or among the other names. */
const char *scope_hint(const struct parser *parser, const struct token *wrong, bool wants_type);

/* attribute.c */
struct attributes {
    struct layout_request layout;
    const struct token *mode;
    long vector_bytes, vector_length;
    bool is_overloadable, has_cleanup;
    unsigned spaces;
    long launch_bounds[2];
    const char *title;
};
bool parser_at_attribute(const struct parser *parser);
void parse_attributes(struct parser *parser, struct attributes *attributes);
void skip_attributes(struct parser *parser);
void parse_alignas(struct parser *parser, struct attributes *attributes);
/* Applies `mode` and `vector_size` to the specifiers' type. */
const struct type *attributed_type(const struct type *type, const struct attributes *attributes);
void collect_packings(struct parser *parser);
long packing_at(const struct parser *parser, const struct token *token);

/* specifier.c */
struct specifiers {
    const struct token *first;
    const struct type *type;
    enum keyword storage;
    bool is_thread_local, is_inline;
    bool is_inferred; /* __auto_type: `type` has only the qualifiers */
    struct attributes attributes;
};
struct specifiers parse_specifiers(struct parser *parser);
bool starts_type_name(const struct parser *parser, const struct token *token);
bool parser_at_declaration(const struct parser *parser);
/* The qualifier that the keyword names, or 0. */
unsigned keyword_qualifier(enum keyword keyword);

/* tagged.c */
const struct type *parse_record_specifier(struct parser *parser);
const struct type *parse_enum_specifier(struct parser *parser);

/* declarator.c */
struct declarator {
    const struct token *name; /* null if abstract */
    const struct type *type;
    symbol_list parameters;       /* if it declares a function */
    unsigned array_qualifiers;    /* in the brackets of an array parameter */
    struct attributes attributes; /* with the specifiers' */
};
struct declarator parse_declarator(struct parser *parser, const struct specifiers *specifiers);
void set_parameter_type(struct symbol *parameter, const struct declarator *declarator);

/* declaration.c */
/* Adds the statements for a block-scope declaration to `out`, which is null at file scope. */
void parse_declaration(struct parser *parser, stmt_list *out);
bool skip_static_assert(struct parser *parser);

/* initializer.c */
/* `type`, with the length that the initializer gives if it is an array that lacks one. */
const struct type *initialized_type(const struct type *type, const struct initializer *initializer);

/* expression.c */
long parse_constant(struct parser *parser);
struct expr *parse_conditional(struct parser *parser);
/* Gives `expr` the tokens from `first` to the last one consumed. */
struct expr *finish_expr(struct parser *parser, struct expr *expr, const struct token *first);
expr_list parse_arguments(struct parser *parser);
struct expr *parse_postfix_operators(struct parser *parser, struct expr *expr);
/* Parses a member's name, and selects it from `record`. */
struct expr *parse_member(struct parser *parser, struct expr *record);

/* cplusplus.c: each does nothing, or gives false, unless the hooks ask for C++. */
void cplusplus_reject(struct parser *parser, const struct token *at, const char *what);
/* Makes a tag a type's name too. */
void cplusplus_bind_tag(struct parser *parser, const struct token *tag, const struct type *type);
/* Notes the use of the type's name that is next. */
void cplusplus_use_type_name(struct parser *parser);
/* Whether the parenthesis here holds a constructor's arguments, and not parameters. */
bool cplusplus_at_arguments(const struct parser *parser);
/* Whether `token` starts a conversion like `float(x)`. */
bool cplusplus_is_conversion(const struct parser *parser, const struct token *token);
void cplusplus_parse_default(struct parser *parser, struct symbol *parameter);
/* Makes a const integer with this initializer usable as a constant. */
void cplusplus_note_constant(struct parser *parser, struct symbol *variable, const struct initializer *initializer);
/* Folds an expression that may name such constants. */
bool cplusplus_fold(struct parser *parser, const struct expr *expr, long *out);
/* The type that C++ gives an expression. It is narrower than in C for a character, a truth value, or a choice of those.
 */
const struct type *cplusplus_type(const struct expr *expr);
/* The type that sizeof or _Alignof sees in this operand. */
const struct type *cplusplus_measured(struct parser *parser, const struct expr *operand);
/* Respells the condition of the static assertion whose parenthesis is next, and stays there. */
void cplusplus_read_assertion(struct parser *parser);
/* Steps over `extern "C"`, with its braces. */
bool cplusplus_skip_linkage(struct parser *parser);

/* primary.c */
struct expr *parse_primary(struct parser *parser);

/* statement.c */
struct stmt *parse_block(struct parser *parser);
/* A statement of the tokens from `first` to the last one consumed. */
struct stmt *stmt_create(const struct parser *parser, enum stmt_kind kind, const struct token *first);

#endif
