#include "awk/record.h"

#include <ctype.h>

#include "awk/array.h"
#include "awk/program.h"
#include "awk/split.h"
#include "awk/variables.h"

enum { MOST_FIELDS = 1 << 27, REUSED_STRINGS = 32 };

static string *text;
static value whole = ABSENT; /* what was assigned to $0, if it was not read */
static bool is_stale;        /* a field has changed since `text` was made */
static splitter how;
static extents fields;
/* The values of fields that are not just their part of `text`. The others are ABSENT, or lie past the end of this. */
static NC_LIST(value) assigned;
/* The last value of each of the first fields, whose memory the next record's will use. */
static string *reused[REUSED_STRINGS];

__attribute__((constructor)) static void start_empty(void) {
    text = share_string(empty_string);
    whole = tagged(TAG_STRING, share_string(missing_field));
    for (size_t i = 0; i < REUSED_STRINGS; i++) reused[i] = share_string(empty_string);
}

static void forget_assigned_past(size_t count) {
    while (assigned.count > count) release(assigned.items[--assigned.count]);
}

ALWAYS_INLINE void forget_fields(void) {
    if (assigned.count) forget_assigned_past(0);
    fields.count = fields.at = 0;
    fields.is_complete = is_stale = false;
}

void set_record(const char *line, size_t len) {
    assign(&whole, ABSENT);
    refill_string(&text, line, len);
    forget_fields();
}

static void put_assigned(size_t index, value v) {
    while (assigned.count < index) NC_APPEND(assigned, ABSENT);
    assign(&assigned.items[index - 1], v);
}

static void unquote_fields(size_t first) {
    for (size_t i = first; i < fields.count; i++) {
        const char *start = text->text + fields.items[i].start;
        if (*start == '"') put_assigned(i + 1, unquote_csv(start, fields.items[i].len));
    }
}

ALWAYS_INLINE void find_fields(size_t wanted) {
    size_t known = fields.count;
    if (known >= wanted || fields.is_complete) return;
    split_further(&fields, &how, span_in(text), wanted);
    if (how.kind == SPLIT_CSV) unquote_fields(known);
}

size_t field_count(void) {
    find_fields(SIZE_MAX);
    return fields.count;
}

ALWAYS_INLINE value assigned_to(size_t index) { return index <= assigned.count ? assigned.items[index - 1] : ABSENT; }

static void join_fields(void) {
    static nc_buffer joined;
    joined.len = 0;
    for (size_t i = 0; i < fields.count; i++) {
        if (i) nc_buffer_add(&joined, output_field_separator->text, output_field_separator->len);
        size_t start = joined.len;
        value v = assigned_to(i + 1);
        if (v == ABSENT) {
            nc_buffer_add(&joined, text->text + fields.items[i].start, fields.items[i].len);
        } else if (has_text(v)) {
            nc_buffer_add(&joined, string_in(v)->text, string_in(v)->len);
        } else if (v != UNASSIGNED && v != UNTYPED) {
            add_number(&joined, to_number(v), globals[VAR_CONVFMT]);
        }
        fields.items[i] = (extent){start, joined.len - start};
    }
    assign(&whole, ABSENT);
    whole = tagged(TAG_STRING, share_string(refill_string(&text, joined.ptr, joined.len)));
    is_stale = false;
}

string *whole_record(void) {
    if (is_stale) join_fields();
    return text;
}

value get_field(size_t index) {
    if (!index) {
        if (is_stale) join_fields();
        return retain(whole == ABSENT ? tagged(TAG_INPUT, text) : whole);
    }
    find_fields(index);
    if (index > fields.count) return tagged(TAG_STRING, share_string(missing_field));
    if (assigned_to(index) != ABSENT) return retain(assigned_to(index));
    extent at = fields.items[index - 1];
    return tagged(TAG_INPUT,
                  share_string(refill_string(&reused[index % REUSED_STRINGS], text->text + at.start, at.len)));
}

double get_field_number(size_t index) {
    find_fields(index);
    if (index - 1 < fields.count && assigned_to(index) == ABSENT && !data_has_bases) {
        const char *start = text->text + fields.items[index - 1].start, *stop;
        return parse_number(start, start + fields.items[index - 1].len, &stop);
    }
    value v = get_field(index);
    double number = to_number(v);
    release(v);
    return number;
}

void set_field_count(int64_t count) {
    if (count < 0) fatal("NF set to negative value");
    if (count > MOST_FIELDS) fatal("a record cannot have more than %d fields", MOST_FIELDS);
    field_count();
    reserve_extents(&fields, (size_t)count);
    while (fields.count < count) put_assigned(++fields.count, tagged(TAG_STRING, share_string(missing_field)));
    forget_assigned_past(fields.count = (size_t)count);
    is_stale = true;
}

void set_field(size_t index, value v) {
    if (index) {
        if (index > field_count()) set_field_count(index);
        put_assigned(index, v);
        is_stale = true;
        return;
    }
    release_string(text);
    text = to_string(v);
    assign(&whole, v);
    forget_fields();
}

static uint32_t take_count(const char **at) {
    if (**at == '*') return ++*at, REST_OF_RECORD;
    *at += **at == '+';
    unsigned long count = isdigit((unsigned char)**at) ? strtoul(*at, (char **)at, 10) : 0;
    return NC_MIN(count, REST_OF_RECORD - 1);
}

static void parse_widths(const char *at) {
    how.widths.count = 0;
    while (*(at += strspn(at, " \t\n"))) {
        const char *start = at;
        width next = {0, take_count(&at)};
        if (*at == ':' && next.len && next.len != REST_OF_RECORD)
            at++, next.skip = next.len, next.len = take_count(&at);
        if (!next.len || (*at && !isspace((unsigned char)*at)))
            fatal("invalid FIELDWIDTHS value, for field %zu, near `%s'", how.widths.count + 1, start);
        if (next.len == REST_OF_RECORD && at[strspn(at, " \t\n")])
            fatal("`*' must be the last designator in FIELDWIDTHS");
        NC_APPEND(how.widths, next);
    }
}

void choose_field_separator(int slot) {
    field_count();
    if (options.is_csv) {
        if (how.kind == SPLIT_CSV) warning("assignment to FS/FIELDWIDTHS/FPAT has no effect when using --csv");
        how.kind = SPLIT_CSV;
        return;
    }
    string *source = to_string(globals[slot]);
    if (slot == VAR_FS) classify_separator(&how, source, tag_of(globals[slot]) == TAG_REGEX);
    if (slot == VAR_FPAT) how.kind = SPLIT_CONTENT;
    if (slot == VAR_FIELDWIDTHS) how.kind = SPLIT_WIDTHS, parse_widths(source->text);
    if ((how.kind == SPLIT_REGEX || how.kind == SPLIT_CONTENT) && !(how.pattern && how.pattern->source == source)) {
        free_pattern(how.pattern);
        how.pattern = new_pattern(source);
    }
    release_string(source);
    set_named(pointer_of(globals[VAR_PROCINFO]), "FS", from_c_string(name_of_global(slot)));
}

void set_paragraph_mode(bool is_on) {
    field_count();
    how.splits_lines = is_on;
}
