// How primitives, keys and colours are written.

/** @type {Record<string, [number, number]>} */
const colors = Object.assign(Object.create(null), {
  reset: [0, 0],
  bold: [1, 22],
  dim: [2, 22],
  italic: [3, 23],
  underline: [4, 24],
  blink: [5, 25],
  inverse: [7, 27],
  hidden: [8, 28],
  strikethrough: [9, 29],
  gray: [90, 39],
  grey: [90, 39],
  bgGray: [100, 49],
});
["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"].forEach((name, i) => {
  const background = `bg${name[0].toUpperCase()}${name.slice(1)}`;
  colors[name] = [30 + i, 39];
  colors[`${name}Bright`] = [90 + i, 39];
  colors[background] = [40 + i, 49];
  colors[`${background}Bright`] = [100 + i, 49];
});

const styles = {
  special: "cyan",
  number: "yellow",
  bigint: "yellow",
  boolean: "yellow",
  undefined: "grey",
  null: "bold",
  string: "green",
  symbol: "green",
  date: "magenta",
  regexp: "red",
  module: "underline",
};

const paint = (text, color) => (color ? `\x1b[${color[0]}m${text}\x1b[${color[1]}m` : text);

/* eslint-disable no-control-regex */
const stripEscapes = (text) => text.replace(/[\x1b\x9b](?:\][^\x07\x1b]*(?:\x07|\x1b\\)|\[?[0-?]*[ -/]*[@-~])/g, "");
const unprintable = /[\x00-\x1f\x7f-\x9f\\']|[\ud800-\udbff][\udc00-\udfff]|[\ud800-\udfff]/g;
/* eslint-enable no-control-regex */

/** Returns how many columns of a terminal some text takes. */
const widthOf = (text) => host.displayWidth(text.includes("\x1b") ? stripEscapes(text) : text);

const shortEscapes = { "\n": "\\n", "\t": "\\t", "\r": "\\r", "\b": "\\b", "\f": "\\f", "\\": "\\\\" };

function escape(text, mark = "'") {
  return text.replace(unprintable, (c) => {
    if (c === "'") return mark === "'" ? "\\'" : c;
    if (c.length > 1) return c;
    const hex = c.charCodeAt(0).toString(16);
    return shortEscapes[c] ?? (hex.length > 2 ? `\\u${hex}` : `\\x${hex.toUpperCase().padStart(2, "0")}`);
  });
}

function quote(text) {
  let mark = "'";
  if (text.includes("'")) {
    if (!text.includes('"')) mark = '"';
    else if (!text.includes("`") && !text.includes("${")) mark = "`";
  }
  return mark + escape(text, mark) + mark;
}

function number(value, separate) {
  const text = Object.is(value, -0) ? "-0" : `${value}`;
  if (!separate || !/^-?[\d.]+$/.test(text)) return text;
  const [whole, fraction] = text.split(".");
  return whole.replace(/\B(?=(\d{3})+$)/g, "_") + (fraction ? `.${fraction.replace(/\d{3}(?=\d)/g, "$&_")}` : "");
}

const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

module.exports = { colors, styles, paint, stripEscapes, widthOf, escape, quote, number, plural };
