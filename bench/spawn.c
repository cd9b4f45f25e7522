/* Times a whole process from a small parent, since a child inherits its parent's peak memory.
 * usage: spawn COUNT PROGRAM [ARG...]. Prints the mean seconds and the peak resident bytes. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    long count = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
    posix_spawn_file_actions_t quiet;
    if (count < 1 || posix_spawn_file_actions_init(&quiet) ||
        posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0))
        return 2;
    double start = now();
    for (long i = 0; i < count; i++) {
        pid_t child;
        int status;
        if (posix_spawnp(&child, argv[2], &quiet, NULL, argv + 2, environ) || waitpid(child, &status, 0) < 0 || status)
            return 1;
    }
    double seconds = now() - start;
    struct rusage usage;
    return getrusage(RUSAGE_CHILDREN, &usage) ||
           printf("%.9f %ld\n", seconds / (double)count, usage.ru_maxrss << 10) < 0;
}
