/* cpu_constructs.c: on a CPU, a gang's threads are those of the host compiler's OpenMP. */
#include "analysis/flow.h"
#include "emit/printer.h"
#include "ir/tree.h"

#include <string.h>

static void print_pragma(struct printer *printer, const char *format, expr_list operands)
{
    int next = 0;
    put(printer, "#pragma ");
    for (const char *mark; (mark = strchr(format, '$')); format = mark + 2) {
        const struct expr *operand = operands.items[next++];
        text_append(printer->text, format, (size_t)(mark - format));
        if (mark[1] == 'N')
            put(printer, "$N", operand->symbol);
        else
            print_operand(printer, operand);
    }
    put(printer, "$s\n", format);
}

static void print_task_pragma(struct printer *printer, const char *directive, const struct construct *task)
{
    static const char *const clauses[] = {[TASK_READS] = " depend(in: $E)",
                                          [TASK_WRITES] = " depend(inout: $E)",
                                          [TASK_DEFERRED_IF] = " if($E)",
                                          [TASK_FINAL_IF] = " final($E)"};
    put(printer, "#pragma omp $s", directive);
    for (int i = 0; i < task->operands.count; i++)
        if (i < task->clauses.count)
            put(printer, clauses[task->clauses.items[i]], task->operands.items[i]);
        else
            put(printer, " firstprivate($N)", task->operands.items[i]->symbol);
    put(printer, "\n");
}

static void print_braced(struct printer *printer, struct stmt *body)
{
    put_open(printer, "");
    print_contents(printer, body);
    put_close(printer);
}

static void print_task(struct printer *printer, struct stmt *stmt)
{
    const struct construct *task = stmt->construct;
    const struct expr *event = task->value;
    put_open(printer, "");
    put_line(printer, event ? "omp_event_handle_t ferry_event = 0;" : "");
    print_task_pragma(
        printer, arena_format("task default(shared) firstprivate(ferry)%s", event ? " detach(ferry_event)" : ""), task);
    print_braced(printer, stmt->body);
    put_line(printer, event ? "$E = ferry_event;" : "", event);
    /* Outside a fork, nothing else would wait for it before the kernel ends. */
    put_open(printer, "if (!ferry.level)");
    put_line(printer, "#pragma omp taskwait");
    put_close(printer);
    put_close(printer);
}

static void print_atomic(struct printer *printer, struct stmt *stmt)
{
    const struct construct *atomic = stmt->construct;
    struct symbol *value = atomic->symbol;
    /* The checker would take the load before a mere write for a read. A failed exchange gives the old value too. */
    bool loads = !printer->output->module->options->checks_mappings || atomic->only_reads ||
                 reads_before_writing(stmt->body, value);
    put_open(printer, "");
    put_line(printer, "$s;", spell_declaration(printer, value->type, variable_name(printer, value)));
    if (type_size(value->type) > (long)sizeof(long)) {
        put_line(printer, "#pragma omp critical(ferry_wide_atomic)");
        put_open(printer, "");
        if (loads)
            put_line(printer, "$N = *$E;", value, atomic->value);
        print_stmt(printer, stmt->body);
        put_line(printer, "*$E = $N;", atomic->value, value);
        put_close(printer);
    } else if (atomic->operands.count && type_is_integer(value->type)) {
        put_line(printer, "$N = __atomic_fetch_add($E, $E, 0);", value, atomic->value, atomic->operands.items[0]);
        print_stmt(printer, stmt->body);
    } else {
        put_line(printer, "$T *ferry_bits = (void *)$E, ferry_seen = $s, ferry_new;", unsigned_of_size(value->type),
                 atomic->value, loads ? "__atomic_load_n(ferry_bits, 0)" : "0");
        put_open(printer, "do");
        put_line(printer, "__builtin_memcpy(&$N, &ferry_seen, sizeof ferry_seen);", value);
        print_stmt(printer, stmt->body);
        put_line(printer, "__builtin_memcpy(&ferry_new, &$N, sizeof ferry_new);", value);
        put_close(printer);
        put_line(printer, atomic->only_reads
                              ? "while (0);"
                              : "while (!__atomic_compare_exchange_n(ferry_bits, &ferry_seen, ferry_new, 1, 0, 0));");
    }
    put_close(printer);
}

static void print_single(struct printer *printer, struct stmt *stmt)
{
    const struct construct *single = stmt->construct;
    if (!single->operands.count) {
        put_line(printer, "if (ferry_thread(ferry) == $E)", single->value ? single->value : build_long(0, stmt->first));
    } else {
        put(printer, "#pragma omp single");
        LIST_EACH(item, single->operands)
            put(printer, " copyprivate($N)", root_variable(*item));
        put(printer, "\n");
    }
    print_braced(printer, stmt->body);
}

static void print_threads(struct printer *printer, struct stmt *body)
{
    put_line(printer, "const int ferry_levels = ferry_allow_team(ferry, ferry_asked);");
    put_line(printer, "const ferry_size ferry_outer_mode = ferry_float_mode();");
    put_line(printer, "#pragma omp parallel num_threads(ferry_team_size(ferry, ferry_asked))");
    put_open(printer, "");
    put_line(printer, "ferry_context ferry = ferry_forked(ferry_outside);");
    put_line(printer, "const ferry_size ferry_own_mode = ferry_swap_float_mode(ferry_outer_mode);");
    print_contents(printer, body);
    /* Tasks that run at the fork's own barrier would come too late. */
    put_line(printer, holds_construct(body, 1U << CONSTRUCT_TASK) ? "#pragma omp barrier" : "");
    put_line(printer, "ferry_swap_float_mode(ferry_own_mode);");
    put_close(printer);
    put_line(printer, "if (ferry_levels) ferry_set_host_most_levels(ferry_levels);");
}

static void print_fork(struct printer *printer, struct stmt *stmt)
{
    const struct construct *fork = stmt->construct;
    put_open(printer, "");
    put_line(printer, "const long ferry_asked = $E;", fork->value ? fork->value : build_long(0, stmt->first));
    put_line(printer, "ferry_context ferry_outside = ferry;");
    if (fork->forks) {
        print_threads(printer, stmt->body);
    } else {
        put_line(printer, "ferry_context ferry = ferry_played(ferry_outside, ferry_asked);");
        print_contents(printer, stmt->body);
    }
    put_close(printer);
}

void print_cpu_construct(struct printer *printer, struct stmt *stmt)
{
    const struct construct *construct = stmt->construct;
    switch (construct->kind) {
    case CONSTRUCT_FORK:
        print_fork(printer, stmt);
        break;
    case CONSTRUCT_BARRIER:
        put_open(printer, "if (ferry.level)");
        put_line(printer, "#pragma omp barrier");
        put_close(printer);
        break;
    case CONSTRUCT_COMBINE:          /* in the order of the threads, so that the result repeats */
        if (construct->is_ordered) { /* a loop plays them in that order */
            print_braced(printer, stmt->body);
            break;
        }
        put_line(printer, "#pragma omp for ordered schedule(static, 1) nowait");
        put_open(printer, "for (int ferry_turn = 0; ferry_turn < ferry_threads(ferry); ferry_turn++)");
        put_line(printer, "#pragma omp ordered");
        print_braced(printer, stmt->body);
        put_close(printer);
        break;
    case CONSTRUCT_SINGLE:
        print_single(printer, stmt);
        break;
    case CONSTRUCT_ATOMIC:
        print_atomic(printer, stmt);
        break;
    case CONSTRUCT_CRITICAL:
        put_line(printer, "#pragma omp critical(ferry_lock_$s)", construct->text);
        print_braced(printer, stmt->body);
        break;
    case CONSTRUCT_TASK:
        print_task(printer, stmt);
        break;
    case CONSTRUCT_TASK_WAIT:
        print_task_pragma(printer, "taskwait", construct);
        break;
    case CONSTRUCT_TASK_GROUP:
    case CONSTRUCT_ORDERED:
        put_line(printer, "#pragma omp $s", construct->kind == CONSTRUCT_ORDERED ? "ordered" : "taskgroup");
        print_braced(printer, stmt->body);
        break;
    case CONSTRUCT_WORKSHARE:
        put_line(printer, "#pragma omp for $s nowait",
                 construct->is_ordered ? "ordered schedule(static, 1)" : "schedule(guided)");
        print_stmt(printer, stmt->body);
        break;
    default:
        if (construct->cpu_versions && !(construct->cpu_versions >> printer->cpu_level & 1))
            break;
        if (construct->text)
            print_pragma(printer, construct->text, construct->operands);
        if (stmt->body)
            (stmt->body->kind == STMT_FOR ? print_stmt : print_braced)(printer, stmt->body);
    }
}
