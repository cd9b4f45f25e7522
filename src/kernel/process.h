/* A guest program with its own memory, descriptors and replies. */
#ifndef NC_KERNEL_PROCESS_H
#define NC_KERNEL_PROCESS_H

#include "base/buf.h"
#include "engine/engine.h"
#include "kernel/file.h"

typedef struct {
    nc_file *file;  /* NULL if closed */
    uint32_t flags; /* NC_O_CLOEXEC and NC_O_NONBLOCK */
} nc_descriptor;

typedef struct nc_reply {
    struct nc_reply *next;
    nc_reply_head head;
    size_t taken;
    char text[];
} nc_reply;

typedef enum {
    NC_PROCESS_READY,
    NC_PROCESS_RETRYING, /* its system call gave NC_NEEDS_HOST */
    NC_PROCESS_BLOCKED,
    NC_PROCESS_ENDED, /* and not yet waited for */
    NC_PROCESS_IDLE   /* a session outside its run */
} nc_process_state;

typedef struct nc_process {
    struct nc_process *next, *parent;
    int32_t pid;
    nc_process_state state;
    const nc_guest *guest;
    nc_vm *vm;
    nc_parked *parked; /* in place of `vm`, while idle */
    nc_buf args, env;
    nc_node *folder; /* the working folder; NULL for /workspace */
    uint32_t umask;
    uint32_t status; /* once ended: signal << 8 | exit code */

    nc_descriptor *descriptors;
    size_t descriptor_count;
    nc_reply *replies, *last_reply;
    uint32_t caught_signals, ignored_signals, pending_signals;
    bool lost_state; /* of a session: a save had its memory, but for another build */
    bool marked;     /* scratch, for walking a tree of processes */

    /* While in a system call. */
    nc_exit *call;
    const char *crashed; /* in place of the call: why, until its standard error can take that */
    uint64_t asked;      /* a digest of the call, if there is a journal */
    uint64_t changes_seen;
    int64_t wake_at;       /* 0 until the call sets a deadline */
    nc_descriptor opening; /* an end of a named pipe, which counts as open while the call waits for the other */
    uint64_t peers_seen;
} nc_process;

/* Makes a process that is in no run yet. It has what `parent`, if any, passes on, but no descriptors and no vm. */
nc_process *nc_process_new(nc_kernel *kernel, nc_process *parent, const nc_guest *guest);
void nc_process_free(nc_kernel *kernel, nc_process *process);
/* Adds it to the run, last in the order of scheduling. */
void nc_process_admit(nc_kernel *kernel, nc_process *process);
nc_process *nc_process_find(nc_kernel *kernel, int64_t pid);
/* Releases all that it holds. It stays in the run until it is reaped. */
void nc_process_end(nc_kernel *kernel, nc_process *process, uint32_t status);
/* Ends a process that trapped or broke the system-call contract, and says so on its standard error.
 * Returns NC_NEEDS_HOST if that has to wait. */
int64_t nc_process_crash(nc_kernel *kernel, nc_process *process, const char *reason);
/* Takes a session whose entry has returned out of the run, with its memory and its open files. */
void nc_process_retire(nc_kernel *kernel, nc_process *process, uint32_t status);
/* Frees the ended processes that nobody will wait for. */
void nc_process_reap(nc_kernel *kernel);
void nc_process_signal(nc_kernel *kernel, nc_process *process, int signal);

/* A reply is made outside the heap, by any thread. Delivery charges it, and frees it if that or the process fails. */
nc_reply *nc_reply_new(nc_tool_code code, nacre_str text);
void nc_reply_deliver(nc_kernel *kernel, int32_t pid, uint32_t tag, nc_reply *reply);
void nc_reply_drop_oldest(nc_kernel *kernel, nc_process *process);

/* descriptors.c. nc_descriptor_get() returns NULL unless `fd` is open. */
nc_descriptor *nc_descriptor_get(const nc_process *process, int64_t fd);
/* These two add a reference to the file, and return the descriptor or minus an error. */
int64_t nc_descriptor_set(nc_kernel *kernel, nc_process *process, int64_t fd, nc_descriptor descriptor);
int64_t nc_descriptor_add(nc_kernel *kernel, nc_process *process, int64_t lowest, nc_descriptor descriptor);
void nc_descriptor_close(nc_kernel *kernel, nc_descriptor *descriptor);

#endif
