// Control may not leave a region.
int find(int n, const int *a)
{
#pragma acc parallel loop copyin(a[:n])
    for (int i = 0; i < n; i++)
        if (a[i])
            return i; // error: return
    return -1;
}
