// One kernel, whose function is called from two lines.
enum { N = 1 << 20 };
static float a[N];

void scale(int n)
{
#pragma acc parallel loop present(a)
    for (int i = 0; i < n; i++)
        a[i] = a[i] * 0.5f + 1;
}

int main(void)
{
#pragma acc data copy(a)
    for (int round = 0; round < 300; round++) {
        scale(N);
        if (round % 3 == 0)
            scale(N / 2);
    }
}
