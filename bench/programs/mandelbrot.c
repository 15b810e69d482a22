// Escape times of the Mandelbrot set: an inner loop whose exit depends on the data.
// bound: compute
#include "../bench.h"

KERNEL void render(int width, int height, int limit, int *steps)
{
#pragma acc parallel loop collapse(2) present(steps[:width * height])
    for (int row = 0; row < height; row++)
        for (int column = 0; column < width; column++) {
            float cx = -2.0f + 2.5f * column / width, cy = -1.25f + 2.5f * row / height, x = 0, y = 0;
            int step = 0;
            while (step < limit && x * x + y * y <= 4.0f) {
                float next = x * x - y * y + cx;
                y = 2.0f * x * y + cy;
                x = next;
                step++;
            }
            steps[row * width + column] = step;
        }
}

static int escape_time(double cx, double cy, int limit)
{
    int step = 0;
    for (double x = 0, y = 0; step < limit && x * x + y * y <= 4; step++) {
        double next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
    }
    return step;
}

int main(void)
{
    int width = 512, height = 384, limit = 200, *steps = allocate(width * height, sizeof *steps);
    struct timer timer = {0};

#pragma acc data copyout(steps[:width * height])
    while (timer_again(&timer))
        render(width, height, limit, steps);

    // Orbits near the boundary are chaotic, so rounding changes a few of them.
    int samples = 0, different = 0;
    for (int at = 0; at < width * height; at += 11, samples++) {
        int row = at / width, column = at % width;
        different += steps[at] != escape_time(-2 + 2.5 * column / width, -1.25 + 2.5 * row / height, limit);
    }
    expect("the share of different pixels", (double)different / samples, 0, 0.005);
    report("mandelbrot", timer.best, 0);
    free(steps);
}
