/* transposed_copy.c: a tile that reads an array by columns first copies its part, transposed, to a panel. Its rows are
 * then contiguous, and the array's stride cannot make them evict one another from the cache. */
#include "ir/loop.h"
#include "ir/tree.h"
#include "normalise/normalise.h"
#include "target.h"
#include "transform/transform.h"

enum { MOST_PANELS = 3 };

struct tile {
    const struct dimension *rows, *columns;
    struct stmt *setup;
    expr_list places, panels;
};

static struct expr *span_of(const struct dimension *side)
{
    return fold(OP_SUBTRACT, clone_expr(side->bound), clone_expr(side->first));
}

static struct expr *position_in(const struct dimension *side)
{
    return fold(OP_SUBTRACT, use(side->index), clone_expr(side->first));
}

static struct expr *address_in_first_row(const struct tile *tile, const struct expr *place, struct expr *column)
{
    struct expr *address = build_address(clone_expr(place));
    replace_in_expr(address, use(tile->rows->index), tile->rows->first);
    replace_in_expr(address, use(tile->columns->index), build_conversion(column, tile->columns->index->type));
    return address;
}

static struct expr *fill_panel(const struct tile *tile, const struct expr *place)
{
    const struct token *at = place->first;
    const struct dimension *columns = tile->columns;
    const struct type *row = type_array(type_unqualified(place->type), FERRY_PANEL_SIDE);
    struct symbol *panel = new_variable("panel", type_array(row, FERRY_PANEL_SIDE), at);
    panel->alignment = CACHE_LINE_BYTES;
    append(tile->setup, new_declaration(panel, NULL));
    struct expr *has_second = build_binary(OP_GREATER, span_of(columns), build_long(1, at));
    struct expr *first = address_in_first_row(tile, place, clone_expr(columns->first));
    struct expr *second = address_in_first_row(tile, place, fold(OP_ADD, clone_expr(columns->first), has_second));
    expr_list arguments = EXPRS(build_decay(use(panel)), clone_expr(first), fold(OP_SUBTRACT, second, first),
                                span_of(tile->rows), span_of(columns), build_long(type_size(place->type), at));
    append(tile->setup, new_expression(build_external_call("ferry_transpose", type_basic(TYPE_VOID), arguments)));
    return use(panel);
}

static struct expr *panel_for(struct tile *tile, const struct expr *place)
{
    for (int i = 0; i < tile->places.count; i++)
        if (expr_equal(tile->places.items[i], place))
            return clone_expr(tile->panels.items[i]);
    if (tile->places.count == MOST_PANELS)
        return NULL;
    LIST_PUSH(tile->places, clone_expr(place));
    LIST_PUSH(tile->panels, fill_panel(tile, place));
    return clone_expr(tile->panels.items[tile->panels.count - 1]);
}

static bool crosses_columns(const struct access *read, const struct tile *tile)
{
    poly stride, rest;
    return poly_split(access_offset(read), use(tile->columns->index), &stride, &rest) && !poly_is_zero(stride) &&
           !poly_mentions(stride, tile->rows->index);
}

struct stmt *read_through_panels(struct stmt *setup, const struct dimension *rows, const struct dimension *columns,
                                 struct stmt *body)
{
    if (holds_statement(body, STMT_LABEL) || holds_construct(body, ~0U))
        return NULL;
    body = flattened(clone_stmt(body));
    struct tile tile = {.rows = rows, .columns = columns, .setup = setup};
    struct stmt *nest = dimension_as_loop(rows, dimension_as_loop(columns, body));
    LIST_EACH(read, dense_early_reads(nest, body, rows->index)) {
        long bytes = type_size(read->expr->type);
        struct expr *panel =
            (bytes == 4 || bytes == 8) && crosses_columns(read, &tile) ? panel_for(&tile, read->expr) : NULL;
        if (panel)
            *read->expr = *build_index(build_index(panel, position_in(rows)), position_in(columns));
    }
    return tile.panels.count ? body : NULL;
}
