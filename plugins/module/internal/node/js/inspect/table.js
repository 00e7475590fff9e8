// console.table.

const { inspect } = require("./inspect.js");
const { widthOf } = require("./text.js");

const isObject = (value) => Object(value) === value;

function cell(value) {
  const crowded = isObject(value) && !Array.isArray(value) && Object.keys(value).length > 2;
  return inspect(value, { depth: crowded ? -1 : 0, maxArrayLength: 3, breakLength: Infinity });
}

/** @param {[string, string[]][]} columns Each column's heading and cells. */
function draw(columns) {
  const widths = columns.map(([head, cells]) =>
    cells.reduce((most, text) => Math.max(most, widthOf(text)), widthOf(head)),
  );
  const rule = (left, middle, right) => left + widths.map((width) => "─".repeat(width + 2)).join(middle) + right;
  const row = (cells) => `│ ${cells.map((text, i) => text + " ".repeat(widths[i] - widthOf(text))).join(" │ ")} │`;
  const body = columns[0][1].map((_, i) => row(columns.map(([, cells]) => cells[i] ?? "")));
  return [
    rule("┌", "┬", "┐"),
    row(columns.map(([head]) => head)),
    rule("├", "┼", "┤"),
    ...body,
    rule("└", "┴", "┘"),
  ].join("\n");
}

function collection(items, paired) {
  /** @type {[string, string[]][]} */
  const columns = [["(iteration index)", items.map((_, i) => `${i}`)]];
  if (paired) columns.push(["Key", items.map(([key]) => cell(key))]);
  return draw([...columns, ["Values", items.map((item) => cell(paired ? item[1] : item))]]);
}

/** @param {string[]} [wanted] */
module.exports = function table(data, wanted) {
  const kind = host.classOf(data);
  if (kind === "Map" || kind === "Set") return collection([...data], kind === "Map");
  if (kind.endsWith("Iterator")) {
    const [yields, copy] = host.internals(data);
    return collection([...copy], kind === "MapIterator" && yields === 2);
  }
  const index = Object.keys(data);
  /** @type {Record<string, string[]>} */
  const columns = Object.create(null);
  const loose = [];
  index.forEach((name, i) => {
    const row = data[name];
    if (!isObject(row) && !wanted) loose[i] = cell(row);
    for (const key of wanted ?? (isObject(row) ? Object.keys(row) : [])) {
      (columns[key] ??= [])[i] = isObject(row) && Object.hasOwn(row, key) ? cell(row[key]) : "";
    }
  });
  /** @type {[string, string[]][]} */
  const all = [["(index)", index], ...Object.entries(columns)];
  if (loose.length > 0) all.push(["Values", loose]);
  return draw(all);
};
