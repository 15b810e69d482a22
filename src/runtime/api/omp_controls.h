/* omp_controls.h: hides from a CPU's device code the state that the host's OpenMP runtime has around it. Only generated
 * code calls these. `depth` counts the region's own parallel constructs around the caller. Where a loop plays the
 * threads of the innermost, `played` is their count, and the host's runtime does not know of that level. */
#ifndef FERRY_OMP_CONTROLS_H
#define FERRY_OMP_CONTROLS_H

/* Gives the control variables their initial values, and returns what puts the present ones back. */
void *ferry_reset_controls(void);
void ferry_restore_controls(void **saved);

int ferry_in_final(int depth);
int ferry_ancestor(int depth, int played, int played_thread, int level);
int ferry_ancestors_team(int depth, int played, int level);
int ferry_active_level(int depth, int played);

#endif
