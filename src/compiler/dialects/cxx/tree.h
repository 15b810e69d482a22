/* tree.h: what the clang plugin writes. A node is `(KIND KEY=VALUE... CHILD...)`. A value is a number, `"LENGTH:BYTES`,
 * or `#ID`, a link to the node with that `id`. A number that is 0 is left out, and a child that is absent is `(none)`.
 *
 * Statements, expressions and types have the names of clang's classes, and their children in its order. Constants are
 * Integer, Real, Complex, Address and InitListExpr. Declarations are record (with base and field), function (with
 * variable, initializer, launch and body), global and variable. Device code starts at each root, region and mark. */
#ifndef FERRY_CXX_TREE_H
#define FERRY_CXX_TREE_H

#include "c/token.h"
#include "support/arena.h"
#include "support/text.h"

typedef LIST(struct node *) node_list;

struct property {
    const char *key;
    long number; /* or the length of `text` */
    const char *text;
    struct node *link;
};

struct node {
    const char *kind; /* "absent" for a variable that is declared in host code */
    long id;
    LIST(struct property) properties;
    node_list children;

    /* The lowering's. */
    const char *spelling;
    bool is_defined;
    const struct marking *marking;
    const struct node *first_use; /* in the user's code */
    const struct node *first_caller;
    struct node *by_value; /* a function's other form */
};

struct tree {
    node_list outermost;
    node_list by_id;
};

struct tree read_tree(const struct text *text);

bool node_is(const struct node *node, const char *kind);
/* These give 0, "" or null for a key that the node lacks. */
long number_of(const struct node *node, const char *key);
const char *text_of(const struct node *node, const char *key);
struct node *link_of(const struct node *node, const char *key);
/* Null if it has none of that kind. */
struct node *child_of_kind(const struct node *node, const char *kind);

static inline struct node *child(const struct node *node, int index)
{
    return node->children.items[index]; // NOLINT(clang-analyzer-core.NullDereference): a kind fixes its children
}

static inline struct node *type_of(const struct node *node)
{
    return link_of(node, "type");
}

#endif
