/* xmp.h: the library of XcalableMP 1.4 for C.
 * Besides <mpi.h>, it declares only names that start with xmp_, xmpc_, XMP_ or ferry_. Parameters have no names, so
 * that a program's macros cannot reach them. xmp_desc_of and xmp_malloc are operators of the compiler. */
#ifndef FERRY_XMP_H
#define FERRY_XMP_H

#include <mpi.h>
#include <stddef.h>

/* MPI runs before `main`, so a program's own calls must not start it again. */
int ferry_mpi_init(int *, char ***);
int ferry_mpi_init_thread(int *, char ***, int, int *);
int ferry_mpi_finalize(void);
#ifndef FERRY_CLUSTER_LIBRARY
#define MPI_Init ferry_mpi_init
#define MPI_Init_thread ferry_mpi_init_thread
#define MPI_Finalize ferry_mpi_finalize
#endif

typedef void *xmp_desc_t;
typedef struct {
    int ferry_holder;
} xmp_lock_t;

#define XMP_STAT_SUCCESS 0
#define XMP_STAT_STOPPED_IMAGE 1
#define XMP_STAT_LOCKED 2
#define XMP_STAT_UNLOCKED 3
#define XMP_STAT_LOCKED_OTHER_IMAGE 4

#define XMP_ENTIRE_NODES 2000
#define XMP_EXECUTING_NODES 2001
#define XMP_PRIMARY_NODES 2002
#define XMP_EQUIVALENCE_NODES 2003

#define XMP_NOT_DISTRIBUTED 2100
#define XMP_BLOCK 2101
#define XMP_CYCLIC 2102
#define XMP_GBLOCK 2103

/* Numbers count from 1 in xmp_ functions, and from 0 in xmpc_ ones. Without "all" they are of the executing set. */
int xmp_node_num(void);
int xmpc_node_num(void);
int xmp_num_nodes(void);
int xmp_all_node_num(void);
int xmpc_all_node_num(void);
int xmp_all_num_nodes(void);
int xmpc_this_image(void);
int xmp_num_images(void);
double xmp_wtime(void);
double xmp_wtick(void);
void xmp_barrier(void);
int xmp_test_async(int);
void xmp_exit(int) __attribute__((__noreturn__));

MPI_Comm xmp_get_mpi_comm(void);
void xmp_init(MPI_Comm);
void xmp_finalize(void);
void xmp_init_mpi(int *, char ***);
void xmp_finalize_mpi(void);

/* A program that calls xmp_init starts MPI by itself, so XcalableMP must learn of the call before any constructor. */
void ferry_cluster_defer(void);
#ifndef FERRY_CLUSTER_LIBRARY
#define xmp_init(ferry_communicator)                                                                   \
    (__extension__({                                                                                   \
        static void (*ferry_early)(void) __attribute__((__used__, __section__(".init_array.00101"))) = \
            ferry_cluster_defer;                                                                       \
        (xmp_init)(ferry_communicator);                                                                \
    }))
#endif

void xmp_free(xmp_desc_t);

/* Ferry's own, and collective: the host's copy of an aligned array, to or from the file with this name, which holds
 * only the elements in global order. A failure ends the job. */
void ferry_write_array(xmp_desc_t, const char *);
void ferry_read_array(xmp_desc_t, const char *);

/* Collective operations on whole arrays. The result comes first, except in the two that sort. */
void xmp_transpose(xmp_desc_t, xmp_desc_t, int);
void xmp_matmul(xmp_desc_t, xmp_desc_t, xmp_desc_t);
void xmp_gather(xmp_desc_t, xmp_desc_t, ...);
void xmp_scatter(xmp_desc_t, xmp_desc_t, ...);
void xmp_pack(xmp_desc_t, xmp_desc_t, xmp_desc_t);
void xmp_unpack(xmp_desc_t, xmp_desc_t, xmp_desc_t);
void xmp_sort_up(xmp_desc_t, xmp_desc_t);
void xmp_sort_down(xmp_desc_t, xmp_desc_t);

/* Images count from 0. The last parameter gets a status, and may be null. */
void xmp_sync_memory(int *);
void xmp_sync_all(int *);
void xmp_sync_image(int, int *);
void xmp_sync_images(int, const int *, int *);
void xmp_sync_images_all(int *);

/* Inquiries answer through their last parameters, and return 0 or, on failure, a negative value.
 * Dimensions count from 1: in round order for nodes and templates, and in C order for arrays. */
int xmp_nodes_ndims(xmp_desc_t, int *);
int xmp_nodes_index(xmp_desc_t, int, int *);
int xmpc_nodes_index(xmp_desc_t, int, int *);
int xmp_nodes_size(xmp_desc_t, int, int *);
int xmp_nodes_attr(xmp_desc_t, int *);
int xmp_nodes_equiv(xmp_desc_t, xmp_desc_t *, int *, int *, int *);

int xmp_template_fixed(xmp_desc_t, int *);
int xmp_template_ndims(xmp_desc_t, int *);
int xmp_template_lbound(xmp_desc_t, int, int *);
int xmp_template_ubound(xmp_desc_t, int, int *);

int xmp_dist_format(xmp_desc_t, int, int *);
int xmp_dist_blocksize(xmp_desc_t, int, int *);
int xmp_dist_gblockmap(xmp_desc_t, int, int *);
int xmp_dist_nodes(xmp_desc_t, xmp_desc_t *);
int xmp_dist_axis(xmp_desc_t, int, int *);

int xmp_align_axis(xmp_desc_t, int, int *);
int xmp_align_offset(xmp_desc_t, int, int *);
int xmp_align_replicated(xmp_desc_t, int, int *);
int xmp_align_template(xmp_desc_t, xmp_desc_t *);

int xmp_array_ndims(xmp_desc_t, int *);
int xmp_array_lbound(xmp_desc_t, int, int *);
int xmp_array_ubound(xmp_desc_t, int, int *);
int xmp_array_lshadow(xmp_desc_t, int, int *);
int xmp_array_ushadow(xmp_desc_t, int, int *);
int xmp_array_lsize(xmp_desc_t, int, int *);
int xmp_array_lda(xmp_desc_t, int *);
int xmp_array_laddr(xmp_desc_t, void **);
int xmp_array_gtol(xmp_desc_t, int, int, int *);

/* The first and the last global index that the caller owns along a dimension. */
int xmp_array_lbound_global(xmp_desc_t, int, int *);
int xmp_array_ubound_global(xmp_desc_t, int, int *);
int xmp_array_gcllbound(xmp_desc_t, int);
int xmp_array_gclubound(xmp_desc_t, int);

#endif
