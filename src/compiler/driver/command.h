/* command.h: the command line, sorted by the step that each argument is for. */
#ifndef FERRY_COMMAND_H
#define FERRY_COMMAND_H

#include "driver/process.h"
#include "support/options.h"

/* How far to go. Where several are asked for, the greatest wins. */
enum goal { GOAL_LINK, GOAL_OBJECT, GOAL_ASSEMBLY, GOAL_SYNTAX, GOAL_EMIT, GOAL_PREPROCESS, GOAL_VERSION, GOAL_HELP };

enum language { LANGUAGE_C, LANGUAGE_PREPROCESSED_C, LANGUAGE_OTHER };

struct input {
    const char *path;
    enum language language;
    const char *named_language; /* by -x, or null */
    bool is_cuda;               /* with LANGUAGE_C */
    int link_position;          /* where its object goes in `link_flags` */
};

struct command {
    enum goal goal;
    struct options options;
    const char *output; /* or null */
    LIST(struct input) sources;
    int linker_inputs;

    string_list common_flags; /* for every step */
    string_list preprocessor_flags;
    string_list listing_flags; /* those that change what -E prints */
    string_list dependency_flags;
    string_list assembler_flags;
    string_list link_flags; /* with objects and libraries, in the order given */

    bool writes_dependencies, names_dependency_target;
    const char *dependency_file; /* or null */
    bool is_cplusplus;           /* the program was called as ferryc++ */
    bool omits_libraries, names_optimization;
    bool has_answered;            /* -V, which needs no input */
    const char *foreign_abi_flag; /* one that changes C's types in a way that Ferry does not follow, or null */
};

/* A mistake is fatal. */
struct command parse_command(int argc, char **argv);

#endif
