// A section that crosses the edge of a mapping is an error.
// devices: sim opencl cuda
// fails: partly present
// fails: samples
// fails: error_partly_present.c:10
int main(void)
{
    int samples[8] = {0};
#pragma acc enter data copyin(samples [0:4])
#pragma acc parallel loop copy(samples [2:6])
    for (int i = 2; i < 8; i++)
        samples[i] = i;
    return samples[0];
}
