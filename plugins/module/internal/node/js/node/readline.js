// Lines of a stream. There is never a terminal, so there is no editing.

const { customPromisify, lazily } = require("../core/define.js");
const { coded, onAbort } = require("../core/errors.js");
const EventEmitter = require("./events.js");
const { StringDecoder } = require("./string_decoder.js");

class Interface extends EventEmitter {
  terminal = false;
  closed = false;
  paused = false;
  #prompt;
  #decoder = new StringDecoder("utf8");
  #partial = "";
  #afterReturn = false;
  /** @type {((line: string) => void) | null} */
  #answer = null;
  #lines;
  #listeners = {
    data: (chunk) => this.write(chunk),
    error: (error) => this.emit("error", error),
    end: () => {
      const last = this.#partial + this.#decoder.end();
      if (last) this.#deliver(last);
      this.close();
    },
  };

  constructor(input, output) {
    super();
    const options = input?.input ? input : { input, output };
    this.input = options.input;
    this.output = options.output;
    this.#prompt = options.prompt ?? "> ";
    for (const [type, listener] of Object.entries(this.#listeners)) this.input.on(type, listener);
    this.input.resume();
    onAbort(options.signal, () => this.close());
  }

  #deliver(line) {
    const answer = this.#answer;
    this.#answer = null;
    if (answer) answer(line);
    else this.emit("line", line);
  }

  write(chunk) {
    let text = this.#decoder.write(chunk);
    if (text === "") return;
    if (this.#afterReturn && text[0] === "\n") text = text.slice(1);
    this.#afterReturn = text.endsWith("\r");
    const lines = text.includes("\r") ? text.split(/\r\n|\n|\r/) : text.split("\n");
    lines[0] = this.#partial + lines[0];
    this.#partial = lines.pop();
    for (const line of lines) this.#deliver(line);
  }

  question(query, options, callback) {
    if (this.closed) throw coded(Error, "ERR_USE_AFTER_CLOSE", "readline was closed");
    this.#answer = callback ?? options;
    onAbort(options?.signal, () => (this.#answer = null));
    this.resume().output?.write(query);
  }

  setPrompt(prompt) {
    this.#prompt = prompt;
  }

  getPrompt() {
    return this.#prompt;
  }

  prompt() {
    this.resume().output?.write(this.#prompt);
  }

  #setPaused(paused, action) {
    if (this.paused === paused) return this;
    this.paused = paused;
    this.input[action]();
    this.emit(action);
    return this;
  }

  pause() {
    return this.#setPaused(true, "pause");
  }

  resume() {
    return this.#setPaused(false, "resume");
  }

  close() {
    if (this.closed) return;
    this.pause();
    this.closed = true;
    for (const [type, listener] of Object.entries(this.#listeners)) this.input.removeListener(type, listener);
    this.emit("close");
  }

  [Symbol.dispose]() {
    this.close();
  }

  [Symbol.asyncIterator]() {
    const options = { close: ["close"], highWaterMark: 1024 };
    return (this.#lines ??= require("../core/await-events.js").on(this, "line", options, (args) => args[0]));
  }
}

const { question } = Interface.prototype;
question[customPromisify] = function (query, options = {}) {
  return new Promise((resolve, reject) => {
    onAbort(options.signal, reject);
    question.call(this, query, options, resolve);
  });
};

/** Makes a function that writes a terminal's control sequence. */
const control =
  (sequence) =>
  (stream, ...args) => {
    const callback = typeof args.at(-1) === "function" ? args.pop() : undefined;
    return stream?.write(sequence(...args), callback) ?? true;
  };
const move = (by, forwards, back) => (by ? `\x1b[${Math.abs(by)}${by > 0 ? forwards : back}` : "");

module.exports = {
  Interface,
  createInterface: (input, output) => new Interface(input, output),
  clearLine: control((side) => `\x1b[${side < 0 ? 1 : side > 0 ? 0 : 2}K`),
  clearScreenDown: control(() => "\x1b[0J"),
  cursorTo: control((x, y) => (y === undefined ? `\x1b[${x + 1}G` : `\x1b[${y + 1};${x + 1}H`)),
  moveCursor: control((dx, dy) => move(dx, "C", "D") + move(dy, "B", "A")),
};
lazily(module.exports, { promises: () => require("./readline/promises.js") });
