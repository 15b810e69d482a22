/* regions.c: marks become directives again. One that the host acts on gets a C function, which the host's code calls
 * with the closure of its lambda. Each captured variable is declared there under its own name and at its own address,
 * and `*this` is one more variable, so the usual rules for clauses apply to them.
 *
 *     void symbol(void **closure, void **scope) {
 *         int n __attribute__((ferry_at(closure[0])));
 *         #pragma acc parallel loop
 *         ...
 */
#include "c/edits.h"
#include "dialects/cxx/lowering.h"
#include "ir/tree.h"

#include <string.h>

#define CLOSURE "closure" HIDDEN_SUFFIX
#define SCOPE "scope" HIDDEN_SUFFIX

/* The words of a ferry_construct, after which a scope keeps its devices' addresses. */
enum { CONSTRUCT_WORDS = 3 };

static const struct mark *mark_of(const struct frame *frame, const struct node *mark)
{
    return frame->unit->part->marked->marks.items[number_of(mark, "number")];
}

static void check_private(struct frame *frame, const struct clause_spec *clause, const struct node *item)
{
    const struct node *record = record_of(type_of(item));
    bool is_new = clause->id == CLAUSE_PRIVATE || clause->id == CLAUSE_LASTPRIVATE;
    if (record && (is_new || clause->id == CLAUSE_FIRSTPRIVATE) &&
        (number_of(record, "indirect") || (is_new && number_of(record, "needs_construction"))))
        refuse_cxx(frame->unit, "'%s' does not run the constructors of '%s'; declare the variable inside the construct",
                   clause->name, text_of(type_of(item), "name"));
}

static const char *lower_item(struct frame *frame, struct node *item)
{
    const char *own = link_of(item, "target") ? meaning_of(frame, -link_of(item, "target")->id) : NULL;
    if (node_is(item, "CXXThisExpr"))
        return dereferenced(frame->self);
    return own ? own : lower_place(frame, item);
}

const char *pragma_of(struct frame *frame, const struct node *node)
{
    const struct mark *mark = mark_of(frame, node);
    struct text line = {0};
    int next = 0;
    put_marker(&line, mark->pragma, false);
    text_add(&line, "#pragma ");
    bool kept_form = frame->keeps_form;
    frame->keeps_form = true;
    for (const char *at = text_string(&mark->text); *at; at++) {
        if (*at != OPERAND_HOLE) {
            text_append(&line, at, 1);
            continue;
        }
        const struct clause_spec *clause = mark->operands.items[next].clause;
        struct node *operand = child(node, next++);
        if (clause)
            check_private(frame, clause, operand);
        text_add(&line, clause ? lower_item(frame, operand) : lower_value(frame, operand));
    }
    frame->keeps_form = kept_form;
    if (frame->pending.count)
        refuse_cxx(frame->unit, "a clause cannot make an object with a destructor");
    frame->pending.count = 0;
    return text_string(&line);
}

/* `pragma` is a line without its end. An atomic statement must keep its form, so its temporaries go before it. */
static void put_directive(struct frame *frame, const char *pragma, bool is_atomic, struct node *stmt)
{
    struct text body = {0}, *out = frame->out, before = frame->temporaries;
    frame->temporaries = (struct text){0};
    frame->out = &body;
    frame->keeps_form = is_atomic;
    if (stmt)
        lower_statement(frame, stmt);
    bool is_one = !stmt || is_atomic || (body.length && !type_of(stmt) && !node_is(stmt, "DeclStmt"));
    text_add(&before, text_string(&frame->temporaries));
    frame->temporaries = (struct text){0};
    frame->keeps_form = false;
    frame->out = out;
    text_format(out, "%s%s\n%s\n%s%s%s%s", before.length ? "{ " : "", text_string(&before), pragma, is_one ? "" : "{\n",
                text_string(&body), is_one ? "" : "}\n", before.length ? "}\n" : "");
}

/* OpenMP 5.2, 5.8.3: the pointer members of `*this` that a region uses point to the device's data. */
static void attach_members(struct frame *frame, const struct node *node, struct text *pragma)
{
    const struct node *field = node_is(node, "MemberExpr") ? link_of(node, "target") : NULL, *object = node;
    while (node_is(object, "MemberExpr") || strstr(text_of(object, "cast"), "DerivedToBase") ||
           !strcmp(text_of(object, "cast"), "NoOp"))
        object = object == node || !number_of(object, "arrow") || !node_is(child(object, 0), "MemberExpr")
                     ? child(object, 0)
                     : &(struct node){.kind = ""};
    if (field && node_is(field, "field") && node_is(type_of(field), "Pointer") && node_is(object, "CXXThisExpr") &&
        number_of(link_of(type_of(field), "of"), "size")) {
        const char *member = lower_place(frame, (struct node *)node);
        if (!strstr(text_string(pragma), arena_format("%s[", member)))
            text_format(pragma, " map(alloc: %s[0:0])", member);
    }
    LIST_EACH(part, node->children)
        attach_members(frame, *part, pragma);
}

static void put_scope(struct frame *frame, const struct node *node, const char *pragma)
{
    const struct mark *mark = mark_of(frame, node);
    int slot = CONSTRUCT_WORDS;
    text_format(frame->out, "%s\n%s\n{\n", text_string(&frame->temporaries), pragma);
    for (int i = 0; i < mark->operands.count; i++) {
        const struct operand *item = &mark->operands.items[i];
        enum clause_id id = item->clause ? item->clause->id : CLAUSE_HINT;
        struct node *variable = child(node, i);
        if (id != CLAUSE_USE_DEVICE && id != CLAUSE_USE_DEVICE_ADDRESS)
            continue;
        while (node_is(variable, "ArraySubscriptExpr") || node_is(variable, "CastExpr"))
            variable = child(variable, 0);
        bool is_pointer = node_is(type_of(variable), "Pointer") && (item->is_section || id == CLAUSE_USE_DEVICE);
        text_format(frame->out, SCOPE "[%d] = (void *)%s%s;\n", slot++, is_pointer ? "" : "&",
                    lower_place(frame, variable));
    }
    text_add(frame->out, "ferry_keep_construct(" SCOPE ", ferry_open_construct);\n}\n");
}

void lower_marked_statement(struct frame *frame, struct node *node, struct node *stmt)
{
    const struct mark *mark = mark_of(frame, node);
    bool is_outermost = frame->is_region && !frame->in_compute;
    struct text pragma = {0};
    text_add(&pragma, pragma_of(frame, node));
    if (is_outermost && (mark->leaves & (ACC_DATA | ACC_HOST_DATA | OMP_DATA | ACC_DECLARE)) &&
        !mark->only_shows_clauses) {
        put_scope(frame, node, text_string(&pragma));
        return;
    }
    if (is_outermost && (mark->leaves & (ACC_COMPUTE | OMP_TARGET | OFFLOAD_RUN))) {
        frame->in_compute = true;
        LIST_EACH(name, frame->referred)
            text_format(&pragma,
                        mark->leaves & OMP_TARGET    ? " map(%s)"
                        : mark->leaves & ACC_COMPUTE ? " copy(%s)"
                                                     : " inout(%s)",
                        *name);
        if (mark->leaves & OMP_TARGET)
            attach_members(frame, stmt, &pragma);
    }
    put_directive(frame, text_string(&pragma), mark->leaves & (ACC_ATOMIC | OMP_ATOMIC),
                  mark->stands_alone ? NULL : stmt);
}

/* A function that devices call may hold directives which the host's code keeps. Their clauses are used as written. */
void lower_host_openmp(struct frame *frame, struct node *directive)
{
    const char *line = text_of(directive, "pragma");
    const struct token *tokens = lex("", line, strlen(line))->tokens;
    for (const struct token *token = tokens; token->kind != TOKEN_END; token++)
        LIST_EACH(meaning, frame->meanings)
            if (token->kind == TOKEN_WORD && !strcmp(meaning->spelling, dereferenced(token->name->text)))
                refuse_cxx(frame->unit, "outside a target region, a clause for devices cannot name the reference '%s'",
                           token->name->text);
    struct text pragma = {0};
    put_line_marker(frame->unit, &pragma);
    text_add(&pragma, line);
    put_directive(frame, text_string(&pragma), token_is(tokens + 2, "atomic"),
                  directive->children.count ? child(directive, 0) : NULL);
}

/* ---- Captured variables ---- */

static const char *declare_at(struct frame *frame, struct node *type, const char *name, const char *address)
{
    LIST_EACH(other, frame->captured)
        if (!strcmp(*other, name))
            name = generated_name(frame->unit, name);
    LIST_PUSH(frame->captured, name);
    text_format(frame->out, "%s __attribute__((ferry_at(%s)));\n", declaration_of(frame, type, name), address);
    return name;
}

static const char *address_in(const char *closure, const struct node *field)
{
    const char *address = arena_format("(char *)%s + %ld", closure, number_of(field, "offset") / 8);
    bool is_pointer =
        is_reference(type_of(field)) || (number_of(field, "captures_this") && node_is(type_of(field), "Pointer"));
    return arena_format(is_pointer ? "(*(void **)(%s))" : "(%s)", address);
}

static struct node *captured_type(const struct node *field)
{
    struct node *type = type_of(field);
    return is_reference(type) || (number_of(field, "captures_this") && node_is(type, "Pointer")) ? link_of(type, "of")
                                                                                                 : type;
}

static bool is_closure(const struct node *type)
{
    return node_is(type, "Record") && number_of(record_of(type), "lambda");
}

static const char *captured_name(const struct node *field)
{
    return number_of(field, "captures_this") ? "this" : plain_name(field);
}

/* What the region gets of a lambda is what that has captured, as if it named those variables itself (OpenMP 5.2,
 * 5.8.3). The result builds the closure again from them. */
static const char *unpack_closure(struct frame *frame, struct node *type, const char *address)
{
    struct text members = {0};
    if (number_of(record_of(type), "mutable") || is_built_in_place(type))
        refuse_cxx(frame->unit,
                   "a region cannot use a lambda that is mutable, or holds an object with a copy constructor");
    LIST_EACH(field, record_of(type)->children) {
        struct node *captured = captured_type(*field);
        bool by_address = captured != type_of(*field);
        if (number_of(*field, "extent") || (is_array_type(captured) && !by_address))
            return refuse_cxx(frame->unit,
                              "a region cannot use a lambda that holds an array, or refers to one of variable length");
        const char *at = address_in(address, *field);
        const char *value = is_closure(captured)
                                ? unpack_closure(frame, captured, at)
                                : declare_at(frame, captured, generated_name(frame->unit, captured_name(*field)), at);
        if (by_address && is_scalar_type(captured) && !node_is(captured, "Pointer") && !number_of(captured, "const"))
            LIST_PUSH(frame->referred, value);
        text_format(&members, ".%s = %s, ", c_member_name(*field), by_address ? addressed(value) : value);
    }
    return arena_format("((%s){%s})", c_type_name(frame, type), text_string(&members));
}

static void declare_captures(struct frame *frame, const struct node *closure)
{
    LIST_EACH(field, closure->children)
        if (number_of(*field, "extent")) {
            const char *name = generated_name(frame->unit, "length");
            text_format(frame->out, "const long %s = *(long *)%s;\n", name, address_in(CLOSURE, *field));
            give_meaning(frame, number_of(*field, "extent"), name);
        }
    LIST_EACH(field, closure->children) {
        if (number_of(*field, "extent"))
            continue;
        struct node *type = captured_type(*field);
        const char *address = address_in(CLOSURE, *field),
                   *name = declare_at(frame, type, captured_name(*field), address);
        if (number_of(*field, "captures_this")) {
            frame->self = addressed(name);
            continue;
        }
        give_meaning(frame, -number_of(*field, "captures"), name); /* in clauses */
        give_meaning(frame, number_of(*field, "captures"),
                     is_closure(type) ? unpack_closure(frame, type, address) : name);
    }
}

void lower_cxx_region(struct lowering *unit, const struct node *region)
{
    struct text text = {0};
    struct node *lambda = link_of(region, "target");
    struct frame frame = {.unit = unit, .function = lambda, .out = &text, .is_region = true};
    const char *symbol = text_of(region, "symbol");
    unit->at = lambda;
    put_line_marker(unit, &text);
    text_format(&text,
                "__attribute__((weak, visibility(\"hidden\"), ferry_title(%s))) void %s(void *" CLOSURE
                ", void **" SCOPE ") {\n",
                text_quoted(text_of(region, "title")), symbol);
    declare_captures(&frame, link_of(lambda, "record"));
    lower_statement(&frame, child(child(child_of_kind(lambda, "body"), 0), 0));
    /* The analyses must not take these variables for dead: the C++ function goes on. */
    LIST_EACH(name, frame.captured)
        text_format(&text, "ferry_use(0, %s);\n", *name);
    text_format(&unit->definitions, "%s}\n", text_string(&text));
}

void locate_variables(struct module *module)
{
    if (!module->options->from_cxx)
        return;
    LIST_EACH(action, module->regions) /* clang has checked their text already */
        edit_replace(module->editor, (*action)->body_first, (*action)->body_last, ";");
    LIST_EACH(declaration, module->unit->declarations) {
        const struct function *function = declaration->symbol->function;
        if (!function || !function->body)
            continue;
        LIST_EACH(stmt, function->body->children) {
            struct symbol *variable = (*stmt)->kind == STMT_DECLARATION ? (*stmt)->symbol : NULL;
            const struct token *word = variable ? variable->token : NULL;
            while (word && word < (*stmt)->last && !token_is(word, "ferry_at"))
                word++;
            if (!word || word == (*stmt)->last)
                continue;
            facts_of(variable)->host_spelling = arena_format("(*%s)", variable->name);
            edit_replace(module->editor, variable->token, variable->token, facts_of(variable)->host_spelling);
            edit_replace(module->editor, word, word, "unused)) = (void *)((");
        }
    }
}
