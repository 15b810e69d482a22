/* entities.c: functions, and variables with static storage. Each is declared at its first use.
 *
 * The host's code and the C often both define one. The C's definition is then weak, under the host's symbol, so the
 * host's wins if there is one. A __device__ variable is the exception: clang gives the host only a shadow of it. */
#include "dialects/cxx/lowering.h"

#include <string.h>

static const char *space(unsigned spaces)
{
    return arena_format("__attribute__((ferry_space(%u))) ", spaces);
}

static const char *labelled(const char *label)
{
    return arena_format(" __asm__(%s)", text_quoted(label));
}

static void bind(struct lowering *unit, int kind, const char *symbol, const char *label)
{
    LIST_PUSH(unit->part->bindings, (struct host_binding){kind, symbol, label});
}

/* A symbol under which both objects can know the entity. */
static const char *common_symbol(struct lowering *unit, const struct node *entity, int kind)
{
    const char *symbol = text_of(entity, "symbol");
    const char *label =
        number_of(entity, "external") && !number_of(entity, "managed")
            ? symbol
            : arena_format("%s_%c%ld", unit->part->prefix, unit->part->is_kernels ? 'k' : 'd', entity->id);
    if (label != symbol || kind == BIND_REPLACE)
        bind(unit, kind, symbol, label);
    return label;
}

static void declare(struct lowering *unit, const struct node *entity, const char *text)
{
    if (number_of(entity, "system") && number_of(entity, "c_linkage"))
        text_add(&unit->declarations, "# 1 \"<library>\" 3\n");
    else
        put_line_marker(unit, &unit->declarations);
    const struct marking *marking = entity->marking;
    text_format(&unit->declarations, "%s%s\n%s", marking ? marking->before : "", text, marking ? marking->after : "");
}

/* ---- Functions ---- */

static bool is_exported(const struct node *function)
{
    return number_of(function, "external") && number_of(function, "unique");
}

static const char *spaces_of(const struct lowering *unit, const struct node *function)
{
    if (!number_of(function, "kernel"))
        return unit->part->is_kernels ? space(FOR_DEVICE) : "";
    long most = number_of(function, "most_threads");
    return arena_format("%s%s", space(IS_KERNEL),
                        most ? arena_format("__attribute__((ferry_launch_bounds(%ld, %ld))) ", most,
                                            number_of(function, "least_blocks"))
                             : "");
}

static void declare_function(struct frame *frame, struct node *function)
{
    struct lowering *unit = frame->unit;
    const char *name = text_of(function, "name"), *symbol = text_of(function, "symbol");
    bool has_body = child_of_kind(function, "body"), is_kernel = number_of(function, "kernel");
    bool is_library = !has_body && number_of(function, "system");
    if (is_library && !number_of(function, "c_linkage"))
        refuse_cxx(unit, "'%s' is in the C++ library, which devices do not have", text_of(function, "title"));
    if (is_kernel && number_of(function, "c_linkage"))
        bind(unit, BIND_ALIAS, symbol, name);
    function->spelling = is_exported(function) && !is_kernel
                             ? link_name(function)
                             : generated_name(unit, *name                                ? name
                                                    : number_of(function, "constructor") ? "constructor"
                                                    : number_of(function, "destructor")  ? "destructor"
                                                                                         : "operator");
    const char *signature = signature_of(frame, function, function->spelling, (text_list){0});
    const char *label = is_kernel ? labelled(common_symbol(unit, function, BIND_ALIAS))
                        : is_exported(function) && !number_of(function, "c_linkage") ? labelled(symbol)
                                                                                     : "";
    const char *linkage = !has_body ? "" : is_kernel || is_exported(function) ? "__attribute__((weak)) " : "static ";
    if (has_body)
        move_to(unit, function);
    declare(unit, has_body ? &(struct node){.marking = function->marking} : function,
            arena_format("%s%s%s%s __attribute__((ferry_title(%s)));", linkage,
                         is_library ? "" : spaces_of(unit, function), signature, label,
                         text_quoted(text_of(function, "title"))));
    if (has_body)
        LIST_PUSH(unit->pending_functions, function);
}

const char *c_function_name(struct frame *frame, struct node *function)
{
    const char *name = text_of(function, "name");
    const struct node *at = frame->unit->at;
    if (!function->spelling &&
        (is_in_prelude(frame->unit, function) ||
         (number_of(function, "builtin") && !strncmp(name, "__", 2) && !number_of(function, "system")) ||
         !strncmp(name, "__builtin_", strlen("__builtin_"))))
        function->spelling = name;
    if (!function->spelling) {
        function->first_use = at;
        function->first_caller = frame->function;
        declare_function(frame, function);
        frame->unit->at = at;
    }
    return function->spelling;
}

static text_list name_parameters(struct frame *frame, const struct node *function)
{
    text_list names = {0};
    LIST_EACH(entry, function->children) {
        struct node *parameter = *entry;
        if (!node_is(parameter, "variable"))
            continue;
        const char *name = plain_name(parameter);
        LIST_EACH(other, names)
            if (!strcmp(*other, name)) /* the elements of a pack */
                name = generated_name(frame->unit, name);
        bool is_pointer = function->by_value != function &&
                          (is_reference(type_of(parameter)) ||
                           (is_built_in_place(type_of(parameter)) && !number_of(function, "kernel")));
        give_meaning(frame, parameter->id, is_pointer ? dereferenced(name) : name);
        LIST_PUSH(names, parameter->spelling = name);
    }
    return names;
}

/* In a lambda's body, what it has captured are members of its closure. */
static void name_captures(struct frame *frame, const struct node *closure)
{
    LIST_EACH(field, closure->children) {
        const char *member = member_of(frame, "(*this)", *field);
        const struct node *type = type_of(*field);
        if (number_of(*field, "captures_this"))
            frame->self = node_is(type, "Pointer") ? member : addressed(member);
        else
            give_meaning(frame, number_of(*field, "captures"), is_reference(type) ? dereferenced(member) : member);
    }
}

static void lower_initializer(struct frame *frame, const struct node *initializer)
{
    struct node *record = link_of(frame->function, "record"), *type = link_of(link_of(frame->function, "this"), "of");
    const char *place = "(*this)";
    if (link_of(initializer, "base")) {
        const struct node *base = find_base(record, type = link_of(initializer, "base"));
        place = base ? base_of(frame, place, record, base)
                     : refuse_cxx(frame->unit, "a virtual base class is not supported in device code");
    }
    for (int i = 1; i < initializer->children.count; i++) {
        struct node *field = link_of(child(initializer, i), "field");
        place = member_of(frame, place, field);
        type = type_of(field);
    }
    put_expression(frame, initialise_at(frame, place, type, child(initializer, 0)));
}

static void schedule_member_destructors(struct frame *frame, struct node *record)
{
    if (!record)
        return;
    LIST_EACH(part, record->children) {
        if (!record_of(type_of(*part)) || number_of(record, "union") ||
            (node_is(*part, "field") && !*text_of(*part, "name") && !number_of(record, "lambda")))
            continue;
        const char *place =
            node_is(*part, "base") ? base_of(frame, "(*this)", record, *part) : member_of(frame, "(*this)", *part);
        const char *end = destroy_at(frame, place, type_of(*part));
        if (end)
            LIST_PUSH(frame->scope, (struct cleanup){.call = end});
    }
}

/* A launch is kept as far as dialects/cuda/launches.c reads it. */
static void put_launches(struct frame *frame, const struct node *kernel)
{
    text_format(frame->out, "static __inline__ void %s(void) {\n", generated_name(frame->unit, "launches"));
    LIST_EACH(launch, kernel->children)
        if (node_is(*launch, "launch"))
            text_format(
                frame->out,
                "(void)(ferry_grid_configure((struct dim3){1, 1, 1}, (struct dim3){%ld, %ld, %ld}, 0, 0), %s);\n",
                number_of(*launch, "x"), number_of(*launch, "y"), number_of(*launch, "z"), kernel->spelling);
    text_add(frame->out, "}\n");
}

void define_function(struct lowering *unit, struct node *function)
{
    struct text text = {0};
    struct frame frame = {.unit = unit, .function = function, .out = &text, .self = "this"};
    struct node *record = link_of(function, "record"), *body = child(child_of_kind(function, "body"), 0);
    unit->at = function->first_use;
    unit->function = function;
    move_to(unit, function);
    if (number_of(function, "invoker") || number_of(type_of(function), "variadic"))
        refuse_cxx(unit, "%s is not supported in device code",
                   number_of(function, "invoker") ? "a lambda that becomes a pointer to a function"
                                                  : "a function with '...'");
    text_list names = name_parameters(&frame, function);
    if (record && number_of(record, "lambda") && !number_of(function, "constructor") &&
        !number_of(function, "destructor"))
        name_captures(&frame, record);
    put_line_marker(unit, &text);
    text_format(&text, "%s%s%s\n", number_of(function, "kernel") || is_exported(function) ? "" : "static ",
                spaces_of(unit, function), signature_of(&frame, function, function->spelling, names));
    move_to(unit, body);
    put_line_marker(unit, &text);
    text_add(&text, "{\n");
    LIST_EACH(part, function->children)
        if (node_is(*part, "initializer"))
            lower_initializer(&frame, *part);
    if (number_of(function, "destructor"))
        schedule_member_destructors(&frame, record);
    if (node_is(body, "CompoundStmt"))
        LIST_EACH(stmt, body->children)
            lower_statement(&frame, *stmt);
    else
        lower_statement(&frame, body);
    put_cleanups(&frame, 0, NULL);
    text_add(&text, "}\n");
    if (number_of(function, "kernel"))
        put_launches(&frame, function);
    text_add(&unit->definitions, text_string(&text));
}

/* ---- Variables ---- */

static bool is_constant(const struct node *variable)
{
    const struct node *type = type_of(variable);
    return (number_of(type, "const") || is_reference(type)) && !number_of(variable, "runs_code") &&
           !(record_of(type) && number_of(record_of(type), "mutable"));
}

static const char *initial_value(struct frame *frame, const struct node *variable)
{
    struct node *type = type_of(variable);
    if (!variable->children.count)
        return "";
    const char *value = is_scalar_type(type) ? lower_value(frame, child(variable, 0))
                                             : plain_initializer(frame, type, child(variable, 0));
    return arena_format(" = %s",
                        value ? value
                              : refuse_cxx(frame->unit, "the initial value of '%s' is not supported in device code",
                                           text_of(variable, "name")));
}

static const char *declarator_of(struct frame *frame, const struct node *variable)
{
    long alignment = number_of(variable, "aligned");
    return arena_format("%s%s", alignment ? arena_format("__attribute__((aligned(%ld))) ", alignment) : "",
                        (is_constant(variable) ? declaration_of : writable_declaration_of)(frame, type_of(variable),
                                                                                           variable->spelling));
}

/* The host's code reaches a managed variable through a pointer. */
static void declare_managed(struct frame *frame, struct node *variable)
{
    struct lowering *unit = frame->unit;
    const char *pointer = common_symbol(unit, variable, BIND_REPLACE);
    bool is_defined = number_of(variable, "defined");
    variable->spelling = number_of(variable, "external") ? link_name(variable) : variable->spelling;
    declare(unit, variable,
            arena_format("%s%s%s%s;",
                         !is_defined                       ? "extern "
                         : number_of(variable, "external") ? ""
                                                           : "static ",
                         space(FOR_DEVICE | IS_MANAGED), declarator_of(frame, variable),
                         initial_value(frame, variable)));
    put_line_marker(unit, &unit->definitions);
    text_format(&unit->definitions,
                "__attribute__((weak, visibility(\"hidden\"))) void *%s;\n"
                "__attribute__((constructor(101))) static void %s_start(void) { %s = (void *)&%s; }\n",
                pointer, pointer, pointer, variable->spelling);
}

static void declare_for_kernels(struct frame *frame, struct node *variable)
{
    struct lowering *unit = frame->unit;
    const char *storage = number_of(variable, "defined") ? "static " : "extern ", *label = "";
    if (number_of(variable, "shared")) {
        declare(unit, variable, arena_format("%s%s%s;", storage, space(FOR_BLOCK), declarator_of(frame, variable)));
        return;
    }
    if (number_of(variable, "device")) {
        label = labelled(common_symbol(unit, variable, BIND_REPLACE));
        storage = number_of(variable, "defined") ? "extern __attribute__((weak)) " : storage;
    } else if (!number_of(variable, "local") && !is_constant(variable)) {
        refuse_cxx(unit, "'%s' is a variable of the host's; declare it __device__", text_of(variable, "name"));
    }
    if (number_of(variable, "runs_code") && !number_of(variable, "device"))
        refuse_cxx(unit, "in device code, '%s' must start as a constant", text_of(variable, "name"));
    const char *declarator = arena_format("%s%s", space(FOR_DEVICE), declarator_of(frame, variable));
    declare(unit, variable, arena_format("%s%s%s;", storage, declarator, label));
    if (number_of(variable, "defined"))
        declare(unit, variable,
                arena_format("%s%s%s;", *label ? is_constant(variable) ? "extern " : "" : "static ", declarator,
                             *label && is_constant(variable) && !variable->children.count
                                 ? " = {}"
                                 : initial_value(frame, variable)));
}

static void declare_for_regions(struct frame *frame, struct node *variable)
{
    struct lowering *unit = frame->unit;
    const char *label = labelled(common_symbol(unit, variable, BIND_ALIAS)),
               *declarator = declarator_of(frame, variable);
    bool is_defined =
        number_of(variable, "defined") && (variable->is_defined || is_constant(variable) ||
                                           !host_defines(unit->part->host_code, text_of(variable, "symbol")));
    declare(unit, variable,
            arena_format("extern %s%s%s;", is_defined ? "__attribute__((weak)) " : "", declarator, label));
    const char *value = !is_defined                        ? NULL
                        : number_of(variable, "runs_code") ? " = {0}"
                                                           : initial_value(frame, variable);
    if (value)
        declare(unit, variable, arena_format("%s%s%s;", *value ? "extern " : "", declarator, value));
}

const char *global_place(struct frame *frame, struct node *variable)
{
    struct lowering *unit = frame->unit;
    const char *name = text_of(variable, "name");
    if (!variable->spelling && is_in_prelude(unit, variable))
        variable->spelling = name;
    if (!variable->spelling) {
        const struct node *at = unit->at;
        if (number_of(variable, "thread_local"))
            refuse_cxx(unit, "'%s' is thread-local, so device code cannot use it", name);
        if (number_of(variable, "system") && !number_of(variable, "c_linkage") && !number_of(variable, "defined"))
            refuse_cxx(unit, "'%s' is in the C++ library, which devices do not have", name);
        variable->spelling = number_of(variable, "system") && number_of(variable, "c_linkage")
                                 ? name
                                 : unique_name(unit, plain_name(variable));
        move_to(unit, variable);
        (!unit->part->is_kernels          ? declare_for_regions
         : number_of(variable, "managed") ? declare_managed
                                          : declare_for_kernels)(frame, variable);
        unit->at = at;
    }
    return is_reference(type_of(variable)) ? dereferenced(variable->spelling) : variable->spelling;
}

/* With directives, each device has its own copy of a static variable that device code declares. */
void define_local_static(struct frame *frame, struct node *variable)
{
    if (frame->unit->part->is_kernels || !number_of(variable, "defined") || !number_of(variable, "local"))
        return;
    if (number_of(variable, "runs_code"))
        refuse_cxx(frame->unit, "in device code, '%s' must start as a constant", text_of(variable, "name"));
    struct node copy = *variable;
    copy.spelling = plain_name(variable);
    give_meaning(frame, variable->id, is_reference(type_of(variable)) ? dereferenced(copy.spelling) : copy.spelling);
    put_expression(frame, arena_format("static %s%s", declarator_of(frame, &copy), initial_value(frame, variable)));
}
