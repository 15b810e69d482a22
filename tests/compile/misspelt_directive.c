// A misspelt directive is an error that suggests the nearest one.
void clear(int n, float *a)
{
    // error+1: did you mean 'parallel'?
#pragma acc paralel loop copy(a[:n])
    for (int i = 0; i < n; i++)
        a[i] = 0;
}
