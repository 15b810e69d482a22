/* typing.h: the front end's own additions to type.h and build.h. */
#ifndef FERRY_TYPING_H
#define FERRY_TYPING_H

#include "c/build.h"

/* type.c */
const struct type *type_complex(const struct type *part);
const struct type *type_vector(const struct type *element, long length);
/* Null if no integer type has that size. */
const struct type *type_integer(long size, bool is_signed);
/* The part of a complex type, and any other type itself. */
const struct type *type_real_part(const struct type *type);
/* The type of an lvalue's value: arrays and functions become pointers, and qualifiers go. */
const struct type *type_decayed(const struct type *type);
/* Like type_compatible, but array lengths and prototypes must be the very same. */
bool type_same(const struct type *a, const struct type *b);

/* layout.c */
struct layout_request {
    bool is_packed;
    long alignment; /* the least; 0 if none was asked for */
};
/* Places the members and completes the record. `requests` has one entry per member; `pack` is #pragma pack's limit. */
void record_lay_out(struct record *record, const struct layout_request *requests, struct layout_request whole,
                    long pack);
/* The member with this interned name, or the anonymous member that holds it, or null. */
const struct member *record_find(const struct record *record, const char *name);

/* build.c */
struct expr *expr_create(enum expr_kind kind, const struct type *type, const struct token *at);
/* Widens the parent's tokens to cover the operand's. */
void expr_add_operand(struct expr *parent, struct expr *operand);
/* What stands for an expression after an error was reported in it. */
struct expr *build_unknown(const struct token *at);
struct expr *build_promotion(struct expr *value);

/* constant.c */
bool constant_arithmetic(const struct expr *expr);
/* Also reads const variables with static storage, as compilers do where nothing but a constant is allowed. */
bool constant_integer_leniently(const struct expr *expr, long *out);
long integer_wrapped(long value, const struct type *type);

/* literal.c */
struct expr *build_number(const struct token *token);
struct expr *build_character(const struct token *token);
/* Joins the string tokens from `first` to `last`. */
struct expr *build_string(const struct token *first, const struct token *last);

/* builtin.c */
bool is_builtin_name(const char *name);
/* The type of a function that is called undeclared. `*is_generic` says that it holds for these arguments alone. */
const struct type *implicit_function_type(const char *name, expr_list arguments, bool *is_generic);

/* overload.c */
struct symbol *choose_overload(struct symbol *overloads, expr_list arguments);
/* The call that __builtin_tgmath(operands) stands for. */
struct expr *build_type_generic_call(expr_list operands, const struct token *at);

#endif
