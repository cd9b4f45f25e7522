/* A folder and a path, a line each. Whenever `under` is sure, it agrees with plain normalisation. */
#include "fuzz.h"
#include "gate/location.h"

static nc_buf normalise(nacre_str path) {
    nc_buf out = nc_buf_make(NULL, SIZE_MAX);
    for (nacre_str segment; nc_str_split(&segment, &path, '/');) {
        const char *slash = out.len ? memrchr(out.ptr, '/', out.len) : NULL;
        if (nc_str_is(segment, "..") && slash) nc_buf_truncate(&out, (size_t)(slash - out.ptr));
        if (!segment.len || nc_str_is(segment, ".") || nc_str_is(segment, "..")) continue;
        nc_buf_addc(&out, '/');
        nc_buf_add(&out, segment);
    }
    nc_buf_addc(&out, '/');
    return out;
}

FUZZ(path) {
    nacre_str root = fuzz_line(&input), path = fuzz_line(&input);
    if (nc_host_pattern_is_valid(root)) nc_host_matches(root, path);
    nc_truth truth = nc_root_is_valid(root) ? nc_is_under(root, path) : NC_UNDECIDED;
    if (truth == NC_UNDECIDED || root.ptr[0] != '/' || path.ptr[0] != '/') return;
    nc_buf folder = normalise(root), place = normalise(path);
    MUST(nc_str_starts(nc_buf_str(&place), nc_buf_str(&folder)) == (truth == NC_YES));
    nc_buf_dispose(&folder);
    nc_buf_dispose(&place);
}
