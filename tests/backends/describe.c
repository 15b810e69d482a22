/* Prints what a back end says of its first device, for tests of those messages. */
#include "fixture.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    name_backend(argc, argv);
    ferry_status status = backend->describe(0, "", &info);
    if (status == FERRY_OK)
        printf("usable: %s (%s)\n", info.name, info.driver);
    else
        printf("%s: %s\n",
               status == FERRY_UNAVAILABLE ? "unavailable"
               : status == FERRY_ABSENT    ? "absent"
                                           : "failed",
               ferry_failure());
    return 0;
}
