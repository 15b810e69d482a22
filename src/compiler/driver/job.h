/* job.h: the compilation of one source, as compile.c and cplusplus.c share it. */
#ifndef FERRY_JOB_H
#define FERRY_JOB_H

#include "c/token.h"
#include "driver/command.h"

struct job {
    const struct command *command;
    const struct input *source;
    const char *output;
    struct options options;
    string_list common_flags;
    struct text preprocessed;
    struct text warnings;       /* the preprocessor's, held back in case the original file is compiled */
    bool is_precompiled;        /* the original file was compiled beside the preprocessor, with success */
    struct text early_messages; /* of that run */
};

/* The folder above bin/ferrycc, in the build tree and where it is installed. */
const char *prefix(void);
void add_source_flags(string_list *arguments, const struct job *job);
void add_dependency_flags(string_list *arguments, const struct job *job);
void add_goal(string_list *arguments, const struct job *job);
/* The host compiler gets the source as it is. */
bool compile_original(const struct job *job, bool with_dependencies);
/* Fills in `preprocessed`, for a C source. */
bool preprocess(struct job *job);
/* From `preprocessed` to the job's output. */
bool translate_and_compile(struct job *job);
bool forbids_contraction(const struct source *source);

#endif
