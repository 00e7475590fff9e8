import { readFileSync } from "node:fs";

export default () => Buffer.from(readFileSync("data.txt").toString("base64"), "base64").length;
