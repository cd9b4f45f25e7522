'use strict';

// Each test, and the built-in classes that pass it.
const KINDS = {
  AnyArrayBuffer: /ArrayBuffer$/, ArgumentsObject: /^Arguments$/, AsyncFunction: /^Async.*Function$/,
  BoxedPrimitive: /^(Number|String|Boolean|BigInt|Symbol)$/, GeneratorFunction: /GeneratorFunction$/,
  GeneratorObject: /Generator$/, MapIterator: /^Map Iterator$/, SetIterator: /^Set Iterator$/,
  ModuleNamespaceObject: /^Module$/, NativeError: /^Error$/, TypedArray: /.Array$/, ArrayBufferView: /.Array$|^DataView$/,
};
const EXACT =
  'ArrayBuffer SharedArrayBuffer DataView Date Map Set WeakMap WeakSet Promise Proxy RegExp Int8Array Int16Array Int32Array ' +
  'Uint8Array Uint8ClampedArray Uint16Array Uint32Array Float32Array Float64Array BigInt64Array BigUint64Array';

for (const [name, pattern] of Object.entries(KINDS)) exports[`is${name}`] = (value) => pattern.test(native.kind(value));
for (const kind of EXACT.split(' ')) exports[`is${kind}`] = (value) => native.kind(value) === kind;
for (const kind of ['Number', 'String', 'Boolean', 'BigInt', 'Symbol']) exports[`is${kind}Object`] = (value) => native.kind(value) === kind;
