/* grid.h: what the code of a .cu file calls in the runtime. Ferry's CUDA header includes it. */
#ifndef FERRY_GRID_H
#define FERRY_GRID_H

struct dim3;
struct CUstream_st;

/* Gives the shape of the calling thread's next launch. A launch among the arguments of another takes the later one. */
void ferry_grid_configure(struct dim3 grid, struct dim3 block, unsigned long shared_bytes, struct CUstream_st *stream);
/* Host code has called a function that only devices have. Stops the program. */
__attribute__((noreturn)) void ferry_grid_misplaced(const char *function);
/* A thread on a CPU device has failed. These report it, and the device's next synchronisation gives an error. */
void ferry_grid_assertion(int device, const char *test, const char *file, unsigned line, const char *function);
void ferry_grid_trap(int device);

/* ---- The threads of one block on a CPU ---- */

enum {
    FERRY_THREAD_RETURNED = -1,
    FERRY_THREAD_LEAVING = -2, /* it has passed by the kernel's last statement */
    FERRY_MOST_BLOCK_THREADS = 1024
};

/* Threads `first` up to `end` of one row. Thread x of that row is number rank + x in the block. */
typedef struct ferry_run {
    int y, z, rank, first, end;
} ferry_run;

typedef struct ferry_active_set {
    int skip[FERRY_MOST_BLOCK_THREADS]; /* 0 while a thread takes part; else the place where it will again, or
                                           FERRY_THREAD_* */
    int width, height, depth;
    int is_changed; /* since the start */
    int is_parted;  /* some threads take part, and some that have not returned do not */
    int run_count;
    ferry_run runs[FERRY_MOST_BLOCK_THREADS]; /* of those that take part */
} ferry_active_set;

void ferry_active_start(ferry_active_set *active, unsigned width, unsigned height, unsigned depth);
/* Called after `skip` has changed. */
void ferry_active_update(ferry_active_set *active);
void ferry_active_move(ferry_active_set *active, int from, int to);
/* The block has met a barrier while it is parted. */
void ferry_active_report(const ferry_active_set *active, int device, const char *file, int line);

#endif
