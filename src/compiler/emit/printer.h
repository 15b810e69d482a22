/* printer.h: one printer of typed trees, for every language that Ferry writes. */
#ifndef FERRY_PRINTER_H
#define FERRY_PRINTER_H

#include "c/edits.h"
#include "ir/extents.h"
#include "ir/function.h"
#include "ir/symbol_map.h"
#include "ir/usage.h"
#include "support/text.h"

enum language {
    LANGUAGE_CUDA = FERRY_CUDA,
    LANGUAGE_OPENCL = FERRY_OPENCL,
    LANGUAGE_CPU = CPU_LANGUAGE, /* device code as C, after the user's own */
    LANGUAGE_HOST,               /* C in the scope of a directive */
    LANGUAGE_IR
};

struct record_name {
    const struct record *record;
    const char *spelling;
    bool is_defined;
};

/* What all code of one module in one language shares. */
struct output {
    struct module *module;
    enum language language;
    struct text types, prototypes;
    struct text before_host_code; /* CPU: declarations that must come before the user's text */
    LIST(struct record_name) records;
    LIST(const char *) helpers; /* defined in `prototypes` */
};

/* One kernel or routine in one language. */
struct piece {
    struct text text;
    const char *obstacle; /* why the text is of no use */
    unsigned flags;       /* FERRY_CODE_* */
    symbol_list calls, globals;
    symbol_list named;                      /* variables that are printed under their own names */
    expr_list gang_scratch, thread_scratch; /* sizes, which the host can compute */
    long arena_bytes;
};

struct printer {
    struct output *output;
    enum language language;
    struct piece *piece;
    struct text *text;
    int depth;
    const struct token *at;      /* the statement being printed */
    const struct region *region; /* host: scalars that it keeps on the device are fetched */
    const char *construct;       /* host: the ferry_construct to fetch through */
    symbol_map homes;            /* of the function that is being printed */
    bool is_static_data;         /* CPU: an initializer at file scope, where names are the globals' own */
    int cpu_level;               /* the FERRY_CPU_* version that is being printed */
};

bool is_gpu(const struct printer *printer);
/* In a format, $s is text, $d a long, $E an expression, $T a type, $N a variable's bare name, and $C a condition. */
void put(struct printer *printer, const char *format, ...);
void put_line(struct printer *printer, const char *format, ...);
/* A line that ends with an opening brace. */
void put_open(struct printer *printer, const char *format, ...);
void put_close(struct printer *printer);
void put_indent(struct printer *printer);
/* Keeps the first reason why this language cannot express the code. */
void note_obstacle(struct printer *printer, const struct token *at, const char *what);
const char *spell_expr(struct printer *printer, const struct expr *expr);

/* types.c. An array of variable size is spelled as its innermost element of fixed size. */
const char *spell_declaration(struct printer *printer, const struct type *type, const char *name);
const char *spell_type(struct printer *printer, const struct type *type);
const char *spell_member(struct printer *printer, const struct record *record, const struct member *member);
/* Defines the structs that only pointers have named. */
void define_remaining_records(struct output *output);
const struct type *unsigned_of_size(const struct type *type);

/* expr.c */
void print_expr(struct printer *printer, const struct expr *expr);
void print_operand(struct printer *printer, const struct expr *expr);
void print_condition(struct printer *printer, const struct expr *expr);
void print_initializer(struct printer *printer, const struct initializer *initializer, const struct type *type);
/* Whether the loader puts an address in it, which is the host's. */
const char *variable_name(const struct printer *printer, const struct symbol *variable);
/* Copies tokens, printing the operands in place of theirs. */
void print_spliced(struct printer *printer, const struct expr *expr);

/* calls.c */
void print_call(struct printer *printer, const struct expr *call);
const char *routine_name(const struct printer *printer, const struct symbol *function);
const char *spell_signature(struct printer *printer, const struct symbol *function, const char *name);

/* controls.c */
/* False unless this is a CPU's call of an OpenMP routine whose answer the host's runtime would get wrong. */
bool print_control_call(struct printer *printer, const struct expr *call);
/* At the start of a CPU's kernel with this body. */
void print_fresh_controls(struct printer *printer, struct stmt *body);

/* gpu_library.c */
#define HEAP_GLOBAL "ferry_heap" /* see FERRY_GLOBAL_HEAP */
/* A zeroed variable on each device, which all units share. */
struct symbol *program_global(struct module *module, const char *name, const struct type *type, const struct token *at);
/* Appends the text to a part of the output, once. */
void add_gpu_helper(struct output *output, struct text *part, const char *text);
/* False if this GPU language has no such function. */
bool print_gpu_library_call(struct printer *printer, const struct expr *call, const struct symbol *callee);

/* stmt.c */
void print_stmt(struct printer *printer, struct stmt *stmt);
/* Prints a block's statements without its braces. */
void print_contents(struct printer *printer, struct stmt *stmt);

/* cpu_constructs.c, gpu_constructs.c and dump.c */
void print_cpu_construct(struct printer *printer, struct stmt *stmt);
void print_gpu_construct(struct printer *printer, struct stmt *stmt);
void dump_construct(struct printer *printer, struct stmt *stmt);

/* storage.c */
/* Prints the declarations that come before a function's body. */
void print_homes(struct printer *printer, const struct device_function *function);
enum memory_space space_of(const struct printer *printer, const struct symbol *variable);
/* Whether the variable's name is a pointer to it. */
bool is_indirect(const struct printer *printer, const struct symbol *variable);
/* The number that indexes a table of globals. */
const char *spell_global(struct printer *printer, struct symbol *variable);
struct symbol *string_global(struct module *module, const struct expr *string);
/* A variable that has no name at file scope, and so is defined anew. */
bool is_hoisted_static(const struct symbol *variable);
const char *global_name(const struct symbol *variable);

/* code.c */
struct compiled_kernel {
    struct piece pieces[DEVICE_LANGUAGES];
    int versions; /* of the CPU code */
};
struct piece print_kernel(struct output *output, const struct kernel *kernel, int *versions);
/* What stands before the declaration of a kernel's version for this FERRY_CPU_* level. */
const char *cpu_attributes(int level);
struct piece print_routine(struct output *output, const struct routine *routine);
/* The members of a kernel's arguments after the frame. Returns each capture's slot. */
int *print_argument_members(struct printer *printer, const struct kernel *kernel);
void print_argument_struct(struct printer *printer, const struct kernel *kernel);
/* Starts a kernel's function: it declares the captures. */
void unpack_arguments(struct printer *printer, const struct kernel *kernel);

/* grid.c */
struct piece print_grid(struct output *output, struct grid *grid);
/* Follows the kernel's CPU code. */
void print_grid_table(struct printer *printer, const struct grid *grid);

/* host.c: the user's text, with each action in place of its directive. */
void print_host_code(struct output *output, struct text *out);
/* host_data.c */
void print_data_item(struct printer *printer, const struct region *region, const struct data_item *item);
/* The address of an item's first byte, and the span from there to its last. */
const char *spell_item_begin(struct printer *printer, struct expr *item);
const char *spell_item_bytes(struct printer *printer, struct expr *item);
/* host_launch.c */
void print_launch(struct printer *printer, struct kernel *kernel);

#endif
