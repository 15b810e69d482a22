// On two ranks, the second sweep on each side lacks its reflect.
enum { N = 16 };
static double u[N], v[N];
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp align u[i] with t[i]
#pragma xmp align v[i] with t[i]
#pragma xmp shadow u[1]

static void on_the_host(void)
{
#pragma xmp loop on t[i]
    for (int i = 0; i < N; i++)
        u[i] = i;
#pragma xmp reflect(u)
#pragma xmp loop on t[i]
    for (int i = 1; i < N - 1; i++)
        v[i] = u[i - 1] + u[i + 1];
#pragma xmp loop on t[i] // note: its owner changed it in this loop
    for (int i = 1; i < N - 1; i++)
        u[i] = v[i];
#pragma xmp loop on t[i]
    for (int i = 1; i < N - 1; i++)
        v[i] = u[i + 1]; // error: the host reads u[8], a shadow that is stale
    // fix: put '#pragma xmp reflect (u)' before the loop that reads it
}

static void on_the_device(void)
{
#pragma xmp reflect(u)
#pragma acc data copy(u, v)
    {
#pragma xmp loop on t[i]
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            u[i] += 1;
#pragma xmp reflect(u) acc
#pragma xmp loop on t[i]
#pragma acc parallel loop
        for (int i = 1; i < N - 1; i++)
            v[i] = u[i - 1] + u[i + 1];
#pragma xmp loop on t[i]
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            u[i] += 1;
#pragma xmp loop on t[i]
#pragma acc parallel loop
        for (int i = 1; i < N - 1; i++)
            v[i] = u[i - 1]; // error: the device reads u[7], a shadow that is stale
        // fix: reflect (u) acc
    }
}

int main(void)
{
    on_the_host();
    on_the_device();
}
