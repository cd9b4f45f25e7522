/* An open workspace, shared by this folder's files and the nacre program. */
#ifndef NC_WORKSPACE_H
#define NC_WORKSPACE_H

#include <sys/types.h>

#include "nacre_host.h"
#include "workspace/filter.h"
#include "workspace/index.h"

#define NC_WORKSPACE_FOLDER "/workspace"

typedef enum { NC_PUBLISH_MANUAL, NC_PUBLISH_SUCCESS, NC_PUBLISH_ALWAYS, NC_PUBLISH_NEVER } nc_publish_when;

typedef struct {
    nc_arena arena;
    nacre_str url, json; /* as they were given */
    nacre_str tenant, revision;
    nc_publish_when publish;
    bool lease, gitignore;
    int64_t lease_ms, keep; /* `keep` is 0 to leave the workspace's own */
    nc_tree_limits limits;
    nc_filter filter;
    nc_hash filter_hash;
} nc_workspace_settings;

/* Dispose of the arena even after a failure. */
nacre_status nc_workspace_settings_read(nc_workspace_settings *out, nacre_str json, nacre_error *err);

struct nacre_workspace {
    nacre_source source; /* of the loaded files */
    atomic_size_t users; /* the caller, and those files */
    pid_t owner;
    nc_workspace_settings settings;
    nc_store *store;
    nc_blob_cache cache;
    nc_progress progress;
    nacre_sandbox *sandbox;

    nc_revision loaded, published;
    nc_revision *base; /* one of those two: what the files were, when last they were in the store */
    nc_hash expected;  /* what must be current for a publish to succeed */
    nc_hash unsettled; /* a publish whose outcome is unknown */
    uint32_t next_number;
    bool is_served;   /* it is one of a server's, whose clients must not fill the store with refused revisions */
    bool is_reusable; /* nc_workspace_advance() may be called */

    /* What the keeper's thread shares. The lock is held during each of this workspace's changes to the index. */
    pthread_mutex_t lock;
    pthread_cond_t wake;
    pthread_t keeper;
    nc_hold hold;
    bool has_keeper, is_leaving;
    bool wants_lease, is_fenced;
    bool has_lost_base; /* it was dropped while the hold had lapsed, so its objects may go */

    /* Under the cache's lock: the first file that could not be fetched since the last commit. */
    nacre_error read_failure;
    atomic_bool has_misread; /* there has been one since it was opened or advanced */
};

/* ---- hold.c ---- */

typedef struct {
    bool must_exist;
    const nc_hash *known; /* for a sandbox that has its files already: their revision, and then the expected one */
} nc_opening;

/* Reads the settings and opens the store, but touches nothing in it. Close it even after a failure. */
nacre_status nc_workspace_new(nacre_workspace **out, nacre_str url, nacre_str settings, nacre_error *err);
/* Another such handle, for that revision. */
nacre_status nc_workspace_reader(nacre_workspace **out, const nacre_workspace *like, nacre_str revision,
                                 nacre_error *err);
/* Another such handle, for a tenant of a server. `whole` must outlast it. */
nacre_status nc_workspace_part(nacre_workspace **out, const nacre_workspace *whole, nacre_str tenant, nacre_error *err);
/* For one that no file is read from any more: moves on to the revision that the settings name now. Gives NACRE_ESTALE
 * if that needs a new handle. */
nacre_status nc_workspace_advance(nacre_workspace *self, nacre_error *err);
/* Fails if the store has files, and no index. */
nacre_status nc_workspace_check_place(nc_store *store, nacre_error *err);
/* Takes a hold, and the lease if the settings say so, and reads the revision. */
nacre_status nc_workspace_enter(nacre_workspace *self, nc_opening opening, nacre_error *err);
/* Renews the hold, or takes a new one if it has lapsed. */
nacre_status nc_workspace_renew(nacre_workspace *self, nacre_error *err);
/* Sets the times of a hold that is about to be written. */
void nc_workspace_extend(nacre_workspace *self, nc_index *index, nc_hold *hold);
void nc_workspace_release(nacre_workspace *self);

/* ---- attach.c ---- */

/* Fails if its /workspace has files, or is a mount. */
nacre_status nc_workspace_check_vacant(nacre_sandbox *sandbox, nacre_error *err);
/* The rest of nacre_workspace_open(), for a new handle. */
nacre_status nc_workspace_attach(nacre_workspace *self, nacre_sandbox *sandbox, nacre_error *err);
/* Before the loaded revision's files go into the sandbox: checks its mounts, and gives it the marks. */
nacre_status nc_workspace_prepare(nacre_workspace *self, nacre_error *err);
nacre_entry nc_workspace_entry(nacre_workspace *self, const nc_record *record);
/* Adds the sandbox's entries to an empty tree. */
nacre_status nc_workspace_scan(nc_revision *out, nacre_workspace *self, nacre_error *err);

/* ---- draft.c ---- */

/* See nc_checkout(). */
nacre_status nc_draft_apply(bool *is_lost, nacre_workspace *self, nacre_str draft, nacre_error *err);

/* ---- publish.c ---- */

typedef struct {
    nc_revision *tree; /* every entry that could be published, in order. It is used up. */
    nacre_status (*read)(nacre_bytes *out, const nc_record *record, void *context, nacre_error *err);
    void *context;
    nacre_str marks, name;
    bool is_forced; /* even if the base has just the same */
} nc_offer;

/* Filters the tree, adds what the filter hid of the base, and makes that current. Gives the revision's id, which is
 * also set for one that is refused and kept. */
nacre_status nc_workspace_publish(nc_hash *out, nacre_workspace *self, const nc_offer *offer, nacre_error *err);
/* Enters the workspace, and publishes the revision that the settings name as a new one. */
nacre_status nc_workspace_restore(nc_hash *out, nacre_workspace *self, nacre_str name, nacre_error *err);

/* ---- sweep.c ---- */

/* Deletes the objects that no listed revision and no writer needs, and counts them. */
nacre_status nc_workspace_sweep(int64_t *deleted, nc_store *store, const nc_progress *progress, nacre_error *err);
/* First takes away the name `drop`, unless that is empty, and applies the settings' `keep`. */
nacre_status nc_workspace_collect(int64_t *deleted, nacre_workspace *self, nacre_str drop, nacre_error *err);

/* ---- import.c, export.c ---- */

nacre_status nc_workspace_import(nc_hash *out, nacre_workspace *self, const char *folder, nacre_str name,
                                 nacre_error *err);
/* `folder` must be missing or empty. It appears whole or not at all. */
nacre_status nc_workspace_export(nacre_workspace *self, const char *folder, nacre_error *err);

#endif
