const { lazily } = require("../core/define.js");
const { checkFunction, wrongType } = require("../core/errors.js");

const assertion = () => require("../inspect/assertion.js");
const inspect = (value) => require("../inspect/inspect.js").inspect(value);
const deep = (a, b, strict) => require("../core/equal.js")(a, b, strict);

/** Throws the guest's own error or message if there is one, and otherwise ours. */
function raise(operator, actual, expected, message, ours) {
  if (message instanceof Error) throw message;
  throw new (assertion().AssertionError)({
    operator,
    actual,
    expected,
    message: message ?? ours,
    generated: message == null,
  });
}

function ok(value, message) {
  if (value) return;
  const call = message == null && host.callerText();
  raise("==", value, true, message, call ? `The expression evaluated to a falsy value:\n\n  ${call}\n` : undefined);
}

const comparing = (operator, holds) => (actual, expected, message) => {
  if (!holds(actual, expected)) raise(operator, actual, expected, message);
};

const matching = (operator, wanted, ours) => (text, pattern, message) => {
  if (!(pattern instanceof RegExp)) throw wrongType("regexp", "an instance of RegExp", pattern);
  if (typeof text !== "string")
    raise(operator, text, pattern, message, wrongType("string", "of type string", text).message);
  if (pattern.test(text) !== wanted)
    raise(operator, text, pattern, message, `${ours} ${pattern}. Input:\n\n${inspect(text)}\n`);
};

/** Returns why an error is not the one expected, or "". */
function mismatch(error, expected) {
  if (expected instanceof RegExp) {
    return expected.test(String(error))
      ? ""
      : `The input did not match the regular expression ${expected}. Input:\n\n${inspect(String(error))}\n`;
  }
  if (typeof expected === "function") {
    if (expected.prototype && error instanceof expected) return "";
    if (expected === Error || expected.prototype instanceof Error) {
      const got =
        error instanceof Error
          ? `"${error.constructor.name}"\n\nError message:\n\n${error.message}`
          : `"${inspect(error)}"`;
      return `The error is expected to be an instance of "${expected.name}". Received ${got}`;
    }
    const verdict = expected(error);
    return verdict === true
      ? ""
      : `The validation function is expected to return "true". Received ${inspect(verdict)}\n\nCaught error:\n\n${error}`;
  }
  const keys = [...Object.keys(expected), ...(expected instanceof Error ? ["name", "message"] : [])];
  const fits = (key) =>
    expected[key] instanceof RegExp && typeof error[key] === "string"
      ? expected[key].test(error[key])
      : deep(error[key], expected[key], true);
  if (Object(error) === error && keys.every((key) => key in error && fits(key))) return "";
  const picked = (from) => Object.fromEntries(keys.map((key) => [key, from?.[key]]));
  return assertion().describe("deepStrictEqual", picked(error), picked(expected));
}

/** @param {any[]} thrown It holds the error, if there was one. */
function expectFailure(operator, noun, thrown, expected, message) {
  if (typeof expected === "string") [expected, message] = [undefined, expected];
  if (thrown.length === 0) {
    const details = (expected?.name ? ` (${expected.name})` : "") + (message ? `: ${message}` : ".");
    raise(operator, undefined, expected, `Missing expected ${noun}${details}`);
  }
  const why = expected && mismatch(thrown[0], expected);
  if (why) raise(operator, thrown[0], expected, message, why);
}

function expectSuccess(operator, noun, thrown, expected, message) {
  if (thrown.length === 0) return;
  if (typeof expected === "string") [expected, message] = [undefined, expected];
  if (expected && mismatch(thrown[0], expected)) throw thrown[0];
  raise(
    operator,
    thrown[0],
    expected,
    `Got unwanted ${noun}${message ? `: ${message}` : "."}\nActual message: "${thrown[0]?.message}"`,
  );
}

function exceptionOf(action) {
  checkFunction("fn", action);
  try {
    action();
    return [];
  } catch (error) {
    return [error];
  }
}

async function rejectionOf(action) {
  const promise = typeof action === "function" ? action() : action;
  if (typeof promise?.then !== "function")
    throw wrongType("promiseFn", "of type function or an instance of Promise", action);
  return promise.then(
    () => [],
    (error) => [error],
  );
}

// eslint-disable-next-line eqeqeq
const loosely = (a, b) => a == b || Object.is(a, b);

const methods = {
  ok,
  equal: comparing("==", loosely),
  notEqual: comparing("!=", (a, b) => !loosely(a, b)),
  strictEqual: comparing("strictEqual", Object.is),
  notStrictEqual: comparing("notStrictEqual", (a, b) => !Object.is(a, b)),
  deepEqual: comparing("deepEqual", (a, b) => deep(a, b, false)),
  notDeepEqual: comparing("notDeepEqual", (a, b) => !deep(a, b, false)),
  deepStrictEqual: comparing("deepStrictEqual", (a, b) => deep(a, b, true)),
  notDeepStrictEqual: comparing("notDeepStrictEqual", (a, b) => !deep(a, b, true)),
  match: matching("match", true, "The input did not match the regular expression"),
  doesNotMatch: matching("doesNotMatch", false, "The input was expected to not match the regular expression"),
  throws: (action, expected, message) => expectFailure("throws", "exception", exceptionOf(action), expected, message),
  doesNotThrow: (action, expected, message) =>
    expectSuccess("doesNotThrow", "exception", exceptionOf(action), expected, message),
  rejects: async (action, expected, message) =>
    expectFailure("rejects", "rejection", await rejectionOf(action), expected, message),
  doesNotReject: async (action, expected, message) =>
    expectSuccess("doesNotReject", "rejection", await rejectionOf(action), expected, message),
  fail: (message) => raise("fail", undefined, undefined, message, "Failed"),
  ifError(value) {
    if (value != null)
      raise("ifError", value, null, `ifError got unwanted exception: ${value.message || inspect(value)}`);
  },
};

const strict = Object.assign((value, message) => ok(value, message), methods, {
  equal: methods.strictEqual,
  notEqual: methods.notStrictEqual,
  deepEqual: methods.deepStrictEqual,
  notDeepEqual: methods.notDeepStrictEqual,
});

for (const assert of [Object.assign(ok, methods), Object.assign(strict, { strict })]) {
  lazily(assert, { AssertionError: () => assertion().AssertionError });
}

module.exports = Object.assign(ok, { strict });
