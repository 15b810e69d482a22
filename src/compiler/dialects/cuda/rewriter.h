/* rewriter.h: what the files that rewrite CUDA C as C share. */
#ifndef FERRY_REWRITER_H
#define FERRY_REWRITER_H

#include "c/edits.h"
#include "c/parse.h"

#include <setjmp.h>

struct defaults {
    const struct symbol *function;
    symbol_list parameters;
};

struct rewriter {
    const struct source *source;
    struct editor *editor;
    const struct type *dim3;
    LIST(struct defaults) defaults;
    symbol_list statics;
    symbol_list own_functions; /* that have a name of the C library's */
    jmp_buf rejection;
};

/* as_c.c: reports C++ that has no spelling in C, and abandons the unit. */
_Noreturn void reject_cplusplus(void *rewriter, const struct token *at, const char *what);
/* Turns bracketed arguments into the braced initializer of a dim3, or into the value of another type. */
void spell_construction(struct rewriter *rewriter, const struct type *type, const struct token *open,
                        const struct token *close, expr_list arguments);

/* extents.c */
bool is_dim3(const struct type *type);
/* Designators, each with a comma after it, for all extents within an object. */
const char *default_extents(const struct type *type);
/* Adds those that the initializer leaves out. Its braces are the first from `start` on. */
void complete_extents(struct rewriter *rewriter, const struct type *type, const struct initializer *initializer,
                      const struct token *start);

/* linkage.c. The first runs before the parser, and the second after each function's declarator. */
const struct source *with_own_functions_renamed(const struct source *source);
void note_own_function(struct rewriter *rewriter, struct parser *parser, const struct token *first,
                       struct symbol *function);
/* Null if the program has declared none under this name. */
struct symbol *own_function_named(const struct rewriter *rewriter, const struct token *name);
bool fits_better(const struct symbol *theirs, const struct symbol *own, expr_list arguments);

/* calls.c: the parser's hooks for overloads, conversions, launches and default arguments. */
struct expr *parse_cuda_prefix(void *context, struct parser *parser);
struct expr *parse_cuda_postfix(void *context, struct parser *parser, struct expr *callee);

#endif
