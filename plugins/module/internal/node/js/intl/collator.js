// Intl.Collator and localeCompare, which have data for every locale.

const { listOf, option, remembering } = require("./locales.js");

/** @type {Map<string, number>} */
const handles = new Map();

class Collator {
  #options;
  #compare;

  constructor(locales, options) {
    const locale = listOf(locales).find((tag) => tag !== "default") ?? "en-US";
    const sensitivity = option(options, "sensitivity", ["base", "accent", "case", "variant"], "variant");
    const numeric = Boolean(options?.numeric ?? /-kn(?!-false)/.test(locale));
    const ignorePunctuation = Boolean(options?.ignorePunctuation);
    const caseFirst = option(options, "caseFirst", ["upper", "lower", "false"], "false");
    this.#options = {
      locale,
      usage: options?.usage ?? "sort",
      sensitivity,
      ignorePunctuation,
      collation: "default",
      numeric,
      caseFirst,
    };

    const key = `${locale} ${numeric} ${sensitivity}`;
    if (!handles.has(key)) handles.set(key, host.newCollator(locale, numeric, sensitivity));
    const handle = handles.get(key);
    const swapCase = (text) =>
      text.replace(/(\p{Lu})|\p{Ll}/gu, (c, upper) => (upper ? c.toLowerCase() : c.toUpperCase()));
    const prepare = (text) => {
      if (ignorePunctuation) text = text.replace(/[\p{P}\s]/gu, "");
      if (sensitivity === "case") text = text.normalize("NFD").replace(/\p{M}/gu, "");
      return caseFirst === "upper" ? swapCase(text) : text;
    };
    this.#compare =
      ignorePunctuation || sensitivity === "case" || caseFirst === "upper"
        ? (a, b) => host.collate(handle, prepare(`${a}`), prepare(`${b}`))
        : (a, b) => host.collate(handle, `${a}`, `${b}`);
  }

  get compare() {
    return this.#compare;
  }

  resolvedOptions() {
    return { ...this.#options };
  }
}

const compareWith = remembering((locales, options) => new Collator(locales, options).compare);

let plainest;

function localeCompare(text, other, locales, options) {
  const compare =
    locales === undefined && options === undefined ? (plainest ??= compareWith()) : compareWith(locales, options);
  return compare(text, other);
}

module.exports = { Collator, localeCompare };
