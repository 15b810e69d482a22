/* lowering.h: what the files that lower C++ to C share. Expressions become text that needs no further parentheses.
 *
 * A reference is a pointer. An object whose class may be copied as bytes is a C value. Any other is `indirect`: it is
 * built in place, a function gets its address, and one that returns it first gets the address to build it at. */
#ifndef FERRY_CXX_LOWERING_H
#define FERRY_CXX_LOWERING_H

#include "c/diagnostic.h"
#include "dialects/cxx/cxx.h"

typedef LIST(const char *) text_list;

struct lowering {
    struct cxx_part *part;
    struct unit *prelude; /* or null */
    struct text types, declarations, definitions;
    node_list pending_records, pending_functions;
    LIST(bool) taken_names; /* by the id of each */
    int generated_names;
    const struct node *at;       /* where a message goes */
    const struct node *function; /* that is being defined, or null */
    text_list refused_lines;
};

struct meaning {
    long id; /* of a variable, of an array's extent or of an opaque value */
    const char *spelling;
};

/* What must run when a scope or a full expression ends. */
struct cleanup {
    const char *call;
    const struct node *variable; /* or null */
};
typedef LIST(struct cleanup) cleanup_list;

/* One function, while it is lowered. */
struct frame {
    struct lowering *unit;
    struct node *function;
    struct text *out;
    const char *self;   /* `this` */
    const char *object; /* the aggregate whose members are being initialised, or null */
    const char *index;  /* of the element that is being copied */
    LIST(struct meaning) meanings;

    struct text temporaries;         /* what precedes the present full expression */
    bool keeps_temporaries;          /* a reference makes one of them last to the end of the scope */
    cleanup_list pending;            /* destructors of those */
    cleanup_list scope;              /* of the variables in scope */
    int break_depth, continue_depth; /* in `scope` */
    int conditions;                  /* how many decide whether the present expression runs */

    int sequences; /* how many earlier parts of the full expression must run before the present one */
    bool is_region, in_compute;
    text_list captured; /* the names of a region's outer variables */
    text_list referred; /* scalars that its lambdas have captured by reference */
    bool keeps_form;    /* in a clause or an atomic statement, nothing may be moved out */
};

/* ---- names.c ---- */

/* Reports that something is not supported, at the present line of the user's. Returns text to carry on with. */
const char *refuse_cxx(struct lowering *unit, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Makes this node's line the present one, unless it is in a system header. */
void move_to(struct lowering *unit, const struct node *node);
void put_line_marker(const struct lowering *unit, struct text *out);
void reserve_local_names(struct lowering *unit, const struct tree *tree);
const char *generated_name(struct lowering *unit, const char *stem);
/* The user's name, with a suffix that messages hide if it is taken. */
const char *unique_name(struct lowering *unit, const char *name);
/* One that other units give the same entity. */
const char *link_name(const struct node *entity);
/* A name for a variable or a member, which C's keywords must not be. */
const char *plain_name(const struct node *named);
bool is_in_prelude(const struct lowering *unit, const struct node *entity);
void give_meaning(struct frame *frame, long id, const char *spelling);
const char *meaning_of(const struct frame *frame, long id);

/* ---- types.c ---- */

bool is_reference(const struct node *type);
bool is_array_type(const struct node *type);
/* The class of an object, or of an array's elements; or null. */
struct node *record_of(const struct node *type);
bool is_built_in_place(const struct node *type);
bool is_scalar_type(const struct node *type);
const char *declaration_of(struct frame *frame, struct node *type, const char *name);
/* Likewise without `const`, for an object that is initialised by assignment. */
const char *writable_declaration_of(struct frame *frame, struct node *type, const char *name);
const char *c_type_name(struct frame *frame, struct node *type);
const char *pointer_name(struct frame *frame, struct node *type);
/* `names` has one for each parameter, or is empty. */
const char *signature_of(struct frame *frame, const struct node *function, const char *name, text_list names);
void define_pending_records(struct lowering *unit);
/* Whether a base or a field is a member in C, and is not reached by its address. */
bool is_c_member(const struct node *record, const struct node *part);
/* The member of C that holds a base class; or null if it is empty, or others lie in its padding. */
const char *base_member(const struct node *record, const struct node *base);
const struct node *find_base(const struct node *record, const struct node *type);
const char *base_of(struct frame *frame, const char *place, struct node *record, const struct node *base);
const char *member_of(struct frame *frame, const char *place, struct node *field);
const char *c_member_name(const struct node *field);

/* ---- entities.c ---- */

/* These declare the entity at its first use, and see to its definition. */
const char *c_function_name(struct frame *frame, struct node *function);
const char *global_place(struct frame *frame, struct node *variable);
void define_local_static(struct frame *frame, struct node *variable);
void define_function(struct lowering *unit, struct node *function);

/* ---- expressions.c ---- */

const char *dereferenced(const char *pointer);
const char *addressed(const char *place);
/* Without its outer parentheses, which the host compiler does not allow in the statements that OpenMP governs. */
const char *bare(const char *text);
bool has_effects(const struct node *node);
/* The node without the wrappers that only say when temporaries end. */
struct node *unwrapped(struct node *expr);
const char *lower_value(struct frame *frame, struct node *expr);
/* For a context in which C converts a value as C++ does. */
const char *lower_operand(struct frame *frame, struct node *expr);
const char *lower_test(struct frame *frame, struct node *expr);
const char *lower_place(struct frame *frame, struct node *expr);
const char *lower_effect(struct frame *frame, struct node *expr);

/* ---- calls.c ---- */

/* `result` is the place of an indirect result, or null. */
const char *lower_call(struct frame *frame, struct node *call, const char *result);
const char *lower_call_for_effect(struct frame *frame, struct node *call);
/* Null unless the function only chooses among its arguments, as std::min does. */
const char *lower_call_by_value(struct frame *frame, struct node *call);
const char *call_constructor(struct frame *frame, const char *place, struct node *construction);

/* ---- objects.c ---- */

#define NOTHING "((void)0)"
/* Either may be null. */
const char *in_sequence(const char *first, const char *second);
const char *new_temporary(struct frame *frame, struct node *type);
/* Makes a statement of these steps, ahead of the full expression, where C++ allows that: later passes see through
 * statements better than through commas. Returns null then, and otherwise the steps. */
const char *ahead(struct frame *frame, const char *steps);
/* Evaluates `value` now, by adding to `*steps`, and returns a name for it. */
const char *saved_value(struct frame *frame, const char **steps, const char *type, const char *value);
/* Whether this is a construction, a lambda, or a list for a class or an array. */
bool builds_object(const struct node *expr);
/* Builds a temporary, and gives its place. */
const char *materialise(struct frame *frame, struct node *expr, bool is_extended);
const char *initialise_at(struct frame *frame, const char *place, struct node *type, struct node *expr);
/* Null unless C's initializer can say the same. */
const char *plain_initializer(struct frame *frame, struct node *type, struct node *expr);
const char *copy_bytes(struct frame *frame, const char *place, struct node *record, const char *source);
/* Null if nothing needs doing. */
const char *destroy_at(struct frame *frame, const char *place, struct node *type);

/* ---- statements.c ---- */

/* Ends the full expression whose text this is, and makes a statement of it. */
void put_expression(struct frame *frame, const char *text);
/* In a scope of its own. */
void lower_block(struct frame *frame, struct node *stmt);
void put_cleanups(struct frame *frame, int depth, const struct node *spared);
void lower_statement(struct frame *frame, struct node *stmt);
const char *lower_statement_expression(struct frame *frame, struct node *expr);

/* ---- regions.c ---- */

/* The line of a mark's directive. */
const char *pragma_of(struct frame *frame, const struct node *mark);
void lower_marked_statement(struct frame *frame, struct node *mark, struct node *stmt);
void lower_host_openmp(struct frame *frame, struct node *directive);
void lower_cxx_region(struct lowering *unit, const struct node *region);

#endif
