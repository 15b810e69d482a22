/* Checks mapping single members of two records that are reached through pointers in a third. */
#include "../support/check.h"

struct account {
    long id, balance, moves;
};
struct transfer {
    long amount;
    struct account *payer, *payee;
};

int main(void)
{
    struct transfer *t = zeroed(1, sizeof *t);
    struct account *x = zeroed(1, sizeof *x), *y = zeroed(1, sizeof *y);
    *x = (struct account){71, 900, 4};
    *y = (struct account){72, 50, 8};
    *t = (struct transfer){125, x, y};

#pragma omp target map(to : t [0:1]) map(tofrom : t->payer->balance, t->payer->moves, t->payee->balance)
    {
        t->payer->balance -= t->amount;
        t->payer->moves++;
        t->payee->balance += t->amount;
    }

    int bad = t->payer != x || t->payee != y;
    bad |= x->id != 71 || x->balance != 775 || x->moves != 5;
    bad |= y->id != 72 || y->balance != 175 || y->moves != 8;
    free(x);
    free(y);
    free(t);
    return bad;
}
