// Rows of the Mandelbrot set, whose cost varies a hundredfold, shared out in several ways. Usage: uneven WAY [ROWS]
// "first" is the time of the first run, before any rate is known.
#include "../bench.h"

#include <ferry.h>
#include <openacc.h>
#include <string.h>

enum { COLUMNS = 512, DEPTH = 400, BATCH_ROWS = 32 };

struct picture {
    int rows;
    long *steps; // of each row
};

// The picture is symmetric, so a static split gives each device half of the work.
#pragma acc routine seq
static long row_steps(int row, int rows)
{
    long steps = 0;
    for (int column = 0; column < COLUMNS; column++) {
        double re = -2 + 2.6 * column / COLUMNS, im = -1.2 + 2.4 * row / rows, x = 0, y = 0;
        for (int k = 0; k < DEPTH && x * x + y * y < 4; k++, steps++) {
            double next = x * x - y * y + re;
            y = 2 * x * y + im;
            x = next;
        }
    }
    return steps;
}

static void draw_part(const struct picture *picture, int first, int count, int queue)
{
    int rows = picture->rows;
    long *steps = picture->steps;
    (void)queue; // a compiler without OpenACC sees no use
#pragma acc parallel loop copyout(steps [first:count]) async(queue)
    for (int row = first; row < first + count; row++)
        steps[row] = row_steps(row, rows);
}

static void plain(struct picture *picture)
{
    draw_part(picture, 0, picture->rows, acc_async_sync);
}

static void halves(struct picture *picture)
{
    for (int device = 0; device < 2; device++) {
        acc_set_device_num(device, acc_device_not_host);
        draw_part(picture, device * picture->rows / 2, picture->rows / 2, 1);
    }
    for (int device = 0; device < 2; device++) {
        acc_set_device_num(device, acc_device_not_host);
        acc_wait(1);
    }
}

static void devices(struct picture *picture)
{
    int rows = picture->rows;
    long *steps = picture->steps;
#pragma ferry spread nohost
#pragma acc parallel loop copyout(steps [0:rows])
    for (int row = 0; row < rows; row++)
        steps[row] = row_steps(row, rows);
}

static void everywhere(struct picture *picture)
{
    int rows = picture->rows;
    long *steps = picture->steps;
#pragma ferry spread
#pragma acc parallel loop copyout(steps [0:rows])
    for (int row = 0; row < rows; row++)
        steps[row] = row_steps(row, rows);
}

static void *draw_batch(size_t batch, void *picture)
{
    draw_part(picture, (int)batch * BATCH_ROWS, BATCH_ROWS, acc_async_sync);
    return NULL;
}

static void farm(struct picture *picture)
{
    expect("the farm's status", ferry_farm(picture->rows / BATCH_ROWS, draw_batch, NULL, picture), 0, 0);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*draw)(struct picture *picture);
    } ways[] = {{"plain", plain}, {"halves", halves}, {"devices", devices}, {"everywhere", everywhere}, {"farm", farm}};
    size_t way = 0;
    while (argc > 1 && way < sizeof ways / sizeof *ways && strcmp(argv[1], ways[way].name) != 0)
        way++;
    struct picture picture = {.rows = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 3072};
    if (way == sizeof ways / sizeof *ways || picture.rows < 64 || picture.rows % 64) {
        fprintf(stderr, "usage: uneven plain|halves|devices|everywhere|farm [ROWS], a multiple of 64\n");
        return 2;
    }
    picture.steps = allocate(picture.rows, sizeof *picture.steps);
    for (int run = 0; run < 2; run++) {
        memset(picture.steps, 0, picture.rows * sizeof *picture.steps);
        double start = now();
        ways[way].draw(&picture);
        report(run ? "again" : "first", now() - start, 0);
    }
    for (int row = 0; row < picture.rows; row++)
        expect("whether a row is drawn", picture.steps[row] >= COLUMNS / 2, 1, 0);
    for (int row = 0; row < picture.rows; row += picture.rows / 16)
        expect("a row's steps", picture.steps[row], row_steps(row, picture.rows), 0.02);
    free(picture.steps);
}
