/* main.c: ferrycc, which stands in for cc. */
#include "driver/compile.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char help[] =
    "Usage: ferrycc [flags] FILE...\n"
    "Compiles C with OpenACC, OpenMP target, XcalableMP or Intel's offload extensions, and CUDA.\n"
    "It takes C++ too. Called as ferryc++, it reads every source as C++.\n"
    "Flags that are not listed go to the host compiler.\n"
    "\n"
    "  -c, -S, -E, -o FILE, -shared   as for cc\n"
    "  -fopenacc, -acc                turn on OpenACC; with neither standard named, both are on\n"
    "  -fopenmp, -mp                  turn on OpenMP\n"
    "  -ta=multicore                  run regions on the host unless FERRY_DEVICES says otherwise\n"
    "  -Minfo                         say how each region and loop is run, and what is copied\n"
    "  -Msafeptr                      assume that distinct pointers do not overlap\n"
    "  -fmanaged                      make the heap shared memory, so that regions need no data clauses\n"
    "  -fsanitize=offload             build with the checker for missing transfers and conflicting iterations\n"
    "  --offload-arch=sm_90           embed finished CUDA kernels, so that running needs only the driver\n"
    "  --emit=c|cuda|opencl|ir        print that form of the program\n"
    "  --dump-after=PASS              print the IR after a pass\n"
    "  --verify-ir                    check the IR after each pass\n"
    "  --parse-all                    parse every function body, needed or not\n"
    "  --help=flags                   list the flags of nvc, icc, nvcc and clang that are understood\n"
    "  --help, --version\n"
    "  @FILE                          read more arguments from FILE\n"
    "\n"
    "FERRY_CC names the host compiler, gcc or clang; the default is cc.\n";

/* A host compiler that is ferrycc again, as when cc is a link to it, would start processes without end. */
static void refuse_recursion(void)
{
    static const char marker[] = "FERRYCC_IS_RUNNING";
    if (getenv(marker))
        fatal("the host compiler is ferrycc itself; set FERRY_CC to gcc or clang");
    setenv(marker, "1", 1);
}

static void check_output(const struct command *command)
{
    if (command->output && command->goal != GOAL_LINK && command->goal != GOAL_SYNTAX && command->sources.count > 1)
        fatal("-o names one file, but there are %d sources", command->sources.count);
    struct stat output, input;
    if (!command->output || stat(command->output, &output) != 0 || !S_ISREG(output.st_mode))
        return;
    string_list paths = command->link_flags;
    LIST_EACH(path, paths)
        if (stat(*path, &input) == 0 && input.st_dev == output.st_dev && input.st_ino == output.st_ino)
            fatal("'%s' is both an input and the output", *path);
}

static void refuse_static_link(const struct command *command)
{
    if (command->goal != GOAL_LINK || command->omits_libraries)
        return;
    LIST_EACH(flag, command->link_flags)
        if (!strcmp(*flag, "-static") || !strcmp(*flag, "-static-pie"))
            fatal("'%s' cannot work: Ferry's runtime loads the GPUs' drivers when the program runs, so it is a shared "
                  "library. Copy libferry.so with the program instead",
                  *flag);
}

static const char *source_output(const struct command *command, const struct input *source)
{
    if (command->goal == GOAL_LINK)
        return temporary_path(path_with_suffix(source->path, true, ".o"));
    if (command->goal == GOAL_SYNTAX)
        return NULL;
    /* The host compiler names the outputs of the sources that it alone reads. */
    if (command->output || command->goal > GOAL_ASSEMBLY || source->language == LANGUAGE_OTHER)
        return command->output;
    return path_with_suffix(source->path, true, command->goal == GOAL_OBJECT ? ".o" : ".s");
}

/* Like cc, it goes on to the other sources after one has failed. */
static bool compile_sources(struct command *command)
{
    bool all_succeeded = true;
    LIST_EACH(source, command->sources) {
        const char *output = source_output(command, source);
        if (command->goal == GOAL_LINK)
            command->link_flags.items[source->link_position] = output;
        output_begin(output);
        struct arena_block *mark = arena_mark();
        if (compile_source(command, source, output)) {
            outputs_keep();
        } else {
            outputs_discard();
            all_succeeded = false;
        }
        arena_release(mark);
    }
    return all_succeeded;
}

static bool build(struct command *command)
{
    check_output(command);
    refuse_static_link(command);
    bool succeeded = compile_sources(command);
    if (command->goal != GOAL_LINK)
        return succeeded;
    output_begin(command->output ? command->output : "a.out");
    if (!succeeded || !link_program(command))
        return false;
    outputs_keep();
    return true;
}

int main(int argc, char **argv)
{
    refuse_recursion();
    cleanup_install();
    struct command command = parse_command(argc, argv);
    if (command.goal == GOAL_HELP)
        return fputs(help, stdout) < 0;
    if (command.goal == GOAL_VERSION) {
        printf("ferrycc %s\n", FERRY_VERSION);
        fflush(stdout);
        strings_add(&command.common_flags, "--version", NULL);
    } else if (command.sources.count || (command.linker_inputs && command.goal == GOAL_LINK)) {
        return !build(&command);
    } else if (command.has_answered) {
        return 0;
    } else if (command.goal == GOAL_EMIT) {
        fatal("--emit needs a source whose name ends in .c, .cu or .i");
    } else if (!command.common_flags.count && !command.link_flags.count) {
        fatal("no input files");
    }
    /* What is left is a question for the host compiler, such as -dumpversion. */
    if (command.goal != GOAL_LINK)
        strings_add(&command.common_flags, "-c", NULL);
    strings_extend(&command.common_flags, command.link_flags);
    return !run_host_compiler(command.common_flags, NULL, NULL);
}
