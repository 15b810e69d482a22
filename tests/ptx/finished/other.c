int factor = 7;
#pragma acc declare copyin(factor)

static int scaled(int i)
{
    return i * factor;
}

long scaled_sum(int n)
{
    long sum = 0;
#pragma acc parallel loop reduction(+ : sum)
    for (int i = 0; i < n; i++)
        sum += scaled(i);
    return sum;
}
