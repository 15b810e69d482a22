/* library.h: device routines in a translation unit of their own. */
#ifndef FERRY_TEST_LIBRARY_H
#define FERRY_TEST_LIBRARY_H

void library_set_scale(int value);

#pragma acc routine seq
int library_scaled(int value);

#pragma acc routine vector
int library_sum(const int *values, int count);

#endif
