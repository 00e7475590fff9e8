// The Intl namespace.

const { hide, lazily, tag } = require("../core/define.js");
const { english, listOf, callable } = require("./locales.js");

function offered(Type, supports = (locale) => english.includes(locale)) {
  tag(Type, `Intl.${Type.name}`);
  hide(Type, "supportedLocalesOf", (locales) => listOf(locales).filter(supports));
  return Type;
}

const Intl = Object.defineProperty({}, Symbol.toStringTag, { value: "Intl" });
hide(Intl, "getCanonicalLocales", listOf);
lazily(
  Intl,
  {
    Collator: () => callable(offered(require("./collator.js").Collator, () => true)),
    NumberFormat: () => callable(offered(require("./numbers.js").NumberFormat)),
    DateTimeFormat: () => callable(offered(require("./dates.js").DateTimeFormat)),
    PluralRules: () => offered(require("./phrases.js").PluralRules),
    ListFormat: () => offered(require("./phrases.js").ListFormat),
    RelativeTimeFormat: () => offered(require("./phrases.js").RelativeTimeFormat),
    Segmenter: () => offered(require("./segmenter.js"), () => true),
  },
  false,
);

module.exports = Intl;
