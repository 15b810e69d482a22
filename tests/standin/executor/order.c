/* Weak topological order (Bourdoncle, 1993): an instruction ranks after those that lead to it, and a loop's
 * instructions rank together, before what follows the loop. Of a warp's divergent paths the one of lowest rank runs
 * first, so they meet again as early as they can, however the compiler laid out the text.
 *
 *     text:  head  exit  body        ranks:  head 0, body 1, end of the loop 2, exit 3
 *
 * Lanes that go round a loop again wait at the rank of its end. */
#include "code.h"

#include <limits.h>
#include <stdlib.h>

#define PLACED UINT_MAX

struct ordering {
    struct instruction *code;
    bool *is_target;
    unsigned *visit_number; /* of the basic block that starts at each instruction; 0 until it is visited */
    size_t *stack, depth;
    unsigned visits, next_rank; /* ranks are given from the last */
};

static bool falls_through(const struct instruction *in)
{
    return !(in->flags & ENDS_FLOW) || in->guard != SINK;
}

static size_t last_of_block(const struct ordering *ordering, size_t at)
{
    while (!ordering->code[at].target && falls_through(&ordering->code[at]) && !ordering->is_target[at + 1])
        at++;
    return at;
}

static unsigned visit(struct ordering *ordering, size_t block);

/* Returns the least visit number that the successors lead back to. */
static unsigned visit_successors(struct ordering *ordering, size_t last)
{
    const struct instruction *in = &ordering->code[last];
    unsigned by_branch = in->target ? visit(ordering, (size_t)(in->target - ordering->code)) : PLACED;
    unsigned by_falling = falls_through(in) ? visit(ordering, last + 1) : PLACED;
    return by_branch < by_falling ? by_branch : by_falling;
}

static unsigned visit(struct ordering *ordering, size_t block)
{
    if (ordering->visit_number[block])
        return ordering->visit_number[block];
    unsigned number = ordering->visit_number[block] = ++ordering->visits;
    ordering->stack[ordering->depth++] = block;
    size_t last = last_of_block(ordering, block);
    unsigned head = visit_successors(ordering, last);
    if (head < number)
        return head;
    ordering->visit_number[block] = PLACED;
    while (ordering->stack[--ordering->depth] != block)
        ordering->visit_number[ordering->stack[ordering->depth]] = 0;
    if (head == number) { /* a loop, whose body is ordered without its head */
        ordering->code[block].loop_end_rank = ordering->next_rank--;
        visit_successors(ordering, last);
    }
    for (size_t at = last + 1; at > block; at--)
        ordering->code[at - 1].rank = ordering->next_rank--;
    return PLACED;
}

void order_instructions(struct function *function)
{
    size_t length = function->length;
    struct ordering ordering = {.code = function->code,
                                .is_target = allocate(length, sizeof(bool)),
                                .visit_number = allocate(length, sizeof(unsigned)),
                                .stack = allocate(length, sizeof(size_t)),
                                .next_rank = 2 * length};
    for (size_t at = 0; at < length; at++)
        if (function->code[at].target)
            ordering.is_target[function->code[at].target - function->code] = true;
    visit(&ordering, 0);
    free(ordering.is_target);
    free(ordering.visit_number);
    free(ordering.stack);
}
