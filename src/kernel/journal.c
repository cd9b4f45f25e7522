#include "kernel/journal.h"

#include "base/error.h"
#include "kernel/fs/fs.h"

enum { LARGEST_ERROR = 127 };

nc_journal *nc_journal_new(const nc_kernel *kernel) {
    nc_journal *journal = nc_alloc(NULL, sizeof *journal);
    if (!journal) return NULL;
    journal->heap = nc_heap_make(kernel->heap.limit);
    journal->opening = nc_buf_make(NULL, SIZE_MAX);
    journal->schedule = journal->inputs = nc_buf_make(&journal->heap, SIZE_MAX);
    return journal;
}

void nc_journal_free(nc_journal *journal) {
    if (!journal) return;
    nc_snapshot_dispose(&journal->start);
    nc_buf_dispose(&journal->opening);
    nc_buf_dispose(&journal->schedule);
    nc_buf_dispose(&journal->inputs);
    nc_free(NULL, journal);
}

static void put_opening(nc_buf *out, const nc_kernel *kernel, const nacre_run_options *options) {
    const nc_process *session = kernel->sessions[options->language];
    nc_put_number(out, options->language);
    nc_put_number(out, session && (session->vm || session->parked));
    nc_put_number(out, options->input_events);
    nc_put_text(out, options->input);
    nc_put_text(out, options->code);
    nc_put_text(out, options->name);
    nc_put_number(out, options->arg_count);
    for (size_t i = 0; i < options->arg_count; i++) nc_put_text(out, options->args[i]);
}

nacre_status nc_journal_start(nc_kernel *kernel, const nacre_run_options *options, nacre_error *err) {
    /* Or the files would be made, with a reading of the clock, by whoever came first. */
    if (!kernel->fs) kernel->fs = nc_fs_new(kernel, nc_clock_ns(CLOCK_REALTIME));
    nc_journal *journal = kernel->fs ? nc_journal_new(kernel) : NULL;
    if (!journal) return nc_out_of_memory(err);
    put_opening(&journal->opening, kernel, options);
    nacre_status status = nc_snapshot_take(&journal->start, kernel, NULL, err);
    kernel->run.journal = journal;
    return status;
}

uint64_t nc_mix_number(uint64_t digest, uint64_t number) {
    digest = (digest ^ digest >> 29 ^ number) * 0x9E3779B97F4A7C15U;
    return digest + 1;
}

uint64_t nc_mix_text(uint64_t digest, nacre_str text) {
    uint64_t word;
    for (; text.len >= sizeof word; text = nc_str_from(text, sizeof word)) {
        memcpy(&word, text.ptr, sizeof word);
        digest = nc_mix_number(digest, word);
    }
    word = 0;
    if (text.len) memcpy(&word, text.ptr, text.len);
    return nc_mix_number(digest, word);
}

void nc_journal_end_turn(nc_journal *journal) {
    if (journal->turn.calls == 0) return;
    nc_put_number(&journal->schedule, NC_JOURNAL_TURN);
    nc_put_number(&journal->schedule, (uint64_t)journal->turn.pid);
    nc_put_number(&journal->schedule, journal->turn.calls);
    nc_put_number(&journal->schedule, nc_turn_check(&journal->turn));
    journal->turn = (nc_turn){0};
}

void nc_journal_count(nc_journal *journal, int32_t pid, uint64_t digest) {
    if (!journal) return;
    if (!journal->replays && journal->turn.pid != pid) nc_journal_end_turn(journal);
    journal->turn = (nc_turn){pid, journal->turn.calls + 1, nc_mix_number(journal->turn.digest, digest)};
}

nc_buf *nc_journal_add(nc_journal *journal, nc_journal_entry entry) {
    if (!journal || journal->replays) return NULL;
    nc_journal_end_turn(journal);
    nc_put_number(&journal->schedule, entry);
    return &journal->schedule;
}

int64_t nc_door_result(nc_journal *journal, int64_t most, int64_t result) {
    if (!journal) return result;
    if (!journal->replays) {
        nc_put_signed(&journal->inputs, result);
        return result;
    }
    result = nc_take_signed(&journal->past);
    return nc_wire_expect(&journal->past, result >= -LARGEST_ERROR && result <= most) ? result : -NC_EIO;
}

void nc_door_bytes(nc_journal *journal, char *bytes, size_t size) {
    if (!journal) return;
    if (!journal->replays) {
        nc_buf_add(&journal->inputs, (nacre_str){bytes, size});
        return;
    }
    nacre_str past = nc_take_bytes(&journal->past, size);
    memcpy(bytes, past.ptr, past.len);
    memset(bytes + past.len, 0, size - past.len);
}

void nc_door_buffer(nc_journal *journal, nc_buf *buffer) {
    if (nc_replays(journal))
        nc_buf_add(buffer, nc_take_text(&journal->past));
    else if (journal)
        nc_put_text(&journal->inputs, nc_buf_str(buffer));
}

void nc_door_stat(nc_journal *journal, nc_stat *stat) {
    if (nc_replays(journal))
        *stat = nc_take_stat(&journal->past);
    else if (journal)
        nc_put_stat(&journal->inputs, stat);
}

int64_t nc_door_clock(nc_journal *journal, int clock, int64_t now) {
    if (!journal) return now;
    int64_t *last = &journal->clocks[clock];
    if (!journal->replays) {
        now = NC_MAX(now, 0);
        nc_put_signed(&journal->inputs, now - *last);
    } else if (__builtin_add_overflow(*last, nc_take_signed(&journal->past), &now) || now < 0) {
        nc_wire_expect(&journal->past, false);
        now = 0;
    }
    return *last = now;
}
