import { expect, test } from 'vitest'
import { inScope, rootScope } from '../../src/attempt/scope.js'
import { runHandler } from '../../src/boundary/handlers.js'
import { storedAttempt } from '../support/attempt.js'

/** Like the queries of Prisma, Knex and Drizzle: it holds its connection, and runs each time it is awaited. */
class Query {
  connection = { password: 'hunter2' }
  runs = 0
  #run
  constructor(run) {
    this.#run = run
  }
  // biome-ignore lint/suspicious/noThenProperty: a thenable is what is tested
  then(onValue, onError) {
    this.runs++
    return this.#run().then(onValue, onError)
  }
}

test('a handler that returns a lazy query is recorded by what the query gave, and does not run it', async () => {
  const attempt = storedAttempt()
  const handle = (query) =>
    inScope(rootScope(attempt), () => runHandler({ name: 'lookup', arguments: {}, by: 'tool' }, () => query))
  const queries = [
    new Query(async () => ['A-1001']),
    new Query(() => Promise.reject(new Error('No such table'))),
    new Query(async () => 'never asked for'),
  ]
  expect(await handle(queries[0])).toEqual(['A-1001'])
  await expect(handle(queries[1]).then(String)).rejects.toThrow('No such table')
  expect(handle(queries[2])).toBe(queries[2])

  expect(queries.map(({ runs }) => runs)).toEqual([1, 1, 0])
  expect(attempt.close({ status: 'passed', error: null }).tool_calls).toMatchObject([
    { result_raw: ['A-1001'], error: null, completed: true },
    { result_raw: null, error: 'No such table', completed: true },
    { result_raw: null, error: null, completed: false },
  ])
})
