#include "net/curl.h"

#include <dlfcn.h>
#include <pthread.h>

enum { CURL_GLOBAL_DEFAULT = 3 };

static nc_curl functions;
static bool is_loaded;

#define ENTRY(name) {"curl_" #name, offsetof(nc_curl, name)}

static bool bind_all(void *library) {
    static const struct {
        const char *name;
        size_t offset;
    } entries[] = {ENTRY(global_init),      ENTRY(easy_init),           ENTRY(easy_setopt),   ENTRY(easy_getinfo),
                   ENTRY(easy_reset),       ENTRY(easy_cleanup),        ENTRY(easy_strerror), ENTRY(multi_init),
                   ENTRY(multi_add_handle), ENTRY(multi_remove_handle), ENTRY(multi_perform), ENTRY(multi_wait),
                   ENTRY(multi_info_read),  ENTRY(multi_cleanup)};
    for (size_t i = 0; i < NC_COUNT(entries); i++) {
        void *function = dlsym(library, entries[i].name);
        if (!function) return false;
        memcpy((char *)&functions + entries[i].offset, (void *)&function, sizeof function);
    }
    /* Unlike multi_wait, this one sleeps even while there is no socket to watch. It came in 7.66. */
    void *poll = dlsym(library, "curl_multi_poll");
    if (poll) memcpy((void *)&functions.multi_wait, (void *)&poll, sizeof poll);
    return true;
}

static void load(void) {
    static const char *const names[] = {"libcurl.so.4", "libcurl-gnutls.so.4"};
    for (size_t i = 0; !is_loaded && i < NC_COUNT(names); i++) {
        void *library = dlopen(names[i], RTLD_NOW | RTLD_LOCAL);
        is_loaded = library && bind_all(library) && functions.global_init(CURL_GLOBAL_DEFAULT) == 0;
    }
}

const nc_curl *nc_curl_load(nacre_error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (is_loaded) return &functions;
    nc_error_set(err, "HTTP needs libcurl.so.4, which could not be loaded; install libcurl4 (Debian) or libcurl");
    return NULL;
}
