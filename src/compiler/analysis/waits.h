/* waits.h: busy waiting, in which a thread polls memory until another changes it. Such threads must really run at the
 * same time. */
#ifndef FERRY_WAITS_H
#define FERRY_WAITS_H

#include "ir/ir.h"

/* What a library call does, for a dialect that synchronises by calls. An atomic's arguments are the address, and then
 * the amount or the expected value. */
enum synchronisation {
    SYNC_NONE,
    SYNC_FENCE,
    SYNC_BLOCK_BARRIER,
    SYNC_ADD,
    SYNC_INCREMENT,
    SYNC_COMPARE_SWAP,
    SYNC_EXCHANGE,
    SYNC_OTHER_ATOMIC
};

/* The code in which waits are sought. */
struct threads {
    struct stmt *body;
    enum synchronisation (*classify)(const struct symbol *callee); /* or null */
    bool have_own_locals;                                          /* no other thread can reach a local variable */
};

/* Whether this loop of the body may be such a wait. Any other statement stands for the cycle that a backward `goto` in
 * it makes. */
bool may_wait(const struct threads *threads, struct stmt *cycle);
/* Whether an lvalue lies outside the thread's own variables. */
bool is_common_memory(struct expr *place);

/* For code from directives: whether this is a loop that may wait. */
bool is_busy_wait(struct stmt *stmt);
/* Where `stmt`, or a function that it calls, may wait; or null. */
const struct token *find_busy_wait(struct stmt *stmt);

#endif
