// A tool hears of each construct, transfer and launch, with its place in the source.
// devices: sim cuda
#include "../support/check.h"

#include <acc_prof.h>
#include <string.h>

static char heard[200];
static int line;

static void note(acc_prof_info *where, acc_event_info *what, acc_api_info *api)
{
    static const char letters[acc_ev_last + 1] = "?IiQqR+-AFEeXxUuCcLlTtBbWw";
    heard[strlen(heard)] = letters[where->event_type];
    CHECK(what->event_type == where->event_type && api->device_type == where->device_type);
    if (where->event_type == acc_ev_compute_construct_start)
        what->other_event.tool_info = heard;
    if (where->event_type == acc_ev_compute_construct_end)
        CHECK(what->other_event.tool_info == heard && where->line_no == line && where->async == 3);
    if (where->event_type == acc_ev_enqueue_upload_start)
        CHECK(what->data_event.bytes == 400 && !strcmp(what->data_event.var_name, "a"));
    if (where->event_type == acc_ev_enqueue_launch_end)
        CHECK(what->launch_event.parent_construct == acc_construct_parallel && what->launch_event.num_gangs == 2);
}

void acc_register_library(acc_prof_reg add, acc_prof_reg remove, acc_prof_lookup_func look_up)
{
    for (acc_event_t event = acc_ev_device_init_start; event < acc_ev_last; event++)
        add(event, note, acc_reg);
    remove(acc_ev_alloc, note, acc_reg);
    remove(acc_ev_free, NULL, acc_toggle);
    CHECK(!look_up("nothing"));
}

static void expect(const char *events)
{
    if (strcmp(heard, events) != 0)
        fprintf(stderr, "heard %s\n", heard);
    CHECK(!strcmp(heard, events));
    memset(heard, 0, sizeof heard);
}

int main(void)
{
    int a[100] = {0};
#pragma acc enter data copyin(a)
    expect("IiE+Tte");
    line = __LINE__ + 1;
#pragma acc parallel loop num_gangs(2) async(3)
    for (int i = 0; i < 100; i++)
        a[i] = i;
#pragma acc wait(3)
    expect("CEeLlXxcWw");
    acc_prof_unregister(acc_ev_none, NULL, acc_toggle_per_thread);
#pragma acc update self(a)
    acc_prof_register(acc_ev_none, NULL, acc_toggle_per_thread);
    acc_copyout(a, sizeof a);
    acc_shutdown(acc_device_not_host);
    expect("XBb-xQq");
    CHECK(a[99] == 99);
}
