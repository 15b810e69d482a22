// Atomic update, capture, read and write, on integers and floating types.
#include "../support/check.h"

enum { N = 2000 };

int main(void)
{
    int bins[8] = {0}, tickets[N] = {0}, next = 0, flag = 0, flags_seen[N];
    long long down = 0;
    unsigned bits = 0;
    float halves = 0;
    double doubled = 1;
#pragma acc parallel loop copy(next, flag, down, bits, halves, doubled)
    for (int i = 0; i < N; i++) {
        int ticket;
#pragma acc atomic
        bins[i % 8]++;
#pragma acc atomic update
        down = down - (1LL << 33);
#pragma acc atomic update
        bits |= 1u << i % 32;
#pragma acc atomic update
        halves += 0.5f;
        if (i % 100 == 0) {
#pragma acc atomic update
            doubled *= 2;
        }
#pragma acc atomic capture
        ticket = next++;
        tickets[ticket] += 1;
#pragma acc atomic write
        flag = 9;
#pragma acc atomic read
        flags_seen[i] = flag;
    }
    CHECK_EACH(b, 8, bins[b] == N / 8);
    CHECK_EACH(i, N, tickets[i] == 1 && flags_seen[i] == 9);
    CHECK(next == N && down == -N * (1LL << 33) && bits == ~0u && halves == 0.5f * N && doubled == 1 << 20);

    long total = 0;
#pragma acc parallel loop copy(next) reduction(+ : total)
    for (int i = 0; i < N; i++) {
        int left;
#pragma acc atomic capture
        {
            next -= 1;
            left = next;
        }
        total += left;
    }
    CHECK(next == 0 && total == N * (N - 1) / 2);
}
