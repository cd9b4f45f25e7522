/* The messages of rg --json. */
#include "search/rg.h"

enum { SECOND = 1000000000 };

static void add_base64(nc_buffer *out, nc_span bytes) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < bytes.len; at += 3) {
        uint32_t group = 0;
        for (size_t i = at; i < at + 3; i++) group = group << 8 | (i < bytes.len ? (unsigned char)bytes.ptr[i] : 0);
        for (size_t i = 0; i < 4; i++)
            nc_buffer_addc(out, at + i <= bytes.len ? digits[group >> (18 - 6 * i) & 63] : '=');
    }
}

static void add_escaped(nc_buffer *out, nc_span text) {
    static const char special[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
    for (size_t i = 0; i < text.len; i++) {
        unsigned char byte = text.ptr[i];
        if (byte >= ' ' && byte != '"' && byte != '\\') {
            nc_buffer_addc(out, (char)byte);
            continue;
        }
        const char *named = memchr(special, byte, sizeof special - 1);
        named ? nc_buffer_addf(out, "\\%c", letters[named - special]) : nc_buffer_addf(out, "\\u%04x", byte);
    }
}

static void add_data(nc_buffer *out, nc_span data) {
    bool is_text = nc_is_utf8(data.ptr, data.len);
    nc_buffer_adds(out, is_text ? "{\"text\":\"" : "{\"bytes\":\"");
    is_text ? add_escaped(out, data) : add_base64(out, data);
    nc_buffer_adds(out, "\"}");
}

static void open_message(nc_rg *rg, const char *type) {
    nc_buffer_addf(&rg->out, "{\"type\":\"%s\",\"data\":{\"path\":", type);
    add_data(&rg->out, nc_span_of(rg->name));
}

static void add_duration(nc_buffer *out, uint64_t nanoseconds) {
    nc_buffer_addf(out, "{\"secs\":%llu,\"nanos\":%llu,\"human\":\"%.6fs\"}", nanoseconds / SECOND,
                   nanoseconds % SECOND, (double)nanoseconds / SECOND);
}

static void add_stats(nc_buffer *out, const nc_rg_stats *stats) {
    nc_buffer_adds(out, ",\"stats\":{\"elapsed\":");
    add_duration(out, stats->nanoseconds);
    nc_buffer_addf(out,
                   ",\"searches\":%llu,\"searches_with_match\":%llu,\"bytes_searched\":%llu,\"bytes_printed\":%llu,"
                   "\"matched_lines\":%llu,\"matches\":%llu}",
                   stats->searches, stats->searches_with_match, stats->bytes_searched, stats->bytes_printed,
                   stats->matched_lines, stats->matches);
}

void nc_rg_json_begin(nc_rg *rg) {
    open_message(rg, "begin");
    nc_buffer_adds(&rg->out, "}}\n");
}

void nc_rg_json_lines(nc_rg *rg, nc_span lines, bool is_selected) {
    nc_buffer *out = &rg->out;
    open_message(rg, is_selected ? "match" : "context");
    nc_buffer_adds(out, ",\"lines\":");
    add_data(out, lines);
    nc_buffer_adds(out, ",\"line_number\":");
    rg->scan.numbers_lines ? nc_buffer_addf(out, "%llu", rg->scan.line_number) : nc_buffer_adds(out, "null");
    nc_buffer_addf(out, ",\"absolute_offset\":%llu,\"submatches\":[", nc_scan_offset(&rg->scan, lines.ptr));
    for (size_t i = 0; i < rg->matches.count; i++) {
        nc_regex_span match = rg->matches.items[i];
        nc_buffer_adds(out, i ? ",{\"match\":" : "{\"match\":");
        add_data(out, (nc_span){lines.ptr + match.start, match.end - match.start});
        nc_buffer_addf(out, ",\"start\":%zu,\"end\":%zu}", match.start, match.end);
    }
    nc_buffer_adds(out, "]}}\n");
}

void nc_rg_json_end(nc_rg *rg) {
    open_message(rg, "end");
    nc_buffer_adds(&rg->out, ",\"binary_offset\":");
    rg->binary_offset < 0 ? nc_buffer_adds(&rg->out, "null") : nc_buffer_addf(&rg->out, "%lld", rg->binary_offset);
    add_stats(&rg->out, &rg->file);
    nc_buffer_adds(&rg->out, "}}\n");
}

void nc_rg_json_summary(nc_rg *rg, uint64_t nanoseconds) {
    nc_buffer_adds(&rg->out, "{\"data\":{\"elapsed_total\":");
    add_duration(&rg->out, nanoseconds);
    add_stats(&rg->out, &rg->total);
    nc_buffer_adds(&rg->out, "},\"type\":\"summary\"}\n");
}
