import path from "node:path";
import querystring from "node:querystring";
import url from "node:url";

const log = (...values) => console.log(JSON.stringify(values));
for (const p of ["", "/", ".", "..", "a", "/a", "a/", "/a/b.c.d", "a//b/../c/", "../../a", "/../a", ".hidden", "a/.b.c", "a.", "//a", "./a/."]) {
  log(p, path.normalize(p), path.dirname(p), path.basename(p), path.extname(p), path.parse(p), path.join("x", p), path.resolve("/r", p), path.relative("/a/b", `/${p}`));
}
log(path.basename("a/b.txt", ".txt"), path.format({ dir: "a", name: "b", ext: "c" }), path.join());

for (const input of ["HTTP://User:p@ss@EXAMPLE.com:80/a/./b/../c d?q=é '#f g", "https://bücher.example/%7e/é", "http://0x7f.1/", "http://[0:0:1:0:0:0:0:1]:81",
  "http://[::ffff:1.2.3.4]/", "file:///a/../b", "file://localhost/a", "mailto:a@b.c?x", "data:text/plain,a b", "custom://Host/a/../b", "custom:/a", "http:\\\\a\\b",
  "  http://a/\n\tb ", "blob:https://a.b/id", "../x", "?y", "#z", "", "//other/p", "/root", "http:rel", "a/%2e%2e/b", "http://a:99999", "http://a b/", "http://", "http://1.2.3.256"]) {
  const u = URL.canParse(input, "http://base/d/e?f#g") && new URL(input, "http://base/d/e?f#g");
  log(input, u && [u.href, u.origin, u.username, u.host, u.pathname, u.search, u.hash]);
}
const u = new URL("http://a.b/c?x=1");
const changes = { protocol: "https", username: "é", port: "443", hostname: "C.d", host: "e:8", pathname: "f g/../h?", search: "i=j k", hash: "l" };
for (const [name, value] of Object.entries(changes)) log(Object.assign(u, { [name]: value }));
u.searchParams.append("m", "n&o ~");
u.searchParams.set("i", 1);
log(u, [...u.searchParams], u.searchParams.size);
const params = new URLSearchParams("?b=2&a=1+%zz%E2%82%AC&b=3&c");
params.sort();
log(`${params}`, params.getAll("b"), params.get("z"), params.has("b", "3"), `${new URLSearchParams({ a: [1, 2] })}`, Object.fromEntries(params));
try { new URL("nope"); } catch (error) { log(error.name, error.code, error.input); }
log(url.fileURLToPath("file:///a%20b"), url.pathToFileURL("/a b#?%").href, url.parse("http://u:p@A.b:1/c?d=1&d=2#e", true), url.parse("/x?y").path);
log(url.format({ protocol: "https", hostname: "a", pathname: "b", query: { c: 1 } }), url.resolve("/a/b", "c"), url.domainToUnicode("xn--bcher-kva.example"));
log(querystring.parse("a=1&a=2&b=%20+&c"), querystring.stringify({ a: [1, 2], b: "é ", c: null }));
