/* One run of a program, as providers see it.
 *
 * Each has a private folder on the host, with `workspace`, `stdin` and `start`. The last is a shell script in which the
 * environment and the arguments are quoted words. So they appear on no command line of the host's, and no variable
 * reaches a provider's own programs. A provider confines `sh start`, in the workspace. */
#ifndef NC_EXEC_JOB_H
#define NC_EXEC_JOB_H

#include "exec/exec.h"
#include "tools/program.h"

/* `start` writes this to standard error first. What comes before it is the provider's own. */
#define NC_EXEC_STARTED "nacre: the program starts\n"
#define NC_EXEC_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

typedef struct {
    const char **items; /* ends with NULL */
    size_t count, capacity;
    bool lacks_memory;
} nc_exec_words;

typedef struct {
    const nc_exec_settings *settings;
    const nc_exec_request *request;
    nc_exec_result *result;
    nc_arena arena;
    const char *path, *name; /* of its folder; no other job has the name */
    int folder, workspace;
    uid_t owner;             /* of the workspace */
    nc_exec_words argv, env; /* of the provider's program */
    pid_t pid;
    bool has_started, has_exited;
} nc_exec_job;

typedef enum {
    NC_EXEC_ISOLATES = 1, /* it can take the network away, and bound memory */
    NC_EXEC_ON_HOST = 2,  /* it works in the job's folder, which it can make read-only, and can bound processes */
    NC_EXEC_HAS_IMAGE = 4,
    NC_EXEC_HAS_PATHS = 8,
    NC_EXEC_HAS_USER = 16
} nc_exec_ability;

struct nc_exec_provider {
    const char *name, *program;
    unsigned abilities;
    /* Fills in `argv` and `env`, and may set `owner`. */
    nacre_status (*prepare)(nc_exec_job *job, nacre_error *err);
    /* The rest may be NULL. Now and then, while it runs: fails if it has passed a limit. */
    nacre_status (*check)(nc_exec_job *job, nacre_error *err);
    /* Before its process group is killed. */
    void (*stop)(nc_exec_job *job);
    /* After that, whatever happened: leaves nothing running. */
    nacre_status (*clean_up)(nc_exec_job *job, nacre_error *err);
    /* For one whose program only stands for the real one: gives the true outcome. It keeps the time itself. */
    nacre_status (*conclude)(nc_exec_job *job, nacre_error *err);
};

/* words.c */
void nc_exec_add(nc_exec_words *words, const char *word); /* NULL counts as a lack of memory */
void nc_exec_add_all(nc_exec_words *words, const char *const *list);
#define NC_EXEC_ADD(words, ...) nc_exec_add_all(words, (const char *const[]){__VA_ARGS__, NULL})
/* The text lasts as long as the job. Without memory it is empty, and the job does not start. */
const char *nc_exec_format(nc_exec_job *job, const char *format, ...) NC_PRINTF(2);
/* Gives the provider's program PATH, HOME and the like, and this process's variables that have one of the prefixes. */
void nc_exec_inherit(nc_exec_job *job, const char *const *prefixes);
/* The first finds the provider's program, and the second adds it. */
nacre_status nc_exec_find_program(char path[PATH_MAX], const nc_exec_settings *settings, nacre_error *err);
nacre_status nc_exec_add_program(nc_exec_job *job, nacre_error *err);

/* watch.c. Runs `argv` until it ends or must be stopped, and sets the result's exit code and output. */
nacre_status nc_exec_watch(nc_exec_job *job, nacre_error *err);
/* Waits for the job's process, but leaves it unreaped. Returns false if it outlasts the time. */
bool nc_exec_await(nc_exec_job *job, int64_t timeout_ms);
/* The end of what was written to standard error, for a message. */
nacre_str nc_exec_complaint(const nc_buf *said);
nacre_status nc_exec_fail_timeout(const nc_exec_job *job, nacre_error *err);

/* job.c. Appends a file of the job's folder. Returns false if there is none. */
bool nc_exec_read(nc_buf *out, const nc_exec_job *job, const char *name);
/* The user who stands in for root. */
enum { NC_EXEC_NOBODY = 65534 };

#endif
