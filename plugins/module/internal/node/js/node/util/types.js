const oneOf =
  (...classes) =>
  (value) =>
    classes.includes(host.classOf(value));

const plain = "Date RegExp Map Set WeakMap WeakSet Promise Proxy ArrayBuffer SharedArrayBuffer DataView TypedArray";
for (const name of [...plain.split(" "), "MapIterator", "SetIterator"]) exports[`is${name}`] = oneOf(name);

const boxes = ["Number", "String", "Boolean", "Symbol", "BigInt"];
for (const name of boxes) exports[`is${name}Object`] = oneOf(name);

const elements = "Int8 Uint8 Uint8Clamped Int16 Uint16 Int32 Uint32 Float32 Float64 BigInt64 BigUint64";
for (const element of elements.split(" ")) {
  exports[`is${element}Array`] = (value) =>
    host.classOf(value) === "TypedArray" && value[Symbol.toStringTag] === `${element}Array`;
}

Object.assign(exports, {
  isNativeError: oneOf("Error"),
  isArgumentsObject: oneOf("Arguments"),
  isModuleNamespaceObject: oneOf("Module"),
  isAnyArrayBuffer: oneOf("ArrayBuffer", "SharedArrayBuffer"),
  isArrayBufferView: ArrayBuffer.isView,
  isBoxedPrimitive: oneOf(...boxes),
  isAsyncFunction: oneOf("AsyncFunction", "AsyncGeneratorFunction"),
  isGeneratorFunction: oneOf("GeneratorFunction", "AsyncGeneratorFunction"),
  isGeneratorObject: oneOf("Generator", "AsyncGenerator"),
  isExternal: oneOf(),
});
