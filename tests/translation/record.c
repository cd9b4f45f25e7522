/* usage: record (js | sh | rogue | numbers) SCRIPT...
 * Runs each script in a new sandbox, and prints all that passes between the kernel and the guests, for replay.mjs.
 * The linker sends the kernel's calls of the engine here. */
#include <stdio.h>
#include <stdlib.h>

#include "engine/vm.h"
#include "sandbox/sandbox.h"

enum { BEGIN, PATCH, ANSWER, EXIT };
enum { MOST_VMS = 64, BLOCK = 256 };

/* One call of a guest's entry. */
typedef struct {
    const nc_vm *vm;
    uint64_t number, fuel;
    const nc_exit *last;
    nc_buf memory; /* as the guest left it */
} trace;

extern const nc_guest nc_guest_rogue, nc_guest_numbers;
nacre_status __real_nc_vm_call(nc_vm *vm, uint32_t what, uint32_t a, uint32_t b, nacre_error *err);
nc_exit *__real_nc_vm_resume(nc_vm *vm, int64_t *fuel);

static trace traces[MOST_VMS];
static uint64_t trace_count;

static void put(uint64_t kind, const trace *of, nacre_str text, const uint64_t values[8]) {
    uint64_t head[] = {kind, of->number, text.len};
    if (!fwrite(head, sizeof head, 1, stdout) || !fwrite(values, 8 * sizeof *values, 1, stdout) ||
        (text.len && !fwrite(text.ptr, text.len, 1, stdout)))
        abort();
}

static trace *trace_of(const nc_vm *vm) {
    for (trace *each = traces; each < traces + MOST_VMS; each++)
        if (each->vm == vm || !each->vm) return each;
    abort();
}

static nacre_str memory_of(const nc_vm *vm) { return (nacre_str){nc_vm_bytes(vm, 0, 0), nc_vm_memory_size(vm)}; }

static uint32_t checksum(nacre_str memory) {
    uint32_t sum = 0, word;
    for (size_t at = 0; at < memory.len; at += sizeof word) {
        memcpy(&word, memory.ptr + at, sizeof word);
        sum = ((sum << 5 | sum >> 27) ^ word) * 0x9E3779B1U;
    }
    return sum;
}

nacre_status __wrap_nc_vm_call(nc_vm *vm, uint32_t what, uint32_t a, uint32_t b, nacre_error *err) {
    trace *self = trace_of(vm);
    nc_buf_dispose(&self->memory);
    *self = (trace){vm, ++trace_count, .memory = nc_buf_make(NULL, SIZE_MAX)};
    put(BEGIN, self, nacre_cstr(vm->guest->name), (uint64_t[8]){what, a, b, nc_vm_memory_size(vm)});
    return __real_nc_vm_call(vm, what, a, b, err);
}

static void put_hosts_writes(const trace *self) {
    nacre_str now = memory_of(self->vm);
    if (!self->memory.len) put(PATCH, self, now, (uint64_t[8]){0});
    for (size_t at = 0; at < self->memory.len; at += BLOCK)
        if (memcmp(now.ptr + at, self->memory.ptr + at, BLOCK) != 0)
            put(PATCH, self, (nacre_str){now.ptr + at, BLOCK}, (uint64_t[8]){at});
    if (self->last) put(ANSWER, self, NC_LIT(""), (uint64_t[8]){(uint64_t)self->last->result});
}

nc_exit *__wrap_nc_vm_resume(nc_vm *vm, int64_t *fuel) {
    trace *self = trace_of(vm);
    if (!self->last || self->last->reason != NC_EXIT_FUEL) put_hosts_writes(self);
    int64_t before = *fuel;
    nc_exit *exit = __real_nc_vm_resume(vm, fuel);
    self->last = exit;
    self->fuel += (uint64_t)(before - *fuel);
    if (exit->reason == NC_EXIT_FUEL) return exit;
    nc_buf_truncate(&self->memory, 0);
    nc_buf_add(&self->memory, memory_of(vm));
    put(EXIT, self, nacre_cstr(exit->reason == NC_EXIT_TRAP ? exit->trap : ""),
        (uint64_t[8]){exit->reason, checksum(nc_buf_str(&self->memory)), self->fuel,
                      exit->reason == NC_EXIT_RETURN ? (uint64_t)exit->result : exit->number, exit->args[0],
                      exit->args[1], exit->args[2], exit->args[3]});
    return exit;
}

static void echo(nacre_call *call, void *unused) {
    (void)unused;
    nacre_call_return(call, nacre_call_args(call));
}

/* Prints the result on standard error, a line for each script. */
static nacre_status run(const nc_guest *guest, const char *script, nacre_error *err) {
    nacre_sandbox *sandbox;
    nacre_run_options options = {sizeof options, guest == nc_guests[NACRE_SH], nacre_cstr(script)};
    nacre_str policy = NC_LIT("{\"grants\": [{\"tool\": \"echo\"}], \"limits\": {\"cpu_ms\": null}}");
    nacre_status status = nacre_sandbox_new(&sandbox, &(nacre_options){sizeof(nacre_options), policy}, err);
    if (!status) status = nacre_sandbox_add_tool(sandbox, &(nacre_tool){sizeof(nacre_tool), NC_LIT("echo")}, err);
    if (!status) status = nc_sandbox_start(sandbox, guest, &options, err);
    for (const nacre_event *event; !status && !(status = nacre_run_next(&event, sandbox, NACRE_UNLIMITED, err));) {
        if (event->type == NACRE_EVENT_CALL) echo(event->call, NULL);
        if (event->type != NACRE_EVENT_DONE) continue;
        nacre_bytes json;
        if (!(status = nacre_result_json(&json, event->result, err))) (void)fprintf(stderr, "%s\n", json.ptr);
        nacre_bytes_free(&json);
        nacre_result_free(event->result);
        break;
    }
    nacre_sandbox_free(sandbox);
    return status;
}

int main(int count, char **words) {
    const nc_guest *guest = NULL,
                   *all[] = {nc_guests[NACRE_JS], nc_guests[NACRE_SH], &nc_guest_rogue, &nc_guest_numbers};
    for (size_t i = 0; count > 1 && i < NC_COUNT(all); i++)
        if (strcmp(all[i]->name, words[1]) == 0) guest = all[i];
    nacre_error err = {"there is no such guest"};
    nacre_status status = guest ? NACRE_OK : NACRE_EINVAL;
    for (int i = 2; i < count && status == NACRE_OK; i++) status = run(guest, words[i], &err);
    if (status != NACRE_OK) (void)fprintf(stderr, "%s\n", err.message);
    return status != NACRE_OK;
}
