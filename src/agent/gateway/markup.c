/* Tags are only ever written in matching pairs, and no link is made, so what a link says is where it leads. */
#include "agent/gateway/gateway.h"

static void add_escaped(nc_buf *out, nacre_str text) {
    for (size_t i = 0; i < text.len; i++) {
        const char *name = text.ptr[i] == '&'   ? "&amp;"
                           : text.ptr[i] == '<' ? "&lt;"
                           : text.ptr[i] == '>' ? "&gt;"
                                                : NULL;
        nc_buf_add(out, name ? nacre_cstr(name) : (nacre_str){text.ptr + i, 1});
    }
}

/* Moves past text between two marks, if that is what comes. */
static bool take_marked(nc_buf *out, nacre_str *line, nacre_str mark, const char *tag) {
    if (!nc_str_starts(*line, mark) || line->len <= mark.len) return false;
    const char *start = line->ptr + mark.len, *end = memmem(start + 1, line->len - mark.len - 1, mark.ptr, mark.len);
    if (!end || (*start == ' ' && mark.len > 1)) return false;
    nc_write(out, "<%s>", tag);
    add_escaped(out, (nacre_str){start, (size_t)(end - start)});
    nc_write(out, "</%s>", tag);
    *line = nc_str_from(*line, (size_t)(end - line->ptr) + mark.len);
    return true;
}

static void add_line(nc_buf *out, nacre_str line) {
    size_t level = 0;
    while (level < line.len && line.ptr[level] == '#') level++;
    if (level && level + 1 < line.len && line.ptr[level] == ' ') {
        nc_buf_adds(out, "<b>"), add_escaped(out, nc_str_from(line, level + 1)), nc_buf_adds(out, "</b>");
        return;
    }
    while (line.len) {
        if (take_marked(out, &line, NC_LIT("`"), "code") || take_marked(out, &line, NC_LIT("**"), "b")) continue;
        add_escaped(out, (nacre_str){line.ptr, 1});
        line = nc_str_from(line, 1);
    }
}

nacre_str nc_markdown_to_html(nc_arena *arena, nacre_str text) {
    nc_buf out = nc_new_text();
    bool is_code = false;
    for (nacre_str line; nc_str_split(&line, &text, '\n');) {
        if (nc_str_starts(nc_trim(line), NC_LIT("```"))) {
            nc_buf_adds(&out, (is_code = !is_code) ? "<pre>" : "</pre>");
            continue;
        }
        (is_code ? add_escaped : add_line)(&out, line);
        if (text.ptr) nc_buf_addc(&out, '\n');
    }
    if (is_code) nc_buf_adds(&out, "</pre>");
    return nc_keep(arena, &out);
}
