/* profile.c: the table of rows. Its size follows the program's text, not the length of its run. */
#include "report/report.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 4096 };

const char *const ferry_event_names[FERRY_EVENT_ALL_KINDS] = {
    [FERRY_EVENT_LAUNCH] = "kernel",
    [FERRY_EVENT_BYTES_TO] = "copy to",
    [FERRY_EVENT_BYTES_FROM] = "copy from",
    [FERRY_EVENT_BYTES_PEER] = "peer copy",
    [FERRY_EVENT_FALLBACK] = "fallback",
    [FERRY_EVENT_COMPILE] = "compile",
    [FERRY_EVENT_CACHE_HIT] = "cache hit",
    [FERRY_EVENT_HALO] = "halo",
    [FERRY_EVENT_COLLECTIVE] = "collective",
    [FERRY_EVENT_SHARE] = "share",
    [FERRY_EVENT_SHARED_MEMORY] = "shared memory",
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(ferry_row *) buckets[BUCKETS]; /* a look-up needs no lock */

static bool is_same_key(const ferry_row_key *a, const ferry_row_key *b)
{
    bool same = a->kind == b->kind && a->line == b->line;
    for (int i = 0; same && i < ROW_TEXTS; i++)
        same = *b->text[i] ? strcmp(a->text[i], b->text[i]) == 0 : !*a->text[i];
    return same;
}

static ferry_row *find_row(ferry_row *row, const ferry_row_key *key)
{
    while (row && !is_same_key(&row->key, key))
        row = row->next;
    return row;
}

static ferry_row *add_row(_Atomic(ferry_row *) *bucket, const ferry_row_key *key)
{
    ferry_row *row = ferry_new(sizeof *row);
    *row = (ferry_row){.key = *key, .next = *bucket};
    for (int i = 0; i < ROW_TEXTS; i++)
        row->key.text[i] = ferry_duplicate(key->text[i], strlen(key->text[i]) + 1);
    *bucket = row;
    return row;
}

ferry_row *ferry_profile_row(const ferry_row_key *key)
{
    _Atomic(ferry_row *) *bucket = &buckets[((unsigned)key->line * FERRY_EVENT_ALL_KINDS + key->kind) % BUCKETS];
    ferry_row *row = find_row(*bucket, key);
    if (row)
        return row;
    pthread_mutex_lock(&lock);
    row = find_row(*bucket, key);
    if (!row)
        row = add_row(bucket, key);
    pthread_mutex_unlock(&lock);
    return row;
}

static void add_sums(ferry_row *row, const ferry_sums *sums)
{
    row->sums.count += sums->count;
    row->sums.bytes += sums->bytes;
    row->sums.iterations += sums->iterations;
    row->sums.nanoseconds += sums->nanoseconds;
}

void ferry_profile_add(ferry_row *row, const ferry_sums *sums)
{
    pthread_mutex_lock(&lock);
    add_sums(row, sums);
    row->slowest_rank += sums->nanoseconds;
    if (!row->ranks)
        row->ranks = 1;
    pthread_mutex_unlock(&lock);
}

void ferry_profile_merge(ferry_row *row, const ferry_sums *sums)
{
    pthread_mutex_lock(&lock);
    add_sums(row, sums);
    row->ranks++;
    if (row->slowest_rank < sums->nanoseconds)
        row->slowest_rank = sums->nanoseconds;
    pthread_mutex_unlock(&lock);
}

static int compare_rows(const void *first, const void *second)
{
    const ferry_row *a = first;
    const ferry_row *b = second;
    if (a->sums.nanoseconds != b->sums.nanoseconds)
        return a->sums.nanoseconds > b->sums.nanoseconds ? -1 : 1;
    return a->key.line - b->key.line;
}

ferry_profile ferry_profile_get(void)
{
    ferry_profile profile = {0};
    pthread_mutex_lock(&lock);
    for (int i = 0; i < BUCKETS; i++) {
        for (const ferry_row *row = buckets[i]; row; row = row->next) {
            if (!row->sums.count)
                continue;
            profile.rows = ferry_grow(profile.rows, profile.count, sizeof *row);
            profile.rows[profile.count++] = *row;
        }
    }
    pthread_mutex_unlock(&lock);
    if (profile.rows)
        qsort(profile.rows, profile.count, sizeof *profile.rows, compare_rows);
    return profile;
}
