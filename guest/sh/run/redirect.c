/* Redirections, and the descriptors that the shell keeps for itself. */
#include "sh/run/run.h"

enum { FIRST_HIDDEN = 10, HIGHEST_PUBLISHED = 63, NEW_FILE_MODE = 0666, WORD_BITS = 32 };

typedef struct {
    int fd, copy; /* -1 if it was closed */
    int flags;    /* -1 for one that is closed even after `exec` */
} change;

size_t sh_redirection_depth;
static change *changes;
static size_t change_capacity;
static uint32_t own[NC_FD_MAX / WORD_BITS];

static bool is_own(int64_t fd) { return (uint64_t)fd < NC_FD_MAX && (own[fd / WORD_BITS] >> fd % WORD_BITS & 1); }

static int set_own(int fd, bool is_ours) {
    if (fd >= 0 && is_own(fd) != is_ours) own[fd / WORD_BITS] ^= 1U << fd % WORD_BITS;
    return fd;
}

static int own_copy(int fd) {
    return set_own((int)sh_sys(NC_SYS_DUP, fd, FIRST_HIDDEN, NC_DUP_LOWEST | NC_O_CLOEXEC), true);
}

void sh_close(int fd) {
    if (fd >= 0) sh_sys(NC_SYS_CLOSE, set_own(fd, false));
}

bool sh_pipe(int ends[2]) {
    ends[0] = ends[1] = -1;
    int64_t result = sh_sys(NC_SYS_PIPE, nc_bytes(ends, 2 * sizeof *ends), NC_O_CLOEXEC);
    for (int i = 0; i < 2 && result == 0; i++) {
        int fd = set_own(ends[i], true);
        if (fd > 2) continue;
        ends[i] = own_copy(fd);
        sh_close(fd);
    }
    if (result < 0) ends[0] = ends[1] = -1;
    return result == 0 || !sh_error("pipe error: %s", sh_reason(result));
}

int sh_publish(int fd, int flags) {
    int free_fd = HIGHEST_PUBLISHED;
    while (free_fd > FIRST_HIDDEN && sh_sys(NC_SYS_FD_FLAGS, free_fd, -1) >= 0) free_fd--;
    int copy = (int)sh_sys(NC_SYS_DUP, fd, free_fd, NC_DUP_LOWEST | flags);
    sh_close(fd);
    return copy;
}

void sh_drop_own_descriptors(void) {
    for (size_t word = 0; word < SH_COUNT(own); word++)
        while (own[word]) sh_close((int)word * WORD_BITS + __builtin_ctz(own[word]));
    sh_redirection_depth = 0;
}

static void push_change(change added) {
    if (sh_redirection_depth == change_capacity)
        changes = sh_resize(changes, (change_capacity = change_capacity * 2 + 8) * sizeof added);
    changes[sh_redirection_depth++] = added;
}

void sh_close_later(int fd) { push_change((change){fd, -1, -1}); }

/* A script may ask for the very number at which a copy is kept. */
static void vacate(int fd) {
    for (size_t i = 0; is_own(fd) && i < sh_redirection_depth; i++) {
        if (changes[i].copy != fd) continue;
        changes[i].copy = own_copy(fd);
        sh_close(fd);
    }
}

static bool save(int fd) {
    vacate(fd);
    int copy = own_copy(fd);
    if (copy < 0 && copy != -NC_EBADF) return !sh_error("redirection error: cannot duplicate fd: %s", sh_reason(copy));
    push_change((change){fd, copy < 0 ? -1 : copy,
                         fd > 2 && copy >= 0 ? (int)sh_sys(NC_SYS_FD_FLAGS, fd, -1) & NC_O_CLOEXEC : 0});
    return true;
}

void sh_undo_redirections(size_t depth) {
    while (sh_redirection_depth > depth) {
        vacate(changes[sh_redirection_depth - 1].fd);
        change last = changes[--sh_redirection_depth];
        if (last.copy < 0)
            sh_close(last.fd);
        else
            sh_sys(NC_SYS_DUP, last.copy, last.fd, last.flags);
        sh_close(last.copy);
    }
}

void sh_keep_redirections(size_t depth) {
    size_t kept = depth;
    for (size_t i = depth; i < sh_redirection_depth; i++) {
        sh_close(changes[i].copy);
        if (changes[i].flags < 0) changes[kept++] = changes[i];
    }
    sh_redirection_depth = kept;
}

bool sh_redirect_fd(int fd, int source) {
    if (fd == source) return true;
    if (source >= 0 && fd >= sh_descriptor_limit()) return !sh_error("%d: %s", fd, strerror(EBADF));
    if (!save(fd)) return false;
    int64_t result = source < 0 ? sh_sys(NC_SYS_CLOSE, fd) : sh_sys(NC_SYS_DUP, source, fd);
    return source < 0 || result >= 0 || !sh_error("%d: %s", fd, sh_reason(result));
}

static const char *expand_target(sh_word *word) {
    sh_list fields = {0};
    if (sh.options[SH_POSIX])
        sh_push(&fields, sh_expand_string(word));
    else
        sh_expand_fields(&fields, word);
    if (!sh.unwind && fields.count != 1) sh_error("%s: ambiguous redirect", word->text);
    return !sh.unwind && fields.count == 1 ? fields.items[0] : NULL;
}

/* A named pipe may keep this waiting. */
static int64_t open_with_traps(const char *path, int flags) {
    int64_t fd = -NC_EINTR;
    while (fd == -NC_EINTR && !sh.unwind) {
        fd = nc_sys(NC_SYS_OPEN, nc_text(path), flags, NEW_FILE_MODE);
        if (fd == -NC_EINTR || fd == -NC_ECANCELED) sh_take_signals();
        if (fd == -NC_EINTR) sh_run_signal_traps();
    }
    return fd;
}

static int open_file(const char *path, sh_redirect_kind kind) {
    int flags = NC_O_WRITE | NC_O_CREATE | NC_O_TRUNCATE;
    if (kind == SH_REDIRECT_INPUT) flags = NC_O_READ;
    if (kind == SH_REDIRECT_READ_WRITE) flags = NC_O_READ | NC_O_WRITE | NC_O_CREATE;
    if (kind == SH_REDIRECT_APPEND || kind == SH_REDIRECT_APPEND_BOTH) flags = NC_O_WRITE | NC_O_CREATE | NC_O_APPEND;
    if ((flags & NC_O_WRITE) && sh.options[SH_RESTRICTED])
        return -sh_error("%s: restricted: cannot redirect output", path);
    if ((flags & NC_O_TRUNCATE) && kind != SH_REDIRECT_CLOBBER && sh.options[SH_NOCLOBBER] &&
        sh_file_type(path) == NC_TYPE_FILE)
        return -sh_error("%s: cannot overwrite existing file", path);
    int64_t fd = open_with_traps(path, flags);
    if (fd < 0 && sh.unwind) return -1;
    if (fd >= sh_descriptor_limit()) {
        sh_close((int)fd);
        fd = -EMFILE;
    }
    if (fd >= 0) return (int)fd;
    sh_error("%s: %s", path, sh_reason(fd));
    if (sh_starts_with(path, "/dev/tcp/") || sh_starts_with(path, "/dev/udp/"))
        sh_print_error("%s", sh_advice_for("nc"));
    return -1;
}

/* Text that a pipe cannot hold goes into a file that has no name. */
static int open_large_text(const char *text, size_t len) {
    char path[] = "/tmp/sh-thd.XXXXXXXXXX";
    nc_fill_with_random_letters(strchr(path, 'X'), strlen(strchr(path, 'X')));
    int64_t fd = sh_sys(NC_SYS_OPEN, nc_text(path), NC_O_READ | NC_O_WRITE | NC_O_CREATE | NC_O_EXCLUSIVE, 0600),
            result = fd;
    if (fd >= 0) {
        sh_sys(NC_SYS_REMOVE, nc_text(path));
        result = sh_write((int)fd, text, len);
        sh_sys(NC_SYS_SEEK, fd, 0, NC_SEEK_SET);
    }
    if (result >= 0) return (int)fd;
    sh_close((int)fd);
    return -sh_error("cannot create temp file for here-document: %s", sh_reason(result));
}

static int open_text(const sh_redirect *redirect) {
    const char *text = sh_expand_string(redirect->document ? redirect->document : redirect->target);
    if (!redirect->document) text = sh_join((char *[]){(char *)text, "\n"}, 2, "");
    size_t len = strlen(text);
    int ends[2] = {-1, -1};
    if (sh.unwind == SH_DISCARD) {
        sh.unwind = SH_RUNNING;
        return -1;
    }
    if (sh.unwind) return -1;
    if (len > SH_PIPE_CAPACITY) return open_large_text(text, len);
    if (!sh_pipe(ends)) return -1;
    sh_write(ends[1], text, len);
    sh_close(ends[1]);
    return ends[0];
}

/* For {name}>file. */
static bool give_to_variable(const sh_redirect *redirect, int source) {
    int fd = (int)sh_sys(NC_SYS_DUP, source, FIRST_HIDDEN, NC_DUP_LOWEST);
    if (fd < 0) return !sh_error("redirection error: cannot duplicate fd: %s", sh_reason(fd));
    bool is_set = sh_set(redirect->variable, sh_decimal(fd));
    if (!is_set)
        sh_close(fd);
    else if (sh.options[SH_VARREDIR_CLOSE])
        sh_close_later(fd);
    return is_set || !sh_error("%s: cannot assign fd to variable", redirect->variable);
}

static bool install(const sh_redirect *redirect, int source) {
    return redirect->variable ? give_to_variable(redirect, source) : sh_redirect_fd(redirect->fd, source);
}

static bool install_opened(const sh_redirect *redirect, int fd) {
    if (fd < 0) return false;
    if (fd == redirect->fd && !redirect->variable) {
        sh_sys(NC_SYS_FD_FLAGS, set_own(fd, false), 0);
        push_change((change){fd, -1});
        return true;
    }
    bool is_installed = install(redirect, fd);
    sh_close(fd);
    return is_installed;
}

static bool close_target(const sh_redirect *redirect) {
    int64_t fd = redirect->fd;
    const char *value = redirect->variable
                            ? sh_expand_string(sh_scratch_word(sh_format("${%s-}", redirect->variable), SH_AS_QUOTED))
                            : NULL;
    if (value && (!sh_parse_integer(&fd, value) || (uint64_t)fd >= NC_FD_MAX))
        return !sh_error("%s: ambiguous redirect", redirect->variable);
    return sh_redirect_fd((int)fd, -1);
}

static bool duplicate(const sh_redirect *redirect, const char *target) {
    if (sh_equal(target, "-")) return close_target(redirect);
    char *end;
    int64_t source = strtoll(target, &end, 10);
    if (!sh_is_digit(*target) || (*end && !sh_equal(end, "-"))) {
        if (redirect->kind != SH_REDIRECT_DUP_OUTPUT || redirect->fd != 1 || redirect->variable)
            return !sh_error("%s: ambiguous redirect", target);
        return install_opened(redirect, open_file(target, SH_REDIRECT_OUTPUT)) && sh_redirect_fd(2, 1);
    }
    if (source == redirect->fd && !redirect->variable) return true;
    if (is_own(source) || sh_sys(NC_SYS_FD_FLAGS, source, -1) < 0)
        return !sh_error("%s: Bad file descriptor", *end ? sh_decimal(source) : redirect->target->text);
    /* Bash brings a moved descriptor back afterwards only if it replaced one. */
    bool comes_back = *end && !redirect->variable && sh_sys(NC_SYS_FD_FLAGS, redirect->fd, -1) >= 0;
    if (!install(redirect, (int)source)) return false;
    if (comes_back) return sh_redirect_fd((int)source, -1);
    if (*end) sh_close((int)source);
    return true;
}

static bool apply(const sh_redirect *redirect) {
    sh_redirect_kind kind = redirect->kind;
    if (kind <= SH_REDIRECT_DOCUMENT) return install_opened(redirect, open_text(redirect));
    const char *target = expand_target(redirect->target);
    if (!target) return false;
    if (kind == SH_REDIRECT_DUP_INPUT || kind == SH_REDIRECT_DUP_OUTPUT) return duplicate(redirect, target);
    return install_opened(redirect, open_file(target, kind)) &&
           (kind < SH_REDIRECT_APPEND_BOTH || sh_redirect_fd(2, 1));
}

bool sh_redirect_all(const sh_redirect *redirect) {
    for (; redirect; redirect = redirect->next)
        if (sh_gives_up() || !apply(redirect)) return false;
    return true;
}
