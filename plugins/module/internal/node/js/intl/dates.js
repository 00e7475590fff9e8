// Intl.DateTimeFormat, and Date's toLocale methods.

const patternOf = require("./date-patterns.js");
const { choose, option, remembering, joinParts } = require("./locales.js");
const zones = require("./zones.js");

const months = "January February March April May June July August September October November December".split(" ");
const weekdays = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
const [words, numbers] = [
  ["narrow", "short", "long"],
  ["2-digit", "numeric"],
];
const fields = {
  weekday: words,
  era: words,
  year: numbers,
  month: [...numbers, ...words],
  day: numbers,
  hour: numbers,
  minute: numbers,
  second: numbers,
  fractionalSecondDigits: [1, 2, 3],
  timeZoneName: ["short", "long", "shortOffset", "longOffset"],
};
const styles = ["full", "long", "medium", "short"];

function styledFields(dateStyle, timeStyle, locale) {
  const worded = { year: "numeric", month: "long", day: "numeric" };
  const date = {
    full: { weekday: "long", ...worded },
    long: worded,
    medium: { ...worded, month: "short" },
    short: { year: locale === "en-GB" || locale === "en-CA" ? "numeric" : "2-digit", month: "numeric", day: "numeric" },
  };
  const clock = { hour: "numeric", minute: "2-digit", second: "2-digit" };
  const time = {
    full: { ...clock, timeZoneName: "long" },
    long: { ...clock, timeZoneName: "short" },
    medium: clock,
    short: { ...clock, second: undefined },
  };
  return { ...date[dateStyle], ...time[timeStyle] };
}

/** @param {string} needs "date", "time", "both" or "any": what is shown unless some of it was asked for. */
function chosenFields(options, needs) {
  const chosen = {};
  for (const [name, allowed] of Object.entries(fields)) {
    if (options[name] !== undefined) chosen[name] = option(options, name, allowed);
  }
  const hasDate = ["weekday", "year", "month", "day"].some((name) => name in chosen);
  const hasTime = ["hour", "minute", "second", "fractionalSecondDigits"].some((name) => name in chosen);
  if ({ date: hasDate, time: hasTime }[needs] ?? (hasDate || hasTime)) return chosen;
  if (needs !== "time") Object.assign(chosen, { year: "numeric", month: "numeric", day: "numeric" });
  if (needs === "time" || needs === "both")
    Object.assign(chosen, { hour: "numeric", minute: "numeric", second: "numeric" });
  return chosen;
}

function resolve(locales, options = {}, needs = "any") {
  const locale = choose(locales);
  const [dateStyle, timeStyle] = [option(options, "dateStyle", styles), option(options, "timeStyle", styles)];
  const clash = (dateStyle || timeStyle) && Object.keys(fields).find((name) => options[name] !== undefined);
  if (clash) throw new TypeError(`Can't set option ${clash} when ${dateStyle ? "dateStyle" : "timeStyle"} is used`);
  /** @type {Record<string, any>} */
  const o = {
    locale,
    ...(dateStyle || timeStyle ? styledFields(dateStyle, timeStyle, locale) : chosenFields(options, needs)),
  };
  const british = locale === "en-GB";
  if (o.hour) {
    const implied = { true: british ? "h11" : "h12", false: british ? "h23" : "h24" }[options.hour12];
    o.hourCycle = implied ?? option(options, "hourCycle", ["h11", "h12", "h23", "h24"], british ? "h23" : "h12");
    o.hour12 = o.hourCycle < "h23";
    if (!o.hour12) o.hour = "2-digit";
  }
  if (o.minute && (o.hour || o.second)) o.minute = "2-digit";
  if (o.second && o.minute) o.second = "2-digit";
  if ((british || locale === "en-CA") && numbers.includes(o.month) && (o.day || o.year)) {
    for (const name of ["month", "day"]) o[name] &&= "2-digit";
  }
  return o;
}

function worded(word, width, locale) {
  if (width === "short") return word === "September" && locale === "en-GB" ? "Sept" : word.slice(0, 3);
  return width === "narrow" ? word[0] : word;
}

/** @param {Date} wall Its UTC fields are the local ones. */
function fieldText(type, wall, o) {
  const digits = (number) => (o[type] === "2-digit" ? zones.pad(number % 100) : `${number}`);
  const [year, hour] = [wall.getUTCFullYear(), wall.getUTCHours()];
  switch (type) {
    case "weekday":
      return worded(weekdays[wall.getUTCDay()], o.weekday);
    case "era":
      return { long: ["Before Christ", "Anno Domini"], short: ["BC", "AD"], narrow: "BA" }[o.era][+(year > 0)];
    case "year":
      return digits(year > 0 ? year : 1 - year);
    case "month":
      return words.includes(o.month)
        ? worded(months[wall.getUTCMonth()], o.month, o.locale)
        : digits(wall.getUTCMonth() + 1);
    case "day":
      return digits(wall.getUTCDate());
    case "hour":
      return digits({ h11: hour % 12, h12: hour % 12 || 12, h23: hour, h24: hour || 24 }[o.hourCycle]);
    case "minute":
      return digits(wall.getUTCMinutes());
    case "second":
      return digits(wall.getUTCSeconds());
    case "fractionalSecond":
      return `${wall.getUTCMilliseconds()}`.padStart(3, "0").slice(0, o.fractionalSecondDigits);
    default:
      return ({ "en-GB": ["am", "pm"], "en-CA": ["a.m.", "p.m."] }[o.locale] ?? ["AM", "PM"])[+(hour >= 12)];
  }
}

const needsKey = Symbol("needs");

class DateTimeFormat {
  #options;
  #zone;
  #pattern;
  #format = (date) => joinParts(this.formatToParts(date));

  constructor(locales, options) {
    this.#options = resolve(locales, options, options?.[needsKey]);
    this.#pattern = patternOf(this.#options).split(/[{}]/);
    if (options?.timeZone === undefined) return;
    this.#zone = zones.zoneNamed(`${options.timeZone}`);
    if (!this.#zone) throw new RangeError(`Invalid time zone specified: ${options.timeZone}`);
  }

  get format() {
    return this.#format;
  }

  formatToParts(date = Date.now()) {
    const time = new Date(Number(date)).getTime();
    if (Number.isNaN(time)) throw new RangeError("Invalid time value");
    const [o, zone] = [this.#options, this.#zone ?? zones.local];
    const wall = new Date(time + zone.offsetAt(time));
    const textOf = (type) =>
      type === "timeZoneName" ? zone.nameAt(time, o.timeZoneName, o.locale) : fieldText(type, wall, o);
    const parts = this.#pattern.map((piece, i) =>
      i % 2 ? { type: piece, value: textOf(piece) } : { type: "literal", value: piece },
    );
    return parts.filter((part) => part.value);
  }

  resolvedOptions() {
    const { locale, ...rest } = this.#options;
    return {
      locale,
      calendar: "gregory",
      numberingSystem: "latn",
      timeZone: (this.#zone ?? zones.local).name,
      ...rest,
    };
  }
}

function method(needs) {
  const formatWith = remembering(
    (locales, options) => new DateTimeFormat(locales, { ...options, [needsKey]: needs }).format,
  );
  return (date, locales, options) =>
    Number.isNaN(date.getTime()) ? "Invalid Date" : formatWith(locales, options)(date);
}

module.exports = {
  DateTimeFormat,
  toLocaleString: method("both"),
  toLocaleDateString: method("date"),
  toLocaleTimeString: method("time"),
};
