// AbortController and AbortSignal.

const { customInspect, tag } = require("../core/define.js");
const { Event, EventTarget } = require("./events.js");
const DOMException = require("./exception.js");

/** @type {(signal: AbortSignal, reason?: any) => AbortSignal} */
let abort;

class AbortSignal extends EventTarget {
  #aborted = false;
  #reason;
  #handler = null;
  #callHandler = (event) => this.#handler?.call(this, event);

  static {
    abort = (signal, reason = new DOMException("This operation was aborted", "AbortError")) => {
      if (signal.#aborted) return signal;
      signal.#aborted = true;
      signal.#reason = reason;
      signal.dispatchEvent(new Event("abort"));
      return signal;
    };
  }

  static abort(reason) {
    return abort(new AbortSignal(), reason);
  }

  static timeout(delay) {
    const signal = new AbortSignal();
    const expire = () => abort(signal, new DOMException("The operation was aborted due to timeout", "TimeoutError"));
    require("../core/timers.js").setTimeout(expire, delay).unref();
    return signal;
  }

  static any(sources) {
    const signal = new AbortSignal();
    for (const source of sources) {
      if (source.aborted) return abort(signal, source.reason);
      source.addEventListener("abort", () => abort(signal, source.reason));
    }
    return signal;
  }

  get aborted() {
    return this.#aborted;
  }

  get reason() {
    return this.#reason;
  }

  get onabort() {
    return this.#handler;
  }

  set onabort(handler) {
    this.#handler = handler;
    this.addEventListener("abort", this.#callHandler);
  }

  throwIfAborted() {
    if (this.#aborted) throw this.#reason;
  }

  [customInspect](_, options, inspect) {
    return `AbortSignal ${inspect({ aborted: this.#aborted }, options)}`;
  }
}

class AbortController {
  #signal = new AbortSignal();

  get signal() {
    return this.#signal;
  }

  abort(reason) {
    abort(this.#signal, reason);
  }

  [customInspect](_, options, inspect) {
    return `AbortController ${inspect({ signal: this.#signal }, options)}`;
  }
}

tag(AbortSignal);
tag(AbortController);

module.exports = { AbortController, AbortSignal };
