#include "awk/access.h"

#include "awk/program.h"
#include "awk/record.h"
#include "awk/variables.h"

static const char *describe(value key) {
    const char *name = current_landmark()->name ? current_landmark()->name : "?";
    return key == ABSENT ? name : nc_format("%s[\"%s\"]", name, to_string(key)->text);
}

void settle_as_scalar(value *place, value key) {
    if (((array *)pointer_of(*place))->is_decided)
        fatal("attempt to use array `%s' in a scalar context", describe(key));
    ((array *)pointer_of(*place))->is_refused = true;
    assign(place, UNASSIGNED);
}

array *settle_as_array(value *place, value key) {
    array *a = as_array(place);
    if (!a) fatal("attempt to use scalar `%s' as an array", describe(key));
    return a;
}

value use_whole(value *place, usage use, value key) {
    bool is_undecided = tag_of(*place) == TAG_UNDECIDED && !((array *)pointer_of(*place))->is_decided;
    if (use == USE_ARRAY || (tag_of(*place) == TAG_UNDECIDED && !is_undecided)) settle_as_array(place, key);
    if (use == USE_ANY && is_undecided) return ((array *)pointer_of(*place))->is_refused ? UNASSIGNED : UNTYPED;
    if (use == USE_SETTLED && tag_of(*place) != TAG_ARRAY) read_variable(place);
    if (use == USE_ARGUMENT && *place == UNTYPED) {
        array *shared = new_array();
        shared->is_decided = false;
        *place = tagged(TAG_UNDECIDED, shared);
    }
    return retain(*place);
}

value *find_symbol(value key, usage use) {
    static value nothing;
    string *name = to_string(key);
    int slot = find_global(name->text);
    if (slot < 0 && use != USE_ANY)
        fatal("reference to uninitialized element `SYMTAB[\"%s\"] is not allowed'", name->text);
    release_string(name);
    if (slot == VAR_NF) assign(&globals[slot], from_number(field_count()));
    nothing = UNTYPED;
    return slot < 0 ? &nothing : &globals[slot];
}
