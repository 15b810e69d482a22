/* elementary.h: the commonest functions of the math library, written out in vector code. A call of libmvec costs twice
 * as much, makes the caller save its registers, and cannot overlap with the next. All are within 4 ulp. */
#ifndef FERRY_ELEMENTARY_H
#define FERRY_ELEMENTARY_H

#include "vectorise/registers.h"

/* Each takes and gives registers of floats or doubles, and needs AVX2. */
expr_list vector_exp(struct builder *b, expr_list x);
expr_list vector_log(struct builder *b, expr_list x);
expr_list vector_tanh(struct builder *b, expr_list x);
/* The result is right only in the lanes of the masks `*is_right`. Those are nearly all where x is not negative. */
expr_list vector_pow(struct builder *b, expr_list x, expr_list y, expr_list *is_right);
/* The sine of x plus 0 or 1 quarter turns. Likewise, it is right unless x is very large. */
expr_list vector_sine(struct builder *b, expr_list x, int quarter_turns, expr_list *is_right);
/* By products and a root. Empty if the exponent would need too many. */
expr_list vector_small_power(struct builder *b, expr_list x, long double exponent);

#endif
