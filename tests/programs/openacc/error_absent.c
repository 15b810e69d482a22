// The error names the variable, the line and the device.
// devices: sim
// fails: not present
// fails: samples
// fails: error_absent.c:10
// fails: sim
int main(void)
{
    int samples[8];
#pragma acc parallel loop present(samples)
    for (int i = 0; i < 8; i++)
        samples[i] = i;
    return samples[0];
}
