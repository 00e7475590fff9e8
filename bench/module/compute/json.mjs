export default () => {
  const rows = Array.from({ length: 50_000 }, (_, id) => ({ id, name: `row ${id}`, tags: ["a", "b"], score: id / 7 }));
  return JSON.parse(JSON.stringify(rows)).filter((row) => row.id % 3 === 0).length;
};
