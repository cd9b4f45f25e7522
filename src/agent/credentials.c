/* Secrets that a script asked the user for, and the agent's own keys. No script or model ever holds one. */
#include "agent/box.h"
#include "agent/model/model.h"
#include "base/clock.h"
#include "tools/host.h"
#include "tools/secret_store.h"

/* A server of one's own takes any word for a key, and "none" or "test" must not vanish from results. */
enum { SHORTEST_KEY = 8 };

static nacre_status scrub_credential(nacre_sandbox *sandbox, nc_arena *arena, const char *variable, const char *name,
                                     nacre_error *err) {
    nacre_str value;
    nacre_status status = nc_agent_credential(&value, arena, variable, name, err);
    return status == NACRE_OK && value.len >= SHORTEST_KEY ? nacre_sandbox_scrub(sandbox, value, err) : status;
}

static nacre_status read_hosts(nc_secret *out, nc_arena *arena, const nc_json *hosts, nacre_error *err) {
    nc_host_pattern *patterns = nc_must(nc_arena_alloc(arena, hosts ? hosts->array.count + 1 : 1, sizeof *patterns));
    out->hosts = patterns;
    NC_EACH (host, hosts)
        if (host->type != NC_JSON_STRING || !nc_host_pattern_parse(&patterns[out->host_count++], host->text))
            return nc_fail(err, NACRE_EINVAL, "a host is written like api.example.com, with no scheme or path");
    return NACRE_OK;
}

/* The list is replaced and not changed, since a call of an earlier run may still be reading it. A value that the user
 * has changed or removed loses its name and hosts, and is still scrubbed. */
static nacre_status bind_secret(nc_agent *agent, nc_arena *arena, nacre_str name, nacre_str hosts, nacre_error *err) {
    nacre_host *host = agent->host;
    const nc_secret *known = NULL;
    nacre_str value;
    if (nc_secret_for(&known, host, name, NULL, NULL) == NACRE_OK && known->source) return NACRE_OK;
    nacre_status status = nc_agent_credential(&value, arena, NULL, name.ptr, err);
    bool is_stored = value.len >= NC_SECRET_MIN;
    if (status != NACRE_OK || (known ? nc_str_eq(known->value, value) : !is_stored)) return status;
    nc_secret *secrets = nc_must(nc_arena_alloc(&agent->arena, host->secret_count + 1, sizeof *secrets)),
              *added = &secrets[host->secret_count];
    if (host->secret_count) memcpy(secrets, host->secrets, host->secret_count * sizeof *secrets);
    if (known) secrets[known - host->secrets] = (nc_secret){NC_LIT(""), known->value};
    *added = (nc_secret){nc_copy(&agent->arena, name), nc_copy(&agent->arena, value)};
    if ((status = read_hosts(added, &agent->arena, nc_at(nc_parse(arena, hosts), "hosts", NC_JSON_ARRAY), err)))
        return status;
    atomic_thread_fence(memory_order_release);
    host->secrets = secrets;
    atomic_thread_fence(memory_order_release);
    host->secret_count += is_stored;
    return NACRE_OK;
}

nacre_status nc_credentials_protect(nc_agent *agent, nacre_sandbox *sandbox, nacre_error *err) {
    nc_arena arena = {0};
    size_t known = agent->host->secret_count;
    nacre_status status = scrub_credential(sandbox, &arena, "TELEGRAM_BOT_TOKEN", "telegram", err);
    for (const nc_provider *provider = nc_providers; status == NACRE_OK && provider->name; provider++)
        status = scrub_credential(sandbox, &arena, provider->key_variable, provider->name, err);
    for (nc_cell **row = nc_select(&agent->db, &arena, "SELECT secret, hosts FROM bindings");
         status == NACRE_OK && *row; row++)
        status = bind_secret(agent, &arena, (*row)[0].text, (*row)[1].text, err);
    for (; status == NACRE_OK && known < agent->host->secret_count; known++)
        status = nacre_sandbox_scrub(sandbox, agent->host->secrets[known].value, err);
    nc_arena_dispose(&arena);
    return status;
}

/* Or a script could have a secret that the user stored for something else bound to a host of its choosing. */
static nacre_status check_unused(nc_agent *agent, nc_arena *arena, nacre_str name, nacre_error *err) {
    const nc_secret *known;
    nacre_str stored = {0};
    bool is_taken = nc_str_is(name, "telegram") || nc_secret_for(&known, agent->host, name, NULL, NULL) == NACRE_OK;
    for (const nc_provider *provider = nc_providers; provider->name; provider++)
        is_taken |= nc_str_is(name, provider->name);
    nacre_status status = nc_secret_check_name(name, err);
    if (status == NACRE_OK) status = nc_agent_credential(&stored, arena, NULL, name.ptr, err);
    if (status != NACRE_OK || !(is_taken || stored.len)) return status;
    return nc_fail(err, NACRE_EINVAL, "the name \"%s\" is taken; use that secret as it is, or ask under another name",
                   name.ptr);
}

nacre_status nc_credentials_ask(nc_buf *out, nc_box *box, nc_arena *arena, const nc_json *args, nacre_error *err) {
    nc_agent *agent = box->agent;
    nacre_str name = nc_copy(arena, nc_text_at(args, "name"));
    nacre_status status = check_unused(agent, arena, name, err);
    if (status == NACRE_OK) status = read_hosts(&(nc_secret){0}, arena, nc_json_get(args, "hosts"), err);
    int64_t began = nc_now();
    if (status == NACRE_OK && agent->front->on_secret) status = agent->front->on_secret(agent->front, name, err);
    box->deadline = nc_add_capped(box->deadline, nc_now() - began);
    if (status != NACRE_OK) return status;
    nc_change(&agent->db, "REPLACE INTO bindings VALUES (?, ?)", NC_TEXT(name), NC_TEXT(nc_format(arena, "%J", args)));
    box->has_new_secret = true;
    if (agent->front->on_secret)
        nc_write(out, "%S", "It is stored, and can be used from the next run on.");
    else
        nc_write(
            out, "%T",
            nc_format(
                arena,
                "Tell the user to run `nacre secret set %t` on the server, and never to send the value in a message.",
                name));
    return NACRE_OK;
}
