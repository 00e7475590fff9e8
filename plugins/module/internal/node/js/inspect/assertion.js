// AssertionError, and the words for a failed comparison.

const { inspect } = require("./inspect.js");

const maxLines = 2000;
const show = (value) =>
  inspect(value, {
    compact: false,
    customInspect: false,
    depth: 1000,
    maxArrayLength: Infinity,
    sorted: true,
    getters: true,
  });
const isObject = (value) => Object(value) === value;

/** Marks the lines that only the actual value has with a plus, and those that only the expected one has with a minus. */
function difference(actual, expected) {
  const same = (i, j) => actual[i].replace(/,$/, "") === expected[j].replace(/,$/, "");
  const lookAhead = 20;
  const lines = [];
  let [i, j] = [0, 0];
  while (i < actual.length || j < expected.length) {
    let [extra, missing] = [actual.length - i, expected.length - j];
    search: for (let skipped = 0; skipped <= lookAhead; skipped++) {
      for (let a = 0; a <= skipped; a++) {
        if (i + a < actual.length && j + skipped - a < expected.length && same(i + a, j + skipped - a)) {
          [extra, missing] = [a, skipped - a];
          break search;
        }
      }
    }
    while (extra-- > 0) lines.push(`+ ${actual[i++]}`);
    while (missing-- > 0) lines.push(`- ${expected[j++]}`);
    if (i < actual.length) lines.push(`  ${actual[i++]}`);
    j++;
  }
  return lines.join("\n");
}

function unequal(heading, actual, expected) {
  const [a, b] = [actual, expected].map((value) => show(value).split("\n").slice(0, maxLines));
  if (a.join() === b.join() && isObject(actual))
    return `Values have same structure but are not reference-equal:\n\n${a.join("\n")}\n`;
  const short =
    a.length + b.length === 2 && a[0].length + b[0].length <= 12 && !isObject(actual) && !isObject(expected);
  if (short && (actual !== 0 || expected !== 0)) return `${heading}\n\n${a[0]} !== ${b[0]}\n`;
  return `${heading}\n+ actual - expected\n\n${difference(a, b)}`;
}

function unwantedlyEqual(heading, actual) {
  const shown = show(actual);
  return shown.includes("\n") ? `${heading}\n\n${shown}\n` : heading + (shown.length > 5 ? "\n\n" : " ") + shown;
}

function describe(operator, actual, expected) {
  switch (operator) {
    case "strictEqual":
      if (isObject(actual) && isObject(expected))
        return unequal('Expected "actual" to be reference-equal to "expected":', actual, expected);
      return unequal("Expected values to be strictly equal:", actual, expected);
    case "deepStrictEqual":
      return unequal("Expected values to be strictly deep-equal:", actual, expected);
    case "notStrictEqual":
      if (isObject(actual))
        return unwantedlyEqual('Expected "actual" not to be reference-equal to "expected":', actual);
      return unwantedlyEqual('Expected "actual" to be strictly unequal to:', actual);
    case "notDeepStrictEqual":
      return unwantedlyEqual('Expected "actual" not to be strictly deep-equal to:', actual);
    case "deepEqual":
      return `Expected values to be loosely deep-equal:\n\n${show(actual)}\n\nshould loosely deep-equal\n\n${show(expected)}`;
    case "notDeepEqual":
      return `Expected "actual" not to be loosely deep-equal to:\n\n${show(actual)}`;
    default:
      return `${show(actual)} ${operator} ${show(expected)}`;
  }
}

class AssertionError extends Error {
  /** @param {{message?: any, actual?: any, expected?: any, operator?: string, generated?: boolean}} options */
  constructor({ message, actual, expected, operator, generated = message == null }) {
    super(message == null ? describe(operator, actual, expected) : `${message}`);
    this.stack = `AssertionError [ERR_ASSERTION]${this.stack.slice("AssertionError".length)}`;
    Object.assign(this, { generatedMessage: generated, code: "ERR_ASSERTION", actual, expected, operator });
  }

  toString() {
    return `${this.name} [ERR_ASSERTION]: ${this.message}`;
  }
}
Object.defineProperty(AssertionError.prototype, "name", {
  value: "AssertionError",
  writable: true,
  configurable: true,
});

module.exports = { AssertionError, describe };
