/* The entry of a guest that is a set of commands. argv[0] chooses one. */
#include "common/command.h"
#include "posix/posix.h"

static nc_command *commands;

void nc_command_add(nc_command *command) {
    command->next = commands;
    commands = command;
}

static int run_command(void) {
    static nc_args args = {.next = 1};
    args.argv = nc_startup_strings(&args.argc, NC_STARTUP_ARGS);
    if (!args.argc) return 127;
    const char *slash = strrchr(args.argv[0], '/');
    nc_program = slash ? slash + 1 : args.argv[0];
    nc_this_command = commands;
    while (nc_this_command && !nc_equal(nc_this_command->name, nc_program)) nc_this_command = nc_this_command->next;
    if (!nc_this_command) {
        nc_warn("a command must be started under its own name");
        return 127;
    }
    if (nc_this_command->failure) nc_failure = nc_this_command->failure;
    args.operands = (char **)nc_allocate((size_t)args.argc + 2, sizeof *args.operands);
    nc_load_environment();
    return nc_this_command->run(&args);
}

int nc_entry(uint32_t what, uint32_t a, uint32_t b) {
    (void)a, (void)b;
    if (what == NC_ENTRY_MAIN) nc_exit(run_command());
    if (what != NC_ENTRY_PREPARE) return 126;
    nc_prepare_image();
    return 0;
}
