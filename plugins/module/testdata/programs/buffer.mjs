import { isUtf8, transcode } from "node:buffer";
import { StringDecoder } from "node:string_decoder";

const log = console.log;
const attempt = (action) => { try { log(action()); } catch (error) { log(error.name, error.code, error.message); } };
const text = "héllo, 世界 😀";
for (const encoding of ["utf8", "utf-16le", "latin1", "ascii", "hex", "base64", "base64url"]) {
  log(encoding, JSON.stringify(Buffer.from(text).toString(encoding)), Buffer.from("abc123é", encoding));
}
log(Buffer.from("aG k=\n", "base64"), Buffer.from("-_8", "base64"), Buffer.from("\ud800"), Buffer.byteLength(text));
log([[0xf0, 0x9f, 0x98], [0xe4, 0x41], [0xc0, 0x80], [0xed, 0xa0, 0x80]].map((bytes) => escape(Buffer.from(bytes).toString())));

const b = Buffer.alloc(16);
log(b.writeUInt16BE(258), b.writeInt32LE(-2, 2), b.writeDoubleBE(1.5, 6), b, b.readInt16LE(2), b.readUIntBE(0, 3), b.readDoubleBE(6));
log(b.writeBigInt64LE(-5n), b.readBigUInt64LE(), b.readInt8(0), b.write("é€", 13), b.subarray(12).swap16());
log(Buffer.concat([b.subarray(0, 2), new Uint8Array([7])], 5), Buffer.alloc(5, "ab"), Buffer.alloc(3).fill(257), Buffer.of(1, 2));
const hello = Buffer.from("hello world");
hello.slice(0, 1)[0] = 72;
log(`${hello}`, hello.indexOf("o"), hello.indexOf("o", 5), hello.lastIndexOf(111), hello.includes("xyz"), hello.toString("utf8", 6, 99));
log(hello.compare(b), hello.equals(Buffer.from(hello)), hello.copy(b, 10), JSON.stringify(hello.subarray(9)), hello.map((x) => x + 1));
log(Buffer.isBuffer(hello), hello instanceof Uint8Array, hello.constructor.name, isUtf8(b), transcode(Buffer.from("é€"), "utf8", "latin1"));
attempt(() => Buffer.from(5));
attempt(() => b.readUInt32BE(14));
attempt(() => b.writeUInt8(256));
attempt(() => b.toString("nope"));

const decoder = new StringDecoder("utf8");
log([...Buffer.from("€😀")].map((byte) => decoder.write(Buffer.of(byte))), decoder.end(Buffer.of(0xe2)));
const stream = new TextDecoder();
log(stream.decode(new Uint8Array([0xef, 0xbb, 0xbf, 0xe2, 0x82]), { stream: true }) + stream.decode(new Uint8Array([0xac])));
log(new TextDecoder("latin1").decode(Buffer.of(0xe9)), new TextDecoder("utf-16be").decode(Buffer.of(0, 65)), new TextDecoder("koi8-r").decode(Buffer.of(0xc1)));
log(new TextEncoder().encode("é"), new TextEncoder().encodeInto("a€b", new Uint8Array(3)), btoa("é"), atob(" 6Q= = "));
attempt(() => new TextDecoder("utf-8", { fatal: true }).decode(Buffer.of(255)));
attempt(() => btoa("€"));
attempt(() => atob("a"));
