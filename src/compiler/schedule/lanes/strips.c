/* strips.c: the control flow of a strip. Where the lanes part ways, a mask says which take a branch or stay in a loop.
 * Where they part only at an array's edge, the strips there run one lane after another, and the others need no mask. */
#include "ir/loop.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "normalise/normalise.h"
#include "schedule/lanes/lanes.h"

/* Where stripped code is being added. */
struct cursor {
    struct stripper *s;
    struct stmt *block;
    struct symbol *mask;
    const struct inner_loop *loop;
    struct stmt *open; /* the code of the group with which the block ends, if more may join it */
};

static struct stmt *new_group(struct cursor *c, const struct token *at, bool is_rare)
{
    struct group group = {new_stmt(STMT_EMPTY, at), new_stmt(STMT_BLOCK, at), c->mask, c->loop, is_rare};
    append(c->block, group.place);
    LIST_PUSH(c->s->groups, group);
    c->open = is_rare ? NULL : group.code;
    return group.code;
}

static void add_straight(struct cursor *c, struct stmt *stmt)
{
    if (jumps_from(stmt, STMT_BREAK) || jumps_from(stmt, STMT_CONTINUE) || holds_loop(stmt))
        c->s->traits.obstacle = "its inner loops have jumps that lanes cannot follow";
    append(c->open ? c->open : new_group(c, stmt->first, false), stmt);
}

static void add_uniform(struct cursor *c, struct stmt *stmt)
{
    c->open = NULL;
    append(c->block, stmt);
}

static struct cursor branch_of(const struct cursor *c, const struct token *at)
{
    return (struct cursor){c->s, new_stmt(STMT_BLOCK, at), c->mask, c->loop, NULL};
}

static void add_rare(struct cursor *c, const struct stmt *stmt)
{
    if (jumps_from((struct stmt *)stmt, STMT_BREAK) || jumps_from((struct stmt *)stmt, STMT_CONTINUE))
        c->s->traits.obstacle = "its inner loops have jumps that lanes cannot follow";
    append(new_group(c, stmt->first, true), clone_apart(stmt));
}

static struct stmt *at_edge(const struct cursor *c, const struct stmt *stmt)
{
    struct cursor edge = branch_of(c, stmt->first);
    add_rare(&edge, stmt);
    return edge.block;
}

static void strip(struct cursor *c, struct stmt *stmt);

static struct stmt *stripped(struct cursor branch, struct stmt *block)
{
    if (!block)
        return NULL;
    LIST_EACH(stmt, block->children)
        strip(&branch, *stmt);
    return branch.block;
}

static struct expr *truth_of(struct expr *test)
{
    return build_conversion(test, type_basic(TYPE_BOOL));
}

static struct symbol *new_varying(struct cursor *c, const char *name, struct expr *value)
{
    struct symbol *variable = new_variable(name, value->type, value->first);
    LIST_PUSH(c->s->uses, (struct use){.symbol = variable, .is_declared = true});
    add_straight(c, new_declaration(variable, value));
    return variable;
}

static struct symbol *new_mask(struct cursor *c, struct expr *test)
{
    return new_varying(c, "mask", truth_of(test));
}

static struct expr *in_any_lane(struct stripper *s, struct symbol *mask)
{
    struct vector_code code = code_in(s, NULL);
    struct symbol *const *parts = vectors_of(s, mask)->parts;
    struct expr *any = use(parts[0]);
    for (int part = 1; part < s->width / s->lanes; part++)
        any = vector_binary(&code, OP_BIT_OR, any, use(parts[part]));
    LIST_PUSH(s->shared_by_groups, (struct use){.symbol = mask});
    return vector_any(&code, any);
}

/* ---- Branches ---- */

static void strip_under_masks(struct cursor *c, struct stmt *stmt)
{
    struct symbol *then = new_mask(c, stmt->expr);
    struct symbol *masks[] = {then, stmt->otherwise ? new_mask(c, build_unary(OP_NOT, use(then))) : NULL};
    for (int i = 0; i < COUNT_OF(masks) && masks[i]; i++) {
        struct cursor branch = branch_of(c, stmt->first);
        branch.mask = masks[i];
        add_uniform(c, new_if(in_any_lane(c->s, masks[i]), stripped(branch, i ? stmt->otherwise : stmt->body), NULL));
    }
}

struct load_search {
    const struct stripper *s;
    bool found;
};

static bool find_uniform_load(struct expr *expr, void *context)
{
    struct load_search *search = context;
    search->found |= is_memory_place(expr) && type_is_scalar(expr->type) && is_lane_uniform(search->s, expr);
    return true;
}

/* A short branch becomes selections. A load that all lanes share is best made once it is known that some lane wants it.
 */
static bool needs_mask(const struct stripper *s, struct stmt *stmt)
{
    struct load_search search = {s, false};
    visit_stmt(stmt->body, &(struct visitor){.expr = find_uniform_load, .context = &search});
    visit_stmt(stmt->otherwise, &(struct visitor){.expr = find_uniform_load, .context = &search});
    return search.found || holds_loop(stmt);
}

/* The longer branch is taken for the usual one. */
static bool strip_edge_test(struct cursor *c, struct stmt *stmt)
{
    bool outcome = !stmt->otherwise || tree_size(stmt->body) >= tree_size(stmt->otherwise);
    struct expr *is_inside = in_all_lanes(c->s, stmt->expr, outcome);
    if (!is_inside || (is_harmless(stmt) && !holds_loop(stmt)))
        return false;
    struct stmt *edge = at_edge(c, stmt);
    add_uniform(c,
                new_if(is_inside, stripped(branch_of(c, stmt->first), outcome ? stmt->body : stmt->otherwise), edge));
    return true;
}

static void strip_branch(struct cursor *c, struct stmt *stmt)
{
    struct expr *test = stmt->expr;
    if (is_lane_uniform(c->s, test)) {
        struct stmt *then = stripped(branch_of(c, stmt->first), stmt->body);
        add_uniform(c, new_if(test, then, stripped(branch_of(c, stmt->first), stmt->otherwise)));
    } else if (strip_edge_test(c, stmt)) {
        return;
    } else if (!stmt->otherwise && test->kind == EXPR_BINARY && test->op == OP_AND &&
               in_all_lanes(c->s, test->operands.items[0], true) && !is_harmless(stmt)) {
        strip_branch(
            c, new_if(test->operands.items[0], flattened(new_if(test->operands.items[1], stmt->body, NULL)), NULL));
    } else if (needs_mask(c->s, stmt)) {
        strip_under_masks(c, stmt);
    } else {
        add_straight(c, stmt);
    }
}

/* ---- Loops ---- */

static struct inner_loop *enter_loop(struct cursor *inside, struct stmt *loop)
{
    struct inner_loop *inner = NEW(struct inner_loop, .block = new_stmt(STMT_BLOCK, loop->first),
                                   .uses = usage_of(loop), .stores = stores_to_memory(loop), .outer = inside->loop);
    inside->loop = inner;
    return inner;
}

static bool rises_by_one(const struct dimension *header)
{
    return header->step->kind == EXPR_INTEGER && header->step->integer == 1;
}

static void strip_common_loop(struct cursor *c, const struct dimension *header, struct stmt *body)
{
    struct cursor inside = branch_of(c, body->first);
    struct inner_loop *inner = enter_loop(&inside, dimension_as_loop(header, body));
    if (rises_by_one(header) && type_is_integer(header->index->type))
        inner->range = *header;
    append(inner->block, dimension_as_loop(header, stripped(inside, body)));
    add_uniform(c, inner->block);
}

/* A new index is not among the body's variables, and so counts as uniform. */
static void share_index(struct dimension *header, struct stmt *body)
{
    struct symbol *index = new_variable(header->index->name, header->index->type, body->first);
    rename_variable(body, header->index, index);
    header->index = index;
}

/* A window that moves with the lane, as in `for (j = i - r; j <= i + r; j++)`, is walked by a common offset. */
static void strip_window(struct cursor *c, const struct dimension *header, struct stmt *body)
{
    const struct token *at = body->first;
    const struct type *type = header->index->type;
    struct dimension in_first_lane = {header->index, linear_in_lane(c->s, header->first, 0),
                                      linear_in_lane(c->s, header->bound, 0), header->step, header->test};
    struct dimension offsets = {new_variable("offset", LONG_TYPE, at), build_long(0, at),
                                dimension_count(&in_first_lane), build_long(1, at), OP_LESS};
    struct expr *offset = build_conversion(fold(OP_MULTIPLY, use(offsets.index), clone_expr(header->step)), type);
    replace_in_stmt(body, use(header->index), build_binary(OP_ADD, clone_expr(header->first), offset));
    strip_common_loop(c, &offsets, body);
}

/* The turns that all lanes have in common run together; each lane runs its others alone. */
static void strip_triangle(struct cursor *c, const struct dimension *header, struct stmt *body, long first_slope,
                           long bound_slope)
{
    const struct token *at = body->first;
    int last = c->s->width - 1;
    struct expr *low = linear_in_lane(c->s, header->first, first_slope > 0 ? last : 0);
    struct expr *bound = fold(OP_ADD, linear_in_lane(c->s, header->bound, bound_slope < 0 ? last : 0),
                              build_long(header->test == OP_LESS_EQUAL, at));
    struct expr *high = build_extreme(OP_GREATER, clone_expr(low), bound);
    struct stmt *before = dimension_as_loop(header, clone_stmt(body));
    before->expr = build_both(before->expr, build_binary(OP_LESS, use(header->index), clone_expr(low)));
    struct dimension common = {header->index, low, high, header->step, OP_LESS}, after = *header;
    after.first = high;
    struct stmt *rest = dimension_as_loop(&after, clone_stmt(body));
    if (first_slope)
        add_rare(c, before);
    common.bound = build_conversion(clone_expr(high), header->index->type);
    share_index(&common, body);
    strip_common_loop(c, &common, body);
    if (bound_slope)
        add_rare(c, rest);
}

static bool strip_linear_loop(struct cursor *c, struct stmt *loop, struct dimension header)
{
    struct interior interior = {new_stmt(STMT_BLOCK, loop->first), NULL};
    assume_interior(c->s, &interior, new_expression(header.first = clone_expr(header.first)));
    assume_interior(c->s, &interior, new_expression(header.bound = clone_expr(header.bound)));
    long first_slope, bound_slope;
    if (interior.setup->children.count || !type_is_integer(header.index->type) || type_size(header.index->type) < 4 ||
        type_size(header.bound->type) != type_size(header.index->type) || header.step->kind != EXPR_INTEGER ||
        !is_linear(c->s, header.first, &first_slope) || !is_linear(c->s, header.bound, &bound_slope) ||
        (first_slope != bound_slope && !rises_by_one(&header)))
        return false;
    struct stmt *edge = interior.condition ? at_edge(c, loop) : NULL;
    struct cursor usual = branch_of(c, loop->first);
    if (first_slope == bound_slope)
        strip_window(&usual, &header, loop->body);
    else
        strip_triangle(&usual, &header, loop->body, first_slope, bound_slope);
    add_uniform(c, edge ? new_if(interior.condition, usual.block, edge) : usual.block);
    return true;
}

/* Whether the loop counts with an index of its own, by a step that all lanes share. A `break` may end it early. */
static bool read_counting(const struct stripper *s, struct stmt *loop, struct dimension *header)
{
    struct stmt bare = *loop;
    bare.body = new_stmt(STMT_EMPTY, loop->first);
    return !loop_read_header(&bare, header) && loop->children.items[0]->kind == STMT_DECLARATION &&
           !may_change(usage_of(loop->body), header->index) && is_lane_uniform(s, header->step);
}

/* The body of a loop that lanes leave one by one. Each turn ends by saying in which of them another follows. */
static struct stmt *strip_turn(struct cursor inside, struct stmt *body, struct expr *step, struct expr *test)
{
    struct symbol *goes_on = new_varying(&inside, "goes_on", truth_of(build_long(0, body->first)));
    struct stmt *turn = block_from(body, 0);
    append(turn, step ? new_expression(step) : NULL);
    append(turn, new_expression(build_assign(use(goes_on), truth_of(test))));
    remove_jumps(turn, STMT_BREAK);
    append(turn, new_expression(build_assign(use(inside.mask), use(goes_on))));
    return stripped(inside, turn);
}

/* The lanes that have not yet left a search are all at the same index. */
static void strip_search(struct cursor *c, struct dimension header, struct stmt *body)
{
    const struct token *at = body->first;
    struct cursor inside = branch_of(c, at);
    inside.mask = new_mask(c, build_long(1, at));
    share_index(&header, body);
    struct stmt *turns = dimension_as_loop(&header, body);
    struct inner_loop *inner = enter_loop(&inside, turns);
    turns->expr = build_both(in_any_lane(c->s, inside.mask), turns->expr);
    turns->body = strip_turn(inside, body, NULL, build_long(1, at));
    append(inner->block, turns);
    add_uniform(c, inner->block);
}

static void strip_varying_loop(struct cursor *c, struct stmt *loop)
{
    const struct token *at = loop->first;
    struct expr *test = loop->expr ? loop->expr : build_long(1, at);
    LIST_EACH(start, loop->children)
        add_straight(c, *start);
    struct cursor inside = branch_of(c, at);
    inside.mask = new_mask(c, loop->kind == STMT_DO ? build_long(1, at) : clone_expr(test));
    struct stmt bare = *loop, *turns = new_stmt(STMT_WHILE, at);
    bare.children = (stmt_list){0};
    struct inner_loop *inner = enter_loop(&inside, &bare);
    turns->expr = in_any_lane(c->s, inside.mask);
    turns->body = strip_turn(inside, loop->body, loop->step, test);
    append(inner->block, turns);
    add_uniform(c, inner->block);
}

static void strip_loop(struct cursor *c, struct stmt *loop)
{
    struct dimension header;
    bool counts = read_counting(c->s, loop, &header), breaks = jumps_from(loop->body, STMT_BREAK);
    if (!counts || !is_lane_uniform(c->s, header.first) || !is_lane_uniform(c->s, header.bound)) {
        if (!counts || breaks || !strip_linear_loop(c, loop, header))
            strip_varying_loop(c, loop);
    } else if (breaks) {
        strip_search(c, header, loop->body);
    } else {
        share_index(&header, loop->body);
        strip_common_loop(c, &header, loop->body);
    }
}

static bool strip_uniform_declaration(struct cursor *c, struct stmt *stmt)
{
    struct expr *value = stmt->initializer ? stmt->initializer->value : NULL;
    if (stmt->symbol->kind == SYMBOL_VARIABLE &&
        (!value || may_change(c->s->uses, stmt->symbol) || !is_lane_uniform(c->s, value)))
        return false;
    LIST_PUSH(c->s->uniform, stmt->symbol);
    if (c->open && !stores_to_memory(c->open))
        insert_before_last(c->block, stmt);
    else
        add_uniform(c, stmt);
    return true;
}

static void strip(struct cursor *c, struct stmt *stmt)
{
    if (stmt->kind == STMT_IF)
        strip_branch(c, stmt);
    else if (is_plain_loop(stmt))
        strip_loop(c, stmt);
    else if (stmt->kind != STMT_DECLARATION || !strip_uniform_declaration(c, stmt))
        add_straight(c, stmt);
}

struct expr *has_room(const struct dimension *row, struct symbol *next, int width)
{
    return build_binary(OP_GREATER_EQUAL, fold(OP_SUBTRACT, clone_expr(row->bound), use(next)),
                        build_long(width, next->token));
}

/* Each lane has an accumulator. They are merged by halves, and then lane by lane. */
static void reduce_in_lanes(struct stripper *s, const struct private_item *item, struct stmt *starts,
                            struct stmt *merges)
{
    const struct varying *varying = vectors_of(s, item->item->symbol);
    const struct type *type = type_unqualified(item->item->type);
    struct vector_code code = code_in(s, starts);
    int parts = s->width / s->lanes;
    for (int part = 0; part < parts && !s->traits.obstacle; part++) {
        struct expr *identity = build_conversion(reduction_identity(item->op, type, starts->first), type);
        append(starts, new_expression(build_assign(use(varying->parts[part]), vector_splat(&code, identity))));
    }
    struct stripper one = *s;
    struct symbol *pair[] = {new_variable("left", type, starts->first), new_variable("right", type, starts->first)};
    one.width = s->lanes;
    one.uses = usage_of(new_expression(build_binary(OP_COMMA, use(pair[0]), use(pair[1]))));
    LIST_EACH(used, one.uses)
        used->is_declared = true;
    for (int gap = 1; gap < parts; gap *= 2)
        for (int part = 0; part < parts; part += 2 * gap) {
            one.varying = (__typeof__(one.varying)){0};
            for (int side = 0; side < 2; side++)
                LIST_PUSH(one.varying, NEW(struct varying, pair[side], {varying->parts[part + side * gap]}));
            append(merges, widen_code(&one, reduction_merge(item, use(pair[0]), use(pair[1])), NULL));
        }
    s->traits.obstacle = one.traits.obstacle;
    for (int lane = 0; lane < s->lanes && !s->traits.obstacle; lane++)
        append(merges, reduction_merge(item, item->item, vector_lane(use(varying->parts[0]), lane, type)));
}

static struct strips strip_row(struct stripper s, struct stmt *body)
{
    const struct token *at = body->first;
    struct stmt *block = new_stmt(STMT_BLOCK, at), *loop = new_stmt(STMT_FOR, at);
    struct stmt *starts = new_stmt(STMT_BLOCK, at), *merges = new_stmt(STMT_BLOCK, at);
    body = clone_apart(body);
    s.uses = usage_of(body);
    LIST_EACH(item, s.reductions)
        reduce_in_lanes(&s, item, starts, merges);
    loop->body = stripped((struct cursor){.s = &s, .block = new_stmt(STMT_BLOCK, at)}, body);
    loop->expr = has_room(s.row, s.next, s.width);
    loop->step = build_update(OP_ADD, use(s.next), build_integer(s.width, INT_TYPE, at));
    finish_groups(&s);
    LIST_EACH(varying, s.varying)
        for (int part = 0; part < s.width / s.lanes; part++) {
            struct symbol *vector = (*varying)->parts[part];
            append(block, new_declaration(vector, vector_zeros(vector->type, at)));
        }
    append(block, starts);
    append(block, loop);
    append(block, merges);
    return (struct strips){new_if(clone_expr(loop->expr), block, NULL), loop, s.traits};
}

struct strips run_strips(const struct options *options, const struct dimension *row, struct symbol *next,
                         struct stmt *body, private_list reductions, struct strip_size size)
{
    struct stripper s = {.options = options, .row = row, .next = next, .reductions = reductions};
    s.register_bytes = size.is_wide ? WIDE_BYTES : VECTOR_BYTES;
    for (s.lanes = s.register_bytes / 4;; s.lanes /= 2) {
        s.width = size.vectors ? size.vectors * s.lanes : size.width;
        if (s.width > MOST_VECTORS * s.lanes)
            return (struct strips){.traits.obstacle = "a strip would not fit the registers"};
        struct strips strips = strip_row(s, body);
        if (!strips.traits.needs_fewer_lanes || strips.traits.obstacle)
            return strips;
    }
}
