#include "dialects/cxx/tree.h"

#include <stdlib.h>
#include <string.h>

static struct node *node_with_id(struct tree *tree, long id)
{
    while (tree->by_id.count <= id)
        LIST_PUSH(tree->by_id, NULL);
    if (!tree->by_id.items[id]) // NOLINT(clang-analyzer-core.NullDereference): no id is negative
        tree->by_id.items[id] = NEW(struct node, .kind = "absent", .id = id);
    return tree->by_id.items[id];
}

static const char *read_word(const char **at)
{
    size_t length = strcspn(*at, " ()=");
    *at += length;
    return arena_string(*at - length, length);
}

static struct property read_property(struct tree *tree, const char **at)
{
    struct property property = {.key = read_word(at)};
    char sort = *++*at, *end;
    property.number = strtol(*at + (sort == '#' || sort == '"'), &end, 10);
    *at = end;
    if (sort == '#')
        property.link = node_with_id(tree, property.number);
    if (sort == '"') {
        property.text = arena_string(end + 1, (size_t)property.number);
        *at += property.number + 1;
    }
    return property;
}

static struct node *read_node(struct tree *tree, const char **at)
{
    ++*at;
    struct node node = {.kind = read_word(at)};
    while (**at && **at != ')')
        if (**at == '(') {
            LIST_PUSH(node.children, read_node(tree, at));
        } else {
            ++*at;
            LIST_PUSH(node.properties, read_property(tree, at));
        }
    *at += **at == ')';
    node.id = number_of(&node, "id");
    return memcpy(node.id ? node_with_id(tree, node.id) : arena_allocate(sizeof node), &node, sizeof node);
}

struct tree read_tree(const struct text *text)
{
    struct tree tree = {0};
    for (const char *at = text_string(text); *(at += strspn(at, "\n"));)
        LIST_PUSH(tree.outermost, read_node(&tree, &at));
    return tree;
}

bool node_is(const struct node *node, const char *kind)
{
    return !strcmp(node->kind, kind);
}

static struct property property_of(const struct node *node, const char *key)
{
    LIST_EACH(property, node->properties)
        if (!strcmp(property->key, key))
            return *property;
    return (struct property){.text = ""};
}

long number_of(const struct node *node, const char *key)
{
    return property_of(node, key).number;
}

const char *text_of(const struct node *node, const char *key)
{
    return property_of(node, key).text;
}

struct node *link_of(const struct node *node, const char *key)
{
    return property_of(node, key).link;
}

struct node *child_of_kind(const struct node *node, const char *kind)
{
    LIST_EACH(each, node->children)
        if (node_is(*each, kind))
            return *each;
    return NULL;
}
