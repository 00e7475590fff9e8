export default () => {
  const rows = Array.from({ length: 50_000 }, (_, i) => ({ key: (i * 7919) % 50_021 }));
  return rows.sort((a, b) => a.key - b.key)[25_000].key;
};
