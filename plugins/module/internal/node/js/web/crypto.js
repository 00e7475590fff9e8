// The global crypto: random values, digests and HMAC.

const { bytesOf, checkBinary } = require("../buffer/encodings.js");
const { tag } = require("../core/define.js");
const { withPromise } = require("../files/later.js");

const failure = (message, name) => new (require("./exception.js"))(message, name);
const nameOf = (algorithm) => `${algorithm?.name ?? algorithm}`.toUpperCase();

function hashNamed(algorithm) {
  if (!/^SHA-(1|256|384|512)$/.test(nameOf(algorithm)))
    throw failure("Unrecognized algorithm name", "NotSupportedError");
  return nameOf(algorithm).replace("SHA-", "sha");
}

function digest(algorithm, data, key) {
  const hash = host.newHash(hashNamed(algorithm), key);
  host.updateHash(hash, checkBinary("data", data));
  return host.finishHash(hash);
}

/** @type {WeakMap<CryptoKey, Uint8Array>} */
const secrets = new WeakMap();

class CryptoKey {
  constructor(algorithm, extractable, usages) {
    this.type = "secret";
    this.extractable = extractable;
    this.algorithm = algorithm;
    this.usages = usages;
  }
}

function secretOf(key, algorithm, usage) {
  if (key.algorithm.name !== nameOf(algorithm) || !key.usages.includes(usage)) {
    throw failure(`Unable to use this key to ${usage}`, "InvalidAccessError");
  }
  return secrets.get(key);
}

class SubtleCrypto {
  digest(algorithm, data) {
    return withPromise(() => digest(algorithm, data));
  }

  async importKey(format, data, algorithm, extractable, usages) {
    const name = nameOf(algorithm);
    if (format !== "raw" || (name !== "HMAC" && name !== "PBKDF2")) {
      throw failure("Only raw HMAC and PBKDF2 keys are supported", "NotSupportedError");
    }
    const details = name === "HMAC" && {
      hash: { name: nameOf(algorithm.hash) },
      length: 8 * checkBinary("data", data).byteLength,
    };
    const key = new CryptoKey({ name, ...details }, extractable, [...usages]);
    secrets.set(key, bytesOf(checkBinary("data", data)).slice());
    return key;
  }

  async exportKey(format, key) {
    if (format !== "raw" || !key.extractable) throw failure("key is not extractable", "InvalidAccessError");
    return secrets.get(key).slice().buffer;
  }

  sign(algorithm, key, data) {
    return withPromise(() => digest(key.algorithm.hash, data, secretOf(key, algorithm, "sign")));
  }

  verify(algorithm, key, signature, data) {
    return withPromise(() =>
      host.equalInConstantTime(
        checkBinary("signature", signature),
        digest(key.algorithm.hash, data, secretOf(key, algorithm, "verify")),
      ),
    );
  }

  deriveBits(algorithm, key, bits) {
    const { salt, iterations, hash } = algorithm;
    return withPromise(() => {
      const secret = secretOf(key, algorithm, "deriveBits");
      if (!(iterations >= 1)) throw failure("iterations cannot be zero", "OperationError");
      if (bits % 8 !== 0) throw failure("length must be a multiple of 8", "OperationError");
      return host.pbkdf2(secret, checkBinary("salt", salt), iterations, bits / 8, hashNamed(hash));
    });
  }
}

class Crypto {
  #subtle = new SubtleCrypto();

  get subtle() {
    return this.#subtle;
  }

  getRandomValues(array) {
    if (host.classOf(array) !== "TypedArray" || array[Symbol.toStringTag].startsWith("Float")) {
      throw failure("The data argument must be an integer-type TypedArray", "TypeMismatchError");
    }
    if (array.byteLength > 65536) throw failure("The requested length exceeds 65,536 bytes", "QuotaExceededError");
    host.fillRandom(array);
    return array;
  }

  randomUUID() {
    const bytes = new Uint8Array(16);
    host.fillRandom(bytes);
    bytes[6] = (bytes[6] & 0x0f) | 0x40;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    const hex = host.decode(bytes, "hex");
    return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
  }
}

for (const type of [Crypto, SubtleCrypto, CryptoKey]) tag(type);

module.exports = new Crypto();
