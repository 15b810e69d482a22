/* translate.c: the pipeline. */
#include "translate.h"

#include "analysis/analysis.h"
#include "c/diagnostic.h"
#include "c/parse.h"
#include "dialects/cilk/cilk.h"
#include "dialects/cuda/cuda.h"
#include "dialects/xcalable/xcalable.h"
#include "directives/directives.h"
#include "emit/emit.h"
#include "ir/verify.h"
#include "normalise/normalise.h"
#include "schedule/schedule.h"
#include "schedule/split.h"
#include "spread/spread.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

static const struct pass {
    const char *name;
    void (*run)(struct module *module);
} passes[] = {
    {"grids", lower_grids},                /* hand-written kernels */
    {"routines", find_routines},           /* what device code calls */
    {"shared", redirect_shared_variables}, /* shared globals, through pointers */
    {"pointers", classify_pointers},       /* which may be ends, and which are stored */
    {"inline", inline_routines},           /* callees into their callers */
    {"loops", settle_loops},               /* scalars, reductions and proofs */
    {"extents", infer_extents},            /* of pointers without a clause */
    {"fusion", fuse_loops},                /* of neighbouring loops */
    {"split", split_requests},             /* serial code apart from parallel */
    {"plan", plan_regions},                /* regions into kernels */
    {"spread", spread_loops},              /* slices of spread loops */
    {"schedule", schedule_kernels},        /* a form for CPUs and one for GPUs */
};

bool translation_needed(const struct source *source, const struct options *options)
{
    for (const struct token *token = source->tokens; token->kind != TOKEN_END; token++)
        if (token->kind == TOKEN_PRAGMA ? is_ferry_directive(token, options)
                                        : is_cilk_keyword(token) || (!token->file->is_system && renamed_routine(token)))
            return true;
    return options->parse_all || options->cuda || options->managed || has_xcalable(source);
}

/* Sets this unit's static device functions and kernels apart from those of others. */
static const char *module_id(const struct source *source)
{
    unsigned first, second;
    HASH_FNV(source->text, source->length, first);
    HASH_JEN(source->text, source->length, second);
    return arena_format("%08x%04x", first, second & 0xffffU);
}

static bool is_pass(const char *name)
{
    struct spelling spelling = {.wrong = name};
    for (int i = 0; i < COUNT_OF(passes); i++) {
        if (!strcmp(passes[i].name, name))
            return true;
        spelling_offer(&spelling, passes[i].name);
    }
    fprintf(stderr, "ferrycc: error: there is no pass '%s'%s\n", name, spelling_hint(&spelling));
    return false;
}

/* The dialects that add syntax to C are first rewritten into it. Null after errors. */
static const struct source *as_c_with_directives(const struct source *source, const struct options *options)
{
    int errors = error_count();
    if (options->cuda && !(source = cuda_as_c(source)))
        return NULL;
    source = rewrite_cilk_keywords(source);
    if (error_count() > errors)
        return NULL;
    return has_xcalable(source) ? expand_xcalable(source, options) : source;
}

static void verify(const struct module *module, const char *pass)
{
    struct flaw flaw = verify_module(module);
    if (!flaw.what)
        return;
    error_at(flaw.at ? flaw.at : module->unit->source->tokens, "internal error after the pass '%s': %s", pass,
             flaw.what);
    abort();
}

bool translate(const struct source *source, const struct options *options, struct text *out)
{
    if (options->dump_after && !is_pass(options->dump_after))
        return false;
    int errors = error_count();
    if (!(source = as_c_with_directives(source, options)))
        return false;
    struct module *module = read_module(source, options);
    module->id = module_id(source);
    for (int i = 0; i < COUNT_OF(passes) && error_count() == errors; i++) {
        passes[i].run(module);
        if (options->dump_after && !strcmp(options->dump_after, passes[i].name)) {
            struct text dump = {0};
            emit_ir(module, &dump);
            fputs(text_string(&dump), stderr);
        }
        if (options->verifies_ir && error_count() == errors)
            verify(module, passes[i].name);
    }
    LIST_EACH(declaration, module->unit->declarations)
        if (options->parse_all && declaration->symbol->function)
            parse_function_body(module->unit, declaration->symbol->function);
    if (error_count() == errors)
        emit_module(module, out);
    return error_count() == errors;
}
