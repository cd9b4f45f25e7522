#include "serve/parcel.h"

#include <inttypes.h>

#include "workspace/sealed.h"

enum { LONGEST_HEAD = 1024, PART_COUNT = 4 };
static const char *const part_names[PART_COUNT] = {"draft", "stdout", "stderr", "save"};

void nc_parcel_format(nc_buf *out, const nc_parcel *parcel) {
    const nacre_str parts[PART_COUNT] = {parcel->draft, parcel->out, parcel->err, parcel->save};
    nc_buf_adds(out, "{\"version\":1,\"outputs\":[");
    for (size_t i = 0; i < NC_MCP_KEPT_OUTPUTS; i++) nc_buf_addf(out, "%s%" PRIu64, i ? "," : "", parcel->outputs[i]);
    nc_buf_addc(out, ']');
    for (size_t i = 0; i < PART_COUNT; i++) nc_buf_addf(out, ",\"%s\":%zu", part_names[i], parts[i].len);
    if (parcel->notice) nc_buf_addf(out, ",\"notice\":%" PRId64, parcel->notice);
    if (parcel->draft_lost) nc_buf_adds(out, ",\"draft_lost\":1");
    nc_buf_addc(out, '}');
    nc_seal(out);
    for (size_t i = 0; i < PART_COUNT; i++) nc_buf_add(out, parts[i]);
}

static bool parse_members(nc_parcel *out, const nc_json *head, nacre_str rest) {
    nacre_str *const parts[PART_COUNT] = {&out->draft, &out->out, &out->err, &out->save};
    bool ok = true;
    const nc_json *outputs = nc_sealed_member(&ok, head, "outputs", NC_JSON_ARRAY);
    if (!ok || outputs->array.count != NC_MCP_KEPT_OUTPUTS) return false;
    for (size_t i = 0; i < NC_MCP_KEPT_OUTPUTS; i++) {
        int64_t number = nc_rpc_count(&outputs->array.items[i]);
        if (number < 0) return false;
        out->outputs[i] = (uint64_t)number;
    }
    out->notice = nc_json_get(head, "notice") ? nc_sealed_number(&ok, head, "notice") : 0;
    out->draft_lost = nc_json_get(head, "draft_lost") ? nc_sealed_number(&ok, head, "draft_lost") : 0;
    for (size_t i = 0; i < PART_COUNT; i++) {
        size_t size = (size_t)nc_sealed_number(&ok, head, part_names[i]);
        if (!ok || size > rest.len) return false;
        *parts[i] = (nacre_str){rest.ptr, size};
        rest = nc_str_from(rest, size);
    }
    return rest.len == 0;
}

nacre_status nc_parcel_parse(nc_parcel *out, nacre_str data, const char *store, const char *key, nacre_error *err) {
    size_t size = 0;
    for (int lines = 0; lines < 2 && size < NC_MIN(data.len, LONGEST_HEAD); size++) lines += data.ptr[size] == '\n';
    nc_arena arena = nc_arena_make(NULL);
    nc_json head;
    nacre_status status = nc_unseal(&head, &arena, (nacre_str){data.ptr, size}, store, key, err);
    if (status == NACRE_OK && !parse_members(out, &head, nc_str_from(data, size)))
        status = nc_sealed_damage(store, key, err);
    nc_arena_dispose(&arena);
    return status;
}
