/* collectives.c: reduction, bcast and barrier. */
#include "check/checker.h"
#include "cluster/geometry/mapping.h"
#include "cluster/location.h"
#include "cluster/types.h"
#include "cluster/window.h"

/* A variable's value where MPI can reach it: the variable itself, on the host or a device, or a copy of the device's.
 */
struct value {
    const ferry_site *site;
    ferry_variable variable;
    char *data;
    bool is_copy;
};

struct collective {
    ferry_operation operation;
    struct value value;
    ferry_requests requests;
};

static ferry_data data_of(const ferry_variable *variable)
{
    return (ferry_data){variable->name, variable->address, variable->on_device};
}

static struct value borrow(const ferry_site *site, const ferry_variable *variable, bool reads)
{
    struct value value = {site, *variable, variable->address, false};
    if (variable->on_device && variable->bytes && ferry_bridge_device(site)) {
        value.data = ferry_new(variable->bytes);
        value.is_copy = true;
        if (reads)
            ferry_pack(site, ferry_on_host(value.data), data_of(variable),
                       &(ferry_box){.bytes = (long)variable->bytes});
    }
    return value;
}

/* For a blocking collective: MPIs take a GPU's memory in no other. The checker must see each store to a device. */
static struct value borrow_in_place(const ferry_site *site, const ferry_variable *variable, bool reads)
{
    if (ferry_checking || !variable->bytes || !ferry_device_for_mpi(site, data_of(variable)))
        return borrow(site, variable, reads);
    ferry_location place = ferry_locate(site, data_of(variable), (ferry_extent){0, (long)variable->bytes});
    ferry_bridge_wait(site, place.device, false);
    return (struct value){site, *variable, place.address, false};
}

static void give_back(const struct value *value)
{
    if (!value->is_copy)
        return;
    ferry_unpack(value->site, data_of(&value->variable), ferry_on_host(value->data),
                 &(ferry_box){.bytes = (long)value->variable.bytes});
    free(value->data);
}

static bool advance_collective(ferry_operation *operation)
{
    struct collective *self = (struct collective *)operation;
    if (!ferry_requests_test(&self->requests))
        return false;
    give_back(&self->value);
    free(self);
    return true;
}

static void run_collective(struct value value, ferry_requests requests, const int *async)
{
    struct collective collective = {{.advance = advance_collective}, value, requests};
    ferry_operation_run(ferry_duplicate(&collective, sizeof collective), async);
}

/* ---- Reductions ---- */

static bool is_logical(int combine)
{
    return combine == FERRY_COMBINE_AND || combine == FERRY_COMBINE_OR;
}

static bool seeks_least(int combine)
{
    return combine == FERRY_COMBINE_MIN || combine == FERRY_COMBINE_FIRST_MIN || combine == FERRY_COMBINE_LAST_MIN;
}

static const ferry_element_type *checked_type(const ferry_site *site, const ferry_reduction *item)
{
    const ferry_element_type *type = ferry_element_type_of(site, item->variable.name, item->variable.type);
    bool is_bitwise = item->combine >= FERRY_COMBINE_BIT_AND && item->combine <= FERRY_COMBINE_BIT_XOR;
    if ((is_bitwise && !type->is_integer) || (item->combine >= FERRY_COMBINE_MAX && !type->is_ordered))
        ferry_job_fail(site, "this operator does not suit the type of '%s'", item->variable.name);
    return type;
}

/* MPI has no logic on reals and no arithmetic on bool. On truth values, the least and the greatest serve for both. */
static MPI_Op mpi_operator(const ferry_reduction *item)
{
    bool is_bool = item->variable.type == FERRY_TYPE_BOOL;
    switch (item->combine) {
    case FERRY_COMBINE_SUM:
        return is_bool ? MPI_MAX : ferry_mpi_sum(item->variable.type);
    case FERRY_COMBINE_PRODUCT:
        return MPI_PROD;
    case FERRY_COMBINE_BIT_AND:
        return MPI_BAND;
    case FERRY_COMBINE_BIT_OR:
        return MPI_BOR;
    case FERRY_COMBINE_BIT_XOR:
        return MPI_BXOR;
    default:
        return ferry_mpi_extreme(item->variable.type, item->combine == FERRY_COMBINE_AND || seeks_least(item->combine));
    }
}

/* Whether MPI alone does it, and no code of the host's reads the values. */
static bool is_built_in(const ferry_site *site, const ferry_reduction *item)
{
    checked_type(site, item);
    MPI_Op op = mpi_operator(item);
    return !is_logical(item->combine) && (op == MPI_SUM || op == MPI_PROD || op == MPI_MAX || op == MPI_MIN);
}

/* A complex truth value is two reals of its precision. */
static int operand_type(const ferry_reduction *item)
{
    int type = item->variable.type;
    return type >= FERRY_TYPE_FLOAT_COMPLEX
               ? type - (is_logical(item->combine) ? FERRY_TYPE_FLOAT_COMPLEX - FERRY_TYPE_FLOAT : 0)
               : type;
}

static void make_truth_values(const ferry_site *site, const ferry_reduction *item, char *data)
{
    const ferry_element_type *type = checked_type(site, item);
    for (size_t at = 0; is_logical(item->combine) && at < item->variable.bytes; at += type->bytes)
        type->store(data + at, type->is_true(data + at));
}

/* With `other`, folds that into `data` here. Otherwise combines `data` over the group, or starts to. */
static void combine(const ferry_site *site, const ferry_reduction *item, char *data, const char *other,
                    ferry_group *group, ferry_requests *requests)
{
    MPI_Datatype type = ferry_mpi_type(operand_type(item));
    long element_bytes = (long)ferry_element_type_of(site, item->variable.name, operand_type(item))->bytes;
    long bytes = (long)item->variable.bytes;
    for (long at = 0; at < bytes && (other || group->size > 1); at += ferry_piece_bytes) {
        int count = (int)(ferry_piece_at(at, bytes) / element_bytes);
        if (other)
            MPI_Reduce_local(other + at, data + at, count, type, mpi_operator(item));
        else if (requests)
            MPI_Iallreduce(MPI_IN_PLACE, data + at, count, type, mpi_operator(item), ferry_group_communicator(group),
                           ferry_requests_add(requests));
        else
            MPI_Allreduce(MPI_IN_PLACE, data + at, count, type, mpi_operator(item), ferry_group_communicator(group));
    }
}

/* ---- Extremes with locations ---- */

/* Followed by the order, the variable and its locations. */
struct claim {
    long double value;
    bool is_found; /* the loop changed something here, so this is no mere value from before it */
    long order[];
};

static size_t payload_bytes(const ferry_reduction *item)
{
    size_t bytes = item->variable.bytes;
    for (int i = 0; i < item->location_count; i++)
        bytes += item->locations[i].bytes;
    return bytes;
}

/* Reads the variable and its locations into `payload`, or writes them from it. */
static void copy_payload(const ferry_site *site, const ferry_reduction *item, char *payload, bool reads)
{
    for (int i = -1; i < item->location_count; i++) {
        const ferry_variable *variable = i < 0 ? &item->variable : &item->locations[i];
        ferry_box box = {.bytes = (long)variable->bytes};
        if (reads)
            ferry_pack(site, ferry_on_host(payload), data_of(variable), &box);
        else
            ferry_unpack(site, data_of(variable), ferry_on_host(payload), &box);
        payload += variable->bytes;
    }
}

/* `claim` is of a higher rank than `best`. */
static bool beats(const ferry_reduction *item, const struct claim *claim, const struct claim *best)
{
    if (claim->value != best->value)
        return seeks_least(item->combine) ? claim->value < best->value : claim->value > best->value;
    if (claim->is_found != best->is_found)
        return claim->is_found;
    bool wants_last = item->combine == FERRY_COMBINE_LAST_MAX || item->combine == FERRY_COMBINE_LAST_MIN;
    for (int i = 0; i < item->order_count; i++)
        if (claim->order[i] != best->order[i])
            return (claim->order[i] > best->order[i]) == wants_last;
    return wants_last;
}

static void locate(const ferry_site *site, const ferry_reduction *item, const char *before, ferry_group *group)
{
    const ferry_element_type *type = checked_type(site, item);
    size_t head_bytes = sizeof(struct claim) + (size_t)(item->order_count + item->order_count % 2) * sizeof(long);
    size_t bytes =
        (head_bytes + payload_bytes(item) + sizeof(struct claim) - 1) / sizeof(struct claim) * sizeof(struct claim);
    char *claims = ferry_new((size_t)group->size * bytes);
    struct claim *own = (struct claim *)(claims + (size_t)ferry_group_index(group, ferry_job_rank) * bytes);
    char *payload = (char *)own + head_bytes;
    copy_payload(site, item, payload, true);
    own->value = type->load(payload);
    own->is_found = before && memcmp(before, payload, payload_bytes(item)) != 0;
    for (int i = 0; i < item->order_count; i++)
        own->order[i] = item->order[i];

    MPI_Request request;
    MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, claims, (int)bytes, MPI_BYTE, ferry_group_communicator(group), &request);
    ferry_await_request(&request);
    char *best = claims;
    for (char *claim = claims + bytes; claim < claims + (size_t)group->size * bytes; claim += bytes)
        if (beats(item, (struct claim *)claim, (struct claim *)best))
            best = claim;
    copy_payload(site, item, best + head_bytes, false);
    free(claims);
}

/* ---- Directives ---- */

static void note(const ferry_span *span, const ferry_site *site, const char *directive, const ferry_variable *variable)
{
    FERRY_FINISH(span, .kind = FERRY_EVENT_COLLECTIVE, .site = site, .detail = directive, .name = variable->name,
                 .bytes = variable->bytes);
}

void ferry_reduce(const ferry_site *site, const ferry_reduction *item, const ferry_reference *on, const int *async)
{
    if (!ferry_is_member(site, on))
        return;
    ferry_span span = ferry_span_start(NULL);
    ferry_group *group = ferry_reference_group(site, on);
    if (item->location_count) {
        locate(site, item, NULL, group);
    } else {
        bool blocks = !async && ferry_may_block();
        struct value value =
            (blocks && is_built_in(site, item) ? borrow_in_place : borrow)(site, &item->variable, true);
        ferry_requests requests = {0};
        make_truth_values(site, item, value.data);
        combine(site, item, value.data, NULL, group, blocks ? NULL : &requests);
        run_collective(value, requests, async);
    }
    ferry_group_end_use(group, async != NULL);
    note(&span, site, "reduction", &item->variable);
}

static void store_identity(const ferry_reduction *item, const ferry_element_type *type, char *element)
{
    if (item->combine == FERRY_COMBINE_BIT_AND)
        type->store(element, type->lowest < 0 ? -1 : type->highest);
    else if (item->combine >= FERRY_COMBINE_MAX)
        type->store(element, seeks_least(item->combine) ? type->highest : type->lowest);
    else
        type->store(element, item->combine == FERRY_COMBINE_PRODUCT);
}

/* With locations the value stays, because the loop must beat it to move them. A truth value stays too: counting it
 * on every node changes nothing, and programs for Omni overwrite it in the loop. */
void *ferry_loop_reduce_begin(const ferry_site *site, const ferry_reduction *item)
{
    const ferry_element_type *type = checked_type(site, item);
    char *kept = ferry_new(payload_bytes(item));
    if (item->variable.bytes)
        copy_payload(site, item, kept, true);
    if (!item->location_count && !is_logical(item->combine)) {
        struct value value = borrow(site, &item->variable, false);
        for (size_t at = 0; at < item->variable.bytes; at += type->bytes)
            store_identity(item, type, value.data + at);
        give_back(&value);
    }
    return kept;
}

void ferry_loop_reduce_end(const ferry_site *site, const ferry_reduction *item, void *kept, const ferry_reference *on)
{
    ferry_span span = ferry_span_start(NULL);
    ferry_group *group = ferry_reference_loop_group(site, on);
    if (item->location_count) {
        locate(site, item, kept, group);
    } else {
        struct value value = borrow(site, &item->variable, true);
        ferry_requests requests = {0};
        make_truth_values(site, item, value.data);
        combine(site, item, value.data, NULL, group, ferry_may_block() ? NULL : &requests);
        ferry_requests_await(&requests);
        if (!is_logical(item->combine))
            combine(site, item, value.data, kept, group, NULL);
        give_back(&value);
    }
    free(kept);
    ferry_group_end_use(group, false);
    note(&span, site, "reduction", &item->variable);
}

void ferry_broadcast(const ferry_site *site, const ferry_variable *variable, const ferry_reference *from,
                     const ferry_reference *on, const int *async)
{
    if (!ferry_is_member(site, on))
        return;
    ferry_span span = ferry_span_start(NULL);
    ferry_group *group = ferry_reference_group(site, on);
    int root = from ? ferry_group_index(group, ferry_reference_rank(site, from)) : 0;
    if (root < 0)
        ferry_job_fail(site, "the node that sends '%s' is not one of those that take part", variable->name);
    bool blocks = !async && ferry_may_block();
    struct value value =
        (blocks ? borrow_in_place : borrow)(site, variable, ferry_group_rank(group, root) == ferry_job_rank);
    ferry_requests requests = {0};
    for (long at = 0; at < (long)variable->bytes && group->size > 1; at += ferry_piece_bytes) {
        int bytes = ferry_piece_at(at, (long)variable->bytes);
        if (!blocks)
            MPI_Ibcast(value.data + at, bytes, MPI_BYTE, root, ferry_group_communicator(group),
                       ferry_requests_add(&requests));
        else
            MPI_Bcast(value.data + at, bytes, MPI_BYTE, root, ferry_group_communicator(group));
    }
    run_collective(value, requests, async);
    ferry_group_end_use(group, async != NULL);
    note(&span, site, "bcast", variable);
}

void ferry_barrier(const ferry_site *site, const ferry_reference *on, int drain_device)
{
    if (!ferry_is_member(site, on))
        return;
    ferry_span span = ferry_span_start(NULL);
    if (drain_device)
        ferry_bridge_wait(site, ferry_bridge_device(site), true);
    ferry_windows_barrier(ferry_reference_group(site, on));
    note(&span, site, "barrier", &(ferry_variable){0});
}

void xmp_barrier(void)
{
    ferry_job_start();
    ferry_barrier(FERRY_ROUTINE_SITE("xmp_barrier"), NULL, false);
}
