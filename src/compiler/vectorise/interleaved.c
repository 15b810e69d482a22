/* interleaved.c: gathers and scatters. Those whose elements are neighbours in each lane form an interleaved group:
 * every lane moves 16 bytes at once, and a transposition in registers sorts them.
 *
 *     x = p[j].x; y = p[j].y;    becomes    load {x0 y0 x2 y2} and {x1 y1 x3 y3}; transpose to {x0..x3} and {y0..y3}
 */
#include "vectorise/memory.h"

#include <stdlib.h>

enum { GROUP_BYTES = 16, FARTHEST_MEMBER = 256 };

/* An idle lane gets a harmless address, which costs less than a branch. Members of one struct share that choice. */
static struct expr *lane_address(struct strip *s, const struct scattered *access, int lane)
{
    struct lane_address address = {address_in_lane(s, access->address, lane), .offset = access->address.offset};
    if (!access->mask)
        return address_start(s, address, 0);
    long near = labs(address.offset) <= REACH_OF_NOWHERE - GROUP_BYTES ? address.offset : 0;
    struct expr *at = address_start(s, address, -near), *nowhere = s->memory->nowhere[access->is_store];
    struct expr *bits = mask_bits(s, access->mask), *bit = word(s->b, (long)(1UL << lane));
    at = s->b->target.is_x86 ? build_external_call("ferry_either", at->type, EXPRS(bits, bit, at, nowhere))
                             : build_choice(build_binary(OP_BIT_AND, bits, bit), at, nowhere);
    return address_start(s, (struct lane_address){.base = define(s->b, at)}, near);
}

static void gather_by_instruction(struct strip *s, const struct scattered *access)
{
    struct lane_address address = address_for_gather(s, access->address);
    expr_list indices = registers_of(s, address.index), registers = {0};
    long lanes = access->registers.items[0]->type->length, each = indices.items[0]->type->length;
    each = each < lanes ? each : lanes;
    indices = registers_regrouped(s->b, indices, each);
    expr_list masks = registers_regrouped(s->b, mask_registers(s, access->mask, type_size(access->type)), each);
    for (int i = 0; i < indices.count; i++)
        LIST_PUSH(registers, register_gather(s->b, access->type, address_start(s, address, 0), indices.items[i],
                                             address.scale, access->mask ? masks.items[i] : NULL));
    registers_assigned(s->b, access->registers, registers_regrouped(s->b, registers, lanes));
}

static void move_lane_by_lane(struct strip *s, const struct scattered *access)
{
    expr_list registers = {0};
    int lane = 0;
    LIST_EACH(part, access->registers) {
        expr_list scalars = {0};
        for (int i = 0; i < (*part)->type->length; i++) {
            struct expr *place = element_at(access->type, lane_address(s, access, lane++));
            if (access->is_store)
                emit_assignment(s->b, place, register_lane(s->b, *part, i));
            else
                LIST_PUSH(scalars, snapshot(s->b, place));
        }
        if (access->is_store)
            continue;
        LIST_PUSH(registers, register_of(s->b, (*part)->type, scalars));
        symbol_map_set(&s->b->lanes, (*part)->symbol, scalars.items);
    }
    if (!access->is_store)
        registers_assigned(s->b, access->registers, registers);
}

/* Two loads cover the elements and those between them, and no more: the second overlaps the first by one. */
static void load_every_other(struct strip *s, const struct scattered *access)
{
    long size = type_size(access->type), lanes = first_of(access->registers)->type->length;
    expr_list registers = {0};
    for (long start = 0; start < 2L * s->width; start += 2 * lanes) {
        struct expr *low =
            register_load(s->b, access->type, lanes, address_start(s, access->address, start * size), NULL);
        struct expr *high = register_load(s->b, access->type, lanes,
                                          address_start(s, access->address, (start + lanes - 1) * size), NULL);
        LIST_PUSH(registers, register_evens_and_odds(s->b, low, high));
    }
    registers_assigned(s->b, access->registers, registers);
}

/* `members` are in the order of their addresses. Row r of a register's square has lanes r, r + side, and so on. */
static void move_group(struct strip *s, struct scattered **members, int side)
{
    const struct scattered *first = members[0];
    int lanes = (int)first->registers.items[0]->type->length;
    for (int part = 0; part < first->registers.count; part++) {
        expr_list rows = {0};
        for (int row = 0; row < side; row++) {
            expr_list pieces = {0};
            for (int lane = part * lanes + row; !first->is_store && lane < (part + 1) * lanes; lane += side)
                LIST_PUSH(pieces, register_load(s->b, first->type, side, lane_address(s, first, lane), NULL));
            LIST_PUSH(rows, first->is_store ? members[row]->registers.items[part]
                                            : registers_regrouped(s->b, pieces, lanes).items[0]);
        }
        rows = register_transpose(s->b, rows);
        for (int row = 0; !first->is_store && row < side; row++)
            if (!members[row]->is_done)
                emit_assignment(s->b, members[row]->registers.items[part], rows.items[row]);
        for (int lane = 0; first->is_store && lane < lanes; lane++)
            register_store(s->b, first->type, lane_address(s, first, part * lanes + lane),
                           registers_regrouped(s->b, EXPRS(rows.items[lane % side]), side).items[lane / side], NULL);
    }
}

/* Two neighbours of 4 bytes, such as the parts of a complex float, move as one of 8; or as whole registers, if the
 * lanes' pairs are neighbours too. */
static void move_pairs(struct strip *s, struct scattered **members)
{
    const struct scattered *first = members[0];
    int lanes = (int)first_of(first->registers)->type->length;
    const struct type *type = first_of(first->registers)->type, *pair = integer_type(8, true);
    bool is_dense = !first->mask && takes_every_other(first->address, first->type);
    for (int part = 0; part < first->registers.count; part++) {
        expr_list halves = first->is_store
                               ? register_zip(s->b, first->registers.items[part], members[1]->registers.items[part])
                               : (expr_list){0};
        for (int half = 0; half < 2; half++) {
            int start = part * lanes + half * lanes / 2;
            expr_list pairs = {0};
            for (int lane = 0; !is_dense && lane < lanes / 2; lane++) {
                struct expr *at = lane_address(s, first, start + lane);
                if (first->is_store)
                    register_store(
                        s->b, first->type, at,
                        register_as(s->b, register_type(type->base, 2),
                                    register_lane(s->b,
                                                  register_as(s->b, register_type(pair, lanes / 2), halves.items[half]),
                                                  lane)),
                        NULL);
                else
                    LIST_PUSH(pairs, register_as(s->b, pair, register_load(s->b, first->type, 2, at, NULL)));
            }
            if (first->is_store && is_dense)
                register_store(s->b, first->type, lane_address(s, first, start), halves.items[half], NULL);
            else if (!first->is_store)
                LIST_PUSH(halves,
                          is_dense ? register_load(s->b, first->type, lanes, lane_address(s, first, start), NULL)
                                   : register_as(s->b, type, register_of(s->b, register_type(pair, lanes / 2), pairs)));
        }
        for (int which = 0; !first->is_store && which < 2; which++)
            if (!members[which]->is_done)
                emit_assignment(s->b, members[which]->registers.items[part],
                                register_unzip(s->b, halves.items[0], halves.items[1], which));
    }
}

/* A load that has been made already may fill a group. */
static struct scattered *find_neighbour(const struct strip *s, struct scattered *access, long distance,
                                        bool may_be_done)
{
    struct scattered *all = s->memory->scattered.items;
    int position = (int)(access - all), first = position > FARTHEST_MEMBER ? position - FARTHEST_MEMBER : 0;
    for (int i = first; i < s->memory->scattered.count && i < position + FARTHEST_MEMBER; i++)
        if ((!all[i].is_done || may_be_done) && all[i].era == access->era && all[i].scope == access->scope &&
            all[i].is_store == access->is_store && all[i].mask == access->mask &&
            all[i].type->kind == access->type->kind && all[i].address.offset == access->address.offset + distance &&
            address_is_near(all[i].address, access->address))
            return &all[i];
    return NULL;
}

/* Whether `access` is one of so many neighbours, which it puts in the order of their addresses. */
static bool find_members(const struct strip *s, struct scattered *access, int side, struct scattered **members)
{
    for (int attempt = 0; attempt < (access->is_store ? side : 2 * side); attempt++) {
        int found = 0;
        while (found < side && (members[found] = find_neighbour(
                                    s, access, (found - attempt % side) * type_size(access->type), attempt >= side)))
            found++;
        if (found == side)
            return true;
    }
    return false;
}

/* The group that `access` is the earliest of; returns its size, or 1 if there is none. */
static int find_group(const struct strip *s, struct scattered *access, struct scattered **members)
{
    long size = type_size(access->type);
    bool can_group = access->era >= 0 && access->type->kind != TYPE_POINTER && size >= 4 &&
                     type_size(first_of(access->registers)->type) >= GROUP_BYTES;
    for (int side = GROUP_BYTES / (int)size; can_group && side > 1; side /= 2)
        if (find_members(s, access, side, members))
            return side;
    members[0] = access;
    return 1;
}

/* For four lanes, separate loads are as fast, and their misses overlap better. */
static bool is_worth_an_instruction(const struct strip *s, const struct scattered *access)
{
    return has_masked_access(s->b, access->type) && s->b->target.vector_bytes / s->mask_bytes > 4 &&
           access->registers.items[0]->type->length > 4 && (access->mask || access->address.index);
}

void finish_memory(struct strip *s)
{
    LIST_EACH(access, s->memory->scattered) {
        struct scattered *members[GROUP_BYTES / 4], *last = access;
        if (access->is_done)
            continue;
        int side = find_group(s, access, members);
        /* Loads move up to the first of their group, and stores down to the last. */
        for (int i = 0; i < side; i++) {
            last = members[i] > last ? members[i] : last;
            LIST_EACH(part, access->is_store || members[i]->is_done ? (expr_list){0} : members[i]->registers)
                append(access->place, new_declaration((*part)->symbol, NULL));
        }
        open_scope(s->b);
        if (side == 2 && type_size(access->type) == 4)
            move_pairs(s, members);
        else if (side > 1)
            move_group(s, members, side);
        else if (!access->is_store && !access->mask && takes_every_other(access->address, access->type))
            load_every_other(s, access);
        else if (!access->is_store && is_worth_an_instruction(s, access))
            gather_by_instruction(s, access);
        else
            move_lane_by_lane(s, access);
        append((access->is_store ? last : access)->place, close_scope(s->b));
        for (int i = 0; i < side; i++)
            members[i]->is_done = true;
    }
}
