/* version.c: a runtime serves programs of its own interface and of earlier ones. */
#include "base/entry.h"

FERRY_API void ferry_require_interface(int version)
{
    if (version > FERRY_INTERFACE)
        ferry_check(
            NULL, NULL,
            ferry_fail(FERRY_UNAVAILABLE,
                       "this program needs a newer runtime: it was built for interface %d, and libferry " FERRY_VERSION
                       " has interface %d",
                       version, FERRY_INTERFACE));
}
