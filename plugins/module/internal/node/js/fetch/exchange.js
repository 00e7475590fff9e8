// One request and its response, which Go carries through the host's gateway.

const { hide } = require("../core/define.js");
const loop = require("../core/loop.js");

/** Waits for a task that Go runs. */
const outcome = (task) =>
  new Promise((resolve, reject) => loop.awaitTask(task, (error, value) => (error ? reject(error) : resolve(value))));

/** Gives up the connections of responses that were dropped unread. */
const dropped = new FinalizationRegistry(host.endExchange);

class Exchange {
  #id;
  #signal;
  /** @type {import("./body.js").Source | undefined} */
  #upload;
  /** @type {{reason: any} | undefined} Why it ended early. */
  #failure;
  #onAbort = () => this.#fail(this.#signal.reason);

  /**
   * Sends a request, and waits for the head of the response.
   * @param {Uint8Array | import("./body.js").Source | undefined} body
   * @returns {Promise<[status: number, reason: string, headers: string[]]>}
   */
  async send(method, url, headers, body, signal) {
    const lines = Array.from(headers, ([name, value]) => `${name}:${value}\n`).join("");
    const [id, task] = host.request(method, url, lines, body instanceof Uint8Array ? body : body ? true : undefined);
    this.#id = id;
    this.#signal = signal;
    dropped.register(this, id);
    signal?.addEventListener("abort", this.#onAbort);
    if (body && !(body instanceof Uint8Array)) this.#sendStream((this.#upload = body));
    try {
      const head = await outcome(task);
      if (!this.#failure) return head;
    } catch (error) {
      this.#fail(error);
    }
    throw this.#failure.reason;
  }

  async #sendStream(source) {
    try {
      for (let piece, wanted = true; wanted;) {
        piece = await source.read();
        if (!this.#upload) return;
        // A server may answer without reading all, and if the connection broke, the response will say so.
        wanted = await outcome(host.sendBody(this.#id, piece)).then(
          () => piece !== undefined,
          () => false,
        );
        if (!piece) this.#upload = undefined;
      }
    } catch (error) {
      this.#fail(error);
    }
  }

  #fail(reason) {
    this.#failure ??= { reason };
    this.cancel(reason);
  }

  read = async () => {
    try {
      const piece = this.#failure ? undefined : await outcome(host.receiveBody(this.#id));
      if (!this.#failure && piece.byteLength > 0) return new Uint8Array(piece);
    } catch (cause) {
      this.#failure ??= { reason: failure("terminated", cause) };
    }
    this.cancel();
    if (this.#failure) throw this.#failure.reason;
  };

  cancel = (reason = undefined) => {
    host.endExchange(this.#id);
    this.#signal?.removeEventListener("abort", this.#onAbort);
    this.#upload?.cancel(reason);
    this.#upload = undefined;
  };
}

/** Returns the error for a network failure. Node's hides the cause, but a guest must see that it was refused. */
function failure(message, cause) {
  const error = new TypeError(cause?.code === "ERR_NETWORK_REFUSED" ? `${message}: ${cause.message}` : message);
  hide(error, "cause", cause);
  return error;
}

module.exports = { Exchange, failure };
