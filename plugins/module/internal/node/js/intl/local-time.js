// Date's local time. The engine's is always UTC, so for a guest that sets TZ the local methods are replaced.

const { hide } = require("../core/define.js");
const zones = require("./zones.js");

const EngineDate = Date;
const { getTime, setTime, toUTCString } = Date.prototype;
const day = 86_400_000;

/** Returns a date whose UTC fields are the local ones of another. */
function wallClock(date) {
  const time = getTime.call(date);
  return new EngineDate(time + zones.local.offsetAt(time));
}

/** Finds the instant at which clocks show some time. Around a change of offset, the earlier offset wins. */
function instantOf(wall) {
  const [before, after] = [zones.local.offsetAt(wall - day), zones.local.offsetAt(wall + day)];
  const fits = (offset) => zones.local.offsetAt(wall - offset) === offset;
  return wall - (fits(before) || !fits(after) ? before : after);
}

function toTimeString(date) {
  const time = getTime.call(date);
  if (Number.isNaN(time)) return "Invalid Date";
  const offset = zones.local.nameAt(time, "longOffset").replace(":", "").padEnd(8, "+0000");
  return `${toUTCString.call(wallClock(date)).slice(-12, -4)} ${offset} (${zones.local.nameAt(time, "long")})`;
}

const toString = (date) =>
  Number.isNaN(getTime.call(date)) ? "Invalid Date" : `${date.toDateString()} ${toTimeString(date)}`;

function parse(text) {
  const hasZone = /^[+-]?\d{4,6}(-\d\d){0,2}$|\d:\d\d.*[+-]\d\d|\dZ|\b(Z|UTC?|GMT|[ECMP][SD]T)\b/i.test(text);
  return hasZone ? EngineDate.parse(text) : instantOf(EngineDate.parse(text));
}

function LocalDate(...args) {
  if (!new.target) return toString(new EngineDate());
  if (args.length > 1) args = [instantOf(Reflect.apply(EngineDate.UTC, undefined, args))];
  else if (typeof args[0] === "string") args = [parse(args[0])];
  return Reflect.construct(EngineDate, args, new.target);
}

function replaceDate() {
  const { prototype } = EngineDate;
  for (const field of ["FullYear", "Month", "Date", "Day", "Hours", "Minutes", "Seconds"]) {
    hide(prototype, `get${field}`, function () {
      return wallClock(this)[`getUTC${field}`]();
    });
    if (field === "Day") continue;
    hide(prototype, `set${field}`, function (...values) {
      return setTime.call(this, instantOf(wallClock(this)[`setUTC${field}`](...values)));
    });
  }
  const { toDateString } = prototype;
  hide(prototype, "toDateString", function () {
    return toDateString.call(wallClock(this));
  });
  hide(prototype, "getTimezoneOffset", function () {
    return (getTime.call(this) - getTime.call(wallClock(this))) / 60_000;
  });
  Object.defineProperties(LocalDate, Object.getOwnPropertyDescriptors(EngineDate));
  hide(LocalDate, "parse", parse);
  hide(prototype, "constructor", LocalDate);
  hide(globalThis, "Date", LocalDate);
}

/** Makes a zone the local one. As in Node, a name that is not known means UTC. */
function adopt(name) {
  zones.local = zones.zoneNamed(name.replace(/^:/, "")) ?? zones.utc;
  if (zones.local !== zones.utc && Date === EngineDate) replaceDate();
}

module.exports = { adopt, toString, toTimeString };
