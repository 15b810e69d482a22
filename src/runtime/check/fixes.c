/* fixes.c: the change that mends a finding. A wrong fix is worse than none, so each is offered only where it holds.
 * tests/observe/fixes.py applies every kind to a program, and runs that again. */
#include "check/findings.h"
#include "check/host_memory.h"
#include "check/shadow.h"
#include "report/dialect.h"
#include "report/events.h"

#include <regex.h>
#include <string.h>

enum { MOST_SEARCHED_STRUCTS = 100000 };

static const ferry_words none = {""};

static bool is_entered(const ferry_subject *s)
{
    return ferry_directive_has(s->where.variable.site.directive, "enter");
}

static bool is_queued(const ferry_site *site)
{
    return ferry_directive_has(site->directive, "async") || ferry_directive_has(site->directive, "nowait") ||
           ferry_directive_has(site->directive, "signal");
}

/* The names in a fix are those of the clause that mapped the data, which another function may not have. */
static ferry_words put_at(ferry_words line, const char *side, const ferry_site *place, const ferry_site *names)
{
    bool has_names = !names->file || (place->function && strcmp(place->function, names->function) == 0);
    if (!place->file || !place->directive)
        return none;
    return ferry_say("put '%s' %s the directive at %s%s", line.text, side, ferry_say_site(place).text,
                     has_names ? ""
                               : ferry_say(", but change the names: these are those of the function at %s",
                                           ferry_say_site(names).text)
                                     .text);
}

static ferry_words use_clause(const ferry_subject *s, bool goes_to, bool comes_from)
{
    const ferry_dialect *dialect = s->dialect;
    const char *clause = !goes_to ? dialect->copy_from : comes_from ? dialect->copy_both : dialect->copy_to;
    if (!s->where.variable.item || !s->where.variable.site.directive || !dialect->data)
        return none;
    return ferry_say("use '%s%s)' at %s", clause, s->section.text, s->mapped_at.text);
}

ferry_words ferry_fix_unwritten(const ferry_subject *s)
{
    return use_clause(s, true, !is_entered(s) && (s->where.variable.flags & FERRY_MAP_FROM));
}

/* ---- Pointers ---- */

static uintptr_t pointer_at(uintptr_t place)
{
    uintptr_t value = 0;
    memcpy(&value, (const void *)place, sizeof value);
    return value;
}

/* In OpenMP an empty section attaches. It goes on the region, since entering it would keep the data mapped. */
static ferry_words attach(const ferry_subject *s, ferry_words pointer, const ferry_site *names)
{
    const ferry_site *region = ferry_events_site();
    if (s->dialect->attach)
        return put_at(ferry_say("%s%s)", s->dialect->attach, pointer.text), "before", region, names);
    if (!s->dialect->data || !region->directive)
        return none;
    return ferry_say("add '%s%s[0:0])' to the directive at %s", s->dialect->create, pointer.text,
                     ferry_say_site(region).text);
}

ferry_words ferry_fix_attachment(const ferry_subject *s, ferry_words pointer)
{
    return *pointer.text && s->where.is_mapped && !strchr(pointer.text, '[')
               ? attach(s, pointer, &s->where.variable.site)
               : none;
}

static bool holds_host_value(uintptr_t place)
{
    const ferry_copies *copies = ferry_copies_at(place);
    return copies->count == 1 && pointer_at(place + copies->biases[0]) == pointer_at(place);
}

/* Of several, the nearest below the address. */
ferry_words ferry_say_host_pointer(const ferry_subject *s)
{
    uintptr_t address = s->where.address, nearest = 0;
    ferry_stretch block = ferry_host_memory_at(address, 0);
    uintptr_t lowest = s->where.is_known ? s->where.variable.base : block.allocator ? block.begin : address;
    ferry_words name = none;
    ferry_whereabouts holder = {.is_known = true};
    ferry_member_layout member;
    for (uintptr_t at = 0; ferry_places_next_mapped(at, &holder.variable); at = holder.variable.end) {
        size_t step = ferry_element_bytes(&holder.variable);
        for (const char *members = holder.variable.members; ferry_next_member(&members, &member);) {
            holder.address = holder.variable.begin + member.offset;
            for (int i = 0;
                 member.is_pointer && i < MOST_SEARCHED_STRUCTS && holder.address + sizeof at <= holder.variable.end;
                 i++, holder.address += step) {
                uintptr_t value = pointer_at(holder.address);
                if (value < lowest || value > address || value <= nearest || !holds_host_value(holder.address))
                    continue;
                nearest = value;
                name = ferry_say_element(&holder, sizeof value);
            }
        }
    }
    return name;
}

/* ---- Stale values ---- */

/* An update would spoil what its source does not have. */
static bool has_all_of(ferry_interval range, bool is_host)
{
    const ferry_copies *copies = ferry_copies_at(range.begin);
    uintptr_t bias = is_host ? 0 : copies->biases[0];
    return copies->count == 1 &&
           ferry_shadow_find(range.begin + bias, range.end + bias, FERRY_STATE_INVALID) == range.end + bias;
}

static ferry_words update(const ferry_subject *s, ferry_words section, bool to_device)
{
    const ferry_dialect *dialect = s->dialect;
    return ferry_say("%s %s%s%s)", dialect->update, to_device ? dialect->update_device : dialect->update_host,
                     section.text, dialect->data ? "" : " alloc_if(0) free_if(0)");
}

static ferry_words fix_lost_result(const ferry_subject *s)
{
    const ferry_variable *variable = &s->where.variable;
    if (!is_entered(s))
        return use_clause(s, true, true);
    return variable->flags & FERRY_MAP_TO
               ? put_at(update(s, s->section, false), "before", &variable->ended_at, &variable->site)
               : none;
}

ferry_words ferry_fix_stale(const ferry_subject *s, const ferry_site *writer)
{
    const ferry_variable *variable = &s->where.variable;
    ferry_interval range = {variable->begin, variable->end};
    ferry_words section = s->section;
    ferry_member_layout member;
    if (!variable->name)
        return none;
    if (!s->where.is_mapped)
        return writer ? fix_lost_result(s) : none;
    if (ferry_member_at(&s->where, &member) && (member.is_of_one_struct || member.is_pointer)) {
        section = ferry_say_member(&s->where, &member);
        range = (ferry_interval){s->where.address - member.offset, s->where.address - member.offset + member.bytes};
        /* An update would give the device a host address. */
        if (member.is_pointer)
            return !writer && member.is_of_one_struct && ferry_whereabouts_of(pointer_at(range.begin)).is_mapped
                       ? attach(s, section, &variable->site)
                       : none;
    }
    if (!has_all_of(range, !writer) || (writer && is_queued(writer)))
        return none;
    return put_at(update(s, section, !writer), writer ? "after" : "before", writer ? writer : ferry_events_site(),
                  &variable->site);
}

/* ---- Lifetimes ---- */

ferry_words ferry_fix_freed(const ferry_subject *s)
{
    if (s->dialect->data && !is_entered(s))
        return none;
    return ferry_say("put '%s %s%s%s)' before this line", s->dialect->exit, s->dialect->release, s->section.text,
                     s->dialect->data ? "" : " alloc_if(0) free_if(1)");
}

ferry_words ferry_fix_unfinished(const ferry_site *owner)
{
    bool is_cuda = !owner->directive &&
                   (owner->file || (owner->function && strncmp(owner->function, "cuda", strlen("cuda")) == 0));
    const char *wait = is_cuda ? "cudaDeviceSynchronize();"
                       : ferry_directive_has(owner->directive, "ferry_spawn")
                           ? "_Cilk_sync;"
                           : ferry_dialect_of(owner->directive)->wait;
    return wait ? ferry_say("put '%s' before this line", wait) : none;
}

/* ---- Conflicts ---- */

/* Whether the line is one statement such as `bins[k]++;` or `sum += x;`. Gives the target, the operator and the rest.
 */
static bool read_update(const void *code, ferry_words parts[3])
{
    static const char pattern[] =
        "^[ \t]*([*]?[[:alpha:]_]([[:alnum:]_.]|->|[[][^;]*[]])*) *([-+*|&^]=|[+][+]|--) *([^;]*);[ \t]*(/[/*].*)?$";
    static const int groups[] = {1, 3, 4};
    ferry_words line = ferry_say_source(code);
    regex_t form;
    regmatch_t found[6];
    line.text[strcspn(line.text, "\r\n")] = '\0';
    if (regcomp(&form, pattern, REG_EXTENDED) != 0)
        return false;
    bool matches = regexec(&form, line.text, 6, found, 0) == 0;
    regfree(&form);
    for (int i = 0; i < 3 && matches; i++)
        parts[i] =
            ferry_say("%.*s", found[groups[i]].rm_eo - found[groups[i]].rm_so, line.text + found[groups[i]].rm_so);
    return matches;
}

ferry_words ferry_fix_conflict(const ferry_subject *s, const ferry_access *access, ferry_conflict conflict,
                               const void *other)
{
    const ferry_variable *variable = &s->where.variable;
    bool is_grid = !ferry_events_site()->directive;
    bool is_scalar = variable->name && !variable->steps[0] && !variable->members;
    ferry_words parts[3];
    if (conflict == FERRY_BOTH_SCRATCH && is_scalar && !is_grid)
        return ferry_say("add 'private(%s)' to the parallel loop around this line", variable->name);
    if (conflict != FERRY_BOTH_UPDATE || strcmp(ferry_say_code(other).text, ferry_say_code(access->code).text) != 0 ||
        !read_update(access->code, parts) || (variable->name && strstr(parts[2].text, parts[0].text)))
        return none;
    if (is_grid)
        return parts[1].text[0] != '+' || access->bytes < sizeof(int)
                   ? none
                   : ferry_say("write this line as 'atomicAdd(&%s, %s);'", parts[0].text,
                               *parts[2].text ? parts[2].text : "1");
    return ferry_say("put '#pragma %s atomic' before this line%s", s->dialect->data ? s->dialect->first_word : "omp",
                     is_scalar ? "; a 'reduction' clause is faster" : "");
}
