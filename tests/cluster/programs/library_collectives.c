// Reductions of awkward types, collectives on device data, and exchanges that do not wait for a late neighbour.
// ranks: 1 2
// devices: host sim
// mpi: openmpi mpich
// settings: FERRY_MESSAGE_BYTES=200
// launches: none
#include "support/language.h"

#include <complex.h>
#include <limits.h>
#include <openacc.h>
#include <stdbool.h>

enum { N = 8 };

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
int a[N], b[N];
#pragma xmp align a[i] with t[i]
#pragma xmp align b[i] with t[i]
#pragma xmp shadow a[1]
#pragma xmp shadow b[1 : 0]

static int me, last;

static void types(void)
{
    unsigned char most_small = me ? 200 : 1, least_small = most_small;
    unsigned most = me ? UINT_MAX : 1, least = most;
    unsigned long most_long = me ? ULONG_MAX : 1, least_long = most_long;
    bool any = true, odd = true;
    double all = me ? 0.5 : 2, none = 0;
    double complex product = I;
#pragma xmp reduction(max : most_small, most, most_long)
#pragma xmp reduction(min : least_small, least, least_long)
#pragma xmp reduction(+ : any)
#pragma xmp reduction(^ : odd)
#pragma xmp reduction(&& : all)
#pragma xmp reduction(|| : none)
#pragma xmp reduction(* : product)
    EXPECT(most_small == (last ? 200 : 1) && most == (last ? UINT_MAX : 1) && most_long == (last ? ULONG_MAX : 1));
    EXPECT(least_small == 1 && least == 1 && least_long == 1);
    EXPECT(any == true && odd == !last && all == 1 && none == 0 && product == (last ? -1 : I));
}

// Long enough for MPI's vector code.
static void narrow_sums_wrap(void)
{
    unsigned char bytes[256];
    unsigned short halves[256];
    for (int i = 0; i < 256; i++) {
        bytes[i] = 200;
        halves[i] = 60000;
    }
#pragma xmp reduction(+ : bytes, halves)
    for (int i = 0; i < 256; i++)
        EXPECT(bytes[i] == (last ? 144 : 200) && halves[i] == (last ? 54464 : 60000));
}

static void in_pieces(void)
{
    long double complex sums[15];
    int sent[111];
    for (int i = 0; i < 111; i++)
        sums[i % 15] = sent[i] = i % 15 + me;
#pragma xmp bcast(sent) from p[last]
#pragma xmp loop on t[i] reduction(+ : sums)
    for (int i = 0; i < N; i++)
        sums[14] += I;
    for (int i = 0; i < 111; i++)
        EXPECT(sent[i] == i % 15 + last && sums[i % 15] == i % 15 + me + (i % 15 == 14 ? N * I : 0));
}

static void on_the_device(void)
{
    int sums[3] = {1, me, 5}, sent[2] = {me, 7 + me};
#pragma acc data copy(sums, sent)
    {
#pragma xmp reduction(+ : sums) async(1) acc
#pragma xmp bcast(sent) from p[last] async(1) acc
#pragma xmp wait_async(1)
        EXPECT(sums[1] == me || acc_get_device_type() == acc_device_host);
    }
    EXPECT(sums[0] == last + 1 && sums[1] == last && sums[2] == 5 * (last + 1));
    EXPECT(sent[0] == last && sent[1] == 7 + last);
}

// Node 1 starts only after node 0 has gone past its own start, so a start that waited would hang.
static void overlap(void)
{
#pragma acc data copy(a)
    for (int round = 0; round < 3; round++) {
#pragma xmp loop on t[i]
        for (int i = 0; i < N; i++)
            a[i] = 10 * round + i;
#pragma acc update device(a)
        if (round > 0 && me == 1) {
#pragma xmp wait(p[0], round)
        }
#pragma xmp reflect(a) async(2) acc
        if (round > 0 && me == 0) {
            EXPECT(!xmp_test_async(2));
#pragma xmp post(p[1], round)
        }
#pragma xmp wait_async(2)
#pragma acc update self(a)
        EXPECT(a[N / 2 - me] == 10 * round + N / 2 - me);
    }
}

// Node 0 receives nothing, so only the path itself keeps it from running ahead.
static void one_way(void)
{
    for (int round = 0; round < 200; round++) {
#pragma xmp loop on t[i]
        for (int i = 0; i < N; i++)
            b[i] = round;
#pragma xmp reflect(b)
        EXPECT(b[N / 2 - 1] == round);
    }
}

int main(void)
{
    me = xmpc_node_num();
    last = xmp_num_nodes() - 1;
    types();
    narrow_sums_wrap();
    in_pieces();
    on_the_device();
    one_way();
    if (last)
        overlap();
}
