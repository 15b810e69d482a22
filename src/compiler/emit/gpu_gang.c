/* gpu_gang.c: code that holds barriers.
 * Every thread of the block passes through all of it, so every barrier is reached by all, and none stands in a branch.
 * What a thread really executes is decided by its `ferry_skip`: zero while it takes part, else the number of the place
 * where it will take part again. Outside a fork only thread 0 takes part. Code without barriers is printed as it is, in
 * pieces guarded by that variable; a jump out of a piece sets it. A loop turns as long as any thread is still in it. */
#include "emit/printer.h"
#include "ir/private.h"
#include "ir/tree.h"

enum { IDLE = -1 };

struct gang_printer {
    struct stmt *root;
    bool in_fork;
    bool may_skip;      /* thread 0 may have a nonzero ferry_skip */
    bool needs_barrier; /* something has run since the last one */
    long break_to, continue_to;
    long places;     /* numbers handed out; those of labels are negative */
    stmt_list piece; /* waiting to be printed */
    long piece_number;
    bool piece_was_left;
    symbol_list passed_labels;
};

static long place_of(const struct symbol *label)
{
    return -2L - label->id;
}

struct label_search {
    const struct symbol *label;
    int labels, jumps;
};

static bool count_label(struct stmt *stmt, void *context)
{
    struct label_search *search = context;
    search->labels += stmt->kind == STMT_LABEL && stmt->symbol == search->label;
    search->jumps += stmt->kind == STMT_GOTO && stmt->symbol == search->label;
    return true;
}

static struct label_search search_label(stmt_list stmts, const struct symbol *label)
{
    struct label_search search = {.label = label};
    LIST_EACH(stmt, stmts)
        visit_stmt(*stmt, &(struct visitor){.stmt = count_label, .context = &search});
    return search;
}

bool print_gang_jump(struct printer *printer, const struct stmt *jump)
{
    struct gang_printer *gang = printer->gang;
    long place = jump->kind == STMT_BREAK ? gang->break_to : gang->continue_to;
    if (jump->kind == STMT_GOTO) {
        if (search_label(gang->piece, jump->symbol).labels)
            return false;
        if (symbols_include(gang->passed_labels, jump->symbol))
            note_obstacle(printer, jump->first, "a jump back over a parallel construct");
        place = place_of(jump->symbol);
    } else if (printer->loops || (jump->kind == STMT_BREAK && printer->switches)) {
        return false;
    }
    put_line(printer, "{ ferry_skip = $d; goto ferry_piece$d; }", place, gang->piece_number);
    gang->piece_was_left = gang->may_skip = true;
    return true;
}

static bool note_label(struct stmt *stmt, void *context)
{
    if (stmt->kind == STMT_LABEL)
        LIST_PUSH(((struct gang_printer *)context)->passed_labels, stmt->symbol);
    return true;
}

static void flush(struct printer *printer, struct gang_printer *gang)
{
    if (!gang->piece.count)
        return;
    gang->piece_number = ++gang->places;
    gang->piece_was_left = false;
    printer->gang = gang;
    put_open(printer, "if (!ferry_skip)");
    LIST_EACH(stmt, gang->piece) {
        print_stmt(printer, *stmt);
        visit_stmt(*stmt, &(struct visitor){.stmt = note_label, .context = gang});
    }
    if (gang->piece_was_left)
        put_line(printer, "ferry_piece$d:;", gang->piece_number);
    put_close(printer);
    printer->gang = NULL;
    gang->piece = (stmt_list){0};
    gang->needs_barrier = true;
}

static void resume_at(struct printer *printer, struct gang_printer *gang, long place)
{
    flush(printer, gang);
    put_line(printer, "if (ferry_skip == $d) ferry_skip = 0;", place);
}

static void skip_unless(struct printer *printer, struct gang_printer *gang, const struct expr *condition, long place)
{
    flush(printer, gang);
    if (condition)
        put_line(printer, "if (!ferry_skip && !$C) ferry_skip = $d;", condition, place);
    gang->may_skip = gang->needs_barrier = true;
}

static void barrier(struct printer *printer, struct gang_printer *gang)
{
    flush(printer, gang);
    if (gang->needs_barrier)
        put_line(printer, "ferry_barrier();");
    gang->needs_barrier = false;
}

static bool find_block_wide(struct stmt *stmt, void *found)
{
    bool is_fork = is_construct(stmt, CONSTRUCT_FORK);
    *(bool *)found |= (is_fork && stmt->construct->forks) || is_construct(stmt, CONSTRUCT_BARRIER) ||
                      is_construct(stmt, CONSTRUCT_COMBINE);
    return !is_fork;
}

static bool is_block_wide(struct stmt *stmt)
{
    bool found = false;
    visit_stmt(stmt, &(struct visitor){.stmt = find_block_wide, .context = &found});
    return found;
}

static void print_wide(struct printer *printer, struct gang_printer *gang, struct stmt *stmt);

static void print_if(struct printer *printer, struct gang_printer *gang, struct stmt *stmt)
{
    long otherwise = ++gang->places, end = ++gang->places;
    skip_unless(printer, gang, stmt->expr, otherwise);
    print_wide(printer, gang, stmt->body);
    if (stmt->otherwise) {
        flush(printer, gang);
        put_line(printer, "if (!ferry_skip) ferry_skip = $d;", end);
    }
    resume_at(printer, gang, otherwise);
    if (stmt->otherwise) {
        print_wide(printer, gang, stmt->otherwise);
        resume_at(printer, gang, end);
    }
}

static void print_loop(struct printer *printer, struct gang_printer *gang, struct stmt *stmt)
{
    long outer_break = gang->break_to, outer_continue = gang->continue_to;
    LIST_EACH(start, stmt->children)
        print_wide(printer, gang, *start);
    flush(printer, gang);
    gang->break_to = ++gang->places;
    gang->continue_to = ++gang->places;
    /* Without this, PoCL's compiler recurses without end on one such loop inside another. */
    if (printer->language == LANGUAGE_OPENCL && outer_break)
        put_line(printer, "ferry_barrier();");
    put_open(printer, "for (;;)");
    skip_unless(printer, gang, stmt->kind == STMT_DO ? NULL : stmt->expr, gang->break_to);
    put_line(printer, "if (!FERRY_ANY(!ferry_skip)) break;");
    gang->may_skip = gang->needs_barrier = false;
    print_wide(printer, gang, stmt->body);
    resume_at(printer, gang, gang->continue_to);
    if (stmt->step)
        print_wide(printer, gang, new_expression(stmt->step));
    skip_unless(printer, gang, stmt->kind == STMT_DO ? stmt->expr : NULL, gang->break_to);
    put_close(printer);
    resume_at(printer, gang, gang->break_to);
    gang->break_to = outer_break;
    gang->continue_to = outer_continue;
}

static void print_fork(struct printer *printer, struct gang_printer *gang, struct stmt *stmt)
{
    const struct expr *request = stmt->construct->value;
    flush(printer, gang);
    bool may_skip = gang->may_skip;
    long number = ++gang->places;
    put_open(printer, "");
    put_line(printer, "int ferry_outer$d = ferry_skip;", number);
    if (request || may_skip) {
        put_line(printer, "FERRY_BROADCAST(ferry.threads, ferry_skip ? 0 : ferry_team_size($E));",
                 request ? request : build_long(0, stmt->first));
    } else {
        barrier(printer, gang);
        put_line(printer, "ferry.threads = FERRY_BLOCK_THREADS;");
    }
    put_line(printer, "ferry.thread = FERRY_THREAD, ferry.level = 1;");
    put_line(printer, "ferry_skip = ferry.thread < ferry.threads ? 0 : $d;", (long)IDLE);
    gang->in_fork = true;
    print_wide(printer, gang, stmt->body);
    flush(printer, gang);
    put_line(printer, "ferry.thread = ferry.level = 0, ferry.threads = 1, ferry_skip = ferry_outer$d;", number);
    put_close(printer);
    gang->in_fork = false;
    gang->may_skip = may_skip;
    gang->needs_barrier = true;
    if (stmt != gang->root)
        barrier(printer, gang);
}

/* A tree over the block for plain numbers; else the threads take turns. */
static void print_combine(struct printer *printer, struct gang_printer *gang, struct stmt *stmt)
{
    const struct construct *combine = stmt->construct;
    flush(printer, gang);
    if (!combine->operands.count) {
        put_open(printer, "for (int ferry_turn = 0; ferry_turn < FERRY_BLOCK_THREADS; ferry_turn++)");
        put_open(printer, "if (!ferry_skip && ferry.thread == ferry_turn)");
        print_stmt(printer, stmt->body);
        put_close(printer);
        put_line(printer, "ferry_barrier();");
        put_close(printer);
        return;
    }
    struct expr *original = combine->operands.items[0], *own = combine->operands.items[1];
    const struct type *type = type_promoted(own->type);
    struct expr *left = build_external("ferry_left", type, stmt->first),
                *right = build_external("ferry_right", type, stmt->first);
    put_open(printer, "");
    put_line(printer, "$T ferry_left = ferry_skip ? $E : $E, ferry_right;", type,
             reduction_identity(combine->op, own->type, stmt->first), own);
    put_line(printer, "FERRY_REDUCE($T, $E);", type, reduction_apply(combine->op, left, right));
    put_line(printer, "if (!ferry_skip && !ferry.thread) $E;",
             build_assign(original, reduction_apply(combine->op, clone_expr(original), clone_expr(left))));
    put_close(printer);
    gang->needs_barrier = true;
}

static void print_wide_construct(struct printer *printer, struct gang_printer *gang, struct stmt *stmt)
{
    const struct construct *construct = stmt->construct;
    if (construct->gpu_obstacle)
        note_obstacle(printer, stmt->first, construct->gpu_obstacle);
    if (construct->kind == CONSTRUCT_FORK) {
        print_fork(printer, gang, stmt);
    } else if (construct->kind == CONSTRUCT_BARRIER) {
        gang->needs_barrier = true;
        barrier(printer, gang);
    } else if (construct->kind == CONSTRUCT_COMBINE) {
        print_combine(printer, gang, stmt);
    } else if (construct->kind == CONSTRUCT_CRITICAL || (construct->kind == CONSTRUCT_SINGLE && gang->in_fork)) {
        note_obstacle(printer, stmt->first, "a parallel construct inside 'critical' or 'single'");
    } else {
        print_wide(printer, gang, stmt->body);
    }
}

static bool find_entered_label(struct stmt *stmt, void *context)
{
    struct printer *printer = context;
    struct gang_printer *gang = printer->gang;
    if (stmt->kind == STMT_LABEL && search_label((stmt_list){&gang->root, 1, 1}, stmt->symbol).jumps >
                                        search_label(gang->piece, stmt->symbol).jumps)
        note_obstacle(printer, stmt->first, "a jump into a block, past a parallel construct,");
    return true;
}

static void print_wide(struct printer *printer, struct gang_printer *gang, struct stmt *stmt)
{
    printer->at = stmt->first;
    if (stmt->kind == STMT_BLOCK) {
        LIST_EACH(child, stmt->children)
            print_wide(printer, gang, *child);
    } else if (stmt->kind == STMT_LABEL) {
        resume_at(printer, gang, place_of(stmt->symbol));
        LIST_PUSH(gang->passed_labels, stmt->symbol);
        print_wide(printer, gang, stmt->body);
    } else if (!is_block_wide(stmt)) {
        if (stmt->kind != STMT_EMPTY && (stmt->kind != STMT_DECLARATION || stmt->initializer))
            LIST_PUSH(gang->piece, stmt);
        printer->gang = gang;
        visit_stmt(stmt, &(struct visitor){.stmt = find_entered_label, .context = printer});
        printer->gang = NULL;
    } else if (stmt->kind == STMT_IF) {
        print_if(printer, gang, stmt);
    } else if (stmt->kind == STMT_FOR || stmt->kind == STMT_WHILE || stmt->kind == STMT_DO) {
        print_loop(printer, gang, stmt);
    } else if (stmt->kind == STMT_CONSTRUCT) {
        print_wide_construct(printer, gang, stmt);
    } else {
        note_obstacle(printer, stmt->first, "a parallel construct inside a switch or an expression");
    }
}

void print_gang_code(struct printer *printer, struct stmt *body)
{
    struct gang_printer gang = {.root = sole_statement(body)};
    put_line(printer, "FERRY_PER_THREAD int ferry_skip = FERRY_THREAD ? $d : 0;", (long)IDLE);
    print_wide(printer, &gang, body);
    flush(printer, &gang);
}
