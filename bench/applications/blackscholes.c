// Black-Scholes prices for an array of option records (PARSEC style): exp, log, erfc and sqrt in double.
#include "timing.h"

typedef struct {
    double spot, strike, rate, vol, time;
    char type;
} Option;

#pragma omp declare target
static double cndf(double x)
{
    return 0.5 * erfc(-x * M_SQRT1_2);
}

static double price_one(const Option *o)
{
    double sq = o->vol * sqrt(o->time);
    double d1 = (log(o->spot / o->strike) + (o->rate + 0.5 * o->vol * o->vol) * o->time) / sq;
    double d2 = d1 - sq;
    double fv = o->strike * exp(-o->rate * o->time);
    if (o->type == 'C')
        return o->spot * cndf(d1) - fv * cndf(d2);
    return fv * cndf(-d2) - o->spot * cndf(-d1);
}
#pragma omp end declare target

static void price(int n, const Option *opt, double *out)
{
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++)
        out[i] = price_one(&opt[i]);
}

int main(void)
{
    int n = opaque(200000);
    Option *opt = allocate(n, sizeof *opt);
    double *out = allocate(n, sizeof *out);
    for (int i = 0; i < n; i++)
        opt[i] = (Option){40 + 60 * noise(i),
                          40 + 60 * noise(7 * (size_t)i + 1),
                          0.01 + 0.08 * noise(3 * (size_t)i),
                          0.1 + 0.5 * noise(11 * (size_t)i),
                          0.1 + 2 * noise(13 * (size_t)i),
                          noise(17 * (size_t)i) < 0.5 ? 'C' : 'P'};
    double best = 0;
#pragma omp target data map(to : opt[:n]) map(from : out[:n])
    BEST_OF(10, best, price(n, opt, out));
    RESULT(best, out, n);
    free(opt), free(out);
}
