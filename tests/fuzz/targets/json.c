/* Text. What is read can be written, and then reads back the same. */
#include "fuzz.h"

static bool rewrite(nc_buf *out, nacre_str text, bool is_relaxed) {
    nc_arena arena = nc_arena_make(NULL);
    nc_json_reader reader = {&arena, .relaxed = is_relaxed};
    nc_json value;
    bool is_read = nc_json_parse(&value, &reader, text) == NACRE_OK;
    MUST(is_read || (reader.problem && reader.problem_offset <= text.len));
    if (is_read) nc_json_write(out, &value, NULL);
    for (uint32_t i = 0; is_read && value.type == NC_JSON_OBJECT && i < value.object.count; i++)
        MUST(nc_json_find(&value, value.object.members[i].key) == &value.object.members[i].value);
    nc_arena_dispose(&arena);
    return is_read;
}

FUZZ(json) {
    nc_buf strict = nc_buf_make(NULL, SIZE_MAX), relaxed = strict, again = strict, quoted = strict;
    bool is_strict = rewrite(&strict, input, false), is_relaxed = rewrite(&relaxed, input, true);
    MUST(!is_strict || (fuzz_is_json(input) && nc_str_eq(nc_buf_str(&strict), nc_buf_str(&relaxed))));
    MUST(!is_relaxed ||
         (rewrite(&again, nc_buf_str(&relaxed), false) && nc_str_eq(nc_buf_str(&again), nc_buf_str(&relaxed))));
    nc_json_write_string(&quoted, input);
    MUST(fuzz_is_json(nc_buf_str(&quoted)));
    nc_buf_dispose(&strict);
    nc_buf_dispose(&relaxed);
    nc_buf_dispose(&again);
    nc_buf_dispose(&quoted);
}
