/* Its OpenCL text is compiled for GPUs, and not run. */
void count(int n, long *total, float *values)
{
#pragma omp target teams distribute parallel for map(total[:1], values[:n])
    for (int i = 0; i < n; i++) {
        values[i] += 1.0F;
#pragma omp critical
        *total += i;
    }
}
