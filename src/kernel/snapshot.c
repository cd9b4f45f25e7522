#include "kernel/snapshot.h"

#include "base/error.h"
#include "kernel/fs/image.h"

enum { UMASK_BITS = 0777, DESCRIPTOR_FLAGS = NC_O_CLOEXEC | NC_O_NONBLOCK };

void nc_snapshot_dispose(nc_snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->count; i++) nc_content_drop(&snapshot->contents[i]);
    nc_free(NULL, snapshot->contents);
    nc_buf_dispose(&snapshot->description);
    *snapshot = (nc_snapshot){0};
}

static void put_memory(nc_buf *out, const nc_vm *vm) {
    nacre_str change;
    for (size_t end = 0, at = 0; (change = nc_vm_next_change(vm, &at)).len; end = at += change.len) {
        nc_put_text(out, change);
        nc_put_number(out, at - end);
    }
    nc_put_text(out, NC_LIT(""));
}

/* Only files that can seek stay open between runs. Copies of one descriptor name the first. */
static void put_descriptors(nc_image_writer *image, const nc_process *session) {
    nc_buf *out = &image->out->description;
    for (size_t fd = 0; fd < session->descriptor_count; fd++) {
        const nc_descriptor *descriptor = &session->descriptors[fd];
        if (!descriptor->file) continue;
        size_t first = 0;
        while (session->descriptors[first].file != descriptor->file) first++;
        nc_put_number(out, fd);
        nc_put_number(out, descriptor->flags);
        nc_put_number(out, first);
        if (first == fd) nc_image_put_file(image, descriptor->file);
    }
    nc_put_number(out, 0);
}

static nacre_status put_session(nc_image_writer *image, nc_process *session, nacre_error *err) {
    nc_buf *out = &image->out->description;
    nc_put_number(out, session != NULL);
    if (!session) return NACRE_OK;
    nacre_status status = nc_session_unpark(session, err);
    if (status != NACRE_OK) return status;
    nc_put_number(out, (uint64_t)session->pid);
    nc_put_number(out, session->umask);
    nc_put_number(out, session->lost_state);
    nc_image_put_node(image, session->folder);
    nc_put_number(out, session->vm ? nc_vm_memory_size(session->vm) : 0);
    if (!session->vm) return NACRE_OK;
    nc_put_text(out, nacre_cstr(session->guest->digest));
    put_memory(out, session->vm);
    put_descriptors(image, session);
    nc_session_rest(session);
    return NACRE_OK;
}

nacre_status nc_snapshot_take(nc_snapshot *out, nc_kernel *kernel, const nc_view *view, nacre_error *err) {
    *out = (nc_snapshot){.description = nc_buf_make(NULL, SIZE_MAX)};
    nc_image_writer image = {.out = out};
    nc_put_number(&out->description, view ? 0 : (uint64_t)kernel->last_pid);
    nacre_status status = nc_image_write(&image, kernel, view, err);
    for (size_t i = 0; i < NC_SESSION_COUNT && status == NACRE_OK; i++)
        status = put_session(&image, view ? NULL : kernel->sessions[i], err);
    return status == NACRE_OK && out->description.status != NACRE_OK ? nc_out_of_memory(err) : status;
}

/* Without a vm, it only passes over them. A guest's memory is hostile whatever it holds. */
static void take_memory(nc_wire *in, const nc_vm *vm) {
    uint64_t at = 0;
    for (nacre_str change; (change = nc_take_text(in)).len; at += change.len) {
        at += nc_take_number(in, UINT32_MAX);
        if (!nc_wire_expect(in, at + change.len <= UINT32_MAX) || !vm) continue;
        void *place = nc_vm_bytes(vm, (uint32_t)at, (uint32_t)change.len);
        if (nc_wire_expect(in, place != NULL)) memcpy(place, change.ptr, change.len);
    }
}

static bool take_descriptors(nc_image_reader *image, nc_kernel *kernel, nc_process *session) {
    nc_wire *in = &image->in;
    for (int64_t fd; (fd = (int64_t)nc_take_number(in, NC_FD_MAX - 1)) != 0;) {
        uint32_t flags = (uint32_t)nc_take_number(in, UINT32_MAX) & DESCRIPTOR_FLAGS;
        int64_t first = (int64_t)nc_take_number(in, (uint64_t)fd);
        if (!nc_wire_expect(in, fd > NACRE_STDERR)) break;
        const nc_descriptor *original = first < fd ? nc_descriptor_get(session, first) : NULL;
        nc_file *opened = first == fd ? nc_image_take_file(image) : NULL, *file = original ? original->file : opened;
        int64_t result = file && session->vm ? nc_descriptor_set(kernel, session, fd, (nc_descriptor){file, flags}) : 0;
        if (opened) nc_file_release(kernel, opened);
        if (result < 0) return false;
    }
    return true;
}

static nacre_status make_vm(nc_kernel *kernel, nc_process *session, size_t size, nacre_error *err) {
    nacre_status status = nc_vm_new(&session->vm, session->guest, &kernel->heap, err);
    if (status != NACRE_OK || nc_vm_grow(session->vm, size)) return status;
    return kernel->heap.exceeded ? NACRE_ENOMEM : nc_malformed(err);
}

static nacre_status take_session(nc_image_reader *image, nc_kernel *kernel, size_t language, nacre_error *err) {
    nc_wire *in = &image->in;
    const nc_guest *guest = nc_kernel_interpreter(kernel, language);
    if (!nc_take_flag(in) || !nc_wire_expect(in, guest != NULL)) return NACRE_OK;
    nc_process *session = kernel->sessions[language] = nc_process_new(kernel, NULL, guest);
    if (!session) return NACRE_ENOMEM;
    session->pid = (int32_t)nc_take_number(in, INT32_MAX);
    session->umask = (uint32_t)nc_take_number(in, UMASK_BITS);
    session->lost_state = nc_take_flag(in);
    nc_node *folder = nc_image_take_node(image);
    if (folder && nc_wire_expect(in, nc_is_directory(folder))) session->folder = nc_node_hold(folder);
    size_t size = nc_take_number(in, UINT32_MAX);
    if (size == 0) return NACRE_OK;
    nacre_str digest = nc_take_text(in);
    bool fits = digest.len && nc_str_is(digest, guest->digest);
    nacre_status status = fits ? make_vm(kernel, session, size, err) : NACRE_OK;
    if (status != NACRE_OK) return status;
    session->lost_state |= !fits;
    take_memory(in, session->vm);
    if (!take_descriptors(image, kernel, session)) return NACRE_ENOMEM;
    nc_session_rest(session);
    return NACRE_OK;
}

nacre_status nc_snapshot_restore(nc_kernel *kernel, const nc_snapshot *snapshot, const nc_fs *donor, nacre_error *err) {
    nc_image_reader image = {.snapshot = snapshot, .in = {nc_buf_str(&snapshot->description)}};
    kernel->last_pid = (int32_t)nc_take_number(&image.in, INT32_MAX);
    nc_image_read(&image, kernel, donor);
    nacre_status status = NACRE_OK;
    for (size_t i = 0; i < NC_SESSION_COUNT && status == NACRE_OK; i++) status = take_session(&image, kernel, i, err);
    nc_image_finish(&image);
    if (kernel->heap.exceeded) return nc_fail(err, NACRE_ELIMIT, "the interpreters need more than the limit memory_mb");
    if (status == NACRE_ENOMEM || image.lacks_memory) return nc_out_of_memory(err);
    return status == NACRE_OK && (image.in.is_bad || image.in.rest.len) ? nc_malformed(err) : status;
}

nacre_status nc_snapshot_write(nc_buf *out, const nc_snapshot *snapshot, nacre_error *err) {
    nc_put_text(out, nc_buf_str(&snapshot->description));
    nc_put_number(out, snapshot->count);
    nacre_status status = NACRE_OK;
    for (size_t i = 0; status == NACRE_OK && i < snapshot->count; i++)
        status = nc_content_put(out, &snapshot->contents[i], err);
    return status;
}

bool nc_snapshot_read(nc_snapshot *out, nc_wire *in) {
    *out = (nc_snapshot){.description = nc_buf_make(NULL, SIZE_MAX)};
    nc_buf_add(&out->description, nc_take_text(in));
    size_t count = nc_take_number(in, in->rest.len);
    if (!nc_reserve(NULL, (void *)&out->contents, &out->capacity, count, sizeof *out->contents)) return false;
    while (out->count < count && !in->is_bad)
        if (!nc_content_take(&out->contents[out->count++], in)) return false;
    return out->description.status == NACRE_OK;
}
