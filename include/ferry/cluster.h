/* cluster.h: what code generated from XcalableMP and the cluster library agree on. It follows abi.h, under its rules.
 * Every list of dimensions is in C order, the last fastest, and nodes and images count from 0: the compiler converts
 * the round notation. One thread calls at a time. A failure ends the whole job, with one message that names the site.
 * Names and sites have static storage; everything else that is passed is copied. */
#ifndef FERRY_CLUSTER_H
#define FERRY_CLUSTER_H

#include "abi.h"

enum { FERRY_MAX_AXES = 8 };

/* Called from a unit's constructor. Starts MPI and calls `setup`, which creates the unit's file-level objects.
 * In a program that calls xmp_init, both wait until then. `setup` may be null. */
void ferry_cluster_register(void (*setup)(void));

/* The program's own calls of MPI_Init, MPI_Init_thread and MPI_Finalize are renamed to these. */
int ferry_mpi_init(int *argc, char ***argv);
int ferry_mpi_init_thread(int *argc, char ***argv, int required, int *provided);
int ferry_mpi_finalize(void);

/* ---- Nodes and templates ---- */

/* A pointer to any of these three is an xmp_desc_t. */
typedef struct ferry_nodes ferry_nodes;
typedef struct ferry_template ferry_template;
typedef struct ferry_array ferry_array;

/* Gives up a descriptor, or null, and an array's hold on its storage. The order does not matter.
 * It takes the variable's address, so that it can serve as a `cleanup` attribute. */
void ferry_descriptor_release(void *variable);

enum {
    FERRY_SUB_INDEX = 0,      /* `first` alone; in a section it drops the axis */
    FERRY_SUB_RANGE = 1 << 0, /* from `first` by `step`, to the end of the axis unless one of the next two is set */
    FERRY_SUB_COUNT = 1 << 1, /* with RANGE: `limit` is how many */
    FERRY_SUB_LAST = 1 << 2,  /* with RANGE: `limit` is the inclusive bound */
    FERRY_SUB_START = 1 << 3, /* with RANGE: `first` was left out. So ':' is RANGE | START, with step 1 */
    FERRY_SUB_OWN = 1 << 4    /* '*': the caller's own place along this dimension */
};

typedef struct ferry_subscript {
    int kind;
    long first, limit, step;
} ferry_subscript;

/* The operand of `on` and `from`. Where a function takes one, null means the executing set. */
typedef struct ferry_reference {
    const void *target;                /* nodes or a template */
    const ferry_subscript *subscripts; /* one for each dimension, or null for the bare name */
} ferry_reference;

enum { FERRY_EXTENT_FREE = -1 }; /* '*' */
enum { FERRY_NODES_ENTIRE, FERRY_NODES_EXECUTING, FERRY_NODES_SUBSET };
/* `subset` counts only for FERRY_NODES_SUBSET. */
ferry_nodes *ferry_nodes_create(const ferry_site *site, const char *name, int rank, const long *extents, int source,
                                const ferry_reference *subset);

typedef struct ferry_extent {
    long lower, upper; /* inclusive */
} ferry_extent;

enum { FERRY_FORMAT_WHOLE, FERRY_FORMAT_BLOCK, FERRY_FORMAT_CYCLIC, FERRY_FORMAT_GBLOCK };
typedef struct ferry_format {
    int kind;
    int has_width; /* block(n) and cyclic(n) */
    long width;
    const void *sizes; /* gblock's array of signed integers; null for gblock(*) */
    int size_bytes;    /* of one of them */
    long size_count;   /* how many the array holds; 0 if unknown */
} ferry_format;

/* Null `extents` postpone the shape. In ferry_template_fix, either list may be null. */
ferry_template *ferry_template_create(const ferry_site *site, const char *name, int rank, const ferry_extent *extents);
void ferry_template_distribute(const ferry_site *site, ferry_template *self, const ferry_format *formats,
                               ferry_nodes *onto);
void ferry_template_fix(const ferry_site *site, ferry_template *self, const ferry_format *formats,
                        const ferry_extent *extents);

/* ---- Arrays ---- */

enum { FERRY_AXIS_COLLAPSED = -1, FERRY_SHADOW_FULL = -1 };
typedef struct ferry_alignment {
    long extent;   /* global; where it is 0, ferry_array_allocate or the template's upper bound supplies it */
    int dimension; /* of the template, or FERRY_AXIS_COLLAPSED */
    long offset;   /* index i sits at cell i + offset */
    long shadow_below, shadow_above; /* both FERRY_SHADOW_FULL for '*' */
} ferry_alignment;

/* The types that can be combined. FERRY_TYPE_OTHER can only be copied. */
enum {
    FERRY_TYPE_OTHER,
    FERRY_TYPE_BOOL,
    FERRY_TYPE_INT8,
    FERRY_TYPE_UINT8,
    FERRY_TYPE_INT16,
    FERRY_TYPE_UINT16,
    FERRY_TYPE_INT32,
    FERRY_TYPE_UINT32,
    FERRY_TYPE_INT64,
    FERRY_TYPE_UINT64,
    FERRY_TYPE_FLOAT,
    FERRY_TYPE_DOUBLE,
    FERRY_TYPE_LONG_DOUBLE,
    FERRY_TYPE_FLOAT_COMPLEX,
    FERRY_TYPE_DOUBLE_COMPLEX,
    FERRY_TYPE_LONG_DOUBLE_COMPLEX
};

/* Index i of an axis has the position
 *     i                                                     unless the axis is cyclic without a full shadow,
 *     (i + shift) / cycle * width + (i + shift) % width     if it is; that formula is right for every axis.
 * An element is at ((T *)biased)[the sum over the axes of position * pitch], which is also
 * ((T *)storage)[the sum of (position - origin) * pitch]. The last pitch is 1, and each other is the product of the
 * later `stored`. An axis that is not split stores its extent and its shadows, and its origin is -shadow_below. */
typedef struct ferry_axis_layout {
    long extent; /* global */
    long origin, stored, pitch;
    long shift, cycle, width;
} ferry_axis_layout;

typedef struct ferry_layout {
    void *storage; /* the value of the bare name; never null, even where `elements` is 0 */
    void *biased;
    long elements; /* stored here, shadows included */
    ferry_axis_layout axes[FERRY_MAX_AXES];
} ferry_layout;

/* Describes an array; one of the next three calls gives it storage. None communicates, unless it is exposed. */
ferry_array *ferry_array_create(const ferry_site *site, const char *name, ferry_template *with, int rank,
                                const ferry_alignment *axes, ferry_size element_bytes, int type);
/* Cleared storage. `extents` is null, or the `count` leading extents. The layout lives as long as `self`. */
const ferry_layout *ferry_array_allocate(const ferry_site *site, ferry_array *self, int count, const long *extents);
/* For a parameter: `storage` is the value of the argument's bare name. */
const ferry_layout *ferry_array_adopt(const ferry_site *site, ferry_array *self, const void *storage);
/* For a pointer: `storage` is its new value, which is null or the start of an array with the same mapping. */
const ferry_layout *ferry_array_point(const ferry_site *site, ferry_array *self, const void *storage);
/* Cleared storage that is mapped as `like` says, and lasts until xmp_free. */
void *ferry_array_malloc(const ferry_site *site, const ferry_array *like, int count, const long *extents);
/* A pointer in a struct has no descriptor, and these find that of its storage, or its layout. `like` has the member's
 * mapping and no storage, and is the result if there is none. Any thread may call them. */
ferry_array *ferry_array_at(const ferry_site *site, ferry_array *like, const void *storage);
const ferry_layout *ferry_layout_at(const ferry_site *site, ferry_array *like, const void *storage);
/* Lets `gmove in` and `gmove out` reach the array. Collective, and so is any later change of its storage. */
void ferry_array_expose(ferry_array *self);

/* For data clauses: what is stored here, shadows included, of `count` global indices from `first` along one axis.
 * A range that reaches an end of the array takes the shadow past that end. `lower` and `upper` count from the start
 * of the stored axis; they are 0 and -1 if there is nothing. */
ferry_extent ferry_array_share(const ferry_array *self, int axis, long first, long count);

/* ---- Work ---- */

/* The caller owns cell c if first <= c <= last and (c - first) % cycle < width. If it owns none, last < first.
 * Unless the format is cyclic, width and cycle are 1. */
typedef struct ferry_cells {
    long first, last, width, cycle;
} ferry_cells;

/* `target` is nodes or a template. Any thread may call this one. */
ferry_cells ferry_owned_cells(const ferry_site *site, const void *target, int dimension);
/* Warns, once, if no executing node owns some of the cells start, start + step, ... before `stop`. */
void ferry_check_loop_owners(const ferry_site *site, const void *target, int dimension, long start, long stop,
                             long step);
/* Under -fsanitize=offload, before each outermost `loop`: marks the shadows that their owners have changed. */
void ferry_audit_shadows(const ferry_site *site);
/* Ends the job, because a loop uses an element that is stored elsewhere. Any thread may call it. */
__attribute__((__noreturn__)) void ferry_stray_element(const ferry_site *site, const char *element, long index,
                                                       const char *advice);
/* Returns the index, if the caller stores it along this axis; else it ends the job likewise. */
long ferry_stored_index(const ferry_site *site, const ferry_array *array, int axis, long index, const char *element);
/* Nonzero if the caller is one of those nodes. */
int ferry_is_member(const ferry_site *site, const ferry_reference *on);
/* If the caller is one of those nodes, makes them the executing set and returns nonzero. It does not communicate. */
int ferry_task_begin(const ferry_site *site, const ferry_reference *on);
/* Takes the address of what ferry_task_begin returned, so that it can serve as a `cleanup` attribute. */
void ferry_task_end(const int *begun);

/* ---- Collective communication ----
 * `async` points to the id, or is null. Data "on the device" is named by its host address, and must be present on
 * the current OpenACC device; where that is the host, the host's data serves. */

typedef struct ferry_width {
    long below, above;
    int periodic;
} ferry_width;

enum {
    FERRY_REFLECT_ORTHOGONAL = 1 << 0,
    FERRY_REFLECT_DEVICE = 1 << 1,
    FERRY_REFLECT_REDUCE = 1 << 2 /* reduce_shadow */
};

/* One array of a directive. `widths` has an entry for each axis, or is null for the declared shadow. */
typedef struct ferry_shadows {
    const ferry_site *site;
    ferry_array *array;
    const ferry_width *widths;
    unsigned flags;
} ferry_shadows;

/* Exchanges them in turn, or where that gives the same result, in one message to each neighbour. All have the same
 * FERRY_REFLECT_DEVICE and FERRY_REFLECT_REDUCE. */
void ferry_reflect(const ferry_shadows *list, int count, const int *async);
void ferry_reflect_init(const ferry_shadows *shadows);
void ferry_reflect_do(const ferry_shadows *shadows, const int *async);

/* Along `axis` of a stencil's array number `array`, the subscripts lie from `least` to `most` past the index of the
 * split loop number `loop`. */
typedef struct ferry_reach {
    int array, axis, loop;
    long least, most;
} ferry_reach;

typedef struct ferry_stencil {
    ferry_array *const *arrays; /* all that a nest uses, and then null */
    const ferry_reach *reaches; /* of each shadow that is being filled, and then one whose `array` is -1 */
} ferry_stencil;

/* Starts a reflect before a nest of `rank` split loops, and says which of the iterations in `own` read none of its
 * shadows. Where an overlap would not pay or not be safe, it completes the reflect, gives all of them, and returns
 * null.
 */
void *ferry_reflect_start(const ferry_shadows *list, int count, const ferry_stencil *stencil, int rank,
                          const ferry_extent *own, ferry_extent *inner);
void ferry_reflect_finish(void *started);

enum {
    FERRY_COMBINE_SUM,
    FERRY_COMBINE_PRODUCT,
    FERRY_COMBINE_BIT_AND,
    FERRY_COMBINE_BIT_OR,
    FERRY_COMBINE_BIT_XOR,
    FERRY_COMBINE_AND,
    FERRY_COMBINE_OR,
    FERRY_COMBINE_MAX,
    FERRY_COMBINE_MIN,
    FERRY_COMBINE_FIRST_MAX, /* with locations, MAX and MIN mean FIRST_MAX and FIRST_MIN */
    FERRY_COMBINE_FIRST_MIN,
    FERRY_COMBINE_LAST_MAX,
    FERRY_COMBINE_LAST_MIN
};

/* A scalar, or contiguous elements. */
typedef struct ferry_variable {
    const char *name;
    void *address;
    ferry_size bytes;
    int type;
    int on_device;
} ferry_variable;

typedef struct ferry_reduction {
    ferry_variable variable;
    int combine;
    const ferry_variable *locations;
    int location_count;
    /* Among equal extremes, the earlier iteration is the one whose `order` is less, the first number counting most.
     * It is read at the loop's end. Where that does not decide, the node of lower rank counts as earlier. */
    const long *order;
    int order_count;
} ferry_reduction;

void ferry_reduce(const ferry_site *site, const ferry_reduction *item, const ferry_reference *on, const int *async);

/* A loop's clause. Before the loop, `begin` keeps the value and stores the identity. After it, `end` combines over
 * the executing nodes, and folds the kept value in. Of `on` only the FERRY_SUB_OWN subscripts count: nodes that differ
 * along those are not combined. The two calls may name different addresses for the variable. */
void *ferry_loop_reduce_begin(const ferry_site *site, const ferry_reduction *item);
void ferry_loop_reduce_end(const ferry_site *site, const ferry_reduction *item, void *kept, const ferry_reference *on);

/* A null `from` is the first node of `on`. */
void ferry_broadcast(const ferry_site *site, const ferry_variable *variable, const ferry_reference *from,
                     const ferry_reference *on, const int *async);
/* With `drain_device`, first waits for every queue of the current device. */
void ferry_barrier(const ferry_site *site, const ferry_reference *on, int drain_device);
void ferry_wait_async(const ferry_site *site, int id, const ferry_reference *on);

/* One side of a copy. A scalar has rank 0. Both sides have the same element type. */
typedef struct ferry_section {
    const char *name;
    ferry_array *array;       /* mapped data; or null, and the next two count */
    void *base;               /* the address of the element whose indices are all 0 */
    const ferry_stride *axes; /* each axis's extent (0 if unknown), and the bytes from one index to the next */
    int rank;
    const ferry_subscript *subscripts;
    int on_device;
} ferry_section;

enum { FERRY_GMOVE_COLLECTIVE, FERRY_GMOVE_IN, FERRY_GMOVE_OUT };
void ferry_gmove(const ferry_site *site, const ferry_section *to, const ferry_section *from, ferry_size element_bytes,
                 int mode, const int *async);

/* ---- Local view ----
 * A coarray is an ordinary variable, and a place in it on another image is named by the same place here. An image is
 * a number in the executing set, into which the compiler folds several cosubscripts. */

/* Collective, in a unit's setup. Several units may declare the same variable; `bytes` is 0 where it is unknown. */
void ferry_coarray_declare(void *address, ferry_size bytes);
/* One element may fill a section. `from` may be reused at once, and a later get from that image sees the put. */
void ferry_coarray_put(const ferry_site *site, const ferry_section *to, int image, const ferry_section *from,
                       ferry_size element_bytes);
void ferry_coarray_get(const ferry_site *site, const ferry_section *to, const ferry_section *from, int image,
                       ferry_size element_bytes);

/* Atomically reads an int in a coarray, and replaces it unless `value` is null. */
int ferry_coarray_atomic(const ferry_site *site, void *atom, int image, const int *value);

void ferry_post(const ferry_site *site, const ferry_reference *to, int tag);
/* A null `from` or `tag` matches any. */
void ferry_wait_post(const ferry_site *site, const ferry_reference *from, const int *tag);

/* `lock` is an xmp_lock_t in a coarray; FERRY_THIS_IMAGE stands for no cosubscript. `acquired` and `stat` may be null.
 */
enum { FERRY_THIS_IMAGE = -2147483647 };
void ferry_coarray_lock(const ferry_site *site, void *lock, int image, int *acquired, int *stat);
void ferry_coarray_unlock(const ferry_site *site, void *lock, int image, int *stat);

#endif
