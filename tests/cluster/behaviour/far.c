// Outside any loop, rank 0 reads its own elements, and then one of rank 1's.
enum { N = 16 };

#pragma xmp nodes p[2]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp template s[N]
#pragma xmp distribute s[cyclic] onto p
static int a[N], b[N];
#pragma xmp align a[i] with t[i]
#pragma xmp align b[i] with s[i]
#pragma xmp shadow a[1]

static int near(void)
{
    const int *end = &a[N];
    return a[N / 2] + b[N - 2] + !end;
}

static int far(void)
{
    return a[N - 1];
}

int main(void)
{
    int sum = 0;
#pragma xmp task on p[0]
    {
        sum = near();
        sum += far();
    }
    return sum;
}
