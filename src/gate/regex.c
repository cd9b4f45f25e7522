/* No pattern compiles yet, so a schema that has one is refused. */
#include "gate/regex.h"

const char *nc_regex_compile(nc_regex **out, nacre_str pattern, nc_work *work) {
    (void)out, (void)pattern, (void)work;
    return "patterns are not supported yet";
}

bool nc_regex_search(const nc_regex *regex, nacre_str text, nc_work *work) {
    (void)regex, (void)text;
    return nc_work_halt(work, NC_HALT_DEPTH);
}
