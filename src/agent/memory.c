/* MEMORY.md. The user may edit it at any time, so it is read anew for each change, and only whole lines are touched. */
#include <unistd.h>

#include "agent/box.h"
#include "tools/state.h"

enum { LARGEST_MEMORY = 1 << 20 };

static nacre_str fact_of(nacre_str line) {
    line = nc_trim(line);
    return nc_str_starts(line, NC_LIT("- ")) ? nc_str_from(line, 2) : line;
}

/* Takes out the lines that say the fact, and says how many there were. */
static size_t write_without(nc_buf *out, nacre_str text, nacre_str fact) {
    size_t found = 0;
    for (nacre_str line; text.len && nc_str_split(&line, &text, '\n');) {
        if (nc_str_eq(fact_of(line), fact))
            found++;
        else
            nc_write(out, "%t\n", line);
    }
    return found;
}

static nacre_status change(nc_agent *agent, nc_arena *arena, nacre_str fact, bool is_kept, nacre_error *err) {
    if (!fact.len || nc_str_has(fact, '\n') || nc_str_has(fact, 0))
        return nc_fail(err, NACRE_EINVAL, "a fact is one line of text");
    const char *path = nc_format(arena, "%t/MEMORY.md", agent->home).ptr;
    nc_buf changed = nc_new_text();
    nacre_str text = {0};
    int folder = -1;
    nacre_status status = nc_state_begin(&folder, path, err);
    if (status == NACRE_OK) status = nc_agent_read(&text, agent, arena, "MEMORY.md", err);
    size_t found = write_without(&changed, text, fact);
    if (is_kept) nc_write(&changed, "- %t\n", fact);
    if (status == NACRE_OK && !is_kept && !found)
        status = nc_fail(err, NACRE_ENOTFOUND, "no line of the memory says exactly that");
    if (status == NACRE_OK && is_kept && changed.len > LARGEST_MEMORY)
        status = nc_fail(err, NACRE_ELIMIT, "the memory is full; forget something");
    nacre_str whole = nc_keep(arena, &changed);
    if (status == NACRE_OK && is_kept != (found > 0)) status = nc_state_replace(folder, path, whole, err);
    if (folder >= 0) close(folder);
    return status;
}

nacre_status nc_memory_remember(nc_buf *out, nc_box *box, nc_arena *arena, const nc_json *args, nacre_error *err) {
    (void)out;
    return change(box->agent, arena, fact_of(nc_text_at(args, "fact")), true, err);
}

nacre_status nc_memory_forget(nc_buf *out, nc_box *box, nc_arena *arena, const nc_json *args, nacre_error *err) {
    (void)out;
    return change(box->agent, arena, fact_of(nc_text_at(args, "fact")), false, err);
}
