// Heat spreads into a plate from its top edge. A run ends with a checkpoint, from which another can go on.
//     ferrycc -O3 heat.c step.c -o heat
//     mpirun -n 4 ./heat 1000 800 500 first.dat
//     mpirun -n 2 ./heat 1000 800 500 second.dat first.dat
#include "plate.h"

#include <stdio.h>
#include <stdlib.h>

static int positive(const char *text)
{
    char *rest = NULL;
    long value = strtol(text, &rest, 10);
    return !*rest && value > 0 && value <= 1000000000 ? (int)value : 0;
}

int main(int argc, char **argv)
{
    if (argc < 5 || !positive(argv[1]) || !positive(argv[2]) || !positive(argv[3])) {
        if (xmpc_node_num() == 0)
            fprintf(stderr, "usage: %s ROWS COLUMNS STEPS CHECKPOINT [START]\n", argv[0]);
        return 2;
    }
    const int n = positive(argv[1]), m = positive(argv[2]), steps = positive(argv[3]);
#pragma xmp template_fix cells[n][m]
    struct plate plate = {.n = n, .m = m};
    plate.now = xmp_malloc(xmp_desc_of(plate.now), n, m);
    plate.next = xmp_malloc(xmp_desc_of(plate.next), n, m);

#pragma xmp loop on cells[i][j]
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            plate.now[i][j] = plate.next[i][j] = i == 0 ? 100 : 0;
    if (argc > 5)
        ferry_read_array(xmp_desc_of(plate.now), argv[5]);

    double change = 0;
#pragma acc data copy(plate.now, plate.next)
    for (int done = 0; done < steps; done++)
        change = step(&plate);

    ferry_write_array(xmp_desc_of(plate.now), argv[4]);
    if (xmpc_node_num() == 0)
        printf("largest change: %.6f\n", change);
    free(plate.now);
    free(plate.next);
}
