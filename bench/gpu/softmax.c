#include "softmax.h"

KERNEL void softmax(int rows, int columns, float in[rows][columns], float out[rows][columns])
{
#pragma acc parallel loop gang present(in[:rows], out[:rows])
    for (int i = 0; i < rows; i++) {
        float most = in[i][0], sum = 0;
#pragma acc loop vector reduction(max : most)
        for (int j = 0; j < columns; j++)
            most = fmaxf(most, in[i][j]);
#pragma acc loop vector reduction(+ : sum)
        for (int j = 0; j < columns; j++)
            sum += expf(in[i][j] - most);
#pragma acc loop vector
        for (int j = 0; j < columns; j++)
            out[i][j] = expf(in[i][j] - most) / sum;
    }
}

static void step(struct problem *p)
{
    softmax(p->rows, p->columns, (void *)p->in, (void *)p->out);
}
