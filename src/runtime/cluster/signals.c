/* signals.c: post and wait, and the xmp_sync functions. Puts are complete on return, so these need only order memory.
 */
#include "cluster/geometry/mapping.h"
#include "cluster/window.h"

#include <utlist.h>

/* One that arrived before a wait asked for it. */
struct post {
    int rank, tag;
    struct post *prev, *next;
};

static struct post *early_posts;

void ferry_post(const ferry_site *site, const ferry_reference *to, int tag)
{
    ferry_windows_sync();
    ferry_send_copy(&tag, sizeof tag, ferry_reference_rank(site, to), FERRY_TAG_POST);
}

static struct post *receive_post(void)
{
    ferry_letter letter;
    for (int turns = 0; !(letter = ferry_letter_take(MPI_ANY_SOURCE, FERRY_TAG_POST)).data;)
        ferry_pause(&turns);
    struct post *post =
        ferry_duplicate(&(struct post){.rank = letter.sender, .tag = *(int *)letter.data}, sizeof *post);
    free(letter.data);
    DL_APPEND(early_posts, post);
    return post;
}

void ferry_wait_post(const ferry_site *site, const ferry_reference *from, const int *tag)
{
    int rank = from ? ferry_reference_rank(site, from) : 0;
    struct post *post = early_posts ? early_posts : receive_post();
    while ((from && post->rank != rank) || (tag && post->tag != *tag))
        post = post->next ? post->next : receive_post();
    DL_DELETE(early_posts, post); // NOLINT(clang-analyzer-core.NullDereference): the list holds it
    free(post);
    ferry_windows_sync();
}

void xmp_sync_memory(int *status)
{
    ferry_job_start();
    ferry_give_way();
    ferry_windows_sync();
    if (status)
        *status = XMP_STAT_SUCCESS;
}

void xmp_sync_all(int *status)
{
    xmp_barrier();
    if (status)
        *status = XMP_STAT_SUCCESS;
}

/* A null list means every image. */
static void sync_with(const char *function, int count, const int *images, int *status)
{
    xmp_sync_memory(NULL);
    const ferry_group *group = ferry_executing();
    ferry_requests requests = {0};
    for (int i = 0; i < count; i++) {
        int image = images ? images[i] : i;
        if (image < 0 || image >= group->size)
            ferry_job_fail(FERRY_ROUTINE_SITE(function), "there is no image %d: they count from 0 to %d", image,
                           group->size - 1);
        int rank = ferry_group_rank(group, image);
        MPI_Irecv(NULL, 0, MPI_BYTE, rank, FERRY_TAG_SYNC, ferry_job_world, ferry_requests_add(&requests));
        MPI_Isend(NULL, 0, MPI_BYTE, rank, FERRY_TAG_SYNC, ferry_job_world, ferry_requests_add(&requests));
    }
    ferry_requests_await(&requests);
    xmp_sync_memory(status);
}

void xmp_sync_image(int image, int *status)
{
    sync_with("xmp_sync_image", 1, &image, status);
}

void xmp_sync_images(int count, const int *images, int *status)
{
    sync_with("xmp_sync_images", count, images, status);
}

void xmp_sync_images_all(int *status)
{
    sync_with("xmp_sync_images_all", xmp_num_images(), NULL, status);
}
