/* The event API: three calls are in flight together, and are answered last first. */
#include <nacre.h>
#include <stdio.h>

enum { MOST_CALLS = 8 };

static const char script[] = "const ask = async (city) => console.log('answered', (await echo({city})).city);\n"
                             "await Promise.all(['Oslo', 'Lima', 'Pune'].map(ask));\n";

typedef struct {
    nacre_call *calls[MOST_CALLS];
    size_t count;
} pending;

static void hold(pending *held, nacre_call *call) {
    printf("host: holding %s\n", nacre_call_args(call).ptr);
    if (held->count < MOST_CALLS)
        held->calls[held->count++] = call;
    else
        nacre_call_fail(call, nacre_cstr("too many calls at once"));
}

/* A real host would answer from its own event loop, or from any thread, whenever each result arrives. */
static void answer_newest(pending *held) {
    nacre_call *call = held->calls[--held->count];
    nacre_call_return(call, nacre_call_args(call));
}

static nacre_status drive(nacre_result **result, nacre_sandbox *sandbox, nacre_error *err) {
    pending held = {{NULL}, 0};
    const nacre_event *event;
    nacre_status status = NACRE_OK;
    while (!*result && (status = nacre_run_next(&event, sandbox, NACRE_UNLIMITED, err)) == NACRE_OK) {
        switch (event->type) {
        case NACRE_EVENT_OUTPUT: printf("%.*s", (int)event->data.len, event->data.ptr); break;
        case NACRE_EVENT_CALL: hold(&held, event->call); break;
        case NACRE_EVENT_WAIT:
            if (held.count)
                answer_newest(&held);
            else
                nacre_run_wait(sandbox, event->timeout_ns);
            break;
        case NACRE_EVENT_DONE: *result = event->result; break;
        default: break; /* Events that the run's options did not ask for never come. */
        }
    }
    while (held.count) answer_newest(&held); /* Every call must be answered, even after its run. */
    return status;
}

int main(void) {
    nacre_tool echo = {.size = sizeof echo, .name = nacre_cstr("echo")};
    nacre_run_options run = {
        .size = sizeof run, .language = NACRE_JS, .code = nacre_cstr(script), .output_events = true};

    nacre_sandbox *sandbox = NULL;
    nacre_result *result = NULL;
    nacre_error err;
    bool failed = nacre_sandbox_new(&sandbox, NULL, &err) || nacre_sandbox_add_tool(sandbox, &echo, &err) ||
                  nacre_sandbox_allow(sandbox, echo.name, &err) || nacre_run_start(sandbox, &run, &err) ||
                  drive(&result, sandbox, &err);
    if (failed) (void)fprintf(stderr, "%s\n", err.message);
    int exit_code = failed ? 1 : nacre_result_exit_code(result);

    nacre_result_free(result);
    nacre_sandbox_free(sandbox);
    return exit_code;
}
