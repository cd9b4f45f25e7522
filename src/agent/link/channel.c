/* A connection, plain or through the system's OpenSSL, which is loaded on first use. The numbers here are those of its
 * ABI, which is the same in 1.1 and 3. */
#include <arpa/inet.h>
#include <dlfcn.h>
#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/link/link.h"

enum { CTRL_MODE = 33, CTRL_SET_SERVER_NAME = 55, CTRL_SET_LEAST_VERSION = 123, CTRL_GET_LEAST_VERSION = 130 };
enum { MODE_PARTIAL_WRITE = 1, MODE_RELEASE_BUFFERS = 0x10, VERIFY_PEER = 1, NO_PARTIAL_WILDCARDS = 4 };
enum { WANT_READ = 2, WANT_WRITE = 3, CLOSED_WELL = 6, TLS_1_2 = 0x303, LARGEST_PIECE = 1 << 20 };

#define FUNCTIONS(X)                                            \
    X(const void *, TLS_client_method, void)                    \
    X(void *, SSL_CTX_new, const void *)                        \
    X(long, SSL_CTX_ctrl, void *, int, long, void *)            \
    X(void, SSL_CTX_set_verify, void *, int, void *)            \
    X(int, SSL_CTX_set_default_verify_dir, void *)              \
    X(int, SSL_CTX_set_default_verify_file, void *)             \
    X(void *, SSL_new, void *)                                  \
    X(void, SSL_free, void *)                                   \
    X(int, SSL_set_fd, void *, int)                             \
    X(long, SSL_ctrl, void *, int, long, const void *)          \
    X(int, SSL_set1_host, void *, const char *)                 \
    X(void, SSL_set_hostflags, void *, unsigned)                \
    X(void *, SSL_get0_param, void *)                           \
    X(int, X509_VERIFY_PARAM_set1_ip_asc, void *, const char *) \
    X(int, SSL_connect, void *)                                 \
    X(int, SSL_read, void *, void *, int)                       \
    X(int, SSL_write, void *, const void *, int)                \
    X(int, SSL_get_error, const void *, int)                    \
    X(void *, SSL_get_peer_cert_chain, const void *)            \
    X(long, SSL_get_verify_result, const void *)                \
    X(const char *, X509_verify_cert_error_string, long)        \
    X(void, ERR_clear_error, void)                              \
    X(unsigned long, ERR_get_error, void)                       \
    X(const char *, ERR_reason_error_string, unsigned long)

#define MEMBER(result, name, ...) result (*(name))(__VA_ARGS__);
static struct {
    FUNCTIONS(MEMBER)
    void *context; /* NULL unless all is ready */
    bool was_tried, has_bundle;
} ssl;

static bool bind_all(void *library) {
#define BIND(result, name, ...) &&(ssl.name = (result (*)(__VA_ARGS__))dlsym(library, #name))
    return library FUNCTIONS(BIND);
}

bool nc_channel_has_tls(void) {
    if (ssl.was_tried) return ssl.context != NULL;
    ssl.was_tried = true;
    if (!bind_all(dlopen("libssl.so.3", RTLD_NOW)) && !bind_all(dlopen("libssl.so.1.1", RTLD_NOW))) return false;
    void *context = ssl.SSL_CTX_new(ssl.TLS_client_method());
    if (!context || !ssl.SSL_CTX_set_default_verify_dir(context)) return false;
    if (ssl.SSL_CTX_ctrl(context, CTRL_GET_LEAST_VERSION, 0, NULL) < TLS_1_2 &&
        !ssl.SSL_CTX_ctrl(context, CTRL_SET_LEAST_VERSION, TLS_1_2, NULL))
        return false;
    ssl.SSL_CTX_ctrl(context, CTRL_MODE, MODE_PARTIAL_WRITE | MODE_RELEASE_BUFFERS, NULL);
    ssl.SSL_CTX_set_verify(context, VERIFY_PEER, NULL);
    ssl.context = context;
    return true;
}

/* After a call that made no progress: what to wait for, or 0 if the connection is over. */
static short awaited(const nc_channel *self, ssize_t result, short plain) {
    if (!self->tls) return (short)(result < 0 && (errno == EAGAIN || errno == EINTR) ? plain : 0);
    int cause = ssl.SSL_get_error(self->tls, (int)result);
    return cause == WANT_READ ? POLLIN : cause == WANT_WRITE ? POLLOUT : 0;
}

static nacre_status await(const nc_channel *self, short events, const nc_http_request *request, nacre_error *err) {
    return nc_await(&(struct pollfd){self->fd, events}, 1, INT64_MAX, request, err);
}

/* The certificate must be for this address or name. */
static bool expect_host(void *tls, const char *host) {
    char name[NC_HOST_MAX] = {0};
    memcpy(name, host + (*host == '['), strcspn(host + (*host == '['), "]"));
    /* OpenSSL 1.1 would take a name such as 1.2.3.4.example.com for an address. */
    if (*host == '[' || inet_pton(AF_INET, name, &(struct in_addr){0}) == 1)
        return ssl.X509_VERIFY_PARAM_set1_ip_asc(ssl.SSL_get0_param(tls), name) == 1;
    ssl.SSL_set_hostflags(tls, NO_PARTIAL_WILDCARDS);
    return *name && *name != '.' && ssl.SSL_set1_host(tls, name) == 1 &&
           ssl.SSL_ctrl(tls, CTRL_SET_SERVER_NAME, 0, name) == 1;
}

/* A certificate that is refused gives NACRE_ECONFIG. */
static nacre_status shake_hands(nc_channel *self, const nc_http_request *request, nacre_error *err) {
    const char *host = request->url->host;
    self->tls = ssl.SSL_new(ssl.context);
    if (!self->tls || !ssl.SSL_set_fd(self->tls, self->fd) || !expect_host(self->tls, host))
        return nc_fail(err, NACRE_ESYSTEM, "cannot set up TLS for %s", host);
    int result;
    for (short events; ssl.ERR_clear_error(), (result = ssl.SSL_connect(self->tls)) != 1;) {
        if (!(events = awaited(self, result, 0))) break;
        nacre_status status = await(self, events, request, err);
        if (status != NACRE_OK) return status;
    }
    long fault = ssl.SSL_get_verify_result(self->tls);
    if (fault)
        return nc_fail(err, NACRE_ECONFIG, "the certificate of %s is refused: %s", host,
                       ssl.X509_verify_cert_error_string(fault));
    /* The system's settings may allow anonymous ciphers, with which there is nothing to verify. */
    if (result == 1 && !ssl.SSL_get_peer_cert_chain(self->tls))
        return nc_fail(err, NACRE_ESYSTEM, "%s shows no certificate", host);
    if (result == 1) return NACRE_OK;
    const char *reason = ssl.ERR_reason_error_string(ssl.ERR_get_error());
    return nc_fail(err, NACRE_ESYSTEM, "TLS with %s failed: %s", host, reason ? reason : "the connection closed");
}

static nacre_status open_once(nc_channel *out, const nc_http_request *request, nacre_error *err) {
    *out = (nc_channel){-1};
    nacre_status status = nc_dial(&out->fd, request, false, err);
    if (status == NACRE_OK && request->url->is_secure) status = shake_hands(out, request, err);
    if (status != NACRE_OK) nc_channel_close(out);
    return status;
}

/* The system's folder of certificates is read as they are needed. Its bundle has to be parsed whole, which takes a
 * megabyte and tens of milliseconds, so that is for when the folder does not do. */
nacre_status nc_channel_open(nc_channel *out, const nc_http_request *request, nacre_error *err) {
    nacre_status status = open_once(out, request, err);
    if (status == NACRE_ECONFIG && !ssl.has_bundle) {
        ssl.has_bundle = true;
        ssl.SSL_CTX_set_default_verify_file(ssl.context);
        status = open_once(out, request, err);
    }
    return status == NACRE_ECONFIG ? NACRE_ESYSTEM : status;
}

void nc_channel_close(nc_channel *channel) {
    if (channel->tls) ssl.SSL_free(channel->tls);
    if (channel->fd >= 0) close(channel->fd);
    *channel = (nc_channel){-1};
}

nacre_status nc_channel_write(nc_channel *channel, nacre_str *data, const nc_http_request *request, nacre_error *err) {
    nacre_status status = NACRE_OK;
    for (short events = POLLOUT; status == NACRE_OK && data->len && events;) {
        size_t len = NC_MIN(data->len, LARGEST_PIECE);
        ssize_t sent = channel->tls ? (ssl.ERR_clear_error(), ssl.SSL_write(channel->tls, data->ptr, (int)len))
                                    : send(channel->fd, data->ptr, len, MSG_NOSIGNAL);
        if (sent > 0)
            *data = nc_str_from(*data, (size_t)sent);
        else if ((events = awaited(channel, sent, POLLOUT)))
            status = await(channel, events, request, err);
    }
    return status;
}

nacre_status nc_channel_read(char *out, size_t *len, nc_channel *channel, const nc_http_request *request,
                             nacre_error *err) {
    size_t room = NC_MIN(*len, LARGEST_PIECE);
    /* Also when there is no need to wait, or a server that never pauses could not be stopped. */
    nacre_status status = nc_request_check(request, err);
    for (short events = POLLIN; status == NACRE_OK && events;) {
        ssize_t got = channel->tls ? (ssl.ERR_clear_error(), ssl.SSL_read(channel->tls, out, (int)room))
                                   : recv(channel->fd, out, room, 0);
        if (got > 0) return *len = (size_t)got, NACRE_OK;
        if ((events = awaited(channel, got, POLLIN)))
            status = await(channel, events, request, err);
        else
            channel->is_cut = channel->tls ? ssl.SSL_get_error(channel->tls, (int)got) != CLOSED_WELL : got < 0;
    }
    *len = 0;
    return status;
}
