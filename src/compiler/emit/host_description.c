/* host_description.c: tells the checker the name and the dimensions of a data item. */
#include "emit/host.h"
#include "ir/private.h"
#include "ir/tree.h"

#include <string.h>

static bool is_subscripted(const struct expr *expr)
{
    return expr->kind == EXPR_SECTION || expr->kind == EXPR_INDEX;
}

/* How much of the text is left without its last `count` subscripts. */
static size_t without_subscripts(const char *text, int count)
{
    size_t length = strlen(text);
    for (int depth = 0; count && length && (depth || text[length - 1] == ']' || text[length - 1] == ' ');) {
        char last = text[--length];
        depth += (last == ']') - (last == '[');
        count -= last == '[' && !depth;
    }
    while (length && text[length - 1] == ' ')
        length--;
    return length;
}

enum { MOST_MEMBER_TEXT = 8000 };

static void list_members(struct text *out, const struct type *type, long offset, const char *prefix)
{
    if (!type->record || type->record->is_union)
        return;
    LIST_EACH(member, type->record->members) {
        const struct type *own = member->type;
        if (member->is_bit_field || type_has_variable_size(own) || out->length > MOST_MEMBER_TEXT)
            continue;
        if (own->record && !own->record->is_union)
            list_members(out, own, offset + member->offset,
                         member->name ? arena_format("%s%s.", prefix, member->name) : prefix);
        else if (member->name)
            text_format(out, "%ld %ld %ld %d %s%s ", offset + member->offset, type_size(own),
                        own->kind == TYPE_ARRAY ? type_size(own->base) : 0, own->kind == TYPE_POINTER, prefix,
                        member->name);
    }
}

void print_item_description(struct printer *printer, const struct data_item *item)
{
    if (item->flags & FERRY_MAP_POINTER_ONLY)
        return;
    struct expr *array = item->expr;
    int subscripts = 0;
    for (; is_subscripted(array) && (!subscripts || array->type->kind == TYPE_ARRAY); subscripts++)
        array = section_base(array);
    bool is_pointer = subscripts && array->type->kind == TYPE_POINTER;
    struct text steps = {0};
    const char *element = spell_expr(printer, array);
    for (const struct type *type = array->type; type->kind == TYPE_ARRAY || (is_pointer && !steps.length);
         type = type->base) {
        element = arena_format("%s[0]", element);
        text_format(&steps, "%s, ", type->base->kind == TYPE_VOID ? "1" : arena_format("sizeof %s", element));
    }
    size_t length = without_subscripts(item->name, subscripts);
    bool is_whole_clause = !is_pointer || strchr(item->name + length, '[');
    struct text members = {0};
    list_members(&members, innermost_element(is_pointer ? array->type->base : array->type), 0, "");
    bool has_size = array->kind == EXPR_NAME && array->type->kind == TYPE_ARRAY &&
                    !type_has_variable_size(array->type) && array->type->length > 0 && !array->symbol->is_parameter;
    put(printer, "ferry_checker_describe(&(const ferry_description){$s, $s, (const void *)$s$E, $s, $s, $d, ",
        text_quoted(arena_string(item->name, length)), is_whole_clause ? text_quoted(item->name) : "0",
        is_pointer ? "" : "&", array, spell_item_begin(printer, item->expr), spell_item_bytes(printer, item->expr),
        has_size ? type_size(array->type) : 0);
    put(printer, "(const ferry_size[]){$s0}, $s, $d, $d}), ", text_string(&steps),
        members.length ? text_quoted(text_string(&members)) : "0", (long)item->flags,
        (long)(item->only_if_unknown || (item->flags & FERRY_MAP_IMPLICIT)));
}
