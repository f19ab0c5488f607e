// The library's version, as text.
#include <skein/base.h>

#define QUOTED(major, minor, patch) #major "." #minor "." #patch
#define TEXT_OF(major, minor, patch) QUOTED(major, minor, patch)

const char *skein_version(void) {
    return TEXT_OF(SKEIN_VERSION_MAJOR, SKEIN_VERSION_MINOR, SKEIN_VERSION_PATCH);
}
