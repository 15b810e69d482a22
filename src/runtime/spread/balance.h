/* balance.h: the weights by which loops over resident data are cut into blocks. All such loops share them, so that a
 * slice stays where the last loop left it. Like the policy, this only computes, and the caller locks. */
#ifndef FERRY_BALANCE_H
#define FERRY_BALANCE_H

#include "spread/policy.h"

/* Zeroed, it is ready, and its arrays come with the first call. */
typedef struct ferry_balance {
    double *weights;
    int slowest, streak; /* who has held the others up, and in how many loops running */
    double least_waste;  /* in one of those loops, in seconds */
    double *rates;       /* in that loop */
} ferry_balance;

/* Sets the workers' weights. If no data has been placed yet, they start afresh from the paces. */
void ferry_balance_weigh(ferry_balance *balance, ferry_policy *policy, bool is_placed);
/* After a run. The weights change once waiting has cost more than moving the data would. */
void ferry_balance_learn(ferry_balance *balance, const ferry_policy *policy);

#endif
