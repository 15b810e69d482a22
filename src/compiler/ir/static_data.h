/* static_data.h: what a static variable's initialiser means for a device's copy: addresses to relocate, and size. */
#ifndef FERRY_STATIC_DATA_H
#define FERRY_STATIC_DATA_H

#include "ir/ir.h"

/* The word at `offset` starts as the address of `target`, plus `addend` bytes. */
struct initial_address {
    long offset, addend;
    struct expr *target; /* a variable's name, a string or a compound literal */
};
typedef LIST(struct initial_address) initial_address_list;

initial_address_list initial_addresses(const struct symbol *variable);
/* The variable that an address leads into, or null for a literal. */
struct symbol *addressed_variable(const struct initial_address *address);
/* Whether devices have the variable for the whole run, or could without changing what any clause does. */
bool can_be_resident(struct symbol *variable);
/* Whether a device's copy of the variable starts with an address of the host's memory. */
bool keeps_host_addresses(struct symbol *variable);
/* The size of its type, or more if the initialiser gives elements to a flexible array member, as GNU C allows. */
long variable_size(const struct symbol *variable);

#endif
