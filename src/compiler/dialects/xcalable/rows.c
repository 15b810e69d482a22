/* rows.c: splitting the innermost loop of a nest leaves short rows, which spend much of their time on what their
 * vectors leave over. So the nest gets a version for each count that a node may have. And where an iteration may run
 * twice, a row is cut into whole vectors, of which the last overlaps the one before; that needs no constant count. */
#include "dialects/xcalable/spell.h"

#include <string.h>

enum { SHORT_ROW = 64, VECTOR_BYTES = 32 };

/* clang's own code for what is left over is as quick. */
static long strip_of(struct expander *x, const struct row *row)
{
    struct scope scope = {.outer = x->scope, .stmt = row->stmt, .first = row->stmt->first};
    if (x->options->host_is_clang || x->offloads || !loop_rises(row->header))
        return 0;
    const struct type *element = idempotent_element(x, &scope);
    return element && type_is_arithmetic(element) && type_size(element) <= (long)sizeof(double)
               ? VECTOR_BYTES / type_size(element)
               : 0;
}

static const char *spell_is_short(const struct row *row, const char *count)
{
    return arena_format("%s >= %ld && %s <= %d", count, 2 * row->strip, count, SHORT_ROW);
}

/* A constant hides the loop's end in each. */
static const char *spell_for_counts(const struct row *row, const char *body)
{
    const char *type = type_basic_spelling(row->header->index->type->kind);
    struct text text = {0};
    for (int i = 0; i < row->counts.count; i++) {
        const char *count = arena_format("%ld", row->counts.items[i]);
        const char *end = arena_format("%s %s %s", row->first, loop_rises(row->header) ? "+" : "-", count);
        const char *test = i + 1 < row->counts.count ? arena_format("if (%s == %s)", row->end, end) : "";
        text_add(&text, generated(row->stmt->first, "%s %s { const %s %s = %s; enum { %s = %s };%s}", i ? "else" : "",
                                  test, type, row->end, end, row->has_strips, spell_is_short(row, count), body));
    }
    return text_string(&text);
}

const char *spell_rows(struct expander *x, struct row *row)
{
    const struct xmp_directive *directive = x->scope->xmp;
    bool is_ruled_out = x->options->optimization < 2 || holds_statement(directive->body, STMT_DIRECTIVE) ||
                        !is_repeatable(directive->body);
    LIST_EACH(count, row->counts)
        is_ruled_out |= *count > SHORT_ROW;
    if (is_ruled_out)
        return spell_body(x, directive);
    row->strip = strip_of(x, row);
    row->has_strips = fresh_name(x, "has_strips");
    x->scope->row = row;
    const char *body = spell_body(x, directive);
    x->scope->row = NULL;
    if (row->counts.count || !row->strip)
        return row->counts.count ? spell_for_counts(row, body) : body;
    return generated(row->stmt->first, "if (%s) { enum { %s = 1 };%s} else { enum { %s = 0 };%s}",
                     spell_is_short(row, arena_format("(long)%s - (long)%s", row->end, row->first)), row->has_strips,
                     body, row->has_strips, body);
}

struct row *row_in_strips(const struct scope *scope)
{
    for (const struct scope *outer = scope; outer; outer = outer->outer)
        if (outer->row)
            return outer->row->stmt == scope->stmt && outer->row->strip ? outer->row : NULL;
    return NULL;
}

/* With pitches that are not constants, gcc gives each access of each strip an address of its own, and runs out of
 * registers. The empty asm keeps it from taking this pointer apart again. */
const char *row_pointer(struct expander *x, const char *start)
{
    struct row *row = row_in_strips(x->scope);
    int number = 0;
    while (number < row->starts.count && strcmp(row->starts.items[number], start) != 0)
        number++;
    const char *name = arena_format("ferry_row%d", number);
    if (number == row->starts.count) {
        LIST_PUSH(row->starts, start);
        text_add(&x->scope->prologue,
                 generated(row->stmt->first, "__auto_type %s = %s; __asm__(\"\" : \"+r\"(%s));", name, start, name));
    }
    return name;
}

/* Constants hide the loop's bounds in each strip. */
const char *spell_strips(struct expander *x, const struct row *row, const char *text)
{
    const char *type = type_basic_spelling(row->header->index->type->kind), *at = fresh_name(x, "strip");
    const char *strip =
        arena_format("{ const %s %s = %s, %s = %s + %ld;%s}", type, row->first, at, row->end, at, row->strip, text);
    return generated(row->stmt->first,
                     "{ if (%s) { %s %s = %s; for (; %s < %s - %ld; %s += %ld) %s %s = %s - %ld; %s } else {%s} }",
                     row->has_strips, type, at, row->first, at, row->end, row->strip, at, row->strip, strip, at,
                     row->end, row->strip, strip, text);
}
