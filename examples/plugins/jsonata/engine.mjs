import { Worker } from "node:worker_threads";

/** Evaluates on a thread of its own, because ending the thread is the only way to stop a guest that never yields. */
export class Engine {
  #thread = newThread();

  /** Resolves to {valueJSON} or {error}, or to {} once the signal has stopped the guest. */
  async evaluate(job, functions, signal) {
    const { port1: port, port2: guestPort } = new MessageChannel();
    const outcome = await new Promise((resolve) => {
      signal.addEventListener("abort", () => resolve({}));
      port.on("message", async ({ outcome, id, name, args }) => {
        if (outcome) return resolve(outcome);
        try {
          port.postMessage({ id, result: await functions[name](...args) });
        } catch (error) {
          port.postMessage({ id, error: error.message });
        }
      });
      this.#thread.postMessage({ ...job, port: guestPort }, [guestPort]);
    });
    port.close();
    // When one branch of an expression fails, the others run on.
    if (outcome.valueJSON === undefined) {
      await this.#thread.terminate();
      this.#thread = newThread();
    }
    return outcome;
  }
}

// An error in the thread ends the process, and the host reports the exec as lost.
function newThread() {
  return new Worker(new URL("guest.mjs", import.meta.url), { env: {} });
}
