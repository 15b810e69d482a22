// Each bug comes only after many launches that were right, and that the checker may have skipped.
#include <openacc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 4000, ROUNDS = 20 };
static float a[N], b[N];
static int where[N];
volatile float sink;

static void values_change_late(void)
{
    static float shifted[N], gathered[N];
    static int index[N];
    static char counts[N];
#pragma acc data copy(shifted, gathered, index, counts)
    for (int round = 0; round <= ROUNDS; round++) {
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            shifted[i] = index[i] = (round == ROUNDS) * (i + 1);
#pragma acc parallel loop
        for (int i = 0; i < N - 1; i++)
            shifted[i] = shifted[i + 1]; // error: conflicts with another iteration
#pragma acc parallel loop
        for (int i = 0; i < N; i++) {
            int k = {index[i]};
            gathered[i] = shifted[k]; // error: outside the mapped section
        }
#pragma acc parallel loop
        for (int i = 0; i < N; i++) {
            _Complex float z = 0;
            __real__ z = index[i];
            gathered[i] = shifted[(int)z]; // error: outside the mapped section
        }
#pragma acc parallel loop
        for (int i = 0; i < N; i += 2)
            counts[i]++;
#pragma acc update self(counts) if(round < ROUNDS)
        sink = counts[0]; // error: the host reads counts[0], which is stale
    }
}

static int descending(const void *left, const void *right)
{
    return *(const int *)right - *(const int *)left;
}

static void libc_sorts_late(void)
{
    static int keys[N] = {1, 2};
#pragma acc data copyin(keys) copyout(b)
    for (int round = 0; round <= ROUNDS; round++) {
        if (round == ROUNDS)
            qsort(keys, N, sizeof *keys, descending); // note: the host wrote it here
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            b[i] = keys[i]; // error: the device reads keys[0], which is stale
    }
}

static void libc_reads_input_late(void)
{
    static double input[N];
    char word[8];
    int used = 0;
#pragma acc data copyin(input) copyout(b)
    for (int round = 0; round <= ROUNDS; round++) {
        if (round == ROUNDS) // NOLINTNEXTLINE(cert-err34-c)
            sscanf("% 1 ]% 3", "%% %*d %7[]%]%n %lf", word, &used, &input[5]); // note: the host wrote it here
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            b[i] = input[i]; // error: the device reads input[5], which is stale
    }
}

static void an_address_is_passed_as_a_value(void)
{
    static float in[N], out[N];
#pragma acc data copyin(in) copyout(out)
    for (int round = 0; round <= ROUNDS; round++) {
        uintptr_t address = (uintptr_t)acc_deviceptr(in);
        if (round == ROUNDS)
            in[3] = 1; // note: the host wrote it here
#pragma acc parallel loop
        for (int i = 0; i < N; i++) // NOLINTNEXTLINE(performance-no-int-to-ptr)
            out[i] = ((float *)address)[i]; // error: the device reads in[3], which is stale
    }
}

static void keys_collide_late(void)
{
    static int keys[N], bins[N];
#pragma acc data create(keys) copy(bins)
    for (int round = 0; round <= ROUNDS; round++) {
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            keys[i] = round == ROUNDS ? i / 2 : i;
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            bins[keys[i]]++; // error: the device reads bins[0], and so conflicts with another iteration
    }
}

static void libc_prints_late(void)
{
    static char text[N], copy[N];
#pragma acc data copyin(text) create(copy)
    for (int round = 0; round <= ROUNDS; round++) {
        if (round == ROUNDS)
            snprintf(text + 8, 4, "%d", round); // note: the host wrote it here
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            copy[i] = text[i]; // error: the device reads text[8], which is stale
    }
}

int main(void)
{
    an_address_is_passed_as_a_value();
    keys_collide_late();
    libc_prints_late();
    libc_reads_input_late();
    values_change_late();
    libc_sorts_late();
#pragma acc data copy(a)
#pragma acc data copy(b)
#pragma acc data copy(where)
    for (int round = 0; round <= ROUNDS; round++) {
        if (round == ROUNDS) {
            a[70] = 1; // note: the host wrote it here
#pragma acc serial
            where[9] = N;
#pragma acc update self(b)
        }
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            b[i] = a[i]; // error: the device reads a[70], which is stale
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            b[i] = a[where[i]]; // error: the device reads a[4000], outside the mapped section
#pragma acc parallel loop
        for (int i = 0; i < N - 1 + round / ROUNDS; i++)
            b[i + 1] = round; // error: the device writes b[4000], outside the mapped section
        if (round == ROUNDS)
            sink = b[1]; // error: the host reads b[1], which is stale
    }
}
