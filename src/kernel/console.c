#include "kernel/journal.h"

enum { BATCH = 1 << 16 };

static bool input_ready(nc_kernel *kernel, nc_file *file, uint32_t direction) {
    (void)file, (void)direction;
    nc_console *console = &kernel->run.console;
    console->input_wanted = console->input_open && console->input_read == console->input.len;
    return !console->input_wanted;
}

static int64_t read_input(nc_kernel *kernel, nc_file *file, nc_span out, int64_t offset) {
    (void)offset;
    nc_console *console = &kernel->run.console;
    if (!input_ready(kernel, file, NC_O_READ)) return NC_BLOCKED;
    nacre_str left = nc_str_from(nc_buf_str(&console->input), console->input_read);
    size_t size = NC_MIN(out.len, left.len);
    memcpy(out.ptr, left.ptr, size);
    console->input_read += size;
    return (int64_t)size;
}

static int64_t stat_input(nc_kernel *kernel, nc_file *file, nc_stat *out) {
    (void)kernel, (void)file;
    out->inode = NC_RUN_INPUT_INODE;
    return 0;
}

static int64_t write_output(nc_kernel *kernel, nc_file *file, nacre_str data, int64_t offset) {
    (void)offset;
    nc_console *console = &kernel->run.console;
    nacre_stream stream = (nacre_stream)(file - console->files);
    if (console->streaming) {
        if (console->unsent.len >= BATCH || (console->unsent.len && console->unsent_stream != stream))
            return NC_NEEDS_HOST;
        console->unsent_stream = stream;
        nc_buf_add(&console->unsent, data);
    }
    nc_capture *capture = &console->captured[stream - NACRE_STDOUT];
    nc_capture_add(capture, data, (size_t)kernel->limits[NC_LIMIT_OUTPUT_BYTES]);
    return capture->kept.status == NACRE_OK && console->unsent.status == NACRE_OK ? (int64_t)data.len : -NC_ENOMEM;
}

void nc_console_open(nc_kernel *kernel) {
    static const nc_file_ops input_ops = {.read = read_input, .ready = input_ready, .stat = stat_input};
    static const nc_file_ops output_ops = {.write = write_output};
    nc_buf counted = nc_buf_make(&kernel->heap, SIZE_MAX);
    kernel->run.console = (nc_console){
        .files = {{&input_ops, 0, NC_O_READ}, {&output_ops, 0, NC_O_WRITE}, {&output_ops, 0, NC_O_WRITE}},
        .input = nc_buf_make(NULL, SIZE_MAX),
        .captured = {{.kept = counted}, {.kept = counted}},
        .unsent = counted,
    };
}

void nc_console_dispose(nc_console *console) {
    nc_buf_dispose(&console->input);
    nc_buf_dispose(&console->captured[0].kept);
    nc_buf_dispose(&console->captured[1].kept);
    nc_buf_dispose(&console->unsent);
}

bool nc_console_feed(nc_kernel *kernel, nacre_str data) {
    nc_console *console = &kernel->run.console;
    nc_buf *record = nc_journal_add(kernel->run.journal, NC_JOURNAL_INPUT);
    if (record) nc_put_text(record, data);
    if (console->input_read == console->input.len) {
        nc_buf_truncate(&console->input, 0);
        console->input_read = 0;
    }
    nc_buf_add(&console->input, data);
    console->input_open = data.len > 0;
    kernel->run.changes += console->input_wanted;
    console->input_wanted = false;
    return console->input.status == NACRE_OK;
}
