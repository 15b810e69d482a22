/* controls.c: a target region starts with fresh control variables and levels. On a CPU it runs inside the host's
 * OpenMP runtime, so the routines that touch them need the help of api/omp_controls.c. */
#include "emit/printer.h"
#include "ir/tree.h"

#include <string.h>

static const struct control_routine {
    const char *name;
    const char *spelling; /* with $E for the argument; null: the host's own */
} control_routines[] = {
    {"omp_get_active_level", "ferry_active_level(ferry.level, ferry.played_threads)"},
    {"omp_get_ancestor_thread_num", "ferry_ancestor(ferry.level, ferry.played_threads, ferry.played_thread, $E)"},
    {"omp_get_team_size", "ferry_ancestors_team(ferry.level, ferry.played_threads, $E)"},
    {"omp_in_final", "ferry_in_final(ferry.level)"},
    {.name = "omp_get_schedule"},
    {.name = "omp_set_schedule"},
    {.name = "omp_get_dynamic"},
    {.name = "omp_set_dynamic"},
    {.name = "omp_get_nested"},
    {.name = "omp_set_nested"},
    {.name = "omp_get_max_active_levels"},
    {.name = "omp_set_max_active_levels"},
    {.name = "omp_set_default_device"},
};

static const struct control_routine *control_routine_of(const struct expr *expr)
{
    const struct symbol *callee = called_function(expr);
    for (int i = 0; callee && i < COUNT_OF(control_routines); i++)
        if (!strcmp(callee->name, control_routines[i].name))
            return &control_routines[i];
    return NULL;
}

bool print_control_call(struct printer *printer, const struct expr *call)
{
    const struct control_routine *routine = printer->language == LANGUAGE_CPU ? control_routine_of(call) : NULL;
    if (!routine || !routine->spelling)
        return false;
    put(printer, routine->spelling, call->operands.items[call->operands.count - 1]);
    return true;
}

static bool find_control_call(struct expr *expr, void *found)
{
    *(bool *)found |= control_routine_of(expr) != NULL;
    return true;
}

void print_fresh_controls(struct printer *printer, struct stmt *body)
{
    bool is_needed = false;
    const struct visitor finder = {.expr = find_control_call, .context = &is_needed};
    visit_stmt(body, &finder);
    LIST_EACH(routine, printer->output->module->routines)
        if ((*routine)->body)
            visit_stmt((*routine)->body, &finder);
    if (is_needed)
        put_line(printer,
                 "void *ferry_controls __attribute__((cleanup(ferry_restore_controls))) = ferry_reset_controls();");
}
