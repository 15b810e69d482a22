// A filter whose weights every thread reads in step, which suits constant memory.
enum { COUNT = 1 << 20, TAPS = 1000 };
static const float weights[TAPS] = {0.25f, 0.5f, 0.25f};
static float in[COUNT + TAPS], out[COUNT];

int main(int argc, char **argv)
{
    (void)argv;
    int taps = TAPS + 1 - argc;
#pragma acc parallel loop
    for (int i = 0; i < COUNT; i++) {
        float sum = 0;
        for (int tap = 0; tap < taps; tap++)
            sum += weights[tap] * in[i + tap];
        out[i] = sum;
    }
    return out[0] != 0;
}
