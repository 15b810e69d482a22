/* host_request.c: the host code of an action that has a request. */
#include "emit/host.h"
#include "ir/tree.h"

static void print_other_item(struct printer *printer, const char *field, struct expr *item)
{
    if (!item)
        return;
    put(printer, ", .$s = ", field);
    print_item(printer, &(struct data_item){.expr = item, .name = root_variable(item)->name});
}

/* An item that no clause names is allocated for the body alone. */
static void print_move(struct printer *printer, const struct data_item *item)
{
    struct expr *yes = build_long(1, item->expr->first);
    const struct move *move = item->move ? item->move : &(struct move){.allocates = yes, .frees = yes};
    put_indent(printer);
    if (printer->output->module->options->checks_mappings && !(move->flags & FERRY_MOVE_ONLY_CHECKS))
        print_item_description(printer, item);
    put(printer, "ferry_request_move(&$s_request, &(const ferry_move){.item = ", printer->construct);
    if (move->flags & FERRY_MOVE_ONLY_CHECKS)
        put(printer, "&(const ferry_item){.name = $s, .base = (const void *)$E}", text_quoted(item->name), item->expr);
    else
        print_item(printer, item);
    put(printer, ", .flags = $d", (long)move->flags);
    put(printer, move->allocates ? " | ($E ? FERRY_MOVE_ALLOCATES : 0)" : "", move->allocates);
    put(printer, move->frees ? " | ($E ? FERRY_MOVE_FREES : 0)" : "", move->frees);
    put(printer, move->alignment ? ", .alignment = $E" : "", move->alignment);
    print_other_item(printer, "host", move->host);
    print_other_item(printer, "room", move->room);
    if (move->is_lasting)
        put(printer, ", .lasting = \"$s.$d\"", printer->output->module->id, (long)root_variable(item->expr)->id);
    put(printer, "});\n");
}

void open_request(struct printer *printer, const struct action *action)
{
    const struct request *request = action->request;
    const char *name = printer->construct;
    put_line(printer, "ferry_construct $s;", name);
    put_indent(printer);
    put(printer, "ferry_request $s_request = {.construct = &$s, .site = &$s_site, .flags = $d, .device = $E", name,
        name, name, (long)request->flags, action->device);
    put(printer, action->condition ? ", .is_wanted = !!$E" : ", .is_wanted = 1", action->condition);
    put(printer, request->signal ? ", .signal = (ferry_size)$E" : "", request->signal);
    put(printer, request->stream ? ", .stream = (ferry_size)$E" : "", request->stream);
    put(printer, request->status ? ", .status = &$E" : "", request->status);
    put(printer, request->spawned ? ", .spawned = $E" : "", request->spawned);
    put(printer, "};\n");
    put_open(printer, "if (ferry_request_begin(&$s_request))", name);
    LIST_EACH(tag, request->tags)
        put_line(printer, "ferry_request_await(&$s_request, $s, (ferry_size)$E);", name, text_quoted(tag->name),
                 tag->value);
    LIST_EACH(item, action->data)
        print_move(printer, item);
    put_close(printer);
    put_open(printer, "if (ferry_request_start(&$s_request))", name);
}

void close_request(struct printer *printer)
{
    put_close(printer);
    put_line(printer, "ferry_request_end(&$s_request);", printer->construct);
}
