// Makes the mistake that its argument names, on three ranks. The comment beside each is part of the one message.
#include <stdlib.h>
#include <string.h>
#include <xmp.h>

#pragma xmp nodes p[*]
#pragma xmp template t[12]
#pragma xmp distribute t[block] onto p
int a[12], b[12];
#pragma xmp align a[i] with t[i]
#pragma xmp align b[i] with t[i]
#pragma xmp shadow a[1]

static void count(int n)
{
#pragma xmp nodes q[*][n] // count: 'q' needs a multiple of 2 ranks, but the job has 3
}

static void gblock(int n)
{
    int sizes[] = {n, 3, 4};
#pragma xmp template s[10]
#pragma xmp distribute s[gblock(sizes)] onto p // gblock: the gblock sizes add up to 9, but 's' has 10 cells
}

static void width(int n)
{
#pragma xmp reflect(a) width(n) // width: the width 2:2 is beyond the shadow 1:1 of 'a'
}

static void shapes(int n)
{
#pragma xmp gmove // shapes: the shapes differ: the section of 'a' is [2], and that of 'b' is [3]
    a [0:n] = b [0:n + 1];
}

static void absent(void)
{
#pragma xmp reflect(a) acc // absent: 'a' is not present on the device
}

// Rank 0 has no part in it, and waits for the others.
static void partial(int n)
{
#pragma xmp task on p[1 : 2]
    {
#pragma xmp gmove // partial: index 12 is outside 'b', which reaches from 0 to 11
        a[5] = b[10 + n];
    }
#pragma xmp barrier
}

// The third pass is the first to go wrong, and the fourth is checked.
static void local(int n)
{
    for (int pass = 0; pass < 4; pass++) {
#pragma xmp loop on t[i]
        for (int i = 0; i < 12; i++) {
            int k = pass < n ? i : i % 4;
            b[i] = a[k]; // local: as Omni would take it, compile with -fxmp-local-subscripts
        }
    }
}

static void crossed(void)
{
#pragma xmp template s[12]
#pragma xmp distribute s[cyclic] onto p
    int c[12];
#pragma xmp align c[i] with s[i]
#pragma xmp loop on t[i]
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < 12; i++)
        c[i] = 0; // crossed: does not store c[i], where the subscript is
}

static void shadowless(int x[12])
{
#pragma xmp align x[i] with t[i] // shadowless: 'x' is not mapped like the array that it stands for
}

static void cyclic(int x[12])
{
#pragma xmp template s[12]
#pragma xmp distribute s[cyclic] onto p
#pragma xmp align x[i] with s[i] // cyclic: 'x' is not mapped like the array that it stands for
}

static void pointer(void)
{
    int *x;
#pragma xmp align x[i] with t[i]
    x = b;
    x = a; // pointer: 'x' points to 'a', which is mapped otherwise
}

static void middle(void)
{
    int *x;
#pragma xmp align x[i] with t[i]
    x = &b[0] + 1; // middle: the aligned pointer 'x' must get null, or the start of an aligned array
}

int main(int argc, char **argv)
{
    if (strcmp(argv[1], "count") == 0)
        count(argc);
    if (strcmp(argv[1], "gblock") == 0)
        gblock(argc);
    if (strcmp(argv[1], "width") == 0)
        width(argc);
    if (strcmp(argv[1], "shapes") == 0)
        shapes(argc);
    if (strcmp(argv[1], "absent") == 0)
        absent();
    if (strcmp(argv[1], "partial") == 0)
        partial(argc);
    if (strcmp(argv[1], "local") == 0)
        local(argc);
    if (strcmp(argv[1], "crossed") == 0)
        crossed();
    if (strcmp(argv[1], "shadowless") == 0)
        shadowless(a);
    if (strcmp(argv[1], "cyclic") == 0)
        cyclic(b);
    if (strcmp(argv[1], "pointer") == 0)
        pointer();
    if (strcmp(argv[1], "middle") == 0)
        middle();
}
