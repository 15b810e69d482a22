// A loop that runs far past the part that is present does not get away with it on sim. One stray load does.
// devices: sim
// output: survived
// fails: the region crashed on the sim device: invalid memory access
#include "../support/check.h"

#include <signal.h>

static void leave(int signal_number)
{
    _Exit(signal_number);
}

int main(void)
{
    signal(SIGSEGV, leave);
    int *a = counting(4000), *b = counting(4000);
#pragma acc parallel loop copy(a [0:1024], b [0:1024])
    for (int i = 0; i < 1024; i++) {
        volatile int discarded = a[i + 1];
        b[i] = i < 1023 ? discarded : 0;
    }
    puts("survived");
    fflush(stdout);
#pragma acc parallel loop copy(a [0:2000], b [0:4000])
    for (int i = 0; i < 4000; i++)
        a[i] = b[i];
}
