/* active_set.h: which threads of a block or a team take part, while one CPU thread plays them all. Outside CUDA it is
 * pasted into generated code, as abi.h is. */
#ifndef FERRY_ACTIVE_SET_H
#define FERRY_ACTIVE_SET_H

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
