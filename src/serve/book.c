/* A book of budgets as bytes. */
#include <inttypes.h>

#include "base/clock.h"
#include "serve/budgets.h"
#include "serve/token.h"
#include "workspace/sealed.h"

/* A record outlasts its token by that many seconds, in case the store's machines differ on the time. */
enum { GRACE = 2, MOST_WRITERS = 32 };

static bool is_sound_record(const nc_json *record, const char *used, uint32_t member_count) {
    bool ok = true;
    int64_t expires = nc_sealed_number(&ok, record, "expires");
    nc_sealed_member(&ok, record, used, NC_JSON_OBJECT);
    return ok && expires <= NC_TOKEN_LATEST && record->object.count == member_count;
}

static bool is_sound_token(const nc_json *token) {
    bool ok = is_sound_record(token, "server", 4);
    nc_sealed_member(&ok, token, "marks", NC_JSON_ARRAY);
    const nc_json *blocks = nc_sealed_member(&ok, token, "blocks", NC_JSON_OBJECT);
    for (uint32_t i = 0; ok && i < blocks->object.count; i++)
        ok = is_sound_record(&blocks->object.members[i].value, "used", 2);
    return ok;
}

nacre_status nc_book_parse(nc_book *book, const char *store, const char *key, nacre_error *err) {
    nc_json root;
    nacre_status status = nc_unseal(&root, &book->arena, nc_buf_str(&book->data), store, key, err);
    if (status != NACRE_OK) return status;
    bool ok = true;
    book->writers = nc_sealed_member(&ok, &root, "writers", NC_JSON_ARRAY);
    book->tokens = nc_sealed_member(&ok, &root, "tokens", NC_JSON_OBJECT);
    for (uint32_t i = 0; ok && i < book->writers->array.count; i++)
        ok = book->writers->array.items[i].type == NC_JSON_STRING;
    for (uint32_t i = 0; ok && i < book->tokens->object.count; i++)
        ok = is_sound_token(&book->tokens->object.members[i].value);
    return ok ? NACRE_OK : nc_sealed_damage(store, key, err);
}

void nc_book_dispose(nc_book *book) {
    nc_buf_dispose(&book->data);
    nc_arena_dispose(&book->arena);
    *book = (nc_book){0};
}

int64_t nc_book_expiry(const nc_json *record) {
    return record ? nc_sealed_number(&(bool){true}, record, "expires") : 0;
}

static int64_t end_ms(const nc_json *record) { return (nc_book_expiry(record) + GRACE) * 1000; }

static bool has_expired(const nc_book *book, const nc_json *record) { return end_ms(record) <= book->version.seen_ms; }

const nc_json *nc_book_find(const nc_book *book, const nc_json *records, const char *key) {
    const nc_json *record = nc_json_find(records, (nacre_str){key, NC_BOOK_KEY_DIGITS});
    return record && !has_expired(book, record) ? record : NULL;
}

int64_t nc_book_next_ms(const nc_book *book) {
    int64_t next = NC_NEVER;
    for (uint32_t i = 0; book->tokens && i < book->tokens->object.count; i++)
        next = NC_MIN(next, end_ms(&book->tokens->object.members[i].value));
    return next;
}

bool nc_book_was_written_by(const nc_book *book, const char *writer) {
    for (uint32_t i = 0; book->writers && i < book->writers->array.count; i++)
        if (nc_str_is(book->writers->array.items[i].text, writer)) return true;
    return false;
}

size_t nc_book_write_others(nc_buf *out, const nc_book *book, const nc_json *records, const char *const *keys,
                            size_t count, bool is_first) {
    size_t written = 0;
    for (uint32_t i = 0; records && i < records->object.count; i++) {
        const nc_json_member *member = &records->object.members[i];
        size_t at = 0;
        while (at < count && !nc_str_eq(member->key, (nacre_str){keys[at], NC_BOOK_KEY_DIGITS})) at++;
        if (at < count || has_expired(book, &member->value)) continue;
        if (written++ || !is_first) nc_buf_addc(out, ',');
        nc_json_write_string(out, member->key);
        nc_buf_addc(out, ':');
        nc_json_write(out, &member->value, NULL);
    }
    return written;
}

void nc_book_format(nc_buf *out, const nc_book *book, const char *writer, const char *key, nacre_str record) {
    nc_buf_addf(out, "{\"version\":1,\"writers\":[\"%s\"", writer);
    for (uint32_t i = 0; book->writers && i < NC_MIN(book->writers->array.count, MOST_WRITERS - 1); i++) {
        nc_buf_addc(out, ',');
        nc_json_write(out, &book->writers->array.items[i], NULL);
    }
    nc_buf_adds(out, "],\"tokens\":{");
    if (key) nc_buf_addf(out, "\"%.*s\":", NC_BOOK_KEY_DIGITS, key);
    nc_buf_add(out, record);
    nc_book_write_others(out, book, book->tokens, &key, key != NULL, !key);
    nc_buf_adds(out, "}}");
    nc_seal(out);
}
