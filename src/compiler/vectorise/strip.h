/* strip.h: the SPMD code generator. A strip is a run of neighbouring iterations of a loop, one in each lane. The body
 * is read once, statement by statement, and each expression gets a value with one of three shapes:
 *
 *     uniform   the same in all lanes     n, a[k]      a scalar
 *     linear    rises evenly across them  i, &a[i + k] a scalar for the first lane, and a stride
 *     varying   anything else             a[i] * x     registers
 *
 * Uniform control flow stays as it is. Other control flow becomes masks. Every iteration keeps the order of its own
 * operations. Where the generator finds that it assumed too much, it notes that and the body is read again. */
#ifndef FERRY_STRIP_H
#define FERRY_STRIP_H

#include "ir/usage.h"
#include "vectorise/registers.h"
#include "vectorise/row.h"

/* An integer that is first + offset + lane * stride + position * pace, where the position is the strip's in its row.
 * Keeping the constant apart shows which accesses are neighbours, and keeping the position apart lets the host compiler
 * compute the rest once for the row. */
struct line {
    struct expr *first, *stride; /* words; `first` is null if there is no such line */
    long offset;
    bool wraps;             /* the integer has only the low bits of that sum */
    struct expr *condition; /* of a varying value: a uniform test, usually true, without which the line is wrong */
    struct expr *pace;      /* a word, or null for 0 */
};

/* base + offset + lane * stride + position * pace + index * scale, in bytes. */
struct lane_address {
    struct expr *base, *stride;
    long offset;
    const struct value *index; /* a varying int or long, or null */
    long scale;
    struct variable *interleaved; /* the private variable that it lies in, if its lanes' elements stand side by side */
    struct expr *pace;            /* or null */
};

enum shape { UNIFORM, LINEAR, VARYING };

struct value {
    const struct type *type;
    enum shape shape;
    struct expr *scalar;                  /* a uniform number */
    struct line line;                     /* an integer */
    struct lane_address address;          /* a pointer, whatever its shape */
    expr_list registers;                  /* a varying number */
    bool is_mask;                         /* a varying truth value, whose registers are masks */
    struct expr *all, *none;              /* of a mask: uniform tests that imply as much; or null */
    const struct value *lesser, *greater; /* of a mask that says that one number is less than another; or null */
    const struct value *core;             /* a varying integer that is this one plus `shift` plus `addend`; or null */
    struct expr *shift;                   /* a uniform word, or null */
    long addend;
    bool has_bits_of_line; /* a varying integer made from the bits of linear and uniform ones */
};

/* Code that the same lanes run. */
struct region_of_lanes {
    const struct value *mask; /* null for all */
    bool may_be_idle;         /* perhaps no lane runs it */
    struct region_of_lanes *outer;
};

/* What is known of a variable from earlier readings. */
enum { FOUND_VARYING = 1, FOUND_ESCAPING = 2 };

/* A variable of which each lane has its own. */
struct variable {
    struct symbol *symbol;
    const struct region_of_lanes *region; /* lanes outside this never read it */
    const struct scope *declared_in;
    int loop_depth;

    const struct value *value; /* the latest, while `known_in` is open */
    const struct scope *known_in;
    struct expr *first, *stride; /* between branches and turns, it is kept as a scalar and a fixed stride, */
    expr_list registers;         /* or in these */
    bool was_read_as_scalar;

    struct lane_address storage; /* or it lives in memory, if this has a base */
};

struct strip {
    struct builder *b;
    const struct row *row;
    usage uses; /* of the body */
    int width;
    long mask_bytes; /* the size of a lane in the masks that are kept */
    struct expr *position;
    struct region_of_lanes *region;
    struct turn *turn; /* of the innermost loop */
    int loop_depth;
    symbol_map variables;
    struct stmt *storage; /* where private arrays are declared */
    long storage_bytes;
    struct memory *memory;
    bool is_rare; /* the code that is being written seldom runs */

    struct findings *findings;
    struct strips *result;
};

struct findings {
    symbol_map of_variables;
    symbol_list literals; /* stand for compound literals */
    stmt_list divergent_loops;
    bool are_new; /* so this reading is void */
};

/* Notes why there can be no vector code. The generator carries on, and its result is thrown away. */
void refuse(struct strip *s, const struct token *at, const char *obstacle);

/* ---- values.c ---- */

/* How many lanes of this size a register has. */
long lanes_in(const struct strip *s, long bytes);
const struct value *uniform_value(struct strip *s, struct expr *scalar);
const struct value *linear_value(const struct type *type, struct line line);
const struct value *pointer_value(const struct type *type, struct lane_address address);
/* From the registers that registers_of would give. */
const struct value *varying_value(struct strip *s, const struct type *type, expr_list registers);
struct expr *scalar_of(struct strip *s, const struct value *value);
expr_list registers_of(struct strip *s, const struct value *value);
expr_list declare_registers(struct strip *s, const char *name, const struct type *type);
void assign_registers(struct strip *s, expr_list variables, const struct value *value);
const struct value *convert_value(struct strip *s, const struct value *value, const struct type *type);
const struct value *select_value(struct strip *s, const struct value *mask, const struct value *then,
                                 const struct value *otherwise);

/* A mask is a value that is true or false; null is true in all lanes. */
const struct value *mask_value(expr_list registers);
expr_list mask_registers(struct strip *s, const struct value *value, long bytes);
const struct value *mask_not(struct strip *s, const struct value *mask);
/* `op` is OP_AND or OP_OR. */
const struct value *mask_binary(struct strip *s, enum operator op, const struct value *left, const struct value *right);
struct expr *mask_bits(struct strip *s, const struct value *mask);
struct expr *mask_any(struct strip *s, const struct value *mask);
struct expr *mask_all(struct strip *s, const struct value *mask);

/* ---- lines.c ---- */

/* Arithmetic on paces, and how far one has come. */
struct expr *pace_binary(struct strip *s, enum operator op, struct expr *pace, struct expr *other);
struct expr *distance_at_pace(struct strip *s, struct expr *pace);
struct line line_of(struct strip *s, const struct value *value);
/* Its line as a true number, with no wrapping; that may add to the condition. */
struct line exact_line(struct strip *s, const struct value *value);
struct expr *line_at(struct strip *s, struct line line, long lane);
struct line line_of_operation(struct strip *s, enum operator op, const struct value *left, const struct value *right);
/* For a varying value: a line of stride 1, on condition that its lanes turn out to lie on it. */
struct line guessed_line(struct strip *s, const struct value *value);
struct line line_of_choice(struct strip *s, const struct value *mask, const struct value *then,
                           const struct value *otherwise);
/* Sets `all` and `none` of the mask that compares two values. Returns the test itself if all lanes must agree. */
struct expr *compare_lines(struct strip *s, enum operator op, const struct value *left, const struct value *right,
                           struct value *mask);
/* Either may be null, for true. */
struct expr *both_hold(struct strip *s, struct expr *left, struct expr *right);

/* ---- arithmetic.c ---- */

/* `type` is the result's. The operands have had C's conversions. */
const struct value *binary_value(struct strip *s, enum operator op, const struct type *type, const struct value *left,
                                 const struct value *right);
const struct value *unary_value(struct strip *s, enum operator op, const struct type *type, const struct value *value);
const struct value *extreme_value(struct strip *s, enum operator op, const struct value *left,
                                  const struct value *right);
/* `value` where some lane runs the code, and otherwise `harmless`. */
struct expr *unless_idle(struct strip *s, struct expr *value, struct expr *harmless);

/* ---- addresses.c ---- */

struct lane_address address_of_scalar(struct strip *s, struct expr *pointer);
struct lane_address address_plus(struct strip *s, struct lane_address address, const struct value *count,
                                 struct expr *bytes);
struct lane_address address_offset(const struct strip *s, struct lane_address address, long bytes);
/* The first lane's address, less its index, plus `bytes`. */
struct expr *address_start(struct strip *s, struct lane_address address, long bytes);
/* Without the offset. */
struct expr *address_in_lane(struct strip *s, struct lane_address address, int lane);
/* The address less its base and its offset, as an index with a scale that instructions have. */
struct lane_address address_for_gather(struct strip *s, struct lane_address address);
expr_list address_registers(struct strip *s, struct lane_address address);
/* Whether the two differ only in their offsets. */
bool address_is_near(struct lane_address a, struct lane_address b);
struct expr *element_at(const struct type *type, struct expr *pointer);

/* ---- memory.c, interleaved.c ---- */

void start_memory(struct strip *s);
const struct value *load_value(struct strip *s, struct lane_address address, const struct type *type);
void store_value(struct strip *s, struct lane_address address, const struct value *value);
/* Lanes that share an address take turns. */
void update_in_turn(struct strip *s, struct lane_address address, const struct type *type, enum operator op,
                    const struct value *amount);
/* Memory may have changed. */
void forget_memory(struct strip *s);
void finish_memory(struct strip *s);

/* ---- variables.c ---- */

struct variable *find_variable(const struct strip *s, const struct symbol *symbol);
struct variable *declare_variable(struct strip *s, struct symbol *symbol);
/* The object of a compound literal, not yet initialised. */
struct variable *declare_literal(struct strip *s, const struct expr *literal);
/* A variable that never changes. */
void bind_variable(struct strip *s, struct symbol *symbol, const struct value *value);
const struct value *read_variable(struct strip *s, struct variable *variable);
void write_variable(struct strip *s, struct variable *variable, const struct value *value);
void initialise(struct strip *s, struct variable *variable, const struct initializer *initializer);
/* Keeps it in registers whatever its values. */
void vary_variable(struct strip *s, const struct symbol *symbol);
/* Its address is used in a way that needs each lane's copy in one piece. */
void note_escape(struct strip *s, const struct variable *variable);
struct expr *size_of(struct strip *s, const struct type *type);
/* Copies an aggregate number by number. */
bool can_copy(const struct type *type);
void copy_aggregate(struct strip *s, struct lane_address to, struct lane_address from, const struct type *type);

/* ---- expressions.c ---- */

const struct value *evaluate(struct strip *s, struct expr *expr);
void evaluate_for_effect(struct strip *s, struct expr *expr);
/* False if the place has no address that vector code can use. */
bool is_addressable(struct expr *place);
struct lane_address evaluate_address(struct strip *s, struct expr *place);

/* ---- complex.c ---- */

struct complex_value {
    const struct value *real, *imaginary; /* the second is null for a real number */
};
/* Whether it is a complex number that can be computed in registers. */
bool is_complex_in_lanes(struct expr *expr);
struct complex_value evaluate_complex(struct strip *s, struct expr *expr);
/* The value of `expr` if it takes a part of such a number; else null. */
const struct value *evaluate_from_complex(struct strip *s, struct expr *expr);

/* ---- permutes.c ---- */

/* The value of a permutation or a ballot; else null. */
const struct value *evaluate_across_lanes(struct strip *s, struct expr *expr);

/* ---- functions.c ---- */

/* A library function on registers, or null if it has no such form. */
const struct value *call_in_registers(struct strip *s, const struct expr *call, const char *name,
                                      const struct value **arguments);

/* ---- control.c ---- */

/* Of the loop whose iterations the lanes are. */
void run_body(struct strip *s, struct stmt *body);
void run_stmt(struct strip *s, struct stmt *stmt);
/* Narrows the lanes to those of `mask`, until leave_region. */
void enter_region(struct strip *s, const struct value *mask, bool may_be_idle);
void leave_region(struct strip *s);

/* ---- in_turn.c: a loop over the lanes, for what registers cannot do ---- */

struct turns {
    struct symbol *lane;
    struct stmt *body;
};
struct turns begin_turns(struct strip *s);
struct expr *value_in_turn(struct strip *s, const struct turns *turns, const struct value *value);
/* An array with the lanes of a value, and the value that such an array holds. */
struct expr *spilled(struct strip *s, const struct value *value);
const struct value *reloaded(struct strip *s, struct expr *array, const struct type *type);
/* Ends the loop, with `result` computed last in each turn. Returns its values, if it is not null. */
const struct value *end_turns(struct strip *s, const struct turns *turns, struct expr *result);
/* Runs scalar code in each lane: `stmt` and then `result`. Either may be null. */
const struct value *run_in_turn(struct strip *s, struct stmt *stmt, struct expr *result);

#endif
