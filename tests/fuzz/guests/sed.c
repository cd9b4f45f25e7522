/* Compiles a sed script, and so its regular expressions. */
#include "search/sed.h"

#include "process.h"

void guest_compile(char *text, size_t len, unsigned variant) {
    nc_sed_script script = {.options = {.is_extended = variant & 1,
                                        .is_posix = variant % 7 == 0,
                                        .delimiter = '\n',
                                        .locale = variant % 5 ? 0 : NC_REGEX_BYTES}};
    NC_APPEND(script.sources, (nc_sed_source){NULL, 0, len});
    nc_buffer_add(&script.text, text, len);
    nc_sed_parse(&script);
}
