/* nacre secret: the stored secrets. A value is never on a command line, where other users and histories would see it.
 */
#include <unistd.h>

#include "base/error.h"
#include "cli/cli.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "tools/read.h"
#include "tools/secret_store.h"

enum { CONTROL_C = 3, CONTROL_D = 4, CONTROL_U = 21, DELETE = 127 };

static const char help[] =
    "Usage: nacre secret set NAME      reads the value from the terminal, unseen, or from standard input\n"
    "       nacre secret list\n"
    "       nacre secret remove NAME\n\n"
    "A configuration uses one as \"secrets\": {\"NAME\": {\"hosts\": [\"api.example.com\"]}}.\n";

static nacre_status read_unseen(nc_buf *out, const char *name, nacre_error *err) {
    if (!nc_terminal_make_raw())
        return nc_fail(err, NACRE_ESYSTEM, "this terminal cannot hide what is typed; pipe the value in instead");
    nc_output_write(NACRE_STDERR, NC_LIT("Value of "));
    nc_output_write(NACRE_STDERR, nacre_cstr(name));
    nc_output_write(NACRE_STDERR, NC_LIT(": "));
    char key = CONTROL_C;
    while (read(STDIN_FILENO, &key, 1) == 1 && key != '\n' && key != '\r' && key != CONTROL_C && key != CONTROL_D) {
        if (key == DELETE || key == '\b' || key == CONTROL_U)
            nc_buf_truncate(out, key == CONTROL_U || !out->len ? 0 : out->len - 1);
        else
            nc_buf_addc(out, key);
    }
    nc_terminal_restore();
    nc_output_write(NACRE_STDERR, NC_LIT("\n"));
    if (out->status != NACRE_OK) return nc_buf_fail(out, err, "the value is too large; nothing was stored");
    return key == '\n' || key == '\r' ? NACRE_OK : nc_fail(err, NACRE_ESTATE, "nothing was stored");
}

nacre_status nc_secret_ask(const char *name, nacre_error *err) {
    nc_buf value = nc_buf_make(NULL, NC_SECRET_MAX + 8);
    nacre_status status = nc_secret_check_name(nacre_cstr(name), err);
    if (status == NACRE_OK)
        status = isatty(STDIN_FILENO) ? read_unseen(&value, name, err)
                                      : nc_read_all(&value, STDIN_FILENO, "standard input", err);
    if (status == NACRE_OK) status = nc_secret_store_write(nacre_cstr(name), nc_secret_trim(nc_buf_str(&value)), err);
    nc_buf_dispose(&value);
    return status;
}

int nc_secret_command(char **words) {
    nacre_str action = nacre_cstr(words[0]);
    size_t count = 0;
    bool wants_help = false;
    for (; words[count]; count++) wants_help |= !strcmp(words[count], "--help") || !strcmp(words[count], "-h");
    nc_buf out = nc_buf_make(NULL, SIZE_MAX);
    nacre_error err;
    nacre_status status = NACRE_OK;
    if (wants_help)
        nc_buf_adds(&out, help);
    else if (nc_str_is(action, "list") && count == 1)
        status = nc_secret_store_list(&out, &err);
    else if (nc_str_is(action, "remove") && count == 2)
        status = nc_secret_store_remove(nacre_cstr(words[1]), &err);
    else if (nc_str_is(action, "set") && count == 2)
        status = nc_secret_ask(words[1], &err);
    else if (nc_str_is(action, "set") && count > 2)
        return nc_complain("a value is not taken from the command line, where others can see it; leave it out");
    else
        return nc_complain("expected set NAME, list or remove NAME; see nacre secret --help");
    return nc_output_finish(&out, status == NACRE_OK ? 0 : nc_complain("%s", err.message));
}
