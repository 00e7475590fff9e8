// One exec: run the source, call its default export with the input, and hand back the value.

const loop = require("./loop.js");

const { apply } = Reflect;
const { then } = Promise.prototype;

/** What has yet to settle, in the words of the error for when it never does. */
let awaited = "";

function fail(error) {
  awaited = "";
  loop.uncaught(error, "uncaughtException");
}

async function deliver(exported) {
  awaited = "The default export's promise";
  try {
    const value = await (typeof exported === "function" ? exported(host.input()) : exported);
    awaited = "";
    if (value !== undefined) host.setValue(host.plainJSON(value) ?? require("./value.js")(value, "value"));
  } catch (error) {
    fail(error);
  }
}

/** Starts the source, and reports whether it is an ES module. */
function start() {
  const started = host.loadEntry(() => require("./commonjs.js").lendToEntry());
  if (typeof started === "function") {
    deliver(require("./commonjs.js").runEntry(started));
    return false;
  }
  awaited = "A top-level await";
  if (host.internals(started)[0] === 2) fail(host.internals(started)[1]);
  apply(then, started, [() => deliver(host.entryExports().default), () => awaited && fail(host.internals(started)[1])]);
  return true;
}

module.exports = function main() {
  let fromModule = true;
  try {
    if (host.zone()) require("../intl/local-time.js").adopt(host.zone());
    fromModule = start();
  } catch (error) {
    fail(error);
  }
  loop.run(fromModule);
  if (awaited && !loop.shared.exitCode) {
    host.write(2, `Error: ${awaited} in ${host.entry()} can never settle: no work is pending\n`);
    loop.exit(13);
  }
  loop.exit();
};
