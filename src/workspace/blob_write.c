#include "workspace/blobs.h"

/* A pack stays as long as anything in it is needed, so only small blobs share one. */
enum { PACKED_MAX = 1 << 16, BATCH_BYTES = 16 << 20 };

static nacre_status upload(nc_jobs *jobs, size_t index, nacre_error *err) {
    nc_blob_writer *writer = jobs->context;
    return nc_store_put(writer->store, nc_object_key_of(writer->ready[index].object).text,
                        nc_buf_str(&writer->ready[index].data), NULL, err);
}

static void forget_ready(nc_blob_writer *writer) {
    while (writer->ready_count) nc_buf_dispose(&writer->ready[--writer->ready_count].data);
    writer->ready_bytes = 0;
}

static nacre_status upload_ready(nc_blob_writer *writer, nacre_error *err) {
    nacre_status status = nc_jobs_run(&(nc_jobs){upload, writer, writer->ready_count}, err);
    forget_ready(writer);
    return status;
}

/* Takes the buffer's contents. */
static nacre_status enqueue(nc_blob_writer *writer, nc_object object, nc_buf *data, nacre_error *err) {
    nacre_status status = data->status;
    writer->ready_bytes += data->len;
    writer->ready[writer->ready_count].object = object;
    writer->ready[writer->ready_count++].data = nc_buf_disown(data);
    if (status != NACRE_OK) return nc_out_of_memory(err);
    return writer->ready_count == NC_UPLOAD_BATCH || writer->ready_bytes >= BATCH_BYTES ? upload_ready(writer, err)
                                                                                        : NACRE_OK;
}

static nc_object next_object(nc_blob_writer *writer) { return (nc_object){writer->next.writer, writer->next.number++}; }

nacre_status nc_blobs_end_pack(nc_blob_writer *writer, nacre_error *err) {
    return writer->pack.data.len ? enqueue(writer, writer->pack.object, &writer->pack.data, err) : NACRE_OK;
}

static nacre_status write_alone(nc_blob *blob, nc_blob_writer *writer, nacre_str data, nacre_error *err) {
    blob->object = next_object(writer);
    if (data.len >= BATCH_BYTES)
        return nc_store_put(writer->store, nc_object_key_of(blob->object).text, data, NULL, err);
    nc_buf copy = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_add(&copy, data);
    return enqueue(writer, blob->object, &copy, err);
}

nacre_status nc_blob_write(nc_blob *blob, nc_blob_writer *writer, nacre_str data, nacre_error *err) {
    blob->offset = 0;
    if (data.len > PACKED_MAX) return write_alone(blob, writer, data, err);
    nc_buf *pack = &writer->pack.data;
    nacre_status status = pack->len + data.len > NC_PACK_MAX ? nc_blobs_end_pack(writer, err) : NACRE_OK;
    if (status != NACRE_OK) return status;
    if (pack->len == 0) writer->pack.object = next_object(writer);
    blob->object = writer->pack.object;
    blob->offset = (uint32_t)pack->len;
    pack->ceiling = NC_PACK_MAX;
    nc_buf_add(pack, data);
    return pack->status == NACRE_OK ? NACRE_OK : nc_out_of_memory(err);
}

nacre_status nc_blobs_flush(nc_blob_writer *writer, nacre_error *err) {
    nacre_status status = nc_blobs_end_pack(writer, err);
    return status == NACRE_OK ? upload_ready(writer, err) : status;
}

void nc_blob_writer_dispose(nc_blob_writer *writer) {
    forget_ready(writer);
    nc_buf_dispose(&writer->pack.data);
}
