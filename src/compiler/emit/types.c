/* types.c: types, spelled from their structure. GPU text defines each struct anew, padded to the host's layout; CPU
 * code uses the user's own struct wherever it has a name at file scope. */
#include "emit/printer.h"
#include "gpu/bit_fields.h"
#include "ir/tree.h"

#include <string.h>
#include <uthash.h>

extern const char embedded_half_inc[];

static bool gpu_has(const struct printer *printer, const struct type *type)
{
    if (type->kind == TYPE_FLOAT16)
        return printer->language == LANGUAGE_CUDA;
    if (type->kind == TYPE_COMPLEX)
        return type->base->kind == TYPE_FLOAT || type->base->kind == TYPE_DOUBLE;
    if (type->kind == TYPE_ARRAY)
        return gpu_has(printer, type->base);
    return type->kind <= TYPE_ULLONG || type->kind == TYPE_FLOAT || type->kind == TYPE_DOUBLE ||
           type->kind == TYPE_POINTER || type->kind == TYPE_RECORD;
}

static struct record_name *find_record(struct output *output, const struct record *record)
{
    LIST_EACH(known, output->records)
        if (known->record == record)
            return known;
    return NULL;
}

const char *spell_member(struct printer *printer, const struct record *record, const struct member *member)
{
    if (!is_gpu(printer))
        return member->name;
    return member->name ? arena_format("%s_", member->name)
                        : arena_format("unnamed%d", (int)(member - record->members.items));
}

/* Equal definitions in different units get one name, so that device functions can pass them. */
static void describe_structure(const struct type *type, int depth, struct text *out)
{
    text_format(out, "%d:%ld(", type->kind, type->kind == TYPE_ARRAY ? type->length : 0);
    if (type->kind == TYPE_RECORD) {
        text_add(out, type->record->tag ? type->record->tag : "");
        LIST_EACH(member, type->record->members) {
            text_format(out, "%s@%ld:%d", member->name ? member->name : "", member->offset, member->bit_width);
            if (depth < 3)
                describe_structure(member->type, depth, out);
        }
    } else if (type->base) {
        describe_structure(type->base, depth + (type->kind == TYPE_POINTER), out);
    }
    text_add(out, ")");
}

static const char *gpu_record_name(const struct type *type)
{
    struct text structure = {0};
    unsigned hash;
    describe_structure(type, 0, &structure);
    HASH_FNV(structure.data, structure.length, hash);
    return arena_format("%s %s_%08x", type->record->is_union ? "union" : "struct",
                        type->record->tag ? type->record->tag : "record", hash);
}

typedef LIST(const struct member *) member_list;

/* Neighbouring bit-fields may share a byte. */
static member_list gpu_members(const struct printer *printer, const struct record *record)
{
    member_list members = {0};
    long next_byte = 0;
    LIST_EACH(member, record->members) {
        if (!member->is_bit_field && gpu_has(printer, member->type))
            LIST_PUSH(members, member);
        for (long at = member->offset; member->is_bit_field && at < member->offset + bit_field_bytes(member); at++)
            if (at >= next_byte && member->name) {
                LIST_PUSH(members, bit_field_storage(record, at));
                next_byte = record->is_union ? record->size : at + 1;
            }
    }
    return members;
}

static void define_gpu_record(struct printer *printer, const struct record *record, const char *spelling)
{
    struct text body = {0};
    long end = 0;
    LIST_EACH(entry, gpu_members(printer, record)) {
        const struct member *member = *entry;
        if (member->offset > end && !record->is_union)
            text_format(&body, "    char padding%ld[%ld];\n", end, member->offset - end);
        if (!type_size(member->type))
            continue; /* a flexible array is reached by its offset */
        text_format(&body, "    %s;\n",
                    spell_declaration(printer, member->type, spell_member(printer, record, member)));
        end = member->offset + type_size(member->type);
    }
    if (record->is_union || record->size > end || !record->size)
        text_format(&body, "    char padding[%ld];\n",
                    !record->size      ? 1
                    : record->is_union ? record->size
                                       : record->size - end);
    const char *tag = strchr(spelling, ' ') + 1;
    /* NVRTC ignores attributes that follow the closing brace. */
    text_format(&printer->output->types,
                "#ifndef FERRY_HAS_%s\n#define FERRY_HAS_%s\n%s __attribute__((%saligned(%ld))) %s {\n%s};\n#endif\n",
                tag, tag, record->is_union ? "union" : "struct", record->has_custom_layout ? "packed, " : "",
                record->alignment, tag, text_string(&body));
}

static void add_cpu_members(struct printer *printer, const struct record *record, struct text *body)
{
    LIST_EACH(member, record->members) {
        if (!member->name && !member->is_bit_field) {
            text_add(body, member->type->record->is_union ? "union { " : "struct { ");
            add_cpu_members(printer, member->type->record, body);
            text_add(body, "}; ");
            continue;
        }
        text_add(body, spell_declaration(printer, member->type, member->name ? member->name : ""));
        if (member->is_bit_field)
            text_format(body, " : %d", member->bit_width);
        else if (record->has_custom_layout)
            text_format(body, " __attribute__((packed, aligned(%ld)))", member->alignment);
        text_add(body, "; ");
    }
}

static void define_cpu_record(struct printer *printer, const struct record *record, const char *spelling)
{
    struct text body = {0};
    add_cpu_members(printer, record, &body);
    text_format(&printer->output->types, "%s { %s} __attribute__((aligned(%ld)));\n", spelling, text_string(&body),
                record->alignment);
}

/* An unnamed struct at file scope is the type of some variable or member. `lvalue` has type `type`. */
static const char *find_instance(const struct type *type, const char *lvalue, const struct record *record, int depth)
{
    for (; type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY; type = type->base)
        lvalue = arena_format("%s[0]", lvalue);
    if (type->kind != TYPE_RECORD || type->record == record)
        return type->kind == TYPE_RECORD ? lvalue : NULL;
    LIST_EACH(member, type->record->members) {
        const char *part = member->name ? arena_format("%s.%s", lvalue, member->name) : lvalue;
        const char *found = depth < 4 ? find_instance(member->type, part, record, depth + 1) : NULL;
        if (found)
            return found;
    }
    return NULL;
}

static const char *users_spelling(const struct printer *printer, const struct record *record)
{
    if (record->is_local && printer->language == LANGUAGE_CPU)
        return NULL;
    if (record->tag)
        return arena_format("%s %s", record->is_union ? "union" : "struct", record->tag);
    if (record->typedef_name)
        return record->typedef_name;
    LIST_EACH(declaration, printer->output->module->unit->declarations) {
        const struct symbol *symbol = declaration->symbol;
        const char *lvalue = symbol->kind == SYMBOL_TYPEDEF ? arena_format("(*(%s *)0)", symbol->name) : symbol->name;
        if (!declaration->name->file->is_system && (lvalue = find_instance(symbol->type, lvalue, record, 0)))
            return arena_format("__typeof__(%s)", lvalue);
    }
    return NULL;
}

static void assert_layout(struct output *output, const struct record *record, const char *spelling)
{
    text_format(&output->types, "_Static_assert(sizeof(%s) == %ld", spelling, record->size);
    LIST_EACH(member, record->members)
        if (member->name && !member->is_bit_field)
            text_format(&output->types, " && __builtin_offsetof(%s, %s) == %ld", spelling, member->name,
                        member->offset);
    text_add(&output->types, ", \"ferrycc and the host compiler disagree on this layout\");\n");
}

/* A struct behind a pointer is defined later, after any that is being defined now and that it may hold. */
static const char *spell_record(struct printer *printer, const struct type *type, bool is_pointee)
{
    struct output *output = printer->output;
    const struct record *record = type->record;
    if (!find_record(output, record)) {
        const char *users = is_gpu(printer) ? NULL : users_spelling(printer, record), *spelling = users;
        if (!users) {
            spelling = is_gpu(printer) ? gpu_record_name(type)
                                       : arena_format("%s ferry_record%d", record->is_union ? "union" : "struct",
                                                      output->records.count);
            text_format(&output->types, "%s;\n", spelling);
        } else if (record->is_complete && printer->language == LANGUAGE_CPU) {
            assert_layout(output, record, spelling);
        }
        LIST_PUSH(output->records, (struct record_name){record, spelling, users || !record->is_complete});
    }
    const char *spelling = find_record(output, record)->spelling;
    if (!find_record(output, record)->is_defined && !is_pointee) {
        find_record(output, record)->is_defined = true;
        (is_gpu(printer) ? define_gpu_record : define_cpu_record)(printer, record, spelling);
        if (!is_gpu(printer))
            assert_layout(output, record, spelling);
    }
    return spelling;
}

void define_remaining_records(struct output *output)
{
    struct printer printer = {.output = output, .language = output->language};
    for (int i = 0; i < output->records.count; i++)
        spell_record(&printer,
                     &(struct type){.kind = TYPE_RECORD, .record = (struct record *)output->records.items[i].record},
                     false);
}

static const char *spell_gpu_scalar(struct printer *printer, const struct type *type, bool is_pointee)
{
    if (!gpu_has(printer, type)) {
        if (!is_pointee && printer->at)
            note_obstacle(printer, printer->at, arena_format("the type '%s'", type_describe(type_unqualified(type))));
        return "char";
    }
    bool is_number = type->kind != TYPE_COMPLEX && type_size(type) > 1;
    if (is_number && printer->language == LANGUAGE_OPENCL && printer->output->module->options->loose_aliasing)
        return arena_format("ferry_aliasing_%c%ld",
                            type_is_floating(type) ? 'f'
                            : type_is_signed(type) ? 'i'
                                                   : 'u',
                            type_size(type));
    switch (type->kind) {
    case TYPE_BOOL:
        return "unsigned char";
    case TYPE_CHAR:
        return type_is_signed(type) ? "signed char" : "unsigned char";
    case TYPE_LLONG:
        return "long";
    case TYPE_ULLONG:
        return "unsigned long";
    case TYPE_FLOAT16:
        add_gpu_helper(printer->output, &printer->output->types, embedded_half_inc);
        return "ferry_float16";
    case TYPE_COMPLEX:
        return type->base->kind == TYPE_FLOAT ? "ferry_complexf" : "ferry_complex";
    default:
        return type_basic_spelling(type->kind);
    }
}

static const char *spell_specifier(struct printer *printer, const struct type *type, bool is_pointee)
{
    if (type->kind == TYPE_RECORD)
        return spell_record(printer, type, is_pointee);
    if (is_gpu(printer))
        return spell_gpu_scalar(printer, type, is_pointee);
    if (type->kind == TYPE_COMPLEX)
        return arena_format("_Complex %s", type_basic_spelling(type->base->kind));
    if (type->kind == TYPE_VECTOR)
        return arena_format("__typeof__(%s __attribute__((vector_size(%ld))))", type_basic_spelling(type->base->kind),
                            type_size(type));
    return type_basic_spelling(type->kind);
}

/* `const` is dropped throughout, so that copies can be assigned. In OpenCL, whatever a pointer reaches is global. */
static const char *spell_qualifiers(struct printer *printer, const struct type *type, bool is_global)
{
    if ((type->qualifiers & QUALIFIER_ATOMIC) && printer->at)
        note_obstacle(printer, printer->at, "an _Atomic type");
    return arena_format("%s%s%s", is_global && printer->language == LANGUAGE_OPENCL ? "__global " : "",
                        type->qualifiers & QUALIFIER_VOLATILE ? "volatile " : "",
                        (type->qualifiers & QUALIFIER_ATOMIC) && !is_gpu(printer) ? "_Atomic " : "");
}

static const char *spell_parameters(struct printer *printer, const struct type *function)
{
    struct text text = {0};
    LIST_EACH(parameter, function->parameters)
        text_format(&text, "%s%s", text.length ? ", " : "", spell_type(printer, *parameter));
    if (function->is_variadic)
        text_add(&text, ", ...");
    return text.length || !function->has_prototype ? text_string(&text) : "void";
}

static const char *declare(struct printer *printer, const struct type *type, const char *name, bool is_global,
                           bool is_pointee)
{
    type = fixed_element(type);
    const char *bound = *name == '*' ? arena_format("(%s)", name) : name;
    if (type->kind == TYPE_FUNCTION && is_gpu(printer))
        type = type_basic(TYPE_VOID);
    if (type->kind == TYPE_POINTER)
        return declare(printer, type->base, arena_format("*%s%s", spell_qualifiers(printer, type, is_global), name),
                       true, true);
    if (type->kind == TYPE_ARRAY && type->length < 0 && is_gpu(printer))
        return declare(printer, type->base, arena_format("%s[1]", bound), is_global, false);
    if (type->kind == TYPE_ARRAY)
        return declare(printer, type->base,
                       type->length < 0 ? arena_format("%s[]", bound) : arena_format("%s[%ld]", bound, type->length),
                       is_global, false);
    if (type->kind == TYPE_FUNCTION)
        return declare(printer, type->base, arena_format("%s(%s)", bound, spell_parameters(printer, type)), false,
                       false);
    return arena_format("%s%s%s%s", spell_qualifiers(printer, type, is_global),
                        spell_specifier(printer, type, is_pointee), *name ? " " : "", name);
}

const char *spell_declaration(struct printer *printer, const struct type *type, const char *name)
{
    return declare(printer, type, name, false, false);
}

const char *spell_type(struct printer *printer, const struct type *type)
{
    return spell_declaration(printer, type, "");
}

const struct type *unsigned_of_size(const struct type *type)
{
    long size = type_size(type);
    return type_basic(size == 1 ? TYPE_UCHAR : size == 2 ? TYPE_USHORT : size == 4 ? TYPE_UINT : TYPE_ULONG);
}
