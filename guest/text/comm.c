/* comm: compare two sorted files. */
#include "text/text.h"

enum { CHECK = NC_LONG, NO_CHECK, JOINER, TOTAL, BOTH = 2 };

static const nc_option options[] = {{'1'},
                                    {'2'},
                                    {'3'},
                                    {CHECK, "check-order"},
                                    {NO_CHECK, "nocheck-order"},
                                    {JOINER, "output-delimiter", NC_VALUE},
                                    {TOTAL, "total"},
                                    {'z', "zero-terminated"},
                                    {0}};

typedef struct {
    nc_reader in;
    nc_buffer line;
    bool has_line, last_was_early, is_reported;
} side;

static side sides[2];
static bool hides[3], has_unpaired;
static int checking;
static nc_span joiner;
static char terminator = '\n';

/* Unless asked to, it minds disorder only once some line has had no partner. */
static void advance(side *s) {
    nc_span next;
    bool had_line = s->has_line;
    if ((s->has_line = nc_read_line(&s->in, &next, terminator))) {
        s->last_was_early = had_line && checking != NO_CHECK && nc_span_compare(nc_buffer_span(&s->line), next) > 0;
        nc_buffer_set(&s->line, next);
    }
    if (s->in.error) nc_reader_close(&s->in), nc_exit(1);
    if (!s->last_was_early || s->is_reported || (checking != CHECK && !has_unpaired)) return;
    nc_fail("file %d is not in sorted order", s == sides ? 1 : 2);
    if (checking == CHECK) nc_exit(1);
    s->is_reported = true;
}

static void print_line(int column, const nc_buffer *line) {
    if (hides[column]) return;
    for (int i = 0; i < column; i++)
        if (!hides[i]) nc_put_span(joiner);
    nc_put(line->ptr, line->len);
    nc_putc(terminator);
}

static void compare_files(uint64_t totals[3]) {
    advance(&sides[0]), advance(&sides[1]);
    while (sides[0].has_line || sides[1].has_line) {
        int order = sides[1].has_line - sides[0].has_line;
        if (!order) order = nc_span_compare(nc_buffer_span(&sides[0].line), nc_buffer_span(&sides[1].line));
        int column = order ? order > 0 : BOTH;
        has_unpaired |= column != BOTH;
        totals[column]++;
        print_line(column, &sides[order > 0].line);
        if (order <= 0) advance(&sides[0]);
        if (order >= 0) advance(&sides[1]);
    }
}

static int comm_main(nc_args *args) {
    bool prints_totals = false;
    for (int option; (option = nc_next_option(args));) {
        if (option >= '1' && option <= '3') hides[option - '1'] = true;
        if (option == CHECK || option == NO_CHECK) checking = option;
        if (option == TOTAL) prints_totals = true;
        if (option == 'z') terminator = 0;
        if (option != JOINER) continue;
        if (joiner.ptr && !nc_equal(joiner.ptr, args->value)) nc_die("multiple output delimiters specified");
        joiner = (nc_span){args->value, NC_MAX(strlen(args->value), 1)};
    }
    if (!joiner.ptr) joiner = nc_span_of("\t");
    nc_expect_operands(args, 2, 2);
    for (int i = 0; i < 2; i++) nc_open_input(&sides[i].in, args->operands[i]);
    if (sides[0].in.fd == sides[1].in.fd) nc_die("both files cannot be standard input");
    uint64_t totals[3] = {0};
    compare_files(totals);
    for (int i = 0; i < 3 && prints_totals; i++) nc_put_number(totals[i], 0), nc_put_span(joiner);
    if (prints_totals) nc_put_line("total", terminator);
    if (nc_status) nc_die("input is not in sorted order");
    return 0;
}

static const char usage[] = "[OPTION]... FILE1 FILE2\n"
                            "Print three columns from sorted files: lines only in FILE1, only in FILE2, and in both.\n"
                            "  -1, -2, -3                   omit that column\n"
                            "      --check-order            stop at a line that is out of order\n"
                            "      --nocheck-order          do not report such lines\n"
                            "      --output-delimiter=TEXT  what parts the columns, in place of a tab\n"
                            "      --total                  end with the three counts\n"
                            "  -z, --zero-terminated        lines end in NUL\n";

NC_COMMAND("comm", comm_main, options, usage);
