/* jumps.c: goto elimination, for jumps that lead forward and out of statements. What a jump skips moves into the other
 * branch; where that is not enough, a flag tells.
 *
 *     if (c) goto out;  for (...) { if (d) goto out; A; }  B;  out:
 * becomes
 *     if (!c) { left = 0;  for (...) { if (d) { left = 1; break; } A; }  if (!left) B; }
 *
 * Jumps that lead backward, into a statement, or out of a construct or a statement expression stay. */
#include "ir/symbol_map.h"
#include "ir/tree.h"
#include "normalise/body.h"
#include "normalise/normalise.h"

/* Compilers limit how deep braces nest. More jumps than this become `break`s from a loop that runs once. */
enum { MOST_NESTED_JUMPS = 40 };

struct exit {
    const struct symbol *label;
    struct symbol *flag; /* made on need */
};

struct census {
    const struct symbol *label;
    int jumps;
    bool has_obstacle;
};

static bool is_jump_to(const struct stmt *stmt, const struct symbol *label)
{
    return stmt->kind == STMT_GOTO && stmt->symbol == label;
}

static bool count_jump(struct stmt *stmt, void *context)
{
    struct census *census = context;
    census->jumps += is_jump_to(stmt, census->label);
    return true;
}

static int jumps_in(struct stmt *stmt, const struct symbol *label)
{
    struct census census = {.label = label};
    visit_stmt(stmt, &(struct visitor){.stmt = count_jump, .context = &census});
    return census.jumps;
}

static struct stmt *as_block(struct stmt *stmt, const struct token *at)
{
    if (stmt && stmt->kind == STMT_BLOCK)
        return stmt;
    struct stmt *block = new_stmt(STMT_BLOCK, stmt ? stmt->first : at);
    append(block, stmt);
    return block;
}

static bool always_jumps(const struct stmt *stmt, const struct symbol *label)
{
    if (stmt && stmt->kind == STMT_IF)
        return always_jumps(stmt->body, label) && always_jumps(stmt->otherwise, label);
    if (stmt && stmt->kind == STMT_BLOCK)
        return stmt->children.count && always_jumps(stmt->children.items[stmt->children.count - 1], label);
    return stmt && is_jump_to(stmt, label);
}

static struct expr *flag_of(struct exit *exit, const struct token *at)
{
    if (!exit->flag)
        exit->flag = new_variable("left", INT_TYPE, at);
    return use(exit->flag);
}

static struct stmt *raising_flag(struct exit *exit, const struct token *at)
{
    return new_expression(build_assign(flag_of(exit, at), build_integer(1, INT_TYPE, at)));
}

static bool catches_break(const struct stmt *stmt)
{
    return is_plain_loop(stmt) || stmt->kind == STMT_SWITCH;
}

/* For a statement inside a loop or a switch: each jump leaves that, with the flag raised. */
static void break_out(struct stmt *stmt, void *context)
{
    struct exit *exit = context;
    const struct token *at = stmt->first;
    bool passes_on = catches_break(stmt) && jumps_in(stmt, exit->label);
    each_substatement(stmt, break_out, exit);
    if (!passes_on && !is_jump_to(stmt, exit->label))
        return;
    struct stmt *block = new_stmt(STMT_BLOCK, at), *leave = new_stmt(STMT_BREAK, at);
    append(block, passes_on ? moved(stmt) : raising_flag(exit, at));
    append(block, passes_on ? new_if(flag_of(exit, at), leave, NULL) : leave);
    *stmt = *block;
}

static void skip_to_end(struct exit *exit, struct stmt *block, bool tells);

static void skip_in_branches(struct exit *exit, struct stmt *branch, bool tells)
{
    skip_to_end(exit, branch->body = as_block(branch->body, branch->first), tells);
    skip_to_end(exit, branch->otherwise = as_block(branch->otherwise, branch->first), tells);
    if (!branch->otherwise->children.count)
        branch->otherwise = NULL;
    else if (!branch->body->children.count)
        *branch = *new_if(build_unary(OP_NOT, branch->expr), branch->otherwise, NULL);
}

/* Makes each jump in the block end it. If `tells`, code after the block needs the flag. */
static void skip_to_end(struct exit *exit, struct stmt *block, bool tells)
{
    int position = 0;
    while (position < block->children.count && !jumps_in(block->children.items[position], exit->label))
        position++;
    if (position == block->children.count)
        return;
    struct stmt *stmt = block->children.items[position], *rest = block_from(block, position + 1);
    const struct token *at = stmt->first;
    block->children.count = position + 1;
    if (stmt->kind == STMT_GOTO) {
        block->children.count--;
        append(block, tells ? raising_flag(exit, at) : NULL);
        return;
    }
    struct stmt **onward = stmt->kind != STMT_IF                        ? NULL
                           : always_jumps(stmt->body, exit->label)      ? &stmt->otherwise
                           : always_jumps(stmt->otherwise, exit->label) ? &stmt->body
                                                                        : NULL;
    if (onward || stmt->kind == STMT_BLOCK) {
        struct stmt *home = onward ? *onward = as_block(*onward, at) : stmt;
        LIST_EACH(later, rest->children)
            append(home, *later);
        rest->children.count = 0;
    }
    bool is_followed = rest->children.count > 0;
    if (stmt->kind == STMT_BLOCK)
        skip_to_end(exit, stmt, tells);
    else if (stmt->kind == STMT_IF)
        skip_in_branches(exit, stmt, tells || is_followed);
    else
        break_out(stmt->body, exit);
    if (is_followed) {
        skip_to_end(exit, rest, tells);
        append(block, new_if(build_unary(OP_NOT, flag_of(exit, at)), rest, NULL));
    }
}

static bool find_jump_in_expr(struct expr *expr, void *context)
{
    struct census *census = context;
    census->has_obstacle |= expr->kind == EXPR_BLOCK && jumps_in(expr->block, census->label);
    return expr->kind != EXPR_BLOCK;
}

static bool find_case(struct stmt *stmt, void *found)
{
    *(bool *)found |= stmt->kind == STMT_CASE || stmt->kind == STMT_DEFAULT;
    return stmt->kind != STMT_SWITCH;
}

bool has_entries(struct stmt *stmt)
{
    bool found = holds_statement(stmt, STMT_LABEL);
    visit_stmt(stmt, &(struct visitor){.stmt = find_case, .context = &found});
    return found;
}

static bool take_census(struct stmt *stmt, void *context)
{
    struct census *census = context;
    census->has_obstacle |= stmt->kind == STMT_CONSTRUCT && jumps_in(stmt, census->label);
    return count_jump(stmt, census);
}

/* The skipped code will stand in a block. Variables that it declares for the code after the label go before it. */
static bool declare_ahead(struct stmt *skipped, struct stmt *later, struct stmt *ahead)
{
    stmt_list needed = {0};
    LIST_EACH(child, skipped->children) {
        const struct stmt *stmt = *child;
        if (stmt->kind != STMT_DECLARATION || stmt->symbol->has_static_storage || !stmt_mentions(later, stmt->symbol))
            continue;
        if (stmt->initializer && (!type_is_scalar(stmt->symbol->type) || !stmt->initializer->value ||
                                  (stmt->symbol->type->qualifiers & QUALIFIER_CONST)))
            return false;
        LIST_PUSH(needed, *child);
    }
    LIST_EACH(entry, needed) {
        struct stmt *stmt = *entry;
        append(ahead, new_declaration(stmt->symbol, NULL));
        *stmt = stmt->initializer ? *new_expression(build_assign(use(stmt->symbol), stmt->initializer->value))
                                  : *new_stmt(STMT_EMPTY, stmt->first);
    }
    return true;
}

static struct stmt *running_once(struct stmt *body)
{
    struct stmt *loop = new_stmt(STMT_DO, body->first);
    loop->body = body;
    loop->expr = build_integer(0, INT_TYPE, body->first);
    return loop;
}

/* `done` is what precedes the label in its block, and `later` what follows. False if the label must stay. */
static bool remove_jumps_to(const struct symbol *label, int jumps, struct stmt *done, struct stmt *later)
{
    struct census census = {.label = label};
    int first = done->children.count;
    while (first > 0 && census.jumps < jumps && !census.has_obstacle) {
        struct stmt *stmt = done->children.items[--first];
        visit_stmt(stmt, &(struct visitor){take_census, find_jump_in_expr, &census});
        census.has_obstacle |= has_entries(stmt);
    }
    struct stmt *skipped = block_from(done, first), *ahead = new_stmt(STMT_BLOCK, done->first);
    if (census.jumps < jumps || census.has_obstacle || !declare_ahead(skipped, later, ahead))
        return false;
    struct exit exit = {.label = label};
    if (jumps > MOST_NESTED_JUMPS && !jumps_from(skipped, STMT_BREAK) && !jumps_from(skipped, STMT_CONTINUE)) {
        break_out(skipped, &exit);
        skipped = as_block(running_once(skipped), NULL);
    } else {
        skip_to_end(&exit, skipped, false);
    }
    if (exit.flag)
        append(ahead, new_declaration(exit.flag, build_integer(0, INT_TYPE, exit.flag->token)));
    done->children.count = first;
    LIST_EACH(stmt, ahead->children)
        append(done, *stmt);
    LIST_EACH(stmt, skipped->children)
        append(done, *stmt);
    return true;
}

static bool tally_jump(struct stmt *stmt, void *tallies)
{
    if (stmt->kind != STMT_GOTO)
        return true;
    if (!symbol_map_find(tallies, stmt->symbol))
        symbol_map_set(tallies, stmt->symbol, NEW(int, 0));
    ++*(int *)symbol_map_find(tallies, stmt->symbol);
    return true;
}

static bool find_label_address(struct expr *expr, void *found)
{
    for (const struct token *token = expr->first; expr->kind == EXPR_VERBATIM && token <= expr->last; token++)
        *(bool *)found |= token_is(token, "&&") || token_is(token, "goto");
    return true;
}

static bool holds_own_label(const struct stmt *block)
{
    LIST_EACH(child, block->children)
        if ((*child)->kind == STMT_LABEL)
            return true;
    return false;
}

/* Inner blocks come first, so that their labels are gone when a jump passes over them. */
static void remove_labels(struct stmt *block, void *tallies)
{
    each_substatement(block, remove_labels, tallies);
    if (block->kind != STMT_BLOCK || !holds_own_label(block))
        return;
    stmt_list parts = {0};
    LIST_EACH(child, block->children) {
        struct stmt *stmt = *child;
        while (stmt->kind == STMT_LABEL) {
            struct stmt *labelled = stmt->body;
            stmt->body = new_stmt(STMT_EMPTY, stmt->first);
            LIST_PUSH(parts, stmt);
            stmt = labelled;
        }
        if (stmt->kind != STMT_EMPTY)
            LIST_PUSH(parts, stmt);
    }
    block->children = (stmt_list){0};
    for (int i = 0; i < parts.count; i++) {
        struct stmt *stmt = parts.items[i];
        struct stmt later = {.kind = STMT_BLOCK, .children = {parts.items + i + 1, parts.count - i - 1, 0}};
        const int *jumps = stmt->kind == STMT_LABEL ? symbol_map_find(tallies, stmt->symbol) : NULL;
        if (stmt->kind != STMT_LABEL || (jumps && !remove_jumps_to(stmt->symbol, *jumps, block, &later)))
            append(block, stmt);
    }
}

void remove_forward_jumps(struct stmt *body)
{
    symbol_map tallies = {0};
    bool has_computed_jump = false;
    visit_stmt(body, &(struct visitor){.expr = find_label_address, .context = &has_computed_jump});
    visit_stmt(body, &(struct visitor){.stmt = tally_jump, .context = &tallies});
    if (!has_computed_jump)
        remove_labels(body, &tallies);
}

struct leaving {
    struct symbol *result, *label;
};

static bool jump_to_end(struct stmt *stmt, void *context)
{
    const struct leaving *leaving = context;
    if (stmt->kind != STMT_RETURN)
        return true;
    struct stmt *block = new_stmt(STMT_BLOCK, stmt->first), *jump = new_stmt(STMT_GOTO, stmt->first);
    jump->symbol = leaving->label;
    if (stmt->expr)
        append(block, new_expression(leaving->result ? build_assign(use(leaving->result), stmt->expr) : stmt->expr));
    append(block, jump);
    *stmt = *block;
    return true;
}

void remove_returns(struct stmt *block, struct symbol *result)
{
    struct stmt *end = new_stmt(STMT_LABEL, block->last);
    end->symbol = symbol_create(SYMBOL_LABEL, "returned", NULL, block->last);
    end->body = new_stmt(STMT_EMPTY, block->last);
    visit_stmt(block, &(struct visitor){.stmt = jump_to_end, .context = &(struct leaving){result, end->symbol}});
    append(block, end);
    remove_forward_jumps(block);
}

void structure_jumps(struct body *body)
{
    lower_switches(body->tree);
    remove_forward_jumps(body->tree);
}
