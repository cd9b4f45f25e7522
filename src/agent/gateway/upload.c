#include "agent/box.h"
#include "agent/gateway/gateway.h"
#include "agent/model/model.h"
#include "base/utf8.h"

enum { LONGEST_NAME = 100 };

static nacre_str safe_name(nc_arena *arena, nacre_str name) {
    name = nc_copy(arena, nc_str_from(name, nc_utf8_prefix(name, name.len - NC_MIN(name.len, LONGEST_NAME)).len));
    for (char *at = (char *)name.ptr; at < name.ptr + name.len; at++)
        if ((unsigned char)*at <= ' ' || *at == '/' || *at == 0x7f) *at = '_';
    return name;
}

/* Through a sandbox, since a script may have left links in the folder. */
static nacre_status write_upload(nc_agent *agent, nacre_str path, nacre_str data, nacre_error *err) {
    nc_box box = {agent};
    nacre_sandbox *sandbox;
    nacre_status status = nc_box_new_base(&sandbox, &box, err);
    if (status == NACRE_OK) status = nacre_file_write(sandbox, path, data, err);
    nacre_sandbox_free(sandbox);
    return status;
}

nacre_status nc_upload_take(nacre_str *out, nc_gateway *gateway, nc_arena *arena, const nc_json *message,
                            nacre_error *err) {
    static const char *const kinds[][2] = {{"voice", "voice.ogg"}, {"document", "file"},        {"photo", "photo.jpg"},
                                           {"audio", "audio.mp3"}, {"video_note", "video.mp4"}, {"video", "video.mp4"}};
    size_t kind = 0;
    while (kind < NC_COUNT(kinds) && !nc_json_get(message, kinds[kind][0])) kind++;
    if (kind == NC_COUNT(kinds))
        return nc_fail(err, NACRE_EINVAL, "only text, files, photos, audio and video are understood");
    const nc_json *file = nc_json_get(message, kinds[kind][0]);
    if (file->type == NC_JSON_ARRAY && file->array.count)
        file = &file->array.items[file->array.count - 1]; /* the largest */
    nacre_str name = nc_text_at(file, "file_name"), caption = nc_text_at(message, "caption"), data;
    nacre_str path =
        nc_format(arena, "uploads/%d-%d-%t", nc_number_at(message, "date"), nc_number_at(message, "message_id"),
                  name.len ? safe_name(arena, name) : nacre_cstr(kinds[kind][1]));
    nacre_status status = nc_bot_download(&data, gateway, arena, nc_text_at(file, "file_id"), err);
    if (status == NACRE_OK) status = write_upload(gateway->agent, path, data, err);
    if (status != NACRE_OK) return status;
    *out = nc_format(arena, "%t%s[The user sent the file /workspace/%t]", caption, caption.len ? "\n" : "", path);
    /* Somebody else's words are not the user's request. */
    if (kind != 0 || nc_message_is_forwarded(message)) return NACRE_OK;
    status = nc_transcribe(out, gateway->agent, arena, path, data, NC_LIT(""), nc_agent_deadline(gateway->agent), err);
    return status == NACRE_OK && !nc_trim(*out).len ? nc_fail(err, NACRE_EINVAL, "no words were heard in it") : status;
}
