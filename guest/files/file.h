/* What kind of thing some bytes are. */
#ifndef NC_FILES_FILE_H
#define NC_FILES_FILE_H

#include "files/files.h"

typedef struct {
    nc_buffer description;
    const char *type, *charset; /* for MIME */
} nc_file_kind;

/* `data` is the start of a file, followed by a NUL. The first returns false if it knows no such format. */
bool nc_recognise_format(nc_file_kind *kind, nc_span data, bool is_whole);
void nc_recognise_text(nc_file_kind *kind, nc_span data, bool is_whole);

#endif
