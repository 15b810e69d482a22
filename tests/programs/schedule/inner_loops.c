// Inner parallel loops are right however many of a GPU's threads share them: part of a warp, a warp or a block.
#include "../support/check.h"

enum { ROWS = 7, LONGEST = 1100, SIZE = ROWS * LONGEST };

static int in[SIZE], out[SIZE], start[ROWS + 1], results[ROWS];

static int row_sum(int first, int end)
{
    int sum = 0;
    for (int k = first; k < end; k++)
        sum += in[k];
    return sum;
}

static void sparse_rows(int mean, const int *values)
{
    for (int row = 0; row < ROWS; row++)
        start[row + 1] = start[row] + (row == 2 ? 0 : mean - row % 2);
#pragma acc parallel loop gang worker copyin(values[:start[ROWS]])
    for (int row = 0; row < ROWS; row++) {
        double sum = 0;
#pragma acc loop vector reduction(+ : sum)
        for (int k = start[row]; k < start[row + 1]; k++)
            sum += values[k];
        results[row] = (int)sum;
    }
    CHECK_EACH(row, ROWS, results[row] == row_sum(start[row], start[row + 1]));
}

// Each phase reads what other lanes wrote in the one before.
static void phases(int n)
{
#pragma omp target teams distribute
    for (int row = 0; row < ROWS; row++) {
        int *line = out + row * n;
        short most = -1;
#pragma omp parallel for reduction(max : most)
        for (int k = 0; k < n; k++) {
            line[k] = in[row * n + k];
            most = (short)(line[k] > most ? line[k] : most);
        }
        int last = line[n - 1];
        line[0] = most;
        if (line[0] == 0)
            continue;
        for (int turn = 1; turn <= 2; turn++) {
#pragma omp parallel for
            for (int k = turn; k < n; k++)
                line[k] += line[turn - 1] - last;
        }
        results[row] = line[n - 1];
    }
    for (int row = 0; row < ROWS; row++) {
        int most = 0, last = in[row * n + n - 1];
        for (int k = 0; k < n; k++)
            most = in[row * n + k] > most ? in[row * n + k] : most;
        CHECK(results[row] == 2 * (most - last) + in[row * n + 1]);
    }
}

// What changes memory between the inner loops happens once, and its results reach all the lanes.
static void effects_between(int n)
{
    int next = 0, rows = 0;
    long total = 0;
#pragma acc parallel loop gang copy(next) reduction(+ : rows, total)
    for (int row = 0; row < ROWS; row++) {
        int ticket;
#pragma acc atomic capture
        ticket = next++;
        rows++;
#pragma acc loop vector reduction(+ : total)
        for (int k = 0; k < n; k++) {
            out[ticket * n + k] = ticket;
            total += in[row * n + k];
        }
    }
    CHECK(next == ROWS && rows == ROWS && total == row_sum(0, ROWS * n));
    CHECK_EACH(i, ROWS * n, out[i] == i / n);
}

static void three_levels(int n)
{
#pragma acc parallel loop gang num_workers(4) vector_length(32)
    for (int plane = 0; plane < 2; plane++) {
        int scale = in[plane] + 1;
#pragma acc loop worker
        for (int row = 0; row < 3; row++) {
            int sum = 0;
#pragma acc loop vector reduction(+ : sum)
            for (int k = 0; k < n; k++)
                sum += in[(plane * 3 + row) * n + k];
            results[plane * 3 + row] = scale * sum;
        }
    }
    CHECK_EACH(row, 6, results[row] == (in[row / 3] + 1) * row_sum(row * n, row * n + n));
}

static void collapsed_on_both_sides(int n)
{
#pragma acc parallel loop gang collapse(2)
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 2; j++) {
            int base = in[i] + j;
#pragma acc loop vector collapse(2)
            for (int k = 0; k < n / 2; k++)
                for (int half = 1; half >= 0; half--)
                    out[(i * 2 + j) * n + 2 * k + half] = base + k;
        }
    CHECK_EACH(i, 6 * n, out[i] == in[i / n / 2] + i / n % 2 + i % n / 2);
}

int main(void)
{
    static const int lengths[] = {4, 18, 70, 200, LONGEST};
    for (int i = 0; i < SIZE; i++)
        in[i] = 1 + i * 37 % 101;
    sparse_rows(2, in);
    for (int i = 0; i < 5; i++) {
        sparse_rows(lengths[i], in);
        phases(lengths[i]);
        effects_between(lengths[i]);
        three_levels(lengths[i]);
        collapsed_on_both_sides(lengths[i]);
    }
}
