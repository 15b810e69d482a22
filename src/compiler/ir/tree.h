/* tree.h: walking, copying, comparing and building device trees. */
#ifndef FERRY_TREE_H
#define FERRY_TREE_H

#include "c/build.h"
#include "ir/ir.h"

/* Nodes are visited before their parts, which are skipped if the callback returns false. Either may be null, and either
 * may overwrite its node. The lengths in variably modified types count as parts. */
struct visitor {
    bool (*stmt)(struct stmt *stmt, void *context);
    bool (*expr)(struct expr *expr, void *context);
    void *context;
};
void visit_stmt(struct stmt *stmt, const struct visitor *visitor);
void visit_parts(struct stmt *stmt, const struct visitor *visitor);
void visit_expr(struct expr *expr, const struct visitor *visitor);
void visit_initializer(struct initializer *initializer, const struct visitor *visitor);
/* Calls `each` on the statements directly inside `stmt`. */
void each_substatement(struct stmt *stmt, void (*each)(struct stmt *stmt, void *context), void *context);
/* In a block as it was parsed: the position of the first child that ends at or after this token, or the count. */
int child_reaching(const struct stmt *block, const struct token *token);

/* Copies share their symbols, labels included. */
struct expr *clone_expr(const struct expr *expr);
struct stmt *clone_stmt(const struct stmt *stmt);
private_list clone_privates(private_list privates);
/* Gives new symbols to the labels and the automatic variables that `stmt` declares. */
void rename_apart(struct stmt *stmt);
/* A copy that was renamed so. */
struct stmt *clone_apart(const struct stmt *stmt);
/* Copies of a type share the nodes of its lengths. This one does not. */
const struct type *with_own_lengths(const struct type *type);
/* A new variable like this one, but not const. */
struct symbol *twin_of(const struct symbol *variable);
/* Puts `value` in the place of `expr`, whose position in the source it takes. */
void overwrite(struct expr *expr, const struct expr *value);
/* `value` in this type, to stand where a variable stood: without_conversions stops at a conversion that may change it.
 */
struct expr *as_operand(struct expr *value, const struct type *type);
bool conversion_is_exact(const struct type *from, const struct type *to);
bool expr_equal(const struct expr *a, const struct expr *b);
/* Replaces each expression that equals `from` by a copy of `to`. */
void replace_in_stmt(struct stmt *stmt, const struct expr *from, const struct expr *to);
void replace_in_expr(struct expr *expr, const struct expr *from, const struct expr *to);
void rename_variable(struct stmt *stmt, struct symbol *from, struct symbol *to);
/* Turns each `continue` of the loop whose body this is into a jump to the end of the body. */
struct stmt *absorb_continues(struct stmt *body);
/* Removes what GPU languages lack: braced initializers and compound literals. */
void simplify_for_gpu(struct stmt *body);

bool is_construct(const struct stmt *stmt, enum construct_kind kind);
/* An atomic that only adds its operand 0, and whose result nothing reads. */
bool is_atomic_addition(struct stmt *stmt);
/* `kinds` has a bit for each construct_kind. */
bool holds_construct(struct stmt *stmt, unsigned kinds);
bool holds_statement(struct stmt *stmt, enum stmt_kind kind);
bool holds_loop(struct stmt *stmt);
/* Whether a `break` or `continue` in `body` belongs to the loop around it. */
bool jumps_from(struct stmt *body, enum stmt_kind jump);
bool is_plain_loop(const struct stmt *stmt);
long tree_size(struct stmt *stmt);
/* An assignment, an update or a step; its first operand is the target. */
bool is_store(const struct expr *expr);
/* `?:`, `&&` or `||`: only its first operand is certain to be evaluated. */
bool is_conditional(const struct expr *expr);
/* An element, a member, or what a pointer points to. */
bool is_memory_place(const struct expr *expr);
/* The comparison of integers that holds where `op` fails. */
enum operator opposite_comparison(enum operator op);
bool may_trap_in_division(const struct expr *expr);
/* Whether running it with any values of its scalars can do no more than change those. */
bool is_harmless(struct stmt *stmt);
bool has_side_effects(struct expr *expr);
/* Whether it may be evaluated any number of times: it has none, and reads nothing volatile. */
bool is_quiet(struct expr *expr);
bool expr_mentions(struct expr *expr, const struct symbol *symbol);
bool stmt_mentions(struct stmt *stmt, const struct symbol *symbol);
int count_mentions(struct stmt *stmt, const struct symbol *symbol);
/* How many stores have the variable itself as their target; if `only_plain`, those that do not read it. */
int count_stores(struct stmt *stmt, const struct symbol *variable, bool only_plain);
bool symbols_include(symbol_list symbols, const struct symbol *symbol);
void symbols_add(symbol_list *symbols, struct symbol *symbol);

/* Looks through braces around a single statement. */
struct stmt *sole_statement(struct stmt *stmt);
struct expr *without_conversions(struct expr *expr);
bool is_decay(const struct expr *expr);
/* The variable that `expr` names, conversions aside, or null. */
struct symbol *named_variable(struct expr *expr);
/* The variable from which an lvalue or a section is reached, or null. */
struct symbol *root_variable(struct expr *expr);
struct symbol *called_function(const struct expr *call);
/* Whether a system header, or nothing, declares this variable or function. */
bool is_library_symbol(const struct symbol *symbol);
/* The type that is left when all array dimensions are removed. */
const struct type *innermost_element(const struct type *type);

struct symbol *new_variable(const char *name, const struct type *type, const struct token *at);
struct expr *use(struct symbol *variable);
struct expr *build_long(long value, const struct token *at);
/* A pointer to a string literal. */
struct expr *build_text(const char *text, const struct token *at);
struct expr *as_long(struct expr *value);
/* Arithmetic in long that folds constants, zeros and ones. */
struct expr *fold(enum operator op, struct expr *left, struct expr *right);
/* Either side may be null, for true. */
struct expr *build_both(struct expr *left, struct expr *right);
struct expr *build_extreme(enum operator keeps_left_if, struct expr *left, struct expr *right);
/* How many elements an array type has. */
struct expr *build_length(const struct type *array, const struct token *at);

struct stmt *new_stmt(enum stmt_kind kind, const struct token *at);
struct stmt *new_construct(enum construct_kind kind, struct stmt *body, const struct token *at);
struct stmt *new_atomic_addition(struct expr *address, struct expr *amount);
struct stmt *new_hint(const char *text, struct stmt *body, const struct token *at);
struct stmt *new_expression(struct expr *expr);
struct stmt *new_declaration(struct symbol *variable, struct expr *value);
struct stmt *new_if(struct expr *condition, struct stmt *then, struct stmt *otherwise);
/* for (index = first; index < bound; index += step) body, declaring the index. */
struct stmt *new_counted_loop(struct symbol *index, struct expr *first, struct expr *bound, struct expr *step,
                              struct stmt *body);
void append(struct stmt *block, struct stmt *stmt);
/* Declares a variable with this value at the end of `block`. */
struct symbol *append_variable(struct stmt *block, const char *name, struct expr *value);
/* The value itself if it is constant, else a variable that holds it. */
struct expr *append_value(struct stmt *block, const char *name, struct expr *value);
/* A new node with the contents of `stmt`, which may then be overwritten. */
struct stmt *moved(const struct stmt *stmt);

#define LONG_TYPE type_basic(TYPE_LONG)
#define INT_TYPE type_basic(TYPE_INT)
#define EXPRS(...) exprs_of((struct expr *[]){__VA_ARGS__, NULL})
expr_list exprs_of(struct expr **null_terminated);

#endif
