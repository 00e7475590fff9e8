// A readable web stream's pipeTo and tee.

/** @param {{preventClose?: boolean, preventAbort?: boolean, preventCancel?: boolean, signal?: any}} options */
exports.pipe = async function pipe(source, target, options) {
  const { preventClose, preventAbort, preventCancel, signal } = options;
  const [reader, writer] = [source.getReader(), target.getWriter()];
  const ignore = () => {};
  let stopped = false;

  async function pump() {
    let lastWrite;
    try {
      while (!stopped) {
        await writer.ready;
        const step = await reader.read();
        if (step.done || stopped) break;
        (lastWrite = writer.write(step.value)).catch(ignore);
      }
    } finally {
      await lastWrite; // What was read before a failure is still written.
    }
  }

  const interrupted = new Promise((_, reject) => {
    writer.closed.catch(reject);
    if (signal?.aborted) reject(signal.reason);
    signal?.addEventListener("abort", () => reject(signal.reason));
  });
  try {
    await Promise.race([interrupted, pump()]);
    if (!preventClose) await writer.close();
  } catch (error) {
    stopped = true;
    await Promise.allSettled([preventAbort || writer.abort(error), preventCancel || reader.cancel(error)]);
    throw error;
  } finally {
    reader.releaseLock();
    writer.releaseLock();
  }
};

exports.tee = function tee(reader, ReadableStream) {
  const open = new Set();
  const reasons = [];
  let reading;

  async function read() {
    try {
      const step = await reader.read();
      reading = undefined;
      for (const controller of open) {
        if (step.done) controller.close();
        else controller.enqueue(step.value);
      }
      if (step.done) open.clear();
    } catch (error) {
      for (const controller of open) controller.error(error);
    }
  }

  return [0, 1].map((index) => {
    let own;
    return new ReadableStream({
      start: (controller) => void open.add((own = controller)),
      pull: () => (reading ??= read()),
      cancel(reason) {
        reasons[index] = reason;
        return open.delete(own) && open.size === 0 ? reader.cancel(reasons) : undefined;
      },
    });
  });
};
