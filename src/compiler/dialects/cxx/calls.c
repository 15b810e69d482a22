/* calls.c: calls of functions, methods, operators and constructors. */
#include "dialects/cxx/lowering.h"
#include "directives/directive.h"

#include <string.h>

struct call {
    struct frame *frame;
    const char *steps; /* that run before it */
    struct text arguments;
};

static void add_argument(struct call *call, const char *text)
{
    text_format(&call->arguments, "%s%s", call->arguments.length ? ", " : "", text);
}

static const char *finish(const struct call *call, const char *callee)
{
    return in_sequence(call->steps, arena_format("%s(%s)", callee, text_string(&call->arguments)));
}

static const char *lower_argument(struct call *call, struct node *argument, const struct node *parameter, bool runs_now)
{
    struct frame *frame = call->frame;
    struct node *type = type_of(argument);
    bool by_address = (parameter && is_reference(parameter)) || is_built_in_place(type);
    const char *text = by_address ? addressed(lower_place(frame, argument)) : lower_value(frame, argument);
    return runs_now ? saved_value(frame, &call->steps,
                                  by_address ? pointer_name(frame, type) : c_type_name(frame, type), text)
                    : text;
}

static const struct node *parameter_type(const struct node *function_type, int index)
{
    return index < function_type->children.count ? type_of(child(function_type, index)) : NULL;
}

static void add_arguments(struct call *call, const struct node *expr, int first, const struct node *type, bool in_order)
{
    for (int i = first; i < expr->children.count; i++)
        add_argument(call, lower_argument(call, child(expr, i), parameter_type(type, i - first), in_order));
}

static bool arguments_have_effects(const struct node *expr, int first)
{
    for (int i = first; i < expr->children.count; i++)
        if (has_effects(child(expr, i)))
            return true;
    return false;
}

/* The place of the object that a method is called on. */
static const char *lower_object(struct frame *frame, const struct node *expr)
{
    if (number_of(expr, "operator"))
        return lower_place(frame, child(expr, 1));
    const struct node *member = child(expr, 0);
    return number_of(member, "arrow") ? dereferenced(lower_value(frame, child(member, 0)))
                                      : lower_place(frame, child(member, 0));
}

static const char *saved_place(struct call *call, struct node *pointer, const char *place)
{
    return dereferenced(saved_value(call->frame, &call->steps, c_type_name(call->frame, pointer), addressed(place)));
}

/* The compiler's own assignment or destructor. */
static const char *call_trivial(struct frame *frame, const struct node *expr, bool needs_result)
{
    const struct node *method = link_of(expr, "callee");
    struct call call = {.frame = frame};
    if (number_of(method, "destructor"))
        return addressed(lower_object(frame, expr));
    struct node *source = child(expr, expr->children.count - 1), *record = link_of(method, "record");
    const struct node *object = child(expr, number_of(expr, "operator") ? 1 : 0);
    bool is_whole = number_of(record, "data_size") == number_of(record, "size");
    const char *value = lower_value(frame, source);
    if (has_effects(source) ? !node_is(object, "DeclRefExpr") || !is_whole : has_effects(object) || !is_whole)
        value = saved_value(frame, &call.steps, c_type_name(frame, type_of(source)), value);
    const char *place = lower_object(frame, expr);
    if (needs_result || (!is_whole && has_effects(object)))
        place = saved_place(&call, link_of(method, "this"), place);
    return in_sequence(in_sequence(call.steps, copy_bytes(frame, place, record, value)),
                       needs_result ? addressed(place) : NULL);
}

/* The object comes before the arguments, except in an assignment. */
static const char *call_method(struct call *call, const struct node *expr, struct node *method)
{
    struct frame *frame = call->frame;
    int first = number_of(expr, "operator") ? 2 : 1;
    bool object_acts = has_effects(child(expr, first - 1)), arguments_act = arguments_have_effects(expr, first);
    if (number_of(expr, "assigns")) {
        const char *value = lower_argument(call, child(expr, first), parameter_type(type_of(method), 0),
                                           object_acts || (arguments_act && !node_is(child(expr, 1), "DeclRefExpr")));
        add_argument(call, addressed(lower_object(frame, expr)));
        add_argument(call, value);
    } else {
        const char *object = lower_object(frame, expr);
        bool runs_first = object_acts && expr->children.count > first;
        add_argument(call, addressed(runs_first ? saved_place(call, link_of(method, "this"), object) : object));
        add_arguments(call, expr, first, type_of(method), false);
    }
    return finish(call, c_function_name(frame, method));
}

/* clang gives some of the library's functions no body. Null if this is not one of them. */
static const char *call_builtin(struct frame *frame, const struct node *expr, const char *name)
{
    if (word_listed("move forward forward_like move_if_noexcept as_const addressof __addressof __builtin_addressof",
                    name))
        return addressed(lower_place(frame, child(expr, 1)));
    if (word_listed("__builtin_launder __builtin_assume_aligned", name))
        return lower_value(frame, child(expr, 1));
    return word_listed("__builtin_assume __builtin_unreachable", name) ? NOTHING : NULL;
}

const char *lower_call(struct frame *frame, struct node *expr, const char *result)
{
    struct node *callee = link_of(expr, "callee"), *target = child(expr, 0);
    struct call call = {.frame = frame};
    const char *known =
        callee && number_of(callee, "builtin") ? call_builtin(frame, expr, text_of(callee, "name")) : NULL;
    if (known)
        return known;
    if (number_of(expr, "virtual") || number_of(expr, "launch"))
        return refuse_cxx(frame->unit, "%s is not supported in device code",
                          number_of(expr, "launch") ? "a launch" : "a virtual call");
    if (node_is(target, "CXXPseudoDestructorExpr"))
        return lower_effect(frame, child(target, 0));
    if (callee && number_of(callee, "trivial"))
        return call_trivial(frame, expr, true);
    if (result)
        add_argument(&call, addressed(result));
    if (callee && link_of(callee, "this"))
        return call_method(&call, expr, callee);
    if (!callee && !node_is(type_of(target), "Pointer"))
        return refuse_cxx(frame->unit, "a pointer to a method is not supported in device code");
    if (callee && has_effects(target))
        call.steps = lower_effect(frame, target);
    const char *name = callee ? c_function_name(frame, callee) : lower_value(frame, target);
    add_arguments(&call, expr, 1, callee ? type_of(callee) : link_of(type_of(target), "of"),
                  number_of(expr, "operator") && !number_of(expr, "assigns") && expr->children.count > 2 &&
                      has_effects(child(expr, 1)) && has_effects(child(expr, 2)));
    return finish(&call, name);
}

const char *lower_call_for_effect(struct frame *frame, struct node *expr)
{
    const struct node *callee = link_of(expr, "callee");
    return callee && number_of(callee, "trivial") ? call_trivial(frame, expr, false) : lower_call(frame, expr, NULL);
}

const char *call_constructor(struct frame *frame, const char *place, struct node *construction)
{
    struct node *constructor = link_of(construction, "callee");
    struct call call = {.frame = frame};
    add_argument(&call, addressed(place));
    if (node_is(construction, "CXXInheritedCtorInitExpr"))
        LIST_EACH(parameter, frame->function->children)
            if (node_is(*parameter, "variable"))
                add_argument(&call, (*parameter)->spelling);
    add_arguments(&call, construction, 0, type_of(constructor),
                  number_of(construction, "in_order") && arguments_have_effects(construction, 0));
    return finish(&call, c_function_name(frame, constructor));
}

/* ---- Functions that only choose ----
 * std::min takes and returns references, so its arguments would have to live in memory. Where its result is read at
 * once, a form of it that takes and returns values does the same. */

static bool refers_to_constant_scalar(const struct node *type)
{
    const struct node *of = link_of(type, "of");
    return is_reference(type) && is_scalar_type(of) && number_of(of, "const") && !number_of(of, "volatile");
}

static bool only_chooses(const struct node *node)
{
    if (!word_listed("body CompoundStmt IfStmt ReturnStmt NullStmt none ConditionalOperator DeclRefExpr Integer Real",
                     node->kind) &&
        !word_listed("< > <= >= == != && || !", text_of(node, "op")) &&
        !word_listed("LValueToRValue NoOp IntegralCast", text_of(node, "cast")))
        return false;
    LIST_EACH(part, node->children)
        if (!only_chooses(*part))
            return false;
    return true;
}

static struct node *form_by_value(struct node *function)
{
    const struct node *type = type_of(function), *body = child_of_kind(function, "body");
    if (function->by_value || !body || link_of(function, "this") || !refers_to_constant_scalar(link_of(type, "of")) ||
        (number_of(function, "unique") && number_of(function, "external")) || !only_chooses(body))
        return function->by_value;
    LIST_EACH(parameter, type->children)
        if (!refers_to_constant_scalar(type_of(*parameter)))
            return NULL;
    struct node *form = NEW(struct node, .kind = function->kind, .properties.items = function->properties.items,
                            .properties.count = function->properties.count, .children = function->children);
    return function->by_value = form->by_value = form;
}

const char *lower_call_by_value(struct frame *frame, struct node *expr)
{
    struct node *form = link_of(expr, "callee") ? form_by_value(link_of(expr, "callee")) : NULL;
    struct call call = {.frame = frame};
    if (!form)
        return NULL;
    /* A reference is read only after all arguments have run. */
    for (int i = 1; i < expr->children.count; i++) {
        struct node *argument = child(expr, i);
        bool is_temporary = node_is(argument, "MaterializeTemporaryExpr") ||
                            (link_of(argument, "callee") && form_by_value(link_of(argument, "callee")));
        if (!has_effects(argument))
            add_argument(&call, lower_value(frame, argument));
        else if (is_temporary)
            add_argument(&call, saved_value(frame, &call.steps, c_type_name(frame, type_of(argument)),
                                            lower_value(frame, argument)));
        else
            add_argument(&call,
                         dereferenced(lower_argument(&call, argument, parameter_type(type_of(form), i - 1), true)));
    }
    return finish(&call, c_function_name(frame, form));
}
