/* spell.h: making the new text. The user's tokens are copied, except where a mark spells a range of them anew.
 * Functions that return statements start them on a line of their own. */
#ifndef FERRY_XCALABLE_SPELL_H
#define FERRY_XCALABLE_SPELL_H

#include "c/diagnostic.h"
#include "dialects/xcalable/model.h"
#include "ir/tree.h"
#include "ir/usage.h"

#define UNUSED "__attribute__((unused))"
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

/* ---- spell.c ---- */

/* A lazy edit: see c/edits.h. */
struct mark {
    const struct token *first, *last;
    const char *(*spell)(struct expander *x, const struct mark *mark); /* if null, `text` is the result */
    struct expr *expr;
    struct stmt *stmt;
    const char *text;
    struct expander *x;
};

struct place *place_at(const struct expander *x, const struct token *token);
void add_mark(struct expander *x, struct mark mark);
void replace_tokens(struct expander *x, const struct token *first, const struct token *last, const char *text);
void substitute(struct expander *x, const struct expr *expr, const char *text);
const char *copy_tokens(struct expander *x, const struct token *first, const struct token *last);
/* The same, on lines that are numbered as the user's. */
const char *copy_lines(struct expander *x, const struct token *first, const struct token *last);
/* In parentheses. */
const char *spell(struct expander *x, const struct expr *expr);
/* As a long. A null expression gives `otherwise`. */
const char *spell_long(struct expander *x, const struct expr *expr, const char *otherwise);
/* A line that diagnostics and debuggers attribute to `at`. */
const char *generated(const struct token *at, const char *format, ...) PRINTF_LIKE(2);
const char *fresh_name(struct expander *x, const char *stem);
/* A pointer to a ferry_site. */
const char *site_at(struct expander *x, const struct token *at);
/* Appends an entry to a list with commas. */
void add_entry(struct text *list, const char *format, ...) PRINTF_LIKE(2);

/* ---- scopes.c ---- */

struct view {
    const struct mapped_array *array;
    const char *name;
};

/* A loop, a directive or a section assignment that is being spelled, around which code can be put. */
struct scope {
    struct scope *outer;
    struct stmt *stmt;
    const struct token *first; /* with the pragmas before it that are not read here */
    const struct xmp_directive *xmp;
    const struct foreign_directive *foreign;
    bool is_on_device; /* it is a compute region or lies in one */
    struct text prologue;
    const char *epilogue; /* or null */
    LIST(struct view) views;
    LIST(struct mapped_array *) used; /* by a compute region */
    bool has_facts, calls_out;        /* see scope_facts */
    usage uses;
    struct scope *anchor; /* of a `loop` whose body is being spelled: it takes the code that goes around */
    int checks;           /* how many subscripts in an anchor's text have one */
};

/* Gives marks to the statements and assignments of a function. */
void mark_function(struct expander *x, struct function *function);
/* A visitor that gives marks to one expression. */
bool mark_expr(struct expr *expr, void *x);
/* Whether it is a call of a function outside the C library. */
bool is_outside_call(const struct expr *expr);
/* Fills in `uses`, and `calls_out` if it has such a call. */
struct scope *scope_facts(struct scope *scope);
bool scope_has_leaves(const struct scope *scope, leaf_set leaves);
/* Whether the expression has the same value before the scope as anywhere in it. Null has. */
bool keeps_value_in(struct scope *scope, struct expr *expr);
/* Whether its text may stand twice in a function. */
bool is_repeatable(struct stmt *stmt);
/* Puts code around the statement, inside whatever is there already. */
void scope_enclose(struct scope *scope, const char *before, const char *after);
/* Declares a constant in the prologue, and returns its name. */
const char *scope_constant(struct expander *x, struct scope *scope, const char *type, const char *stem,
                           const char *value);

/* ---- arrays.c ---- */

/* Subscripts applied to something that is not itself a subscripted array. */
struct chain {
    struct expr *base;
    expr_list subscripts; /* EXPR_INDEX and EXPR_SECTION nodes, the first axis first */
    struct mapped_array *array;
};
struct chain chain_of(struct expander *x, struct expr *expr);
struct mapped_array *find_array(const struct expander *x, const struct symbol *symbol, const struct member *member);
/* The array that the expression names as a whole, or null. */
struct mapped_array *array_named(struct expander *x, struct expr *expr);
void name_array(struct expander *x, struct mapped_array *array);
enum format_kind axis_format(const struct mapped_array *array, const struct axis *axis);
/* Whether the array's variables are not yet declared at this token. */
bool precedes_alignment(const struct expander *x, const struct mapped_array *array, const struct token *at);
/* Whether it can be assigned: it is a pointer or a parameter. */
bool is_aligned_pointer(const struct mapped_array *array);
/* The element of an aligned array that holds this lvalue, or null. */
struct expr *enclosing_element(struct expander *x, struct expr *place);
const char *spell_subscripted(struct expander *x, const struct mark *mark);
/* Whether the array has its storage before the scope starts, and keeps it to the end. */
bool can_hold_view(struct expander *x, struct scope *scope, const struct mapped_array *array);
/* A local pointer to the storage, declared in the current scope or around it. */
const char *require_view(struct expander *x, struct mapped_array *array);
/* All of the storage, as the operand of a data clause. */
const char *spell_whole_item(struct expander *x, struct mapped_array *array);

/* ---- subscripts.c ---- */

/* Whether it counts from the node's first element, by -fxmp-local-subscripts. */
bool is_local_subscript(const struct expander *x, const struct mapped_array *array, const struct axis *axis,
                        const struct expr *subscript);
/* `index` is the text of the chain's subscript for this axis. */
const char *with_check(struct expander *x, const struct chain *chain, int axis, const char *index);
/* The scope's statement with its checks and without them, and the choice between the two. */
const char *spell_checked_versions(struct expander *x, const struct scope *scope, const char *text);

/* ---- local_shape.c ---- */

struct known_axis {
    long stored; /* or -1 */
    long origin;
    bool has_origin;
};
struct known_axis known_axis(const struct mapped_array *array, const struct axis *axis);

/* ---- mapping.c ---- */

const char *spell_type_code(const struct type *type);
const char *spell_subscript(struct expander *x, const struct xmp_subscript *subscript, bool is_round, int origin);
/* A pointer to a ferry_reference, or 0. */
const char *spell_reference(struct expander *x, const struct reference *reference);
const char *spell_declarative(struct expander *x, const struct xmp_directive *directive);
const char *spell_template_fix(struct expander *x, const struct xmp_directive *directive);
/* The function that creates the objects of file scope, and its constructor. */
const char *spell_setup(struct expander *x);

/* ---- storage.c ---- */

/* Turns the declarations of aligned arrays into those of pointers. */
void rewrite_declarators(struct expander *x);
const char *spell_array_creation(struct expander *x, const struct mapped_array *array);
/* Marks the expression if it allocates, assigns or frees an aligned pointer. Returns whether its operands need a look.
 */
bool mark_allocation(struct expander *x, struct expr *expr);

/* ---- loops.c and loop_clauses.c ---- */

const char *spell_loop(struct expander *x, const struct xmp_directive *directive);
/* Whether a `loop` encloses the current scope. */
bool is_in_split_loop(const struct expander *x);
/* For the checker: before work starts, notes which shadows are out of date. */
void add_shadow_audit(struct expander *x, struct scope *scope);
/* The outermost loops in `stmt` whose index has this name. */
stmt_list loops_over(struct stmt *stmt, const struct token *index);
/* Reads the header of a `for`, whatever its body holds. Returns null, or what is wrong. */
const char *read_for(struct stmt *loop, struct dimension *out);
bool loop_rises(const struct dimension *header);
/* Constants that say which cells of one dimension this node owns, less an offset. */
struct owned {
    const char *first, *last, *width, *cycle; /* the last two are null unless it is cyclic */
    bool is_strided;                          /* the width is known to be 1 */
};
struct owned declare_owned(struct expander *x, struct scope *scope, const struct index_space *space, int dimension,
                           const char *shift);
/* The same for the indices that this node owns along an axis, and for those that it stores, shadows included. */
struct owned declare_aligned(struct expander *x, struct scope *scope, const struct mapped_array *array, int axis);
struct owned declare_stored(struct expander *x, struct scope *scope, const struct mapped_array *array, int axis);
/* For an index between `first` and `last`; null if it is always owned. */
const char *spell_in_chunk(const struct owned *owned, const char *index);
const char *spell_owns(const struct owned *owned, const char *index);
/* Adds the loop's reductions to the scope. `innermost` is the last loop that it splits. */
void add_loop_reductions(struct expander *x, struct scope *scope, const struct xmp_directive *directive,
                         struct stmt *innermost);
/* Warns where the OpenACC and OpenMP directives that start at `stack` reduce what nothing combines across nodes. */
void warn_of_partial_reductions(struct expander *x, struct stmt *stack);
/* Makes the owners of an iteration the executing set, unless threads or a device run the loop. */
void add_executing_set(struct expander *x, struct scope *scope, const struct xmp_directive *directive,
                       bool is_parallel);
/* Applies `expand`, `margin`, `peel_and_wait` or an overlap. `ranges` has two ferry_extents for each of the `count`
 * split loops: the node's iterations, and the loop's. Returns the name of an array of the extents to run. */
const char *add_loop_widths(struct expander *x, struct scope *scope, const struct xmp_directive *directive,
                            const char *(*ranges)[2], int count);

/* ---- overlap.c ---- */

/* If `next` is a nest that may run while the reflects are under way: a pointer to its ferry_stencil, and its `loop`.
 * Else null. */
const char *describe_overlap(struct expander *x, xmp_list reflects, struct stmt *next, struct xmp_directive **loop);

/* ---- communication.c ---- */

const char *spell_reduced_item(struct expander *x, const struct reduced_item *item, bool on_device, const char *order,
                               int order_count);
/* Runs `call` on a copy of the variable, if that is a local scalar which the call is done with when it returns.
 * A variable whose address the runtime has seen would stay in memory in every loop. */
const char *spell_on_copy(struct expander *x, const struct xmp_directive *directive, struct expr *variable,
                          const char *call);
const char *spell_reflect_stage(struct expander *x, const struct xmp_directive *directive);
const char *spell_reflect(struct expander *x, const struct xmp_directive *directive);
const char *spell_reduction(struct expander *x, const struct xmp_directive *directive);
const char *spell_bcast(struct expander *x, const struct xmp_directive *directive);
const char *spell_barrier(struct expander *x, const struct xmp_directive *directive);
const char *spell_wait_async(struct expander *x, const struct xmp_directive *directive);
const char *spell_gmove(struct expander *x, const struct xmp_directive *directive);
/* Declares `name`, which says whether this node is in the set. If so, it is the executing set until the block ends. */
const char *spell_task_begin(struct expander *x, const struct token *at, const char *name, const char *reference);
const char *spell_task(struct expander *x, const struct xmp_directive *directive);
const char *spell_body(struct expander *x, const struct xmp_directive *directive);

/* ---- sections.c and assignment.c ---- */

/* How many sections give the expression its shape. Reports operands that disagree. */
int rank_of(struct expr *expr);
/* The length of the chain's axis, or null if it is not known. */
const char *spell_extent(struct expander *x, const struct chain *chain, int axis);
const char *spell_count(struct expander *x, struct expr *section);
/* Whether a ferry_section can describe it. */
bool is_describable(struct expander *x, struct expr *expr);
/* A pointer to a ferry_section. */
const char *describe_section(struct expander *x, struct expr *expr, bool on_device);
/* `on` is the reference of an `array` directive, or null. */
const char *spell_assignment(struct expander *x, struct stmt *stmt, const struct reference *on);
const char *spell_array_directive(struct expander *x, const struct xmp_directive *directive);

/* ---- coarrays.c ---- */

/* `place:[image]` is an EXPR_VERBATIM with `is_postfix`. Its operands are the place and the cosubscripts. */
bool is_remote(const struct expr *expr);
const char *spell_remote_read(struct expander *x, const struct mark *mark);
/* Marks the expression if it stores to another image, or is an atomic routine. */
void mark_remote_access(struct expander *x, struct expr *expr);
/* Calls that copy between a remote reference and a ferry_section. */
const char *spell_get(struct expander *x, struct expr *remote, const char *local);
const char *spell_put(struct expander *x, struct expr *remote, const char *local);
/* An assignment that is one put or get, as a statement; else null. */
const char *spell_direct_transfer(struct expander *x, struct expr *assignment);
const char *spell_coarray_declarations(struct expander *x);
const char *spell_post(struct expander *x, const struct xmp_directive *directive);
const char *spell_wait(struct expander *x, const struct xmp_directive *directive);
const char *spell_lock(struct expander *x, const struct xmp_directive *directive);

/* ---- foreign.c and routines.c ---- */

/* A visitor that fills in `device_functions`. */
bool note_device_functions(struct stmt *stmt, void *x);
/* Whether no device runs the function that is being spelled. */
bool is_in_host_function(struct expander *x);
/* What a compute region needs so that the functions that it calls find aligned arrays. */
const char *spell_routine_clauses(struct expander *x, struct scope *region);

const char *spell_foreign(struct expander *x, struct scope *scope);
/* Its first clause of this kind, or null. */
const struct foreign_clause *find_foreign_clause(const struct foreign_directive *directive, enum clause_id id);
/* The `host_data` around the current statement that lists the variable, or null. */
struct scope *aliasing_scope(const struct expander *x, const struct symbol *variable);

#endif
