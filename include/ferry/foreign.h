/* foreign.h: what the host code for OpenMP's `interop` and `dispatch` calls. It follows the rules of abi.h. */
#ifndef FERRY_FOREIGN_H
#define FERRY_FOREIGN_H

/* `device` is an OpenMP number or FERRY_DEVICE_OMP. Null if it has no runtime that a program could use. */
void *ferry_interop_create(int device, int has_stream);
/* Both wait for the object's stream, and take null. The second returns null. */
void ferry_interop_use(void *object);
void *ferry_interop_destroy(void *object);

/* Returns the earlier one. */
int ferry_swap_default_device(int device);
/* As `use_device_ptr` gives it. */
void *ferry_default_device_pointer(const void *pointer);

#endif
