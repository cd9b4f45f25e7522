#ifndef NC_TOOL_TOOL_H
#define NC_TOOL_TOOL_H

#include "tool/call.h"

/* A place in a tool's schema. `at` is NULL where the schema says nothing. */
typedef struct {
    const nc_json *root, *at;
} nc_shape;

#define NC_ANY_TYPE ((1U << (NC_JSON_OBJECT + 1)) - 1)

/* Returns a bit for each nc_json_type that the shape may have. */
unsigned nc_shape_types(nc_shape shape);
/* The property that the schema names, if it does. */
nc_shape nc_shape_property(nc_shape shape, nacre_str key);
/* What it says of properties that it does not name, and of a list's items. */
nc_shape nc_shape_other_property(nc_shape shape);
nc_shape nc_shape_item(nc_shape shape, size_t index);

/* Turns the words after a tool's name into its JSON arguments. Exits if they make no sense. */
nacre_str nc_tool_arguments(nc_shape schema, char **words);

#endif
