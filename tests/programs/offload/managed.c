// With -fmanaged, a program needs no data clause, and blocks pass to and from the C library.
// flags: -fmanaged
#define _GNU_SOURCE
#include "../support/check.h"

#include <string.h>

enum { ROWS = 20, COLUMNS = 30 };

static void ragged_rows(void)
{
    int **rows = NULL;
    for (int row = 0; row < ROWS; row++) {
        rows = realloc(rows, (row + 1) * sizeof *rows);
        rows[row] = calloc(COLUMNS, sizeof **rows);
    }
    char *word = strdup("ferry");
    int *aligned = NULL;
    CHECK(posix_memalign((void **)&aligned, 256, ROWS * sizeof *aligned) == 0 && (size_t)aligned % 256 == 0);
#pragma acc parallel loop
    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++)
            rows[row][column] += row + word[column % 5];
        aligned[row] = rows[row][0];
    }
    CHECK_EACH(row, ROWS, rows[row][COLUMNS - 1] == row + 'y' && aligned[row] == row + 'f');
    free(word);
}

static void blocks_of_the_library(void)
{
    char *text = NULL, *other = NULL, input[] = "a line that does not fit the block that it gets\n";
    CHECK(asprintf(&text, "%d", 1234) == 4 && asprintf(&other, "%d", 5) == 1);
    free(other);
    text = realloc(text, 8);
    char **holder = malloc(sizeof *holder);
    *holder = text;
#pragma acc serial
    (*holder)[0]++;
    CHECK(!strcmp(text, "2234"));

    size_t room = 8;
    FILE *file = fmemopen(input, strlen(input), "r");
    CHECK(getline(&text, &room, file) > 8 && !strcmp(text, input));
    fclose(file);
    free(text);
    free(holder);
}

int main(void)
{
    ragged_rows();
    blocks_of_the_library();
    return 0;
}
