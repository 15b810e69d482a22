/* Two regions need no doubles, though their file, their structs and their functions have some. The third does. */
#include "../../programs/support/check.h"

#include <math.h>

enum { COUNT = 1000 };

struct particle {
    double mass;
    float speed;
};

#pragma acc routine seq
double halved(double value)
{
    return value / 2;
}

int main(void)
{
    static struct particle particles[COUNT];
    float sum = 0;
#pragma acc parallel loop copy(particles)
    for (int i = 0; i < COUNT; i++)
        particles[i].speed = isinf(particles[i].speed) ? -1.0F : sqrtf((float)(i * i));
#pragma acc parallel loop copyin(particles) reduction(+ : sum)
    for (int i = 0; i < COUNT; i++)
        sum += particles[i].speed;
    CHECK(fabsf(sum - COUNT * (COUNT - 1) / 2.0F) < 1);

#pragma acc parallel loop copy(particles)
    for (int i = 0; i < COUNT; i++)
        particles[i].speed = (float)(halved(particles[i].speed + 1e-9) - particles[i].speed / 2);
    CHECK_EACH(i, COUNT, fabsf(particles[i].speed - 5e-10F) < 1e-11F);
}
