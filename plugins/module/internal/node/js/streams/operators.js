// The methods that treat a readable stream as a sequence. Each takes the stream first.

const Readable = require("./readable.js");

/** Yields the result of calling a function on each chunk, in order, with some calls under way at once. */
async function* mapped(stream, transform, options) {
  const running = [];
  for await (const chunk of stream) {
    options?.signal?.throwIfAborted();
    const result = (async () => transform(chunk, { signal: options?.signal }))();
    result.catch(() => {}); // It is awaited in its turn.
    if (running.push(result) >= (options?.concurrency ?? 1)) yield await running.shift();
  }
  for (const result of running) yield await result;
}

const streaming =
  (generate) =>
  (...args) =>
    Readable.from(generate(...args));
const judged = (stream, test, options) =>
  mapped(stream, async (chunk, context) => [chunk, await test(chunk, context)], options);

async function firstWhere(stream, test, options, wanted) {
  for await (const [chunk, verdict] of judged(stream, test, options)) {
    if (Boolean(verdict) === wanted) return [chunk];
  }
  return [];
}

module.exports = {
  map: streaming(mapped),
  filter: streaming(async function* (stream, test, options) {
    for await (const [chunk, verdict] of judged(stream, test, options)) if (verdict) yield chunk;
  }),
  flatMap: streaming(async function* (stream, transform, options) {
    for await (const items of mapped(stream, transform, options)) yield* items;
  }),
  drop: streaming(async function* (stream, count) {
    for await (const chunk of stream) if (count-- <= 0) yield chunk;
  }),
  take: streaming(async function* (stream, count) {
    for await (const chunk of count > 0 ? stream : []) {
      yield chunk;
      if (--count <= 0) return;
    }
  }),
  compose: (stream, stage) => require("./pipeline.js").compose(stream, stage),

  toArray: (stream) => Array.fromAsync(stream),
  async forEach(stream, action, options) {
    for await (const _ of mapped(stream, action, options));
  },
  async reduce(stream, combine, ...total) {
    for await (const chunk of stream) total = [total.length > 0 ? await combine(total[0], chunk) : chunk];
    if (total.length === 0) throw new TypeError("Reduce of an empty stream requires an initial value");
    return total[0];
  },
  some: async (stream, test, options) => (await firstWhere(stream, test, options, true)).length > 0,
  every: async (stream, test, options) => (await firstWhere(stream, test, options, false)).length === 0,
  find: async (stream, test, options) => (await firstWhere(stream, test, options, true))[0],
};
