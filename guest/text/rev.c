/* rev: reverse the characters of each line. A byte that is no character stays one, where util-linux's gives up. */
#include "text/text.h"

static const nc_option options[] = {{'h'}, {'V'}, {0}};

static void put_reversed(nc_span line) {
    char *to = nc_writer_reserve(&nc_stdout, line.len) + line.len;
    nc_stdout.at = to;
    for (const char *at = line.ptr, *end = at + line.len; at < end;) {
        uint64_t word = nc_word_at(at);
        uint32_t character;
        if (end - at >= 8 && !(word & NC_EACH_BYTE(0x80))) {
            word = __builtin_bswap64(word);
            memcpy(to -= 8, &word, 8);
            at += 8;
        } else {
            size_t len = nc_decode_char(&character, at, end);
            nc_copy_bytes(to -= len, at, len);
            at += len;
        }
    }
}

static int rev_main(nc_args *args) {
    for (int option; (option = nc_next_option(args));) nc_serve_help(option == 'h' ? "--help" : "--version");
    nc_default_to_stdin(args);
    for (int i = 0; i < args->count; i++) {
        nc_reader in;
        if (!nc_reader_try_open(&in, args->operands[i])) {
            nc_fail_errno("cannot open %s", args->operands[i]);
            continue;
        }
        for (nc_span line; nc_read_line(&in, &line, '\n');) {
            put_reversed(line);
            if (in.was_terminated) nc_putc('\n');
        }
        nc_reader_close(&in);
    }
    return nc_status;
}

NC_COMMAND("rev", rev_main, options, "[FILE]...\nPrint each line with its characters in reverse order.\n");
