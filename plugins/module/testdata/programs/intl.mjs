// Some releases of ICU put a narrow space before AM and PM.
const log = (...values) => console.log(values.join(" | ").replaceAll("\u202f", " "));

const numbers = [0, -0.5, 1.005, 12.5, 999.9995, 1234.5, 999_999, -1234567.891, 1e21, 0.000123, NaN, 12345678901234567890n];
for (const options of [
  undefined, { maximumFractionDigits: 0 }, { minimumFractionDigits: 2, maximumFractionDigits: 2 }, { maximumSignificantDigits: 2 }, { minimumSignificantDigits: 3 },
  { style: "percent" }, { style: "currency", currency: "USD" }, { style: "currency", currency: "jpy" }, { style: "currency", currency: "CHF", currencySign: "accounting" },
  { style: "currency", currency: "EUR", currencyDisplay: "name" }, { notation: "compact" }, { notation: "compact", compactDisplay: "long", maximumFractionDigits: 1 },
  { notation: "scientific" }, { notation: "engineering" }, { style: "unit", unit: "kilometer-per-hour" }, { style: "unit", unit: "megabyte", unitDisplay: "long" },
  { signDisplay: "exceptZero", useGrouping: false, minimumIntegerDigits: 2 }, { roundingMode: "halfEven", maximumFractionDigits: 0 }, { roundingMode: "floor", maximumFractionDigits: 1 },
]) log(...numbers.map((n) => n.toLocaleString("en-US", options)));
log((12345678.9).toLocaleString("en-IN"), [1234, new Date(0)].toLocaleString(), Intl.NumberFormat("en-GB", { style: "currency", currency: "USD" }).format(1));

const dates = [new Date("2024-09-05T00:07:09.123Z"), new Date("2023-12-25T15:30:00Z")];
const clock = { hour: "2-digit", minute: "2-digit" };
for (const locale of ["en-US", "en-GB", "en-CA"]) {
  for (const options of [
    undefined, { weekday: "long", year: "numeric", month: "long", day: "numeric" }, { weekday: "short", month: "short", day: "numeric" },
    { weekday: "short", year: "numeric", month: "short", day: "numeric" }, { weekday: "long", month: "long", day: "numeric" },
    { month: "long", year: "numeric" }, { month: "short" }, { weekday: "long" }, { month: "numeric", day: "numeric" },
    { year: "2-digit", month: "2-digit", day: "2-digit" }, clock, { ...clock, hour12: false }, { hour: "numeric" }, { hour: "numeric", minute: "numeric", hour12: true },
    { month: "long", day: "numeric", ...clock }, { timeZone: "America/New_York", timeZoneName: "short" }, { timeZone: "Asia/Kolkata", hour12: true, hour: "numeric", timeZoneName: "long" },
    { dateStyle: "full", timeStyle: "long" }, { dateStyle: "medium", timeStyle: "short" }, { dateStyle: "short" }, { timeStyle: "medium", timeZone: "Europe/Paris" },
  ]) log(locale, ...dates.map((date) => date.toLocaleString(locale, options)));
}
log(dates[0].toLocaleDateString(), dates[0].toLocaleTimeString(), dates[0].toLocaleDateString(undefined, clock), dates[0], new Date(NaN).toLocaleString());
log(JSON.stringify(new Intl.DateTimeFormat("en-US", { month: "short", day: "numeric" }).formatToParts(dates[1])), Intl.DateTimeFormat().resolvedOptions().timeZone);

const words = ["b", "A", "a", "B", "é", "e", "Z", "_x", "10", "9", "a b", "ab", "a-c", "file10", "File2", "", "ß", "ss", "ø", "a.b", "a_b"];
log(words.toSorted((a, b) => a.localeCompare(b)));
log(words.toSorted(new Intl.Collator("en", { numeric: true, sensitivity: "base" }).compare));
log(["v1.10", "v1.9", "v1.0", "x0", "x00", "x01", "x1a", "x10", "x"].sort((a, b) => a.localeCompare(b, undefined, { numeric: true })));
log("a".localeCompare("A", "en", { sensitivity: "accent" }), "a".localeCompare("á", "en", { sensitivity: "case" }), "ä".localeCompare("z", "sv"));
log([1, 2, 3, 11, 22].map((n) => new Intl.PluralRules("en", { type: "ordinal" }).select(n)), new Intl.ListFormat("en").format(["a", "b", "c"]));
log([[-1, "day"], [2, "hours"], [0, "year"], [-1500, "minute"]].map(([n, unit]) => new Intl.RelativeTimeFormat("en", { numeric: "auto" }).format(n, unit)));
log([...new Intl.Segmenter().segment("é👨‍👩‍👧🇫🇷x")].length, [...new Intl.Segmenter("en", { granularity: "word" }).segment("It's 3.5, ok")].map((s) => s.segment).join("/"));

process.env.TZ = "America/New_York";
const local = new Date(2024, 2, 10, 1, 30);
log(local.toISOString(), local, local.getHours(), local.getTimezoneOffset(), local.setHours(2), local.toLocaleString(), local instanceof Date);
log(["2024-07-01", "2024-07-01T00:00", "July 1, 2024 12:00", "2024-07-01T00:00+02:00"].map((text) => new Date(text).toISOString()));
const versions = ["1.10.0", "1.1.0", "1.0.5", "1.0.10", "0a", "1", "v007", "v10", "v0", "1".repeat(12), "9".repeat(9), "_", "a"];
log(...versions.toSorted(new Intl.Collator("en", { numeric: true }).compare));
log(...versions.toSorted(new Intl.Collator("en-u-kn").compare));
