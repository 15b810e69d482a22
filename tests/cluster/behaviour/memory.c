// Prints how many KiB the greediest rank grew by, with the arrays filled and then over two gmoves.
#include <stdio.h>
#include <sys/resource.h>

enum { N = 2000 };

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp template s[N]
#pragma xmp distribute t[block] onto p
#pragma xmp distribute s[cyclic] onto p
double rows[N][N], columns[N][N];
#pragma xmp align rows[i][*] with t[i]
#pragma xmp align columns[*][j] with s[j]
#pragma xmp shadow rows[1][0]

static long peak(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

int main(void)
{
    long start = peak();
#pragma xmp loop on t[i]
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            rows[i][j] = i * N + j;
#pragma xmp reflect(rows)
    long filled = peak() - start;
#pragma xmp gmove
    columns[:][:] = rows[:][:];
#pragma xmp gmove
    rows[:][:] = columns [N - 1:N:-1][:];
    long moved = peak() - start;
    int wrong = 0;
#pragma xmp loop on t[i]
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            wrong |= rows[i][j] != (N - 1 - i) * N + j;
#pragma xmp reduction(max : filled, moved)
#pragma xmp task on p[0]
    printf("%ld %ld\n", filled, moved);
    return wrong;
}
