/* Tokens' budgets and marks in the store. A call is decided on what has just been read, and is made only once a
 * conditional write has recorded it. So a budget may be charged for a call that was not made, but never the reverse. */
#ifndef NC_SERVE_BUDGETS_H
#define NC_SERVE_BUDGETS_H

#include "sandbox/replica.h"
#include "workspace/store.h"

#define NC_BUDGETS "server/budgets"
enum { NC_BOOK_MAX = 32 << 20, NC_BOOK_KEY_DIGITS = 32 };

struct nc_account;

/* The `settle` of an account's treasurer. */
nacre_status nc_budgets_settle(nc_treasurer *treasurer, nc_hearing *hearing, nacre_error *err);
/* Before a run: has the store keep the account's records for as long as a renewed token lasts. With
 * `needs_marks` it always reads them, for the marks that other replicas have set. */
nacre_status nc_budgets_renew(struct nc_account *account, bool needs_marks, nacre_error *err);
/* Removes the records of tokens that have expired, and lowers `*next_ms` to when there will be more. */
nacre_status nc_budgets_sweep(int64_t *next_ms, nc_store *store, nacre_error *err);

/* ---- book.c ---- */

/* One object, with the records of the tokens whose keys begin alike. */
typedef struct {
    nc_version version;
    nc_buf data;
    nc_arena arena;
    const nc_json *writers, *tokens; /* NULL if there is no object */
} nc_book;

/* Checks all of `data` but the marks' names and the grants' uses. */
nacre_status nc_book_parse(nc_book *book, const char *store, const char *key, nacre_error *err);
void nc_book_dispose(nc_book *book);
/* The record of a token, among `tokens`, or of a block, among a token's "blocks". NULL if it is missing or has expired.
 */
const nc_json *nc_book_find(const nc_book *book, const nc_json *records, const char *key);
int64_t nc_book_expiry(const nc_json *record); /* 0 for NULL */
/* The first time at which a record will be left out, or NC_NEVER. It may have passed. */
int64_t nc_book_next_ms(const nc_book *book);
bool nc_book_was_written_by(const nc_book *book, const char *writer);

/* Appends, each after a comma unless `is_first`, the records that have not expired, but for those with these keys.
 * Returns how many. */
size_t nc_book_write_others(nc_buf *out, const nc_book *book, const nc_json *records, const char *const *keys,
                            size_t count, bool is_first);
/* Fills an empty buffer with the next version. If there is a `key`, `record` is put in place of that token's. */
void nc_book_format(nc_buf *out, const nc_book *book, const char *writer, const char *key, nacre_str record);

#endif
