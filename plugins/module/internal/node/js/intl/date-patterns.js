// Where each English locale puts the fields of a date and a time. A pattern holds fields in braces.

/** Joins those of some fields that are wanted. */
const some = (o, fields, separator) =>
  fields
    .filter((field) => o[field])
    .map((field) => `{${field}}`)
    .join(separator);

const isNumeric = (o) => o.month === "numeric" || o.month === "2-digit";

function numericDate(o) {
  if (o.locale === "en-GB") return some(o, ["day", "month", "year"], "/");
  return o.locale === "en-CA" ? some(o, ["year", "month", "day"], "-") : some(o, ["month", "day", "year"], "/");
}

function wordedDate(o) {
  if (o.locale === "en-GB") return some(o, ["day", "month", "year"], " ");
  return o.month && o.day && o.year ? "{month} {day}, {year}" : some(o, ["month", "day", "year"], " ");
}

function datePattern(o) {
  const date = (isNumeric(o) ? numericDate(o) : wordedDate(o)) + (o.era ? " {era}" : "");
  if (!o.weekday || !date) return o.weekday ? "{weekday}" : date;
  if (!o.month) return o.locale === "en-GB" || o.locale === "en-CA" ? `{weekday} ${date}` : `${date} {weekday}`;
  const bare = o.locale === "en-GB" && !isNumeric(o) && !o.year;
  return `{weekday}${bare ? "" : ","} ${date}`;
}

function timePattern(o) {
  const clock =
    some(o, ["hour", "minute", "second"], ":") +
    (o.fractionalSecondDigits ? `${o.second ? "." : ""}{fractionalSecond}` : "");
  return [clock, o.hour12 && "{dayPeriod}", clock && o.timeZoneName && "{timeZoneName}"].filter(Boolean).join(" ");
}

module.exports = function patternOf(o) {
  const [date, time] = [datePattern(o), timePattern(o) || (o.timeZoneName ? "{timeZoneName}" : "")];
  if (!date || !time) return date || time;
  if (date === "{weekday}") return `${date} ${time}`;
  return date + (o.month === "long" ? " at " : ", ") + time;
};
