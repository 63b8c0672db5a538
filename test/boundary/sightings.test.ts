import { expect, test } from 'vitest'
import { Attempt } from '../../src/attempt/attempt.js'
import { rootScope } from '../../src/attempt/scope.js'
import { noteSighting } from '../../src/boundary/sightings.js'
import { blankLlmCall, blankToolCall } from '../../src/record/blank.js'

test.for([
  ['auto', 0],
  [{ type: 'any' }, 0],
  [{ type: 'tool', name: 'route' }, 1],
  [{ type: 'function', function: { name: 'route' } }, 1],
])("a program after a tool call is the tool's, unless a router forced that call: %j", ([tool_choice, gaps]) => {
  const attempt = new Attempt({})
  attempt.add('llm_calls', blankLlmCall({ settings: { tool_choice } }))
  attempt.add('tool_calls', blankToolCall({ name: 'route', llm_call: 0 }))
  noteSighting({ ...rootScope(attempt), turn: 0 }, { kind: 'program', name: 'python3' })
  expect(attempt.draft.gaps).toHaveLength(gaps)
})
