/* All that touches the host's files. Each call starts at a mount's descriptor and follows no link; the names that it
 * passes are single entries, never "..". */
#ifndef NC_FS_HOST_H
#define NC_FS_HOST_H

#include <sys/stat.h>

#include "kernel/fs/fs.h"

enum { NC_STEPS_PER_HOST_CALL = 512 };

/* Whatever asks the host, or changes it, is made inside one of these, so that a replay does neither. Each `call` gives
 * minus an error, or else: 0; a size up to `most`; 0, having filled in `facts`. */
#define NC_ON_HOST(fs, call) NC_DOOR(nc_fs_door(fs), 0, call)
#define NC_HOST_SIZE(fs, most, call) NC_DOOR(nc_fs_door(fs), (int64_t)(most), call)
#define NC_HOST_FACTS(fs, facts, call) nc_host_pass_facts(fs, facts, NC_ON_HOST(fs, call))
int64_t nc_host_pass_facts(const nc_fs *fs, nc_stat *facts, int64_t problem);

/* host.c: finding and reading. */
extern const nc_source nc_host_source;
/* Minus our number for errno. */
int64_t nc_host_error(void);
nc_origin *nc_origin_new(nc_fs *fs, nc_mount *mount, nc_origin *parent, const char *name);
void nc_origin_release(nc_fs *fs, nc_origin *origin); /* Accepts NULL. */
size_t nc_origin_depth(const nc_origin *origin);
/* Returns a descriptor that stays open for the operation, or until two other directories have been asked for. */
int64_t nc_host_directory(nc_fs *fs, nc_origin *origin);
/* Returns an O_PATH descriptor for the caller to close. */
int64_t nc_host_pin(struct stat *out, nc_fs *fs, nc_origin *origin);
/* Opens a regular file, and nothing else. */
int64_t nc_host_open_regular(nc_fs *fs, nc_origin *origin, int flags);
void nc_host_let_go(nc_fs *fs);
nc_stat nc_host_facts(const nc_mount *mount, const struct stat *info);
void nc_host_describe(nc_node *node, const nc_stat *facts);
void nc_host_refresh(nc_fs *fs, nc_node *node);
void nc_host_dispose(nc_fs *fs);

/* host_file.c: open files. `flags` are NC_O_*. */
int64_t nc_host_file_open(nc_host_file **out, nc_fs *fs, nc_node *node, uint32_t flags);
/* The same, but it is opened only when it is used. The node must outlast it. */
int64_t nc_host_file_reserve(nc_host_file **out, nc_fs *fs, nc_node *node, uint32_t flags);
int64_t nc_host_file_create(nc_host_file **out, nc_fs *fs, nc_place *place, uint32_t flags, uint32_t mode);
void nc_host_file_close(nc_fs *fs, nc_host_file *file); /* Accepts NULL. */
int64_t nc_host_file_refresh(nc_fs *fs, nc_host_file *file);
int64_t nc_host_file_read(nc_fs *fs, nc_host_file *file, nc_span out, int64_t offset);
/* These two need a file that has just been refreshed. */
int64_t nc_host_file_write(nc_fs *fs, nc_host_file *file, nacre_str data, int64_t offset);
int64_t nc_host_file_resize(nc_fs *fs, nc_host_file *file, int64_t size);
/* The quotas bound what the host's folders grow by. Removing what was there before earns no credit. */
int64_t nc_host_charge_name(nc_fs *fs, uint32_t type);
void nc_host_refund_name(nc_fs *fs, uint32_t type);
void nc_host_refund_removed(nc_fs *fs, const nc_node *node);

/* host_names.c: changes to an rw mount, which the caller has checked as for any other. */
size_t nc_host_depth(const nc_node *directory);
/* Whether a link in a directory of that depth may lead out of the mount. */
bool nc_host_leads_out(nacre_str target, size_t depth);
int64_t nc_host_mkdir(nc_fs *fs, const nc_place *place, uint32_t mode);
int64_t nc_host_symlink(nc_fs *fs, const nc_place *place, nacre_str target);
int64_t nc_host_link(nc_fs *fs, const nc_place *from, const nc_place *to);
int64_t nc_host_remove(nc_fs *fs, const nc_place *place);
int64_t nc_host_rename(nc_fs *fs, const nc_place *from, const nc_place *to);
int64_t nc_host_chmod(nc_fs *fs, const nc_node *node, uint32_t mode);
int64_t nc_host_utimes(nc_fs *fs, const nc_node *node, int64_t atime, int64_t mtime);

#endif
