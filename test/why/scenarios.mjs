// Generated regressions, for the search's tests and its benchmark. The search sees only the question and the outcomes.

const DEFAULTS = { cases: 300, calls: 3, differences: 8, affected: 20, healthy: 0.02, hurt: 0.8, trials: 1, flaky: 0 }

/** Each plants causes: sets of differences that hurt only together, and the cases that each set hurts. */
const PLANTS = {
  one: ([a], [cases]) => [{ set: [a], cases }],
  together: ([a, b], [cases]) => [{ set: [a, b], cases }],
  separate: ([a, b], [first, second]) => [
    { set: [a], cases: first },
    { set: [b], cases: second },
  ],
  each: ([a, b], [cases]) => [
    { set: [a], cases },
    { set: [b], cases },
  ],
  noise: () => [],
  code: (_, [cases]) => [{ set: [], cases }],
  provider: (_, [cases]) => [{ set: [], cases, inAnswers: true }],
}

/** Two runs of a suite whose model fails by chance, and a way to run more tries of it. */
export function scenario(kind, random, settings = {}) {
  const { cases, calls, differences, affected, healthy, hurt, trials, flaky } = { ...DEFAULTS, ...settings }
  const shuffle = (items) =>
    items
      .map((item) => [random(), item])
      .sort(([a], [b]) => a - b)
      .map(([, item]) => item)
  const ids = Array.from({ length: cases }, (_, at) => `case_${at}`)
  const all = Array.from({ length: differences }, (_, at) => at)
  const pool = shuffle(ids)
  const planted = PLANTS[kind](shuffle(all), [pool.slice(0, affected), pool.slice(affected, 2 * affected)])
  const unsteady = new Set(pool.slice(cases - flaky))
  // Most differences are in the first request. A tool's result, or a prompt behind a handoff, comes later.
  const firstStep = all.map(() => (random() < 0.75 ? 0 : 1 + Math.floor(random() * (calls - 1))))

  /** The step at which a try goes wrong, or Infinity. Steps before `from` are those of `start`. */
  function sample(id, undo, { isBaseline = false, from = 0, start = Infinity } = {}) {
    if (start < from) return start
    const hurtAt = planted
      .filter(({ set, cases }) => !isBaseline && cases.includes(id) && set.every((one) => !undo.includes(one)))
      .map(({ set }) => (set.length === 0 ? calls : Math.max(...set.map((one) => firstStep[one]))))
    const first = Math.min(...hurtAt)
    if (first >= from && first !== Infinity) return random() < hurt ? first : Infinity
    const step = Math.floor(random() * calls)
    return random() < (unsteady.has(id) ? 0.4 : healthy) && step >= from ? step : Infinity
  }
  const passes = (id, isBaseline) =>
    Array.from({ length: trials }, () => sample(id, [], { isBaseline })).every((step) => step === Infinity)
  const verdicts = ids.map((id) => ({ id, before: passes(id, true), after: passes(id, false) }))

  const controls = new Map()
  const spent = { calls: 0, batches: 0 }
  async function run(tries) {
    spent.batches++
    return tries.map(({ caseId, undo, nth, start }) => {
      if (start === 'baseline')
        return planted[0]?.inAnswers === true || sample(caseId, undo, { from: calls }) === Infinity
      const from = start === null ? 0 : Math.min(...undo.map((one) => firstStep[one]))
      const wrongAt = sample(caseId, undo, { from, start: controls.get(`${caseId} ${start}`) })
      if (undo.length === 0) controls.set(`${caseId} ${nth}`, wrongAt)
      spent.calls += calls - from
      return wrongAt === Infinity
    })
  }
  const question = {
    regressed: verdicts.filter(({ before, after }) => before && !after).map(({ id }) => id),
    fixed: verdicts.filter(({ before, after }) => !before && after).map(({ id }) => id),
    differences,
    coupled: all.filter(() => random() < 0.2),
    codeChanged: true,
  }
  return { question, run, spent, planted, rerun: cases * calls * trials }
}

/** Whether a result names what was planted, and nothing else. */
export function isRight(kind, { planted }, { proofs, not_restored }) {
  const sorted = (numbers) => String([...new Set(numbers)].sort())
  const named = sorted(proofs.flatMap(({ differences }) => differences))
  if (named !== sorted(planted.flatMap(({ set }) => set))) return false
  return (not_restored?.cause ?? null) === ({ code: 'elsewhere', provider: 'provider' }[kind] ?? null)
}
