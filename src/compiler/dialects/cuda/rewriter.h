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
    jmp_buf rejection;
};

/* as_c.c: reports C++ that has no spelling in C, and abandons the unit. */
_Noreturn void reject_cplusplus(void *rewriter, const struct token *at, const char *what);
/* Turns bracketed arguments into the braced initializer of a dim3, or into the value of another type. */
void spell_construction(struct rewriter *rewriter, const struct type *type, const struct token *open,
                        const struct token *close, expr_list arguments);

/* calls.c: the parser's hooks for overloads, conversions, launches and default arguments. */
struct expr *parse_cuda_prefix(void *context, struct parser *parser);
struct expr *parse_cuda_postfix(void *context, struct parser *parser, struct expr *callee);

#endif
