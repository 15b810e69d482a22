/* types.c: C++'s types in C. A class is a struct with clang's layout, which assertions check. A base class is a member,
 * and what C cannot describe, such as a pointer to virtual functions, is padding. */
#include "c/parse.h"
#include "dialects/cxx/lowering.h"

#include <string.h>

bool is_reference(const struct node *type)
{
    return node_is(type, "LValueReference") || node_is(type, "RValueReference");
}

bool is_array_type(const struct node *type)
{
    return strstr(type->kind, "Array");
}

struct node *record_of(const struct node *type)
{
    return is_array_type(type) ? record_of(link_of(type, "of")) : link_of(type, "record");
}

bool is_built_in_place(const struct node *type)
{
    return node_is(type, "Record") && number_of(record_of(type), "indirect");
}

bool is_scalar_type(const struct node *type)
{
    return !is_array_type(type) && !node_is(type, "Record");
}

/* Null if C has none. */
static const char *builtin_name(const struct node *type)
{
    static const char *const renamed[][2] = {{"bool", "_Bool"},
                                             {"wchar_t", "int"},
                                             {"char8_t", "unsigned char"},
                                             {"char16_t", "unsigned short"},
                                             {"char32_t", "unsigned"},
                                             {"std::nullptr_t", "void *"}};
    const char *name = text_of(type, "name");
    for (int i = 0; i < COUNT_OF(renamed); i++)
        if (!strcmp(name, renamed[i][0]))
            return renamed[i][1];
    return *name == '<' ? NULL : name;
}

static bool can_be_member(const struct node *type)
{
    if (node_is(type, "FunctionProto"))
        LIST_EACH(parameter, type->children)
            if (!can_be_member(type_of(*parameter)))
                return false;
    if (node_is(type, "VariableArray"))
        return false;
    return link_of(type, "of") ? can_be_member(link_of(type, "of")) && !strstr(type->kind, "ExtVector")
                               : node_is(type, "Record") || (node_is(type, "Builtin") && builtin_name(type));
}

/* ---- Classes ---- */

const char *c_member_name(const struct node *field)
{
    const struct node *record = link_of(field, "record");
    const char *name = plain_name(field);
    /* A lambda has a member of one name for each element of a pack. */
    LIST_EACH(other, record->children)
        if (number_of(record, "lambda") && *other != field && !strcmp(plain_name(*other), name))
            return arena_format("%s" HIDDEN_SUFFIX "%ld", name, field->id);
    return name;
}

static bool takes_room(const struct node *part)
{
    return node_is(part, "base") ? !number_of(record_of(type_of(part)), "empty") : !number_of(part, "takes_no_room");
}

static bool lends_padding(const struct node *record, const struct node *part)
{
    long start = number_of(part, "offset"), end = start + 8 * number_of(type_of(part), "size");
    if (is_scalar_type(type_of(part)) || number_of(record, "union"))
        return false;
    LIST_EACH(other, record->children)
        if (takes_room(*other) && start < number_of(*other, "offset") && number_of(*other, "offset") < end)
            return true;
    return end > 8 * number_of(record, "size");
}

bool is_c_member(const struct node *record, const struct node *part)
{
    return takes_room(part) && can_be_member(type_of(part)) && !lends_padding(record, part);
}

const char *base_member(const struct node *record, const struct node *base)
{
    return is_c_member(record, base) ? arena_format("base" HIDDEN_SUFFIX "%ld", number_of(base, "offset") / 8) : NULL;
}

const struct node *find_base(const struct node *record, const struct node *type)
{
    LIST_EACH(base, record->children)
        if (node_is(*base, "base") && record_of(type_of(*base)) == record_of(type))
            return *base;
    return NULL;
}

static const char *record_name(struct lowering *unit, struct node *record)
{
    if (!record->spelling) {
        const char *name = text_of(record, "name");
        record->is_defined =
            is_in_prelude(unit, record) || (unit->prelude && !strcmp(name, "dim3") && number_of(record, "system"));
        record->spelling = record->is_defined
                               ? arena_format("ferry_type_%s", name)
                               : arena_format("%s %s", number_of(record, "union") ? "union" : "struct",
                                              generated_name(unit, *name                         ? name
                                                                   : number_of(record, "lambda") ? "lambda"
                                                                                                 : "unnamed"));
        if (record->is_defined)
            text_format(&unit->types, "typedef %s %s;\n", name, record->spelling);
        else
            text_format(&unit->types, "%s;\n", record->spelling);
        LIST_PUSH(unit->pending_records, record);
    }
    return record->spelling;
}

static long round_up(long value, long multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

static bool needs_packing(const struct node *record)
{
    LIST_EACH(part, record->children) {
        long alignment = is_reference(type_of(*part)) ? 8 : number_of(type_of(*part), "alignment");
        if (is_c_member(record, *part) && alignment &&
            (alignment > number_of(record, "alignment") ||
             (!number_of(*part, "bit_field") && number_of(*part, "offset") % (8 * alignment))))
            return true;
    }
    return false;
}

struct layout {
    struct text members, checks;
    long end, alignment; /* bits, and bytes */
    bool is_packed;
};

static void pad(struct layout *layout, long offset)
{
    long start = round_up(layout->end, 8);
    if (offset >= start + 8)
        text_format(&layout->members, " char padding" HIDDEN_SUFFIX "%ld[%ld];", start / 8, (offset - start) / 8);
}

static void define_record(struct frame *frame, struct node *record);

static void add_member(struct frame *frame, struct layout *layout, const struct node *record, struct node *part)
{
    struct node *type = type_of(part);
    long offset = number_of(part, "offset"), width = number_of(part, "width");
    long alignment = layout->is_packed || !number_of(type, "alignment") ? 1 : number_of(type, "alignment");
    const char *name = node_is(part, "base") ? base_member(record, part) : c_member_name(part);
    if (record_of(type))
        define_record(frame, record_of(type));
    if (number_of(part, "bit_field")) {
        pad(layout, offset);
        long start = offset >= round_up(layout->end, 8) + 8 ? offset / 8 * 8 : layout->end;
        if (offset > start)
            text_format(&layout->members, " unsigned long : %ld;", offset - start);
        if (width)
            text_format(&layout->members, " %s : %ld;", writable_declaration_of(frame, type, name), width);
        layout->end = offset + width;
    } else {
        if (round_up(layout->end, 8 * alignment) < offset)
            pad(layout, offset);
        text_format(&layout->members, " %s;", writable_declaration_of(frame, type, name));
        text_format(&layout->checks, " && __builtin_offsetof(%s, %s) == %ld", record->spelling, name, offset / 8);
        layout->end = offset + 8 * number_of(type, "size");
    }
    layout->alignment = alignment > layout->alignment ? alignment : layout->alignment;
}

static void define_record(struct frame *frame, struct node *record)
{
    const char *name = record_name(frame->unit, record);
    if (record->is_defined || !number_of(record, "complete"))
        return;
    record->is_defined = true;
    long size = number_of(record, "size"), alignment = number_of(record, "alignment"), last = -1;
    struct layout layout = {.alignment = 1, .is_packed = needs_packing(record)};
    bool *is_placed = arena_allocate((size_t)record->children.count + 1);
    /* A base class with virtual functions comes first, wherever it was written. */
    for (;; is_placed[last] = true) {
        last = -1;
        for (int i = 0; i < record->children.count; i++)
            if (!is_placed[i] && is_c_member(record, child(record, i)) &&
                (last < 0 || number_of(child(record, i), "offset") < number_of(child(record, (int)last), "offset")))
                last = i;
        if (last < 0)
            break;
        long before = layout.end;
        add_member(frame, &layout, record, child(record, (int)last));
        layout.end = before > layout.end ? before : layout.end;
    }
    if (round_up(layout.end, 8 * alignment) < 8 * size) {
        layout.end = number_of(record, "union") ? 0 : layout.end;
        pad(&layout, 8 * size);
    }
    text_format(&frame->unit->types, "%s {%s }%s%s;\n", name, text_string(&layout.members),
                layout.is_packed ? " __attribute__((packed))" : "",
                alignment > layout.alignment ? arena_format(" __attribute__((aligned(%ld)))", alignment) : "");
    text_format(&frame->unit->types, "_Static_assert(sizeof(%s) == %ld%s, \"the layout of a class\");\n", name, size,
                text_string(&layout.checks));
}

void define_pending_records(struct lowering *unit)
{
    for (int i = 0; i < unit->pending_records.count; i++)
        define_record(&(struct frame){.unit = unit}, unit->pending_records.items[i]);
}

static const char *part_by_address(struct frame *frame, const char *place, const struct node *part)
{
    frame->unit->part->puns_types |= takes_room(part);
    const char *type = pointer_name(frame, type_of(part));
    long offset = number_of(part, "offset") / 8;
    return offset ? arena_format("(*((%s)((char *)%s + %ld)))", type, addressed(place), offset)
                  : arena_format("(*((%s)%s))", type, addressed(place));
}

static const char *dotted(const char *place, const char *member)
{
    const char *pointer = addressed(place);
    return strncmp(pointer, "(&", 2) ? arena_format("%s->%s", pointer, member) : arena_format("%s.%s", place, member);
}

const char *base_of(struct frame *frame, const char *place, struct node *record, const struct node *base)
{
    record_name(frame->unit, record);
    return base_member(record, base) ? dotted(place, base_member(record, base)) : part_by_address(frame, place, base);
}

const char *member_of(struct frame *frame, const char *place, struct node *field)
{
    struct node *record = link_of(field, "record");
    record_name(frame->unit, record);
    return is_c_member(record, field) ? dotted(place, c_member_name(field)) : part_by_address(frame, place, field);
}

/* ---- Declarators ---- */

static const char *spell(struct frame *frame, struct node *type, const char *inner, bool keeps_const);

static const char *qualifiers(const struct node *type, bool keeps_const)
{
    bool is_const =
        keeps_const && number_of(type, "const") && !(record_of(type) && number_of(record_of(type), "mutable"));
    return arena_format("%s%s%s", is_const ? "const " : "", number_of(type, "volatile") ? "volatile " : "",
                        number_of(type, "restrict") ? "__restrict " : "");
}

static const char *pointer_to(struct frame *frame, struct node *type, const char *inner)
{
    bool binds_weakly = is_array_type(type) || node_is(type, "FunctionProto");
    return spell(frame, type, arena_format(binds_weakly ? "(*%s)" : "*%s", inner), true);
}

static const char *spell_function(struct frame *frame, const struct node *function, struct node *type,
                                  const char *inner, text_list names)
{
    struct node *result = link_of(type, "of");
    bool is_by_value = function && function->by_value == function;
    struct text list = {0};
    if (is_built_in_place(result))
        text_format(&list, ", %s", spell(frame, result, "*result" HIDDEN_SUFFIX, false));
    if (function && link_of(function, "this"))
        text_format(&list, ", %s", spell(frame, link_of(function, "this"), "this", true));
    for (int i = 0; i < type->children.count; i++) {
        struct node *parameter = type_of(child(type, i));
        const char *name = names.count ? names.items[i] : "";
        if (names.count && !is_by_value)
            parameter = type_of(child(function, i)) /* with its `restrict` */;
        bool by_address = is_built_in_place(parameter) && !(function && number_of(function, "kernel"));
        text_format(&list, ", %s",
                    by_address    ? spell(frame, parameter, arena_format("*%s", name), false)
                    : is_by_value ? spell(frame, link_of(parameter, "of"), name, false)
                                  : spell(frame, parameter, name, false));
    }
    text_add(&list, number_of(type, "variadic") ? ", ..." : list.length ? "" : ", void");
    inner = arena_format("%s(%s)", inner, text_string(&list) + 2);
    return is_built_in_place(result) ? arena_format("void %s", inner)
                                     : spell(frame, is_by_value ? link_of(result, "of") : result, inner, false);
}

static const char *length_of(struct frame *frame, const struct node *array)
{
    if (!node_is(array, "VariableArray"))
        return node_is(array, "ConstantArray") ? arena_format("%ld", number_of(array, "length")) : "";
    const char *extent = meaning_of(frame, number_of(array, "extent"));
    return extent ? extent : lower_value(frame, child(array, 0));
}

static const char *spell(struct frame *frame, struct node *type, const char *inner, bool keeps_const)
{
    struct node *of = link_of(type, "of");
    const char *name = node_is(type, "Builtin") ? builtin_name(type) : NULL;
    if (node_is(type, "Pointer") || is_reference(type))
        return pointer_to(frame, of, arena_format("%s%s", qualifiers(type, keeps_const), inner));
    if (is_array_type(type))
        return spell(frame, of, arena_format("%s[%s]", inner, length_of(frame, type)), keeps_const);
    if (node_is(type, "FunctionProto"))
        return spell_function(frame, NULL, type, inner, (text_list){0});
    if (node_is(type, "Enum"))
        name = builtin_name(of);
    else if (node_is(type, "Complex"))
        name = arena_format("_Complex %s", builtin_name(of));
    else if (node_is(type, "Vector"))
        name = arena_format("%s __attribute__((vector_size(%ld)))", builtin_name(of), number_of(type, "size"));
    else if (node_is(type, "Record"))
        name = record_name(frame->unit, record_of(type));
    if (!name)
        refuse_cxx(frame->unit, "the type '%s' is not supported in device code", text_of(type, "name"));
    return arena_format("%s%s%s%s", qualifiers(type, keeps_const), name ? name : "int", *inner ? " " : "", inner);
}

const char *declaration_of(struct frame *frame, struct node *type, const char *name)
{
    return spell(frame, type, name, true);
}

const char *writable_declaration_of(struct frame *frame, struct node *type, const char *name)
{
    return spell(frame, type, name, false);
}

const char *c_type_name(struct frame *frame, struct node *type)
{
    return spell(frame, type, "", false);
}

const char *pointer_name(struct frame *frame, struct node *type)
{
    return pointer_to(frame, type, "");
}

const char *signature_of(struct frame *frame, const struct node *function, const char *name, text_list names)
{
    return spell_function(frame, function, type_of(function), name, names);
}
