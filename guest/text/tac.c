/* tac: print files with their lines in reverse order. */
#include "regex/regex.h"
#include "text/text.h"

static const nc_option options[] = {{'b', "before"}, {'r', "regex"}, {'s', "separator", NC_VALUE}, {0}};

static nc_span separator = {"\n", 1};
static nc_regex *pattern, *pattern_within;
static bool leads;

/* Finds the separator that starts last and ends by `limit`. */
static bool find_last(nc_span *match, const char *text, size_t limit) {
    for (size_t at = limit; at--;) {
        nc_regex_span found = {at, at + separator.len};
        if (pattern) {
            /* The anchored form cannot see what precedes it, but it says no without a search. */
            if (!nc_regex_test(pattern_within, text + at, limit - at)) continue;
            if (!nc_regex_search(pattern, text, limit, at, &found, 1) || found.start != at) continue;
        } else if (text[at] != *separator.ptr || found.end > limit ||
                   (separator.len > 1 && memcmp(text + at, separator.ptr, separator.len) != 0)) {
            continue;
        }
        *match = nc_span_between(text + at, text + found.end);
        return true;
    }
    return false;
}

static void print_reversed(nc_span all) {
    const char *end = all.ptr + all.len;
    for (nc_span match = {end}; find_last(&match, all.ptr, (size_t)(match.ptr - all.ptr));) {
        const char *start = leads ? match.ptr : match.ptr + match.len;
        nc_put_span(nc_span_between(start, end));
        end = start;
    }
    nc_put_span(nc_span_between(all.ptr, end));
}

static nc_regex *compile(unsigned flags) {
    const char *error;
    nc_regex *regex =
        nc_regex_compile(separator.ptr, separator.len, NC_REGEX_EMACS | NC_REGEX_MULTILINE | flags, &error);
    if (!regex) nc_die("%s", error);
    return regex;
}

static int tac_main(nc_args *args) {
    bool is_regex = false;
    for (int option; (option = nc_next_option(args));) {
        if (option == 'b') leads = true;
        if (option == 'r') is_regex = true;
        if (option == 's') separator = nc_span_of(args->value);
    }
    if (is_regex && !separator.len) nc_die("separator cannot be empty");
    if (is_regex) pattern = compile(0), pattern_within = compile(NC_REGEX_ANCHORED);
    if (!separator.len) separator.len = 1;
    nc_default_to_stdin(args);
    for (int i = 0; i < args->count; i++) {
        nc_reader in;
        if (!nc_reader_try_open(&in, args->operands[i])) {
            nc_fail_errno("failed to open %s for reading", nc_quote(args->operands[i]));
            continue;
        }
        print_reversed(nc_read_rest(&in));
        if ((errno = in.error)) nc_fail_errno("%s: read error", nc_quote_if_needed(nc_input_label(in.name)));
        in.error = 0;
        nc_reader_close(&in);
    }
    return nc_status;
}

static const char usage[] = "[OPTION]... [FILE]...\n"
                            "Print each FILE, last line first.\n"
                            "  -b, --before          a separator belongs to what follows it\n"
                            "  -r, --regex           the separator is a regular expression\n"
                            "  -s, --separator=TEXT  what ends a line, in place of a newline\n";

NC_COMMAND("tac", tac_main, options, usage);
