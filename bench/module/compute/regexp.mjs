export default () => {
  const log = Array.from({ length: 40_000 }, (_, i) => `GET /items/${i} took ${i % 900} ms`).join("\n");
  let total = 0;
  for (const [, , took] of log.matchAll(/^(\w+) \S+ took (\d+) ms$/gm)) total += Number(took);
  return total;
};
