/* What the two halves of ls share: ls.c chooses and orders entries, and ls_format.c prints them. */
#ifndef NC_FILES_LS_H
#define NC_FILES_LS_H

#include "files/files.h"

typedef struct {
    const char *name;
    char *path;
    struct stat status; /* only its type, unless more is needed */
    bool is_unknown;    /* stat() failed */
} nc_ls_entry;

typedef struct {
    char format;    /* 1, l, C, x or m, as the options are called */
    char indicator; /* 0, p, F, or f for --file-type */
    char time;      /* a, c or m */
    char terminator;
    bool shows_inode, shows_blocks, hides_owner, hides_group, shows_author, is_numeric, hides_controls, has_colors;
    nc_quoting quoting;
    nc_size_style block_style, size_style;
    const char *old_time_format, *recent_time_format;
    size_t width, tab_size;
} nc_ls_look;

static inline struct timespec nc_ls_time(const nc_ls_look *look, const struct stat *status) {
    return look->time == 'a' ? status->st_atim : look->time == 'c' ? status->st_ctim : status->st_mtim;
}

/* The `others` are not printed, but the fields are made wide enough for them too. */
void nc_ls_print(const nc_ls_look *look, const nc_ls_entry *entries, size_t count, const nc_ls_entry *others,
                 size_t other_count);
void nc_ls_print_heading(const nc_ls_look *look, const char *path);

#endif
