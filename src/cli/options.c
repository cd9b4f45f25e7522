#include "cli/options.h"

#include <stdlib.h>

#include "base/document.h"
#include "cli/cli.h"
#include "cli/output.h"
#include "cli/settings.h"
#include "cli/signals.h"
#include "tools/host.h"

typedef enum { CONFIG, SETTING, JSON, AUDIT, CAPTURE, TRACE, SUSPEND, APPROVE, REJECT, HELP, WORKSPACE } option_kind;

typedef struct {
    const char *name, *value_name;
    option_kind kind;
    const char *help;
    nc_setting_fn *apply;
} option;

struct nc_setting {
    const option *option;
    const char *value;
};

static const option known[] = {
    {"--config", "FILE", CONFIG, "read tools, grants, guards, limits, env and mounts from FILE"},
    {"--allow", "PATTERN", SETTING, "grant the tools that match, with no conditions", nc_set_grant},
    {"--mount", "HOST[:GUEST][:MODE]", SETTING, "show a folder at GUEST (/workspace); MODE: overlay (default), ro, rw",
     nc_set_mount},
    {"--workspace", "URL", WORKSPACE, "keep /workspace in a folder or in S3; nacre workspace --help has its settings"},
    {"--limit", "NAME=VALUE", SETTING, "set a limit, such as cpu_ms or memory_mb; none lifts it", nc_set_limit},
    {"--env", "NAME=VALUE", SETTING, "set a variable for scripts, which inherit none", nc_set_env},
    {"--json", NULL, JSON, "print the result as JSON, and nothing else"},
    {"--audit", "FILE", AUDIT, "append events to FILE, as a hash chain; nacre check verifies it"},
    {"--capture-content", NULL, CAPTURE, "put code, arguments, results and output in the events"},
    {"--trace-id", "ID", TRACE, "put ID in the events"},
    {"--suspend", "FILE", SUSPEND, "when a call needs approval, save the run to FILE and exit with 75"},
    {"--approve", "ID", APPROVE, "approve the pending call ID"},
    {"--reject", "ID", REJECT, "reject the pending call ID"},
    {"--help", NULL, HELP, "print this help"},
};

static bool runs_scripts(const nc_usage *usage) { return usage->code_option || usage->resumes; }

static bool applies(const option *row, const nc_usage *usage) {
    if (row->kind == APPROVE || row->kind == REJECT) return usage->resumes;
    return (row->kind != SUSPEND && row->kind != WORKSPACE) || runs_scripts(usage) ||
           (row->kind == WORKSPACE && usage->serves);
}

static int print_help(const nc_usage *usage) {
    enum { NAME_COLUMNS = 28 };
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_addf(&text, "%s\nOptions:\n", usage->help);
    for (const option *row = known; row < known + NC_COUNT(known); row++)
        if (row->help && applies(row, usage))
            nc_buf_addf(&text, "  %s %-*s %s\n", row->name, NAME_COLUMNS - (int)strlen(row->name),
                        row->value_name ? row->value_name : "", row->help);
    return nc_output_finish(&text, 0);
}

static int refuse_unknown(const nc_usage *usage, nacre_str name) {
    const char *names[NC_COUNT(known)];
    for (size_t i = 0; i < NC_COUNT(known); i++) names[i] = known[i].name;
    const char *likely = name.len > 2 ? nc_closest_name(name, names, NC_COUNT(names)) : NULL;
    for (size_t i = 0; i < NC_COUNT(nc_languages); i++)
        if (nc_str_is(name, nc_languages[i].code_option)) likely = usage->code_option;
    if (likely) return nc_complain("unknown option \"%.*s\"; did you mean \"%s\"?", NC_FMT(name), likely);
    return nc_complain("unknown option \"%.*s\"; see nacre %s --help", NC_FMT(name), usage->command);
}

static int take(nc_options *options, const option *row, const char *value) {
    switch (row->kind) {
    case CONFIG:
        if (options->config) return nc_complain("--config is given twice; put it all in one file");
        options->config = value;
        break;
    case SUSPEND:
        if (options->suspend) return nc_complain("--suspend is given twice; name one file");
        options->suspend = value;
        break;
    case APPROVE:
    case REJECT:
    case SETTING: options->settings[options->setting_count++] = (struct nc_setting){row, value}; break;
    case JSON: options->json = true; break;
    case AUDIT:
        if (options->audit) return nc_complain("--audit is given twice; name one file");
        options->audit = value;
        break;
    case CAPTURE: options->capture_content = true; break;
    case TRACE: options->trace_id = value; break;
    case HELP: options->help = true; break;
    case WORKSPACE:
        if (options->workspace->url) return nc_complain("--workspace is given twice; name one");
        options->workspace->url = value;
        break;
    }
    return 0;
}

/* Reads "--name", "--name=value" or "--name value", and moves past it. */
static int read_option(nc_options *options, const nc_usage *usage, char ***words) {
    int status;
    if ((runs_scripts(usage) || usage->serves) &&
        nc_workspace_flag_read(&status, &options->workspace->flags, words, NULL))
        return status;
    nacre_str value = nacre_cstr(*(*words)++), name;
    nc_str_split(&name, &value, '=');
    if (nc_str_is(name, "-h")) name = NC_LIT("--help");
    const option *row = known;
    while (row < known + NC_COUNT(known) && !nc_str_is(name, row->name)) row++;
    if (row == known + NC_COUNT(known)) return refuse_unknown(usage, name);
    if (!applies(row, usage)) return nc_complain("nacre %s does not take %s", usage->command, row->name);
    if (!row->value_name && value.ptr) return nc_complain("%s takes no value", row->name);
    if (!row->value_name || value.ptr) return take(options, row, value.ptr);
    return **words ? take(options, row, *(*words)++) : nc_complain("%s needs a value: %s", row->name, row->value_name);
}

/* `-e CODE --limit ...` would otherwise run without the limit, and without a word. */
static void warn_of_late_option(const char *word) {
    nacre_str value = nacre_cstr(word), name;
    nc_str_split(&name, &value, '=');
    for (const option *row = known; row < known + NC_COUNT(known); row++)
        if (row->value_name && nc_str_is(name, row->name))
            (void)nc_complain("warning: %s follows the code, so it is the script's; put it first, or put -- before it",
                              row->name);
}

/* A script's arguments follow it, so there the first operand ends the options. Elsewhere they may be mixed. */
static int read_words(nc_options *options, const nc_usage *usage, char **words) {
    char **operand = options->operands = words;
    int status = 0;
    while (*words && status == 0 && !options->help) {
        options->has_code = usage->code_option && strcmp(*words, usage->code_option) == 0;
        if (options->has_code || strcmp(*words, "--") == 0) {
            words++;
            break;
        }
        if ((*words)[0] == '-' && (*words)[1])
            status = read_option(options, usage, &words);
        else if (usage->code_option)
            break;
        else
            *operand++ = *words++;
    }
    while (*words) *operand++ = *words++;
    *operand = NULL;
    if (status == 0 && !options->help && options->workspace->flags.first && !options->workspace->url)
        return nc_complain("%s needs --workspace URL", options->workspace->flags.first);
    if (options->has_code && !options->operands[0]) return nc_complain("%s needs a value: CODE", usage->code_option);
    if (options->has_code && options->operands[1]) warn_of_late_option(options->operands[1]);
    return status;
}

nacre_status nc_options_new_sandbox(nacre_sandbox **out, const nc_options *options, nacre_error *err) {
    nacre_status status = nacre_host_sandbox_new(out, options->host, err);
    for (size_t i = 0; status == NACRE_OK && i < options->setting_count; i++) {
        const struct nc_setting *setting = &options->settings[i];
        nacre_error problem;
        if (setting->option->apply && (status = setting->option->apply(*out, setting->value, &problem)) != NACRE_OK)
            nc_error_set(err, "%s %.*s: %s", setting->option->name, NC_FMT(nacre_cstr(setting->value)),
                         problem.message);
    }
    return status;
}

static void say_line(nacre_str line) { nc_say("%s", line.ptr); }

static int make_sandbox(nc_options *options) {
    nacre_error err;
    nacre_host_options from = {.size = sizeof from, .config_file = nacre_cstr(options->config)};
    if (nacre_host_new(&options->host, &from, &err)) return nc_complain("%s", err.message);
    options->host->on_log = say_line;
    nc_signals_guard(options->host);
    for (const struct nc_setting *each = options->settings; each < options->settings + options->setting_count; each++)
        if (each->option->apply == nc_set_mount && nc_check_mount(options->host, each->value, &err) != NACRE_OK)
            return nc_complain("--mount %.*s: %s", NC_FMT(nacre_cstr(each->value)), err.message);
    if (nc_options_new_sandbox(&options->sandbox, options, &err)) return nc_complain("%s", err.message);
    if (options->config && !realpath(options->config, options->owner)) *options->owner = 0;
    return nacre_sandbox_validate(options->sandbox, &err) == NACRE_OK ? 0 : nc_complain("%s", err.message);
}

static int start_audit(nc_options *options) {
    if (!options->audit)
        return options->capture_content || options->trace_id
                   ? nc_complain("--capture-content and --trace-id need --audit FILE")
                   : 0;
    nacre_error err;
    if (nacre_audit_file_open(&options->audit_file, nacre_cstr(options->audit), &err) != NACRE_OK)
        return nc_complain("%s", err.message);
    nacre_audit_options audit = {sizeof audit, nacre_audit_file_write, NULL, options->audit_file,
                                 options->capture_content};
    return nacre_sandbox_audit(options->sandbox, &audit, &err) == NACRE_OK ? 0 : nc_complain("%s", err.message);
}

int nc_options_run(const nc_usage *usage, char **words, int (*command)(const nc_options *options, const void *context),
                   const void *context) {
    size_t count = 0;
    while (words[count]) count++;
    nc_workspace_option workspace = {0};
    nc_options options = {.workspace = &workspace, .settings = nc_alloc(NULL, (count + 1) * sizeof *options.settings)};
    int status = options.settings ? read_words(&options, usage, words) : nc_complain("out of memory");
    if (status == 0 && options.help)
        status = print_help(usage);
    else if (status == 0 && (status = make_sandbox(&options)) == 0 &&
             (!(runs_scripts(usage) || usage->serves) || (status = start_audit(&options)) == 0))
        status = command(&options, context);
    nacre_sandbox_free(options.sandbox);
    nacre_workspace_close(workspace.handle);
    nc_workspace_flags_dispose(&workspace.flags);
    nacre_audit_file_close(options.audit_file);
    nc_signals_free_host(options.host);
    nc_free(NULL, options.settings);
    return status;
}

int nc_options_open_workspace(const nc_options *options) {
    nc_workspace_option *workspace = options->workspace;
    if (!workspace->url) return 0;
    nc_buf settings = nc_buf_make(NULL, SIZE_MAX);
    nc_workspace_flags_write(&settings, &workspace->flags, "success");
    nacre_error err;
    nacre_status status = settings.status
                              ? nc_out_of_memory(&err)
                              : nacre_workspace_open(&workspace->handle, options->sandbox, nacre_cstr(workspace->url),
                                                     nc_buf_str(&settings), &err);
    nc_buf_dispose(&settings);
    return status == NACRE_OK ? 0 : nc_complain("%s", err.message);
}

int nc_options_open_checkouts(nc_checkouts **out, const nc_options *options) {
    *out = NULL;
    const nc_workspace_option *workspace = options->workspace;
    if (!workspace->url) return 0;
    nc_buf settings = nc_buf_make(NULL, SIZE_MAX);
    nc_workspace_flags_write(&settings, &workspace->flags, "success");
    nacre_error err;
    nacre_status status = settings.status ? nc_out_of_memory(&err)
                                          : nc_checkouts_new(out, options->sandbox, nacre_cstr(workspace->url),
                                                             nc_buf_str(&settings), &err);
    nc_buf_dispose(&settings);
    return status == NACRE_OK ? 0 : nc_complain("%s", err.message);
}

const char *nc_options_allowed(const nc_options *options, size_t index) {
    for (size_t i = 0; i < options->setting_count; i++)
        if (options->settings[i].option->apply == nc_set_grant && index-- == 0) return options->settings[i].value;
    return NULL;
}

const char *nc_options_decided(bool *approves, const nc_options *options, size_t index) {
    for (size_t i = 0; i < options->setting_count; i++) {
        option_kind kind = options->settings[i].option->kind;
        *approves = kind == APPROVE;
        if ((kind == APPROVE || kind == REJECT) && index-- == 0) return options->settings[i].value;
    }
    return NULL;
}
