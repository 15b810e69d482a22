// The kernels of kernels.cu, line for line.
kernel void product(global const float *a, global const float *b, global float *c, int n)
{
    local float left[TILE][TILE], right[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int row = get_group_id(1) * TILE + y, column = get_group_id(0) * TILE + x;
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        left[y][x] = a[row * n + start + x];
        right[y][x] = b[(start + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}

kernel void reduction(global const float *terms, global float *sums, int n)
{
    local float partial[THREADS];
    int own = get_local_id(0), i = get_global_id(0);
    partial[own] = i < n ? terms[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int gap = get_local_size(0) / 2; gap > 0; gap /= 2) {
        if (own < gap)
            partial[own] += partial[own + gap];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (own == 0)
        sums[get_group_id(0)] = partial[0];
}
