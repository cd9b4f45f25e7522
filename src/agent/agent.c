#include "agent/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/schedule.h"
#include "base/clock.h"
#include "tools/read.h"
#include "tools/secret_store.h"
#include "tools/state.h"

enum { LARGEST_FILE = 16 << 20, STOP_CHECK_MS = 100 };

static nacre_status make_home(nc_agent *agent, nacre_error *err) {
    nc_buf path = nc_new_text();
    int folder = -1;
    nacre_status status = nc_state_path(&path, "files", err);
    nacre_str files = nc_keep(&agent->arena, &path);
    if (status == NACRE_OK) status = nc_state_begin(&folder, files.ptr, err);
    if (folder >= 0) close(folder);
    if (status != NACRE_OK) return status;
    char home[PATH_MAX];
    if ((mkdir(files.ptr, 0700) != 0 && errno != EEXIST) ||
        !realpath(nc_copy(&agent->arena, (nacre_str){files.ptr, files.len - strlen("files")}).ptr, home))
        return nc_fail(err, NACRE_ESYSTEM, "cannot make %s: %s", files.ptr, strerror(errno));
    agent->home = nc_copy(&agent->arena, nacre_cstr(home));
    return NACRE_OK;
}

static nacre_str find_settings(nc_agent *agent) {
    const char *own = getenv("NACRE_HOME"), *configs = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
    if (!(own && *own) && configs && *configs == '/') return nc_format(&agent->arena, "%s/nacre/agent.json", configs);
    if (!(own && *own) && home && *home == '/') return nc_format(&agent->arena, "%s/.config/nacre/agent.json", home);
    return nc_format(&agent->arena, "%t/agent.json", agent->home);
}

/* Its pointer is NULL if there is no such file. */
static nacre_status read_file(nacre_str *out, nc_arena *arena, const char *path, nacre_error *err) {
    *out = (nacre_str){0};
    if (access(path, F_OK) != 0 && errno == ENOENT) return NACRE_OK;
    nc_buf text = nc_buf_make(NULL, LARGEST_FILE);
    nacre_status status = nc_read_file(&text, path, err);
    if (status == NACRE_OK) *out = nc_keep(arena, &text);
    nc_buf_dispose(&text);
    return status;
}

nacre_status nc_agent_read(nacre_str *out, nc_agent *agent, nc_arena *arena, const char *name, nacre_error *err) {
    nacre_status status = read_file(out, arena, nc_format(arena, "%t/%s", agent->home, name).ptr, err);
    if (nc_str_starts(*out, NC_LIT("\xEF\xBB\xBF"))) *out = nc_str_from(*out, 3);
    if (!out->ptr) *out = NC_LIT("");
    return status;
}

nacre_status nc_agent_open(nc_agent *agent, nacre_error *err) {
    nc_arena *arena = &agent->arena;
    nacre_str text = {0};
    agent->locks = -1;
    nacre_status status = make_home(agent, err);
    if (status == NACRE_OK) status = read_file(&text, arena, (agent->settings_path = find_settings(agent)).ptr, err);
    agent->has_settings_file = text.ptr != NULL;
    if (status == NACRE_OK)
        status = nc_settings_load(&agent->settings, arena, agent->settings_path, text.ptr ? text : NC_LIT("{}"), err);
    if (status != NACRE_OK) return status;
    agent->link.proxy = agent->settings.proxy.len ? agent->settings.proxy.ptr : NULL;
    nc_zone_use(agent->settings.zone.ptr);
    const char *locks = nc_format(arena, "%t/agent.lock", agent->home).ptr;
    if ((agent->locks = open(locks, O_RDWR | O_CREAT | O_CLOEXEC, 0600)) < 0)
        return nc_fail(err, NACRE_ESYSTEM, "cannot open %s: %s", locks, strerror(errno));
    return nc_db_open(&agent->db, nc_format(arena, "%t/agent.db", agent->home).ptr, err);
}

void nc_agent_close(nc_agent *agent) {
    nacre_host_free(agent->host);
    nacre_audit_file_close(agent->audit);
    nc_link_dispose(&agent->link);
    nc_db_close(&agent->db);
    if (agent->locks >= 0) close(agent->locks);
    nc_arena_dispose(&agent->arena);
}

bool nc_agent_claim(nc_agent *agent, int64_t session) {
    return fcntl(agent->locks, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK, .l_start = session, .l_len = 1}) == 0;
}

bool nc_agent_has_gateway(const nc_agent *agent) {
    struct flock lock = {.l_type = F_WRLCK, .l_len = 1};
    return fcntl(agent->locks, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

nacre_status nc_agent_credential(nacre_str *out, nc_arena *arena, const char *variable, const char *secret,
                                 nacre_error *err) {
    nc_buf value = nc_new_text();
    nc_buf_adds(&value, variable ? getenv(variable) : NULL);
    nacre_status status = value.len ? NACRE_OK : nc_secret_store_read(&value, nacre_cstr(secret), err);
    *out = nc_copy(arena, nc_trim(nc_buf_str(&value)));
    nc_buf_dispose(&value);
    return status == NACRE_ENOTFOUND ? NACRE_OK : status;
}

int64_t nc_agent_deadline(const nc_agent *agent) {
    return nc_add_capped(nc_now(), nc_scale_capped(agent->settings.turn_ms, NC_MS));
}

bool nc_agent_pause(nc_agent *agent, int64_t ns) {
    for (int64_t until = nc_add_capped(nc_now(), ns), left; !nc_agent_is_stopped(agent);) {
        if ((left = until - nc_now()) <= 0) return true;
        poll(NULL, 0, (int)NC_MIN(left / NC_MS + 1, STOP_CHECK_MS));
    }
    return false;
}

void nc_agent_note(nc_agent *agent, nacre_str line) {
    if (agent->front->on_note) agent->front->on_note(agent->front, line);
}
