/* offload_table.c: Intel's offload pragmas. */
#include "directives/directive.h"

#define MOVING (OFFLOAD_RUN | OFFLOAD_TRANSFER)
#define REQUESTS (MOVING | OFFLOAD_WAIT)

// clang-format off
static const struct clause_spec modifiers[] = {
    {.name = "length", .id = CLAUSE_LENGTH, .args = ARGS_EXPRESSION, .on = MOVING, .once = true},
    {.name = "alloc_if", .id = CLAUSE_ALLOCATE_IF, .args = ARGS_EXPRESSION, .on = MOVING, .once = true},
    {.name = "free_if", .id = CLAUSE_FREE_IF, .args = ARGS_EXPRESSION, .on = MOVING, .once = true},
    {.name = "align", .id = CLAUSE_ALIGN, .args = ARGS_EXPRESSION, .on = MOVING, .once = true},
    {.name = "alloc", .id = CLAUSE_ROOM, .args = ARGS_VARIABLES, .on = MOVING, .once = true},
    {.name = "into", .id = CLAUSE_INTO, .args = ARGS_VARIABLES, .on = MOVING, .once = true},
    {.name = "targetptr", .id = CLAUSE_DEVICE_POINTER, .on = MOVING},
    {.name = "preallocated", .id = CLAUSE_PREALLOCATED, .on = MOVING},
    {.name = "extent", .id = CLAUSE_UNSUPPORTED, .on = MOVING},
    {.name = "alloc_extent", .id = CLAUSE_UNSUPPORTED, .on = MOVING},
    {.name = "into_extent", .id = CLAUSE_UNSUPPORTED, .on = MOVING},
    {0},
};

#define MOVE(spelling, places, flags) \
    {.name = (spelling), .id = CLAUSE_MOVE, .args = ARGS_VARIABLES, .on = (places), .map = (flags), .options = modifiers}

static const struct clause_spec clauses[] = {
    MOVE("in", MOVING, FERRY_MAP_TO),
    MOVE("out", MOVING, FERRY_MAP_FROM),
    MOVE("inout", MOVING, FERRY_MAP_TO | FERRY_MAP_FROM),
    MOVE("nocopy", MOVING, 0),
    {.name = "target", .id = CLAUSE_DEVICE, .args = ARGS_TARGET, .on = REQUESTS, .words = "mic MIC", .once = true},
    {.name = "if", .id = CLAUSE_IF, .args = ARGS_EXPRESSION, .on = REQUESTS, .once = true},
    {.name = "mandatory", .id = CLAUSE_MANDATORY, .on = REQUESTS},
    {.name = "optional", .id = CLAUSE_OPTIONAL, .on = REQUESTS},
    {.name = "status", .id = CLAUSE_STATUS, .args = ARGS_VARIABLES, .on = REQUESTS, .once = true},
    {.name = "signal", .id = CLAUSE_SIGNAL, .args = ARGS_EXPRESSION, .on = MOVING, .once = true},
    {.name = "wait", .id = CLAUSE_WAIT, .args = ARGS_EXPRESSIONS, .on = REQUESTS},
    {.name = "stream", .id = CLAUSE_STREAM, .args = ARGS_EXPRESSION, .on = REQUESTS, .once = true},
    /* Only cilk.c writes these. */
    {.name = "ferry_argument", .id = CLAUSE_ARGUMENT, .args = ARGS_EXPRESSIONS, .on = OFFLOAD_RUN},
    {.name = "ferry_result", .id = CLAUSE_RESULT, .args = ARGS_VARIABLES, .on = OFFLOAD_RUN},
    {.name = "ferry_spawn", .id = CLAUSE_SPAWN, .args = ARGS_EXPRESSION, .on = OFFLOAD_RUN},
    {0},
};

/* marks.c reads it. */
static const struct clause_spec marking = {.name = "offload_attribute", .id = CLAUSE_HINT, .args = ARGS_UNREAD};

static const struct directive_spec directives[] = {
    {.name = "offload", .leaves = OFFLOAD_RUN},
    {.name = "offload_transfer", .leaves = OFFLOAD_TRANSFER, .stands_alone = true},
    {.name = "offload_wait", .leaves = OFFLOAD_WAIT, .stands_alone = true},
    {.name = "offload_attribute", .leaves = OFFLOAD_ATTRIBUTE, .stands_alone = true, .argument = &marking},
    {0},
};
// clang-format on

const struct dialect offload_dialect = {NULL, "offload", directives, clauses};

bool is_offload_pragma(const struct token *pragma)
{
    for (const struct directive_spec *spec = directives; spec->name; spec++)
        if (token_is(pragma + 1, spec->name))
            return true;
    return false;
}
