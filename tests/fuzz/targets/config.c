/* A configuration. Nothing is started, and no path leads out of the scratch folder. */
#include <stdio.h>
#include <stdlib.h>

#include "fuzz.h"
#include "gate/value.h"
#include "tools/host.h"

static bool is_path_key(nacre_str key) {
    return nc_str_is(key, "file") || nc_str_is(key, "ca_file") || nc_str_is(key, "host");
}

static bool may_lead_out(const nc_json *value, bool is_path) {
    if (value->type == NC_JSON_STRING) return is_path && (nc_str_has(value->text, '/') || nc_str_is(value->text, ".."));
    for (uint32_t i = 0; value->type >= NC_JSON_ARRAY && i < nc_value_size(value); i++)
        if (may_lead_out(nc_value_child(value, i),
                         value->type == NC_JSON_OBJECT && is_path_key(value->object.members[i].key)))
            return true;
    return false;
}

static void use(nacre_host *host) {
    nacre_sandbox *sandbox;
    nacre_bytes json;
    host->is_trial = true;
    if (nacre_host_sandbox_new(&sandbox, host, &fuzz_error) != NACRE_OK) return;
    nacre_sandbox_validate(sandbox, &fuzz_error);
    MUST_WORK(nacre_sandbox_tools(&json, sandbox, &fuzz_error));
    fuzz_take_json(&json);
    nacre_str args = NC_LIT("{\"url\": \"https://example.com/a\"}");
    if (nacre_sandbox_check(&json, sandbox, NC_LIT("http.request"), args, NULL) == NACRE_OK) fuzz_take_json(&json);
    nacre_sandbox_free(sandbox);
}

FUZZ(config) {
    char file[64];
    (void)snprintf(file, sizeof file, "%s/config", fuzz_folder());
    if (!getenv("FUZZ_KEY")) MUST(!clearenv() && !setenv("FUZZ_KEY", "a secret", 1) && !setenv("NACRE_HOME", file, 1));
    nc_arena arena = nc_arena_make(NULL);
    nc_json root;
    nacre_host *host = NULL;
    nacre_host_options options = {sizeof options, nacre_cstr(file), input};
    bool is_json = nc_json_parse(&root, &(nc_json_reader){&arena, .relaxed = true}, input) == NACRE_OK;
    if (!(is_json && may_lead_out(&root, false)) && nacre_host_new(&host, &options, &fuzz_error) == NACRE_OK) use(host);
    nacre_host_free(host);
    nc_arena_dispose(&arena);
}
