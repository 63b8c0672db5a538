// Stands in for the model, so that the example needs no key.
//   EXAMPLE_LIVE=1      uses the OpenAI API instead, with your OPENAI_API_KEY
//   EXAMPLE_MISTAKE=1   makes the scripted model send "4" where 4 is right
import { scriptedProvider } from 'vitest-runrecord/testing'

if (!process.env.EXAMPLE_LIVE) {
  const provider = await scriptedProvider(({ turn, input, toolResults }) => {
    if (turn === 0) return { toolCalls: [{ name: 'find_tables', arguments: {} }] }
    const party = Number(/\d+/.exec(input)?.[0])
    const free: Record<string, number> = JSON.parse(toolResults[0] ?? '{}')
    const [time] = Object.entries(free).find(([, seats]) => seats >= party) ?? []
    if (!time) return `Sorry, we have no table for ${party} tonight.`
    const guests = process.env.EXAMPLE_MISTAKE ? String(party) : party
    if (turn === 1) return { toolCalls: [{ name: 'book_table', arguments: { time, guests } }] }
    return `Your table for ${party} is booked for ${time}.`
  })
  Object.assign(process.env, provider.env)
}
