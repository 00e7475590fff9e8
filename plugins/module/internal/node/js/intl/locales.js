// Which locale a call means. Only English has data here, and any other is refused rather than shown as English.

function canonical(tag) {
  if (!/^[a-z]{2,8}(-[a-z\d]{1,8})*$/i.test((tag = `${tag}`)))
    throw new RangeError("Incorrect locale information provided");
  return tag.toLowerCase().replace(/-([a-z]{2}|[a-z]{4})(?=-|$)/g, (part, name, index, whole) => {
    if (/-[a-z\d]-/.test(whole.slice(0, index + 1))) return part;
    return `-${name.length === 2 ? name.toUpperCase() : name[0].toUpperCase() + name.slice(1)}`;
  });
}

/** @returns {string[]} */
const listOf = (locales) => [
  ...new Set((typeof locales === "string" ? [locales] : Array.from(locales ?? [])).map(canonical)),
];

const english = ["en-US", "en", "en-GB", "en-CA"];

function choose(locales, supported = english) {
  const wanted = listOf(locales).filter((tag) => tag !== "default");
  if (wanted.length === 0) return "en-US";
  const found = wanted.find((tag) => supported.includes(tag));
  if (found) return found;
  throw new RangeError(`There is no data for the locale ${wanted[0]} here. This runtime has ${supported.join(", ")}`);
}

/** Reads an option that is one of some words. */
function option(options, name, allowed, fallback) {
  const value = options?.[name];
  if (value === undefined) return fallback;
  if (!allowed.includes(value)) throw new RangeError(`Value ${value} out of range for Intl options property ${name}`);
  return value;
}

/** Lets a class be called without new, as the older ones of Intl can be. */
const callable = (Type) => new Proxy(Type, { apply: (_, __, args) => new Type(...args) });

/** Returns a function that makes a formatter, and remembers the last few, since making one costs more than using it. */
function remembering(make) {
  const made = new Map();
  return (locales, options) => {
    const key = options === undefined ? `${locales}` : `${locales}${JSON.stringify(options)}`;
    if (made.size > 32) made.clear();
    if (!made.has(key)) made.set(key, make(locales, options));
    return made.get(key);
  };
}

const joinParts = (parts) => parts.reduce((text, part) => text + part.value, "");

module.exports = { english, listOf, choose, option, callable, remembering, joinParts };
