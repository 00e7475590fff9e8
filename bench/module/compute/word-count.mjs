export default () => {
  const text = Array.from({ length: 200_000 }, (_, i) => `Word${(i * 31) % 997}`).join(" ");
  const counts = new Map();
  for (const word of text.toLowerCase().split(" ")) counts.set(word, (counts.get(word) ?? 0) + 1);
  return counts.size;
};
