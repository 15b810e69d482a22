/* host.c: copies the user's text, and puts calls of the runtime where the directives were. */
#include "emit/host.h"
#include "c/diagnostic.h"
#include "c/edits.h"
#include "check/check.h"
#include "directives/spread.h"
#include "emit/emit.h"
#include "ir/tree.h"

#include <string.h>

extern const char embedded_shortcut_h[], embedded_foreign_h[], embedded_host_inc[];

struct host_printer {
    struct printer printer;
    int constructs;
};

const char *renamed_routine(const struct token *token)
{
    static const char *const routines[] = {
#define ROUTINE(name) #name,
#include "ferry/routines.h"
#undef ROUTINE
    };
    const char *word = token->kind == TOKEN_WORD ? token->name->text : "";
    if (strncmp(word, "acc_", 4) != 0 && strncmp(word, "omp_", 4) != 0)
        return NULL;
    for (int i = 0; i < COUNT_OF(routines); i++)
        if (!strcmp(routines[i], word))
            return arena_format("ferry_%s", word);
    return NULL;
}

static const char *end_of(const struct token *token)
{
    return token->text + token->length;
}

static bool ends_default_none(const struct token *token)
{
    return token_is(token, ")") && token_is(token - 1, "none") && token_is(token - 2, "(") &&
           token_is(token - 3, "default");
}

/* A launch may take a variable's address, so `register` goes, unless the declaration names a machine register. */
static const char *without_register(const struct token *keyword)
{
    for (const struct token *token = keyword; token->kind != TOKEN_END; token++) {
        if (token_is(token, "asm") || token_is(token, "__asm") || token_is(token, "__asm__"))
            return NULL;
        if (token_is(token, ";") || token_is(token, "{"))
            break;
    }
    /* In old C's `register i;`, the keyword is all that makes it a declaration. */
    const struct token *after = keyword + 2;
    bool stands_alone = token_is(keyword - 1, ";") || token_is(keyword - 1, "{") || token_is(keyword - 1, ")");
    bool lacks_type =
        token_is(keyword + 1, "*") || token_is(after, ",") || token_is(after, ";") || token_is(after, "=");
    return stands_alone && lacks_type ? "int     " : "        ";
}

/* What stands in place of a token of host code, or null. A launch names the module, which clang wants listed. */
static const char *replacement(const struct module *module, const struct token *token, bool in_openmp_pragma)
{
    if (replacement_of(module->editor, token))
        return replacement_of(module->editor, token);
    if (in_openmp_pragma && module->kernels.count && ends_default_none(token))
        return ") shared(ferry_this_module)";
    if (module->kernels.count && token_is(token, "register") && !token->file->is_system)
        return without_register(token);
    return renamed_routine(token);
}

/* Copies the tokens from `first` up to `end`, and what lies before `end`. In `bare` text no OpenMP or OpenACC is left.
 */
static void copy_tokens(struct printer *printer, const struct token *first, const struct token *end, bool is_bare)
{
    const char *from = first->text;
    bool drops_openmp = is_bare || !printer->output->module->options->openmp;
    bool in_openmp_pragma = false;
    for (const struct token *token = first; token < end; token++) {
        if (token->kind == TOKEN_PRAGMA || token->kind == TOKEN_PRAGMA_END)
            in_openmp_pragma = token->kind == TOKEN_PRAGMA && token_is(token + 1, "omp");
        const char *renamed = replacement(printer->output->module, token, in_openmp_pragma);
        bool is_dropped =
            token->kind == TOKEN_PRAGMA &&
            ((drops_openmp && token_is(token + 1, "omp")) ||
             (is_bare && (token_is(token + 1, "acc") || !strncmp(token[1].text, "offload", strlen("offload")))) ||
             is_spread_directive(token, printer->output->module->options));
        if (!renamed && !is_dropped)
            continue;
        text_append(printer->text, from, (size_t)(token->text - from));
        text_add(printer->text, renamed ? renamed : "");
        while (is_dropped && token->kind != TOKEN_PRAGMA_END)
            token++;
        from = end_of(token);
    }
    text_append(printer->text, from, (size_t)(end->text - from));
}

static void resume_at(struct printer *printer, const struct token *token)
{
    if (token->kind != TOKEN_END)
        put_marker(printer->text, token, false);
}

/* Between declarations, the markers before a token may enter or leave a header, and clang counts those. */
static void copy_markers(struct printer *printer, const struct token *token)
{
    if (token > printer->output->module->unit->source->tokens && token[-1].file != token->file)
        text_append(printer->text, end_of(token - 1), (size_t)(token->text - end_of(token - 1)));
}

static void print_action(struct host_printer *host, const struct action *action);

static void print_range(struct host_printer *host, const struct token *first, const struct token *end,
                        action_list actions)
{
    LIST_EACH(entry, actions) {
        const struct action *action = *entry;
        copy_tokens(&host->printer, first, action->first, false);
        print_action(host, action);
        first = (action->body_last ? action->body_last : action->last) + 1;
        if (action->first->kind == TOKEN_PRAGMA && !action->function)
            copy_markers(&host->printer, first);
        if (action->first->kind == TOKEN_PRAGMA || action->region)
            resume_at(&host->printer, first);
    }
    copy_tokens(&host->printer, first, end, false);
}

static void print_users_body(struct host_printer *host, const struct action *action)
{
    if (!action->body_first)
        return;
    resume_at(&host->printer, action->body_first);
    print_range(host, action->body_first, action->body_last + 1, action->children);
    host->printer.at = action->body_last;
}

static void print_begin(struct printer *printer, const struct action *action)
{
    const char *name = printer->construct;
    put_line(printer, "static const ferry_site $s_site = $s;", name, spell_site(action));
    if (action->request) {
        open_request(printer, action);
        return;
    }
    put_line(printer, "ferry_construct $s __attribute__((cleanup(ferry_end_inline)));", name);
    put_indent(printer);
    put(printer, "const int $s_is_apart __attribute__((unused)) = ferry_begin_inline(&$s, &$s_site, ", name, name,
        name);
    put(printer, action->condition ? "!$E ? FERRY_DEVICE_HOST : " : "", action->condition);
    put(printer, "$E, $E);\n", action->device, action->queue);
    LIST_EACH(queue, action->waits)
        put_line(printer, "ferry_await(&$s, $s, $E);", name,
                 action->wait_device ? spell_expr(printer, action->wait_device) : "FERRY_DEVICE_ACC", *queue);
}

static void print_data(struct printer *printer, const struct action *action, const char *function)
{
    if (!action->data.count || action->request)
        return;
    put_open(printer, "if ($s_is_apart)", printer->construct);
    LIST_EACH(item, action->data)
        print_data_item(printer, action->region, item);
    if (function)
        put_line(printer, "$s(&$s);", function, printer->construct);
    put_close(printer);
}

static void print_aliased_body(struct host_printer *host, const struct action *action)
{
    struct printer *printer = &host->printer;
    LIST_EACH(alias, action->aliases) {
        const char *value = arena_format("%s%s", alias->is_pointer ? "" : "&", spell_expr(printer, alias->item));
        /* Where absence is allowed, the end of a neighbour must not pass for presence. */
        put_line(printer,
                 "__typeof__($s) $s __attribute__((unused)) = ferry_device_address(&$s, (const void *)$s, &(const "
                 "ferry_address){$s, $d, 0, (const void *)$s, 1});",
                 value, alias->name, printer->construct, value,
                 text_quoted(with_users_names(root_variable(alias->item)->name)), (long)alias->rule,
                 alias->rule == FERRY_ADDRESS_REQUIRED ? "0" : value);
    }
    const char **outer = arena_allocate(sizeof *outer * (size_t)(action->aliases.count + 1));
    for (int i = 0; i < action->aliases.count; i++) {
        const struct device_alias *alias = &action->aliases.items[i];
        outer[i] = facts_of(root_variable(alias->item))->host_spelling;
        if (alias->item->kind == EXPR_NAME)
            facts_of(alias->item->symbol)->host_spelling = alias_spelling(alias);
    }
    put(printer, action->text ? "$s\n" : "", action->text);
    print_users_body(host, action);
    for (int i = action->aliases.count - 1; i >= 0; i--)
        facts_of(root_variable(action->aliases.items[i].item))->host_spelling = outer[i];
}

static void print_region(struct printer *printer, const struct action *action)
{
    const struct region *region = action->region;
    LIST_EACH(local, region->locals)
        put_line(printer, "$s = {0};", spell_declaration(printer, (*local)->type, variable_name(printer, *local)));
    put_open(printer, "");
    declare_anchors(printer, action);
    print_begin(printer, action);
    print_data(printer, action, region->defers_data ? NULL : "ferry_hold"); /* a spread launch maps the items itself */
    if (region->shape_needs_place)
        put_line(printer, "const int ferry_running_on __attribute__((unused)) = ferry_construct_place(&$s);",
                 printer->construct);
    if (action->request && !region->threads)
        put_line(printer, "const long $s_threads = ferry_request_threads(&$s_request);", printer->construct,
                 printer->construct);
    else
        put_line(printer, "const long $s_threads = $E;", printer->construct,
                 region->threads ? region->threads : build_long(0, action->first));
    put_indent(printer);
    put(printer, "const long $s_gangs __attribute__((unused)) = 1L", printer->construct);
    for (int axis = 0; axis < COUNT_OF(region->gangs); axis++)
        put(printer, region->gangs[axis] ? " * $E" : "", region->gangs[axis]);
    put(printer, ";\n");
    printer->region = region;
    print_contents(printer, region->plan);
    printer->region = NULL;
    if (action->request)
        close_request(printer);
    put_close(printer);
}

/* The region's own text stays, never run, so that the host compiler checks it and sees its variables used. */
static void print_unreachable_body(struct printer *printer, const struct action *action)
{
    put_open(printer, "if (0)");
    resume_at(printer, action->body_first);
    copy_tokens(printer, action->body_first, action->body_last + 1, true);
    put(printer, "\n");
    put_close(printer);
}

static bool is_mapped_itself(const struct action *action, struct symbol *variable)
{
    const struct capture *capture = action->region ? find_capture(action->region->captures, variable) : NULL;
    if (capture)
        return capture->kind == CAPTURE_REFERENCE && capture->rule != FERRY_ADDRESS_SNAPSHOT;
    return !type_is_scalar(variable->type) || facts_of(variable)->is_mapped || variable->has_static_storage;
}

/* A deferred task keeps the values that the variables had when it was met, except those that it maps. */
static void print_task(struct printer *printer, const struct action *action)
{
    usage uses = {0};
    symbol_list iterators = {0};
    LIST_EACH(item, action->data) {
        usage_add_expr(&uses, item->expr);
        LIST_EACH(each, item->iterators) {
            usage_add_expr(&uses, each->bound);
            LIST_PUSH(iterators, each->symbol);
        }
    }
    usage_add_expr(&uses, action->device);
    usage_add_expr(&uses, action->condition);
    if (action->region) {
        usage_add_expr(&uses, action->region->gangs[0]);
        usage_add_expr(&uses, action->region->threads);
        LIST_EACH(capture, action->region->captures)
            usage_add_expr(&uses, use(capture->symbol));
    }
    put(printer, "#pragma omp task default(shared)$s", action->task_clauses);
    LIST_EACH(used, uses) {
        struct symbol *variable = used->symbol;
        if (!is_mapped_itself(action, variable) && !facts_of(variable)->is_generated &&
            !symbols_include(iterators, variable) && !symbols_include(action->task_reductions, variable))
            put(printer, " firstprivate($N)", variable);
    }
    put(printer, "\n");
}

static void print_control(struct printer *printer, const struct action *action)
{
    put_open(printer, "if ($E)", action->condition ? action->condition : build_long(1, action->first));
    put_line(printer, "static const ferry_site ferry_here = $s;", spell_site(action));
    if (action->control != FERRY_CONTROL_SET || action->text || action->device)
        put_line(printer, "ferry_control(&ferry_here, $d, $s, $d, $E);", (long)action->control,
                 action->text ? text_quoted(action->text) : "0", (long)(action->device != NULL),
                 action->device ? action->device : build_long(0, action->first));
    if (action->queue)
        put_line(printer, "ferry_set_default_queue($E);", action->queue);
    put_close(printer);
}

static void print_branches(struct host_printer *host, const struct action *action)
{
    for (int i = 0; i < action->children.count; i++) {
        const struct expr *condition = action->branch_conditions.items[i];
        put_open(&host->printer, condition ? "$sif ($E)" : "$s", i ? "else " : "", condition);
        print_action(host, action->children.items[i]);
        put(&host->printer, "\n");
        put_close(&host->printer);
    }
}

static void print_runtime_action(struct host_printer *host, const struct action *action)
{
    static const char *const functions[] = {[ACTION_DATA] = "ferry_hold",
                                            [ACTION_ENTER] = "ferry_enter",
                                            [ACTION_EXIT] = "ferry_exit",
                                            [ACTION_UPDATE] = "ferry_update",
                                            [ACTION_WAIT] = NULL};
    struct printer *printer = &host->printer;
    put_open(printer, "");
    if (action->kind == ACTION_COMPUTE)
        print_unreachable_body(printer, action);
    if (action->task_clauses)
        print_task(printer, action);
    put_open(printer, "");
    if (action->kind == ACTION_CONTROL && action->region) {
        print_contents(printer, action->region->plan);
    } else if (action->kind == ACTION_CONTROL) {
        print_control(printer, action);
    } else if (action->kind == ACTION_BRANCH) {
        print_branches(host, action);
    } else if (action->kind == ACTION_COMPUTE && action->region) {
        print_region(printer, action);
    } else {
        print_begin(printer, action);
        print_data(printer, action, functions[action->kind]);
        if (printer->output->module->options->from_cxx) /* whose scope takes the construct over */
            put_line(printer, "void *const ferry_open_construct = &$s;", printer->construct);
        print_aliased_body(host, action);
        if (action->request)
            close_request(printer);
        put(printer, "\n");
    }
    put_close(printer);
    put_close(printer);
}

static void print_action(struct host_printer *host, const struct action *action)
{
    struct printer *printer = &host->printer;
    if (action->kind == ACTION_REPLACE) {
        put(printer, *action->text == '#' ? "\n$s\n" : "$s ", action->text);
        print_users_body(host, action);
        return;
    }
    printer->at = action->first;
    if (action->region && action->region->is_host_loop) {
        put_open(printer, "");
        print_host_loop_call(printer, action->region);
        print_users_body(host, action);
        put(printer, "\n");
        put_close(printer);
        return;
    }
    printer->construct = arena_format("ferry_construct%d", ++host->constructs);
    if (action->kind != ACTION_DECLARE) {
        print_runtime_action(host, action);
        return;
    }
    print_begin(printer, action);
    print_data(printer, action, "ferry_hold");
}

void print_interface(struct printer *printer, const char *header)
{
    for (size_t length; *header; header += length + (header[length] == '\n')) {
        length = strcspn(header, "\n");
        if (*header != '#')
            text_format(printer->text, "%.*s\n", (int)length, header);
    }
}

void print_host_code(struct output *output, struct text *out)
{
    const struct source *source = output->module->unit->source;
    struct host_printer host = {.printer = {.output = output, .language = LANGUAGE_HOST, .text = out}};
    const struct token *end = source->tokens;
    while (end->kind != TOKEN_END)
        end++;
    /* An earlier stage may have put abi.h first, for the parser's sake. The preamble has it already. */
    const struct token *first = source->tokens;
    while (first != end && !strcmp(first->file->name, "<ferry/abi.h>"))
        first++;
    text_add(out, "\n# 1 \"<ferry>\" 3\n");
    print_interface(&host.printer, embedded_shortcut_h);
    print_interface(&host.printer, embedded_foreign_h);
    text_add(out, embedded_host_inc);
    print_sharing_start(&host.printer);
    copy_markers(&host.printer, first);
    resume_at(&host.printer, first);
    print_range(&host, first, end, output->module->actions);
    print_sharing_end(&host.printer);
}
