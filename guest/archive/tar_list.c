/* What tar says of a member: its line in a listing, or how it differs from the file. */
#include <stdio.h>
#include <time.h>

#include "archive/tar.h"

const char *nc_tar_quote(const char *name) {
    static nc_buffer results[2];
    static int turn;
    int error = errno;
    nc_buffer *out = &results[turn ^= 1];
    out->len = 0;
    nc_buffer_add_quoted(out, name, NC_QUOTE_ESCAPE);
    errno = error;
    return nc_buffer_string(out);
}

static void add_mode(nc_buffer *out, const tar_member *m) {
    char text[] = "?rwxrwxrwx ";
    if (m->type >= TAR_FILE && m->type <= TAR_FIFO) text[0] = "-hlcbdp"[m->type - TAR_FILE];
    for (int i = 0; i < 9; i++)
        if (!(m->mode & 0400 >> i)) text[i + 1] = '-';
    for (int i = 0; i < 3; i++)
        if (m->mode & 04000 >> i) text[3 * i + 3] = (text[3 * i + 3] == 'x' ? "sst" : "SST")[i];
    nc_buffer_adds(out, text);
}

/* The owner and the size share a column, which widens for good when they need it to. */
static void add_details(nc_buffer *out, const tar_member *m) {
    static size_t width = 18;
    add_mode(out, m);
    size_t start = out->len;
    for (int i = 0; i < 2; i++) {
        if (*m->owners[i].name && !nc_tar.has_numeric_owners)
            nc_buffer_adds(out, nc_tar_quote(m->owners[i].name));
        else
            nc_buffer_addf(out, "%lld", m->owners[i].id);
        nc_buffer_addc(out, "/ "[i]);
    }
    bool is_device = m->type == TAR_CHARACTER_DEVICE || m->type == TAR_BLOCK_DEVICE;
    char size[48], date[48];
    int len = is_device ? snprintf(size, sizeof size, "%lld,%lld", m->device[0], m->device[1])
                        : snprintf(size, sizeof size, "%lld", m->size);
    width = NC_MAX(width, out->len - start + (size_t)len - 1);
    const struct tm *time = localtime(&m->time.tv_sec);
    if (!time || !strftime(date, sizeof date, nc_tar.has_full_times ? "%F %T" : "%F %R", time))
        (void)snprintf(date, sizeof date, "%lld", m->time.tv_sec);
    nc_buffer_addf(out, "%*s %s ", (int)(width + 1 - (out->len - start)), size, date);
}

void nc_tar_show(const tar_member *m, const char *name) {
    static nc_buffer line;
    if (!nc_tar.verbosity) return;
    line.len = 0;
    if (nc_tar.verbosity > 1) add_details(&line, m);
    nc_buffer_adds(&line, nc_tar_quote(name));
    if (nc_tar.verbosity > 1 && (m->type == TAR_SYMLINK || m->type == TAR_HARD_LINK))
        nc_buffer_addf(&line, m->type == TAR_SYMLINK ? " -> %s" : " link to %s", nc_tar_quote(m->link));
    bool is_stdout_taken = nc_tar.to_stdout || (nc_tar.operation == 'c' && nc_equal(nc_tar.archive, "-"));
    (is_stdout_taken ? nc_eprintf : nc_printf)("%s\n", nc_buffer_string(&line));
}

static void differs(const tar_member *m, const char *how) {
    nc_printf("%s: %s\n", nc_tar_quote(m->name), how);
    nc_tar_status = NC_MAX(nc_tar_status, TAR_DIFFERENT);
}

typedef struct {
    nc_reader file;
    bool is_different;
} comparison;

static void compare_bytes(nc_span bytes, void *context) {
    comparison *c = context;
    for (size_t i = 0; i < bytes.len && !c->is_different; i++)
        c->is_different = nc_read_byte(&c->file) != (unsigned char)bytes.ptr[i];
}

/* Returns whether it took the member's data. */
static bool compare_file(const tar_member *m, const char *name, const struct stat *status) {
    if (status->st_uid != m->owners[0].id) differs(m, "Uid differs");
    if (status->st_gid != m->owners[1].id) differs(m, "Gid differs");
    if (status->st_mtim.tv_sec != m->time.tv_sec) differs(m, "Mod time differs");
    if (status->st_size != m->size) return differs(m, "Size differs"), false;
    comparison c = {0};
    int fd = open(name, O_RDONLY);
    if (fd < 0) return nc_tar_cannot("open", name), false;
    nc_reader_init(&c.file, fd);
    nc_tar_read_data(m->size, compare_bytes, &c);
    if (!nc_reader_close(&c.file) || c.is_different) differs(m, "Contents differ");
    return true;
}

void nc_tar_compare(const tar_member *m) {
    const char *name = nc_tar_relative(m->name, false);
    char target[NC_PATH_MAX] = "";
    struct stat status, other;
    mode_t type = m->type == TAR_FOLDER ? S_IFDIR : m->type == TAR_SYMLINK ? S_IFLNK : S_IFREG;
    if (lstat(name, &status) != 0) {
        nc_warn_errno("%s: Warning: Cannot stat", nc_tar_quote(name));
        nc_tar_status = NC_MAX(nc_tar_status, TAR_DIFFERENT);
    } else if (m->type == TAR_HARD_LINK) {
        if (lstat(m->link, &other) != 0 || other.st_ino != status.st_ino)
            differs(m, nc_format("Not linked to %s", nc_tar_quote(m->link)));
    } else if ((status.st_mode & S_IFMT) != type) {
        differs(m, "File type differs");
    } else if (m->type == TAR_SYMLINK) {
        if (readlink(name, target, sizeof target - 1) < 0 || !nc_equal(target, m->link)) differs(m, "Symlink differs");
    } else {
        if ((status.st_mode & 07777) != m->mode) differs(m, "Mode differs");
        if (m->type != TAR_FOLDER && compare_file(m, name, &status)) return;
    }
    nc_tar_read_data(m->size, NULL, NULL);
}
