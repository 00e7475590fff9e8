// stream.pipeline and stream.compose.

const { checkFunction, coded, onAbort } = require("../core/errors.js");
const { nextTick, shared } = require("../core/loop.js");
const { Duplex, pair } = require("./duplex.js");
const finished = require("./finished.js");
const Readable = require("./readable.js");
const { Writable } = require("./writable.js");

const isStream = (value) => typeof value?.on === "function" && typeof (value.pipe ?? value.write) === "function";

function asStream(stage) {
  if (typeof stage?.getWriter === "function") return Writable.fromWeb(stage, { objectMode: true });
  return isStream(stage) ? stage : Duplex.from(stage);
}

/**
 * Joins streams, iterables and functions, and calls back with the first error or with what a last function returned.
 * @param {{signal?: any, end?: boolean}} options
 */
function run(stages, options, callback) {
  const { signal, end = true } = options;
  if (stages.length < 2) throw coded(TypeError, "ERR_MISSING_ARGS", 'The "streams" argument must be specified');
  const controller = new (require("../web/abort.js").AbortController)();
  const streams = [];
  let waiting = 1;
  let failure;
  let result;

  function fail(error) {
    if (!failure || failure.code === "ERR_STREAM_PREMATURE_CLOSE") failure = error;
    controller.abort();
    for (const stream of streams) if (stream !== shared.stdout && stream !== shared.stderr) stream.destroy?.(error);
  }
  function settle(error) {
    if (error) fail(error);
    if (--waiting > 0) return;
    stopListening();
    nextTick(callback, failure, result);
  }
  function watch(stream, sides) {
    streams.push(stream);
    waiting++;
    finished(stream, sides, settle);
    return stream;
  }

  let source;
  stages.forEach((stage, i) => {
    const [first, last] = [i === 0, i === stages.length - 1];
    if (typeof stage === "function") {
      const output = first ? stage({ signal: controller.signal }) : stage(source, { signal: controller.signal });
      source = output;
      if (!last) return;
      waiting++;
      Promise.resolve(output?.then ? output : Readable.from(output).forEach(() => {})).then(
        (value) => ((result = value), settle()),
        settle,
      );
    } else if (first) {
      source = isStream(stage) ? watch(stage, { writable: false }) : stage;
    } else {
      const target = asStream(stage);
      const from = isStream(source) ? source : watch(Readable.from(source), {});
      const staysOpen = last && (!end || target === shared.stdout || target === shared.stderr);
      if (!staysOpen) watch(target, last ? { readable: false } : {});
      source = from.pipe(target, { end: !staysOpen });
    }
  });
  const stopListening = onAbort(signal, fail);
  settle();
  return source;
}

function pipeline(...stages) {
  const callback = stages.pop();
  checkFunction("streams[stream.length - 1]", callback);
  return run(Array.isArray(stages[0]) && stages.length === 1 ? stages[0] : stages, {}, callback);
}

function compose(...stages) {
  const streams = stages.map(asStream);
  const [first, last] = [streams[0], streams.at(-1)];
  if (streams.length === 1) return first;
  const composed = first.writable ? pair(first, last.readable ? last : Readable.from([])) : last;
  run(streams, {}, (error) => error && composed.destroy(error));
  return composed;
}

module.exports = { run, pipeline, compose, isStream };
