// An unknown name in a clause suggests the nearest variable in scope.
void clear(int n, float *values)
{
    // error+1: did you mean 'values'?
#pragma acc parallel loop copy(valeus[:n])
    for (int i = 0; i < n; i++)
        values[i] = 0;
}
