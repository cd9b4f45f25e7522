#include "net/sse.h"

#include "base/clock.h"

#define BOM "\xEF\xBB\xBF"

nc_sse nc_sse_make(size_t largest_event) {
    nc_buf empty = nc_buf_make(NULL, largest_event);
    return (nc_sse){empty, empty, empty, -1, .line = empty, .id = empty};
}

void nc_sse_dispose(nc_sse *sse) {
    nc_buf *const buffers[] = {&sse->type, &sse->data, &sse->last_id, &sse->line, &sse->id};
    for (size_t i = 0; i < NC_COUNT(buffers); i++) nc_buf_dispose(buffers[i]);
}

static void add(nc_sse *sse, nc_buf *buffer, nacre_str text) {
    nc_buf_add(buffer, text);
    if (sse->status == NACRE_OK) sse->status = buffer->status;
}

static void set(nc_sse *sse, nc_buf *buffer, nacre_str text) {
    nc_buf_truncate(buffer, 0);
    add(sse, buffer, text);
}

static void forget_event(nc_sse *sse) {
    nc_buf_truncate(&sse->type, 0);
    nc_buf_truncate(&sse->data, 0);
    sse->is_complete = false;
}

void nc_sse_reconnect(nc_sse *sse) {
    forget_event(sse);
    nc_buf_truncate(&sse->line, 0);
    set(sse, &sse->id, nc_buf_str(&sse->last_id));
    sse->has_begun = sse->follows_return = false;
}

static void read_retry(nc_sse *sse, nacre_str value) {
    int64_t ms = 0;
    for (size_t i = 0; i < value.len; i++) {
        if (value.ptr[i] < '0' || value.ptr[i] > '9') return;
        ms = nc_add_capped(nc_scale_capped(ms, 10), value.ptr[i] - '0');
    }
    if (value.len) sse->retry_ms = ms;
}

static void read_field(nc_sse *sse, nacre_str value) {
    nacre_str name;
    nc_str_split(&name, &value, ':');
    if (nc_str_starts(value, NC_LIT(" "))) value = nc_str_from(value, 1);
    if (nc_str_is(name, "event")) set(sse, &sse->type, value);
    if (nc_str_is(name, "id") && !nc_str_has(value, 0)) set(sse, &sse->id, value);
    if (nc_str_is(name, "retry")) read_retry(sse, value);
    if (!nc_str_is(name, "data")) return;
    add(sse, &sse->data, value);
    add(sse, &sse->data, NC_LIT("\n"));
}

static void end_line(nc_sse *sse) {
    nacre_str line = nc_buf_str(&sse->line);
    if (!sse->has_begun && nc_str_starts(line, NC_LIT(BOM))) line = nc_str_from(line, strlen(BOM));
    sse->has_begun = true;
    if (line.len) {
        read_field(sse, line);
    } else {
        set(sse, &sse->last_id, nc_buf_str(&sse->id));
        sse->is_complete = sse->data.len > 0;
        nc_buf_truncate(sse->is_complete ? &sse->data : &sse->type, sse->is_complete ? sse->data.len - 1 : 0);
    }
    nc_buf_truncate(&sse->line, 0);
}

bool nc_sse_next(nc_sse *sse, nacre_str *rest) {
    if (sse->is_complete) forget_event(sse);
    while (rest->len && sse->status == NACRE_OK && !sse->is_complete) {
        if (sse->follows_return && *rest->ptr == '\n') *rest = nc_str_from(*rest, 1);
        size_t len = 0;
        while (len < rest->len && rest->ptr[len] != '\n' && rest->ptr[len] != '\r') len++;
        add(sse, &sse->line, (nacre_str){rest->ptr, len});
        bool is_ended = len < rest->len;
        sse->follows_return = is_ended && rest->ptr[len] == '\r';
        *rest = nc_str_from(*rest, len + is_ended);
        if (is_ended && sse->status == NACRE_OK) end_line(sse);
    }
    return sse->is_complete && sse->status == NACRE_OK;
}
