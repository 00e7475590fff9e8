import { readFileSync } from "node:fs";

export default () => readFileSync("data.txt", "utf8").length;
