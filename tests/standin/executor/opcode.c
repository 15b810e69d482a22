/* Reads an opcode such as ld.global.nc.v4.f32. Types and the modifiers below become fields of the instruction, and the
 * words that remain name its form. */
#include "forms.h"
#include "syntax.h"

#include <fenv.h>

static const struct modifier {
    const char *name;
    uint8_t class, space, elements, operation;
    uint16_t flags;
    int rounding;
} modifiers[] = {
    {"rn", .class = ROUNDING},
    {"rz", ROUNDING, .flags = DIRECTED, .rounding = FE_TOWARDZERO},
    {"rm", ROUNDING, .flags = DIRECTED, .rounding = FE_DOWNWARD},
    {"rp", ROUNDING, .flags = DIRECTED, .rounding = FE_UPWARD},
    {"rni", ROUNDING, .flags = INTEGRAL},
    {"rzi", ROUNDING, .flags = INTEGRAL | DIRECTED, .rounding = FE_TOWARDZERO},
    {"rmi", ROUNDING, .flags = INTEGRAL | DIRECTED, .rounding = FE_DOWNWARD},
    {"rpi", ROUNDING, .flags = INTEGRAL | DIRECTED, .rounding = FE_UPWARD},
    {"ftz", ROUNDING, .flags = FLUSHES},
    {"sat", ROUNDING, .flags = SATURATES},
    {"approx", .class = ROUNDING},
    {"full", .class = ROUNDING},
    {"global", ADDRESSED, .space = GLOBAL},
    {"shared", ADDRESSED, .space = SHARED},
    {"shared::cta", ADDRESSED, .space = SHARED},
    {"local", ADDRESSED, .space = LOCAL},
    {"const", ADDRESSED, .space = CONSTANT},
    {"param", ADDRESSED, .space = PARAMETER},
    {"param::entry", ADDRESSED, .space = PARAMETER},
    {"param::func", ADDRESSED, .space = PARAMETER},
    {"v2", ADDRESSED, .elements = 2},
    {"v4", ADDRESSED, .elements = 4},
    {"v8", ADDRESSED, .elements = 8},
    {"nc", ADDRESSED, .flags = READ_ONLY},
    {"cv", ADDRESSED, .flags = POLLS},
    {"cg", ADDRESSED, .flags = POLLS},
    {"volatile", ORDERING, .flags = POLLS},
    {"relaxed", ORDERING, .flags = POLLS},
    {"acquire", ORDERING, .flags = POLLS},
    {"aligned", ORDERING, .flags = ALIGNED},
    {"add", OPERATION, .operation = ADD},
    {"min", OPERATION, .operation = MIN},
    {"max", OPERATION, .operation = MAX},
    {"and", OPERATION, .operation = AND},
    {"or", OPERATION, .operation = OR},
    {"xor", OPERATION, .operation = XOR},
    {"inc", OPERATION, .operation = INCREMENT},
    {"dec", OPERATION, .operation = DECREMENT},
    {"exch", OPERATION, .operation = EXCHANGE},
    {"cas", OPERATION, .operation = SWAP},
    {"popc", OPERATION, .operation = POPULATION},
    {"noftz", .class = OPERATION},
};

/* These change nothing where one thread runs at a time and there are no caches. */
static const char *const cache_hints[] = {"ca",
                                          "cs",
                                          "lu",
                                          "wb",
                                          "wt",
                                          "L1",
                                          "L2",
                                          "L1::evict_normal",
                                          "L1::evict_first",
                                          "L1::evict_last",
                                          "L1::evict_unchanged",
                                          "L1::no_allocate",
                                          "L2::evict_normal",
                                          "L2::evict_last",
                                          "L2::64B",
                                          "L2::128B",
                                          "L2::256B",
                                          NULL};
static const char *const orders[] = {"weak", "release", "acq_rel", "sc",  "cta", "gpu",
                                     "gl",   "sys",     "sync",    "uni", NULL};

static const struct form *const tables[] = {integer_forms,    real_forms,       comparison_forms,
                                            conversion_forms, memory_forms,     atomic_forms,
                                            control_forms,    collective_forms, barrier_forms};

static bool is_among(const char *word, const char *const *list)
{
    while (*list && strcmp(*list, word) != 0)
        list++;
    return *list;
}

/* Returns the modifier's class, or 0 if it has none. */
static unsigned apply_modifier(const char *word, struct instruction *in)
{
    for (const struct modifier *modifier = modifiers; modifier < modifiers + COUNT_OF(modifiers); modifier++) {
        if (strcmp(modifier->name, word) != 0)
            continue;
        in->flags |= modifier->flags;
        in->space = modifier->space ? modifier->space : in->space;
        in->elements = modifier->elements ? modifier->elements : in->elements;
        in->operation = modifier->operation ? modifier->operation : in->operation;
        in->rounding = modifier->flags & DIRECTED ? modifier->rounding : in->rounding;
        return modifier->class;
    }
    return is_among(word, cache_hints) ? ADDRESSED : is_among(word, orders) ? ORDERING : 0;
}

static const struct form *find_form(const char *name, enum kind kind, unsigned classes)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct form *form = tables[i]; form->name; form++)
            if (*form->name == *name && strcmp(form->name, name) == 0 && form->kinds & kind &&
                !(classes & ~form->classes))
                return form;
    return NULL;
}

bool decode_opcode(const char *opcode, struct instruction *out)
{
    char words[128], name[sizeof words], *rest = NULL;
    if (snprintf(words, sizeof words, "%s", opcode) >= (int)sizeof words || *opcode == '.')
        return false;
    char *end = stpcpy(name, strtok_r(words, ".", &rest));
    unsigned classes = 0;
    out->elements = 1;
    out->source_type.kind = UNTYPED;
    for (const char *word = NULL; (word = strtok_r(NULL, ".", &rest));) {
        if (find_type(word, &out->source_type)) {
            out->type = out->type.kind ? out->type : out->source_type;
            continue;
        }
        unsigned class = apply_modifier(word, out);
        classes |= class;
        if (!class)
            end = stpcpy(stpcpy(end, "."), word);
    }
    out->form = find_form(name, out->source_type.kind, classes);
    if (!out->form)
        return false;
    out->run = out->form->run;
    out->flags |= out->form->flags;
    return true;
}
