/* units.h: sizes as people write them. */
#ifndef FERRY_UNITS_H
#define FERRY_UNITS_H

/* As strtod, and then takes one of K, M, G and T, in either case, as a power of 1024. */
double ferry_read_size(const char *text, char **rest);

#endif
