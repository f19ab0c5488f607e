// Which column of a table of agents holds what.
#ifndef SK_COLUMNS_H
#define SK_COLUMNS_H

#include "text/delimited.h"
#include "text/title.h"

// A role is what a column can hold. The model's own fields are the roles from SK_OWN on.
enum { SK_ID, SK_X, SK_Y, SK_Z, SK_VX, SK_VY, SK_VZ, SK_HEADING, SK_FRAME, SK_SPECIES, SK_OWN };
enum { SK_MOST_ROLES = SK_OWN + 64 };

// Where the values of a role come from.
typedef struct sk_source {
    size_t column; // counted from 1; 0 if the table has none, or it is not used
    char title[SK_TITLE_SIZE];
    char unit[SK_UNIT_SIZE];

    // What the user's mapping says: a title, a position or "none". Empty if it says nothing.
    char mapped[SK_TITLE_SIZE];
    size_t mapped_column; // if that is a position
} sk_source;

typedef struct sk_columns {
    const char *const *own_names;
    size_t role_count;
    sk_source sources[SK_MOST_ROLES];
} sk_columns;

const char *sk_role_name(const sk_columns *columns, size_t role);

// Whether a title is one of those that a role goes by.
bool sk_is_title_of(const sk_columns *columns, size_t role, const char *title);

// The role that a column has, counted from 1, or SK_MOST_ROLES if it has none.
size_t sk_role_of_column(const sk_columns *columns, size_t column);

// Reads the user's mapping, such as "id=track,x=3". It may be NULL.
skein_status sk_columns_read_mapping(sk_columns *columns, const char *mapping, skein_error *error);

// The header of a table of agents is a line that names the columns for x and y.
sk_header_rules sk_columns_header_rules(sk_columns *columns);

// The column that the mapping or else the titles give a role, or 0.
size_t sk_columns_find(const sk_columns *columns, const sk_cells *header, size_t role);

// Gives each role its column, once the header has been sought.
skein_status sk_columns_bind(sk_columns *columns, const sk_delimited *file, skein_error *error);

// Fails if the coordinates differ in their units. Those may come from rows under the header.
skein_status sk_columns_check_units(const sk_columns *columns, const sk_delimited *file,
                                    skein_error *error);

#endif
