#include "cli/terminal.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

enum { USUAL_COLUMNS = 80 };

static struct termios original;
static volatile sig_atomic_t is_raw;

bool nc_terminal_make_raw(void) {
    const char *kind = getenv("TERM");
    if (!isatty(STDERR_FILENO) || (kind && strcmp(kind, "dumb") == 0) || tcgetattr(STDIN_FILENO, &original) != 0)
        return false;
    struct termios raw = original;
    raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO | ISIG | IEXTEN);
    raw.c_cc[VMIN] = 1;
    raw.c_cc[VTIME] = 0;
    is_raw = true;
    /* Not TCSAFLUSH, which would lose what was typed or pasted ahead. */
    return tcsetattr(STDIN_FILENO, TCSANOW, &raw) == 0;
}

void nc_terminal_restore(void) {
    if (is_raw) tcsetattr(STDIN_FILENO, TCSANOW, &original);
    is_raw = false;
}

size_t nc_terminal_columns(void) {
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_COLUMNS;
}
