// A plate of n x m cells, split over all ranks. Both files include this, and so agree on the mapping.
#ifndef PLATE_H
#define PLATE_H

#include <xmp.h>

#pragma xmp nodes ranks[*][*]
#pragma xmp template cells[ : ][ : ]
#pragma xmp distribute cells[block][block] onto ranks

struct plate {
    int n, m;
    double (*now)[], (*next)[];
};
#pragma xmp align plate.now[i][j] with cells[i][j]
#pragma xmp align plate.next[i][j] with cells[i][j]
#pragma xmp shadow plate.now[1][1]
#pragma xmp shadow plate.next[1][1]

// One step of time, on the device. Returns the largest change of a cell.
double step(struct plate *plate);

#endif
