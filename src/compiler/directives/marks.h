/* marks.h: the attributes that mark a file-scope declaration for the device, or as shared. Dialects write them. */
#ifndef FERRY_MARKS_H
#define FERRY_MARKS_H

#define DEVICE_MARK "__ferry_device__"
#define SHARED_MARK "__ferry_shared__"

#endif
