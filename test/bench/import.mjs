// Imports folders of traces of two sizes. Time and memory must grow no faster than the number of traces.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { measure, report } from './measure.mjs'

const cli = join(import.meta.dirname, '../../dist/cli.js')

function conversation(nth) {
  const call = { id: 'c', type: 'function', function: { name: 'lookup_order', arguments: `{"id":"A-${nth}"}` } }
  const reply = { role: 'assistant', model: 'gpt-4o', usage: { prompt_tokens: 900, completion_tokens: 40 } }
  return [
    { role: 'system', content: 'Help the customer. '.repeat(100) },
    { role: 'user', content: `Where is order A-${nth}?` },
    { ...reply, tool_calls: [call] },
    { role: 'tool', tool_call_id: 'c', content: `Order ${nth} has shipped. `.repeat(50) },
    { ...reply, content: 'It has shipped.' },
  ]
}

async function importOf(count) {
  const cwd = mkdtempSync(join(tmpdir(), 'runrecord-import-'))
  try {
    mkdirSync(join(cwd, 'traces'))
    for (let nth = 0; nth < count; nth++)
      writeFileSync(join(cwd, 'traces', `${nth}.json`), JSON.stringify(conversation(nth)))
    return await measure({ cwd, args: [cli, 'import', 'traces'] })
  } finally {
    rmSync(cwd, { recursive: true })
  }
}

export async function traces() {
  const [few, many] = [await importOf(2500), await importOf(10_000)]
  const note = (unit, key) => `${few[key].toFixed(1)} ${unit}, then ${many[key].toFixed(1)} ${unit}`
  report('Import: time of 10,000 traces to 2,500', [many.seconds / few.seconds], {
    most: 4.4,
    note: note('s', 'seconds'),
  })
  report('Import: memory of 10,000 traces to 2,500', [many.memory / few.memory], {
    most: 4,
    note: note('MB', 'memory'),
  })
}
