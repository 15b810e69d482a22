/* cilk.h: the customary spellings of Cilk's keywords. */
#ifndef FERRY_CILK_H
#define FERRY_CILK_H

#define cilk_spawn _Cilk_spawn
#define cilk_sync _Cilk_sync
#define cilk_for _Cilk_for

#endif
