/* The agent's database. It remembers its first failure and then does nothing, so write freely and check once. */
#ifndef NC_AGENT_DB_H
#define NC_AGENT_DB_H

#include "agent/text.h"

typedef struct {
    struct sqlite3 *handle;
    const struct nc_statement *statements;
    nc_arena arena;
    nacre_error problem; /* empty if there has been none */
} nc_db;

/* Of a result, both `text` and `number` are set, and the text is followed by a NUL. */
typedef struct {
    enum { NC_CELL_NUMBER, NC_CELL_TEXT, NC_CELL_BYTES } kind;
    nacre_str text;
    int64_t number;
} nc_cell;

#define NC_NUMBER(value) ((nc_cell){NC_CELL_NUMBER, .number = (value)})
#define NC_TEXT(value) ((nc_cell){NC_CELL_TEXT, value})
#define NC_BYTES(value) ((nc_cell){NC_CELL_BYTES, value})

/* Makes the file, or brings it to this version. */
nacre_status nc_db_open(nc_db *db, const char *path, nacre_error *err);
void nc_db_close(nc_db *db);

/* Runs one statement, a literal, with a cell for each "?". Returns its rows and then NULL; they live in the arena,
 * which may be NULL if there are none. */
nc_cell **nc_db_query(nc_db *db, nc_arena *arena, const char *sql, const nc_cell *cells);
#define nc_select(db, arena, sql, ...) nc_db_query(db, arena, "" sql, &(nc_cell[]){{0}, __VA_ARGS__}[1])
#define nc_change(db, sql, ...) ((void)nc_select(db, NULL, sql, __VA_ARGS__))

/* A transaction. Ending it, with or without one, gives and forgets any failure, after which nothing in it is kept. */
void nc_db_begin(nc_db *db);
nacre_status nc_db_end(nc_db *db, nacre_error *err);

/* Small facts by name. One that is absent is "" and 0. */
nc_cell nc_db_get(nc_db *db, nc_arena *arena, nacre_str name);
void nc_db_set(nc_db *db, nacre_str name, nc_cell value);

#endif
