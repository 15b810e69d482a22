/* binding.c: joins the host's code to the lowered C. It edits LLVM's text before any optimiser has seen it, so a static
 * variable or kernel that only the C uses is still there as it was written. */
#include "dialects/cxx/cxx.h"

#include <string.h>

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

static const char *llvm_name(const char *symbol)
{
    return arena_format(symbol[strspn(symbol, NAME_BYTES)] ? "@\"%s\"" : "@%s", symbol);
}

static bool starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

bool host_defines(const char *host_code, const char *symbol)
{
    const char *variable = arena_format("\n%s = ", llvm_name(symbol)), *at = strstr(host_code, variable);
    if (at)
        return !starts_with(at + strlen(variable), "extern") && !starts_with(at + strlen(variable), "available");
    const char *function = arena_format(" %s(", llvm_name(symbol));
    for (at = host_code; (at = strstr(at + 1, function));)
        if (starts_with(memrchr(host_code, '\n', (size_t)(at - host_code)), "\ndefine "))
            return true;
    return false;
}

static const struct host_binding *replacement(host_binding_list bindings, const char *name, size_t length)
{
    LIST_EACH(binding, bindings)
        if (binding->kind == BIND_REPLACE && !strncmp(binding->symbol, name, length) && !binding->symbol[length])
            return binding;
    return NULL;
}

struct text bind_host_code(const char *host_code, host_binding_list bindings)
{
    struct text out = {0};
    for (const char *at = host_code; *at;) {
        size_t length = *at == '"'   ? 2 + strcspn(at + 1, "\"")
                        : *at == '@' ? 1 + strspn(at + 1, NAME_BYTES)
                                     : strcspn(at, "\"@");
        const struct host_binding *binding = *at == '@' ? replacement(bindings, at + 1, length - 1) : NULL;
        if (binding && at[-1] == '\n') {
            text_format(&out, "%s = external global [0 x i8]", llvm_name(binding->label));
            length = strcspn(at, "\n");
        } else if (binding) {
            text_add(&out, llvm_name(binding->label));
        } else {
            text_append(&out, at, strnlen(at, length));
        }
        at += strnlen(at, length);
    }
    LIST_EACH(binding, bindings)
        if (binding->kind == BIND_ALIAS && host_defines(host_code, binding->symbol))
            text_format(&out, "%s = weak %salias i8, ptr %s\n", llvm_name(binding->label),
                        starts_with(binding->label, "ferry_") ? "hidden " : "", llvm_name(binding->symbol));
    return out;
}

void share_heap(struct text *host_code)
{
    static const char *const allocators[][2] = {
        {"_Znwm", "malloc"}, {"_Znam", "malloc"}, {"malloc"},         {"calloc"}, {"realloc"},
        {"aligned_alloc"},   {"memalign"},        {"posix_memalign"}, {"strdup"}, {"_ZdlPv", "free"},
        {"_ZdaPv", "free"},  {"_ZdlPvm", "free"}, {"_ZdaPvm", "free"}};
    for (int i = 0; i < COUNT_OF(allocators); i++)
        if (!host_defines(host_code->data, allocators[i][0]))
            text_format(host_code, "module asm \".set %s, ferry_managed_%s\"\n", allocators[i][0],
                        allocators[i][allocators[i][1] != NULL]);
}
