/* The providers daytona and modal. Their SDKs are Python, so a module of the Python package stands for the program: it
 * sends the job's folder away, and unpacks the workspace that comes back as `returned`. It reports in files of that
 * folder: `outcome` has the exit code, `timeout`, or `!` and a message; and `remains` names a remote sandbox for as
 * long as there may be one. */
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/json.h"
#include "exec/folder.h"
#include "exec/job.h"

enum { DELETION_MS = 30000, LONGEST_REPORT = 4096, OWNER_READS = 0400 };

static nacre_status put_settings(nc_exec_job *job, nacre_error *err) {
    const nc_exec_settings *settings = job->settings;
    const struct {
        const char *key;
        int64_t value;
    } numbers[] = {{"timeout_ms", settings->timeout_ms},      {"output_bytes", settings->output_bytes},
                   {"memory_mb", settings->memory_mb},        {"cpus", settings->cpus},
                   {"files_bytes", job->request->most.bytes}, {"file_count", job->request->most.count}};
    nc_buf json = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_addf(&json, "{\"version\":1,\"network\":%s,\"image\":", settings->network ? "true" : "false");
    nc_json_write_string(&json, nacre_cstr(settings->image));
    for (size_t i = 0; i < NC_COUNT(numbers); i++)
        nc_buf_addf(&json, ",\"%s\":%" PRId64, numbers[i].key, numbers[i].value);
    nc_buf_addc(&json, '}');
    nacre_status status = json.status == NACRE_OK
                              ? nc_exec_folder_put(job->folder, "settings", nc_buf_str(&json), OWNER_READS, err)
                              : nc_out_of_memory(err);
    nc_buf_dispose(&json);
    return status;
}

static nacre_status prepare(nc_exec_job *job, nacre_error *err) {
    const nc_exec_provider *provider = job->settings->provider;
    const char *own = provider == &nc_exec_modal ? "MODAL_" : "DAYTONA_";
    nc_exec_inherit(job, (const char *const[]){own, "PYTHONPATH=", "SSL_CERT_",
                                               "HTTPS_PROXY=", "https_proxy=", "NO_PROXY=", "no_proxy=", NULL});
    nacre_status status = nc_exec_add_program(job, err);
    NC_EXEC_ADD(&job->argv, "-P", "-m", "nacre._remote", provider->name);
    return status == NACRE_OK ? put_settings(job, err) : status;
}

static void stop(nc_exec_job *job) {
    if (!job->has_exited && kill(job->pid, SIGTERM) == 0) nc_exec_await(job, DELETION_MS);
}

static nacre_status adopt(nc_exec_job *job, const char *exit_code, nacre_error *err) {
    job->result->exit_code = (uint8_t)strtol(exit_code, NULL, 10);
    close(job->workspace);
    job->workspace = openat(job->folder, "returned", O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return job->workspace >= 0 ? NACRE_OK : nc_fail(err, NACRE_ESYSTEM, "the workspace did not come back");
}

static nacre_status conclude(nc_exec_job *job, nacre_error *err) {
    nc_buf outcome = nc_buf_make(NULL, LONGEST_REPORT);
    nacre_status status = NACRE_OK;
    job->has_started = nc_exec_read(&outcome, job, "outcome");
    if (job->has_started && outcome.ptr[0] == '!')
        status = nc_fail(err, NACRE_ESYSTEM, "%s", outcome.ptr + 1);
    else if (nc_str_is(nc_buf_str(&outcome), "timeout"))
        status = nc_exec_fail_timeout(job, err);
    else if (job->has_started)
        status = adopt(job, outcome.ptr, err);
    nc_buf_dispose(&outcome);
    return status;
}

static nacre_status clean_up(nc_exec_job *job, nacre_error *err) {
    nc_buf remains = nc_buf_make(NULL, LONGEST_REPORT);
    nacre_status status =
        nc_exec_read(&remains, job, "remains") ? nc_fail(err, NACRE_ESYSTEM, "%s", remains.ptr) : NACRE_OK;
    nc_buf_dispose(&remains);
    return status;
}

enum { ABILITIES = NC_EXEC_ISOLATES | NC_EXEC_HAS_IMAGE };
const nc_exec_provider nc_exec_daytona = {"daytona", "python3", ABILITIES, prepare, NULL, stop, clean_up, conclude};
const nc_exec_provider nc_exec_modal = {"modal", "python3", ABILITIES, prepare, NULL, stop, clean_up, conclude};
