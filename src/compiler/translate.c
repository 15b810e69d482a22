/* translate.c: the pipeline. */
#include "translate.h"

#include "analysis/analysis.h"
#include "c/diagnostic.h"
#include "c/notes.h"
#include "c/parse.h"
#include "check/check.h"
#include "cpu/block/blocks.h"
#include "cpu/placement.h"
#include "cpu/teams.h"
#include "dialects/cilk/builtins.h"
#include "dialects/cilk/cilk.h"
#include "dialects/cuda/cuda.h"
#include "dialects/cxx/cxx.h"
#include "dialects/openmp/openmp.h"
#include "dialects/xcalable/xcalable.h"
#include "directives/directives.h"
#include "emit/emit.h"
#include "gpu/gpu.h"
#include "ir/verify.h"
#include "normalise/normalise.h"
#include "plan/plan.h"
#include "schedule/grids.h"
#include "schedule/schedule.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

static void place_variables(struct module *module)
{
    place_for_cpu(module);
    place_for_gpu(module);
}

typedef void form_pass(struct scheduler *scheduler);

/* A pass runs on the whole module, on each body of device code, or on each kernel's form for CPUs and its form for
 * GPUs. */
static const struct pass {
    const char *name;
    void (*run)(struct module *module);
    void (*on_body)(struct body *body);
    form_pass *cpu, *gpu;
    bool routines; /* their forms too */
} passes[] = {
    {"cxx", .run = locate_variables},                 /* those that a region of C++ has captured */
    {"grids", .run = lower_grids},                    /* hand-written kernels */
    {"grid-inline", .run = inline_into_grids},        /* their callees; then a copy for each kind of device */
    {"waits", .run = mark_waits},                     /* spin loops yield */
    {"lockstep", .run = keep_warps_in_step},          /* barriers around volatile stores */
    {"warp-lanes", .run = offer_warps_in_lanes},      /* shuffles and votes in registers */
    {"cuda-library", .run = expand_cuda_library},     /* atomics, shuffles and barriers */
    {"resumable", .run = make_threads_resumable},     /* threads that wait become coroutines */
    {"built-ins", .run = resolve_built_ins},          /* threadIdx and shared variables */
    {"routines", .run = find_routines},               /* what device code calls */
    {"orphans", .run = check_orphaned_loops},         /* loops that no device runs */
    {"offloaded", .run = find_offloaded_code},        /* what Intel's regions call */
    {"gpu-arithmetic", .run = follow_gpu_arithmetic}, /* where C leaves results undefined */
    {"usual-grids", .run = start_usual_versions},     /* a copy for the usual launches */
    {"shared", .run = redirect_shared_variables},     /* shared globals, through pointers */
    {"host-loops", .run = outline_host_loops},        /* the host's nests over aligned arrays */
    {"directions", .run = find_pointer_directions},   /* which pointers may be ends */
    {"inline", .run = inline_routines},               /* callees into their callers */

    {"jumps", .on_body = structure_jumps},                    /* forward gotos into branches */
    {"values", .on_body = substitute_forward},                /* indices and pointers written out, and simplified */
    {"counted", .on_body = canonise_loops},                   /* one form for every counted loop */
    {"aggregates", .on_body = replace_aggregates},            /* small arrays and structs into scalars */
    {"induction", .on_body = substitute_induction_variables}, /* walks into subscripts */

    {"stored", .run = list_stored_pointers},          /* those that sim can trap */
    {"loops", .run = settle_loops},                   /* scalars, reductions and proofs */
    {"unflatten", .on_body = unflatten_loops},        /* loops that divide their index */
    {"extents", .run = infer_extents},                /* of pointers without a clause */
    {"fusion", .run = fuse_loops},                    /* of neighbouring loops */
    {"split", .run = split_requests},                 /* serial code apart from parallel */
    {"plan", .run = plan_regions},                    /* regions into kernels */
    {"spread", .run = spread_loops},                  /* slices of spread loops */
    {"time-loops", .run = find_time_loops},           /* whose launches the host may put off */
    {"hoist", .on_body = hoist_invariant_loads},      /* invariant loads out of loops */
    {"additions", .run = lower_additions},            /* atomics whose results are unused */
    {"grid-entries", .run = hoist_grid_entries},      /* what depends only on the arguments */
    {"grid-nests", .run = nest_grids},                /* threads that never meet as a parallel loop */
    {"block-indices", .run = simplify_block_indices}, /* signed sums, warps, and threadIdx.x / 16 */
    {"grid-strides", .run = share_grid_strides},      /* all threads take each turn together */
    {"gpu-blocks", .run = schedule_grids_for_gpus},   /* a block as one fork */
    {"cpu-blocks", .run = schedule_blocks},           /* a block as loops over its threads */
    {"block-vectors", .run = vectorise_blocks},       /* those loops in vectors */
    {"teams", .run = find_exact_teams},               /* which kernels can tell their threads apart */
    {"forms", .run = start_forms},                    /* a copy for CPUs and one for GPUs */

    {"order", .cpu = keep_order, .gpu = keep_order},
    {"collapse", .cpu = collapse_nests, .gpu = collapse_nests},
    {"exact-reductions", .cpu = make_reductions_exact, .gpu = make_reductions_exact},
    {"tiles", .cpu = tile_for_cpu},
    {"cache", .gpu = stage_cached_sections},
    {"absorb", .gpu = absorb_inner_loops},
    {"lane-groups", .gpu = form_lane_groups},
    {"levels", .cpu = choose_levels, .gpu = choose_levels, .routines = true},
    {"variants", .gpu = find_variants},
    {"histograms", .gpu = privatise_histograms},
    {"gang-copies", .cpu = make_gang_copies, .gpu = make_gang_copies, .routines = true},
    {"tallies", .cpu = privatise_tallies},
    {"checker", .cpu = mark_for_checker, .routines = true},
    {"atomics", .gpu = select_atomics, .routines = true},
    {"schedule", .cpu = expand_for_cpu, .gpu = expand_for_gpu, .routines = true},
    {"thread-loops", .cpu = run_teams_as_loops, .routines = true},
    {"vectorise", .cpu = vectorise_form, .routines = true},

    {"launches", .run = describe_launches},  /* what the runtime must know */
    {"grid-forms", .run = join_grid_nests},  /* a grid's loop, or else its blocks */
    {"results", .run = mark_results},        /* scalars that only a finish touches */
    {"batches", .run = find_batches},        /* regions that need no wait of their own */
    {"placement", .run = place_variables},   /* in the memories of each device */
    {"barriers", .run = predicate_barriers}, /* control flow around those of a GPU */
};

bool translation_needed(const struct source *source, const struct options *options)
{
    for (const struct token *token = source->tokens; token->kind != TOKEN_END; token++)
        if (token->kind == TOKEN_PRAGMA ? is_ferry_directive(token, options)
                                        : is_cilk_keyword(token) || (!token->file->is_system && renamed_routine(token)))
            return true;
    return options->parse_all || options->cuda || options->managed || has_xcalable(source) ||
           uses_intel_builtins(source);
}

/* Sets this unit's static device functions and kernels apart from those of others. */
static const char *module_id(const struct source *source)
{
    unsigned first, second;
    HASH_FNV(source->text, source->length, first);
    HASH_JEN(source->text, source->length, second);
    return arena_format("%08x%04x", first, second & 0xffffU);
}

static bool mark_pass(const char *name, bool *marks)
{
    struct spelling spelling = {.wrong = name};
    for (int i = 0; i < COUNT_OF(passes); i++) {
        if (!strcmp(passes[i].name, name))
            return marks[i] = true;
        spelling_offer(&spelling, passes[i].name);
    }
    fprintf(stderr, "ferrycc: error: there is no pass '%s'%s\n", name, spelling_hint(&spelling));
    return false;
}

/* The dialects that add syntax to C are first rewritten into it. Null after errors. */
static const struct source *as_c_with_directives(const struct source *source, const struct options *options)
{
    int errors = error_count();
    source = watch_ignored_statuses(source, options);
    if (options->cuda && !(source = cuda_as_c(source)))
        return NULL;
    source = rewrite_cilk_keywords(rewrite_intel_builtins(source));
    source = options->openmp ? rewrite_openmp_syntax(source) : source;
    if (error_count() > errors)
        return NULL;
    return has_xcalable(source) ? expand_xcalable(source, options) : source;
}

static void report(struct flaw flaw, const struct module *module, const struct pass *pass)
{
    if (!flaw.what)
        return;
    error_at(flaw.at ? flaw.at : module->unit->source->tokens, "internal error after the pass '%s': %s", pass->name,
             flaw.what);
    abort();
}

static bool is_on_forms(const struct pass *pass)
{
    return pass->cpu || pass->gpu;
}

/* One form goes through these passes before the next starts, while it is in the cache. */
static void run_on_forms(struct module *module, const struct pass *first, const struct pass *last)
{
    int errors = error_count();
    LIST_EACH(form, module->forms)
        for (const struct pass *pass = first; pass <= last && error_count() == errors; pass++) {
            form_pass *run = (*form)->for_gpu ? pass->gpu : pass->cpu;
            if (!run || (!(*form)->kernel && !pass->routines))
                continue;
            run(*form);
            if (module->options->verifies_ir && error_count() == errors)
                report(verify_one_form((*form)->kernel, (*form)->root), module, pass);
        }
}

static void run_passes(struct module *module, const bool *is_dumped)
{
    int errors = error_count();
    for (int i = 0; i < COUNT_OF(passes) && error_count() == errors; i++) {
        const struct pass *first = &passes[i];
        while (is_on_forms(&passes[i]) && is_on_forms(&passes[i + 1]) && !is_dumped[i])
            i++;
        if (first->run)
            first->run(module);
        else if (first->on_body)
            for_each_body(module, first->on_body);
        else
            run_on_forms(module, first, &passes[i]);
        if (is_dumped[i]) {
            struct text dump = {0};
            text_format(&dump, "after %s:\n", passes[i].name);
            emit_ir(module, &dump);
            fputs(text_string(&dump), stderr);
        }
        if (module->options->verifies_ir && error_count() == errors)
            report(verify_module(module), module, &passes[i]);
    }
}

static bool translate_unit(const struct source *source, const struct options *options, struct text *out)
{
    bool is_dumped[COUNT_OF(passes)] = {false};
    char *names = options->dump_after ? arena_format("%s", options->dump_after) : NULL;
    for (const char *name; (name = strsep(&names, ","));)
        if (!mark_pass(name, is_dumped))
            return false;
    int errors = error_count();
    if (!(source = as_c_with_directives(source, options)))
        return false;
    struct module *module = read_module(source, options);
    module->id = module_id(source);
    if (error_count() == errors)
        run_passes(module, is_dumped);
    LIST_EACH(declaration, module->unit->declarations)
        if (options->parse_all && declaration->symbol->function)
            parse_function_body(module->unit, declaration->symbol->function);
    if (error_count() == errors)
        emit_module(module, out);
    return error_count() == errors;
}

bool translate(const struct source *source, const struct options *options, struct text *out)
{
    bool succeeded = translate_unit(source, options, out);
    print_notes();
    return succeeded;
}
