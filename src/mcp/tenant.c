#include "mcp/tenant.h"

#include <assert.h>

nc_mcp_tenant *nc_mcp_tenant_new(const nc_mcp_tenant_options *options) {
    nc_mcp_tenant *tenant = nc_alloc(NULL, sizeof *tenant);
    if (!tenant) return NULL;
    tenant->options = *options;
    pthread_mutex_init(&tenant->lock, NULL);
    return tenant;
}

nacre_status nc_mcp_new_sandbox(nacre_sandbox **out, const nc_mcp_request *request, nacre_error *err) {
    const nc_mcp_channel *channel = &request->channel;
    const nc_mcp_tenant_options *options = &channel->tenant->options;
    return options->new_sandbox(out, channel->scope_user ? channel->scope_user : options->user, err);
}

static uint64_t hash_of(const nc_mcp_session *session) {
    return nc_mcp_hash(nacre_cstr(session->name)) * 31 + nc_mcp_hash(nc_mcp_scope_text(&session->scope));
}

static bool is_in_scope(const nc_mcp_session *session, nacre_str scope) {
    return nc_str_eq(nc_mcp_scope_text(&session->scope), scope);
}

static void set_weight(nc_mcp_session *session, int64_t weight) {
    if (weight == session->weight) return;
    session->tenant->weight += weight - session->weight;
    session->tenant->options.memory->used += weight - session->weight;
    session->weight = weight;
}

void nc_mcp_session_empty(nc_mcp_session *session) {
    nacre_sandbox_free(session->sandbox);
    session->sandbox = NULL;
    nc_buf_dispose(&session->draft);
    memset(session->outputs, 0, sizeof session->outputs);
    set_weight(session, 0);
}

static void free_sessions(nc_mcp_session *session) {
    for (nc_mcp_session *next; session; session = next) {
        next = session->next;
        nc_mcp_session_empty(session);
        nc_free(NULL, session);
    }
}

static bool is_idle(const nc_mcp_session *session) { return !session->queue && !session->suspended; }

/* Moves it to a list of those to free once the lock is let go. */
static void retire(nc_mcp_tenant *tenant, nc_mcp_session **link, nc_mcp_session **retired) {
    nc_mcp_session *session = *link;
    *link = session->next;
    session->next = *retired;
    *retired = session;
    tenant->session_count--;
    tenant->ended_names[tenant->ended_count++ % NC_MCP_ENDED_NAMES] = hash_of(session);
}

static bool retire_oldest(nc_mcp_tenant *tenant, nc_mcp_session **retired) {
    nc_mcp_session **oldest = NULL;
    for (nc_mcp_session **link = &tenant->sessions; *link; link = &(*link)->next)
        if (is_idle(*link) && (!oldest || (*link)->idle_since < (*oldest)->idle_since)) oldest = link;
    if (oldest) retire(tenant, oldest, retired);
    return oldest != NULL;
}

static bool is_overweight(const nc_mcp_tenant *tenant) {
    const nc_mcp_memory *memory = tenant->options.memory;
    return tenant->weight > memory->most_of_a_tenant || memory->used > memory->most;
}

static int64_t most_alone(const nc_mcp_memory *memory) { return NC_MIN(memory->most_of_a_tenant, memory->most); }

bool nc_mcp_session_is_too_large(const nc_mcp_session *session) {
    const nc_mcp_memory *memory = session->tenant->options.memory;
    return memory && memory->weigh(session->sandbox) > most_alone(memory);
}

bool nc_mcp_session_weigh(nc_mcp_session *session, size_t more) {
    nc_mcp_tenant *tenant = session->tenant;
    if (!tenant->options.memory) return true;
    int64_t before = session->weight;
    set_weight(session, tenant->options.memory->weigh(session->sandbox) + (int64_t)more);
    while (session->weight > before && is_overweight(tenant)) {
        nc_mcp_session *retired = NULL;
        pthread_mutex_lock(&tenant->lock);
        /* Ending others would be for nothing if it is too large alone. */
        if (session->weight <= most_alone(tenant->options.memory)) retire_oldest(tenant, &retired);
        pthread_mutex_unlock(&tenant->lock);
        if (!retired) return false;
        free_sessions(retired);
    }
    return true;
}

static nacre_status open_session(nc_mcp_session **out, nc_mcp_tenant *tenant, nacre_str scope, nacre_str name,
                                 nc_mcp_session **retired, nacre_error *err) {
    assert(scope.len <= NC_MCP_SCOPE_MAX);
    for (*out = name.len ? tenant->sessions : NULL; *out; *out = (*out)->next)
        if (nc_str_is(name, (*out)->name) && is_in_scope(*out, scope)) return NACRE_OK;
    if (name.len && tenant->session_count >= tenant->options.max_sessions && !retire_oldest(tenant, retired))
        return nc_fail(err, NACRE_ELIMIT, "all %zu sessions are busy; try again soon", tenant->session_count);
    nc_mcp_session *session = *out = nc_alloc(NULL, sizeof *session);
    if (!session) return nc_out_of_memory(err);
    session->tenant = tenant;
    if (scope.len) memcpy(session->scope.bytes, scope.ptr, session->scope.len = scope.len);
    if (!name.len) return NACRE_OK;
    memcpy(session->name, name.ptr, name.len);
    uint64_t hash = hash_of(session);
    for (size_t i = 0; i < NC_MCP_ENDED_NAMES; i++)
        if (tenant->ended_names[i] == hash) session->notice = NC_MCP_EXPIRED_NOTICE;
    session->next = tenant->sessions;
    tenant->sessions = session;
    tenant->session_count++;
    return NACRE_OK;
}

/* The run still holds its session, but no token finds it. */
static nc_mcp_run *unlist(nc_mcp_tenant *tenant, const nc_mcp_run *run) {
    nc_mcp_run **link = &tenant->suspended;
    while (*link && *link != run) link = &(*link)->next;
    nc_mcp_run *found = *link;
    if (!found) return NULL;
    *link = found->next;
    found->next = NULL;
    tenant->suspended_count--;
    return found;
}

static void pass_on(nc_mcp_session *session) {
    session->idle_since = nc_now();
    if (session->queue && !session->suspended) nc_mcp_wake(session->queue);
}

static void drop_unlisted(nc_mcp_run *run) {
    for (nc_mcp_run *next; run; run = next) {
        nc_mcp_tenant *tenant = run->tenant;
        nc_mcp_session *session = run->session;
        bool is_named = *session->name;
        next = run->next;
        nc_mcp_run_free(run);
        session->notice = NC_MCP_FORSAKEN_NOTICE;
        pthread_mutex_lock(&tenant->lock);
        session->suspended = NULL;
        pass_on(session);
        pthread_mutex_unlock(&tenant->lock);
        if (!is_named) free_sessions(session);
    }
}

/* A client need never come back with an answer. One that sends the session new code has moved on. */
nacre_status nc_mcp_session_join(nc_mcp_request *request, nacre_str name, nacre_error *err) {
    nc_mcp_tenant *tenant = request->channel.tenant;
    nc_mcp_session *retired = NULL;
    nc_mcp_run *forsaken = NULL;
    pthread_mutex_lock(&tenant->lock);
    nacre_status status = open_session(&request->session, tenant, request->channel.scope, name, &retired, err);
    if (status == NACRE_OK) {
        nc_mcp_request **link = &request->session->queue;
        while (*link) link = &(*link)->next_in_session;
        *link = request;
        if (request->session->suspended) forsaken = unlist(tenant, request->session->suspended);
    }
    pthread_mutex_unlock(&tenant->lock);
    free_sessions(retired);
    drop_unlisted(forsaken);
    return status;
}

bool nc_mcp_session_is_held_by(const nc_mcp_request *request) {
    nc_mcp_tenant *tenant = request->channel.tenant;
    pthread_mutex_lock(&tenant->lock);
    bool is_held = request->session->queue == request && !request->session->suspended;
    pthread_mutex_unlock(&tenant->lock);
    return is_held;
}

static void leave_queue(nc_mcp_request *request) {
    nc_mcp_request **link = &request->session->queue;
    while (*link != request) link = &(*link)->next_in_session;
    *link = request->next_in_session;
    pass_on(request->session);
    request->session = NULL;
}

void nc_mcp_session_leave(nc_mcp_request *request) {
    nc_mcp_session *session = request->session;
    if (!session) return;
    bool is_named = *session->name;
    pthread_mutex_lock(&request->channel.tenant->lock);
    leave_queue(request);
    pthread_mutex_unlock(&request->channel.tenant->lock);
    if (!is_named) free_sessions(session);
}

bool nc_mcp_run_suspend(nc_mcp_request *request) {
    nc_mcp_tenant *tenant = request->channel.tenant;
    nc_mcp_run *run = request->run;
    pthread_mutex_lock(&tenant->lock);
    bool has_room = tenant->suspended_count < tenant->options.max_sessions;
    if (has_room) {
        run->request = NULL;
        run->next = tenant->suspended;
        tenant->suspended = run->session->suspended = run;
        tenant->suspended_count++;
        request->run = NULL;
        leave_queue(request);
    }
    pthread_mutex_unlock(&tenant->lock);
    return has_room;
}

static bool is_token(const nc_mcp_run *run, nacre_str token) {
    if (token.len != NC_MCP_TOKEN_SIZE - 1) return false;
    unsigned difference = 0;
    for (size_t i = 0; i < token.len; i++) difference |= (unsigned char)(run->token[i] ^ token.ptr[i]);
    return difference == 0;
}

bool nc_mcp_run_resume(nc_mcp_request *request, nacre_str token, nacre_str ticket) {
    nc_mcp_tenant *tenant = request->channel.tenant;
    pthread_mutex_lock(&tenant->lock);
    nc_mcp_run *run = tenant->suspended;
    while (run && !is_token(run, token)) run = run->next;
    if (run && is_in_scope(run->session, request->channel.scope) && nc_now() < run->answer_by &&
        nc_str_eq(nc_buf_str(&run->ticket), ticket)) {
        request->run = unlist(tenant, run);
        request->session = run->session;
        request->next_in_session = run->session->queue;
        run->session->queue = run->request = request;
        run->session->suspended = NULL;
    }
    pthread_mutex_unlock(&tenant->lock);
    return request->run != NULL;
}

static void sweep_runs(nc_mcp_tenant *tenant, int64_t now) {
    nc_mcp_run *expired = NULL;
    pthread_mutex_lock(&tenant->lock);
    for (nc_mcp_run *run = tenant->suspended, *next; run; run = next) {
        next = run->next;
        if (run->answer_by > now) continue;
        unlist(tenant, run);
        run->next = expired;
        expired = run;
    }
    pthread_mutex_unlock(&tenant->lock);
    drop_unlisted(expired);
}

static size_t sweep(nc_mcp_tenant *tenant, int64_t now) {
    sweep_runs(tenant, now);
    nc_mcp_session *retired = NULL;
    pthread_mutex_lock(&tenant->lock);
    for (nc_mcp_session **link = &tenant->sessions; *link;) {
        if (is_idle(*link) && nc_add_capped((*link)->idle_since, tenant->options.session_idle_ns) <= now)
            retire(tenant, link, &retired);
        else
            link = &(*link)->next;
    }
    size_t left = tenant->session_count + tenant->suspended_count;
    for (nc_mcp_output **output = tenant->outputs; output < tenant->outputs + NC_MCP_KEPT_OUTPUTS; output++) {
        if (*output && (*output)->expiry <= now) {
            nc_mcp_output_release(*output);
            *output = NULL;
        }
        left += *output != NULL;
    }
    pthread_mutex_unlock(&tenant->lock);
    free_sessions(retired);
    return left;
}

size_t nc_mcp_tenant_sweep(nc_mcp_tenant *tenant) { return sweep(tenant, nc_now()); }

void nc_mcp_tenant_free(nc_mcp_tenant *tenant) {
    if (!tenant) return;
    sweep(tenant, NC_NEVER);
    pthread_mutex_destroy(&tenant->lock);
    nc_free(NULL, tenant);
}
