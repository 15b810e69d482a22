/* ir.h: what every dialect lowers to. The host's side is a list of actions that replace ranges of tokens; device code
 * is typed C trees in which STMT_CONSTRUCT nodes carry the parallelism. Nothing here names a dialect. */
#ifndef FERRY_IR_H
#define FERRY_IR_H

#include "c/ast.h"
#include "ferry/abi.h"
#include "ferry/request.h"
#include "ir/intrinsic.h"
#include "support/options.h"

/* ---- Device code ---- */

enum reduction_op {
    REDUCE_SUM,
    REDUCE_PRODUCT,
    REDUCE_MAX,
    REDUCE_MIN,
    REDUCE_BIT_AND,
    REDUCE_BIT_OR,
    REDUCE_BIT_XOR,
    REDUCE_AND,
    REDUCE_OR,
    REDUCE_DECLARED
};

struct declared_reduction {
    const char *name;
    const struct type *type;
    struct symbol *in, *out, *copy, *original;
    struct expr *combiner;
    struct stmt *initializer; /* sets `copy`; null for zero */
};

enum {
    PRIVATE_FIRST = 1 << 0,     /* starts from the original's value */
    PRIVATE_LAST = 1 << 1,      /* the last iteration's value goes back */
    PRIVATE_REDUCTION = 1 << 2, /* starts from the identity, and is combined into the original */
    PRIVATE_INFERRED = 1 << 3   /* no clause asked for it */
};

/* A variable, member or section of which a construct's threads each have a copy. */
struct private_item {
    struct expr *item;
    unsigned flags;
    enum reduction_op op;
    const struct declared_reduction *declared;
    struct expr *linear_step; /* the copy is the original plus this much for each iteration */
    bool replaces_nan;        /* of a maximum or minimum: an original that is NaN gives way to any value, as in fmax */
};
typedef LIST(struct private_item) private_list;

/* for (index = first; index `test` bound; index += step), where step is a long. */
struct dimension {
    struct symbol *index;
    struct expr *first, *bound, *step;
    enum operator test;
};
typedef LIST(struct dimension) dimension_list;

enum { LEVEL_GANG = 1, LEVEL_THREAD = 2, LEVEL_VECTOR = 4 };

enum construct_kind {
    CONSTRUCT_LOOP,   /* `nest` shared among `levels`; the body is that of the innermost loop. `operands` are sections
                         that it asks to have cached */
    CONSTRUCT_FORK,   /* every thread of the gang runs the body; `value` asks for a number of them */
    CONSTRUCT_SINGLE, /* one thread runs the body: number `value`, or any. Then all get its `operands` */
    CONSTRUCT_SCOPE,  /* only gives the body its private items */
    CONSTRUCT_TASK,   /* may run later. `clauses` says what its first `operands` are; it copies the rest */
    CONSTRUCT_TASK_WAIT,  /* for the earlier tasks on which its `clauses` depend, or else for all */
    CONSTRUCT_TASK_GROUP, /* ends when the tasks that the body started, and theirs, have */
    CONSTRUCT_BARRIER,
    CONSTRUCT_CRITICAL,  /* `text` names the lock */
    CONSTRUCT_ORDERED,   /* the iterations of the enclosing loop run the body in their order */
    CONSTRUCT_ATOMIC,    /* the body turns `symbol` from the old value of *`value` into the new; operand 0 is the amount
                            added, if that is all that it does */
    CONSTRUCT_HINT,      /* advice to the host compiler: `#pragma <text>`, with $E and $N standing for `operands` */
    CONSTRUCT_WORKSHARE, /* on a CPU: the body is a counted loop, whose iterations go to the threads as they come free
                          */
    CONSTRUCT_COMBINE,   /* each thread of the fork runs the body in turn. For a plain scalar, that is operand 0 `op`=
                            operand 1, which may be done by a tree instead */
    CONSTRUCT_REDUCE,    /* on a GPU: thread 0's `value` becomes that of all the block's threads, combined by `op`. With
                            LEVEL_VECTOR, that of each lane becomes its group's, whose size is operand 0 */
    CONSTRUCT_BROADCAST, /* likewise, but each lane gets the first one's */
    CONSTRUCT_LAUNCH     /* in a region's plan: runs `kernel` */
};

enum atomic_instruction {
    ATOMIC_BY_SWAPPING,
    ATOMIC_ADD,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_MIN,
    ATOMIC_MAX,
    ATOMIC_EXCHANGE
};
enum task_clause { TASK_READS, TASK_WRITES, TASK_DEFERRED_IF, TASK_FINAL_IF };

struct construct {
    enum construct_kind kind;
    private_list privates;
    struct expr *value;
    expr_list operands;
    LIST(enum task_clause) clauses;
    symbol_list shared; /* of a task: not copied, whatever their scope */
    bool shares_all;
    struct symbol *symbol;
    bool only_reads;                     /* of an atomic */
    enum atomic_instruction instruction; /* on a GPU: what does it, given operand 0 */
    const char *text;
    const char *gpu_obstacle; /* why no GPU can run this */
    unsigned cpu_versions;    /* of a hint: if set, only the FERRY_CPU_* versions with a bit here have its body */
    enum reduction_op op;
    struct kernel *kernel;

    dimension_list nest;
    unsigned levels;
    int gang_axis;           /* 1 to 3 */
    struct expr *chunk;      /* iterations are dealt to threads round-robin, this many at a time */
    struct expr *gang_chunk; /* likewise to gangs */
    bool forks;              /* starts its own threads, `value` of them; else the enclosing fork's share it */
    bool waits;              /* ends with a barrier */
    bool is_free;            /* Ferry chooses the levels */
    bool needs_proof;        /* parallel only if analysis proves it */
    struct expr *guard;      /* what that proof assumes, to be tested at run time */
    bool is_lockstep;        /* only lanes share it, and they keep the order of its statements */
    bool infers_reductions;
    bool is_dynamic, is_ordered;
    bool has_lane_groups;           /* on a GPU, a group of threads runs each iteration */
    bool has_thread_order;          /* the iterations that one thread gets may depend on each other */
    bool has_known_schedule;        /* and the program can tell which those are */
    bool is_static, is_gang_static; /* the source fixes which thread, or which gang, gets an iteration */
};

enum routine_level { ROUTINE_NONE, ROUTINE_SEQUENTIAL, ROUTINE_THREADS, ROUTINE_GANGS };

struct symbol_facts {
    const char *spelling; /* set for an intrinsic, and for an external name, which is printed so */
    enum intrinsic intrinsic;
    const char *host_spelling; /* printed in place of the name on the host */
    bool only_touches_memory;  /* of an external function: its calls need keep no order among iterations */
    bool is_generated;
    bool never_wraps;     /* a loop's index, computed from its position: no conversion in that loses anything */
    bool is_private_copy; /* a pointer into a thread's copy of a section */

    bool is_resident; /* a variable with a copy on every device */
    bool is_linked;   /* a variable whose device copy exists only while it is mapped */
    bool is_shared;   /* a variable that lives in shared memory */
    bool is_lasting;  /* a local whose device copy keeps its value between requests */
    bool is_device_pointer;
    bool is_mapped;      /* some clause names the variable itself */
    bool is_extent;      /* a length in a variably modified type */
    bool is_of_typedef;  /* such a length, whose host spelling names its typedef */
    bool keeps_argument; /* a parameter that its function never changes */
    bool is_partial;     /* a gang's share of a kernel's reduction */

    bool is_offloaded; /* a function that the region of a request may call */
    enum routine_level routine;
    struct symbol *bound_to; /* devices call this function instead */
    struct routine *code;

    int global_number; /* from 1, among the module's globals */
};

/* A function that device code calls. */
struct routine {
    struct symbol *symbol;
    struct stmt *body; /* null if another unit has it */
    struct stmt *cpu_body, *gpu_body;
    struct device_function *functions; /* made from those, for each language */
    struct piece *pieces;              /* as printed, for each language */
    const struct symbol *searched_for; /* by the latest search for recursion that came here */
    struct effects *effects;           /* null without a body; the two flags below abridge it */
    bool is_exported;
    bool is_pure;          /* its result depends only on its arguments and on constant globals */
    bool observes_threads; /* it, or a callee, asks for a thread's or a gang's number or count, or synchronises */
    bool forks;            /* its own text holds an OpenMP `parallel` */
};

/* The values of INTRINSIC_DEVICE_KIND. */
enum {
    PLACE_IS_HOST = FERRY_PLACE_HOST,
    PLACE_IS_SIM = FERRY_PLACE_SIM,
    PLACE_IS_OPENCL = FERRY_PLACE_OPENCL,
    PLACE_IS_CUDA = FERRY_PLACE_CUDA
};

/* ---- Kernels ---- */

enum capture_kind {
    CAPTURE_VALUE,    /* a scalar in the arguments */
    CAPTURE_POINTER,  /* likewise, turned into a device address */
    CAPTURE_REFERENCE /* the device's copy, through a pointer */
};

/* Which way a region counts from a pointer. Only one that it does not count forward from may be an array's end. */
enum pointer_direction { POINTS_EITHER_WAY, POINTS_FORWARD, POINTS_BACKWARD };

struct capture {
    struct symbol *symbol;
    enum capture_kind kind;
    int rule;                                      /* FERRY_ADDRESS_* */
    struct expr *anchor;                           /* the item that was mapped, or copied for a snapshot */
    bool prefers_device;                           /* a value that is read from the device if it is present there */
    bool shares_when_written, shares_when_reduced; /* a value that then becomes a reference, copied both ways */
    bool infers_extent;                            /* a pointer with no clause */
    enum pointer_direction direction;
    struct data_list *implicit; /* mapped if a kernel turns out to use the variable */
};
typedef LIST(struct capture) capture_list;

/* A kernel as one kind of device runs it. */
struct kernel_form {
    struct stmt *body, *finish;
    unsigned flags; /* FERRY_KERNEL_* */
    struct expr *iterations;
    struct symbol *lanes;             /* on a GPU: the capture that says how many threads run one iteration; or null */
    struct variant_options *variants; /* on a GPU: what the runtime may specialise */
};

struct kernel {
    const char *name;
    const struct token *token;
    struct stmt *body;
    private_list privates; /* one copy for each gang */
    const struct region *region;
    capture_list captures;
    stmt_list parameters;      /* declarations of what each thread loads on entry; to the body they are arguments too */
    symbol_list restricted;    /* the captured pointers that keep their `restrict` */
    bool follows_source;       /* it must have the very gangs, threads and schedules that the source asks for */
    struct expr *fork_threads; /* the most that a fork asks for, for the host; negative if unknown; null if none does */
    struct expr *work;
    struct expr *traffic;        /* estimated bytes read and written, for the profile; may be null */
    struct spread *spread;       /* set if devices share its loop */
    struct postponed *postponed; /* set if its launches may wait for later ones */
    struct kernel_form cpu, gpu;
    struct device_function *entries, *finishes; /* made from the forms, for each language */
    int widest_cpu;                             /* the highest FERRY_CPU_* level that is worth a version */
    int number;                                 /* among the module's */
    struct compiled_kernel *compiled;
};

/* ---- The host's side ---- */

/* A variable that runs over first, first + step, ... short of bound. */
struct iterator {
    struct symbol *symbol;
    struct expr *first, *bound, *step;
};
typedef LIST(struct iterator) iterator_list;

/* When an item of a request is allocated and freed. See ferry_move. Any member may be null. */
struct move {
    struct expr *allocates, *frees, *alignment;
    struct expr *host, *room;
    unsigned flags; /* FERRY_MOVE_*, besides the two that the conditions give */
    bool is_lasting;
};

struct data_item {
    struct expr *expr; /* its sections are all of one array */
    const char *name;
    unsigned flags;       /* FERRY_MAP_* */
    bool only_if_unknown; /* an inferred extent, which may be empty, for a pointer that the runtime does not know */
    iterator_list iterators;
    const struct move *move; /* in a request; if null, the item is allocated for the body alone */
};
typedef struct data_list {
    struct data_item *items;
    int count, capacity;
} data_list;

/* Some of the accelerators; a count of 0 means all. */
struct device_set {
    long first, count;
};

/* A directive that asks for devices to share a region's loop. */
struct spread_request {
    const struct token *pragma;
    const struct token *statement; /* the first token after it and the pragmas that follow it */
    const struct token *last;      /* of that statement */
    unsigned flags;                /* FERRY_SPREAD_* */
    struct expr *chunk;
    struct device_set devices;
};

struct region {
    struct stmt *body;
    private_list privates;
    capture_list captures; /* how the region sees each outer variable */
    struct expr *gangs[3], *threads;
    bool is_serial;         /* one gang of one thread */
    bool is_host_loop;      /* it is host code: the calling thread runs its one kernel on the host's variables */
    bool has_teams;         /* several gangs may run it redundantly */
    bool is_splittable;     /* each loop nest becomes a kernel, and the code between them runs once */
    bool shape_needs_place; /* `gangs` or `threads` may mention INTRINSIC_DEVICE_KIND */
    symbol_list locals;     /* declared by the host, for the plan and its kernels */
    struct stmt *plan;      /* host code with CONSTRUCT_LAUNCH nodes */
    LIST(struct spread_request) spread_requests;
    bool spread;      /* devices share the loop of one of its kernels */
    bool defers_data; /* it is one spread loop, whose launch maps or streams the data */
};

enum action_kind {
    ACTION_REPLACE, /* by `text` */
    ACTION_COMPUTE,
    ACTION_DATA,    /* holds `data` around the body */
    ACTION_DECLARE, /* holds `data` to the end of the block */
    ACTION_ENTER,
    ACTION_EXIT,
    ACTION_UPDATE,
    ACTION_WAIT,
    ACTION_CONTROL,
    ACTION_BRANCH /* the first of `children` whose branch condition holds, or is null; each covers the same body */
};

/* In the body of ACTION_DATA, this name means the device's address. */
struct device_alias {
    struct expr *item;
    const char *name;
    bool is_pointer; /* the pointer's value is translated, not its own address */
    int rule;
};

struct tag {
    struct expr *value;
    const char *name;
};

/* An action that always copies its data, names its work by tags, and may fail softly. See ferry_request. */
struct request {
    unsigned flags; /* FERRY_REQUEST_* */
    struct expr *status, *signal, *stream, *spawned;
    LIST(struct tag) tags;
};

typedef LIST(struct action *) action_list;

struct action {
    enum action_kind kind;
    const struct token *first, *last;           /* the pragma */
    const struct token *body_first, *body_last; /* or null */
    action_list children;                       /* in the body */
    struct function *function;
    const char *text; /* ACTION_CONTROL: a device type */

    struct expr *condition; /* if false, the host stands in for the device */
    struct expr *device;    /* a number, or FERRY_DEVICE_* */
    struct expr *queue;
    struct expr *wait_device;
    expr_list waits;
    const char *task_clauses; /* if set, the action is a host task with these clauses */
    symbol_list task_reductions;
    expr_list branch_conditions;
    data_list data;
    LIST(struct device_alias) aliases;
    struct region *region;   /* an ACTION_CONTROL may have one too */
    struct request *request; /* or null; it takes the place of the queues */
    int control;             /* FERRY_CONTROL_* */
};

struct module {
    struct unit *unit;
    const struct options *options;
    const char *id;
    action_list actions;
    LIST(struct action *) regions;
    LIST(struct routine *) routines;
    symbol_list inlined; /* functions that were routines until their last call was inlined */
    LIST(struct kernel *) kernels;
    LIST(struct scheduler *) forms; /* of the kernels and routines */
    bool forms_have_loops;          /* CONSTRUCT_LOOPs, until they are expanded */
    LIST(struct grid *) grids;      /* hand-written kernels */
    stmt_list grid_bodies;          /* their forms, for the call graph */
    symbol_list globals;
    symbol_list shared_variables;
    bool uses_requests;    /* or marks declarations for them */
    bool is_managed;       /* its heap is shared memory */
    struct editor *editor; /* what the host compiler sees in place of single tokens */
    symbol_list exports;   /* functions that other units' device code may call */
    /* Gives the body of a function as device code. */
    struct stmt *(*lower_function)(struct module *module, struct function *function);
    struct reader *reader;
};

static inline bool is_host_loop(const struct kernel *kernel)
{
    return kernel->region && kernel->region->is_host_loop;
}

struct symbol_facts *facts_of(struct symbol *symbol);
const char *alias_spelling(const struct device_alias *alias);
struct capture *find_capture(capture_list captures, const struct symbol *variable);

#endif
