#include "serve/budgets.h"

#include <inttypes.h>
#include <stdio.h>

#include "mcp/tenant.h"
#include "serve/tenant.h"
#include "workspace/jobs.h"
#include "workspace/sealed.h"

/* A token's record has a bound of its own, so that its holders cannot crowd other tokens out of the book. Its narrowed
 * copies have a lower one, so that they cannot crowd it out either. */
enum { RECORD_MAX = 4 << 20, RECORD_MAX_OF_A_COPY = 3 << 20 };
enum { BOOK_DIGITS = 2, CONTENTION_SECONDS = 60, LOOK_MS = 5, LISTING_MAX = 1 << 16 };

typedef struct transaction {
    nc_store *store;
    nc_shelf *shelf;     /* NULL in a sweep */
    nc_account *account; /* likewise */
    nc_hearing *hearing; /* if there is one, the stack is small */
    /* Leaves `next` empty if there is nothing to write. */
    nacre_status (*change)(struct transaction *self, nacre_error *err);
    char key[sizeof NC_BUDGETS + BOOK_DIGITS + 1], writer[17];
    nc_book book;
    nc_buf next;
    int64_t next_ms;
} transaction;

static nacre_status read_book(nc_jobs *jobs, size_t index, nacre_error *err) {
    (void)index;
    transaction *self = jobs->context;
    nc_book_dispose(&self->book);
    self->book.data = nc_buf_make(NULL, NC_BOOK_MAX);
    nacre_status status = nc_store_get(&self->book.data, &self->book.version, self->store, self->key, NULL, err);
    if (status == NACRE_OK) return nc_book_parse(&self->book, self->store->name, self->key, err);
    return status == NACRE_ENOTFOUND ? NACRE_OK : status;
}

static nacre_status write_book(nc_jobs *jobs, size_t index, nacre_error *err) {
    (void)index;
    transaction *self = jobs->context;
    if (self->next.status == NACRE_ELIMIT)
        return nc_fail(err, NACRE_ELIMIT, "%s/%s is full", self->store->name, self->key);
    nacre_status status = self->next.status ? nc_out_of_memory(err)
                          : self->shelf     ? nc_shelf_remind(self->shelf, err)
                                            : NACRE_OK;
    return status ? status : nc_store_put(self->store, self->key, nc_buf_str(&self->next), &self->book.version, err);
}

static nacre_status do_aside(transaction *self, nacre_status (*run)(nc_jobs *, size_t, nacre_error *),
                             nacre_error *err) {
    return nc_jobs_run_one(run, self, self->hearing ? nc_hearing_is_over : NULL, self->hearing, err);
}

static nacre_status stopped(nacre_error *err) {
    return nc_fail(err, NACRE_ESTATE, "the run was stopped while it waited for the store");
}

/* After a write that seems to have failed, the list of writers says whether it did. If that list has moved on too far,
 * the call is charged twice. */
static nacre_status transact(transaction *self, nacre_error *err) {
    (void)snprintf(self->writer, sizeof self->writer, "%016" PRIx64, nc_random_number());
    int64_t deadline = nc_now() + CONTENTION_SECONDS * NC_SECOND;
    nacre_status status;
    for (int attempt = 0, failures = 0; (status = do_aside(self, read_book, err)) == NACRE_OK; attempt++) {
        nc_buf_dispose(&self->next);
        self->next = nc_buf_make(NULL, NC_BOOK_MAX);
        if (nc_book_was_written_by(&self->book, self->writer) || (status = self->change(self, err)) != NACRE_OK ||
            (self->next.len == 0 && self->next.status == NACRE_OK))
            break;
        status = do_aside(self, write_book, err);
        if (status != NACRE_ESTALE && (status != NACRE_ESYSTEM || ++failures > 1)) break;
        if (nc_now() > deadline || (self->hearing && nc_hearing_is_over(self->hearing))) break;
        nc_back_off(attempt, self->store->kind->is_remote ? 10 : 2, 100, NULL);
    }
    nc_buf_dispose(&self->next);
    nc_book_dispose(&self->book);
    return status == NACRE_ESTALE ? NACRE_ESYSTEM : status;
}

static transaction begin(nc_account *account, nc_hearing *hearing) {
    transaction self = {account->tenant->shelf.store, &account->tenant->shelf, account, hearing};
    (void)snprintf(self.key, sizeof self.key, NC_BUDGETS "/%.*s", BOOK_DIGITS, account->root->key.digits);
    return self;
}

/* Gives the account and its ancestors, the first block first. */
static size_t list_blocks(const nc_account **out, const nc_account *account) {
    size_t count = account->parent ? list_blocks(out, account->parent) : 0;
    out[count] = account;
    return count + 1;
}

static void write_used(nc_buf *out, const transaction *self, size_t depth, const nc_json *before) {
    if (self->hearing)
        nc_hearing_write_used(out, self->hearing, depth, before);
    else
        nc_json_write(out, before ? before : &(nc_json){NC_JSON_OBJECT}, NULL);
}

static void write_blocks(nc_buf *out, const transaction *self, const nc_json *records) {
    const nc_account *blocks[NC_TOKEN_BLOCKS];
    const char *keys[NC_TOKEN_BLOCKS];
    size_t count = list_blocks(blocks, self->account), written = 0;
    for (size_t i = 0; i < count; i++) {
        if (!blocks[i]->has_memory) continue;
        const nc_json *before = nc_book_find(&self->book, records, keys[written] = blocks[i]->key.digits);
        int64_t expires = blocks[i]->expires;
        nc_buf_addf(out, "%s\"%.*s\":{\"expires\":%" PRId64 ",\"used\":", written++ ? "," : "", NC_BOOK_KEY_DIGITS,
                    blocks[i]->key.digits, NC_MAX(expires, nc_book_expiry(before)));
        write_used(out, self, i + 1, nc_json_get(before, "used"));
        nc_buf_addc(out, '}');
    }
    nc_book_write_others(out, &self->book, records, keys, written, written == 0);
}

/* An account can outlive its record, and would not record again the marks that it has recorded before. */
static void write_marks(nc_buf *out, const transaction *self, const nc_json *before) {
    if (self->hearing) {
        nc_hearing_write_marks(out, self->hearing);
    } else if (before) {
        nc_json_write(out, nc_json_get(before, "marks"), NULL);
    } else {
        pthread_mutex_lock(&self->account->lock);
        nc_sandbox_write_marks(out, self->account->sandbox);
        pthread_mutex_unlock(&self->account->lock);
    }
}

static nacre_status write_record(transaction *self, nacre_error *err) {
    const nc_account *root = self->account->root;
    const nc_json *before = nc_book_find(&self->book, self->book.tokens, root->key.digits);
    int64_t expires = root->expires;
    size_t most = self->account->parent ? RECORD_MAX_OF_A_COPY : RECORD_MAX;
    nc_buf out = nc_buf_make(NULL, most);
    nc_buf_addf(&out, "{\"expires\":%" PRId64 ",\"marks\":", NC_MAX(expires, nc_book_expiry(before)));
    write_marks(&out, self, before);
    nc_buf_adds(&out, ",\"server\":");
    write_used(&out, self, 0, nc_json_get(before, "server"));
    nc_buf_adds(&out, ",\"blocks\":{");
    write_blocks(&out, self, nc_json_get(before, "blocks"));
    nc_buf_adds(&out, "}}");
    nacre_status status = out.status;
    if (status == NACRE_OK) nc_book_format(&self->next, &self->book, self->writer, root->key.digits, nc_buf_str(&out));
    nc_buf_dispose(&out);
    if (status == NACRE_ELIMIT) return nc_fail(err, status, "the token's budgets take up over %zu MiB", most >> 20);
    return status == NACRE_OK ? status : nc_out_of_memory(err);
}

/* Records expire by the store's clock, so a server whose own is slow must not take a missing one for a new budget. */
static nacre_status decide(transaction *self, nacre_error *err) {
    if (self->book.version.seen_ms / 1000 >= self->account->expires)
        return nc_fail(err, NACRE_ELIMIT, "the token has expired");
    const nc_account *blocks[NC_TOKEN_BLOCKS];
    const nc_json *record = nc_book_find(&self->book, self->book.tokens, self->account->root->key.digits);
    const nc_json *used[NC_TOKEN_BLOCKS + 1] = {nc_json_get(record, "server")};
    for (size_t i = 0, count = list_blocks(blocks, self->account); i < count; i++)
        used[i + 1] =
            nc_json_get(nc_book_find(&self->book, nc_json_get(record, "blocks"), blocks[i]->key.digits), "used");
    bool is_changed;
    nacre_status status = nc_hearing_decide(&is_changed, self->hearing, nc_json_get(record, "marks"), used, err);
    if (status == NACRE_ECONFIG) return nc_sealed_damage(self->store->name, self->key, err);
    return status == NACRE_OK && is_changed ? write_record(self, err) : status;
}

static bool take_turn(nc_account *root, nc_hearing *hearing) {
    for (;;) {
        int64_t until = nc_clock_ns(CLOCK_REALTIME) + LOOK_MS * NC_MS;
        if (pthread_mutex_timedlock(&root->turn, &(struct timespec){until / NC_SECOND, until % NC_SECOND}) == 0)
            return true;
        if (nc_hearing_is_over(hearing)) return false;
    }
}

nacre_status nc_budgets_settle(nc_treasurer *treasurer, nc_hearing *hearing, nacre_error *err) {
    nc_account *account = NC_CONTAINER(treasurer, nc_account, treasurer);
    transaction self = begin(account, hearing);
    self.change = decide;
    nc_waiting_begin();
    bool has_turn = take_turn(account->root, hearing);
    nacre_status status = has_turn ? transact(&self, err) : stopped(err);
    if (has_turn) pthread_mutex_unlock(&account->root->turn);
    if (status != NACRE_OK && status != NACRE_ESTATE) nc_mcp_blame_store(account->tenant->sessions, status, err);
    nc_waiting_end();
    return status == NACRE_ESTATE ? stopped(err) : status;
}

static nacre_status take_marks(const transaction *self, const nc_json *record, nacre_error *err) {
    pthread_mutex_lock(&self->account->lock);
    nacre_status status = nc_sandbox_read_marks(self->account->sandbox, nc_json_get(record, "marks"), err);
    pthread_mutex_unlock(&self->account->lock);
    return status == NACRE_ECONFIG ? nc_sealed_damage(self->store->name, self->key, err) : status;
}

static nacre_status extend(transaction *self, nacre_error *err) {
    const nc_json *record = nc_book_find(&self->book, self->book.tokens, self->account->root->key.digits);
    bool is_behind = nc_book_expiry(record) < self->account->root->expires;
    for (const nc_account *block = self->account; block; block = block->parent)
        is_behind |= block->has_memory && nc_book_expiry(nc_book_find(&self->book, nc_json_get(record, "blocks"),
                                                                      block->key.digits)) < block->expires;
    nacre_status status = record ? take_marks(self, record, err) : NACRE_OK;
    return status == NACRE_OK && is_behind ? write_record(self, err) : status;
}

/* A token with no budget and no `after` guard needs a record too: it has the marks, for copies that add such a guard.
 */
nacre_status nc_budgets_renew(nc_account *account, bool needs_marks, nacre_error *err) {
    int64_t expires = account->expires;
    if (!needs_marks && account->recorded_expiry >= expires) return NACRE_OK;
    transaction self = begin(account, NULL);
    self.change = extend;
    nacre_status status = transact(&self, err);
    if (status == NACRE_OK) account->recorded_expiry = expires;
    return status;
}

static nacre_status prune(transaction *self, nacre_error *err) {
    (void)err;
    self->next_ms = nc_book_next_ms(&self->book);
    if (self->next_ms <= self->book.version.seen_ms)
        nc_book_format(&self->next, &self->book, self->writer, NULL, NC_LIT(""));
    return NACRE_OK;
}

/* A book that has just been pruned is looked at once more. */
nacre_status nc_budgets_sweep(int64_t *next_ms, nc_store *store, nacre_error *err) {
    nc_buf names = nc_buf_make(NULL, LISTING_MAX);
    nacre_status status = nc_store_list(&names, store, NC_BUDGETS, err);
    for (nacre_str rest = nc_buf_str(&names), name; status == NACRE_OK && nc_str_split(&name, &rest, 0);) {
        if (name.len != BOOK_DIGITS) continue;
        transaction self = {store, .change = prune, .next_ms = NC_NEVER};
        (void)snprintf(self.key, sizeof self.key, NC_BUDGETS "/%.*s", BOOK_DIGITS, name.ptr);
        status = transact(&self, err);
        *next_ms = NC_MIN(*next_ms, self.next_ms);
    }
    nc_buf_dispose(&names);
    return status;
}
