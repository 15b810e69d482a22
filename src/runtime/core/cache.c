/* An entry is "<key>.bin": a checksum, then the binary. The key is a hash of all that the binary depends on.
 * Entries appear by rename, so readers take no lock. "<key>.lock" only keeps processes from compiling the same text
 * at once, and the system releases it if its holder dies. */
#include "core/cache.h"

#define XXH_INLINE_ALL
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { KEY_DIGITS = 32, NAME_BYTES = 64 };
static const char entry_suffix[] = ".bin";
static const char lock_suffix[] = ".lock";
static const char partial_suffix[] = ".partial"; /* followed by the writer's thread id */

struct request {
    const ferry_backend *backend;
    ferry_driver *driver;
    const char *text;
    unsigned flags;
    int folder;
    XXH128_hash_t key;
};

typedef struct file_name {
    char text[NAME_BYTES];
} file_name;

/* ---- The folder ---- */

const char *ferry_cache_folder(void)
{
    static const struct {
        const char *variable, *below;
        bool must_be_absolute;
    } places[] = {
        {.variable = "FERRY_CACHE", .below = ""},
        {.variable = "XDG_CACHE_HOME", .below = "/ferry", .must_be_absolute = true},
        {.variable = "HOME", .below = "/.cache/ferry", .must_be_absolute = true},
    };
    static _Thread_local char path[PATH_MAX];
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        const char *value = secure_getenv(places[i].variable);
        if (value && *value && (*value == '/' || !places[i].must_be_absolute))
            return snprintf(path, sizeof path, "%s%s", value, places[i].below) < (int)sizeof path ? path : NULL;
    }
    return NULL;
}

static void make_folders(const char *path)
{
    char prefix[PATH_MAX];
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        snprintf(prefix, sizeof prefix, "%.*s", (int)(end - path), path);
        mkdir(prefix, S_IRWXU);
    }
}

/* Entries are code that this process will run, so nobody but the user and root may be able to change them. */
static bool is_trusted(int descriptor, struct stat *facts)
{
    return fstat(descriptor, facts) == 0 && (facts->st_uid == geteuid() || facts->st_uid == 0) &&
           !(facts->st_mode & (S_IWGRP | S_IWOTH));
}

/* Negative if there is no folder to rely on. */
static int open_trusted_folder(void)
{
    const char *path = ferry_cache_folder();
    if (!path)
        return -1;
    make_folders(path);
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat facts;
    if (folder < 0 || is_trusted(folder, &facts))
        return folder;
    close(folder);
    return -1;
}

/* ---- Entries ---- */

static XXH128_hash_t key_of(const struct request *request, const char *toolchain)
{
    const XXH128_hash_t parts[] = {
        XXH3_128bits(FERRY_VERSION, strlen(FERRY_VERSION)),
        XXH3_128bits(request->backend->name, strlen(request->backend->name)),
        XXH3_128bits(toolchain, strlen(toolchain)),
        XXH3_128bits(request->text, strlen(request->text)),
    };
    return XXH3_128bits_withSeed(parts, sizeof parts, request->flags);
}

static file_name name_of(const struct request *request, const char *suffix)
{
    file_name name;
    snprintf(name.text, sizeof name.text, "%016llx%016llx%s", (unsigned long long)request->key.high64,
             (unsigned long long)request->key.low64, suffix);
    return name;
}

/* The key is its seed, so an entry under the wrong name fails too. */
static XXH64_hash_t checksum_of(const struct request *request, const ferry_binary *binary)
{
    return XXH3_64bits_withSeed(binary->data, binary->bytes, request->key.low64);
}

/* The caller frees `binary`, whatever the result. */
static bool read_entry(const struct request *request, int file, ferry_binary *binary)
{
    XXH64_hash_t checksum = 0;
    struct stat facts;
    if (!is_trusted(file, &facts) || !S_ISREG(facts.st_mode) || (size_t)facts.st_size <= sizeof checksum)
        return false;
    binary->bytes = (size_t)facts.st_size - sizeof checksum;
    binary->data = malloc(binary->bytes);
    return binary->data && read(file, &checksum, sizeof checksum) == sizeof checksum &&
           read(file, binary->data, binary->bytes) == (ssize_t)binary->bytes &&
           checksum == checksum_of(request, binary);
}

static bool load(const struct request *request, ferry_program **out)
{
    int file =
        openat(request->folder, name_of(request, entry_suffix).text, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    ferry_binary binary = {0};
    bool loaded = read_entry(request, file, &binary) &&
                  request->backend->load(request->driver, &binary, request->flags, out) == FERRY_OK;
    free(binary.data);
    close(file);
    return loaded;
}

static int create_file(const struct request *request, const file_name *name, int flags)
{
    return openat(request->folder, name->text, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC | flags, S_IRUSR | S_IWUSR);
}

static void store(const struct request *request, const ferry_binary *binary)
{
    char suffix[NAME_BYTES - KEY_DIGITS];
    snprintf(suffix, sizeof suffix, "%s%d", partial_suffix, (int)gettid());
    file_name partial = name_of(request, suffix);
    int file = create_file(request, &partial, O_TRUNC);
    if (file < 0)
        return;
    XXH64_hash_t checksum = checksum_of(request, binary);
    bool written = write(file, &checksum, sizeof checksum) == sizeof checksum &&
                   write(file, binary->data, binary->bytes) == (ssize_t)binary->bytes;
    if (close(file) != 0 || !written ||
        renameat(request->folder, partial.text, request->folder, name_of(request, entry_suffix).text) != 0)
        unlinkat(request->folder, partial.text, 0);
}

static ferry_status compile(const struct request *request, ferry_program **out)
{
    ferry_binary binary = {0};
    FERRY_TRY(request->backend->compile(request->driver, request->text, request->flags, out, &binary));
    if (request->folder >= 0 && binary.bytes > 0)
        store(request, &binary);
    free(binary.data);
    return FERRY_OK;
}

static ferry_status compile_in_turn(const struct request *request, ferry_program **out, bool *was_cached)
{
    file_name name = name_of(request, lock_suffix);
    int lock = create_file(request, &name, 0);
    if (lock < 0)
        return compile(request, out);
    (void)TEMP_FAILURE_RETRY(flock(lock, LOCK_EX));
    *was_cached = load(request, out);
    /* A holder that ended without leaving an entry, as on a full disk, must not make all who waited compile in turn. */
    struct stat facts;
    bool holds = fstat(lock, &facts) == 0 && facts.st_nlink > 0;
    if (!holds)
        flock(lock, LOCK_UN);
    ferry_status status = *was_cached ? FERRY_OK : compile(request, out);
    if (holds)
        unlinkat(request->folder, name.text, 0);
    flock(lock, LOCK_UN); /* closing would not do, if a child forked meanwhile shares the descriptor */
    close(lock);
    return status;
}

ferry_status ferry_cache_build(const ferry_backend *backend, ferry_driver *driver, const char *text, unsigned flags,
                               ferry_program **out, bool *was_cached)
{
    *was_cached = false;
    const char *toolchain = NULL;
    FERRY_TRY(backend->toolchain(driver, &toolchain));
    struct request request = {
        .backend = backend, .driver = driver, .text = text, .flags = flags, .folder = open_trusted_folder()};
    if (request.folder < 0)
        return compile(&request, out);
    request.key = key_of(&request, toolchain);
    *was_cached = load(&request, out);
    ferry_status status = *was_cached ? FERRY_OK : compile_in_turn(&request, out, was_cached);
    close(request.folder);
    return status;
}

/* ---- Upkeep ---- */

struct totals {
    size_t entries, bytes;
};

static bool is_own_file(const char *name)
{
    if (strspn(name, "0123456789abcdef") != KEY_DIGITS)
        return false;
    const char *suffix = name + KEY_DIGITS;
    return strcmp(suffix, entry_suffix) == 0 || strcmp(suffix, lock_suffix) == 0 ||
           strncmp(suffix, partial_suffix, strlen(partial_suffix)) == 0;
}

/* Adds up the entries, and removes the cache's files if asked to. A folder that does not exist is an empty cache. */
static ferry_status sweep(bool removes, struct totals *totals)
{
    const char *path = ferry_cache_folder();
    if (!path)
        return ferry_fail(FERRY_UNAVAILABLE, "there is no cache folder: set FERRY_CACHE, XDG_CACHE_HOME or HOME");
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT ? FERRY_OK : ferry_fail(FERRY_UNAVAILABLE, "cannot read %s: %m", path);
    ferry_status status = FERRY_OK;
    for (const struct dirent *file = readdir(folder); file; file = readdir(folder)) {
        struct stat facts;
        if (!is_own_file(file->d_name) || fstatat(dirfd(folder), file->d_name, &facts, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        if (strcmp(file->d_name + KEY_DIGITS, entry_suffix) == 0) {
            totals->entries++;
            totals->bytes += (size_t)facts.st_size;
        }
        if (removes && unlinkat(dirfd(folder), file->d_name, 0) != 0 && errno != ENOENT)
            status = ferry_fail(FERRY_UNAVAILABLE, "cannot remove %s/%s: %m", path, file->d_name);
    }
    closedir(folder);
    return status;
}

ferry_status ferry_cache_measure(size_t *entries, size_t *bytes)
{
    struct totals totals = {0};
    ferry_status status = sweep(false, &totals);
    *entries = totals.entries;
    *bytes = totals.bytes;
    return status;
}

ferry_status ferry_cache_clear(void)
{
    struct totals totals = {0};
    return sweep(true, &totals);
}
