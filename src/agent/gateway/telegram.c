/* The Bot API. The token is part of every URL, so no message quotes one. */
#include <stdlib.h>

#include "agent/gateway/gateway.h"
#include "base/clock.h"

enum { LARGEST_RESPONSE = 20 << 20, USUAL_PAUSE_SECONDS = 3, LONGEST_PAUSE_SECONDS = 3600, DOWNLOAD_SECONDS = 120 };

nacre_status nc_bot_open(nc_gateway *gateway, nacre_error *err) {
    nacre_status status =
        nc_agent_credential(&gateway->token, &gateway->agent->arena, "TELEGRAM_BOT_TOKEN", "telegram", err);
    if (strspn(gateway->token.ptr, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789:_-") ==
        gateway->token.len)
        return status;
    return nc_fail(err, NACRE_ECONFIG, "the Telegram token should look like 123456:ABC-def");
}

static bool is_ending(void *gateway) { return ((nc_gateway *)gateway)->must_end(); }

static nacre_status exchange(nc_http_response *out, nc_gateway *gateway, nacre_str address, nc_http_request request,
                             nacre_error *err) {
    nc_url url;
    nacre_status status =
        nc_url_parse(&url, address, NULL, NULL) ? nc_fail(err, NACRE_ECONFIG, "telegram.url is not a URL") : NACRE_OK;
    request.url = &url;
    request.max_bytes = LARGEST_RESPONSE;
    request.user = gateway;
    if (status == NACRE_OK) status = nc_link_send(out, &gateway->agent->link, &request, err);
    nc_url_dispose(&url);
    return status;
}

nacre_status nc_bot_call(nc_bot_reply *out, nc_gateway *gateway, nc_arena *arena, const char *method, nacre_str json,
                         int64_t seconds, bool (*is_cancelled)(void *gateway), nacre_error *err) {
    nc_http_response response = {0};
    nc_http_request request = {"POST",
                               .headers = &(nc_http_header){NC_LIT("Content-Type"), NC_LIT("application/json")},
                               .header_count = 1,
                               .body = json,
                               .deadline = nc_now() + seconds * NC_SECOND,
                               .is_cancelled = is_cancelled};
    nacre_str address = nc_format(arena, "%t/bot%t/%s", gateway->agent->settings.telegram_url, gateway->token, method);
    nacre_status status = exchange(&response, gateway, address, request, err);
    const nc_json *answer = status == NACRE_OK ? nc_parse(arena, nc_buf_str(&response.body)) : NULL;
    int64_t asked = nc_number_at(answer, "parameters.retry_after");
    *out = (nc_bot_reply){nc_json_get(answer, "result"), status == NACRE_OK ? response.status : 0,
                          (asked > 0 ? NC_MIN(asked, LONGEST_PAUSE_SECONDS) : USUAL_PAUSE_SECONDS) * NC_SECOND};
    nc_http_response_dispose(&response);
    if (status != NACRE_OK || nc_at(answer, "ok", NC_JSON_TRUE)) return status;
    return nc_fail(err, NACRE_ESYSTEM, "Telegram refused %s with status %d: %.*s", method, out->status,
                   NC_FMT(nc_text_at(answer, "description")));
}

nacre_status nc_bot_download(nacre_str *out, nc_gateway *gateway, nc_arena *arena, nacre_str file_id,
                             nacre_error *err) {
    nc_bot_reply reply;
    nc_http_response response = {0};
    nacre_status status = nc_bot_call(&reply, gateway, arena, "getFile", nc_format(arena, "{\"file_id\":%T}", file_id),
                                      30, is_ending, err);
    if (status != NACRE_OK) return status;
    nacre_str address = nc_format(arena, "%t/file/bot%t/%t", gateway->agent->settings.telegram_url, gateway->token,
                                  nc_text_at(reply.result, "file_path"));
    nc_http_request request = {"GET", .deadline = nc_now() + DOWNLOAD_SECONDS * NC_SECOND, .is_cancelled = is_ending};
    status = exchange(&response, gateway, address, request, err);
    if (status == NACRE_OK && response.status != 200)
        status = nc_fail(err, NACRE_ESYSTEM, "Telegram refused the file with status %d", response.status);
    if (status == NACRE_OK) *out = nc_copy(arena, nc_buf_str(&response.body));
    nc_http_response_dispose(&response);
    return status;
}

static int64_t paired_user(nc_agent *agent) {
    nc_arena arena = {0};
    int64_t user = nc_db_get(&agent->db, &arena, NC_PAIRED_USER).number;
    nc_arena_dispose(&arena);
    return user;
}

int64_t nc_bot_owner(nc_agent *agent) {
    int64_t paired = paired_user(agent);
    return paired ? paired : nc_number_at(agent->settings.users, "0");
}

bool nc_bot_serves(nc_agent *agent, int64_t user) {
    NC_EACH (listed, agent->settings.users)
        if (user && strtoll(listed->text.ptr, NULL, 10) == user) return true;
    return user && paired_user(agent) == user;
}
