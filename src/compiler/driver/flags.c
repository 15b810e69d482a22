#include "driver/flags.h"

#include "c/diagnostic.h"
#include "driver/foreign_flags.h"
#include "driver/nvcc.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum shape {
    EXACT,    /* -c */
    JOINED,   /* -O2: anything may follow the name */
    OPTIONAL, /* -acc or -acc=gpu */
    VALUED,   /* -I dir or -Idir */
    SEPARATE, /* -Xlinker arg */
    FOLLOWED  /* like JOINED, and then another argument */
};

enum step { NO_STEP, EVERY_STEP, PREPROCESSOR, LISTING, DEPENDENCIES, ASSEMBLER, LINKER };

struct flag {
    const char *name;
    enum shape shape;
    enum step step; /* where the host compiler gets it */
    enum goal goal;
    void (*note)(struct flag_reader *reader);
};

/* Whether the flag's value, a list such as "tesla:cc80,managed", has this word. */
static bool value_has(const struct flag_reader *reader, const char *word)
{
    for (const char *at = reader->value; *at; at += *at != '\0') {
        size_t length = strcspn(at, ",:");
        if (length == strlen(word) && strncmp(at, word, length) == 0)
            return true;
        at += length;
    }
    return false;
}

static void note_architectures(struct flag_reader *reader)
{
    add_architectures(&reader->command.options, reader->value);
}

static void note_managed(struct flag_reader *reader)
{
    reader->command.options.managed = true;
}

static void note_preference(struct flag_reader *reader)
{
    reader->command.options.prefers_host = strcmp(reader->argument, "-fprefer-host") == 0;
}

static void note_no_offload(struct flag_reader *reader)
{
    reader->command.options.keeps_to_host = true;
    LIST_PUSH(reader->command.preprocessor_flags, "-U__INTEL_OFFLOAD");
}

static void note_mandatory_offload(struct flag_reader *reader)
{
    reader->command.options.must_offload = true;
}

static void note_help(struct flag_reader *reader)
{
    (void)reader;
    print_foreign_flags();
    exit(0);
}

/* Other compilers go on with their work. */
static void note_banner(struct flag_reader *reader)
{
    fprintf(stderr, "ferrycc %s\n", FERRY_VERSION);
    reader->command.has_answered = true;
}

/* Objects register their own device code, so the result of this step is empty. */
static void note_device_link(struct flag_reader *reader)
{
    LIST_PUSH(reader->command.sources,
              (struct input){.path = "/dev/null", .language = LANGUAGE_OTHER, .named_language = "assembler"});
    LIST_PUSH(reader->command.assembler_flags, "-Wa,--noexecstack");
}

static void note_openacc(struct flag_reader *reader)
{
    reader->names_openacc = true;
    reader->refuses_openacc = false;
}

static void note_openmp(struct flag_reader *reader)
{
    reader->names_openmp = true;
    reader->refuses_openmp = false;
}

static void note_no_openacc(struct flag_reader *reader)
{
    reader->refuses_openacc = true;
}

static void note_no_openmp(struct flag_reader *reader)
{
    reader->refuses_openmp = true;
}

/* The host compiler gets the sanitizers that are its own. */
static void note_sanitizers(struct flag_reader *reader)
{
    reader->command.options.checks_mappings |= value_has(reader, "offload");
    for (const char *at = reader->value; *at; at += *at != '\0') {
        const char *flag = arena_format("-fsanitize=%.*s", (int)strcspn(at, ","), at);
        if (strcmp(flag, "-fsanitize=offload") != 0)
            LIST_PUSH(reader->command.common_flags, flag);
        at += strcspn(at, ",");
    }
}

static void note_emit(struct flag_reader *reader)
{
    static const char *const forms[] = {
        [FORM_C] = "c", [FORM_CUDA] = "cuda", [FORM_OPENCL] = "opencl", [FORM_IR] = "ir"};
    struct spelling spelling = {.wrong = reader->value};
    for (int form = 0; form < COUNT_OF(forms); form++) {
        if (strcmp(reader->value, forms[form]) == 0) {
            reader->command.options.form = form;
            return;
        }
        spelling_offer(&spelling, forms[form]);
    }
    fatal("--emit takes c, cuda, opencl or ir, not '%s'%s", reader->value, spelling_hint(&spelling));
}

static void note_optimization(struct flag_reader *reader)
{
    struct options *options = &reader->command.options;
    bool is_fast = strcmp(reader->value, "fast") == 0;
    long level = isdigit((unsigned char)*reader->value) ? strtol(reader->value, NULL, 10) : 1;
    options->optimization = is_fast || level > 3 ? 3 : (int)level;
    options->fast_math |= is_fast;
    reader->command.names_optimization = true;
}

static void note_fast_math(struct flag_reader *reader)
{
    reader->command.options.fast_math = strcmp(reader->argument, "-fno-fast-math") != 0;
}

static void note_contraction(struct flag_reader *reader)
{
    reader->command.options.no_contract = strcmp(reader->value, "off") == 0;
}

static void note_math_errno(struct flag_reader *reader)
{
    reader->command.options.math_errno = strcmp(reader->argument, "-fmath-errno") == 0;
}

static void note_trapping_math(struct flag_reader *reader)
{
    reader->command.options.trapping_math = strcmp(reader->argument, "-ftrapping-math") == 0;
}

static void note_aliasing(struct flag_reader *reader)
{
    reader->command.options.loose_aliasing = strcmp(reader->argument, "-fno-strict-aliasing") == 0;
}

static void note_info(struct flag_reader *reader)
{
    reader->command.options.info = true;
}

static void note_safe_pointers(struct flag_reader *reader)
{
    reader->command.options.safe_pointers = true;
}

static void note_local_subscripts(struct flag_reader *reader)
{
    reader->command.options.local_subscripts = true;
}

static void note_parse_all(struct flag_reader *reader)
{
    reader->command.options.parse_all = true;
}

static void note_architecture(struct flag_reader *reader)
{
    reader->command.options.is_native = strcmp(reader->argument, "-march=native") == 0;
}

static void note_exact_math(struct flag_reader *reader)
{
    reader->command.options.exact_math = strcmp(reader->argument, "-Kieee") == 0;
}

static void note_forced_vectors(struct flag_reader *reader)
{
    reader->command.options.forces_vectors = true;
}

static void note_portable_vectors(struct flag_reader *reader)
{
    reader->command.options.portable_vector_bytes = (int)strtol(strchr(reader->argument, '=') + 1, NULL, 10);
}

static void note_verify(struct flag_reader *reader)
{
    reader->command.options.verifies_ir = true;
}

static void note_dump(struct flag_reader *reader)
{
    reader->command.options.dump_after = reader->value;
}

static void note_output(struct flag_reader *reader)
{
    reader->command.output = reader->value;
}

static void note_language(struct flag_reader *reader)
{
    reader->language = strcmp(reader->value, "none") == 0 ? NULL : reader->value;
}

static void note_dependencies(struct flag_reader *reader)
{
    reader->command.writes_dependencies = true;
}

static void note_dependency_file(struct flag_reader *reader)
{
    reader->command.dependency_file = reader->value;
}

static void note_dependency_target(struct flag_reader *reader)
{
    reader->command.names_dependency_target = true;
}

static void note_library(struct flag_reader *reader)
{
    reader->command.linker_inputs++;
}

static void note_no_libraries(struct flag_reader *reader)
{
    reader->command.omits_libraries = true;
}

static void note_foreign_abi(struct flag_reader *reader)
{
    reader->command.foreign_abi_flag = reader->argument;
}

/* The first row that matches counts. A flag that matches none goes to every step. Other compilers' flags come after
 * Ferry's own, and before cc's. */
static const struct flag flags[] = {
    /* Ferry's own */
    {"--help=flags", EXACT, .note = note_help},
    {"-V", EXACT, .note = note_banner},
    {"--help", EXACT, .goal = GOAL_HELP},
    {"--version", EXACT, .goal = GOAL_VERSION},
    {"--emit", OPTIONAL, .goal = GOAL_EMIT, .note = note_emit},
    {"--dump-after=", JOINED, .note = note_dump},
    {"--verify-ir", EXACT, .note = note_verify},
    {"--force-vectors", EXACT, .note = note_forced_vectors},
    {"--portable-vectors=16", EXACT, .note = note_portable_vectors},
    {"--portable-vectors=32", EXACT, .note = note_portable_vectors},
    {"--portable-vectors=64", EXACT, .note = note_portable_vectors},
    {"-march=", JOINED, .step = EVERY_STEP, .note = note_architecture},
    {"-Kieee", EXACT, .note = note_exact_math},
    {"-Knoieee", EXACT, .note = note_exact_math},
    {"--parse-all", EXACT, .note = note_parse_all},
    {"-Minfo", OPTIONAL, .note = note_info},
    {"-fopenacc", EXACT, .note = note_openacc},
    {"-fopenmp", EXACT, .note = note_openmp},
    {"-fno-openacc", EXACT, .note = note_no_openacc},
    {"-fno-openmp", EXACT, .note = note_no_openmp},
    {"-fmanaged", EXACT, .note = note_managed},
    {"-fxmp-local-subscripts", EXACT, .note = note_local_subscripts},
    {"-fsanitize=", JOINED, .note = note_sanitizers},
    {"-Msafeptr", OPTIONAL, .note = note_safe_pointers},
    {"-fprefer-host", EXACT, .note = note_preference},
    {"-fno-prefer-host", EXACT, .note = note_preference},
    {"-fno-offload", EXACT, .note = note_no_offload},
    {"-fmandatory-offload", EXACT, .note = note_mandatory_offload},
    {"-fdevice-fast-math", EXACT, .note = note_fast_math},
    {"--offload-arch=", JOINED, .note = note_architectures},
    {"--device-link", EXACT, .goal = GOAL_OBJECT, .note = note_device_link},

    /* clang's for a device's tools, whose names may end in a target */
    {"-Xopenmp-target", FOLLOWED, .step = NO_STEP},
    {"-Xoffload-linker", FOLLOWED, .step = NO_STEP},

    /* cc's, where Ferry must know them too */
    {"-c", EXACT, .goal = GOAL_OBJECT},
    {"-S", EXACT, .goal = GOAL_ASSEMBLY},
    {"-E", EXACT, .goal = GOAL_PREPROCESS},
    {"-fsyntax-only", EXACT, .goal = GOAL_SYNTAX},
    {"-o", VALUED, .note = note_output},
    {"-x", VALUED, .note = note_language},
    {"-O", JOINED, .step = EVERY_STEP, .note = note_optimization},
    {"-ffast-math", EXACT, .step = EVERY_STEP, .note = note_fast_math},
    {"-fno-fast-math", EXACT, .step = EVERY_STEP, .note = note_fast_math},
    {"-ffp-contract=", JOINED, .step = EVERY_STEP, .note = note_contraction},
    {"-fmath-errno", EXACT, .step = EVERY_STEP, .note = note_math_errno},
    {"-fno-math-errno", EXACT, .step = EVERY_STEP, .note = note_math_errno},
    {"-ftrapping-math", EXACT, .step = EVERY_STEP, .note = note_trapping_math},
    {"-fno-trapping-math", EXACT, .step = EVERY_STEP, .note = note_trapping_math},
    {"-fstrict-aliasing", EXACT, .step = EVERY_STEP, .note = note_aliasing},
    {"-fno-strict-aliasing", EXACT, .step = EVERY_STEP, .note = note_aliasing},
    {"-m32", EXACT, .step = EVERY_STEP, .note = note_foreign_abi},
    {"-mx32", EXACT, .step = EVERY_STEP, .note = note_foreign_abi},
    {"-mms-bitfields", EXACT, .step = EVERY_STEP, .note = note_foreign_abi},
    {"-fshort-enums", EXACT, .step = EVERY_STEP, .note = note_foreign_abi},
    {"-fshort-wchar", EXACT, .step = EVERY_STEP, .note = note_foreign_abi},
    {"-fpack-struct", OPTIONAL, .step = EVERY_STEP, .note = note_foreign_abi},
    {"-fsingle-precision-constant", EXACT, .step = EVERY_STEP, .note = note_foreign_abi},
    {CHAR_MIN < 0 ? "-funsigned-char" : "-fsigned-char", EXACT, .step = EVERY_STEP, .note = note_foreign_abi},

    {"-M", EXACT, .step = LISTING, .goal = GOAL_PREPROCESS},
    {"-MM", EXACT, .step = LISTING, .goal = GOAL_PREPROCESS},
    {"-P", EXACT, .step = LISTING},
    {"-C", EXACT, .step = LISTING},
    {"-CC", EXACT, .step = LISTING},
    {"-dM", EXACT, .step = LISTING},
    {"-dD", EXACT, .step = LISTING},
    {"-dN", EXACT, .step = LISTING},
    {"-dI", EXACT, .step = LISTING},
    {"-dU", EXACT, .step = LISTING},
    {"-fdirectives-only", EXACT, .step = LISTING},
    {"-MD", EXACT, .step = DEPENDENCIES, .note = note_dependencies},
    {"-MMD", EXACT, .step = DEPENDENCIES, .note = note_dependencies},
    {"-MF", VALUED, .step = DEPENDENCIES, .note = note_dependency_file},
    {"-MT", VALUED, .step = DEPENDENCIES, .note = note_dependency_target},
    {"-MQ", VALUED, .step = DEPENDENCIES, .note = note_dependency_target},
    {"-MP", EXACT, .step = DEPENDENCIES},
    {"-MG", EXACT, .step = DEPENDENCIES},

    {"-D", VALUED, .step = PREPROCESSOR},
    {"-U", VALUED, .step = PREPROCESSOR},
    {"-I", VALUED, .step = PREPROCESSOR},
    {"-include", VALUED, .step = PREPROCESSOR},
    {"-imacros", VALUED, .step = PREPROCESSOR},
    {"-isystem", VALUED, .step = PREPROCESSOR},
    {"-iquote", VALUED, .step = PREPROCESSOR},
    {"-idirafter", VALUED, .step = PREPROCESSOR},
    {"-iprefix", VALUED, .step = PREPROCESSOR},
    {"-iwithprefixbefore", VALUED, .step = PREPROCESSOR},
    {"-iwithprefix", VALUED, .step = PREPROCESSOR},
    {"-isysroot", VALUED, .step = PREPROCESSOR},
    {"-nostdinc", EXACT, .step = PREPROCESSOR},
    {"-undef", EXACT, .step = PREPROCESSOR},
    {"-finput-charset=", JOINED, .step = PREPROCESSOR},
    {"-Wp,", JOINED, .step = PREPROCESSOR},
    {"-Xpreprocessor", SEPARATE, .step = PREPROCESSOR},

    {"-Wa,", JOINED, .step = ASSEMBLER},
    {"-Xassembler", SEPARATE, .step = ASSEMBLER},

    {"-l", VALUED, .step = LINKER, .note = note_library},
    {"-L", VALUED, .step = LINKER},
    {"-T", VALUED, .step = LINKER},
    {"-u", SEPARATE, .step = LINKER},
    {"-z", SEPARATE, .step = LINKER},
    {"-e", SEPARATE, .step = LINKER},
    {"-Wl,", JOINED, .step = LINKER},
    {"-Xlinker", SEPARATE, .step = LINKER},
    {"-fuse-ld=", JOINED, .step = LINKER},
    {"-shared", JOINED, .step = LINKER},
    {"-static", JOINED, .step = LINKER},
    {"-rdynamic", EXACT, .step = LINKER},
    {"-pie", EXACT, .step = LINKER},
    {"-no-pie", EXACT, .step = LINKER},
    {"-s", EXACT, .step = LINKER},
    {"-nostartfiles", EXACT, .step = LINKER},
    {"-r", EXACT, .step = LINKER, .note = note_no_libraries},
    {"-nostdlib", EXACT, .step = LINKER, .note = note_no_libraries},
    {"-nodefaultlibs", EXACT, .step = LINKER, .note = note_no_libraries},

    {"-B", VALUED, .step = EVERY_STEP},
    {"--param", SEPARATE, .step = EVERY_STEP},
    {"--sysroot", SEPARATE, .step = EVERY_STEP},
    {"-target", SEPARATE, .step = EVERY_STEP},
    {"-Xclang", SEPARATE, .step = EVERY_STEP},
    {"-mllvm", SEPARATE, .step = EVERY_STEP},
    {"-aux-info", SEPARATE, .step = EVERY_STEP},
    {"-dumpbase", SEPARATE, .step = EVERY_STEP},
    {"-dumpdir", SEPARATE, .step = EVERY_STEP},
    {"-", JOINED, .step = EVERY_STEP},
};

/* Sets `*rest` to what follows the name and its '='. */
static const struct flag *find_flag(const char *argument, const char **rest)
{
    for (const struct flag *flag = flags;; flag++) {
        size_t length = strlen(flag->name);
        if (strncmp(argument, flag->name, length) != 0)
            continue;
        bool has_equals = argument[length] == '=' && (flag->shape == OPTIONAL || flag->shape == SEPARATE);
        *rest = argument + length + has_equals;
        if (!argument[length] || has_equals || flag->shape == JOINED || flag->shape == VALUED ||
            flag->shape == FOLLOWED)
            return flag;
    }
}

static string_list *step_flags(struct command *command, enum step step)
{
    string_list *lists[] = {[EVERY_STEP] = &command->common_flags,   [PREPROCESSOR] = &command->preprocessor_flags,
                            [LISTING] = &command->listing_flags,     [DEPENDENCIES] = &command->dependency_flags,
                            [ASSEMBLER] = &command->assembler_flags, [LINKER] = &command->link_flags};
    return lists[step];
}

bool read_flag(struct flag_reader *reader, const char *argument, const char *next)
{
    if (*argument != '-')
        fatal("'%s' is not a flag", argument);
    const struct flag *flag = find_flag(argument, &reader->value);
    bool is_ferrys = flag->step == NO_STEP && flag->shape != VALUED;
    string_list meaning = {0};
    int count = is_ferrys ? 0 : translate_foreign_flag(argument, next, &meaning);
    if (meaning.count == 1 && !strcmp(meaning.items[0], argument)) /* it is spelled as the host compiler's already */
        count = meaning.count = 0;
    for (int i = 0; i < meaning.count; i++)
        i += read_flag(reader, meaning.items[i], i + 1 < meaning.count ? meaning.items[i + 1] : NULL);
    if (count)
        return count > 1;
    bool takes_next =
        flag->shape == FOLLOWED || ((flag->shape == VALUED || flag->shape == SEPARATE) && !*reader->value);
    if (takes_next && !next)
        fatal("'%s' needs an argument", argument);
    reader->argument = argument;
    if (takes_next)
        reader->value = next;
    if (flag->goal > reader->command.goal)
        reader->command.goal = flag->goal;
    if (flag->note)
        flag->note(reader);
    if (flag->step != NO_STEP)
        strings_add(step_flags(&reader->command, flag->step), argument, takes_next ? next : NULL, NULL);
    return takes_next;
}
