// A loop that is certain to leave the present part of an array of structs stops the program.
// devices: sim
// output: within
// fails: 'points' is only partly present
#include "../support/check.h"

struct point {
    int x, y;
};

static void move(struct point *points, int count)
{
#pragma acc parallel loop
    for (int i = 0; i < count; i++)
        points[i].y++;
}

int main(void)
{
    struct point *points = zeroed(100, sizeof *points);
#pragma acc data copy(points [0:50])
    {
        move(points, 50);
        puts("within");
        move(points, 51);
    }
}
