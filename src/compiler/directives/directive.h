/* directive.h: a directive as it was written, and the tables that describe each dialect's spelling. */
#ifndef FERRY_DIRECTIVE_H
#define FERRY_DIRECTIVE_H

#include "c/parse.h"
#include "ir/ir.h"

#include <stdint.h>

/* A combined directive has several leaves. */
typedef uint64_t leaf_set;
#define LEAF(bit) ((leaf_set)1 << (bit))
#define ACC_PARALLEL LEAF(0)
#define ACC_SERIAL LEAF(1)
#define ACC_KERNELS LEAF(2)
#define ACC_LOOP LEAF(3)
#define ACC_DATA LEAF(4)
#define ACC_ENTER LEAF(5)
#define ACC_EXIT LEAF(6)
#define ACC_HOST_DATA LEAF(7)
#define ACC_UPDATE LEAF(8)
#define ACC_WAIT LEAF(9)
#define ACC_ATOMIC LEAF(10)
#define ACC_CACHE LEAF(11)
#define ACC_DECLARE LEAF(12)
#define ACC_ROUTINE LEAF(13)
#define ACC_INIT LEAF(14)
#define ACC_SHUTDOWN LEAF(15)
#define ACC_SET LEAF(16)
#define ACC_COMPUTE (ACC_PARALLEL | ACC_SERIAL | ACC_KERNELS)
#define ACC_ANY (LEAF(17) - 1)
#define OMP_TARGET LEAF(17)
#define OMP_DATA LEAF(18)
#define OMP_ENTER LEAF(19)
#define OMP_EXIT LEAF(20)
#define OMP_UPDATE LEAF(21)
#define OMP_TEAMS LEAF(22)
#define OMP_DISTRIBUTE LEAF(23)
#define OMP_PARALLEL LEAF(24)
#define OMP_FOR LEAF(25)
#define OMP_SIMD LEAF(26)
#define OMP_LOOP LEAF(27)
#define OMP_SECTIONS LEAF(28)
#define OMP_SECTION LEAF(29)
#define OMP_SINGLE LEAF(30)
#define OMP_MASKED LEAF(31)
#define OMP_CRITICAL LEAF(32)
#define OMP_BARRIER LEAF(33)
#define OMP_ATOMIC LEAF(34)
#define OMP_TASK LEAF(35)
#define OMP_TASKLOOP LEAF(36)
#define OMP_TASKGROUP LEAF(37)
#define OMP_TASKWAIT LEAF(38)
#define OMP_FLUSH LEAF(39)
#define OMP_ORDERED LEAF(40)
#define OMP_SCOPE LEAF(41)
#define OMP_NO_EFFECT LEAF(42) /* nothing, taskyield, and promises such as assume */
#define OMP_TRANSFORM LEAF(43) /* tile and unroll, which may leave a loop as it is */
#define OMP_DECLARE_TARGET LEAF(44)
#define OMP_END_DECLARE_TARGET LEAF(45)
#define OMP_DECLARE_REDUCTION LEAF(46)
#define OMP_DECLARE_MAPPER LEAF(47)
#define OMP_DECLARE_VARIANT LEAF(48)
#define OMP_REQUIRES LEAF(49)
#define OMP_METADIRECTIVE LEAF(50)
#define OMP_ALLOCATE LEAF(51)
#define OMP_HOST_ONLY LEAF(52) /* the host compiler's, and an error in device code */
#define OFFLOAD_RUN LEAF(53)
#define OFFLOAD_TRANSFER LEAF(54)
#define OFFLOAD_WAIT LEAF(55)
#define OFFLOAD_ATTRIBUTE LEAF(56)
#define OFFLOAD_ANY (LEAF(57) - LEAF(53))
#define OMP_SCAN LEAF(57)
#define OMP_ERROR LEAF(58)
#define OMP_DISPATCH LEAF(59)
#define OMP_INTEROP LEAF(60)
#define OMP_REVERSE LEAF(61)
#define OMP_INTERCHANGE LEAF(62)
#define OMP_GROUP_PRIVATE LEAF(63)
#define OMP_REORDER (OMP_REVERSE | OMP_INTERCHANGE)
#define OMP_LOOPS (OMP_DISTRIBUTE | OMP_FOR | OMP_SIMD | OMP_LOOP | OMP_TASKLOOP)
#define OMP_DEVICE (OMP_TARGET | OMP_DATA | OMP_ENTER | OMP_EXIT | OMP_UPDATE)

enum clause_id {
    CLAUSE_HINT, /* checked; it permits or promises something, and ignoring it is conforming */
    CLAUSE_DATA,
    CLAUSE_DEVICE_POINTER,
    CLAUSE_DEVICE_ADDRESS,
    CLAUSE_USE_DEVICE,
    CLAUSE_USE_DEVICE_ADDRESS,
    CLAUSE_RESIDENT,
    CLAUSE_LINK,
    CLAUSE_INDIRECT,
    CLAUSE_PRIVATE,
    CLAUSE_FIRSTPRIVATE,
    CLAUSE_LASTPRIVATE,
    CLAUSE_LINEAR,
    CLAUSE_REDUCTION,
    CLAUSE_IN_REDUCTION,
    CLAUSE_COPYPRIVATE,
    CLAUSE_SHARED,
    CLAUSE_DEFAULT,
    CLAUSE_DEFAULTMAP,
    CLAUSE_IF,
    CLAUSE_SELF,
    CLAUSE_IF_PRESENT,
    CLAUSE_FINALIZE,
    CLAUSE_ASYNC,
    CLAUSE_WAIT,
    CLAUSE_NOWAIT,
    CLAUSE_DEPEND,
    CLAUSE_FINAL,
    CLAUSE_DEVICE,
    CLAUSE_DEVICE_TYPE,
    CLAUSE_DEFAULT_ASYNC,
    CLAUSE_GANG_COUNT,
    CLAUSE_THREAD_LIMIT,
    CLAUSE_THREAD_COUNT,
    CLAUSE_GANG,
    CLAUSE_WORKER,
    CLAUSE_VECTOR,
    CLAUSE_SEQ,
    CLAUSE_AUTO,
    CLAUSE_INDEPENDENT,
    CLAUSE_COLLAPSE,
    CLAUSE_TILE,
    CLAUSE_SCHEDULE,
    CLAUSE_GANG_SCHEDULE,
    CLAUSE_ORDERED,
    CLAUSE_SAFELEN,
    CLAUSE_BIND,
    CLAUSE_FILTER,
    CLAUSE_NAME, /* in parentheses after the directive's own name */
    CLAUSE_READ,
    CLAUSE_WRITE,
    CLAUSE_CAPTURE,
    CLAUSE_COMPARE,
    CLAUSE_ORDERING,
    CLAUSE_ALLOCATE,
    CLAUSE_ALIGN,
    CLAUSE_ALLOCATORS,
    CLAUSE_UNIFIED_MEMORY,
    CLAUSE_MOVE, /* data that is copied even if it is present */
    CLAUSE_LENGTH,
    CLAUSE_ALLOCATE_IF,
    CLAUSE_FREE_IF,
    CLAUSE_ROOM,
    CLAUSE_INTO,
    CLAUSE_PREALLOCATED,
    CLAUSE_MANDATORY,
    CLAUSE_OPTIONAL,
    CLAUSE_STATUS,
    CLAUSE_SIGNAL,
    CLAUSE_STREAM,
    CLAUSE_ARGUMENT,
    CLAUSE_RESULT,
    CLAUSE_SPAWN,
    CLAUSE_EXCLUSIVE,
    CLAUSE_INDUCTION,
    CLAUSE_PERMUTATION,
    CLAUSE_AT,
    CLAUSE_SEVERITY,
    CLAUSE_MESSAGE,
    CLAUSE_DETACH,
    CLAUSE_NO_GROUP,
    CLAUSE_NO_VARIANTS,
    CLAUSE_NO_CONTEXT,
    CLAUSE_INTEROP,
    CLAUSE_UNSUPPORTED
};

enum clause_arguments {
    ARGS_NONE,
    ARGS_EXPRESSION,
    ARGS_EXPRESSIONS, /* each may have a key, and may be `*` */
    ARGS_CONSTANT,
    ARGS_TARGET,    /* one of `words`; then, optionally, `: expression` */
    ARGS_VARIABLES, /* or sections; then, optionally, `: expression` */
    ARGS_WORD,      /* one of `words`; then, optionally, `: word` or `, expression` */
    ARGS_NAMES,     /* identifiers, strings or `*` */
    ARGS_REDUCTION,
    ARGS_UNREAD
};

struct clause_spec {
    const char *name;
    enum clause_id id;
    enum clause_arguments args;
    leaf_set on;
    const char *modifiers; /* words that may stand before a colon, separated by spaces */
    const char *words;
    const struct clause_spec *options; /* a table of clauses that may follow the variables, after a colon */
    unsigned map;                      /* FERRY_MAP_* */
    bool optional;                     /* the parentheses are */
    bool once;
};

struct directive_spec {
    const char *name;
    leaf_set leaves;
    leaf_set then; /* leaves that may follow in a combined directive */
    bool stands_alone;
    const struct clause_spec *argument; /* parentheses straight after the name */
};

struct dialect {
    const char *prefix, *title; /* there is no prefix where a pragma's first word is the directive's name */
    const struct directive_spec *directives; /* both tables end with a null name */
    const struct clause_spec *clauses;
};
extern const struct dialect openacc_dialect, openmp_dialect, offload_dialect;
bool is_offload_pragma(const struct token *pragma);

struct argument {
    const char *key;
    struct expr *expr; /* null for `*` and for names */
    const struct token *token;
};

struct clause {
    const struct clause_spec *spec;
    const struct token *first, *last;
    LIST(struct argument) arguments;
    LIST(const char *) modifiers;
    const char *word;    /* ARGS_WORD; a reduction's operator; a mapper's name; `omp_all_memory` */
    struct expr *detail; /* what follows the colon or comma */
    iterator_list iterators;
    struct directive *options; /* if the clause takes any; only its clauses count */
};

struct directive {
    leaf_set leaves;
    const char *name;
    const struct token *first, *last;      /* "#pragma" and the end of its line */
    const struct token *words, *words_end; /* its name and clauses */
    LIST(struct clause) clauses;
    bool is_unread;       /* host OpenMP: the clauses were not parsed */
    bool is_dropped;      /* another dialect marks the same statement */
    expr_list conditions; /* a metadirective's, one for each child of its statement; the last is null */
};

const struct clause *find_clause(const struct directive *directive, enum clause_id id);
/* The first argument of that clause, or null. */
struct expr *clause_value(const struct directive *directive, enum clause_id id);
bool has_modifier(const struct clause *clause, const char *word);
/* Whether the space-separated `list` has `word`. */
bool word_listed(const char *list, const char *word);

/* The token after these words, or null if they do not start here. One token may join several with underscores. */
const struct token *after_words(const struct token *token, const char *words);
/* Parses a name, leaving the parser after it. Returns null if the dialect has no such directive. */
const struct directive_spec *parse_directive_name(struct parser *parser, const struct dialect *dialect,
                                                  struct directive *directive);
_Noreturn void reject_directive_name(struct parser *parser, const struct dialect *dialect);
/* Parses up to the end of the line or an unmatched ')'. */
void parse_clauses(struct parser *parser, const struct dialect *dialect, const struct directive_spec *spec,
                   struct directive *directive);
/* The token after the group that starts at `token`, if that is '(' or '{'; else the next token. */
const struct token *skip_group(const struct token *token);
const char *token_string(const struct token *token);
/* The tokens from `first` to `last` on one line. */
const char *tokens_string(const struct token *first, const struct token *last);

#endif
