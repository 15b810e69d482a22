/* decoder.h: what the two halves of the decoder share. function.c reads declarations, and statement.c instructions. */
#ifndef EXECUTOR_DECODER_H
#define EXECUTOR_DECODER_H

#include "module.h"
#include "scope.h"

/* A branch whose label may be further down. */
struct jump {
    size_t from;
    struct reader label;
    const struct scope *scope;
    struct jump *next;
};

struct decoder {
    struct reader reader;
    struct kernel *kernel;
    struct function *function;
    struct scope *scope;
    struct scope *kernel_scope; /* the outermost, with the module's shared variables that the kernel uses */
    size_t capacity;            /* of the function's code */
    struct jump *jumps;
    int source_file, source_line;
};

/* Decodes the function for this kernel, unless that has begun. */
const struct function *need_function(const struct decoder *caller, const struct symbol *symbol);
/* Gives a shared variable its place in the kernel's blocks. */
void define_shared(const struct decoder *decoder, struct scope *scope, const struct declaration *declaration);

/* statement: ('@' '!'? predicate)? opcode (operand (',' operand)*)? ';' */
void decode_statement(struct decoder *decoder);
/* Appends an uncounted return. */
void close_body(struct decoder *decoder);

#endif
