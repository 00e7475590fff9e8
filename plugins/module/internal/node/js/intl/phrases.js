// Intl.PluralRules, ListFormat and RelativeTimeFormat.

const { choose, option } = require("./locales.js");
const { NumberFormat } = require("./numbers.js");

const widths = ["long", "short", "narrow"];

class Phrasing {
  #options;

  constructor(locales, options) {
    this.#options = { locale: choose(locales), ...options };
  }

  resolvedOptions() {
    return { ...this.#options };
  }
}

class PluralRules extends Phrasing {
  #format;

  constructor(locales, options) {
    super(locales, { type: option(options, "type", ["cardinal", "ordinal"], "cardinal") });
    this.#format = new NumberFormat(locales, { ...options, useGrouping: false, signDisplay: "never" }).format;
  }

  select(number) {
    const text = this.#format(number);
    if (this.resolvedOptions().type === "cardinal") return text === "1" ? "one" : "other";
    return (/^\d*(?<!1)[123]$/.test(text) && ["one", "two", "few"][Number(text.at(-1)) - 1]) || "other";
  }
}

class ListFormat extends Phrasing {
  constructor(locales, options) {
    const type = option(options, "type", ["conjunction", "disjunction", "unit"], "conjunction");
    super(locales, { type, style: option(options, "style", widths, "long") });
  }

  format(list = []) {
    const items = [...list];
    const { locale, type, style } = this.resolvedOptions();
    const american = locale !== "en-GB" && locale !== "en-CA";
    const word = { conjunction: { long: "and", short: american ? "&" : "and" }[style], disjunction: "or" }[type];
    if (!word || items.length < 2) return items.join(type === "unit" && style === "narrow" ? " " : ", ");
    return `${items.slice(0, -1).join(", ")}${items.length > 2 && american ? "," : ""} ${word} ${items.at(-1)}`;
  }
}

/** Each unit's short form for one and for several, and its narrow form. */
const timeUnits = {
  __proto__: null,
  year: "yr.|yr.|y",
  quarter: "qtr.|qtrs.|q",
  month: "mo.|mo.|mo",
  week: "wk.|wk.|w",
  day: "day|days|d",
  hour: "hr.|hr.|h",
  minute: "min.|min.|m",
  second: "sec.|sec.|s",
};

class RelativeTimeFormat extends Phrasing {
  #format = new NumberFormat().format;

  constructor(locales, options) {
    super(locales, {
      style: option(options, "style", widths, "long"),
      numeric: option(options, "numeric", ["always", "auto"], "always"),
    });
  }

  format(value, given) {
    const unit = `${given}`.replace(/s$/, "");
    if (!(unit in timeUnits))
      throw new RangeError(`Invalid unit argument for Intl.RelativeTimeFormat.prototype.format() '${given}'`);
    if (!Number.isFinite((value = Number(value))))
      throw new RangeError("Value need to be finite number for Intl.RelativeTimeFormat.prototype.format()");
    const { style, numeric } = this.resolvedOptions();
    const [short, shorts, narrow] = timeUnits[unit].split("|");
    const noun = style === "long" ? unit : short;
    const named = {
      day: ["yesterday", "today", "tomorrow"],
      hour: { 1: "this hour" },
      minute: { 1: "this minute" },
      second: { 1: "now" },
    };
    const idiom = (named[unit] ?? [`last ${noun}`, `this ${noun}`, `next ${noun}`])[value + 1];
    if (numeric === "auto" && idiom) return idiom;
    const count = this.#format(Math.abs(value));
    const amount =
      count +
      { long: ` ${unit}${count === "1" ? "" : "s"}`, short: ` ${count === "1" ? short : shorts}`, narrow }[style];
    return value < 0 || Object.is(value, -0) ? `${amount} ago` : `in ${amount}`;
  }
}

module.exports = { PluralRules, ListFormat, RelativeTimeFormat };
