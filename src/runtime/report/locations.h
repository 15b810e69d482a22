/* locations.h: where in the program an address of code is, from its debug information. Any thread may call. */
#ifndef FERRY_LOCATIONS_H
#define FERRY_LOCATIONS_H

typedef struct ferry_location {
    char text[512];
} ferry_location;

typedef enum ferry_locating {
    FERRY_LOCATE_LINE, /* "a.c:12"; without debug information, a file and an offset in it */
    FERRY_LOCATE_PATH, /* likewise, with the folder */
    FERRY_LOCATE_CALL  /* the line of the call, if the code's function was inlined; else "" */
} ferry_locating;

/* `code` is a return address. The first call for each starts a process. */
ferry_location ferry_locate(const void *code, ferry_locating what);
/* The return address of the program's call of the runtime, or of the one so many frames further out; or null. */
const void *ferry_programs_call(int further);
/* "called at a.c:30", for the function that has called the runtime. The text stays valid. */
const char *ferry_callers_line(void);

#endif
