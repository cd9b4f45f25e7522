#include "cli/workspace_flags.h"

#include "base/json.h"
#include "base/utf8.h"
#include "cli/cli.h"
#include "cli/output.h"

typedef enum { TEXT, LIST, NUMBER, ON, OFF } value_kind;

static const struct {
    const char *name, *key, *value_name;
    value_kind kind;
    const char *help;
} rows[NC_WORKSPACE_FLAG_COUNT] = {
    {"--publish", "publish", "WHEN", TEXT, "after a run: success (default), always or never"},
    {"--tenant", "tenant", "NAME", TEXT, "use that tenant's own workspace beneath URL"},
    {"--revision", "revision", "REVISION", TEXT, "load this one instead of the current one"},
    {"--include", "include", "PATTERN", LIST, "take only what matches, as in a .gitignore; may be repeated"},
    {"--exclude", "exclude", "PATTERN", LIST, "leave out what matches; may be repeated"},
    {"--no-gitignore", "gitignore", NULL, OFF, "publish even what .gitignore files name"},
    {"--lease", "lease", NULL, ON, "turn other writers away meanwhile"},
    {"--lease-ms", "lease_ms", "N", NUMBER, "how long a lease outlasts a crash (15000)"},
    {"--keep", "keep", "N", NUMBER, "from now on, keep the last N revisions (20)"},
    {"--max-entries", "max_entries", "N", NUMBER, "the most files, folders and links (100000), or none"},
    {"--max-bytes", "max_bytes", "N", NUMBER, "the most bytes of files (1 GiB), or none"},
};

static bool is_allowed(const char *name, const char *allowed) {
    for (nacre_str rest = nacre_cstr(allowed), each; nc_str_split(&each, &rest, ' ');)
        if (nc_str_is(each, name)) return true;
    return !allowed;
}

static int add_value(nc_buf *out, size_t row, nacre_str value) {
    value_kind kind = rows[row].kind;
    if (out->len && kind != LIST) return nc_complain("%s is given twice", rows[row].name);
    if (out->len) nc_buf_addc(out, ',');
    out->ceiling = SIZE_MAX;
    if (kind == ON || kind == OFF)
        nc_buf_adds(out, kind == ON ? "true" : "false");
    else if (kind != NUMBER && nc_utf8_valid(value))
        nc_json_write_string(out, value);
    else if (kind == NUMBER && value.len && strspn(value.ptr, "0123456789") == value.len)
        nc_buf_add(out, value);
    else if (kind == NUMBER && nc_str_is(value, "none"))
        nc_buf_adds(out, "null");
    else
        return nc_complain("%s needs %s", rows[row].name, kind == NUMBER ? "a whole number" : "UTF-8");
    return out->status == NACRE_OK ? 0 : nc_complain("out of memory");
}

bool nc_workspace_flag_read(int *status, nc_workspace_flags *flags, char ***words, const char *allowed) {
    nacre_str value = nacre_cstr(**words), name;
    nc_str_split(&name, &value, '=');
    size_t row = 0;
    while (row < NC_COUNT(rows) && !nc_str_is(name, rows[row].name)) row++;
    if (row == NC_COUNT(rows)) return false;
    ++*words;
    if (!flags->first) flags->first = rows[row].name;
    if (rows[row].value_name && !value.ptr && **words) value = nacre_cstr(*(*words)++);
    if (!is_allowed(rows[row].name, allowed))
        *status = nc_complain("%s has no meaning for this command", rows[row].name);
    else if (!rows[row].value_name != !value.ptr)
        *status = nc_complain("%s %s", rows[row].name, value.ptr ? "takes no value" : "needs a value");
    else
        *status = add_value(&flags->values[row], row, value);
    return true;
}

void nc_workspace_flags_write(nc_buf *out, const nc_workspace_flags *flags, const char *publish) {
    if (flags->values[0].len)
        nc_buf_addf(out, "{\"publish\":%s", flags->values[0].ptr);
    else
        nc_buf_addf(out, "{\"publish\":\"%s\"", publish);
    for (size_t row = 1; row < NC_COUNT(rows); row++)
        if (flags->values[row].len)
            nc_buf_addf(out, rows[row].kind == LIST ? ",\"%s\":[%s]" : ",\"%s\":%s", rows[row].key,
                        flags->values[row].ptr);
    nc_buf_addc(out, '}');
}

void nc_workspace_flags_help(nc_buf *out) {
    enum { NAME_COLUMNS = 20 };
    for (size_t row = 0; row < NC_COUNT(rows); row++)
        nc_buf_addf(out, "  %s %-*s %s\n", rows[row].name, NAME_COLUMNS - (int)strlen(rows[row].name),
                    rows[row].value_name ? rows[row].value_name : "", rows[row].help);
}

void nc_workspace_flags_dispose(nc_workspace_flags *flags) {
    for (size_t row = 0; row < NC_COUNT(rows); row++) nc_buf_dispose(&flags->values[row]);
}
