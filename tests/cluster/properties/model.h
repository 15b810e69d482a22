/* model.h: random mappings, and what the standard says of them, worked out one element at a time.
 * Every rank draws the same numbers. With an accelerator, the data is exchanged in its memory. */
#ifndef MODEL_H
#define MODEL_H

#include "device.h"

#include <ferry/cluster.h>
#include <stdbool.h>

enum { AXES = 3, MOST_RANKS = 8, MOST_EXTENT = 13 };

struct model_axis {
    long extent, offset, below, above;
    bool is_full;
    int dimension; /* of the template, or FERRY_AXIS_COLLAPSED */
};

struct model_dimension {
    ferry_extent cells;
    ferry_format format;
    int sizes[MOST_RANKS];
    int parts, own_part;
};

struct model {
    int rank, template_rank;
    bool has_me;
    struct model_axis axes[AXES];
    struct model_dimension dimensions[AXES + 1];
    ferry_nodes *nodes;
    ferry_template *template;
    ferry_array *array;
    ferry_layout layout;
};

#define HERE (&(const ferry_site){.file = __FILE__, .line = __LINE__})

extern int ranks, me;

long draw(long least, long most);
void require(bool condition, const char *what);

/* An array of longs. `least_extents` may be null. */
void model_create(struct model *model, int rank, const long *least_extents, bool is_exposed);
void model_destroy(struct model *model);

/* Whether this rank owns the index along one axis, or the element. */
bool owns_along(const struct model *model, int axis, long index);
bool owns(const struct model *model, const long *index);
/* Whether this rank has a place for the element, in a shadow or not. */
bool stores(const struct model *model, const long *index);
long *element(const struct model *model, const long *index);
/* A value that tells elements and generations apart. */
long value_of(int rank, const long *index, long generation);

/* Walks all indices, those of shadows past the ends included. */
void first_index(const struct model *model, long *index);
bool next_index(const struct model *model, long *index);

void check_layout(void);
void check_shadows(void);
void check_gmove(void);

#endif
