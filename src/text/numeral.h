// Reading a number as people and their programs write it.
#ifndef SK_NUMERAL_H
#define SK_NUMERAL_H

#include <stdbool.h>

typedef struct sk_numeral {
    // A gap is empty, or a mark for a missing value such as NaN, NA or inf.
    enum { SK_NUMBER, SK_GAP, SK_WORDS } kind;
    double value;  // NaN unless it is a number
    char mark;     // its decimal mark, if it has one
    bool doubtful; // the mark could also be one between thousands, as in 1,234
} sk_numeral;

// If `decimal` is '.' or ',', the other mark may stand between thousands. If it is 0, either is
// read as the decimal mark.
sk_numeral sk_read_numeral(const char *text, char decimal);

// Whether text starts with a spreadsheet's error value, such as #DIV/0! or #N/A.
bool sk_is_spreadsheet_error(const char *text);

#endif
