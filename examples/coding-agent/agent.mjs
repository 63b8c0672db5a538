// A coding agent that knows nothing of its tests: node agent.mjs "<task>", in the folder to work on.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, resolve, sep } from 'node:path'
import Anthropic from '@anthropic-ai/sdk'

function inProject(path) {
  if (!resolve(path).startsWith(process.cwd() + sep)) throw new Error(`${path} is outside the project.`)
  return path
}

const handlers = {
  read_file: ({ path }) => readFileSync(inProject(path), 'utf8'),
  write_file({ path, content }) {
    mkdirSync(dirname(inProject(path)), { recursive: true })
    writeFileSync(path, content)
    return `Wrote ${path}.`
  },
}

const schemaOf = (...names) => ({
  type: 'object',
  properties: Object.fromEntries(names.map((name) => [name, { type: 'string' }])),
  required: names,
})
const tools = [
  { name: 'read_file', description: 'Read a file of the project.', input_schema: schemaOf('path') },
  { name: 'write_file', description: 'Create or replace a file.', input_schema: schemaOf('path', 'content') },
]

function answer({ id, name, input }) {
  try {
    return { type: 'tool_result', tool_use_id: id, content: handlers[name](input) }
  } catch (error) {
    return { type: 'tool_result', tool_use_id: id, content: error.message, is_error: true }
  }
}

const client = new Anthropic()
const system = 'Read a file before you change it. When you are done, describe the change in out/summary.md.'
const messages = [{ role: 'user', content: process.argv[2] }]

for (let turn = 0; turn < 10; turn++) {
  const { content } = await client.messages.create({
    model: 'claude-haiku-4-5',
    max_tokens: 2048,
    system,
    tools,
    messages,
  })
  const calls = content.filter((block) => block.type === 'tool_use')
  if (calls.length === 0) {
    console.log(content.map((block) => block.text).join(''))
    break
  }
  messages.push({ role: 'assistant', content }, { role: 'user', content: calls.map(answer) })
}
