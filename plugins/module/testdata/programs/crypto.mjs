import crypto, { createHash, createHmac } from "node:crypto";
import { Readable } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import zlib from "node:zlib";

const log = console.log;
const attempt = async (action) => { try { log(await action()); } catch (error) { log(error.code, error.message); } };
for (const name of ["md5", "SHA1", "sha-256", "sha384", "sha512-256", "sha3-256"]) log(createHash(name).update("é").update(Buffer.of(1)).digest("base64url"));
const hash = createHash("md5").update("61", "hex");
log(hash.copy().update("b").digest("hex"), hash.digest(), crypto.hash("sha1", "a"), createHmac("sha256", "key").update("m").digest("hex"));
await attempt(() => hash.digest());
await attempt(() => createHash("nope"));
await attempt(() => createHash("md5").update(1));
const streamed = createHmac("sha1", "key");
await pipeline(Readable.from(["a", "b"]), streamed);
log(streamed.read().toString("hex"), crypto.pbkdf2Sync("p", "s", 3, 40, "sha1").toString("hex"), crypto.timingSafeEqual(Buffer.of(1), Buffer.of(2)));
log(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(crypto.randomUUID()), crypto.randomBytes(9).length, crypto.randomInt(4, 5));
const piped = createHash("sha1");
await pipeline(Readable.from(["a", "b"]), piped);
log(piped.digest("hex"));
const { subtle } = globalThis.crypto;
const key = await subtle.importKey("raw", Buffer.from("key"), { name: "HMAC", hash: "SHA-256" }, false, ["sign", "verify"]);
const signature = await subtle.sign("HMAC", key, Buffer.from("m"));
log(Buffer.from(await subtle.digest("SHA-1", Buffer.of())).toString("hex"), Buffer.from(signature).toString("hex"), await subtle.verify("HMAC", key, signature, Buffer.from("m")));

const data = "compress me ".repeat(50_000);
for (const [pack, unpack] of [["gzip", "gunzip"], ["deflate", "inflate"], ["deflateRaw", "inflateRaw"], ["gzip", "unzip"], ["brotliCompress", "brotliDecompress"]]) {
  const packed = zlib[`${pack}Sync`](data, { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 4 } });
  log(pack, packed.length < 5000, `${await promisify(zlib[unpack])(packed)}` === data);
}
const packed = await buffer(Readable.from([data, data]).pipe(zlib.createGzip()));
const pieces = Array.from({ length: Math.ceil(packed.length / 7) }, (_, i) => packed.subarray(7 * i, 7 * i + 7));
log(packed.subarray(0, 10), (await text(Readable.from(pieces).pipe(zlib.createGunzip()))).length, (await text(zlib.createGunzip().end(packed))).length);
log(`${zlib.gunzipSync(Buffer.concat([zlib.gzipSync("a"), zlib.gzipSync("b")]))}`, `${zlib.inflateSync(Buffer.from("eJxLTEoGAAJNASc=", "base64"))}`, zlib.crc32("abc"));
await attempt(() => zlib.gunzipSync("not gzip"));
await attempt(() => zlib.gunzipSync(packed.subarray(0, 30)));
await attempt(() => zlib.gunzipSync(packed, { maxOutputLength: 10 }));
await attempt(() => text(zlib.createInflate().end("not zlib")));
const small = zlib.gzipSync("whole");
for (const after of ["\0", "\0\0\0 padding and more", "\n", "junk", "\x1f\x8b\b"]) await attempt(() => `${zlib.gunzipSync(Buffer.concat([small, Buffer.from(after, "latin1")]))}`);
await attempt(() => zlib.gunzipSync(small.subarray(0, -3)));
await attempt(() => zlib.brotliDecompressSync(zlib.brotliCompressSync(data).subarray(0, -2)));
const password = await crypto.subtle.importKey("raw", Buffer.from("p"), "PBKDF2", false, ["deriveBits"]);
const derive = (given, bits = 8) => crypto.subtle.deriveBits({ name: "PBKDF2", hash: "SHA-1", salt: small, iterations: 1, ...given }, password, bits);
for (const mistake of [
  () => crypto.timingSafeEqual("a", "b"), () => crypto.randomFillSync([0]), () => derive({ iterations: 0 }), () => derive({ salt: [1] }), () => derive({}, 7),
  async () => (await import("node:buffer")).isUtf8({}),
]) try { log(await mistake()); } catch (error) { log(error.name); }
