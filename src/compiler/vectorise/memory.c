/* memory.c: loads and stores. One address for all lanes is a scalar access, and neighbouring addresses are a vector
 * access; the rest are gathers and scatters, which interleaved.c writes. An idle lane touches nothing. */
#include "vectorise/memory.h"

#include <stdlib.h>

enum { MOST_KNOWN_LOADS = 64 };
static const double usually = 0.97;

void start_memory(struct strip *s)
{
    struct expr *spare =
        declare(s->b, "nowhere", type_array(type_basic(TYPE_DOUBLE), 2 * REACH_OF_NOWHERE / sizeof(double)));
    struct expr *zeros = build_external("ferry_zeros", type_pointer(type_basic(TYPE_CHAR)), s->b->at);
    s->memory = NEW(struct memory, .era = 0);
    for (int is_store = 0; is_store < 2; is_store++)
        s->memory->nowhere[is_store] =
            address_start(s, address_of_scalar(s, is_store ? build_address(spare) : zeros), REACH_OF_NOWHERE);
}

void forget_memory(struct strip *s)
{
    s->memory->known.count = 0;
    s->memory->era++;
}

/* An access as the lanes make it. */
struct access_in_lanes {
    struct lane_address address;
    const struct type *type;
    const struct variable *variable;
    const struct value *mask;
    bool is_safe_when_idle; /* any lane may read it */
    bool is_within_page;    /* of a lane that runs, so that no lane can fault */
};

static struct access_in_lanes access_to(struct strip *s, struct lane_address address, const struct type *type)
{
    struct access_in_lanes access = {address, type, address.interleaved, s->region->mask, false, false};
    if (address.interleaved) {
        access.is_safe_when_idle = !address.index && is_word(address.stride, 0) &&
                                   (!s->region->may_be_idle || expr_equal(address.base, access.variable->storage.base));
        access.address.stride = word_binary(s->b, OP_ADD, address.stride, word(s->b, type_size(type)));
        access.address.interleaved = NULL;
    }
    return access;
}

static bool is_uniform(struct lane_address address)
{
    return !address.index && is_word(address.stride, 0);
}

static bool is_contiguous(struct lane_address address, const struct type *type)
{
    return !address.index && is_word(address.stride, type_size(type)) && type->kind != TYPE_POINTER;
}

bool takes_every_other(struct lane_address address, const struct type *type)
{
    return !address.index && is_word(address.stride, 2 * type_size(type)) && type->kind != TYPE_POINTER;
}

/* Whether the index is on its line in the lanes that run. Those that a clamp holds back are often the idle ones. */
static struct expr *keeps_to_line(struct strip *s, const struct value *mask, const struct value *index,
                                  struct line line)
{
    const struct value *strays = binary_value(s, OP_NOT_EQUAL, INT_TYPE, index, linear_value(index->type, line));
    return define(s->b, build_unary(OP_NOT, mask_any(s, mask_binary(s, OP_AND, mask, strays))));
}

/* The address that the access has where its index is linear; null if that is no better. */
static struct expr *usual_address(struct strip *s, struct access_in_lanes *access)
{
    struct lane_address address = access->address;
    struct line line = address.index ? exact_line(s, address.index) : (struct line){0};
    struct expr *condition = line.condition;
    if (!condition)
        return NULL;
    line.condition = NULL;
    if (access->mask && type_is_signed(address.index->type))
        condition =
            define(s->b, build_binary(OP_BIT_OR, condition, keeps_to_line(s, access->mask, address.index, line)));
    address.index = NULL;
    address = address_plus(s, address, linear_value(LONG_TYPE, line), word(s->b, address.scale));
    address.scale = 0;
    if (!is_contiguous(address, access->type) && !is_uniform(address) && !takes_every_other(address, access->type))
        return NULL;
    access->address = address;
    return condition;
}

static struct expr *place_in_turn(struct strip *s, const struct turns *turns, const struct access_in_lanes *access)
{
    return element_at(access->type,
                      value_in_turn(s, turns, pointer_value(type_pointer(access->type), access->address)));
}

static struct scattered *add_scattered(struct strip *s, const struct access_in_lanes *access, expr_list registers)
{
    struct scattered added = {access->address,
                              access->type,
                              access->mask,
                              registers,
                              .place = emit_placeholder(s->b),
                              .scope = s->b->scope,
                              .era = access->variable ? -1 : s->memory->era};
    LIST_PUSH(s->memory->scattered, added);
    return &s->memory->scattered.items[s->memory->scattered.count - 1];
}

/* ---- Loads ---- */

static const struct value *load(struct strip *s, struct access_in_lanes access);

static struct stmt *load_into(struct strip *s, expr_list registers, struct access_in_lanes access, bool in_turn)
{
    open_scope(s->b);
    const struct value *value;
    if (in_turn) {
        struct turns turns = begin_turns(s);
        value = end_turns(s, &turns, place_in_turn(s, &turns, &access));
    } else {
        value = load(s, access);
    }
    assign_registers(s, registers, value);
    return close_scope(s->b);
}

/* Loads `usual` if the test holds, and otherwise `rare`, lane by lane. */
static const struct value *load_either(struct strip *s, struct expr *test, struct access_in_lanes usual,
                                       struct access_in_lanes rare)
{
    expr_list registers = declare_registers(s, "loaded", usual.type);
    struct stmt *then = load_into(s, registers, usual, false);
    s->is_rare = true;
    emit_branch(s->b, test, usually, then, load_into(s, registers, rare, true));
    s->is_rare = false;
    return varying_value(s, usual.type, registers);
}

static struct expr *stays_in_page(struct strip *s, const struct access_in_lanes *access)
{
    enum { PAGE_BYTES = 4096, EXCESS = 8 };
    struct expr *place =
        word_binary(s->b, OP_BIT_AND, as_word(s->b, address_start(s, access->address, 0)), word(s->b, PAGE_BYTES - 1));
    struct expr *stays = define(
        s->b, build_binary(OP_LESS_EQUAL, place, word(s->b, PAGE_BYTES - EXCESS - s->width * type_size(access->type))));
    return unless_idle(s, stays, word(s->b, 0));
}

static const struct value *load(struct strip *s, struct access_in_lanes access)
{
    const struct type *type = access.type;
    struct access_in_lanes usual = access;
    struct expr *test = usual_address(s, &usual);
    if (test)
        return load_either(s, test, usual, access);
    if (is_uniform(access.address)) {
        struct expr *address = unless_idle(s, address_start(s, access.address, 0), s->memory->nowhere[false]);
        return convert_value(s, uniform_value(s, snapshot(s->b, element_at(type, address))), type);
    }
    if (!is_contiguous(access.address, type)) {
        /* The registers are declared with their group. */
        open_scope(s->b);
        expr_list registers = declare_registers(s, "gathered", type);
        close_scope(s->b);
        return varying_value(s, type, add_scattered(s, &access, registers)->registers);
    }
    usual.mask = s->b->target.is_x86 ? access.mask : NULL;
    usual.is_within_page = true;
    if (access.mask && !has_masked_access(s->b, type) && !access.is_within_page)
        return load_either(s, usual.mask ? stays_in_page(s, &access) : mask_all(s, access.mask), usual, access);
    long lanes = lanes_in(s, type_size(type));
    expr_list masks = access.mask ? mask_registers(s, access.mask, type_size(type)) : (expr_list){0}, registers = {0};
    for (int i = 0; i * lanes < s->width; i++)
        LIST_PUSH(registers,
                  register_load(s->b, type, lanes, address_start(s, access.address, i * lanes * type_size(type)),
                                masks.count ? masks.items[i] : NULL));
    return varying_value(s, type, registers);
}

static bool encloses(const struct region_of_lanes *outer, const struct region_of_lanes *inner)
{
    while (inner && inner != outer)
        inner = inner->outer;
    return inner;
}

static void remember(struct strip *s, const struct access_in_lanes *access, const struct value *value)
{
    if (s->memory->known.count == MOST_KNOWN_LOADS)
        s->memory->known.count = 0;
    LIST_PUSH(s->memory->known, (struct known_load){access->address, access->variable, value, s->region, s->b->scope});
}

/* A _Bool is a byte that is 0 or 1. */
static const struct type *stored_type(const struct type *type)
{
    return type->kind == TYPE_BOOL ? type_basic(TYPE_UCHAR) : type;
}

const struct value *load_value(struct strip *s, struct lane_address address, const struct type *type)
{
    struct access_in_lanes access = access_to(s, address, stored_type(type));
    LIST_EACH(known, s->memory->known)
        if (known->address.offset == access.address.offset && known->value->type->kind == access.type->kind &&
            known->scope->is_open && address_is_near(known->address, access.address) &&
            encloses(known->region, s->region))
            return convert_value(s, known->value, type);
    if (!access.variable) {
        s->memory->era += s->memory->is_era_of_stores;
        s->memory->is_era_of_stores = false;
    }
    access.mask = access.is_safe_when_idle ? NULL : access.mask;
    const struct value *value = load(s, access);
    remember(s, &access, value);
    return convert_value(s, value, type);
}

/* ---- Stores ---- */

static void store(struct strip *s, struct access_in_lanes access, const struct value *value);

static void store_in_turn(struct strip *s, const struct access_in_lanes *access, const struct value *value)
{
    struct turns turns = begin_turns(s);
    struct expr *place = place_in_turn(s, &turns, access);
    append(turns.body, new_expression(build_assign(place, cast_to(place->type, value_in_turn(s, &turns, value)))));
    end_turns(s, &turns, NULL);
}

static void store_contiguous(struct strip *s, const struct access_in_lanes *access, const struct value *value)
{
    long size = type_size(access->type), lanes = lanes_in(s, size);
    expr_list registers = registers_of(s, value);
    expr_list masks = access->mask ? mask_registers(s, access->mask, size) : (expr_list){0};
    for (int i = 0; i < registers.count; i++)
        register_store(s->b, access->type, address_start(s, access->address, i * lanes * size), registers.items[i],
                       masks.count ? masks.items[i] : NULL);
}

static void store_either(struct strip *s, struct expr *test, struct access_in_lanes usual, struct access_in_lanes rare,
                         const struct value *value)
{
    open_scope(s->b);
    store(s, usual, value);
    struct stmt *then = close_scope(s->b);
    open_scope(s->b);
    s->is_rare = true;
    if (is_contiguous(rare.address, rare.type) && has_masked_access(s->b, rare.type))
        store_contiguous(s, &rare, value);
    else if (is_contiguous(rare.address, rare.type) && !rare.mask->all)
        add_scattered(s, &rare, registers_of(s, value))->is_store = true;
    else
        store_in_turn(s, &rare, value);
    s->is_rare = false;
    emit_branch(s->b, test, !rare.mask || rare.mask->all ? usually : 0.5, then, close_scope(s->b));
}

static void store(struct strip *s, struct access_in_lanes access, const struct value *value)
{
    struct access_in_lanes usual = access;
    struct expr *test = usual_address(s, &usual);
    if (test) {
        store_either(s, test, usual, access, value);
    } else if (is_uniform(access.address) && value->shape == UNIFORM) {
        struct expr *address = unless_idle(s, address_start(s, access.address, 0), s->memory->nowhere[true]);
        emit_assignment(s->b, element_at(access.type, address), scalar_of(s, value));
    } else if (is_uniform(access.address)) {
        store_in_turn(s, &access, value);
    } else if (!is_contiguous(access.address, access.type)) {
        add_scattered(s, &access, registers_of(s, value))->is_store = true;
    } else if (access.mask && (!has_masked_access(s->b, access.type) || s->b->target.vector_bytes < 64)) {
        /* AVX2's masked store is slow on AMD's CPUs. */
        usual.mask = NULL;
        store_either(s, mask_all(s, access.mask), usual, access, value);
    } else {
        store_contiguous(s, &access, value);
    }
}

static bool may_overlap(const struct known_load *known, const struct access_in_lanes *store)
{
    long gap = labs(known->address.offset - store->address.offset);
    return known->variable == store->variable && (!address_is_near(known->address, store->address) ||
                                                  gap < type_size(known->value->type) || gap < type_size(store->type));
}

/* Scatters to neighbouring places, one after another, are of one era. */
static bool continues_scatter(const struct memory *memory, const struct access_in_lanes *access)
{
    bool continues = false;
    for (int i = memory->scattered.count - 1; i >= 0 && memory->scattered.items[i].era == memory->era; i--) {
        const struct scattered *last = &memory->scattered.items[i];
        if (!last->is_store || !address_is_near(last->address, access->address) ||
            last->type->kind != access->type->kind ||
            labs(last->address.offset - access->address.offset) < type_size(access->type))
            return false;
        continues = true;
    }
    return continues;
}

void store_value(struct strip *s, struct lane_address address, const struct value *value)
{
    value = convert_value(s, value, stored_type(value->type));
    struct access_in_lanes access = access_to(s, address, value->type);
    struct memory *memory = s->memory;
    const struct value *stored = value;
    if (access.is_safe_when_idle && access.mask) {
        access.mask = NULL;
        if (access.variable->region != s->region)
            stored = select_value(s, s->region->mask, value, load(s, access));
    }
    if (!access.variable) {
        memory->era += !continues_scatter(memory, &access);
        memory->is_era_of_stores = true;
    }
    store(s, access, stored);
    int kept = 0;
    LIST_EACH(known, memory->known)
        if (!may_overlap(known, &access))
            memory->known.items[kept++] = *known;
    memory->known.count = kept;
    remember(s, &access, value);
}

void update_in_turn(struct strip *s, struct lane_address address, const struct type *type, enum operator op,
                    const struct value *amount)
{
    struct access_in_lanes access = access_to(s, address, type);
    struct turns turns = begin_turns(s);
    struct expr *place = place_in_turn(s, &turns, &access);
    append(turns.body, new_expression(build_update(op, place, value_in_turn(s, &turns, amount))));
    end_turns(s, &turns, NULL);
    forget_memory(s);
}
