// Event and EventTarget.

const { tag } = require("../core/define.js");
const { wrongType } = require("../core/errors.js");
const loop = require("../core/loop.js");

/** @type {WeakMap<object, {target: any, current: any, stopped: boolean}>} */
const dispatches = new WeakMap();

class Event {
  #options;
  #prevented = false;

  constructor(type, options) {
    this.#options = { bubbles: false, cancelable: false, composed: false, ...options };
    this.type = `${type}`;
    this.timeStamp = host.uptime();
    dispatches.set(this, { target: null, current: null, stopped: false });
  }

  get target() {
    return dispatches.get(this).target;
  }

  get currentTarget() {
    return dispatches.get(this).current;
  }

  get eventPhase() {
    return this.currentTarget ? 2 : 0;
  }

  get bubbles() {
    return Boolean(this.#options.bubbles);
  }

  get cancelable() {
    return Boolean(this.#options.cancelable);
  }

  get defaultPrevented() {
    return this.#prevented;
  }

  preventDefault() {
    this.#prevented = this.cancelable;
  }

  stopImmediatePropagation() {
    dispatches.get(this).stopped = true;
  }

  // An event has only the one target, so there is nowhere for it to propagate to.
  stopPropagation() {}
}

class CustomEvent extends Event {
  constructor(type, options) {
    super(type, options);
    this.detail = options?.detail ?? null;
  }
}

/** @type {(target: EventTarget, type: string) => any[]} */
let listenersOf;

class EventTarget {
  /** @type {Map<string, Map<any, {once: boolean}>>} */
  #listeners = new Map();

  static {
    listenersOf = (target, type) => [...(target.#listeners.get(type)?.keys() ?? [])];
  }

  addEventListener(type, listener, options) {
    if (!listener || options?.signal?.aborted) return;
    if (!this.#listeners.has((type = `${type}`))) this.#listeners.set(type, new Map());
    if (!this.#listeners.get(type).has(listener)) this.#listeners.get(type).set(listener, { once: options?.once });
    options?.signal?.addEventListener("abort", () => this.removeEventListener(type, listener));
  }

  removeEventListener(type, listener) {
    this.#listeners.get(`${type}`)?.delete(listener);
  }

  dispatchEvent(event) {
    const dispatch = dispatches.get(event);
    if (!dispatch) throw wrongType("event", "an instance of Event", event);
    dispatch.target = dispatch.current = this;
    const listeners = this.#listeners.get(event.type);
    for (const [listener, { once }] of [...(listeners ?? [])]) {
      if (dispatch.stopped || !listeners.has(listener)) continue;
      if (once) listeners.delete(listener);
      try {
        if (typeof listener === "function") listener.call(this, event);
        else listener.handleEvent(event);
      } catch (error) {
        loop.nextTick(loop.uncaught, error, "uncaughtException");
      }
    }
    Object.assign(dispatch, { current: null, stopped: false });
    return !event.defaultPrevented;
  }
}

for (const type of [Event, CustomEvent, EventTarget]) tag(type);

module.exports = { Event, CustomEvent, EventTarget, listenersOf };
