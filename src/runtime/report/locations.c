#include "report/locations.h"

#include "base/entry.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <search.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_FRAMES = 32 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *known_callers;

/* The start of what the command prints. */
static ferry_location output_of(char *const *command)
{
    ferry_location output = {""};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return output;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child = 0;
    bool started = posix_spawnp(&child, command[0], &actions, NULL, command, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (started && read(ends[0], output.text, sizeof output.text - 1) < 0)
        output.text[0] = '\0';
    close(ends[0]);
    if (started)
        waitpid(child, NULL, 0);
    return output;
}

/* binutils' addr2line is wherever a C compiler is. With -i, each further line is the call that was inlined. */
static ferry_location look_up(const void *code, ferry_locating what)
{
    ferry_location found = {""};
    Dl_info info;
    struct link_map *object = NULL;
    if (!dladdr1(code, &info, (void **)&object, RTLD_DL_LINKMAP))
        return found;
    char program[32], offset[32];
    snprintf(program, sizeof program, "/proc/%d/exe", (int)getpid());
    snprintf(offset, sizeof offset, "%#zx", (size_t)((uintptr_t)code - 1 - object->l_addr));
    ferry_location lines = output_of((char *[]){"addr2line", what == FERRY_LOCATE_PATH ? "-ie" : "-sie",
                                                *object->l_name ? object->l_name : program, offset, NULL});
    char *rest = lines.text, *line = strsep(&rest, "\n");
    while (rest && *rest && strncmp(line, "ferry_cuda", strlen("ferry_cuda")) == 0) /* Ferry's own headers */
        line = strsep(&rest, "\n");
    if (what == FERRY_LOCATE_CALL && (!rest || !*(line = strsep(&rest, "\n"))))
        return found;
    char *remark = strstr(line, " (discriminator");
    if (remark)
        *remark = '\0';
    if (*line && !strstr(line, ":?") && !strstr(line, "??"))
        snprintf(found.text, sizeof found.text, "%s", line);
    else
        snprintf(found.text, sizeof found.text, "%s+%s", info.dli_fname, offset);
    return found;
}

typedef struct answer {
    uintptr_t question[2];
    ferry_location location;
} answer;

static int compare_questions(const void *a, const void *b)
{
    return memcmp(a, b, sizeof((answer *)NULL)->question);
}

ferry_location ferry_locate(const void *code, ferry_locating what)
{
    static pthread_mutex_t answers_lock = PTHREAD_MUTEX_INITIALIZER;
    static void *answers;
    answer wanted = {.question = {(uintptr_t)code, what}};
    pthread_mutex_lock(&answers_lock);
    answer **known = tfind(&wanted, &answers, compare_questions);
    if (!known) {
        wanted.location = look_up(code, what);
        known = tsearch(ferry_duplicate(&wanted, sizeof wanted), &answers, compare_questions);
    }
    ferry_location found = (*known)->location;
    pthread_mutex_unlock(&answers_lock);
    return found;
}

/* The library's code lies between its ELF header and its data. */
static bool is_in_runtime(const void *code)
{
    extern const char header[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
    return (uintptr_t)code >= (uintptr_t)header && (uintptr_t)code < (uintptr_t)&known_callers;
}

/* A sanitizer's own frame may come first. */
const void *ferry_programs_call(int further)
{
    void *frames[MOST_FRAMES];
    for (int i = 1, count = backtrace(frames, MOST_FRAMES); i + further < count; i++)
        if (is_in_runtime(frames[i - 1]) && !is_in_runtime(frames[i]))
            return frames[i + further];
    return NULL;
}

typedef struct caller {
    const void *frames[2];
    char text[sizeof(ferry_location) + sizeof "called at "];
} caller;

static int compare_callers(const void *a, const void *b)
{
    return memcmp(a, b, sizeof((caller *)NULL)->frames);
}

/* It calls `main` and the threads' functions. */
static bool is_in_c_library(const void *code)
{
    Dl_info info;
    return dladdr(code, &info) && strstr(info.dli_fname, "/libc.so");
}

const char *ferry_callers_line(void)
{
    caller wanted = {.frames = {ferry_programs_call(0), ferry_programs_call(1)}};
    if (!wanted.frames[1])
        return "";
    pthread_mutex_lock(&lock);
    caller **known = tfind(&wanted, &known_callers, compare_callers);
    if (!known) {
        ferry_location line = ferry_locate(wanted.frames[0], FERRY_LOCATE_CALL);
        if (!*line.text && !is_in_c_library(wanted.frames[1]))
            line = ferry_locate(wanted.frames[1], FERRY_LOCATE_LINE);
        if (*line.text)
            snprintf(wanted.text, sizeof wanted.text, "called at %s", line.text);
        known = tsearch(ferry_duplicate(&wanted, sizeof wanted), &known_callers, compare_callers);
    }
    const char *text = (*known)->text;
    pthread_mutex_unlock(&lock);
    return text;
}
