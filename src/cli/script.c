/* nacre js and its like: finding the script and its arguments. */
#include <stdio.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/output.h"
#include "cli/run.h"
#include "tools/read.h"

enum { LARGEST_SCRIPT = 256 << 20 };

static int run_with_arguments(const nc_options *options, nacre_run_options script, char **words) {
    while (words[script.arg_count]) script.arg_count++;
    nacre_str *args = nc_alloc(NULL, (script.arg_count + 1) * sizeof *args);
    if (!args) return nc_complain("out of memory");
    for (size_t i = 0; i < script.arg_count; i++) args[i] = nacre_cstr(words[i]);
    script.args = args;
    int status = nc_run_attached(options, script, false);
    nc_free(NULL, args);
    return status;
}

static int run_file(const nc_options *options, const nc_language *language) {
    const char *path = options->operands[0];
    bool is_input = !path || strcmp(path, "-") == 0;
    nc_buf code = nc_buf_make(NULL, LARGEST_SCRIPT);
    nacre_error err;
    nacre_status read =
        is_input ? nc_read_all(&code, STDIN_FILENO, "standard input", &err) : nc_read_file(&code, path, &err);
    nacre_run_options script = {
        .language = language->id, .code = nc_buf_str(&code), .name = nacre_cstr(is_input ? NULL : path)};
    int status;
    if (read == NACRE_OK)
        status = run_with_arguments(options, script, options->operands + (path != NULL));
    else if (!is_input && strpbrk(path, " (;\n"))
        status = nc_complain("%s; to run code, put %s before it", err.message, language->code_option);
    else
        status = nc_complain("%s", err.message);
    nc_buf_dispose(&code);
    return status;
}

static int run_script(const nc_options *options, const void *context) {
    const nc_language *language = context;
    char **words = options->operands;
    if (nc_options_open_workspace(options) != 0) return NC_EXIT_OWN_ERROR;
    if (!words[0] && isatty(STDIN_FILENO))
        return options->suspend ? nc_complain("--suspend needs a script") : nc_interact(options, language);
    if (!options->has_code) return run_file(options, language);
    nacre_run_options script = {.language = language->id, .code = nacre_cstr(words[0])};
    return run_with_arguments(options, script, words + 1 + (words[1] && strcmp(words[1], "--") == 0));
}

int nc_script_command(const nc_language *language, char **words) {
    char help[1024];
    (void)snprintf(help, sizeof help,
                   "Usage: nacre %s [OPTION...] (FILE | %s CODE | -) [ARG...]\n\n"
                   "Runs %s in a sandbox that has only the tools and folders it is given.\n"
                   "Options come first: all that follows the script is its own. With no script, a terminal gets\n"
                   "an interactive session, and anything else on standard input is read as the script.\n\n"
                   "Exit status: the script's own; 75 if suspended; 124 after a limit; 125 for Nacre's own errors;\n"
                   "130 after Ctrl-C.\n",
                   language->name, language->code_option, language->title);
    return nc_options_run(&(nc_usage){language->name, language->code_option, help}, words, run_script, language);
}
