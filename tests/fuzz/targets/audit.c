/* An event, on the first line, and then an audit file. Writing only ever appends, and keeps a sound chain sound. */
#include "fuzz.h"
#include "nacre_host.h"
#include "tools/read.h"

static bool is_sound(nacre_str path) {
    nacre_bytes summary;
    if (nacre_audit_file_verify(&summary, path, &fuzz_error) != NACRE_OK) return false;
    fuzz_take_json(&summary);
    return true;
}

/* With a member, since the chain's own follow a comma. */
static bool is_event(nacre_str text) { return fuzz_is_json(text) && nc_str_has(text, ':'); }

FUZZ(audit) {
    nacre_str event = fuzz_line(&input), path = fuzz_file("audit", input);
    bool was_sound = is_sound(path), is_written = false;
    nacre_audit_file *file;
    if (nacre_audit_file_open(&file, path, &fuzz_error) == NACRE_OK) {
        is_written = nacre_audit_file_write(event, file);
        MUST(is_written == (nacre_audit_file_status(file, &fuzz_error) == NACRE_OK));
        MUST(nacre_audit_file_write(NC_LIT("{\"n\":1}"), file) == is_written);
        nacre_audit_file_close(file);
    } else {
        MUST(!was_sound);
    }
    nc_buf after = nc_buf_make(NULL, SIZE_MAX);
    MUST_WORK(nc_read_file(&after, path.ptr, &fuzz_error));
    MUST(nc_str_starts(nc_buf_str(&after), input) && is_written == (after.len > input.len));
    if (!is_written || is_event(event)) MUST(is_sound(path) == was_sound);
    nc_buf_dispose(&after);
}
