/* uname, arch, hostname and nproc. They describe the sandbox, and say nothing of the host. */
#include <sys/utsname.h>

#include "common/command.h"
#include "posix/posix.h"

static const nc_option uname_options[] = {{'a', "all"},
                                          {'s', "kernel-name"},
                                          {'n', "nodename"},
                                          {'r', "kernel-release"},
                                          {'v', "kernel-version"},
                                          {'m', "machine"},
                                          {'p', "processor"},
                                          {'i', "hardware-platform"},
                                          {'o', "operating-system"},
                                          {0}};
static const nc_option hostname_options[] = {{'s', "short"},
                                             {'f', "fqdn"},
                                             {'f', "long"},
                                             {'i', "ip-address", NC_UNSUPPORTED},
                                             {'I', "all-ip-addresses", NC_UNSUPPORTED},
                                             {0}};
static const nc_option nproc_options[] = {{NC_LONG, "all"}, {NC_LONG + 1, "ignore", NC_VALUE}, {0}};

static int print_system(const char *chosen) {
    static const char letters[] = "snrvmpio";
    struct utsname names;
    uname(&names);
    const char *parts[] = {names.sysname, names.nodename, names.release, names.version,
                           names.machine, "unknown",      "unknown",     "GNU/Linux"},
               *gap = "";
    for (size_t i = 0; i < NC_COUNT(parts); i++)
        if (strchr(chosen, letters[i])) nc_printf("%s%s", gap, parts[i]), gap = " ";
    nc_putc('\n');
    return 0;
}

static int uname_main(nc_args *args) {
    static nc_buffer chosen;
    for (int option; (option = nc_next_option(args));) nc_buffer_addc(&chosen, (char)option);
    nc_expect_operands(args, 0, 0);
    return print_system(strchr(nc_buffer_string(&chosen), 'a') ? "snrvmo" : chosen.len ? chosen.ptr : "s");
}

static int arch_main(nc_args *args) {
    while (nc_next_option(args)) continue;
    nc_expect_operands(args, 0, 0);
    return print_system("m");
}

static int hostname_main(nc_args *args) {
    while (nc_next_option(args)) continue;
    if (args->count) nc_die("you must be root to change the host name");
    return print_system("n");
}

static int nproc_main(nc_args *args) {
    while (nc_next_option(args))
        if (args->value) nc_integer_argument(args->value, 0, INT64_MAX, "invalid number");
    nc_expect_operands(args, 0, 0);
    nc_puts("1\n");
    return 0;
}

static const char uname_usage[] =
    "[OPTION]...\n"
    "Describe the system: -s kernel (the default), -n host name, -r release, -v version, -m machine,\n"
    "-p processor, -i platform, -o operating system, -a all that is known.\n";

NC_COMMAND("uname", uname_main, uname_options, uname_usage);
NC_COMMAND("arch", arch_main, NULL, "\nPrint the kind of machine.\n");
NC_COMMAND("hostname", hostname_main, hostname_options, "[-s | -f]\nPrint the host name.\n");
NC_COMMAND("nproc", nproc_main, nproc_options, "[--all] [--ignore=N]\nPrint the number of processors.\n");
