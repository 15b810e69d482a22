#include "driver/process.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* A longer command line goes through a response file. */
enum { COMMAND_BYTES = 100000 };

/* The signal handler walks these lists, so an entry is whole before it is linked in, and is outside the arena. */
struct doomed_file {
    struct doomed_file *next;
    char path[];
};

static const int fatal_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
static struct doomed_file *volatile temporaries, *volatile outputs, *volatile folder;
static volatile sig_atomic_t children[2];

void strings_add(string_list *list, ...)
{
    va_list strings;
    va_start(strings, list);
    for (const char *string; (string = va_arg(strings, const char *));)
        LIST_PUSH(*list, string);
    va_end(strings);
}

void strings_extend(string_list *list, string_list more)
{
    LIST_EACH(string, more)
        LIST_PUSH(*list, *string);
}

void fatal(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("ferrycc: error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(1);
}

static void doom(struct doomed_file *volatile *list, const char *path)
{
    size_t bytes = strlen(path) + 1;
    struct doomed_file *file = malloc(sizeof *file + bytes);
    if (!file)
        fatal("out of memory");
    file->next = *list;
    memcpy(file->path, path, bytes);
    *list = file;
}

static void remove_files(const struct doomed_file *file)
{
    struct stat status;
    for (; file; file = file->next)
        if (lstat(file->path, &status) == 0 && S_ISREG(status.st_mode))
            unlink(file->path);
}

static void stop_children(int signal_number)
{
    for (int i = 0; i < COUNT_OF(children); i++)
        if (children[i]) {
            kill(children[i], signal_number);
            waitpid(children[i], NULL, 0);
        }
}

static void stop_on_signal(int number)
{
    stop_children(number);
    remove_files(outputs);
    remove_files(temporaries);
    if (folder)
        rmdir(folder->path);
    signal(number, SIG_DFL);
    raise(number);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void clean_up(void)
{
    stop_children(SIGTERM);
    outputs_discard();
    if (folder)
        nftw(folder->path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static sigset_t fatal_signal_set(void)
{
    sigset_t set;
    sigemptyset(&set);
    for (int i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaddset(&set, fatal_signals[i]);
    return set;
}

/* Returns the mask to restore. */
static sigset_t hold_signals(void)
{
    sigset_t held = fatal_signal_set(), before;
    sigprocmask(SIG_BLOCK, &held, &before);
    return before;
}

void cleanup_install(void)
{
    atexit(clean_up);
    struct sigaction action = {.sa_handler = stop_on_signal, .sa_mask = fatal_signal_set()}, before;
    for (int i = 0; i < COUNT_OF(fatal_signals); i++)
        if (sigaction(fatal_signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(fatal_signals[i], &action, NULL);
}

static void create_folder(void)
{
    const char *parent = getenv("TMPDIR");
    if (!parent || access(parent, W_OK) != 0)
        parent = "/tmp";
    char *path = arena_format("%s/ferrycc-XXXXXX", parent);
    sigset_t mask = hold_signals();
    if (!mkdtemp(path))
        fatal("cannot create a folder in '%s': %s", parent, strerror(errno));
    doom(&folder, path);
    sigprocmask(SIG_SETMASK, &mask, NULL);
}

const char *temporary_path(const char *name)
{
    static int count;
    if (!folder)
        create_folder();
    const char *path = arena_format("%s/%d-%.100s", folder->path, ++count, name);
    doom(&temporaries, path);
    return path;
}

void output_begin(const char *path)
{
    if (path && strcmp(path, "-") != 0)
        doom(&outputs, path);
}

void outputs_keep(void)
{
    while (outputs) {
        struct doomed_file *file = outputs;
        outputs = file->next;
        free(file);
    }
}

void outputs_discard(void)
{
    remove_files(outputs);
    outputs_keep();
}

static bool read_descriptor(int descriptor, struct text *out)
{
    char buffer[1 << 16];
    ssize_t count;
    while ((count = read(descriptor, buffer, sizeof buffer)) > 0)
        text_append(out, buffer, (size_t)count);
    return count == 0;
}

bool read_file(const char *path, struct text *out)
{
    int descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY);
    if (descriptor < 0)
        return false;
    bool succeeded = read_descriptor(descriptor, out);
    close(descriptor);
    return succeeded;
}

void write_file(const char *path, const struct text *text)
{
    FILE *file = path && strcmp(path, "-") != 0 ? fopen(path, "wb") : stdout;
    if (!file || fwrite(text_string(text), 1, text->length, file) != text->length ||
        (file == stdout ? fflush(file) : fclose(file)) != 0)
        fatal("cannot write '%s': %s", path ? path : "standard output", strerror(errno));
}

static string_list fit_command_line(string_list arguments)
{
    struct text response = {0};
    LIST_EACH(argument, arguments) {
        text_add(&response, "\"");
        for (const char *at = *argument; *at; at++) {
            text_add(&response, *at == '"' || *at == '\\' ? "\\" : "");
            text_append(&response, at, 1);
        }
        text_add(&response, "\"\n");
    }
    if (response.length < COMMAND_BYTES)
        return arguments;
    const char *path = temporary_path("arguments");
    write_file(path, &response);
    string_list short_form = {0};
    strings_add(&short_form, arena_format("@%s", path), NULL);
    return short_form;
}

/* Sends a stream of the child to a file in memory, and returns that; -1 if the stream is not wanted. */
static int begin_capture(posix_spawn_file_actions_t *actions, int stream, const struct text *wanted)
{
    if (!wanted)
        return -1;
    int descriptor = memfd_create("ferrycc", MFD_CLOEXEC);
    if (descriptor < 0)
        fatal("cannot capture the host compiler's output: %s", strerror(errno));
    posix_spawn_file_actions_adddup2(actions, descriptor, stream);
    return descriptor;
}

static void end_capture(int descriptor, struct text *out)
{
    if (descriptor < 0)
        return;
    if (lseek(descriptor, 0, SEEK_SET) != 0 || !read_descriptor(descriptor, out))
        fatal("cannot read the host compiler's output: %s", strerror(errno));
    close(descriptor);
}

/* Returns 0, or why the program did not start. */
static int spawn(int slot, string_list command, const posix_spawn_file_actions_t *actions)
{
    sigset_t mask = hold_signals();
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &mask);
    pid_t started;
    int error = posix_spawnp(&started, command.items[0], actions, &attributes, (char **)command.items, environ);
    if (!error)
        children[slot] = started;
    posix_spawnattr_destroy(&attributes);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return error;
}

static struct host_run start(const char *what, const char *advice, string_list command, struct text *output,
                             struct text *messages)
{
    LIST_PUSH(command, NULL);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    struct host_run run = {.slot = children[0] != 0, .output = output, .messages = messages, .what = what};
    run.output_file = begin_capture(&actions, STDOUT_FILENO, output);
    run.message_file = begin_capture(&actions, STDERR_FILENO, messages);
    int error = spawn(run.slot, command, &actions);
    if (error)
        fatal("cannot run %s '%s': %s%s", what, command.items[0], strerror(error), advice);
    posix_spawn_file_actions_destroy(&actions);
    return run;
}

/* Like CC, the setting may be several words, as in "ccache gcc", unless a file has that very name. */
static string_list host_compiler(void)
{
    const char *setting = getenv("FERRY_CC");
    string_list command = {0};
    char *rest = arena_format("%s", setting ? setting : "");
    const char *separators = access(rest, X_OK) == 0 ? "" : " \t";
    for (const char *word; (word = strsep(&rest, separators));)
        if (*word)
            LIST_PUSH(command, word);
    if (!command.count)
        LIST_PUSH(command, "cc");
    return command;
}

struct host_run start_host_compiler(string_list arguments, struct text *output, struct text *messages)
{
    string_list command = host_compiler();
    strings_extend(&command, fit_command_line(arguments));
    return start("the host compiler", "; set FERRY_CC to gcc or clang", command, output, messages);
}

bool finish_run(struct host_run run)
{
    int status;
    if (waitpid(children[run.slot], &status, 0) < 0)
        fatal("cannot wait for %s: %s", run.what, strerror(errno));
    children[run.slot] = 0;
    if (WIFSIGNALED(status))
        fatal("%s was stopped: %s", run.what, strsignal(WTERMSIG(status)));
    end_capture(run.output_file, run.output);
    end_capture(run.message_file, run.messages);
    return WEXITSTATUS(status) == 0;
}

bool run_host_compiler(string_list arguments, struct text *output, struct text *messages)
{
    return finish_run(start_host_compiler(arguments, output, messages));
}

struct host_run start_tool(string_list command, struct text *output, struct text *messages)
{
    return start("the tool", "", command, output, messages);
}

bool run_tool(string_list command, struct text *messages)
{
    return finish_run(start_tool(command, NULL, messages));
}
