/* threads.h: how many threads offloaded code is to have. Any thread may call. */
#ifndef FERRY_OFFLOAD_THREADS_H
#define FERRY_OFFLOAD_THREADS_H

/* On the accelerator of that number; 0 if the program and its environment do not say. */
long ferry_offload_threads(int device);
/* What a call of kmp_set_defaults reaches, where no header declares that. */
void ferry_kmp_set_defaults(const char *settings);

#endif
