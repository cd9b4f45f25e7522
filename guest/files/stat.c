/* stat: print the status of files. No time of birth is kept. */
#include <ctype.h>

#include "files/files.h"
#include "posix/posix.h"

enum { PRINTF = NC_LONG };

static const nc_option options[] = {{'L', "dereference"},
                                    {'f', "file-system", NC_UNSUPPORTED},
                                    {'c', "format", NC_VALUE},
                                    {PRINTF, "printf", NC_VALUE},
                                    {'t', "terse"},
                                    {0}};

static const char full_format[] =
    "  File: %N\n  Size: %-10s\tBlocks: %-10b IO Block: %-6o %F\n"
    "Device: %Hd,%Ld\tInode: %-11i Links: %h\nAccess: (%04a/%10.10A)  Uid: (%5u/%8U)   Gid: (%5g/%8G)\n"
    "Access: %x\nModify: %y\nChange: %z\n Birth: %w\n";
static const char terse_format[] = "%n %s %b %f %u %g %D %i %h %t %T %X %Y %Z %W %o\n";

/* The flags, width and precision between a % and its letter. */
typedef struct {
    char flags[8];
    int width, precision;
} field;

static nc_quoting quoting = NC_QUOTE_LITERAL;

static void put_text(const field *spec, const char *text) {
    nc_printf("%*.*s", strchr(spec->flags, '-') ? -spec->width : spec->width, spec->precision, text);
}

static void put_number(const field *spec, char base, uint64_t number) {
    char format[24], *at = stpcpy(stpcpy(stpcpy(format, "%"), spec->flags), "*.*ll");
    at[0] = base, at[1] = 0;
    nc_printf(format, spec->width, spec->precision, number);
}

static void put_date(const field *spec, struct timespec time) {
    nc_buffer text = {0};
    nc_add_time(&text, nc_time_style_format("full-iso"), time);
    put_text(spec, nc_buffer_string(&text));
    free(text.ptr);
}

static void put_seconds(field spec, struct timespec time) {
    int digits = spec.precision;
    spec.precision = -1;
    if (digits > 0) spec.width = strchr(spec.flags, '-') ? 0 : NC_MAX(spec.width - digits - 1, 0);
    if (digits > 0 && time.tv_sec < 0 && time.tv_nsec) {
        long unit = 1, left = 1000000000 - time.tv_nsec;
        for (int i = digits; i < 9; i++) unit *= 10;
        time.tv_nsec = left / unit * unit;
        time.tv_sec += time.tv_nsec != 0;
        put_text(&spec, time.tv_sec ? nc_format("%lld", time.tv_sec) : "-0");
    } else {
        put_number(&spec, 'd', (uint64_t)time.tv_sec);
    }
    if (digits <= 0) return;
    char *fraction = nc_format("%09ld%0*d", time.tv_nsec, digits, 0);
    nc_printf(".%.*s", digits, fraction);
    free(fraction);
}

static void put_name(const field *spec, const char *path, const struct stat *status) {
    nc_buffer text = {0};
    nc_buffer_add_quoted(&text, path, quoting);
    char *target = S_ISLNK(status->st_mode) ? nc_link_target(path) : NULL;
    if (target) nc_buffer_adds(&text, " -> "), nc_buffer_add_quoted(&text, target, quoting);
    put_text(spec, nc_buffer_string(&text));
    free(text.ptr), free(target);
}

static void put_mount_point(const field *spec, const char *path, const struct stat *status) {
    char *folder = realpath(S_ISDIR(status->st_mode) ? path : nc_dir_name(path), NULL), *parent;
    struct stat above;
    while (folder && folder[1] && stat(parent = nc_dir_name(folder), &above) == 0 && above.st_dev == status->st_dev)
        folder = parent;
    put_text(spec, folder ? folder : "?");
}

static void put_field(const field *spec, char letter, const char *path, const struct stat *status) {
    switch (letter) {
    case 'a': put_number(spec, 'o', status->st_mode & 07777); break;
    case 'A': put_text(spec, nc_mode_text(status->st_mode)); break;
    case 'b': put_number(spec, 'u', (uint64_t)status->st_blocks); break;
    case 'B': put_number(spec, 'u', 512); break;
    case 'd': put_number(spec, 'u', status->st_dev); break;
    case 'D': put_number(spec, 'x', status->st_dev); break;
    case 'f': put_number(spec, 'x', status->st_mode); break;
    case 'F': put_text(spec, nc_type_text(status)); break;
    case 'g':
    case 'u': put_number(spec, 'u', NC_USER_ID); break;
    case 'G':
    case 'U': put_text(spec, NC_USER_NAME); break;
    case 'h': put_number(spec, 'u', status->st_nlink); break;
    case 'i': put_number(spec, 'u', status->st_ino); break;
    case 'm': put_mount_point(spec, path, status); break;
    case 'n': put_text(spec, path); break;
    case 'N': put_name(spec, path, status); break;
    case 'o': put_number(spec, 'u', (uint64_t)status->st_blksize); break;
    case 's': put_number(spec, 'd', (uint64_t)status->st_size); break;
    case 'r':
    case 'R':
    case 't':
    case 'T':
    case 'W': put_number(spec, 'u', 0); break;
    case 'w': put_text(spec, "-"); break;
    case 'x': put_date(spec, status->st_atim); break;
    case 'y': put_date(spec, status->st_mtim); break;
    case 'z': put_date(spec, status->st_ctim); break;
    case 'X': put_seconds(*spec, status->st_atim); break;
    case 'Y': put_seconds(*spec, status->st_mtim); break;
    case 'Z': put_seconds(*spec, status->st_ctim); break;
    default: nc_putc('?');
    }
}

static int take_number(const char **at) {
    int number = 0;
    for (; isdigit((unsigned char)**at); ++*at) number = NC_MIN(number * 10 + (**at - '0'), 1 << 20);
    return number;
}

static const char *put_directive(const char *start, const char *path, const struct stat *status) {
    field spec = {.precision = -1};
    const char *at = start + 1;
    for (; *at && strchr("'-+ #0", *at); at++)
        if (!strchr(spec.flags, *at)) spec.flags[strlen(spec.flags)] = *at;
    spec.width = take_number(&at);
    if (*at == '.') at++, spec.precision = *at && strchr("WXYZ", *at) ? 9 : take_number(&at);
    if (!*at || *at == '%') {
        if (at > start + 1)
            nc_die("%s: invalid directive", nc_quote_value(nc_duplicate(start, (size_t)(at - start) + !!*at)));
        nc_putc('%');
        return at + !!*at;
    }
    bool is_half = (*at == 'H' || *at == 'L') && (at[1] == 'd' || at[1] == 'r'); /* a device's major or minor number */
    put_field(&spec, is_half ? *at == 'H' ? 'r' : at[1] : *at, path, status);
    return at + 1 + is_half;
}

static const char *put_escape(const char *at) {
    static const char letters[] = "abefnrtv\\\"", bytes[] = "\a\b\033\f\n\r\t\v\\\"";
    bool is_hex = *at == 'x' && isxdigit((unsigned char)at[1]);
    if (is_hex || (*at >= '0' && *at <= '7')) {
        char digits[4] = "", *end;
        strlcpy(digits, at + is_hex, sizeof digits - is_hex);
        nc_putc((char)strtol(digits, &end, is_hex ? 16 : 8));
        return at + is_hex + (end - digits);
    }
    if (!*at) return nc_warn("warning: backslash at end of format"), nc_putc('\\'), at;
    const char *letter = strchr(letters, *at);
    if (!letter) nc_warn("warning: unrecognized escape '\\%c'", *at);
    nc_putc(letter ? bytes[letter - letters] : *at);
    return at + 1;
}

static void show(const char *at, bool has_escapes, const char *path, const struct stat *status) {
    while (*at) {
        if (*at == '%')
            at = put_directive(at, path, status);
        else if (*at == '\\' && has_escapes)
            at = put_escape(at + 1);
        else
            nc_putc(*at++);
    }
}

static int stat_main(nc_args *args) {
    const char *format = NULL, *standard = full_format, *style = getenv("QUOTING_STYLE");
    bool follows = false, is_line = false;
    for (int option; (option = nc_next_option(args));) {
        follows |= option == 'L';
        if (option == 't') standard = terse_format;
        if (args->value) format = args->value, is_line = option == 'c';
    }
    nc_expect_operands(args, 1, -1);
    if (format)
        quoting =
            style ? (nc_quoting)nc_choose("QUOTING_STYLE", style, nc_quoting_names) : NC_QUOTE_SHELL_ESCAPE_ALWAYS;
    for (int i = 0; i < args->count; i++) {
        const char *path = args->operands[i];
        struct stat status;
        if ((nc_equal(path, "-") ? fstat(0, &status) : (follows ? stat : lstat)(path, &status)) != 0) {
            nc_fail_errno("cannot statx %s", nc_quote(path));
            continue;
        }
        show(format ? format : standard, !is_line, path, &status);
        if (is_line) nc_putc('\n');
    }
    return nc_status;
}

static const char usage[] =
    "[OPTION]... FILE...\n"
    "Print each FILE's status.\n"
    "  -L, --dereference    follow links\n"
    "  -c, --format=FORMAT  print FORMAT and a newline\n"
    "      --printf=FORMAT  print FORMAT, with backslash escapes\n"
    "  -t, --terse          print one line\n"
    "In FORMAT: %n name, %N quoted name, %s size, %b blocks, %B their size, %F type, %a %A %f mode,\n"
    "%h links, %i inode, %d %D device, %m mount point, %u %U user, %g %G group, %x %X access time,\n"
    "%y %Y modification time, %z %Z change time (each as a date, and in seconds).\n";

NC_COMMAND("stat", stat_main, options, usage);
