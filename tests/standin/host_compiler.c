/* The text is preprocessed alone, which shows its kernels however macros spell them. Then it is compiled between
 * the prelude and a line that exports each kernel. */
#include "host_compiler.h"
#include "protocol.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum file { SOURCE, EXPANDED, OBJECT, LOG, FILE_COUNT };

struct workspace {
    char folder[PATH_MAX];
    char paths[FILE_COUNT][PATH_MAX + 16];
};

struct token {
    const char *start;
    int length;
};

/* ---- Finding the kernels ---- */

static struct token after(struct token token)
{
    const char *start = token.start + token.length;
    while (isspace((unsigned char)*start))
        start++;
    if (*start == '#') /* a line marker or a pragma */
        return after((struct token){strchrnul(start, '\n'), 0});
    const char *end = start;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    if (*start == '"' || *start == '\'') {
        for (end++; *end && *end != *start; end++)
            end += *end == '\\' && end[1];
        end += *end != '\0';
    } else if (end == start && *end) {
        end++;
    }
    return (struct token){start, (int)(end - start)};
}

static bool is(struct token token, const char *text)
{
    return strlen(text) == (size_t)token.length && memcmp(token.start, text, (size_t)token.length) == 0;
}

/* What stands between `open` and its closing parenthesis. */
static struct token enclosed(struct token open)
{
    struct token token = open;
    for (int depth = 1; depth > 0 && token.length > 0; depth += is(token, "(") - is(token, ")"))
        token = after(token);
    return (struct token){open.start + 1, (int)(token.start - open.start - 1)};
}

static void write_exports(FILE *out, const char *text)
{
    bool is_kernel = false;
    struct token name = {0};
    struct token bounds = {0};
    for (struct token token = after((struct token){text, 0}); token.length > 0; token = after(token)) {
        if (is(token, "__global__")) {
            is_kernel = true;
        } else if (is(token, "__launch_bounds__")) {
            token = bounds = enclosed(after(token));
        } else if (is(token, "__attribute__")) {
            token = enclosed(after(token));
        } else if (is(token, "{") || is(token, ";")) {
            if (name.start && is(token, "{"))
                fprintf(out, "STANDIN_EXPORT(%.*s, %.*s%s %d)\n", name.length, name.start, bounds.length,
                        bounds.start ? bounds.start : "", bounds.start ? "," : "", STANDIN_MAX_THREADS);
            is_kernel = false;
            name = bounds = (struct token){0};
        } else if (is_kernel && !name.start && is(after(token), "(")) {
            name = token;
        }
    }
}

/* Every `extern __shared__` array is the same storage, which the device process has. */
static void write_with_dynamic_shared(FILE *out, const char *text)
{
    const char *written = text;
    bool is_extern = false;
    bool is_shared = false;
    for (struct token token = after((struct token){text, 0}); token.length > 0; token = after(token)) {
        if (is(token, ";") && is_extern && is_shared) {
            fprintf(out, "%.*s __asm__(\"standin_dynamic_shared\")", (int)(token.start - written), written);
            written = token.start;
        }
        bool ends_declaration = is(token, ";") || is(token, "{");
        is_extern = !ends_declaration && (is_extern || is(token, "extern"));
        is_shared = !ends_declaration && (is_shared || is(token, "__shared__"));
    }
    fputs(written, out);
}

/* ---- Running the compiler ---- */

static struct standin_bytes read_file(const char *path)
{
    struct standin_bytes content = {0};
    struct stat facts;
    FILE *file = fopen(path, "re");
    if (!file)
        return content;
    if (fstat(fileno(file), &facts) == 0)
        content.data = calloc((size_t)facts.st_size + 1, 1);
    if (content.data)
        content.bytes = fread(content.data, 1, (size_t)facts.st_size, file);
    fclose(file);
    return content;
}

/* Text that is expanded also gets its kernels exported. */
static bool write_source(const char *path, const char *text, bool is_expanded)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return false;
    if (is_expanded) {
        write_with_dynamic_shared(file, text);
        write_exports(file, text);
    } else {
        fprintf(file, "#line 1 \"kernels.cu\"\n%s\n", text);
    }
    return fclose(file) == 0;
}

static bool run(const struct workspace *space, const char *const *command)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, space->paths[LOG], O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
    pid_t process = 0;
    int error = posix_spawn(&process, command[0], &actions, NULL, (char *const *)command, environ);
    posix_spawn_file_actions_destroy(&actions);
    int status = 0;
    return error == 0 && TEMP_FAILURE_RETRY(waitpid(process, &status, 0)) == process && status == 0;
}

/* What the compiler needs before it uses this CPU's fused multiply-add; a harmless option where that is nothing. */
static const char *fusing_option(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("fma"))
        return "-mfma";
#endif
    return "-pipe";
}

static bool build(const struct workspace *space, const char *text, int architecture, bool fuses)
{
    char define[64];
    snprintf(define, sizeof define, "-D__CUDA_ARCH__=%d0", architecture);
#define COMMON STANDIN_CXX, "-std=c++17", "-nostdinc", "-w", "-D__CUDACC__", "-D__CUDACC_RTC__", define
    const char *const expand[] = {COMMON, "-E", space->paths[SOURCE], "-o", space->paths[EXPANDED], NULL};
    if (!write_source(space->paths[SOURCE], text, false) || !run(space, expand))
        return false;
    struct standin_bytes expansion = read_file(space->paths[EXPANDED]);
    bool written = expansion.data && write_source(space->paths[SOURCE], expansion.data, true);
    free(expansion.data);

    /* clang-format off */
    const char *const compile[] = {
        COMMON, "-O1", "-pipe", "-fno-math-errno", "-fno-exceptions",
        "-fexpensive-optimizations", fusing_option(), fuses ? "-ffp-contract=fast" : "-ffp-contract=off",
        "-fsanitize=alignment", "-fsanitize-undefined-trap-on-error", /* a GPU faults on a misaligned access */
        "-fPIC", "-shared", "-nostdlib", "-Wl,-Bsymbolic",
        "-include", STANDIN_PRELUDE, space->paths[SOURCE], "-lgcc", "-o", space->paths[OBJECT], NULL};
    /* clang-format on */
    return written && run(space, compile);
}

bool standin_compile(const char *text, int architecture, bool fuses, struct standin_bytes *out)
{
    static const char *const names[FILE_COUNT] = {
        [SOURCE] = "kernels.cpp", [EXPANDED] = "kernels.ii", [OBJECT] = "kernels.so", [LOG] = "log"};
    const char *temporary = getenv("TMPDIR");
    struct workspace space;
    snprintf(space.folder, sizeof space.folder, "%s/standin-XXXXXX", temporary ? temporary : P_tmpdir);
    *out = (struct standin_bytes){0};
    if (!mkdtemp(space.folder))
        return false;
    for (int i = 0; i < FILE_COUNT; i++)
        snprintf(space.paths[i], sizeof space.paths[i], "%s/%s", space.folder, names[i]);
    bool built = build(&space, text, architecture, fuses);
    *out = read_file(space.paths[built ? OBJECT : LOG]);
    for (int i = 0; i < FILE_COUNT; i++)
        unlink(space.paths[i]);
    rmdir(space.folder);
    return built && out->data;
}
