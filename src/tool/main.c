/* main.c: the `ferry` command. */
#include "commands.h"

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const struct command {
    const char *name, *arguments, *help;
    int (*run)(char **words);
} commands[] = {
    {"run", " [-n RANKS] [FLAG...] FILE... [-- ARG...]",
     "Compile with ferrycc -O2 and the flags, unless FILE is a program, then run; with -n, on that many MPI ranks",
     command_run},
    {"cuda", " [COMMAND...]",
     "Run a build, such as make or cmake, with Ferry as its CUDA toolkit; or print that toolkit's folder",
     command_cuda},
    {"devices", "", "List the devices that were found, and why any is unusable", command_devices},
    {"config", "", "List the settings and their values", command_config},
    {"cache", " [clear]", "Show or remove the compiled kernels", command_cache},
};
enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

int complain(int status, const char *format, ...)
{
    fputs("ferry: error: ", stderr);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return status;
}

int find_beside(const char *name, char path[PATH_MAX])
{
    ssize_t length = readlink("/proc/self/exe", path, PATH_MAX);
    char *slash = length > 0 ? memrchr(path, '/', (size_t)length) : NULL;
    if (!slash)
        return complain(1, "cannot find the folder of this command: %s", strerror(errno));
    snprintf(slash, (size_t)(path + PATH_MAX - slash), "/%s", name);
    return 0;
}

static int print_usage(FILE *file, int status)
{
    fputs("Usage: ferry COMMAND\n\n", file);
    for (int i = 0; i < COMMAND_COUNT; i++)
        fprintf(file, "  %s%s\n      %s\n", commands[i].name, commands[i].arguments, commands[i].help);
    fputs("  --help, --version\n", file);
    return status;
}

static bool asks_for_help(const char *word)
{
    return word && (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return print_usage(stderr, EXIT_USAGE);
    if (asks_for_help(argv[1]) || asks_for_help(argv[2]))
        return print_usage(stdout, 0);
    if (strcmp(argv[1], "--version") == 0)
        return puts("ferry " FERRY_VERSION) < 0;
    for (int i = 0; i < COMMAND_COUNT; i++) {
        if (strcmp(argv[1], commands[i].name) != 0)
            continue;
        if (argc > 2 && !*commands[i].arguments)
            return complain(EXIT_USAGE, "'%s' takes no arguments", argv[1]);
        return commands[i].run(argv + 2);
    }
    return complain(EXIT_USAGE, "unknown command '%s'; see 'ferry --help'", argv[1]);
}
