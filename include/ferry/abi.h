/* abi.h: what generated code and the runtime agree on.
 * ferrycc pastes this text, without its preprocessor lines, into code that is already preprocessed and may be C89.
 * So it includes nothing and defines no macro. Any thread may call any function. A failure stops the program with a
 * message that names the site. */
#ifndef FERRY_ABI_H
#define FERRY_ABI_H

typedef unsigned long ferry_size;

/* It rises with each release that changes what generated code and the runtime expect of each other. */
enum { FERRY_INTERFACE = 2 };
/* Stops the program if the runtime has another. Each translated unit calls it before anything else. */
void ferry_require_interface(int version);

typedef struct ferry_site {
    const char *file;
    const char *function;
    int line;
    int loop_line; /* of the outermost loop around it in its function, if the host leaves its data alone there; or 0 */
    const char *directive; /* its words without their arguments, such as "acc update self"; or null */
} ferry_site;

/* ---- Constructs ---- */

enum {
    FERRY_DEVICE_ACC = -100, /* the calling thread's current OpenACC device */
    FERRY_DEVICE_OMP = -101, /* OpenMP's default device */
    FERRY_DEVICE_HOST = -102 /* a false `if`, or a true `self`; other values are OpenMP device numbers */
};

/* Queues 0 and up are the user's. These have the values of acc_async_noval, acc_async_sync and acc_async_default. */
enum { FERRY_QUEUE_NOVAL = -1, FERRY_QUEUE_SYNC = -2, FERRY_QUEUE_DEFAULT = -3, FERRY_QUEUE_ALL = -100 };

/* One execution of a directive. It lives on the stack of generated code, from ferry_begin to ferry_end. */
typedef struct ferry_construct {
    const ferry_site *site;
    struct ferry_device *device;
    struct ferry_construct_state *state; /* the runtime's; null on the host */
} ferry_construct;

/* Returns nonzero if the device has memory of its own. If not, generated code may skip every data call. */
int ferry_begin(ferry_construct *construct, const ferry_site *site, int device, int queue);
/* Undoes ferry_hold, then waits for the construct's work if its queue is FERRY_QUEUE_SYNC. */
void ferry_end(ferry_construct *construct);
/* Later work of the construct's queue follows what is now in `queue` (or FERRY_QUEUE_ALL) of `device`, an OpenACC
 * device number or FERRY_DEVICE_ACC. A synchronous construct blocks. */
void ferry_await(ferry_construct *construct, int device, int queue);

/* Around host code that cannot tell when its regions end: one that leaves nothing on the host is then not waited for
 * until a later one is, or the batch ends. The argument is for the attribute `cleanup`. */
int ferry_begin_batch(void);
void ferry_end_batch(const int *unused);

/* The kinds of device that OpenMP's context selectors tell apart. */
enum { FERRY_PLACE_HOST = 1, FERRY_PLACE_SIM = 2, FERRY_PLACE_OPENCL = 4, FERRY_PLACE_CUDA = 8 };
int ferry_construct_place(const ferry_construct *construct);
int ferry_device_place(int device); /* an OpenMP device number, or FERRY_DEVICE_OMP; 0 if there is no such device */

/* ---- Data ---- */

enum {
    FERRY_MAP_TO = 1 << 0,
    FERRY_MAP_FROM = 1 << 1,
    FERRY_MAP_ALWAYS = 1 << 2,        /* copy whatever the reference count */
    FERRY_MAP_PRESENT = 1 << 3,       /* absence is an error; otherwise exit and update skip absent data */
    FERRY_MAP_NO_CREATE = 1 << 4,     /* absent data stays absent */
    FERRY_MAP_ZERO = 1 << 5,          /* new device memory is cleared */
    FERRY_MAP_DELETE = 1 << 6,        /* exit sets the dynamic count to zero */
    FERRY_MAP_IMPLICIT = 1 << 7,      /* no clause asked for it: if any part is present, that part serves */
    FERRY_MAP_ONE_COUNT = 1 << 8,     /* OpenMP's counting: ferry_hold uses the dynamic count too, and a mapping is
                                         counted once per construct however many items name it */
    FERRY_MAP_POINTER_ONLY = 1 << 9,  /* `attach` and `detach`: no count changes but the pointer's. With IMPLICIT, only
                                         in a copy that the construct makes; with PRESENT too, in any copy that still
                                         holds the host's value */
    FERRY_MAP_READ_ONLY = 1 << 10,    /* const storage: never copied back */
    FERRY_MAP_BARE_POINTER = 1 << 11, /* the item is a pointer, but may stand for the mapped data that it leads to */
    FERRY_MAP_ROW_TABLE = 1 << 12,    /* the pointers of a[0:n][0:m], whose rows are items too */
    FERRY_MAP_TOGETHER = 1 << 13,     /* one of several sections with this `base`, which one address must reach */
    FERRY_MAP_FOLLOWED = 1 << 14,     /* with POINTER_ONLY: the region can follow it, but cannot see its value */
    FERRY_MAP_TENTATIVE = 1 << 15,    /* inferred, and may reach past its array: only bytes that change go back */
    FERRY_MAP_RESULT = 1 << 16,       /* a reduction's scalar, which on a GPU only one thread touches */
    FERRY_MAP_EXACT = 1 << 17,        /* inferred, and the region touches its first and last bytes */
    FERRY_MAP_BACKWARD = 1 << 18      /* inferred for a pointer that the region counts back from */
};

typedef struct ferry_stride {
    ferry_size count;
    long bytes;
} ferry_stride;

/* One item of a data clause: `bytes` at `begin`, repeated along `strides`, outermost first. The whole span is
 * mapped, but only those bytes are copied. */
typedef struct ferry_item {
    const char *name; /* as the user wrote it; static storage */
    unsigned flags;
    const void *base; /* what the program indexes from: the array, the pointer's value, or the enclosing struct */
    const void *begin;
    ferry_size bytes;
    ferry_size struct_bytes; /* for a member, the size of the struct at `base`: members share one device block */
    const void *pointer;     /* where the host keeps the pointer that leads here, or null. If that place is present,
                                its device copy is attached on entry and detached on exit. */
    int rank;
    const ferry_stride *strides;
} ferry_item;

/* Records a copy of `item`. One of the next four calls acts on the items recorded since the last of them. Items may
 * come in any order and may overlap, as in `copyin(s, s.p[0:n])` or `copyin(a) copyout(a)`. */
void ferry_add(ferry_construct *construct, const ferry_item *item);
void ferry_hold(ferry_construct *construct); /* maps until ferry_end; may be called more than once */
void ferry_enter(ferry_construct *construct);
void ferry_exit(ferry_construct *construct);
void ferry_update(ferry_construct *construct);

enum {
    FERRY_ADDRESS_MAPPED,   /* the data at `anchor` gives the bias; if it is absent the value stays */
    FERRY_ADDRESS_POINTER,  /* no clause gave an extent. The data at `anchor` gives the bias. With no anchor, a mapping
                               whose `base` it is does, else one that holds it or ends at it. Else the value stays */
    FERRY_ADDRESS_REQUIRED, /* likewise, but a value that is not null, mapped or device memory is an error */
    FERRY_ADDRESS_DEVICE,   /* a device address already */
    FERRY_ADDRESS_SNAPSHOT  /* the kernel reads a copy of the `bytes` at `anchor`, as they are at the launch */
};

/* A host address to be turned into a device address. */
typedef struct ferry_address {
    const char *name;
    int rule;
    int slot; /* for a launch, the index of the 8-byte word of the arguments that holds the value */
    const void *anchor;
    ferry_size bytes;
} ferry_address;

/* For `use_device` and its kin: the result escapes to the user. */
void *ferry_device_address(ferry_construct *construct, const void *value, const ferry_address *address);
/* Nonzero if `pointer` is null, is device memory, or can belong to just one mapped array. */
int ferry_knows_pointer(ferry_construct *construct, const void *pointer);
/* Nonzero if `pointer` leads to host memory that a clause has mapped. The construct must be on an accelerator. */
int ferry_has_host_copy(ferry_construct *construct, const void *pointer);
/* `item` is what a region reaches through the pointer `item->base`, which has no clause. Records it, unless the
 * pointer's own mapping serves. Returns the pointer's anchor, or null. */
const void *ferry_add_inferred(ferry_construct *construct, const ferry_item *item);
/* If `variable` is present, waits for the construct's queue and copies the device's value to `out`. */
void ferry_read_if_present(ferry_construct *construct, const void *variable, void *out, ferry_size bytes);

/* ---- Device code ---- */

enum { FERRY_CUDA, FERRY_OPENCL, FERRY_GPU_LANGUAGES };
enum { FERRY_CPU_BASELINE, FERRY_CPU_AVX2, FERRY_CPU_AVX512, FERRY_CPU_LEVELS };

enum {
    FERRY_GLOBAL_RESIDENT = 1 << 0, /* on every device for the whole run; else mapped around a launch if absent */
    FERRY_GLOBAL_DEFINED = 1 << 1,  /* this module defines it */
    FERRY_GLOBAL_ZEROED = 1 << 2,   /* defined without an initialiser; else devices start from its value at load */
    FERRY_GLOBAL_CONSTANT = 1 << 3,
    FERRY_GLOBAL_POINTER = 1 << 4,
    FERRY_GLOBAL_HEAP = 1 << 5 /* on a GPU, its entry in the table leads to the device's ferry_gpu_heap instead */
};

/* The start of the memory from which a GPU's malloc takes. The counts are of bytes from there. */
typedef struct ferry_gpu_heap {
    ferry_size used, size, free_lists[62];
} ferry_gpu_heap;

/* A global's initialiser puts the address `target + addend` at `offset`. */
typedef struct ferry_relocation {
    ferry_size offset;
    const void *target; /* another global */
    long addend;
} ferry_relocation;

/* A variable of static storage, or a string, that device functions use or a directive declares. Several modules may
 * list the same one. */
typedef struct ferry_global {
    const char *name;
    const void *address;
    ferry_size bytes; /* 0 if this module does not know */
    unsigned flags;
    int relocation_count; /* 0 unless it is resident */
    const ferry_relocation *relocations;
} ferry_global;

enum {
    FERRY_CODE_KERNEL = 1 << 0,
    FERRY_CODE_PRINTS = 1 << 1,         /* needs the output buffer */
    FERRY_CODE_LOADS_POINTERS = 1 << 2, /* follows pointers that it reads from memory */
    FERRY_CODE_FORKS = 1 << 3, /* a function with a parallel construct, which on a GPU gets only its caller's thread */
    FERRY_CODE_USES_DOUBLES = 1 << 4,
    FERRY_CODE_STORES_POINTERS = 1 << 5 /* perhaps over attached ones */
};

/* One kernel or device function. */
typedef struct ferry_code {
    const char *name; /* in GPU text; unique in the program, also for static functions */
    unsigned flags;
    const char *text[FERRY_GPU_LANGUAGES];
    const char *obstacle[FERRY_GPU_LANGUAGES]; /* where `text` is null, why: "inline assembly at a.c:12" */
    const char *const *calls;                  /* null-terminated names, of this module or another; the user's name
                                                  follows the prefix "ferry_fn_" in one of another module */
    const int *globals;                        /* indices into the module's globals, ended by -1 */
    ferry_size
        arena_bytes[FERRY_GPU_LANGUAGES]; /* of each thread's scratch; the runtime adds up what a kernel reaches */
} ferry_code;

enum { FERRY_MODULE_FAST_MATH = 1 << 0, FERRY_MODULE_NO_CONTRACT = 1 << 1, FERRY_MODULE_PREFERS_HOST = 1 << 2 };

/* One translation unit. A GPU program is, in order: the prelude; for each module involved a line
 * "#define FERRY_GLOBALS_<id> <first_global>" and its declarations; then the text of each piece of code. */
typedef struct ferry_module {
    const char *id;
    unsigned flags;
    const char *prelude[FERRY_GPU_LANGUAGES];
    const char *declarations[FERRY_GPU_LANGUAGES];
    const ferry_code *code;
    int code_count;
    const ferry_global *globals;
    int global_count;
    int first_global; /* set by the runtime: where this module's globals start in every table of globals */
    struct ferry_module_state *state;
} ferry_module;

/* Called from constructors and destructors; they open no device. */
void ferry_register(ferry_module *module);
void ferry_unregister(ferry_module *module);
/* Gives a registered module a CUDA image of the kernels that call nothing outside it. */
void ferry_register_image(ferry_module *module, const void *image, ferry_size bytes);

/* The start of every kernel's arguments, which a GPU kernel takes as one struct by value. The runtime fills it.
 * Gang g's scratch starts at scratch + g * gang_stride. It holds gang_bytes for the gang, then on a GPU thread_stride
 * for each thread. All three are multiples of 16, and `scratch` of 64. */
typedef struct ferry_frame {
    ferry_size begin, end; /* the part of a loop kernel's iterations to run; the kernel clips `end` */
    ferry_size globals;    /* table of device addresses, valid for what this kernel reaches */
    ferry_size output;     /* see ferry_output */
    ferry_size scratch, gang_stride, gang_bytes, thread_stride;
    ferry_size
        ticket; /* an unsigned that is zero at the launch, and that the kernel leaves zero; 0 if the host finishes */
    int gangs, threads; /* the shape of the main launch; on a CPU, `threads` is how many a gang may start */
    int device;         /* OpenMP's number for it */
    int device_type;    /* an acc_device_t; 0 where code runs as the host */
} ferry_frame;

/* Text from a GPU: this header, then `capacity` 8-byte words. A record is a word (its length in words << 8 | kind),
 * then the format and each argument as an item. An item is a 0 and a value (integers widened by their sign, reals as
 * double), or a count of words and a null-terminated string in them. A record that does not fit only adds to `lost`. */
typedef struct ferry_output {
    unsigned used, capacity, lost, unused;
} ferry_output;
enum {
    FERRY_OUTPUT_STDOUT = 1,
    FERRY_OUTPUT_STDERR,
    FERRY_OUTPUT_ABORT, /* to stderr, then stop */
    FERRY_OUTPUT_EXIT   /* its last word is the status */
};

/* Runs one gang, or combines all gangs' partial results. `arguments` starts with the frame. */
typedef void ferry_cpu_code(const void *arguments, int gang);

enum {
    FERRY_KERNEL_LOOP = 1 << 0,         /* one parallel loop nest, right for any launch shape */
    FERRY_KERNEL_MANY_GANGS = 1 << 1,   /* otherwise one gang runs, unless the launch asks for more */
    FERRY_KERNEL_MANY_THREADS = 1 << 2, /* on a GPU; otherwise a gang has one thread */
    FERRY_KERNEL_FORKS = 1 << 3,  /* on a CPU it starts its own threads, so gangs run in turn on the calling thread */
    FERRY_KERNEL_UNEVEN = 1 << 4, /* iterations differ in cost: on a CPU, many gangs are dealt out to free threads */
    FERRY_KERNEL_FINISH = 1 << 5, /* on a GPU, "<name>_finish" runs next with the same arguments, as one gang */
    FERRY_KERNEL_SELF_FINISH = 1 << 6,   /* with FINISH: the CUDA text needs no second launch, but a ticket */
    FERRY_KERNEL_VECTORS = 1 << 7,       /* on a CPU, all its work is done in vectors */
    FERRY_KERNEL_EXACT_THREADS = 1 << 8, /* it can tell how many threads a gang has: see ferry_call */
    FERRY_KERNEL_COSTLY_GANGS = 1 << 9,  /* on a GPU, each has results to merge, so few should run */
    FERRY_KERNEL_WAITS = 1 << 10 /* on a CPU, its iterations may wait for each other, so a few get a thread each */
};

enum { FERRY_MOST_FIXABLE = 32 };

/* An argument whose value a variant may build in: an integer of `bytes`, or the address of a constant table. */
typedef struct ferry_fixable {
    int slot, is_table;
    ferry_size bytes;
} ferry_fixable;

/* A pointer that a kernel loads on entry, from `offset` bytes past another: the argument at `slot`, or if that is
 * negative, the earlier stored pointer number ~slot. */
typedef struct ferry_entry_pointer {
    int slot, is_read_only, is_aligned;
    ferry_size offset;
} ferry_entry_pointer;

/* How a variant may cut a nest into tiles. Along an axis that `grows`, each thread has `side` iterations, a power of
 * two. A tile with one thread is a strip, and gangs of any size run those. */
typedef struct ferry_tiling {
    int least_side, most_side; /* 0 if there is no such variant */
    struct {
        int threads, grows;
    } axes[2];    /* the rows, then the columns */
    int depth;    /* turns of the inner loop that are staged at once; 0 if there is none */
    int is_exact; /* the call's `gpu_extents` are more than hints */
} ferry_tiling;

/* What a variant of a GPU kernel may assume, where a launch bears it out. A set has a bit for each slot. */
typedef struct ferry_variant_options {
    ferry_size parted; /* that these pointers overlap no other, unless both are in `read_only` */
    ferry_size read_only;
    ferry_size aligned; /* that these are multiples of 16 */
    int width;          /* that the iterations are a multiple of this, too */
    int is_counted;     /* that the iterations are few: `gpu_iterations` is exact */
    int fixable_count;
    const ferry_fixable *fixables;
    int stored_count; /* these are parted too, and the kernel loads no other pointers */
    const ferry_entry_pointer *stored;
    ferry_tiling tiling;
} ferry_variant_options;

typedef struct ferry_kernel {
    ferry_module *module;
    int code; /* index into the module's code */
    unsigned cpu_flags, gpu_flags;
    ferry_cpu_code *cpu[FERRY_CPU_LEVELS]; /* null above the baseline where there is no such version */
    ferry_cpu_code *cpu_finish;            /* null, or called once after all gangs */
    const ferry_variant_options *variants; /* or null */
    ferry_size results; /* if not 0, `cpu_finish` can finish a launch on a GPU too, and reaches only these slots */
    struct ferry_kernel_state *state;
} ferry_kernel;

/* Scratch sizes that one kind of device needs. The runtime launches fewer gangs and threads where they are large. */
typedef struct ferry_scratch {
    ferry_size gang_bytes, thread_bytes;
} ferry_scratch;

/* The exact shape of a launch on a GPU. */
typedef struct ferry_geometry {
    unsigned grid[3], block[3];
    ferry_size shared_bytes;
} ferry_geometry;

typedef struct ferry_call {
    void *arguments; /* the runtime may overwrite them, and is done with them when ferry_launch returns */
    ferry_size argument_bytes;
    const ferry_address *addresses;
    int address_count;
    long gangs;        /* 0: the runtime chooses. Exact unless the kernel is a loop, where it is a hint */
    long threads;      /* 0: the runtime chooses. An upper limit, which a kernel with FERRY_KERNEL_EXACT_THREADS gets */
    long fork_threads; /* the most that such a kernel asks for within that limit; negative if it is not known */
    long lanes;        /* on a GPU: what ferry_choose_lanes gave; 0 if the kernel has no groups of lanes */
    /* How many pieces gangs (in a loop kernel on a GPU, threads) can share; 0 if unknown. */
    ferry_size cpu_iterations, gpu_iterations;
    ferry_size gpu_extents[3]; /* the rows, columns and depth of a ferry_tiling; 0 if unknown */
    long are_apart;            /* nonzero if, by the host's addresses, nothing that it writes overlaps another array */
    ferry_size work;           /* rough count of operations in the whole launch; 0 if unknown */
    ferry_size traffic;        /* estimated bytes that it reads and writes; 0 if unknown */
    ferry_size cpu_gang_bytes;
    ferry_scratch gpu[FERRY_GPU_LANGUAGES];
    const ferry_geometry *geometry; /* or null */
    const ferry_site *crash_site;   /* if not null, a crash on the host is reported with it */
} ferry_call;

/* How many threads of a GPU share each of `rows` inner loops of about this length: a power of two. Either number is 0
 * if it is unknown. If `walked` is not null, the rows together cover that array. */
int ferry_choose_lanes(ferry_construct *construct, long rows, long length, const void *walked, long element_bytes,
                       int may_span_warps);
void ferry_launch(ferry_construct *construct, ferry_kernel *kernel, ferry_call *call);

/* For CPU code that starts threads: the calling thread's rounding direction and other floating-point modes. The second
 * sets them, and returns the earlier ones. */
ferry_size ferry_float_mode(void);
ferry_size ferry_swap_float_mode(ferry_size mode);

/* For CPU code: sets panel[row][column] to the element at `from + column * stride + row * bytes`. The panel is a square
 * of this side, and `bytes` is 4 or 8. */
enum { FERRY_PANEL_SIDE = 64 };
void ferry_transpose(void *panel, const void *from, long stride, long rows, long columns, long bytes);

/* For CPU code: one gang's own sums, in place of about so many atomic additions. A tally starts with three words. The
 * sum for an address from LOW on, and fewer than SPAN bytes past it, stands SHIFT bytes from that address. Any other
 * addition goes to ferry_tally_miss, which may change the words. */
enum { FERRY_TALLY_INT, FERRY_TALLY_LONG, FERRY_TALLY_FLOAT, FERRY_TALLY_DOUBLE };
enum { FERRY_TALLY_LOW, FERRY_TALLY_SPAN, FERRY_TALLY_SHIFT, FERRY_TALLY_WORDS };
ferry_size *ferry_tally_begin(long type, long gang, long gangs, long additions);
void ferry_tally_miss(ferry_size *words, void *address, const void *amount) __attribute__((cold));
void ferry_tally_end(ferry_size *words);

/* ---- OpenACC's init, shutdown and set ---- */

enum { FERRY_CONTROL_INIT, FERRY_CONTROL_SHUTDOWN, FERRY_CONTROL_SET };
/* `type` is names of device types with commas between, or null; `number` counts only if `has_number`. */
void ferry_control(const ferry_site *site, int action, const char *type, int has_number, int number);
void ferry_set_default_queue(int queue);

/* ---- The data-mapping checker; called only under -fsanitize=offload ---- */

typedef struct ferry_description {
    const char *name;
    const char *item; /* the clause's text, or null */
    const void *base, *begin;
    ferry_size bytes;        /* at `begin`, a part of the array at `base` */
    ferry_size array_bytes;  /* from `base`, if its type tells; else 0 */
    const ferry_size *steps; /* the sizes of name[0], name[0][0] and so on, and then 0 */
    const char *members;     /* of an element: for each, "OFFSET BYTES ELEMENT_BYTES IS_POINTER NAME "; or null */
    unsigned flags;          /* FERRY_MAP_* */
    int is_inferred;
} ferry_description;
void ferry_checker_describe(const ferry_description *description);
/* The program has dropped this status of a CUDA call. */
void ferry_checker_ignored(const char *call, int status);

/* Device code tells where its parallel loops and their iterations start, what conflicts with nothing, and which locks
 * it holds. A step that names a lock adds the lock's number times FERRY_STEPS. */
enum {
    FERRY_STEP_LOOP,
    FERRY_STEP_ITERATION,
    FERRY_STEP_LOOP_END,
    FERRY_STEP_EXCLUSIVE,
    FERRY_STEP_EXCLUSIVE_END,
    FERRY_STEP_ATOMIC,
    FERRY_STEP_LOCK,
    FERRY_STEP_TEAM_LOCK,
    FERRY_STEP_UNLOCK,
    FERRY_STEPS
};
void ferry_checker_step(long step);
/* The threads of the loop that has just started share this variable on the kernel's stack. */
void ferry_checker_share(const char *name, const void *variable, ferry_size bytes);
/* Nonzero if this launch repeats one that was checked in full, on memory in the same state. Only a kernel whose
 * addresses do not depend on its data asks, and it then runs without checks. */
int ferry_checker_repeats(void);

#endif
