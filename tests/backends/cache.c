/* The kernel cache, over a back end whose "binary" is its text. */
#include "code/cache.h"
#include "fixture.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PROCESSES = 16, NOBODY = 65534 };

/* Seen by all processes. */
static struct counters {
    atomic_int started, compilations;
} * counters;

static struct behaviour {
    const char *toolchain;
    bool refuses_binaries, fails, gives_no_binary;
    int awaited_processes;    /* compiling ends only once so many have started */
    int awaited_compilations; /* likewise, for all compilations but the first */
} behaviour;

static char root[PATH_MAX];

static ferry_status fake_toolchain(ferry_driver *device, const char **out)
{
    (void)device;
    *out = behaviour.toolchain;
    return FERRY_OK;
}

static ferry_status fake_compile(ferry_driver *device, const char *text, unsigned flags, ferry_program **out,
                                 ferry_binary *binary)
{
    (void)device, (void)flags;
    bool is_first = counters->compilations++ == 0;
    while (counters->started < behaviour.awaited_processes ||
           (!is_first && counters->compilations < behaviour.awaited_compilations))
        usleep(1000);
    if (behaviour.fails)
        return ferry_fail(FERRY_BUILD_FAILED, "bad text");
    *out = (ferry_program *)strdup(text);
    if (!behaviour.gives_no_binary)
        *binary = (ferry_binary){.data = strdup(text), .bytes = strlen(text)};
    return FERRY_OK;
}

static ferry_status fake_load(ferry_driver *device, const ferry_binary *binary, unsigned flags, ferry_program **out)
{
    (void)device, (void)flags;
    if (behaviour.refuses_binaries)
        return ferry_fail(FERRY_BUILD_FAILED, "stale");
    *out = (ferry_program *)strndup(binary->data, binary->bytes);
    return FERRY_OK;
}

static const ferry_backend fake = {
    .name = "fake", .toolchain = fake_toolchain, .compile = fake_compile, .load = fake_load};

enum result { COMPILED, CACHED, WRONG };

static enum result build(const char *text, unsigned flags)
{
    ferry_program *program = NULL;
    bool was_cached = false;
    bool is_right = ferry_cache_build(&fake, NULL, text, flags, &program, &was_cached) == FERRY_OK &&
                    strcmp((char *)program, text) == 0;
    free(program);
    return !is_right ? WRONG : was_cached ? CACHED : COMPILED;
}

static void assert_compiles_once(const char *text, unsigned flags)
{
    assert_int_equal(build(text, flags), COMPILED);
    assert_int_equal(build(text, flags), CACHED);
}

/* Valid until the next call. */
static const char *only_file(void)
{
    static char path[PATH_MAX];
    glob_t found;
    assert_int_equal(glob("a/cache/*", 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    snprintf(path, sizeof path, "%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

static void assert_entries(size_t expected)
{
    size_t entries = 0;
    size_t bytes = 0;
    assert_ok(ferry_cache_measure(&entries, &bytes));
    assert_int_equal(entries, expected);
    assert_true((bytes > 0) == (expected > 0));
}

static pid_t start_builder(void)
{
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        counters->started++;
        _exit(build("text", 0));
    }
    return child;
}

static enum result finish_builder(pid_t child)
{
    int status = 0;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : WRONG;
}

/* ---- Tests ---- */

static void tells_texts_flags_and_toolchains_apart(void **state)
{
    (void)state;
    assert_compiles_once("text", 0);
    assert_compiles_once("other text", 0);
    assert_compiles_once("text", FERRY_MODULE_FAST_MATH);
    behaviour.toolchain = "version 2";
    assert_compiles_once("text", 0);
    assert_int_equal(counters->compilations, 4);
    assert_entries(4);
}

static void replaces_corrupt_entries(void **state)
{
    (void)state;
    assert_compiles_once("text", 0);
    for (off_t length = 0; length < 16; length += 5) {
        assert_int_equal(truncate(only_file(), length), 0);
        assert_compiles_once("text", 0);
    }
    int file = open(only_file(), O_WRONLY);
    assert_int_equal(pwrite(file, "!", 1, lseek(file, -1, SEEK_END)), 1);
    close(file);
    assert_compiles_once("text", 0);
}

static void compiles_what_the_driver_will_not_load(void **state)
{
    (void)state;
    assert_compiles_once("text", 0);
    behaviour.refuses_binaries = true;
    assert_int_equal(build("text", 0), COMPILED);
}

static void stores_only_binaries(void **state)
{
    (void)state;
    behaviour.gives_no_binary = true;
    assert_int_equal(build("text", 0), COMPILED);
    behaviour.fails = true;
    assert_int_equal(build("text", 0), WRONG);
    assert_failure_mentions("bad text");
    assert_int_equal(rmdir("a/cache"), 0);
}

static void trusts_nothing_that_others_can_write(void **state)
{
    (void)state;
    assert_compiles_once("text", 0);
    struct stat facts;
    assert_int_equal(stat("a/cache", &facts), 0);
    assert_int_equal(facts.st_mode & 0777, 0700);
    assert_int_equal(chmod(only_file(), 0666), 0);
    assert_compiles_once("text", 0);
    assert_int_equal(chmod("a/cache", 0770), 0);
    assert_int_equal(build("text", 0), COMPILED);
    assert_int_equal(build("other text", 0), COMPILED);
    assert_entries(1);
}

static void works_with_a_read_only_folder(void **state)
{
    (void)state;
    assert_compiles_once("text", 0);
    assert_int_equal(chmod(only_file(), 0444) | chmod("a/cache", 0555) | chmod("a", 0755) | chmod(".", 0755), 0);
    bool is_root = geteuid() == 0;
    if (is_root && seteuid(NOBODY) != 0) {
        print_message("this process cannot give up root, for whom no folder is read-only\n");
        skip();
    }
    enum result results[] = {build("text", 0), build("other text", 0)};
    assert_int_equal(is_root ? seteuid(0) : chmod("a/cache", 0700), 0);
    assert_int_equal(results[0], CACHED);
    assert_int_equal(results[1], COMPILED);
    assert_entries(1);
}

static void works_without_a_folder(void **state)
{
    (void)state;
    close(creat("a", 0600));
    assert_int_equal(build("text", 0), COMPILED);
    assert_int_equal(build("text", 0), COMPILED);
}

static void compiles_once_for_many_processes(void **state)
{
    (void)state;
    behaviour.awaited_processes = PROCESSES;
    pid_t children[PROCESSES];
    int results[WRONG + 1] = {0};
    for (int i = 0; i < PROCESSES; i++)
        children[i] = start_builder();
    for (int i = 0; i < PROCESSES; i++)
        results[finish_builder(children[i])]++;
    assert_int_equal(results[COMPILED], 1);
    assert_int_equal(results[CACHED], PROCESSES - 1);
    assert_non_null(strstr(only_file(), ".bin"));
}

/* A limit on the size of files stands for a full disk. */
static void leaves_nothing_in_a_full_folder(void **state)
{
    (void)state;
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){10, usual.rlim_max}), 0);
    enum result results[] = {build("text", 0), build("text", 0)};
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_true(results[0] == COMPILED && results[1] == COMPILED);
    assert_int_equal(rmdir("a/cache"), 0);
}

static bool holds_the_lock_open(pid_t child)
{
    char pattern[64];
    snprintf(pattern, sizeof pattern, "/proc/%d/fd/*", (int)child);
    glob_t found = {0};
    struct stat lock;
    assert_int_equal(stat(only_file(), &lock) | glob(pattern, 0, NULL, &found), 0);
    bool is_open = false;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat facts;
        is_open |= stat(found.gl_pathv[i], &facts) == 0 && facts.st_ino == lock.st_ino;
    }
    globfree(&found);
    return is_open;
}

/* The two who wait can end only if they compile at once. */
static void compiles_at_once_what_cannot_be_stored(void **state)
{
    (void)state;
    behaviour =
        (struct behaviour){.toolchain = "", .gives_no_binary = true, .awaited_processes = 4, .awaited_compilations = 3};
    pid_t children[] = {start_builder(), start_builder(), start_builder()};
    for (int i = 0; i < 3; i++) {
        while (counters->compilations == 0 || !holds_the_lock_open(children[i]))
            usleep(1000);
    }
    counters->started++;
    for (int i = 0; i < 3; i++)
        assert_int_equal(finish_builder(children[i]), COMPILED);
}

static void outlives_a_killed_compiler(void **state)
{
    (void)state;
    behaviour.awaited_processes = INT_MAX;
    pid_t stuck = start_builder();
    while (counters->compilations == 0)
        usleep(1000);
    behaviour.awaited_processes = 0;
    pid_t waiting = start_builder();
    kill(stuck, SIGKILL);
    assert_int_equal(finish_builder(stuck), WRONG);
    assert_int_equal(finish_builder(waiting), COMPILED);
    assert_non_null(strstr(only_file(), ".bin"));
    assert_int_equal(build("text", 0), CACHED);
}

/* Each entry has 8 bytes and its text's 4. */
static void evicts_what_was_used_longest_ago(void **state)
{
    (void)state;
    setenv("FERRY_CACHE_SIZE", "30", 1);
    assert_compiles_once("kept", 0);
    assert_compiles_once("gone", 0);
    glob_t found;
    assert_int_equal(glob("a/cache/*", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        assert_int_equal(utimensat(AT_FDCWD, found.gl_pathv[i], (struct timespec[2]){{1, 0}, {1, 0}}, 0), 0);
    globfree(&found);
    assert_int_equal(build("kept", 0), CACHED);
    assert_compiles_once("last", 0);
    assert_entries(2);
    assert_int_equal(build("kept", 0), CACHED);
    assert_int_equal(build("gone", 0), COMPILED);
}

static void refuses_a_wrong_size(void **state)
{
    (void)state;
    static const char *const sizes[] = {"big", "-1", "1X", "M", "nan", "1G "};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        setenv("FERRY_CACHE_SIZE", sizes[i], 1);
        assert_int_equal(build("text", 0), WRONG);
        assert_failure_mentions("FERRY_CACHE_SIZE");
    }
    setenv("FERRY_CACHE_SIZE", "0.5k", 1);
    assert_compiles_once("text", 0);
}

static void stays_right_while_many_processes_evict(void **state)
{
    (void)state;
    setenv("FERRY_CACHE_SIZE", "40", 1);
    pid_t children[PROCESSES];
    for (int i = 0; i < PROCESSES; i++) {
        children[i] = fork();
        if (children[i] != 0)
            continue;
        for (int round = 0; round < 100; round++)
            if (build((char[]){'t', 'x', 't', (char)('a' + (round + i) % 7), 0}, 0) == WRONG)
                _exit(WRONG);
        _exit(COMPILED);
    }
    for (int i = 0; i < PROCESSES; i++)
        assert_int_equal(finish_builder(children[i]), COMPILED);
    assert_int_equal(build("last", 0), COMPILED);
    size_t bytes = 0;
    assert_ok(ferry_cache_measure(&(size_t){0}, &bytes));
    assert_in_range(bytes, 12, 40);
}

static void clears_only_its_own_files(void **state)
{
    (void)state;
    assert_entries(0);
    assert_ok(ferry_cache_clear());
    assert_compiles_once("text", 0);
    close(creat("a/cache/notes.bin", 0600));
    assert_ok(ferry_cache_clear());
    assert_string_equal(only_file(), "a/cache/notes.bin");
    assert_entries(0);
}

static void finds_its_folder(void **state)
{
    (void)state;
    setenv("HOME", "/home/user", 1);
    setenv("XDG_CACHE_HOME", "/caches", 1);
    assert_string_equal(ferry_cache_folder(), "a/cache");
    setenv("FERRY_CACHE", "", 1);
    assert_string_equal(ferry_cache_folder(), "/caches/ferry");
    setenv("XDG_CACHE_HOME", "relative", 1);
    assert_string_equal(ferry_cache_folder(), "/home/user/.cache/ferry");
    unsetenv("HOME");
    assert_null(ferry_cache_folder());
    assert_int_equal(build("text", 0), COMPILED);
    assert_int_equal(ferry_cache_clear(), FERRY_UNAVAILABLE);
}

static int set_up(void **state)
{
    (void)state;
    behaviour = (struct behaviour){.toolchain = "version 1"};
    counters->started = counters->compilations = 0;
    unsetenv("FERRY_CACHE_SIZE");
    snprintf(root, sizeof root, "%s/ferry-cache-XXXXXX", P_tmpdir);
    return !mkdtemp(root) || chdir(root) != 0 || setenv("FERRY_CACHE", "a/cache", 1) != 0;
}

static int remove_file(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static int tear_down(void **state)
{
    (void)state;
    return nftw(root, remove_file, 8, FTW_DEPTH | FTW_PHYS);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    counters = mmap(NULL, sizeof *counters, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const struct CMUnitTest tests[] = {
        TEST(tells_texts_flags_and_toolchains_apart),
        TEST(replaces_corrupt_entries),
        TEST(compiles_what_the_driver_will_not_load),
        TEST(stores_only_binaries),
        TEST(trusts_nothing_that_others_can_write),
        TEST(works_with_a_read_only_folder),
        TEST(works_without_a_folder),
        TEST(compiles_once_for_many_processes),
        TEST(leaves_nothing_in_a_full_folder),
        TEST(compiles_at_once_what_cannot_be_stored),
        TEST(outlives_a_killed_compiler),
        TEST(evicts_what_was_used_longest_ago),
        TEST(refuses_a_wrong_size),
        TEST(stays_right_while_many_processes_evict),
        TEST(clears_only_its_own_files),
        TEST(finds_its_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
