// Ferry's messages and the host compiler's show an aligned array as the user wrote it, and where.
// flags: -O2 -Minfo -Wall
// CHECK: writes 'v[i][j]'
// CHECK: reads as 'v[i - 1][j]'
// CHECK: xcalable_messages.c:28: note: CPU: vectorised along 'j'
// CHECK: xcalable_messages.c:31: note: where it sends messages, this 'reflect' overlaps
// CHECK: xcalable_messages.c:34:41: warning: division by zero
#pragma xmp nodes p[*]
#pragma xmp template t[64]
#pragma xmp distribute t[block] onto p
int u[64][8], v[64][8];
#pragma xmp align[i][*] with t[i] ::u, v
#pragma xmp shadow[1][0] ::u, v

void sweep(int n)
{
#pragma xmp loop on t[i]
#pragma acc kernels
    for (int i = 1; i < n; i++)
        for (int j = 0; j < 8; j++)
            v[i][j] = v[i - 1][j] + u[i][j];
}

void smooth(int n)
{
#pragma xmp loop on t[i]
    for (int i = 0; i < n; i++)
        for (int j = 0; j < 8; j++)
            u[i][j] = 2 * v[i][j];

#pragma xmp reflect(u)
#pragma xmp loop on t[i]
    for (int i = 1; i < n; i++)
        v[i][0] = u[i - 1][0] + u[i][1] / 0;
}
