/* tee: copy standard input to files as well as to standard output. */
#include <signal.h>

#include "text/text.h"

static const nc_option options[] = {
    {'a', "append"}, {'i', "ignore-interrupts"}, {'p', "output-error", NC_LONG_OPTIONAL}, {0}};

typedef struct {
    int fd;
    const char *name;
} output;

static bool reports_broken_pipe, exits_on_error;

static void report(const char *name) {
    nc_fail_errno("%s", nc_quote_if_needed(name));
    if (exits_on_error) nc_exit(1);
}

/* Drops the outputs that fail, and returns how many are left. */
static size_t write_to_all(output *outputs, size_t count, nc_span chunk) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        errno = (int)-nc_write_all(outputs[i].fd, chunk.ptr, chunk.len);
        if (!errno)
            outputs[kept++] = outputs[i];
        else if (errno != EPIPE || reports_broken_pipe)
            report(outputs[i].name);
    }
    return kept;
}

static int tee_main(nc_args *args) {
    enum { WARN, WARN_NOPIPE, EXIT, EXIT_NOPIPE };
    static const char *const modes[] = {"warn", "warn-nopipe", "exit", "exit-nopipe", NULL};
    int placement = O_TRUNC;
    for (int option; (option = nc_next_option(args));) {
        if (option == 'a') placement = O_APPEND;
        if (option == 'i') (void)signal(SIGINT, SIG_IGN);
        if (option != 'p') continue;
        int mode = args->value ? nc_choose("--output-error", args->value, modes) : WARN_NOPIPE;
        reports_broken_pipe = mode == WARN || mode == EXIT;
        exits_on_error = mode == EXIT || mode == EXIT_NOPIPE;
        (void)signal(SIGPIPE, SIG_IGN);
    }
    NC_LIST(output) outputs = {0};
    NC_APPEND(outputs, (output){1, "standard output"});
    for (int i = 0; i < args->count; i++) {
        int fd = open(args->operands[i], O_WRONLY | O_CREAT | placement, 0666);
        if (fd < 0)
            report(args->operands[i]);
        else
            NC_APPEND(outputs, (output){fd, args->operands[i]});
    }
    nc_reader in;
    nc_reader_init(&in, 0);
    for (nc_span chunk; outputs.count && nc_read_chunk(&in, &chunk);)
        outputs.count = write_to_all(outputs.items, outputs.count, chunk);
    free(outputs.items);
    nc_close_saying(&in, "read error", NULL);
    return nc_status;
}

static const char usage[] = "[OPTION]... [FILE]...\n"
                            "Copy standard input to each FILE and to standard output.\n"
                            "  -a, --append               add to the files\n"
                            "  -i, --ignore-interrupts\n"
                            "  -p                         go on when a pipe is closed\n"
                            "      --output-error[=MODE]  on a failed write: warn, warn-nopipe, exit or exit-nopipe\n";

NC_COMMAND("tee", tee_main, options, usage);
