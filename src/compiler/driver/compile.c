#include "driver/compile.h"

#include "c/diagnostic.h"
#include "c/lexer.h"
#include "dialects/branches/branches.h"
#include "driver/checker.h"
#include "driver/cplusplus.h"
#include "driver/mpi.h"
#include "driver/pragma_macros.h"
#include "translate.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *prefix(void)
{
    char path[PATH_MAX];
    if (!realpath("/proc/self/exe", path))
        fatal("cannot find where ferrycc is installed: %s", strerror(errno));
    return arena_format("%s", dirname(dirname(path)));
}

const char *path_with_suffix(const char *path, bool drops_folder, const char *suffix)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path, *dot = strrchr(name, '.');
    const char *start = drops_folder ? name : path;
    return arena_format("%.*s%s", (int)(dot ? (size_t)(dot - start) : strlen(start)), start, suffix);
}

void add_source_flags(string_list *arguments, const struct job *job)
{
    strings_add(arguments, "-D__FERRY__=1", "-isystem", arena_format("%s/include/ferry-c", prefix()), NULL);
    strings_add(arguments, "-D_XCALABLEMP=1", "-D__INTEL_OFFLOAD=1", NULL);
    if (job->options.cuda && !has_clang())
        strings_add(arguments, "-isystem", arena_format("%s/include/ferry-c/cuda-c", prefix()), NULL);
    if (is_cplusplus(job->source))
        strings_add(arguments, "-idirafter", arena_format("%s/include/ferry-c/cuda", prefix()), NULL);
    if (job->options.cuda)
        strings_add(arguments, "-D_GNU_SOURCE", "-isystem", arena_format("%s/include/ferry-c/cuda", prefix()),
                    "-include", arena_format("%s/include/ferry-c/cuda/ferry_cuda.h", prefix()), NULL);
    if (job->options.openacc)
        strings_add(arguments, "-D_OPENACC=202211", "-D_XCALABLEACC=1", NULL);
    if (job->options.openmp)
        strings_add(arguments, "-fopenmp", "-U_OPENMP", "-D_OPENMP=201811", NULL);
    strings_extend(arguments, job->command->preprocessor_flags);
    strings_extend(arguments, job->common_flags);
    add_mpi_source_flags(arguments, job->command, prefix());
    add_checker_preprocessor_flags(arguments, &job->options);
}

/* The host compiler would derive the file and the target from its own output, which is not always the user's. */
void add_dependency_flags(string_list *arguments, const struct job *job)
{
    const struct command *command = job->command;
    strings_extend(arguments, command->dependency_flags);
    if (!command->writes_dependencies)
        return;
    const char *file = command->dependency_file, *source = job->source->path;
    if (!file) {
        file = path_with_suffix(command->output ? command->output : source, !command->output, ".d");
        strings_add(arguments, "-MF", file, NULL);
    }
    output_begin(file);
    if (!command->names_dependency_target && command->output && command->goal != GOAL_PREPROCESS)
        strings_add(arguments, "-MQ", command->output, NULL);
}

static void add_input(string_list *arguments, const struct input *source)
{
    const char *language = source->language == LANGUAGE_C ? "c" : source->named_language;
    if (language)
        strings_add(arguments, "-x", language, NULL);
    strings_add(arguments, source->path, NULL);
}

void add_goal(string_list *arguments, const struct job *job)
{
    static const char *const flags[] = {[GOAL_LINK] = "-c",
                                        [GOAL_OBJECT] = "-c",
                                        [GOAL_ASSEMBLY] = "-S",
                                        [GOAL_SYNTAX] = "-fsyntax-only",
                                        [GOAL_PREPROCESS] = "-E"};
    enum goal goal = job->command->goal;
    strings_add(arguments, flags[goal], NULL);
    if (goal <= GOAL_OBJECT)
        strings_extend(arguments, job->command->assembler_flags);
    if (goal == GOAL_PREPROCESS)
        strings_extend(arguments, job->command->listing_flags);
    if (job->output)
        strings_add(arguments, "-o", job->output, NULL);
}

static string_list original_arguments(const struct job *job, bool with_dependencies)
{
    string_list arguments = {0};
    add_source_flags(&arguments, job);
    if (with_dependencies)
        add_dependency_flags(&arguments, job);
    add_goal(&arguments, job);
    add_input(&arguments, job->source);
    return arguments;
}

bool compile_original(const struct job *job, bool with_dependencies)
{
    if (job->is_precompiled)
        fputs(text_string(&job->early_messages), stderr);
    return job->is_precompiled || run_host_compiler(original_arguments(job, with_dependencies), NULL, NULL);
}

/* The first line marker names the unit in the debug information. */
static const char *write_preprocessed(const struct job *job, const struct text *text)
{
    struct text file = {0};
    struct line_marker marker;
    if (!text->length || text->data[0] != '#' || !scan_line_marker(text->data + 1, &marker))
        text_format(&file, "# 1 %s\n", text_quoted(job->source->path));
    text_append(&file, text_string(text), text->length);
    const char *path = temporary_path(path_with_suffix(job->source->path, true, ".i"));
    write_file(path, &file);
    return path;
}

static bool asks_for_c89(string_list flags)
{
    bool asks = false;
    LIST_EACH(flag, flags)
        if (!strncmp(*flag, "-std=", strlen("-std=")) || !strcmp(*flag, "-ansi"))
            asks = !strcmp(*flag, "-ansi") || strstr(*flag, "89") || strstr(*flag, "90") || strstr(*flag, "199409");
    return asks;
}

static bool compile_text(const struct job *job, const struct text *text, bool is_translated)
{
    string_list arguments = {0};
    if (is_translated || job->options.openmp)
        strings_add(&arguments, "-fopenmp", NULL);
    if (is_translated && !job->options.host_is_clang && job->options.optimization >= 2)
        strings_add(&arguments, "-ftree-vectorize", "-fvect-cost-model=dynamic", "-falign-loops=32", NULL);
    strings_extend(&arguments, job->common_flags);
    /* Generated loops declare their indices. */
    if (is_translated && asks_for_c89(job->common_flags))
        strings_add(&arguments, "-std=gnu99", "-fgnu89-inline", "-Wno-implicit-int",
                    "-Wno-implicit-function-declaration", NULL);
    /* The comments that excuse a fall-through are gone. */
    if (!job->options.host_is_clang)
        strings_add(&arguments, "-Wno-implicit-fallthrough", NULL);
    /* clang holds these warnings back in macros, which it can no longer see. */
    if (job->options.host_is_clang)
        strings_add(&arguments, "-Qunused-arguments", "-Wno-unknown-warning-option", "-Wno-gnu-line-marker",
                    "-Wno-parentheses-equality", "-Wno-self-assign", "-Wno-constant-logical-operand",
                    "-Wno-tautological-compare", "-Wno-unused-value", "-Wno-pass-failed", NULL);
    add_checker_compiler_flags(&arguments, &job->options);
    add_goal(&arguments, job);
    strings_add(&arguments, "-x", "cpp-output", write_preprocessed(job, text), NULL);
    return run_host_compiler(arguments, NULL, NULL);
}

static void release_warnings(struct job *job)
{
    fputs(text_string(&job->warnings), stderr);
    job->warnings = (struct text){0};
}

/* A preprocessed source is read as it is; the preprocessor then runs on nothing, to show which compiler it is. */
bool preprocess(struct job *job)
{
    static const struct input nothing = {.path = "/dev/null", .language = LANGUAGE_C};
    bool is_raw = job->source->language == LANGUAGE_C;
    string_list arguments = {0};
    struct text listing = {0};
    strings_add(&arguments, "-E", "-dD", NULL);
    if (is_raw) {
        add_source_flags(&arguments, job);
        add_dependency_flags(&arguments, job);
    }
    add_input(&arguments, is_raw ? job->source : &nothing);
    if (!run_host_compiler(arguments, &listing, &job->warnings)) {
        release_warnings(job);
        return false;
    }
    job->options.host_is_clang = strstr(text_string(&listing), "\n#define __clang__ ");
    if (!is_raw) {
        listing = (struct text){0};
        if (!read_file(job->source->path, &listing))
            fatal("cannot read '%s': %s", job->source->path, strerror(errno));
    }
    return expand_pragma_macros(text_string(&listing), &job->options, &job->preprocessed);
}

/* Standard input and pipes can be read only once, and a preprocessed source may have lost OpenMP's pragmas here. */
static bool can_compile_original(const struct job *job)
{
    struct stat status;
    return job->source->language == LANGUAGE_C && !job->options.cuda && !job->options.checks_mappings &&
           strcmp(job->source->path, "-") != 0 && stat(job->source->path, &status) == 0 && !S_ISFIFO(status.st_mode) &&
           !S_ISSOCK(status.st_mode);
}

/* On a small file, preprocessing takes nearly as long as compiling, so one that shows no sign of Ferry does both at
 * once. A wrong guess costs time only: the object is then made again. */
static bool is_worth_precompiling(const struct job *job)
{
    enum { SMALL_FILE_BYTES = 50000 };
    struct stat status;
    if (job->command->goal > GOAL_OBJECT || !can_compile_original(job) || strcmp(job->output, "-") == 0 ||
        (stat(job->output, &status) == 0 && !S_ISREG(status.st_mode)))
        return false;
    string_list flags = job->command->preprocessor_flags;
    LIST_EACH(flag, flags)
        if (strstr(*flag, "-M")) /* as in -Wp,-MD,FILE: both runs would write that file */
            return false;
    const char *text = read_source_file(job->source->path);
    return text && strlen(text) < SMALL_FILE_BYTES && !strcasestr(text, "pragma");
}

/* If stderr is a terminal, a run with messages is repeated, so that the host compiler can colour them. */
static bool preprocess_while_compiling(struct job *job)
{
    struct text output = {0};
    struct host_run run = start_host_compiler(original_arguments(job, false), &output, &job->early_messages);
    bool succeeded = preprocess(job);
    job->is_precompiled = finish_run(run) && !output.length && !(job->early_messages.length && isatty(STDERR_FILENO));
    return succeeded;
}

/* -E prints what the host compiler would, except that Ferry's pragmas are expanded, so that the result compiles. */
static bool print_preprocessed(struct job *job)
{
    if (can_compile_original(job) && !strstr(text_string(&job->preprocessed), "#pragma "))
        return compile_original(job, false);
    release_warnings(job);
    write_file(job->output, &job->preprocessed);
    return true;
}

/* Preprocesses the source again, as device code sees it, if that can differ. */
static const struct source *with_device_branches(const struct job *job, const struct source *host)
{
    struct device_macros macros = find_device_macros(host, job->options.cuda);
    if (!macros.first_test || job->source->language != LANGUAGE_C)
        return host;
    string_list arguments = {0};
    struct text listing = {0}, messages = {0}, device = {0};
    strings_add(&arguments, "-E", "-dD", NULL);
    for (const char *const *definition = macros.definitions; *definition; definition++)
        strings_add(&arguments, "-D", *definition, NULL);
    add_source_flags(&arguments, job);
    strings_add(&arguments, "-idirafter", arena_format("%s/include/ferry-c/mic", prefix()), NULL);
    add_input(&arguments, job->source);
    if (run_host_compiler(arguments, &listing, &messages) &&
        expand_pragma_macros(text_string(&listing), &job->options, &device))
        return merge_device_branches(host, lex(host->path, text_string(&device), device.length), job->options.cuda);
    warning_at(macros.first_test, "device code takes the host's branches, because this fails with %s:\n%s",
               macros.definitions[0], text_string(&messages));
    return host;
}

/* Contraction is only ever a permission, so one pragma against it serves all of the file's device code. */
bool forbids_contraction(const struct source *source)
{
    static const char *const pragmas[][5] = {
        {"STDC", "FP_CONTRACT", "OFF"}, {"clang", "fp", "contract", "(", "off"}, {"fp_contract", "(", "off"}};
    for (const struct token *token = source->tokens; token->kind != TOKEN_END; token++)
        for (int i = 0; token->kind == TOKEN_PRAGMA && i < COUNT_OF(pragmas); i++) {
            int words = 0;
            while (words < COUNT_OF(pragmas[i]) && pragmas[i][words] && token_is(token + 1 + words, pragmas[i][words]))
                words++;
            if (words == COUNT_OF(pragmas[i]) || !pragmas[i][words])
                return true;
        }
    return false;
}

bool translate_and_compile(struct job *job)
{
    const struct command *command = job->command;
    const struct source *source = lex(job->source->path, text_string(&job->preprocessed), job->preprocessed.length);
    bool is_forced = command->goal == GOAL_EMIT || job->options.parse_all || job->options.dump_after;
    bool is_needed = translation_needed(source, &job->options);
    struct text translated = {0};
    if (is_needed && !job->options.from_cxx)
        source = with_device_branches(job, source);
    job->options.no_contract |= forbids_contraction(source);
    if (is_needed && command->foreign_abi_flag)
        fatal("'%s' is not supported for '%s', which has directives: it changes the types that devices share",
              command->foreign_abi_flag, job->source->path);
    if ((is_needed || is_forced) && !translate(source, &job->options, &translated)) {
        release_warnings(job);
        return false;
    }
    if (!is_needed && command->goal != GOAL_EMIT && can_compile_original(job))
        return compile_original(job, false);
    release_warnings(job);
    if (command->goal != GOAL_EMIT)
        return compile_text(job, is_needed ? &translated : &job->preprocessed, is_needed);
    write_file(job->output, &translated);
    return true;
}

/* nvcc always optimises kernels, and its users name a standard of C++. They also move data of any type through such
 * types as int4. */
static void adapt_to_cuda(struct job *job)
{
    job->options.cuda = true;
    job->options.loose_aliasing = true;
    job->common_flags = (string_list){0};
    LIST_PUSH(job->common_flags, "-fno-strict-aliasing");
    LIST_EACH(flag, job->command->common_flags)
        if (!strstr(*flag, "-std=c++") && !strstr(*flag, "-std=gnu++"))
            LIST_PUSH(job->common_flags, *flag);
    if (!job->command->names_optimization && !job->options.checks_mappings) {
        job->options.optimization = 2;
        LIST_PUSH(job->common_flags, "-O2");
    }
}

bool compile_source(const struct command *command, const struct input *source, const char *output)
{
    struct job job = {.command = command,
                      .source = source,
                      .output = output,
                      .options = command->options,
                      .common_flags = command->common_flags};
    if (source->is_cuda)
        adapt_to_cuda(&job);
    bool only_preprocesses = command->goal == GOAL_PREPROCESS;
    if (is_cplusplus(source) || (source->is_cuda && has_clang()))
        return compile_cplusplus(&job);
    if (source->language == LANGUAGE_OTHER && command->goal == GOAL_EMIT)
        fatal("--emit needs a C source, and '%s' is not one", source->path);
    if (source->language == LANGUAGE_OTHER || (only_preprocesses && command->listing_flags.count))
        return compile_original(&job, true);
    if (!(is_worth_precompiling(&job) ? preprocess_while_compiling(&job) : preprocess(&job)))
        return false;
    return only_preprocesses ? print_preprocessed(&job) : translate_and_compile(&job);
}

bool link_program(const struct command *command)
{
    string_list arguments = {0};
    strings_extend(&arguments, command->common_flags);
    strings_extend(&arguments, command->link_flags);
    if (command->output)
        strings_add(&arguments, "-o", command->output, NULL);
    if (!command->omits_libraries) {
        const char *folder = arena_format("%s/lib", prefix());
#ifdef FERRY_SANITIZERS /* the runtime was built with them */
        strings_add(&arguments, FERRY_SANITIZERS, NULL);
#endif
        add_checker_linker_flags(&arguments, command, folder);
        add_mpi_link_flags(&arguments, command, prefix());
        add_cplusplus_link_flags(&arguments, command);
        strings_add(&arguments, "-L", folder, "-Xlinker", "-rpath", "-Xlinker", folder, "-lferry", "-lm", "-fopenmp",
                    NULL);
    }
    return run_host_compiler(arguments, NULL, NULL);
}
