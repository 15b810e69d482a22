/* wording.c: lines, elements and sections as the user writes them. */
#include "check/findings.h"
#include "check/host_memory.h"
#include "report/events.h"
#include "report/locations.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const void **calls; /* of routines, by the program */
static int call_count;

ferry_words ferry_say(const char *format, ...)
{
    ferry_words words;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words.text, sizeof words.text, format, arguments); // NOLINT(clang-analyzer-valist.Uninitialized)
    va_end(arguments);
    return words;
}

ferry_words ferry_say_code(const void *code)
{
    return ferry_say("%s", ferry_locate(code, FERRY_LOCATE_LINE).text);
}

ferry_words ferry_say_source(const void *code)
{
    ferry_location place = ferry_locate(code, FERRY_LOCATE_PATH);
    ferry_words line = {""};
    char *colon = strrchr(place.text, ':');
    if (!colon)
        return line;
    *colon = '\0';
    FILE *file = fopen(place.text, "re");
    long left = strtol(colon + 1, NULL, 10);
    while (file && left > 0 && fgets(line.text, sizeof line.text, file))
        left -= strchr(line.text, '\n') != NULL;
    if (file)
        fclose(file);
    return left ? (ferry_words){""} : line;
}

ferry_site ferry_user_site(void)
{
    ferry_site site = *ferry_events_site();
    const void *call = site.function && !site.file ? ferry_programs_call(0) : NULL;
    if (!call)
        return site;
    pthread_mutex_lock(&lock);
    int i = 0;
    while (i < call_count && calls[i] != call)
        i++;
    if (i == call_count) {
        calls = ferry_grow(calls, (size_t)call_count++, sizeof *calls);
        calls[i] = call;
    }
    pthread_mutex_unlock(&lock);
    site.line = -1 - i;
    return site;
}

ferry_words ferry_say_site(const ferry_site *site)
{
    pthread_mutex_lock(&lock);
    const void *call = site->line < 0 ? calls[-1 - site->line] : NULL;
    pthread_mutex_unlock(&lock);
    if (call)
        return ferry_say_code(call);
    if (!site->file)
        return ferry_say("%s", site->function ? site->function : "the runtime");
    const char *slash = strrchr(site->file, '/');
    return ferry_say("%s:%d", slash ? slash + 1 : site->file, site->line);
}

static long floor_quotient(long value, long divisor)
{
    return value / divisor - (value % divisor < 0);
}

/* Where no clause told the type, an element is as large as the access. */
static long outermost_step(const ferry_variable *variable, size_t access_bytes)
{
    return (long)(variable->steps[0] ? variable->steps[0] : variable->item ? 0 : access_bytes);
}

static ferry_words say_unmapped(uintptr_t address)
{
    ferry_stretch around = ferry_host_memory_at(address, 0);
    if (around.allocator)
        return ferry_say("byte %zu of a block of %zu on the heap", (size_t)(address - around.begin),
                         (size_t)(around.end - around.begin));
    return ferry_say("%s at %p", around.is_hosts ? "static data" : "the data", (void *)address);
}

size_t ferry_element_bytes(const ferry_variable *variable)
{
    size_t bytes = variable->end - variable->base;
    for (const size_t *step = variable->steps; *step; step++)
        bytes = *step;
    return bytes;
}

static bool is_one_struct(const ferry_variable *variable)
{
    return variable->members && variable->end - variable->base <= ferry_element_bytes(variable) && !variable->steps[1];
}

bool ferry_next_member(const char **members, ferry_member_layout *out)
{
    if (!*members || !**members)
        return false;
    char *rest = NULL;
    out->offset = strtoul(*members, &rest, 10);
    out->bytes = strtoul(rest, &rest, 10);
    out->step = strtoul(rest, &rest, 10);
    out->is_pointer = strtoul(rest, &rest, 10);
    size_t length = strcspn(++rest, " ");
    out->name = ferry_say("%.*s", (int)length, rest);
    *members = rest + length + 1;
    return true;
}

bool ferry_member_at(const ferry_whereabouts *where, ferry_member_layout *out)
{
    const ferry_variable *variable = &where->variable;
    if (!variable->members || where->address < variable->base)
        return false;
    size_t offset = (where->address - variable->base) % ferry_element_bytes(variable);
    for (const char *members = variable->members; ferry_next_member(&members, out);) {
        if (offset - out->offset < out->bytes) {
            out->offset = offset - out->offset;
            out->is_of_one_struct = is_one_struct(variable);
            return true;
        }
    }
    return false;
}

/* The name with its subscripts. */
static ferry_words say_indexed(const ferry_whereabouts *where, size_t access_bytes)
{
    const ferry_variable *variable = &where->variable;
    long offset = (long)(where->address - variable->base);
    ferry_words element = ferry_say("%s", variable->name);
    bool is_small = variable->end - variable->base <= FERRY_SCALAR_BYTES;
    long step = outermost_step(variable, access_bytes);
    for (int i = 1; step; step = (long)variable->steps[i++]) {
        long index = floor_quotient(offset, step);
        element = ferry_say("%s[%ld]", element.text, index + variable->firsts[i - 1]);
        offset -= index * step;
        is_small = step <= FERRY_SCALAR_BYTES;
    }
    return offset && !is_small ? ferry_say("byte %ld of %s", offset, element.text) : element;
}

ferry_words ferry_say_member(const ferry_whereabouts *where, const ferry_member_layout *member)
{
    const ferry_variable *variable = &where->variable;
    ferry_whereabouts whole = *where;
    whole.address -= (where->address - variable->base) % ferry_element_bytes(variable);
    if (member->is_of_one_struct && whole.address == variable->base)
        return ferry_say("%s%s%s", variable->name, variable->steps[0] ? "->" : ".", member->name.text);
    return ferry_say("%s.%s", say_indexed(&whole, 0).text, member->name.text);
}

ferry_words ferry_say_element(const ferry_whereabouts *where, size_t access_bytes)
{
    const ferry_variable *variable = &where->variable;
    ferry_member_layout member;
    if (!where->is_known)
        return say_unmapped(where->address);
    if (!variable->name)
        return ferry_say("byte %ld of the memory from %s", (long)(where->address - variable->base),
                         ferry_say_site(&variable->site).text);
    if (!ferry_member_at(where, &member))
        return say_indexed(where, access_bytes);
    ferry_words name = ferry_say_member(where, &member);
    return member.step ? ferry_say("%s[%zu]", name.text, member.offset / member.step) : name;
}

ferry_words ferry_say_section(const ferry_variable *variable, size_t access_bytes, bool by_length)
{
    long step = outermost_step(variable, access_bytes);
    if (!variable->name || !step || (variable->item && !by_length))
        return ferry_say("%s", variable->item ? variable->item : variable->name ? variable->name : "...");
    long first = (long)(variable->begin - variable->base) / step;
    long count = ((long)(variable->end - variable->begin) + step - 1) / step;
    return by_length ? ferry_say("%s : length(%ld)", variable->name, first + count)
                     : ferry_say("%s[%ld:%ld]", variable->name, first, count);
}
