// FormData, and its form in a body.

const { bytesOf, joinBytes } = require("../buffer/encodings.js");
const { customInspect, tag } = require("../core/define.js");
const { Blob, File, contentOf } = require("../web/blob.js");
const Pairs = require("../web/pairs.js");

/** @returns {[string, string | File]} */
function entryOf(method, name, value, filename) {
  name = `${name}`.toWellFormed();
  if (!(value instanceof Blob)) {
    if (filename === undefined) return [name, `${value}`.toWellFormed()];
    throw new TypeError(`Failed to execute '${method}' on 'FormData': parameter 2 is not of type 'Blob'`);
  }
  if (value instanceof File && filename === undefined) return [name, value];
  return [name, new File([value], filename ?? "blob", value)];
}

class FormData extends Pairs {
  /** @type {[string, string | File][]} */
  #entries = [];

  append(name, value, filename = undefined) {
    this.#entries.push(entryOf("append", name, value, filename));
  }

  set(name, value, filename = undefined) {
    const entry = entryOf("set", name, value, filename);
    const first = this.#entries.findIndex(([other]) => other === entry[0]);
    this.delete(entry[0]);
    this.#entries.splice(first < 0 ? this.#entries.length : first, 0, entry);
  }

  delete(name) {
    this.#entries = this.#entries.filter(([other]) => other !== `${name}`);
  }

  getAll(name) {
    return this.#entries.filter(([other]) => other === `${name}`).map(([, value]) => value);
  }

  get(name) {
    return this.getAll(name)[0] ?? null;
  }

  has(name) {
    return this.getAll(name).length > 0;
  }

  *entries() {
    for (let i = 0; i < this.#entries.length; i++) yield [...this.#entries[i]];
  }

  [customInspect](_, options, inspect) {
    const shown = [...this.#entries].map(([name]) => [name, this.getAll(name)]);
    return `FormData ${inspect(Object.fromEntries(shown.map(([name, all]) => [name, all.length > 1 ? all : all[0]])), options)}`;
  }
}
tag(FormData);

const utf8 = (text) => bytesOf(host.encode(text, "utf8"));
const withCRLF = (text) => text.replace(/\r\n?|\n/g, "\r\n");
const escapeName = (name) => name.replace(/["\r\n]/g, encodeURIComponent);
const unescapeName = (name) => name.replace(/%(22|0D|0A)/gi, decodeURIComponent);

/** @returns {[bytes: Uint8Array, type: string]} A form as a multipart body. */
function encodeForm(form) {
  const random = new Uint8Array(12);
  host.fillRandom(random);
  const boundary = `----formdata-${host.decode(random, "hex")}`;
  const pieces = [];
  for (const [name, value] of form) {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name="${escapeName(withCRLF(name))}"`;
    if (typeof value === "string") {
      pieces.push(utf8(`${head}\r\n\r\n${withCRLF(value)}\r\n`));
    } else {
      const type = value.type || "application/octet-stream";
      pieces.push(utf8(`${head}; filename="${escapeName(value.name)}"\r\nContent-Type: ${type}\r\n\r\n`));
      pieces.push(contentOf(value), utf8("\r\n"));
    }
  }
  return [joinBytes([...pieces, utf8(`--${boundary}--\r\n`)]), `multipart/form-data; boundary=${boundary}`];
}

const malformed = () => new TypeError("Failed to parse body as FormData.");

/** Splits bytes at the first occurrence of a text. */
function cut(bytes, text) {
  const needle = utf8(text);
  const at = host.indexOf(bytes, needle);
  if (at < 0) throw malformed();
  return [bytes.subarray(0, at), bytes.subarray(at + needle.length)];
}

function addPart(form, part) {
  const [headBytes, content] = cut(part, "\r\n\r\n");
  const head = host.decode(headBytes, "utf8");
  const disposition = /^content-disposition:[ \t]*form-data(.*)/im.exec(head)?.[1] ?? "";
  const [name, filename] = ["name", "filename"].map((key) =>
    new RegExp(`;\\s*${key}=(?:"([^"]*)"|([^;\\s]*))`, "i").exec(disposition)?.slice(1).join(""),
  );
  if (name === undefined) throw malformed();
  const type = /^content-type:[ \t]*(.*)/im.exec(head)?.[1] ?? "text/plain";
  const value =
    filename === undefined ? host.decode(content, "utf8") : new File([content], unescapeName(filename), { type });
  form.append(unescapeName(name), value);
}

/** Reads a body of either type that a form can have. */
function decodeForm(bytes, type) {
  const form = new FormData();
  if (/^application\/x-www-form-urlencoded/i.test(type)) {
    const { URLSearchParams } = require("../web/search-params.js");
    for (const [name, value] of new URLSearchParams(host.decode(bytes, "utf8"))) form.append(name, value);
    return form;
  }
  if (!/^multipart\/form-data/i.test(type))
    throw new TypeError('Content-Type was not one of "multipart/form-data" or "application/x-www-form-urlencoded".');
  const boundary = /;\s*boundary="?([^";]+)/i.exec(type)?.[1];
  if (!boundary) throw malformed();
  for (let [part, rest] = cut(bytes, `--${boundary}`); host.decode(rest.subarray(0, 2), "latin1") !== "--";) {
    [part, rest] = cut(rest, `\r\n--${boundary}`);
    addPart(form, part);
  }
  return form;
}

module.exports = { FormData, encodeForm, decodeForm };
