/* reader.h: what the parts of this folder share while they read and lower one unit. */
#ifndef FERRY_READER_H
#define FERRY_READER_H

#include "directives/directive.h"
#include "directives/spread.h"
#include "ir/usage.h"

/* An OpenMP context selector. */
struct selector {
    leaf_set constructs;
    unsigned places, target_places; /* PLACE_IS_*: where it holds */
    struct expr *condition, *target_device;
    long score;
};

struct variant {
    struct symbol *base, *replacement;
    struct selector selector;
    const struct token *adjustments; /* the directive's first clause */
    uint64_t device_pointers;        /* a bit for each parameter in need_device_ptr */
    bool appends_arguments;
};

/* From a declarative directive to the end of its block. Both are null at file scope. */
struct reach {
    const struct token *first, *last;
};

/* Whether a declaration with this reach is visible at the token, and hides the one with `other`, which may be null. */
bool is_nearer(const struct reach *reach, const struct reach *other, const struct token *at);

struct named_reduction {
    struct reach reach;
    const struct declared_reduction *reduction;
};

struct mapper {
    struct reach reach;
    const char *name;
    struct symbol *variable;
    struct directive *directive;
};

/* A directive that applies to the file-scope declarations that follow it, up to `end`, or else to the next one. */
struct marking {
    struct directive *directive;
    const struct token *end;
    struct variant variant;
};

/* An `acc loop` that no compute construct of its function encloses. */
struct orphaned_loop {
    const struct directive *directive;
    struct symbol *function;
};

struct reader {
    struct module *module;
    bool reads_device_function;
    leaf_set enclosing;
    bool orders_atomics;
    int open_choices;                  /* metadirectives around this point that choose at run time */
    LIST(struct function *) functions; /* that hold directives */
    struct spread_reader spread;
    LIST(struct named_reduction) reductions;
    LIST(struct mapper) mappers;
    LIST(struct variant) variants;
    LIST(struct marking) markings;
    expr_list group_privates;
    symbol_list indirect_functions; /* that a directive says are called through pointers */
    LIST(struct orphaned_loop) orphaned_loops;
};

/* A data clause of an enclosing construct, or of a `declare` in scope. */
struct visible_clause {
    const struct clause *clause;
    const struct visible_clause *outer;
};

/* reader.c: parses the statement that a directive governs. */
struct stmt *read_governed(struct reader *reader, struct parser *parser, struct directive *directive);

/* marks.c */
void apply_marks(struct reader *reader);
void keep_on_devices(struct module *module, struct symbol *variable);

/* lower_offload.c */
void find_lasting_variables(struct module *module, struct function *function);
void lower_request(const struct reader *reader, struct stmt *stmt, struct action *action);
/* Assigns an offloaded call's value, if it has one, to the variable that the directive names for it. */
void keep_result(const struct directive *directive, struct stmt *body);
/* How a request's region sees a variable that none of its items covers. */
struct capture offload_capture(const struct reader *reader, const struct directive *directive, struct action *action,
                               const struct use *used);

/* declarative.c. The first two parse what follows the directive's name. */
void read_declare_reduction(struct reader *reader, struct parser *parser);
void read_declare_mapper(struct reader *reader, struct parser *parser, const struct directive_spec *spec,
                         struct directive *directive);
void note_declarative(struct reader *reader, struct parser *parser, struct directive *directive);
void apply_markings(struct reader *reader);

/* selectors.c */
void read_declare_variant(struct reader *reader, struct parser *parser, struct directive *directive);
/* Reads the selector of `begin declare variant`. If that never holds, goes on to the end of the range's last pragma. */
void read_variant_range(struct parser *parser);
/* `name` is that of the base function, in the declaration that the variant's directive precedes. */
void read_adjustments(struct variant *variant, const struct token *name);
struct stmt *read_metadirective(struct reader *reader, struct parser *parser, struct directive *directive);
/* Makes a call in device code pick the variant that its context and device select. */
void select_variant(const struct reader *reader, struct expr *call, leaf_set enclosing);
/* Likewise for the call under `dispatch`, on the host. */
void select_dispatched_variant(const struct reader *reader, const struct directive *directive, struct expr *call);

/* lower_foreign.c: the first two give the host code that stands for the directive and its statement. */
struct stmt *lower_dispatch(const struct reader *reader, struct stmt *stmt);
struct stmt *lower_interop(const struct directive *directive);
/* Gives the arguments of a call of the variant the form that it asks for. */
struct expr *dispatched_call(const struct directive *directive, const struct variant *variant, struct expr *call);

/* lower_order.c */
/* The loop as `reverse` or `interchange` changes it; for another directive, as it is. */
struct stmt *reorder_loops(const struct directive *directive, struct stmt *loop);
/* Whether the loop directive has a scan or an induction. One thread then runs it, on the original variables. */
bool runs_in_order(const struct directive *directive);
/* Takes any `scan` directive out of the body of that loop. */
void split_at_scan(const struct reader *reader, const struct directive *directive, struct stmt *body);

/* indirect_calls.c */
/* A function whose address is taken in device code, or in the initializer of a device's variable, is a device function.
 * Either argument may be null. */
void mark_addressed_functions(struct stmt *code, struct initializer *initializer);
void resolve_indirect_call(const struct reader *reader, struct expr *call);

/* lower_host.c */
void lower_host_function(struct reader *reader, struct function *function);

/* lower_data.c */
void lower_data_clauses(const struct reader *reader, const struct directive *directive, data_list *out);
/* Adds the items that `expr` stands for, after mappers and pointers to pointers. `clause` may be null. */
void lower_data_item(const struct reader *reader, struct expr *expr, unsigned flags, const struct clause *clause,
                     data_list *out);
/* Marks the items that are sections of one array with FERRY_MAP_TOGETHER. */
void group_sections(data_list *data);
/* An array parameter's name stands for its declared extent. */
struct expr *with_declared_extent(struct expr *item);

/* lower_members.c: adds to `data` what `body` uses of the structs of which `item` names a part. */
void map_siblings(struct expr *item, unsigned flags, struct stmt *body, data_list *data);

/* lower_captures.c: fills in the captures of the action's region, and adds the data items that they imply. */
void lower_captures(struct reader *reader, const struct directive *directive, struct action *action,
                    const struct visible_clause *visible);

/* lower_region.c */
void lower_region(struct reader *reader, struct stmt *stmt, struct action *action,
                  const struct visible_clause *visible);

/* lower_device.c: rewrites a tree in place. `region` is null in a function. */
struct device_scope {
    struct reader *reader;
    struct region *region;
    leaf_set enclosing;
    bool is_in_vector_loop;
};
void lower_device_code(struct device_scope scope, struct stmt *stmt);
/* Lowers the given leaves of a directive around its body. */
struct stmt *lower_leaves(struct device_scope scope, const struct directive *directive, leaf_set leaves,
                          struct stmt *body);
/* Unless the directive says `nowait`. */
struct stmt *followed_by_barrier(const struct directive *directive, struct stmt *stmt);
/* The directive's `if` that applies to this leaf, or null. */
struct expr *leaf_condition(const struct directive *directive, const char *leaf);
/* What num_threads and `if` ask of a parallel leaf; 0 stands for any number. Null if they ask nothing. */
struct expr *requested_threads(const struct directive *directive);

/* lower_loop.c */
struct stmt *lower_loop(struct device_scope scope, const struct directive *directive, leaf_set leaves,
                        struct stmt *body);
struct stmt *lower_sections(struct device_scope scope, const struct directive *directive, leaf_set leaves,
                            struct stmt *body);

/* The loop under any directives that transform it, as those leave it. */
struct stmt *without_transformations(struct stmt *stmt);
/* The first `break` or `continue` in `body` that belongs to the loop around it, or null. */
const struct token *find_jump(struct stmt *body, enum stmt_kind jump);

/* lower_private.c */
expr_list clause_items(const struct directive *directive, enum clause_id id);
/* The items of firstprivate, lastprivate, linear and reduction clauses. */
private_list lower_privates(const struct reader *reader, const struct directive *directive);
/* Makes `body` work on copies of the items, which it then merges into the originals under a lock. */
struct stmt *with_locked_reductions(private_list reductions, struct stmt *body);
/* Likewise for the items of `in_reduction`. */
struct stmt *with_task_reductions(const struct reader *reader, const struct directive *directive, struct stmt *body);
/* Applies default(private) and default(firstprivate). Adds clauses to a copy. */
const struct directive *with_default_sharing(const struct directive *directive, struct stmt *body);
/* Applies default(none) to what `source` has been lowered to. */
void check_default_none(const struct directive *directive, const struct stmt *source, struct stmt *lowered);
bool names_variable(const struct directive *directive, const struct symbol *variable);

/* lower_atomic.c */
struct stmt *lower_atomic(const struct reader *reader, const struct directive *directive, struct stmt *body);

#endif
