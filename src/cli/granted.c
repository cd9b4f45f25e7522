#include "cli/granted.h"

nacre_status nc_granted_tools(nc_document *out, nc_arena *arena, nacre_sandbox *sandbox, nacre_error *err) {
    nacre_bytes json;
    nacre_status status = nacre_sandbox_tools(&json, sandbox, err);
    if (status == NACRE_OK) status = nc_document_parse(out, arena, NC_LIT(""), (nacre_str){json.ptr, json.len}, err);
    nacre_bytes_free(&json);
    return status;
}

nacre_str nc_member_text(const nc_json *object, const char *key) {
    const nc_json *value = nc_json_get(object, key);
    return value && (value->type == NC_JSON_STRING || value->type == NC_JSON_NUMBER) ? value->text : NC_LIT("");
}
