/* nacre workspace: its words, and its reports of progress. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/cli.h"
#include "cli/output.h"
#include "cli/workspace_actions.h"
#include "cli/workspace_flags.h"

#define READS "--tenant --max-entries --max-bytes "
#define FILTERS READS "--include --exclude "
#define WRITES "--lease --lease-ms --keep "

static const struct action {
    const char *name, *operands, *help;
    nacre_status (*run)(nc_workspace_task *task, nacre_error *err);
    size_t least, most; /* operands after the URL */
    const char *flags;
    bool publishes;
} actions[] = {
    {"log", "", "list the revisions, the newest first", nc_workspace_do_log, 0, 0, "--tenant "},
    {"diff", "[FROM [TO]]", "list what changed; by default, in the last publish", nc_workspace_do_diff, 0, 2, FILTERS},
    {"restore", "REVISION", "publish an earlier revision's files again", nc_workspace_do_restore, 1, 1, READS WRITES,
     true},
    {"import", "FOLDER", "publish a folder's files in place of the current ones", nc_workspace_do_import, 1, 1,
     FILTERS WRITES "--no-gitignore ", true},
    {"export", "FOLDER", "write a revision's files to a new folder", nc_workspace_do_export, 1, 1,
     FILTERS "--revision "},
    {"gc", "", "delete what no revision, reader or writer needs", nc_workspace_do_gc, 0, 0, "--tenant --keep "},
    {"verify", "", "check every byte of every revision; exit with 1 after damage", nc_workspace_do_verify, 0, 0, READS},
};

static int print_help(void) {
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_adds(&text, "Usage: nacre workspace ACTION URL [OPERAND...] [OPTION...]\n\n"
                       "URL is a folder's path or s3://BUCKET/PREFIX, as for --workspace.\n"
                       "A revision is \"current\", a name, or at least six digits of an id.\n\nActions:\n");
    for (const struct action *row = actions; row < actions + NC_COUNT(actions); row++)
        nc_buf_addf(&text, "  %s URL %-*s %s\n", row->name, 16 - (int)strlen(row->name), row->operands, row->help);
    nc_buf_adds(&text, "\nOptions:\n"
                       "  --json                print JSON\n"
                       "  --name NAME           for import and restore: name the revision, which keeps it\n"
                       "  --drop NAME           for gc: take a name away, or with a last * all that begin so\n"
                       "\nSettings, which also go with --workspace:\n");
    nc_workspace_flags_help(&text);
    return nc_output_finish(&text, 0);
}

typedef struct {
    int64_t due;
    bool is_shown;
} meter;

/* Short work says nothing. A terminal gets one line that changes, and a log a line now and then. */
static void report(const char *what, int64_t done, int64_t total, void *user) {
    meter *self = user;
    if (nc_now() < self->due) return;
    bool is_terminal = isatty(STDERR_FILENO);
    char line[128], of[32] = "";
    if (total) (void)snprintf(of, sizeof of, " of %" PRId64, total);
    (void)snprintf(line, sizeof line, is_terminal ? "\rnacre: %s: %" PRId64 "%s\033[K" : "nacre: %s: %" PRId64 "%s\n",
                   what, done, of);
    nc_output_write(NACRE_STDERR, nacre_cstr(line));
    *self = (meter){nc_now() + (is_terminal ? 100 * NC_MS : 5 * NC_SECOND), is_terminal};
}

/* Reads "--option VALUE" or "--option=VALUE", if that is next. */
static bool read_value(int *status, const char **out, const char *option, char ***words) {
    nacre_str value = nacre_cstr(**words), name;
    nc_str_split(&name, &value, '=');
    if (!nc_str_is(name, option)) return false;
    bool is_repeated = *out != NULL;
    ++*words;
    *out = value.ptr ? value.ptr : **words ? *(*words)++ : "";
    if (is_repeated || !**out) *status = nc_complain("%s takes one name", option);
    return true;
}

static int read_words(nc_workspace_task *task, const char **url, nc_workspace_flags *flags, const struct action *action,
                      char **words) {
    size_t count = 0;
    int status = 0;
    for (bool takes_options = true; *words && status == 0;) {
        if (!takes_options || (*words)[0] != '-') {
            if (count <= NC_COUNT(task->operands)) *(count ? &task->operands[count - 1] : url) = *words;
            count++;
        } else if (strcmp(*words, "--") == 0) {
            takes_options = false;
        } else if (strcmp(*words, "--json") == 0) {
            task->json = true;
        } else if (nc_workspace_flag_read(&status, flags, &words, action->flags) ||
                   (action->publishes && read_value(&status, &task->name, "--name", &words)) ||
                   (action->run == nc_workspace_do_gc && read_value(&status, &task->drop, "--drop", &words))) {
            continue;
        } else {
            return nc_complain("nacre workspace %s has no option \"%s\"; see nacre workspace --help", action->name,
                               *words);
        }
        words++;
    }
    if (status != 0 || (count > action->least && count <= action->most + 1)) return status;
    return nc_complain("expected: nacre workspace %s URL %s", action->name, action->operands);
}

static int run(nc_workspace_task *task, const char *url, const nc_workspace_flags *flags, const struct action *action) {
    nc_buf settings = nc_buf_make(NULL, SIZE_MAX);
    nc_workspace_flags_write(&settings, flags, action->publishes ? "manual" : "never");
    nacre_error err;
    meter progress = {nc_now() + NC_SECOND};
    nacre_status status = settings.status
                              ? nc_out_of_memory(&err)
                              : nc_workspace_new(&task->workspace, nacre_cstr(url), nc_buf_str(&settings), &err);
    if (status == NACRE_OK) {
        task->workspace->progress = (nc_progress){report, &progress};
        status = action->run(task, &err);
    }
    nacre_workspace_close(task->workspace);
    nc_buf_dispose(&settings);
    if (progress.is_shown) nc_output_write(NACRE_STDERR, NC_LIT("\n"));
    if (status == NACRE_OK) return nc_output_finish(&task->out, task->has_found_damage ? NC_EXIT_REFUSED : 0);
    nc_buf_dispose(&task->out);
    nc_say("%s", err.message);
    return task->has_found_damage ? NC_EXIT_REFUSED : NC_EXIT_OWN_ERROR;
}

int nc_workspace_command(char **words) {
    for (char **word = words; *word && strcmp(*word, "--") != 0; word++)
        if (strcmp(*word, "--help") == 0 || strcmp(*word, "-h") == 0) return print_help();
    const struct action *action = actions;
    while (action < actions + NC_COUNT(actions) && !nc_str_is(nacre_cstr(words[0]), action->name)) action++;
    if (action == actions + NC_COUNT(actions))
        return nc_complain("expected log, diff, restore, import, export, gc or verify; see nacre workspace --help");
    nc_workspace_task task = {.out = nc_buf_make(NULL, SIZE_MAX)};
    nc_workspace_flags flags = {0};
    const char *url = NULL;
    int status = read_words(&task, &url, &flags, action, words + 1);
    if (status == 0) status = run(&task, url, &flags, action);
    nc_workspace_flags_dispose(&flags);
    return status;
}
