/* dimension.h: the arithmetic of one dimension of a template, whose cells are dealt out to `parts` owners. */
#ifndef FERRY_DIMENSION_H
#define FERRY_DIMENSION_H

#include "cluster/contract.h"

typedef struct ferry_dimension {
    long lower, upper;
    int format;
    int node_axis; /* -1 for FERRY_FORMAT_WHOLE, which has one part */
    int parts;
    long width;   /* of a block or a cyclic chunk; 0 until it is known */
    long *starts; /* gblock: where each part starts, from 0, and then the extent */
} ferry_dimension;

/* first, first + step, ... */
typedef struct ferry_sequence {
    long first, count, step;
} ferry_sequence;

static inline long ferry_sequence_at(ferry_sequence sequence, long k)
{
    return sequence.first + k * sequence.step;
}

int ferry_dimension_owner(const ferry_dimension *dimension, long cell);
ferry_cells ferry_dimension_cells(const ferry_dimension *dimension, int part);
/* How many cells below `cell` the part owns. */
long ferry_dimension_owned_below(const ferry_dimension *dimension, int part, long cell);
/* The cells around `cell` that its owner holds without a gap. */
ferry_extent ferry_dimension_chunk(const ferry_dimension *dimension, long cell);

/* The first place from `k` on whose cell the part owns; `cells.count` if there is none. */
long ferry_dimension_next_owned(const ferry_dimension *dimension, int part, ferry_sequence cells, long k);
/* How many places from `k` on lie in one chunk. */
long ferry_dimension_run(const ferry_dimension *dimension, ferry_sequence cells, long k);

#endif
