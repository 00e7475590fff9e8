import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import fs from "node:fs";

const { URL: url, OTHER: other } = process.env;
const hide = (text) => `${text}`.replaceAll(url, "URL").replaceAll(other, "OTHER");
const usual = /^(Accept|Accept-Encoding|Accept-Language|Sec-Fetch-Mode|User-Agent): .*\n/gm;
const echoed = async (response) => hide((await (await response).text()).replace(usual, ""));
async function show(label, action) {
  try {
    console.log(label, await action());
  } catch (error) {
    console.log(label, "threw", error.name, hide(error.message), "|", error.cause?.message ?? "");
  }
}
const redirect = (status, to) => `${url}/redirect?${new URLSearchParams({ status, to })}`;
const streamOf = (...texts) => ReadableStream.from(texts.map((text) => new TextEncoder().encode(text)));

await show("defaults", async () => (await fetch(`${url}/echo?a=b c#part`)).text());
await show("response", async () => {
  const response = await fetch(new URL(`${url}/text?status=404&body=é&h=Set-Cookie:a=1&h=Set-Cookie:b=2&h=X:1&h=X:2`));
  const { status, statusText, ok, type, redirected, bodyUsed, headers } = response;
  const head = [status, statusText, ok, type, redirected, bodyUsed, headers.get("x"), headers.getSetCookie()];
  return [...head, headers.get("content-length"), await response.text(), response.bodyUsed];
});
await show("json", async () => (await fetch(`${url}/text?body=%EF%BB%BF{"a":[1]}`)).json());
await show("blob", async () => (await fetch(`${url}/text?body=abc&h=Content-Type:Text/X%3B a=b`)).blob());
await show("head", async () => (await fetch(`${url}/file`, { method: "head" })).body);
await show("no content", async () => (await fetch(`${url}/text?status=204`)).body);
await show("range", async () => (await fetch(`${url}/file`, { headers: { Range: "bytes=2-4" } })).text());
await show("data", async () => [await (await fetch("data:,a%20b")).text(), await (await fetch("data:a/b;base64,aGk=")).blob()]);
for (const coding of ["gzip", "deflate", "raw", "br"])
  await show(coding, async () => (await fetch(`${url}/text?body=squeezed&coding=${coding}`)).text());
await show("unknown coding", async () => (await fetch(`${url}/text?body=plain&h=Content-Encoding:other`)).text());

const form = new FormData();
form.append('a"b', "one\ntwo");
form.append("file", new Blob(["content"], { type: "text/csv" }), "é.csv");
form.append("blob", new Blob(["x"]));
for (const body of ["é", "", null, 12, new URLSearchParams({ a: "b c" }), new Uint8Array([0, 104, 105]).subarray(1), form])
  await show("post", async () => JSON.stringify(await echoed(fetch(`${url}/echo`, { method: "POST", body }))));
for (const body of [streamOf("a", "b"), Readable.from(["c", Buffer.from("d")])])
  await show("stream", () => echoed(fetch(`${url}/echo`, { method: "PUT", body, duplex: "half" })));
await show("request", () => {
  const request = new Request(`${url}/echo`, { method: "PATCH", body: "x", headers: [["x-a", " 1 "], ["X-A", "2"]] });
  return echoed(fetch(request.clone())).then((text) => [text, request.bodyUsed, new Request(request).method, request.bodyUsed]);
});

const secrets = { Authorization: "a", Cookie: "c", "X-Kept": "k" };
for (const status of [301, 302, 303, 307, 308])
  await show(status, () => echoed(fetch(redirect(status, "/echo"), { method: "POST", body: "b", headers: secrets })));
await show("elsewhere", () => echoed(fetch(redirect(302, `${other}/echo`), { headers: secrets })));
await show("followed", () => fetch(redirect(302, "text?body=é#x")).then((r) => [hide(r.url), r.redirected]));
await show("manual", () => fetch(redirect(301, "/x"), { redirect: "manual" }).then((r) => [r.status, r.headers.get("location")]));
await show("error", () => fetch(redirect(301, "/x"), { redirect: "error" }));
await show("loop", () => fetch(`${url}/redirect`));
await show("to a file", () => fetch(redirect(302, "file:///x")));

await show("relative", () => fetch("/x"));
await show("scheme", () => fetch("gopher://x/"));
await show("credentials", () => fetch("http://a:b@x.test/"));
await show("get with a body", () => fetch(url, { body: "x" }));
await show("no duplex", () => fetch(url, { method: "POST", body: streamOf("a") }));
await show("method", () => fetch(url, { method: "CONNECT" }));
await show("header", () => fetch(url, { headers: { a: "b\r\nc: d" } }).catch((error) => JSON.stringify(error.message)));
await show("wide header", () => fetch(url, { headers: { a: "€" } }));
await show("frozen", async () => (await fetch(`${url}/text`)).headers.set("a", "b"));
await show("twice", async () => fetch(`${url}/text`).then((response) => response.text().then(() => response.json())));
await show("cut", async () => (await fetch(`${url}/cut`)).text().catch((error) => [error.name, error.message, error.cause.code]));
await show("bad upload", () => {
  const body = new ReadableStream({ pull: (controller) => controller.error(new Error("mine")) });
  return fetch(`${url}/echo`, { method: "POST", body, duplex: "half" });
});
for (const hash of ["ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=", "AAAA"])
  await show("integrity", async () => (await fetch(`${url}/text?body=abc`, { integrity: `sha256-${hash}` })).text());

await show("aborted before", () => fetch(url, { signal: AbortSignal.abort() }));
await show("timed out", () => fetch(`${url}/stall`, { signal: AbortSignal.timeout(20) }));
await show("aborted in the body", async () => {
  const controller = new AbortController();
  const reader = (await fetch(`${url}/stall?body=first`, controller)).body.getReader();
  console.log(Buffer.from((await reader.read()).value).toString());
  setTimeout(() => controller.abort(new RangeError("enough")), 1);
  return reader.read();
});
await show("cancelled", async () => {
  for await (const text of (await fetch(`${url}/stall?body=event`)).body.pipeThrough(new TextDecoderStream())) return text;
});
await show("to a file", async () => {
  await pipeline(Readable.fromWeb((await fetch(`${url}/file?size=3000000`)).body), fs.createWriteStream("big"));
  return (await fetch(`${url}/digest`, { method: "PUT", body: fs.createReadStream("big"), duplex: "half" })).text();
});
await show("relayed", async () => {
  const { body } = await fetch(`${url}/file?size=3000000`);
  return (await fetch(`${other}/digest`, { method: "PUT", body, duplex: "half" })).text();
});
await show("cloned", async () => {
  const response = await fetch(`${url}/file`);
  return Promise.all([response.clone().text(), response.arrayBuffer().then((buffer) => buffer.byteLength)]);
});
await show("many before any is read", async () => {
  const responses = await Promise.all(Array.from({ length: 70 }, () => fetch(`${url}/file?size=1000000`)));
  let total = 0;
  for (const response of responses) total += (await response.arrayBuffer()).byteLength;
  return total;
});

await show("made", async () => {
  const response = Response.json({ a: 1 }, { status: 201, headers: { B: "c" } });
  return [response.status, [...response.headers], await response.json(), Response.redirect("http://a.test").status];
});
await show("form", async () => {
  const parsed = await new Response(form).formData();
  return [[...parsed.keys()], parsed.get('a"b'), parsed.get("file").name, parsed.get("file").type, await parsed.get("blob").text()];
});
await show("simple form", async () => [...(await new Response(new URLSearchParams("a=1&a=2")).formData())]);
await show("status", () => new Response("", { status: 99 }));
await show("headers", () => new Headers({ a: "1", "b-c": "2" }));
