/* statements.c: C++'s statements in C, with a call of each destructor on every way out of its scope. */
#include "dialects/cxx/lowering.h"

#include <string.h>

#define RESULT "result" HIDDEN_SUFFIX

static void put(struct frame *frame, const char *text)
{
    put_line_marker(frame->unit, frame->out);
    text_format(frame->out, "%s\n", text);
}

/* ---- Full expressions ---- */

static const char *take_temporaries(struct frame *frame)
{
    if (frame->keeps_form) /* they go before the directive */
        return "";
    const char *declarations = text_string(&frame->temporaries);
    frame->temporaries = (struct text){0};
    frame->keeps_temporaries = false;
    return declarations;
}

static const char *take_destructors(struct frame *frame)
{
    struct text calls = {0};
    while (frame->pending.count)
        text_format(&calls, " %s;", frame->pending.items[--frame->pending.count].call);
    return text_string(&calls);
}

void put_expression(struct frame *frame, const char *text)
{
    bool is_scoped = frame->temporaries.length && !frame->keeps_temporaries && !frame->keeps_form;
    const char *before = take_temporaries(frame);
    put(frame, arena_format(is_scoped ? "{ %s%s;%s }" : "%s%s;%s", before, bare(text), take_destructors(frame)));
}

/* Ends a full expression in a place where no statement can stand. `type` is null if its value is not used. */
static const char *enclosed(struct frame *frame, const char *type, const char *text)
{
    const char *before = take_temporaries(frame), *after = take_destructors(frame);
    if (*after && type)
        return arena_format("({ %s__typeof__(%s) " RESULT "0 = %s;%s " RESULT "0; })", before, type, text, after);
    return *before ? arena_format("({ %s%s;%s })", before, text, after) : text;
}

/* The temporaries are put around the bound alone, so that a loop's test keeps its form. */
static const char *lower_full_test(struct frame *frame, struct node *test)
{
    test = unwrapped(test);
    const char *op = text_of(test, "op");
    if (!node_is(test, "BinaryOperator") || !strchr("<>!", *op) || op[0] == op[1] || has_effects(child(test, 0)))
        return enclosed(frame, "_Bool", lower_test(frame, test));
    const char *left =
        enclosed(frame, c_type_name(frame, type_of(child(test, 0))), lower_operand(frame, child(test, 0)));
    return arena_format(
        "%s %s %s", left, op,
        enclosed(frame, c_type_name(frame, type_of(child(test, 1))), lower_operand(frame, child(test, 1))));
}

void put_cleanups(struct frame *frame, int depth, const struct node *spared)
{
    for (int i = frame->scope.count - 1; i >= depth; i--)
        if (!spared || frame->scope.items[i].variable != spared)
            put(frame, arena_format("%s;", frame->scope.items[i].call));
}

static void close_scope(struct frame *frame, int depth)
{
    put_cleanups(frame, depth, NULL);
    frame->scope.count = depth;
    text_add(frame->out, "}\n");
}

void lower_block(struct frame *frame, struct node *stmt)
{
    int depth = frame->scope.count;
    put(frame, "{");
    if (node_is(stmt, "CompoundStmt"))
        LIST_EACH(part, stmt->children)
            lower_statement(frame, *part);
    else
        lower_statement(frame, stmt);
    close_scope(frame, depth);
}

const char *lower_statement_expression(struct frame *frame, struct node *expr)
{
    struct text text = {0};
    struct frame inner = *frame;
    const struct node *block = child(expr, 0);
    bool has_value = strcmp(text_of(type_of(expr), "name"), "void") != 0;
    inner.out = &text;
    inner.temporaries = (struct text){0};
    inner.pending = (cleanup_list){0};
    inner.keeps_form = false;
    inner.conditions = inner.sequences = 0;
    for (int i = 0; i < block->children.count - has_value; i++)
        lower_statement(&inner, child(block, i));
    if (inner.scope.count > frame->scope.count || is_built_in_place(type_of(expr)))
        return refuse_cxx(frame->unit, "a statement expression with destructors is not supported in device code");
    if (has_value)
        put(&inner, arena_format("%s;", enclosed(&inner, c_type_name(frame, type_of(expr)),
                                                 lower_value(&inner, child(block, block->children.count - 1)))));
    return arena_format("({\n%s%s})", text_string(&text), has_value ? "" : "(void)0; ");
}

/* ---- Declarations ---- */

/* An array keeps the length that it was declared with. */
static void name_extents(struct frame *frame, const struct node *type)
{
    for (; type; type = link_of(type, "of")) {
        if (!node_is(type, "VariableArray") || meaning_of(frame, number_of(type, "extent")))
            continue;
        const char *name = generated_name(frame->unit, "length");
        put(frame,
            arena_format("const long %s = %s;", name, enclosed(frame, "long", lower_value(frame, child(type, 0)))));
        give_meaning(frame, number_of(type, "extent"), name);
    }
}

static const char *name_variable(struct frame *frame, struct node *variable)
{
    const char *name = plain_name(variable);
    /* The variables that hold a tuple's bindings, and those of a loop over a range, have no scope of their own. */
    if (!strncmp(name, "__", 2))
        name = generated_name(frame->unit, name);
    give_meaning(frame, variable->id, is_reference(type_of(variable)) ? dereferenced(name) : name);
    return name;
}

static const char *alignment_of(const struct node *variable)
{
    long alignment = number_of(variable, "aligned");
    return alignment ? arena_format(" __attribute__((aligned(%ld)))", alignment) : "";
}

static const char *lower_scalar_initializer(struct frame *frame, const struct node *variable)
{
    return is_reference(type_of(variable)) ? addressed(lower_place(frame, child(variable, 0)))
                                           : lower_operand(frame, child(variable, 0));
}

static void declare_object(struct frame *frame, struct node *variable)
{
    struct node *type = type_of(variable), *value = variable->children.count ? unwrapped(child(variable, 0)) : NULL;
    const char *name = name_variable(frame, variable), *alignment = alignment_of(variable);
    const char *initializer = !value                 ? NULL
                              : is_scalar_type(type) ? lower_scalar_initializer(frame, variable)
                                                     : plain_initializer(frame, type, value);
    if (initializer) {
        const char *before = take_temporaries(frame);
        const char *declaration =
            link_of(value, "callee") || (record_of(type) && link_of(record_of(type), "destructor"))
                ? writable_declaration_of(frame, type, name)
                : declaration_of(frame, type, name);
        put(frame,
            arena_format("%s%s%s = %s;%s", before, declaration, alignment, initializer, take_destructors(frame)));
        return;
    }
    put(frame, arena_format("%s%s;", writable_declaration_of(frame, type, name), alignment));
    const char *steps = value ? initialise_at(frame, name, type, value) : NOTHING;
    if (strcmp(steps, NOTHING) != 0)
        put_expression(frame, steps);
}

static void declare_variable(struct frame *frame, struct node *variable)
{
    struct node *type = type_of(variable);
    move_to(frame->unit, variable);
    name_extents(frame, type);
    if (number_of(variable, "is_result") && is_built_in_place(type)) {
        give_meaning(frame, variable->id, dereferenced(RESULT));
        put_expression(frame, initialise_at(frame, dereferenced(RESULT), type, child(variable, 0)));
    } else {
        declare_object(frame, variable);
    }
    const char *end = is_reference(type) ? NULL : destroy_at(frame, meaning_of(frame, variable->id), type);
    if (end)
        LIST_PUSH(frame->scope, (struct cleanup){end, variable});
}

/* ---- Control ---- */

static bool is_given(const struct node *part)
{
    return !node_is(part, "none");
}

/* Returns the depth to close; or -1 if the statement declares nothing ahead of its test. */
static int open_header(struct frame *frame, const struct node *stmt)
{
    if (!is_given(child(stmt, 0)) && !is_given(child(stmt, 1)))
        return -1;
    int depth = frame->scope.count;
    put(frame, "{");
    lower_statement(frame, child(stmt, 0));
    lower_statement(frame, child(stmt, 1));
    return depth;
}

static void lower_if(struct frame *frame, struct node *stmt)
{
    struct node *test = unwrapped(child(stmt, 2));
    if (node_is(test, "mark")) {
        lower_marked_statement(frame, test, child(stmt, 4));
        return;
    }
    int depth = open_header(frame, stmt);
    /* A branch that `if constexpr` discards may not have been instantiated. */
    if (number_of(stmt, "constexpr")) {
        lower_block(frame, child(stmt, strcmp(text_of(test, "value"), "0") ? 3 : 4));
    } else {
        put(frame, arena_format("if (%s)", lower_full_test(frame, test)));
        lower_block(frame, child(stmt, 3));
        if (is_given(child(stmt, 4))) {
            text_add(frame->out, "else\n");
            lower_block(frame, child(stmt, 4));
        }
    }
    if (depth >= 0)
        close_scope(frame, depth);
}

static void lower_switch(struct frame *frame, struct node *stmt)
{
    int depth = open_header(frame, stmt), outer = frame->break_depth;
    struct node *value = child(stmt, 2);
    put(frame,
        arena_format("switch (%s)", enclosed(frame, c_type_name(frame, type_of(value)), lower_value(frame, value))));
    frame->break_depth = frame->scope.count;
    lower_block(frame, child(stmt, 3));
    frame->break_depth = outer;
    if (depth >= 0)
        close_scope(frame, depth);
}

/* `first` is a declaration that each turn starts with, and `test` what follows it; either may be null. */
static void lower_loop_body(struct frame *frame, struct node *first, struct node *test, struct node *body)
{
    int breaks = frame->break_depth, continues = frame->continue_depth, depth = frame->scope.count;
    frame->break_depth = frame->continue_depth = depth;
    if (first) {
        put(frame, "{");
        lower_statement(frame, first);
    }
    if (test) {
        put(frame, arena_format("if (!(%s)) {", lower_full_test(frame, test)));
        put_cleanups(frame, depth, NULL);
        put(frame, "break; }");
    }
    lower_block(frame, body);
    if (first)
        close_scope(frame, depth);
    frame->break_depth = breaks;
    frame->continue_depth = continues;
}

/* The first clause of a `for`; or null if it needs statements. */
static const char *lower_start(struct frame *frame, struct node *start)
{
    if (!node_is(start, "DeclStmt"))
        return is_given(start) ? enclosed(frame, NULL, bare(lower_effect(frame, start))) : "";
    struct text text = {0};
    LIST_EACH(variable, start->children)
        if (!node_is(*variable, "variable") || !(*variable)->children.count || !is_scalar_type(type_of(*variable)) ||
            is_reference(type_of(*variable)) || type_of(*variable) != type_of(child(start, 0)) ||
            (start->children.count > 1 && !node_is(type_of(*variable), "Builtin")))
            return NULL;
    LIST_EACH(variable, start->children) {
        const char *name = name_variable(frame, *variable);
        const char *value =
            enclosed(frame, c_type_name(frame, type_of(*variable)), lower_scalar_initializer(frame, *variable));
        text_format(&text, "%s = %s",
                    text.length ? arena_format(", %s", name) : declaration_of(frame, type_of(*variable), name), value);
    }
    return text_string(&text);
}

static void put_loop(struct frame *frame, const char *start, struct node *test, struct node *step)
{
    const char *test_text = test && is_given(test) ? lower_full_test(frame, test) : "";
    const char *step_text = is_given(step) ? enclosed(frame, NULL, bare(lower_effect(frame, step))) : "";
    put(frame, *start || *step_text || !*test_text ? arena_format("for (%s; %s; %s)", start, test_text, step_text)
                                                   : arena_format("while (%s)", test_text));
}

/* children: the start, a declaration for the test, the test, the step, the body */
static void lower_for(struct frame *frame, struct node *stmt)
{
    int depth = frame->scope.count;
    const char *start = lower_start(frame, child(stmt, 0));
    bool declares = is_given(child(stmt, 1));
    if (!start) {
        put(frame, "{");
        lower_statement(frame, child(stmt, 0));
    }
    put_loop(frame, start ? start : "", declares ? NULL : child(stmt, 2), child(stmt, 3));
    lower_loop_body(frame, declares ? child(stmt, 1) : NULL, declares ? child(stmt, 2) : NULL, child(stmt, 4));
    if (!start)
        close_scope(frame, depth);
}

/* children: a start, the range, its begin, its end, the test, the step, the element, the body. Over an array it is a
 * counted loop, which a directive may govern. */
static void lower_range_for(struct frame *frame, struct node *stmt)
{
    struct node *range = child(child(child(stmt, 1), 0), 0);
    int depth = frame->scope.count;
    if (node_is(type_of(range), "ConstantArray") && !is_given(child(stmt, 0)) &&
        (node_is(range, "DeclRefExpr") || (node_is(range, "MemberExpr") && node_is(child(range, 0), "CXXThisExpr")))) {
        const char *i = generated_name(frame->unit, "element");
        put(frame, arena_format("for (long %s = 0; %s < %ld; %s++)", i, i, number_of(type_of(range), "length"), i));
        give_meaning(frame, child(child(stmt, 2), 0)->id, arena_format("(&%s[%s])", lower_place(frame, range), i));
        lower_loop_body(frame, child(stmt, 6), NULL, child(stmt, 7));
        return;
    }
    put(frame, "{");
    for (int i = 0; i < 4; i++)
        lower_statement(frame, child(stmt, i));
    put_loop(frame, "", child(stmt, 4), child(stmt, 5));
    lower_loop_body(frame, child(stmt, 6), NULL, child(stmt, 7));
    close_scope(frame, depth);
}

static void lower_do(struct frame *frame, struct node *stmt)
{
    put(frame, "do");
    lower_loop_body(frame, NULL, NULL, child(stmt, 0));
    move_to(frame->unit, child(stmt, 1));
    put(frame, arena_format("while (%s);", lower_full_test(frame, child(stmt, 1))));
}

static void lower_return(struct frame *frame, struct node *stmt)
{
    struct node *value = stmt->children.count ? child(stmt, 0) : NULL, *type = link_of(type_of(frame->function), "of");
    const struct node *named = link_of(stmt, "candidate");
    bool is_built = named && number_of(named, "is_result") && is_built_in_place(type),
         is_by_value = frame->function->by_value == frame->function;
    if (!value || is_built_in_place(type) || !strcmp(text_of(type, "name"), "void")) {
        if (value && !is_built)
            put_expression(frame, is_built_in_place(type) ? initialise_at(frame, dereferenced(RESULT), type, value)
                                                          : lower_effect(frame, value));
        put_cleanups(frame, 0, is_built ? named : NULL);
        put(frame, "return;");
        return;
    }
    const char *text =
        is_reference(type) && !is_by_value ? addressed(lower_place(frame, value)) : lower_operand(frame, value);
    const char *before = take_temporaries(frame), *after = take_destructors(frame);
    if (!*after && !frame->scope.count) {
        put(frame, arena_format(*before ? "{ %sreturn %s; }" : "%sreturn %s;", before, text));
        return;
    }
    put(frame, arena_format("{ %s%s = %s;%s", before, writable_declaration_of(frame, type, RESULT), text, after));
    put_cleanups(frame, 0, NULL);
    put(frame, "return " RESULT "; }");
}

static void lower_break(struct frame *frame, struct node *stmt)
{
    bool breaks = node_is(stmt, "BreakStmt");
    put_cleanups(frame, breaks ? frame->break_depth : frame->continue_depth, NULL);
    put(frame, breaks ? "break;" : "continue;");
}

static void lower_goto(struct frame *frame, struct node *stmt)
{
    if (frame->scope.count)
        refuse_cxx(frame->unit, "'goto' in the scope of an object with a destructor is not supported in device code");
    put(frame, arena_format("goto %s;", text_of(stmt, "name")));
}

static void lower_label(struct frame *frame, struct node *stmt)
{
    struct node *body = child(stmt, stmt->children.count - 1);
    const char *label = node_is(stmt, "LabelStmt")     ? text_of(stmt, "name")
                        : node_is(stmt, "DefaultStmt") ? "default"
                                                       : arena_format("case %s", lower_value(frame, child(stmt, 0)));
    if (stmt->children.count == 3)
        label = arena_format("%s ... %s", label, lower_value(frame, child(stmt, 1)));
    put(frame, arena_format("%s:%s", label, node_is(body, "CaseStmt") || node_is(body, "DefaultStmt") ? "" : ";"));
    lower_statement(frame, body);
}

static void lower_declarations(struct frame *frame, struct node *stmt)
{
    LIST_EACH(declared, stmt->children)
        if (node_is(*declared, "variable"))
            declare_variable(frame, *declared);
        else
            define_local_static(frame, link_of(*declared, "target"));
}

static void lower_mark(struct frame *frame, struct node *mark)
{
    lower_marked_statement(frame, mark, NULL);
}

void lower_statement(struct frame *frame, struct node *stmt)
{
    static const struct {
        const char *kind;
        void (*lower)(struct frame *frame, struct node *stmt);
    } kinds[] = {{"CompoundStmt", lower_block}, {"DeclStmt", lower_declarations},
                 {"IfStmt", lower_if},          {"SwitchStmt", lower_switch},
                 {"ForStmt", lower_for},        {"WhileStmt", lower_for},
                 {"DoStmt", lower_do},          {"CXXForRangeStmt", lower_range_for},
                 {"ReturnStmt", lower_return},  {"BreakStmt", lower_break},
                 {"ContinueStmt", lower_break}, {"GotoStmt", lower_goto},
                 {"LabelStmt", lower_label},    {"CaseStmt", lower_label},
                 {"DefaultStmt", lower_label},  {"mark", lower_mark},
                 {"OpenMP", lower_host_openmp}};
    if (!is_given(stmt) || node_is(stmt, "NullStmt"))
        return;
    move_to(frame->unit, stmt);
    for (int i = 0; i < COUNT_OF(kinds); i++)
        if (node_is(unwrapped(stmt), kinds[i].kind)) {
            kinds[i].lower(frame, unwrapped(stmt));
            return;
        }
    if (type_of(stmt))
        put_expression(frame, lower_effect(frame, stmt));
    else
        refuse_cxx(frame->unit, "%s is not supported in device code",
                   node_is(stmt, "CXXTryStmt")   ? "'try'"
                   : node_is(stmt, "GCCAsmStmt") ? "inline assembly"
                                                 : arena_format("this statement (%s)", stmt->kind));
}
