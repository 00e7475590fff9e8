// Intl.NumberFormat.

const { Decimal, roundingModes } = require("./decimal.js");
const { english, choose, option, remembering, joinParts } = require("./locales.js");

const names = () => require("./names.js");
const part = (type, value) => ({ type, value });

function count(options, name, least, most, fallback) {
  if (options[name] === undefined) return fallback;
  if (!(options[name] >= least && options[name] <= most)) throw new RangeError(`${name} value is out of range.`);
  return Math.floor(options[name]);
}

function resolveDigits(options, style, currency, notation) {
  const given = (kind) =>
    options[`minimum${kind}Digits`] !== undefined || options[`maximum${kind}Digits`] !== undefined;
  if (given("Significant")) {
    const least = count(options, "minimumSignificantDigits", 1, 21, 1);
    return {
      minimumSignificantDigits: least,
      maximumSignificantDigits: count(options, "maximumSignificantDigits", least, 21, 21),
    };
  }
  if (notation === "compact" && !given("Fraction")) return {};
  const usual = currency ? names().currencyDigits(currency) : 0;
  const most = count(options, "maximumFractionDigits", 0, 100);
  const least = count(options, "minimumFractionDigits", 0, 100, Math.min(usual, most ?? usual));
  if (least > most) throw new RangeError("maximumFractionDigits value is out of range.");
  return {
    minimumFractionDigits: least,
    maximumFractionDigits: most ?? Math.max(least, currency || style === "percent" ? usual : 3),
  };
}

function resolve(locales, options = {}) {
  const style = option(options, "style", ["decimal", "percent", "currency", "unit"], "decimal");
  const notation = option(options, "notation", ["standard", "scientific", "engineering", "compact"], "standard");
  const resolved = {
    locale: choose(locales, notation === "compact" ? english : [...english, "en-IN"]),
    numberingSystem: "latn",
    style,
  };
  if (style === "currency") {
    if (options.currency === undefined) throw new TypeError("Currency code is required with currency style.");
    if (!/^[a-z]{3}$/i.test(options.currency)) throw new RangeError(`Invalid currency code : ${options.currency}`);
    resolved.currency = options.currency.toUpperCase();
    resolved.currencyDisplay = option(options, "currencyDisplay", ["symbol", "narrowSymbol", "code", "name"], "symbol");
    resolved.currencySign = option(options, "currencySign", ["standard", "accounting"], "standard");
  }
  if (style === "unit") {
    if (options.unit === undefined) throw new TypeError("Unit is required with unit style.");
    resolved.unit = options.unit;
    resolved.unitDisplay = option(options, "unitDisplay", ["short", "narrow", "long"], "short");
    names().unitSuffix(resolved.unit, "short");
  }
  const grouping = options.useGrouping ?? (notation === "compact" ? "min2" : "auto");
  return {
    ...resolved,
    minimumIntegerDigits: count(options, "minimumIntegerDigits", 1, 21, 1),
    ...resolveDigits(options, style, resolved.currency, notation),
    useGrouping: grouping === true ? "always" : grouping,
    notation,
    ...(notation === "compact" && { compactDisplay: option(options, "compactDisplay", ["short", "long"], "short") }),
    signDisplay: option(options, "signDisplay", ["auto", "always", "exceptZero", "negative", "never"], "auto"),
    roundingMode: option(options, "roundingMode", roundingModes, "halfExpand"),
    roundingIncrement: option(options, "roundingIncrement", [1], 1),
    trailingZeroDisplay: option(options, "trailingZeroDisplay", ["auto", "stripIfInteger"], "auto"),
    roundingPriority: option(options, "roundingPriority", ["auto"], "auto"),
  };
}

/** Rounds a number, and returns it with the power of ten that its notation takes out. */
function scaled(number, o) {
  const powerFor = ({ point }) => {
    const thousands = Math.floor((point - 1) / 3) * 3;
    return {
      standard: 0,
      scientific: point - 1,
      engineering: thousands,
      compact: Math.min(Math.max(thousands, 0), 12),
    }[o.notation];
  };
  const roundAt = (power) => {
    const value = number.times10(-power);
    // Left to itself, compact notation shows whole numbers, but at least two digits.
    const byFraction =
      o.maximumFractionDigits === undefined ? Math.max(value.point, 2) : value.point + o.maximumFractionDigits;
    return value.round(o.maximumSignificantDigits ?? byFraction, o.roundingMode);
  };
  const first = powerFor(number);
  const rounded = roundAt(first);
  const power = o.notation === "standard" || !rounded.digits ? first : powerFor(rounded.times10(first));
  return { value: power === first ? rounded : roundAt(power), power };
}

function digitParts(value, o) {
  const whole = value.whole.padStart(o.minimumIntegerDigits, "0");
  const least = o.minimumSignificantDigits ? o.minimumSignificantDigits - value.point : (o.minimumFractionDigits ?? 0);
  const fraction = value.fraction || o.trailingZeroDisplay === "auto" ? value.fraction.padEnd(least, "0") : "";
  const parts = [];
  let end = whole.length;
  if (o.useGrouping && (o.useGrouping !== "min2" || end > 4)) {
    for (let size = 3; end > size; size = o.locale === "en-IN" ? 2 : 3) {
      parts.push(part("integer", whole.slice(end - size, end)), part("group", ","));
      end -= size;
    }
  }
  parts.push(part("integer", whole.slice(0, end)));
  parts.reverse();
  if (fraction) parts.push(part("decimal", "."), part("fraction", fraction));
  return parts;
}

function powerParts(power, o) {
  if (o.notation === "standard" || (o.notation === "compact" && power === 0)) return [];
  if (o.notation !== "compact") {
    return [
      part("exponentSeparator", "E"),
      ...(power < 0 ? [part("exponentMinusSign", "-")] : []),
      part("exponentInteger", `${Math.abs(power)}`),
    ];
  }
  if (o.compactDisplay === "short") return [part("compact", " KMBT"[power / 3])];
  return [part("literal", " "), part("compact", ["thousand", "million", "billion", "trillion"][power / 3 - 1])];
}

function withStyle(parts, o) {
  const isOne = parts.length === 1 && parts[0].value === "1";
  const suffixed = (type, suffix) => [
    ...parts,
    ...(suffix[0] === " " ? [part("literal", " ")] : []),
    part(type, suffix.trim()),
  ];
  if (o.style === "percent") return suffixed("percentSign", "%");
  if (o.style === "unit") return suffixed("unit", names().unitSuffix(o.unit, o.unitDisplay, isOne));
  if (o.style !== "currency") return parts;
  const currency = names().currencyNamed(o.currency, o.locale);
  if (o.currencyDisplay === "name") return suffixed("currency", ` ${isOne ? currency.one : currency.several}`);
  const symbol = currency[o.currencyDisplay];
  return [
    part("currency", symbol),
    ...(/[A-Za-zł]$/.test(symbol) && parts[0].type === "integer" ? [part("literal", "\xa0")] : []),
    ...parts,
  ];
}

function withSign(parts, negative, zero, o) {
  const shown = { auto: negative, always: true, exceptZero: !zero, negative: negative && !zero, never: false }[
    o.signDisplay
  ];
  if (!shown) return parts;
  if (negative && o.currencySign === "accounting" && o.currencyDisplay !== "name")
    return [part("literal", "("), ...parts, part("literal", ")")];
  return [negative ? part("minusSign", "-") : part("plusSign", "+"), ...parts];
}

function partsOf(input, o) {
  const exact =
    typeof input === "bigint" || (typeof input === "string" && /^[+-]?\d+(\.\d+)?$/.test(input))
      ? input
      : Number(input);
  if (typeof exact === "number" && !Number.isFinite(exact)) {
    const parts = [Number.isNaN(exact) ? part("nan", "NaN") : part("infinity", "∞")];
    return withSign(withStyle(parts, o), exact < 0, Number.isNaN(exact), o);
  }
  const { value, power } = scaled(Decimal.of(exact).times10(o.style === "percent" ? 2 : 0), o);
  return withSign(withStyle(digitParts(value, o).concat(powerParts(power, o)), o), value.negative, !value.digits, o);
}

class NumberFormat {
  #options;
  #format = (value) => joinParts(partsOf(value, this.#options));

  constructor(locales, options) {
    this.#options = resolve(locales, options);
  }

  get format() {
    return this.#format;
  }

  formatToParts(value) {
    return partsOf(value, this.#options);
  }

  resolvedOptions() {
    return { ...this.#options };
  }
}

const formatWith = remembering((locales, options) => new NumberFormat(locales, options).format);

module.exports = {
  NumberFormat,
  toLocaleString: (value, locales, options) => formatWith(locales, options)(value.valueOf()),
};
