const { lazily, mixIn, plain } = require("../core/define.js");
const { checkInteger, checkString } = require("../core/errors.js");
const loop = require("../core/loop.js");
const EventEmitter = require("./events.js");

const nodeVersion = "20.20.0";
/** The user and group that every file seems to belong to. */
const guestId = 1000;

function environment() {
  const variables = {};
  for (const entry of host.env()) {
    const split = entry.indexOf("=");
    Object.defineProperty(variables, entry.slice(0, split), plain(entry.slice(split + 1), true));
  }
  return new Proxy(variables, {
    set(_, name, value) {
      if (name === "TZ") require("../intl/local-time.js").adopt(`${value}`);
      return Reflect.set(variables, name, `${value}`);
    },
  });
}

function exitCodeOf(code) {
  if (code == null) return undefined;
  return checkInteger("code", typeof code === "string" && code !== "" && !isNaN(+code) ? +code : code, -(2 ** 31));
}

const nanoseconds = () => Math.round(host.uptime() * 1e6);

function hrtime([seconds, nanos] = [0, 0]) {
  const elapsed = nanoseconds() - seconds * 1e9 - nanos;
  return [Math.floor(elapsed / 1e9), elapsed % 1e9];
}
hrtime.bigint = () => BigInt(nanoseconds());

function memoryUsage() {
  const used = host.heapUsed();
  return { rss: used, heapTotal: used, heapUsed: used, external: 0, arrayBuffers: 0 };
}
memoryUsage.rss = host.heapUsed;

function emitWarning(warning, type, code) {
  if (typeof type === "object") ({ type, code } = type);
  if (typeof warning === "string")
    warning = Object.assign(new Error(warning), { name: type ?? "Warning" }, code && { code });
  loop.nextTick(() => {
    host.write(
      2,
      `(node:${process.pid}) ${warning.code ? `[${warning.code}] ` : ""}${warning.name}: ${warning.message}\n`,
    );
    process.emit("warning", warning);
  });
}

/** @type {any} */
const process = new EventEmitter();

mixIn(process, {
  title: "node",
  version: `v${nodeVersion}`,
  versions: { node: nodeVersion },
  release: { name: "node" },
  features: {},
  platform: "linux",
  arch: host.architecture(),
  pid: 1,
  ppid: 0,
  argv0: "node",
  execPath: "node",
  execArgv: [],
  [Symbol.toStringTag]: "process",

  get exitCode() {
    return loop.shared.exitCode;
  },
  set exitCode(code) {
    loop.shared.exitCode = exitCodeOf(code);
  },
  exit: (code) => loop.exit(exitCodeOf(code)),
  abort: () => host.exit(134),
  nextTick: loop.nextTick,
  emitWarning,

  cwd: () => host.cwd(),
  chdir(directory) {
    checkString("directory", directory);
    host.chdir(directory);
  },
  umask: (mask) => host.umask(typeof mask === "string" ? parseInt(mask, 8) : mask),
  getuid: () => guestId,
  geteuid: () => guestId,
  getgid: () => guestId,
  getegid: () => guestId,

  hrtime,
  uptime: () => host.uptime() / 1000,
  memoryUsage,
  cpuUsage: (since) => ({ user: Math.round(host.busyTime() * 1000) - (since?.user ?? 0), system: 0 }),
  constrainedMemory: () => host.memoryLimit(),

  getBuiltinModule(name) {
    if (!require("./module.js").isBuiltin(name)) return undefined;
    return require("../core/commonjs.js").load(host.resolve(name, host.entry(), true));
  },
});

lazily(process, {
  env: environment,
  argv: () => [process.execPath, host.entry()],
  stdin: () => require("../streams/standard.js").input(),
  stdout: () => (loop.shared.stdout = require("../streams/standard.js").output(1)),
  stderr: () => (loop.shared.stderr = require("../streams/standard.js").output(2)),
});

loop.shared.process = process;
module.exports = process;
