/* model.h: what a unit's XcalableMP directives say. Every list of dimensions is in C order, whatever the notation. */
#ifndef FERRY_XCALABLE_MODEL_H
#define FERRY_XCALABLE_MODEL_H

#include "directives/directive.h"
#include "ferry/cluster.h"
#include "support/text.h"

enum { MOST_AXES = 8, COLLAPSED = -1 };

enum subscript_kind {
    SUBSCRIPT_INDEX, /* `first` */
    SUBSCRIPT_RANGE, /* first:limit:step, each of which may be null; `limit` is a count if square, a bound if round */
    SUBSCRIPT_OWN,   /* '*' */
    SUBSCRIPT_LOOP   /* `index`, plus `first` if that is not null */
};

struct xmp_subscript {
    enum subscript_kind kind;
    struct expr *first, *limit, *step;
    const struct token *index;
};

/* A name and its subscripts, which a bare name lacks. `target` is null where the clause is absent. */
struct reference {
    struct index_space *target;
    bool is_round;
    LIST(struct xmp_subscript) subscripts;
};

enum format_kind { FORMAT_WHOLE, FORMAT_BLOCK, FORMAT_CYCLIC, FORMAT_GBLOCK };

struct format {
    enum format_kind kind;
    struct expr *argument; /* the width or the sizes, or null */
};
typedef LIST(struct format) format_list;

/* A node array or a template. */
struct index_space {
    bool is_template;
    const struct token *name;
    const struct symbol *symbol;
    const char *variable; /* holds the descriptor */
    struct reference shape;
    struct reference subset;           /* nodes: what follows '=' */
    bool takes_executing;              /* nodes: '=*' */
    format_list formats;               /* template */
    struct index_space *onto;          /* template */
    const struct xmp_directive *ready; /* the last directive that describes it */
};

/* Of a shadow, a `reflect` or a loop. */
struct width {
    struct expr *below, *above; /* null for '*' */
    bool wraps;                 /* /periodic/ or /unbound/ */
};
typedef LIST(struct width) width_list;

struct axis {
    const struct type *type; /* the array type that it was declared with, or a pointer */
    int dimension;           /* of the template, or COLLAPSED */
    struct expr *offset;     /* or null */
    bool has_shadow;
    struct width shadow;
};

/* An aligned array. The alignment of a struct's member is a pattern without a symbol; each way to it gets a copy. */
struct mapped_array {
    const char *name;
    struct symbol *symbol;
    const struct member *member;
    const struct type *element;
    struct index_space *with;
    LIST(struct axis) axes;
    const struct xmp_directive *ready;
    const char *descriptor, *layout; /* variables; for a pointer in a struct, calls that find them */
    struct expr *path;               /* to such a pointer, from `symbol` */
    const char *element_spelling;
    bool is_dynamic;         /* it is a pointer, and no parameter */
    bool is_used_by_routine; /* a function that device code calls names it */
};

struct reduced_item {
    int combine; /* FERRY_COMBINE_* */
    struct expr *variable;
    expr_list locations;
};

enum xmp_clause {
    XMP_ON = 1 << 0,
    XMP_FROM = 1 << 1,
    XMP_ASYNC = 1 << 2,
    XMP_WIDTH = 1 << 3,
    XMP_ORTHOGONAL = 1 << 4,
    XMP_ACC = 1 << 5,
    XMP_REDUCTION = 1 << 6,
    XMP_EXPAND = 1 << 7,
    XMP_MARGIN = 1 << 8,
    XMP_PEEL = 1 << 9,
    XMP_IN = 1 << 10,
    XMP_OUT = 1 << 11,
    XMP_ACQUIRED = 1 << 12,
    XMP_STAT = 1 << 13,
    XMP_NOCOMM = 1 << 14,
    XMP_HOST = 1 << 15
};

struct xmp_directive {
    const struct xmp_spec *spec;
    const struct token *first, *last; /* the pragma's line */
    const struct function *function;  /* null at file scope */
    struct stmt *body;
    bool is_moved;       /* it was spelled before an earlier statement, or with one */
    struct stmt *next;   /* the statement after it in its block, or null */
    const char *overlap; /* of a `loop` that takes over a `reflect`: the first arguments of ferry_reflect_start */
    unsigned clauses;
    expr_list items, device_items;
    struct reference on, from;
    struct expr *async, *acquired, *stat;
    width_list widths;
    LIST(struct reduced_item) reductions;
    format_list formats; /* template_fix */
};

typedef LIST(const struct xmp_directive *) xmp_list;

/* A clause of an OpenACC or OpenMP directive. The next stage reads its arguments, and rejects one that has no `spec`.
 */
struct foreign_clause {
    const struct token *name;
    const struct clause_spec *spec;
};

/* A variable in such a clause. */
struct clause_item {
    enum clause_id clause;
    struct expr *expr;
};

struct foreign_directive {
    const struct token *first, *last;
    leaf_set leaves;
    LIST(struct foreign_clause) clauses;
    LIST(struct clause_item) items;
};

struct coarray {
    const struct token *name;
    expr_list coextents; /* all but the last, which is '*' */
    bool is_at_file_scope;
};

/* What is known at one token. */
struct place {
    struct xmp_directive *xmp;
    struct foreign_directive *foreign;
    const struct token *declarator_last; /* if the token is a declarator's name */
};

/* The subscript that stands for a section in the loops of an assignment. */
struct section_index {
    const struct expr *section;
    const char *text;
};

struct expander {
    const struct source *source;
    const struct options *options;
    struct unit *unit;
    struct editor *editor;
    struct place *places; /* by token */
    bool uses_cluster;    /* it has more than sections */
    bool has_one_sided_gmove;
    bool has_routines; /* that another unit's regions may call */
    bool offloads;     /* with Intel's directives or keywords, so any code may be a device's */
    LIST(struct index_space *) spaces;
    LIST(struct mapped_array *) arrays;
    LIST(struct coarray) coarrays;
    symbol_list declared_on_device; /* by `acc declare` at file scope */
    symbol_list device_functions;   /* that this unit's regions call */
    LIST(struct xmp_directive *) file_directives;
    LIST(struct section_index) section_indices;
    const struct function *function; /* the one being spelled */
    struct scope *scope;             /* the innermost one being spelled */
    struct text sites, globals;      /* go before the user's text */
    int site_count, name_count;
};

/* One row for each directive. */
struct xmp_spec {
    const char *name;
    /* Reads what stands between the name and the clauses. */
    void (*read)(struct expander *x, struct parser *parser, struct xmp_directive *directive);
    /* In place of `read`, for a directive that has a combined form. There, `subject` is a name after the '::'. */
    void (*declare)(struct expander *x, struct parser *parser, struct xmp_directive *directive,
                    const struct token *subject);
    const char *(*spell)(struct expander *x, const struct xmp_directive *directive);
    unsigned allows, needs; /* clauses */
    bool has_body, is_declarative;
};

#endif
