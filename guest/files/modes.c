/* Permission bits, from and to text. */
#include <ctype.h>

#include "files/files.h"

enum { SET_IDS = S_ISUID | S_ISGID };

static mode_t take_users(const char **at) {
    static const char letters[] = "ugoa";
    static const mode_t bits[] = {04700, 02070, 01007, 07777};
    mode_t users = 0;
    for (const char *letter; **at && (letter = strchr(letters, **at)); ++*at) users |= bits[letter - letters];
    return users;
}

static mode_t take_permissions(const char **at, mode_t mode) {
    static const char sources[] = "ogu", letters[] = "rwxstX";
    const char *found = **at ? strchr(sources, **at) : NULL;
    if (found) return ++*at, (mode >> 3 * (found - sources) & 7) * 0111;
    const mode_t bits[] = {0444, 0222, 0111, SET_IDS, S_ISVTX, S_ISDIR(mode) || (mode & 0111) ? 0111 : 0};
    mode_t value = 0;
    for (; **at && (found = strchr(letters, **at)); ++*at) value |= bits[found - letters];
    return value;
}

static bool take_octal(mode_t *value, const char **at) {
    for (*value = 0; **at >= '0' && **at <= '7' && *value <= 07777; ++*at) *value = *value * 8 + (mode_t)(**at - '0');
    return *value <= 07777;
}

static bool apply_clause(mode_t *mode, const char **at, mode_t mask) {
    mode_t users = take_users(at);
    do {
        char operation = *(*at)++;
        if (!operation || !strchr("+-=", operation)) return false;
        mode_t value, cleared = users ? users : 07777;
        if (isdigit((unsigned char)**at)) {
            if (users || !take_octal(&value, at) || (**at && **at != ',')) return false;
        } else {
            value = take_permissions(at, *mode) & (users ? users : ~mask);
            if (S_ISDIR(*mode)) cleared &= ~(mode_t)SET_IDS;
        }
        if (operation == '=') *mode &= ~cleared;
        *mode = operation == '-' ? *mode & ~value : *mode | value;
    } while (**at && **at != ',');
    return true;
}

bool nc_change_mode(mode_t *mode, const char *change, mode_t mask) {
    const char *at = change;
    if (isdigit((unsigned char)*at)) {
        mode_t value;
        if (!take_octal(&value, &at) || *at) return false;
        /* A folder keeps its set-ID bits unless five digits say otherwise. */
        *mode = (*mode & (S_ISDIR(*mode) && at - change < 5 ? S_IFMT | SET_IDS : S_IFMT)) | value;
        return true;
    }
    do
        if (!apply_clause(mode, &at, mask)) return false;
    while (*at++);
    return true;
}

const char *nc_mode_text(mode_t mode) {
    static char text[11];
    text[0] = "?pc?d?b?-?l?s???"[mode >> 12 & 15];
    for (int i = 0; i < 9; i++) text[i + 1] = mode & 0400U >> i ? "rwx"[i % 3] : '-';
    for (int i = 0; i < 3; i++)
        if (mode & 04000U >> i) text[3 * i + 3] = (text[3 * i + 3] == 'x' ? "sst" : "SST")[i];
    return text;
}

const char *nc_type_text(const struct stat *status) {
    switch (status->st_mode & S_IFMT) {
    case S_IFREG: return status->st_size ? "regular file" : "regular empty file";
    case S_IFDIR: return "directory";
    case S_IFLNK: return "symbolic link";
    case S_IFIFO: return "fifo";
    default: return "character special file";
    }
}

const char *nc_type_mark(mode_t mode) {
    switch (mode & S_IFMT) {
    case S_IFREG: return mode & 0111 ? "*" : "";
    case S_IFDIR: return "/";
    case S_IFLNK: return "@";
    case S_IFIFO: return "|";
    default: return "";
    }
}
