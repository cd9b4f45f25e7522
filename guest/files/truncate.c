/* truncate: set the size of files. */
#include "files/files.h"

static const nc_option options[] = {
    {'c', "no-create"}, {'o', "io-blocks"}, {'r', "reference", NC_VALUE}, {'s', "size", NC_VALUE}, {0}};

static char operation;
static int64_t amount = -1;

static void read_size(const char *text) {
    text += strspn(text, " \t");
    operation = *text && strchr("+-<>/%", *text) ? *text : 0;
    const char *digits = text + !!operation;
    if (operation && (*digits == '+' || *digits == '-')) nc_die_usage("multiple relative modifiers specified");
    amount = nc_size_argument(digits, 0, INT64_MAX, "Invalid number");
    if (!amount && (operation == '/' || operation == '%')) nc_die("division by zero");
}

/* Returns -1 on overflow. */
static int64_t new_size(int64_t size, int64_t unit) {
    int64_t by;
    if (__builtin_mul_overflow(amount, unit, &by)) return -1;
    switch (operation) {
    case '+': return by > INT64_MAX - size ? -1 : size + by;
    case '-': return NC_MAX(size - by, 0);
    case '<': return NC_MIN(size, by);
    case '>': return NC_MAX(size, by);
    case '/': return size - size % by;
    case '%': return size + (by - size % by) % by;
    default: return by;
    }
}

static void resize(const char *path, int flags, const struct stat *reference, bool counts_blocks) {
    struct stat status;
    int fd = open(path, flags, 0666);
    if (fd < 0 || fstat(fd, &status) != 0) {
        if ((flags & O_CREAT) || errno != ENOENT) nc_fail_errno("cannot open %s for writing", nc_quote(path));
        return;
    }
    int64_t size = new_size(reference ? reference->st_size : status.st_size, counts_blocks ? status.st_blksize : 1);
    if (size < 0)
        nc_fail("overflow extending size of file %s", nc_quote(path));
    else if (ftruncate(fd, size) != 0)
        nc_fail_errno("failed to truncate %s at %lld bytes", nc_quote(path), size);
    close(fd);
}

static int truncate_main(nc_args *args) {
    const char *model = NULL;
    int flags = O_WRONLY | O_CREAT;
    bool counts_blocks = false;
    for (int option; (option = nc_next_option(args));) {
        if (option == 'c') flags = O_WRONLY;
        if (option == 'o') counts_blocks = true;
        if (option == 'r') model = args->value;
        if (option == 's') read_size(args->value);
    }
    if (!model && amount < 0) nc_die_usage("you must specify either ‘--size’ or ‘--reference’");
    if (model && amount >= 0 && !operation) nc_die_usage("you must specify a relative ‘--size’ with ‘--reference’");
    if (counts_blocks && amount < 0) nc_die_usage("‘--io-blocks’ was specified but ‘--size’ was not");
    if (!args->count) nc_die_usage("missing file operand");
    struct stat reference;
    if (model && stat(model, &reference) != 0) nc_die_errno("cannot stat %s", nc_quote(model));
    if (amount < 0) operation = '+', amount = 0;
    for (int i = 0; i < args->count; i++) resize(args->operands[i], flags, model ? &reference : NULL, counts_blocks);
    return nc_status;
}

static const char usage[] = "OPTION... FILE...\n"
                            "Cut or extend each FILE to a size.\n"
                            "  -c, --no-create        create no files\n"
                            "  -o, --io-blocks        SIZE counts blocks, not bytes\n"
                            "  -r, --reference=RFILE  start from RFILE's size\n"
                            "  -s, --size=SIZE        such as 10K. Before it: + more, - less, < at most, > at least,\n"
                            "                         / round down, % round up\n";

NC_COMMAND("truncate", truncate_main, options, usage);
