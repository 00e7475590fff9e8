const percent = require("../web/percent.js");

const asText = (value) =>
  ["string", "bigint", "boolean"].includes(typeof value) || Number.isFinite(value) ? `${value}` : "";

function stringify(object, separator, assigner, options) {
  const encode = options?.encodeURIComponent ?? encodeURIComponent;
  const pairs = Object.entries(typeof object === "object" ? (object ?? {}) : {}).flatMap(([name, values]) =>
    (Array.isArray(values) ? values : [values]).map(
      (value) => encode(name) + (assigner || "=") + encode(asText(value)),
    ),
  );
  return pairs.join(separator || "&");
}

function parse(text, separator, assigner, options) {
  const decode = (part) => (options?.decodeURIComponent ?? percent.decode)(part.replaceAll("+", " "));
  const result = Object.create(null);
  const pairs = typeof text === "string" ? text.split(separator || "&").filter(Boolean) : [];
  for (const pair of pairs.slice(0, (options?.maxKeys ?? 1000) || Infinity)) {
    const [first, ...rest] = pair.split(assigner || "=");
    const [name, value] = [decode(first), decode(rest.join(assigner || "="))];
    if (Array.isArray(result[name])) result[name].push(value);
    else result[name] = name in result ? [result[name], value] : value;
  }
  return result;
}

module.exports = {
  parse,
  stringify,
  decode: parse,
  encode: stringify,
  escape: encodeURIComponent,
  unescape: percent.decode,
};
