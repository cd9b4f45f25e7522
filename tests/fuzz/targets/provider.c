/* A model's reply, an event to a line, read in each provider's format. What is kept of it is JSON. */
#include "agent/model/wire.h"
#include "fuzz.h"

static void read_reply(const nc_wire *wire, nacre_str events) {
    nc_arena arena = nc_arena_make(NULL);
    nc_buf native = nc_new_text(), calls = native;
    nc_model model = {.provider = &(nc_provider){"p", wire}, NC_LIT("p/m"), NC_LIT("m")};
    nc_draft draft = {&model, &arena, native, native, native};
    while (events.len && !draft.problem.len) {
        nc_arena scratch = nc_arena_make(NULL);
        const nc_json *event = nc_parse(&scratch, fuzz_line(&events));
        if (event) wire->read(&draft, event);
        nc_arena_dispose(&scratch);
    }
    if (!draft.problem.len) wire->finish(&native, &calls, &draft);
    MUST(draft.problem.len ||
         fuzz_is_json(
             nc_format(&arena, "[%t,[%t]]", native.len ? nc_buf_str(&native) : NC_LIT("0"), nc_buf_str(&calls))));
    nc_fenced_read(&(nc_message){NC_ROLE_MODEL, nc_copy(&arena, nc_buf_str(&draft.text))}, &arena);
    for (size_t i = 0; i < draft.part_count; i++) {
        nc_buf_dispose(&draft.parts[i].text);
        nc_buf_dispose(&draft.parts[i].signature);
    }
    nc_buf *buffers[] = {&draft.text, &draft.reasoning, &draft.extras, &native, &calls};
    for (size_t i = 0; i < NC_COUNT(buffers); i++) nc_buf_dispose(buffers[i]);
    nc_arena_dispose(&arena);
}

FUZZ(provider) {
    read_reply(&nc_openai_wire, input);
    read_reply(&nc_anthropic_wire, input);
    read_reply(&nc_gemini_wire, input);
}
