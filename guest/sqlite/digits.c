/* The shell dates from when SQLite showed 15 digits of a real number, as the sqlite3 of most systems still does. */
#include <sqlite3.h>

static int show_15_digits(sqlite3 *db, char **error, const sqlite3_api_routines *api) {
    (void)error, (void)api;
    return sqlite3_db_config(db, SQLITE_DBCONFIG_FP_DIGITS, 15, (int *)0);
}

/* The shell calls this in place of sqlite3_initialize(). */
void nc_sqlite_start_shell(void) { sqlite3_auto_extension((void (*)(void))show_15_digits); }
