/* file: say what kind of thing a file is. It knows the common formats, not all that libmagic does. */
#include "files/file.h"

enum { MIME_TYPE = NC_LONG, MIME_ENCODING, EXAMINED = 1 << 20 };

static const nc_option options[] = {{'b', "brief"},
                                    {'i', "mime"},
                                    {MIME_TYPE, "mime-type"},
                                    {MIME_ENCODING, "mime-encoding"},
                                    {'E'},
                                    {'F', "separator", NC_VALUE},
                                    {'L', "dereference"},
                                    {'h', "no-dereference"},
                                    {'N', "no-pad"},
                                    {'0', "print0"},
                                    {'z', "uncompress", NC_UNSUPPORTED},
                                    {'k', "keep-going", NC_UNSUPPORTED},
                                    {'f', "files-from", NC_UNSUPPORTED},
                                    {0}};

static bool follows_links, shows_type, shows_charset, is_strict;

static void set_kind(nc_file_kind *kind, const char *description, const char *type) {
    nc_buffer_adds(&kind->description, description);
    kind->type = type;
}

static bool examine_contents(nc_file_kind *kind, const char *path) {
    nc_reader in;
    if (!nc_reader_try_open(&in, path)) return false;
    while (in.end - in.at < EXAMINED && nc_reader_fill(&in)) continue;
    *in.end = 0;
    nc_span data = {in.at, (size_t)(in.end - in.at)};
    if (data.len < 2)
        set_kind(kind, data.len ? "very short file (no magic)" : "empty",
                 data.len ? "application/octet-stream" : "inode/x-empty");
    else if (!nc_recognise_format(kind, data, in.is_over))
        nc_recognise_text(kind, data, in.is_over);
    return nc_reader_close(&in);
}

static bool examine(nc_file_kind *kind, const char *path) {
    struct stat status = {.st_mode = S_IFREG};
    if (!nc_equal(path, "-") && (follows_links ? stat : lstat)(path, &status) != 0) return false;
    if (S_ISREG(status.st_mode)) return examine_contents(kind, path);
    if (S_ISDIR(status.st_mode))
        set_kind(kind, status.st_mode & S_ISVTX ? "sticky, directory" : "directory", "inode/directory");
    if (S_ISFIFO(status.st_mode)) set_kind(kind, "fifo (named pipe)", "inode/fifo");
    if (S_ISCHR(status.st_mode)) set_kind(kind, "character special", "inode/chardevice");
    if (!S_ISLNK(status.st_mode)) return true;
    const char *target = nc_link_target(path);
    if (target)
        set_kind(kind, nc_format("%ssymbolic link to %s", access(path, F_OK) ? "broken " : "", target),
                 "inode/symlink");
    return target;
}

static void describe(const char *path) {
    nc_file_kind kind = {.charset = "binary"};
    if (!examine(&kind, path)) {
        nc_printf("%s `%s' (%s)", is_strict ? "ERROR: cannot stat" : "cannot open", path, strerror(errno));
        nc_status |= is_strict;
    } else if (shows_type || shows_charset) {
        nc_printf("%s%s%s", shows_type ? kind.type : "", shows_type && shows_charset ? "; charset=" : "",
                  shows_charset ? kind.charset : "");
    } else {
        nc_puts(nc_buffer_string(&kind.description));
    }
    nc_putc('\n');
    free(kind.description.ptr);
}

static const char *shown_name(const char *path) { return nc_equal(path, "-") ? "/dev/stdin" : path; }
static size_t width_of(const char *path) { return nc_text_width(path, strlen(path)); }

static int file_main(nc_args *args) {
    const char *separator = ":";
    bool is_brief = false, pads = true, has_nul = false;
    for (int option; (option = nc_next_option(args));) {
        if (option == 'L' || option == 'h') follows_links = option == 'L';
        if (option == 'F') separator = args->value;
        shows_type |= option == 'i' || option == MIME_TYPE;
        shows_charset |= option == 'i' || option == MIME_ENCODING;
        is_brief |= option == 'b', is_strict |= option == 'E', pads &= option != 'N', has_nul |= option == '0';
    }
    nc_expect_operands(args, 1, -1);
    size_t widest = 0;
    for (int i = 0; i < args->count; i++) widest = NC_MAX(widest, width_of(args->operands[i]));
    for (int i = 0; i < args->count; i++) {
        const char *name = shown_name(args->operands[i]);
        if (!is_brief) {
            nc_put(name, strlen(name) + has_nul);
            nc_printf("%s %*s", separator, pads ? (int)(widest - width_of(args->operands[i])) : 0, "");
        }
        describe(args->operands[i]);
    }
    return nc_status;
}

static const char usage[] =
    "[OPTION]... FILE...\n"
    "Say what kind of thing each FILE is.\n"
    "  -b, --brief             leave out the names\n"
    "  -i, --mime              print the MIME type and character set; --mime-type, --mime-encoding print one\n"
    "  -L, --dereference       follow links\n"
    "  -E                      fail if a FILE cannot be read\n"
    "  -F, --separator=TEXT    put TEXT after each name; -0 puts a NUL first, and -N does not align\n";

NC_COMMAND("file", file_main, options, usage);
