/* expr.c: expressions, with every conversion spelled out. An array of variable size is printed as the pointer to its
 * first element of fixed size, so indexing one is arithmetic. */
#include "c/parse.h"
#include "emit/emit.h"
#include "emit/printer.h"
#include "ir/static_data.h"
#include "ir/tree.h"

#include <limits.h>
#include <math.h>
#include <string.h>

static bool is_host(const struct printer *printer)
{
    return printer->language == LANGUAGE_HOST || printer->language == LANGUAGE_IR;
}

static bool is_flattened(const struct printer *printer, const struct type *type)
{
    return !is_host(printer) && type->kind == TYPE_ARRAY && type_has_variable_size(type);
}

static bool is_own_address(const struct printer *printer, const struct type *type)
{
    return is_flattened(printer, type) || (is_gpu(printer) && type->kind == TYPE_FUNCTION);
}

static bool is_gpu_complex(const struct printer *printer, const struct type *type)
{
    return is_gpu(printer) && type->kind == TYPE_COMPLEX;
}

static const char *complex_suffix(const struct type *type)
{
    return type->base->kind == TYPE_FLOAT ? "f" : "";
}

/* In code for debugging, the first of the user's variables with a name keeps it, unless that would hide something. */
static bool keeps_name(const struct printer *printer, const struct symbol *variable)
{
    const struct module *module = printer->output->module;
    if (printer->language != LANGUAGE_CPU || module->options->optimization > 1 || !printer->piece ||
        !token_is(variable->token, variable->name) || !strncmp(variable->name, "ferry", strlen("ferry")) ||
        unit_lookup(module->unit, variable->name))
        return false;
    LIST_EACH(owner, printer->piece->named)
        if (!strcmp((*owner)->name, variable->name))
            return *owner == variable;
    LIST_PUSH(printer->piece->named, (struct symbol *)variable);
    return true;
}

const char *variable_name(const struct printer *printer, const struct symbol *variable)
{
    const struct symbol_facts *facts = facts_of((struct symbol *)variable);
    if (printer->language == LANGUAGE_HOST &&
        (facts->intrinsic == INTRINSIC_ASKED_GANGS || facts->intrinsic == INTRINSIC_ASKED_THREADS))
        return arena_format("%s_%s", printer->construct, intrinsic_spelling(facts->intrinsic, false));
    if (printer->language == LANGUAGE_HOST && facts->intrinsic == INTRINSIC_CONSTRUCT)
        return arena_format("&%s", printer->construct);
    if (facts->intrinsic && printer->language != LANGUAGE_IR)
        return intrinsic_spelling(facts->intrinsic, is_gpu(printer));
    if (facts->spelling)
        return facts->spelling;
    if (printer->language == LANGUAGE_HOST && facts->host_spelling)
        return facts->host_spelling;
    if (printer->language == LANGUAGE_CPU && is_library_symbol(variable))
        return variable->name;
    if ((is_host(printer) && !facts->is_generated) || keeps_name(printer, variable))
        return variable->name;
    return arena_format("%s_%d", variable->name, variable->id);
}

static void print_variable(struct printer *printer, const struct expr *name)
{
    struct symbol *variable = name->symbol;
    if (printer->is_static_data) {
        put(printer, "$s", global_name(variable));
        return;
    }
    if (!facts_of(variable)->spelling && is_library_symbol(variable))
        note_obstacle(printer, name->first, arena_format("the library's variable '%s'", variable->name));
    if (variable->has_static_storage && !type_is_scalar(variable->type) && keeps_host_addresses(variable))
        note_obstacle(printer, name->first, arena_format("the host's addresses in '%s'", variable->name));
    put(printer, is_indirect(printer, variable) && !is_flattened(printer, variable->type) ? "(*$N)" : "$N", variable);
}

/* A constant that gives a GPU the host's address of a function. */
static struct symbol *address_global(struct module *module, const struct expr *function)
{
    const struct type *address = type_pointer(type_basic(TYPE_VOID));
    struct symbol *global = program_global(module, arena_format("ferry_address_%s", function->symbol->name),
                                           type_qualified(address, QUALIFIER_CONST), function->first);
    global->linkage = LINKAGE_NONE;
    global->initializer = NEW(struct initializer, .value = build_conversion(clone_expr(function), address));
    return global;
}

static void print_function_name(struct printer *printer, const struct expr *name)
{
    const char *renamed = renamed_routine(&(struct token){.kind = TOKEN_WORD, .name = name_intern(name->symbol->name)});
    if (is_gpu(printer))
        put(printer, "(*(FERRY_GLOBAL void *FERRY_GLOBAL *)$s)",
            spell_global(printer, address_global(printer->output->module, name)));
    else
        put(printer, "$s", renamed ? renamed : name->symbol->name);
}

static void print_integer(struct printer *printer, const struct expr *expr)
{
    enum type_kind kind = expr->type->kind;
    if (kind == TYPE_INT && expr->integer > INT_MIN)
        put(printer, expr->integer < 0 ? "($d)" : "$d", expr->integer);
    else if (kind == TYPE_LONG && expr->integer > LONG_MIN)
        put(printer, expr->integer < 0 ? "($dL)" : "$dL", expr->integer);
    else
        put(printer, "(($T)$s)", expr->type,
            arena_format(expr->integer < 0 && expr->integer > LONG_MIN ? "%ldL" : "%luUL", expr->integer));
}

static const char *spell_real(struct printer *printer, long double value, const struct type *type)
{
    const char *cast = spell_type(printer, type_unqualified(type));
    if (isinf(value))
        return arena_format("(%s(%s)%s)", value < 0 ? "-" : "", cast,
                            is_gpu(printer) ? "ferry_inff()" : "__builtin_inf()");
    if (type->kind == TYPE_FLOAT16)
        return arena_format("((%s)%s)", cast, spell_real(printer, value, type_basic(TYPE_DOUBLE)));
    if (type->kind != TYPE_FLOAT && type->kind != TYPE_DOUBLE)
        return arena_format("((%s)%LaL)", cast, value);
    const char *digits = arena_format(type->kind == TYPE_FLOAT ? "%.9g" : "%.17g", (double)value);
    return arena_format(signbit(value) ? "(%s%s%s)" : "%s%s%s", digits, strpbrk(digits, ".e") ? "" : ".0",
                        type->kind == TYPE_FLOAT ? "f" : "");
}

static void print_real(struct printer *printer, const struct expr *expr)
{
    if (expr->type->kind != TYPE_COMPLEX) {
        put(printer, "$s", spell_real(printer, expr->real, expr->type));
        return;
    }
    const char *part = spell_real(printer, expr->real, expr->type->base);
    if (is_gpu(printer))
        put(printer, "ferry_cmake$s(0, $s)", complex_suffix(expr->type), part);
    else
        put(printer, "(($T)__extension__ 1.0iF * $s)", expr->type, part);
}

static void print_string(struct printer *printer, const struct expr *expr)
{
    if (is_gpu(printer)) {
        struct symbol *global = string_global(printer->output->module, expr);
        put(printer, "(*($T)$s)", type_pointer(expr->type), spell_global(printer, global));
    } else if (type_size(expr->type->base) == 1) {
        text_add_literal(printer->text, expr->string.bytes, (size_t)expr->string.size - 1);
    } else {
        print_spliced(printer, expr);
    }
}

void print_spliced(struct printer *printer, const struct expr *expr)
{
    int next = 0;
    for (const struct token *token = expr->first; token <= expr->last; token++) {
        const struct expr *operand = next < expr->operands.count ? expr->operands.items[next] : NULL;
        if (operand && operand->first == token) {
            put(printer, "$E ", operand);
            token = operand->last;
            next++;
        } else {
            text_format(printer->text, "%.*s ", token->length, token->text);
        }
    }
}

void print_condition(struct printer *printer, const struct expr *expr)
{
    if (is_gpu_complex(printer, expr->type))
        put(printer, "ferry_ctrue$s($E)", complex_suffix(expr->type), expr);
    else if (is_gpu(printer) && !type_is_integer(expr->type))
        put(printer, "($E != 0)", expr);
    else
        print_operand(printer, expr);
}

static void print_complex_cast(struct printer *printer, const struct type *to, const struct expr *value)
{
    if (to->kind != TYPE_COMPLEX)
        put(printer, "($T)$E.re", to, value);
    else if (value->type->kind != TYPE_COMPLEX)
        put(printer, "ferry_cmake$s($E, 0)", complex_suffix(to), value);
    else if (to->base->kind != value->type->base->kind)
        put(printer, "ferry_cconvert$s($E)", complex_suffix(to), value);
    else
        print_operand(printer, value);
}

static void print_cast(struct printer *printer, const struct expr *expr)
{
    const struct expr *value = expr->operands.items[0];
    const struct type *to = type_unqualified(expr->type), *from = value->type;
    bool is_decayed = from->kind == TYPE_FUNCTION ||
                      (from->kind == TYPE_ARRAY && to->kind == TYPE_POINTER && type_compatible(to->base, from->base));
    bool is_opaque = to->kind == TYPE_UNKNOWN || to->kind == TYPE_VA_LIST || from->kind == TYPE_VA_LIST ||
                     (to->kind == TYPE_VECTOR && expr->is_implicit);
    if (to->kind == TYPE_VOID)
        put(printer, "(void)$E", value);
    else if (is_host(printer) && !expr->is_implicit && !type_is_arithmetic(to))
        print_spliced(printer, expr);
    else if (is_decayed || is_opaque || (is_host(printer) && !type_is_arithmetic(to)) ||
             (to->kind == TYPE_RECORD && to->record == from->record))
        print_operand(printer, value);
    else if (is_gpu(printer) && to->kind == TYPE_BOOL)
        put(printer, "(unsigned char)($C != 0)", value);
    else if (is_gpu_complex(printer, to) || is_gpu_complex(printer, from))
        print_complex_cast(printer, to, value);
    else if (is_gpu(printer) && (to->kind == TYPE_POINTER) != (from->kind == TYPE_POINTER || from->kind == TYPE_ARRAY))
        put(printer, "($T)(unsigned long)$E", to, value);
    else
        put(printer, "($T)$E", to, value);
}

static void print_unary(struct printer *printer, const struct expr *expr)
{
    const struct expr *value = expr->operands.items[0];
    if (expr->op == OP_NOT)
        put(printer, "!$C", value);
    else if (is_gpu_complex(printer, value->type) && expr->op >= OP_REAL)
        put(printer, expr->op == OP_REAL ? "$E.re" : "$E.im", value);
    else if (is_gpu_complex(printer, value->type))
        put(printer, "ferry_$s$s($E)", expr->op == OP_NEGATE ? "cnegate" : "conj", complex_suffix(value->type), value);
    else if (is_gpu(printer) && expr->op >= OP_REAL)
        put(printer, expr->op == OP_REAL ? "$E" : "((void)$E, 0)", value);
    else
        put(printer, "$s $E", operator_spelling(expr->op), value);
}

/* An offset in elements of what `pointer` points to, as one in the elements that the printed pointer has. */
static struct expr *scaled(const struct printer *printer, const struct type *pointer, const struct expr *offset)
{
    if (pointer->kind != TYPE_POINTER || !is_flattened(printer, pointer->base))
        return (struct expr *)offset;
    return fold(OP_MULTIPLY, clone_expr(offset), flat_length(pointer->base, offset->first));
}

/* Compilers limit how deep parentheses nest, and a chain such as a + b - c or a || b || c needs none. */
static bool continues_chain(const struct expr *expr)
{
    const struct expr *left = expr->operands.items[0];
    if (left->kind != EXPR_BINARY || (expr->op >= OP_LESS && expr->op <= OP_NOT_EQUAL))
        return false;
    return left->op == expr->op || (left->op <= OP_SUBTRACT && expr->op <= OP_SUBTRACT);
}

static void print_extreme(struct printer *printer, const struct expr *expr)
{
    const char *format = printer->language == LANGUAGE_IR ? "$s($E, $E)"
                         : type_size(expr->type) == sizeof(int)
                             ? type_is_signed(expr->type) ? "ferry_$s_int($E, $E)" : "ferry_$s_uint($E, $E)"
                         : type_is_signed(expr->type) ? "ferry_$s_long($E, $E)"
                                                      : "ferry_$s_ulong($E, $E)";
    put(printer, format, operator_spelling(expr->op), expr->operands.items[0], expr->operands.items[1]);
}

static void print_binary(struct printer *printer, const struct expr *expr)
{
    static const char *const complex_functions[] = {
        [OP_ADD] = "add",       [OP_SUBTRACT] = "subtract", [OP_MULTIPLY] = "multiply",
        [OP_DIVIDE] = "divide", [OP_EQUAL] = "equal",       [OP_NOT_EQUAL] = "unequal"};
    struct expr *left = expr->operands.items[0], *right = expr->operands.items[1];
    const char *spelling = operator_spelling(expr->op);
    bool is_pointer = left->type->kind == TYPE_POINTER && expr->op <= OP_SUBTRACT;
    if (expr->op == OP_MIN || expr->op == OP_MAX) {
        print_extreme(printer, expr);
    } else if (expr->op == OP_AND || expr->op == OP_OR) {
        (continues_chain(expr) ? print_expr : print_condition)(printer, left);
        put(printer, " $s $C", spelling, right);
    } else if (expr->op != OP_COMMA && (is_gpu_complex(printer, left->type) || is_gpu_complex(printer, right->type))) {
        const struct type *common = type_common(left->type, right->type);
        put(printer, "ferry_c$s$s($E, $E)", complex_functions[expr->op], complex_suffix(common),
            build_conversion(left, common), build_conversion(right, common));
    } else if (is_pointer && is_gpu(printer) && left->type->base->kind == TYPE_VOID) {
        const struct type *bytes = type_pointer(type_basic(TYPE_CHAR));
        put(printer, "($T)(($T)$E $s ($T)$E)", expr->type, bytes, left, spelling,
            right->type->kind == TYPE_POINTER ? bytes : LONG_TYPE, right);
    } else if (is_pointer && right->type->kind == TYPE_POINTER && is_flattened(printer, left->type->base)) {
        put(printer, "($E - $E) / $E", left, right, flat_length(left->type->base, expr->first));
    } else if (!is_pointer && continues_chain(expr)) {
        print_expr(printer, left);
        put(printer, " $s $E", spelling, right);
    } else {
        put(printer, "$E $s $E", left, spelling,
            is_pointer && right->type->kind != TYPE_POINTER ? scaled(printer, left->type, right) : right);
    }
}

static void print_update(struct printer *printer, const struct expr *expr)
{
    struct expr *target = expr->operands.items[0];
    struct expr *amount = expr->kind == EXPR_UPDATE ? expr->operands.items[1] : build_integer(1, INT_TYPE, expr->first);
    bool is_plain = !is_gpu(printer) || (target->type->kind != TYPE_BOOL && target->type->kind != TYPE_COMPLEX &&
                                         amount->type->kind != TYPE_COMPLEX);
    const char *spelling = operator_spelling(expr->op);
    if (!is_plain) {
        if (has_side_effects(target) || expr->is_postfix)
            note_obstacle(printer, expr->first, "this update of a complex number or a _Bool");
        print_expr(printer, build_assign(target, build_binary(expr->op, clone_expr(target), amount)));
    } else if (expr->kind == EXPR_UPDATE || scaled(printer, target->type, amount) != amount) {
        put(printer, expr->is_postfix ? "($E $s= $E)" : "$E $s= $E", target, spelling,
            scaled(printer, target->type, amount));
        if (expr->is_postfix)
            put(printer, " $s $E", expr->op == OP_ADD ? "-" : "+", scaled(printer, target->type, amount));
    } else if (expr->is_postfix) {
        put(printer, "$E$s$s", target, spelling, spelling);
    } else {
        put(printer, "$s$s$E", spelling, spelling, target);
    }
}

static void print_choice(struct printer *printer, const struct expr *expr)
{
    struct expr *test = expr->operands.items[0], *then = expr->operands.items[1], *otherwise = expr->operands.items[2];
    if (!then && !is_gpu(printer)) {
        put(printer, "$E ?: $E", test, otherwise);
        return;
    }
    if (!then && has_side_effects(test))
        note_obstacle(printer, expr->first, "the operator ?: with a side effect");
    const char *format = expr->type->kind == TYPE_VOID ? "$C ? (void)$E : (void)" : "$C ? $E : ";
    put(printer, format, test, then ? then : build_conversion(test, expr->type));
    bool is_chain = otherwise->kind == EXPR_CHOICE && expr->type->kind != TYPE_VOID;
    (is_chain ? print_expr : print_operand)(printer, otherwise);
}

static void print_member(struct printer *printer, const struct expr *expr)
{
    const struct expr *object = expr->operands.items[0];
    const struct member *member = expr->member;
    const char *name = spell_member(printer, object->type->record, member);
    if (is_gpu(printer) && !type_size(member->type))
        put(printer, "(*($T)(($T)&$E + $d))", type_pointer(member->type), type_pointer(type_basic(TYPE_CHAR)), object,
            member->offset);
    else
        put(printer, name ? "$E.$s" : "$E", object, name);
}

static void print_subscript(struct printer *printer, const struct expr *expr)
{
    const struct expr *base = expr->operands.items[0],
                      *index = expr->kind == EXPR_INDEX ? expr->operands.items[1] : NULL;
    if (!is_own_address(printer, expr->type))
        put(printer, index ? "$E[$E]" : "(*$E)", base, index);
    else if (index)
        put(printer, "($E + $E)", base, scaled(printer, base->type, index));
    else
        print_operand(printer, base);
}

void print_initializer(struct printer *printer, const struct initializer *initializer, const struct type *type)
{
    if (initializer->value) {
        print_operand(printer, initializer->value);
        return;
    }
    put(printer, "{");
    LIST_EACH(entry, initializer->parts) {
        const struct initializer *part = *entry;
        if (part->member && !part->member->name && !part->value) { /* its members are designated as the parent's */
            struct text inner = {0}, *outer = printer->text;
            printer->text = &inner;
            print_initializer(printer, part, part->member->type);
            text_append(printer->text = outer, inner.data + 1, inner.length - 2);
            continue;
        }
        if (part->member)
            put(printer, ".$s = ", part->member->name);
        else if (type->kind == TYPE_ARRAY)
            put(printer, "[$d] = ", part->index);
        print_initializer(printer, part, part->member ? part->member->type : type->base);
        put(printer, ", ");
    }
    put(printer, "}");
}

/* GPU languages have no statement expressions, but variables are declared at the top, so simple ones become commas. */
static void print_as_expr(struct printer *printer, struct stmt *stmt)
{
    if (!stmt || stmt->kind == STMT_EMPTY || (stmt->kind == STMT_DECLARATION && !stmt->initializer)) {
        put(printer, "(void)0");
    } else if (stmt->kind == STMT_EXPRESSION || stmt->kind == STMT_DECLARATION) {
        print_operand(printer, stmt->expr ? stmt->expr : build_assign(use(stmt->symbol), stmt->initializer->value));
    } else if (stmt->kind == STMT_IF) {
        put(printer, "($C ? (void)", stmt->expr);
        print_as_expr(printer, stmt->body);
        put(printer, " : (void)");
        print_as_expr(printer, stmt->otherwise);
        put(printer, ")");
    } else if (stmt->kind == STMT_BLOCK) {
        put(printer, "((void)0");
        LIST_EACH(child, stmt->children) {
            put(printer, ", ");
            print_as_expr(printer, *child);
        }
        put(printer, ")");
    } else {
        note_obstacle(printer, stmt->first, "a loop or a jump in a statement expression");
    }
}

static void print_block(struct printer *printer, const struct expr *expr)
{
    if (is_gpu(printer)) {
        print_as_expr(printer, expr->block);
        return;
    }
    put(printer, "__extension__({\n");
    print_contents(printer, expr->block);
    put(printer, "})");
}

static void print_section(struct printer *printer, const struct expr *expr)
{
    put(printer, "$E[", expr->operands.items[0]);
    for (int i = 1; i < expr->operands.count; i++) {
        const struct expr *part = expr->operands.items[i];
        put(printer, i == 2 || (i == 3 && part) ? ":" : "");
        put(printer, part ? "$E" : "", part);
    }
    put(printer, "]");
}

static void print_rare(struct printer *printer, const struct expr *expr)
{
    if (is_host(printer) || expr->kind == EXPR_VERBATIM) {
        bool is_assembly = expr->first->name && strstr(expr->first->name->text, "asm");
        note_obstacle(printer, expr->first, is_assembly ? "inline assembly" : "a GNU extension");
        print_spliced(printer, expr);
    } else if (expr->kind == EXPR_SIZEOF) {
        put(printer, "(unsigned long)$E * $d", flat_length(expr->measured, expr->first),
            type_size(fixed_element(expr->measured)));
    } else if (expr->kind == EXPR_COMPOUND) {
        put(printer, "($T)", expr->type);
        put(printer, expr->initializer->value ? "{" : "");
        print_initializer(printer, expr->initializer, expr->type);
        put(printer, expr->initializer->value ? "}" : "");
    } else {
        print_block(printer, expr);
    }
}

static void note_traits(struct printer *printer, const struct expr *expr)
{
    if (!is_gpu(printer))
        return;
    if (expr->type->kind != TYPE_VOID && expr->type->kind != TYPE_FUNCTION && expr->type->kind != TYPE_POINTER)
        spell_type(printer, innermost_element(expr->type));
    bool is_load = expr->kind == EXPR_INDEX || expr->kind == EXPR_DEREFERENCE || expr->kind == EXPR_MEMBER ||
                   (expr->kind == EXPR_NAME && is_indirect(printer, expr->symbol));
    if (is_load && expr->type->kind == TYPE_POINTER)
        printer->piece->flags |= FERRY_CODE_LOADS_POINTERS;
    if ((expr->type->kind == TYPE_COMPLEX ? expr->type->base : expr->type)->kind == TYPE_DOUBLE)
        printer->piece->flags |= FERRY_CODE_USES_DOUBLES;
}

static void print_node(struct printer *printer, const struct expr *expr)
{
    static void (*const printers[])(struct printer *, const struct expr *) = {
        [EXPR_INTEGER] = print_integer, [EXPR_REAL] = print_real,       [EXPR_STRING] = print_string,
        [EXPR_CAST] = print_cast,       [EXPR_UNARY] = print_unary,     [EXPR_BINARY] = print_binary,
        [EXPR_UPDATE] = print_update,   [EXPR_STEP] = print_update,     [EXPR_CHOICE] = print_choice,
        [EXPR_INDEX] = print_subscript, [EXPR_MEMBER] = print_member,   [EXPR_DEREFERENCE] = print_subscript,
        [EXPR_CALL] = print_call,       [EXPR_SIZEOF] = print_rare,     [EXPR_COMPOUND] = print_rare,
        [EXPR_BLOCK] = print_rare,      [EXPR_SECTION] = print_section, [EXPR_VERBATIM] = print_rare};
    note_traits(printer, expr);
    if (expr->kind == EXPR_NAME)
        (expr->symbol->kind == SYMBOL_FUNCTION ? print_function_name : print_variable)(printer, expr);
    else if (expr->kind == EXPR_ASSIGN)
        put(printer, "$E = $E", expr->operands.items[0], expr->operands.items[1]);
    else if (expr->kind == EXPR_ADDRESS)
        put(printer, is_own_address(printer, expr->operands.items[0]->type) ? "$E" : "&$E", expr->operands.items[0]);
    else
        printers[expr->kind](printer, expr);
}

/* In a region's plan, the device may hold a newer value of a number than the host. */
static bool print_fetched(struct printer *printer, const struct expr *expr)
{
    if (!printer->region || !type_is_scalar(expr->type))
        return false;
    if (expr->kind == EXPR_ADDRESS && expr->operands.items[0]->kind == EXPR_NAME) {
        put(printer, "&$N", expr->operands.items[0]->symbol);
        return true;
    }
    const struct capture *capture =
        expr->kind == EXPR_NAME ? find_capture(printer->region->captures, expr->symbol) : NULL;
    bool is_load = expr->kind == EXPR_INDEX || expr->kind == EXPR_DEREFERENCE ||
                   (expr->kind == EXPR_MEMBER && !expr->member->is_bit_field);
    if (capture ? capture->kind != CAPTURE_REFERENCE && !capture->prefers_device
                : !is_load || !type_is_arithmetic(expr->type))
        return false;
    put(printer, "__extension__({ __auto_type ferry_at = &");
    print_node(printer, expr);
    put(printer,
        "; __auto_type ferry_now = ((void)0, *ferry_at); ferry_read_if_present(&$s, (const void *)ferry_at, "
        "&ferry_now, sizeof ferry_now); ferry_now; })",
        printer->construct);
    return true;
}

/* gcc's <float.h> spells DBL_MAX as a converted long double, which GPUs lack. */
static bool print_rounded_constant(struct printer *printer, const struct expr *expr)
{
    const struct expr *value = expr->kind == EXPR_CAST ? expr->operands.items[0] : expr;
    if (value == expr || value->kind != EXPR_REAL || value->type->kind != TYPE_LDOUBLE ||
        (expr->type->kind != TYPE_FLOAT && expr->type->kind != TYPE_DOUBLE))
        return false;
    put(printer, "$s",
        spell_real(printer, expr->type->kind == TYPE_FLOAT ? (float)value->real : (double)value->real, expr->type));
    return true;
}

void print_expr(struct printer *printer, const struct expr *expr)
{
    if (!print_fetched(printer, expr) && !print_rounded_constant(printer, expr))
        print_node(printer, expr);
}

void print_operand(struct printer *printer, const struct expr *expr)
{
    bool is_tight = expr->kind <= EXPR_NAME || is_decay(expr) || expr->kind == EXPR_INDEX ||
                    expr->kind == EXPR_MEMBER || expr->kind == EXPR_DEREFERENCE || expr->kind == EXPR_SECTION;
    is_tight &= !is_decay(expr) ||
                (expr->is_implicit && type_compatible(expr->type->base, expr->operands.items[0]->type->base));
    put(printer, is_tight ? "" : "(");
    print_expr(printer, expr);
    put(printer, is_tight ? "" : ")");
}
