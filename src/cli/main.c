/* The nacre program: choosing a command. */
#include "cli/cli.h"
#include "cli/output.h"
#include "cli/signals.h"
#include "sandbox/sandbox.h"

static const struct {
    const char *name, *summary;
    int (*run)(char **words);
} commands[] = {
    {"agent", "chat with the personal agent", nc_agent_command},
    {"onboard", "set the agent up", nc_onboard_command},
    {"status", "check the agent's set-up", nc_status_command},
    {"gateway", "serve the agent on Telegram, and run its jobs", nc_gateway_command},
    {"cron", "manage the agent's scheduled jobs", nc_cron_command},
    {"scripts", "manage the agent's saved scripts", nc_scripts_command},
    {"resume", "go on with a run that was suspended for approval", nc_resume_command},
    {"tools", "list and describe the tools that are granted", nc_tools_command},
    {"check", "check a configuration, or ask how it would decide a call", nc_check_command},
    {"approvals", "list and revoke the decisions that hold always", nc_approvals_command},
    {"mcp", "be an MCP server whose one tool, run, can call all the granted ones", nc_mcp_command},
    {"serve", "serve MCP over HTTP, to many tenants", nc_serve_command},
    {"token", "make keys, and mint, narrow and inspect tokens for serve", nc_token_command},
    {"secret", "store, list and remove secrets", nc_secret_command},
    {"workspace", "list, compare, restore, import, export and verify revisions", nc_workspace_command},
};

static int print_help(void) {
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_adds(&text, "Usage: nacre COMMAND [OPTION...] [ARG...]\n\n"
                       "Runs a model's code in a sandbox that has only the tools and folders it is given.\n\n"
                       "Commands:\n");
    for (size_t i = 0; i < NC_COUNT(nc_languages); i++)
        nc_buf_addf(&text, "  %-10s run %s\n", nc_languages[i].name, nc_languages[i].title);
    for (size_t i = 0; i < NC_COUNT(commands); i++)
        nc_buf_addf(&text, "  %-10s %s\n", commands[i].name, commands[i].summary);
    nc_buf_adds(&text, "\nnacre COMMAND --help lists a command's options, and nacre --version gives the version.\n"
                       "To begin: nacre js -e '6 * 7'\n");
    return nc_output_finish(&text, 0);
}

/* Two builds with the same digests have the same guest code, start images and assets. */
static int print_version(char **words) {
    bool is_verbose = words[0] && strcmp(words[0], "--verbose") == 0;
    if (words[is_verbose]) return nc_complain("--version takes only --verbose, not \"%s\"", words[is_verbose]);
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_adds(&text, "nacre " NACRE_VERSION "\n");
    for (const nc_guest *const *guest = nc_guests; is_verbose && *guest; guest++)
        nc_buf_addf(&text, "%s  %s\n", (*guest)->digest, (*guest)->name);
    return nc_output_finish(&text, 0);
}

static int refuse_unknown(const char *word) {
    const char *names[NC_COUNT(nc_languages) + NC_COUNT(commands) + 2] = {"--help", "--version"};
    size_t count = 2;
    for (size_t i = 0; i < NC_COUNT(nc_languages); i++) names[count++] = nc_languages[i].name;
    for (size_t i = 0; i < NC_COUNT(commands); i++) names[count++] = commands[i].name;
    const char *likely = nc_closest_name(nacre_cstr(word), names, count);
    if (likely) return nc_complain("unknown command \"%s\"; did you mean \"%s\"?", word, likely);
    return nc_complain("unknown command \"%s\"; %ssee nacre --help", word,
                       word[0] == '-' ? "options go after the command; " : "");
}

static int run_command(char **words) {
    nacre_str name = nacre_cstr(words[0]);
    if (!words[0]) return nc_complain("a command is needed, as in: nacre js -e '6 * 7'; see nacre --help");
    for (size_t i = 0; i < NC_COUNT(nc_languages); i++)
        if (nc_str_is(name, nc_languages[i].name)) return nc_script_command(&nc_languages[i], words + 1);
    for (size_t i = 0; i < NC_COUNT(commands); i++)
        if (nc_str_is(name, commands[i].name)) return commands[i].run(words + 1);
    if (nc_str_is(name, "--help") || nc_str_is(name, "-h") || nc_str_is(name, "help")) return print_help();
    return nc_str_is(name, "--version") ? print_version(words + 1) : refuse_unknown(words[0]);
}

int main(int argc, char **argv) {
    nc_output_open();
    nc_signals_install();
    if (argc == 3 && strcmp(argv[1], "help") == 0)
        return nc_output_settle(run_command((char *[]){argv[2], "--help", NULL}));
    return nc_output_settle(run_command(argv + (argc > 0)));
}
