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
    put(printer, "ferry_checker_describe($s, $s, (const void *)$s$E, $s, $s, (const ferry_size[]){$s0}), ",
        text_quoted(arena_string(item->name, length)), is_whole_clause ? text_quoted(item->name) : "0",
        is_pointer ? "" : "&", array, spell_item_begin(printer, item->expr), spell_item_bytes(printer, item->expr),
        text_string(&steps));
}
