// -Minfo names the transformation that each loop gets.
// flags: -O2 -Minfo
// CHECK: vectorised along 'j', 32 iterations at a time, keeping elements in registers
// CHECK: vectorised along 'i', 32 iterations at a time
// CHECK: runs in tiles of 64 by 64, and reads columns through a transposed copy
// CHECK: prefetching its arrays
// CHECK: adds into its own copy of 'counts'
// CHECK: 'a' is staged in shared memory
// CHECK: 'bin' is left to the hardware's cache
// CHECK: fused with the one before it
// CHECK: vectorised along 'place'
float shapes(int n, const float *a, float *b, const int *bin, int *counts)
{
    float sum = 0;
#pragma acc parallel loop
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++)
            b[j] += a[i * n + j];
#pragma acc parallel loop reduction(+ : sum)
    for (int i = 0; i < n; i++)
        sum += a[i];
#pragma acc parallel loop collapse(2)
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            b[i * n + j] = a[j * n + i];
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
        b[i] += a[i] + a[n + i] + a[2 * n + i] + a[3 * n + i] + a[4 * n + i] + a[5 * n + i];
#pragma acc parallel loop
    for (int i = 0; i < n; i++) {
#pragma acc atomic
        counts[bin[i]]++;
    }
#pragma acc parallel loop
    for (int i = 1; i < n; i++) {
#pragma acc cache(a [i - 1:2])
        b[i] = a[i] - a[i - 1];
    }
#pragma acc parallel loop copyin(bin[:n])
    for (int i = 0; i < n; i++) {
#pragma acc cache(bin [i - 1:2])
        b[i] = bin[i] - (i > 0 ? bin[i - 1] : 0);
    }
    static float x[100], y[100];
#pragma acc kernels
    {
        for (int i = 0; i < 100; i++)
            x[i] = i;
        for (int i = 0; i < 100; i++)
            y[i] = 2 * x[i];
    }
    return sum + y[n];
}

struct cell {
    float x, y;
};

static void complete(struct cell *cell)
{
    cell->y = 2 * cell->x;
}

void scratch_struct(int n, float *b)
{
    struct cell cell;
#pragma acc parallel loop
    for (int place = 0; place < n; place++) {
        cell.x = b[place];
        complete(&cell);
        b[place] = cell.x + cell.y;
    }
}
