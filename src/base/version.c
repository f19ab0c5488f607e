// The library's version, which the build supplies.
#include <skein/base.h>

const char *skein_version(void) {
    return SK_VERSION;
}
