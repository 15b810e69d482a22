/* types.h: arithmetic on elements whose type is known only at run time. */
#ifndef FERRY_CLUSTER_TYPES_H
#define FERRY_CLUSTER_TYPES_H

#include "cluster/job.h"

typedef struct ferry_element_type {
    size_t bytes;
    bool is_integer, is_ordered;
    long double lowest, highest;
    /* A long double holds every value of every real type. */
    long double (*load)(const void *element);
    void (*store)(void *element, long double value);
    bool (*is_true)(const void *element);
    /* to[i] += factor * from[i]; a null factor is 1 */
    void (*accumulate)(void *to, const void *factor, const void *from, long count);
} ferry_element_type;

/* Fails for FERRY_TYPE_OTHER; `name` is the variable's. */
const ferry_element_type *ferry_element_type_of(const ferry_site *site, const char *name, int type);
MPI_Datatype ferry_mpi_type(int type);
/* MPI_SUM, or what does its work for that type. */
MPI_Op ferry_mpi_sum(int type);
/* MPI_MIN or MPI_MAX, or what does their work for that type. */
MPI_Op ferry_mpi_extreme(int type, bool seeks_least);

#endif
