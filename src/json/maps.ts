// `Map.groupBy` and `Map.prototype.getOrInsertComputed`, which Node 20 lacks.

/** The value under `key`, which `make` makes the first time. */
export function entryOf<Key, Value>(map: Map<Key, Value>, key: Key, make: () => NoInfer<Value>): Value {
  if (!map.has(key)) map.set(key, make())
  return map.get(key) as Value
}

/** Values by their keys, both in the order in which they came. */
export function groupBy<Key, Value>(
  values: Iterable<Value>,
  keyOf: (value: Value) => Key,
): Map<Key, [Value, ...Value[]]> {
  const groups = new Map<Key, Value[]>()
  for (const value of values) entryOf(groups, keyOf(value), () => []).push(value)
  return groups as Map<Key, [Value, ...Value[]]>
}
