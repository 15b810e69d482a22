/* process.h: running the host compiler, and the files that must not outlive a failure or a fatal signal. */
#ifndef FERRY_PROCESS_H
#define FERRY_PROCESS_H

#include "support/arena.h"
#include "support/text.h"

#include <stdbool.h>

typedef LIST(const char *) string_list;

/* Adds the strings up to a null one. */
void strings_add(string_list *list, ...) __attribute__((sentinel));
void strings_extend(string_list *list, string_list more);

/* Prints "ferrycc: error: ..." and exits with 1. */
_Noreturn void fatal(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Arranges that temporary files, and a pending output, are removed at exit and on a fatal signal. */
void cleanup_install(void);
/* A new path in a private folder; `name` is its last part. */
const char *temporary_path(const char *name);
/* Until outputs_keep is called, `path` counts as unfinished. Only regular files are ever removed. */
void output_begin(const char *path);
void outputs_keep(void);
void outputs_discard(void);

/* Runs the host compiler; true if it succeeds. Its standard output and error are captured where a text is given. */
bool run_host_compiler(string_list arguments, struct text *output, struct text *messages);

/* Likewise for the program that the first string names. */
bool run_tool(string_list command, struct text *messages);

/* Either in two steps. One other run may take place between them. */
struct host_run {
    int slot, output_file, message_file;
    struct text *output, *messages;
    const char *what; /* in messages */
};
struct host_run start_host_compiler(string_list arguments, struct text *output, struct text *messages);
struct host_run start_tool(string_list command, struct text *output, struct text *messages);
bool finish_run(struct host_run run);

/* False, with errno set, if it cannot be read. "-" is standard input. */
bool read_file(const char *path, struct text *out);
/* Null or "-" is standard output. Failure is fatal. */
void write_file(const char *path, const struct text *text);

#endif
