// stream.finished.

const { coded, onAbort } = require("../core/errors.js");
const { nextTick } = require("../core/loop.js");

/** Calls back once a stream has ended, failed or been closed early. It returns a function that stops watching. */
module.exports = function finished(stream, options, callback) {
  if (typeof options === "function") [options, callback] = [undefined, options];
  const [input, output] = [stream._readableState, stream._writableState];
  let reading = (options?.readable ?? Boolean(input ?? stream.readable)) && !input?.endEmitted;
  let writing = (options?.writable ?? Boolean(output ?? stream.writable)) && !output?.finished;
  const state = input ?? output;
  // A stream that is about to close is waited for, since closing can still fail.
  const willClose =
    state?.autoDestroy &&
    state.emitClose &&
    (!input || options?.readable !== false) &&
    (!output || options?.writable !== false);

  let called = false;
  const done = (error) => {
    if (called) return;
    called = true;
    callback.call(stream, error);
  };
  const check = () => !reading && !writing && !willClose && done();
  const listeners = {
    end: () => ((reading = false), check()),
    finish: () => ((writing = false), check()),
    error: done,
    close: () =>
      done(
        state?.errored ??
          (reading || writing ? coded(Error, "ERR_STREAM_PREMATURE_CLOSE", "Premature close") : undefined),
      ),
  };
  for (const [type, listener] of Object.entries(listeners)) stream.on(type, listener);
  nextTick(state?.closeEmitted || state?.errorEmitted ? listeners.close : check);
  const stopListening = onAbort(options?.signal, done);
  return () => {
    called = true;
    stopListening();
    for (const [type, listener] of Object.entries(listeners)) stream.removeListener(type, listener);
  };
};
