const { tag } = require("../core/define.js");

class PerformanceEntry {
  constructor(name, entryType, startTime, duration, detail = null) {
    this.name = `${name}`;
    this.entryType = entryType;
    this.startTime = startTime;
    this.duration = duration;
    this.detail = detail;
  }

  toJSON() {
    return { ...this };
  }
}

class PerformanceMark extends PerformanceEntry {}
class PerformanceMeasure extends PerformanceEntry {}

/** @type {PerformanceEntry[]} */
let entries = [];
let origin;

function record(entry) {
  entries.push(entry);
  return entry;
}

function timeOf(mark) {
  if (typeof mark !== "string") return mark;
  const found = entries.findLast((entry) => entry.entryType === "mark" && entry.name === mark);
  if (!found)
    throw new (require("../web/exception.js"))(`The "${mark}" performance mark has not been set`, "SyntaxError");
  return found.startTime;
}

function clear(type, name) {
  entries = entries.filter((entry) => entry.entryType !== type || (name !== undefined && entry.name !== name));
}

class Performance {
  get timeOrigin() {
    return (origin ??= Date.now() - host.uptime());
  }

  now() {
    return host.uptime();
  }

  mark(name, options) {
    return record(new PerformanceMark(name, "mark", options?.startTime ?? host.uptime(), 0, options?.detail));
  }

  measure(name, startOrOptions, endMark) {
    const options = typeof startOrOptions === "object" ? startOrOptions : { start: startOrOptions, end: endMark };
    let [start, end] = [timeOf(options.start), timeOf(options.end)];
    end ??= start !== undefined && options.duration !== undefined ? start + options.duration : host.uptime();
    start ??= options.duration === undefined ? 0 : end - options.duration;
    return record(new PerformanceMeasure(name, "measure", start, end - start, options.detail));
  }

  getEntries() {
    return entries.toSorted((a, b) => a.startTime - b.startTime);
  }

  getEntriesByType(type) {
    return this.getEntries().filter((entry) => entry.entryType === type);
  }

  getEntriesByName(name, type) {
    return (type ? this.getEntriesByType(type) : this.getEntries()).filter((entry) => entry.name === name);
  }

  clearMarks(name) {
    clear("mark", name);
  }

  clearMeasures(name) {
    clear("measure", name);
  }
}
tag(Performance);

module.exports = { performance: new Performance(), Performance, PerformanceEntry, PerformanceMark, PerformanceMeasure };
