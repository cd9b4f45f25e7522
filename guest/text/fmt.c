/* fmt: fill paragraphs. The breaks are those of least cost, with the weights and the window that give GNU's. */
#include <ctype.h>

#include "text/text.h"

static const nc_option options[] = {{'c', "crown-margin"},
                                    {'p', "prefix", NC_VALUE},
                                    {'s', "split-only"},
                                    {'t', "tagged-paragraph"},
                                    {'u', "uniform-spacing"},
                                    {'w', "width", NC_VALUE},
                                    {'g', "goal", NC_VALUE},
                                    {NC_DIGITS},
                                    {0}};

enum { WINDOW_WORDS = 998, WINDOW_BYTES = 5000, WIDEST = 2500 };
enum { LINE = 4900, WIDOW = 40000, ORPHAN = 22500, FALSE_STOP = 360000, SENTENCE = -2500, PUNCTUATION = -1600 };

typedef struct {
    int start, len, gap;
    bool opens, ends_in_mark, ends_in_stop, ends_sentence;
    /* The best layout of the rest, if a line starts here. */
    int next, line_width;
    int64_t cost;
} word;

/* A line as far as its text, which begins at `column`. */
typedef struct {
    const char *at, *end;
    int prefix_column, column;
    bool exists;
} line;

static bool is_crown, is_tagged, only_splits, is_uniform, has_tabs;
static int width = 75, goal;
static nc_span prefix = {""};
static int prefix_lead, prefix_room;

static nc_buffer letters;
static NC_LIST(word) words;
static int prefix_column, first_indent, other_indent, last_width, out_column;

static void skip_space(line *l) {
    for (; l->at < l->end && nc_is_blank(*l->at); l->at++) {
        has_tabs |= *l->at == '\t';
        l->column = *l->at == '\t' ? (l->column | 7) + 1 : l->column + 1;
    }
}

static line read_line(nc_reader *in) {
    nc_span text = {""};
    bool exists = nc_read_line(in, &text, '\n');
    line l = {text.ptr, text.ptr + text.len, .exists = exists};
    skip_space(&l);
    l.prefix_column = prefix.len ? l.column : NC_MIN(prefix_lead, l.column);
    for (size_t i = 0; i < prefix.len; i++, l.at++, l.column++)
        if (l.at == l.end || *l.at != prefix.ptr[i]) return l;
    skip_space(&l);
    return l;
}

static bool has_text(const line *l) { return l->at < l->end && l->column >= l->prefix_column + prefix_room; }
static bool continues(const line *l) { return has_text(l) && l->prefix_column == prefix_column; }

static void move_to(int column) {
    if (has_tabs && out_column + 1 < column / 8 * 8)
        for (; out_column < column / 8 * 8; out_column = (out_column | 7) + 1) nc_putc('\t');
    for (; out_column < column; out_column++) nc_putc(' ');
}

static void put_text(const char *text, int len) { nc_put(text, (size_t)len), out_column += len; }

static void copy_line(const line *l, bool is_terminated) {
    bool is_empty = l->at == l->end;
    out_column = 0;
    if (l->column > l->prefix_column || !is_empty) {
        move_to(l->prefix_column);
        put_text(prefix.ptr, NC_MIN((int)prefix.len, l->column - out_column));
        if (!is_empty) move_to(l->column);
        is_terminated |= is_empty && l->column >= l->prefix_column + (int)prefix.len;
    }
    nc_put_span(nc_span_between(l->at, l->end));
    if (is_terminated) nc_putc('\n');
}

static int64_t off_by(int64_t columns) { return columns * columns * 100; }

static int64_t cost_of_break_before(const word *w, int index) {
    int64_t cost = LINE + (w->opens ? PUNCTUATION : w->ends_sentence ? ORPHAN / (w->len + 2) : 0);
    if (!index) return cost;
    if (w[-1].ends_in_stop) return cost + (w[-1].ends_sentence ? SENTENCE : FALSE_STOP);
    if (w[-1].ends_in_mark) return cost + PUNCTUATION;
    return cost + (index > 1 && w[-2].ends_sentence ? WIDOW / (w[-1].len + 2) : 0);
}

static void choose_breaks(int count) {
    word *all = words.items;
    for (int first = count; first--;) {
        word *w = &all[first];
        int64_t best = INT64_MAX;
        for (int next = first + 1, used = (first ? other_indent : first_indent) + w->len;; next++) {
            int64_t cost = !first && last_width ? off_by(used - last_width) / 2 : 0;
            if (next < count) cost += all[next].cost + off_by(goal - used);
            if (next < count && all[next].next < count) cost += off_by(used - all[next].line_width) / 2;
            if (cost < best) best = cost, w->next = next, w->line_width = used;
            if (next == count || (used += all[next - 1].gap + all[next].len) >= width) break;
        }
        w->cost = best + cost_of_break_before(w, first);
    }
}

static void print_words(int count) {
    for (int first = 0; first < count; first = words.items[first].next) {
        out_column = 0;
        move_to(prefix_column);
        put_text(prefix.ptr, (int)prefix.len);
        move_to(first ? other_indent : first_indent);
        for (const word *w = &words.items[first]; w < &words.items[words.items[first].next]; w++) {
            if (w > &words.items[first]) move_to(out_column + w[-1].gap);
            put_text(letters.ptr + w->start, w->len);
        }
        last_width = out_column;
        nc_putc('\n');
    }
}

static void choose_other_indent(bool has_second_line, int second_indent) {
    if (only_splits || (!is_crown && !is_tagged))
        other_indent = first_indent;
    else if (is_crown)
        other_indent = has_second_line ? second_indent : first_indent;
    else if (has_second_line && second_indent != first_indent)
        other_indent = second_indent;
    else if (other_indent == first_indent)
        other_indent = first_indent ? 0 : 3;
}

/* Prints the start of a long paragraph, up to a cheap line near the end of what is held. */
static void make_room(int column) {
    int count = (int)words.count, cut = count;
    choose_other_indent(true, column);
    choose_breaks(count);
    word *all = words.items;
    int64_t best = INT64_MAX;
    for (int i = all->next; i < count; i = all[i].next, best += 9) {
        int64_t cost = all[i].cost - (all[i].next < count ? all[all[i].next].cost : 0);
        if (cost < best) best = cost, cut = i;
    }
    print_words(cut);
    int shift = cut < count ? all[cut].start : (int)letters.len;
    memmove(letters.ptr, letters.ptr + shift, letters.len -= (size_t)shift);
    for (int i = cut; i < count; i++) all[i - cut] = all[i], all[i - cut].start -= shift;
    words.count -= (size_t)cut;
}

static void add_word(line *l, bool is_terminated) {
    const char *text = l->at;
    do l->at++;
    while (l->at < l->end && !nc_is_space(*l->at));
    const char *last = l->at - 1;
    word w = {
        .len = (int)(l->at - text), .opens = strchr("(['`\"", *text), .ends_in_mark = ispunct((unsigned char)*last)};
    while (words.count && letters.len + (size_t)w.len > WINDOW_BYTES) make_room(l->column);
    while (last > text && strchr(")]'\"", *last)) last--;
    w.ends_in_stop = strchr(".?!", *last);
    int column = l->column += w.len;
    skip_space(l);
    bool ends_line = l->at == l->end;
    w.gap = l->column - column;
    w.ends_sentence = (ends_line && !is_terminated) || (w.ends_in_stop && (ends_line || w.gap > 1));
    if (ends_line || is_uniform) w.gap = 1 + w.ends_sentence;
    if (words.count == WINDOW_WORDS) make_room(l->column);
    w.start = (int)letters.len;
    nc_buffer_add(&letters, text, (size_t)w.len);
    NC_APPEND(words, w);
}

static void add_line(line *l, nc_reader *in) {
    while (l->at < l->end) add_word(l, in->was_terminated);
    *l = read_line(in);
}

static void fill_paragraph(line *l, nc_reader *in) {
    prefix_column = l->prefix_column, first_indent = l->column, last_width = 0;
    add_line(l, in);
    choose_other_indent(continues(l), l->column);
    bool is_alone = only_splits || (is_tagged && !is_crown && l->column == first_indent);
    while (!is_alone && continues(l) && l->column == other_indent) add_line(l, in);
    words.items[words.count - 1].ends_in_stop = words.items[words.count - 1].ends_sentence = true;
    choose_breaks((int)words.count);
    print_words((int)words.count);
    words.count = letters.len = 0;
}

static void fill(nc_reader *in) {
    has_tabs = false, other_indent = 0;
    for (line l = read_line(in); l.exists;) {
        if (has_text(&l) && l.prefix_column >= prefix_lead)
            fill_paragraph(&l, in);
        else
            copy_line(&l, in->was_terminated), l = read_line(in);
    }
}

static void set_prefix(const char *text) {
    prefix_lead = (int)strspn(text, " ");
    prefix = nc_span_of(text + prefix_lead);
    prefix_room = (int)prefix.len;
    while (prefix.len && prefix.ptr[prefix.len - 1] == ' ') prefix.len--;
}

static int fmt_main(nc_args *args) {
    const char *width_text = NULL, *goal_text = NULL;
    if (args->argc > 1 && args->argv[1][0] == '-' && nc_is_digit(args->argv[1][1]))
        width_text = args->argv[args->next++] + 1;
    for (int option; (option = nc_next_option(args));) {
        is_crown |= option == 'c';
        is_tagged |= option == 't';
        only_splits |= option == 's';
        is_uniform |= option == 'u';
        if (option == 'p') set_prefix(args->value);
        if (option == 'w') width_text = args->value;
        if (option == 'g') goal_text = args->value;
        if (option == NC_DIGITS)
            nc_die_usage("invalid option -- %c; -WIDTH is recognized only when it is the first\n"
                         "option; use -w N instead",
                         *args->value);
    }
    if (width_text) width = (int)nc_integer_argument(width_text, 0, WIDEST, "invalid width");
    goal = goal_text ? (int)nc_integer_argument(goal_text, 0, width, "invalid width") : width * 187 / 200;
    if (goal_text && !width_text) width = goal + 10;
    nc_default_to_stdin(args);
    for (int i = 0; i < args->count; i++) {
        nc_reader in;
        if (nc_try_input(&in, args->operands[i])) fill(&in), nc_close_saying(&in, "error reading", in.name);
    }
    return nc_status;
}

static const char usage[] = "[-WIDTH] [OPTION]... [FILE]...\n"
                            "Fill each paragraph so that its lines are of about the same length.\n"
                            "  -c, --crown-margin      keep the indents of the first two lines\n"
                            "  -p, --prefix=TEXT       fill only lines that begin with TEXT, and keep it on each\n"
                            "  -s, --split-only        break long lines, but join none\n"
                            "  -t, --tagged-paragraph  the first line is indented differently from the second\n"
                            "  -u, --uniform-spacing   one space between words, and two after a sentence\n"
                            "  -w, --width=WIDTH       the longest line; 75 if not given\n"
                            "  -g, --goal=WIDTH        the best line; 93% of the longest if not given\n";

NC_COMMAND("fmt", fmt_main, options, usage);
