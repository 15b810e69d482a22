/* bit_fields.h: on a GPU, a bit-field is a part of some bytes. */
#ifndef FERRY_BIT_FIELDS_H
#define FERRY_BIT_FIELDS_H

#include "ir/ir.h"

/* How many bytes hold a part of it. */
long bit_field_bytes(const struct member *field);
/* The member that stands for the byte at this offset. In a union, it is an array of all the bytes. */
const struct member *bit_field_storage(const struct record *record, long offset);
/* The body has no braced initializer. */
void expand_bit_fields(struct stmt *body);

#endif
