/* Speech to text, through an API like OpenAI's for Whisper. */
#include "agent/model/wire.h"

enum { LARGEST_AUDIO = 25 << 20 };

static nacre_status open_transcriber(nc_model *out, nc_agent *agent, nc_arena *arena, nacre_error *err) {
    if (agent->settings.transcription_model.len)
        return nc_model_open(out, agent, arena, agent->settings.transcription_model, err);
    for (const nc_provider *provider = nc_providers; provider->name; provider++)
        if (provider->usual_transcriber &&
            nc_model_open(out, agent, arena, nc_format(arena, "%s/%s", provider->name, provider->usual_transcriber),
                          NULL) == NACRE_OK)
            return NACRE_OK;
    return nc_fail(err, NACRE_ECONFIG, "transcription needs a key for openai or groq");
}

nacre_status nc_transcribe(nacre_str *out, nc_agent *agent, nc_arena *arena, nacre_str name, nacre_str audio,
                           nacre_str language, nacre_error *err) {
    nc_model model;
    nacre_status status = open_transcriber(&model, agent, arena, err);
    if (status != NACRE_OK) return status;
    if (audio.len > LARGEST_AUDIO) return nc_fail(err, NACRE_ELIMIT, "the audio is larger than 25 MiB");
    const char *dot = strrchr(nc_copy(arena, name).ptr, '.');
    nacre_str ending = {dot ? dot + 1 : "",
                        dot ? strspn(dot + 1, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") : 0};
    nacre_str boundary = nc_format(arena, "%t%t", nc_new_call_id(arena), nc_new_call_id(arena));
    if (language.len)
        language = nc_format(arena, "--%t\r\nContent-Disposition: form-data; name=\"language\"\r\n\r\n%t\r\n", boundary,
                             language);
    nacre_str body = nc_format(arena,
                               "%t--%t\r\nContent-Disposition: form-data; name=\"model\"\r\n\r\n%t\r\n"
                               "--%t\r\nContent-Disposition: form-data; name=\"file\"; filename=\"audio.%t\"\r\n"
                               "Content-Type: application/octet-stream\r\n\r\n%t\r\n--%t--\r\n",
                               language, boundary, model.name, boundary, ending, audio, boundary);
    const nc_json *answer;
    status = nc_model_request(&answer, &model, arena, NC_LIT("/audio/transcriptions"),
                              nc_format(arena, "multipart/form-data; boundary=%t", boundary), body, err);
    if (status != NACRE_OK) return status;
    if (!nc_at(answer, "text", NC_JSON_STRING))
        return nc_fail(err, NACRE_ESYSTEM, "%s gave no transcript", model.provider->name);
    *out = nc_copy(arena, nc_text_at(answer, "text"));
    return NACRE_OK;
}
