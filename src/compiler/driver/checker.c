/* checker.c: the host compiler calls ThreadSanitizer's entry points before each load and store, and the checker's
 * library defines them. So every access is seen, whichever dialect or plain C it comes from. */
#include "driver/checker.h"

#include <string.h>

/* A fortified call would go to a function that the checker does not wrap. */
void add_checker_preprocessor_flags(string_list *arguments, const struct options *options)
{
    if (options->checks_mappings)
        strings_add(arguments, "-U_FORTIFY_SOURCE", NULL);
}

/* The optimiser must not add a load that the program does not make, or hide one in an inlined memcpy.
 * clang skips an element of a local array unless it gives up on asking whether the address escapes.
 * Locals are forgotten frame by frame, so no two in one frame may share a place. */
void add_checker_compiler_flags(string_list *arguments, const struct options *options)
{
    if (!options->checks_mappings)
        return;
    strings_add(arguments, "-fsanitize=thread", "-g", "-fno-lto", "-fno-builtin", "-fno-optimize-sibling-calls",
                "-fno-omit-frame-pointer", NULL);
    if (options->host_is_clang)
        strings_add(arguments, "-fno-vectorize", "-fno-slp-vectorize", "-Xclang", "-disable-lifetime-markers", "-mllvm",
                    "-tsan-instrument-read-before-write", "-mllvm", "-capture-tracking-max-uses-to-explore=0", NULL);
    else
        strings_add(arguments, "-fstack-reuse=none", "-Wno-tsan", "-fno-tree-loop-im", "-fno-tree-pre",
                    "-fno-code-hoisting", "-fno-hoist-adjacent-loads", "-fno-ipa-icf", "-fno-tree-tail-merge",
                    "-fno-crossjumping", NULL);
}

void add_checker_linker_flags(string_list *arguments, const struct command *command, const char *folder)
{
    if (!command->options.checks_mappings)
        return;
    string_list flags = command->common_flags;
    LIST_EACH(flag, flags)
        if (!strcmp(*flag, "-fsanitize=address") || !strcmp(*flag, "-fsanitize=thread"))
            fatal("'-fsanitize=offload' cannot be combined with '%s'", *flag);
    strings_add(arguments, arena_format("@%s/ferry_check.options", folder), arena_format("%s/libferry_check.a", folder),
                NULL);
}
