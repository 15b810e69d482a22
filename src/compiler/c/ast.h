/* ast.h: typed trees. Every conversion is an explicit EXPR_CAST; parentheses leave no node. No node has two parents,
 * so a pass may rewrite in place. `first` and `last` are the tokens that a node was parsed from (with its parentheses);
 * a node that a pass builds borrows them from its operands or its cause. */
#ifndef FERRY_AST_H
#define FERRY_AST_H

#include "c/token.h"
#include "c/type.h"

typedef LIST(struct expr *) expr_list;
typedef LIST(struct stmt *) stmt_list;
typedef LIST(struct symbol *) symbol_list;

enum symbol_kind { SYMBOL_VARIABLE, SYMBOL_FUNCTION, SYMBOL_TYPEDEF, SYMBOL_CONSTANT, SYMBOL_LABEL };
enum linkage { LINKAGE_NONE, LINKAGE_INTERNAL, LINKAGE_EXTERNAL };

/* Where a function runs, or a variable lives: the argument of the attribute `ferry_space`. */
enum {
    IS_KERNEL = 1 << 0,
    FOR_DEVICE = 1 << 1,
    FOR_HOST = 1 << 2,
    FOR_BLOCK = 1 << 3, /* one instance for each block of threads */
    IS_MANAGED = 1 << 4,
    IS_NATIVE = 1 << 5,   /* CUDA has this function; its body serves other devices */
    IS_PRIMITIVE = 1 << 6 /* every language's prelude has this function */
};

/* All declarations of one entity share one symbol, also block-scope `extern` ones. */
struct symbol {
    enum symbol_kind kind;
    const char *name;
    int id;                    /* unique in the unit */
    const struct token *token; /* the name in its first declaration */
    const struct type *type;
    const struct type *declared_type; /* a parameter's, before an array became a pointer; else null */
    enum linkage linkage;
    bool has_static_storage, is_thread_local, is_parameter, is_register, is_inline;
    bool at_file_scope;              /* some declaration is */
    bool is_defined;                 /* a variable's definition, also a tentative one, or a function's body, was seen */
    bool is_implicit;                /* a function that was called undeclared, or a builtin */
    long alignment;                  /* from _Alignas or an attribute; 0 if natural */
    long value;                      /* SYMBOL_CONSTANT */
    struct initializer *initializer; /* of a variable with static storage */
    struct function *function;       /* a definition */
    struct symbol_facts *facts;      /* later stages' */
    bool has_cleanup;                /* a cleanup attribute, whose call is not in the tree */
    bool is_overloadable;            /* clang's attribute: each signature has a symbol of its own, with the same name */
    struct symbol *next_overload;
    LIST(const struct token *) unhidings; /* `extern` declarations of it, where another variable had its name */
    unsigned spaces;                      /* IS_KERNEL and the like */
    const char *title;                    /* a function's name for users, if C cannot spell it; or null */
    long launch_bounds[2];        /* of a kernel: the most threads in a block, and the least blocks on a core; or 0 */
    const char *default_argument; /* C++: a parameter's, as text */
    const char *tag_keyword;      /* C++: "struct", "union" or "enum", if this typedef is only a tag */
};

static inline const char *title_of(const struct symbol *function)
{
    return function->title ? function->title : function->name;
}

struct function {
    struct symbol *symbol;
    symbol_list parameters;
    const struct token *first, *open_brace, *last;
    struct stmt *body; /* null until parse_function_body */
};

/* A value, or the parts of an aggregate with designators, ranges and elided braces resolved. Parts that are left out
 * are zero, and each appears once. A string for a character array is a value of array type. */
struct initializer {
    struct expr *value;
    LIST(struct initializer *) parts;
    const struct member *member; /* which part of the parent this is, for a record */
    long index;                  /* likewise for an array or a vector */
};

enum operator{
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_BIT_AND,
    OP_BIT_OR,
    OP_BIT_XOR,
    OP_MIN, /* these two take integers; only passes make them */
    OP_MAX,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_AND,
    OP_OR,
    OP_COMMA,
    OP_NEGATE,
    OP_NOT,
    OP_COMPLEMENT,
    OP_REAL,
    OP_IMAGINARY
};
const char *operator_spelling(enum operator op);

enum expr_kind {
    EXPR_INTEGER, /* `integer`; also characters, enumerators, and sizeof, _Alignof and offsetof where constant */
    EXPR_REAL,    /* `real`, rounded to the type; of complex type it is an imaginary constant */
    EXPR_STRING,  /* `string`: the bytes, with the terminator; also __func__ */
    EXPR_NAME,    /* `symbol`: a variable or a function */
    EXPR_CAST,    /* 0. Also an array or function decaying to a pointer. Reading an lvalue is no cast */
    EXPR_UNARY,   /* op 0; unary plus is only a promotion */
    EXPR_BINARY,  /* 0 op 1. In pointer + integer, the pointer comes first and the integer keeps its promoted type */
    EXPR_ASSIGN,  /* 0 = 1 */
    EXPR_UPDATE,  /* 0 op= 1, where 1 has the type in which the operation is done (shifts and pointers: its own) */
    EXPR_STEP,    /* ++ or -- on 0: op is OP_ADD or OP_SUBTRACT, with `is_postfix` */
    EXPR_CHOICE,  /* 0 ? 1 : 2; operand 1 is null in GNU's `a ?: b` */
    EXPR_ADDRESS, /* &0 */
    EXPR_DEREFERENCE, /* *0 */
    EXPR_INDEX,       /* 0[1], the pointer (or vector) first */
    EXPR_MEMBER,      /* 0.member; `p->m` is (*p).m, and each anonymous struct on the way has a node */
    EXPR_CALL,        /* 0(1, ...); operand 0 is an undecayed EXPR_NAME in a direct call */
    EXPR_SIZEOF,      /* of `measured`, which has variable size */
    EXPR_COMPOUND,    /* (type){initializer} */
    EXPR_BLOCK,       /* ({ block }) */
    EXPR_SECTION,     /* 0[1:2:3] in a directive; 1 to 3 may be null. Like EXPR_INDEX, it has the element's type */
    EXPR_VERBATIM     /* what only the host compiler understands, such as va_arg or &&label: its tokens, with the
                         operands, in source order, standing for theirs */
};

struct expr {
    enum expr_kind kind;
    enum operator op;
    const struct type *type;
    const struct token *first, *last;
    expr_list operands;
    bool is_implicit; /* a cast that the user did not write; a call through a pointer that is not expected to run */
    bool is_postfix;
    int height; /* of the tree as it was built; the parser bounds it */
    union {
        long integer; /* extended by the type's sign */
        long double real;
        struct {
            const char *bytes;
            long size;
        } string;
        struct symbol *symbol;
        const struct member *member;
        const struct type *measured;
        struct initializer *initializer;
        struct stmt *block;
    };
};

enum stmt_kind {
    STMT_EMPTY,       /* also a declaration of types or functions alone */
    STMT_EXPRESSION,  /* expr; */
    STMT_DECLARATION, /* of `symbol`, a variable or a variably modified typedef, with `initializer` unless its storage
                         is static. `int a, b;` gives two, each with the whole declaration's tokens */
    STMT_BLOCK,       /* children */
    STMT_IF,          /* if (expr) body else otherwise */
    STMT_WHILE,
    STMT_DO,
    STMT_FOR, /* for (children; expr; step) body; the children are declarations or one expression statement */
    STMT_SWITCH,
    STMT_CASE, /* case low ... high: body */
    STMT_DEFAULT,
    STMT_LABEL, /* symbol: body */
    STMT_GOTO,  /* symbol */
    STMT_BREAK,
    STMT_CONTINUE,
    STMT_RETURN,
    STMT_VERBATIM,  /* asm, or a computed goto: `expr` is an EXPR_VERBATIM for all but the semicolon */
    STMT_DIRECTIVE, /* made by a pragma hook: `directive`, and `body` unless it stands alone */
    STMT_CONSTRUCT  /* made by lowering: `construct` and `body` */
};

struct stmt {
    enum stmt_kind kind;
    const struct token *first, *last;
    struct expr *expr, *step;
    struct stmt *body, *otherwise;
    stmt_list children;
    float frequency;    /* how often `body` is expected to run for each run of a loop or an `if`; 0 if unknown */
    bool is_sequential; /* a loop that a directive keeps in order */
    bool is_uncounted;  /* a loop whose header may look counted, though its bound may move */
    struct symbol *symbol;
    union {
        struct initializer *initializer;
        struct {
            long low, high;
        };
        struct directive *directive;
        struct construct *construct;
    };
};

/* One file-scope declarator. */
struct declaration {
    struct symbol *symbol;
    const struct token *name;
};

struct unit {
    const struct source *source;
    LIST(struct declaration) declarations; /* in source order */
    struct parser *parser;
};

#endif
