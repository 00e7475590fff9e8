import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";

export default async () => {
  const hash = createHash("md5");
  for await (const chunk of createReadStream("data.txt")) hash.update(chunk);
  return hash.digest("hex");
};
