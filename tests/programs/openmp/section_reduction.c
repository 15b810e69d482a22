/* Checks a target reduction over an array section whose length is known only at run time. */
#include "../support/check.h"

static void tally(const int *mark, int count, long *score, int players)
{
#pragma omp target teams distribute parallel for map(to: mark[0:count]) \
    map(tofrom: score[0:players]) reduction(+: score[0:players])
    for (int k = 0; k < count; k++)
        score[(k * 7) % players] += mark[k];
}

int main(int argc, char **argv)
{
    (void)argv;
    int count = 6007, players = 22 + argc, bad = 0;
    int *mark = zeroed(count, sizeof *mark);
    long *score = zeroed(players, sizeof *score);
    long *want = zeroed(players, sizeof *want);
    for (int p = 0; p < players; p++)
        score[p] = want[p] = 1000 + p;
    for (int k = 0; k < count; k++) {
        mark[k] = k % 13 - 4;
        want[(k * 7) % players] += mark[k];
    }
    tally(mark, count, score, players);
    for (int p = 0; p < players; p++)
        bad |= score[p] != want[p];
    free(mark);
    free(score);
    free(want);
    return bad;
}
