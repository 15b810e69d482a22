// Linked with --wrap=ferry_end, turns the report or the trace off and on again within one run, and prints the cost.
// So both sides have the same memory, threads and moment. TURN_CONSTRUCTS is the length of a turn.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// The control is a second unobserved turn, so what it seems to cost is the method's error.
enum { OFF, ON, CONTROL, SIDES, MOST_ROUNDS = 100000 };

extern bool ferry_events_wanted;
static double seconds[MOST_ROUNDS][SIDES];
static long turns;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

// Rounds go through all orders of the sides.
static int side_of(long turn)
{
    long round = turn / SIDES;
    return (int)((round + (round % 2 ? turn : SIDES - turn % SIDES)) % SIDES);
}

void __real_ferry_end(void *construct); // NOLINT(bugprone-reserved-identifier)

void __wrap_ferry_end(void *construct) // NOLINT(bugprone-reserved-identifier)
{
    static long left;
    static double started_at;
    __real_ferry_end(construct);
    if (left-- > 0 || turns == (long)MOST_ROUNDS * SIDES)
        return;
    if (started_at) {
        seconds[turns / SIDES][side_of(turns)] = now() - started_at;
        turns++;
    }
    const char *length = getenv("TURN_CONSTRUCTS");
    left = length ? strtol(length, NULL, 10) - 1 : 0;
    ferry_events_wanted = side_of(turns) == ON;
    started_at = now();
}

__attribute__((destructor)) static void print_rounds(void)
{
    for (long round = 0; round < turns / SIDES; round++)
        printf("round: %.9f %.9f %.9f\n", seconds[round][OFF], seconds[round][ON], seconds[round][CONTROL]);
}
