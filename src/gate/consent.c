#include "gate/consent.h"

#include <inttypes.h>

#include "base/clock.h"
#include "gate/value.h"

enum { LONGEST_ARGS_KEPT = 4096 };

typedef struct {
    nc_json args, selectors;
} parsed_question;

static int64_t unix_ms(void) { return nc_clock_ns(CLOCK_REALTIME) / NC_MS; }

static bool parse(nc_json *out, nacre_str text, nc_work *work) {
    nacre_status status = nc_json_parse(out, &(nc_json_reader){work->arena, work->meter}, text);
    return status == NACRE_OK || nc_work_halt(work, status == NACRE_ELIMIT ? NC_HALT_METER : NC_HALT_MEMORY);
}

static bool parse_question(parsed_question *out, const nc_question *question, nc_work *work) {
    return parse(&out->args, question->args, work) && parse(&out->selectors, question->selectors, work);
}

static bool names_argument(const nc_where *node, nacre_str key) {
    if (node->kind == NC_WHERE_ARGUMENT) return nc_str_eq(node->path.steps[0], key);
    for (uint32_t i = 0; i < node->count; i++)
        if (names_argument(&node->parts[i], key)) return true;
    return false;
}

/* Leaves in `out` the selectors that `where` says nothing about. */
static bool unnamed_selectors(nc_json *out, const nc_json *selectors, const nc_where *where, nc_work *work) {
    *out = (nc_json){NC_JSON_OBJECT,
                     .object.members = nc_work_take(work, selectors->object.count * sizeof(nc_json_member))};
    for (uint32_t i = 0; out->object.members && i < selectors->object.count; i++)
        if (!names_argument(where, selectors->object.members[i].key))
            out->object.members[out->object.count++] = selectors->object.members[i];
    return out->object.members != NULL;
}

static bool scope_covers(const nc_consent *consent, const parsed_question *call, nc_work *work) {
    nc_truth truth = nc_where_test(&consent->where, &call->args, work);
    if (!consent->approves) return truth != NC_NO;
    nc_json selectors;
    return truth == NC_YES && unnamed_selectors(&selectors, &call->selectors, &consent->where, work) &&
           nc_value_equal(consent->same, &selectors, work);
}

const nc_consent *nc_consents_find(const nc_consent *list, const nc_question *question, nc_work *work) {
    const nc_consent *found = NULL;
    parsed_question call = {0};
    for (int64_t now = unix_ms(); list && nc_work_spend(work, 8); list = list->next) {
        if (now >= list->expires || !nc_str_eq(list->tool, question->tool)) continue;
        if (list->same && call.args.type != NC_JSON_OBJECT && !parse_question(&call, question, work)) break;
        if (!(list->same ? scope_covers(list, &call, work)
                         : nc_str_is(list->fingerprint, question->fingerprint->digits)))
            continue;
        if (!list->approves) return list;
        found = list;
    }
    return found;
}

static nacre_status write_scope(nc_buf *out, const nc_question *question, const nacre_decision *decision, nc_work *work,
                                nacre_error *err) {
    nc_document document;
    nc_where where;
    parsed_question call;
    nc_json same;
    nacre_status status = nc_document_parse(&document, work->arena, NC_LIT(""), decision->where, err);
    if (status == NACRE_OK) status = nc_where_load(&where, &(nc_loader){work->arena, &document, err}, &document.root);
    if (status != NACRE_OK) return status;
    if (!parse_question(&call, question, work) || !unnamed_selectors(&same, &call.selectors, &where, work))
        return nc_out_of_memory(err);
    if (nc_where_test(&where, &call.args, work) < (decision->verdict == NACRE_APPROVE ? NC_YES : NC_UNDECIDED))
        return nc_fail(err, NACRE_ECONFIG, "the decision's \"where\" does not cover the call that it answers");
    nc_buf_adds(out, ",\"where\":");
    nc_json_write(out, &document.root, NULL);
    nc_buf_adds(out, ",\"same\":");
    nc_json_write(out, &same, NULL);
    return NACRE_OK;
}

nacre_status nc_consent_write(nc_buf *out, const nc_question *question, const nacre_decision *decision,
                              const nc_secrets *secrets, nacre_error *err) {
    nc_arena arena = nc_arena_make(NULL);
    nc_buf record = nc_buf_make(NULL, SIZE_MAX);
    nacre_status status = NACRE_OK;
    nc_buf_adds(&record, "{\"tool\":");
    nc_json_write_string(&record, question->tool);
    nc_buf_addf(&record, ",\"verdict\":\"%s\",\"scope\":\"%s\"",
                decision->verdict == NACRE_APPROVE ? "approve" : "reject",
                decision->scope == NACRE_ALWAYS ? "always" : "run");
    if (decision->expiry_ms)
        nc_buf_addf(&record, ",\"expires\":%" PRId64, nc_add_capped(unix_ms(), decision->expiry_ms));
    if (decision->reason.len) nc_buf_adds(&record, ",\"reason\":");
    if (decision->reason.len) nc_json_write_string(&record, decision->reason);
    if (decision->where.len) {
        status = write_scope(&record, question, decision, &(nc_work){&arena}, err);
    } else {
        nc_buf_addf(&record, ",\"fingerprint\":\"%s\"", question->fingerprint->digits);
        if (question->args.len <= LONGEST_ARGS_KEPT)
            nc_buf_addf(&record, ",\"args\":%.*s", (int)question->args.len, question->args.ptr);
    }
    nc_buf_addc(&record, '}');
    if (status == NACRE_OK && record.status == NACRE_OK) nc_secrets_scrub_json(out, secrets, nc_buf_str(&record));
    if (status == NACRE_OK && (record.status != NACRE_OK || out->status != NACRE_OK)) status = nc_out_of_memory(err);
    nc_buf_dispose(&record);
    nc_arena_dispose(&arena);
    return status;
}

static nacre_str text_of(const nc_json *record, const char *key) {
    const nc_json *value = nc_json_get(record, key);
    return value && value->type == NC_JSON_STRING ? value->text : NC_LIT("");
}

static nacre_status load(nc_consent *out, nacre_error *err) {
    static const char *const keys[] = {"tool",        "verdict", "scope", "expires", "reason",
                                       "fingerprint", "args",    "where", "same"};
    const nc_json *record = &out->document.root, *where = nc_json_get(record, "where"),
                  *expires = nc_json_get(record, "expires");
    nc_loader loader = {&out->arena, &out->document, err};
    nacre_status status = nc_document_keys(&out->document, record, keys, NC_COUNT(keys), err);
    if (status != NACRE_OK) return status;
    out->tool = text_of(record, "tool");
    out->fingerprint = text_of(record, "fingerprint");
    out->reason = text_of(record, "reason");
    out->same = nc_json_get(record, "same");
    out->approves = nc_str_is(text_of(record, "verdict"), "approve");
    out->is_for_run = nc_str_is(text_of(record, "scope"), "run");
    out->expires = NC_NEVER;
    bool is_scope = where && out->same && out->same->type == NC_JSON_OBJECT && !out->fingerprint.len;
    bool is_exact = !where && !out->same && out->fingerprint.len == NC_SHA256_DIGITS;
    if (!out->tool.len || !(is_scope || is_exact) ||
        !(out->approves || nc_str_is(text_of(record, "verdict"), "reject")) ||
        !(out->is_for_run || nc_str_is(text_of(record, "scope"), "always")))
        return nc_fail(err, NACRE_ECONFIG,
                       "a decision needs a tool, a verdict, a scope, and either a fingerprint or a where");
    if (expires) status = nc_count_load(&out->expires, &loader, expires);
    return status == NACRE_OK ? nc_where_load(&out->where, &loader, where) : status;
}

nacre_status nc_consents_add(nc_consent **list, nacre_str record, nacre_error *err) {
    nc_consent *consent = nc_alloc(NULL, sizeof *consent);
    if (!consent) return nc_out_of_memory(err);
    nacre_status status = nc_document_parse(&consent->document, &consent->arena, NC_LIT(""), record, err);
    if (status == NACRE_OK) status = load(consent, err);
    if (status != NACRE_OK) {
        nc_consents_free(consent);
        return status;
    }
    consent->next = *list;
    *list = consent;
    return NACRE_OK;
}

nacre_status nc_consents_read(nc_consent **list, const nc_json *records, nacre_error *err) {
    if (records->type != NC_JSON_ARRAY) return nc_fail(err, NACRE_ECONFIG, "the decisions are not a list");
    nacre_status status = NACRE_OK;
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    for (uint32_t i = records->array.count; status == NACRE_OK && i-- > 0; nc_buf_truncate(&text, 0)) {
        nc_json_write(&text, &records->array.items[i], NULL);
        status = text.status == NACRE_OK ? nc_consents_add(list, nc_buf_str(&text), err) : nc_out_of_memory(err);
    }
    nc_buf_dispose(&text);
    return status;
}

void nc_consents_write(nc_buf *out, const nc_consent *list) {
    nc_buf_addc(out, '[');
    for (; list; list = list->next) {
        nc_buf_add(out, list->document.source);
        if (list->next) nc_buf_addc(out, ',');
    }
    nc_buf_addc(out, ']');
}

void nc_consents_end_run(nc_consent **list) {
    for (nc_consent *consent; (consent = *list) != NULL;) {
        if (!consent->is_for_run && consent->expires > unix_ms()) {
            list = &consent->next;
            continue;
        }
        *list = consent->next;
        consent->next = NULL;
        nc_consents_free(consent);
    }
}

void nc_consents_free(nc_consent *list) {
    for (nc_consent *next; list; list = next) {
        next = list->next;
        nc_arena_dispose(&list->arena);
        nc_free(NULL, list);
    }
}
