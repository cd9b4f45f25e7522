/* zgrep: grep in files that may be compressed, by running gzip and grep on each. */
#include "common/command.h"
#include "posix/posix.h"

static NC_LIST(char *) grep_words, files;
static bool has_pattern;

static bool takes_next_word(const char *word) {
    static const char *const named[] = {"--regexp",  "--file",          "--max-count",
                                        "--context", "--after-context", "--before-context"};
    if (word[1] != '-') {
        const char *letter = strpbrk(word, "ABCefm");
        has_pattern |= letter && strchr("ef", *letter);
        return letter && !letter[1];
    }
    has_pattern |= nc_starts_with(word, "--regexp") || nc_equal(word, "--file") || nc_starts_with(word, "--file=");
    for (size_t i = 0; i < NC_COUNT(named); i++)
        if (nc_equal(word, named[i])) return true;
    return false;
}

static void refuse_if_unsupported(const char *word) {
    bool is_refused = word[1] == '-' ? strstr(word, "recursive") || nc_starts_with(word, "--include") ||
                                           nc_starts_with(word, "--exclude")
                                     : strcspn(word, "rRd") < strcspn(word, "ABCefm");
    if (is_refused) nc_die("%s: option not supported", word);
}

static void read_arguments(char **word) {
    for (; *word && !nc_equal(*word, "--"); word++) {
        if (**word != '-' || !(*word)[1]) {
            NC_APPEND(files, *word);
            continue;
        }
        nc_serve_help(*word);
        refuse_if_unsupported(*word);
        NC_APPEND(grep_words, *word);
        if (!takes_next_word(*word)) continue;
        if (!word[1]) nc_die("option %s requires an argument", nc_quote(*word));
        NC_APPEND(grep_words, *++word);
    }
    while (*word && *++word) NC_APPEND(files, *word);
}

static int search(char *path) {
    enum { BROKEN_PIPE = 128 + NC_SIGPIPE };
    int ends[2];
    if (pipe(ends) != 0) nc_die_errno("cannot make a pipe");
    pid_t gzip = nc_spawn((char *[]){"/usr/bin/gzip", "-cdfq", "--", path, NULL}, (int[]){0, ends[1], 2});
    pid_t grep = nc_spawn(grep_words.items, (int[]){ends[0], 1, 2});
    if (gzip < 0 || grep < 0) nc_die_errno("cannot start gzip and grep");
    close(ends[0]);
    close(ends[1]);
    int status = nc_wait_for(grep), unpacked = nc_wait_for(gzip);
    return unpacked && unpacked != 2 && unpacked != BROKEN_PIPE ? nc_failure : status;
}

static int zgrep_main(nc_args *args) {
    enum { NAMING_AT = 1, LABEL_AT = 3 };
    char *first_words[] = {"/usr/bin/grep", "-h", "--label", "(standard input)"};
    for (size_t i = 0; i < NC_COUNT(first_words); i++) NC_APPEND(grep_words, first_words[i]);
    read_arguments(args->argv + 1);
    size_t first = !has_pattern;
    if (files.count < first) nc_die_usage("missing pattern");
    if (!has_pattern) {
        NC_APPEND(grep_words, "-e");
        NC_APPEND(grep_words, files.items[0]);
    }
    NC_APPEND(grep_words, NULL);
    if (files.count == first) NC_APPEND(files, "-");
    if (files.count > first + 1) grep_words.items[NAMING_AT] = "-H";
    int result = 1;
    for (size_t i = first; i < files.count; i++) {
        grep_words.items[LABEL_AT] = nc_equal(files.items[i], "-") ? first_words[LABEL_AT] : files.items[i];
        int status = search(files.items[i]);
        if (result <= 1 && status != 1) result = status;
    }
    return result;
}

static const char usage[] = "[OPTION]... PATTERN [FILE]...\nSearch files that may be compressed with gzip. It takes "
                            "grep's options, but for -r.\n";

NC_COMMAND("zgrep", zgrep_main, NULL, usage, .failure = 2);
