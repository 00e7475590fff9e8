import { readFileSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";

export default () => gunzipSync(gzipSync(readFileSync("data.txt"))).length;
