const sum = (values: readonly number[]) => values.reduce((total, value) => total + value, 0)

/** Cohen's kappa of a square table of counts. Null when it is empty, or both raters only ever gave the same one label. */
export function cohenKappa(table: readonly (readonly number[])[]): number | null {
  const total = sum(table.map(sum))
  const agreed = sum(table.map((row, label) => row[label] ?? 0))
  const byChance = sum(table.map((row, label) => sum(row) * sum(table.map((other) => other[label] ?? 0))))
  return byChance === total ** 2 ? null : (total * agreed - byChance) / (total ** 2 - byChance)
}
