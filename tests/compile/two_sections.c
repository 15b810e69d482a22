// A private copy of a section stands for its whole array.
void add(int n, int *a)
{
// error+1: two parts of 'a'
#pragma acc parallel loop reduction(+ : a [0:2], a [4:2])
    for (int i = 0; i < n; i++)
        a[i % 2 * 4]++;
}
