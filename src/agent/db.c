#include "agent/db.h"

#include <sqlite3.h>

enum { PATIENCE_MS = 10000 };

/* The file's version is the number of these that it has had. Never change one that was released; add another. */
static const char *const migrations[] = {
    "CREATE TABLE facts (name TEXT PRIMARY KEY, value) WITHOUT ROWID;"
    /* `place` is where answers go: terminal, a Telegram chat's number, or owner. `starts` counts how often the open
     * turn has been taken up, and is 0 if none is open. Messages up to `summarised` are stood for by `summary`. */
    "CREATE TABLE sessions (id INTEGER PRIMARY KEY, place TEXT NOT NULL, title TEXT NOT NULL DEFAULT '',"
    " job INTEGER NOT NULL DEFAULT 0, starts INTEGER NOT NULL DEFAULT 0, summary TEXT NOT NULL DEFAULT '',"
    " summarised INTEGER NOT NULL DEFAULT 0);"
    "CREATE INDEX sessions_by_place ON sessions (place);"
    "CREATE INDEX open_sessions ON sessions (id) WHERE starts > 0;"
    "CREATE TABLE messages (id INTEGER PRIMARY KEY, session INTEGER NOT NULL, time INTEGER NOT NULL,"
    " role INTEGER NOT NULL, text TEXT NOT NULL, calls TEXT NOT NULL, origin TEXT NOT NULL, native TEXT NOT NULL,"
    " failed INTEGER NOT NULL, tokens INTEGER NOT NULL);"
    "CREATE INDEX messages_by_session ON messages (session);"
    "CREATE VIRTUAL TABLE history USING fts5 (text, content = messages, content_rowid = id, tokenize = 'porter "
    "unicode61');"
    "CREATE TRIGGER index_message AFTER INSERT ON messages"
    " BEGIN INSERT INTO history (rowid, text) VALUES (new.id, new.text); END;"
    "CREATE TABLE scripts (name TEXT NOT NULL, version INTEGER NOT NULL, description TEXT NOT NULL,"
    " language TEXT NOT NULL, code TEXT NOT NULL, inputs TEXT NOT NULL, tools TEXT NOT NULL, request TEXT NOT NULL,"
    " PRIMARY KEY (name, version));"
    "CREATE INDEX scripts_by_request ON scripts (request);"
    "CREATE TABLE jobs (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, kind TEXT NOT NULL,"
    " schedule TEXT NOT NULL, zone TEXT NOT NULL, message TEXT NOT NULL, script TEXT NOT NULL, version INTEGER NOT "
    "NULL,"
    " inputs TEXT NOT NULL, next INTEGER NOT NULL, enabled INTEGER NOT NULL DEFAULT 1, outcome TEXT NOT NULL DEFAULT "
    "'');"
    "CREATE TABLE questions (token TEXT PRIMARY KEY, session INTEGER NOT NULL, call TEXT NOT NULL, save BLOB NOT NULL);"
    "CREATE TABLE bindings (secret TEXT PRIMARY KEY, hosts TEXT NOT NULL);"
    "CREATE TABLE inbox (id INTEGER PRIMARY KEY, json TEXT NOT NULL);"
    "CREATE TABLE outbox (id INTEGER PRIMARY KEY, place TEXT NOT NULL, text TEXT NOT NULL, is_markdown INTEGER NOT "
    "NULL,"
    " buttons TEXT NOT NULL);",
    /* The tools that a conversation has called. The first version noted only whether one read outside. */
    "CREATE TABLE marks (session INTEGER NOT NULL, tool TEXT NOT NULL, PRIMARY KEY (session, tool)) WITHOUT ROWID;"
    "INSERT INTO marks SELECT DISTINCT session, 'chat.earlier' FROM messages WHERE failed & 4;",
    /* `used` is the same in all of a script's versions. `disabled` is when the user did it, or 0. What is there already
     * counts its age from now. */
    "ALTER TABLE scripts ADD uses INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE scripts ADD used INTEGER NOT NULL DEFAULT 0;"
    "UPDATE scripts SET used = unixepoch();"
    "ALTER TABLE jobs ADD delivers INTEGER NOT NULL DEFAULT 1;"
    "ALTER TABLE jobs ADD disabled INTEGER NOT NULL DEFAULT 0;"
    "UPDATE jobs SET disabled = unixepoch() WHERE NOT enabled;"};

struct nc_statement {
    const char *sql;
    sqlite3_stmt *compiled;
    const struct nc_statement *next;
};

static bool has_failed(const nc_db *db) { return db->problem.message[0] != 0; }

static bool check(nc_db *db, int result) {
    bool ok = result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE;
    if (!ok && !has_failed(db)) {
        const char *path = sqlite3_db_filename(db->handle, "main");
        int cause = (result & 0xFF) == SQLITE_IOERR ? sqlite3_system_errno(db->handle) : 0;
        nc_error_set(&db->problem, "cannot use %s: %s%s%s", path && *path ? path : "the agent's database",
                     sqlite3_errmsg(db->handle), cause ? ": " : "", cause ? strerror(cause) : "");
    }
    return ok;
}

static void run_all(nc_db *db, const char *sql) {
    if (!has_failed(db)) check(db, sqlite3_exec(db->handle, sql, NULL, NULL, NULL));
}

static int bind(sqlite3_stmt *statement, int place, nc_cell cell) {
    const char *bytes = cell.text.len ? cell.text.ptr : "";
    if (cell.kind == NC_CELL_NUMBER) return sqlite3_bind_int64(statement, place, cell.number);
    if (cell.kind == NC_CELL_BYTES) return sqlite3_bind_blob64(statement, place, bytes, cell.text.len, NULL);
    return sqlite3_bind_text64(statement, place, bytes, cell.text.len, NULL, SQLITE_UTF8);
}

static nc_cell *read_row(nc_arena *arena, sqlite3_stmt *statement) {
    int count = sqlite3_column_count(statement);
    nc_cell *row = nc_must(nc_arena_alloc(arena, (size_t)count, sizeof *row));
    for (int i = 0; i < count; i++) {
        row[i].number = sqlite3_column_int64(statement, i);
        const char *bytes = sqlite3_column_blob(statement, i);
        row[i].text = nc_copy(arena, (nacre_str){bytes, (size_t)sqlite3_column_bytes(statement, i)});
    }
    return row;
}

/* Statements are kept until the file is closed, since compiling one costs more than running it. */
static sqlite3_stmt *prepare(nc_db *db, const char *sql) {
    for (const struct nc_statement *kept = db->statements; kept; kept = kept->next)
        if (kept->sql == sql) return kept->compiled;
    sqlite3_stmt *compiled;
    if (!check(db, sqlite3_prepare_v3(db->handle, sql, -1, SQLITE_PREPARE_PERSISTENT, &compiled, NULL))) return NULL;
    struct nc_statement *added = nc_must(nc_arena_alloc(&db->arena, 1, sizeof *added));
    *added = (struct nc_statement){sql, compiled, db->statements};
    db->statements = added;
    return compiled;
}

nc_cell **nc_db_query(nc_db *db, nc_arena *arena, const char *sql, const nc_cell *cells) {
    static nc_cell *no_rows;
    sqlite3_stmt *statement = has_failed(db) ? NULL : prepare(db, sql);
    if (!statement) return &no_rows;
    for (int i = 0; i < sqlite3_bind_parameter_count(statement); i++) check(db, bind(statement, i + 1, cells[i]));
    nc_buf rows = nc_new_text();
    for (int result; !has_failed(db) && check(db, result = sqlite3_step(statement)) && result == SQLITE_ROW;)
        if (arena) nc_buf_add(&rows, (nacre_str){(char *)(nc_cell *[]){read_row(arena, statement)}, sizeof(nc_cell *)});
    check(db, sqlite3_reset(statement));
    sqlite3_clear_bindings(statement);
    if (!arena || has_failed(db)) return nc_buf_dispose(&rows), &no_rows;
    nc_buf_add(&rows, (nacre_str){(char *)&no_rows, sizeof(nc_cell *)});
    return (nc_cell **)nc_keep(arena, &rows).ptr;
}

void nc_db_begin(nc_db *db) { run_all(db, "BEGIN IMMEDIATE"); }

nacre_status nc_db_end(nc_db *db, nacre_error *err) {
    if (!sqlite3_get_autocommit(db->handle)) run_all(db, "COMMIT");
    if (!has_failed(db)) return NACRE_OK;
    sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
    nc_error_set(err, "%s", db->problem.message);
    db->problem.message[0] = 0;
    return NACRE_ESYSTEM;
}

static size_t version_of(nc_db *db, nc_arena *arena) {
    nc_cell *row = *nc_select(db, arena, "PRAGMA user_version");
    return row ? (size_t)row[0].number : 0;
}

nacre_status nc_db_open(nc_db *db, const char *path, nacre_error *err) {
    nc_arena arena = {0};
    check(db, sqlite3_open_v2(path, &db->handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, NULL));
    sqlite3_busy_timeout(nc_must(db->handle), PATIENCE_MS);
    size_t version = version_of(db, &arena);
    if (version < NC_COUNT(migrations)) {
        run_all(db, "PRAGMA journal_mode = WAL");
        nc_db_begin(db);
        for (version = version_of(db, &arena); version < NC_COUNT(migrations); version++)
            run_all(db, migrations[version]);
        run_all(db, nc_format(&arena, "PRAGMA user_version = %d", (int64_t)version).ptr);
    }
    nc_arena_dispose(&arena);
    if (version > NC_COUNT(migrations)) nc_error_set(&db->problem, "%s is from a later version of Nacre", path);
    return nc_db_end(db, err);
}

void nc_db_close(nc_db *db) {
    for (; db->statements; db->statements = db->statements->next) sqlite3_finalize(db->statements->compiled);
    nc_arena_dispose(&db->arena);
    sqlite3_close(db->handle);
    db->handle = NULL;
}

nc_cell nc_db_get(nc_db *db, nc_arena *arena, nacre_str name) {
    nc_cell *row = *nc_select(db, arena, "SELECT value FROM facts WHERE name = ?", NC_TEXT(name));
    return row ? *row : NC_TEXT(NC_LIT(""));
}

void nc_db_set(nc_db *db, nacre_str name, nc_cell value) {
    nc_change(db, "REPLACE INTO facts VALUES (?, ?)", NC_TEXT(name), value);
}
