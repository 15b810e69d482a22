// An address in an initializer is the host's.
// CHECK: resident_address.c:5:6: warning: the device's copy of 'cursor' starts with the host's addresses
#pragma omp declare target
int table[4];
int *cursor = table + 1;
#pragma omp end declare target
