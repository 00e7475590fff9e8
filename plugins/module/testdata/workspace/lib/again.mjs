export * from "./second.cjs";
export { join as glue } from "node:path";
export * as n from "./n.mjs";
