/* Checks that target reductions started at once by several host threads stay independent. */
enum { JOBS = 24, TERMS = 5000 };

static long weighted_sum(int weight)
{
    long total = weight;
#pragma omp target teams distribute parallel for map(tofrom : total) reduction(+ : total)
    for (int k = 1; k <= TERMS; k++)
        total += (long)weight * k;
    return total;
}

int main(void)
{
    long got[JOBS];

#pragma omp parallel for num_threads(4) schedule(static, 1)
    for (int job = 0; job < JOBS; job++)
        got[job] = weighted_sum(job + 1);

    for (int job = 0; job < JOBS; job++)
        if (got[job] != (job + 1) * (1 + (long)TERMS * (TERMS + 1) / 2))
            return 1;
    return 0;
}
