/* failure.c: ending the whole job with one message. */
#include "cluster/job.h"

#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

void ferry_job_abort(int status)
{
    fflush(NULL);
    if (ferry_job_has_company())
        MPI_Abort(MPI_COMM_WORLD, status); /* on any other, MPICH waits for the ranks to notice */
    _exit(status);
}

/* Lets a moment pass, and MPI make progress. */
static bool is_silenced(void)
{
    enum { POLL_MICROSECONDS = 2000 };
    int has_come = 0;
    usleep(POLL_MICROSECONDS);
    MPI_Iprobe(MPI_ANY_SOURCE, FERRY_TAG_FAILURE, ferry_job_world, &has_come, MPI_STATUS_IGNORE);
    return has_come;
}

/* Ranks cannot agree on who speaks, because the others may not have failed. So the lower a rank, the sooner it speaks,
 * and it first tells the rest to be silent. A silenced rank waits for the speaker to end the job. */
static void wait_for_turn_to_speak(void)
{
    enum { LEAST_POLLS = 5, SILENCE_SECONDS = 20 };
    double turn = MPI_Wtime() + (ferry_job_rank ? 1 + log2(ferry_job_rank) / 2 : 0);
    bool is_silent = false;
    for (int polls = 0; polls < LEAST_POLLS || MPI_Wtime() < turn + (is_silent ? SILENCE_SECONDS : 0); polls++)
        is_silent = is_silenced();
    for (int rank = 0; rank < ferry_job_size; rank++)
        if (rank != ferry_job_rank)
            ferry_send_copy("", 0, rank, FERRY_TAG_FAILURE);
}

/* A launcher may drop what is still in the pipe, or in its own buffers, when the job is aborted. */
static void let_message_leave(void)
{
    enum { LEAST_POLLS = 50, MOST_POLLS = 2500 };
    struct stat output;
    bool is_pipe = fstat(STDERR_FILENO, &output) == 0 && S_ISFIFO(output.st_mode);
    for (int polls = 0, unread = 0; polls < (unread ? MOST_POLLS : LEAST_POLLS); polls++) {
        is_silenced();
        if (is_pipe)
            ioctl(STDERR_FILENO, FIONREAD, &unread);
    }
}

void ferry_job_fail(const ferry_site *site, const char *format, ...)
{
    static pthread_mutex_t speaker = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP; /* MPI takes one thread at a time */
    pthread_mutex_lock(&speaker);
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fflush(NULL);
    bool has_company = ferry_job_has_company();
    if (has_company)
        wait_for_turn_to_speak();
    if (site && site->file)
        fprintf(stderr, "ferry: %s:%d: error: %s\n", site->file, site->line, text);
    else
        fprintf(stderr, "ferry: %s: error: %s\n", site ? site->function : "XcalableMP", text);
    if (has_company)
        let_message_leave();
    ferry_job_abort(1);
}

void ferry_stray_element(const ferry_site *site, const char *element, long index, const char *advice)
{
    ferry_job_fail(site, "rank %d does not store %s, where the subscript is %ld%s", ferry_job_rank, element, index,
                   advice);
}
