/* find's actions. */
#include <stdio.h>
#include <sys/wait.h>

#include "files/find.h"
#include "posix/posix.h"

enum { TO_FILE = 1, WITH_NUL = 2, WITH_FORMAT = 4 };
enum { IN_FOLDER = 1, ASKS = 2, BATCH_BYTES = 128 << 10, HALF_A_YEAR = 180 * 86400 };

struct nc_find_batch {
    char **command; /* ends in NULL */
    NC_LIST(char *) words;
    size_t bytes;
    char *folder; /* to run in, or NULL */
    bool gathers;
};

static NC_LIST(nc_find_batch *) batches;
static NC_LIST(nc_writer *) outputs;

/* Printing */

static nc_writer *open_output(const char *path) {
    if (nc_equal(path, "/dev/stdout")) return &nc_stdout;
    for (size_t i = 0; i < outputs.count; i++)
        if (nc_equal(outputs.items[i]->name, path)) return outputs.items[i];
    nc_writer *out = nc_allocate(1, sizeof *out);
    *out = (nc_writer){.fd = nc_equal(path, "/dev/stderr") ? 2
                                                           : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666),
                       .name = path};
    if (out->fd < 0) nc_die_errno("%s", nc_quote_value(path));
    NC_APPEND(outputs, out);
    return out;
}

static void flush_outputs(void) {
    nc_flush();
    for (size_t i = 0; i < outputs.count; i++) nc_writer_flush(outputs.items[i]);
}

static void parse_output(nc_find_node *node) {
    node->out = node->primary->variant & TO_FILE ? open_output(nc_find_argument(node)) : &nc_stdout;
    if (node->primary->variant & WITH_FORMAT) nc_find_check_format(node->text = nc_find_argument(node));
}

static bool print_path(nc_find_node *node, nc_walk *file) {
    nc_write(node->out, file->path, strlen(file->path));
    nc_writec(node->out, node->primary->variant & WITH_NUL ? 0 : '\n');
    return true;
}

static bool print_format(nc_find_node *node, nc_walk *file) {
    return nc_find_print_format(node->out, node->text, file), true;
}

static void print_escaped(nc_writer *out, const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (strchr("\b\t\n\f\r", *at))
            nc_writef(out, "\\%c", "btnvfr"[*at - '\b']);
        else
            nc_writef(out, *at < ' ' || *at > '~' ? "\\%03o" : strchr(" \"\\", *at) ? "\\%c" : "%c", *at);
    }
}

static bool print_listing(nc_find_node *node, nc_walk *file) {
    if (!nc_find_status(file)) return true;
    int64_t age = nc_find.started.tv_sec - file->status.st_mtime;
    nc_find_print_format(node->out, "%9i %6k %M %3n %-8u %-8g %8s %Tb %Te ", file);
    nc_find_print_format(node->out, age > HALF_A_YEAR || age < -3600 ? " %TY " : "%TH:%TM ", file);
    print_escaped(node->out, file->path);
    char *target = file->type == NC_TYPE_SYMLINK ? nc_link_target(file->path) : NULL;
    if (target) nc_write(node->out, " -> ", 4), print_escaped(node->out, target);
    free(target);
    nc_writec(node->out, '\n');
    return true;
}

/* Running commands */

static void check_gathering(const nc_find_node *node, char **words, size_t count) {
    for (size_t i = 0; i + 1 < count; i++)
        if (strstr(words[i], "{}")) nc_die("Only one instance of {} is supported with %s ... +", node->word);
    if (!nc_equal(words[count - 1], "{}"))
        nc_die("In %s the %s must appear by itself, but you specified %s",
               nc_quote_value(nc_format("%s ... {} +", node->word)), nc_quote_value("{}"),
               nc_quote_value(words[count - 1]));
}

static void parse_command(nc_find_node *node) {
    nc_find_batch *batch = node->batch = nc_allocate(1, sizeof *batch);
    char **words = batch->command = nc_find.words;
    size_t count = 0;
    for (const char *word; !nc_equal(word = nc_find_argument(node), ";"); count++) {
        batch->gathers =
            count && !(node->primary->variant & ASKS) && nc_equal(word, "+") && strstr(words[count - 1], "{}");
        if (batch->gathers) break;
    }
    if (!count) nc_die("invalid argument `;' to `%s'", node->word);
    if (batch->gathers) check_gathering(node, words, count--);
    words[count] = NULL;
    NC_APPEND(batches, batch);
}

static pid_t start(nc_find_batch *batch, bool has_input) {
    char *here = batch->folder ? getcwd(NULL, 0) : NULL;
    if (batch->folder && (!here || chdir(batch->folder) != 0)) nc_die_errno("Failed to change directory");
    int empty = has_input ? -1 : open("/dev/null", O_RDONLY);
    pid_t pid = nc_spawn(batch->words.items, has_input ? NULL : (int[]){empty, 1, 2});
    if (pid < 0) nc_warn_errno("%s", nc_quote_value(batch->words.items[0]));
    if (empty >= 0) close(empty);
    if (here && chdir(here) != 0) nc_die_errno("Failed to restore initial working directory: %s", here);
    free(here);
    return pid;
}

static bool run(nc_find_batch *batch, bool has_input) {
    flush_outputs();
    NC_APPEND(batch->words, NULL);
    int status = 1 << 8;
    pid_t pid = start(batch, has_input);
    if (pid > 0) waitpid(pid, &status, 0);
    if (WIFSIGNALED(status))
        nc_warn("%s terminated by signal %d", nc_quote_value(batch->words.items[0]), WTERMSIG(status));
    while (batch->words.count) free(batch->words.items[--batch->words.count]);
    batch->bytes = 0;
    if (status && batch->gathers) nc_status = 1;
    return status == 0;
}

static void add_word(nc_find_batch *batch, const char *pattern, const char *path) {
    nc_buffer word = {0};
    for (const char *mark; (mark = strstr(pattern, "{}")); pattern = mark + 2)
        nc_buffer_addf(&word, "%.*s%s", (int)(mark - pattern), pattern, path);
    nc_buffer_adds(&word, pattern);
    batch->bytes += word.len + 1;
    NC_APPEND(batch->words, nc_buffer_string(&word));
}

static bool execute(nc_find_node *node, nc_walk *file) {
    nc_find_batch *batch = node->batch;
    bool asks = node->primary->variant & ASKS;
    if (asks) {
        nc_eprintf("< %s ... %s > ? ", *batch->command, file->path);
        if (!nc_read_yes()) return false;
    }
    char *folder = node->primary->variant & IN_FOLDER ? nc_dir_name(file->path) : NULL;
    char *path = nc_format("%s%s", folder && *file->name != '/' ? "./" : "", folder ? file->name : file->path);
    if (batch->words.count &&
        (batch->bytes + strlen(path) >= BATCH_BYTES || (folder && !nc_equal(folder, batch->folder))))
        run(batch, true);
    free(batch->folder);
    batch->folder = folder;
    if (!batch->words.count)
        for (char **word = batch->command; *word; word++) add_word(batch, *word, path);
    if (batch->gathers) add_word(batch, "{}", path);
    free(path);
    return batch->gathers || run(batch, !asks);
}

void nc_find_finish(void) {
    for (size_t i = 0; i < batches.count; i++)
        if (batches.items[i]->words.count) run(batches.items[i], true);
    flush_outputs();
}

/* The rest */

static void parse_delete(nc_find_node *node) { (void)node, nc_find.has_delete = nc_find.is_depth_first = true; }
static void parse_prune(nc_find_node *node) { (void)node, nc_find.has_prune = true; }

static bool delete_file(nc_find_node *node, nc_walk *file) {
    (void)node;
    if (nc_equal(file->path, ".") || remove(file->path) == 0 || (errno == ENOENT && nc_find.ignores_vanished))
        return true;
    return nc_fail_errno("cannot delete %s", nc_quote_value(file->path));
}

static bool prune(nc_find_node *node, nc_walk *file) { return (void)node, file->skip = true; }
static bool quit(nc_find_node *node, nc_walk *file) { return (void)node, (void)file, nc_find.is_quitting = true; }

const nc_find_primary nc_find_actions[] = {
    {"print", parse_output, print_path, 0, true},
    {"print0", parse_output, print_path, WITH_NUL, true},
    {"printf", parse_output, print_format, WITH_FORMAT, true},
    {"ls", parse_output, print_listing, 0, true},
    {"fprint", parse_output, print_path, TO_FILE, true},
    {"fprint0", parse_output, print_path, TO_FILE | WITH_NUL, true},
    {"fprintf", parse_output, print_format, TO_FILE | WITH_FORMAT, true},
    {"fls", parse_output, print_listing, TO_FILE, true},
    {"exec", parse_command, execute, 0, true},
    {"execdir", parse_command, execute, IN_FOLDER, true},
    {"ok", parse_command, execute, ASKS, true},
    {"okdir", parse_command, execute, ASKS | IN_FOLDER, true},
    {"delete", parse_delete, delete_file, 0, true},
    {"prune", parse_prune, prune},
    {"quit", NULL, quit},
    {0},
};
