#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "agent/gateway/gateway.h"

/* As upload.c names them. Any other file is the user's or a script's. */
#define UPLOAD_NAME "[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9]-[0-9]*-*"

/* A script may have left links, so none is followed. */
static void remove_uploads(nc_gateway *gateway, nc_arena *arena, int64_t before) {
    int fd = open(nc_format(arena, "%t/files/uploads", gateway->agent->home).ptr,
                  O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0) return;
    DIR *folder = nc_must(fdopendir(fd));
    for (const struct dirent *item; (item = readdir(folder));) {
        struct stat file;
        if (fnmatch(UPLOAD_NAME, item->d_name, 0) != 0 || fstatat(fd, item->d_name, &file, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(file.st_mode) || file.st_mtime >= before)
            continue;
        gateway->log(unlinkat(fd, item->d_name, 0) == 0
                         ? nc_format(arena, "removed the old upload %s", item->d_name)
                         : nc_format(arena, "cannot remove the upload %s: %s", item->d_name, strerror(errno)));
    }
    closedir(folder);
}

static void report(nc_gateway *gateway, nc_arena *arena, const char *what, nc_cell **removed) {
    nacre_error err;
    if (nc_db_end(&gateway->agent->db, &err) != NACRE_OK) gateway->log(nacre_cstr(err.message));
    for (; *removed; removed++) gateway->log(nc_format(arena, "removed the %s %t", what, (*removed)[0].text));
}

void nc_clean_up(nc_gateway *gateway) {
    const nc_settings *settings = &gateway->agent->settings;
    nc_db *db = &gateway->agent->db;
    nc_arena arena = {0};
    if (settings->clean_up.uploads) remove_uploads(gateway, &arena, time(NULL) - settings->clean_up.uploads);
    if (settings->clean_up.jobs)
        report(gateway, &arena, "disabled job",
               nc_select(db, &arena, "DELETE FROM jobs WHERE disabled BETWEEN 1 AND ? RETURNING id || ', ' || name",
                         NC_NUMBER(time(NULL) - settings->clean_up.jobs)));
    if (settings->clean_up.scripts)
        report(gateway, &arena, "unused script",
               nc_select(db, &arena,
                         "DELETE FROM scripts WHERE used < ? AND name NOT IN (SELECT script FROM jobs)"
                         " RETURNING name || ', version ' || version",
                         NC_NUMBER(time(NULL) - settings->clean_up.scripts)));
    nc_arena_dispose(&arena);
}
