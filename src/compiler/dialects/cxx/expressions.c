/* expressions.c: C++'s expressions in C. Conversions that C makes alike stay implicit, so that loops, reductions and
 * atomics keep the forms that later passes know. Where C++ fixes an order that C does not, a temporary keeps it. */
#include "dialects/cxx/lowering.h"
#include "directives/directive.h"

#include <string.h>

/* What stands between `opening` and the parenthesis that closes it, if that ends the text; or null. */
static const char *operand_of(const char *text, const char *opening)
{
    size_t skipped = strlen(opening);
    if (strncmp(text, opening, skipped) != 0)
        return NULL;
    const char *at = text + 1;
    for (int depth = 1; depth; at++) {
        if (*at == '"')
            while (*++at != '"')
                at += *at == '\\';
        depth += (*at == '(') - (*at == ')');
    }
    return *at ? NULL : arena_string(text + skipped, strlen(text) - skipped - 1);
}

const char *dereferenced(const char *pointer)
{
    const char *place = operand_of(pointer, "(&");
    return place ? place : arena_format("(*%s)", pointer);
}

const char *addressed(const char *place)
{
    const char *pointer = operand_of(place, "(*");
    return pointer ? pointer : arena_format("(&%s)", place);
}

const char *bare(const char *text)
{
    const char *inner = operand_of(text, "(");
    return inner && *inner != '{' ? inner : text;
}

static bool has_op(const struct node *expr, const char *ops)
{
    return word_listed(ops, text_of(expr, "op"));
}

static bool is_cast(const struct node *expr, const char *kinds)
{
    return node_is(expr, "CastExpr") && word_listed(kinds, text_of(expr, "cast"));
}

static bool assigns(const struct node *expr)
{
    return node_is(expr, "CompoundAssignOperator") || (*text_of(expr, "op") && has_op(expr, "= ++ --"));
}

bool has_effects(const struct node *node)
{
    const struct node *callee = link_of(node, "callee");
    if (callee ? !number_of(callee, "builtin") && (!number_of(callee, "trivial") || number_of(node, "assigns"))
               : assigns(node) || node_is(node, "CallExpr") || node_is(node, "StmtExpr"))
        return true;
    LIST_EACH(part, node->children)
        if (has_effects(*part))
            return true;
    return false;
}

struct node *unwrapped(struct node *expr)
{
    while (node_is(expr, "ExprWithCleanups") || node_is(expr, "CXXBindTemporaryExpr") ||
           (is_cast(expr, "ConstructorConversion UserDefinedConversion")) ||
           (is_cast(expr, "NoOp") && node_is(type_of(expr), "Record") && !number_of(expr, "glvalue")))
        expr = child(expr, 0);
    return expr;
}

static const char *refuse_node(struct frame *frame, const struct node *expr)
{
    static const char *const names[][2] = {{"CXXThrowExpr", "an exception"},
                                           {"CXXNewExpr", "'new'"},
                                           {"CXXDeleteExpr", "'delete'"},
                                           {"CXXTypeidExpr", "'typeid'"},
                                           {"VAArgExpr", "'va_arg'"},
                                           {"AtomicExpr", "an atomic operation of the host's"},
                                           {"BinaryConditionalOperator", "'?:' without a middle operand"}};
    const char *what = is_cast(expr, "Dynamic") ? "'dynamic_cast'"
                       : *text_of(expr, "op") ? arena_format("the operator '%s' on these operands", text_of(expr, "op"))
                       : *text_of(expr, "cast") ? arena_format("this conversion (%s)", text_of(expr, "cast"))
                                                : arena_format("this expression (%s)", expr->kind);
    for (int i = 0; i < COUNT_OF(names); i++)
        if (node_is(expr, names[i][0]))
            what = names[i][1];
    return refuse_cxx(frame->unit, "%s is not supported in device code", what);
}

static const char *converted(struct frame *frame, struct node *type, const char *value)
{
    return arena_format("((%s)%s)", c_type_name(frame, type), value);
}

/* ---- Constants ---- */

static const char *lower_integer(struct frame *frame, const struct node *constant)
{
    static const char *const suffixes[][2] = {{"int", ""},         {"unsigned int", "U"},
                                              {"long", "L"},       {"unsigned long", "UL"},
                                              {"long long", "LL"}, {"unsigned long long", "ULL"}};
    const char *digits = text_of(constant, "value"), *type = c_type_name(frame, type_of(constant));
    if (!strcmp(digits, "-9223372036854775808"))
        return converted(frame, type_of(constant), "(-9223372036854775807L - 1)");
    if (strstr(type, "128") && strlen(digits) > strlen("999999999999999999"))
        return refuse_cxx(frame->unit, "a constant of more than 64 bits is not supported in device code");
    for (int i = 0; i < COUNT_OF(suffixes); i++)
        if (!strcmp(type, suffixes[i][0]) && strcmp(digits, "-2147483648") != 0)
            return arena_format(*digits == '-' ? "(%s%s)" : "%s%s", digits, suffixes[i][1]);
    return converted(frame, type_of(constant), digits);
}

static const char *lower_real(struct frame *frame, const struct node *constant)
{
    const char *digits = text_of(constant, "value"), *type = c_type_name(frame, type_of(constant));
    const char *sign = *digits == '-' ? "-" : "";
    if (strchr(digits, 'n'))
        return arena_format("((%s)%s%s)", type, sign, strchr(digits, 'f') ? "__builtin_inf()" : "__builtin_nan(\"\")");
    if (!strcmp(type, "float") || !strcmp(type, "double"))
        return arena_format(*sign ? "(%s%s)" : "%s%s", digits, *type == 'f' ? "f" : "");
    return arena_format("((%s)%s%s)", type, digits, number_of(type_of(constant), "size") > 8 ? "L" : "");
}

static const char *entity_place(struct frame *frame, struct node *entity)
{
    if (node_is(entity, "function"))
        return c_function_name(frame, entity);
    const char *place = meaning_of(frame, entity->id);
    if (place || node_is(entity, "global"))
        return place ? place : global_place(frame, entity);
    return refuse_cxx(frame->unit, "device code cannot reach this variable; copy it to one of its own");
}

static const char *lower_address(struct frame *frame, const struct node *constant)
{
    long offset = number_of(constant, "offset");
    const char *start = link_of(constant, "target") ? addressed(entity_place(frame, link_of(constant, "target")))
                        : constant->children.count  ? lower_place(frame, child(constant, 0))
                                                    : "0";
    return converted(frame, type_of(constant), offset ? arena_format("((char *)%s + %ld)", start, offset) : start);
}

static const char *lower_string(struct frame *frame, const struct node *literal)
{
    struct text text = {0};
    if (number_of(literal, "wide"))
        return refuse_cxx(frame->unit, "a wide string is not supported in device code");
    text_add_literal(&text, text_of(literal, "bytes"), (size_t)number_of(literal, "bytes"));
    return text_string(&text);
}

/* ---- Conversions ---- */

#define ARITHMETIC_CASTS                                                                                         \
    "IntegralCast IntegralToFloating FloatingToIntegral FloatingCast FloatingComplexCast FloatingRealToComplex " \
    "FloatingComplexToReal"
#define TESTS "IntegralToBoolean FloatingToBoolean PointerToBoolean FloatingComplexToBoolean"

const char *lower_operand(struct frame *frame, struct node *expr)
{
    bool is_same_in_c =
        is_cast(expr, ARITHMETIC_CASTS) && number_of(expr, "implicit") && node_is(type_of(child(expr, 0)), "Builtin");
    return is_same_in_c ? lower_operand(frame, child(expr, 0)) : lower_value(frame, expr);
}

const char *lower_test(struct frame *frame, struct node *expr)
{
    expr = unwrapped(expr);
    return lower_value(frame, is_cast(expr, TESTS) ? child(expr, 0) : expr);
}

static const char *follow_bases(struct frame *frame, const char *place, struct node *type, const struct node *cast)
{
    for (int i = 1; i < cast->children.count; i++) {
        const struct node *base = find_base(record_of(type), type_of(child(cast, i)));
        if (!base)
            return refuse_cxx(frame->unit, "a virtual base class is not supported in device code");
        place = base_of(frame, place, record_of(type), base);
        type = type_of(base);
    }
    return place;
}

static long offset_of_base(const struct node *type, const struct node *cast)
{
    long bits = 0;
    for (int i = 1; i < cast->children.count; i++) {
        const struct node *base = find_base(record_of(type), type_of(child(cast, i)));
        bits += number_of(base, "offset");
        type = type_of(base);
    }
    return bits / 8;
}

static const char *derived_pointer(struct frame *frame, const char *base, struct node *derived, const struct node *cast)
{
    long offset = offset_of_base(derived, cast);
    return arena_format("((%s)%s)", pointer_name(frame, derived),
                        offset ? arena_format("((char *)%s - %ld)", base, offset) : base);
}

/* A null pointer stays null. */
static const char *convert_class_pointer(struct frame *frame, struct node *cast)
{
    struct node *from = link_of(type_of(child(cast, 0)), "of"), *to = link_of(type_of(cast), "of");
    bool is_down = is_cast(cast, "BaseToDerived");
    bool is_checked = !is_cast(cast, "UncheckedDerivedToBase") && !node_is(child(cast, 0), "CXXThisExpr");
    const char *steps = NULL, *pointer = lower_value(frame, child(cast, 0));
    if (is_checked)
        pointer = saved_value(frame, &steps, pointer_name(frame, from), pointer);
    const char *moved = is_down ? derived_pointer(frame, pointer, to, cast)
                                : addressed(follow_bases(frame, dereferenced(pointer), from, cast));
    return is_checked ? in_sequence(steps, arena_format("(%s ? %s : 0)", pointer, moved)) : moved;
}

static const char *lower_cast(struct frame *frame, struct node *cast)
{
    struct node *operand = child(cast, 0);
    if (is_cast(cast, "LValueToRValue"))
        return lower_value(frame, operand);
    if (is_cast(cast, "ArrayToPointerDecay FunctionToPointerDecay BuiltinFnToFnPtr"))
        return lower_place(frame, operand);
    if (is_cast(cast, "ToVoid"))
        return arena_format("((void)%s)", lower_effect(frame, operand));
    if (is_cast(cast, "NullToPointer"))
        return in_sequence(has_effects(operand) ? lower_effect(frame, operand) : NULL,
                           converted(frame, type_of(cast), "0"));
    if (is_cast(cast, "DerivedToBase UncheckedDerivedToBase BaseToDerived"))
        return convert_class_pointer(frame, cast);
    if (is_cast(cast, "NoOp") && (number_of(cast, "implicit") || !node_is(type_of(cast), "Pointer")))
        return lower_value(frame, operand);
    if (is_cast(cast, ARITHMETIC_CASTS " " TESTS " NoOp BitCast IntegralToPointer PointerToIntegral"))
        return converted(frame, type_of(cast), lower_value(frame, operand));
    if (is_cast(cast, "LValueToRValueBitCast")) {
        const char *copy = new_temporary(frame, type_of(cast));
        return arena_format("(__builtin_memcpy(&%s, %s, sizeof %s), %s)", copy, addressed(lower_place(frame, operand)),
                            copy, copy);
    }
    return refuse_node(frame, cast);
}

static const char *place_of_cast(struct frame *frame, struct node *cast)
{
    const char *place = lower_place(frame, child(cast, 0));
    if (is_cast(cast, "NoOp") && number_of(cast, "implicit"))
        return place;
    if (is_cast(cast, "NoOp LValueBitCast"))
        return type_of(cast) == type_of(child(cast, 0))
                   ? place
                   : arena_format("(*((%s)%s))", pointer_name(frame, type_of(cast)), addressed(place));
    if (is_cast(cast, "DerivedToBase UncheckedDerivedToBase"))
        return follow_bases(frame, place, type_of(child(cast, 0)), cast);
    if (is_cast(cast, "BaseToDerived"))
        return dereferenced(derived_pointer(frame, addressed(place), type_of(cast), cast));
    return refuse_node(frame, cast);
}

/* ---- Operators ---- */

typedef const char *lowerer(struct frame *frame, struct node *expr);

static const char *maybe(struct frame *frame, lowerer *lower, struct node *expr)
{
    frame->conditions++;
    const char *text = lower(frame, expr);
    frame->conditions--;
    return text;
}

static const char *lower_comma(struct frame *frame, struct node *comma, lowerer *lower)
{
    const char *first = lower_effect(frame, child(comma, 0));
    frame->sequences++;
    const char *second = lower(frame, child(comma, 1));
    frame->sequences--;
    return in_sequence(first, second);
}

static const char *lower_choice(struct frame *frame, struct node *choice, lowerer *lower)
{
    const char *test = lower_test(frame, child(choice, 0)), *first = maybe(frame, lower, child(choice, 1));
    return arena_format("(%s ? %s : %s)", test, first, maybe(frame, lower, child(choice, 2)));
}

static const char *lower_pointer(struct frame *frame, struct node *expr)
{
    return addressed(lower_place(frame, expr));
}

static const char *lower_void(struct frame *frame, struct node *expr)
{
    return arena_format("(void)%s", lower_effect(frame, expr));
}

static bool is_number(const struct node *expr)
{
    return node_is(expr, "Integer") || node_is(expr, "Real");
}

/* Whether C could see a difference in which of the two runs first. */
static bool must_order(const struct frame *frame, const struct node *first, const struct node *second)
{
    return !frame->keeps_form && !is_number(first) && !is_number(second) && (has_effects(first) || has_effects(second));
}

static bool is_fixed(const struct node *place)
{
    if (node_is(place, "MemberExpr"))
        return number_of(place, "arrow") ? node_is(child(place, 0), "CXXThisExpr") : is_fixed(child(place, 0));
    return node_is(place, "DeclRefExpr");
}

/* The right side runs first. With `place`, the left side is left in it for another use. */
static const char *lower_store(struct frame *frame, struct node *store, const char **place)
{
    struct node *left = child(store, 0), *right = store->children.count > 1 ? child(store, 1) : NULL;
    const char *steps = NULL, *op = text_of(store, "op"), *value = right ? lower_operand(frame, right) : NULL;
    if (right && must_order(frame, right, left) && !is_fixed(left))
        value = saved_value(frame, &steps, c_type_name(frame, type_of(right)), value);
    if (right && frame->keeps_form && !strchr(value, ','))
        value = bare(value);
    const char *target = lower_place(frame, left);
    if (place && !is_fixed(left))
        target = dereferenced(saved_value(frame, &steps, pointer_name(frame, type_of(left)), addressed(target)));
    if (place)
        *place = target;
    return in_sequence(steps, right                         ? arena_format("(%s %s %s)", target, op, value)
                              : number_of(store, "postfix") ? arena_format("(%s%s)", target, op)
                                                            : arena_format("(%s%s)", op, target));
}

static const char *lower_binary(struct frame *frame, struct node *expr)
{
    struct node *left = child(expr, 0), *right = child(expr, 1);
    const char *op = text_of(expr, "op"), *steps = NULL;
    if (has_op(expr, ".* ->* <=>"))
        return refuse_node(frame, expr);
    if (has_op(expr, "&& ||")) {
        const char *first = lower_test(frame, left);
        return arena_format("(%s %s %s)", first, op, maybe(frame, lower_test, right));
    }
    const char *first = lower_operand(frame, left);
    if (has_op(expr, "<< >>") && must_order(frame, left, right))
        first = saved_value(frame, &steps, c_type_name(frame, type_of(left)), first);
    return in_sequence(steps, arena_format("(%s %s %s)", first, op, lower_operand(frame, right)));
}

static const char *lower_unary(struct frame *frame, struct node *expr)
{
    struct node *operand = child(expr, 0);
    if (has_op(expr, "&"))
        return node_is(type_of(expr), "Pointer") ? lower_pointer(frame, operand) : refuse_node(frame, expr);
    if (has_op(expr, "__extension__ +"))
        return lower_value(frame, operand);
    if (has_op(expr, "!"))
        return arena_format("(!%s)", lower_test(frame, operand));
    return arena_format(has_op(expr, "- ~") ? "(%s%s)" : "(%s__ %s)", text_of(expr, "op"), lower_value(frame, operand));
}

/* ferry_section(first, length, stride) stands for the colons of an array section. */
static const char *lower_subscript(struct frame *frame, struct node *index)
{
    const struct node *callee = link_of(index, "callee");
    if (!callee || strcmp(text_of(callee, "name"), "ferry_section") != 0)
        return lower_operand(frame, index);
    const char *parts[3];
    for (int i = 0; i < COUNT_OF(parts); i++) {
        const struct node *given = link_of(child(index, i + 1), "callee");
        parts[i] =
            given && !strcmp(text_of(given, "name"), "ferry_omitted") ? "" : lower_operand(frame, child(index, i + 1));
    }
    return arena_format("%s:%s%s%s", parts[0], parts[1], *parts[2] ? ":" : "", parts[2]);
}

static const char *place_of_element(struct frame *frame, struct node *element)
{
    struct node *array = child(element, 0);
    const char *steps = NULL, *base = lower_value(frame, array);
    if (has_effects(array) && has_effects(child(element, 1)) && !frame->keeps_form)
        base = saved_value(frame, &steps, c_type_name(frame, type_of(array)), base);
    const char *subscript = lower_subscript(frame, child(element, 1));
    if (node_is(array, "CXXThisExpr") && (!strcmp(subscript, "0:1") || !strcmp(subscript, ":1")))
        return dereferenced(base);
    const char *place = arena_format("%s[%s]", base, subscript);
    return steps ? dereferenced(in_sequence(steps, addressed(place))) : place;
}

static const char *place_of_member(struct frame *frame, struct node *expr)
{
    struct node *member = link_of(expr, "target"), *object = child(expr, 0);
    if (!node_is(member, "field"))
        return has_effects(object)
                   ? dereferenced(in_sequence(lower_effect(frame, object), addressed(entity_place(frame, member))))
                   : entity_place(frame, member);
    const char *whole =
        number_of(expr, "arrow") ? dereferenced(lower_value(frame, object)) : lower_place(frame, object);
    const char *place = member_of(frame, whole, member);
    return is_reference(type_of(member)) ? dereferenced(place) : place;
}

static const char *lower_new(struct frame *frame, struct node *expr)
{
    if (!number_of(expr, "in_place"))
        return refuse_node(frame, expr);
    struct node *type = link_of(type_of(expr), "of");
    const char *steps = NULL,
               *pointer = saved_value(frame, &steps, pointer_name(frame, type),
                                      converted(frame, type_of(expr), lower_value(frame, child(expr, 0))));
    if (!node_is(child(expr, 1), "none"))
        steps = in_sequence(steps, initialise_at(frame, dereferenced(pointer), type, child(expr, 1)));
    return in_sequence(steps, pointer);
}

/* ---- The three contexts ---- */

static const char *in_default_initializer(struct frame *frame, struct node *expr, lowerer *lower)
{
    const char *self = frame->self;
    frame->self = frame->object ? addressed(frame->object) : self;
    const char *text = lower(frame, child(expr, 0));
    frame->self = self;
    return text;
}

/* In a region, an outer lambda stands for a compound literal. */
static const char *place_of_name(struct frame *frame, struct node *name)
{
    const char *steps = NULL, *place = entity_place(frame, link_of(name, "target"));
    if (!strchr(place, '{'))
        return place;
    place = saved_value(frame, &steps, c_type_name(frame, type_of(name)), place);
    return dereferenced(in_sequence(steps, addressed(place)));
}

static const char *place_of_operation(struct frame *frame, struct node *expr)
{
    const char *place = NULL;
    if (assigns(expr)) {
        const char *store = lower_store(frame, expr, &place);
        return dereferenced(in_sequence(store, addressed(place)));
    }
    if (has_op(expr, ","))
        return dereferenced(lower_comma(frame, expr, lower_pointer));
    if (has_op(expr, "*") && node_is(expr, "UnaryOperator"))
        return dereferenced(lower_value(frame, child(expr, 0)));
    if (has_op(expr, "__extension__"))
        return lower_place(frame, child(expr, 0));
    if (has_op(expr, "__real __imag"))
        return arena_format("(%s__ %s)", text_of(expr, "op"), lower_place(frame, child(expr, 0)));
    return refuse_node(frame, expr);
}

const char *lower_place(struct frame *frame, struct node *expr)
{
    expr = unwrapped(expr);
    if (node_is(expr, "StringLiteral"))
        return lower_string(frame, expr);
    if (node_is(expr, "Address"))
        return dereferenced(lower_address(frame, expr));
    if (!number_of(expr, "glvalue") && !node_is(expr, "DeclRefExpr"))
        return materialise(frame, expr, false);
    if (node_is(expr, "DeclRefExpr"))
        return place_of_name(frame, expr);
    if (node_is(expr, "MemberExpr"))
        return place_of_member(frame, expr);
    if (node_is(expr, "ArraySubscriptExpr"))
        return place_of_element(frame, expr);
    if (node_is(expr, "CastExpr"))
        return place_of_cast(frame, expr);
    if (node_is(expr, "CallExpr"))
        return dereferenced(lower_call(frame, expr, NULL));
    if (node_is(expr, "MaterializeTemporaryExpr"))
        return materialise(frame, child(expr, 0), number_of(expr, "extended"));
    if (node_is(expr, "ConditionalOperator"))
        return dereferenced(lower_choice(frame, expr, lower_pointer));
    if (node_is(expr, "CXXDefaultInitExpr"))
        return in_default_initializer(frame, expr, lower_place);
    if (node_is(expr, "OpaqueValueExpr") && meaning_of(frame, number_of(expr, "same_as")))
        return meaning_of(frame, number_of(expr, "same_as"));
    return place_of_operation(frame, expr);
}

static const char *value_of_place(struct frame *frame, struct node *expr)
{
    const char *chosen = node_is(expr, "CallExpr") ? lower_call_by_value(frame, expr) : NULL;
    if (chosen)
        return chosen;
    if (is_cast(expr, "NoOp") || (node_is(expr, "MaterializeTemporaryExpr") && !number_of(expr, "extended") &&
                                  !is_built_in_place(type_of(expr)) && !is_array_type(type_of(expr))))
        return lower_value(frame, child(expr, 0));
    return lower_place(frame, expr);
}

static const char *value_of_object(struct frame *frame, struct node *expr)
{
    const struct node *constructor = link_of(expr, "callee");
    if (constructor && number_of(constructor, "trivial") && expr->children.count)
        return lower_value(frame, child(expr, 0));
    const char *parts = plain_initializer(frame, type_of(expr), expr);
    if (parts)
        return arena_format("((%s)%s)", c_type_name(frame, type_of(expr)), parts);
    const char *object = new_temporary(frame, type_of(expr));
    return in_sequence(ahead(frame, initialise_at(frame, object, type_of(expr), expr)), object);
}

static const char *lower_rare_value(struct frame *frame, struct node *expr)
{
    if (node_is(expr, "Complex"))
        return arena_format("(%s + %s * 1.0fi)", lower_value(frame, child(expr, 0)),
                            lower_value(frame, child(expr, 1)));
    if (node_is(expr, "InitListExpr") && node_is(type_of(expr), "Complex") && expr->children.count == 2) {
        const char *z = new_temporary(frame, type_of(expr)), *real = lower_value(frame, child(expr, 0));
        return arena_format("(__real__ %s = %s, __imag__ %s = %s, %s)", z, real, z, lower_value(frame, child(expr, 1)),
                            z);
    }
    if (node_is(expr, "InitListExpr") && expr->children.count == 1 && !node_is(type_of(expr), "Vector"))
        return lower_value(frame, child(expr, 0));
    if (word_listed("CXXNullPtrLiteralExpr GNUNullExpr ImplicitValueInitExpr CXXScalarValueInitExpr", expr->kind) ||
        (node_is(expr, "InitListExpr") && !expr->children.count))
        return converted(frame, type_of(expr), "0");
    if (link_of(expr, "measured"))
        return arena_format("(sizeof(%s))", c_type_name(frame, link_of(expr, "measured")));
    if (node_is(expr, "ArrayInitIndexExpr"))
        return frame->index;
    if (node_is(expr, "StmtExpr"))
        return lower_statement_expression(frame, expr);
    return node_is(expr, "CXXNewExpr") ? lower_new(frame, expr) : refuse_node(frame, expr);
}

const char *lower_value(struct frame *frame, struct node *expr)
{
    expr = unwrapped(expr);
    if (is_number(expr))
        return node_is(expr, "Integer") ? lower_integer(frame, expr) : lower_real(frame, expr);
    if (node_is(expr, "Address"))
        return lower_address(frame, expr);
    if (assigns(expr))
        return lower_store(frame, expr, NULL);
    if (node_is(expr, "BinaryOperator") && has_op(expr, ","))
        return lower_comma(frame, expr, lower_value);
    if (node_is(expr, "ConditionalOperator"))
        return lower_choice(frame, expr, lower_value);
    if (node_is(expr, "CXXDefaultInitExpr"))
        return in_default_initializer(frame, expr, lower_value);
    if (number_of(expr, "glvalue") || node_is(expr, "StringLiteral"))
        return value_of_place(frame, expr);
    if (node_is(expr, "CallExpr"))
        return lower_call(frame, expr, NULL);
    if (node_is(expr, "CastExpr"))
        return lower_cast(frame, expr);
    if (node_is(expr, "CompoundLiteralExpr"))
        return lower_value(frame, child(expr, 0));
    if (builds_object(expr))
        return value_of_object(frame, expr);
    if (node_is(expr, "BinaryOperator"))
        return lower_binary(frame, expr);
    if (node_is(expr, "UnaryOperator"))
        return lower_unary(frame, expr);
    if (node_is(expr, "CXXThisExpr"))
        return frame->self;
    return lower_rare_value(frame, expr);
}

const char *lower_effect(struct frame *frame, struct node *expr)
{
    expr = unwrapped(expr);
    if (is_cast(expr, "ToVoid"))
        return lower_effect(frame, child(expr, 0));
    if (node_is(expr, "BinaryOperator") && has_op(expr, ","))
        return lower_comma(frame, expr, lower_effect);
    if (node_is(expr, "ConditionalOperator"))
        return lower_choice(frame, expr, lower_void);
    if (node_is(expr, "CallExpr") && (number_of(expr, "glvalue") || !is_built_in_place(type_of(expr))))
        return lower_call_for_effect(frame, expr);
    if (!assigns(expr) && (number_of(expr, "glvalue") || is_built_in_place(type_of(expr))))
        return has_effects(expr) ? lower_pointer(frame, expr) : NOTHING;
    return lower_value(frame, expr);
}
