// What a guest is told of its machine, which is nothing of the real one but its architecture.

const process = require("./process.js");

const homedir = () => process.env.HOME;
const totalmem = () => host.memoryLimit() || 2 ** 32;

module.exports = {
  EOL: "\n",
  devNull: "/dev/null",
  constants: {
    signals: { SIGHUP: 1, SIGINT: 2, SIGQUIT: 3, SIGABRT: 6, SIGKILL: 9, SIGPIPE: 13, SIGTERM: 15 },
    errno: {},
  },
  platform: () => process.platform,
  type: () => "Linux",
  release: () => "0.0.0",
  version: () => "Bulkhead",
  arch: () => process.arch,
  machine: () => ({ x64: "x86_64", arm64: "aarch64" })[process.arch] ?? process.arch,
  endianness: () => (new Uint8Array(Uint16Array.of(1).buffer)[0] === 1 ? "LE" : "BE"),
  hostname: () => "bulkhead",
  homedir,
  tmpdir: () => (process.env.TMPDIR || "/tmp").replace(/(?<=.)\/$/, ""),
  userInfo: () => ({
    uid: process.getuid(),
    gid: process.getgid(),
    username: "guest",
    homedir: homedir(),
    shell: null,
  }),
  availableParallelism: () => 1,
  cpus: () => [{ model: "virtual", speed: 0, times: { user: 0, nice: 0, sys: 0, idle: 0, irq: 0 } }],
  loadavg: () => [0, 0, 0],
  totalmem,
  freemem: () => totalmem() - host.heapUsed(),
  uptime: () => process.uptime(),
  networkInterfaces: () => ({}),
};
