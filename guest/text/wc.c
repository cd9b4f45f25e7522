/* wc: count lines, words, characters and bytes. */
#include <wctype.h>

#include "text/text.h"

enum { LINES, WORDS, CHARS, BYTES, WIDEST, KINDS };

static const nc_option options[] = {{'c', "bytes"},
                                    {'m', "chars"},
                                    {'l', "lines"},
                                    {'w', "words"},
                                    {'L', "max-line-length"},
                                    {NC_LONG, "files0-from", NC_VALUE},
                                    {0}};

typedef struct {
    uint64_t of[KINDS], column;
    bool is_in_word;
} tally;

static bool wants[KINDS], is_posix;
static int width = 1;

static bool is_wide_space(uint32_t c) {
    return iswspace((wint_t)c) || (!is_posix && (c == 0xA0 || c == 0x2007 || c == 0x202F || c == 0x2060));
}

/* A character that cannot be printed neither starts a word nor ends one. */
static inline void count_character(tally *t, uint32_t c) {
    if (c >= NC_BAD_BYTE) return;
    t->of[CHARS]++;
    if (c - '\t' < 5) {
        t->is_in_word = false;
        t->column = c == '\t' ? (t->column | 7) + 1 : c == '\v' ? t->column : 0;
    } else if (c < 0x80 ? c - ' ' < 95 : c >= 0xA0 && iswprint((wint_t)c)) {
        bool is_in_word = c < 0x80 ? c != ' ' : !is_wide_space(c);
        t->of[WORDS] += is_in_word && !t->is_in_word;
        t->is_in_word = is_in_word;
        if (wants[WIDEST]) t->column += c < 0x80 ? 1 : (unsigned)NC_MAX(nc_char_width(c), 0);
    }
    t->of[WIDEST] = NC_MAX(t->of[WIDEST], t->column);
}

/* Counts eight bytes at a time for as long as they are printable ASCII or white space. */
static const char *count_plain(tally *t, const char *at, const char *end) {
    const uint64_t high = NC_EACH_BYTE(0x80);
    const char *start = at;
    uint64_t carry = t->is_in_word ? 0x80 : 0, words = 0;
    for (; end - at >= 8; at += 8) {
        uint64_t word = nc_word_at(at);
        uint64_t spaces = (word + NC_EACH_BYTE(0x80 - '\t')) & ~(word + NC_EACH_BYTE(0x80 - '\r' - 1));
        uint64_t fine = (word + NC_EACH_BYTE(0x80 - ' ')) | spaces;
        if ((word | (word + NC_EACH_BYTE(1)) | ~fine) & high) break;
        uint64_t solid = (word + NC_EACH_BYTE(0x80 - '!')) & high;
        words += ((solid & ~(solid << 8 | carry)) >> 7) * NC_EACH_BYTE(1) >> 56;
        carry = solid >> 56;
    }
    t->of[WORDS] += words;
    t->of[CHARS] += (size_t)(at - start);
    t->is_in_word = carry;
    return at;
}

/* Leaves in the reader what may be the start of a character. */
static void count_text(tally *t, nc_reader *in) {
    const char *at = in->at, *end = in->end;
    while (at < end) {
        if (!wants[WIDEST]) at = count_plain(t, at, end);
        for (const char *stop = end - at > 8 ? at + 8 : end; at < stop;) {
            uint32_t character;
            size_t len = nc_decode_char(&character, at, end);
            if (character >= NC_BAD_BYTE + 0xC2 && end - at < 4 && !in->is_over) {
                in->at += at - in->at;
                return;
            }
            count_character(t, character);
            at += len;
        }
    }
    in->at = in->end;
}

static tally count(nc_reader *in) {
    tally t = {0};
    bool decodes = wants[WORDS] || wants[CHARS] || wants[WIDEST];
    if (in->is_file && !decodes && !wants[LINES]) {
        off_t start = nc_position(in->fd), end = lseek(in->fd, 0, SEEK_END);
        t.of[BYTES] = (uint64_t)NC_MAX(end - start, 0);
    }
    for (size_t kept = 0; nc_reader_fill(in); kept = (size_t)(in->end - in->at)) {
        t.of[BYTES] += (size_t)(in->end - in->at) - kept;
        if (wants[LINES]) t.of[LINES] += nc_count_byte(in->at + kept, in->end, '\n');
        if (decodes)
            count_text(&t, in);
        else
            in->at = in->end;
    }
    count_text(&t, in);
    return t;
}

static void print_tally(const tally *t, const char *name) {
    bool is_first = true;
    for (int kind = 0; kind < KINDS; kind++) {
        if (!wants[kind]) continue;
        if (!is_first) nc_putc(' ');
        nc_put_number(t->of[kind], width);
        is_first = false;
    }
    if (name) nc_putc(' '), nc_puts(strchr(name, '\n') ? nc_quote_if_needed(name) : name);
    nc_putc('\n');
}

/* Wide enough for the files' total size, and 7 if a size is not known. */
static void choose_width(const nc_args *args) {
    uint64_t total = 0;
    int least = 1;
    for (int i = 0; i < args->count; i++) {
        struct stat status;
        if (nc_equal(args->operands[i], "-") ? fstat(0, &status) : stat(args->operands[i], &status)) continue;
        if (S_ISREG(status.st_mode))
            total += (uint64_t)status.st_size;
        else
            least = 7;
    }
    while (total /= 10) width++;
    width = NC_MAX(width, least);
}

static void count_file(tally *total, const char *path, bool is_named) {
    nc_reader in;
    if (!nc_reader_open(&in, path)) return;
    if (!is_named) in.name = "standard input";
    tally t = count(&in);
    nc_reader_close(&in);
    print_tally(&t, is_named ? path : NULL);
    for (int kind = 0; kind < WIDEST; kind++) total->of[kind] += t.of[kind];
    total->of[WIDEST] = NC_MAX(total->of[WIDEST], t.of[WIDEST]);
}

static int wc_main(nc_args *args) {
    static const char letters[] = "lwmcL";
    const char *list = NULL;
    int kinds = 0;
    for (int option; (option = nc_next_option(args));) {
        if (option == NC_LONG) list = args->value;
        for (int kind = 0; kind < KINDS; kind++)
            if (option == letters[kind] && !wants[kind]) wants[kind] = true, kinds++;
    }
    if (!kinds) wants[LINES] = wants[WORDS] = wants[BYTES] = true;
    is_posix = getenv("POSIXLY_CORRECT");
    bool is_named = list || args->count;
    bool knows_files = !list || nc_read_operands(args, list, nc_format("cannot open %s for reading", nc_quote(list)));
    if (!list) nc_default_to_stdin(args);
    if (knows_files && (kinds != 1 || args->count > 1)) choose_width(args);
    tally total = {0};
    for (int i = 0; i < args->count; i++) {
        const char *path = args->operands[i];
        if (list && nc_equal(list, "-") && nc_equal(path, "-"))
            nc_fail("when reading file names from stdin, no file name of '-' allowed");
        else if (!*path && list)
            nc_fail("%s:%d: invalid zero-length file name", nc_quote_if_needed(list), i + 1);
        else if (!*path)
            nc_fail("invalid zero-length file name");
        else
            count_file(&total, path, is_named);
    }
    if (args->count > 1) print_tally(&total, "total");
    return nc_status;
}

static const char usage[] = "[OPTION]... [FILE]...\n"
                            "Count the newlines, words and bytes of each FILE. Counts are printed in this order:\n"
                            "  -l, --lines            newlines\n"
                            "  -w, --words            words, which white space parts\n"
                            "  -m, --chars            characters\n"
                            "  -c, --bytes            bytes\n"
                            "  -L, --max-line-length  the columns of the widest line\n"
                            "      --files0-from=F    read the names of the files from F, each ended by NUL\n";

NC_COMMAND("wc", wc_main, options, usage);
