/* pr: lay out text in pages and columns. */
#include <time.h>

#include "text/text.h"

enum { COLUMNS = NC_LONG, PAGES, MARGIN_LINES = 10 };

static const nc_option options[] = {{PAGES, "pages", NC_VALUE},
                                    {COLUMNS, "columns", NC_VALUE},
                                    {'a', "across"},
                                    {'c', "show-control-chars"},
                                    {'d', "double-space"},
                                    {'D', "date-format", NC_VALUE},
                                    {'e', "expand-tabs", NC_OPTIONAL},
                                    {'f', "form-feed"},
                                    {'F'},
                                    {'h', "header", NC_VALUE},
                                    {'i', "output-tabs", NC_OPTIONAL},
                                    {'J', "join-lines"},
                                    {'l', "length", NC_VALUE},
                                    {'m', "merge"},
                                    {'n', "number-lines", NC_OPTIONAL},
                                    {'N', "first-line-number", NC_VALUE},
                                    {'o', "indent", NC_VALUE},
                                    {'r', "no-file-warnings"},
                                    {'s', "separator", NC_OPTIONAL},
                                    {'S', "sep-string", NC_OPTIONAL},
                                    {'t', "omit-header"},
                                    {'T', "omit-pagination"},
                                    {'v', "show-nonprinting"},
                                    {'w', "width", NC_VALUE},
                                    {'W', "page-width", NC_VALUE},
                                    {NC_DIGITS},
                                    {0}};

/* The value of -e, -i or -n. */
typedef struct {
    char mark;
    int width;
} spacing;

typedef struct {
    nc_reader in;
    nc_span rest; /* of a line that a form feed has cut */
    bool has_rest, is_page_over;
} source;

typedef struct {
    nc_buffer text;
    bool exists;
} cell;

static bool has[128];
static spacing input_tab = {'\t', 8}, output_tab = {'\t', 8}, numbering = {'\t', 5};
static const char *title, *date_format = "%Y-%m-%d %H:%M", *separator;
static int columns = 1, page_length = 66, page_width = 72, indent, column_width, number_width;
static int64_t first_page = 1, last_page = INT64_MAX, first_number = 1, line_number;
static bool joins, truncates;
static NC_LIST(cell) cells;

/* Spaces wait until something follows them, and may then become tabs. */
static int position, spaces;

static void put_spaces(void) {
    int goal = position + spaces;
    for (int stop;
         has['i'] && goal - position > 1 && (stop = position + output_tab.width - position % output_tab.width) <= goal;
         position = stop)
        nc_putc(output_tab.mark);
    nc_put_repeated(' ', (size_t)(goal - position));
    position = goal, spaces = 0;
}

static void put_byte(char byte) {
    if (byte == ' ' && has['i']) {
        spaces++;
        return;
    }
    put_spaces();
    nc_putc(byte);
    position += byte >= ' ' && byte < 0x7F ? 1 : -(byte == '\b');
}

static void put_string(const char *text) {
    while (*text) put_byte(*text++);
}

static void put_number(int64_t number) {
    char *digits = nc_format("%*lld", numbering.width, number);
    put_string(digits + strlen(digits) - numbering.width);
    free(digits);
    if (numbering.mark == '\t' && columns > 1)
        spaces += number_width - numbering.width;
    else
        put_byte(numbering.mark);
    if (numbering.mark == '\t' && columns == 1) position += output_tab.width - position % output_tab.width;
}

/* Writes a byte as it is to be shown, and returns the columns that it takes. */
static int show_byte(nc_buffer *out, unsigned char byte, int column) {
    if (byte == '\t' || byte == (unsigned char)input_tab.mark) {
        int step = byte == (unsigned char)input_tab.mark ? input_tab.width : 8, width = step - column % step;
        nc_buffer_repeat(out, has['e'] ? ' ' : (char)byte, has['e'] ? (size_t)width : 1);
        return width;
    }
    bool is_printable = byte >= ' ' && byte < 0x7F;
    if (is_printable || !(has['v'] || has['c']))
        return nc_buffer_addc(out, (char)byte), is_printable - (byte == '\b' && column);
    if (!has['v'] && byte < 0x80) return nc_buffer_addf(out, "^%c", byte ^ 0x40), 2;
    return nc_buffer_addf(out, "\\%03o", byte), 4;
}

/* A form feed ends the page of its source. */
static bool next_line(source *s, nc_span *line) {
    if (s->is_page_over || (!s->has_rest && !nc_read_line(&s->in, &s->rest, '\n'))) return false;
    const char *end = s->rest.ptr + s->rest.len, *feed = nc_find_byte(s->rest.ptr, end, '\f');
    *line = nc_span_between(s->rest.ptr, feed ? feed : end);
    s->has_rest = feed && feed + 1 < end;
    s->is_page_over = feed;
    if (feed) s->rest = nc_span_between(feed + 1, end);
    return !feed || line->len;
}

static bool read_cell(source *s, size_t index, int column) {
    while (cells.count <= index) NC_APPEND(cells, (cell){0});
    cell *c = &cells.items[index];
    nc_span line;
    c->text.len = 0;
    if (!(c->exists = next_line(s, &line))) return false;
    int limit = column_width;
    if (columns == 1 || has['m'] || has['a']) limit -= column, column = 0;
    for (size_t i = 0, len = 0; i < line.len; i++, len = c->text.len) {
        column += show_byte(&c->text, (unsigned char)line.ptr[i], column);
        if (truncates && column > limit) return c->text.len = len, true;
    }
    return true;
}

/* Reads a page into the cells, in the order of the input, and returns how many it filled. */
static size_t read_page(source *sources, size_t source_count, size_t rows) {
    size_t count = 0, across = (size_t)columns;
    for (size_t i = 0; i < source_count; i++) sources[i].is_page_over = false;
    if (!has['m'])
        while (count < (uint64_t)rows * across && read_cell(sources, count, has['n'] ? number_width : 0)) count++;
    for (bool has_any = has['m']; has_any && rows--; count += has_any ? across : 0) {
        has_any = false;
        for (size_t i = 0; i < source_count; i++) has_any |= read_cell(&sources[i], count + i, 0);
    }
    return count;
}

static void start_column(int column) {
    int gap = (int)strlen(separator), lead = has['m'] && has['n'] ? number_width : 0;
    int start = column ? lead + column * (column_width + gap) - gap : 0;
    if (!column || !joins) spaces = NC_MAX(indent + start - position, 0);
    if (column) put_string(separator);
    put_spaces();
}

/* Columns that run down the page are made as even as they can be. Returns the rows. */
static size_t print_cells(size_t count) {
    size_t across = (size_t)columns, rows = (count + across - 1) / across, longer = count % across;
    for (size_t row = 0; row < rows; row++) {
        position = spaces = 0;
        for (size_t column = 0; column < across && row * across + column < count; column++) {
            size_t index =
                has['a'] || has['m'] ? row * across + column : column * (count / across) + NC_MIN(column, longer) + row;
            start_column((int)column);
            if (has['n'] && (!has['m'] || !column)) put_number(line_number + (has['m'] ? row : index));
            for (size_t i = 0; i < cells.items[index].text.len; i++) put_byte(cells.items[index].text.ptr[i]);
        }
        nc_putc('\n');
        if (has['d']) nc_putc('\n');
    }
    return rows;
}

static void print_header(const char *date, const char *name, int64_t page) {
    char *number = nc_format("Page %lld", page);
    int room =
        page_width - (int)(nc_text_width(date, strlen(date)) + nc_text_width(name, strlen(name)) + strlen(number));
    room = NC_MAX(room, 0);
    position = 0, spaces = indent;
    put_spaces();
    nc_printf("\n\n%*s%s%*s%s%*s%s\n\n\n", indent, "", date, room / 2, " ", name, room - room / 2, " ", number);
    free(number);
}

static bool has_more(source *s) { return s->has_rest || s->in.at < s->in.end || nc_reader_fill(&s->in); }

static void print_pages(source *sources, size_t source_count, const char *name, time_t when) {
    char date[1024];
    date[strftime(date, sizeof date, date_format, localtime(&when))] = 0;
    size_t body = (size_t)(page_length - (has['t'] ? 0 : MARGIN_LINES)), step = 1 + has['d'];
    int64_t page = 1;
    for (line_number = 1; page <= last_page; page++) {
        bool is_any_left = false, was_fed = false;
        for (size_t i = 0; i < source_count; i++) is_any_left |= has_more(&sources[i]);
        if (!is_any_left) break;
        size_t count = read_page(sources, source_count, NC_MAX(body / step, 1));
        for (size_t i = 0; i < source_count; i++) was_fed |= sources[i].is_page_over;
        if (page == first_page && has['N']) line_number = first_number;
        if (page >= first_page) {
            if (!has['t']) print_header(date, title ? title : name, page);
            size_t used = print_cells(count) * step;
            if (has['t'] ? was_fed && !has['T'] : has['f'] || has['F'])
                nc_puts(used || has['t'] ? "\f" : "\n\f");
            else if (!has['t'])
                nc_put_repeated('\n', body - NC_MIN(used + body % step, body) + MARGIN_LINES / 2);
        }
        line_number += has['m'] ? count / (size_t)columns : count;
    }
    if (page <= first_page && first_page > 1)
        nc_warn("starting page number %lld exceeds page count %lld", first_page, NC_MAX(page - 1, 1));
}

static void read_spacing(spacing *s, int option, const char *value) {
    int64_t width;
    if (value && *value && !nc_is_digit(*value)) s->mark = *value++;
    if (!value || !*value) return;
    if (!nc_parse_integer(&width, value) || width < 1 || width > 1 << 20)
        nc_die_usage("'-%c' extra characters or invalid number in the argument: %s", option, nc_quote_value(value));
    s->width = (int)width;
}

static bool read_pages(const char *text) {
    uint64_t first = nc_take_number(&text), last = *text == ':' ? (text++, nc_take_number(&text)) : INT64_MAX;
    if (*text || !first || last < first || last > INT64_MAX) return false;
    first_page = (int64_t)first, last_page = (int64_t)last;
    return true;
}

static int size_argument(const char *text, int least, const char *what) {
    return (int)nc_integer_argument(text, least, 1 << 24, what);
}

static void read_option(int option, const char *value) {
    if (option == COLUMNS) option = NC_DIGITS;
    if (option < NC_LONG) has[option] = true;
    switch (option) {
    case NC_DIGITS: columns = size_argument(value, 1, "invalid number of columns"); break;
    case PAGES:
        if (!read_pages(value)) nc_die("invalid page range %s", nc_quote_value(value));
        break;
    case 'D': date_format = value; break;
    case 'e': read_spacing(&input_tab, option, value); break;
    case 'i': read_spacing(&output_tab, option, value); break;
    case 'n': read_spacing(&numbering, option, value); break;
    case 'h': title = value; break;
    case 'l': page_length = size_argument(value, 1, "'-l PAGE_LENGTH' invalid number of lines"); break;
    case 'N':
        first_number = nc_integer_argument(value, INT32_MIN, INT32_MAX, "'-N NUMBER' invalid starting line number");
        break;
    case 'o': indent = size_argument(value, 0, "'-o MARGIN' invalid line offset"); break;
    case 's': separator = has['S'] || !value ? separator : value; break;
    case 'S': separator = value ? value : ""; break;
    case 'w': page_width = size_argument(value, 1, "'-w PAGE_WIDTH' invalid number of characters"); break;
    case 'W': page_width = size_argument(value, 1, "'-W PAGE_WIDTH' invalid number of characters"); break;
    default: break;
    }
}

static void settle_layout(void) {
    bool has_columns = has['m'] || has[NC_DIGITS], has_width = has['w'] || has['W'];
    has['t'] |= has['T'] || page_length <= MARGIN_LINES;
    joins = has['J'] || (has_columns && has['s'] && !has['S'] && !has_width);
    truncates = !joins && (columns > 1 || has['W'] || (has_columns && has['w']));
    if (!separator) separator = joins ? "\t" : has['s'] ? "" : " ";
    if (!joins && nc_equal(separator, "\t")) separator = " ";
    if (columns > 1) has['i'] = true, has['e'] |= !nc_equal(separator, "\t");
    number_width = numbering.mark == '\t' ? (numbering.width | 7) + 1 : numbering.width + 1;
    int64_t room = page_width - (has['m'] && has['n'] ? number_width : 0) - (columns - 1) * (int64_t)strlen(separator);
    if ((column_width = (int)(NC_MAX(room, 0) / columns)) < 1) nc_die("page width too narrow");
}

static int pr_main(nc_args *args) {
    static NC_LIST(source) sources;
    for (int option; (option = nc_next_option(args));) read_option(option, args->value);
    if (has['m'] && has[NC_DIGITS]) nc_die("cannot specify number of columns when printing in parallel");
    if (has['m'] && has['a']) nc_die("cannot specify both printing across and printing in parallel");
    for (int i = 0; i < args->count; i++) {
        if (*args->operands[i] != '+' || !read_pages(args->operands[i] + 1)) continue;
        memmove((void *)&args->operands[i], (void *)&args->operands[i + 1],
                (size_t)(args->count-- - i) * sizeof(char *));
        break;
    }
    nc_default_to_stdin(args);
    if (!has['m']) settle_layout();
    for (int i = 0; i < args->count; i++) {
        source s = {0};
        struct stat file;
        if (!(has['r'] ? nc_reader_try_open : nc_reader_open)(&s.in, args->operands[i])) {
            nc_status = 1;
        } else if (has['m']) {
            NC_APPEND(sources, s);
        } else {
            bool is_named = s.in.fd && fstat(s.in.fd, &file) == 0;
            print_pages(&s, 1, is_named ? s.in.name : "", is_named ? file.st_mtime : time(NULL));
            nc_reader_close(&s.in);
        }
    }
    if (sources.count)
        columns = (int)sources.count, settle_layout(), print_pages(sources.items, sources.count, "", time(NULL));
    for (size_t i = 0; i < sources.count; i++) nc_reader_close(&sources.items[i].in);
    return nc_status;
}

static const char usage[] =
    "[OPTION]... [FILE]...\n"
    "Print each FILE in pages of 66 lines, with a header on each.\n"
    "  +FIRST[:LAST], --pages=FIRST[:LAST]\n"
    "  -COLUMNS, --columns=COLUMNS   such as -3; with -a, --across, they are filled row by row\n"
    "  -m, --merge                   each FILE in a column of its own\n"
    "  -c, --show-control-chars      as ^G; with -v, --show-nonprinting, in octal\n"
    "  -d, --double-space\n"
    "  -D, --date-format=FORMAT\n"
    "  -e, --expand-tabs[=BYTE][N]   turn tabs into spaces\n"
    "  -i, --output-tabs[=BYTE][N]   turn spaces into tabs\n"
    "  -F, -f, --form-feed           end pages with a form feed\n"
    "  -h, --header=TEXT             in place of the file's name\n"
    "  -J, --join-lines              neither cut nor align columns\n"
    "  -l, --length=LINES\n"
    "  -n, --number-lines[=BYTE][N]  in N digits, followed by BYTE\n"
    "  -N, --first-line-number=N\n"
    "  -o, --indent=N\n"
    "  -r, --no-file-warnings\n"
    "  -s, --separator[=BYTE]        part columns by BYTE; without -w, do not align them\n"
    "  -S, --sep-string[=TEXT]       part aligned columns by TEXT\n"
    "  -t, --omit-header             and the blank lines that fill a page\n"
    "  -T, --omit-pagination         and form feeds too\n"
    "  -w, --width=N                 of a page of columns, in place of 72\n"
    "  -W, --page-width=N            of any page; longer lines are cut\n";

NC_COMMAND("pr", pr_main, options, usage);
