// A reduction needs a known operator.
int total(int n)
{
    int sum = 1;
    // error+1: reduction
#pragma acc parallel loop reduction(/ : sum)
    for (int i = 1; i < n; i++)
        sum /= i;
    return sum;
}
