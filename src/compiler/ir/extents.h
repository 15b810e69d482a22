/* extents.h: gives each length in a variably modified type a variable of its own, so that it is evaluated once, and
 * so that printers can turn such arrays into flat ones. */
#ifndef FERRY_EXTENTS_H
#define FERRY_EXTENTS_H

#include "ir/ir.h"

/* The lengths of outer variables become variables that the host spells with sizeof. */
void name_extents(struct stmt *body);
/* Returns a block that first declares the lengths of the parameters. */
struct stmt *name_function_extents(struct function *function, struct stmt *body);
/* For a variably modified typedef of the host code, before a region in its scope. */
void name_typedef_extents(const struct symbol *name);

/* An array of variable size is printed as a flat one, of its innermost element of fixed size. */
const struct type *fixed_element(const struct type *type);
/* How many such elements an object of this type has. */
struct expr *flat_length(const struct type *type, const struct token *at);

#endif
