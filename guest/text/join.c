/* join: pair the lines of two sorted files that share a field. */
#include "text/text.h"

enum { CHECK = NC_LONG, NO_CHECK, HEADER };

static const nc_option options[] = {{'a', NULL, NC_VALUE},    {'e', NULL, NC_VALUE},
                                    {'i', "ignore-case"},     {'j', NULL, NC_VALUE},
                                    {'o', NULL, NC_VALUE},    {'t', NULL, NC_VALUE},
                                    {'v', NULL, NC_VALUE},    {'1', NULL, NC_VALUE},
                                    {'2', NULL, NC_VALUE},    {HEADER, "header"},
                                    {CHECK, "check-order"},   {NO_CHECK, "nocheck-order"},
                                    {'z', "zero-terminated"}, {0}};

typedef struct {
    nc_buffer text;
    NC_LIST(nc_span) fields;
} record;

/* `held` has the lines that share the current key, and then the line after them. Its slots are used again. */
typedef struct {
    nc_reader in;
    NC_LIST(record) held;
    size_t count, key, auto_count;
    uint64_t line_number;
    bool has_key, prints_unpaired, is_reported;
} side;

/* File 0 is the key. */
typedef struct {
    int file;
    size_t field;
} output_field;

static side sides[2];
static NC_LIST(output_field) format;
static const record nothing;
static const char *filler;
static int separator = -1, checking;
static char terminator = '\n';
static bool ignores_case, is_automatic, has_header, omits_pairs, has_unpaired;

static void split(record *r) {
    const char *at = r->text.ptr, *end = at + r->text.len;
    r->fields.count = 0;
    if (separator < 0) at = nc_skip_blanks(at, end);
    if (at == end) return;
    for (const char *stop;; at = separator < 0 ? nc_skip_blanks(stop, end) : stop + 1) {
        stop = separator < 0       ? nc_skip_field(at, end)
               : separator == '\n' ? end
                                   : nc_find_byte(at, end, (char)separator);
        NC_APPEND(r->fields, nc_span_between(at, stop ? stop : end));
        if (!stop || stop == end) return;
    }
}

static nc_span field_of(const record *r, size_t index) {
    return index < r->fields.count ? r->fields.items[index] : (nc_span){"", 0};
}

static int compare(nc_span a, nc_span b) { return ignores_case ? nc_compare_folded(a, b) : nc_span_compare(a, b); }
static nc_span key_of(const side *s, size_t index) { return field_of(&s->held.items[index], s->key); }

/* Unless asked to, it minds disorder only once some line has had no partner. */
static void check_order(side *s) {
    if (s->is_reported || (checking ? checking == NO_CHECK : !has_unpaired)) return;
    if (s->count < 2 || (has_header && s->line_number == 2)) return;
    if (compare(key_of(s, s->count - 2), key_of(s, s->count - 1)) <= 0) return;
    const nc_buffer *text = &s->held.items[s->count - 1].text;
    nc_fail("%s:%llu: is not sorted: %.*s", s->in.name, s->line_number, (int)text->len, text->ptr);
    if (checking == CHECK) nc_exit(1);
    s->is_reported = true;
}

static bool hold_next(side *s) {
    nc_span line;
    if (!nc_read_line(&s->in, &line, terminator)) {
        if ((errno = s->in.error)) nc_die_errno("read error");
        return false;
    }
    if (s->count == s->held.count) NC_APPEND(s->held, (record){0});
    record *r = &s->held.items[s->count++];
    nc_buffer_set(&r->text, line);
    split(r);
    s->line_number++;
    check_order(s);
    return true;
}

/* Lets go of the first lines. At most one other is held. */
static void release(side *s, size_t count) {
    s->count -= count;
    if (!s->count) return;
    record next = s->held.items[count];
    s->held.items[count] = s->held.items[0];
    s->held.items[0] = next;
}

static void put_field(nc_span field) { nc_put_span(field.len || !filler ? field : nc_span_of(filler)); }

static void print_pair(const record *first, const record *second) {
    const record *records[] = {first, second};
    char joiner = separator < 0 ? ' ' : (char)separator;
    nc_span key = first == &nothing ? field_of(second, sides[1].key) : field_of(first, sides[0].key);
    for (size_t i = 0; i < format.count; i++) {
        if (i) nc_putc(joiner);
        put_field(format.items[i].file ? field_of(records[format.items[i].file == 2], format.items[i].field) : key);
    }
    if (!format.count) put_field(key);
    for (int file = 0; file < 2 && !format.count; file++)
        for (size_t i = 0; i < (is_automatic ? sides[file].auto_count : records[file]->fields.count); i++)
            if (i != sides[file].key) nc_putc(joiner), put_field(field_of(records[file], i));
    nc_putc(terminator);
}

static void pass_unpaired(side *s) {
    if (s->prints_unpaired) print_pair(s == sides ? s->held.items : &nothing, s == sides ? &nothing : s->held.items);
    hold_next(s);
    release(s, 1);
}

static void pass_pairs(void) {
    size_t counts[2] = {1, 1};
    for (int file = 0; file < 2; file++)
        while (hold_next(&sides[file]) && compare(key_of(&sides[file], counts[file]), key_of(&sides[file], 0)) == 0)
            counts[file]++;
    for (size_t i = 0; i < counts[0] && !omits_pairs; i++)
        for (size_t j = 0; j < counts[1]; j++) print_pair(&sides[0].held.items[i], &sides[1].held.items[j]);
    release(&sides[0], counts[0]), release(&sides[1], counts[1]);
}

static void join_files(void) {
    side *left = &sides[0], *right = &sides[1];
    for (side *s = left; s <= right; s++)
        if (hold_next(s)) s->auto_count = s->held.items->fields.count;
    if (has_header && (left->count || right->count)) {
        print_pair(left->count ? left->held.items : &nothing, right->count ? right->held.items : &nothing);
        for (side *s = left; s <= right; s++)
            if (s->count) hold_next(s), release(s, 1);
    }
    while (left->count && right->count) {
        int order = compare(key_of(left, 0), key_of(right, 0));
        if (order)
            pass_unpaired(&sides[order > 0]), has_unpaired = true;
        else
            pass_pairs();
    }
    for (side *s = left; s <= right; s++)
        while (s->count && (s->prints_unpaired || (checking != NO_CHECK && !s->is_reported))) pass_unpaired(s);
}

static size_t field_argument(const char *text) {
    int64_t number;
    if ((!nc_parse_integer(&number, text) && errno == EINVAL) || number < 1)
        nc_die("invalid field number: %s", nc_quote_value(text));
    return (size_t)NC_MIN(number, (int64_t)SIZE_MAX) - 1;
}

static void set_key(side *s, size_t key) {
    if (s->has_key && s->key != key) nc_die("incompatible join fields %zu, %zu", s->key + 1, key + 1);
    s->key = key, s->has_key = true;
}

static void add_format(char *list) {
    for (char *item; (item = strsep(&list, ", \t"));) {
        if (*item < '0' || *item > '2') nc_die("invalid file number in field spec: %s", nc_quote_value(item));
        if (item[1] != (*item == '0' ? 0 : '.')) nc_die("invalid field specifier: %s", nc_quote_value(item));
        NC_APPEND(format, (output_field){*item - '0', *item == '0' ? 0 : field_argument(item + 2)});
    }
}

static void set_separator(const char *text) {
    if (*text && text[1] && !nc_equal(text, "\\0")) nc_die("multi-character tab %s", nc_quote_value(text));
    int byte = !*text ? '\n' : text[1] ? 0 : (unsigned char)*text;
    if (separator >= 0 && separator != byte) nc_die("incompatible tabs");
    separator = byte;
}

static void read_option(int option, char *value) {
    switch (option) {
    case 'v':
    case 'a':
        if (!nc_equal(value, "1") && !nc_equal(value, "2")) nc_die("invalid field number: %s", nc_quote_value(value));
        sides[*value == '2'].prints_unpaired = true;
        omits_pairs |= option == 'v';
        break;
    case 'e':
        if (filler && !nc_equal(filler, value)) nc_die("conflicting empty-field replacement strings");
        filler = value;
        break;
    case 'i': ignores_case = true; break;
    case 'j': set_key(&sides[0], field_argument(value)), set_key(&sides[1], sides[0].key); break;
    case '1':
    case '2': set_key(&sides[option == '2'], field_argument(value)); break;
    case 'o': nc_equal(value, "auto") ? (void)(is_automatic = true) : add_format(value); break;
    case 't': set_separator(value); break;
    case 'z': terminator = 0; break;
    case HEADER: has_header = true; break;
    default: checking = option;
    }
}

/* The old forms -j1 FIELD and -o FIELD FIELD... take words that the two files can spare. */
static void read_options(nc_args *args) {
    for (int option; (option = nc_next_option(args));) {
        const char *word = args->argv[args->next - 1];
        bool is_old_key = nc_equal(word, "-j1") || nc_equal(word, "-j2"), is_read = false;
        while ((option == 'o' || (is_old_key && !is_read)) && args->argc - args->next + args->count > 2 &&
               args->next < args->argc && nc_is_digit(*args->argv[args->next])) {
            if (option == 'o' && !is_read) read_option(option, args->value);
            read_option(option == 'o' ? option : word[2], args->argv[args->next++]);
            is_read = true;
        }
        if (!is_read) read_option(option, args->value);
    }
}

static int join_main(nc_args *args) {
    read_options(args);
    if (args->count > 2) nc_die_usage("extra operand %s", nc_quote(args->operands[2]));
    nc_expect_operands(args, 2, 2);
    for (int i = 0; i < 2; i++) nc_open_input(&sides[i].in, args->operands[i]);
    if (sides[0].in.fd == sides[1].in.fd) nc_die("both files cannot be standard input");
    join_files();
    if (nc_status) nc_die("input is not in sorted order");
    return 0;
}

static const char usage[] = "[OPTION]... FILE1 FILE2\n"
                            "Print a line for each pair of lines with the same key. Both files must be sorted by it.\n"
                            "  -1 FIELD, -2 FIELD     the key of that file, in place of the first field\n"
                            "  -j FIELD               the key of both\n"
                            "  -a 1, -a 2             also print that file's lines that have no partner\n"
                            "  -v 1, -v 2             print only those\n"
                            "  -e TEXT                what to print for a missing field\n"
                            "  -i, --ignore-case\n"
                            "  -o FORMAT              the fields to print, such as 0,1.2,2.3 (0 is the key); or auto\n"
                            "  -t BYTE                what parts fields, in place of blanks\n"
                            "      --check-order      stop at a line that is out of order\n"
                            "      --nocheck-order    do not report such lines\n"
                            "      --header           pair the first lines, whatever they hold\n"
                            "  -z, --zero-terminated  lines end in NUL\n";

NC_COMMAND("join", join_main, options, usage);
