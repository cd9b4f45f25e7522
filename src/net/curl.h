/* The system's libcurl, loaded on first use. So a program that makes no request starts no slower, and TLS gets the
 * system's trust store and security updates. The numbers and layouts here are libcurl's ABI, which never changes. */
#ifndef NC_NET_CURL_H
#define NC_NET_CURL_H

#include <sys/socket.h>

#include "base/error.h"

/* Options below 10000 take a long, those from 30000 an int64_t, and the others a pointer. */
enum {
    CURLOPT_NOBODY = 44,
    CURLOPT_POST = 47,
    CURLOPT_SSL_VERIFYPEER = 64,
    CURLOPT_FRESH_CONNECT = 74,
    CURLOPT_SSL_VERIFYHOST = 81,
    CURLOPT_NOSIGNAL = 99,
    CURLOPT_TCP_KEEPALIVE = 213,
    CURLOPT_PATH_AS_IS = 234,
    CURLOPT_SUPPRESS_CONNECT_HEADERS = 265,
    CURLOPT_WRITEDATA = 10001,
    CURLOPT_URL = 10002,
    CURLOPT_PROXY = 10004,
    CURLOPT_READDATA = 10009,
    CURLOPT_ERRORBUFFER = 10010,
    CURLOPT_USERAGENT = 10018,
    CURLOPT_HTTPHEADER = 10023,
    CURLOPT_HEADERDATA = 10029,
    CURLOPT_CUSTOMREQUEST = 10036,
    CURLOPT_CAINFO = 10065,
    CURLOPT_ACCEPT_ENCODING = 10102,
    CURLOPT_OPENSOCKETDATA = 10164,
    CURLOPT_NOPROXY = 10177,
    CURLOPT_WRITEFUNCTION = 20011,
    CURLOPT_READFUNCTION = 20012,
    CURLOPT_HEADERFUNCTION = 20079,
    CURLOPT_OPENSOCKETFUNCTION = 20163,
    CURLOPT_POSTFIELDSIZE_LARGE = 30120
};

enum { CURLINFO_REQUEST_SIZE = 0x200000 + 12, CURLMSG_DONE = 1, CURLE_SEND_FAIL_REWIND = 65 };

typedef struct nc_curl_list {
    const char *text;
    struct nc_curl_list *next;
} nc_curl_list;

typedef struct {
    int family, type, protocol;
    unsigned length;
    struct sockaddr address;
} nc_curl_address;

typedef struct {
    int kind;
    void *easy;
    union {
        void *pointer;
        int result;
    };
} nc_curl_message;

typedef struct {
    int (*global_init)(long flags);
    void *(*easy_init)(void);
    int (*easy_setopt)(void *easy, int option, ...);
    int (*easy_getinfo)(void *easy, int what, ...);
    void (*easy_reset)(void *easy);
    void (*easy_cleanup)(void *easy);
    const char *(*easy_strerror)(int result);
    void *(*multi_init)(void);
    int (*multi_add_handle)(void *multi, void *easy);
    int (*multi_remove_handle)(void *multi, void *easy);
    int (*multi_perform)(void *multi, int *running);
    int (*multi_wait)(void *multi, void *extra, unsigned extra_count, int timeout_ms, int *ready);
    const nc_curl_message *(*multi_info_read)(void *multi, int *left);
    int (*multi_cleanup)(void *multi);
} nc_curl;

/* Returns NULL, and says what to install, if there is no libcurl. Any thread. */
const nc_curl *nc_curl_load(nacre_error *err);

#endif
