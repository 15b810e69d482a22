/* mapping.h: nodes, templates and arrays. Each descriptor holds the one that it is mapped onto. */
#ifndef FERRY_MAPPING_H
#define FERRY_MAPPING_H

#include "cluster/geometry/dimension.h"
#include "cluster/geometry/group.h"

/* Unlikely values, so that the inquiry functions can tell a descriptor from other memory. */
typedef enum ferry_descriptor_kind {
    FERRY_IS_NODES = 0x786d7001,
    FERRY_IS_TEMPLATE,
    FERRY_IS_ARRAY
} ferry_descriptor_kind;

typedef struct ferry_descriptor {
    ferry_descriptor_kind kind;
    int holders;
    struct ferry_descriptor *parent;                /* or null */
    void (*destroy)(struct ferry_descriptor *self); /* null, or frees what the descriptor owns */
    const char *name;
    int rank;
} ferry_descriptor;

/* A place in a node array. After its dimensions comes the number of the copy. */
typedef struct ferry_coordinates {
    int at[FERRY_MAX_AXES + 1];
} ferry_coordinates;

struct ferry_nodes {
    ferry_descriptor is;
    int source;
    ferry_group *group; /* in element order */
    /* With '*' in its subset, other ranks mean other nodes by the same name. `family` is each copy's in turn. */
    int copies;
    ferry_group *family;
    bool has_me;
    ferry_coordinates me;
    ferry_dimension dimensions[FERRY_MAX_AXES]; /* as a template with one cell for each node */
    ferry_sequence of_parent[FERRY_MAX_AXES];   /* for a subset of nodes */
};

struct ferry_template {
    ferry_descriptor is;
    bool has_extents;
    ferry_nodes *nodes; /* null until it is distributed */
    ferry_dimension dimensions[FERRY_MAX_AXES];
};

typedef struct ferry_axis {
    long extent, below, above;
    bool is_full; /* has a full shadow, and then the other two are 0 */
    int template_dimension;
    long offset;
    /* The template's dimension if that is distributed, in which index i is cell i + shift; else an undistributed one.
     */
    ferry_dimension cut;
    long shift;
} ferry_axis;

struct ferry_array {
    ferry_descriptor is;
    ferry_template *with;
    size_t element_bytes;
    int type;
    bool is_exposed;
    ferry_alignment declared[FERRY_MAX_AXES];

    /* These count once it has been laid out. */
    ferry_axis axes[FERRY_MAX_AXES];
    ferry_layout layout;
    struct ferry_storage *storage;
};

/* ---- descriptor.c ---- */

void *ferry_descriptor_create(const ferry_site *site, size_t bytes, ferry_descriptor_kind kind, const char *name,
                              int rank);
void ferry_descriptor_set_parent(ferry_descriptor *self, const void *parent);

/* ---- nodes.c ---- */

int ferry_nodes_rank_at(const ferry_nodes *nodes, const ferry_coordinates *place);
/* False, with all coordinates 0, if the rank is not one of the nodes. */
bool ferry_nodes_place_of(const ferry_nodes *nodes, int rank, ferry_coordinates *out);

/* ---- template.c ---- */

bool ferry_template_is_fixed(const ferry_template *self);
/* Fails unless it is fixed and distributed. */
void ferry_template_require(const ferry_site *site, const ferry_template *self);

/* ---- reference.c ---- */

/* Fails if the subscript leaves `bounds`. A range may be empty. */
ferry_sequence ferry_subscript_resolve(const ferry_site *site, const char *name, const ferry_subscript *subscript,
                                       ferry_extent bounds);
/* A null reference gives the executing set. The group may be empty. */
ferry_group *ferry_reference_group(const ferry_site *site, const ferry_reference *reference);
/* The groups that the reference names for different callers, one after another. */
ferry_group *ferry_reference_family(const ferry_site *site, const ferry_reference *reference);
/* The rank of the one node that it names. */
int ferry_reference_rank(const ferry_site *site, const ferry_reference *reference);
/* The executing nodes that share the caller's place along each FERRY_SUB_OWN dimension. */
ferry_group *ferry_reference_loop_group(const ferry_site *site, const ferry_reference *reference);

/* ---- array.c ---- */

/* Settles the extents, and fills in `axes` and all of `layout` but its addresses. */
void ferry_array_lay_out(const ferry_site *site, ferry_array *self, int count, const long *extents);
/* Whether an array that has been laid out lies as `like` would with its extents. */
bool ferry_array_is_mapped_like(const ferry_array *self, const ferry_array *like);
/* Fills in the layout's addresses. */
void ferry_array_place(ferry_array *self, void *storage);
/* The axes as another node stores them. Returns the count of its elements. */
long ferry_array_layout_at(const ferry_array *self, const ferry_coordinates *place, ferry_axis_layout *out);

static inline int ferry_axis_part(const ferry_axis *axis, const ferry_coordinates *place)
{
    return axis->cut.node_axis < 0 ? 0 : place->at[axis->cut.node_axis];
}

/* The first and the last index that the part owns; upper < lower if it owns none. */
ferry_extent ferry_axis_owned(const ferry_axis *axis, int part);
/* Where the part stores an index, from the start of its axis. */
long ferry_axis_local(const ferry_axis *axis, int part, long index);

#endif
