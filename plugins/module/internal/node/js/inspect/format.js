// util.format: printf's placeholders, and then the remaining arguments.

const inspect = (value, options) => require("./inspect.js").inspect(value, options);

/** Writes a value, and loads the inspector only if it must. */
function show(value, options) {
  if (typeof value === "string") return value;
  const simple = value == null || typeof value === "boolean" || (typeof value === "number" && !Object.is(value, -0));
  return simple && !options ? `${value}` : inspect(value, options);
}

function hasOwnToString(value) {
  for (let link = value; link; link = Object.getPrototypeOf(link)) {
    if (!Object.hasOwn(link, "toString") && !Object.hasOwn(link, Symbol.toPrimitive)) continue;
    const type = Object.getOwnPropertyDescriptor(link, "constructor")?.value;
    const builtIn = /^(Object|Array|Date|RegExp|\w*Error|Number|String|Boolean|Symbol|BigInt|TypedArray)$/;
    return link === value || !builtIn.test(type?.name);
  }
  return false;
}

function json(value) {
  try {
    return JSON.stringify(value);
  } catch (error) {
    if (/circular/.test(error.message)) return "[Circular]";
    throw error;
  }
}

function convert(letter, value, options) {
  const numeric = (parse) =>
    show(typeof value === "symbol" ? NaN : parse(value), options && { ...options, colors: false });
  switch (letter) {
    case "s":
      if (typeof value === "number" || typeof value === "bigint") return numeric(() => value);
      if (typeof value !== "object" || value === null || hasOwnToString(value)) return String(value);
      return inspect(value, { ...options, depth: 0, colors: false, compact: 3 });
    case "d":
      return numeric(typeof value === "bigint" ? BigInt : Number);
    case "i":
      return numeric(typeof value === "bigint" ? BigInt : parseInt);
    case "f":
      return numeric(parseFloat);
    case "j":
      return json(value);
    case "o":
      return inspect(value, { ...options, showHidden: true, showProxy: true, depth: 4 });
    case "O":
      return inspect(value, options);
    default:
      return "";
  }
}

/** @param {any[]} args */
module.exports = function format(args, options) {
  let next = 1;
  let line = args.length > 0 ? show(args[0], options) : "";
  if (args.length > 1 && typeof args[0] === "string" && line.includes("%")) {
    line = line.replace(/%([sdifjoOc%])/g, (placeholder, letter) => {
      if (letter === "%") return "%";
      return next < args.length ? convert(letter, args[next++], options) : placeholder;
    });
  }
  while (next < args.length) line += ` ${show(args[next++], options)}`;
  return line;
};
