// Reading tables of agents and scenarios. These are in libskein-sim. See docs/input.md.
#ifndef SKEIN_INPUT_H
#define SKEIN_INPUT_H

#include "base.h"

// How to read a table of agents. See docs/input.md.
typedef struct skein_table_desc {
    size_t size;
    const char *path;    // "-" is standard input
    const char *columns; // as "id=track,x=3,y=4"
    bool has_frame;
    double frame;
    char decimal;     // '.' or ','; the other one then groups digits. Default: found out
    double scale;     // multiplies positions and velocities; default 1
    const char *flip; // the axes to mirror, as "y"
} skein_table_desc;

// Calls `entry` for each key of a scenario file; `section` is "" before the first. Both are in
// lower case. If `entry` fails, the file's name and line are put before its message.
SKEIN_API skein_status skein_scenario_read(const char *path,
                                           skein_status (*entry)(const char *section,
                                                                 const char *key, const char *value,
                                                                 void *data, skein_error *error),
                                           void *data, skein_error *error);

#endif
