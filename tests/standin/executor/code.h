/* code.h: PTX as the executor runs it.
 *
 * The executor interprets a warp at a time. A register is a row of 32 values, one for each lane, and an instruction
 * works on the lanes of a mask. Bits above a value's type are junk, so each reader extends what it takes. */
#ifndef EXECUTOR_CODE_H
#define EXECUTOR_CODE_H

#include "../protocol.h"

#include <stdint.h>
#include <string.h>

enum { WARP = 32 };
#define ALL_LANES 0xffffffffU
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

typedef uint64_t row[WARP];
typedef uint32_t lane_mask;

#define EACH_LANE(lane, lanes) \
    for (lane_mask rest_ = (lanes), (lane) = 0; rest_ && ((lane) = __builtin_ctz(rest_), true); rest_ &= rest_ - 1)

/* Runs the statement for each `lane` of the mask. The loop over a full warp is one that compilers vectorise. */
#define ACROSS(lanes, ...)                          \
    do {                                            \
        if ((lanes) == ALL_LANES) {                 \
            for (int lane = 0; lane < WARP; lane++) \
                __VA_ARGS__;                        \
        } else {                                    \
            EACH_LANE(lane, lanes)                  \
            __VA_ARGS__;                            \
        }                                           \
    } while (0)

/* ---- Types ---- */

enum kind { UNTYPED = 1, UNSIGNED = 2, SIGNED = 4, FLOAT = 8, HALF = 16, BFLOAT = 32 };
enum { INTEGERS = UNSIGNED | SIGNED, REALS = FLOAT | HALF | BFLOAT, ANY_TYPE = INTEGERS | REALS };

/* A predicate is an unsigned integer of one bit. */
struct type {
    uint8_t kind, bits;
    bool is_pair; /* of two 16-bit values */
};

static inline uint64_t extend(uint64_t value, struct type type)
{
    uint64_t sign = (uint64_t)(type.kind == SIGNED) << (type.bits - 1);
    return ((value & UINT64_MAX >> (64 - type.bits)) ^ sign) - sign;
}

static inline unsigned bytes_of(struct type type)
{
    return type.bits / 8U << type.is_pair;
}

/* ---- Addresses ---- */

/* A global or constant address is a pointer of this process. In the generic space, shared and local memory lie in
 * windows, where an address means the memory of whichever block or thread uses it. */
enum space { GENERIC, GLOBAL, SHARED, LOCAL, CONSTANT, PARAMETER };
enum { WINDOW_SHIFT = 48, DYNAMIC_SHARED_START = 64 << 10 };
#define SHARED_WINDOW ((uint64_t)0xf1 << WINDOW_SHIFT)
#define LOCAL_WINDOW ((uint64_t)0xf2 << WINDOW_SHIFT)

static inline uint64_t window_of(uint64_t address)
{
    return address >> WINDOW_SHIFT << WINDOW_SHIFT;
}

static inline uint64_t window_for(enum space space)
{
    return space == SHARED ? SHARED_WINDOW : space == LOCAL ? LOCAL_WINDOW : 0;
}

static inline void *pointer_from(uint64_t address)
{
    return ferry_cuda_pointer(address);
}

/* ---- Instructions ---- */

/* The registers that each function's frame starts with. */
enum {
    SINK,        /* takes results that are not wanted */
    LOCAL_BASE,  /* the generic address of the frame's local variables and parameters */
    CALL_SITE,   /* the instruction to return behind */
    STACK_TAKEN, /* by recursion, in bytes */
    CARRY,
    FIRST_REGISTER
};

struct operand {
    uint64_t *constant; /* a row; if null, the operand is a register of the frame */
    uint32_t number;
    int32_t offset; /* of an address */
};

enum operation { NO_OPERATION, ADD, MIN, MAX, AND, OR, XOR, INCREMENT, DECREMENT, EXCHANGE, SWAP, POPULATION };

enum flag {
    FLUSHES = 1,     /* subnormal values count as zero */
    SATURATES = 2,   /* the result is clamped to its type's range, or to [0, 1] */
    INTEGRAL = 4,    /* rounds to a whole number */
    READ_ONLY = 8,   /* .nc */
    POLLS = 16,      /* may be waiting for another thread's write */
    ALIGNED = 32,    /* a barrier that all threads reach at the same instruction */
    UNPACKS = 64,    /* the first operand is a list */
    RECURSES = 128,  /* a call that may close a cycle */
    ENDS_FLOW = 256, /* unless it is guarded, control does not reach the next instruction */
    DIRECTED = 512,  /* rounds other than to nearest */
};

struct warp;
struct instruction;
typedef void handler(struct warp *warp, const struct instruction *in, lane_mask lanes);
typedef uint64_t builtin(const struct warp *warp, int lane, const uint64_t *arguments);

enum { MIN_OPERANDS = 5 };

struct instruction {
    handler *run;
    unsigned rank;  /* see order.c */
    uint32_t guard; /* a register, or SINK for none */
    bool is_guard_negated;
    bool is_counted; /* false for a step that the decoder added */
    uint8_t operand_count, elements, space, operation;
    struct type type, source_type; /* the first and the last type named */
    uint16_t flags;
    int rounding; /* of <fenv.h> */
    const struct form *form;
    struct operand *operands; /* lists are flattened, and MIN_OPERANDS can always be read */
    uint32_t second_result;   /* the p of d|p, or SINK */
    unsigned loop_end_rank;   /* of the loop that starts here */
    struct instruction *target;
    const struct function *function;
    const char *text;
    int source_file, source_line;
};

struct function {
    const char *name;
    builtin *builtin; /* in place of code */
    struct instruction *code;
    size_t length;
    unsigned registers;
    unsigned frame_bytes, variable_bytes; /* of local memory: with and without parameters */
    struct standin_parameter result, *parameters;
    unsigned parameter_count;
    bool is_decoded;
};

/* A kernel has its own copy of each function that it may call, since it places their shared variables. */
struct kernel {
    struct module *module;
    const struct function *entry;
    struct function **functions; /* by their numbers in the module; null if out of reach */
    size_t function_count;
    struct standin_kernel facts;
    bool reads_only; /* has a load with .nc */
    uint64_t instructions_run;
    _Alignas(max_align_t) char argument[STANDIN_MAX_ARGUMENT_BYTES];
};

/* A function's address is its number behind this. */
#define FUNCTION_WINDOW ((uint64_t)0xf3 << WINDOW_SHIFT)

/* Gives each instruction its rank. */
void order_instructions(struct function *function);

/* Zeroed memory that lasts as long as the process. */
void *allocate(size_t count, size_t bytes);
/* Ends the launch, and with it the context. Says where, if a warp is running. */
__attribute__((noreturn, format(printf, 2, 3))) void fault(CUresult result, const char *format, ...);

#endif
