// English for currencies and units.

/** Each currency's symbol, narrow symbol, and name for one and for several. */
const currencies = {
  USD: "$|$|US dollar",
  EUR: "€|€|euro",
  GBP: "£|£|British pound",
  JPY: "¥|¥|Japanese yen|Japanese yen",
  CNY: "CN¥|¥|Chinese yuan|Chinese yuan",
  INR: "₹|₹|Indian rupee",
  CAD: "CA$|$|Canadian dollar",
  AUD: "A$|$|Australian dollar",
  NZD: "NZ$|$|New Zealand dollar",
  HKD: "HK$|$|Hong Kong dollar",
  MXN: "MX$|$|Mexican peso",
  BRL: "R$|R$|Brazilian real",
  KRW: "₩|₩|South Korean won|South Korean won",
  ILS: "₪|₪|Israeli new shekel",
  VND: "₫|₫|Vietnamese dong|Vietnamese dong",
  TWD: "NT$|$|New Taiwan dollar",
  PHP: "₱|₱|Philippine peso",
  CHF: "CHF|CHF|Swiss franc",
  SGD: "SGD|$|Singapore dollar",
  SEK: "SEK|kr|Swedish krona|Swedish kronor",
  NOK: "NOK|kr|Norwegian krone|Norwegian kroner",
  DKK: "DKK|kr|Danish krone|Danish kroner",
  PLN: "PLN|zł|Polish zloty",
  RUB: "RUB|₽|Russian ruble",
  ZAR: "ZAR|R|South African rand|South African rand",
  TRY: "TRY|₺|Turkish lira|Turkish Lira",
};

const localSymbols = {
  "en-GB USD": "US$",
  "en-GB JPY": "JP¥",
  "en-CA USD": "US$",
  "en-CA JPY": "JP¥",
  "en-CA CAD": "$",
  "en-IN JPY": "JP¥",
};

function currencyNamed(code, locale) {
  const [symbol, narrowSymbol, one, several = `${one}s`] = currencies[code]?.split("|") ?? Array(4).fill(code);
  return { code, symbol: localSymbols[`${locale} ${code}`] ?? symbol, narrowSymbol, one, several };
}

function currencyDigits(code) {
  if ("BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF".includes(code)) return 0;
  return "BHD IQD JOD KWD LYD OMR TND".includes(code) ? 3 : 2;
}

/** Each unit's short form for one and for several, narrow form, and any irregular long forms. A space is kept. */
const units = {
  bit: " bit| bit|bit",
  byte: " byte| byte|B",
  kilobyte: " kB| kB|kB",
  megabyte: " MB| MB|MB",
  gigabyte: " GB| GB|GB",
  terabyte: " TB| TB|TB",
  petabyte: " PB| PB|PB",
  kilobit: " kb| kb|kb",
  megabit: " Mb| Mb|Mb",
  gigabit: " Gb| Gb|Gb",
  nanosecond: " ns| ns|ns",
  microsecond: " μs| μs|μs",
  millisecond: " ms| ms|ms",
  second: " sec| sec|s",
  minute: " min| min|m",
  hour: " hr| hr|h",
  day: " day| days|d",
  week: " wk| wks|w",
  month: " mth| mths|m",
  year: " yr| yrs|y",
  millimeter: " mm| mm|mm",
  centimeter: " cm| cm|cm",
  meter: " m| m|m",
  kilometer: " km| km|km",
  inch: " in| in|″|inch|inches",
  foot: " ft| ft|′|foot|feet",
  yard: " yd| yd|yd",
  mile: " mi| mi|mi",
  gram: " g| g|g",
  kilogram: " kg| kg|kg",
  ounce: " oz| oz|oz",
  pound: " lb| lb|#",
  liter: " L| L|L",
  milliliter: " mL| mL|mL",
  gallon: " gal| gal|gal",
  acre: " ac| ac|ac",
  hectare: " ha| ha|ha",
  percent: "%|%|%|percent|percent",
  degree: " deg| deg|°",
  celsius: "°C|°C|°C|degree Celsius|degrees Celsius",
  fahrenheit: "°F|°F|°|degree Fahrenheit|degrees Fahrenheit",
};

/** Returns what follows a number of some unit. */
function unitSuffix(unit, display, isOne) {
  const [name, per] = unit.split("-per-");
  if (!Object.hasOwn(units, name) || (per && !Object.hasOwn(units, per)))
    throw new RangeError(`Invalid unit argument for Intl.NumberFormat() '${unit}'`);
  const [short, shorts, narrow, long = name, longs = `${name}s`] = units[name].split("|");
  if (unit === "mile-per-hour" && display !== "long") return display === "short" ? " mph" : "mph";
  const suffix = { short: isOne ? short : shorts, narrow, long: ` ${isOne ? long : longs}` }[display];
  if (!per) return suffix;
  return display === "long"
    ? `${suffix} per${unitSuffix(per, "long", true)}`
    : `${suffix}/${per === "minute" ? "min" : unitSuffix(per, "narrow")}`;
}

module.exports = { currencyNamed, currencyDigits, unitSuffix };
