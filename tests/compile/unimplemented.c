// What Ferry does not implement is refused, not ignored.
// error+1: 'reverse_offload' is not implemented
#pragma omp requires reverse_offload
