/* mpi.h: the flags that give a program MPI and the cluster library. Both add nothing where Ferry was built without. */
#ifndef FERRY_DRIVER_MPI_H
#define FERRY_DRIVER_MPI_H

#include "driver/command.h"

/* The folders come after all others, so the program's own choice of <mpi.h> wins. */
void add_mpi_source_flags(string_list *arguments, const struct command *command, const char *prefix);
/* The linker keeps each library only if an object uses it, so this serves objects and archives of any origin. */
void add_mpi_link_flags(string_list *arguments, const struct command *command, const char *prefix);

#endif
