/* lower_offload.c: an offload pragma becomes an action with a request, and its data clauses become moves. */
#include "c/diagnostic.h"
#include "directives/reader.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "support/text.h"

#include <string.h>

enum { BOTH_WAYS = FERRY_MAP_TO | FERRY_MAP_FROM };

static bool is_data_pointer(const struct type *type)
{
    return type->kind == TYPE_POINTER && type->base->kind != TYPE_FUNCTION;
}

static bool has_options(const struct clause *clause)
{
    return clause->options->clauses.count > 0;
}

/* ---- Variables that last on the device ---- */

/* What the offload pragmas of one function do with its variables. */
struct survey {
    symbol_list kept;    /* named alone in `nocopy` */
    symbol_list managed; /* the program allocates their blocks itself */
    usage in_regions;
};

static bool survey_pragma(struct stmt *stmt, void *context)
{
    struct survey *survey = context;
    if (stmt->kind != STMT_DIRECTIVE || !(stmt->directive->leaves & (OFFLOAD_RUN | OFFLOAD_TRANSFER)))
        return true;
    usage_add_stmt(&survey->in_regions, stmt->body);
    LIST_EACH(clause, stmt->directive->clauses) {
        if (clause->spec->id != CLAUSE_MOVE)
            continue;
        bool says_when =
            find_clause(clause->options, CLAUSE_ALLOCATE_IF) || find_clause(clause->options, CLAUSE_FREE_IF);
        LIST_EACH(argument, clause->arguments) {
            struct symbol *variable = root_variable(argument->expr);
            bool is_bare = argument->expr->kind == EXPR_NAME && !has_options(clause);
            if (is_bare && !clause->spec->map)
                symbols_add(&survey->kept, variable);
            else if (is_data_pointer(variable->type) ? !is_bare : says_when && !type_is_scalar(variable->type))
                symbols_add(&survey->managed, variable);
        }
    }
    return false;
}

/* A local pointer that no region sets can only mean the block that the host's value leads to. */
void find_lasting_variables(struct module *module, struct function *function)
{
    struct survey survey = {0};
    visit_stmt(function->body, &(struct visitor){.stmt = survey_pragma, .context = &survey});
    LIST_EACH(variable, survey.kept)
        if ((*variable)->at_file_scope && !facts_of(*variable)->is_shared)
            keep_on_devices(module, *variable);
        else
            facts_of(*variable)->is_lasting =
                !(*variable)->at_file_scope && !symbols_include(survey.managed, *variable) &&
                (!is_data_pointer((*variable)->type) || may_change(survey.in_regions, *variable));
}

static void lend_storage(struct action *action, struct symbol *variable)
{
    if (!facts_of(variable)->is_lasting)
        return;
    LIST_EACH(item, action->data)
        if (item->move && item->move->is_lasting && root_variable(item->expr) == variable)
            return;
    LIST_PUSH(action->data, (struct data_item){.expr = use(variable),
                                               .name = variable->name,
                                               .move = NEW(struct move, .is_lasting = true)});
}

/* ---- Data clauses ---- */

/* It travels in a kernel's arguments, unless the region changes it. */
static bool is_plain_scalar(struct symbol *variable)
{
    return type_is_scalar(variable->type) && !is_data_pointer(variable->type) && !variable->has_static_storage &&
           !facts_of(variable)->is_lasting;
}

static struct expr *with_length(struct expr *item, const struct clause *clause)
{
    struct expr *length = clause_value(clause->options, CLAUSE_LENGTH);
    item = clone_expr(item);
    if (length && item->kind != EXPR_SECTION && (is_data_pointer(item->type) || item->type->kind == TYPE_ARRAY))
        return build_section(item, NULL, length);
    return with_declared_extent(item);
}

static struct expr *sole_item(const struct clause *clause, enum clause_id id)
{
    const struct clause *option = find_clause(clause->options, id);
    if (option && (option->arguments.count > 1 || clause->arguments.count > 1))
        error_at(option->first, "'%s' goes with one variable", option->spec->name);
    return clause_value(clause->options, id);
}

/* Whether it is one run or a box of memory. */
static bool is_flat(const struct reader *reader, struct expr *item, const struct clause *clause)
{
    data_list parts = {0};
    lower_data_item(reader, item, 0, clause, &parts);
    if (parts.count > 1)
        error_at(item->first, "a section through an array of pointers is not implemented; use shared memory");
    return parts.count == 1;
}

static struct expr *condition_or(const struct clause *clause, enum clause_id id, bool otherwise)
{
    struct expr *condition = clause_value(clause->options, id);
    return condition ? condition : build_long(otherwise, clause->first);
}

static struct move *move_of(const struct clause *clause, const struct expr *on_device)
{
    const struct clause *device_only = find_clause(clause->options, CLAUSE_DEVICE_POINTER);
    const struct clause *preallocated = find_clause(clause->options, CLAUSE_PREALLOCATED);
    if (preallocated && !device_only)
        error_at(preallocated->first, "'preallocated' needs 'targetptr'");
    if (device_only && (on_device->kind != EXPR_SECTION || section_base(on_device)->type->kind != TYPE_POINTER))
        error_at(device_only->first, "'targetptr' needs a pointer with a length");
    return NEW(struct move, .allocates = condition_or(clause, CLAUSE_ALLOCATE_IF, clause->spec->map),
               .frees = condition_or(clause, CLAUSE_FREE_IF, clause->spec->map),
               .alignment = clause_value(clause->options, CLAUSE_ALIGN), .room = sole_item(clause, CLAUSE_ROOM),
               .flags = (device_only ? FERRY_MOVE_DEVICE_ONLY : 0) | (preallocated ? FERRY_MOVE_PREALLOCATED : 0));
}

/* In `in(p[0:n] : into(q))`, the destination is as long as the source. */
static struct expr *destination_of(const struct clause *clause, struct expr *source)
{
    struct expr *into = sole_item(clause, CLAUSE_INTO);
    if (!into)
        return NULL;
    if (clause->spec->map != FERRY_MAP_TO && clause->spec->map != FERRY_MAP_FROM)
        error_at(into->first, "'into' is allowed only in 'in' and 'out'");
    if (into->kind != EXPR_SECTION && is_data_pointer(into->type) && source->kind == EXPR_SECTION)
        return build_section(into, NULL, section_length(source));
    return with_length(into, clause);
}

/* Returns whether the pointer's own value is to be copied. */
static bool check_bare_pointer(const struct clause *clause, struct expr *pointer, struct stmt *body)
{
    struct symbol *variable = root_variable(pointer);
    bool is_set_there = body && (clause->spec->map & FERRY_MAP_FROM) && may_change(usage_of(body), variable);
    if (!is_set_there && clause->spec->map)
        error_at(pointer->first, "'%s' is a pointer, so it needs 'length' or a section",
                 tokens_string(pointer->first, pointer->last));
    return is_set_there;
}

static void lower_move(const struct reader *reader, const struct clause *clause, struct expr *named, struct stmt *body,
                       struct action *action)
{
    struct expr *source = with_length(named, clause);
    /* Finding or freeing a block takes no length. */
    if (source->kind != EXPR_SECTION && is_data_pointer(source->type) && !clause->spec->map && has_options(clause))
        source = build_section(source, NULL, build_long(0, named->first));
    struct expr *destination = destination_of(clause, source);
    struct expr *on_device = destination && clause->spec->map == FERRY_MAP_TO ? destination : source;
    struct symbol *variable = root_variable(on_device);
    lend_storage(action, variable);
    if (!destination && on_device->kind == EXPR_NAME && is_plain_scalar(variable))
        return;
    if (source->kind != EXPR_SECTION && is_data_pointer(source->type) && !check_bare_pointer(clause, source, body))
        return;
    if (!is_flat(reader, source, clause) || (destination && !is_flat(reader, destination, clause)))
        return;
    struct move *move = move_of(clause, on_device);
    if (destination)
        move->host = on_device == source ? destination : source;
    if (move->room && root_variable(move->room) != variable)
        error_at(move->room->first, "'alloc' must name a section of '%s'", variable->name);
    else if (move->room && !is_flat(reader, move->room, clause))
        return;
    lower_data_item(reader, on_device, clause->spec->map, clause, &action->data);
    action->data.items[action->data.count - 1].move = move;
}

static void check_pointer(struct action *action, struct expr *pointer, const char *name, unsigned flags)
{
    struct move *check = NEW(struct move, .flags = FERRY_MOVE_ONLY_CHECKS | flags);
    LIST_PUSH(action->data, (struct data_item){.expr = clone_expr(pointer), .name = name, .move = check});
}

/* ferry_argument("as written", variable) */
static void lower_argument(const struct clause *clause, struct action *action)
{
    struct expr *value = clause->arguments.items[1].expr;
    if (is_data_pointer(value->type))
        check_pointer(action, value, clause->arguments.items[0].expr->string.bytes, FERRY_MOVE_SHARED);
}

/* ---- Variables in a region ---- */

static unsigned listed_ways(const struct directive *directive, const struct symbol *variable, bool *is_listed)
{
    unsigned ways = 0;
    LIST_EACH(clause, directive->clauses)
        LIST_EACH(argument, clause->arguments)
            if ((clause->spec->id == CLAUSE_MOVE || clause->spec->id == CLAUSE_RESULT) &&
                argument->expr->kind == EXPR_NAME && argument->expr->symbol == variable &&
                !(clause->options && clause->spec->map == FERRY_MAP_TO && find_clause(clause->options, CLAUSE_INTO))) {
                ways |= clause->spec->id == CLAUSE_RESULT ? FERRY_MAP_FROM : clause->spec->map;
                *is_listed = true;
            }
    return ways;
}

static struct capture unlisted_pointer(struct action *action, const struct use *used, bool is_kept)
{
    struct symbol *variable = used->symbol;
    if (is_kept && (facts_of(variable)->is_lasting || facts_of(variable)->is_resident))
        return (struct capture){.symbol = variable, .kind = CAPTURE_REFERENCE, .rule = FERRY_ADDRESS_POINTER};
    if (!is_kept && (used->is_written || used->escapes))
        error_at(used->token,
                 "the region changes the pointer '%s', so it needs a clause: 'nocopy' keeps it on the "
                 "device, and 'inout' copies its value",
                 variable->name);
    if (!is_kept || used->is_followed)
        check_pointer(action, use(variable), variable->name, 0);
    return (struct capture){.symbol = variable, .kind = CAPTURE_POINTER, .rule = FERRY_ADDRESS_POINTER};
}

struct capture offload_capture(const struct reader *reader, const struct directive *directive, struct action *action,
                               const struct use *used)
{
    struct symbol *variable = used->symbol;
    bool is_listed = false;
    unsigned ways = listed_ways(directive, variable, &is_listed);
    lend_storage(action, variable);
    if (is_data_pointer(variable->type) && !ways)
        return unlisted_pointer(action, used, is_listed || facts_of(variable)->is_lasting);
    struct capture capture = {.symbol = variable,
                              .kind = is_plain_scalar(variable) ? CAPTURE_VALUE : CAPTURE_REFERENCE,
                              .rule = FERRY_ADDRESS_REQUIRED,
                              .shares_when_written = true,
                              .implicit = NEW(data_list, 0)};
    if (!type_is_complete(variable->type))
        return capture;
    lower_data_item(reader, use(variable), (is_listed ? ways : BOTH_WAYS) | FERRY_MAP_IMPLICIT, NULL, capture.implicit);
    capture.rule = FERRY_ADDRESS_POINTER;
    if (variable->has_static_storage) { /* a callee may change it */
        capture.rule = FERRY_ADDRESS_MAPPED;
        capture.anchor = use(variable);
    }
    return capture;
}

/* ---- The pragma's own clauses ---- */

static void lower_tags(const struct directive *directive, struct request *request)
{
    LIST_EACH(clause, directive->clauses)
        LIST_EACH(argument, clause->arguments) {
            if (clause->spec->id != CLAUSE_WAIT)
                break;
            if (argument->expr && type_is_scalar(build_decay(argument->expr)->type))
                LIST_PUSH(request->tags, (struct tag){clone_expr(argument->expr),
                                                      tokens_string(argument->expr->first, argument->expr->last)});
            else
                error_at(argument->token, "'wait' needs an address or a number");
        }
    if ((directive->leaves & OFFLOAD_WAIT) && !find_clause(directive, CLAUSE_WAIT) && !request->stream)
        error_at(directive->words, "'offload_wait' needs 'wait' or 'stream'");
}

static struct expr *status_of(const struct directive *directive)
{
    struct expr *status = clause_value(directive, CLAUSE_STATUS);
    if (status && (status->type->kind != TYPE_RECORD || !strstr(type_describe(status->type), "_Offload_status")))
        error_at(status->first, "'status' needs a variable of type _Offload_status, from <offload.h>");
    return status;
}

void keep_result(const struct directive *directive, struct stmt *body)
{
    struct expr *result = clause_value(directive, CLAUSE_RESULT);
    if (result && body->kind == STMT_EXPRESSION && body->expr->kind == EXPR_CALL && body->expr->type->kind != TYPE_VOID)
        body->expr = build_assign(result, body->expr);
}

void lower_request(const struct reader *reader, struct stmt *stmt, struct action *action)
{
    const struct directive *directive = stmt->directive;
    const struct clause *target = find_clause(directive, CLAUSE_DEVICE);
    if (!target && !find_clause(directive, CLAUSE_STREAM))
        error_at(directive->words, "'%s' needs a clause 'target(mic)'", directive->name);
    if (find_clause(directive, CLAUSE_MANDATORY) && find_clause(directive, CLAUSE_OPTIONAL))
        error_at(directive->words, "an offload cannot be both 'mandatory' and 'optional'");
    struct request *request = action->request =
        NEW(struct request, .status = status_of(directive), .signal = clause_value(directive, CLAUSE_SIGNAL),
            .stream = clause_value(directive, CLAUSE_STREAM), .spawned = clause_value(directive, CLAUSE_SPAWN));
    bool is_mandatory = find_clause(directive, CLAUSE_MANDATORY) ||
                        (reader->module->options->must_offload && !find_clause(directive, CLAUSE_OPTIONAL));
    request->flags = (is_mandatory ? FERRY_REQUEST_MANDATORY : 0) |
                     (directive->leaves & OFFLOAD_RUN ? FERRY_REQUEST_COMPUTES : 0) |
                     (directive->leaves & OFFLOAD_WAIT ? FERRY_REQUEST_ONLY_WAITS : 0) |
                     (request->signal ? FERRY_REQUEST_SIGNALS : 0) | (request->stream ? FERRY_REQUEST_IN_STREAM : 0);
    action->device = target && target->detail ? clone_expr(target->detail) : build_long(-1, directive->first);
    if (!type_is_integer(action->device->type) && action->device->type->kind != TYPE_UNKNOWN)
        error_at(action->device->first, "'target' needs a device's number");
    action->condition = clause_value(directive, CLAUSE_IF);
    lower_tags(directive, request);
    keep_result(directive, stmt->body);
    LIST_EACH(clause, directive->clauses) {
        if (clause->spec->id == CLAUSE_ARGUMENT)
            lower_argument(clause, action);
        for (int i = 0; clause->spec->id == CLAUSE_MOVE && i < clause->arguments.count; i++)
            lower_move(reader, clause, clause->arguments.items[i].expr, stmt->body, action);
    }
}
