/* Clients of nacre serve on loopback, each with one connection and one request under way.
 * usage: load PORT CLIENTS SECONDS EXPECTED < REQUEST. Every response must be a 200 that contains EXPECTED.
 * Prints the responses a second, and the median and 99th percentile of their seconds. */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/str.h"

enum { MOST_CLIENTS = 256, MOST_SAMPLES = 1 << 23, TEXT_SIZE = 1 << 14, PATIENCE_MS = 20000 };

typedef struct {
    int fd;
    int64_t sent_at;
    size_t len;
    char response[TEXT_SIZE];
} client;

static char request[TEXT_SIZE];
static size_t request_len, sample_count;
static client clients[MOST_CLIENTS];
static int64_t samples[MOST_SAMPLES];

static void require(bool holds, const char *problem) {
    if (holds) return;
    (void)fprintf(stderr, "load: %s\n", problem);
    exit(1);
}

static void ask(client *one) {
    one->len = 0;
    one->sent_at = nc_now();
    require(write(one->fd, request, request_len) == (ssize_t)request_len, "cannot send");
}

static void join(client *one, int epoll, uint16_t port) {
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    one->fd = socket(AF_INET, SOCK_STREAM, 0);
    require(one->fd >= 0 && connect(one->fd, (struct sockaddr *)&address, sizeof address) == 0, "cannot connect");
    require(epoll_ctl(epoll, EPOLL_CTL_ADD, one->fd, &(struct epoll_event){EPOLLIN, {one}}) == 0, "cannot wait");
    ask(one);
}

/* Returns true once the response is whole. */
static bool hear(client *one, const char *expected) {
    ssize_t count = read(one->fd, one->response + one->len, TEXT_SIZE - 1 - one->len);
    require(count > 0, "the server hung up");
    one->response[one->len += (size_t)count] = 0;
    const char *length = strstr(one->response, "Content-Length:"), *body = strstr(one->response, "\r\n\r\n");
    if (!length || !body || strlen(body + 4) < strtoul(length + strlen("Content-Length:"), NULL, 10)) return false;
    require(nc_str_starts(nacre_cstr(one->response), NC_LIT("HTTP/1.1 200")) && strstr(body, expected), one->response);
    samples[sample_count++] = nc_now() - one->sent_at;
    return true;
}

static int by_size(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static double percentile(size_t percent) {
    size_t rank = sample_count * percent / 100;
    return (double)samples[rank] / NC_SECOND;
}

int main(int argc, char **argv) {
    long count = argc == 5 ? strtol(argv[2], NULL, 10) : 0;
    require(count > 0 && count <= MOST_CLIENTS, "usage: load PORT CLIENTS SECONDS EXPECTED < REQUEST");
    request_len = fread(request, 1, sizeof request, stdin);
    int epoll = epoll_create1(0);
    int64_t start = nc_now(), end = start + strtol(argv[3], NULL, 10) * NC_SECOND;
    for (long i = 0; i < count; i++) join(&clients[i], epoll, (uint16_t)strtol(argv[1], NULL, 10));
    while (count > 0) {
        struct epoll_event events[MOST_CLIENTS];
        int ready = epoll_wait(epoll, events, MOST_CLIENTS, PATIENCE_MS);
        require(ready > 0, "the server does not answer");
        for (int i = 0; i < ready; i++) {
            if (!hear(events[i].data.ptr, argv[4])) continue;
            if (nc_now() < end && sample_count < MOST_SAMPLES - MOST_CLIENTS)
                ask(events[i].data.ptr);
            else
                count--;
        }
    }
    double rate = (double)sample_count * NC_SECOND / (double)(nc_now() - start);
    qsort(samples, sample_count, sizeof *samples, by_size);
    return printf("%.1f %.9f %.9f\n", rate, percentile(50), percentile(99)) < 0;
}
