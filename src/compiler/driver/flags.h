/* flags.h: what each flag means to Ferry, and at which step the host compiler gets it. */
#ifndef FERRY_FLAGS_H
#define FERRY_FLAGS_H

#include "driver/command.h"

struct flag_reader {
    struct command command;
    const char *language; /* the last -x */
    bool names_openacc, names_openmp, refuses_openacc, refuses_openmp;
    const char *argument, *value; /* of the flag being read */
};

/* Returns whether `next`, which may be null, was the flag's value. A mistake is fatal. */
bool read_flag(struct flag_reader *reader, const char *argument, const char *next);

#endif
