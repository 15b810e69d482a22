#include "spread/balance.h"

#include "base/entry.h"

enum { LEAST_STREAK = 8, LEAST_GROSS_STREAK = 3 };
static const double gross_waste_part = 0.8;
static const double least_waste_part = 0.06, least_waste_seconds = 50e-6;
static const double change_seconds = 2e-3, change_seconds_per_byte = 1e-9;
static const double least_useful_part = 0.04; /* of the best rate; a smaller block is not worth its halos */

/* Shares out anew the weight of the workers that have a rate. */
static void follow_rates(ferry_balance *balance, int count)
{
    double weight = 0;
    double all = 0;
    double best = 0;
    for (int i = 0; i < count; i++) {
        weight += balance->rates[i] > 0 ? balance->weights[i] : 0;
        all += balance->rates[i];
        best = balance->rates[i] > best ? balance->rates[i] : best;
    }
    for (int i = 0; i < count && weight > 0; i++)
        if (balance->rates[i] > 0)
            balance->weights[i] = balance->rates[i] < best * least_useful_part ? 0 : weight * balance->rates[i] / all;
    balance->streak = 0;
}

void ferry_balance_weigh(ferry_balance *balance, ferry_policy *policy, bool is_placed)
{
    if (!balance->weights) {
        balance->weights = ferry_new((size_t)policy->count * sizeof(double));
        balance->rates = ferry_new((size_t)policy->count * sizeof(double));
        is_placed = false;
    }
    for (int i = 0; i < policy->count && !is_placed; i++) {
        balance->weights[i] = 1;
        balance->rates[i] = policy->workers[i].is_available ? ferry_pace_rate(&policy->workers[i].pace) : 0;
    }
    if (!is_placed)
        follow_rates(balance, policy->count);
    for (int i = 0; i < policy->count; i++)
        policy->workers[i].weight = balance->weights[i];
}

static double seconds_of(const ferry_worker *worker)
{
    return worker->busy_seconds + worker->extra_seconds;
}

static double rate_of(const ferry_worker *worker)
{
    return worker->done ? (double)worker->done / seconds_of(worker) : 0;
}

void ferry_balance_learn(ferry_balance *balance, const ferry_policy *policy)
{
    int slowest = 0;
    double all = 0;
    for (int i = 0; i < policy->count; i++) {
        all += rate_of(&policy->workers[i]);
        if (seconds_of(&policy->workers[i]) > seconds_of(&policy->workers[slowest]))
            slowest = i;
    }
    double seconds = seconds_of(&policy->workers[slowest]);
    double waste = seconds - (double)policy->total / all;
    bool is_wasteful = waste > seconds * least_waste_part && waste > least_waste_seconds;
    balance->streak = !is_wasteful ? 0 : slowest == balance->slowest ? balance->streak + 1 : 1;
    balance->slowest = slowest;
    if (balance->streak == 1 || (balance->streak && waste < balance->least_waste)) {
        balance->least_waste = waste;
        for (int i = 0; i < policy->count; i++)
            balance->rates[i] = rate_of(&policy->workers[i]);
    }
    double moved_bytes = (double)policy->workers[slowest].done * policy->iteration_bytes * waste / seconds;
    bool is_gross = balance->least_waste > seconds * gross_waste_part;
    if (balance->streak >= (is_gross ? LEAST_GROSS_STREAK : LEAST_STREAK) &&
        balance->streak * balance->least_waste > change_seconds + moved_bytes * change_seconds_per_byte)
        follow_rates(balance, policy->count);
}
