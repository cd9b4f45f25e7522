/* A run's standard input, output and error: what lies between its processes and the library's caller. */
#ifndef NC_KERNEL_CONSOLE_H
#define NC_KERNEL_CONSOLE_H

#include "kernel/capture.h"
#include "kernel/file.h"

typedef struct {
    nc_file files[3];

    nc_buf input; /* the caller chooses its size, so it is not counted */
    size_t input_read;
    bool input_open;   /* more may come */
    bool input_wanted; /* a process is waiting for it */

    nc_capture captured[2];
    bool streaming;
    nc_buf unsent; /* when streaming: output that the caller has yet to take, all of one stream */
    nacre_stream unsent_stream;
} nc_console;

void nc_console_open(nc_kernel *kernel);
void nc_console_dispose(nc_console *console);
/* Adds input, or ends it if `data` is empty. Returns false if there is no memory. */
bool nc_console_feed(nc_kernel *kernel, nacre_str data);

#endif
