const { shared } = require("../core/loop.js");
const format = require("../inspect/format.js");

function duration(ms) {
  if (ms < 1000) return `${Number(ms.toFixed(3))}ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(3)}s`;
  return `${Math.floor(ms / 60_000)}:${((ms % 60_000) / 1000).toFixed(3).padStart(6, "0")} (m:ss.mmm)`;
}

/** @typedef {{write: (text: string) => unknown}} Output */

/**
 * Returns a console's methods, which need no `this`.
 * @param {{stdout: Output, stderr?: Output, inspectOptions?: object, groupIndentation?: number}} options
 */
function methods({ stdout, stderr = stdout, inspectOptions, groupIndentation = 2 }) {
  const counts = new Map();
  const timers = new Map();
  let indent = "";

  const print = (output, line) =>
    void output.write(indent ? `${indent}${line.replaceAll("\n", `\n${indent}`)}\n` : `${line}\n`);
  const warnOf = (message) => require("./process.js").emitWarning(message);

  function elapsed(method, label, data) {
    if (!timers.has(label)) warnOf(`No such label '${label}' for console.${method}()`);
    else self.log("%s: %s", label, duration(host.uptime() - timers.get(label)), ...data);
  }

  const self = {
    log: (...args) => print(stdout, format(args, inspectOptions)),
    info: (...args) => print(stdout, format(args, inspectOptions)),
    debug: (...args) => print(stdout, format(args, inspectOptions)),
    warn: (...args) => print(stderr, format(args, inspectOptions)),
    error: (...args) => print(stderr, format(args, inspectOptions)),
    dirxml: (...args) => self.log(...args),
    dir(value, options) {
      print(
        stdout,
        require("../inspect/inspect.js").inspect(value, { customInspect: false, ...inspectOptions, ...options }),
      );
    },
    table(data, columns) {
      if (Object(data) !== data) self.log(data);
      else print(stdout, require("../inspect/table.js")(data, columns));
    },
    trace(...args) {
      const trace = { name: "Trace", message: format(args, inspectOptions), stack: "" };
      host.captureStack(trace);
      self.error(trace.stack);
    },
    assert(condition, ...args) {
      if (!condition) self.warn(`Assertion failed${args.length > 0 ? `: ${args[0]}` : ""}`, ...args.slice(1));
    },
    group(...label) {
      if (label.length > 0) self.log(...label);
      indent += " ".repeat(groupIndentation);
    },
    groupCollapsed: (...label) => self.group(...label),
    groupEnd() {
      indent = indent.slice(groupIndentation);
    },
    count(label = "default") {
      counts.set(`${label}`, (counts.get(`${label}`) ?? 0) + 1);
      self.log(`${label}: ${counts.get(`${label}`)}`);
    },
    countReset(label = "default") {
      if (!counts.delete(`${label}`)) warnOf(`Count for '${label}' does not exist`);
    },
    time(label = "default") {
      if (timers.has(`${label}`)) warnOf(`Label '${label}' already exists for console.time()`);
      else timers.set(`${label}`, host.uptime());
    },
    timeLog: (label = "default", ...data) => elapsed("timeLog", `${label}`, data),
    timeEnd(label = "default") {
      elapsed("timeEnd", `${label}`, []);
      timers.delete(`${label}`);
    },
    // Like Node's, this does nothing where there is no terminal.
    clear() {},
  };
  return self;
}

function Console(options, stderr) {
  return Object.setPrototypeOf(methods(options.write ? { stdout: options, stderr } : options), Console.prototype);
}

// Once a guest has asked for a standard stream it may have replaced its write, which the console must then use.
const console = Console({
  stdout: { write: (text) => (shared.stdout?.writable ? shared.stdout.write(text) : host.write(1, text)) },
  stderr: { write: (text) => (shared.stderr?.writable ? shared.stderr.write(text) : host.write(2, text)) },
});
console.Console = Console;
Object.defineProperty(console, Symbol.toStringTag, { value: "console" });

module.exports = console;
