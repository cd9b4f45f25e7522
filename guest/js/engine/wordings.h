/* V8's words for QuickJS's errors. In a wording, $* is the name or text in question, $f the running function's name,
 * $1 and $2 two values (a built-in's arguments), $t the type of the first, and $v its type and value. */

typedef struct {
    const char *ours;   /* a * stands for anything */
    const char *theirs; /* a wording */
    const char *where;  /* the name of the built-in that must be running, or * for any built-in */
} nc_wording;

#define NC_NO_ITERATOR " is not iterable (cannot read property Symbol(Symbol.iterator))"

/* The first row that fits is used. */
static const nc_wording nc_wordings[] = {
    {"cannot read property 'Symbol.iterator' of *", "$* is not iterable", "fromEntries"},
    {"cannot read property 'Symbol.iterator' of undefined", "undefined" NC_NO_ITERATOR},
    {"cannot read property 'Symbol.iterator' of null", "object null" NC_NO_ITERATOR},
    {"value is not iterable", "$v" NC_NO_ITERATOR, "*"},
    {"cannot read property '*' of undefined", "Cannot read properties of undefined (reading '$*')"},
    {"cannot read property '*' of null", "Cannot read properties of null (reading '$*')"},
    {"cannot set property '*' of undefined", "Cannot set properties of undefined (setting '$*')"},
    {"cannot set property '*' of null", "Cannot set properties of null (setting '$*')"},
    {"'*' is read-only", "Cannot assign to read only property '$*' of object '[object Array]'"},

    {"this is not initialized",
     "Must call super constructor in derived class before accessing 'this' or returning from derived constructor"},
    {"* is not initialized", "Cannot access '$*' before initialization"},
    {"'this' can be initialized only once", "Super constructor may only be called once"},
    {"class constructors must be invoked with 'new'", "Class constructor $f cannot be invoked without 'new'"},
    {"must be called with new", "Promise constructor cannot be invoked without 'new'", "Promise"},
    {"must be called with new", "Constructor $f requires 'new'", "*"},
    {"not a constructor", "Symbol is not a constructor", "Symbol"},
    {"not a constructor", "BigInt is not a constructor", "BigInt"},
    {"* is not a function", "Promise resolver $* is not a function", "Promise"},
    {"* is not a function", "The comparison function must be either a function or undefined", "sort"},
    {"* is not a function", "The comparison function must be either a function or undefined", "toSorted"},
    {"* is not a function", "flatMap mapper function is not callable", "flatMap"},
    {"cannot invoke a running generator", "Generator is already running"},
    {"invalid 'instanceof' right operand", "Right-hand side of 'instanceof' is not callable"},

    {"redeclaration of '*'", "Identifier '$*' has already been declared"},
    {"unexpected token in expression: ''", "Unexpected end of input"},
    {"unexpected token in expression: '*'", "Unexpected token '$*'"},
    {"unexpected end of string", "Invalid or unexpected token"},
    {"invalid number literal", "Invalid or unexpected token"},
    {"unexpected end of regexp", "Invalid regular expression: missing /"},
    {"missing initializer for variable", "Missing initializer in const declaration"},
    {"invalid assignment left-hand side", "Invalid left-hand side in assignment"},
    {"break must be inside loop or switch", "Illegal break statement"},
    {"return not in a function", "Illegal return statement"},
    {"function name expected", "Function statements require a function name"},

    {"BigInt are forbidden in JSON.stringify", "Do not know how to serialize a BigInt"},
    {"BigInt division by zero", "Division by zero"},
    {"BigInt operands are forbidden for >>>", "BigInts have no unsigned right shift, use >> instead"},
    {"cannot convert BigInt to number", "Cannot convert a BigInt value to a number", "*"},
    {"cannot convert BigInt to number", "Cannot mix BigInt and other types, use explicit conversions"},
    {"bigint argument with unary +", "Cannot convert a BigInt value to a number"},
    {"cannot convert to BigInt", "Cannot convert $1 to a BigInt", "BigInt"},
    {"invalid BigInt literal", "Cannot convert $1 to a BigInt", "BigInt"},
    {"cannot convert *", "The number $1 cannot be converted to a BigInt because it is not an integer", "BigInt"},
    {"cannot convert symbol to *", "Cannot convert a Symbol value to a $*"},
    {"cannot convert to object", "Cannot convert undefined or null to object"},
    {"toPrimitive", "Cannot convert object to primitive value"},

    {"not an object", "Object.defineProperty called on non-object", "defineProperty"},
    {"not an object", "Reflect.ownKeys called on non-object", "ownKeys"},
    {"not an object", "Cannot create proxy with a non-object as target or handler", "Proxy"},
    {"not an object", "Object prototype may only be an Object or null: $2", "setPrototypeOf"},
    {"object prototype may only be an Object or null", "Object prototype may only be an Object or null: $1"},
    {"invalid value used as WeakMap key", "Invalid value used as weak map key"},
    {"invalid value used as WeakSet key", "Invalid value used in weak set"},
    {"not a Date object", "this is not a Date object."},
    {"Date value is NaN", "Invalid time value"},

    {"invalid number of digits", "toFixed() digits argument must be between 0 and 100", "toFixed"},
    {"invalid number of digits", "toPrecision() argument must be between 1 and 100", "toPrecision"},
    {"invalid number of digits", "toExponential() argument must be between 0 and 100", "toExponential"},
    {"string too long", "Invalid string length"},
    {"invalid string length", "Invalid string length"},
    {"invalid repeat count", "Invalid count value: $1"},
    {"invalid code point", "Invalid code point $1", "fromCodePoint"},
    {"bad normalization form", "The normalization form should be one of NFC, NFD, NFKC, NFKD."},
    {"regexp not supported", "First argument to String.prototype.$f must not be a regular expression", "*"},
    {"regexp must have the 'g' flag", "String.prototype.$f called with a non-global RegExp argument", "*"},
    {"expecting hex digit", "URI malformed"},
    {"expecting %", "URI malformed"},
    {"expecting surrogate pair", "URI malformed"},
    {"malformed UTF-8", "URI malformed"},

    {"invalid array length", "offset is out of bounds", "set"},
    {"invalid array length", "Invalid array length"},
    {"invalid array index: *", "Invalid index : $*"},
    {"invalid array index", "Invalid array buffer length", "ArrayBuffer"},
    {"invalid array index", "Invalid typed array length: $1", "Uint8Array"},
    {"out of bound", "Offset is outside the bounds of the DataView"},
    {"empty array", "Reduce of empty array with no initial value"},
};

static const char *const nc_refusals[] = {
    [NC_READ_ONLY] = "Cannot assign to read only property '$*' of $t '$1'",
    [NC_ONLY_GETTER] = "Cannot set property $* of $1 which has only a getter",
    [NC_PRIMITIVE] = "Cannot create property '$*' on $t '$1'",
    [NC_CANNOT_ADD] = "Cannot add property $*, object is not extensible",
    [NC_CANNOT_DEFINE] = "Cannot define property $*, object is not extensible",
    [NC_CANNOT_REDEFINE] = "Cannot redefine property: $*",
    [NC_CANNOT_DELETE] = "Cannot delete property '$*' of $1",
    [NC_PRIVATE_READ] = "Cannot read private member $* from an object whose class did not declare it",
    [NC_PRIVATE_WRITE] = "Cannot write private member $* to an object whose class did not declare it",
};

static const char *const nc_pattern_faults[][2] = {
    {"expecting ')'", "Unterminated group"},
    {"unexpected end", "Unterminated character class"},
    {"extraneous characters at the end", "Unmatched ')'"},
    {"nothing to repeat", "Nothing to repeat"},
    {"invalid class range", "Range out of order in character class"},
    {"invalid repetition count", "numbers out of order in {} quantifier"},
    {"invalid group", "Invalid group"},
    {"expecting ':'", "Invalid group"},
    {"invalid group name", "Invalid capture group name"},
    {"duplicate group name", "Duplicate capture group name"},
    {"unknown unicode property name", "Invalid property name"},
    {"invalid escape sequence in regular expression", "Invalid escape"},
};
