/* The steps of a run, which are the same on every provider. */
#include "exec/job.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "exec/folder.h"
#include "tools/read.h"

enum { READABLE = 0444, OPEN_FOLDER = 0755 };

nc_exec_settings nc_exec_defaults(void) {
    return (nc_exec_settings){&nc_exec_bubblewrap, .timeout_ms = 60000, .output_bytes = 1 << 20,
                              .memory_mb = 1024,   .processes = 256,    .cpus = 1};
}

bool nc_exec_is_variable(nacre_str name) {
    for (size_t i = 0; i < name.len; i++) {
        char letter = (char)(name.ptr[i] | ' ');
        bool is_digit = name.ptr[i] >= '0' && name.ptr[i] <= '9';
        if (!(letter >= 'a' && letter <= 'z') && name.ptr[i] != '_' && !(i && is_digit)) return false;
    }
    return name.len > 0;
}

bool nc_exec_read(nc_buf *out, const nc_exec_job *job, const char *name) {
    int fd = openat(job->folder, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    bool is_read = fd >= 0 && nc_read_all(out, fd, name, NULL) == NACRE_OK;
    if (fd >= 0) close(fd);
    return is_read && out->len;
}

static void add_quoted(nc_buf *script, const char *word) {
    nc_buf_addc(script, '\'');
    for (; *word; word++) {
        if (*word == '\'') nc_buf_adds(script, "'\\'");
        nc_buf_addc(script, *word);
    }
    nc_buf_addc(script, '\'');
}

static void add_words(nc_buf *script, const char *command, const char *const *words) {
    if (!words || !*words) return;
    nc_buf_adds(script, command);
    for (; *words; words++) {
        nc_buf_addc(script, ' ');
        add_quoted(script, *words);
    }
    nc_buf_addc(script, '\n');
}

static nacre_status put_script(nc_exec_job *job, nacre_error *err) {
    const nc_exec_request *request = job->request;
    nc_buf script = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_adds(&script, "set -e\ncd ./");
    add_quoted(&script, request->cwd ? request->cwd : "");
    nc_buf_adds(&script, "\nunset OLDPWD\numask 022\nprintf %s '" NC_EXEC_STARTED "' >&2\n");
    add_words(&script, "export", job->settings->env);
    add_words(&script, "export", request->env);
    add_words(&script, "exec", request->argv);
    nacre_status status = script.status == NACRE_OK
                              ? nc_exec_folder_put(job->folder, "start", nc_buf_str(&script), READABLE, err)
                              : nc_out_of_memory(err);
    nc_buf_dispose(&script);
    return status;
}

static nacre_status make_folder(nc_exec_job *job, nacre_error *err) {
    const char *parent = getenv("TMPDIR");
    if (!parent || parent[0] != '/') parent = "/tmp";
    uint64_t id;
    if (getrandom(&id, sizeof id, 0) != sizeof id) return nc_fail(err, NACRE_ESYSTEM, "no random bytes are to be had");
    job->name = nc_exec_format(job, "nacre-exec-%016" PRIx64, id);
    const char *path = nc_exec_format(job, "%s/%s", parent, job->name);
    if (job->argv.lacks_memory) return nc_out_of_memory(err);
    if (mkdir(path, S_IRWXU) == 0) job->path = path;
    if (job->path && (job->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) >= 0 &&
        mkdirat(job->folder, "workspace", OPEN_FOLDER) == 0 &&
        (job->workspace = openat(job->folder, "workspace", O_RDONLY | O_DIRECTORY | O_CLOEXEC)) >= 0)
        return NACRE_OK;
    return nc_fail(err, NACRE_ESYSTEM, "cannot make a folder in %s: %s", parent, strerror(errno));
}

static nacre_status set_up(nc_exec_job *job, nacre_error *err) {
    nacre_status status = make_folder(job, err);
    if (status == NACRE_OK) status = job->settings->provider->prepare(job, err);
    if (status == NACRE_OK) status = put_script(job, err);
    if (status == NACRE_OK) status = nc_exec_folder_put(job->folder, "stdin", job->request->input, READABLE, err);
    return status == NACRE_OK ? nc_exec_folder_fill(job->workspace, job->request->files, job->owner, err) : status;
}

static nacre_status check_request(const nc_exec_settings *settings, const nc_exec_request *request, nacre_error *err) {
    const unsigned confines = NC_EXEC_ISOLATES | NC_EXEC_ON_HOST, abilities = settings->provider->abilities;
    if (settings->read_only && (abilities & confines) != confines)
        return nc_fail(err, NACRE_ECONFIG, "the workspace is read-only, which the provider %s cannot enforce",
                       settings->provider->name);
    if (!settings->network && !(abilities & NC_EXEC_ISOLATES))
        return nc_fail(err, NACRE_ECONFIG, "the provider %s cannot take the network away", settings->provider->name);
    if (request->argv[0][0] == '\0' || request->argv[0][0] == '-')
        return nc_fail(err, NACRE_EINVAL, "a program's name cannot be empty or begin with \"-\"");
    const nc_exec_entry *cwd = request->cwd ? nc_exec_tree_find(request->files, nacre_cstr(request->cwd)) : NULL;
    if (request->cwd && (!cwd || cwd->kind != NACRE_ENTRY_FOLDER))
        return nc_fail(err, NACRE_EINVAL, "cwd must be a folder in /workspace, with no link or \"..\" on the way");
    return NACRE_OK;
}

/* Neither failure may hide the other. */
static nacre_status add_failure(nacre_status status, nacre_status clean_up, const nacre_error *problem,
                                nacre_error *err) {
    if (clean_up == NACRE_OK) return status;
    nacre_error first = status == NACRE_OK ? (nacre_error){"the program ran"} : *err;
    return nc_fail(err, clean_up, "%.250s; and then the clean-up failed: %s", first.message, problem->message);
}

static nacre_status run(nc_exec_job *job, nacre_error *err) {
    const nc_exec_provider *provider = job->settings->provider;
    nacre_error problem;
    nacre_status status = nc_exec_watch(job, err);
    if (status == NACRE_OK && provider->conclude) status = provider->conclude(job, err);
    if (status == NACRE_OK && !job->has_started) {
        nacre_str complaint = nc_exec_complaint(&job->result->output[1]);
        status = nc_fail(err, NACRE_ESYSTEM, "the provider %s could not start the program (status %d): %.*s",
                         provider->name, job->result->exit_code, (int)complaint.len, complaint.ptr);
    }
    if (!job->has_started) nc_buf_truncate(&job->result->output[1], 0);
    if (job->pid > 0 && provider->clean_up)
        status = add_failure(status, provider->clean_up(job, &problem), &problem, err);
    if (status != NACRE_OK || job->settings->read_only) return status;
    return nc_exec_folder_compare(&job->result->changes, job->workspace, job->request->files, job->request->most, err);
}

nacre_status nc_exec_run(nc_exec_result *out, const nc_exec_settings *settings, const nc_exec_request *request,
                         nacre_error *err) {
    *out = (nc_exec_result){.output = {nc_buf_make(NULL, SIZE_MAX), nc_buf_make(NULL, SIZE_MAX)}};
    nc_exec_job job = {settings, request, out, .folder = -1, .workspace = -1, .owner = NC_EXEC_SAME_OWNER};
    nacre_error why, problem;
    nacre_status status = check_request(settings, request, &why);
    if (status == NACRE_OK) status = set_up(&job, &why);
    if (status == NACRE_OK) status = run(&job, &why);
    if (job.workspace >= 0) close(job.workspace);
    if (job.folder >= 0) close(job.folder);
    if (job.path) status = add_failure(status, nc_exec_folder_remove(job.path, &problem), &problem, &why);
    nc_free(NULL, (void *)job.argv.items);
    nc_free(NULL, (void *)job.env.items);
    nc_arena_dispose(&job.arena);
    return status == NACRE_OK ? status : nc_fail(err, status, "%s", why.message);
}

void nc_exec_result_dispose(nc_exec_result *result) {
    nc_buf_dispose(&result->output[0]);
    nc_buf_dispose(&result->output[1]);
    nc_exec_tree_dispose(&result->changes);
}
