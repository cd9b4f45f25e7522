/* Which members are wanted, and what they are called. */
#include <ctype.h>
#include <strings.h>

#include "archive/tar.h"
#include "common/glob.h"
#include "regex/regex.h"

static bool matches_at(const tar_name *pattern, const char *name, bool has_wildcards) {
    tar_matching how = pattern->matching;
    if (has_wildcards)
        return nc_glob_matches(pattern->text, name,
                               (how.is_shallow ? 0 : NC_GLOB_LEADING_DIR) | (how.ignores_case ? NC_GLOB_CASEFOLD : 0) |
                                   (how.stops_at_slash ? NC_GLOB_PATHNAME : 0));
    size_t len = strlen(pattern->text);
    if ((how.ignores_case ? strncasecmp : strncmp)(pattern->text, name, len) != 0) return false;
    return !name[len] || (name[len] == '/' && (!how.is_shallow || !name[len + 1]));
}

/* Unless told otherwise, an exclusion has wildcards and may match after any slash, and an operand is the opposite. */
static bool matches(const tar_name *pattern, const char *name, bool is_exclusion) {
    tar_matching how = pattern->matching;
    bool has_wildcards = how.has_wildcards < 0 ? is_exclusion : how.has_wildcards;
    bool is_anchored = how.is_anchored < 0 ? !is_exclusion : how.is_anchored;
    for (; !matches_at(pattern, name, has_wildcards); name++)
        if (is_anchored || !(name = strchr(name, '/'))) return false;
    return true;
}

bool nc_tar_is_excluded(const char *name, size_t exclusions) {
    for (size_t i = 0; i < exclusions; i++)
        if (matches(&nc_tar.exclusions.items[i], name, true)) return true;
    return false;
}

bool nc_tar_is_chosen(const char *name) {
    const tar_name *chosen = NULL;
    for (tar_name *operand = nc_tar.names.items; operand < nc_tar.names.items + nc_tar.names.count; operand++) {
        if (!matches(operand, name, false)) continue;
        operand->was_found = true;
        if (!chosen) chosen = operand;
    }
    if ((nc_tar.names.count && !chosen) || nc_tar_is_excluded(name, nc_tar.exclusions.count)) return false;
    nc_tar_enter(chosen ? chosen->folder : nc_tar.folder);
    return true;
}

void nc_tar_report_unfound(void) {
    bool has_hinted = false;
    for (const tar_name *name = nc_tar.names.items; name < nc_tar.names.items + nc_tar.names.count; name++) {
        if (name->was_found) continue;
        if (!has_hinted && name->matching.has_wildcards < 0 && strpbrk(name->text, "*?[")) {
            nc_warn("Pattern matching characters used in file names");
            nc_warn("Use --wildcards to enable pattern matching, or --no-wildcards to suppress this warning");
            has_hinted = true;
        }
        nc_warn("%s: Not found in archive", nc_tar_quote(name->text));
        nc_tar_status = TAR_FAILURE;
    }
}

const char *nc_tar_relative(const char *name, bool is_link) {
    static NC_LIST(char *) reported[2];
    if (nc_tar.keeps_absolute) return name;
    const char *start = name;
    for (const char *at = name; *at; at += strcspn(at, "/"), at += !!*at)
        if (nc_starts_with(at, "..") && strchr("/", at[2])) start = at + 2;
    start += strspn(start, "/");
    size_t len = (size_t)(start - name), seen = 0;
    while (seen < reported[is_link].count &&
           nc_span_compare(nc_span_of(reported[is_link].items[seen]), (nc_span){name, len}))
        seen++;
    if (len && seen == reported[is_link].count) {
        NC_APPEND(reported[is_link], nc_duplicate(name, len));
        nc_warn("Removing leading `%.*s' from %s", (int)len, name, is_link ? "hard link targets" : "member names");
    }
    return *start ? start : ".";
}

/* --transform */

typedef struct {
    nc_regex *regex;
    char *replacement, *flags;
    long first; /* the match to start at, from 1 */
} transform;

static NC_LIST(transform) transforms;

static char *take_part(const char **at, char delimiter) {
    nc_buffer part = {0};
    for (; **at != delimiter; ++*at) {
        if (!**at) nc_die_usage("Invalid transform expression");
        if (**at == '\\' && (*at)[1] && *++*at != delimiter) nc_buffer_addc(&part, '\\');
        nc_buffer_addc(&part, **at);
    }
    ++*at;
    return nc_buffer_string(&part);
}

void nc_tar_add_transform(const char *at) {
    while (*at) {
        if (*at != 's' || !at[1]) nc_die_usage("Invalid transform expression");
        char delimiter = at[1], *pattern = (at += 2, take_part(&at, delimiter));
        transform t = {.replacement = take_part(&at, delimiter)};
        t.flags = nc_duplicate(at, strcspn(at, ";"));
        at += strlen(t.flags), at += !!*at;
        const char *error, *unknown = t.flags + strspn(t.flags, "gixrRsShH0123456789");
        if (*unknown) nc_die_usage("Unknown flag in transform expression: %c", *unknown);
        t.first = strtol(t.flags + strcspn(t.flags, "0123456789"), NULL, 10);
        unsigned flags = (strchr(t.flags, 'x') ? NC_REGEX_EXTENDED : 0) | (strchr(t.flags, 'i') ? NC_REGEX_ICASE : 0);
        if (!(t.regex = nc_regex_compile(pattern, strlen(pattern), flags, &error)))
            nc_die_usage("Invalid transform expression: %s", error);
        free(pattern);
        NC_APPEND(transforms, t);
    }
}

static void add_replacement(nc_buffer *out, const char *at, const char *name, const nc_regex_span *groups) {
    for (char lasting = 'E', once = 0; *at; at++) {
        bool is_escaped = *at == '\\' && at[1];
        at += is_escaped;
        if (is_escaped && strchr("ULEul", *at)) {
            *(isupper((unsigned char)*at) ? &lasting : &once) = *at;
            continue;
        }
        int group = is_escaped ? isdigit((unsigned char)*at) ? *at - '0' : -1 : *at == '&' ? 0 : -1;
        if (group >= 0 && groups[group].start == NC_REGEX_UNSET) continue;
        nc_span text = group < 0 ? (nc_span){at, 1}
                                 : (nc_span){name + groups[group].start, groups[group].end - groups[group].start};
        for (size_t i = 0; i < text.len; i++, once = 0) {
            int wanted = once ? toupper(once) : lasting, c = (unsigned char)text.ptr[i];
            nc_buffer_addc(out, (char)(wanted == 'U' ? toupper(c) : wanted == 'L' ? tolower(c) : c));
        }
    }
}

static char *apply(const transform *t, const char *name) {
    nc_buffer out = {0};
    nc_regex_span groups[10];
    memset(groups, 0xFF, sizeof groups);
    size_t len = strlen(name), done = 0, group_count = NC_MIN(nc_regex_group_count(t->regex) + 1, NC_COUNT(groups));
    for (size_t from = 0, count = 1; from <= len && nc_regex_search(t->regex, name, len, from, groups, group_count);
         count++) {
        from = groups[0].end + (groups[0].start == groups[0].end || groups[0].end == len);
        if ((long)count < t->first) continue;
        nc_buffer_add(&out, name + done, groups[0].start - done);
        add_replacement(&out, t->replacement, name, groups);
        done = groups[0].end;
        if (!strchr(t->flags, 'g')) break;
    }
    nc_buffer_adds(&out, name + done);
    return nc_buffer_string(&out);
}

char *nc_tar_transform(const char *name, char role) {
    char *result = nc_duplicate(name, strlen(name));
    for (size_t i = 0; i < transforms.count; i++) {
        if (strchr(transforms.items[i].flags, toupper(role))) continue;
        char *next = apply(&transforms.items[i], result);
        free(result);
        result = next;
    }
    return result;
}
