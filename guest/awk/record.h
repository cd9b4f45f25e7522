/* $0 and its fields. Fields are found only as far as they are asked for, and $0 is joined again only when it is read.
 */
#ifndef NC_AWK_RECORD_H
#define NC_AWK_RECORD_H

#include "awk/value.h"

/* For a record that was just read. */
void set_record(const char *text, size_t len);
/* Lends the text of $0. */
string *whole_record(void);

value get_field(size_t index);
double get_field_number(size_t index);
/* Takes over the reference to `v`. */
void set_field(size_t index, value v);

size_t field_count(void);
void set_field_count(int64_t count);

/* `slot` is that of FS, FIELDWIDTHS or FPAT, whichever was assigned last. It holds from the next record on. */
void choose_field_separator(int slot);
void set_paragraph_mode(bool is_on);

#endif
