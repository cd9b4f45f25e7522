/* GNU's block sizes. */
#include <ctype.h>
#include <stdio.h>

#include "files/files.h"

static bool parse_style(nc_size_style *style, const char *text) {
    text += *text == '\''; /* asks for digits in groups, which this locale has none of */
    *style = (nc_size_style){1, nc_equal(text, "si") ? 1000 : nc_equal(text, "human-readable") ? 1024 : 0};
    if (style->human_base) return true;
    if (isalpha((unsigned char)*text))
        style->suffix = nc_format("%c%s", toupper(*text) == 'K' && text[1] == 'B' ? 'k' : toupper(*text), text + 1);
    return nc_parse_size(&style->unit, text) && style->unit > 0;
}

nc_size_style nc_parse_size_style(const char *text, const char *option) {
    nc_size_style style;
    if (parse_style(&style, text)) return style;
    if (errno == EOVERFLOW) nc_die("%s argument '%s' too large", option, text);
    nc_die("invalid %s%s argument '%s'", isdigit((unsigned char)*text) && style.unit ? "suffix in " : "", option, text);
}

bool nc_size_style_from_environment(nc_size_style *style, const char *name) {
    const char *names[] = {name, "BLOCK_SIZE", "BLOCKSIZE"};
    for (size_t i = 0; i < NC_COUNT(names); i++) {
        const char *text = getenv(names[i]);
        if (text && parse_style(style, text)) return true;
    }
    *style = (nc_size_style){getenv("POSIXLY_CORRECT") ? 512 : 1024};
    return false;
}

char *nc_size_text(char out[NC_NUMBER_MAX + 4], uint64_t bytes, const nc_size_style *style) {
    if (style->human_base) return nc_format_size(out, bytes, style->human_base);
    uint64_t unit = (uint64_t)style->unit;
    (void)snprintf(out, NC_NUMBER_MAX + 4, "%llu%s", bytes / unit + (bytes % unit != 0),
                   style->suffix ? style->suffix : "");
    return out;
}
