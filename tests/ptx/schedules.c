// One kernel for each schedule whose effect schedules.py counts.
enum { ROWS = 64, COLUMNS = 256, N = ROWS * COLUMNS, BINS = 32 };

static float in[N], out[N];
static int keys[N], bins[BINS];

static void rows(int columns)
{
#pragma acc parallel loop gang worker
    for (int row = 0; row < ROWS; row++) {
        float sum = 0;
#pragma acc loop vector reduction(+ : sum)
        for (int k = 0; k < columns; k++)
            sum += in[row * columns + k];
        out[row] = sum;
    }
}

static void cached(void)
{
#pragma acc parallel loop
    for (int i = 2; i < N - 2; i++) {
#pragma acc cache(in [i - 2:5])
        out[i] = in[i - 2] + in[i - 1] + in[i] + in[i + 1] + in[i + 2];
    }
}

static void histogram(void)
{
#pragma acc parallel loop reduction(+ : bins)
    for (int i = 0; i < N; i++)
        bins[keys[i]]++;
}

static void flags(void)
{
#pragma acc parallel loop
    for (int i = 0; i < N; i++) {
#pragma acc atomic
        bins[0] ^= i;
    }
}

static void critical(void)
{
#pragma omp target teams distribute parallel for
    for (int i = 0; i < COLUMNS; i++) {
#pragma omp critical
        bins[1]++;
    }
}

int main(void)
{
    for (int i = 0; i < N; i++)
        keys[i] = i % BINS;
    rows(COLUMNS);
    cached();
    histogram();
    flags();
    critical();
    return bins[1] != N / BINS + COLUMNS;
}
