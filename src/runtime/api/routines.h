/* routines.h: declares each standard routine under the name that the library exports, with the standard's type. */
#ifndef FERRY_API_ROUTINES_H
#define FERRY_API_ROUTINES_H

#include "base/entry.h"

#include <acc_prof.h>
#include <omp.h>
#include <openacc.h>

#define ROUTINE(name) FERRY_API __typeof__(name) ferry_##name;
#include "ferry/routines.h"
#undef ROUTINE

#define FERRY_OLD_SPELLING(old, name) __typeof__(name) ferry_##old __attribute__((alias("ferry_" #name)))

#endif
