/* One client's requests by id. */
#include <inttypes.h>
#include <stdio.h>

#include "mcp/request.h"
#include "workspace/jobs.h"

#define CHANGED "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/tools/list_changed\""

enum { MOST_SUBSCRIPTIONS = 4 };

typedef struct {
    char ids[MOST_SUBSCRIPTIONS][NC_RPC_ID_MAX + 1]; /* empty where there is none */
} subscriptions;

struct nc_mcp_peer {
    pthread_mutex_t lock;
    nc_mcp_request *requests;
    subscriptions listening;
    uint64_t questions;
    bool has_hung_up;
    atomic_bool is_initialized, can_elicit;
};

nc_mcp_peer *nc_mcp_peer_new(void) {
    nc_mcp_peer *peer = nc_alloc(NULL, sizeof *peer);
    if (peer) pthread_mutex_init(&peer->lock, NULL);
    return peer;
}

void nc_mcp_peer_free(nc_mcp_peer *peer) {
    if (peer) pthread_mutex_destroy(&peer->lock);
    nc_free(NULL, peer);
}

void nc_mcp_peer_initialize(nc_mcp_peer *peer, bool can_elicit) {
    peer->can_elicit = can_elicit;
    peer->is_initialized = true;
}

bool nc_mcp_peer_is_initialized(nc_mcp_peer *peer) { return peer->is_initialized; }

bool nc_mcp_peer_can_elicit(nc_mcp_peer *peer) { return peer->can_elicit; }

static nc_mcp_request *find(const nc_mcp_peer *peer, nacre_str id) {
    nc_mcp_request *request = peer->requests;
    while (request && (request->is_cancelled || !nc_str_eq(request->message.id, id))) request = request->next_in_peer;
    return request;
}

bool nc_mcp_peer_add(nc_mcp_peer *peer, nc_mcp_request *request) {
    pthread_mutex_lock(&peer->lock);
    bool is_new = !find(peer, request->message.id);
    if (is_new) {
        request->next_in_peer = peer->requests;
        peer->requests = request;
    }
    pthread_mutex_unlock(&peer->lock);
    return is_new;
}

void nc_mcp_peer_remove(nc_mcp_peer *peer, nc_mcp_request *request) {
    pthread_mutex_lock(&peer->lock);
    nc_mcp_request **link = &peer->requests;
    while (*link && *link != request) link = &(*link)->next_in_peer;
    if (*link) *link = request->next_in_peer;
    pthread_mutex_unlock(&peer->lock);
}

bool nc_mcp_peer_subscribe(nc_mcp_peer *peer, nacre_str id) {
    pthread_mutex_lock(&peer->lock);
    size_t at = 0;
    while (at < MOST_SUBSCRIPTIONS && *peer->listening.ids[at]) at++;
    if (at < MOST_SUBSCRIPTIONS) memcpy(peer->listening.ids[at], id.ptr, id.len + 1);
    pthread_mutex_unlock(&peer->lock);
    return at < MOST_SUBSCRIPTIONS;
}

void nc_mcp_announce(const nc_mcp_channel *channel) {
    nc_mcp_peer *peer = channel->peer;
    pthread_mutex_lock(&peer->lock);
    subscriptions listening = peer->listening;
    pthread_mutex_unlock(&peer->lock);
    if (peer->is_initialized) channel->send(NC_LIT(CHANGED "}"), 0, channel->user);
    for (size_t i = 0; i < MOST_SUBSCRIPTIONS; i++) {
        char text[2 * NC_RPC_ID_MAX];
        snprintf(text, sizeof text, CHANGED ",\"params\":{\"_meta\":{\"" NC_MCP_META "subscriptionId\":%s}}}",
                 listening.ids[i]);
        if (*listening.ids[i]) channel->send(nacre_cstr(text), 0, channel->user);
    }
}

static void answer(nc_mcp_request *request, nc_mcp_answer given) {
    request->question = 0;
    request->answer = given;
    nc_mcp_wake(request);
}

static bool hear_answer(nc_mcp_peer *peer, const nc_rpc_message *message) {
    for (nc_mcp_request *request = peer->requests; request; request = request->next_in_peer) {
        char id[24];
        snprintf(id, sizeof id, "%" PRIu64, request->question);
        if (!request->question || !nc_str_is(message->id, id)) continue;
        answer(request, nc_mcp_read_answer(message->result));
        return true;
    }
    return false;
}

static bool hear_cancellation(nc_mcp_peer *peer, const nc_json *id) {
    nc_buf text = nc_buf_make(NULL, NC_RPC_ID_MAX);
    if (id) nc_json_write(&text, id, NULL);
    nc_mcp_request *request = text.status == NACRE_OK ? find(peer, nc_buf_str(&text)) : NULL;
    if (request) nc_mcp_cancel(request);
    for (size_t i = 0; i < MOST_SUBSCRIPTIONS; i++)
        if (nc_str_is(nc_buf_str(&text), peer->listening.ids[i])) *peer->listening.ids[i] = 0;
    nc_buf_dispose(&text);
    return request || !id;
}

bool nc_mcp_peer_hear(nc_mcp_peer *peer, const nc_rpc_message *message) {
    bool is_settled = true;
    pthread_mutex_lock(&peer->lock);
    if (message->kind == NC_RPC_RESPONSE)
        is_settled = hear_answer(peer, message);
    else if (nc_str_is(message->method, "notifications/cancelled"))
        is_settled = hear_cancellation(peer, nc_json_get(message->params, "requestId"));
    pthread_mutex_unlock(&peer->lock);
    return is_settled;
}

/* Other processes may be asking the same client. JavaScript must be able to hold the number. */
uint64_t nc_mcp_peer_open_question(nc_mcp_peer *peer, nc_mcp_request *request) {
    enum { SPARE_BITS = 12 };
    pthread_mutex_lock(&peer->lock);
    request->answer = NC_MCP_UNANSWERED;
    if (request->channel.peer_name.len) peer->questions = nc_random_number() >> SPARE_BITS;
    uint64_t id = request->question = peer->has_hung_up ? 0 : ++peer->questions;
    pthread_mutex_unlock(&peer->lock);
    return id;
}

void nc_mcp_peer_close_question(nc_mcp_peer *peer, nc_mcp_request *request) {
    pthread_mutex_lock(&peer->lock);
    request->question = 0;
    pthread_mutex_unlock(&peer->lock);
}

void nc_mcp_peer_hang_up(nc_mcp_peer *peer) {
    pthread_mutex_lock(&peer->lock);
    peer->has_hung_up = true;
    for (nc_mcp_request *request = peer->requests; request; request = request->next_in_peer)
        if (request->question) answer(request, NC_MCP_HUNG_UP);
    pthread_mutex_unlock(&peer->lock);
}

void nc_mcp_peer_cancel_all(nc_mcp_peer *peer) {
    pthread_mutex_lock(&peer->lock);
    for (nc_mcp_request *request = peer->requests; request; request = request->next_in_peer) nc_mcp_cancel(request);
    pthread_mutex_unlock(&peer->lock);
}
