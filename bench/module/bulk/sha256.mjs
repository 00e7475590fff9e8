import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";

export default () => createHash("sha256").update(readFileSync("data.txt")).digest("hex");
