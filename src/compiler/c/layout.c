/* layout.c: where members lie, by the System V ABI and the GNU attributes. Positions are counted in bits. */
#include "c/typing.h"

typedef unsigned __int128 bit_count;

#ifdef __aarch64__
static const bool unnamed_bit_fields_align_record = true;
#else
static const bool unnamed_bit_fields_align_record = false;
#endif

static bit_count bits(long bytes)
{
    return (bit_count)bytes * 8;
}

static bit_count aligned(bit_count position, long alignment)
{
    return (position + bits(alignment) - 1) & ~(bits(alignment) - 1);
}

static long capped(long alignment, long pack)
{
    return pack && alignment > pack ? pack : alignment;
}

static long member_alignment(const struct member *member, struct layout_request request, long pack)
{
    bool is_packed = request.is_packed && !(member->is_bit_field && pack);
    long alignment = is_packed ? 1 : type_alignment(member->type);
    return capped(request.alignment > alignment ? request.alignment : alignment, pack);
}

/* Unless it is packed, a bit-field does not cross a boundary of its type's storage unit. */
static bit_count place_bit_field(bit_count position, const struct member *member, struct layout_request request,
                                 long pack)
{
    long unit = type_alignment(member->type);
    if (member->bit_width == 0)
        return aligned(position, unit);
    if (request.alignment)
        position = aligned(position, capped(request.alignment, pack));
    bool crosses = (position & (bits(unit) - 1)) + (bit_count)member->bit_width > bits(type_size(member->type));
    return crosses && !request.is_packed && !pack ? aligned(position, unit) : position;
}

static bool has_custom_alignment(const struct type *type)
{
    return type->alignment || (type->kind == TYPE_ARRAY && has_custom_alignment(type->base));
}

void record_lay_out(struct record *record, const struct layout_request *requests, struct layout_request whole,
                    long pack)
{
    bit_count end = 0;
    record->alignment = whole.alignment ? whole.alignment : 1;
    record->has_custom_layout = whole.is_packed || whole.alignment || pack;
    for (int i = 0; i < record->members.count; i++) {
        struct member *member = &record->members.items[i];
        struct layout_request request = requests[i];
        request.is_packed |= whole.is_packed;
        record->has_custom_layout |= request.is_packed || request.alignment || has_custom_alignment(member->type);

        long alignment = member_alignment(member, request, pack);
        bit_count position = record->is_union ? 0 : end;
        position =
            member->is_bit_field ? place_bit_field(position, member, request, pack) : aligned(position, alignment);
        member->alignment = alignment;
        member->offset = (long)(position / 8);
        member->bit_offset = (int)(position % 8);

        position += member->is_bit_field ? (bit_count)member->bit_width : bits(type_size(member->type));
        if (position > end)
            end = position;
        if (alignment > record->alignment && (!member->is_bit_field || member->name || unnamed_bit_fields_align_record))
            record->alignment = alignment;
    }
    record->size = (long)(aligned(end, record->alignment) / 8);
    record->is_complete = true;
}

const struct member *record_find(const struct record *record, const char *name)
{
    for (int i = 0; i < record->members.count; i++) {
        const struct member *member = &record->members.items[i];
        if (member->name ? member->name == name : member->type->record && record_find(member->type->record, name))
            return member;
    }
    return NULL;
}
