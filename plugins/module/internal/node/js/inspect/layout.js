// Decides whether the entries of an object go on one line, on a line each, or in columns.

const { stripEscapes, widthOf } = require("./text.js");

/** Arranges many short items in rows. It returns the items themselves if that would not help. */
function inColumns(view, items, list, hasMore) {
  const cells = hasMore ? items.slice(0, -1) : items;
  const widths = cells.map(widthOf);
  const total = widths.reduce((sum, width) => sum + width + 2, 0);
  const widest = widths.reduce((a, b) => Math.max(a, b), 0) + 2;
  if (widest * 3 + view.indent >= view.breakLength || (total / widest <= 5 && widest > 8)) return items;

  // Aim for a square, given that a character is about 2.5 times as high as it is wide.
  const typical = Math.max(widest - 3 - Math.sqrt(widest - total / items.length), 1);
  const square = Math.round(Math.sqrt(2.5 * typical * cells.length) / typical);
  const count = Math.min(square, Math.floor((view.breakLength - view.indent) / widest), view.compact * 4, 15);
  if (count <= 1) return items;

  const columns = Array(count).fill(0);
  widths.forEach((width, i) => (columns[i % count] = Math.max(columns[i % count], width)));
  const numeric = items.every((_, i) => typeof list[i] === "number" || typeof list[i] === "bigint");
  const rows = [];
  for (let start = 0; start < cells.length; start += count) {
    const row = cells.slice(start, start + count).map((cell, i, { length }) => {
      const padding = " ".repeat(columns[i] - widths[start + i]);
      if (i === length - 1) return numeric ? padding + cell : cell;
      return numeric ? `${padding}${cell}, ` : `${cell}, ${padding}`;
    });
    rows.push(row.join(""));
  }
  return hasMore ? [...rows, items.at(-1)] : rows;
}

function fits(view, items, taken, base) {
  let length = items.length + taken;
  for (const item of items) length += (view.colors ? stripEscapes(item) : item).length;
  return length <= view.breakLength && !base.includes("\n");
}

/**
 * @param {import("./shapes.js").Shape} shape
 * @param {number} height How many levels of objects the last entry has.
 */
module.exports = function layOut(view, items, shape, height) {
  const { base, open, close, list } = shape;
  const newline = `\n${" ".repeat(view.indent)}`;
  if (view.compact === true) {
    const head = base ? `${open} ${base}` : open;
    if (fits(view, items, 0, base)) return `${head} ${items.join(", ")} ${close}`;
    return `${head}${base || open.length > 1 ? `${newline}  ` : " "}${items.join(`,${newline}  `)} ${close}`;
  }
  const head = base ? `${base} ${open}` : open;
  let lines = items;
  if (view.compact >= 1) {
    if (list && items.length > 6) lines = inColumns(view, items, list, items.length > view.maxArrayLength);
    const taken = items.length + view.indent + open.length + base.length + 10;
    if (height < view.compact && lines.length === items.length && fits(view, items, taken, base)) {
      const line = items.join(", ");
      if (!line.includes("\n")) return `${head} ${line} ${close}`;
    }
  }
  return `${head}${newline}  ${lines.join(`,${newline}  `)}${newline}${close}`;
};
