/* host_shared.c: the text around the user's that puts the heap and the shared variables in shared memory. */
#include "emit/host.h"

#include <string.h>

extern const char embedded_request_h[], embedded_managed_inc[];

void print_sharing_start(struct printer *printer)
{
    const struct module *module = printer->output->module;
    if (module->uses_requests)
        print_interface(printer, embedded_request_h);
    if (module->is_managed)
        put(printer, "$s", embedded_managed_inc);
    LIST_EACH(variable, module->shared_variables) {
        const char *name = (*variable)->name;
        put(printer, "static void *ferry_shared_variable_$s;\n", name);
        /* A unit that does not know that it is shared then fails to link, instead of reading the first value. */
        if ((*variable)->linkage == LINKAGE_EXTERNAL)
            put(printer, "#pragma redefine_extname $s ferry_shared_$s\n", name, name);
    }
}

/* Both run before any module is registered, at priority 101. A tentative definition may stand in several units, so its
 * place is final only when all have given their sizes. */
static void print_constructor(struct printer *printer, bool of_definitions)
{
    put(printer, "__attribute__((constructor($d))) static void ferry_$s_shared(void)\n{\n", of_definitions ? 99L : 100L,
        of_definitions ? "define" : "find");
    LIST_EACH(variable, printer->output->module->shared_variables) {
        const char *name = (*variable)->name;
        if ((*variable)->is_defined || !of_definitions)
            put(printer, "    ferry_shared_variable_$s = ferry_share_variable($s, (const void *)&$s, $s);\n", name,
                text_quoted(name), name,
                of_definitions ? arena_format("sizeof %s, __alignof__(%s)", name, name) : "0, 1");
    }
    put(printer, "}\n");
}

void print_sharing_end(struct printer *printer)
{
    if (!printer->output->module->shared_variables.count)
        return;
    put(printer, "\n# 1 \"<ferry>\" 3\n");
    print_constructor(printer, true);
    print_constructor(printer, false);
}
