// util.inspect: a value as Node shows it.

const { customInspect } = require("../core/define.js");
const layOut = require("./layout.js");
const { shapeOf, className, heading } = require("./shapes.js");
const text = require("./text.js");

const defaultOptions = {
  showHidden: false,
  depth: 2,
  colors: false,
  customInspect: true,
  showProxy: false,
  maxArrayLength: 100,
  maxStringLength: 10000,
  breakLength: 80,
  compact: 3,
  sorted: false,
  getters: false,
  numericSeparator: false,
};

/** The options and progress of one call. */
class View {
  indent = 0;
  level = 0;
  /** The level of the object that was opened last. */
  lastOpened = 0;
  /** @type {object[]} */
  path = [];
  /** @type {Map<object, number> | undefined} */
  cycles;

  constructor(options) {
    const all = (this.options = { ...defaultOptions, ...options });
    this.showHidden = all.showHidden;
    this.colors = all.colors;
    this.compact = all.compact;
    this.breakLength = all.breakLength;
    this.depth = all.depth ?? Infinity;
    this.maxArrayLength = Math.max(all.maxArrayLength ?? Infinity, 0);
  }

  style(content, kind) {
    return this.colors ? text.paint(content, text.colors[text.styles[kind]]) : content;
  }

  /** Writes a primitive with no colour. */
  plain(value) {
    return new View({ ...this.options, colors: false }).primitive(value);
  }

  /** Writes an object without opening it. */
  glance(value) {
    return inspect(value, { ...this.options, customInspect: false, depth: -1 });
  }

  primitive(value) {
    const type = value === null ? "null" : typeof value;
    if (type === "string") return this.string(value);
    if (type !== "number" && type !== "bigint") return this.style(String(value), type);
    return this.style(text.number(value, this.options.numericSeparator) + (type === "bigint" ? "n" : ""), type);
  }

  string(value) {
    const excess = value.length - (this.options.maxStringLength ?? Infinity);
    const shown = excess > 0 ? value.slice(0, -excess) : value;
    const long = this.compact !== true && shown.length > 16 && shown.length > this.breakLength - this.indent - 4;
    const lines = (long ? shown.match(/[^\n]*\n|[^\n]+/g) : [shown]).map((line) =>
      this.style(text.quote(line), "string"),
    );
    const quoted = lines.length === 1 ? lines[0] : lines.join(` +\n${" ".repeat(this.indent + 2)}`);
    return excess > 0 ? `${quoted}... ${text.plural(excess, "more character")}` : quoted;
  }

  /** Writes a value inside another. */
  nested(value, levels = 0, indent = 2) {
    this.indent += indent;
    this.level += levels;
    const written = this.value(value);
    this.indent -= indent;
    this.level -= levels;
    return written;
  }

  value(value) {
    if (typeof value === "object" ? value === null : typeof value !== "function") return this.primitive(value);
    let target = value;
    while (host.classOf(target) === "Proxy") target = host.internals(target)[0];
    if (target !== value && this.options.showProxy) return `Proxy ${this.value(host.internals(value))}`;

    const custom = this.options.customInspect && target[customInspect];
    if (typeof custom === "function" && custom !== inspect && target.constructor?.prototype !== target) {
      const depth = this.depth === Infinity ? null : this.depth - this.level;
      const options = { ...this.options, depth, stylize: (content, kind) => this.style(content, kind) };
      const result = custom.call(value, depth, options, inspect);
      if (result !== value) {
        return typeof result === "object"
          ? this.value(result)
          : `${result}`.replaceAll("\n", `\n${" ".repeat(this.indent)}`);
      }
    }
    if (!this.path.includes(target)) return this.object(target);
    this.cycles ??= new Map();
    if (!this.cycles.has(target)) this.cycles.set(target, this.cycles.size + 1);
    return this.style(`[Circular *${this.cycles.get(target)}]`, "special");
  }

  object(value) {
    const name = className(this, value);
    let tag = value[Symbol.toStringTag];
    if (
      typeof tag !== "string" ||
      tag === name ||
      Object.prototype.propertyIsEnumerable.call(value, Symbol.toStringTag)
    )
      tag = "";
    const shape = shapeOf(this, value, name, tag);
    if (shape.keys.length === 0 && !shape.contents) return shape.base || shape.open + shape.close;
    if (this.level > this.depth) {
      const label = heading(name, tag, tag || "Object").trimEnd();
      return this.style(name === null ? label : `[${label}]`, "special");
    }

    const level = (this.lastOpened = ++this.level);
    this.path.push(value);
    const contents = shape.contents?.() ?? [];
    const properties = shape.keys.map((key) => this.property(value, key, Boolean(shape.list)));
    this.path.pop();
    this.level--;

    let items = contents.length > 0 ? contents.concat(properties) : properties;
    if (this.options.sorted) {
      const order = this.options.sorted === true ? undefined : this.options.sorted;
      items = shape.list ? contents.concat(properties.sort(order)) : items.sort(order);
    }
    if (this.cycles?.has(value)) {
      const reference = this.style(`<ref *${this.cycles.get(value)}>`, "special");
      if (this.compact === true) shape.open = `${reference} ${shape.open}`;
      else shape.base = shape.base ? `${reference} ${shape.base}` : reference;
    }
    return layOut(this, items, shape, this.lastOpened - level);
  }

  /** Writes the value of a property without running its getter, unless that was asked for. */
  member(holder, key, indent, descriptor = Object.getOwnPropertyDescriptor(holder, key)) {
    if (!descriptor.get && !descriptor.set) return this.nested(descriptor.value, 0, indent);
    const label = [descriptor.get && "Getter", descriptor.set && "Setter"].filter(Boolean).join("/");
    const { getters } = this.options;
    if (!descriptor.get || !(getters === true || getters === (descriptor.set ? "set" : "get"))) {
      return this.style(`[${label}]`, "special");
    }
    try {
      const value = holder[key];
      return typeof value === "object" && value
        ? `[${label}] ${this.nested(value)}`
        : `[${label}: ${this.nested(value)}]`;
    } catch (error) {
      return `[${label}: <Inspection threw (${error.message})>]`;
    }
  }

  property(holder, key, inList) {
    const descriptor = Object.getOwnPropertyDescriptor(holder, key) ?? { value: holder[key], enumerable: true };
    const indent = this.compact === true && !inList ? 3 : 2;
    const value = this.member(holder, key, indent, descriptor);
    const gap = indent === 3 && text.widthOf(value) > this.breakLength ? `\n${" ".repeat(this.indent + 3)}` : " ";
    return `${this.key(key, descriptor.enumerable)}:${gap}${value}`;
  }

  key(key, enumerable) {
    if (typeof key === "symbol") return `[${this.style(text.escape(key.toString()), "symbol")}]`;
    if (key === "__proto__") return "['__proto__']";
    if (!enumerable) return `[${text.escape(key)}]`;
    return /^[a-zA-Z_][a-zA-Z_0-9]*$/.test(key) ? key : this.style(text.quote(key), "string");
  }
}

function inspect(value, options, depth, colors) {
  if (typeof options === "boolean" || depth !== undefined)
    options = { showHidden: options, colors, ...(depth !== undefined && { depth }) };
  return new View(options).value(value);
}

inspect.custom = customInspect;
inspect.colors = text.colors;
inspect.styles = text.styles;
Object.defineProperty(inspect, "defaultOptions", {
  get: () => defaultOptions,
  set(options) {
    Object.assign(defaultOptions, options);
  },
});

module.exports = { inspect };
