/* version.c: a runtime serves only programs of its own interface. */
#include "base/entry.h"
#include "device/messages.h"

FERRY_API void ferry_require_interface(int version)
{
    if (version != FERRY_INTERFACE)
        ferry_check(NULL, NULL,
                    ferry_fail(FERRY_UNAVAILABLE,
                               "this program was built for interface %d, and libferry " FERRY_VERSION
                               " has interface %d; recompile it with this version's ferrycc",
                               version, FERRY_INTERFACE));
}
