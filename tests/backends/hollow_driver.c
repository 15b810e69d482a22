/* The whole of a broken libcuda.so.1. */
const int hollow_driver = 1;
