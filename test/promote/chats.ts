// Small conversations in OpenAI's shape.
export const user = (content) => ({ role: 'user', content })
export const said = (content) => ({ role: 'assistant', content })

let made = 0

/** A tool call and, unless `result` is left out, its result. */
export function called(name, args, result?) {
  const id = `call_${++made}`
  const tool_calls = [{ id, type: 'function', function: { name, arguments: JSON.stringify(args) } }]
  const answer = result === undefined ? [] : [{ role: 'tool', tool_call_id: id, content: result }]
  return [{ role: 'assistant', content: null, tool_calls }, ...answer]
}

/** A customer gets a refund. The order reads differently after it. */
export const refund = (email, order = 'A-1') => [
  user(`My mug is cracked. I am ${email}`),
  ...called('find_order', { email: email.toLowerCase() }, JSON.stringify({ order, email, state: 'paid' })),
  said('Shall I refund it?'),
  user('Yes'),
  ...called('issue_refund', { order }, 'ok'),
  ...called('find_order', { email: email.toLowerCase() }, JSON.stringify({ order, email, state: 'refunded' })),
  said('Refunded.'),
]
