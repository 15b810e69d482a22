// Each function has one bug. A comment gives what the checker must say about its line.
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 100 };
volatile double sink;

static double *ramp(void)
{
    double *a = malloc(N * sizeof *a); // note: the host allocated it here
    for (int i = 0; i < N; i++)
        a[i] = i + 1;
    return a;
}

static void host_reads_stale_data(double *a)
{
#pragma acc data copy(a[0:N])
    {
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            a[i] *= 2; // note: the device wrote it here
        for (int i = 7; i < N; i++)
            sink = a[i]; // error: the host reads a[7], which is stale
    }
}

static void device_reads_stale_data(void)
{
    static float grid[4][N], out[N];
#pragma acc data copyin(grid) copyout(out)
    {
        grid[2][5] = 1; // note: the host wrote it here
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            out[i] = grid[2][i]; // error: the device reads grid[2][5], which is stale
    }
    sink = out[0];
}

static void one_byte_is_stale(void)
{
    char text[7] = "abcdef";
#pragma acc data copy(text)
    {
#pragma acc serial
        text[5] = 'x'; // note: the device wrote it here
        sink = text[4] + text[6];
        sink = text[5]; // error: the host reads text[5], which is stale
    }
}

static void result_is_not_copied_back(double *a)
{
#pragma acc parallel loop copyin(a[0:N])
    for (int i = 0; i < N; i++)
        a[i] = 0; // note: the device wrote it here
    sink = a[3];  // error: the host reads a[3], which is stale
}

static void library_reads_stale_data(double *a)
{
    static double copy[N];
    FILE *file = tmpfile();
#pragma acc data copy(a[0:N])
    {
#pragma acc parallel loop
        for (int i = 10; i < N; i++)
            a[i] = 0;                  // note: the device wrote it here
        memcpy(copy, a, sizeof copy);  // error: the host reads a[10], which is stale
        fwrite(a, sizeof *a, N, file); // error: the host reads a[10], which is stale
    }
    fclose(file);
}

static void device_reads_what_nothing_wrote(double *a)
{
#pragma acc parallel loop copyout(a[0:N]) // note: it was mapped here without a copy
    for (int i = 0; i < N; i++)
        a[i] += 1; // error: the device reads a[0], which has no value
}

static void copy_back_overwrites_good_data(double *a)
{
#pragma acc parallel loop copyout(a[0:N]) // note: this copy overwrote it with device memory that nothing had written
    for (int i = 1; i < N - 1; i++)
        a[i] = 0;
    sink = a[N - 1]; // error: the host reads a[99], which has no value
}

static void copy_back_overwrites_newer_data(double *a)
{
#pragma acc data copy(a[0:N]) // note: this copy brought an old value, older than the write at openacc.c:96
    a[4] = -1;
    sink = a[4]; // error: the host reads a[4], which is stale
}

static void access_leaves_the_section(double *a, double *b)
{
#pragma acc parallel loop copyin(a[10:20]) copy(b[0:N]) // note: 'a[10:20]' was mapped here
    for (int i = 10; i < 30; i++) {
        b[i] = a[i + 1];  // error: the device reads a[30], outside the mapped section
        b[i] += a[i - 1]; // error: the device reads a[9], outside the mapped section
    }
}

static void device_follows_a_host_pointer(double *a)
{
    struct vector {
        double *values;
    } vector = {a};
#pragma acc parallel loop copy(vector)
    for (int i = 0; i < N; i++)
        vector.values[i] = 0; // error: writes byte 0 of a block of 800 on the heap, through a pointer to host memory, 'vector.values'
}

static void host_follows_a_device_pointer(void)
{
    double *d = acc_malloc(N * sizeof *d); // note: it was allocated here
#pragma acc parallel loop deviceptr(d)
    for (int i = 0; i < N; i++)
        d[i] = i;
    sink = d[2]; // error: the host reads d[2], through a pointer to device memory
    acc_free(d);
#pragma acc serial deviceptr(d)
    d[1] = 0; // error: the device writes d[1], which is no longer on the device
}

static void mapped_memory_is_freed(double *a)
{
#pragma acc enter data copyin(a[0:N]) // note: it was mapped here
    free(a);                           // error: the host frees 'a[0:N]', which is still mapped
}

static void host_does_not_wait(double *a, double *b)
{
#pragma acc data copy(a [0:N], b [0:N])
    {
#pragma acc update self(a[0:N]) async(1)   // note: the copy started here
#pragma acc update device(b[0:N]) async(2) // note: the copy started here
#pragma acc wait(3)
        sink = b[1];
        sink = a[1]; // error: the host reads a[1], which an unfinished copy owns
        b[2] = 3;    // error: the host writes b[2], which an unfinished copy owns
#pragma acc wait
    }
}

static void atomic_is_missing(const double *a)
{
    int bins[4] = {0};
#pragma acc parallel loop copyin(a[0:N]) copy(bins)
    for (int i = 0; i < N; i++)
        bins[(int)a[i] % 4]++; // error: the device reads bins[1], and so conflicts with another iteration
}

static void private_is_missing(double *a)
{
    double pair[2];
#pragma acc parallel loop copy(a[0:N]) create(pair)
    for (int i = 0; i < N; i++) {
        for (int k = 0; k < 2; k++)
            pair[k] = a[i] + k; // error: the device writes pair[0], and so conflicts with another iteration
        a[i] = pair[0] * pair[1];
    }
}

static void iterations_depend_on_each_other(double *a, double *b)
{
#pragma acc parallel loop copy(a[0:N])
    for (int i = 0; i < N - 1; i++) {
        double next = a[i + 1]; // note: the other iteration reads it here
        a[i] = next;            // error: the device writes a[1], and so conflicts with another iteration
    }
#pragma acc parallel loop gang copy(b[0:N])
    for (int row = 0; row < N; row += 10) {
#pragma acc loop vector
        for (int i = 1; i < 10; i++)
            b[row + i] = b[row + i - 1]; // error: the device reads b[1], and so conflicts with another iteration
    }
}

static void inner_iterations_conflict(double *a)
{
    double sums[2];
#pragma acc parallel loop gang copy(a[0:N]) private(sums)
    for (int column = 0; column < 10; column++) {
        sums[1] = a[column] = 1;
#pragma acc loop vector
        for (int i = 10 + column; i < N; i += 10)
            a[i] = a[i - 10] + 1; // error: the device reads a[10], and so conflicts with another iteration
#pragma acc loop vector
        for (int i = 0; i < 4; i++)
            sums[1] = 2 * sums[1] + i; // error: the device reads sums[1], and so conflicts with another iteration
    }
}

static void libc_uses_stale_text(void)
{
    static char text[8] = "abc", more[8] = "de";
    char line[64];
#pragma acc data copyin(text, more)
    {
#pragma acc serial
        text[1] = 'x'; // note: the device wrote it here
        sink = snprintf(line, sizeof line, "%*.1f%% %Lf %zu %.1s", 5, 1.0, 2.0L, sizeof line, text);
        sink = strncmp(text, "a", 1) == 0;
        sink = snprintf(line, sizeof line, "%-*d %.2Lf %5s", 3, 1, 2.0L, text); // error: the host reads text[0], which is stale
        sink = strlen(text); // error: which is stale
        strncat(more, "fgh", 1); // note: the host wrote it here
#pragma acc serial
        text[0] = more[2]; // error: the device reads more[2], which is stale
    }
}

static void atomic_is_missing_on_one_side(double *a)
{
    int count = 0;
#pragma acc parallel loop copy(a[0:N], count)
    for (int i = 0; i < N; i++) {
        a[i] = count; // error: the device reads count, and so conflicts with another iteration
#pragma acc atomic
        count++; // note: only one of the two is atomic
    }
}

int main(void)
{
    atomic_is_missing_on_one_side(ramp());
    inner_iterations_conflict(ramp());
    libc_uses_stale_text();
    host_reads_stale_data(ramp());
    device_reads_stale_data();
    one_byte_is_stale();
    result_is_not_copied_back(ramp());
    library_reads_stale_data(ramp());
    device_reads_what_nothing_wrote(ramp());
    copy_back_overwrites_good_data(ramp());
    copy_back_overwrites_newer_data(ramp());
    access_leaves_the_section(ramp(), ramp());
    device_follows_a_host_pointer(ramp());
    host_follows_a_device_pointer();
    host_does_not_wait(ramp(), ramp());
    atomic_is_missing(ramp());
    private_is_missing(ramp());
    iterations_depend_on_each_other(ramp(), ramp());
    mapped_memory_is_freed(ramp());
}
