/* cplusplus.c: runs the steps that dialects/cxx/cxx.h shows. clang reads the source once, for both its own code and the
 * plugin's tree, and again for CUDA's device code only if that can differ. The objects are then joined into one. */
#include "driver/cplusplus.h"

#include "c/diagnostic.h"
#include "c/lexer.h"
#include "check/check.h"
#include "dialects/branches/branches.h"
#include "dialects/cuda/cuda.h"
#include "dialects/cxx/cxx.h"
#include "directives/directives.h"
#include "driver/checker.h"
#include "driver/compile.h"
#include "driver/pragma_macros.h"
#include "translate.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uthash.h>

struct edited_file {
    const char *path;
    char *text;
};

struct cxx_job {
    struct job *job;
    string_list flags;  /* for each run of clang */
    const char *prefix; /* of the unit's symbols */
    const struct source *prelude;
    struct text host_code;
    host_binding_list bindings;
    string_list objects;
    bool has_device_view;
    LIST(struct edited_file) edited_files; /* that the device's view reads in place of the user's */
    token_list avoided;
};

/* The source as one side, host or device, sees it. */
struct view {
    bool is_device;
    const struct source *source;
    struct marked_unit marked;
    struct text tree, messages;
};

bool is_cplusplus(const struct input *source)
{
    const char *suffix = strrchr(source->path, '.');
    if (source->named_language)
        return word_listed("c++ c++-cpp-output", source->named_language);
    return suffix && word_listed(".cc .cpp .cxx .c++ .C", suffix);
}

static const char *plugin_path(void)
{
    return arena_format("%s/lib/ferry/clang_plugin.so", prefix());
}

static const char *clang_path(void)
{
    const char *named = getenv("FERRY_CLANG");
    return named && *named ? named : FERRY_CLANGXX;
}

bool has_clang(void)
{
    return *FERRY_CLANGXX && strcmp(clang_path(), "none") != 0 && access(plugin_path(), R_OK) == 0;
}

static bool starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

static string_list clang_command(const struct cxx_job *c)
{
    string_list command = {0};
    strings_add(&command, clang_path(), "-Qunused-arguments", "-Wno-unknown-warning-option", "-Wno-gnu-line-marker",
                "-Wno-ignored-optimization-argument", NULL);
    strings_extend(&command, c->flags);
    return command;
}

/* What g++ and nvcc accept with a warning at most. */
static void add_lenience(string_list *command)
{
    strings_add(command, "-Wno-c++11-narrowing", "-Wno-register", "-Wno-reserved-user-defined-literal",
                "-Wno-vla-cxx-extension", "-Wno-error=non-pod-varargs", "-Wno-parentheses-equality", "-Wno-self-assign",
                "-Wno-constant-logical-operand", "-Wno-tautological-compare", "-Wno-unused-value", "-Wno-pass-failed",
                "-Wno-unknown-cuda-version", "-Wno-missing-template-arg-list-after-template-kw",
                "-Wno-missing-field-initializers", "-Wno-missing-braces", "-Wno-c99-designator",
                "-Wno-writable-strings", "-Wno-unneeded-internal-declaration", NULL);
}

/* clang takes preprocessed CUDA for host code, so the device's text passes its preprocessor again. */
static void add_language(string_list *command, const struct cxx_job *c, const struct view *view, bool is_preprocessed)
{
    if (!c->job->options.cuda) {
        strings_add(command, "-x", is_preprocessed ? "c++-cpp-output" : "c++", NULL);
        return;
    }
    strings_add(command, view->is_device ? "--cuda-device-only" : "--cuda-host-only", "--cuda-gpu-arch=sm_70",
                "-nocudainc", "-nocudalib", "--cuda-path=/nonexistent", "-Xclang", "-target-sdk-version=12.0",
                "-Xclang", "-fcuda-allow-variadic-functions", "-x",
                is_preprocessed && !view->is_device ? "cuda-cpp-output" : "cuda", NULL);
}

static string_list source_command(const struct cxx_job *c, const struct view *view, const char *goal)
{
    struct job plain = *c->job;
    plain.common_flags = (string_list){0};
    string_list command = clang_command(c);
    add_lenience(&command);
    strings_add(&command, goal, NULL);
    add_source_flags(&command, &plain);
    if (!view->is_device)
        add_dependency_flags(&command, c->job);
    add_language(&command, c, view, false);
    strings_add(&command, c->job->source->path, NULL);
    return command;
}

static const char *temporary_with(const struct cxx_job *c, const char *suffix, const struct text *text)
{
    const char *path = temporary_path(path_with_suffix(c->job->source->path, true, suffix));
    if (text)
        write_file(path, text);
    return path;
}

static bool preprocess_view(const struct cxx_job *c, struct view *view)
{
    struct text listing = {0}, text = {0};
    struct options options = c->job->options;
    string_list command = source_command(c, view, "-E");
    strings_add(&command, "-dD", "-include", arena_format("%s/include/ferry-c/ferry_cxx.h", prefix()), NULL);
    LIST_EACH(file, c->edited_files) {
        struct text edited = {.data = file->text, .length = strlen(file->text)};
        strings_add(&command, "-Xclang", "-remap-file", "-Xclang",
                    arena_format("%s;%s", file->path, temporary_with(c, ".cu", &edited)), NULL);
    }
    options.host_is_clang = true;
    if (!finish_run(start_tool(command, &listing, &view->messages)) ||
        !expand_pragma_macros(text_string(&listing), &options, &text))
        return false;
    view->source = lex(c->job->source->path, text_string(&text), text.length);
    if (!view->is_device)
        view->source = watch_ignored_statuses(view->source, &options);
    return true;
}

static void read_back(const char *path, struct text *out)
{
    if (!read_file(path, out))
        fatal("cannot read what clang wrote: %s", strerror(errno));
}

static void add_plugin_argument(string_list *command, const char *argument)
{
    strings_add(command, "-Xclang", "-plugin-arg-ferry", "-Xclang", argument, NULL);
}

/* The place of the first error, from `FILE:LINE: error:` with or without a column. Its line is 0 if there is none. */
static struct obstacle first_error(const char *messages)
{
    const char *end = strstr(messages, ": error: "), *start = end;
    while (end && start > messages && start[-1] != '\n')
        start--;
    const char *colon = end ? strchr(start, ':') : NULL;
    return (struct obstacle){.file = colon ? arena_string(start, (size_t)(colon - start)) : "",
                             .line = colon ? (int)strtol(colon + 1, NULL, 10) : 0,
                             .function = ""};
}

/* clang's messages on the source itself show its lines and its macros. They serve if they start at the same error. */
static const char *explained(const struct cxx_job *c, const struct view *view, const char *messages)
{
    struct text original = {0};
    string_list command = source_command(c, view, "-fsyntax-only");
    run_tool(command, &original);
    int line = first_error(messages).line;
    return line && first_error(text_string(&original)).line == line ? text_string(&original) : messages;
}

static bool parse_view(struct cxx_job *c, struct view *view)
{
    int errors = error_count();
    view->marked = mark_directives(view->source, &c->job->options, c->has_device_view && !view->is_device);
    if (error_count() > errors)
        return false;
    const char *tree = temporary_with(c, ".tree", NULL), *code = temporary_with(c, ".ll", NULL);
    string_list command = clang_command(c);
    add_lenience(&command);
    strings_add(&command, arena_format("-fplugin=%s", plugin_path()), NULL);
    add_plugin_argument(&command, tree);
    add_plugin_argument(&command, c->prefix);
    LIST_EACH(marking, view->marked.markings)
        add_plugin_argument(&command, marking->selector);
    if (view->marked.has_host_openmp)
        strings_add(&command, "-fopenmp", NULL);
    if (c->has_device_view) /* What only device code uses looks unused to the host. */
        strings_add(&command, "-Wno-unused", "-Wno-unused-parameter", NULL);
    if (view->is_device)
        strings_add(&command, "-fsyntax-only", "-w", NULL);
    else
        strings_add(&command, "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", code, NULL);
    add_language(&command, c, view, true);
    strings_add(&command, temporary_with(c, ".ii", &view->marked.text), NULL);
    /* Columns and excerpts would be those of the preprocessed text. */
    strings_add(&command, "-fno-caret-diagnostics", "-fno-show-column", NULL);
    struct text messages = {0};
    bool succeeded = run_tool(command, &messages);
    if (view->is_device)
        view->messages = messages;
    else
        fputs(succeeded ? text_string(&messages) : explained(c, view, text_string(&messages)), stderr);
    if (!succeeded)
        return false;
    read_back(tree, &view->tree);
    if (!view->is_device)
        read_back(code, &c->host_code);
    return true;
}

/* A job for C that stands in for part of this source. */
static struct job c_job(const struct cxx_job *c)
{
    struct job job = *c->job;
    struct command *command = arena_copy(job.command, sizeof *command);
    command->preprocessor_flags = command->dependency_flags = (string_list){0};
    command->writes_dependencies = false;
    job.command = command;
    job.common_flags = (string_list){0};
    LIST_EACH(flag, c->job->common_flags)
        if (!starts_with(*flag, "-std") && !starts_with(*flag, "-pedantic") && !starts_with(*flag, "-ansi") &&
            !starts_with(*flag, "-W"))
            LIST_PUSH(job.common_flags, *flag);
    strings_add(&job.common_flags, "-w", "-fno-lto", NULL);
    job.options.from_cxx = true;
    return job;
}

static bool read_prelude(struct cxx_job *c)
{
    struct job job = c_job(c);
    job.source = NEW(struct input, .path = "/dev/null", .language = LANGUAGE_C);
    if (!preprocess(&job))
        return false;
    c->job->options.host_is_clang = job.options.host_is_clang;
    c->prelude = c->job->options.cuda
                     ? lex(c->job->source->path, text_string(&job.preprocessed), job.preprocessed.length)
                     : NULL;
    return true;
}

struct lowered {
    struct cxx_part part;
    const char *text;
};

static void lower_part(void *context)
{
    struct lowered *lowered = context;
    lowered->text = lower_cxx(&lowered->part);
}

static struct lowered part_of(const struct cxx_job *c, const struct view *view, bool is_kernels)
{
    return (struct lowered){.part = {.tree = &view->tree,
                                     .is_kernels = is_kernels,
                                     .marked = &view->marked,
                                     .prefix = c->prefix,
                                     .prelude = c->prelude,
                                     .host_code = text_string(&c->host_code)}};
}

static bool compile_part(struct cxx_job *c, const struct lowered *lowered)
{
    if (!lowered->text)
        return true;
    struct job job = c_job(c);
    job.source = NEW(struct input, .path = c->job->source->path, .language = LANGUAGE_PREPROCESSED_C);
    text_format(&job.preprocessed, "# 1 %s\n%s", text_quoted(job.source->path), lowered->text);
    if (job.options.dump_after && !strcmp(job.options.dump_after, "cxx")) {
        fputs(strstr(lowered->text, "# 1 \"" LOWERED_FILE), stderr);
        job.options.dump_after = NULL;
    }
    if (lowered->part.puns_types) {
        job.options.loose_aliasing = true;
        LIST_PUSH(job.common_flags, "-fno-strict-aliasing");
    }
    if (job.command->goal <= GOAL_OBJECT) {
        job.output = temporary_with(c, ".o", NULL);
        LIST_PUSH(c->objects, job.output);
    }
    return translate_and_compile(&job);
}

static struct edited_file *edited_file(struct cxx_job *c, const char *path)
{
    LIST_EACH(file, c->edited_files)
        if (!strcmp(file->path, path))
            return file;
    const char *text = read_source_file(path);
    LIST_PUSH(c->edited_files, (struct edited_file){path, arena_format("%s", text ? text : "")});
    return &c->edited_files.items[c->edited_files.count - 1];
}

/* Looks along the calls for a branch under __CUDA_ARCH__ that device code can do without. A function that lies in such
 * a branch as a whole need not be there, if nothing calls it. */
static bool avoid(struct cxx_job *c, const struct obstacle *obstacle, struct cxx_part *part)
{
    int found = hide_cuda_arch(edited_file(c, obstacle->file)->text, obstacle->line, obstacle->function_line);
    const char *place = arena_format("# %d %s\n@\n", obstacle->line, text_quoted(obstacle->file));
    if (found > 0)
        LIST_PUSH(c->avoided, lex("", place, strlen(place))->tokens);
    if (found > 0 || obstacle->call)
        return found > 0 || avoid(c, obstacle->call, part);
    LIST_EACH(symbol, part->unexported)
        found |= !strcmp(*symbol, obstacle->function);
    if (!found)
        LIST_PUSH(part->unexported, obstacle->function);
    return !found;
}

/* Kernels come from the device's view, where the source tests __CUDA_ARCH__. */
static bool lower_device_view(struct cxx_job *c, struct lowered *kernels)
{
    for (;;) {
        struct view *device = NEW(struct view, .is_device = true);
        struct lowered earlier = *kernels;
        bool is_read = preprocess_view(c, device) && parse_view(c, device), tries_again = false;
        *kernels = part_of(c, device, true);
        kernels->part.unexported = earlier.part.unexported;
        struct lowered trial = *kernels;
        struct obstacle error = first_error(text_string(&device->messages));
        if (!is_read)
            tries_again = error.line && avoid(c, &error, &kernels->part);
        else if (errors_of_trial(lower_part, &trial).count)
            LIST_EACH(obstacle, trial.part.obstacles)
                tries_again |= avoid(c, obstacle, &kernels->part);
        if (tries_again)
            continue;
        LIST_EACH(place, c->avoided)
            warning_at(*place,
                       "this cannot be built for a device, so device code takes the branch without __CUDA_ARCH__");
        fputs(text_string(&device->messages), stderr);
        if (is_read)
            lower_part(kernels);
        return is_read;
    }
}

static bool compile_parts(struct cxx_job *c, const struct lowered *parts, int count)
{
    enum goal goal = c->job->command->goal;
    for (int i = 0; i < count; i++)
        LIST_EACH(binding, parts[i].part.bindings)
            LIST_PUSH(c->bindings, *binding);
    struct text code = bind_host_code(text_string(&c->host_code), c->bindings);
    if (parts[1].text && parts[1].part.marked->is_managed)
        share_heap(&code);
    struct job host = *c->job;
    bool is_whole = !parts[0].text && !parts[1].text, succeeded = true;
    if (goal == GOAL_ASSEMBLY && !is_whole)
        fatal("'%s' is C++ with device code, which becomes an object but no single file of assembly",
              host.source->path);
    host.output = is_whole ? host.output : temporary_with(c, ".o", NULL);
    LIST_PUSH(c->objects, host.output);
    string_list command = clang_command(c);
    add_goal(&command, &host);
    strings_add(&command, "-Wno-pass-failed", "-x", "ir", temporary_with(c, ".ll", &code), NULL);
    struct host_run run = goal <= GOAL_ASSEMBLY ? start_tool(command, NULL, NULL) : (struct host_run){0};
    for (int i = 0; i < count; i++)
        succeeded &= compile_part(c, &parts[i]);
    if (goal > GOAL_ASSEMBLY)
        return succeeded;
    if (!finish_run(run) || !succeeded)
        return false;
    command = (string_list){0};
    strings_add(&command, "ld", "-r", "-o", c->job->output, NULL);
    strings_extend(&command, c->objects);
    return is_whole || run_tool(command, NULL);
}

static bool compile_view(struct cxx_job *c, struct view *host)
{
    struct job *job = c->job;
    unsigned first, second;
    HASH_FNV(host->source->text, host->source->length, first);
    HASH_JEN(host->source->text, host->source->length, second);
    c->prefix = arena_format("ferry_%08x%08x", first, second);
    job->options.no_contract |= forbids_contraction(host->source);
    fputs(text_string(&host->messages), stderr);
    int errors = error_count();
    struct lowered parts[2] = {0};
    const struct token *test = find_device_macros(host->source, job->options.cuda).first_test;
    c->has_device_view = job->options.cuda && test;
    if (test && !job->options.cuda)
        warning_at(test, "in C++, offloaded code takes the host's branches, and does not see __MIC__");
    if (!parse_view(c, host) || !read_prelude(c) || (c->has_device_view && !lower_device_view(c, &parts[0])))
        return false;
    if (job->options.cuda && !c->has_device_view) {
        parts[0] = part_of(c, host, true);
        lower_part(&parts[0]);
    }
    if (host->marked.has_directives) {
        parts[1] = part_of(c, host, false);
        lower_part(&parts[1]);
    }
    return error_count() == errors && compile_parts(c, parts, COUNT_OF(parts));
}

static bool only_declares(const struct token *pragma)
{
    return token_is(pragma + 1, "offload_attribute") ||
           (pragma[2].kind == TOKEN_WORD && word_listed("routine declare begin end requires", pragma[2].name->text));
}

/* The host compiler would drop directives without a word. Those that only mark a header's declarations may go. */
static bool compile_without_clang(struct job *job, const struct text *clangs_messages)
{
    string_list arguments = {0};
    struct text listing = {0}, messages = {0};
    strings_add(&arguments, "-E", NULL);
    add_source_flags(&arguments, job);
    strings_add(&arguments, "-x", "c++", job->source->path, NULL);
    if (!run_host_compiler(arguments, &listing, &messages))
        return compile_original(job, true);
    for (const struct token *token = lex(job->source->path, text_string(&listing), listing.length)->tokens;
         token->kind != TOKEN_END; token++) {
        if (token->kind != TOKEN_PRAGMA || token->file->is_system ||
            !(is_ferry_directive(token, &job->options) || token_is(token + 1, "xmp")) ||
            (only_declares(token) && strcmp(token->file->name, job->source->path) != 0))
            continue;
        if (clangs_messages->length)
            fputs(text_string(clangs_messages), stderr);
        else
            error_at(token, "directives in C++ need clang; install " CLANG_PACKAGES ", and build Ferry again");
        return false;
    }
    return compile_original(job, true);
}

static void choose_flags(struct cxx_job *c)
{
    struct options options = c->job->options;
    options.host_is_clang = true;
    LIST_EACH(flag, c->job->command->common_flags)
        if (!word_listed("-ansi -std=c++98 -std=c++03 -std=gnu++98 -std=c++0x", *flag) &&
            (!starts_with(*flag, "-std=") || strstr(*flag, "++")))
            LIST_PUSH(c->flags, *flag);
    if (options.cuda && !c->job->command->names_optimization && !options.checks_mappings)
        LIST_PUSH(c->flags, "-O2");
    strings_add(&c->flags, "-fno-lto", options.cuda ? "-fno-strict-aliasing" : NULL, "-fwrapv", NULL);
    add_checker_compiler_flags(&c->flags, &options);
}

bool compile_cplusplus(struct job *job)
{
    struct cxx_job c = {.job = job};
    struct view host = {0};
    choose_flags(&c);
    if (job->command->goal == GOAL_PREPROCESS) {
        string_list command = source_command(&c, &host, "-E");
        add_goal(&command, job);
        return job->options.cuda ? run_tool(command, NULL) : compile_original(job, true);
    }
    if (!job->options.cuda && !read_source_file(job->source->path))
        return compile_original(job, true);
    if (has_clang() && preprocess_view(&c, &host))
        return translation_needed(host.source, &job->options) || strstr(host.source->text, "target(mic)") ||
                       job->options.checks_mappings
                   ? compile_view(&c, &host)
                   : compile_original(job, true);
    if (!job->options.cuda)
        return compile_without_clang(job, &host.messages);
    fputs(text_string(&host.messages), stderr);
    return false;
}

static bool needs_clangs_openmp(const struct command *command)
{
    string_list inputs = command->link_flags;
    LIST_EACH(path, inputs) {
        struct text object = {0};
        const char *suffix = strrchr(*path, '.');
        if (suffix && word_listed(".o .a", suffix) && read_file(*path, &object) &&
            memmem(text_string(&object), object.length, "__kmpc_", strlen("__kmpc_")))
            return true;
    }
    return false;
}

/* clang's OpenMP library also serves gcc's code, if it comes first. A program must not run on two. */
void add_cplusplus_link_flags(string_list *arguments, const struct command *command)
{
    if (has_clang() && needs_clangs_openmp(command))
        strings_add(arguments, FERRY_CLANG_OPENMP, NULL);
    if (has_clang() || command->is_cplusplus)
        strings_add(arguments, "-Wl,--push-state,--as-needed", "-lstdc++", "-Wl,--pop-state", NULL);
}
