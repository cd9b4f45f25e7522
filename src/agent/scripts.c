#include "agent/scripts.h"

#define SELECT "SELECT name, version, description, language, code, inputs, tools, request, uses, used FROM scripts"
#define IS_NEWEST "version = (SELECT max(version) FROM scripts AS later WHERE later.name = scripts.name)"

enum { LONGEST_NAME = 64 };

static nc_script script_of(const nc_cell *row) {
    return (nc_script){row[0].text, row[1].number, row[2].text, row[3].text,   row[4].text,
                       row[5].text, row[6].text,   row[7].text, row[8].number, row[9].number};
}

nacre_status nc_script_check_name(nacre_str name, nacre_error *err) {
    bool ok = name.len && name.len <= LONGEST_NAME && name.ptr[0] != '-';
    for (size_t i = 0; ok && i < name.len; i++)
        ok = nc_str_has(NC_LIT("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"), name.ptr[i]);
    return ok ? NACRE_OK : nc_fail(err, NACRE_EINVAL, "a script's name is 1 to 64 letters, digits, _ and -");
}

void nc_script_save(nc_agent *agent, const nc_script *script) {
    nc_change(&agent->db,
              "INSERT INTO scripts SELECT ?1, coalesce(max(version), 0) + 1, ?2, ?3, ?4, ?5, ?6, ?7,"
              " coalesce(max(uses), 0), 0 FROM scripts WHERE name = ?1",
              NC_TEXT(script->name), NC_TEXT(script->description), NC_TEXT(script->language), NC_TEXT(script->code),
              NC_TEXT(script->inputs), NC_TEXT(script->tools), NC_TEXT(script->request));
    nc_script_count_use(agent, script->name);
}

void nc_script_count_use(nc_agent *agent, nacre_str name) {
    nc_change(&agent->db, "UPDATE scripts SET uses = uses + 1, used = unixepoch() WHERE name = ?", NC_TEXT(name));
}

nacre_status nc_script_find(nc_script *out, nc_agent *agent, nc_arena *arena, nacre_str name, int64_t version,
                            nacre_error *err) {
    nc_cell *row =
        *nc_select(&agent->db, arena, SELECT " WHERE name = ? AND ? IN (0, version) ORDER BY version DESC LIMIT 1",
                   NC_TEXT(name), NC_NUMBER(version));
    if (!row)
        return nc_fail(err, NACRE_ENOTFOUND, "there is no saved script \"%.*s\"%s", NC_FMT(name),
                       version ? " of that version" : "");
    *out = script_of(row);
    return NACRE_OK;
}

nacre_str nc_script_request(nc_arena *arena, nacre_str text) {
    nc_buf plain = nc_new_text();
    text = nc_copy(arena, nc_trim(text));
    if (strpbrk(text.ptr, "\"'`\n") || strstr(text.ptr, "“")) return text;
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] != ' ' || text.ptr[i - 1] != ' ') nc_buf_addc(&plain, text.ptr[i]);
    return nc_keep(arena, &plain);
}

bool nc_script_find_for(nc_script *out, nc_agent *agent, nc_arena *arena, nacre_str request) {
    nc_cell *row =
        *nc_select(&agent->db, arena, SELECT " WHERE request = ? AND request != '' ORDER BY rowid DESC LIMIT 1",
                   NC_TEXT(nc_script_request(arena, request)));
    if (row) *out = script_of(row);
    return row != NULL;
}

void nc_script_unbind(nc_agent *agent, nacre_str request) {
    nc_change(&agent->db, "UPDATE scripts SET request = '' WHERE request = ? AND request != ''", NC_TEXT(request));
}

nc_script *nc_scripts_list(nc_agent *agent, nc_arena *arena) {
    nc_cell **rows = nc_select(&agent->db, arena, SELECT " WHERE " IS_NEWEST " ORDER BY rowid DESC");
    size_t count = 0;
    while (rows[count]) count++;
    nc_script *scripts = nc_must(nc_arena_alloc(arena, count + 1, sizeof *scripts));
    for (size_t i = 0; i < count; i++) scripts[i] = script_of(rows[i]);
    return scripts;
}

nacre_status nc_script_remove(nc_agent *agent, nacre_str name, nacre_error *err) {
    nc_arena arena = {0};
    nc_script script;
    nc_db_begin(&agent->db);
    nc_cell *job = *nc_select(&agent->db, &arena, "SELECT id FROM jobs WHERE script = ? AND next > 0", NC_TEXT(name));
    nacre_status status = nc_script_find(&script, agent, &arena, name, 0, err);
    if (status == NACRE_OK && job)
        status = nc_fail(err, NACRE_ESTATE, "job %s runs that script; remove the job first", job[0].text.ptr);
    if (status == NACRE_OK) nc_change(&agent->db, "DELETE FROM scripts WHERE name = ?", NC_TEXT(name));
    nc_arena_dispose(&arena);
    return nc_db_end(&agent->db, err) ? NACRE_ESYSTEM : status;
}
