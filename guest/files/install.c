/* install: copy files and set their mode, or make folders. */
#include "files/copy.h"

static const nc_option options[] = {NC_TARGET_OPTIONS,
                                    {'c'},
                                    {'d', "directory"},
                                    {'D'},
                                    {'m', "mode", NC_VALUE},
                                    {'o', "owner", NC_VALUE},
                                    {'g', "group", NC_VALUE},
                                    {'p', "preserve-timestamps"},
                                    {'C', "compare", NC_UNSUPPORTED},
                                    {'s', "strip", NC_UNSUPPORTED},
                                    {0}};

enum { USUAL_MODE = 0755 };

static nc_copying how = {.follow = NC_FOLLOW_ALL, .removes_first = true};

static bool make_folders(const char *name) {
    char *path = nc_duplicate(name, strlen(name));
    bool is_made = true;
    for (char *at = path, next = '/'; is_made && next; *at = next) {
        at += strspn(at, "/");
        at += strcspn(at, "/");
        if (!at[strspn(at, "/")]) at += strlen(at);
        next = *at;
        *at = 0;
        if (nc_is_folder(path)) continue;
        is_made = mkdir(path, USUAL_MODE) == 0 || nc_fail_errno("cannot create directory %s", nc_quote_value(path));
        if (is_made && how.targets.is_verbose) nc_printf("install: creating directory %s\n", nc_quote(path));
    }
    free(path);
    return is_made;
}

static void set_mode(const char *path, const char *change, mode_t type) {
    mode_t mode = type;
    nc_change_mode(&mode, change, 0);
    if (chmod(path, mode & 07777) != 0) nc_fail_errno("cannot change permissions of %s", nc_quote(path));
}

static void install_files(nc_args *args, const char *change, bool makes_parents) {
    if (makes_parents && (how.targets.folder || args->count == 2)) {
        char *parent = how.targets.folder ? NULL : nc_dir_name(args->operands[1]);
        bool is_made = make_folders(parent ? parent : how.targets.folder);
        free(parent);
        if (!is_made) return;
    }
    nc_settle_targets(&how.targets, args);
    for (int i = 0; i < args->count; i++) {
        char *source = args->operands[i];
        if (nc_is_folder(source)) {
            nc_fail("omitting directory %s", nc_quote(source));
            continue;
        }
        const char *target = nc_target_for(&how.targets, source);
        if (nc_copy_tree(&how, source, target)) set_mode(target, change, S_IFREG);
    }
}

static int install_main(nc_args *args) {
    const char *change = "755";
    bool makes_folders = false, makes_parents = false;
    for (int option; (option = nc_next_option(args));) {
        nc_take_target_option(&how.targets, option, args->value);
        if (option == 'm') change = args->value;
        if ((option == 'o' || option == 'g') && !nc_is_own_name(args->value, option == 'o' ? "user" : "group"))
            nc_die("cannot change ownership: %s", strerror(EPERM));
        how.keeps_times |= option == 'p';
        makes_folders |= option == 'd';
        makes_parents |= option == 'D';
    }
    if (!nc_change_mode(&(mode_t){0}, change, 0)) nc_die("invalid mode %s", nc_quote_value(change));
    if (!args->count) nc_die_usage("missing file operand");
    if (!makes_folders) install_files(args, change, makes_parents);
    for (int i = 0; makes_folders && i < args->count; i++)
        if (make_folders(args->operands[i])) set_mode(args->operands[i], change, S_IFDIR);
    return nc_status;
}

static const char usage[] = "[OPTION]... SOURCE... DEST, or -d DIRECTORY...\n"
                            "Copy files and set their mode, or create directories.\n"
                            "  -d, --directory             create each operand as a directory, with its parents\n"
                            "  -D                          create the parents of DEST\n"
                            "  -m, --mode=MODE             use MODE, not 755\n"
                            "  -p, --preserve-timestamps   keep each SOURCE's times\n" NC_TARGET_USAGE;

NC_COMMAND("install", install_main, options, usage);
