/** The least seconds that each piece of work takes. They take turns, so that noise hits all alike. */
export function race(works, rounds = 5) {
  const best = works.map(() => Infinity);
  for (let round = 0; round < rounds; round++) {
    for (const [index, work] of works.entries()) {
      const start = performance.now();
      work();
      best[index] = Math.min(best[index], (performance.now() - start) / 1000);
    }
  }
  return best;
}

export function printTable(rows) {
  const line = (cells) => console.log(`| ${cells.join(" | ")} |`);
  line(Object.keys(rows[0]));
  line(Object.keys(rows[0]).map(() => "---"));
  for (const row of rows) line(Object.values(row));
}
