/* The journal of one run: how it began, and all that it could not have worked out by itself.
 *
 * Processes affect each other only through system calls, so the order in which those complete is the whole schedule,
 * whatever the fuel of one build or another. A call that waits must have had no effect yet, or count as two, as the
 * open of a named pipe does. The schedule also has what the caller did between them. What came from outside during a
 * call (the clock, random bytes, the host's files, the list of tools) passes the door, and is in the inputs. In a
 * replay the door gives the same again, and nothing outside is asked or changed. */
#ifndef NC_KERNEL_JOURNAL_H
#define NC_KERNEL_JOURNAL_H

#include "kernel/snapshot.h"

typedef enum {
    NC_JOURNAL_TURN,
    NC_JOURNAL_REPLY,
    NC_JOURNAL_INPUT,
    NC_JOURNAL_WRITE,
    NC_JOURNAL_REMOVE,
    NC_JOURNAL_BATCH
} nc_journal_entry;

/* Calls that one process completed in a row. */
typedef struct {
    int32_t pid;
    uint64_t calls, digest;
} nc_turn;

struct nc_journal {
    nc_snapshot start;
    nc_buf opening; /* the run's options */
    nc_heap heap;   /* bounds the next two; once it has refused, the run can go on but cannot be saved */
    nc_buf schedule, inputs;
    nc_turn turn; /* not yet in the schedule */
    int64_t clocks[NC_CLOCK_CPU + 1];
    bool is_masked; /* secrets were blotted out of it, so what the script asks for may differ by those bytes */

    bool replays;
    bool is_settling; /* the replay is past its last entry, and processes only go on until they wait */
    nc_wire past;     /* the inputs that are left to replay */
};

/* Every function here accepts a NULL journal, which is that of a run that cannot be suspended. */

/* For a run whose session is about to start. */
nacre_status nc_journal_start(nc_kernel *kernel, const nacre_run_options *options, nacre_error *err);
nc_journal *nc_journal_new(const nc_kernel *kernel);
void nc_journal_free(nc_journal *journal);
static inline bool nc_replays(const nc_journal *journal) { return journal && journal->replays; }

/* Mixes something that a process asked for, or got, into a digest. It finds mistakes; it does not stop forgers. */
uint64_t nc_mix_number(uint64_t digest, uint64_t number);
uint64_t nc_mix_text(uint64_t digest, nacre_str text);
static inline uint32_t nc_turn_check(const nc_turn *turn) { return (uint32_t)(turn->digest >> 32); }

void nc_journal_count(nc_journal *journal, int32_t pid, uint64_t digest);
void nc_journal_end_turn(nc_journal *journal);
/* Begins an entry and returns where to put the rest of it, or NULL if nothing is being recorded. */
nc_buf *nc_journal_add(nc_journal *journal, nc_journal_entry entry);

/* The door. Each records what it is given, or in a replay replaces it. */

/* `call` gives a number up to `most`, or minus an error. A replay does not make it. */
#define NC_DOOR(journal, most, call) nc_door_result(journal, most, nc_replays(journal) ? 0 : (call))
int64_t nc_door_result(nc_journal *journal, int64_t most, int64_t result);
void nc_door_bytes(nc_journal *journal, char *bytes, size_t size);
void nc_door_buffer(nc_journal *journal, nc_buf *buffer); /* In a replay it must be empty. */
void nc_door_stat(nc_journal *journal, nc_stat *stat);
int64_t nc_door_clock(nc_journal *journal, int clock, int64_t now);

/* replay.c. Writes the run of a kernel that is paused. */
nacre_status nc_journal_write(nc_buf *out, nc_kernel *kernel, nacre_error *err);
/* Starts that run in a kernel that was restored from `start`, which it takes over, and brings it to the same point.
 * After a success it is paused, and nc_run_finish() and nc_run_dispose() must follow. */
nacre_status nc_journal_replay(nc_kernel *kernel, nc_snapshot *start, nc_wire *in, bool is_masked, nacre_error *err);

/* scheduler.c. Runs one process until the journal's turn has `calls`, or it cannot go on. */
void nc_run_alone(nc_kernel *kernel, nc_process *process, uint64_t calls);

#endif
