const { mixIn } = require("../core/define.js");
const { checkFunction, coded, onAbort } = require("../core/errors.js");

const errorMonitor = Symbol("events.errorMonitor");
const captures = Symbol("kCapture");

/**
 * It is a function, so that older code can call it on an object of its own.
 * @this {any}
 */
function EventEmitter(options) {
  if (!Object.hasOwn(this, "_events")) {
    this._events = Object.create(null);
    this._eventsCount = 0;
  }
  this._maxListeners ??= undefined;
  this[captures] = Boolean(options?.captureRejections);
}

/** Lists are replaced rather than changed, so that an emit under way is not disturbed. */
function setListeners(emitter, type, list) {
  emitter._events ??= Object.create(null);
  emitter._eventsCount = (emitter._eventsCount ?? 0) + +(list.length > 0) - +(type in emitter._events);
  if (list.length === 0) delete emitter._events[type];
  else emitter._events[type] = list.length === 1 ? list[0] : list;
}

function listenersOf(emitter, type) {
  const found = emitter._events?.[type];
  return typeof found === "function" ? [found] : (found ?? []);
}

function add(emitter, type, listener, first) {
  checkFunction("listener", listener);
  if (emitter._events?.newListener) emitter.emit("newListener", type, listener.listener ?? listener);
  const others = listenersOf(emitter, type);
  setListeners(emitter, type, others.toSpliced(first ? 0 : others.length, 0, listener));
  return emitter;
}

function firingOnce(emitter, type, listener) {
  checkFunction("listener", listener);
  let fired = false;
  const wrapper = (...args) => {
    if (fired) return undefined;
    fired = true;
    emitter.removeListener(type, wrapper);
    return listener.apply(emitter, args);
  };
  wrapper.listener = listener;
  return wrapper;
}

function unhandled(error) {
  if (error instanceof Error) return error;
  const shown = require("../inspect/inspect.js").inspect(error);
  return coded(Error, "ERR_UNHANDLED_ERROR", `Unhandled error. (${shown})`, { context: error });
}

mixIn(EventEmitter.prototype, {
  on(type, listener) {
    return add(this, type, listener, false);
  },
  prependListener(type, listener) {
    return add(this, type, listener, true);
  },
  once(type, listener) {
    return this.on(type, firingOnce(this, type, listener));
  },
  prependOnceListener(type, listener) {
    return this.prependListener(type, firingOnce(this, type, listener));
  },
  removeListener(type, listener) {
    checkFunction("listener", listener);
    const list = listenersOf(this, type);
    // What once made is removed as it fires, and the engine's own search is far quicker.
    let index = listener.listener ? list.indexOf(listener) : -1;
    if (index < 0) index = list.findLastIndex((each) => each === listener || each.listener === listener);
    if (index < 0) return this;
    setListeners(this, type, list.toSpliced(index, 1));
    if (this._events.removeListener) this.emit("removeListener", type, list[index].listener ?? list[index]);
    return this;
  },
  removeAllListeners(type) {
    const types = type === undefined ? this.eventNames().sort((a) => (a === "removeListener" ? 1 : 0)) : [type];
    for (const each of types) {
      for (const listener of listenersOf(this, each).toReversed()) this.removeListener(each, listener);
    }
    return this;
  },
  emit(type, ...args) {
    if (type === "error" && this._events?.[errorMonitor]) this.emit(errorMonitor, ...args);
    if (!this._events?.[type]) {
      if (type === "error") throw unhandled(args[0]);
      return false;
    }
    const list = listenersOf(this, type);
    for (let i = 0; i < list.length; i++) {
      const result = Reflect.apply(list[i], this, args);
      if (this[captures] && type !== "error") result?.then?.(undefined, (error) => this.emit("error", error));
    }
    return true;
  },
  listeners(type) {
    return listenersOf(this, type).map((each) => each.listener ?? each);
  },
  rawListeners(type) {
    return [...listenersOf(this, type)];
  },
  listenerCount(type, listener) {
    return listener ? this.listeners(type).filter((each) => each === listener).length : listenersOf(this, type).length;
  },
  eventNames() {
    return Reflect.ownKeys(this._events ?? {});
  },
  setMaxListeners(count) {
    this._maxListeners = count;
    return this;
  },
  getMaxListeners() {
    return this._maxListeners ?? EventEmitter.defaultMaxListeners;
  },
});
mixIn(EventEmitter.prototype, { addListener: EventEmitter.prototype.on, off: EventEmitter.prototype.removeListener });

EventEmitter.defaultMaxListeners = 10;
Object.assign(EventEmitter, {
  EventEmitter,
  errorMonitor,
  once: (source, type, options) => require("../core/await-events.js").once(source, type, options),
  on: (source, type, options) => require("../core/await-events.js").on(source, type, options),
  captureRejectionSymbol: Symbol.for("nodejs.rejection"),
  listenerCount: (emitter, type) => emitter.listenerCount(type),
  getEventListeners: (source, type) =>
    source.listeners?.(type) ?? require("../web/events.js").listenersOf(source, type),
  getMaxListeners: (emitter) => emitter.getMaxListeners?.() ?? EventEmitter.defaultMaxListeners,
  setMaxListeners(count, ...emitters) {
    if (emitters.length === 0) EventEmitter.defaultMaxListeners = count;
    for (const emitter of emitters) emitter.setMaxListeners?.(count);
  },
  addAbortListener: (signal, listener) => ({ [Symbol.dispose]: onAbort(signal, listener) }),
});

module.exports = /** @type {Assembled} */ (EventEmitter);
