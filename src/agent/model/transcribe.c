/* Speech to text, through an API like OpenAI's for Whisper, or a whisper-asr server. */
#include "agent/model/wire.h"

enum { LARGEST_AUDIO = 25000000 };

static const nc_provider whisper_asr = {"whisper-asr", &nc_openai_wire, .url_variable = "transcription_url"};

bool nc_transcriber_takes(const nc_agent *agent, size_t bytes) {
    return agent->settings.transcription_url.len || bytes <= LARGEST_AUDIO;
}

static nacre_status open_transcriber(nc_model *out, nc_agent *agent, nc_arena *arena, nacre_error *err) {
    *out = (nc_model){agent, &whisper_asr, .url = agent->settings.transcription_url};
    if (out->url.len) return NACRE_OK;
    if (agent->settings.transcription_model.len)
        return nc_model_open(out, agent, arena, agent->settings.transcription_model, err);
    for (const nc_provider *provider = nc_providers; provider->name; provider++)
        if (provider->usual_transcriber &&
            nc_model_open(out, agent, arena, nc_format(arena, "%s/%s", provider->name, provider->usual_transcriber),
                          NULL) == NACRE_OK)
            return NACRE_OK;
    return nc_fail(err, NACRE_ECONFIG, "transcription needs a key for openai or groq, or a transcription_url");
}

static void write_field(nc_buf *form, nacre_str boundary, const char *name, nacre_str value) {
    if (value.len)
        nc_write(form, "--%t\r\nContent-Disposition: form-data; name=\"%s\"\r\n\r\n%t\r\n", boundary, name, value);
}

static void write_file(nc_buf *form, nacre_str boundary, const char *field, const char *name, nacre_str audio) {
    const char *dot = strrchr(name, '.');
    nacre_str ending = {dot ? dot + 1 : "",
                        dot ? strspn(dot + 1, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") : 0};
    nc_write(form,
             "--%t\r\nContent-Disposition: form-data; name=\"%s\"; filename=\"audio.%t\"\r\n"
             "Content-Type: application/octet-stream\r\n\r\n%t\r\n--%t--\r\n",
             boundary, field, ending, audio, boundary);
}

nacre_status nc_transcribe(nacre_str *out, nc_agent *agent, nc_arena *arena, nacre_str name, nacre_str audio,
                           nacre_str language, int64_t deadline, nacre_error *err) {
    nc_model model;
    nacre_status status = open_transcriber(&model, agent, arena, err);
    if (status != NACRE_OK) return status;
    if (!nc_transcriber_takes(agent, audio.len)) return nc_fail(err, NACRE_ELIMIT, "the audio is larger than 25 MB");
    bool is_asr = model.provider == &whisper_asr;
    nacre_str boundary = nc_format(arena, "%t%t", nc_new_call_id(arena), nc_new_call_id(arena));
    nacre_str path = is_asr ? nc_format(arena, "%soutput=json%s%t", nc_str_has(model.url, '?') ? "&" : "?",
                                        language.len ? "&language=" : "", language)
                            : NC_LIT("/audio/transcriptions");
    nc_buf form = nc_new_text();
    if (!is_asr) write_field(&form, boundary, "language", language), write_field(&form, boundary, "model", model.name);
    write_file(&form, boundary, is_asr ? "audio_file" : "file", nc_copy(arena, name).ptr, audio);
    nc_must(form.status == NACRE_OK ? &form : NULL);
    const nc_json *answer;
    status =
        nc_model_request(&answer, &model, arena, path, nc_format(arena, "multipart/form-data; boundary=%t", boundary),
                         nc_buf_str(&form), deadline, err);
    nc_buf_dispose(&form);
    if (status != NACRE_OK) return status;
    if (!nc_at(answer, "text", NC_JSON_STRING))
        return nc_fail(err, NACRE_ESYSTEM, "%s gave no transcript", model.provider->name);
    *out = nc_copy(arena, nc_text_at(answer, "text"));
    return NACRE_OK;
}
