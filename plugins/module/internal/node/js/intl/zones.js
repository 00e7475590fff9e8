// Time zones, and their names in English.

/** Long names, by the abbreviation in the zone database and its offset in hours. */
const longNames = {
  "EST-5": "Eastern Standard",
  "EDT-4": "Eastern Daylight",
  "CST-6": "Central Standard",
  "CDT-5": "Central Daylight",
  "MST-7": "Mountain Standard",
  "MDT-6": "Mountain Daylight",
  "PST-8": "Pacific Standard",
  "PDT-7": "Pacific Daylight",
  "AKST-9": "Alaska Standard",
  "AKDT-8": "Alaska Daylight",
  "HST-10": "Hawaii-Aleutian Standard",
  "AST-4": "Atlantic Standard",
  "ADT-3": "Atlantic Daylight",
  GMT0: "Greenwich Mean",
  BST1: "British Summer",
  CET1: "Central European Standard",
  CEST2: "Central European Summer",
  EET2: "Eastern European Standard",
  EEST3: "Eastern European Summer",
  WET0: "Western European Standard",
  WEST1: "Western European Summer",
  MSK3: "Moscow Standard",
  "IST5.5": "India Standard",
  CST8: "China Standard",
  HKT8: "Hong Kong Standard",
  JST9: "Japan Standard",
  KST9: "Korean Standard",
  AEST10: "Australian Eastern Standard",
  AEDT11: "Australian Eastern Daylight",
  NZST12: "New Zealand Standard",
  NZDT13: "New Zealand Daylight",
};

const pad = (number) => `${number}`.padStart(2, "0");

function gmt(seconds, long) {
  const [hours, minutes] = [Math.floor(Math.abs(seconds) / 3600), Math.floor(Math.abs(seconds) / 60) % 60];
  if (seconds === 0) return "GMT";
  return `GMT${seconds < 0 ? "-" : "+"}${long ? pad(hours) : hours}${long || minutes ? `:${pad(minutes)}` : ""}`;
}

class Zone {
  #handle;

  constructor(name, handle) {
    this.name = name;
    this.#handle = handle;
  }

  /** Returns how many milliseconds local time is ahead of UTC at an instant. */
  offsetAt(time) {
    return this.#handle ? host.zoneAt(this.#handle, time)[0] * 1000 : 0;
  }

  /** @param {string} style One of Intl's values for timeZoneName. */
  nameAt(time, style, locale) {
    const [seconds, abbreviation] = this.#handle ? host.zoneAt(this.#handle, time) : [0, "UTC"];
    const long = style.startsWith("long");
    if (style.endsWith("Offset")) return gmt(seconds, long);
    if (abbreviation === "UTC") return long ? "Coordinated Universal Time" : "UTC";
    const known = longNames[abbreviation + seconds / 3600];
    if (long) return known ? `${known} Time` : gmt(seconds, true);
    // A locale abbreviates only the zones that its readers know.
    const familiar = locale === "en-GB" ? /European|British/.test(known) : known && seconds < 0;
    return familiar ? abbreviation : gmt(seconds, false);
  }
}

const utc = new Zone("UTC");
const zones = new Map();

/** Returns undefined for a name that is no zone's. */
function zoneNamed(name) {
  if (/^(etc\/)?(utc|gmt)$/i.test(name)) return utc;
  if (!zones.has(name)) {
    const handle = host.findZone(name);
    zones.set(name, handle && new Zone(name, handle));
  }
  return zones.get(name);
}

module.exports = { zoneNamed, utc, pad, local: utc };
