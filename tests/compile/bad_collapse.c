// collapse needs a constant.
void clear(int n, float (*a)[8])
{
    // error+1: constant
#pragma acc parallel loop collapse(n) copy(a[:n])
    for (int i = 0; i < n; i++)
        for (int j = 0; j < 8; j++)
            a[i][j] = 0;
}
