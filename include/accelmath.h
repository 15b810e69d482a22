/* accelmath.h: code for pgcc includes this to get math functions in regions. */
#include <math.h>
