/* names.c: the names of lowered entities, and the lines that messages give. Variables and members keep the user's
 * names. So do functions and globals where they can; otherwise they get a suffix that with_users_names hides. */
#include "c/diagnostic.h"
#include "c/lexer.h"
#include "c/parse.h"
#include "dialects/cxx/lowering.h"

#include <string.h>
#include <uthash.h>

static const char *line_marker(const struct node *node)
{
    return arena_format("# %ld %s\n", number_of(node, "line"), text_quoted(text_of(link_of(node, "file"), "name")));
}

static struct obstacle *obstacle_at(const struct node *at, const struct node *function)
{
    struct obstacle *obstacle =
        NEW(struct obstacle, .file = text_of(link_of(at, "file"), "name"), .line = (int)number_of(at, "line"));
    if (function) {
        obstacle->function = text_of(function, "symbol");
        obstacle->function_line =
            link_of(function, "file") == link_of(at, "file") ? (int)number_of(function, "line") : 0;
        obstacle->call = function->first_caller ? obstacle_at(function->first_use, function->first_caller) : NULL;
    }
    return obstacle;
}

const char *refuse_cxx(struct lowering *unit, const char *format, ...)
{
    struct text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&message, format, arguments);
    va_end(arguments);
    const char *place = arena_format("%s@\n", line_marker(unit->at));
    bool is_repeat = false;
    LIST_EACH(earlier, unit->refused_lines)
        is_repeat |= !strcmp(*earlier, place);
    LIST_PUSH(unit->refused_lines, place);
    LIST_PUSH(unit->part->obstacles, *obstacle_at(unit->at, unit->function));
    if (!is_repeat)
        error_at(lex("", place, strlen(place))->tokens, "%s", text_string(&message));
    return "0";
}

void move_to(struct lowering *unit, const struct node *node)
{
    if (node && link_of(node, "file") && (!number_of(node, "system") || !unit->at))
        unit->at = node;
}

void put_line_marker(const struct lowering *unit, struct text *out)
{
    text_format(out, "%s%s", out->length && out->data[out->length - 1] != '\n' ? "\n" : "", line_marker(unit->at));
}

/* Returns whether it was free. */
static bool take(struct lowering *unit, const char *name)
{
    int id = name_intern(name)->id;
    while (unit->taken_names.count <= id)
        LIST_PUSH(unit->taken_names, false);
    bool was_free = !unit->taken_names.items[id];
    unit->taken_names.items[id] = true;
    return was_free;
}

void reserve_local_names(struct lowering *unit, const struct tree *tree)
{
    LIST_EACH(node, tree->by_id)
        if (*node && (node_is(*node, "variable") || number_of(*node, "captures") || number_of(*node, "c_linkage")))
            take(unit, text_of(*node, "name"));
}

const char *generated_name(struct lowering *unit, const char *stem)
{
    return arena_format("%s" HIDDEN_SUFFIX "%d", stem, ++unit->generated_names);
}

const char *unique_name(struct lowering *unit, const char *name)
{
    bool is_free =
        !name_intern(name)->keyword && !(unit->prelude && unit_lookup(unit->prelude, name)) && take(unit, name);
    return is_free ? name : generated_name(unit, name);
}

const char *link_name(const struct node *entity)
{
    const char *symbol = text_of(entity, "symbol"), *name = text_of(entity, "name");
    unsigned first, second;
    HASH_FNV(symbol, strlen(symbol), first);
    HASH_JEN(symbol, strlen(symbol), second);
    return number_of(entity, "c_linkage") && *name
               ? name
               : arena_format("%s" HIDDEN_SUFFIX "%08x%08x", *name ? name : "method", first, second);
}

const char *plain_name(const struct node *named)
{
    const char *name = text_of(named, "name");
    return *name && !name_intern(name)->keyword
               ? name
               : arena_format("%s" HIDDEN_SUFFIX "e%ld", *name ? name : "unnamed", named->id);
}

bool is_in_prelude(const struct lowering *unit, const struct node *entity)
{
    return unit->prelude && number_of(entity, "c_linkage") && number_of(entity, "system") &&
           unit_lookup(unit->prelude, text_of(entity, "name"));
}

void give_meaning(struct frame *frame, long id, const char *spelling)
{
    LIST_PUSH(frame->meanings, (struct meaning){id, spelling});
}

const char *meaning_of(const struct frame *frame, long id)
{
    for (int i = frame->meanings.count - 1; i >= 0; i--)
        if (frame->meanings.items[i].id == id)
            return frame->meanings.items[i].spelling;
    return NULL;
}
