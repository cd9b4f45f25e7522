/* The functions that search, cut and replace text. They count in characters. */
#include <math.h>

#include "awk/array.h"
#include "awk/builtins.h"
#include "awk/record.h"
#include "awk/split.h"
#include "awk/variables.h"

enum { WORTH_REMEMBERING = 64 };

static nc_buffer result;

ALWAYS_INLINE bool is_bytes(string *s) {
    if (s->width == WIDTH_UNKNOWN) s->width = text_is_bytes || nc_is_ascii(s->text, s->len) ? WIDTH_BYTES : WIDTH_MIXED;
    return s->width == WIDTH_BYTES;
}

/* The last place looked at in a long string that is not ASCII, so that walking along one takes linear time. */
static struct {
    string *s;
    size_t length, chars, bytes;
} bookmark;

static void open_bookmark(string *s) {
    if (bookmark.s == s) return;
    if (bookmark.s) release_string(bookmark.s);
    bookmark.s = share_string(s);
    bookmark.length = nc_char_count(s->text, s->len);
    bookmark.chars = bookmark.bytes = 0;
}

static size_t length_of(string *s) {
    if (is_bytes(s)) return s->len;
    if (s->len < WORTH_REMEMBERING) return nc_char_count(s->text, s->len);
    return open_bookmark(s), bookmark.length;
}

/* The start of the character before `at`, which itself starts one. */
static size_t step_back(const string *s, size_t at) {
    for (size_t size = 2; size <= 4 && size <= at; size++)
        if (char_size(s->text + at - size, s->text + at) == size) return at - size;
    return at - 1;
}

static const char *find_char(string *s, uint64_t index) {
    if (s->len < WORTH_REMEMBERING) return skip_chars(s->text, s->text + s->len, index);
    open_bookmark(s);
    index = NC_MIN(index, bookmark.length);
    if (index < bookmark.chars / 2) bookmark.chars = bookmark.bytes = 0;
    for (; bookmark.chars > index; bookmark.chars--) bookmark.bytes = step_back(s, bookmark.bytes);
    const char *at = skip_chars(s->text + bookmark.bytes, s->text + s->len, index - bookmark.chars);
    bookmark.chars = (size_t)index, bookmark.bytes = at - s->text;
    return at;
}

static size_t chars_between(string *s, size_t start, size_t end) {
    return s->width == WIDTH_BYTES ? end - start : count_chars(s->text + start, end - start);
}

value do_length(value *args, size_t count) {
    if (count && tag_of(args[0]) == TAG_ARRAY) return from_number(array_length(pointer_of(args[0])));
    return from_number(length_of(count ? as_string(&args[0]) : whole_record()));
}

value do_substr(value *args, size_t count) {
    string *s = as_string(&args[0]);
    int64_t start = to_integer(args[1]), len = count > 2 ? to_integer(args[2]) : INT64_MAX;
    start = start > 1 ? start - 1 : 0;
    if (len < 1 || start >= s->len) return tagged(TAG_STRING, share_string(empty_string));
    if (!is_bytes(s)) {
        const char *from = find_char(s, start), *end = s->text + s->len;
        return from_text(from, (len >= end - from ? end : skip_chars(from, end, len)) - from);
    }
    string *part = copy_string(s->text + start, (size_t)NC_MIN(len, s->len - start));
    part->width = WIDTH_BYTES;
    return tagged(TAG_STRING, part);
}

static const char *find_text(const string *s, const string *wanted) {
    if (!wanted->len) return s->text;
    if (wanted->len > s->len) return NULL;
    if (wanted->len > 16) return memmem(s->text, s->len, wanted->text, wanted->len);
    const char *at = s->text, *last = at + s->len - wanted->len;
    while ((at = nc_find_byte(at, last + 1, *wanted->text)) && memcmp(at, wanted->text, wanted->len) != 0) at++;
    return at;
}

value do_index(value *args, size_t count) {
    for (size_t i = 0; ignores_case && i < count; i++)
        assign(&args[i], tagged(TAG_STRING, change_case(span_in(as_string(&args[i])), false)));
    string *s = as_string(&args[0]);
    const char *found = find_text(s, as_string(&args[1]));
    return from_number(found ? chars_between(s, 0, found - s->text) + 1 : 0);
}

/* Separator n follows field n. Only some ways of splitting have one before the first field or after the last. */
static void store_separators(array *separators, const extents *found, const string *s, split_kind kind) {
    for (size_t i = 0, start = 0; i <= found->count && s->len; i++) {
        size_t end = i < found->count ? found->items[i].start : s->len;
        if ((i && i < found->count) || kind == SPLIT_CONTENT || (kind == SPLIT_BLANKS && end > start))
            set_numbered(separators, i, from_input(s->text + start, end - start));
        if (i < found->count) start = end + found->items[i].len;
    }
}

static value split_into_array(const char *name, value *args, size_t count, const splitter *how) {
    static extents found;
    array *parts = array_argument(name, args, 1), *separators = count > 3 ? array_argument(name, args, 3) : NULL;
    if (parts == separators) fatal("%s: cannot use the same array for second and fourth args", name);
    const string *s = as_string(&args[0]);
    found.count = found.at = 0, found.is_complete = false;
    split_further(&found, how, span_in(s), SIZE_MAX);
    value *values = resize_as_list(parts, found.count);
    for (size_t i = 0; i < found.count; i++) {
        nc_span part = {s->text + found.items[i].start, found.items[i].len};
        value *place = values ? &values[i] : element(parts, from_number(i + 1));
        if (how->kind == SPLIT_CSV || !has_text(*place)) {
            assign(place, (how->kind == SPLIT_CSV ? unquote_csv : from_input)(part.ptr, part.len));
        } else {
            string *old = string_in(*place);
            *place = tagged(TAG_INPUT, refill_string(&old, part.ptr, part.len));
        }
    }
    if (separators) clear_array(separators), store_separators(separators, &found, s, how->kind);
    return from_number(found.count);
}

value do_split(value *args, size_t count) {
    splitter how = {.kind = SPLIT_CSV};
    value separator = count > 2 ? args[2] : globals[VAR_FS];
    if (count > 2 || !options.is_csv) {
        bool is_constant = tag_of(separator) == TAG_PATTERN;
        string *text = is_constant ? share_string(to_pattern(separator)->source) : to_string(separator);
        classify_separator(&how, text, is_constant || tag_of(separator) == TAG_REGEX);
        release_string(text);
    }
    if (how.kind == SPLIT_REGEX) how.pattern = to_pattern(separator);
    return split_into_array("split", args, count, &how);
}

value do_patsplit(value *args, size_t count) {
    splitter how = {.kind = SPLIT_CONTENT, .pattern = to_pattern(count > 2 ? args[2] : globals[VAR_FPAT])};
    if (!how.pattern->source->len) fatal("patsplit: third argument must be non-null");
    return split_into_array("patsplit", args, count, &how);
}

static nc_regex_span *room_for_groups(size_t count) {
    static nc_regex_span *spans;
    static size_t capacity;
    if (count > capacity) spans = nc_resize(spans, capacity = count, sizeof *spans);
    return spans;
}

static void store_position(array *groups, size_t group, const char *what, size_t number) {
    result.len = 0;
    add_number(&result, group, ABSENT);
    string *separator = to_string(globals[VAR_SUBSEP]);
    nc_buffer_add(&result, separator->text, separator->len), nc_buffer_adds(&result, what);
    value key = from_buffer(&result);
    assign(element(groups, key), from_number(number));
    release(key), release_string(separator);
}

value do_match(value *args, size_t count) {
    string *s = as_string(&args[0]);
    nc_regex *regex = regex_of(to_pattern(args[1]));
    array *groups = count > 2 ? array_argument("match", args, 2) : NULL;
    size_t wanted = groups ? nc_regex_group_count(regex) + 1 : 1;
    nc_regex_span *spans = room_for_groups(wanted);
    bool is_found = nc_regex_search(regex, s->text, s->len, 0, spans, wanted);
    if (groups) clear_array(groups);
    for (size_t i = 0; groups && is_found && i < wanted; i++) {
        if (spans[i].start == NC_REGEX_UNSET) continue;
        set_numbered(groups, i, from_input(s->text + spans[i].start, spans[i].end - spans[i].start));
        store_position(groups, i, "start", chars_between(s, 0, spans[i].start) + 1);
        store_position(groups, i, "length", chars_between(s, spans[i].start, spans[i].end));
    }
    assign(&globals[VAR_RLENGTH], from_number(is_found ? (double)chars_between(s, spans->start, spans->end) : -1));
    assign(&globals[VAR_RSTART], from_number(is_found ? chars_between(s, 0, spans->start) + 1 : 0));
    return globals[VAR_RSTART];
}

typedef struct {
    const string *subject, *replacement;
    nc_regex *regex;
    bool has_groups; /* the replacement is in gensub's syntax */
    int64_t only;    /* which match to replace, or 0 for all */
} substitution;

static inline void add_match(const string *subject, nc_regex_span span) {
    if (span.start != NC_REGEX_UNSET) nc_buffer_add(&result, subject->text + span.start, span.end - span.start);
}

/* In sub(), a backslash is itself except in \\\&, \\\\, \\& and \&. */
static const char *add_plain_escape(const char *at) {
    size_t dropped = nc_starts_with(at, "\\\\\\&") || nc_starts_with(at, "\\\\\\\\") ? 2 : 0;
    if (dropped) return nc_buffer_add(&result, at + 2, 2), at + 4;
    if (at[1] == '&') return nc_buffer_addc(&result, '&'), at + 2;
    nc_buffer_addc(&result, '\\');
    return at + 1 + (at[1] == '\\' && at[2] == '&');
}

static void add_replacement(const substitution *job, const nc_regex_span *spans) {
    for (const char *at = job->replacement->text, *end = at + job->replacement->len; at < end;) {
        if (*at == '&') {
            add_match(job->subject, spans[0]), at++;
        } else if (*at != '\\' || at + 1 == end) {
            nc_buffer_addc(&result, *at++);
        } else if (!job->has_groups) {
            at = add_plain_escape(at);
        } else if (at[1] >= '0' && at[1] <= '9') {
            add_match(job->subject, spans[at[1] - '0']), at += 2;
        } else {
            nc_buffer_addc(&result, at[1]), at += 2;
        }
    }
}

/* Leaves the new text in `result`, if there was anything to replace. An empty match just after another is none. */
static size_t replace(const substitution *job) {
    const string *s = job->subject;
    nc_regex_span spans[10];
    size_t wanted =
        job->has_groups && memchr(job->replacement->text, '\\', job->replacement->len) ? NC_COUNT(spans) : 1;
    size_t copied = 0, from = 0, last_end = SIZE_MAX, seen = 0, replaced = 0;
    result.len = 0;
    while (!(job->only && replaced) && nc_regex_search(job->regex, s->text, s->len, from, spans, wanted)) {
        if (spans->end != last_end && (!job->only || (int64_t)++seen == job->only)) {
            nc_buffer_add(&result, s->text + copied, spans->start - copied);
            add_replacement(job, spans);
            copied = spans->end, replaced++;
        }
        if ((from = last_end = spans->end) == s->len) break;
        if (spans->start == spans->end) from += char_size(s->text + from, s->text + s->len);
    }
    if (replaced) nc_buffer_add(&result, s->text + copied, s->len - copied);
    return replaced;
}

size_t substitute(value *target, value *args, bool is_global) {
    string *subject = to_string(*target);
    size_t count =
        replace(&(substitution){subject, as_string(&args[1]), regex_of(to_pattern(args[0])), false, !is_global});
    release_string(subject);
    if (count)
        assign(target,
               tagged(tag_of(*target) == TAG_REGEX ? TAG_REGEX : TAG_STRING, copy_string(result.ptr, result.len)));
    return count;
}

value do_gensub(value *args, size_t count) {
    bool is_global = has_text(args[2]) && (*string_in(args[2])->text | 0x20) == 'g';
    int64_t only = is_global ? 0 : to_integer(args[2]);
    if (!is_global && only < 1)
        only = 1, warning("gensub: third argument `%s' treated as 1", as_string(&args[2])->text);
    string *subject = count > 3 ? as_string(&args[3]) : whole_record();
    bool has_changed =
        replace(&(substitution){subject, as_string(&args[1]), regex_of(to_pattern(args[0])), true, only});
    return has_changed ? from_buffer(&result) : tagged(TAG_STRING, share_string(subject));
}
