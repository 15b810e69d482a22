/* run.c: `ferry run` compiles into a temporary folder, removes that, and becomes the program or MPI's launcher.
 * A program that is already built is run as it is. */
#include "base/entry.h"
#include "base/settings.h"
#include "commands.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_SIGNAL_BASE = 128 };

/* The one that belongs to the MPI that ferrycc links. */
static int find_launcher(char path[PATH_MAX])
{
    const char *mpi = ferry_setting_value(FERRY_SETTING_MPI);
    char note[PATH_MAX];
    snprintf(note, sizeof note, "../lib/ferry/%s/launcher", mpi ? mpi : "mpi");
    if (find_beside(note, path) != 0)
        return 1;
    FILE *file = fopen(path, "re");
    bool is_read = file && fgets(path, PATH_MAX, file);
    if (file)
        fclose(file);
    path[strcspn(path, "\n")] = '\0';
    return is_read ? 0 : complain(1, "-n needs %s, and this Ferry was built without it", mpi ? mpi : "MPI");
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
    if (find_beside("ferrycc", compiler) != 0)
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
        if (words[i][0] != '-' && suffix && (strcmp(suffix, ".c") == 0 || strcmp(suffix, ".cu") == 0))
            return words[i];
    }
    return "program";
}

/* The ranks find the program through the launcher's own open file, so they must all be on this machine. */
static int launch(char *launcher, char *ranks, int program, char **arguments)
{
    static const char *const open_mpi_defaults[][2] = {
        {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
        {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
        {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
        {"OMPI_MCA_hwloc_base_binding_policy", "none"}, /* the ranks share out all the cores by themselves */
    };
    for (size_t i = 0; i < sizeof open_mpi_defaults / sizeof *open_mpi_defaults; i++)
        setenv(open_mpi_defaults[i][0], open_mpi_defaults[i][1], false);
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)getpid(), program);
    fcntl(program, F_SETFD, 0);

    char *first[] = {launcher, "-n", ranks, "-host", "localhost", path};
    size_t count = 0;
    while (arguments[count])
        count++;
    char **command = ferry_new(sizeof first + (count + 1) * sizeof *command);
    memcpy(mempcpy(command, first, sizeof first), arguments, count * sizeof *command);
    execv(launcher, command);
    free(command);
    return complain(1, "cannot run %s: %s", launcher, strerror(errno));
}

static bool is_count(const char *word)
{
    enum { MOST_DIGITS = 6 };
    return word && *word > '0' && strlen(word) <= MOST_DIGITS && !word[strspn(word, "0123456789")];
}

/* The open file if it is a linked program, else -1. A shared library differs from one only by its name. */
static int open_program(const char *path)
{
    if (access(path, X_OK) != 0 || fnmatch("*.so", path, 0) == 0 || fnmatch("*.so.[0-9]*", path, 0) == 0)
        return -1;
    Elf64_Ehdr header;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 || (pread(file, &header, sizeof header, 0) == sizeof header &&
                     memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_type != ET_REL))
        return file;
    close(file);
    return -1;
}

static bool is_listed(const char *word, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, word, 0) != 0)
        patterns++;
    return *patterns;
}

/* How many words are the compiler's. The program's start after "--", or at a word that is no flag and no input. */
static size_t count_compiler_words(char **words)
{
    static const char *const inputs[] = {"-*", "@*", "*.[cCisSoa]", "*.c[cu]", "*.c[px+][px+]", "*.so", "*.so.*", NULL};
    static const char *const takes_value[] = {"-[IDULlxz]", "-i[a-z]*", "-X*",     "-M[FTQ]", "-arch",
                                              "-gencode",   "-ccbin",   "--param", NULL};
    size_t count = 0;
    while (words[count] && strcmp(words[count], "--") != 0 &&
           (!count || is_listed(words[count], inputs) || is_listed(words[count - 1], takes_value) ||
            (count > 1 && strcmp(words[count - 2], "-x") == 0)))
        count++;
    return count;
}

/* Removes "-n RANKS" from the first `count` words, and returns RANKS; or null. */
static char *take_ranks(char **words, size_t count)
{
    for (size_t i = 0; i < count && words[i]; i++) {
        if (strcmp(words[i], "-n") != 0)
            continue;
        char *ranks = words[i + 1] ? words[i + 1] : "";
        for (size_t after = i + 1 + (words[i + 1] != NULL); (words[i++] = words[after++]);)
            ;
        return ranks;
    }
    return NULL;
}

/* `arguments` starts with the program's name. */
static int start(char *launcher, char *ranks, int program, char **arguments)
{
    if (ranks)
        return launch(launcher, ranks, program, arguments + 1);
    fexecve(program, arguments, environ);
    return complain(1, "cannot run %s: %s", arguments[0], strerror(errno));
}

int command_run(char **words)
{
    char launcher[PATH_MAX];
    int program = *words ? open_program(*words) : -1;
    char *ranks = program < 0 ? take_ranks(words, count_compiler_words(words)) : NULL;
    if (ranks && !is_count(ranks))
        return complain(EXIT_USAGE, "-n needs a count of ranks, from 1 up");
    if (ranks && find_launcher(launcher) != 0)
        return 1;
    size_t count = count_compiler_words(words);
    if (count == 0)
        return complain(EXIT_USAGE, "'run' needs a source or a program");
    program = program < 0 ? open_program(*words) : program;
    if (program >= 0) {
        bool has_separator = words[1] && strcmp(words[1], "--") == 0;
        words[has_separator] = words[0];
        return start(launcher, ranks, program, words + has_separator);
    }

    /* A signal takes effect here only once the folder is gone. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    int status = build(words, count, &before, &program);
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (status != 0)
        return status;

    char *name = program_name(words, count);
    char **arguments = words + count - (!words[count] || strcmp(words[count], "--") != 0);
    arguments[0] = name;
    return start(launcher, ranks, program, arguments);
}
