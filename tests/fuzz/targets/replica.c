/* What replicas keep in their store. The lines are a roster, a book of budgets, one gate's uses of its grants, and the
 * head of a parcel, which are given good checksums. The rest is the parcel's parts. */
#include "fuzz.h"
#include "gate/tally.h"
#include "serve/budgets.h"
#include "serve/parcel.h"
#include "serve/roster.h"
#include "workspace/sealed.h"

#define KEY "00000000000000000000000000000000"
#define GRANTS "[{\"tool\":\"pay\",\"max_calls\":3,\"max_total\":{\"n\":10},\"rate\":\"2/1d\"}]"

static nc_buf sealed(nacre_str line) {
    nc_buf data = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_add(&data, line);
    nc_seal(&data);
    return data;
}

static void read_roster(nacre_str line) {
    nc_buf data = sealed(line), again = nc_buf_make(NULL, SIZE_MAX);
    nc_roster roster = {0}, copy = {0};
    if (nc_roster_parse(&roster, nc_buf_str(&data), "store", &fuzz_error) == NACRE_OK) {
        for (size_t i = 0; i < roster.count; i++)
            MUST(!strpbrk(roster.slots[i].saved.text, "/.") && !strpbrk(roster.slots[i].suspended.text, "/."));
        nc_roster_format(&again, &roster);
        MUST_WORK(nc_roster_parse(&copy, nc_buf_str(&again), "store", &fuzz_error));
        MUST(copy.count == roster.count);
        for (size_t i = 0; i < roster.count; i++)
            MUST(strcmp(copy.slots[i].claim.digits, roster.slots[i].claim.digits) == 0 &&
                 copy.slots[i].until_ms == roster.slots[i].until_ms);
    }
    nc_free(NULL, roster.slots);
    nc_free(NULL, copy.slots);
    nc_buf_dispose(&data);
    nc_buf_dispose(&again);
}

static void read_book(nacre_str line) {
    nc_book book = {.version.seen_ms = 100000, sealed(line)}, next = {book.version, nc_buf_make(NULL, SIZE_MAX)};
    if (nc_book_parse(&book, "store", "book", &fuzz_error) == NACRE_OK) {
        nc_book_format(&next.data, &book, "writer", NULL, NC_LIT(""));
        MUST_WORK(nc_book_parse(&next, "store", "book", &fuzz_error));
        MUST(nc_book_was_written_by(&next, "writer") && nc_book_next_ms(&next) > next.version.seen_ms);
        MUST(nc_book_expiry(nc_book_find(&next, next.tokens, KEY)) ==
             nc_book_expiry(nc_book_find(&book, book.tokens, KEY)));
    }
    nc_book_dispose(&book);
    nc_book_dispose(&next);
}

/* Each try starts from what the last one wrote. */
static size_t count_allowed(nc_tally *tally, nc_arena *arena, nc_json used) {
    for (size_t count = 0;; count++) {
        nc_decision decision;
        if (nc_tally_read(tally, (const nc_json *[]){&used}, &fuzz_error) != NACRE_OK) {
            MUST(count == 0);
            return 0;
        }
        MUST_WORK(
            nc_gate_decide(&decision, tally->gate, &(nc_request){NC_LIT("pay"), NC_LIT("{\"n\":4}"), nc_now(), true}));
        nc_buf text = nc_buf_make(NULL, SIZE_MAX);
        bool is_allowed = decision.code == NC_TOOL_OK;
        if (is_allowed) {
            nc_tally_write(&text, tally, &decision, 0, &used);
            MUST(nc_json_parse(&used, &(nc_json_reader){arena}, nc_arena_copy(arena, nc_buf_str(&text))) == NACRE_OK);
        }
        nc_buf_dispose(&text);
        nc_decision_dispose(&decision);
        if (!is_allowed) return count;
    }
}

static void read_uses(nacre_str line) {
    nc_gate *gate = nc_gate_new();
    nc_arena *arena = nc_gate_arena(gate);
    nc_document policy;
    nc_tally tally;
    nc_json used;
    MUST_WORK(nc_document_parse(&policy, arena, NC_LIT(""), NC_LIT(GRANTS), &fuzz_error));
    MUST_WORK(nc_gate_load(gate, &policy, &policy.root, &fuzz_error));
    MUST_WORK(nc_gate_add_tool(gate, &(nacre_tool){sizeof(nacre_tool), NC_LIT("pay")}, &fuzz_error));
    MUST(nc_tally_open(&tally, gate, NC_LIT("pay")));
    if (nc_json_parse(&used, &(nc_json_reader){arena}, line) == NACRE_OK && used.type == NC_JSON_OBJECT)
        MUST(count_allowed(&tally, arena, used) <= 2);
    nc_tally_dispose(&tally);
    nc_gate_free(gate);
}

static void read_parcel(nacre_str head, nacre_str parts) {
    nc_buf data = sealed(head);
    nc_buf_add(&data, parts);
    nc_parcel parcel;
    if (nc_parcel_parse(&parcel, nc_buf_str(&data), "store", "parcel", &fuzz_error) == NACRE_OK)
        MUST(parcel.draft.len + parcel.out.len + parcel.err.len + parcel.save.len == parts.len);
    nc_buf_dispose(&data);
}

FUZZ(replica) {
    read_roster(fuzz_line(&input));
    read_book(fuzz_line(&input));
    read_uses(fuzz_line(&input));
    nacre_str head = fuzz_line(&input);
    read_parcel(head, input);
}
