// Running out of device memory names what did not fit.
// devices: sim:memory=1M
// fails: memory
// fails: samples
// fails: error_out_of_memory.c:10
static double samples[1 << 20];

int main(void)
{
#pragma acc parallel loop copy(samples)
    for (int i = 0; i < 1 << 20; i++)
        samples[i] = i;
    return samples[1] != 1;
}
