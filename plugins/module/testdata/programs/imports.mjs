import "./lib/first.mjs";
import { name } from "./lib/second.cjs";
import label, { n } from "./lib/n.mjs";
import { even } from "./lib/even.mjs";
import settings from "./data/settings.json" with { type: "json" };
import legacy, { early } from "legacy";
import modern from "modern";
import part from "modern/parts/a";
import dual from "@scope/dual";
import { late } from "#lib/waits";
import { meta } from "./lib/meta.mjs";
import { createRequire } from "module";
import * as path from "path";

console.log(name, label, n, even(10), settings, legacy, early, modern, part, dual, late);
const again = await import("./lib/again.mjs");
console.log(again, again.glue("a", "b"), path.default.sep);
console.log(path.basename(meta.filename), meta.url.endsWith("/lib/meta.mjs"), meta.resolve("./x.js").endsWith("/lib/x.js"));
const require = createRequire(import.meta.url);
console.log(require("@scope/dual"), require("./data/settings.json") === settings, require("./lib/n.mjs").n);
console.log((await import("./lib/n.mjs?again")) === (await import("./lib/n.mjs")), Object.keys(await import("./lib/second.cjs")));
for (const specifier of ["./absent.mjs", "absent", "modern/parts/private", "modern/dist/index.js", "node:absent", "#absent",
  "https://example.com/x.js", "./lib/broken.mjs", "./lib/broken.mjs", "./lib/throws.mjs", "./lib/throws.mjs", "./lib/throws-later.mjs"]) {
  await import(specifier).catch((error) => console.log(specifier, error.code ?? error.message));
}
for (const specifier of ["./absent", "./lib/throws.mjs"]) {
  try {
    require(specifier);
  } catch (error) {
    console.log(error.code ?? error.message);
  }
}
