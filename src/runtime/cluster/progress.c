/* progress.c: waiting without starving anybody, and operations that end later. */
#include "cluster/job.h"
#include "cluster/window.h"

#include <limits.h>
#include <sched.h>
#include <utlist.h>

/* A neighbour that keeps step arrives within the first; a system call costs about as much as all of them. */
enum { QUIET_TURNS = 100, SELFISH_TURNS = 400 };

struct letter {
    void *data;
    MPI_Request request;
};

bool ferry_job_is_crowded;

static FERRY_LIST(struct letter) letters;
static int oldest_letter;
static ferry_operation *unfinished;

static void drop_delivered_letters(void)
{
    for (int is_sent = 1; is_sent && oldest_letter < letters.count;) {
        MPI_Test(&letters.items[oldest_letter].request, &is_sent, MPI_STATUS_IGNORE);
        if (is_sent)
            free(letters.items[oldest_letter++].data);
    }
    if (oldest_letter == letters.count)
        oldest_letter = letters.count = 0;
}

/* In the synchronous mode, so that the sender learns whether any is left when the job ends. */
void ferry_send_and_free(void *data, size_t bytes, int rank, int tag)
{
    if (bytes > INT_MAX)
        ferry_job_fail(NULL, "a message of %zu bytes to rank %d is more than MPI can count", bytes, rank);
    FERRY_PUSH(letters, (struct letter){.data = data});
    MPI_Issend(data, (int)bytes, MPI_BYTE, rank, tag, ferry_job_world, &letters.items[letters.count - 1].request);
    drop_delivered_letters();
}

void ferry_send_copy(const void *data, size_t bytes, int rank, int tag)
{
    ferry_send_and_free(ferry_duplicate(data, bytes), bytes, rank, tag);
}

ferry_letter ferry_letter_take(int rank, int tag)
{
    int has_come = 0;
    MPI_Status status;
    MPI_Iprobe(rank, tag, ferry_job_world, &has_come, &status);
    if (!has_come)
        return (ferry_letter){0};
    ferry_letter letter = {.sender = status.MPI_SOURCE};
    MPI_Get_count(&status, MPI_BYTE, &letter.bytes);
    letter.data = ferry_new((size_t)letter.bytes);
    MPI_Recv(letter.data, letter.bytes, MPI_BYTE, letter.sender, tag, ferry_job_world, MPI_STATUS_IGNORE);
    return letter;
}

bool ferry_letters_settle(void)
{
    free(ferry_letter_take(MPI_ANY_SOURCE, FERRY_TAG_POST).data);
    free(ferry_letter_take(MPI_ANY_SOURCE, FERRY_TAG_AUDIT).data);
    drop_delivered_letters();
    return !letters.count;
}

void ferry_give_way(void)
{
    drop_delivered_letters();
    ferry_serve_requests();
    if (ferry_job_is_crowded)
        sched_yield();
}

void ferry_pause(int *turns)
{
    *turns += *turns <= SELFISH_TURNS;
    if (ferry_job_is_crowded || *turns > QUIET_TURNS)
        ferry_give_way();
    if (*turns > SELFISH_TURNS)
        sched_yield();
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

bool ferry_may_block(void)
{
    return !ferry_job_is_crowded && !ferry_windows_are_expected();
}

void ferry_await_request(MPI_Request *request)
{
    int done = 0;
    for (int turns = 0; MPI_Test(request, &done, MPI_STATUS_IGNORE), !done;)
        ferry_pause(&turns);
}

bool ferry_requests_test(ferry_requests *requests)
{
    for (int done = 0; requests->count; requests->count--) {
        MPI_Test(&requests->items[requests->count - 1], &done, MPI_STATUS_IGNORE);
        if (!done)
            return false;
    }
    free(requests->items);
    requests->items = NULL;
    return true;
}

void ferry_requests_await(ferry_requests *requests)
{
    for (int turns = 0; !ferry_requests_test(requests);)
        ferry_pause(&turns);
}

void ferry_operation_run(ferry_operation *operation, const int *async)
{
    if (async) {
        operation->id = *async;
        LL_APPEND(unfinished, operation);
        return;
    }
    for (int turns = 0; !operation->advance(operation);)
        ferry_pause(&turns);
}

/* Advances those with the id. True if none of them remains. */
static bool advance(int id)
{
    bool all_done = true;
    for (ferry_operation **link = &unfinished; *link;) {
        ferry_operation *next = (*link)->next;
        bool is_wanted = (*link)->id == id;
        if (is_wanted && (*link)->advance(*link)) {
            *link = next;
        } else {
            all_done &= !is_wanted;
            link = &(*link)->next;
        }
    }
    return all_done;
}

void ferry_operation_finish(ferry_operation *operation)
{
    ferry_operation **link = &unfinished;
    while (*link && *link != operation)
        link = &(*link)->next;
    if (*link) {
        *link = operation->next;
        ferry_operation_run(operation, NULL);
    }
}

void ferry_operations_finish_with(const void *subject)
{
    for (ferry_operation *operation = unfinished, *next = NULL; operation; operation = next) {
        next = operation->next;
        if (operation->subjects[0] == subject || operation->subjects[1] == subject)
            ferry_operation_finish(operation);
    }
}

void ferry_wait_async(const ferry_site *site, int id, const ferry_reference *on)
{
    if (!ferry_is_member(site, on))
        return;
    ferry_span span = ferry_span_start(NULL);
    for (int turns = 0; !advance(id);)
        ferry_pause(&turns);
    FERRY_FINISH(&span, .kind = FERRY_EVENT_COLLECTIVE, .site = site, .detail = "wait_async");
}

int xmp_test_async(int id)
{
    return advance(id);
}
