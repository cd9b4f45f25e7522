/* System calls as their handlers see them: every argument has been checked against its kind in the table. */
#ifndef NC_KERNEL_SYSCALL_H
#define NC_KERNEL_SYSCALL_H

#include "kernel/kernel.h"

typedef union {
    int64_t number;
    nc_descriptor *descriptor; /* an open one */
    nacre_str text;            /* in the guest's memory, which cannot change during the call; or a path's copy */
    nc_span out;               /* in the guest's memory, at any alignment; may overlap another argument */
} nc_arg;

typedef int64_t nc_syscall_fn(nc_kernel *kernel, nc_process *process, const nc_arg *arg);

/* Copies as much of `data` as fits, and returns its whole size. */
int64_t nc_syscall_give(nc_kernel *kernel, nc_span out, nacre_str data);

/* sys_run.c */
nc_syscall_fn nc_sys_startup, nc_sys_asset, nc_sys_report, nc_sys_clock, nc_sys_random, nc_sys_poll;
nc_syscall_fn nc_sys_tool_call, nc_sys_tool_reply, nc_sys_tool_query;
/* sys_descriptor.c */
nc_syscall_fn nc_sys_read, nc_sys_write, nc_sys_seek, nc_sys_close, nc_sys_dup, nc_sys_fd_flags, nc_sys_pipe;
nc_syscall_fn nc_sys_fstat, nc_sys_truncate, nc_sys_readdir;
/* sys_path.c */
nc_syscall_fn nc_sys_open, nc_sys_stat, nc_sys_mkdir, nc_sys_remove, nc_sys_rename, nc_sys_link, nc_sys_symlink;
nc_syscall_fn nc_sys_readlink, nc_sys_realpath, nc_sys_chmod, nc_sys_utimes, nc_sys_chdir, nc_sys_umask;
nc_syscall_fn nc_sys_mkfifo;
/* sys_lock.c */
nc_syscall_fn nc_sys_lock;
/* sys_process.c */
nc_syscall_fn nc_sys_exit, nc_sys_spawn, nc_sys_exec, nc_sys_fork, nc_sys_wait, nc_sys_kill, nc_sys_getpid;
nc_syscall_fn nc_sys_signal, nc_sys_take_signals;

#endif
