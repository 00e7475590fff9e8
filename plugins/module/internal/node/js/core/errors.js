// Errors with Node's codes and words, and the checks of arguments that throw them.

const inspect = (value, options) => require("../inspect/inspect.js").inspect(value, options);

/** @param {ErrorConstructor} Type */
function coded(Type, code, message, properties) {
  const error = new Type(message);
  error.stack = `${error.name} [${code}]${error.stack.slice(error.name.length)}`;
  return Object.assign(error, { code }, properties);
}

function received(value) {
  if (value == null) return `${value}`;
  if (typeof value === "function") return `function ${value.name}`;
  if (typeof value === "object") {
    return value.constructor?.name ? `an instance of ${value.constructor.name}` : inspect(value, { depth: -1 });
  }
  const shown = typeof value === "string" && value.length > 28 ? `${value.slice(0, 25)}...` : value;
  return `type ${typeof value} (${inspect(shown)})`;
}

function wrongType(name, expected, value) {
  const subject = name.endsWith(" argument") ? name : `"${name}" ${name.includes(".") ? "property" : "argument"}`;
  return coded(TypeError, "ERR_INVALID_ARG_TYPE", `The ${subject} must be ${expected}. Received ${received(value)}`);
}

function wrongValue(name, value, reason = "is invalid") {
  return coded(TypeError, "ERR_INVALID_ARG_VALUE", `The argument '${name}' ${reason}. Received ${inspect(value)}`);
}

function outOfRange(name, range, value) {
  const message = `The value of "${name}" is out of range. It must be ${range}. Received ${inspect(value)}`;
  return coded(RangeError, "ERR_OUT_OF_RANGE", message);
}

/** Returns what an operation fails with when its signal aborts it. */
function aborted(signal) {
  const error = new Error("The operation was aborted", signal && { cause: signal.reason });
  return Object.assign(error, { code: "ABORT_ERR", name: "AbortError" });
}

/** Calls back when a signal, if there is one, aborts. It returns a function that stops listening. */
function onAbort(signal, callback) {
  const listener = () => callback(aborted(signal));
  if (signal?.aborted) listener();
  else signal?.addEventListener("abort", listener, { once: true });
  return () => signal?.removeEventListener("abort", listener);
}

function checkString(name, value) {
  if (typeof value !== "string") throw wrongType(name, "of type string", value);
}

function checkFunction(name, value) {
  if (typeof value !== "function") throw wrongType(name, "of type function", value);
}

function checkInteger(name, value, least = 0, most = Number.MAX_SAFE_INTEGER) {
  if (typeof value !== "number") throw wrongType(name, "of type number", value);
  if (!Number.isInteger(value)) throw outOfRange(name, "an integer", value);
  if (value < least || value > most) throw outOfRange(name, `>= ${least} && <= ${most}`, value);
  return value;
}

module.exports = {
  coded,
  wrongType,
  wrongValue,
  outOfRange,
  aborted,
  onAbort,
  checkString,
  checkFunction,
  checkInteger,
};
