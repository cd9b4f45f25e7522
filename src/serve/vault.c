/* Between a request's session and its slot in the roster. */
#include "serve/vault.h"

#include <inttypes.h>
#include <stdio.h>

#include "sandbox/replica.h"
#include "serve/parcel.h"
#include "workspace/jobs.h"

/* How often a client of an older revision is listened for, once its run has lasted that long. */
#define LISTEN_NS (500 * NC_MS)
enum { MESSAGE_MS = 30000, MOST_MESSAGES = 256, LARGEST_OUTPUT = 32 << 20, SPARE_MB = 128 };

#define KEY_OF(...) nc_slot_key_of((nacre_str[]){__VA_ARGS__}, sizeof((nacre_str[]){__VA_ARGS__}) / sizeof(nacre_str))

static nacre_status explain(const nc_mcp_request *request, nacre_status status, const char *outcome, nacre_error *err) {
    if (status == NACRE_OK || status == NACRE_ELOCKED || status == NACRE_ENOTFOUND) return status;
    nc_mcp_blame_store(request->channel.tenant, status, err);
    return nc_fail(err, status, "%s%.400s", outcome, err->message);
}

/* The interpreters, a journal, the files, and their names and the output. */
static size_t largest_parcel(const nacre_sandbox *sandbox) {
    int64_t memory = nacre_sandbox_limit(sandbox, NC_LIT("memory_mb")),
            files = nacre_sandbox_limit(sandbox, NC_LIT("files_mb"));
    int64_t size = nc_scale_capped(nc_add_capped(nc_add_capped(nc_scale_capped(memory, 2), files), SPARE_MB), 1 << 20);
    return (size_t)NC_MIN(size, (int64_t)UINT32_MAX);
}

static nacre_status unpack(nc_mcp_request *request, const nc_parcel *parcel, bool is_suspended, nacre_error *err) {
    nc_mcp_session *session = request->session;
    memcpy(session->outputs, parcel->outputs, sizeof session->outputs);
    session->is_draft_lost = parcel->draft_lost != 0;
    session->draft = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_add(&session->draft, parcel->draft);
    nc_buf_add(&request->run->out, parcel->out);
    nc_buf_add(&request->run->err, parcel->err);
    if (session->draft.status != NACRE_OK) return nc_out_of_memory(err);
    if (!is_suspended && parcel->draft.len == 0) return nc_fail(err, NACRE_EINVAL, "it has no draft");
    return nc_sandbox_load_work(session->sandbox, parcel->save, err);
}

static nacre_status load(nc_mcp_request *request, nc_lodging *lodging, nacre_error *err) {
    nc_store *store = lodging->shelf->store;
    nc_buf data = nc_buf_make(NULL, largest_parcel(request->session->sandbox));
    nc_parcel parcel;
    nacre_status status = nc_parcel_read(&data, store, &lodging->parcel, err);
    if (status == NACRE_OK)
        status = nc_parcel_parse(&parcel, nc_buf_str(&data), store->name, lodging->parcel.text, err);
    if (status == NACRE_OK && *lodging->claim.digits) lodging->value = parcel.notice;
    if (status == NACRE_OK) status = unpack(request, &parcel, *lodging->claim.digits, err);
    nc_buf_dispose(&data);
    return status == NACRE_ENOTFOUND ? NACRE_EINVAL : status;
}

static const char *notice_of(int64_t value) {
    static const char *const notices[] = {
        [NC_WAS_FORSAKEN] = NC_MCP_FORSAKEN_NOTICE "; the session is as it was before that run",
        [NC_WAS_CUT_OFF] = "an earlier run in this session was cut off, and its tool calls may have had their effects; "
                           "the session is as it was before that run",
        [NC_HAD_EXPIRED] = NC_MCP_EXPIRED_NOTICE};
    return value < (int64_t)NC_COUNT(notices) ? notices[value] : NULL;
}

static nacre_status enter(nc_mcp_request *request, nacre_str ticket, nacre_error *err) {
    nc_mcp_session *session = request->session;
    nacre_str scope = request->channel.scope;
    nc_lodging *lodging = request->lodging = nc_alloc(NULL, sizeof *lodging);
    if (!lodging) return nc_out_of_memory(err);
    *lodging = nc_lodging_make(request, *session->name ? NC_SLOT_SESSION : NC_SLOT_RUN);
    lodging->key = KEY_OF(scope, nacre_cstr(*session->name ? session->name : lodging->holder));
    lodging->listen_at = nc_now() + LISTEN_NS;
    if (ticket.len) lodging->claim = KEY_OF(scope, ticket);
    /* The script may write down what the model has read at another replica. */
    bool needs_marks = nc_checkouts_publish(lodging->options->workspaces);
    nacre_status status = nc_budgets_renew(request->channel.scope_user, needs_marks, err);
    if (status == NACRE_OK && (*session->name || ticket.len)) status = nc_lodging_take(lodging, err);
    if (status != NACRE_OK) return explain(request, status, "nothing was run: ", err);
    status = *lodging->parcel.text ? load(request, lodging, err) : NACRE_OK;
    session->notice = notice_of(lodging->value);
    return explain(request, status, "nothing was run, because the session could not be loaded: ", err);
}

static nacre_status claim(nc_mcp_request *request, nacre_error *err) {
    return explain(request, nc_lodging_use_claim(request->lodging, err),
                   "nothing was run, and the run may no longer wait: ", err);
}

static nc_slot_key message_key(const nc_mcp_request *request, nacre_str id, bool is_answer) {
    return KEY_OF(request->channel.scope, request->channel.peer_name, nacre_cstr(is_answer ? "answer" : "cancel"), id);
}

static nacre_status hear(nc_roster *roster, void *context, nacre_error *err) {
    (void)err;
    nc_mcp_request *request = context;
    nc_slot_key key = message_key(request, request->message.id, false);
    if (nc_roster_find(roster, NC_SLOT_MESSAGE, &key)) nc_mcp_cancel(request);
    char question[24];
    (void)snprintf(question, sizeof question, "%" PRIu64, request->run->question);
    key = message_key(request, nacre_cstr(question), true);
    const nc_slot *answer = request->run->approval ? nc_roster_find(roster, NC_SLOT_MESSAGE, &key) : NULL;
    if (!answer || answer->value > NC_MCP_UNREADABLE) return NACRE_OK;
    nc_mcp_peer_close_question(request->channel.peer, request);
    atomic_compare_exchange_strong(&request->answer, &(nc_mcp_answer){NC_MCP_UNANSWERED}, (nc_mcp_answer)answer->value);
    return NACRE_OK;
}

/* A renewal that fails is only tried again later. Whether the session was lost meanwhile, the roster will say. */
static int64_t tend(nc_mcp_request *request) {
    nc_lodging *lodging = request->lodging;
    bool listens = request->channel.peer_name.len > 0;
    if (lodging->is_held && nc_now() >= lodging->renew_at && nc_lodging_renew(lodging, NULL) == NACRE_ENOTFOUND)
        return NC_MCP_DONE;
    if (listens && nc_now() >= lodging->listen_at) {
        nc_roster_update(lodging->shelf->store, hear, request, NULL);
        lodging->listen_at = nc_now() + LISTEN_NS;
    }
    int64_t next = NC_MIN(lodging->is_held ? lodging->renew_at : NC_NEVER, listens ? lodging->listen_at : NC_NEVER);
    return next == NC_NEVER ? next : NC_MAX(next - nc_now(), 0);
}

static nacre_status pack(nc_buf *out, const nc_mcp_request *request, bool is_suspended, nacre_error *err) {
    const nc_mcp_session *session = request->session;
    nacre_bytes save;
    nacre_status status = nc_sandbox_save_work(&save, session->sandbox, err);
    if (status != NACRE_OK) return status == NACRE_ENOTFOUND ? NACRE_ESYSTEM : status;
    nc_parcel parcel = {.draft = is_suspended ? NC_LIT("") : nc_buf_str(&session->draft), .save = {save.ptr, save.len}};
    memcpy(parcel.outputs, session->outputs, sizeof parcel.outputs);
    if (is_suspended) {
        parcel.out = nc_buf_str(&request->run->out);
        parcel.err = nc_buf_str(&request->run->err);
        parcel.notice = ((const nc_lodging *)request->lodging)->value;
        parcel.draft_lost = session->is_draft_lost;
    }
    nc_parcel_format(out, &parcel);
    nacre_bytes_free(&save);
    if (out->status == NACRE_ELIMIT) return nc_fail(err, NACRE_ELIMIT, "it is over %zu MiB", out->ceiling >> 20);
    return out->status == NACRE_OK ? NACRE_OK : nc_out_of_memory(err);
}

static nacre_status keep(nc_mcp_request *request, nacre_str ticket, nacre_error *err) {
    nc_lodging *lodging = request->lodging;
    nc_buf data = nc_buf_make(NULL, largest_parcel(request->session->sandbox));
    nc_waiting_begin();
    nacre_status status = pack(&data, request, ticket.len > 0, err);
    if (status == NACRE_OK && !lodging->is_held && lodging->kind == NC_SLOT_RUN) status = nc_lodging_take(lodging, err);
    if (ticket.len) lodging->claim = KEY_OF(request->channel.scope, ticket);
    if (status == NACRE_OK) status = nc_lodging_fill(lodging, nc_buf_str(&data), err);
    *lodging->claim.digits = 0;
    nc_buf_dispose(&data);
    nc_waiting_end();
    return explain(request, status, "", err);
}

static void leave(nc_mcp_request *request, bool has_run) {
    if (request->lodging) nc_lodging_leave(request->lodging, has_run);
    nc_free(NULL, request->lodging);
    request->lodging = NULL;
}

static nacre_status keep_output(nc_mcp_request *request, uint64_t number, nacre_str text, nacre_error *err) {
    nc_lodging lodging = nc_lodging_make(request, NC_SLOT_OUTPUT);
    lodging.key = KEY_OF(request->channel.scope);
    lodging.value = (int64_t)number;
    nc_waiting_begin();
    nacre_status status = nc_lodging_take(&lodging, err);
    if (status == NACRE_OK) status = nc_lodging_fill(&lodging, text, err);
    nc_lodging_leave(&lodging, false);
    nc_waiting_end();
    if (status == NACRE_ENOTFOUND) return nc_fail(err, status, "newer outputs have taken its place");
    return explain(request, status, "", err);
}

static nacre_status place_outputs(nc_roster *roster, void *context, nacre_error *err) {
    const nc_mcp_request *request = context;
    nc_store *store = ((nc_lodging *)request->lodging)->shelf->store;
    nc_slot_key key = KEY_OF(request->channel.scope);
    for (size_t i = roster->count, placed = 0; i-- > 0 && placed < NC_MCP_KEPT_OUTPUTS;) {
        const nc_slot *slot = &roster->slots[i];
        if (slot->kind != NC_SLOT_OUTPUT || strcmp(slot->key.digits, key.digits) != 0 || !*slot->saved.text) continue;
        nc_buf text = nc_buf_make(NULL, LARGEST_OUTPUT);
        if (nc_parcel_read(&text, store, &slot->saved, err) == NACRE_OK)
            nc_mcp_output_place(request->session->sandbox, (uint64_t)slot->value, nc_buf_str(&text));
        nc_buf_dispose(&text);
        placed++;
    }
    return NACRE_OK;
}

static void restore_outputs(nc_mcp_request *request) {
    nc_roster_update(((nc_lodging *)request->lodging)->shelf->store, place_outputs, request, NULL);
}

/* The first word stands, as it does within one process. */
static nacre_status post(nc_roster *roster, void *context, nacre_error *err) {
    const nc_lodging *message = context;
    if (nc_roster_find(roster, NC_SLOT_MESSAGE, &message->key)) return NACRE_OK;
    nc_slot *slot = nc_roster_add(roster, NC_SLOT_MESSAGE, &message->key);
    if (!slot) return nc_out_of_memory(err);
    slot->value = message->value;
    slot->until_ms = roster->version.seen_ms + MESSAGE_MS;
    nc_roster_trim(roster, NC_SLOT_MESSAGE, MOST_MESSAGES);
    roster->is_changed = true;
    return NACRE_OK;
}

static nacre_status relay(nc_mcp_request *request, nacre_str id, nc_mcp_answer answer, nacre_error *err) {
    nc_lodging message = nc_lodging_make(request, NC_SLOT_MESSAGE);
    message.key = message_key(request, id, answer != NC_MCP_UNANSWERED);
    message.value = answer;
    nc_waiting_begin();
    nacre_status status = nc_shelf_remind(message.shelf, err);
    if (status == NACRE_OK) status = nc_roster_update(message.shelf->store, post, &message, err);
    nc_waiting_end();
    return explain(request, status, "the message was not passed on: ", err);
}

const nc_mcp_vault nc_vault = {
    enter, claim, tend, keep, leave, keep_output, restore_outputs, relay, nc_sandbox_first_pending};
