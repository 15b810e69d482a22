/* lower.c: finds where device code starts, and puts the lowered unit together. */
#include "c/diagnostic.h"
#include "c/parse.h"
#include "dialects/cuda/cuda.h"
#include "dialects/cxx/lowering.h"

#include <string.h>

/* A data construct outlives the function that begins it: the C++ object of its scope takes it over. */
static const char scope_support[] =
    "static __inline__ void ferry_use(int unused, ...) {}\n"
    "extern void *ferry_open_construct;\n"
    "static __inline__ void ferry_keep_construct(void **scope, void *construct)\n"
    "{ __builtin_memcpy(scope, construct, 3 * sizeof(void *)); __builtin_memset(construct, 0, 3 * sizeof(void *)); }\n";

static void note_marking(const struct lowering *unit, const struct node *node)
{
    long number = number_of(node, "marking");
    if (node_is(node, "root") && number)
        link_of(node, "target")->marking = &unit->part->marked->markings.items[number - 1];
    if (node_is(node, "root") && number && node_is(link_of(node, "target"), "global"))
        link_of(node, "target")->is_defined = true;
    if (node_is(node, "mark"))
        LIST_EACH(item, node->children) {
            struct node *variable = *item;
            while (!link_of(variable, "target") && variable->children.count)
                variable = child(variable, 0);
            if (link_of(variable, "target"))
                link_of(variable, "target")->is_defined = true;
        }
}

/* Other functions are lowered only if device code calls them. */
static void lower_root(struct frame *frame, struct node *entity)
{
    bool is_kernels = frame->unit->part->is_kernels, is_kernel = number_of(entity, "kernel");
    if (is_kernels ? !is_kernel && !number_of(entity, "device") : !entity->marking || is_kernel)
        return;
    frame->unit->at = entity;
    if (is_in_prelude(frame->unit, entity))
        return;
    LIST_EACH(symbol, frame->unit->part->unexported)
        if (!is_kernel && !strcmp(*symbol, text_of(entity, "symbol")))
            return;
    if (node_is(entity, "global") &&
        !(number_of(type_of(entity), "const") && !number_of(entity, "external") && !is_kernels))
        global_place(frame, entity);
    else if (child_of_kind(entity, "body") &&
             (is_kernel || (number_of(entity, "external") && number_of(entity, "unique"))))
        c_function_name(frame, entity);
}

static void define_pending_functions(struct lowering *unit)
{
    for (int i = 0; i < unit->pending_functions.count; i++)
        define_function(unit, unit->pending_functions.items[i]);
    unit->pending_functions.count = 0;
    unit->function = NULL;
}

const char *lower_cxx(struct cxx_part *part)
{
    const int errors = error_count();
    struct tree tree = read_tree(part->tree);
    struct lowering unit = {.part = part};
    struct frame frame = {.unit = &unit};
    if (part->prelude)
        unit.prelude = parse_cuda_header(part->prelude);
    reserve_local_names(&unit, &tree);
    LIST_EACH(node, tree.outermost)
        if (!part->is_kernels)
            note_marking(&unit, *node);
    /* Kernels come first, so that a function's first use is a call if it has one. */
    LIST_EACH(node, tree.outermost)
        if (node_is(*node, "root") && number_of(link_of(*node, "target"), "kernel"))
            lower_root(&frame, link_of(*node, "target"));
    define_pending_functions(&unit);
    LIST_EACH(node, tree.outermost) {
        if (node_is(*node, "root")) {
            lower_root(&frame, link_of(*node, "target"));
        } else if (node_is(*node, "region") && !part->is_kernels) {
            lower_cxx_region(&unit, *node);
        } else if (node_is(*node, "mark") && !part->is_kernels) {
            unit.at = *node;
            const char *pragma = pragma_of(&frame, *node);
            text_format(&unit.declarations, "%s\n", pragma);
        }
    }
    define_pending_functions(&unit);
    define_pending_records(&unit);
    if (error_count() > errors || !(unit.declarations.length + unit.definitions.length + part->marked->is_managed))
        return NULL;
    return arena_format("%s\n# 1 \"" LOWERED_FILE "\"\n%s%s%s%s%s", part->prelude ? part->prelude->text : "",
                        part->is_kernels ? "" : text_string(&part->marked->requirements), scope_support,
                        text_string(&unit.types), text_string(&unit.declarations), text_string(&unit.definitions));
}
