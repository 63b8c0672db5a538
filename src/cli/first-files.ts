// What `runrecord init` writes.
import { codeOnly } from '../text/source-code.js'

/** The line that imports the plugin. */
export const PLUGIN_IMPORT = "import { evals } from 'vitest-runrecord/plugin'"

/** A config for a project that has none. */
export const NEW_CONFIG = `import { defineConfig } from 'vitest/config'
${PLUGIN_IMPORT}

export default defineConfig({ plugins: [evals()] })
`

/** An eval that needs no key and no SDK. */
export const FIRST_EVAL = `import { test, tool } from 'vitest-runrecord'
import { scriptedProvider } from 'vitest-runrecord/testing'

// A stand-in for the model, on loopback. Change 4200 to "42" here to see a failure.
const provider = scriptedProvider([
  { toolCalls: [{ name: 'issue_refund', arguments: '{"amount_cents": 4200}' }] },
  "I've refunded $42.00.",
])

const issueRefund = tool('issue_refund', ({ amount_cents }: { amount_cents: number }) => ({ refunded: amount_cents }))

// Put your own agent here. Its model calls are recorded whichever SDK it uses.
async function agent(question: string): Promise<string> {
  const { url } = await provider
  const messages: object[] = [{ role: 'user', content: question }]
  for (;;) {
    const body = JSON.stringify({ model: 'gpt-4o-mini', messages })
    const response = await fetch(\`\${url}/v1/chat/completions\`, { method: 'POST', body })
    const { message } = ((await response.json()) as any).choices[0]
    if (!message.tool_calls) return message.content
    messages.push(message)
    for (const call of message.tool_calls) {
      const result = issueRefund({ amount_cents: Number(JSON.parse(call.function.arguments).amount_cents) })
      messages.push({ role: 'tool', tool_call_id: call.id, content: JSON.stringify(result) })
    }
  }
}

test('refunds in cents', async ({ run, expect }) => {
  await run.agent('The mug arrived cracked', agent)

  expect(run).toHaveReceivedRawArg('issue_refund', 'amount_cents', 4200)
  expect(run).toHaveFinalMessage('$42.00')
})
`

/** A config's source with the plugin added and nothing else changed; undefined unless its shape is a plain one. */
export function addPlugin(source: string): string | undefined {
  const code = codeOnly(source)
  const opening = /export\s+default\s+(?:define(?:Config|Project)\(\s*)?\{/.exec(code)
  if (!opening || /\bevals\b/.test(code)) return undefined
  const start = opening.index + opening[0].length
  let edit = { at: start, text: `${/^[ \t]*(\r?\n[ \t]*)/.exec(source.slice(start))?.[1] ?? ' '}plugins: [evals()],` }
  for (let at = start, depth = 1; depth > 0 && at < code.length; at++) {
    if ('{[('.includes(code.charAt(at))) depth++
    else if ('}])'.includes(code.charAt(at))) depth--
    // A spread or a quoted key may hold the plugins too, and would then replace ours.
    if (depth === 1 && (code.startsWith('...', at) || /^["']plugins["']/.test(source.slice(at, at + 9))))
      return undefined
    if (depth !== 1 || !/^\Wplugins\b/.test(code.slice(at - 1, at + 8))) continue
    const list = /^plugins\s*:\s*\[(?=(\s*\])?)/.exec(code.slice(at))
    if (!list) return undefined
    edit = { at: at + list[0].length, text: list[1] ? 'evals()' : 'evals(), ' }
  }
  // Triple-slash directives only count at the very top.
  const top = /^\ufeff?(?:\/\/\/.*\r?\n)*/.exec(source)?.[0].length ?? 0
  const newline = source.includes('\r\n') ? '\r\n' : '\n'
  return source.slice(0, top) + PLUGIN_IMPORT + newline + source.slice(top, edit.at) + edit.text + source.slice(edit.at)
}
