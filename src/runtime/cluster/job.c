#include "cluster/job.h"

#include "base/settings.h"
#include "cluster/window.h"

#include <stdio.h>
#include <unistd.h>

typedef void unit_setup(void);

enum { LEAST_PIECE_BYTES = sizeof(long double _Complex), MOST_PIECE_BYTES = 1 << 30, MOST_KEPT_COMMUNICATORS = 32 };

MPI_Comm ferry_job_world;
long ferry_piece_bytes = MOST_PIECE_BYTES;

static enum { UNSTARTED, RUNNING, ENDED } state;
static bool is_deferred; /* the program calls xmp_init */
static bool owns_mpi;
static bool gathers_events;
static pid_t starter; /* a forked child is no rank */
static FERRY_LIST(unit_setup *) waiting_setups;

bool ferry_job_has_company(void)
{
    return state == RUNNING && ferry_job_size > 1;
}

/* ---- Groups ---- */

/* A barrier that needs no communicator. Each step doubles the number of members that a rank has heard of. */
static void meet(const ferry_group *group)
{
    long me = ferry_group_index(group, ferry_job_rank);
    for (long distance = 1; distance < group->size; distance *= 2) {
        int before = ferry_group_rank(group, (int)((me - distance + group->size) % group->size));
        int after = ferry_group_rank(group, (int)((me + distance) % group->size));
        ferry_requests requests = {0};
        MPI_Irecv(NULL, 0, MPI_BYTE, before, FERRY_TAG_MEETING, ferry_job_world, ferry_requests_add(&requests));
        MPI_Isend(NULL, 0, MPI_BYTE, after, FERRY_TAG_MEETING, ferry_job_world, ferry_requests_add(&requests));
        ferry_requests_await(&requests);
    }
}

static bool any_member_is_full(MPI_Comm fresh)
{
    static int kept;
    int is_full = kept >= MOST_KEPT_COMMUNICATORS;
    MPI_Allreduce(MPI_IN_PLACE, &is_full, 1, MPI_INT, MPI_LOR, fresh);
    kept += !is_full;
    return is_full;
}

MPI_Comm ferry_group_communicator(ferry_group *group)
{
    if (!group->communicator) {
        /* MPI_Comm_create_group blocks, and a late member may first need this rank's device memory. */
        if (!ferry_may_block())
            meet(group);
        MPI_Group all;
        MPI_Group members;
        MPI_Comm_group(ferry_job_world, &all);
        MPI_Group_incl(all, group->size, group->ranks, &members);
        group->communicator = ferry_new(sizeof(MPI_Comm));
        MPI_Comm_create_group(ferry_job_world, members, FERRY_TAG_GROUP, group->communicator);
        MPI_Group_free(&members);
        MPI_Group_free(&all);
        group->frees_communicator = any_member_is_full(*(MPI_Comm *)group->communicator);
    }
    return *(MPI_Comm *)group->communicator;
}

void ferry_group_end_use(ferry_group *group, bool needs)
{
    if (group->frees_communicator && !needs) {
        MPI_Comm_free(group->communicator);
        free(group->communicator);
        group->communicator = NULL;
    }
    group->frees_communicator = false;
}

void ferry_group_barrier(ferry_group *group)
{
    if (group->size == 1)
        return;
    if (ferry_may_block()) {
        MPI_Barrier(ferry_group_communicator(group));
    } else {
        MPI_Request request;
        MPI_Ibarrier(ferry_group_communicator(group), &request);
        ferry_await_request(&request);
    }
    ferry_group_end_use(group, false);
}

/* ---- Start and end ---- */

/* The report cuts its events into small pieces itself. */
static void send_events(const void *data, size_t bytes)
{
    MPI_Send(data, (int)bytes, MPI_BYTE, 0, FERRY_TAG_EVENTS, ferry_job_world);
}

static void receive_events(int rank, void *data, size_t bytes)
{
    MPI_Recv(data, (int)bytes, MPI_BYTE, rank, FERRY_TAG_EVENTS, ferry_job_world, MPI_STATUS_IGNORE);
}

/* Waits for every rank to get here, on a communicator that no unfinished collective of theirs can match.
 * A rank joins in once its messages have been received, so none is under way when MPI ends (MPI 3.1, 8.7).
 * One that has failed waits only briefly, because the others may be waiting for it. */
static void end_job(int status)
{
    enum { PATIENCE_SECONDS = 3 };
    double deadline = MPI_Wtime() + PATIENCE_SECONDS;
    MPI_Request request = MPI_REQUEST_NULL;
    for (int done = 0, turns = 0; !done; ferry_pause(&turns)) {
        if (ferry_letters_settle() && request == MPI_REQUEST_NULL)
            MPI_Ibarrier(ferry_job_world, &request);
        if (request != MPI_REQUEST_NULL)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        if (!done && status != 0 && MPI_Wtime() > deadline)
            ferry_job_abort(status);
    }
    ferry_windows_destroy_all();
    if (gathers_events)
        ferry_events_gather();
    state = ENDED;
}

static void end_at_exit(int status, void *unused)
{
    (void)unused;
    int is_finalized = 0;
    MPI_Finalized(&is_finalized);
    if (getpid() != starter || is_finalized)
        return;
    fflush(NULL);
    int is_main_thread = 0;
    MPI_Is_thread_main(&is_main_thread);
    if (status != 0 && !is_main_thread) /* which alone may end MPI, and may be in a call of it now */
        ferry_job_abort(status);
    if (state == RUNNING)
        end_job(status);
    if (owns_mpi)
        MPI_Finalize();
}

/* MPI_Finalize first deletes the attributes of MPI_COMM_SELF, whichever file or language calls it (MPI 3.1, 8.7.1). */
static int end_with_mpi(MPI_Comm self, int key, void *value, void *unused)
{
    (void)self, (void)key, (void)value, (void)unused;
    xmp_finalize();
    return MPI_SUCCESS;
}

static void arrange_end(void)
{
    int key = 0;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end_with_mpi, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Comm_free_keyval(&key);
    starter = getpid();
    on_exit(end_at_exit, NULL);
}

static void read_piece_bytes(void)
{
    const char *text = ferry_setting_value(FERRY_SETTING_MESSAGE_BYTES);
    char *rest = "";
    long bytes = text ? strtol(text, &rest, 10) : MOST_PIECE_BYTES;
    if (*rest || bytes < LEAST_PIECE_BYTES || bytes > MOST_PIECE_BYTES)
        ferry_job_fail(NULL, "FERRY_MESSAGE_BYTES: '%s' is not a number from %d to %d", text, LEAST_PIECE_BYTES,
                       MOST_PIECE_BYTES);
    ferry_piece_bytes = bytes - bytes % LEAST_PIECE_BYTES;
}

static int start_mpi(int *argc, char ***argv, int required, int *provided)
{
#if OMPI_MAJOR_VERSION == 4
    /* Debian leaves out pt2pt, which is the only way to a window over TCP. An empty list allows all. The variable
     * overrides configuration files, so a site's own build is left alone. */
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(version, &(int){0});
    if (strstr(version, "Debian"))
        setenv("OMPI_MCA_osc", "", false);
#endif
    return MPI_Init_thread(argc, argv, required, provided);
}

static void join(MPI_Comm communicator)
{
    static MPI_Comm for_collectives;
    if (communicator == MPI_COMM_NULL || MPI_Comm_dup(communicator, &ferry_job_world) != MPI_SUCCESS)
        ferry_job_fail(FERRY_ROUTINE_SITE("xmp_init"), "the communicator is null, or cannot be copied");
    MPI_Comm_set_errhandler(ferry_job_world, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_dup(ferry_job_world, &for_collectives);
    MPI_Comm_rank(ferry_job_world, &ferry_job_rank);
    MPI_Comm_size(ferry_job_world, &ferry_job_size);
    ferry_group_of_all()->communicator = &for_collectives;
    state = RUNNING;
    arrange_end();
    read_piece_bytes();

    ferry_report_start();
    int facts[] = {ferry_placement_start(), ferry_events_wanted};
    MPI_Allreduce(MPI_IN_PLACE, facts, 2, MPI_INT, MPI_LOR, ferry_job_world);
    ferry_job_is_crowded = facts[0];
    gathers_events = facts[1];
    if (gathers_events)
        ferry_events_join(&(ferry_ranks){ferry_job_rank, ferry_job_size, send_events, receive_events});
    FERRY_EACH(setup, waiting_setups)
        (*setup)();
}

static void start_on(MPI_Comm communicator)
{
    int is_initialized = 0;
    int provided = 0;
    MPI_Initialized(&is_initialized);
    owns_mpi = !is_initialized;
    if (owns_mpi)
        start_mpi(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    join(communicator);
}

void ferry_job_start(void)
{
    if (state == UNSTARTED)
        start_on(MPI_COMM_WORLD);
}

void ferry_cluster_register(unit_setup *setup)
{
    if (!is_deferred)
        ferry_job_start();
    if (setup && state == UNSTARTED)
        FERRY_PUSH(waiting_setups, setup);
    else if (setup)
        setup();
}

void ferry_cluster_defer(void)
{
    is_deferred = true;
}

void xmp_init(MPI_Comm communicator)
{
    if (state == UNSTARTED) {
        start_on(communicator);
        return;
    }
    int likeness = MPI_UNEQUAL;
    if (state == RUNNING)
        MPI_Comm_compare(communicator, ferry_job_world, &likeness);
    if (likeness != MPI_CONGRUENT)
        ferry_job_fail(FERRY_ROUTINE_SITE("xmp_init"), "XcalableMP can be started only once, on one communicator");
}

void xmp_finalize(void)
{
    if (state == RUNNING)
        end_job(0);
}

void xmp_init_mpi(int *argc, char ***argv) // NOLINT(readability-non-const-parameter): the standard's signature
{
    (void)argc;
    (void)argv;
    ferry_job_start();
}

void xmp_finalize_mpi(void)
{
}

void xmp_exit(int status)
{
    exit(status); // NOLINT(concurrency-mt-unsafe)
}

int ferry_mpi_init_thread(int *argc, char ***argv, int required, int *provided)
{
    int is_initialized = 0;
    MPI_Initialized(&is_initialized);
    if (!is_initialized)
        return start_mpi(argc, argv, required, provided);
    int result = MPI_Query_thread(provided);
    if (owns_mpi && required > *provided && ferry_job_rank == 0)
        fprintf(stderr, "ferry: MPI_Init_thread: warning: MPI has started before main, with a lower level of threads; "
                        "to start it here, call xmp_init(MPI_COMM_WORLD) next\n");
    return result;
}

int ferry_mpi_init(int *argc, char ***argv)
{
    int provided = 0;
    return ferry_mpi_init_thread(argc, argv, MPI_THREAD_SERIALIZED, &provided);
}

/* Where the library started MPI, directives may follow the program's call, so MPI lasts until the exit. */
int ferry_mpi_finalize(void)
{
    return owns_mpi ? MPI_SUCCESS : MPI_Finalize();
}
