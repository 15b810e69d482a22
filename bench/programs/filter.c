// An image filter with a 7 x 7 window, which skips the neighbours that lie outside the image.
// bound: compute
#include "../bench.h"

KERNEL void filter(int width, int height, int radius, const float *weights, const float *image, float *result)
{
#pragma acc parallel loop collapse(2) default(present)
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            float sum = 0;
            for (int dy = -radius; dy <= radius; dy++)
                for (int dx = -radius; dx <= radius; dx++)
                    if (y + dy >= 0 && y + dy < height && x + dx >= 0 && x + dx < width)
                        sum +=
                            weights[(dy + radius) * (2 * radius + 1) + dx + radius] * image[(y + dy) * width + x + dx];
            result[y * width + x] = sum;
        }
}

int main(void)
{
    int width = 960, height = 540, radius = 3, side = 2 * radius + 1, pixels = width * height;
    float *weights = random_floats(side * side, 0, 0.04f), *image = random_floats(pixels, 0, 255);
    float *result = allocate(pixels, sizeof *result);
    struct timer timer = {0};

#pragma acc data copyin(weights[:side * side], image[:pixels]) copyout(result[:pixels])
    while (timer_again(&timer))
        filter(width, height, radius, weights, image, result);

    for (int at = 0; at < pixels; at += 31) {
        double sum = 0;
        for (int tap = 0; tap < side * side; tap++) {
            int y = at / width + tap / side - radius, x = at % width + tap % side - radius;
            if (y >= 0 && y < height && x >= 0 && x < width)
                sum += weights[tap] * image[y * width + x];
        }
        expect("a pixel", result[at], sum, 1e-5);
    }
    report("filter", timer.best, 0);
    free(weights), free(image), free(result);
}
