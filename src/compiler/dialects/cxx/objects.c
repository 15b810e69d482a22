/* objects.c: how objects begin and end. Whoever gives a temporary its storage also sees to its destructor.
 *
 *     use(Guard(1))
 * becomes, with `struct Guard t;` before the full expression and `destructor(&t)` after it,
 *     use((constructor(&t, 1), &t))
 */
#include "dialects/cxx/lowering.h"
#include "directives/directive.h"

#include <string.h>

/* Shorter arrays are written out, so that their elements can become scalars. */
enum { MOST_UNROLLED = 16 };

const char *in_sequence(const char *first, const char *second)
{
    if (!first || !strcmp(first, NOTHING))
        return second ? second : NOTHING;
    return second ? arena_format("(%s, %s)", first, second) : first;
}

const char *new_temporary(struct frame *frame, struct node *type)
{
    const char *name = generated_name(frame->unit, "temporary");
    text_format(&frame->temporaries, "%s; ", writable_declaration_of(frame, type, name));
    return name;
}

const char *ahead(struct frame *frame, const char *steps)
{
    if (frame->conditions || frame->sequences || frame->keeps_form)
        return steps;
    text_format(&frame->temporaries, "%s; ", steps);
    return NULL;
}

const char *saved_value(struct frame *frame, const char **steps, const char *type, const char *value)
{
    const char *name = generated_name(frame->unit, "temporary");
    text_format(&frame->temporaries, "__typeof__(%s) %s; ", type, name);
    *steps = in_sequence(*steps, ahead(frame, arena_format("(%s = %s)", name, value)));
    return name;
}

bool builds_object(const struct node *expr)
{
    return !is_scalar_type(type_of(expr)) &&
           word_listed("CXXConstructExpr CXXInheritedCtorInitExpr InitListExpr CXXParenListInitExpr LambdaExpr "
                       "ImplicitValueInitExpr CXXScalarValueInitExpr CXXStdInitializerListExpr ArrayInitLoopExpr",
                       expr->kind);
}

const char *materialise(struct frame *frame, struct node *expr, bool is_extended)
{
    struct node *type = type_of(expr);
    const char *object = new_temporary(frame, type), *steps = initialise_at(frame, object, type, expr);
    const char *end = destroy_at(frame, object, type);
    if (end && frame->conditions) {
        const char *flag = generated_name(frame->unit, "exists");
        text_format(&frame->temporaries, "_Bool %s = 0; ", flag);
        steps = in_sequence(steps, arena_format("(%s = 1)", flag));
        end = arena_format("(%s ? (void)%s : (void)0)", flag, end);
    }
    frame->keeps_temporaries |= is_extended;
    if (end)
        LIST_PUSH(*(is_extended ? &frame->scope : &frame->pending), (struct cleanup){.call = end});
    return dereferenced(in_sequence(ahead(frame, steps), addressed(object)));
}

/* ---- Arrays ---- */

struct elements {
    const char *array;
    struct node *type; /* of an element */
    struct node *source;
    const char *(*act)(struct frame *frame, const char *place, struct node *type, struct node *source);
    bool backwards;
};

/* The temporaries of one element end before the next begins. */
static const char *for_element(struct frame *frame, const struct elements *each, const char *index)
{
    const char *outer = frame->index;
    int before = frame->pending.count;
    frame->index = index;
    frame->sequences++;
    const char *steps = each->act(frame, arena_format("%s[%s]", each->array, index), each->type, each->source);
    while (frame->pending.count > before)
        steps = in_sequence(steps, frame->pending.items[--frame->pending.count].call);
    frame->sequences--;
    frame->index = outer;
    return steps;
}

static const char *for_elements(struct frame *frame, const struct elements *each, long first, const struct node *type)
{
    long end = number_of(type, "length");
    const char *steps = NOTHING;
    if (node_is(type, "ConstantArray") && end - first <= MOST_UNROLLED) {
        for (long i = first; i < end; i++)
            steps =
                in_sequence(steps, for_element(frame, each, arena_format("%ld", each->backwards ? end - 1 - i : i)));
        return steps;
    }
    const char *i = generated_name(frame->unit, "element");
    const char *length =
        end ? arena_format("%ld", end) : arena_format("(long)(sizeof %s / sizeof %s[0])", each->array, each->array);
    steps = for_element(frame, each, each->backwards ? arena_format("%s - 1 - %s", length, i) : i);
    return strcmp(steps, NOTHING)
               ? arena_format("({ for (long %s = %ld; %s < %s; %s++) %s; })", i, first, i, length, i, steps)
               : NOTHING;
}

/* ---- Ends ---- */

static const char *destroy_element(struct frame *frame, const char *place, struct node *type, struct node *unused)
{
    (void)unused;
    return destroy_at(frame, place, type);
}

const char *destroy_at(struct frame *frame, const char *place, struct node *type)
{
    struct node *destructor = record_of(type) ? link_of(record_of(type), "destructor") : NULL;
    if (!destructor)
        return NULL;
    if (is_array_type(type))
        return for_elements(frame, &(struct elements){place, link_of(type, "of"), NULL, destroy_element, true}, 0,
                            type);
    return arena_format("%s(%s)", c_function_name(frame, destructor), addressed(place));
}

/* ---- Beginnings ---- */

static const char *zero(struct frame *frame, const char *place, struct node *type, struct node *unused)
{
    if (is_array_type(type))
        return for_elements(frame, &(struct elements){place, link_of(type, "of"), unused, zero, false}, 0, type);
    if (is_scalar_type(type))
        return arena_format("(%s = 0)", place);
    return number_of(record_of(type), "empty") ? NOTHING
                                               : arena_format("(%s = (%s){})", place, c_type_name(frame, type));
}

static const char *copy_part(struct frame *frame, const char *place, struct node *type, const char *source)
{
    if (is_array_type(type))
        return arena_format("__builtin_memcpy(%s, %s, %ld)", place, source, number_of(type, "size"));
    return is_scalar_type(type) ? arena_format("(%s = %s)", place, source)
                                : copy_bytes(frame, place, record_of(type), source);
}

/* A class that derives from this one may keep members in its padding. */
const char *copy_bytes(struct frame *frame, const char *place, struct node *record, const char *source)
{
    if (number_of(record, "empty"))
        return NOTHING;
    if (number_of(record, "data_size") == number_of(record, "size") || number_of(record, "union"))
        return arena_format("(%s = %s)", place, source);
    const char *steps = NULL;
    LIST_EACH(part, record->children)
        if (node_is(*part, "base"))
            steps = in_sequence(steps, copy_part(frame, base_of(frame, place, record, *part), type_of(*part),
                                                 base_of(frame, source, record, *part)));
        else if (!number_of(*part, "bit_field") || number_of(*part, "width"))
            steps = in_sequence(steps, copy_part(frame, member_of(frame, place, *part), type_of(*part),
                                                 member_of(frame, source, *part)));
    return steps;
}

static const char *construct(struct frame *frame, const char *place, struct node *type, struct node *expr)
{
    const struct node *constructor = link_of(expr, "callee");
    if (is_array_type(type))
        return for_elements(frame, &(struct elements){place, link_of(type, "of"), expr, construct, false}, 0, type);
    if (number_of(record_of(type), "dynamic"))
        return refuse_cxx(frame->unit,
                          "an object of '%s', which has virtual functions or bases, cannot be made in device code",
                          text_of(type, "name"));
    if (number_of(expr, "elidable")) {
        struct node *source = child(expr, 0);
        while (!strcmp(text_of(source, "cast"), "NoOp"))
            source = child(source, 0);
        if (node_is(source, "MaterializeTemporaryExpr"))
            return initialise_at(frame, place, type, child(source, 0));
    }
    const char *steps = number_of(expr, "zeroes") ? zero(frame, place, type, NULL) : NULL;
    if (!number_of(constructor, "trivial"))
        return in_sequence(steps, call_constructor(frame, place, expr));
    if (!expr->children.count)
        return in_sequence(steps, NULL);
    if (number_of(record_of(type), "empty"))
        return lower_effect(frame, child(expr, 0));
    return arena_format("(%s = %s)", place, lower_value(frame, child(expr, 0)));
}

/* The bases and members that a list's values go to, in order. */
static node_list parts_of(const struct node *record, const struct node *list)
{
    node_list parts = {0};
    if (link_of(list, "field"))
        LIST_PUSH(parts, link_of(list, "field"));
    LIST_EACH(part, record->children)
        if (!number_of(record, "union") && (!number_of(*part, "bit_field") || *text_of(*part, "name")))
            LIST_PUSH(parts, *part);
    parts.count = parts.count < list->children.count ? parts.count : list->children.count;
    return parts;
}

static const char *initialise_members(struct frame *frame, const char *place, struct node *type, struct node *list)
{
    struct node *record = record_of(type);
    node_list parts = parts_of(record, list);
    const char *steps = number_of(record, "union") ? zero(frame, place, type, NULL) : NULL, *outer = frame->object;
    for (int i = 0; i < parts.count; i++) {
        struct node *part = parts.items[i];
        const char *target =
            node_is(part, "base") ? base_of(frame, place, record, part) : member_of(frame, place, part);
        frame->object = place;
        if (number_of(part, "extent"))
            steps = in_sequence(
                steps, refuse_cxx(frame->unit, "in device code, a lambda cannot capture an array of variable length"));
        else
            steps = in_sequence(steps, initialise_at(frame, target, type_of(part), child(list, i)));
    }
    frame->object = outer;
    return in_sequence(steps, NULL);
}

static const char *initialise_elements(struct frame *frame, const char *place, struct node *type, struct node *list)
{
    struct node *element = link_of(type, "of");
    int given = list->children.count - (int)number_of(list, "filler");
    const char *steps = NULL;
    if (given == 1 && node_is(child(list, 0), "StringLiteral") && is_scalar_type(element))
        return initialise_at(frame, place, type, child(list, 0));
    for (int i = 0; i < given; i++)
        steps = in_sequence(steps, initialise_at(frame, arena_format("%s[%d]", place, i), element, child(list, i)));
    struct elements rest = {place, element, given < list->children.count ? child(list, given) : NULL, initialise_at,
                            false};
    rest.act = rest.source ? initialise_at : zero;
    return in_sequence(steps, for_elements(frame, &rest, given, type));
}

static const char *copy_elements(struct frame *frame, const char *place, struct node *type, struct node *loop)
{
    const char *steps = NULL;
    struct node *source = child(loop, 2);
    const char *array = lower_place(frame, source);
    if (has_effects(source))
        array = dereferenced(saved_value(frame, &steps, pointer_name(frame, type_of(source)), addressed(array)));
    give_meaning(frame, number_of(child(loop, 0), "same_as"), array);
    return in_sequence(
        steps, for_elements(frame, &(struct elements){place, link_of(type, "of"), child(loop, 1), initialise_at, false},
                            0, type));
}

static const char *make_initializer_list(struct frame *frame, const char *place, struct node *type, struct node *expr)
{
    const struct node *record = record_of(type);
    const char *elements = lower_place(frame, child(expr, 0));
    return arena_format("(%s = %s, %s = %ld)", member_of(frame, place, child(record, 0)), elements,
                        member_of(frame, place, child(record, 1)), number_of(type_of(child(expr, 0)), "length"));
}

static const char *initialise_by_choice(struct frame *frame, const char *place, struct node *type, struct node *choice)
{
    const char *test = lower_test(frame, child(choice, 0));
    frame->conditions++;
    const char *first = initialise_at(frame, place, type, child(choice, 1));
    const char *second = initialise_at(frame, place, type, child(choice, 2));
    frame->conditions--;
    return arena_format("(%s ? (void)%s : (void)%s)", test, first, second);
}

static const char *build(struct frame *frame, const char *place, struct node *type, struct node *expr)
{
    if (link_of(expr, "callee"))
        return construct(frame, place, type, expr);
    if (node_is(expr, "ArrayInitLoopExpr"))
        return copy_elements(frame, place, type, expr);
    if (node_is(expr, "CXXStdInitializerListExpr"))
        return make_initializer_list(frame, place, type, expr);
    if (strstr(expr->kind, "ValueInit"))
        return zero(frame, place, type, NULL);
    frame->sequences++;
    const char *steps = (is_array_type(type) ? initialise_elements : initialise_members)(frame, place, type, expr);
    frame->sequences--;
    return steps;
}

const char *initialise_at(struct frame *frame, const char *place, struct node *type, struct node *expr)
{
    expr = unwrapped(expr);
    if (is_reference(type))
        return arena_format("(%s = %s)", place, addressed(lower_place(frame, expr)));
    if (is_scalar_type(type))
        return arena_format("(%s = %s)", place, lower_operand(frame, expr));
    if (node_is(expr, "StringLiteral")) {
        long bytes = number_of(expr, "bytes"), room = number_of(type, "size");
        return arena_format("(__builtin_memset(%s, 0, %ld), __builtin_memcpy(%s, %s, %ld))", place, room, place,
                            lower_place(frame, expr), bytes < room ? bytes : room);
    }
    if (node_is(expr, "CXXDefaultInitExpr") || node_is(expr, "CompoundLiteralExpr")) {
        const char *self = frame->self;
        frame->self = frame->object && node_is(expr, "CXXDefaultInitExpr") ? addressed(frame->object) : self;
        const char *steps = initialise_at(frame, place, type, child(expr, 0));
        frame->self = self;
        return steps;
    }
    if (builds_object(expr))
        return build(frame, place, type, expr);
    if (node_is(expr, "ConditionalOperator"))
        return initialise_by_choice(frame, place, type, expr);
    if (!strcmp(text_of(expr, "op"), ",")) {
        const char *first = ahead(frame, lower_effect(frame, child(expr, 0)));
        return in_sequence(first, initialise_at(frame, place, type, child(expr, 1)));
    }
    if (is_built_in_place(type) && node_is(expr, "CallExpr"))
        return lower_call(frame, expr, place);
    if (is_built_in_place(type) || is_array_type(type))
        return refuse_cxx(frame->unit, "this way to initialise a '%s' is not supported in device code",
                          text_of(type, "name"));
    const char *value = lower_value(frame, expr);
    return number_of(record_of(type), "empty") ? value : arena_format("(%s = %s)", place, value);
}

/* ---- Initializers of C ---- */

static bool mentions(const struct node *node, const char *kind)
{
    LIST_EACH(part, node->children)
        if (mentions(*part, kind))
            return true;
    return node_is(node, kind);
}

static bool is_zero(const struct node *expr)
{
    if (node_is(expr, "InitListExpr") && !number_of(expr, "dynamic")) {
        LIST_EACH(part, expr->children)
            if (!is_zero(*part))
                return false;
        return true;
    }
    if (node_is(expr, "Address"))
        return !link_of(expr, "target") && !expr->children.count && !number_of(expr, "offset");
    return node_is(expr, "ImplicitValueInitExpr") || word_listed("0 0x0p0 0x0p+0", text_of(expr, "value"));
}

static bool is_plain(const struct node *type, struct node *expr)
{
    expr = unwrapped(expr);
    if (is_reference(type) || is_scalar_type(type) || node_is(expr, "StringLiteral") || is_zero(expr))
        return true;
    if (!node_is(expr, "InitListExpr") && !node_is(expr, "LambdaExpr"))
        return !is_array_type(type) && !is_built_in_place(type);
    if (number_of(expr, "dynamic"))
        return false;
    node_list parts = is_array_type(type) ? (node_list){0} : parts_of(record_of(type), expr);
    for (int i = 0; i < (is_array_type(type) ? expr->children.count : parts.count); i++) {
        const struct node *part = i < parts.count ? parts.items[i] : NULL;
        if (part && !is_zero(child(expr, i)) && (number_of(part, "extent") || !is_c_member(record_of(type), part)))
            return false;
        if (!is_plain(part ? type_of(part) : link_of(type, "of"), child(expr, i)))
            return false;
    }
    return true;
}

static const char *spell_plain(struct frame *frame, struct node *type, struct node *expr)
{
    expr = unwrapped(expr);
    if (is_reference(type))
        return addressed(lower_place(frame, expr));
    if (!is_scalar_type(type) && is_zero(expr))
        return "{}";
    if (is_scalar_type(type) || (!node_is(expr, "InitListExpr") && !node_is(expr, "LambdaExpr")))
        return lower_operand(frame, expr);
    struct text text = {0};
    node_list parts = is_array_type(type) ? (node_list){0} : parts_of(record_of(type), expr);
    for (int i = 0; i < parts.count; i++) {
        struct node *part = parts.items[i];
        if (is_c_member(record_of(type), part))
            text_format(&text, ".%s = %s, ",
                        node_is(part, "base") ? base_member(record_of(type), part) : c_member_name(part),
                        spell_plain(frame, type_of(part), child(expr, i)));
    }
    int last = expr->children.count - 1;
    long count = !is_array_type(type)         ? 0
                 : !number_of(expr, "filler") ? last + 1
                 : is_zero(child(expr, last)) ? last
                                              : number_of(type, "length");
    for (long i = 0; i < count; i++)
        text_format(&text, "%s, ", spell_plain(frame, link_of(type, "of"), child(expr, i < last ? (int)i : last)));
    return arena_format("{%s}", text_string(&text));
}

const char *plain_initializer(struct frame *frame, struct node *type, struct node *expr)
{
    expr = unwrapped(expr);
    bool is_list = node_is(expr, "InitListExpr") || node_is(expr, "LambdaExpr") || node_is(expr, "StringLiteral") ||
                   node_is(expr, "ImplicitValueInitExpr");
    bool reads_itself = mentions(expr, "CXXDefaultInitExpr") && mentions(expr, "CXXThisExpr");
    if (!is_list || is_scalar_type(type) || node_is(type, "VariableArray") || has_effects(expr) || reads_itself ||
        !is_plain(type, expr))
        return NULL;
    return spell_plain(frame, type, expr);
}
