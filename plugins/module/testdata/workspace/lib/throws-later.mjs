import "./waits.mjs";
throw new Error("after waiting");
