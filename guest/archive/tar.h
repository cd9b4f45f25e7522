/* tar.c reads the options, tar_stream.c moves an archive's bytes, tar_header.c knows the formats, tar_names.c chooses
 * and changes names, and tar_create.c, tar_extract.c and tar_list.c do what their names say. */
#ifndef NC_ARCHIVE_TAR_H
#define NC_ARCHIVE_TAR_H

#include "common/command.h"

enum { TAR_BLOCK = 512, TAR_DIFFERENT = 1, TAR_FAILURE = 2 };
enum { TAR_FILE = '0', TAR_HARD_LINK, TAR_SYMLINK, TAR_CHARACTER_DEVICE, TAR_BLOCK_DEVICE, TAR_FOLDER, TAR_FIFO };

typedef enum { TAR_GNU, TAR_USTAR, TAR_PAX } tar_format;
typedef enum { TAR_REPLACE, TAR_KEEP_OLD, TAR_SKIP_OLD, TAR_KEEP_NEWER } tar_overwriting;

/* An option that holds only for the names after it. -1 leaves it to the kind of pattern. */
typedef struct {
    signed char has_wildcards, is_anchored;
    bool ignores_case, stops_at_slash, is_shallow;
} tar_matching;

/* An operand, or a pattern to exclude. */
typedef struct {
    const char *text;
    tar_matching matching;
    const char *folder; /* from -C, or NULL */
    size_t exclusions;  /* how many came before it */
    bool was_found;
} tar_name;

typedef struct {
    const char *name; /* NULL if it was not given */
    int64_t id;
} tar_owner;

typedef struct {
    int operation; /* its letter */
    const char *archive, *folder;
    tar_format format;
    tar_overwriting overwriting;
    int verbosity, strip, record_blocks;
    bool compresses, follows_links, keeps_absolute, to_stdout, keeps_modes, touches, ignores_zeros, removes_files;
    bool has_numeric_owners, has_full_times, has_fixed_time, clamps_time, ignores_failed_reads;
    int64_t fixed_time;
    tar_owner owners[2]; /* the user and the group */
    NC_LIST(tar_name) names, exclusions;
} tar_settings;

extern tar_settings nc_tar;
extern int nc_tar_status;

typedef struct {
    char type;
    char *name, *link;
    tar_owner owners[2];
    mode_t mode;
    int64_t size, device[2];
    struct timespec time;
} tar_member;

/* "NAME: Cannot ACTION: why". The run goes on, and fails at its end. */
void nc_tar_cannot(const char *action, const char *name);
_Noreturn void nc_tar_give_up(void);
/* As listings show names. It lasts for one more call. */
const char *nc_tar_quote(const char *name);
/* Goes to a folder from -C, or with NULL back to where tar started. */
void nc_tar_enter(const char *folder);

void nc_tar_open_input(void);
/* Takes up to `most` bytes. At the end it returns none. */
nc_span nc_tar_read(int64_t most);
/* Copies a member's data, or with NULL skips it, and takes its padding. */
void nc_tar_read_data(int64_t size, void (*take)(nc_span bytes, void *context), void *context);
int64_t nc_tar_position(void);
void nc_tar_close_input(void);
/* Starts at `position`, or with -1 empties the archive. */
void nc_tar_open_output(int64_t position);
bool nc_tar_is_output(const struct stat *status);
void nc_tar_write(const char *bytes, size_t len);
void nc_tar_pad(int64_t multiple);
void nc_tar_close_output(void);

/* Returns false at the end. The member's strings last until the next call. */
bool nc_tar_read_header(tar_member *member);
/* Returns false, having said why, if the format cannot hold it. */
bool nc_tar_write_header(const tar_member *member);

bool nc_tar_is_excluded(const char *name, size_t exclusions);
/* Whether the operands ask for a member. If so, it enters the member's folder. */
bool nc_tar_is_chosen(const char *name);
void nc_tar_report_unfound(void);
/* Skips a start that would lead out of the folder, and says so the first time. */
const char *nc_tar_relative(const char *name, bool is_link);
void nc_tar_add_transform(const char *expression);
/* Returns a new string. `role` is 'r' for a member's name, 's' for a symbolic link's target, or 'h' for a hard one's.
 */
char *nc_tar_transform(const char *name, char role);

void nc_tar_show(const tar_member *member, const char *name);
void nc_tar_create(void);
void nc_tar_extract(const tar_member *member);
void nc_tar_finish_extracting(void);
void nc_tar_compare(const tar_member *member);

#endif
