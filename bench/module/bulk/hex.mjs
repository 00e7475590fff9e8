import { readFileSync } from "node:fs";

export default () => readFileSync("data.txt").toString("hex").length;
