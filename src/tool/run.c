/* run.c: `ferry run` compiles into a temporary folder, removes that, and becomes the program. */
#include "commands.h"
#include "core/entry.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_SIGNAL_BASE = 128 };

static int find_compiler(char path[PATH_MAX])
{
    static const char name[] = "/ferrycc";
    ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - sizeof name);
    char *slash = length > 0 ? memrchr(path, '/', (size_t)length) : NULL;
    if (!slash)
        return complain(1, "cannot find the folder of this command: %s", strerror(errno));
    memcpy(slash, name, sizeof name);
    return 0;
}

static int spawn_and_wait(char **command, const sigset_t *mask)
{
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child = 0;
    int error = posix_spawn(&child, command[0], NULL, &attributes, command, environ);
    posix_spawnattr_destroy(&attributes);
    int status = 0;
    if (error || waitpid(child, &status, 0) < 0)
        return complain(1, "cannot run %s: %s", command[0], strerror(error ? error : errno));
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL_BASE + WTERMSIG(status);
}

static int compile(char **words, size_t count, char *output, const sigset_t *mask)
{
    char compiler[PATH_MAX];
    if (find_compiler(compiler) != 0)
        return 1;
    char **command = ferry_new((count + 5) * sizeof *command);
    command[0] = compiler;
    command[1] = "-O2";
    memcpy(command + 2, words, count * sizeof *command);
    command[count + 2] = "-o";
    command[count + 3] = output;
    int status = spawn_and_wait(command, mask);
    free(command);
    return status;
}

/* Leaves the program open in `program`, with no file behind. */
static int build(char **words, size_t count, const sigset_t *mask, int *program)
{
    const char *temporary = getenv("TMPDIR");
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/ferry-run-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    if (!mkdtemp(folder))
        return complain(1, "cannot create %s: %s", folder, strerror(errno));
    char output[PATH_MAX + sizeof "/program"];
    snprintf(output, sizeof output, "%s/program", folder);
    int status = compile(words, count, output, mask);
    if (status == 0 && (*program = open(output, O_RDONLY | O_CLOEXEC)) < 0)
        status = complain(1, "the compiler made no program");
    unlink(output);
    rmdir(folder);
    return status;
}

/* The first source names the program, as its argv[0]. */
static char *program_name(char **words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *suffix = strrchr(words[i], '.');
        if (words[i][0] != '-' && suffix && strcmp(suffix, ".c") == 0)
            return words[i];
    }
    return "program";
}

int command_run(char **words)
{
    size_t count = 0;
    while (words[count] && strcmp(words[count], "--") != 0)
        count++;
    if (count == 0)
        return complain(EXIT_USAGE, "'run' needs a file to compile");

    /* A signal takes effect here only once the folder is gone. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    int program = -1;
    int status = build(words, count, &before, &program);
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (status != 0)
        return status;

    char *no_arguments[] = {NULL, NULL};
    char **arguments = words[count] ? words + count : no_arguments;
    arguments[0] = program_name(words, count);
    fexecve(program, arguments, environ);
    return complain(1, "cannot run the program: %s", strerror(errno));
}
