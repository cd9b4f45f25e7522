#include "agent/model/wire.h"

#include <sys/random.h>

#include "base/clock.h"

nc_part *nc_draft_part(nc_draft *draft, int64_t index) {
    if (index < 0 || index >= NC_MOST_PARTS) {
        draft->problem = NC_LIT("the reply has more than 64 parts");
        return NULL;
    }
    for (; draft->part_count <= (size_t)index; draft->part_count++)
        draft->parts[draft->part_count] = (nc_part){.text = nc_new_text(), .signature = nc_new_text()};
    return &draft->parts[index];
}

void nc_draft_stop(nc_draft *draft, nacre_str reason, const char *good) {
    if (!reason.len) return;
    draft->is_complete = true;
    if (strcasestr(good, nc_format(draft->arena, " %t ", reason).ptr)) return;
    bool is_too_long = nc_str_is(reason, "length") || nc_mentions(nc_copy(draft->arena, reason), "max_tokens");
    draft->problem = is_too_long ? NC_LIT("the reply was cut off; raise limits.reply_tokens, or ask for less")
                                 : nc_format(draft->arena, "the reply was stopped (%t)", reason);
    draft->is_passing =
        strstr(" error insufficient_system_resource MALFORMED_FUNCTION_CALL MALFORMED_RESPONSE UNEXPECTED_TOOL_CALL ",
               nc_format(draft->arena, " %t ", reason).ptr);
}

void nc_add_call(nc_buf *calls, nacre_str id, nacre_str name, nacre_str arguments) {
    nc_write(calls, "%s{\"id\":%T,\"name\":%T,\"arguments\":%T}", calls->len ? "," : "", id, name, arguments);
}

nacre_str nc_new_call_id(nc_arena *arena) {
    int64_t number;
    if (getrandom(&number, sizeof number, 0) != sizeof number) number = nc_clock_ns(CLOCK_REALTIME);
    return nc_format(arena, "nacre_%d", number & INT64_MAX);
}

nacre_str nc_object_or_empty(nc_arena *arena, nacre_str text) {
    const nc_json *value = nc_parse(arena, text);
    return value && value->type == NC_JSON_OBJECT ? text : NC_LIT("{}");
}
