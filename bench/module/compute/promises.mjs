const next = async (n) => n + 1;

export default async () => {
  let n = 0;
  while (n < 100_000) n = await next(n);
  return n;
};
