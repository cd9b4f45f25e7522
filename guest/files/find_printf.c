/* find -printf. */
#include "files/find.h"
#include "posix/posix.h"

static const char escapes[] = "abfnrtv\\", escaped[] = "\a\b\f\n\r\t\v\\";
static const char of_path[] = "dfhHlpPyY", of_status[] = "abcDgGikmMnsStuU", of_time[] = "ACT";

static bool is_one_of(char letter, const char *letters) { return letter && strchr(letters, letter); }

/* Returns the directive's letter. */
static const char *skip_modifiers(const char *percent) {
    const char *at = percent + 1 + strspn(percent + 1, "-+ #");
    at += strspn(at, "0123456789");
    return *at == '.' ? at + 1 + strspn(at + 1, "0123456789") : at;
}

void nc_find_check_format(const char *at) {
    for (; (at = strpbrk(at, "%\\")); at++) {
        if (*at == '\\') {
            if (!*++at) return nc_warn("warning: escape `\\' followed by nothing at all");
            if (!is_one_of(*at, escapes) && !is_one_of(*at, "01234567c"))
                nc_warn("warning: unrecognized escape `\\%c'", *at);
            continue;
        }
        at = skip_modifiers(at);
        if (!*at) nc_die("error: %% at end of format string");
        if (is_one_of(*at, "BFZ")) nc_die("the format directive `%%%c' is not supported in this sandbox", *at);
        if (is_one_of(*at, "{[(")) nc_die("error: the format directive `%%%c' is reserved for future use", *at);
        if (is_one_of(*at, of_time) && !at[1])
            return nc_warn("warning: format directive `%%%c' should be followed by another character", *at);
        if (is_one_of(*at, of_time))
            at++;
        else if (*at != '%' && !is_one_of(*at, of_path) && !is_one_of(*at, of_status))
            nc_warn("warning: unrecognized format directive `%%%c'", *at);
    }
}

static void add_time(nc_buffer *out, char letter, struct timespec time) {
    char format[] = {'%', letter, 0};
    nc_add_time(out, letter == '@' ? "%s" : letter == '+' ? "%F+%T" : format, time);
    if (is_one_of(letter, "@+STX")) nc_buffer_addf(out, ".%09ld0", time.tv_nsec);
}

static void add_path_field(nc_buffer *out, char letter, const nc_walk *file) {
    size_t root_len = strlen(file->root), folder_len = (size_t)(file->name - file->path);
    struct stat behind;
    char *target;
    switch (letter) {
    case 'f': nc_buffer_adds(out, file->name); break;
    case 'h':
        if (folder_len) nc_buffer_add(out, file->path, folder_len - 1);
        if (!folder_len && *file->path != '/') nc_buffer_addc(out, '.');
        break;
    case 'H': nc_buffer_adds(out, file->root); break;
    case 'l':
        if (file->type == NC_TYPE_SYMLINK && (target = nc_link_target(file->path)))
            nc_buffer_adds(out, target), free(target);
        break;
    case 'p': nc_buffer_adds(out, file->path); break;
    case 'P': nc_buffer_adds(out, file->path + root_len + (file->path[root_len] == '/')); break;
    case 'y': nc_buffer_addc(out, "Ufdlpc"[file->type]); break;
    default:
        nc_buffer_addc(out, stat(file->path, &behind) == 0 ? nc_find_type_letter(behind.st_mode)
                            : errno == ELOOP               ? 'L'
                                                           : 'N');
    }
}

static void add_status_field(nc_buffer *out, const char *letter, const struct stat *status) {
    struct timespec time = is_one_of(*letter, "aA")   ? status->st_atim
                           : is_one_of(*letter, "cC") ? status->st_ctim
                                                      : status->st_mtim;
    switch (*letter) {
    case 'a':
    case 'c':
    case 't': nc_add_time(out, "%a %b %e ", time), add_time(out, 'T', time), nc_add_time(out, " %Y", time); break;
    case 'b': nc_buffer_addf(out, "%lld", status->st_blocks); break;
    case 'k': nc_buffer_addf(out, "%lld", (status->st_blocks + 1) / 2); break;
    case 'D': nc_buffer_addf(out, "%llu", status->st_dev); break;
    case 'g':
    case 'u': nc_buffer_adds(out, NC_USER_NAME); break;
    case 'G':
    case 'U': nc_buffer_addf(out, "%d", NC_USER_ID); break;
    case 'i': nc_buffer_addf(out, "%llu", status->st_ino); break;
    case 'M': nc_buffer_adds(out, nc_mode_text(status->st_mode)); break;
    case 'n': nc_buffer_addf(out, "%llu", status->st_nlink); break;
    case 's': nc_buffer_addf(out, "%lld", status->st_size); break;
    case 'S':
        nc_buffer_addf(out, "%g", status->st_size ? (double)status->st_blocks * 512 / (double)status->st_size : 1);
        break;
    default: add_time(out, letter[1], time);
    }
}

/* The modifiers go to printf() as they are: skip_modifiers() has passed only flags and digits. */
static const char *print_directive(nc_writer *out, const char *percent, nc_walk *file) {
    static nc_buffer format, text;
    const char *letter = skip_modifiers(percent);
    bool is_time = is_one_of(*letter, of_time) && letter[1];
    format.len = text.len = 0;
    nc_buffer_add(&format, percent, (size_t)(letter - percent));
    nc_buffer_addc(&format, *letter == 'd' ? 'd' : *letter == 'm' ? 'o' : 's');
    if (*letter == 'd' || *letter == 'm') {
        nc_writef(out, nc_buffer_string(&format),
                  *letter == 'd'         ? (int)file->depth
                  : nc_find_status(file) ? (int)file->status.st_mode & 07777
                                         : 0);
        return letter + 1;
    }
    if (is_one_of(*letter, of_path)) {
        add_path_field(&text, *letter, file);
    } else if (!is_time && !is_one_of(*letter, of_status)) {
        nc_write(out, percent, *letter == '%' ? 1 : (size_t)(letter + 1 - percent));
        return letter + 1;
    } else if (nc_find_status(file)) {
        add_status_field(&text, letter, &file->status);
    }
    nc_writef(out, nc_buffer_string(&format), nc_buffer_string(&text));
    return letter + 1 + is_time;
}

static const char *print_escape(nc_writer *out, const char *at) {
    if (is_one_of(*at, escapes)) return nc_writec(out, escaped[strchr(escapes, *at) - escapes]), at + 1;
    int value = 0, count = 0;
    for (; count < 3 && is_one_of(at[count], "01234567"); count++) value = value * 8 + at[count] - '0';
    nc_writec(out, count ? (char)value : '\\');
    return at + count;
}

void nc_find_print_format(nc_writer *out, const char *at, nc_walk *file) {
    while (*at && !nc_starts_with(at, "\\c")) {
        if (*at == '%')
            at = print_directive(out, at, file);
        else if (*at == '\\')
            at = print_escape(out, at + 1);
        else
            nc_writec(out, *at++);
    }
}
