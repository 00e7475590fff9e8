// DOMException.

const { tag } = require("../core/define.js");

const codes = {
  IndexSizeError: 1,
  InvalidCharacterError: 5,
  NotFoundError: 8,
  NotSupportedError: 9,
  InvalidStateError: 11,
  SyntaxError: 12,
  InvalidAccessError: 15,
  TypeMismatchError: 17,
  SecurityError: 18,
  NetworkError: 19,
  AbortError: 20,
  QuotaExceededError: 22,
  TimeoutError: 23,
  DataCloneError: 25,
};

class DOMException extends Error {
  #name;

  /** @param {string | {name?: string, cause?: any}} [options] */
  constructor(message = "", options = "Error") {
    super(message, typeof options === "object" ? options : undefined);
    this.#name = typeof options === "object" ? (options.name ?? "Error") : options;
  }

  get name() {
    return #name in this ? this.#name : "Error";
  }

  get code() {
    return codes[this.name] ?? 0;
  }
}
tag(DOMException);

module.exports = DOMException;
