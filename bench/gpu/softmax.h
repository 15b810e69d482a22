/* softmax.h: of each of SIZE rows of SHAPE floats, a multiple of 4 up to 4096. Both versions use fast math. */
#include "harness.h"

enum { MOST_COLUMNS = 4096 };

static struct problem {
    int rows, columns;
    float *in, *out;
} posed;

static struct problem *pose(int rows, int columns)
{
    size_t count = (size_t)rows * columns;
    require(columns > 0 && columns % 4 == 0 && columns <= MOST_COLUMNS, "SHAPE must be a multiple of 4 up to 4096");
    posed = (struct problem){rows, columns, random_array(count, 98, 102), NEW_ARRAY(float, count)};
    return &posed;
}

static double verify(const struct problem *p)
{
    for (int row = 0; row < p->rows; row += p->rows / 64 + 1) {
        const float *in = p->in + (size_t)row * p->columns, *out = p->out + (size_t)row * p->columns;
        double sum = 0;
        for (int j = 0; j < p->columns; j++)
            sum += exp((double)in[j]);
        for (int j = 0; j < p->columns; j++)
            expect("an element's ratio to the exact one", out[j] * sum / exp((double)in[j]), 1, 1e-4);
    }
    return 8.0 * p->rows * p->columns;
}
