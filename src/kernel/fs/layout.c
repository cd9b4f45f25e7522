/* What every sandbox starts with. /tools, /usr/bin and /dev/fd make their entries when they are asked for. */
#include <stdio.h>

#include "kernel/fs/fs.h"

#define SUFFIX ".d.ts"

/* A node that is made again must get the same inode. These lie far above the counted ones. */
static nc_node *new_made_up(nc_fs *fs, const nc_node *directory, nacre_str name, uint32_t type, uint32_t mode) {
    nc_node *node = nc_node_new(fs, &fs->system, type, mode, NC_LIT(""));
    if (!node) return NULL;
    uint64_t hash = directory->stat.inode;
    for (size_t i = 0; i < name.len; i++) hash = (hash ^ (uint8_t)name.ptr[i]) * 0x100000001B3U;
    node->stat.inode = (hash & ((UINT64_C(1) << 52) - 1)) | UINT64_C(1) << 52;
    node->stat.atime = node->stat.mtime = node->stat.ctime = directory->stat.mtime;
    node->content.is_free = true;
    return node;
}

static int64_t find_tool(nc_node **out, nc_fs *fs, nc_node *directory, const char *name) {
    size_t length = strlen(name), stem = length - NC_MIN(length, strlen(SUFFIX));
    const nc_tool_hooks *tools = fs->kernel->tools;
    nc_buf text = nc_buf_make(nc_fs_scratch(fs), SIZE_MAX);
    if (strcmp(name + stem, SUFFIX) != 0 ||
        NC_DOOR(nc_fs_door(fs), 1, tools->declare(fs->kernel, &text, (nacre_str){name, stem})) <= 0)
        return -NC_ENOENT;
    nc_door_buffer(nc_fs_door(fs), &text);
    nc_meter_spend(fs->meter, text.len);
    nc_node *node = text.status == NACRE_OK ? new_made_up(fs, directory, nacre_cstr(name), NC_TYPE_FILE, 0444) : NULL;
    int64_t problem = node ? nc_content_write_all(fs, &node->content, nc_buf_str(&text), 0) : -NC_ENOMEM;
    nc_buf_dispose(&text);
    if (problem)
        nc_node_release(fs, node);
    else
        *out = node;
    return problem;
}

static int64_t list_tools(nc_listing *out, nc_fs *fs, nc_node *directory) {
    (void)directory;
    int64_t problem = 0;
    size_t cursor = 0;
    for (nacre_str tool; !problem && (tool = fs->kernel->tools->next_name(fs->kernel, &cursor)).len;) {
        char name[NC_NAME_MAX + 1];
        if (snprintf(name, sizeof name, "%.*s" SUFFIX, (int)tool.len, tool.ptr) <= NC_NAME_MAX)
            problem = nc_listing_add(fs, out, NC_TYPE_FILE, nacre_cstr(name));
    }
    return problem;
}

static int64_t find_command(nc_node **out, nc_fs *fs, nc_node *directory, const char *name) {
    if (!nc_meter_spend(fs->meter, 256)) return -NC_ECANCELED;
    if (!nc_kernel_find_program(fs->kernel, nacre_cstr(name))) return -NC_ENOENT;
    *out = new_made_up(fs, directory, nacre_cstr(name), NC_TYPE_FILE, 0755);
    return *out ? 0 : -NC_ENOMEM;
}

static int64_t list_commands(nc_listing *out, nc_fs *fs, nc_node *directory) {
    (void)directory;
    int64_t problem = 0;
    for (const nc_guest *const *program = fs->kernel->programs; *program; program++)
        for (nacre_str rest = nacre_cstr((*program)->commands), command;
             !problem && nc_str_split(&command, &rest, ' ') && command.len;)
            problem = nc_listing_add(fs, out, NC_TYPE_FILE, command);
    return problem;
}

static nc_file *descriptor_named(const nc_fs *fs, const char *name) {
    if (!fs->process || (name[0] == '0' && name[1])) return NULL;
    int64_t fd = 0;
    for (; *name; name++) {
        if (*name < '0' || *name > '9' || fd >= NC_FD_MAX) return NULL;
        fd = fd * 10 + *name - '0';
    }
    const nc_descriptor *descriptor = nc_descriptor_get(fs->process, fd);
    return descriptor ? descriptor->file : NULL;
}

nc_file *nc_layout_descriptor(const nc_fs *fs, const nc_node *node) {
    return node->names ? descriptor_named(fs, node->names->name) : NULL;
}

static int64_t find_descriptor(nc_node **out, nc_fs *fs, nc_node *directory, const char *name) {
    if (!descriptor_named(fs, name)) return -NC_ENOENT;
    *out = new_made_up(fs, directory, nacre_cstr(name), NC_TYPE_DEVICE, 0600);
    if (!*out) return -NC_ENOMEM;
    (*out)->device = NC_DEVICE_DESCRIPTOR;
    return 0;
}

static int64_t list_descriptors(nc_listing *out, nc_fs *fs, nc_node *directory) {
    (void)directory;
    const nc_process *process = fs->meter ? fs->kernel->run.current : NULL;
    int64_t problem = 0;
    for (size_t fd = 0; process && !problem && fd < process->descriptor_count; fd++) {
        char name[24];
        (void)snprintf(name, sizeof name, "%zu", fd);
        if (process->descriptors[fd].file) problem = nc_listing_add(fs, out, NC_TYPE_DEVICE, nacre_cstr(name));
    }
    return problem;
}

nc_node *nc_layout_add(nc_fs *fs, nc_node *directory, nacre_str name, uint32_t type, uint32_t mode, nacre_str target) {
    nc_node *node = nc_node_new(fs, &fs->system, type, mode, target);
    nc_entry *entry = node ? nc_entry_get(fs, directory, name) : NULL;
    if (!entry) {
        nc_node_release(fs, node);
        return NULL;
    }
    node->is_kept = entry->is_kept = entry->is_fixed = true;
    node->stat.atime = node->stat.mtime = node->stat.ctime = fs->root->stat.mtime;
    node->users = 0;
    nc_node_number(fs, node);
    directory->stat.links += type == NC_TYPE_DIRECTORY;
    nc_entry_attach(entry, node);
    return node;
}

int64_t nc_layout_build(nc_fs *fs, int64_t now) {
    static const nc_source tools = {find_tool, list_tools, .is_outside = true},
                           commands = {find_command, list_commands};
    static const nc_source descriptors = {find_descriptor, list_descriptors};
    enum { ROOT, WORKSPACE, TMP, USR, DEV };
    static const struct {
        size_t parent;
        const char *name;
        uint32_t type, mode;
        const char *target;
        const nc_source *source;
        nc_device device;
    } rows[] = {
        [WORKSPACE] = {ROOT, "workspace", NC_TYPE_DIRECTORY, 0755},
        [TMP] = {ROOT, "tmp", NC_TYPE_DIRECTORY, 01777},
        [USR] = {ROOT, "usr", NC_TYPE_DIRECTORY, 0755},
        [DEV] = {ROOT, "dev", NC_TYPE_DIRECTORY, 0755},
        {ROOT, "tools", NC_TYPE_DIRECTORY, 0755, .source = &tools},
        {ROOT, "bin", NC_TYPE_SYMLINK, 0777, "usr/bin"},
        {USR, "bin", NC_TYPE_DIRECTORY, 0755, .source = &commands},
        {DEV, "fd", NC_TYPE_DIRECTORY, 0755, .source = &descriptors},
        {DEV, "null", NC_TYPE_DEVICE, 0666, .device = NC_DEVICE_NULL},
        {DEV, "zero", NC_TYPE_DEVICE, 0666, .device = NC_DEVICE_ZERO},
        {DEV, "full", NC_TYPE_DEVICE, 0666, .device = NC_DEVICE_FULL},
        {DEV, "random", NC_TYPE_DEVICE, 0666, .device = NC_DEVICE_RANDOM},
        {DEV, "urandom", NC_TYPE_DEVICE, 0666, .device = NC_DEVICE_RANDOM},
        {DEV, "stdin", NC_TYPE_SYMLINK, 0777, "fd/0"},
        {DEV, "stdout", NC_TYPE_SYMLINK, 0777, "fd/1"},
        {DEV, "stderr", NC_TYPE_SYMLINK, 0777, "fd/2"},
    };
    nc_node *nodes[NC_COUNT(rows)];
    nodes[ROOT] = fs->root = nc_node_new(fs, &fs->system, NC_TYPE_DIRECTORY, 0755, NC_LIT(""));
    if (!fs->root) return -NC_ENOMEM;
    fs->root->is_kept = true;
    nc_node_number(fs, fs->root);
    fs->root->stat.atime = fs->root->stat.mtime = fs->root->stat.ctime = now;
    for (size_t i = ROOT + 1; i < NC_COUNT(rows); i++) {
        nodes[i] = nc_layout_add(fs, nodes[rows[i].parent], nacre_cstr(rows[i].name), rows[i].type, rows[i].mode,
                                 nacre_cstr(rows[i].target));
        if (!nodes[i]) return -NC_ENOMEM;
        nodes[i]->source = rows[i].source;
        nodes[i]->device = rows[i].device;
    }
    nodes[WORKSPACE]->mount = nodes[TMP]->mount = &fs->memory;
    fs->workspace = nodes[WORKSPACE];
    return 0;
}
