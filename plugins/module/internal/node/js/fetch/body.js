// What a Request and a Response share: a body, and the ways to read it.

const { bytesOf, isBinary, joinBytes } = require("../buffer/encodings.js");

const streams = () => require("../web/readable.js");

/**
 * @typedef {object} Source Bytes that have yet to come.
 * @property {() => Promise<Uint8Array | undefined>} read Gives some, or nothing at their end.
 * @property {(reason?: any) => any} cancel
 */

/** A body. It becomes a stream only if the guest asks for one. */
class Body {
  /** @type {Uint8Array | undefined} All of it, if that is known. It can then be sent twice. */
  bytes;
  /** @type {Source | undefined} */
  #source;
  #stream;
  #taken = false;

  constructor({ bytes = undefined, source = undefined, stream = undefined }) {
    this.bytes = bytes;
    this.#source = source;
    this.#stream = stream;
  }

  get used() {
    return this.#taken || (this.#stream !== undefined && streams().isDisturbed(this.#stream));
  }

  get unusable() {
    return this.used || Boolean(this.#stream?.locked);
  }

  get stream() {
    if (this.#stream) return this.#stream;
    const source = this.#open(true);
    async function pull(controller) {
      const piece = await source.read();
      if (piece) controller.enqueue(piece);
      else controller.close();
    }
    this.#stream = new (streams().ReadableStream)({ type: "bytes", pull, cancel: source.cancel });
    if (this.#taken) this.#stream.getReader();
    return this.#stream;
  }

  /** @returns {Source} */
  #open(copy) {
    let rest = this.bytes?.length > 0 ? this.bytes : undefined;
    async function read() {
      const piece = copy ? rest?.slice() : rest;
      rest = undefined;
      return piece;
    }
    return this.#source ?? { read, cancel() {} };
  }

  /** @returns {Source} The body, which is used up by this. Its pieces must not be changed. */
  take() {
    if (this.unusable) throw new TypeError("Body is unusable: Body has already been read");
    this.#taken = true;
    if (!this.#stream) return this.#open(false);
    const reader = this.#stream.getReader();
    async function read() {
      const { done, value } = await reader.read();
      if (done || value instanceof Uint8Array) return value;
      throw new TypeError("Received non-Uint8Array chunk");
    }
    return { read, cancel: (reason) => reader.cancel(reason).catch(() => {}) };
  }

  /** Returns a body with the same content, and uses this one up. */
  move() {
    const source = this.take();
    return new Body(this.bytes ? { bytes: this.bytes } : { source });
  }

  clone() {
    if (this.bytes) return new Body({ bytes: this.bytes });
    const [ours, theirs] = this.stream.tee();
    this.#stream = ours;
    return new Body({ stream: theirs });
  }
}

/** Makes a source of an async iterable, such as a stream of Node's. */
function sourceOf(iterable) {
  const iterator = iterable[Symbol.asyncIterator]();
  async function read() {
    const { done, value } = await iterator.next();
    return done ? undefined : bytesOf(isBinary(value) ? value : host.encode(`${value}`, "utf8"));
  }
  return { read, cancel: () => Promise.resolve(iterator.return?.()).catch(() => {}) };
}

/** @returns {[content: ConstructorParameters<typeof Body>[0], type?: string]} */
function extract(init) {
  const text = (value) => ({ bytes: bytesOf(host.encode(`${value}`, "utf8")) });
  if (isBinary(init)) return [{ bytes: bytesOf(init).slice() }];
  switch (Object(init)[Symbol.toStringTag]) {
    case "ReadableStream":
      if (init.locked || streams().isDisturbed(init))
        throw new TypeError("Response body object should not be disturbed or locked");
      return [{ stream: init }];
    case "Blob":
    case "File":
      return [{ bytes: require("../web/blob.js").contentOf(init) }, init.type];
    case "URLSearchParams":
      return [text(init), "application/x-www-form-urlencoded;charset=UTF-8"];
    case "FormData": {
      const [bytes, type] = require("./form-data.js").encodeForm(init);
      return [{ bytes }, type];
    }
    default:
      return init[Symbol.asyncIterator] ? [{ source: sourceOf(init) }] : [text(init), "text/plain;charset=UTF-8"];
  }
}

/** Makes a body of what a guest gave, and adds its type to some headers unless they have one. */
function bodyOf(init, headers) {
  const [content, type] = extract(init);
  if (type && !headers.has("content-type")) headers.set("content-type", type);
  return new Body(content);
}

/** @param {Body | null} body */
async function readAll(body) {
  const pieces = [];
  const source = body?.take();
  for (let piece; (piece = await source?.read());) pieces.push(piece);
  return joinBytes(pieces);
}

async function readText(body) {
  const bytes = await readAll(body);
  return host.decode(bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? bytes.subarray(3) : bytes, "utf8");
}

/** Where a request or a response keeps what it is made of. */
const state = Symbol("state");

class Message {
  /** @type {{body: Body | null, headers: import("./headers.js").Headers} & Record<string, any>} */
  [state];

  get headers() {
    return this[state].headers;
  }

  get url() {
    return this[state].url;
  }

  get body() {
    return this[state].body?.stream ?? null;
  }

  get bodyUsed() {
    return this[state].body?.used ?? false;
  }

  bytes() {
    return readAll(this[state].body);
  }

  async arrayBuffer() {
    return (await readAll(this[state].body)).buffer;
  }

  text() {
    return readText(this[state].body);
  }

  async json() {
    return JSON.parse(await readText(this[state].body));
  }

  async blob() {
    const type = this.headers.get("content-type")?.replace(/\s*;\s*/g, ";");
    return new (require("../web/blob.js").Blob)([await readAll(this[state].body)], { type });
  }

  async formData() {
    return require("./form-data.js").decodeForm(await readAll(this[state].body), this.headers.get("content-type"));
  }
}

/** Shows some properties of a message, as console.log would. */
function show(message, names, options, inspect) {
  const shown = Object.fromEntries(names.split(" ").map((name) => [name, message[name]]));
  return `${message[Symbol.toStringTag]} ${inspect(shown, options)}`;
}

module.exports = { Body, Message, state, bodyOf, show };
