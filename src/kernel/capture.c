#include "kernel/capture.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/utf8.h"

enum { LONGEST_MARK = 48 };

void nc_capture_add(nc_capture *capture, nacre_str data, size_t limit) {
    nc_buf *kept = &capture->kept;
    capture->total += data.len;
    nc_buf_add(kept, data);
    /* Let the end grow to twice its share first, so that each byte is moved about once. */
    size_t head = limit / 2, tail = limit - head;
    if (kept->len <= limit || kept->len - limit <= tail) return;
    memmove(kept->ptr + head, kept->ptr + kept->len - tail, tail);
    nc_buf_truncate(kept, limit);
}

bool nc_capture_cut(nc_capture *capture, size_t share) {
    nc_buf *kept = &capture->kept;
    if (capture->total <= share) return false;
    nacre_str text = {kept->ptr, kept->len};
    if (share <= LONGEST_MARK || text.len < share) {
        nc_buf_truncate(kept, nc_utf8_prefix(text, share / 2).len);
        return true;
    }
    size_t half = (share - LONGEST_MARK) / 2, head = nc_utf8_prefix(text, half).len;
    nacre_str tail = nc_str_from(text, text.len - half);
    for (int i = 0; i < 3 && tail.len && nc_utf8_continues(*tail.ptr); i++) tail = nc_str_from(tail, 1);
    size_t mark = (size_t)snprintf(kept->ptr + head, LONGEST_MARK, "\n[... %" PRIu64 " bytes cut ...]\n",
                                   capture->total - head - tail.len);
    memmove(kept->ptr + head + mark, tail.ptr, tail.len);
    nc_buf_truncate(kept, head + mark + tail.len);
    return true;
}
