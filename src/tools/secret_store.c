#include "tools/secret_store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "tools/read.h"
#include "tools/state.h"

/* The value follows this line, to the end of the file. */
#define FORMAT "nacre-secret 1\n"

enum { LONGEST_NAME = 64 };

nacre_status nc_secret_check_name(nacre_str name, nacre_error *err) {
    bool ok = name.len > 0 && name.len <= LONGEST_NAME && name.ptr[0] != '-';
    for (size_t i = 0; ok && i < name.len; i++) {
        char byte = name.ptr[i];
        ok = ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || (byte >= '0' && byte <= '9') || byte == '_' ||
             byte == '-';
    }
    return ok ? NACRE_OK : nc_fail(err, NACRE_EINVAL, "a secret's name is 1 to 64 letters, digits, _ and -");
}

nacre_str nc_secret_trim(nacre_str value) {
    if (nc_str_starts(value, NC_LIT("\xEF\xBB\xBF"))) value = nc_str_from(value, 3);
    while (value.len && nc_str_has(NC_LIT(" \t\r\n"), value.ptr[0])) value = nc_str_from(value, 1);
    while (value.len && nc_str_has(NC_LIT(" \t\r\n"), value.ptr[value.len - 1])) value.len--;
    return value;
}

static nacre_status find_file(nc_buf *path, nacre_str name, nacre_error *err) {
    nacre_status status = nc_secret_check_name(name, err);
    if (status == NACRE_OK) status = nc_state_path(path, "secrets/", err);
    nc_buf_add(path, name);
    return status == NACRE_OK && path->status != NACRE_OK ? nc_out_of_memory(err) : status;
}

static nacre_status report(const char *verb, const char *path, nacre_error *err) {
    const char *name = strrchr(path, '/') + 1;
    if (errno != ENOENT) return nc_fail(err, NACRE_ESYSTEM, "cannot %s %s: %s", verb, path, strerror(errno));
    return nc_fail(err, NACRE_ENOTFOUND, "no secret \"%s\" is stored; store it with: nacre secret set %s", name, name);
}

static nacre_status read_private(nc_buf *out, const char *path, nacre_error *err) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) return report("read", path, err);
    struct stat file;
    nacre_status status = fstat(fd, &file) == 0 && !(file.st_mode & 077)
                              ? nc_read_all(out, fd, path, err)
                              : nc_fail(err, NACRE_ECONFIG, "other users can open %s; run chmod 600 on it", path);
    close(fd);
    return status;
}

nacre_status nc_secret_store_read(nc_buf *out, nacre_str name, nacre_error *err) {
    nc_buf path = nc_buf_make(NULL, SIZE_MAX), text = nc_buf_make(NULL, NC_SECRET_MAX + sizeof FORMAT);
    nacre_status status = find_file(&path, name, err);
    if (status == NACRE_OK) status = read_private(&text, path.ptr, err);
    if (status == NACRE_OK && !nc_str_starts(nc_buf_str(&text), NC_LIT(FORMAT)))
        status = nc_fail(err, NACRE_ECONFIG, "%s is damaged, or from a later version of Nacre; set it again", path.ptr);
    if (status == NACRE_OK) nc_buf_add(out, nc_str_from(nc_buf_str(&text), strlen(FORMAT)));
    if (status == NACRE_OK && out->status != NACRE_OK) status = nc_out_of_memory(err);
    nc_buf_dispose(&path);
    nc_buf_dispose(&text);
    return status;
}

nacre_status nc_secret_store_write(nacre_str name, nacre_str value, nacre_error *err) {
    if (value.len < NC_SECRET_MIN || value.len > NC_SECRET_MAX)
        return nc_fail(err, NACRE_EINVAL, "a secret has 4 to 65,536 bytes; nothing was stored");
    nc_buf path = nc_buf_make(NULL, SIZE_MAX), text = path;
    int folder = -1;
    nc_buf_adds(&text, FORMAT);
    nc_buf_add(&text, value);
    nacre_status status = text.status == NACRE_OK ? find_file(&path, name, err) : nc_out_of_memory(err);
    if (status == NACRE_OK) status = nc_state_begin(&folder, path.ptr, err);
    if (status == NACRE_OK) status = nc_state_replace(folder, path.ptr, nc_buf_str(&text), err);
    if (folder >= 0) close(folder);
    nc_buf_dispose(&path);
    nc_buf_dispose(&text);
    return status;
}

nacre_status nc_secret_store_remove(nacre_str name, nacre_error *err) {
    nc_buf path = nc_buf_make(NULL, SIZE_MAX);
    nacre_status status = find_file(&path, name, err);
    if (status == NACRE_OK && unlink(path.ptr) != 0)
        status = errno == ENOENT ? nc_fail(err, NACRE_ENOTFOUND, "no secret \"%.*s\" is stored", NC_FMT(name))
                                 : report("remove", path.ptr, err);
    nc_buf_dispose(&path);
    return status;
}

static int is_secret(const struct dirent *entry) {
    return nc_secret_check_name(nacre_cstr(entry->d_name), NULL) == NACRE_OK;
}

nacre_status nc_secret_store_list(nc_buf *out, nacre_error *err) {
    nc_buf path = nc_buf_make(NULL, SIZE_MAX);
    struct dirent **entries = NULL;
    nacre_status status = nc_state_path(&path, "secrets", err);
    int count = status == NACRE_OK ? scandir(path.ptr, &entries, is_secret, alphasort) : 0;
    if (count < 0 && errno != ENOENT) status = report("list", path.ptr, err);
    for (int i = 0; i < count; i++) {
        nc_buf_addf(out, "%s\n", entries[i]->d_name);
        free(entries[i]);
    }
    free((void *)entries);
    nc_buf_dispose(&path);
    return status;
}
