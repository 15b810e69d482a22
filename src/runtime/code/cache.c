/* An entry is "<key>.bin": a checksum, then the binary. The key is a hash of all that the binary depends on.
 * Whoever locks "<key>.lock" compiles, writes the entry into that file and renames it, so readers take no lock. If it
 * dies, the system releases the lock, and the next holder takes the file over. An entry's time is that of its last use.
 */
#include "code/cache.h"

#include "backends/units.h"
#include "base/entry.h"
#include "base/settings.h"
#include "device/messages.h"

#define XXH_INLINE_ALL
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

enum { KEY_DIGITS = 32, NAME_BYTES = 64, USUAL_LIMIT = 256 << 20 };
enum { RECENT_SECONDS = 60 }; /* a use is not noted again so soon, which spares a file server a whole job's writes */
static const char entry_suffix[] = ".bin";
static const char lock_suffix[] = ".lock";

struct request {
    const ferry_backend *backend;
    ferry_driver *driver;
    const char *text;
    unsigned flags;
    int folder;
    size_t limit; /* of the folder, in bytes */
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
    static atomic_bool warned;
    ferry_fail(FERRY_UNAVAILABLE, "the kernel cache %s is not used, because another user owns it or can write to it",
               path);
    if (!atomic_exchange(&warned, true))
        ferry_warn(NULL, NULL);
    return -1;
}

/* ---- Upkeep ---- */

typedef struct own_file {
    file_name name;
    bool is_entry;
    size_t bytes;
    struct timespec used;
} own_file;

typedef struct listing {
    own_file *files;
    size_t count, bytes;
} listing;

static bool has_suffix(const char *name, const char *suffix)
{
    return strspn(name, "0123456789abcdef") == KEY_DIGITS && strcmp(name + KEY_DIGITS, suffix) == 0;
}

/* The caller frees `files`. */
static listing list_own_files(DIR *folder)
{
    listing all = {0};
    for (const struct dirent *file = readdir(folder); file; file = readdir(folder)) {
        struct stat facts;
        bool is_entry = has_suffix(file->d_name, entry_suffix);
        if ((!is_entry && !has_suffix(file->d_name, lock_suffix)) ||
            fstatat(dirfd(folder), file->d_name, &facts, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        own_file found = {.is_entry = is_entry, .bytes = (size_t)facts.st_size, .used = facts.st_mtim};
        memcpy(found.name.text, file->d_name, strlen(file->d_name));
        all.files = ferry_grow(all.files, all.count, sizeof found);
        all.files[all.count++] = found;
        all.bytes += found.bytes;
    }
    return all;
}

static int compare_uses(const void *first, const void *second)
{
    const own_file *a = first;
    const own_file *b = second;
    long later = a->used.tv_sec != b->used.tv_sec ? a->used.tv_sec - b->used.tv_sec : a->used.tv_nsec - b->used.tv_nsec;
    return later ? (later > 0) - (later < 0) : strcmp(a->name.text, b->name.text);
}

/* Processes that do this at once choose the same files. One that has a removed file open can still read it. */
static void evict(const struct request *request)
{
    DIR *folder = fdopendir(openat(request->folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!folder)
        return;
    listing all = list_own_files(folder);
    if (all.count > 0)
        qsort(all.files, all.count, sizeof *all.files, compare_uses);
    for (size_t i = 0; i < all.count && all.bytes > request->limit; i++) {
        unlinkat(request->folder, all.files[i].name.text, 0);
        all.bytes -= all.files[i].bytes;
    }
    free(all.files);
    closedir(folder);
}

/* Adds up the entries, and removes the cache's files if asked to. A folder that does not exist is an empty cache. */
static ferry_status sweep(bool removes, size_t *entries, size_t *bytes)
{
    *entries = *bytes = 0;
    const char *path = ferry_cache_folder();
    if (!path)
        return ferry_fail(FERRY_UNAVAILABLE, "there is no cache folder: set FERRY_CACHE, XDG_CACHE_HOME or HOME");
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT ? FERRY_OK : ferry_fail(FERRY_UNAVAILABLE, "cannot read %s: %m", path);
    ferry_status status = FERRY_OK;
    listing all = list_own_files(folder);
    for (size_t i = 0; i < all.count; i++) {
        *entries += all.files[i].is_entry;
        if (removes && unlinkat(dirfd(folder), all.files[i].name.text, 0) != 0 && errno != ENOENT)
            status = ferry_fail(FERRY_UNAVAILABLE, "cannot remove %s/%s: %m", path, all.files[i].name.text);
    }
    *bytes = all.bytes;
    free(all.files);
    closedir(folder);
    return status;
}

ferry_status ferry_cache_measure(size_t *entries, size_t *bytes)
{
    return sweep(false, entries, bytes);
}

ferry_status ferry_cache_clear(void)
{
    return sweep(true, &(size_t){0}, &(size_t){0});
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

static bool load_file(const struct request *request, int file, ferry_program **out)
{
    XXH64_hash_t checksum = 0;
    struct stat facts;
    if (!is_trusted(file, &facts) || !S_ISREG(facts.st_mode) || (size_t)facts.st_size <= sizeof checksum)
        return false;
    ferry_binary binary = {.bytes = (size_t)facts.st_size - sizeof checksum};
    binary.data = malloc(binary.bytes);
    bool loaded = binary.data && pread(file, &checksum, sizeof checksum, 0) == sizeof checksum &&
                  pread(file, binary.data, binary.bytes, sizeof checksum) == (ssize_t)binary.bytes &&
                  checksum == checksum_of(request, &binary) &&
                  request->backend->load(request->driver, &binary, request->flags, out) == FERRY_OK;
    free(binary.data);
    if (loaded && time(NULL) - facts.st_mtime > RECENT_SECONDS)
        futimens(file, NULL);
    return loaded;
}

static bool load(const struct request *request, ferry_program **out)
{
    int file =
        openat(request->folder, name_of(request, entry_suffix).text, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    bool loaded = load_file(request, file, out);
    close(file);
    return loaded;
}

/* `lock` is the lock file that this process holds. */
static bool store(const struct request *request, int lock, const ferry_binary *binary)
{
    XXH64_hash_t checksum = checksum_of(request, binary);
    return binary->bytes > 0 && ftruncate(lock, 0) == 0 && write(lock, &checksum, sizeof checksum) == sizeof checksum &&
           write(lock, binary->data, binary->bytes) == (ssize_t)binary->bytes &&
           renameat(request->folder, name_of(request, lock_suffix).text, request->folder,
                    name_of(request, entry_suffix).text) == 0;
}

static ferry_status compile_alone(const struct request *request, ferry_program **out)
{
    ferry_binary binary = {0};
    ferry_status status = request->backend->compile(request->driver, request->text, request->flags, out, &binary);
    free(binary.data);
    return status;
}

static ferry_status build_as_holder(const struct request *request, int lock, ferry_program **out, bool *was_cached)
{
    ferry_binary binary = {0};
    *was_cached = load(request, out); /* the lock file may be newer than the entry */
    ferry_status status = *was_cached
                              ? FERRY_OK
                              : request->backend->compile(request->driver, request->text, request->flags, out, &binary);
    bool is_stored = status == FERRY_OK && store(request, lock, &binary);
    free(binary.data);
    if (!is_stored)
        unlinkat(request->folder, name_of(request, lock_suffix).text, 0);
    flock(lock, LOCK_UN); /* closing would not do, if a child forked meanwhile shares the descriptor */
    if (is_stored)
        evict(request);
    return status;
}

/* The holder has finished. Its file is read directly, since the new name may be gone, or not yet seen over NFS. If it
 * left no entry, as on a full disk, all who waited compile side by side. */
static ferry_status build_after_waiting(const struct request *request, int lock, ferry_program **out, bool *was_cached)
{
    flock(lock, LOCK_UN);
    *was_cached = load_file(request, lock, out) || load(request, out);
    return *was_cached ? FERRY_OK : compile_alone(request, out);
}

static ferry_status build_in_turn(const struct request *request, ferry_program **out, bool *was_cached)
{
    file_name name = name_of(request, lock_suffix);
    int lock = openat(request->folder, name.text, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (lock < 0)
        return compile_alone(request, out);
    (void)TEMP_FAILURE_RETRY(flock(lock, LOCK_EX));
    struct stat own, named;
    bool holds = fstat(lock, &own) == 0 && fstatat(request->folder, name.text, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
                 own.st_ino == named.st_ino;
    ferry_status status = (holds ? build_as_holder : build_after_waiting)(request, lock, out, was_cached);
    close(lock);
    return status;
}

static ferry_status read_limit(size_t *out)
{
    const char *text = ferry_setting_value(FERRY_SETTING_CACHE_SIZE);
    char *rest = "";
    double bytes = text ? ferry_read_size(text, &rest) : USUAL_LIMIT;
    if (*rest || !(bytes >= 0 && bytes <= 0x1p60))
        return ferry_fail(FERRY_INVALID, "FERRY_CACHE_SIZE: '%s' is not a size such as 64M or 1G", text);
    *out = (size_t)bytes;
    return FERRY_OK;
}

ferry_status ferry_cache_build(const ferry_backend *backend, ferry_driver *driver, const char *text, unsigned flags,
                               ferry_program **out, bool *was_cached)
{
    *was_cached = false;
    const char *toolchain = NULL;
    struct request request = {.backend = backend, .driver = driver, .text = text, .flags = flags};
    FERRY_TRY(read_limit(&request.limit));
    FERRY_TRY(backend->toolchain(driver, &toolchain));
    request.folder = open_trusted_folder();
    if (request.folder < 0)
        return compile_alone(&request, out);
    request.key = key_of(&request, toolchain);
    *was_cached = load(&request, out);
    ferry_status status = *was_cached ? FERRY_OK : build_in_turn(&request, out, was_cached);
    close(request.folder);
    return status;
}
